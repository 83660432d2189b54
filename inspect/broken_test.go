package inspect_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/dialect"
)

func TestAnUnknownEventAfterABareStartIsReportedOnItsLine(t *testing.T) {
	s := readOne(t, typedEvents("start", "oops", `text-start "id":"a"`, `text-end "id":"a"`, "finish", "[DONE]"))
	if faults(s) != "ui-type-unknown@3" {
		t.Errorf("got %s", faults(s))
	}
}

func TestAStreamWithACutEventCanBeWritten(t *testing.T) {
	for _, events := range [][]string{
		{`start "messageId":"m"`, `data-status "data":{"a":1}`, `file "url":"u","mediaType":"a/b"`, "finish"},
		{`RUN_STARTED "threadId":"t","runId":"r"`, `STATE_SNAPSHOT "snapshot":{"a":1}`, "RUN_FINISHED"},
	} {
		for i := 1; i < len(events); i++ {
			line := strings.TrimSpace(typedEvents(events[i]))
			for size := len("data: {"); size < len(line); size++ {
				s := readOne(t, typedEvents(events[:i]...)+line[:size]+"\n\n"+typedEvents(events[i+1:]...))
				_, err := json.Marshal(s)
				message := dialect.Message(s, s.Choices[0])
				if err != nil || (message != nil && !json.Valid(message)) {
					t.Errorf("cut to %s: %v, and the message is %s", line[:size], err, message)
				}
			}
		}
	}
}
