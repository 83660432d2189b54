package render

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// A cell is escaped text, in one style.
type cell struct {
	text  string
	style term.Style
}

// A table has a label and a column for each input. Where columns would be too narrow, it puts them one under another.
type table struct {
	*term.Screen
	label, column int
}

const (
	pipeWidth      = 100
	narrowestTable = 14
	widestColumn   = 60
	gutter         = 2
)

func newTable(screen *term.Screen, label, columns int) table {
	return table{screen, label, min(widestColumn, (cmp.Or(screen.Width, pipeWidth)-label+gutter)/columns-gutter)}
}

func (t table) row(label cell, cells ...cell) {
	if t.column < narrowestTable {
		t.Println(t.Paint(label.style, label.text))
		for i, c := range cells {
			t.Hang("  "+InputName(i)+"  ", 5, c.style, c.text)
		}
		return
	}
	columns, height := [][]string{term.Wrap(label.text, t.label-gutter)}, 0
	for _, c := range cells {
		columns = append(columns, term.Wrap(c.text, t.column))
	}
	for _, lines := range columns {
		height = max(height, len(lines))
	}
	for y := range height {
		var line strings.Builder
		width, owed := t.label, 0
		for x, c := range append([]cell{label}, cells...) {
			if y < len(columns[x]) && columns[x][y] != "" {
				line.WriteString(strings.Repeat(" ", owed) + t.Paint(c.style, columns[x][y]))
				owed = -term.Width(columns[x][y])
			}
			owed, width = owed+width, t.column+gutter
		}
		t.Println(line.String())
	}
}

// clip keeps the first lines of a cell's text.
func (t table) clip(text string, lines int) string {
	width := max(t.column, narrowestTable)
	wrapped := term.Wrap(term.Fit(text, width*(lines+1)), width)
	if len(wrapped) > lines {
		wrapped = append(wrapped[:lines-1], term.Fit(wrapped[lines-1]+" "+wrapped[lines]+strings.Repeat(" ", width), width))
	}
	return strings.Join(wrapped, "\n")
}

// InputName returns the letter of an input.
func InputName(i int) string { return string(rune('a' + i%26)) }
