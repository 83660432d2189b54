package turns

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unique"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/request"
)

// A prompt is the context that a turn gives the model.
type prompt struct {
	preamble []*part // the tools, and the system prompt unless it is one of the messages
	// history shares its memory with the turn before where it can, so that a run needs no more than its last turn.
	history  []*part
	lastUser int     // the index in history of the user's last part, or 0
	sentBack []*part // the parts that stand for the reply of the turn before
	newParts []*part // those that no earlier turn has sent

	bytes, historyBytes int
	// setup is a hash of the tools' names or, where there are none, of the system prompt.
	setup uint64
}

func (p *prompt) parts() []*part { return slices.Concat(p.preamble, p.history) }

// extend adds parts to the history.
func (p *prompt) extend(parts ...*part) {
	for _, next := range parts {
		if next.isUsers {
			p.lastUser = len(p.history)
		}
		p.history = append(p.history, next)
		p.historyBytes += next.bytes
	}
}

// takeHistory begins a prompt's history with that of an earlier one, in the same memory.
func (p *prompt) takeHistory(earlier *prompt) {
	p.history, p.lastUser, p.historyBytes = earlier.history, earlier.lastUser, earlier.historyBytes
	earlier.history = slices.Clip(earlier.history) // A branch from it must not write over this one.
}

// commonPrefix returns how many parts two lists share at their start. It takes no time if they share their memory.
func commonPrefix(a, b []*part) int {
	n := min(len(a), len(b))
	if n == 0 || &a[0] == &b[0] {
		return n
	}
	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}
	return n
}

// readRequest returns the prompt of an exchange. The turn that it follows may be nil.
func (c *Conversation) readRequest(e exchange, follows *turn) prompt {
	var p prompt
	var history []*part
	firstNew := len(c.parts)
	for _, tool := range e.Request.Tools {
		p.preamble = append(p.preamble, c.readTool(tool, e.Number))
	}
	firstAdded := len(e.Request.Messages) - len(e.Added)
	inReply := follows != nil
	for i, message := range e.Request.Messages {
		parts := c.readMessage(e, message, i >= firstAdded && message.Role != stream.RoleSystem)
		if conversation.InHistory(e.Request, message.Path) {
			history = append(history, parts...)
		} else {
			p.preamble = append(p.preamble, parts...)
		}
		inReply = inReply && (i < firstAdded || message.Role == stream.RoleAssistant)
		if inReply && i >= firstAdded {
			p.sentBack = append(p.sentBack, parts...)
		}
	}
	p.newParts = c.parts[firstNew:len(c.parts):len(c.parts)]

	isStored := conversation.IsStored(e.Request)
	switch {
	case isStored && follows != nil:
		for _, tool := range follows.preamble {
			if conversation.InHistory(e.Request, tool.path) && tool.seenIn != e.Number {
				p.preamble = append(p.preamble, tool)
			}
		}
		p.sentBack = follows.replyParts
		p.takeHistory(&follows.prompt)
		p.extend(p.sentBack...)
	case isStored || e.Request.StoredHistory:
		stored := part{group: group{kind: kindOther}, label: "history that the server stores"}
		stored.hiddenTokens = mediaTokens
		p.extend(c.newPart(stored, ""))
	case follows != nil && commonPrefix(follows.history, history) == len(follows.history):
		p.takeHistory(&follows.prompt)
		history = history[len(follows.history):]
	}
	p.extend(history...)

	p.bytes = p.historyBytes
	for _, next := range p.preamble {
		p.bytes += next.bytes
		if next.kind == kindTool {
			p.setup += c.hash(next.name)
		}
	}
	if messages := e.Request.Messages; p.setup == 0 && len(messages) > 0 && messages[0].Role == stream.RoleSystem {
		p.setup = c.hash(request.TextOf(messages[0].Parts, stream.PartText))
	}
	return p
}

func (c *Conversation) readReply(e exchange, t *turn) {
	if len(e.Stream.Choices) == 0 {
		return
	}
	for _, sent := range withSignedReasoning(e.Stream.Choices[0].Parts) {
		if sent.Name != "" {
			c.noteCall(sent.CallID, sent.Name)
		}
		if sent.Kind == stream.PartCall {
			t.calls = append(t.calls, sent.Name)
		}
		t.replyParts = append(t.replyParts, c.newPart(messagePart(&sent, stream.RoleAssistant, ""), ""))
	}
}

func (c *Conversation) noteCall(id, tool string) {
	c.toolOf[id] = tool
	c.called[tool] = true
}

// numberOf numbers the tools in the order of their first results.
func (c *Conversation) numberOf(tool string) int {
	if !slices.Contains(c.answered, tool) && len(c.answered) < maxOwnRates {
		c.answered = append(c.answered, tool)
	}
	return slices.Index(c.answered, tool)
}

func (c *Conversation) readTool(tool stream.Tool, turn int) *part {
	name := conversation.ToolLabel(tool)
	if isProviders(tool) { // The server may run it with no call that names it, so it is never said to be unused.
		c.called[name] = true
	}
	hash := c.hash(string(kindTool), name, tool.Description) + maphash.Bytes(c.seed, tool.Schema)
	return c.intern(hash, turn, func() (part, string) { return definitionPart(tool) })
}

func (c *Conversation) readMessage(e exchange, message stream.Message, isAppended bool) []*part {
	var parts []*part
	format := dialect.Named(e.Request.Dialect).Requests
	for _, sent := range withSignedReasoning(message.Parts) {
		content := sent.Text
		if sent.Kind == stream.PartOther {
			isInPart := func(tool stream.Tool) bool { return strings.HasPrefix(tool.Path, sent.Path+".") }
			if slices.ContainsFunc(e.Request.Tools, isInPart) {
				continue // Its tools are parts of their own.
			}
			content = longestString(sent.Raw) // which, unlike the whole, has no marks for the cache
		}
		tool := ""
		switch format.KindOf(&sent) {
		case stream.PartCall:
			c.noteCall(sent.CallID, cmp.Or(sent.Name, sent.Type))
		case stream.PartResult:
			tool = cmp.Or(sent.Name, c.toolOf[sent.CallID], "(unknown tool)")
		}
		hash := c.hash(message.Role, string(sent.Kind), sent.CallID, sent.Name, sent.Signature, content)
		parts = append(parts, c.intern(hash, e.Number, func() (part, string) {
			p := messagePart(&sent, message.Role, tool)
			p.path = cmp.Or(sent.Path, message.Path)
			p.isAppended = isAppended
			if tool != "" {
				p.features.addOwnRate(c.numberOf(tool))
			}
			if p.holdsMedia() && c.options.page {
				return p, c.options.withoutMedia(sent.Raw)
			}
			return p, sent.Text
		}))
	}
	return parts
}

// withSignedReasoning adds a part for the reasoning that a server restores from the signature of a call or a text.
func withSignedReasoning(parts []stream.Part) []stream.Part {
	i := slices.IndexFunc(parts, func(p stream.Part) bool { return p.Signature != "" })
	if i < 0 || parts[i].Kind == stream.PartReasoning {
		return parts
	}
	signed := stream.Part{Kind: stream.PartReasoning, Signature: parts[i].Signature, Path: parts[i].Path}
	return slices.Insert(slices.Clone(parts), i, signed)
}

func longestString(value stream.JSON) string {
	var longest []byte
	for text := range value.Strings() {
		if len(text) > len(longest) {
			longest = text
		}
	}
	return string(longest)
}

func (c *Conversation) hash(texts ...string) uint64 {
	var hash uint64
	for _, text := range texts {
		hash = 31*hash + maphash.String(c.seed, text)
	}
	return hash
}

// intern returns the part that an earlier request has sent with the same hash, or else makes it.
func (c *Conversation) intern(hash uint64, turn int, describe func() (p part, text string)) *part {
	p := c.byHash[hash]
	if p != nil && p.seenIn == turn { // A request may hold one text many times, and each is a part of its own.
		p.copies++
		return c.intern(hash+uint64(p.copies), turn, describe)
	}
	if p == nil {
		p = c.newPart(describe())
		p.turn = turn
		c.byHash[hash] = p
	}
	p.seenIn = turn
	p.copies = 0
	return p
}

func (c *Conversation) newPart(p part, text string) *part {
	if !c.options.page && !c.options.asksFor(&p) {
		text = ""
	}
	p.text = unique.Make(text)
	p.id = len(c.parts)
	c.parts = append(c.parts, &p)
	return &p
}
