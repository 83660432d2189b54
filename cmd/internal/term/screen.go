// Package term writes text for people: escaped, coloured and fitted to a terminal.
package term

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"github.com/tidwall/pretty"
	"golang.org/x/term"
)

// A Display is what is known of where text will be shown.
type Display struct {
	Terminal bool
	Colour   bool
	Width    int // 0 where lines are not to be wrapped
}

// DisplayOf looks at a file. Mode is "auto", "always" or "never".
func DisplayOf(file *os.File, mode string) Display {
	const minWidth = 40
	d := Display{Terminal: IsTerminal(file)}
	wantsColour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	d.Colour = mode == "always" || (mode == "auto" && d.Terminal && wantsColour)
	if d.Terminal {
		width, _, err := term.GetSize(int(file.Fd()))
		if err == nil && width > 0 {
			d.Width = max(width, minWidth)
		}
		return d
	}
	// As with ls and man, the variable gives a width to a pipe.
	width, err := strconv.Atoi(os.Getenv("COLUMNS"))
	if err == nil && width > 0 {
		d.Width = max(width, minWidth)
	}
	return d
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// A Screen is buffered output to a display.
type Screen struct {
	*bufio.Writer
	Display
	failure error
}

// NewScreen returns a screen that writes to w.
func NewScreen(w io.Writer, d Display) *Screen {
	return &Screen{Writer: bufio.NewWriterSize(w, 32<<10), Display: d}
}

// Fail records that some output could not be made. A nil error is ignored.
func (s *Screen) Fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

// Flush writes what is buffered. It returns the first error in making or
// writing any output, so that no single write needs checking.
func (s *Screen) Flush() error {
	s.Fail(s.Writer.Flush())
	return s.failure
}

// Println writes the parts as one line, with nothing between them.
func (s *Screen) Println(parts ...string) {
	for _, part := range parts {
		s.WriteString(part)
	}
	s.WriteByte('\n')
}

// A Style is a look for text.
type Style color.Attribute

// The styles.
const (
	Plain   = Style(color.Reset)
	Bold    = Style(color.Bold)
	Dim     = Style(color.Faint)
	Red     = Style(color.FgRed)
	Green   = Style(color.FgGreen)
	Yellow  = Style(color.FgYellow)
	Cyan    = Style(color.FgCyan)
	Magenta = Style(color.FgMagenta)
	Marked  = Style(color.ReverseVideo)
)

// Paint styles text that is already escaped.
func (d Display) Paint(style Style, text string) string {
	if !d.Colour || style == Plain || text == "" {
		return text
	}
	c := color.New(color.Attribute(style))
	c.EnableColor()
	return c.Sprint(text)
}

// IndentJSON returns valid JSON indented, coloured and safe to show, with no newline at its end.
func (d Display) IndentJSON(text []byte) string {
	indented := string(pretty.PrettyOptions(text, &pretty.Options{Indent: "  "}))
	// JSON lets a string hold some controls raw. Escaping them leaves its value the same.
	indented = strings.TrimSuffix(escape(indented, "\n\t\r", asJSON), "\n")
	if d.Colour {
		return string(pretty.Color([]byte(indented), nil))
	}
	return indented
}

// Count writes a number with its noun: "1 event", "1,200 events".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes an integer with commas.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
