package term

import (
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// maxBytesInColumn is the size of a joined emoji. It bounds how much of a long text needs measuring.
const maxBytesInColumn = 32

// Width returns the columns that unstyled text takes.
func Width(text string) int {
	if isPrintableASCII(text) {
		return len(text)
	}
	return runewidth.StringWidth(text)
}

// Fit shortens unstyled text to a width, and marks the cut.
func Fit(text string, width int) string {
	return runewidth.Truncate(enoughFor(text, width+1), width, "…")
}

// enoughFor returns a start of text that fills so many columns, if the whole text does.
func enoughFor(text string, columns int) string {
	end := min(len(text), maxBytesInColumn*columns)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:end]
}

// ExpandTabs replaces tabs, whose width depends on the terminal, with spaces.
func ExpandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// A Flow breaks escaped text into lines as it arrives: at spaces, or anywhere in a word too long for a line.
type Flow struct {
	Width int          // 0 for no limit
	Text  func(string) // continues the current line
	Break func()       // ends it

	column int
	spaces string // held until it is known that a word follows them on this line
	ready  []byte // of the current line, not yet given to Text
}

// Write adds text.
func (f *Flow) Write(text string) {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if f.Width > 0 {
			f.addWords(ExpandTabs(line))
		} else if line != "" {
			f.Text(line)
		}
		if ended {
			f.newLine()
		}
	}
	f.flush()
}

func (f *Flow) flush() {
	if len(f.ready) > 0 {
		f.Text(string(f.ready))
		f.ready = f.ready[:0]
	}
}

func (f *Flow) newLine() {
	f.flush()
	f.Break()
	f.column = 0
	f.spaces = ""
}

func (f *Flow) addWords(text string) {
	for text != "" {
		rest := strings.TrimLeft(text, " ")
		f.spaces += text[:len(text)-len(rest)]
		word, _, _ := strings.Cut(rest, " ")
		f.addWord(word)
		text = rest[len(word):]
	}
}

func (f *Flow) addWord(word string) {
	for word != "" {
		start := f.fittingStart(word)
		if start != "" {
			f.ready = append(f.ready, f.spaces...)
			f.ready = append(f.ready, start...)
			f.column += len(f.spaces) + Width(start)
			f.spaces = ""
			word = word[len(start):]
		}
		if word != "" {
			f.newLine()
		}
	}
}

// fittingStart returns how much of a word goes on the current line, which may be none of it.
func (f *Flow) fittingStart(word string) string {
	word = enoughFor(word, f.Width)
	width := Width(word)
	available := max(0, f.Width-f.column-len(f.spaces))
	if width <= available {
		return word
	}

	lineIsEmpty := available == f.Width
	hasWideCharacters := width > utf8.RuneCountInString(word) // as Chinese has, which breaks anywhere
	if !lineIsEmpty && width <= f.Width && !hasWideCharacters {
		return ""
	}
	start := runewidth.Truncate(word, available, "")
	if start == "" && lineIsEmpty {
		return word // Not even one character fits, and it must go somewhere.
	}
	return start
}

// Wrap breaks escaped text into lines of at most a width, or only at its newlines if that is 0.
// It drops nothing but white space.
func Wrap(text string, width int) []string {
	lines := []string{""}
	flow := Flow{
		Width: width,
		Text:  func(text string) { lines[len(lines)-1] += text },
		Break: func() { lines = append(lines, "") },
	}
	flow.Write(text)
	return lines
}
