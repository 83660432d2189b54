package agui

import (
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape/old"
)

// These follow the schemas of @ag-ui/core 1.0.5.

var (
	threadID     = shape.String("threadId")
	run          = shape.String("runId")
	messageID    = shape.String("messageId")
	callID       = shape.String("toolCallId")
	callName     = shape.String("toolCallName")
	delta        = shape.String("delta")
	subagentID   = shape.String("subagentRunId")
	activityType = shape.String("activityType")
	role         = shape.Optional(shape.String("role", "developer", "system", "assistant", "user"))
	toolRole     = shape.Optional(shape.String("role", "tool"))
	parentID     = optional("parentMessageId")
	usage        = shape.Optional(shape.Of(payload.Array, "usage"))
	outcome      = shape.Optional(shape.Of(payload.Object, "outcome"))
)

func optional(name string) shape.Member { return shape.Optional(shape.String(name)) }

var shapes = map[string]shape.Shape{
	"RUN_STARTED":   {threadID, run, optional("parentRunId"), optional("protocolVersion")},
	"RUN_FINISHED":  {threadID, run, outcome, usage},
	"RUN_ERROR":     {shape.String("message"), optional("code"), usage},
	"STEP_STARTED":  {shape.String("stepName")},
	"STEP_FINISHED": {shape.String("stepName")},

	"TEXT_MESSAGE_START":   {messageID, role, optional("name")},
	"TEXT_MESSAGE_CONTENT": {messageID, delta},
	"TEXT_MESSAGE_END":     {messageID},
	"TEXT_MESSAGE_CHUNK":   {optional("messageId"), role, optional("delta"), optional("name")},

	"TOOL_CALL_START":  {callID, callName, parentID},
	"TOOL_CALL_ARGS":   {callID, delta},
	"TOOL_CALL_END":    {callID},
	"TOOL_CALL_CHUNK":  {shape.Optional(callID), shape.Optional(callName), parentID, optional("delta")},
	"TOOL_CALL_RESULT": {messageID, callID, shape.Of(shape.Any, "content"), toolRole},

	"REASONING_START":           {messageID},
	"REASONING_END":             {messageID},
	"REASONING_MESSAGE_START":   {messageID, shape.String("role", "reasoning")},
	"REASONING_MESSAGE_CONTENT": {messageID, delta},
	"REASONING_MESSAGE_END":     {messageID},
	"REASONING_MESSAGE_CHUNK":   {optional("messageId"), optional("delta")},
	"REASONING_ENCRYPTED_VALUE": {
		shape.String("subtype", "tool-call", "message"), shape.String("entityId"), shape.String("encryptedValue"),
	},

	// The older names of reasoning, which had no ids.
	"THINKING_START":                {},
	"THINKING_END":                  {},
	"THINKING_TEXT_MESSAGE_START":   {},
	"THINKING_TEXT_MESSAGE_CONTENT": {delta},
	"THINKING_TEXT_MESSAGE_END":     {},

	"STATE_SNAPSHOT":    {shape.Of(shape.Any, "snapshot")},
	"STATE_DELTA":       {shape.Of(payload.Array, "delta")},
	"MESSAGES_SNAPSHOT": {shape.Of(payload.Array, "messages")},
	"ACTIVITY_SNAPSHOT": {messageID, activityType, shape.Of(payload.Object, "content")},
	"ACTIVITY_DELTA":    {messageID, activityType, shape.Of(payload.Array, "patch")},

	"SUBAGENT_STARTED":  {subagentID, shape.String("name"), optional("description"), optional("parentSubagentRunId")},
	"SUBAGENT_FINISHED": {subagentID, outcome},
	"SUBAGENT_ERROR":    {subagentID, shape.String("message"), optional("code")},

	"RAW":    {shape.Of(shape.Any, "event"), optional("source")},
	"CUSTOM": {shape.String("name"), shape.Of(shape.Any, "value")},
}

var patchOperation = shape.Shape{shape.String("op"), shape.String("path")}

// checkShape reports what the clients' schemas reject.
func (d *decoder) checkShape(eventType string, event payload.Value) {
	for _, misfit := range shapes[eventType].Misfits(eventType, event) {
		d.flagMisfit(eventType, misfit)
	}
	if isTooNewForVersion0(eventType) {
		d.Flag(versionNeeded, event.Get("type"), "older clients have no "+eventType)
	}

	timestamp := event.Get("timestamp")
	milliseconds, isNumber := timestamp.Float()
	if timestamp.Exists() && (!isNumber || milliseconds != math.Trunc(milliseconds)) {
		f := d.Finding(eventInvalid, timestamp, "the timestamp is not a whole number")
		if isNumber {
			f.Breaks = throws(stream.AGUI1)
		}
		d.Report(f)
	}

	switch eventType {
	case "TEXT_MESSAGE_CONTENT":
		if text := event.Get("delta"); text.Is("") {
			d.Flag(versionNeeded, text, "older clients reject an empty delta")
		}
	case "TOOL_CALL_RESULT":
		d.checkResultContent(event.Get("content"))
	case "STATE_DELTA", "ACTIVITY_DELTA":
		d.checkPatch(event.Get("delta").Or(event.Get("patch")))
	}
}

func (d *decoder) flagMisfit(eventType string, misfit shape.Misfit) {
	if misfit.Value.Kind() == payload.Null && forgivesNull(eventType, misfit.Member) {
		if !slices.Contains([]string{"outcome", "usage"}, misfit.Member) { // Version 0 ignores these.
			d.Flag(versionNeeded, misfit.Value, "older clients reject a "+misfit.Member+" of null")
		}
		return
	}
	f := d.Finding(eventInvalid, misfit.Value, misfit.Message)
	f.Repair = misfit.Repair
	uncheckedByVersion0 := []string{"snapshot", "value", "event", "outcome", "usage"}
	if slices.Contains(uncheckedByVersion0, misfit.Member) {
		f.Breaks = throws(stream.AGUI1)
	}
	d.Report(f)
}

// forgivesNull reports whether version 1 takes a null for an absent member, as it does where producers often sent one.
func forgivesNull(eventType, member string) bool {
	switch member {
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

func (d *decoder) checkResultContent(content payload.Value) {
	switch {
	case content.Kind() == payload.Array:
		d.Flag(versionNeeded, content, "older clients take only a string as a result's content")
	case content.Exists() && content.Kind() != payload.String:
		d.Flag(eventInvalid, content, "the content of TOOL_CALL_RESULT is "+content.Kind().String()+", not a string")
	}
}

func (d *decoder) checkPatch(patch payload.Value) {
	for operation := range patch.Children() {
		for _, misfit := range patchOperation.Misfits("an operation of the patch", operation) {
			f := d.Finding(eventInvalid, operation, misfit.Message)
			f.Breaks = throws(stream.AGUI1)
			d.Report(f)
		}
	}
}
