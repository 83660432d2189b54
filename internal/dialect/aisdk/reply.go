package aisdk

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

type decoder struct {
	*assemble.Reply
	choice *assemble.Choice

	parts assemble.Blocks[partKey, *part]

	step        int              // counts the steps that have finished
	stepPart    *assemble.Part   // of the step that is open, or nil
	stepOutput  []*assemble.Part // what reset-step would take back
	endedAt     stream.Related   // the finish event or [DONE], until more output comes
	beganInPart bool             // the first event continues a part, so the start may have been left out
}

// A part is a text or a call.
type part struct {
	assemble.Block
	step int
}

// A partKey names a part. The kinds may use the same ids.
type partKey struct {
	kind stream.PartKind
	id   string
}

func (k partKey) String() string { return "the " + string(k.kind) + " part " + excerpt.Quote(k.id) }

func newDecoder(r *assemble.Reply) assemble.Decoder {
	// The dialect is known from the first event that is its own, so any before that one were not.
	if r.Events > 0 && !r.Has(frame.InvalidJSON) {
		first := stream.Position{Line: r.Line, Column: 1}
		r.FlagAt(typeUnknown, first, "the stream opens with events that are not all of types that the AI SDK knows")
	}
	return &decoder{Reply: r, choice: r.Choice(0)}
}

func (d *decoder) Decode(event payload.Value) {
	eventType := event.Get("type").Str()
	if eventType == dataStreamType {
		d.readDataStream(event.Get("code").Str(), event.Get("value"))
		return
	}
	if !d.checkShape(eventType, event) {
		return
	}

	switch eventType {
	case "start":
		d.SawOpening()
		d.AcceptID(event.Get("messageId"))
		d.Vendor.Add(event.Get("messageMetadata"), assemble.AsState)
	case "message-metadata":
		d.Vendor.Add(event.Get("messageMetadata"), assemble.AsState)
	case "finish":
		d.Vendor.Add(event.Get("messageMetadata"), assemble.AsState)
		d.checkFinishVersion(event.Get("finishReason"))
		d.finish(event, shape.Get(event, "finishReason"))
	case "abort":
		d.Vendor.Add(event.Get("reason"), assemble.AsState)
		d.choice.SetFinishAs("abort", stream.Aborted, event.Get("type"))
		d.finish(event, payload.Value{})
	case "error":
		d.readError(event)
	case "start-step":
		d.startStep(event)
	case "finish-step":
		d.finishStep()
	case "reset-step":
		d.resetStep()
	default:
		d.readOutput(eventType, event)
	}
}

// checkShape reports what the client's schema rejects, and whether the event is of a known type.
func (d *decoder) checkShape(eventType string, event payload.Value) bool {
	if !isKnownType(eventType) {
		d.readUnknown(eventType, event)
		return false
	}
	fields.Check(event, func(m shape.Misfit) {
		if m.Problem != shape.Undeclared {
			d.Report(d.MisfitFinding(eventInvalid, m))
		}
	})
	if breaks := unknownTo(eventType); breaks != nil {
		f := d.Finding(versionNeeded, event.Get("type"), "older versions of the AI SDK have no "+eventType)
		f.Breaks = breaks
		d.Report(f)
	}
	return true
}

func (d *decoder) readUnknown(eventType string, event payload.Value) {
	if d.Event().Broken { // That has been reported, and its text cannot be kept as JSON.
		return
	}
	if event.Get("error").NonEmpty() {
		d.Fail(event)
		return
	}
	message := "the event has no type"
	if eventType != "" {
		message = excerpt.Quote(eventType) + " is not a type of event that the AI SDK knows"
	}
	d.Flag(typeUnknown, event.Get("type"), message)
	d.KeepEvent("unknown_events")
}

func (d *decoder) readError(event payload.Value) {
	text := shape.Get(event, "errorText")
	if text.Kind() != payload.String {
		d.Fail(event)
		return
	}
	d.FailWith(stream.Error{Message: text.Str()}, text, nil)
}

func (d *decoder) readOutput(eventType string, event payload.Value) {
	family, action, _ := strings.Cut(eventType, "-")
	isText := (family == "text" || family == "reasoning") && action != "file"
	switch {
	case isText:
		d.checkNotFinished(eventType, event)
		d.readText(partKey{kind: stream.PartKind(family), id: event.Get("id").Str()}, action, event)
	case family == "tool":
		d.checkNotFinished(eventType, event)
		d.readTool(action, event)
	default:
		d.addOther(eventType, event)
	}
}

func (d *decoder) addOther(wireType string, v payload.Value) {
	d.stepOutput = append(d.stepOutput, d.choice.AddOther(wireType, v))
}

func (d *decoder) startStep(event payload.Value) {
	d.stepPart = d.choice.Open(stream.PartStep, "step-start", event)
	d.stepOutput = nil
}

func (d *decoder) finishStep() {
	d.step++
	if d.stepPart != nil {
		d.stepPart.End = d.Event().Position
		d.stepPart = nil
	}
}

func (d *decoder) resetStep() {
	for _, output := range d.stepOutput {
		output.Withdraw()
	}
	d.stepOutput = nil
	d.parts = assemble.Blocks[partKey, *part]{}
}

// track begins to follow a part that has just been opened.
func (d *decoder) track(key partKey, opened *assemble.Part) *part {
	d.stepOutput = append(d.stepOutput, opened)
	return d.parts.Start(d.Reply, key, &part{Block: assemble.Block{Part: opened}, step: d.step})
}

func (d *decoder) checkFinishVersion(reason payload.Value) {
	switch reason.Str() {
	case "unknown":
		f := d.Finding(versionNeeded, reason, `only version 5 of the AI SDK has the finish reason "unknown"`)
		f.Breaks = throws(stream.AI6, stream.AI7)
		d.Report(f)
	case "interrupted":
		d.Flag(versionNeeded, reason, `older versions of the AI SDK have no finish reason "interrupted"`)
	}
}

func (d *decoder) finish(event, reason payload.Value) {
	if reason.Kind() == payload.String && reason.NonEmpty() {
		// A reason in OpenAI's spelling has been reported, and its meaning is plain.
		outcome := outcomes[strings.ReplaceAll(reason.Str(), "_", "-")]
		d.choice.SetFinishAs(reason.Str(), cmp.Or(outcome, stream.Unclear), reason)
	}
	d.Terminate(event)
	d.endedAt = assemble.Earlier(d.Event().Position, "the finish event")
}

// Done takes [DONE]. The SDK's server sends it however the stream ends, so it ends one only if no part is open.
func (d *decoder) Done() {
	if !d.parts.AnyOpen() && !d.Terminated() {
		d.Terminate(payload.Value{})
		d.endedAt = assemble.Earlier(d.Event().Position, "[DONE]")
	}
}

// checkNotFinished reports a model's output after the end. The clients read on, so the stream must end again.
// An application's own data may well follow the end.
func (d *decoder) checkNotFinished(eventType string, event payload.Value) {
	if !d.Terminated() {
		return
	}
	message := eventType + " comes after " + d.endedAt.Message + assemble.OnLine(d.endedAt.Position)
	d.FlagConflict(afterFinish, event, message, d.endedAt)
	d.Reopen()
	d.choice.Resume()
}

func (d *decoder) Close() {
	if d.beganInPart && !d.Evidence.Has(stream.HasStart) {
		d.RequireOpening(partNotOpen, "start event")
	}
	if !d.Complete {
		return
	}
	for key, p := range d.parts.Unended() {
		if p.Call != nil {
			d.FlagAt(callNotEnded, p.Position, "the input of "+excerpt.Quote(p.Call.Name)+" never becomes available")
		} else {
			d.FlagAt(partNotEnded, p.Position, key.String()+" never ends")
		}
	}
}
