package formtest

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// Table writes each cell in a row of its own, in place of the column "CELL".
func Table(delimiter rune, columns, cells []string) string {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = delimiter
	for _, cell := range cells {
		row := slices.Clone(columns)
		row[slices.Index(row, "CELL")] = cell
		w.Write(row)
	}
	w.Flush()
	return text.String()
}

// Counting has the payloads of a stream that says "one two three" in each of several dialects. The first
// with text is at index 0 where there is no opening event, and otherwise at 1.
func Counting() map[string][]string {
	words := func(format string) (payloads []string) {
		for i, word := range []string{"one", " two", " three"} {
			payloads = append(payloads, fmt.Sprintf(format+"%.0[2]s", word, fmt.Sprint(i)))
		}
		return payloads
	}
	between := func(first string, text []string, last ...string) []string {
		return slices.Concat([]string{first}, text, last)
	}
	return map[string][]string{
		"chat": between(`{"id":"chatcmpl-1","choices":[{"delta":{"role":"assistant"}}]}`,
			words(`{"id":"chatcmpl-1","choices":[{"delta":{"content":%q},"index":0}]}`),
			`{"id":"chatcmpl-1","choices":[{"delta":{},"finish_reason":"stop"}]}`),
		"gemini": append(words(`{"candidates":[{"content":{"parts":[{"text":%q}]}}],"modelVersion":"g"}`),
			`{"candidates":[{"finishReason":"STOP"}],"modelVersion":"g"}`),
		"ollama": append(words(`{"model":"m","message":{"role":"assistant","content":%q},"done":false}`),
			`{"model":"m","message":{"role":"assistant","content":""},"done_reason":"stop","done":true}`),
		"cohere-v1": between(`{"is_finished":false,"event_type":"stream-start","generation_id":"g"}`,
			words(`{"is_finished":false,"event_type":"text-generation","text":%q}`),
			`{"is_finished":true,"event_type":"stream-end","finish_reason":"COMPLETE"}`),
		"bedrock": between(`{"messageStart":{"role":"assistant"}}`,
			words(`{"contentBlockDelta":{"delta":{"text":%q},"contentBlockIndex":0}}`),
			`{"contentBlockStop":{"contentBlockIndex":0}}`, `{"messageStop":{"stopReason":"end_turn"}}`,
			`{"metadata":{"usage":{"inputTokens":1,"outputTokens":3,"totalTokens":4}}}`),
	}
}

// IsWholeCount reports whether a stream says all that one from [Counting] does.
func IsWholeCount(s *stream.Stream) bool {
	return len(s.Choices) == 1 && s.Choices[0].Content.String() == "one two three"
}

// Statuses lists the status of each stream.
func Statuses(streams []*stream.Stream) string {
	var list []string
	for _, s := range streams {
		list = append(list, string(s.Status))
	}
	return strings.Join(list, " ")
}

// PrintedChunk writes a chunk as openai-python prints it.
func PrintedChunk(delta, finish string) string {
	return "ChatCompletionChunk(id='c', choices=[Choice(delta=ChoiceDelta(" + delta + "), finish_reason=" + finish +
		", index=0, logprobs=None)], object='chat.completion.chunk', usage=None)\n"
}

// The first and the last chunk of a printed stream.
var (
	PrintedRole = PrintedChunk("content='', role='assistant'", "None")
	PrintedStop = PrintedChunk("content=None, role=None", "'stop'")
)

// One exchange of chat that is not streamed.
const (
	ChatURL     = "https://llm.example/v1/chat/completions"
	ChatRequest = `{"model":"m","stream":true,"messages":[{"role":"user","content":"It's late"}]}`
	WholeChat   = `{"id":"c","object":"chat.completion","choices":[{"index":0,` +
		`"message":{"role":"assistant","content":"It's six"},"finish_reason":"stop"}]}`
)

// The same request as a shell quotes it, and as Python prints it.
const (
	SingleQuotedRequest = `'{"model":"m","stream":true,"messages":[{"role":"user","content":"It'\''s late"}]}'`
	PrintedRequest      = `{'model': 'm', 'stream': True, 'messages': [{'role': 'user', 'content': "It's late"}]}`
)

// Pairs lists each stream's id with the model that its request names.
func Pairs(streams []*stream.Stream) string {
	var list []string
	for _, s := range streams {
		list = append(list, s.ID+":"+payload.JSON(s.Exchange.RequestBody).Value().Get("model").Str())
	}
	return strings.Join(list, " ")
}
