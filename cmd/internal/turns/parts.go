package turns

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unique"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A partKind says which share of the context a part counts for.
type partKind string

const (
	kindSystem    partKind = "system"
	kindTool      partKind = "tool"
	kindUser      partKind = "user"
	kindAssistant partKind = "assistant"
	kindResult    partKind = "result"
	kindOther     partKind = "other"
)

// A group is the parts that are counted together, such as all results of one tool.
type group struct {
	kind partKind
	name string // of the tool
}

// A part is a tool's definition or a piece of a message. Every request that repeats it shares the one value.
type part struct {
	group
	id     int
	label  string // what it is, such as "call read_file"
	path   string // in the first request that holds it
	callID string
	turn   int // the first that sends it, or 0 if only the server holds it
	seenIn int // the last turn that sends it
	copies int // how often that turn repeats it

	bytes       int
	guess       float64 // its tokens, from its text alone
	isOpaque    bool    // its text says little of its tokens, as that of an image
	isReasoning bool
	text        unique.Handle[string] // if it will be shown. Conversations share their prompts and tools
	description unique.Handle[string] // of a tool
}

// A prompt is the context that a turn gives the model, in order.
type prompt struct {
	parts    []*part
	firstNew int     // the index of the first part that the turn which it follows did not have
	sentBack []*part // those that stand for that turn's reply
	bytes    int
	// setup is a hash of the tools' names or, where there are none, of the system prompt.
	setup uint64
}

// opaqueGuess is the tokens that are assumed of an image or a file, until they are measured.
const opaqueGuess = 1000

func (c *Conversation) readRequest(e exchange, follows *turn) prompt {
	var r prompt
	isStored := conversation.IsStored(e.Request)
	var newTools []*part // those that join a stored history
	for _, tool := range e.Request.Tools {
		p := c.toolPart(tool, e.Number)
		if isStored && conversation.InHistory(e.Request, tool.Path) {
			newTools = append(newTools, p)
		} else {
			r.parts = append(r.parts, p)
		}
	}
	messages := e.Request.Messages
	firstAdded := len(messages) - len(e.Added)
	for _, message := range messages[:firstAdded] {
		r.parts = c.appendMessage(r.parts, e, message)
	}

	switch {
	case isStored && follows != nil:
		for _, p := range follows.parts {
			isSentEachTime := p.kind == kindTool || p.kind == kindSystem
			if !isSentEachTime || conversation.InHistory(e.Request, p.path) {
				r.parts = append(r.parts, p)
			}
		}
		r.sentBack = follows.replyParts
		r.parts = append(r.parts, r.sentBack...)
	case isStored || e.Request.StoredHistory:
		stored := part{group: group{kind: kindOther}, label: "history that the server stores", isOpaque: true}
		stored.guess = opaqueGuess
		r.parts = append(r.parts, c.newPart(stored, ""))
	}
	r.firstNew = len(r.parts) - len(r.sentBack)
	r.parts = append(r.parts, newTools...)

	inReply := follows != nil && !isStored
	for _, message := range e.Added {
		start := len(r.parts)
		r.parts = c.appendMessage(r.parts, e, message)
		inReply = inReply && message.Role == stream.RoleAssistant
		if inReply {
			r.sentBack = append(r.sentBack, r.parts[start:]...)
		}
	}
	var system uint64
	for _, p := range r.parts {
		r.bytes += p.bytes
		switch p.kind {
		case kindTool:
			r.setup += c.hash(p.name)
		case kindSystem:
			system += uint64(p.id + 1)
		}
	}
	r.setup = cmp.Or(r.setup, system)
	if follows != nil {
		r.shareStart(&follows.prompt)
	}
	return r
}

// shareStart makes a prompt that only adds to an earlier one use its memory, so that a run needs no more than
// its last turn does.
func (p *prompt) shareStart(earlier *prompt) {
	same := commonPrefix(earlier.parts, p.parts)
	if same == len(earlier.parts) {
		p.parts = append(earlier.parts, p.parts[same:]...)
		earlier.parts = slices.Clip(earlier.parts) // A branch from it must not write over this one.
	}
}

func (c *Conversation) readReply(e exchange, t *turn) {
	if len(e.Stream.Choices) == 0 {
		return
	}
	for _, sent := range withSignedReasoning(e.Stream.Choices[0].Parts) {
		c.called[sent.Name] = true
		if sent.Kind == stream.PartCall {
			t.calls = append(t.calls, sent.Name)
			c.toolOf[sent.CallID] = sent.Name
		}
		t.replyParts = append(t.replyParts, c.newPart(describePart(&sent, stream.RoleAssistant, ""), ""))
	}
}

func (c *Conversation) toolPart(tool stream.Tool, turn int) *part {
	name := conversation.ToolLabel(tool)
	hash := c.hash(string(kindTool), name, tool.Description) + maphash.Bytes(c.partsSeed, tool.Schema)
	return c.intern(hash, turn, func() (part, string) {
		definition := string(pretty.Ugly(tool.Raw))
		p := part{group: group{kindTool, name}, label: "tool " + name, path: tool.Path, bytes: len(definition)}
		p.guess = 1 + guessTokens(definition)
		p.description = unique.Make(tool.Description)
		// A tool with no schema is the provider's own, and the provider adds its description.
		p.isOpaque = len(tool.Schema) == 0 && tool.Description == ""
		// The server may run such a tool with no call that names it, so it is never said to be unused.
		c.called[name] = c.called[name] || tool.Name == "" || p.isOpaque
		return p, definition
	})
}

func (c *Conversation) appendMessage(parts []*part, e exchange, message stream.Message) []*part {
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
			c.toolOf[sent.CallID] = cmp.Or(sent.Name, sent.Type)
			c.called[sent.Name] = true
		case stream.PartResult:
			tool = cmp.Or(sent.Name, c.toolOf[sent.CallID], "(unknown tool)")
		}
		hash := c.hash(message.Role, string(sent.Kind), sent.CallID, sent.Name, sent.Signature, content)
		parts = append(parts, c.intern(hash, e.Number, func() (part, string) {
			p := describePart(&sent, message.Role, tool)
			p.path = cmp.Or(sent.Path, message.Path)
			if sent.Kind == stream.PartOther || (p.isOpaque && !p.isReasoning) {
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

// describePart says what a piece of a message is. Tool names the one whose result it is, if it is a result.
func describePart(sent *stream.Part, role, tool string) part {
	const framing = 3 // the tokens that a chat template puts around it
	p := part{callID: sent.CallID, label: role, bytes: len(sent.Text)}
	p.guess = framing + guessTokens(sent.Text)
	switch {
	case tool != "":
		p.group = group{kindResult, tool}
		p.label = "result " + tool
	case sent.Kind == stream.PartOther:
		p.kind = kindOther
		p.label = role + " " + sent.Type
	case role == stream.RoleSystem, role == stream.RoleUser, role == stream.RoleAssistant:
		p.kind = partKind(role)
	default:
		p.kind = kindOther
	}

	// Escapes make a text at most six times as long, so a longer result holds something else too.
	holdsMedia := tool != "" && len(sent.Raw) > 6*len(sent.Text)+512
	switch {
	case sent.Kind == stream.PartOther, holdsMedia:
		p.bytes = len(sent.Raw)
		p.guess += min(opaqueGuess, float64(p.bytes)/4)
		p.isOpaque = true
	case sent.Kind == stream.PartCall:
		p.label = "call " + sent.Name
		p.guess += guessTokens(sent.Name)
	case sent.Kind == stream.PartReasoning:
		p.label = "reasoning"
		p.isReasoning = true
		if sent.Text == "" { // The server restores it from the signature.
			p.guess += float64(len(sent.Signature)) / 8
			p.isOpaque = true
		}
		p.bytes += len(sent.Signature)
	}
	return p
}

// withoutMedia returns a part's JSON with its images and files left out, as nobody reads megabytes of base64.
func (o Options) withoutMedia(raw stream.JSON) string {
	const minMedia, shown = 2 << 10, 40 // bytes
	if !o.page {
		return "" // It will not be shown.
	}
	text := string(raw)
	for value := range raw.Strings() {
		if len(value) >= minMedia && !bytes.ContainsAny(value, " \n") && !o.Full {
			leftOut := " (" + term.Count(len(value), "byte") + "; --full has them)"
			text = strings.Replace(text, string(value), excerpt.Shorten(value, shown)+leftOut, 1)
		}
	}
	return text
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
		hash = 31*hash + maphash.String(c.partsSeed, text)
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
	o := c.options
	isShown := o.page || (o.System && p.kind == kindSystem) || (o.Tools && p.kind == kindTool)
	if !isShown {
		text = ""
	}
	p.text = unique.Make(text)
	p.id = len(c.parts)
	c.parts = append(c.parts, &p)
	return &p
}
