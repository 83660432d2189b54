// Command baseline is the yardstick for speed: the few lines that a Go programmer
// would write to join the text of a log, with no checks at all.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"log"
	"os"

	openai "github.com/sashabaranov/go-openai"
)

func main() {
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	texts := map[string][]byte{}
	out := json.NewEncoder(os.Stdout)
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var chunk openai.ChatCompletionStreamResponse
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData || json.Unmarshal(data, &chunk) != nil {
			continue
		}
		for _, choice := range chunk.Choices {
			texts[chunk.ID] = append(texts[chunk.ID], choice.Delta.Content...)
			if choice.FinishReason != "" {
				out.Encode(string(texts[chunk.ID]))
				delete(texts, chunk.ID)
			}
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
