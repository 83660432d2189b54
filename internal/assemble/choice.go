package assemble

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Choice is one answer of an open stream. Its output is a list of parts.
type Choice struct {
	*stream.Choice

	// Vendor holds the fields with no neutral place. They become the choice's extensions.
	Vendor Vendor

	reply                       *Reply
	parts                       []*Part
	content, reasoning, refusal textBuffer
	withdrawn                   int // parts at the start of the list that a restart has withdrawn
	reopening                   reopening
}

func newChoice(r *Reply, index int) *Choice {
	c := &Choice{Choice: &stream.Choice{Index: index}}
	c.reply = r
	c.Vendor = r.NewVendor()
	c.content.text = &c.Content
	c.reasoning.text = &c.Reasoning
	c.refusal.text = &c.Refusal
	return c
}

// SetRole records the role. The first is kept.
func (c *Choice) SetRole(v payload.Value) {
	if !v.NonEmpty() {
		return
	}
	if c.Role != "" {
		c.reply.repeatsRole = true
		return
	}
	c.Role = v.Str()
	c.reply.emit(stream.Delta{Kind: stream.Role, Choice: c.Index, Text: v.Bytes(), Source: v})
}

// Outcomes gives the meaning of each finish reason that a dialect defines.
type Outcomes map[string]stream.Outcome

// SetFinish records why the choice stopped, if v says so.
func (c *Choice) SetFinish(v payload.Value, outcomes Outcomes) {
	if v.NonEmpty() && v.Kind() == payload.String {
		reason := v.Str()
		c.SetFinishAs(reason, outcomes[reason], v)
	}
}

// SetFinishAs is like SetFinish, for a reason that the decoder took from v. An outcome of "" marks an unknown reason.
func (c *Choice) SetFinishAs(reason string, outcome stream.Outcome, v payload.Value) {
	r := c.reply
	if !r.Terminated() {
		c.checkFinish(reason, outcome, v)
	}
	r.finishes++
	if c.Finish == "" {
		r.unfinished--
	}
	if c.Finish != reason {
		c.Finish = reason
		c.Outcome = cmp.Or(outcome, stream.Unclear)
		c.FinishAt = r.Locate(v)
	}
	r.emit(stream.Delta{Kind: stream.Finish, Choice: c.Index, Text: []byte(reason), Source: v})
}

func (c *Choice) checkFinish(reason string, outcome stream.Outcome, v payload.Value) {
	r := c.reply
	switch {
	case c.Finish == reason:
		r.FlagConflict(finishRepeated, v, "the finish reason"+OnLine(c.FinishAt)+" comes again", c.finishPlace())
	case c.Finish != "":
		message := "the finish reason changes from " + excerpt.Quote(c.Finish) + OnLine(c.FinishAt) +
			" to " + excerpt.Quote(reason)
		r.FlagConflict(FinishConflict, v, message, c.finishPlace())
	case outcome == "":
		r.Flag(FinishUnknown, v, excerpt.Quote(reason)+" is not a finish reason of "+string(r.Dialect))
	}
}

func (c *Choice) finishPlace() stream.Related { return Earlier(c.FinishAt, "the finish reason") }

// Resume takes back the finish reason, for a dialect in which it may end only one round of a reply.
func (c *Choice) Resume() {
	if c.Finish != "" {
		c.Finish = ""
		c.Outcome = ""
		c.FinishAt = stream.Position{}
		c.reply.unfinished++
	}
}

// Open begins a part at v. The type is the dialect's own word for it. Use [Choice.OpenCall] for a call.
func (c *Choice) Open(kind stream.PartKind, wireType string, v payload.Value) *Part {
	p := &Part{choice: c}
	p.Kind = kind
	p.Type = wireType
	p.Position = c.reply.Locate(v)
	switch kind {
	case stream.PartText:
		p.buffer = &c.content
	case stream.PartReasoning:
		p.buffer = &c.reasoning
	case stream.PartRefusal:
		p.buffer = &c.refusal
	case stream.PartStep:
		c.reply.emit(stream.Delta{Kind: stream.Step, Choice: c.Index, Part: &p.Part, Source: v})
	}
	if p.buffer != nil {
		p.firstSpan = len(p.buffer.spans)
	}
	c.parts = append(c.parts, p)
	return p
}

// OpenCall begins a call of one of the client's tools.
func (c *Choice) OpenCall(wireType string, v payload.Value, id, name string) *Part {
	p := c.Open(stream.PartCall, wireType, v)
	p.Call = &stream.Call{Position: p.Position, ID: id, Name: name}
	p.buffer = &textBuffer{text: &p.Call.Arguments}
	p.callNumber = len(c.Calls)
	c.Calls = append(c.Calls, p.Call)
	p.emitOutput(stream.CallOpen, []byte(name), v)
	return p
}

// AddOther adds a part that is neither text nor a call for the client, and whose raw form is v.
func (c *Choice) AddOther(wireType string, v payload.Value) *Part {
	p := c.Open(stream.PartOther, wireType, v)
	p.SetRaw(v)
	p.Touch(v)
	return p
}

// AddText appends the string v to the last part if that is of the given kind, and otherwise to a new one.
// It is for the dialects whose deltas do not name a part. It returns the part, or nil if v is empty.
func (c *Choice) AddText(kind stream.PartKind, wireType string, v payload.Value) *Part {
	if !v.NonEmpty() {
		return nil
	}
	p := c.LastPart()
	if p == nil || p.Kind != kind || len(c.parts) == c.reopening.parts {
		p = c.Open(kind, wireType, v)
	}
	p.Append(v)
	return p
}

// LastPart returns the part that was opened last, or nil.
func (c *Choice) LastPart() *Part {
	if len(c.parts) == c.withdrawn {
		return nil
	}
	return c.parts[len(c.parts)-1]
}

// SentLen returns how many bytes of text, reasoning or refusal have been sent, before any repair.
func (c *Choice) SentLen(kind stream.PartKind) int {
	switch kind {
	case stream.PartReasoning:
		return c.reasoning.sent
	case stream.PartRefusal:
		return c.refusal.sent
	}
	return c.content.sent
}

// SortCalls puts the calls in another order. They keep the places among the parts that calls had.
func (c *Choice) SortCalls(compare func(a, b *Part) int) {
	var calls []*Part
	for _, p := range c.parts {
		if p.Call != nil && !p.withdrawn {
			calls = append(calls, p)
		}
	}
	slices.SortStableFunc(calls, compare)
	for i, p := range c.parts {
		if p.Call != nil && !p.withdrawn {
			c.parts[i] = calls[0]
			calls = calls[1:]
		}
	}
}

// WithdrawAll takes back the output so far, for a decoder that is about to read it again from a non-streaming response.
func (c *Choice) WithdrawAll() { c.withdrawBefore(len(c.parts)) }

// withdrawAttempt takes back the parts before an index, and keeps their text among the extensions.
func (c *Choice) withdrawAttempt(end int) {
	for _, p := range c.parts[c.withdrawn:end] {
		if p.sent > 0 && !c.reply.lean {
			kept := new(payload.Members).SetText("kind", string(p.Kind)).Set("text", payload.Quote(p.SentText()))
			c.Vendor.AddItem("earlier_attempts", kept.JSON().Value())
		}
	}
	c.withdrawBefore(end)
}

func (c *Choice) withdrawBefore(end int) {
	for ; c.withdrawn < end; c.withdrawn++ {
		c.parts[c.withdrawn].Withdraw()
	}
}

// buffers yields the choice's texts, with the arguments of each call.
func (c *Choice) buffers() iter.Seq[*textBuffer] {
	return func(yield func(*textBuffer) bool) {
		if !yield(&c.reasoning) || !yield(&c.content) || !yield(&c.refusal) {
			return
		}
		for _, p := range c.parts {
			if p.Call != nil && !yield(p.buffer) {
				return
			}
		}
	}
}

// settle makes the texts and the list of calls final, but for repairs of arguments.
func (c *Choice) settle() {
	hasWithdrawn := slices.ContainsFunc(c.parts, func(p *Part) bool { return p.withdrawn || p.dropsFirst })
	for t := range c.buffers() {
		t.release()
		if hasWithdrawn {
			t.dropWithdrawn()
		}
	}
	c.parts = slices.DeleteFunc(c.parts, func(p *Part) bool { return p.withdrawn })
	c.Calls = c.Calls[:0]
	for _, p := range c.parts {
		if p.Call != nil {
			c.Calls = append(c.Calls, p.Call)
		}
	}
}

// publish fills in what the final choice says of its parts.
func (c *Choice) publish() {
	// The only rules that look at parts are those that hold a reply against the next request.
	if !c.reply.lean || len(c.reply.Exchange.RequestBody) > 0 {
		c.publishParts()
	}
	for _, p := range c.parts {
		if p.Signature != "" {
			c.Signatures = append(c.Signatures, p.Signature)
		}
		if p.Kind == stream.PartOther || p.Kind == stream.PartResult {
			c.Others = append(c.Others, p.Type)
		}
	}
	c.Signatures = slices.Compact(c.Signatures)
	c.Others = slices.Compact(c.Others)
	c.Vendor.CopyNonEmpty(&c.Extensions)
}

func (c *Choice) publishParts() {
	for t := range c.buffers() {
		t.giveTextToParts()
	}
	c.Parts = make([]stream.Part, len(c.parts))
	for i, p := range c.parts {
		c.Parts[i] = p.final()
	}
}
