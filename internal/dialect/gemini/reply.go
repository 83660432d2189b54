package gemini

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

type decoder struct {
	*assemble.Reply
	first  candidate // most streams have only this one
	others map[*assemble.Choice]*candidate
}

// A candidate is what the decoder remembers of one choice.
type candidate struct {
	*assemble.Choice
	text     *assemble.Part // the text part that the next may continue, or nil
	call     *openCall      // the call whose arguments are still coming, or nil
	runsCode bool
}

func (d *decoder) Decode(response payload.Value) {
	var candidates, feedback, usage, failure payload.Value
	for m := range response.Children() {
		switch string(m.Key()) {
		case "responseId", "response_id":
			d.SetID(m)
		case "modelVersion", "model_version":
			d.SetModel(m)
		case "createTime", "create_time":
			d.SetCreated(m)
		case "candidates":
			candidates = m
		case "usageMetadata", "usage_metadata":
			usage = m
		case "error":
			failure = m
		case "promptFeedback", "prompt_feedback":
			feedback = m
			d.Vendor.Add(m, assemble.AsLatest)
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
	for entry := range candidates.Children() {
		d.readCandidate(entry)
	}
	report := usageFrom(usage)
	d.SetUsage(report, usage)
	if !report.Output.Sent { // Otherwise the count grows with the text, and no chunk is like the one before.
		d.setTemplate(candidates, usage)
	}
	if failure.NonEmpty() {
		d.Fail(failure)
	}
	if feedback.Exists() {
		d.readBlock(either(feedback, "blockReason", "block_reason"))
	}
}

// setTemplate tells the fast path of a chunk whose one candidate adds nothing but text.
func (d *decoder) setTemplate(candidates, usage payload.Value) {
	entry := candidates.First()
	parts := entry.Get("content").Get("parts")
	hasLogprobs := either(entry, "logprobsResult", "logprobs_result").Exists()
	if candidates.Len() != 1 || parts.Len() != 1 || hasLogprobs {
		return
	}
	fields := fieldsOf(parts.First())
	if fields.text.NonEmpty() && !fields.hasMoreThanText {
		d.SetTemplate(assemble.Template{Text: fields.text, Usage: usage, Plain: true})
	}
}

// readBlock reads why a prompt was blocked. Such a reply is complete, and has no candidate.
func (d *decoder) readBlock(v payload.Value) {
	reason := reasonName(v, blockReasons)
	if reason != "" && len(d.Choices) == 0 {
		d.Raw.Set(blockedPrompt, payload.JSON("true"))
		d.Choice(0).SetFinishAs(reason, stream.Filtered, v)
	}
}

func usageFrom(v payload.Value) stream.Usage {
	u := stream.Usage{ReasoningOutsideOutput: true}
	for m := range v.Children() {
		switch string(m.Key()) {
		case "promptTokenCount", "prompt_token_count":
			u.Input = assemble.Count(m)
		case "candidatesTokenCount", "candidates_token_count":
			u.Output = assemble.Count(m)
		case "totalTokenCount", "total_token_count":
			u.Total = assemble.Count(m)
		case "cachedContentTokenCount", "cached_content_token_count":
			u.Cached = assemble.Count(m)
		case "thoughtsTokenCount", "thoughts_token_count":
			u.Reasoning = assemble.Count(m)
		case "toolUsePromptTokenCount", "tool_use_prompt_token_count":
			u.ToolInput = assemble.Count(m)
		}
	}
	return u
}

func (d *decoder) candidateOf(c *assemble.Choice) *candidate {
	if d.first.Choice == nil {
		d.first.Choice = c
	}
	if d.first.Choice == c {
		return &d.first
	}
	if d.others == nil {
		d.others = map[*assemble.Choice]*candidate{}
	}
	if d.others[c] == nil {
		d.others[c] = &candidate{Choice: c}
	}
	return d.others[c]
}

func (d *decoder) readCandidate(entry payload.Value) {
	index, _ := entry.Get("index").Int()
	c := d.candidateOf(d.Choice(index))
	content := entry.Get("content")
	c.SetRole(content.Get("role"))
	for part := range content.Get("parts").Children() {
		d.readPart(c, part)
	}

	var finish payload.Value
	for m := range entry.Children() {
		switch string(m.Key()) {
		case "index", "content":
		case "finishReason", "finish_reason":
			finish = m
		case "safetyRatings", "safety_ratings":
			c.Vendor.Add(m, assemble.AsLatest)
		case "logprobsResult", "logprobs_result":
			c.Vendor.Add(m, assemble.AsTokens)
		default:
			c.Vendor.Add(m, assemble.AsState)
		}
	}
	d.readFinish(c, finish)
}

func (d *decoder) readFinish(c *candidate, v payload.Value) {
	if !v.NonEmpty() {
		return
	}
	names := finishReasons
	isVertex := d.Created != nil || strings.Contains(d.Exchange.URL, "aiplatform.") // Only Vertex sends createTime.
	if isVertex {
		names = vertexFinishReasons
	}
	if reason := reasonName(v, names); reason != "" {
		c.SetFinishAs(reason, outcomes[reason], v)
	}
}

func (d *decoder) Close() {
	for _, choice := range d.OpenChoices() {
		c := d.candidateOf(choice)
		if c.call == nil {
			continue
		}
		if c.Outcome == stream.Stopped {
			message := "the call of " + excerpt.Quote(c.call.Call.Name) + " promises more arguments that never come"
			d.FlagAt(partialArgs, c.call.Position, message)
		}
		c.call.AppendLate(c.call.arguments.json(), stream.Position{Line: d.LastLine, Column: 1})
	}
}
