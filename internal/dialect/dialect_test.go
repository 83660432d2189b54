package dialect_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestARepairGivesTheMessageOfTheFixedExample(t *testing.T) {
	// The fixed examples of these rules say something other than what a repair can recover.
	exempt := []string{"anthropic-delta-misfit", "member-type", "key-echoed", "utf8-invalid"}
	repairs := 0
	for _, rule := range dialect.Rules("") {
		example := examples.Of(rule).Bytes()
		options := inspect.Options{Handling: example.Handling, Request: example.Request}
		failing, _ := inspect.ReadAll(bytes.NewReader(example.Failing), options)
		finding := failing[0].Findings.Of(rule)
		isRepaired := finding != nil && finding.Repair != "" && failing[0].Complete
		if !isRepaired || slices.Contains(exempt, rule.ID) {
			continue
		}
		got := streamtest.Said(failing[0])
		want := streamtest.Said(readtest.One(t, string(example.Fixed)))
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", rule.ID, got, want)
		}
		repairs++
	}
	if repairs < 20 {
		t.Errorf("only %d repairs were seen", repairs)
	}
}

func TestAStreamWithACutEventCanBeWritten(t *testing.T) {
	typedEvents := func(events ...string) string { return readtest.Tagged("type", events...) }
	for _, events := range [][]string{
		{`start "messageId":"m"`, `data-status "data":{"a":1}`, `file "url":"u","mediaType":"a/b"`, "finish"},
		{`RUN_STARTED "threadId":"t","runId":"r"`, `STATE_SNAPSHOT "snapshot":{"a":1}`, "RUN_FINISHED"},
	} {
		for i := 1; i < len(events); i++ {
			line := strings.TrimSpace(typedEvents(events[i]))
			for size := len("data: {"); size < len(line); size++ {
				s := readtest.One(t, typedEvents(events[:i]...)+line[:size]+"\n\n"+typedEvents(events[i+1:]...))
				_, err := json.Marshal(s)
				message := inspect.Message(s, s.Choices[0])
				if err != nil || (message != nil && !json.Valid(message)) {
					t.Errorf("cut to %s: %v, and the message is %s", line[:size], err, message)
				}
			}
		}
	}
}

func TestALastEventThatIsQuotedAloneIsNotComplete(t *testing.T) {
	for event, want := range map[string]bool{
		`{"message":{"content":""},"done":true,"done_reason":"stop"}`:                false,
		`{"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"STOP"}]}`: false,
		`{"output":{"finish_reason":"stop","text":""},"request_id":"r"}`:             false,
		`{"type":"message_stop"}`: false,
		`{"message":{"content":"Hi"},"done":true,"done_reason":"stop"}`: true,
		`{"promptFeedback":{"blockReason":"SAFETY"}}`:                   true,
	} {
		if s := readtest.One(t, "Error: cannot use the chunk "+event+"\n"); s.Complete != want {
			t.Errorf("%s is %s", event, s.Status)
		}
	}
}
