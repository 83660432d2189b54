package input_test

import (
	"io"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestReadingGoesOnPastALimit(t *testing.T) {
	const megabyte = 1 << 20
	parts := []io.Reader{strings.NewReader(streamtest.Role("c") + `data: {"id":"c","image":"`)}
	filler := strings.Repeat("a", megabyte)
	for n := 0; n <= limit.EventBytes; n += megabyte {
		parts = append(parts, strings.NewReader(filler))
	}
	parts = append(parts, strings.NewReader("\"}\n\n"+streamtest.Text("c", "after")+streamtest.Stop("c")))
	streams, err := inspect.ReadAll(io.MultiReader(parts...), inspect.Options{})
	if err != nil || streamtest.Said(streams[0]) != `text "after", stop, incomplete` || streamtest.Faults(streams[0]) != "limit-exceeded@3" {
		t.Errorf("got %s", readtest.Everything(streams, err))
	}
}

func TestACutContainerKeepsWhatWasRead(t *testing.T) {
	sse := streamtest.Chat("a", "1")
	archive := Gzipped(sse)
	for _, input := range []string{
		archive[:len(archive)-4],
		strings.TrimSuffix(HAR(`"text":`+Quote(sse)), "]}}") + `,{"requ`,
		forms["vcrpy"](sse) + "\n- request: {body: 'cut",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || len(streams) != 1 || streamtest.Said(streams[0]) != `text "1", stop` {
			t.Errorf("got %s", readtest.Everything(streams, err))
		}
	}
}
