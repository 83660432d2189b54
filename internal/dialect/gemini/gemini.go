// Package gemini decodes Google's generateContent streams.
package gemini

import (
	"cmp"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// Dialect is gemini.
var Dialect = &assemble.Dialect{
	Name: stream.Gemini, StopCoversCalls: true, Rules: []*stream.Rule{partialArgs},
	Usage:           assemble.UsageTraits{TotalHoldsReasoning: true},
	CallIDsOptional: true,
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, `data: {"error":{"code":500,"message":%s,"status":"INTERNAL"}}`+"\r\n\r\n", payload.Quote(message))
	},
	Requests: requests,
	Detect: func(v payload.Value) bool {
		return v.Get("candidates").First().Kind() == payload.Object || v.Get("usageMetadata").Exists() || v.Get("promptFeedback").Exists()
	},
	Place: func(v payload.Value) assemble.Place {
		if v.Get("candidates").NonEmpty() || v.Get("promptFeedback").Exists() {
			return assemble.MayOpen
		}
		return assemble.Trails
	},
	ID: func(v payload.Value) []byte { return v.Get("responseId").Bytes() },
	New: func(b *assemble.Builder) assemble.Decoder {
		return &decoder{Builder: b, candidates: map[*stream.Choice]*candidate{}}
	},
}

var partialArgs = &stream.Rule{
	ID: "gemini-partial-args", Severity: stream.SeverityError, Blame: stream.Server, Needs: stream.HasStart | stream.HasAllEvents,
	Summary: "Streamed arguments do not make a whole call",
	Advice:  "The tool would run on part of its input. Open a call with its name, give each entry a JSON path, and end it with a part that has no willContinue.",
	Basis:   "Google's type FunctionCall",
}

var outcomes = map[string]stream.Outcome{
	"STOP": stream.Stopped, "MAX_TOKENS": stream.HitLimit,
	"SAFETY": stream.Filtered, "RECITATION": stream.Filtered, "LANGUAGE": stream.Filtered, "BLOCKLIST": stream.Filtered,
	"PROHIBITED_CONTENT": stream.Filtered, "SPII": stream.Filtered, "IMAGE_SAFETY": stream.Filtered,
	"IMAGE_PROHIBITED_CONTENT": stream.Filtered, "IMAGE_RECITATION": stream.Filtered, "MODEL_ARMOR": stream.Filtered,
	"MALFORMED_FUNCTION_CALL": stream.Aborted, "UNEXPECTED_TOOL_CALL": stream.Aborted, "TOO_MANY_TOOL_CALLS": stream.Aborted,
	"MISSING_THOUGHT_SIGNATURE": stream.Aborted, "MALFORMED_RESPONSE": stream.Aborted,
	"OTHER": stream.Unclear, "IMAGE_OTHER": stream.Unclear, "NO_IMAGE": stream.Unclear, "ESCALATION": stream.Unclear,
	"CONTINUATION": stream.Unclear, "PUP_LIMITED_DISABLED": stream.Unclear, "FINISH_REASON_UNSPECIFIED": stream.Unclear,
}

type decoder struct {
	*assemble.Builder
	candidates map[*stream.Choice]*candidate
	blocked    bool
}

func (d *decoder) Decode(response payload.Value) {
	for m := range response.Children() {
		switch string(m.Key()) {
		case "responseId":
			d.Identify(m)
		case "modelVersion":
			d.SetModel(m)
		case "createTime":
			d.SetCreated(m)
		case "candidates":
			for entry := range m.Children() {
				d.candidate(entry)
			}
		case "usageMetadata":
			d.Report(usageFrom(m), m)
		case "error":
			d.Fail(m)
		default:
			d.Extensions.Merge(m)
		}
	}
	if reason := response.Dig("promptFeedback.blockReason"); reason.NonEmpty() && len(d.Choices) == 0 {
		d.blocked = true
		d.Finish(d.Choice(0), reason, map[string]stream.Outcome{reason.Str(): stream.Filtered})
	}
}

func usageFrom(v payload.Value) stream.Usage {
	count := func(name string) stream.Count { return wire.Count(v.Get(name)) }
	return stream.Usage{Input: count("promptTokenCount"), Output: count("candidatesTokenCount"), Total: count("totalTokenCount"),
		Cached: count("cachedContentTokenCount"), Reasoning: count("thoughtsTokenCount"), ToolInput: count("toolUsePromptTokenCount"),
		ReasoningOutsideOutput: true}
}

func (d *decoder) candidate(entry payload.Value) {
	index, _ := entry.Get("index").Int()
	c := d.state(d.Choice(index))
	d.Role(c.Choice, entry.Dig("content.role"))
	for v := range entry.Dig("content.parts").Children() {
		d.part(c, v)
	}
	for m := range entry.Children() {
		if name := string(m.Key()); name != "index" && name != "content" && name != "finishReason" {
			c.outside.Merge(m)
		}
	}
	d.Finish(c.Choice, entry.Get("finishReason"), outcomes)
}

func (d *decoder) state(c *stream.Choice) *candidate {
	if d.candidates[c] == nil {
		d.candidates[c] = &candidate{Choice: c}
	}
	return d.candidates[c]
}

func (d *decoder) Close() {
	for _, choice := range d.Choices {
		c := d.state(choice)
		if c.open != nil {
			if c.Outcome == stream.Stopped {
				d.FlagAt(partialArgs, c.open.call.Position, "the call of "+excerpt.Quote(c.open.call.Name)+" promises more arguments that never come")
			}
			c.open.call.Arguments.Append(c.open.args.json(), stream.Position{Line: d.LastLine, Column: 1}, d.Events-1)
		}
		c.Extensions.SetAll(&c.outside)
	}
}

func (d *decoder) Message(c *stream.Choice) payload.JSON {
	var parts []payload.JSON
	for _, p := range d.state(c).parts {
		parts = append(parts, p.json())
	}
	return new(payload.Members).SetText("role", cmp.Or(c.Role, "model")).Set("parts", payload.List(parts...)).JSON()
}

func (d *decoder) Completion() payload.JSON {
	m := new(payload.Members)
	for _, c := range d.Choices {
		entry := new(payload.Members).Set("content", d.Message(c)).Set("index", payload.Integer(c.Index)).SetAll(&d.state(c).outside)
		if c.Finish != "" {
			entry.SetText("finishReason", c.Finish)
		}
		if !d.blocked {
			m.Add("candidates", entry.JSON())
		}
	}
	if d.Usage != nil {
		m.Set("usageMetadata", d.Usage.Raw)
	}
	return m.SetText("modelVersion", d.Model).SetText("responseId", d.ID).Set("createTime", d.Created).SetAll(&d.Extensions).JSON()
}
