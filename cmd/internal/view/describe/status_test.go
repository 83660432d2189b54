package describe_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestAStatusSaysWhatWasLost(t *testing.T) {
	garbled := streamtest.Role("c") + streamtest.Chunk("c", "\"content\":\"\xd6\xdb\"", "") + streamtest.Stop("c")
	streams, err := inspect.ReadAll(strings.NewReader(garbled), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	status := describe.Status(streams[0])
	if status.Tone != view.Bad || !strings.Contains(status.Text.String(), "not part of a UTF-8 character (line 3)") {
		t.Errorf("the status is %s %s", status.Mark(), status.Text)
	}
}

func TestAWholeStreamWithHalfAnAnswerSaysSo(t *testing.T) {
	cut := strings.Replace(streamtest.Chat("c", "The answer is"), `"stop"`, `"length"`, 1)
	streams, err := inspect.ReadAll(strings.NewReader(cut), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	status := describe.Status(streams[0])
	if !strings.HasPrefix(status.Text.String(), "complete: the stream reached its end, but a limit cut the answer") {
		t.Errorf("the status is %s", status.Text)
	}
}
