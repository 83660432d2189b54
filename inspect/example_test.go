package inspect_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/samples"
)

func ExampleReadAll() {
	capture, _ := samples.Read("qwen-tool-calls")
	streams, err := inspect.ReadAll(bytes.NewReader(capture), inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range streams[0].Choices[0].Calls {
		fmt.Println(call.Name, call.Arguments.String())
	}
	// Output:
	// get_weather {"city": "上海", "unit": "celsius"}
	// get_time {"zone": "Asia/Shanghai"}
}

func ExampleRequest() {
	capture, _ := samples.Read("kimi-conversation")
	streams, err := inspect.ReadAll(bytes.NewReader(capture), inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range inspect.Request(streams[1]).Messages {
		fmt.Println(message.Path, message.Role)
	}
	// Output:
	// messages[0] system
	// messages[1] user
	// messages[2] assistant
	// messages[3] user
}

func ExampleRead() {
	capture, _ := samples.Read("llmeu-text")
	err := inspect.Read(bytes.NewReader(capture), inspect.Options{}, stream.Observer{
		Event: func(_ *stream.Stream, e *stream.Event) {
			for _, delta := range e.Deltas {
				if delta.Kind == stream.Content {
					fmt.Printf("%s|", delta.Text)
				}
			}
		},
		Stream: func(s *stream.Stream) { fmt.Println(" complete:", s.Complete) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: Guten| Morgen| aus| Frankfurt|.| complete: true
}

func ExampleStreams() {
	capture, _ := samples.Read("gateway-log")
	for s, err := range inspect.Streams(bytes.NewReader(capture), inspect.Options{}) {
		if err != nil {
			log.Fatal(err)
		}
		if !s.Complete {
			fmt.Printf("%s is %s, at line %d\n", s.ID, s.Status, s.Cause.Line)
			break
		}
	}
	// Output: chatcmpl-log2 is incomplete, at line 18
}
