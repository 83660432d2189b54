package terminal

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// A LiveRow is a labelled row whose text is written as it arrives. It looks like a row of [view.Rows].
type LiveRow struct {
	screen   *term.Screen
	indent   int
	style    term.Style
	flow     term.Flow
	lineOpen bool
}

// OpenRow writes a row's label.
func OpenRow(screen *term.Screen, label string, labelWidth int, tone view.Tone) *LiveRow {
	row := &LiveRow{screen: screen, indent: labelWidth, style: Style(tone), lineOpen: true}
	row.flow = term.Flow{
		Width: printer{screen: screen, indent: labelWidth}.width(),
		Text:  row.continueLine,
		Break: row.endLine,
	}
	screen.WriteString(screen.Paint(term.Bold, label) + spaces(labelWidth-term.Width(label)))
	return row
}

// Write adds text, which it escapes.
func (r *LiveRow) Write(text string) { r.flow.Write(term.Block(text)) }

// Close ends the row.
func (r *LiveRow) Close() {
	if r.lineOpen {
		r.endLine()
	}
}

func (r *LiveRow) continueLine(text string) {
	if !r.lineOpen {
		r.screen.WriteString(spaces(r.indent))
	}
	r.screen.WriteString(r.screen.Paint(r.style, text))
	r.lineOpen = true
}

func (r *LiveRow) endLine() {
	r.screen.Println()
	r.lineOpen = false
}
