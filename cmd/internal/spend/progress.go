package spend

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
)

// The terminal's control sequences.
const (
	cursorUp   = "\x1b[%dA"
	eraseRight = "\x1b[K"
	eraseBelow = "\x1b[J"
)

// Progress shows results on a terminal while they fill in. Anywhere else it shows nothing. It is only a courtesy,
// so an error in drawing does not stop the run. One goroutine at a time may use it.
type Progress struct {
	File   *os.File
	Colour string // as --color gives it

	lines int // that are on the terminal now, above the cursor
}

// Size returns the columns and rows of the terminal, or zeros if there is none.
func (p *Progress) Size() (width, height int) {
	width, height, err := xterm.GetSize(int(p.File.Fd()))
	if err != nil {
		return 0, 0
	}
	return width, height
}

// Draw replaces what was last drawn with some blocks, and a line that says what is being done.
func (p *Progress) Draw(blocks []view.Block, activity string) {
	width, height := p.Size()
	if height == 0 || os.Getenv("TERM") == "dumb" {
		return
	}
	display := term.DisplayOf(p.File, p.Colour)
	var drawn bytes.Buffer
	screen := term.NewScreen(&drawn, display)
	err := errors.Join(terminal.Draw(screen, view.Of(blocks...)), screen.Flush())
	// Lines that have scrolled off the top could not be drawn again, so a low terminal gets only the last line.
	if err != nil || bytes.Count(drawn.Bytes(), []byte("\n"))+2 > height {
		drawn.Reset()
	}
	activity = term.Fit(term.Line(activity), max(1, width-1))
	p.replace(drawn.String() + display.Paint(term.Dim, activity) + "\n")
}

// Erase takes the progress off the terminal, to make room for the result.
func (p *Progress) Erase() {
	if p.lines > 0 {
		p.replace("")
	}
}

// replace writes text over what was last drawn, in one write, so that it does not flicker.
func (p *Progress) replace(text string) {
	back := "\r" // after Ctrl-C, the terminal has echoed ^C
	if p.lines > 0 {
		back += fmt.Sprintf(cursorUp, p.lines)
	}
	p.File.WriteString(back + strings.ReplaceAll(text, "\n", eraseRight+"\n") + eraseBelow)
	p.lines = strings.Count(text, "\n")
}
