package partial_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestEachDeltaOfAClassIsRead(t *testing.T) {
	input := "Delta(content='It', role='assistant')\nDelta(content=' is')\nDelta(content=' six', lang='en')\n"
	if s := readtest.One(t, input); streamtest.Said(s) != `text "It is six"` {
		t.Errorf("got %s", streamtest.Said(s))
	}
}

func TestMessagesAreNotDeltas(t *testing.T) {
	for _, input := range []string{
		`{"role":"assistant","content":"Hi"}`,
		"HumanMessage(content='Hi', additional_kwargs={}, response_metadata={})",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || none.LooksLikeCapture {
			t.Errorf("%s gave %s", input, readtest.Everything(streams, err))
		}
	}
}
