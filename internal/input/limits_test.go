package input_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/streamtest"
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
	if err != nil || said(streams[0]) != `text "after", stop, incomplete` || faults(streams[0]) != "limit-exceeded@3" {
		t.Errorf("got %s", everything(streams, err))
	}
}

func TestYAMLAliasesExpandOnlySoFar(t *testing.T) {
	laughs := "interactions:\n- &a0 {request: {}}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("- &a%d {request: [*a%d, *a%[2]d, *a%[2]d], response: {headers: {x: *a%[2]d}}}\n", i+1, i)
	}
	_, err := inspect.ReadAll(strings.NewReader(laughs), inspect.Options{})
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestACutContainerKeepsWhatWasRead(t *testing.T) {
	sse := streamtest.Chat("a", "1")
	archive := gzipped(sse)
	for _, input := range []string{
		archive[:len(archive)-4],
		strings.TrimSuffix(har(`"text":`+quote(sse)), "]}}") + `,{"requ`,
		forms["vcrpy"](sse) + "\n- request: {body: 'cut",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || len(streams) != 1 || said(streams[0]) != `text "1", stop` {
			t.Errorf("got %s", everything(streams, err))
		}
	}
}
