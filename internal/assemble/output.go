package assemble

import (
	"bytes"
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/wire"
)

// Choice returns the choice with a wire index, which is a key and never a size.
func (b *Builder) Choice(index int) *stream.Choice {
	if len(b.Choices) > 0 {
		if b.Choices[0].Index == index {
			return b.Choices[0]
		}
		if c := b.byIndex[index]; c != nil {
			return c
		}
	}
	c := &stream.Choice{Index: index}
	if b.Choices = append(b.Choices, c); len(b.Choices) > 1 {
		if b.byIndex == nil {
			b.byIndex = map[int]*stream.Choice{}
		}
		b.byIndex[index] = c
	}
	b.unfinished++
	return c
}

// Role records the first role of a choice.
func (b *Builder) Role(c *stream.Choice, v payload.Value) {
	if c.Role == "" && v.NonEmpty() {
		c.Role = v.Str()
		b.emit(stream.Delta{Kind: stream.Role, Choice: c.Index, Text: v.Bytes(), Source: v})
	} else if v.NonEmpty() {
		b.repeatsRole = true
	}
}

// Lane returns the text of a choice that a kind of delta adds to.
func Lane(c *stream.Choice, kind stream.DeltaKind) *stream.Text {
	switch kind {
	case stream.Reasoning:
		return &c.Reasoning
	case stream.Refusal:
		return &c.Refusal
	}
	return &c.Content
}

// Text appends the string v to a choice's content, reasoning or refusal, and returns what it added.
func (b *Builder) Text(c *stream.Choice, kind stream.DeltaKind, v payload.Value) []byte {
	if !v.NonEmpty() {
		return nil
	}
	text := v.Raw()
	if b.Expect(v, payload.String) {
		text = b.unquote(Lane(c, kind), v)
	} else if f := b.Findings.Of(MemberType); f != nil {
		f.Repair, f.Breaks = "took its JSON text", brokenByWrongType(kind, v)
	}
	return b.TextBytes(c, kind, text, v)
}

func brokenByWrongType(kind stream.DeltaKind, v payload.Value) stream.Breaks {
	breaks := stream.Breaks{}
	if v.Kind() == payload.Object && kind != stream.Reasoning {
		breaks[stream.Node] = `gets "[object Object]"`
	}
	if kind != stream.Refusal {
		breaks[stream.AISDK] = "emits an error part"
	}
	if kind == stream.Content {
		breaks[stream.LangChain] = "drops it"
	}
	return breaks
}

// TextBytes is like Text, for text that the decoder took from v.
func (b *Builder) TextBytes(c *stream.Choice, kind stream.DeltaKind, text []byte, v payload.Value) []byte {
	if len(text) == 0 {
		return nil
	}
	text = b.appendTo(Lane(c, kind), text, v)
	b.output(c, stream.Delta{Kind: kind, Text: text, Source: v})
	return text
}

// OpenCall begins a tool call, and returns its position among the choice's calls.
func (b *Builder) OpenCall(c *stream.Choice, v payload.Value, id, name string) int {
	c.Calls = append(c.Calls, &stream.Call{Position: b.Locate(v), ID: id, Name: name})
	b.output(c, stream.Delta{Kind: stream.CallOpen, Call: len(c.Calls) - 1, Text: []byte(name), Source: v})
	return len(c.Calls) - 1
}

// Arguments appends the string v, which may be absent, to a call. The fragment is the JSON that holds v.
func (b *Builder) Arguments(c *stream.Choice, call int, v, fragment payload.Value) {
	var text []byte
	switch {
	case v.Kind() == payload.String:
		text = b.unquote(&c.Calls[call].Arguments, v)
	case v.NonNull():
		b.Flag(argumentsObject, v, "the arguments are "+v.Kind().String()+", not a string that holds JSON").Repair = "took their JSON text"
		text = v.Raw()
	}
	b.ArgumentBytes(c, call, text, v, fragment)
}

// ArgumentBytes is like Arguments, for text that the decoder took from v.
func (b *Builder) ArgumentBytes(c *stream.Choice, call int, text []byte, v, fragment payload.Value) {
	text = b.appendTo(&c.Calls[call].Arguments, text, v)
	b.output(c, stream.Delta{Kind: stream.CallFragment, Call: call, Text: text, Source: fragment})
}

// Other records output that is neither text nor a call for the client.
func (b *Builder) Other(c *stream.Choice, kind string, v payload.Value) {
	if n := len(c.Others); n == 0 || c.Others[n-1] != kind {
		c.Others = append(c.Others, kind)
	}
	b.emit(stream.Delta{Kind: stream.Other, Choice: c.Index, Text: []byte(kind), Source: v})
}

// Sign records an opaque token that the next request must return.
func (b *Builder) Sign(c *stream.Choice, v payload.Value) {
	if n := len(c.Signatures); v.NonEmpty() && (n == 0 || !v.Is(c.Signatures[n-1])) {
		c.Signatures = append(c.Signatures, v.Str())
	}
}

func (b *Builder) appendTo(lane *stream.Text, text []byte, v payload.Value) []byte {
	if len(text) == 0 {
		return nil
	}
	lane.Append(text, b.Locate(v), b.Events)
	return lane.Bytes()[lane.Len()-len(text):]
}

func (b *Builder) output(c *stream.Choice, d stream.Delta) {
	if c.Finish != "" && len(d.Text) > 0 && !b.Ended() {
		b.Flag(OutputAfterFinish, d.Source, "more "+d.Kind.String()+" follows the finish reason on "+lineName(c.FinishAt.Line))
	}
	d.Choice = c.Index
	b.emit(d)
}

// Finish records why a choice stopped. Outcomes gives the meaning of each reason that the dialect defines.
func (b *Builder) Finish(c *stream.Choice, v payload.Value, outcomes map[string]stream.Outcome) {
	if !v.NonEmpty() || !b.Expect(v, payload.String) {
		return
	}
	reason := v.Str()
	outcome, known := outcomes[reason]
	switch {
	case b.Ended():
	case c.Finish == reason:
		b.Flag(finishRepeated, v, "the finish reason of "+lineName(c.FinishAt.Line)+" comes again")
	case c.Finish != "":
		b.Flag(FinishConflict, v, "the finish reason changes from "+excerpt.Quote(c.Finish)+" on "+lineName(c.FinishAt.Line)+" to "+excerpt.Quote(reason))
	case !known:
		b.Flag(FinishUnknown, v, excerpt.Quote(reason)+" is not a finish reason of "+string(b.Dialect))
	}
	if c.Finish == "" {
		b.unfinished--
	}
	if c.Finish != reason {
		c.Finish, c.Outcome, c.FinishAt = reason, cmp.Or(outcome, stream.Unclear), b.Locate(v)
	}
	b.emit(stream.Delta{Kind: stream.Finish, Choice: c.Index, Text: v.Bytes(), Source: v})
}

// Report records a report of usage, which replaces any earlier one.
func (b *Builder) Report(u stream.Usage, v payload.Value) {
	if !u.Input.Sent && !u.Output.Sent && !u.Total.Sent {
		return
	}
	if b.Usage == nil {
		b.Usage = new(stream.Usage)
	} else if was := b.Usage.Output; u.Output.Sent && u.Output.Value < was.Value && b.countsOnlyRise() {
		b.Flag(usageFalls, v, "output tokens fall from "+was.String()+" on "+lineName(b.Usage.Line)+" to "+u.Output.String())
	}
	if u.Position = b.Locate(v); u.Raw == nil {
		u.Raw = append(b.Usage.Raw[:0], v.Raw()...)
	}
	*b.Usage = u
	b.emit(stream.Delta{Kind: stream.UsageReport, Source: v})
}

// countsOnlyRise reports whether a report must be at least the last. A count may be one choice's
// own, Gemini's begin again after its own tools, and Anthropic's first is provisional.
func (b *Builder) countsOnlyRise() bool {
	return len(b.Choices) < 2 && b.Dialect != stream.Gemini && (b.Dialect != stream.Anthropic || b.Usage.Line > b.first.Line)
}

// Fail records an error that the server sent. The first one is the cause.
func (b *Builder) Fail(v payload.Value) { b.fail(wire.Error(v), v) }

func (b *Builder) failWithText(data []byte) {
	if v := payload.JSON(data).Value(); v.Exists() {
		b.fail(wire.Error(v), payload.Value{})
	} else {
		b.fail(stream.Error{Message: string(bytes.TrimSpace(data))}, payload.Value{})
	}
}

func (b *Builder) fail(failure stream.Error, v payload.Value) {
	failure = redact.Secrets(b.Exchange.Secrets).Failure(failure)
	if b.Error == nil {
		failure.Line = b.event.Line
		b.Error = &failure
		f := b.Flag(StreamError, v, "the server sent an error: "+excerpt.Shorten(failure.String(), 400))
		if f.Excerpt = (stream.Excerpt{}); !b.event.HasPayload() {
			f.Breaks = nil
		}
	}
	b.emit(stream.Delta{Kind: stream.Failure, Text: []byte(failure.Message), Source: v})
}
