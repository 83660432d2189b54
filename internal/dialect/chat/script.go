package chat

import (
	"path"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/script"
)

const rateLimitError = `{"error":{"message":%s,"type":"requests","code":"rate_limit_exceeded"}}`

var scripts = &script.Format{
	Path: "/chat/completions",
	// The providers are those of recorded streams. DeepSeek's comments are in its guide to rate limits.
	Habits: map[script.Habit][]string{
		script.EmptyIDs:         {"Qwen"},
		script.NullArguments:    {"Qwen"},
		script.SeveralCalls:     {"Qwen", "Mistral", "Cerebras"},
		script.RepeatedIDs:      {"Qwen", "Baseten"},
		script.Interleaved:      nil,
		script.FinishWithOutput: {"Mistral", "Qwen"},
		script.NoChoices:        {"Azure", "Copilot"},
		script.NoArguments:      {"Mistral", "Databricks", "DeepSeek"},
		script.Reasons:          {"Kimi", "DeepSeek"},
		script.KeepAlive:        {"OpenRouter", "DeepSeek"},
		script.CRLF:             {"Perplexity"},
	},
	Write:          writeScript,
	Aside:          scriptedAside,
	RateLimit:      script.JSON(rateLimitError, script.ErrorMessage),
	WantsReasoning: "kimi",
}

// scriptedAside answers the SDKs of all three scripted dialects, which ask for models at the same path.
func scriptedAside(address string) payload.JSON {
	const model = `{"id":%s,"object":"model","type":"model","created":0,"owned_by":"ssescope"}`
	switch {
	case path.Base(address) == "models":
		return script.JSON(`{"object":"list","data":[`+model+`],"has_more":false}`, "scripted")
	case path.Base(path.Dir(address)) == "models":
		return script.JSON(model, path.Base(address))
	}
	return nil
}

func writeScript(r script.Reply) []payload.JSON {
	chunk := func(choices payload.JSON) *payload.Members {
		const head = `{"id":%s,"object":%s,"created":1790000000,"model":%s,"choices":%s}`
		return payload.MembersOf(script.JSON(head, "chatcmpl-"+r.ID, chunkObject, r.Model, choices).Value())
	}
	withDelta := func(delta payload.JSON, finish string) *payload.Members {
		return chunk(script.JSON(`[{"index":0,"delta":%s,"finish_reason":%s}]`, delta, payload.QuoteOrNull(finish)))
	}
	deltas := scriptedDeltas(r)
	lastDelta := payload.JSON("{}")
	if r.Habit == script.FinishWithOutput {
		lastDelta = deltas[len(deltas)-1]
		deltas = deltas[:len(deltas)-1]
	}

	var chunks []payload.JSON
	if r.Habit == script.NoChoices {
		chunks = append(chunks, chunk(payload.List()).Set("prompt_filter_results", payload.List()).JSON())
	}
	for _, delta := range deltas {
		chunks = append(chunks, withDelta(delta, "").JSON())
	}
	finish := "stop"
	switch {
	case r.Ending == script.Truncated:
		return chunks
	case r.Ending == script.Failed:
		const failure = `{"error":{"message":%s,"type":"server_error","param":null,"code":null}}`
		return append(chunks, script.JSON(failure, script.ErrorMessage))
	case r.Ending == script.TokenLimit:
		finish = "length"
	case len(r.Calls) > 0:
		finish = "tool_calls"
	}

	// OpenAI gives usage a chunk with no choices. That is a habit of its own, so other replies do as DeepSeek does.
	last := withDelta(lastDelta, finish)
	if r.Habit == script.NoChoices {
		chunks = append(chunks, last.JSON())
		last = chunk(payload.List())
	}
	if r.WantsUsage || r.Habit == script.NoChoices {
		last.Set("usage", script.JSON(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`,
			script.InputTokens, script.OutputTokens, script.InputTokens+script.OutputTokens))
	}
	return append(chunks, last.JSON())
}

func scriptedDeltas(r script.Reply) []payload.JSON {
	deltas := []payload.JSON{script.JSON(`{"role":"assistant","content":""}`)}
	for _, text := range r.Reasoning {
		deltas = append(deltas, script.JSON(`{"reasoning_content":%s}`, text))
	}
	for _, text := range r.Text {
		deltas = append(deltas, script.JSON(`{"content":%s}`, text))
	}
	addEntries := func(entries ...payload.JSON) {
		deltas = append(deltas, script.JSON(`{"tool_calls":%s}`, payload.List(entries...)))
	}
	opening := func(index int, arguments string) payload.JSON {
		const entry = `{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`
		return script.JSON(entry, index, "call_"+r.Calls[index].ID, r.Calls[index].Name, arguments)
	}

	if r.Habit == script.SeveralCalls && len(r.Calls) > 0 {
		var entries []payload.JSON
		for i, call := range r.Calls {
			entries = append(entries, opening(i, script.Join(call.Arguments)))
		}
		addEntries(entries...)
		return deltas
	}
	for _, f := range r.Fragments() {
		if f.IsFirst {
			addEntries(opening(f.Call, ""))
		}
		if f.Arguments != "" {
			addEntries(laterEntry(r, f))
		}
		if r.Habit == script.NullArguments && f.IsFirst {
			addEntries(script.JSON(`{"index":%d,"function":{}}`, f.Call))
		}
		if r.Habit == script.NullArguments && f.IsLast {
			addEntries(script.JSON(`{"index":%d,"function":{"arguments":null}}`, f.Call))
		}
	}
	return deltas
}

func laterEntry(r script.Reply, f script.Fragment) payload.JSON {
	const withID = `{"index":%d,"id":%s,"type":"function","function":{"arguments":%s}}`
	switch r.Habit {
	case script.EmptyIDs:
		return script.JSON(withID, f.Call, "", f.Arguments)
	case script.RepeatedIDs:
		return script.JSON(withID, f.Call, "call_"+r.Calls[f.Call].ID, f.Arguments)
	default:
		return script.JSON(`{"index":%d,"function":{"arguments":%s}}`, f.Call, f.Arguments)
	}
}
