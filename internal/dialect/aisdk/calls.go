package aisdk

import (
	"bytes"
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// readTool takes an event whose type is "tool-" and the action.
func (d *decoder) readTool(action string, event payload.Value) {
	switch action {
	case "input-start":
		d.startCall(event)
	case "input-delta":
		d.addInput(event, shape.Get(event, "inputTextDelta"))
	case "input-available":
		d.endInput(event, event.Get("input"))
	case "input-error":
		d.rejectInput(event)
	case "output-available":
		d.addResult("tool-output-available", event, event.Get("output"))
	case "output-error":
		d.addResult("tool-output-error", event, shape.Get(event, "errorText"))
	case "output-denied":
		d.addResult("tool-output-denied", event, payload.Value{})
	case "approval-request":
		d.requireCall(event)
		d.addOther("tool-approval-request", event)
	case "approval-response":
		d.addOther("tool-approval-response", event)
	}
}

func idOfCall(event payload.Value) payload.Value { return shape.Get(event, "toolCallId") }

func keyOfCall(event payload.Value) partKey { return partKey{stream.PartCall, idOfCall(event).Str()} }

func (d *decoder) startCall(event payload.Value) *part {
	key := keyOfCall(event)
	p := d.parts.Find(key)
	isRepeat := p != nil && p.IsOpen() && p.SentLen() == 0
	if isRepeat {
		return p
	}
	p = d.track(key, d.choice.OpenCall("tool", event, key.id, shape.Get(event, "toolName").Str()))
	p.Call.FreeText = event.Get("inputEncoding").Is("text")
	if event.Get("dynamic").True() {
		p.Type = dynamicTool
	}
	return p
}

func (d *decoder) addInput(event, text payload.Value) {
	p := d.parts.Find(keyOfCall(event))
	if p == nil {
		d.flagNotOpen(keyOfCall(event), idOfCall(event))
		p = d.startCall(event)
		p.Implicit = true
	}
	d.parts.Reopen(p) // A delta after the input was available makes the client wait for it again.
	if text.Kind() == payload.String {
		p.Append(text)
	}
}

// endCall returns the call whose whole input an event gives. It needs no start before it.
func (d *decoder) endCall(event payload.Value) *part {
	p := d.parts.Find(keyOfCall(event))
	if p == nil || (!p.IsOpen() && p.step != d.step) {
		p = d.startCall(event)
	}
	if p.Call.Name == "" {
		p.Call.Name = shape.Get(event, "toolName").Str()
	}
	d.parts.End(d.Reply, p)
	keepMetadata(p, event)
	p.SetRaw(event)
	return p
}

func (d *decoder) endInput(event, input payload.Value) {
	p := d.endCall(event)
	whole := input.Raw()
	if p.Call.FreeText {
		whole = input.Bytes()
	}
	if p.SentLen() == 0 {
		p.AppendBytes(whole, input, event)
		return
	}
	streamed := p.SentText()
	if bytes.Equal(streamed, whole) || payload.Equal(streamed, whole) {
		return
	}
	message := "the input of " + excerpt.Quote(p.Call.Name) + " is " +
		cmp.Or(excerpt.Shorten(input.Raw(), shownInput), "missing") +
		", but its deltas make " + excerpt.Shorten(streamed, shownInput)
	d.FlagConflict(inputDiffers, input, message, assemble.Earlier(p.Position, "the start of the call"))
}

// shownInput is how many bytes of a call's input a message quotes.
const shownInput = 60

// rejectInput takes a call that the server could not parse or validate. Its input may be the model's raw text.
func (d *decoder) rejectInput(event payload.Value) {
	p := d.endCall(event)
	input := event.Get("input")
	if p.SentLen() == 0 {
		p.AppendBytes([]byte(textOf(input)), input, event)
	}
	d.addResult("tool-input-error", event, shape.Get(event, "errorText"))
}

func (d *decoder) addResult(wireType string, event, output payload.Value) {
	call := d.requireCall(event)
	result := d.choice.Open(stream.PartResult, wireType, event)
	result.CallID = idOfCall(event).Str()
	result.Text = textOf(output)
	if call != nil {
		result.Name = call.Call.Name
		d.parts.End(d.Reply, call)
	}
	result.SetRaw(event)
	result.Touch(event)
	d.stepOutput = append(d.stepOutput, result)
}

// requireCall returns the call that an event names, or reports that there is none.
// A stream may go on with a message of the request, as it does once the user has approved a call.
func (d *decoder) requireCall(event payload.Value) *part {
	id := idOfCall(event)
	call := d.parts.Find(keyOfCall(event))
	request := d.Exchange.RequestBody
	if call != nil || d.Has(eventInvalid) || bytes.Contains(request, id.Raw()) {
		return call
	}
	f := d.Finding(callUnknown, id, "the stream has no call with the id "+excerpt.Quote(id.Bytes()))
	if len(request) > 0 {
		f.Severity = stream.SeverityError
		f.Message += ", and nor has the request"
	}
	d.Report(f)
	return nil
}

// textOf returns a string's text, and any other value's JSON.
func textOf(v payload.Value) string {
	if v.Kind() == payload.String {
		return v.Str()
	}
	return string(v.Raw())
}
