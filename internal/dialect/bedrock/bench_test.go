package bedrock_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
)

func BenchmarkFrames(b *testing.B) {
	event := func(name, body string) string {
		return frameOf(body, ":event-type", name, ":content-type", "application/json", ":message-type", "event")
	}
	delta := event("contentBlockDelta", `{"contentBlockIndex":0,"delta":{"text":" word"},"p":"abcdefghijklmnopqrst"}`)
	body := event("messageStart", `{"role":"assistant"}`) + strings.Repeat(delta, 20) +
		event("contentBlockStop", `{"contentBlockIndex":0}`) + event("messageStop", `{"stopReason":"end_turn"}`) +
		event("metadata", `{"usage":{"inputTokens":1,"outputTokens":20,"totalTokens":21}}`)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := inspect.ReadAll(strings.NewReader(body), inspect.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
