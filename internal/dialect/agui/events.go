package agui

import (
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// checkShape reports what the clients' schemas reject.
func (d *decoder) checkShape(eventType string, event payload.Value) {
	fields.Check(event, func(m shape.Misfit) { d.flagMisfit(eventType, m) })
	if isTooNewForVersion0(eventType) {
		d.Flag(versionNeeded, event.Get("type"), "older clients have no "+eventType)
	}

	timestamp := event.Get("timestamp")
	milliseconds, isNumber := timestamp.Float()
	if timestamp.Exists() && (!isNumber || milliseconds != math.Trunc(milliseconds)) {
		f := d.Finding(eventInvalid, timestamp, "the timestamp is not an integer")
		if isNumber {
			f.Breaks = throws(stream.AGUI1)
		}
		d.Report(f)
	}

	text := event.Get("delta")
	content := event.Get("content")
	switch {
	case eventType == "TEXT_MESSAGE_CONTENT" && text.Is(""):
		d.Flag(versionNeeded, text, "older clients reject an empty delta")
	case eventType == "TOOL_CALL_RESULT" && content.Kind() == payload.Array:
		d.Flag(versionNeeded, content, "older clients take only a string as a result's content")
	}
}

func (d *decoder) flagMisfit(eventType string, m shape.Misfit) {
	isNested := m.Parent != d.Event().JSON
	isUncheckedByVersion0 := isNested || slices.Contains(uncheckedByVersion0, m.Name())
	switch {
	case m.Problem == shape.Undeclared:
	case m.Problem == shape.Null && forgivesNull(eventType, m.Name()):
		if !isUncheckedByVersion0 {
			d.Flag(versionNeeded, m.Value, "older clients reject a "+m.Name()+" of null")
		}
	default:
		f := d.MisfitFinding(eventInvalid, m)
		if isUncheckedByVersion0 {
			f.Breaks = throws(stream.AGUI1)
		}
		d.Report(f)
	}
}

// uncheckedByVersion0 lists the fields that the schemas of version 0 take any value for, or none.
var uncheckedByVersion0 = []string{"snapshot", "value", "event", "outcome", "usage"}

// forgivesNull reports whether version 1 takes a null for an absent field, as it does where producers often sent one.
func forgivesNull(eventType, field string) bool {
	switch field {
	case "parentRunId", "parentMessageId":
		return true
	case "outcome":
		return eventType == "RUN_FINISHED"
	case "usage":
		return eventType == "RUN_ERROR"
	case "role":
		return eventType == "TOOL_CALL_RESULT"
	}
	return false
}

func isTooNewForVersion0(eventType string) bool {
	family, _, _ := strings.Cut(eventType, "_")
	return slices.Contains([]string{"REASONING", "SUBAGENT"}, family)
}
