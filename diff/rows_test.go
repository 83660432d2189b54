package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
)

func kindsOf(rows []diff.Row) string {
	var kinds []string
	for _, row := range rows {
		kinds = append(kinds, string(row.Kind))
	}
	return strings.Join(kinds, " ")
}

func TestKindsOfRow(t *testing.T) {
	const long = " nine, said the teacher"
	a := streamtest.Chat("c", "one two", " three", " four", " five si", "x seven", " eight", long, " ten")
	b := streamtest.Chat("c", "one", " two", " three four", " five", " six seven", long, " TEN")
	got := kindsOf(compare(t, a, b, diff.Options{}).Rows)
	if want := "same split merged recut only-a same changed same same"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEventsOfNoDialectAreAlignedByTheirBytes(t *testing.T) {
	rows := compare(t, "data: one\n\ndata: two\n\ndata: three\n\n", "data: one\n\ndata: three\n\n", diff.Options{}).Rows
	if kindsOf(rows) != "same only-a same" || !rows[1].Differs() || rows[1].A[0].Line != 3 {
		t.Errorf("got %v", rows)
	}
}

func TestOtherOutputIsAlignedByItsContent(t *testing.T) {
	spoken := func(text string) string { return `"audio":{"transcript":"` + text + `"}` }
	a := reply("c", "stop", spoken("Do"), spoken(" not"), spoken(" go"))
	b := reply("c", "stop", spoken("Do"), spoken(" go"))
	if got := kindsOf(compare(t, a, b, diff.Options{}).Rows); got != "same same only-a same same same" {
		t.Errorf("got %s", got)
	}
}

func TestACallHasItsFinalNumberThoughItArrivesEarly(t *testing.T) {
	track := read(t, reply("c", "tool_calls", call(1, "b", "second", "{}"), call(0, "a", "first", "{}")))
	early := track.Chunks[1].Deltas[0]
	if early.Call != 1 || track.Choices[0].Calls[early.Call].Name != "second" {
		t.Errorf("%v has the number %d", early, early.Call)
	}
}

func textsOf(track *diff.Track) string {
	var texts []string
	for _, chunk := range track.Chunks[1 : len(track.Chunks)-2] {
		texts = append(texts, chunk.Deltas[0].Text)
	}
	return strings.Join(texts, "|")
}

func TestOnlyACumulativeTextIsKeptAsItsAdditions(t *testing.T) {
	for want, pieces := range map[string][]string{
		"one| two| three": {"one", "one two", "one two three"},
		"1|10|100|!":      {"1", "10", "100", "!"},
		"ha|ha":           {"ha", "ha"},
	} {
		if got := textsOf(read(t, streamtest.Chat("c", pieces...))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPayloadsComeBackInAnyOrder(t *testing.T) {
	var pieces []string
	for i := range 600 { // several blocks of the store
		pieces = append(pieces, fmt.Sprint(i, strings.Repeat(" and so on", 100)))
	}
	chunks := read(t, streamtest.Chat("c", pieces...)).Chunks[1:]
	for _, i := range []int{599, 0, 300, 1, 598} {
		if got := "data: " + chunks[i].Payload() + "\n\n"; got != streamtest.Text("c", pieces[i]) {
			t.Errorf("payload %d is %s", i, got)
		}
	}
}

// checkRows holds that the rows have each chunk once, and that the verdict does not depend on which side is first.
func checkRows(t tester, r *diff.Result) {
	timesInRows := map[*diff.Chunk]int{}
	for _, row := range r.Rows {
		for _, chunk := range slices.Concat(row.A, row.B) {
			timesInRows[chunk]++
		}
	}
	for _, chunk := range slices.Concat(r.A.Chunks, r.B.Chunks) {
		if timesInRows[chunk] != 1 {
			t.Fatalf("%v is in %d rows", chunk, timesInRows[chunk])
		}
	}
	mirrored := diff.Compare(diff.Pair{A: r.B, B: r.A}, diff.Options{View: r.View})
	if mirrored.Verdict != r.Verdict {
		t.Fatalf("the verdict is %s one way and %s the other", r.Verdict, mirrored.Verdict)
	}
}

func TestRechunkingIsNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message := streamtest.AnyMessage(t)
		r := compare(t, message.Stream(t, "a"), message.Stream(t, "b"), diff.Options{})
		checkRows(t, r)
		if r.Verdict != diff.SameMessage || slices.ContainsFunc(r.Rows, diff.Row.Differs) {
			t.Fatalf("got %v", r)
		}
	})
}

func TestAnotherMessageIsADifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := streamtest.AnyMessage(t)
		other := streamtest.AnyMessage(t)
		r := compare(t, one.Stream(t, "a"), other.Stream(t, "b"), diff.Options{})
		checkRows(t, r)
		differ := fmt.Sprintf("%q", one) != fmt.Sprintf("%q", other)
		if differ != (r.Verdict == diff.Different) || differ != slices.ContainsFunc(r.Rows, diff.Row.Differs) {
			t.Fatalf("got %v", r)
		}
	})
}

func FuzzDiff(f *testing.F) {
	const rest = " is a city by the sea"
	f.Add(streamtest.Chat("c", "上海"+rest, "a"), streamtest.Chat("c", "上", "午"+rest))
	f.Add(streamtest.Sample(f, "broken-tool-index"), streamtest.Sample(f, "gemini-tool-calls"))
	f.Fuzz(func(t *testing.T, a, b string) {
		tracksA, errA := diff.Read(strings.NewReader(a), inspect.Options{})
		tracksB, errB := diff.Read(strings.NewReader(b), inspect.Options{})
		if errA != nil || errB != nil {
			return
		}
		pair := diff.Pair{A: tracksA[0], B: tracksB[0]}
		checkRows(t, diff.Compare(pair, diff.Options{}))
		checkRows(t, diff.Compare(pair, diff.Options{View: diff.ViewProviders}))
	})
}

// pieceMakers make texts that are hard to align in different ways.
var pieceMakers = map[string]func(random *rand.Rand, i int) string{
	"words": func(random *rand.Rand, _ int) string { return fmt.Sprintf(" w%x", random.IntN(5000)) },
	"CJK":   func(random *rand.Rand, _ int) string { return string(rune(0x4e00 + random.IntN(300))) },
	"loop":  func(_ *rand.Rand, i int) string { return []string{" Let", " me", " check", " again", "."}[i%5] },
}

// dropSome returns a stream, the same with 1% of its chunks dropped, and their number.
func dropSome(kind string, chunks int) (a, b string, dropped int) {
	random := rand.New(rand.NewPCG(1, 1))
	var all, kept []string
	for i := range chunks {
		piece := pieceMakers[kind](random, i)
		all = append(all, piece)
		if random.IntN(100) > 0 {
			kept = append(kept, piece)
		}
	}
	return streamtest.Chat("c", all...), streamtest.Chat("c", kept...), len(all) - len(kept)
}

func countMarked(r *diff.Result) int {
	marked := 0
	for _, row := range r.Rows {
		if row.Kind != diff.Same {
			marked += len(row.A) + len(row.B)
		}
	}
	return marked
}

func TestFewMoreChunksAreMarkedThanWereDropped(t *testing.T) {
	for kind := range pieceMakers {
		a, b, dropped := dropSome(kind, 5000)
		marked := countMarked(compare(t, a, b, diff.Options{}))
		if marked < dropped || 2*marked > 3*dropped {
			t.Errorf("%s: %d were dropped and %d marked", kind, dropped, marked)
		}
	}
}

func BenchmarkDropped(b *testing.B) {
	for _, kind := range []string{"words", "CJK", "loop"} {
		b.Run(kind, func(b *testing.B) {
			one, other, dropped := dropSome(kind, 100_000)
			var r *diff.Result
			for b.Loop() {
				r = compare(b, one, other, diff.Options{})
			}
			b.ReportMetric(float64(countMarked(r))/float64(dropped), "marked/dropped")
		})
	}
}

func TestAnySampleCanBeComparedWithAnyOther(t *testing.T) {
	var tracks []*diff.Track
	for _, sample := range samples.List() {
		tracks = append(tracks, read(t, streamtest.Sample(t, sample.Name)))
	}
	for _, a := range tracks {
		for _, b := range tracks {
			r := diff.Compare(diff.Pair{A: a, B: b}, diff.Options{})
			if a == b && r.Verdict != diff.Identical {
				t.Errorf("%v against itself is %v", a, r)
			}
			if a != b {
				checkRows(t, r)
			}
		}
	}
}
