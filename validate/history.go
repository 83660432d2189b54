package validate

import (
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
)

// A History checks a series of exchanges. It links them into conversations, and so can hold what each
// request sends back against what was streamed. Its memory is bounded. It is not safe for concurrent use.
type History struct {
	checker *Checker
	linker  *conversation.Linker
	stored  map[int]*storedConversation // by the number of the conversation
}

// NewHistory returns a history with no exchanges yet.
func (c *Checker) NewHistory() *History {
	return &History{checker: c}
}

// Check is [Checker.Check] for the next exchange, in the order of sending, and also gives its place in
// a conversation. A stream with no recorded request is in none, and has the conversation 0.
func (h *History) Check(s *stream.Stream) stream.Turn {
	s = usable(s)
	if h.linker == nil {
		h.checker = cmp.Or(h.checker, new(Checker))
		h.linker = conversation.NewLinker()
		h.stored = map[int]*storedConversation{}
	}
	if len(s.Exchange.RequestBody) == 0 {
		return stream.Turn{Findings: h.checker.Check(s)}
	}
	r := newReview(h.checker, s)
	r.turn = h.linker.Add(s, dialect.Request(s))
	r.stored = h.storedBefore(r.turn)
	r.turn.Findings = r.run()
	r.stored.add(r.turn.Request, s)
	return r.turn.Turn
}

// A storedConversation is what the server keeps of a conversation, and a later request therefore need not repeat.
type storedConversation struct {
	// mayAddTools says that a stored message defined a tool, or that the first messages are not in the input.
	mayAddTools bool
	// openCalls holds the ids of the calls whose results may still come, in any later request.
	openCalls map[string]bool
}

// storedBefore returns what the server has of a turn's conversation, and forgets those that have left memory.
func (h *History) storedBefore(turn *conversation.Turn) *storedConversation {
	for _, number := range turn.Forgotten {
		delete(h.stored, number)
	}
	if h.stored[turn.Conversation] == nil {
		beganEarlier := turn.Request != nil && turn.Request.StoredHistory
		h.stored[turn.Conversation] = &storedConversation{mayAddTools: beganEarlier, openCalls: map[string]bool{}}
	}
	return h.stored[turn.Conversation]
}

// add notes what an exchange leaves on the server. The request may be nil.
func (c *storedConversation) add(r *stream.Request, s *stream.Stream) {
	if r == nil {
		return
	}
	for _, tool := range r.Tools {
		if isWithin(tool.Path, dialect.Named(r.Dialect).Requests.MessageList) {
			c.mayAddTools = true
		}
	}
	for _, message := range r.Messages {
		c.addParts(message.Parts)
	}
	for _, choice := range s.Choices {
		c.addParts(choice.Parts)
	}
}

func (c *storedConversation) addParts(parts []stream.Part) {
	for i := range parts {
		if parts[i].Async {
			c.openCalls[parts[i].CallID] = true
		}
	}
}
