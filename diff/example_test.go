package diff_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/samples"
)

func readSample(name string) *diff.Track {
	capture, err := samples.Read(name)
	if err != nil {
		log.Fatal(err)
	}
	tracks, err := diff.Read(bytes.NewReader(capture), inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return tracks[0]
}

func Example() {
	pair := diff.Pair{A: readSample("openai-text"), B: readSample("gateway-text")}
	fmt.Println(diff.Compare(pair, diff.Options{Names: [2]string{"OpenAI", "the gateway"}}))
	// Output:
	// different
	//   choices[0].content: the gateway drops 4 bytes in 1 place
	//   usage.cached_tokens: 1024 → null
}

func ExampleHabits() {
	var openai, qwen diff.Profile
	openai.Add(readSample("openai-tool-calls"))
	qwen.Add(readSample("qwen-tool-calls"))
	for _, habit := range diff.Habits(&openai, &qwen) {
		if habit.Breaks != "" {
			fmt.Println(habit)
		}
	}
	// Output:
	// id on later tool fragments: absent | ""
	// arguments on later tool fragments: text | absent, null, text
	// tool calls to a chunk: one | several
}
