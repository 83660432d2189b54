//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
)

const (
	agentTurns = 200
	agentTools = 30
)

// writeAgentRun writes the capture of a made-up agent. Each request holds the whole history, so the size grows with
// the square of the turns. The last request answers a call that was never made, which gives shrink a fault.
func writeAgentRun(w io.Writer) error {
	random := rand.New(rand.NewPCG(1, 1))
	request := openai.ChatCompletionRequest{Model: "m", Stream: true, Messages: []openai.ChatCompletionMessage{
		{Role: "system", Content: words(random, 3000)},
		{Role: "user", Content: words(random, 40)},
	}}
	for i := range agentTools {
		request.Tools = append(request.Tools, openai.Tool{Type: "function", Function: &openai.FunctionDefinition{
			Name:        fmt.Sprint("tool_", i),
			Description: words(random, 150),
			Parameters:  json.RawMessage(`{"type":"object"}`),
		}})
	}
	for turn := range agentTurns {
		call := openai.ToolCall{
			ID:       fmt.Sprint("call_", turn),
			Type:     "function",
			Function: openai.FunctionCall{Name: fmt.Sprint("tool_", turn%7), Arguments: "{}"},
		}
		reply := openai.ChatCompletionMessage{Role: "assistant", Content: words(random, 30)}
		reply.ToolCalls = []openai.ToolCall{call}
		err := capture.Write(w, exchange(turn, request, reply))
		if err != nil {
			return err
		}
		result := openai.ChatCompletionMessage{Role: "tool", ToolCallID: call.ID, Content: words(random, 550)}
		if turn == agentTurns-2 {
			result.ToolCallID = "call_lost"
		}
		request.Messages = append(request.Messages, reply, result)
	}
	return nil
}

// exchange returns the recording of a turn, whose reply comes a word at a time.
func exchange(turn int, request openai.ChatCompletionRequest, reply openai.ChatCompletionMessage) *capture.Recording {
	body, err := json.Marshal(request)
	must(err)
	recording := &capture.Recording{Exchange: &stream.Exchange{
		Method:      "POST",
		URL:         "http://localhost/v1/chat/completions",
		RequestBody: body,
		Status:      200,
		Ending:      stream.Closed,
	}}
	send := func(data string) {
		recording.EndedAt += 20 * time.Millisecond
		read := capture.Read{At: recording.EndedAt, Data: []byte("data: " + data + "\n\n")}
		recording.Reads = append(recording.Reads, read)
	}
	sendChunk := func(rest string) {
		send(fmt.Sprintf(`{"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,"model":"m",%s}`, turn, rest))
	}
	sendDelta := func(delta string) { sendChunk(`"choices":[{"index":0,"delta":` + delta + `}]`) }

	sendDelta(`{"role":"assistant"}`)
	for word := range strings.SplitAfterSeq(reply.Content, " ") {
		sendDelta(fmt.Sprintf(`{"content":%q}`, word))
	}
	call := reply.ToolCalls[0]
	call.Index = new(0)
	fragment, err := json.Marshal(call)
	must(err)
	sendDelta(fmt.Sprintf(`{"tool_calls":[%s]}`, fragment))
	sendChunk(`"choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]`)
	input := len(body) / 4
	usage := fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":50,"total_tokens":%d}`, input, input+50)
	sendChunk(`"choices":[],"usage":` + usage)
	send("[DONE]")
	return recording
}

func words(random *rand.Rand, count int) string {
	const letters = "etaoinshrdlu"
	all := make([]string, count)
	for i := range all {
		word := make([]byte, 2+random.IntN(7))
		for j := range word {
			word[j] = letters[random.IntN(len(letters))]
		}
		all[i] = string(word)
	}
	return strings.Join(all, " ")
}
