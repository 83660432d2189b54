package term_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func TestControlsAreSpelledOut(t *testing.T) {
	const text = "a\x1b[2J\r\u009b\u202e\x7f\xff\n\t上"
	for _, test := range [][2]string{
		{term.Line(text), `a\x1b[2J\r\u009b\u202e\x7f` + "\ufffd" + `\n\t上`},
		{term.Line("10 \u200f- 20\u200e\u061c"), `10 \u200f- 20\u200e\u061c`},
		{term.Block(text), `a\x1b[2J\r\u009b\u202e\x7f` + "\ufffd\n\t上"},
		{term.Display{}.IndentJSON([]byte("\"\u009b\u202e\"")), `"\u009b\u202e"`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestWrap(t *testing.T) {
	got := strings.Join(term.Wrap("one two three\n  上海上海上海 ok", 9), "|")
	if want := "one two|three|  上海上|海上海 ok"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrappedTextFitsAndLosesOnlySpaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"a", "word", " ", "     ", "\n", "上海", "😀", "e\u0301"})
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		width := rapid.IntRange(2, 20).Draw(t, "width")
		lines := term.Wrap(text, width)
		for _, line := range lines {
			if term.Width(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
		got := strings.Join(strings.Fields(strings.Join(lines, "")), "")
		if want := strings.Join(strings.Fields(text), ""); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
