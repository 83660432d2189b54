package aisdk

import (
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// Before version 5, each line of the stream was a code, a colon and JSON, such as 0:"Hello".
// The codes are those of @ai-sdk/ui-utils 1.2.11.

// dataStreamType is the type of the object that such a line is read as.
const dataStreamType = "data-stream-part"

// A lineShape is the kind of a code's value and, for an object, a field that it always has.
type lineShape struct {
	kind  payload.Kind
	field string
}

var lineShapes = map[byte]lineShape{
	'0': {kind: payload.String}, // text
	'g': {kind: payload.String}, // reasoning
	'3': {kind: payload.String}, // an error
	'2': {kind: payload.Array},  // the application's data
	'8': {kind: payload.Array},  // annotations
	'b': {payload.Object, "toolCallId"},
	'c': {payload.Object, "toolCallId"},
	'9': {payload.Object, "toolCallId"},
	'a': {payload.Object, "toolCallId"},
	'f': {payload.Object, "messageId"},
	'e': {payload.Object, "finishReason"},
	'd': {payload.Object, "finishReason"},
	'h': {payload.Object, "sourceType"},
	'i': {payload.Object, "data"},
	'j': {payload.Object, "signature"},
	'k': {payload.Object, "mimeType"},
}

// dataStreamPayload returns a line of the data stream as an object, or nil for any other line.
// It is asked of prose too, so the value must be what its code says.
func dataStreamPayload(line []byte) []byte {
	if len(line) < len(`0:""`) || line[1] != ':' {
		return nil
	}
	code := line[0]
	want, known := lineShapes[code]
	if !known {
		return nil
	}
	value := payload.JSON(line[2:]).Value()
	if value.Kind() != want.kind || (want.field != "" && !value.Get(want.field).Exists()) {
		return nil
	}
	return fmt.Appendf(nil, `{"type":%q,"code":"%c","value":%s}`, dataStreamType, code, value.Raw())
}

// beginsDataStream reports whether a line after the end of a message is the first of the next.
func beginsDataStream(line payload.Value) bool {
	code := line.Get("code")
	return code.Is("f") || code.Is("0") || code.Is("g")
}

func (d *decoder) readDataStream(code string, value payload.Value) {
	if !d.Has(oldFormat) {
		d.FlagAt(oldFormat, d.Event().Position, "the stream is in the format of the AI SDK before version 5")
	}
	switch code {
	case "0":
		d.choice.AddText(stream.PartText, "text", value)
	case "g":
		d.choice.AddText(stream.PartReasoning, "reasoning", value)
	case "j":
		if last := d.choice.LastPart(); last != nil {
			last.Sign(value.Get("signature"))
		}
	case "b":
		d.startCall(value)
	case "c":
		d.addInput(value, value.Get("argsTextDelta"))
	case "9":
		d.endInput(value, value.Get("args"))
	case "a":
		d.addResult("tool-result", value, value.Get("result"))
	case "f":
		d.SawOpening()
		d.AcceptID(value.Get("messageId"))
		d.startStep(value)
	case "e":
		d.finishStep()
	case "d":
		d.readDataStreamUsage(value.Get("usage"))
		d.finish(value, value.Get("finishReason"))
	case "3":
		d.FailWith(stream.Error{Message: value.Str()}, value, nil)
	default:
		d.addOther(otherTypes[code], value)
	}
}

var otherTypes = map[string]string{
	"2": "data",
	"8": "annotations",
	"h": "source",
	"i": "redacted-reasoning",
	"k": "file",
}

func (d *decoder) readDataStreamUsage(usage payload.Value) {
	d.SetUsage(stream.Usage{
		Input:  assemble.Count(usage.Get("promptTokens")),
		Output: assemble.Count(usage.Get("completionTokens")),
	}, usage)
}
