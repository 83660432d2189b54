package assemble_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestReasoningCountsInTheRateOnlyIfItWasStreamed(t *testing.T) {
	const usage = `data: {"id":"c","choices":[],"usage":{"prompt_tokens":1,"completion_tokens":50,` +
		`"completion_tokens_details":{"reasoning_tokens":40}}}` + "\n\n"
	for first, want := range map[string]float64{`"content":"a"`: 10, `"reasoning_content":"a"`: 50} {
		var log strings.Builder
		for i, event := range []string{streamtest.Chunk("c", first, ""), streamtest.Text("c", "b"), usage} {
			at := time.Date(2026, 1, 1, 10, 0, i, 0, time.UTC)
			log.WriteString(at.Format("2006-01-02T15:04:05.000Z ") + event)
		}
		if got := readOne(t, log.String()).Timing.TokensPerSecond; got != want {
			t.Errorf("after %s: got %v tokens a second, want %v", first, got, want)
		}
	}
}

func TestEachOfTwoChoicesMayHaveItsOwnCount(t *testing.T) {
	const event = `data: {"id":"c","object":"chat.completion.chunk","choices":[{"index":%d,` +
		`"delta":{"role":"assistant","content":"a"},"finish_reason":"stop"}],"usage":{"completion_tokens":%d}}` + "\n\n"
	s := readOne(t, fmt.Sprintf(event, 0, 9)+fmt.Sprintf(event, 1, 2)+streamtest.Done)
	if got := streamtest.Faults(s); strings.Contains(got, "usage-falls") {
		t.Errorf("got %s", got)
	}
}

func TestHalvesOfACharacterJoinInEitherCase(t *testing.T) {
	for high, low := range map[string]string{`\ud83d`: `\ude00`, `\uD83D`: `\uDE00`} {
		half := func(escape string) string { return streamtest.Chunk("c", `"content":"`+escape+`"`, "") }
		s := readOne(t, streamtest.Role("c")+half(high)+half(low)+streamtest.Stop("c"))
		if got := s.Choices[0].Content.String(); got != "😀" {
			t.Errorf("%s and %s give %q", high, low, got)
		}
	}
}

func TestArgumentsThatTheLimitLeftEmptyAreNotCalledAHabit(t *testing.T) {
	const call = `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":""}}]`
	for finish, want := range map[string]bool{"tool_calls": true, "length": false} {
		s := readOne(t, streamtest.Role("c")+streamtest.Chunk("c", call, finish)+streamtest.Done)
		if strings.Contains(fmt.Sprint(s.Findings), "tool-arguments-empty") != want {
			t.Errorf("%s: got %v", finish, s.Findings)
		}
	}
}

func TestOnlyA4xxStatusBlamesTheClient(t *testing.T) {
	for status, want := range map[int]stream.Blame{399: stream.Server, 400: stream.Caller, 500: stream.Server} {
		s := &stream.Stream{Exchange: new(stream.Exchange)}
		assemble.Refuse(s, stream.Error{Status: status, Message: "no"})
		if got := s.Findings[0].Blame; got != want {
			t.Errorf("%d: the blame is %q", status, got)
		}
	}
}
