package terminal_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func draw(t rapid.TB, display term.Display, blocks ...view.Block) string {
	var out strings.Builder
	screen := term.NewScreen(&out, display)
	screen.Fail(terminal.Draw(screen, view.Of(blocks...)))
	if err := screen.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestBlocks(t *testing.T) {
	table := view.Table{
		Columns: []view.Column{
			{Head: view.Words("model")},
			{Head: view.Words("n"), Numeric: true},
			{Head: view.Words("said")},
		},
		Rows: []view.TableRow{
			view.Cells(view.Data("qwen-plus-latest"), view.Words("7"), view.Data("one two three four five six")),
			{Note: view.Words("⋯ 3 more")},
			view.Cells(view.Data("上海"), view.Words("1,200"), view.Data("ok")),
		},
	}
	for _, test := range []struct {
		name  string
		width int
		block view.Block
		want  string
	}{
		{"a table narrows its widest column", 44, table, `
model                 n  said
qwen-plus-latest      7  one two three four
                         five six
⋯ 3 more
上海              1,200  ok
`},
		{"a table that cannot fit is stacked", 30, table, `
model
qwen-plus-latest
  n     7
  said  one two three four
        five six
⋯ 3 more
上海
  n     1,200
  said  ok
`},
		{"a row is cut after its lines", 30, view.Rows{Rows: []view.Row{
			{Label: "vendor", Text: view.Data(strings.Repeat("abc ", 100)), MaxLines: 1},
		}}, `
vendor  abc abc abc abc abc a…
`},
		{"a long label has a line of its own", 0, view.Rows{LabelWidth: 6, Rows: []view.Row{
			{Label: "reasoning", Text: view.Lines("a\nb\x1b")},
		}}, `
reasoning
      a
      b\x1b
`},
		{"only a good verdict has a tick", 0, view.Indented{
			view.Verdict{Tone: view.Good, Text: view.Words("a")},
			view.Verdict{Text: view.Words("b\nc")},
		}, `
  ✓ a
  ? b\nc
`},
		{"a fold shows its hint", 0, view.Fold{
			Summary: view.Words("3 notes"), Hint: "--notes shows them", Blocks: []view.Block{table},
		}, `
3 notes; --notes shows them
`},
	} {
		got := draw(t, term.Display{Width: test.width}, test.block)
		if difference := cmp.Diff(test.want[1:], got); difference != "" {
			t.Errorf("%s:\n%s", test.name, difference)
		}
	}
}

func TestAStyleFollowsItsTextAcrossLines(t *testing.T) {
	text := view.Concat(view.Words("a plain start and so"), view.Words("me red words").In(view.Bad))
	got := draw(t, term.Display{Width: 24, Colour: true}, view.Paragraph{Text: text})
	want := "a plain start and so\x1b[31mme\x1b[0m\n\x1b[31mred words\x1b[0m\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRightToLeftValuesKeepTheirPlacesOnATerminal(t *testing.T) {
	answer := func(text string) view.Text { return view.Lines(text).In(view.Answer) }
	const mark = "\u200e"
	for _, test := range []struct {
		block view.Block
		want  string
	}{
		{view.Paragraph{Text: view.Data(`["א",1,"ב"]`)}, `["א"` + mark + `,1,"ב"` + mark + `]`},
		{view.Paragraph{Text: answer(`["א","ב"]`)}, `["א"` + mark + `,"ב"` + mark + `]`},
		{view.Paragraph{Text: answer(`א "ב" ג`)}, `א "ב" ג`},
		{view.Code{Text: `{"א":"ב"}`, JSON: true}, "{\n" + `  "א"` + mark + `: "ב"` + mark + "\n}"},
		{view.Code{Text: `curl -d "א"`}, `curl -d "א"`},
		{
			view.Table{Columns: view.Columns("", ""), Rows: []view.TableRow{view.Cells(answer("א"), answer("ב"))}},
			"א" + mark + "  ב" + mark,
		},
	} {
		if got := draw(t, term.Display{Terminal: true}, test.block); got != test.want+"\n" {
			t.Errorf("got %+q, want %+q", got, test.want)
		}
		if got := draw(t, term.Display{}, test.block); strings.Contains(got, mark) {
			t.Errorf("a pipe got %+q", got)
		}
	}
}

func TestSpansWrapAsTheirJoinedTextDoes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"", "a", "word", " ", "    ", "\n", "\t", "上海", "😀", "\x1b"})
	rapid.Check(t, func(t *rapid.T) {
		var text view.Text
		for _, piece := range rapid.SliceOf(pieces).Draw(t, "pieces") {
			text = append(text, view.Lines(piece)...)
		}
		display := term.Display{Width: rapid.IntRange(20, 40).Draw(t, "width")}
		got := draw(t, display, view.Paragraph{Text: text})
		want := draw(t, display, view.Paragraph{Text: view.Lines(text.String())})
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
