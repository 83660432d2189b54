package term

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Width returns the columns that unstyled text takes.
func Width(text string) int { return runewidth.StringWidth(text) }

// Pad fills unstyled text with spaces up to a width.
func Pad(text string, width int) string { return runewidth.FillRight(text, width) }

// Fit shortens unstyled text to a width, and marks the cut.
func Fit(text string, width int) string {
	const widestCharacter = 32 // bytes, of a joined emoji
	return runewidth.Truncate(text[:min(len(text), widestCharacter*(width+1))], width, "…")
}

// ExpandTabs replaces tabs, whose width depends on the terminal, with spaces.
func ExpandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// A Flow breaks escaped text into lines as it arrives: at spaces, or anywhere in a word too long for a line.
type Flow struct {
	Width  int // 0 for no limit
	Text   func(string)
	Break  func()
	column int
	spaces string // held until it is known that a word follows them on this line
}

// Write adds text.
func (f *Flow) Write(text string) {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if f.Width == 0 && line != "" {
			f.Text(line)
		} else {
			f.wrap(ExpandTabs(line))
		}
		if ended {
			f.newLine()
		}
	}
}

func (f *Flow) newLine() {
	f.Break()
	f.column, f.spaces = 0, ""
}

func (f *Flow) wrap(line string) {
	var out strings.Builder
	breakLine := func() {
		f.Text(out.String())
		out.Reset()
		f.newLine()
	}
	for line != "" {
		rest := strings.TrimLeft(line, " ")
		f.spaces += line[:len(line)-len(rest)]
		word, _, _ := strings.Cut(rest, " ")
		for line = rest[len(word):]; word != ""; {
			room := max(0, f.Width-f.column-len(f.spaces))
			start := word[:min(len(word), 32*f.Width)]
			fits, width := start, Width(start)
			if width > room {
				breaksAnywhere := width > f.Width || width > utf8.RuneCountInString(start) // as Chinese does
				if fits = runewidth.Truncate(start, room, ""); room < f.Width && (fits == "" || !breaksAnywhere) {
					breakLine()
					continue
				}
				fits = cmp.Or(fits, start)
				width = Width(fits)
			}
			out.WriteString(f.spaces + fits)
			f.column, f.spaces, word = f.column+len(f.spaces)+width, "", word[len(fits):]
			if word != "" {
				breakLine()
			}
		}
	}
	if out.Len() > 0 {
		f.Text(out.String())
	}
}

// Wrap breaks escaped text into lines of at most a width, or only at its newlines if that is 0.
func Wrap(text string, width int) []string {
	lines := []string{""}
	flow := Flow{Width: width, Text: func(s string) { lines[len(lines)-1] += s }, Break: func() { lines = append(lines, "") }}
	flow.Write(text)
	return lines
}

// Conclude writes escaped text as a verdict: Green, Yellow or Red, behind a mark that says so without colour.
func (s *Screen) Conclude(style Style, text string) {
	s.Hang(s.Paint(style, map[Style]string{Green: "✓ ", Yellow: "! ", Red: "✗ "}[style]), 2, style, text)
}

// Hang writes escaped text after a label, and wraps it clear of the label. The label is painted already, and indent wide.
func (s *Screen) Hang(label string, indent int, style Style, text string) {
	for _, line := range Wrap(text, max(min(s.Width, 20), s.Width-indent)) {
		s.Println(label, s.Paint(style, line))
		label = strings.Repeat(" ", indent)
	}
}
