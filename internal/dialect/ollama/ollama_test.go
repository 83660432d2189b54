package ollama_test

import (
	"fmt"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMessageToSendBack(t *testing.T) {
	readtest.Messages{
		"the sample": {
			streamtest.Sample(t, "ollama-text"),
			`{"role":"assistant","content":"9.9 is larger: it is 9.90, and 90 > 11."}`,
		},
	}.Check(t)
}

func TestALineThatComesTwiceIsKnownByItsTime(t *testing.T) {
	// The first line has the text "1" and the others "0". Each time is the seconds of created_at.
	lines := func(times ...string) string {
		const line = `{"created_at":"2026-01-01T10:00:%sZ","message":{"content":%q},"done":%t}` + "\n"
		var input string
		for i, at := range times {
			input += fmt.Sprintf(line, at, []string{"1", "0"}[min(i, 1)], i == len(times)-1)
		}
		return input
	}
	const said = `text "1000"`
	readtest.Streams{
		"a new time each":           {lines("00.100001", "00.200002", "00.300003", "00.400004"), said, ""},
		"the same time":             {lines("00.100001", "00.200002", "00.200002", "00.400004"), said, "event-duplicated@3"},
		"a time in milliseconds":    {lines("00.101", "00.202", "00.202", "00.404"), said, ""},
		"a recorder's one time":     {lines("00.100001", "00.100001", "00.100001", "00.100001"), said, ""},
		"a clock that ticks seldom": {lines("00.100001", "00.200002", "00.200002", "00.200002"), said, ""},
	}.Check(t)
}

func TestOneTimeOnEveryLineProvesNothing(t *testing.T) {
	const line = `{"created_at":"2026-01-01T10:00:00.100001Z","message":{"content":"0"},"done":false}` + "\n"
	readtest.Findings{"two equal lines": {line + line, "event-duplicated", ""}}.Check(t)
}
