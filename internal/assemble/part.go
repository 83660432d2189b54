package assemble

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Part is a piece of a choice's output that may still grow. A decoder may set the fields of its [stream.Part].
// For text, reasoning, a refusal and a call, Text is filled in when the stream closes, as are a call's id and name.
type Part struct {
	stream.Part
	Call *stream.Call // nil unless it is a call

	choice     *Choice
	buffer     *textBuffer // where its text goes; nil for a result or other output
	sent       int         // bytes of text
	firstSpan  int         // the first of its buffer's spans that can hold its text
	callNumber int
	withdrawn  bool
	dropsFirst bool // its first piece was sent again in those after it
}

// Append adds the string v to the part's text, or to a call's arguments.
// What is appended to a result or other output is for the decoder to collect, with [Part.SentText].
func (p *Part) Append(v payload.Value) { p.AppendFrom(v, v) }

// AppendFrom is like Append, where v is only one field of the JSON that the delta should be known by.
func (p *Part) AppendFrom(v, source payload.Value) {
	r := p.choice.reply
	if p.buffer == nil {
		p.buffer = &textBuffer{text: new(stream.Text)}
	}
	var text []byte
	switch {
	case v.Kind() == payload.String:
		p.emitAppended(p.addString(v), source)
		return
	case p.Call != nil && v.NonNull():
		message := "the arguments are " + v.Kind().String() + ", not a string that holds JSON"
		r.FlagRepaired(argumentsObject, v, message, "took their JSON text")
		text = v.Raw()
	case v.NonEmpty():
		f := r.Finding(MemberType, v, WrongKind(v, payload.String))
		f.Repair = "took its JSON text"
		f.Breaks = brokenByWrongType(p.Kind, v)
		r.Report(f)
		text = v.Raw()
	}
	p.AppendBytes(text, v, source)
}

func brokenByWrongType(kind stream.PartKind, v payload.Value) stream.Breaks {
	breaks := stream.Breaks{}
	if v.Kind() == payload.Object && kind != stream.PartReasoning {
		breaks[stream.Node] = `gets "[object Object]"`
	}
	if kind != stream.PartRefusal {
		breaks[stream.AISDK] = "emits an error part"
	}
	if kind == stream.PartText {
		breaks[stream.LangChain] = "drops it"
		breaks[stream.Python] = "drops it"
	}
	return breaks
}

// AppendBytes is like AppendFrom, for text that the decoder took from v.
func (p *Part) AppendBytes(text []byte, v, source payload.Value) {
	p.emitAppended(p.add(text, v), source)
}

func (p *Part) emitAppended(text []byte, source payload.Value) {
	switch {
	case p.Kind == stream.PartOther || p.Kind == stream.PartResult:
		p.Touch(source)
	case len(text) > 0, p.Call != nil: // A fragment with no text still shows how the server sends calls.
		p.emitOutput(p.deltaKind(), text, source)
	}
}

// add appends text that was taken from v, and returns a copy of it that lasts for the current event.
func (p *Part) add(text []byte, v payload.Value) []byte {
	if len(text) == 0 {
		return nil
	}
	r := p.choice.reply
	p.sent += len(text)
	return p.buffer.add(text, &origin{part: p, at: r.Locate(v), event: r.Events})
}

// AppendLate adds text while the stream closes, when no event is current.
func (p *Part) AppendLate(text []byte, at stream.Position) {
	if len(text) > 0 {
		p.buffer.add(text, &origin{part: p, at: at, event: max(0, p.choice.reply.Events-1)})
		p.sent += len(text)
	}
}

// Touch records that v carried more of a result or of other output.
func (p *Part) Touch(v payload.Value) {
	c := p.choice
	c.reply.lastPart = p
	c.reply.emit(stream.Delta{Kind: stream.Other, Choice: c.Index, Text: []byte(p.Type), Part: &p.Part, Source: v})
}

// SentLen returns how many bytes of text have been appended.
func (p *Part) SentLen() int { return p.sent }

// SentText returns the text that has been appended, before any repair. It is valid until the next append.
func (p *Part) SentText() []byte {
	if p.buffer == nil {
		return nil
	}
	return p.buffer.textOf(p)
}

// SetRaw keeps v as the part's raw form, unless the reader has no use for it.
func (p *Part) SetRaw(v payload.Value) {
	r := p.choice.reply
	isBroken := r.event != nil && r.event.Broken && v == r.event.JSON // Its text is not JSON.
	if !r.lean && !isBroken {
		p.Raw = v.Copy()
	}
}

// Sign records the opaque token v, which the next request must return with the part.
func (p *Part) Sign(v payload.Value) {
	if v.NonEmpty() {
		p.Signature = v.Str()
	}
}

// Withdraw takes the part back, so that the final stream has neither it nor its text.
func (p *Part) Withdraw() { p.withdrawn = true }

// WithdrawFirstPiece is like Withdraw, for only the first piece of the part's text.
func (p *Part) WithdrawFirstPiece() { p.dropsFirst = true }

func (p *Part) deltaKind() stream.DeltaKind {
	switch p.Kind {
	case stream.PartReasoning:
		return stream.Reasoning
	case stream.PartRefusal:
		return stream.Refusal
	case stream.PartCall:
		return stream.CallFragment
	}
	return stream.Content
}

func (p *Part) emitOutput(kind stream.DeltaKind, text []byte, source payload.Value) {
	c := p.choice
	r := c.reply
	if c.Finish != "" && len(text) > 0 && !r.Terminated() {
		message := "more " + kind.String() + " follows the finish reason" + OnLine(c.FinishAt)
		r.FlagConflict(OutputAfterFinish, source, message, c.finishPlace())
	}
	r.lastPart = p
	r.emit(stream.Delta{Kind: kind, Choice: c.Index, Call: p.callNumber, Text: text, Part: &p.Part, Source: source})
}

func (p *Part) final() stream.Part {
	part := p.Part
	if p.Call != nil {
		part.CallID = p.Call.ID
		part.Name = p.Call.Name
	}
	return part
}
