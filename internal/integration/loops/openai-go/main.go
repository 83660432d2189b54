// Command openai-go is a loop on the accumulator of openai-go.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/openai/openai-go/v3"
)

func main() {
	const maxTurns = 4
	client := openai.NewClient()
	weather := openai.FunctionDefinitionParam{
		Name: "get_weather",
		Parameters: openai.FunctionParameters{
			"type":       "object",
			"properties": map[string]any{"place": map[string]string{"type": "string"}},
		},
	}
	request := openai.ChatCompletionNewParams{
		Model:    "m",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("What is the weather?")},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(weather)},
	}
	for range maxTurns {
		var reply openai.ChatCompletionAccumulator
		stream := client.Chat.Completions.NewStreaming(context.Background(), request)
		for stream.Next() {
			reply.AddChunk(stream.Current())
		}
		if stream.Err() != nil {
			log.Fatal(stream.Err())
		}
		message := reply.Choices[0].Message
		fmt.Println(message.Content)
		if len(message.ToolCalls) == 0 {
			return
		}
		request.Messages = append(request.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			var input struct{ Place string }
			err := json.Unmarshal([]byte(cmp.Or(call.Function.Arguments, "{}")), &input)
			if err != nil {
				log.Fatal(err)
			}
			request.Messages = append(request.Messages, openai.ToolMessage("Fog at "+input.Place, call.ID))
		}
	}
}
