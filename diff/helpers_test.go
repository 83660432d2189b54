package diff_test

import (
	"io"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

// A tester is a test, a benchmark or a property.
type tester interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

func readWith(t tester, input string, options inspect.Options) *diff.Track {
	t.Helper()
	tracks, err := diff.Read(strings.NewReader(input), options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return tracks[0]
}

func read(t tester, input string) *diff.Track {
	t.Helper()
	return readWith(t, input, inspect.Options{})
}

func compare(t tester, a, b string, options diff.Options) *diff.Result {
	t.Helper()
	return diff.Compare(diff.Pair{A: read(t, a), B: read(t, b)}, options)
}

// outline gives a verdict and the fields that differ. Notes are in parentheses, and "but" stands for caveats.
func outline(r *diff.Result) string {
	words := []string{string(r.Verdict)}
	for _, d := range r.Differences {
		words = append(words, strings.TrimPrefix(d.Field, "choices[0]."))
	}
	for _, d := range r.Notes {
		words = append(words, "("+strings.TrimPrefix(d.Field, "choices[0].")+")")
	}
	if len(r.Caveats) > 0 {
		words = append(words, "but")
	}
	return strings.Join(words, " ")
}

// edit replaces each old text, which must be there, with the new one after it.
func edit(t tester, text string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("there is no %s to replace", oldNew[i])
		}
	}
	return strings.NewReplacer(oldNew...).Replace(text)
}

// reply returns a chat stream with the given fields of each delta.
func reply(id, finish string, deltas ...string) string {
	events := streamtest.Role(id)
	for _, delta := range deltas {
		events += streamtest.Chunk(id, delta, "")
	}
	return events + streamtest.Chunk(id, "", finish) + streamtest.Done
}

// An eventReader gives one event in each read.
type eventReader struct {
	events []string
	read   int
}

func (r *eventReader) Read(buffer []byte) (int, error) {
	if r.read == len(r.events) {
		return 0, io.EOF
	}
	n := copy(buffer, r.events[r.read])
	r.events[r.read] = r.events[r.read][n:]
	if r.events[r.read] == "" {
		r.read++
	}
	return n, nil
}
