package chat

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/openai"
	"github.com/ssescope/ssescope/internal/payload"
)

// Outcomes gives the meaning of OpenAI's finish reasons, and of those that other providers document.
var Outcomes = assemble.Outcomes{
	"stop":           stream.Stopped,
	"length":         stream.HitLimit,
	"tool_calls":     stream.CalledTools,
	"function_call":  stream.CalledTools,
	"content_filter": stream.Filtered,

	"model_length":                  stream.HitLimit,
	"model_context_window_exceeded": stream.HitLimit,
	"sensitive":                     stream.Filtered,
	"error":                         stream.Aborted,
	"abort":                         stream.Aborted,
	"network_error":                 stream.Aborted,
	"insufficient_system_resource":  stream.Aborted,
	"repetition":                    stream.Aborted,
}

// A choice is what the decoder remembers of one choice, besides the neutral result.
type choice struct {
	*assemble.Choice
	firstAt   stream.Position
	calls     Calls
	reasoning reasoning
	audio     openai.Audio

	// inDelta holds the vendors' fields of the deltas. Those of the choice itself are in its Vendor.
	inDelta assemble.Vendor
	// media holds one part for each field of the deltas that is output, such as images.
	media map[string]*assemble.Part
	// objectLists names the fields that have held a list of objects.
	objectLists map[string]bool

	textAfterCallAt stream.Position
	finishErasedAt  stream.Position // a null finish reason after the real one
	beside          messageBeside
	soFar           textSoFar
}

func (d *decoder) choiceOf(c *assemble.Choice) *choice {
	if d.first.Choice == nil {
		d.first = d.newChoice(c)
	}
	if d.first.Choice == c {
		return &d.first
	}
	if d.others == nil {
		d.others = map[*assemble.Choice]*choice{}
	}
	if d.others[c] == nil {
		d.others[c] = new(d.newChoice(c))
	}
	return d.others[c]
}

func (d *decoder) newChoice(c *assemble.Choice) choice {
	return choice{Choice: c, inDelta: d.NewVendor()}
}

// restart forgets the first attempt at an answer.
func (c *choice) restart() {
	c.Role = ""
	c.calls = Calls{}
	c.reasoning = reasoning{}
	c.textAfterCallAt = stream.Position{}
}

func (d *decoder) readChoice(entry payload.Value) {
	index, isNumber := entry.Get("index").Int()
	if !isNumber && !d.NonStreaming {
		where := entry.Get("index").Or(entry)
		d.FlagRepaired(choiceIndex, where, "a choice has no integer index", "took it for choice 0")
	}
	c := d.choiceOf(d.Choice(index))
	if c.firstAt.Line == 0 {
		c.firstAt = d.Locate(entry)
	}

	var delta, message, text, finish, usage, logprobs payload.Value
	for m := range entry.Children() {
		switch string(m.Key()) {
		case "index":
		case "delta":
			delta = m
		case "message":
			message = m
		case "text":
			text = m
		case "finish_reason":
			finish = m
		case "usage":
			usage = m
		case "logprobs":
			logprobs = m
			if m.Kind() != payload.Object || !holdsOnlyZeros(m) {
				c.Vendor.Add(m, assemble.AsTokens)
			}
			d.noteKept(m.NonEmpty())
		default:
			c.Vendor.Add(m, assemble.AsPieces)
			d.noteKept(m.NonEmpty() && m.Kind() != payload.Object)
		}
	}

	switch {
	case d.NonStreaming && message.Kind() == payload.Object:
		d.readDelta(c, message)
	case delta.Kind() == payload.String && delta.NonEmpty():
		d.FlagRepaired(assemble.MemberType, delta, assemble.WrongKind(delta, payload.Object), "read it as the content")
		c.AddText(stream.PartText, "content", delta)
	case delta.Kind() == payload.Object:
		d.readDeltaBeside(c, delta, message)
		d.checkLogprobs(logprobs)
	case message.Kind() == payload.Object:
		d.FlagRepaired(messageForDelta, message, "a chunk has a message in place of a delta", "read it as a delta")
		d.readDelta(c, message)
	case text.Kind() == payload.String:
		d.legacy = true
		c.AddText(stream.PartText, "text", text)
	case entry.Get("content_filter_results").Exists(): // Azure sends these late, with no delta.
	case !delta.NonNull() && !d.legacy:
		d.flagDeltaMissing(entry, finish)
	case d.legacy && !text.NonNull() && !finish.NonEmpty():
		d.Flag(assemble.MemberMissing, entry, "a choice of a text completion has no text")
	}
	d.readFinish(c, finish)
	if index == 0 {
		d.choiceZero = c
	}
	if d.choiceZero != nil && d.choiceZero.Role == "" { // Another choice's role does not show the start.
		d.MissedOpening()
	}
	if message.Exists() { // It is held against the text so far.
		d.changedState = true
	}
	if usage.NonEmpty() {
		d.changedState = true
		d.Mark("choices[].usage")
		d.readUsageElsewhere(usage, "the choice")
	}
}

func (d *decoder) flagDeltaMissing(entry, finish payload.Value) {
	f := d.Finding(deltaMissing, entry, "a choice has no delta")
	if finish.NonEmpty() {
		f.Breaks = deltaMissing.Breaks.With(stream.LangChain, "loses the finish reason")
	}
	d.Report(f)
}

// checkLogprobs finds a text completion's logprobs in a chat chunk.
func (d *decoder) checkLogprobs(logprobs payload.Value) {
	if logprobs.Get("tokens").Exists() && !logprobs.Get("content").Exists() {
		f := d.Finding(assemble.MemberMissing, logprobs, "logprobs has the fields of a text completion, and no content")
		f.Severity = stream.SeverityNote
		d.Report(f)
	}
}

func (d *decoder) readFinish(c *choice, v payload.Value) {
	standsForNull := v.Kind() == payload.String && (v.Is("") || v.Is("null") || v.Is("None"))
	if v.NonEmpty() && !standsForNull {
		c.SetFinish(v, Outcomes)
		c.finishErasedAt = stream.Position{}
		return
	}
	if standsForNull {
		d.Flag(finishEmpty, v, "finish_reason is "+string(v.Raw())+", not null")
	}
	if c.Finish != "" && !d.Terminated() {
		c.finishErasedAt = d.Locate(v)
	}
}

func (d *decoder) closeChoice(c *choice, position int) {
	c.RepairText()
	c.calls.Close(d.Reply, c.Choice)
	d.checkChoice(c, position)
	d.checkReasoningField(c)
	if d.Lean() {
		return
	}

	c.inDelta.CopyAll(&c.Raw)
	c.reasoning.copyTo(&c.Raw)
	if part := c.media["audio"]; part != nil {
		c.Raw.Set("audio", c.audio.Finish(part))
	}
	for name, part := range c.media {
		part.Raw = c.Raw.Get(name)
	}
	c.Vendor.CopyNonEmpty(&c.Extensions)
	for name, value := range c.Raw.All() {
		if value.NonEmpty() {
			c.Extensions.Set(name, value)
		}
	}
}

func (d *decoder) checkChoice(c *choice, position int) {
	if c.Index != position && d.Complete && d.Evidence.Has(stream.HasStart) {
		message := "there is a choice " + strconv.Itoa(c.Index) + ", but no choice " + strconv.Itoa(position)
		d.FlagAt(choiceIndex, c.firstAt, message)
	}
	if c.Role == "" && !d.legacy && !d.NonStreaming && len(d.Choices) > 1 {
		d.FlagAt(roleMissing, c.firstAt, "choice "+strconv.Itoa(c.Index)+" has no role")
	}
	if c.finishErasedAt.Line > 0 {
		f := finishErased.At(c.finishErasedAt,
			"a chunk with no finish reason follows the one"+assemble.OnLine(c.FinishAt))
		f.Related = []stream.Related{assemble.Earlier(c.FinishAt, "the finish reason")}
		d.Report(f)
	}
	if c.beside.isWrong() {
		d.FlagAt(messageBesideDelta, c.beside.at, "a message beside the delta is not the answer up to that delta")
	}
	if c.soFar.mismatch != nil && !c.soFar.repeatsDelta {
		d.Report(*c.soFar.mismatch)
	}
	if c.textAfterCallAt.Line > 0 {
		call := c.calls.list[0].Position
		f := contentAfterCall.At(c.textAfterCallAt, "text follows the tool call that began"+assemble.OnLine(call))
		f.Related = []stream.Related{assemble.Earlier(call, "the call")}
		if d.KnownProvider.ContentBeforeCalls {
			f.Severity = stream.SeverityWarning
		}
		d.Report(f)
	}
}
