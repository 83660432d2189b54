package diff_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func words(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint(" word", i)
	}
	return list
}

// The streams of an input take turns with one buffer, which must not mix their payloads.
func TestEachTrackKeepsItsOwnPayloads(t *testing.T) {
	input := streamtest.Chat("a", words(5000)...) + streamtest.Chat("b", "x") + streamtest.Chat("c", words(9)...)
	tracks, err := diff.Read(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var rewritten strings.Builder
	for _, track := range tracks {
		for _, chunk := range track.Chunks {
			rewritten.WriteString("data: " + chunk.Payload() + "\n\n")
		}
	}
	if rewritten.String() != input {
		t.Errorf("the payloads of %d tracks do not add up to the input", len(tracks))
	}
}

// BenchmarkLongTrack reports the memory that a track holds for each chunk.
func BenchmarkLongTrack(b *testing.B) {
	const chunks = 100_000
	input := streamtest.Chat("a", words(chunks)...)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	var track *diff.Track
	b.ReportAllocs()
	for b.Loop() {
		track = read(b, input)
	}
	b.ReportMetric((heap()-before)/chunks, "held-B/chunk")
	runtime.KeepAlive(track)
	runtime.KeepAlive(input)
}

func TestAChunkHasOnlyTheSSEIDThatCameWithIt(t *testing.T) {
	chunks := read(t, "id: 7\n"+streamtest.Chat("c", "a")).Chunks
	if chunks[0].ID() != "7" || chunks[1].ID() != "" {
		t.Errorf("got %q and %q", chunks[0].ID(), chunks[1].ID())
	}
}
