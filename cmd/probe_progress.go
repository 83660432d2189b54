package cmd

import (
	"bytes"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/probe/probeview"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A liveGrid shows the grid of a probe on a terminal while it fills in. Anywhere else it shows nothing.
// It is only a courtesy, so an error in drawing it does not stop the run.
type liveGrid struct {
	file   *os.File
	colour string
	lines  int // that are on the terminal now, above the cursor
}

func newLiveGrid(file *os.File, colour string) *liveGrid {
	return &liveGrid{file: file, colour: colour}
}

func (g *liveGrid) draw(report *probe.Report) {
	width, height, err := xterm.GetSize(int(g.file.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return
	}
	display := term.DisplayOf(g.file, g.colour)
	var grid bytes.Buffer
	err = printBlocks(term.NewScreen(&grid, display), probeview.Grid(report))
	// Lines that have scrolled off the top could not be drawn again, so a low terminal gets only the last line.
	if err != nil || bytes.Count(grid.Bytes(), []byte("\n"))+2 > height {
		grid.Reset()
	}
	activity := term.Fit(term.Line(probeview.Activity(report)), max(1, width-1))
	g.replace(grid.String() + display.Paint(term.Dim, activity) + "\n")
}

// erase takes the grid off the terminal, to make room for the report.
func (g *liveGrid) erase() {
	if g.lines > 0 {
		g.replace("")
	}
}

// replace writes text over what was last drawn, in one write, so that it does not flicker.
func (g *liveGrid) replace(text string) {
	back := "\r" // after Ctrl-C, the terminal has echoed ^C
	if g.lines > 0 {
		back += ansi.CursorUp(g.lines)
	}
	cleared := strings.ReplaceAll(text, "\n", ansi.EraseLineRight+"\n")
	g.file.WriteString(back + cleared + ansi.EraseScreenBelow)
	g.lines = strings.Count(text, "\n")
}
