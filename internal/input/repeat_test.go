package input

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/route"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// The shortcut changes no result, so only counting shows that the framer, the router and the builder still reach it.
func TestARunOfLikeChunksTakesTheShortcut(t *testing.T) {
	const text = "abcdefgh"
	inputs := map[string]Options{
		"a file":            {},
		"wire bytes":        {Handling: Wire},
		"a response's body": {Exchange: &stream.Exchange{Status: 200}},
	}
	for name, options := range inputs {
		t.Run(name, func(t *testing.T) {
			var got string
			keepText := func(s *stream.Stream) { got = s.Choices[0].Content.String() }
			in := newInput(&route.Router{Observer: stream.Observer{Stream: keepText}}, options)
			unparsed := countRepeats(t, &in.bytes.events.framer)

			if _, err := in.Write([]byte(streamtest.Chat("c", strings.Split(text, "")...))); err != nil {
				t.Fatal(err)
			}
			if err := in.close(); err != nil {
				t.Fatal(err)
			}
			if got != text || *unparsed != len(text)-1 {
				t.Errorf("got %q with %d chunks unparsed, want all but the first", got, *unparsed)
			}
		})
	}
}

// countRepeats returns a counter of the payloads that the framer will pass on without a parse.
func countRepeats(t *testing.T, framer *frame.Framer) *int {
	repeat := framer.Repeat
	if repeat == nil {
		t.Fatal("the framer has no shortcut")
	}
	count := new(int)
	framer.Repeat = func(f *frame.Frame) bool {
		wasTaken := repeat(f)
		if wasTaken {
			*count++
		}
		return wasTaken
	}
	return count
}
