package agui

import (
	"bytes"
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
)

type decoder struct {
	*assemble.Reply
	choice *assemble.Choice

	spans  assemble.Blocks[spanKey, *span]
	chunks map[string]*span // by subagent, the span that chunk events are adding to

	startedAt stream.Position
	endedAt   stream.Related // RUN_FINISHED or RUN_ERROR
	hadEvents bool
}

func newDecoder(r *assemble.Reply) assemble.Decoder {
	return &decoder{Reply: r, choice: r.Choice(0), chunks: map[string]*span{}}
}

func (d *decoder) Decode(event payload.Value) {
	d.checkFraming(d.Event())
	eventType := event.Get("type").Str()
	if !isKnownType(eventType) {
		d.readUnknown(eventType, event)
		return
	}
	d.checkShape(eventType, event)
	d.checkRunIsOpen(eventType, event)
	d.endChunksBefore(eventType, event)

	switch eventType {
	case "RUN_STARTED":
		d.startRun(event)
	case "RUN_FINISHED":
		d.finishRun(event)
	case "RUN_ERROR":
		d.failRun(event)
	case "TOOL_CALL_RESULT":
		d.addResult(event)
	case "REASONING_ENCRYPTED_VALUE":
		d.sign(event)
	default:
		if !d.readSpanEvent(eventType, event) {
			d.choice.AddOther(eventType, event)
		}
	}
	d.hadEvents = true
}

// checkFraming reports legal SSE that the client's own parser cannot read.
func (d *decoder) checkFraming(e *stream.Event) {
	if e.CRLF {
		d.FlagAt(crlf, e.Position, "the line ends in CR LF")
	}
	followsColon := e.Form == stream.Data && !e.NoColumns && e.Column == len("data:")+1
	if followsColon && !d.hadEvents {
		f := versionNeeded.At(e.Position, `older clients need a space after "data:"`)
		f.Breaks = stream.Breaks{stream.AGUI0: "sees no events, and does not throw"}
		d.Report(f)
	}
}

func (d *decoder) readUnknown(eventType string, event payload.Value) {
	switch {
	case d.Event().Broken: // That has been reported, and its text cannot be kept as JSON.
	case provider.IsError(event):
		f := d.Finding(eventInvalid, event, "an error is sent in another form than RUN_ERROR")
		if eventType != "" {
			f.Breaks = f.Breaks.With(stream.AGUI1, "skips it")
		}
		d.Report(f)
		d.Fail(event)
	case eventType == "":
		d.Flag(eventInvalid, event, "the event has no type")
		d.KeepEvent("unknown_events")
	default:
		d.UnknownEvent(event.Get("type"), "the type "+excerpt.Quote(eventType))
	}
}

// Done takes [DONE], which AG-UI does not have.
func (d *decoder) Done() {
	d.Flag(doneMarker, payload.Value{}, "[DONE] is not part of AG-UI")
}

func (d *decoder) checkRunIsOpen(eventType string, event payload.Value) {
	failsAfterFinish := eventType == "RUN_ERROR" && d.Error == nil
	if d.endedAt.Line == 0 || failsAfterFinish {
		return
	}
	message := eventType + " comes after " + d.endedAt.Message + assemble.OnLine(d.endedAt.Position)
	d.FlagConflict(afterRun, event.Get("type"), message, d.endedAt)
}

func (d *decoder) startRun(event payload.Value) {
	switch {
	case d.startedAt.Line > 0:
		message := "RUN_STARTED comes while the run that began" + assemble.OnLine(d.startedAt) + " is open"
		d.FlagConflict(alreadyOpen, event.Get("type"), message, assemble.Earlier(d.startedAt, "the run's start"))
	case d.hadEvents:
		d.Flag(startMissing, event.Get("type"), "other events come before RUN_STARTED")
	}
	d.SawOpening()
	d.startedAt = d.Event().Position
	d.AcceptID(shape.Get(event, "runId"))
	d.Vendor.Add(event.Get("threadId"), assemble.AsState)
	d.Vendor.Add(event.Get("parentRunId"), assemble.AsState)
}

var outcomes = assemble.Outcomes{"success": stream.Stopped, "cancelled": stream.Aborted}

func (d *decoder) finishRun(event payload.Value) {
	if d.Terminated() {
		return
	}
	if id := shape.Get(event, "runId"); d.ChangesID(id) {
		message := "the run " + excerpt.Quote(d.ID) + " finishes as " + excerpt.Quote(id.Bytes())
		d.FlagConflict(runIDDiffers, id, message, assemble.Earlier(d.startedAt, "the run's start"))
	}
	d.checkAllEnded(event)
	if reason := event.Dig("outcome.type"); reason.NonEmpty() {
		d.choice.SetFinishAs(reason.Str(), cmp.Or(outcomes[reason.Str()], stream.Unclear), reason)
	}
	d.Vendor.Add(event.Get("result"), assemble.AsLatest)
	d.Vendor.Add(event.Dig("outcome.interrupts"), assemble.AsLatest)
	d.readUsage(event.Get("usage"))
	d.Terminate(event)
	d.endedAt = assemble.Earlier(d.Event().Position, "RUN_FINISHED")
}

func (d *decoder) failRun(event payload.Value) {
	failure := stream.Error{Message: event.Get("message").Str(), Code: event.Get("code").Str()}
	if failure.Message == "" {
		failure = provider.ReadError(event)
	}
	d.FailWith(failure, event, nil)
	d.readUsage(event.Get("usage"))
	d.endedAt = assemble.Earlier(d.Event().Position, "RUN_ERROR")
}

// readUsage adds up the reports of a run, which has one for each model that it used.
func (d *decoder) readUsage(reports payload.Value) {
	d.SetUsage(stream.Usage{
		Input:      assemble.SumCounts(reports, "inputTokens"),
		Output:     assemble.SumCounts(reports, "outputTokens"),
		Total:      assemble.SumCounts(reports, "totalTokens"),
		Reasoning:  assemble.SumCounts(reports, "reasoningTokens"),
		Cached:     assemble.SumCounts(reports, "cachedInputTokens"),
		CacheWrite: assemble.SumCounts(reports, "cacheWriteInputTokens"),
	}, reports)
	if reports.Len() == 1 {
		d.SetModel(reports.First().Get("model"))
	}
}

func (d *decoder) addResult(event payload.Value) {
	id := shape.Get(event, "toolCallId")
	result := d.choice.Open(stream.PartResult, "TOOL_CALL_RESULT", event)
	result.ID = shape.Get(event, "messageId").Str()
	result.CallID = id.Str()
	result.Text = event.Get("content").Str()
	if content := event.Get("content"); content.Kind() != payload.String {
		result.Text = string(content.Raw())
	}
	result.SetRaw(event)
	result.Touch(event)

	call := d.spans.Find(spanKey{kind: callSpan, id: result.CallID})
	switch {
	case call != nil:
		result.Name = call.Call.Name
	case !bytes.Contains(d.Exchange.RequestBody, id.Raw()):
		d.Flag(callUnknown, id, "the run has no call with the id "+excerpt.Quote(id.Bytes()))
	}
}

func (d *decoder) sign(event payload.Value) {
	id := shape.Get(event, "entityId").Str()
	for _, kind := range [...]spanKind{reasoningSpan, callSpan, messageSpan} {
		if s := d.spans.Find(spanKey{kind: kind, id: id}); s != nil {
			s.Sign(shape.Get(event, "encryptedValue"))
			return
		}
	}
	d.choice.AddOther("REASONING_ENCRYPTED_VALUE", event)
}

func (d *decoder) Close() {
	d.RequireOpening(startMissing, "RUN_STARTED")
	for _, s := range d.spans.All() {
		if s.othersText != nil {
			s.Text = string(s.othersText)
		}
	}
}
