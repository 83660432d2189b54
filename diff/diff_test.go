package diff_test

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func Example() {
	var tracks []*diff.Track
	for _, name := range []string{"openai-text", "gateway-text"} {
		capture, _ := samples.Read(name)
		found, err := diff.Read(bytes.NewReader(capture), inspect.Options{})
		if err != nil {
			log.Fatal(err)
		}
		tracks = append(tracks, found...)
	}
	result := diff.Compare(diff.Pair{A: tracks[0], B: tracks[1]}, diff.Options{})
	for _, d := range result.Differences {
		fmt.Printf("%s: %s\n", d.Field, d.Summary)
	}
	// Output:
	// choices[0].content: b drops 4 bytes in 1 place
	// usage.cached_tokens: 1024 → null
}

func tracks(input string) []*diff.Track {
	found, _ := diff.Read(strings.NewReader(input), inspect.Options{})
	return found
}

func compare(a, b string, options diff.Options) *diff.Result {
	return diff.Compare(diff.Pair{A: tracks(a)[0], B: tracks(b)[0]}, options)
}

func fields(r *diff.Result) string {
	var names []string
	for _, d := range r.Differences {
		names = append(names, strings.TrimPrefix(d.Field, "choices[0]."))
	}
	return strings.Join(append([]string{string(r.Verdict)}, names...), " ")
}

func TestVerdicts(t *testing.T) {
	qwen, text, llmeu := streamtest.Sample(t, "qwen-tool-calls"), streamtest.Sample(t, "openai-text"), streamtest.Sample(t, "llmeu-text")
	claude, gemini := streamtest.Sample(t, "anthropic-tool-calls"), streamtest.Sample(t, "gemini-tool-calls")
	edit := func(sse string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sse) }
	for _, test := range []struct {
		a, b    string
		options diff.Options
		want    string
	}{
		{qwen, qwen, diff.Options{Exact: true}, "identical"},
		{qwen, edit(qwen, "3f9d", "0000", "call_", "id_", `\": \"`, `\":\"`), diff.Options{}, "same-message"},
		{qwen, edit(qwen, "3f9d", "0000"), diff.Options{Exact: true}, "different id chunks"},
		{qwen, edit(qwen, "1780000000", "1"), diff.Options{Exact: true, Ignore: []string{"created"}}, "same-message"},
		{qwen, edit(qwen, "celsius", "kelvin"), diff.Options{}, "different tool_calls[0].arguments"},
		{qwen, edit(qwen, "celsius", "kelvin"), diff.Options{Shape: true}, "same-message"},
		{qwen, edit(qwen, `"id":"",`, ""), diff.Options{Shape: true}, "different habits.id on later tool fragments"},
		{qwen, streamtest.Sample(t, "openai-tool-calls"), diff.Options{Ignore: []string{"usage"}}, "same-message"},
		{text, edit(text, streamtest.Done, ""), diff.Options{}, "different complete"},
		{text, streamtest.Sample(t, "openai-text-whole"), diff.Options{}, "same-message"},
		{llmeu, edit(llmeu, `"llmeu"`, `"usage"`), diff.Options{}, "different extensions.llmeu"},
		{claude, edit(claude, "d3JpdHRlbiBzYW1wbGU=", ""), diff.Options{}, "different signatures"},
		{claude, gemini, diff.Options{Ignore: []string{"usage"}}, "same-message"},
		{streamtest.Chat("c", "a", " b", " c"), streamtest.Chat("c", "a", "a b", "a b c"), diff.Options{}, "different repairs"},
		{"data: 1\n\n", "data: 2\n\n", diff.Options{}, "different chunks"},
	} {
		if got := fields(compare(test.a, test.b, test.options)); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestKindsOfRow(t *testing.T) {
	a := streamtest.Chat("c", "one two", " three", " four", " five si", "x seven", " eight", " nine, said the teacher", " ten")
	b := streamtest.Chat("c", "one", " two", " three four", " five", " six seven", " nine, said the teacher", " TEN")
	var got []diff.RowKind
	for _, row := range compare(a, b, diff.Options{}).Rows {
		got = append(got, row.Kind)
	}
	if want := "[same split merged recut only-a same changed same same]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestEventsOfNoDialectAreAlignedByTheirBytes(t *testing.T) {
	rows := compare("data: one\n\ndata: two\n\ndata: three\n\n", "data: one\n\ndata: three\n\n", diff.Options{}).Rows
	if len(rows) != 3 || !rows[1].Differs() || rows[1].A[0].Line != 3 {
		t.Errorf("got %v", rows)
	}
}

func TestViewsAndPairs(t *testing.T) {
	for want, names := range map[diff.View][2]string{
		diff.ViewChunks: {"openai-text", "gateway-text"}, diff.ViewProviders: {"qwen-tool-calls", "openai-tool-calls"},
		diff.ViewMeaning: {"anthropic-tool-calls", "gemini-tool-calls"},
	} {
		if got := compare(streamtest.Sample(t, names[0]), streamtest.Sample(t, names[1]), diff.Options{}).View(); got != want {
			t.Errorf("%v: got %s, want %s", names, got, want)
		}
	}
	chat, got := streamtest.Chat, ""
	for _, p := range diff.Pairs(tracks(chat("a")+chat("b")), tracks(chat("b")+chat("x")+chat("y"))) {
		if got += " "; p.A != nil {
			got += p.A.ID
		}
		got += "=" + p.B.ID
	}
	if got != " a=x b=b =y" {
		t.Errorf("the pairs are%s", got)
	}
}

func checkRows(fatalf func(string, ...any), r *diff.Result) {
	var a, b []*diff.Chunk
	for _, row := range r.Rows {
		a, b = append(a, row.A...), append(b, row.B...)
	}
	for i, side := range [2][]*diff.Chunk{a, b} {
		whole := [2]*diff.Track{r.A, r.B}[i].Chunks
		if len(side) != len(whole) || slices.ContainsFunc(whole, func(c *diff.Chunk) bool { return !slices.Contains(side, c) }) {
			fatalf("the rows do not rebuild side %d", i)
		}
	}
	if mirrored := diff.Compare(diff.Pair{A: r.B, B: r.A}, diff.Options{}); mirrored.Verdict != r.Verdict {
		fatalf("the verdict is %s one way and %s the other", r.Verdict, mirrored.Verdict)
	}
}

func TestRechunkingIsNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := streamtest.AnyMessage(t)
		r := compare(m.Stream(t, "a"), m.Stream(t, "b"), diff.Options{})
		if checkRows(t.Fatalf, r); r.Verdict != diff.SameMessage || slices.ContainsFunc(r.Rows, diff.Row.Differs) {
			t.Fatalf("got %s", fields(r))
		}
	})
}

func TestAnotherMessageIsADifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, other := streamtest.AnyMessage(t), streamtest.AnyMessage(t)
		r := compare(m.Stream(t, "a"), other.Stream(t, "b"), diff.Options{})
		checkRows(t.Fatalf, r)
		if same := fmt.Sprintf("%q", m) == fmt.Sprintf("%q", other); same == (r.Verdict == diff.Different) ||
			same == slices.ContainsFunc(r.Rows, diff.Row.Differs) {
			t.Fatalf("got %s", fields(r))
		}
	})
}

func FuzzDiff(f *testing.F) {
	f.Add(streamtest.Chat("c", "上海 is a city by the sea", "a"), streamtest.Chat("c", "上", "午 is a city by the sea"))
	f.Add(streamtest.Sample(f, "broken-tool-index"), streamtest.Sample(f, "gemini-tool-calls"))
	f.Fuzz(func(t *testing.T, a, b string) {
		patched, done := "", 0
		for _, e := range diff.Edits([]byte(a), []byte(b)) {
			if patched, done = patched+a[done:e.FromA]+b[e.FromB:e.ToB], e.ToA; utf8.ValidString(a) && utf8.ValidString(b) && !utf8.ValidString(b[e.FromB:e.ToB]) {
				t.Fatalf("%v splits a character", e)
			}
		}
		if patched+a[done:] != b {
			t.Fatalf("the edits make %q", patched+a[done:])
		}
		for _, pair := range diff.Pairs(tracks(a), tracks(b)) {
			if r := diff.Compare(pair, diff.Options{}); pair.A != nil && pair.B != nil {
				checkRows(t.Fatalf, r)
				diff.Habits(pair.A, pair.B)
			}
		}
	})
}

var texts = map[string]func(random *rand.Rand, i int) string{
	"words": func(random *rand.Rand, _ int) string { return fmt.Sprintf(" w%x", random.IntN(5000)) },
	"CJK":   func(random *rand.Rand, _ int) string { return string(rune(0x4e00 + random.IntN(300))) },
	"loop":  func(_ *rand.Rand, i int) string { return []string{" Let", " me", " check", " again", "."}[i%5] },
}

// dropping returns a stream, the same with 1% of its chunks dropped, and their number.
func dropping(kind string, chunks int) (a, b string, dropped int) {
	random := rand.New(rand.NewPCG(1, 1))
	var all, kept []string
	for i := range chunks {
		if all = append(all, texts[kind](random, i)); random.IntN(100) > 0 {
			kept = append(kept, all[i])
		}
	}
	return streamtest.Chat("c", all...), streamtest.Chat("c", kept...), len(all) - len(kept)
}

func marked(r *diff.Result) (chunks int) {
	for _, row := range r.Rows {
		if row.Kind != diff.Same {
			chunks += len(row.A) + len(row.B)
		}
	}
	return chunks
}

func TestFewMoreChunksAreMarkedThanWereDropped(t *testing.T) {
	for kind := range texts {
		a, b, dropped := dropping(kind, 5000)
		if got := marked(compare(a, b, diff.Options{})); got < dropped || 2*got > 3*dropped {
			t.Errorf("%s: %d were dropped and %d marked", kind, dropped, got)
		}
	}
}

func BenchmarkDropped(b *testing.B) {
	for _, kind := range []string{"words", "CJK", "loop"} {
		b.Run(kind, func(b *testing.B) {
			one, other, dropped := dropping(kind, 100_000)
			var r *diff.Result
			for b.Loop() {
				r = compare(one, other, diff.Options{})
			}
			b.ReportMetric(float64(marked(r))/float64(dropped), "marked/dropped")
		})
	}
}
