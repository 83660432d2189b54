package report

import (
	"bytes"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

// MarkdownDiff writes comparisons: their differences and habits as tables, and the text view in a fence.
func MarkdownDiff(screen *term.Screen, comparisons []render.Comparison, view render.DiffView) {
	for _, c := range comparisons {
		if len(comparisons) > 1 && !c.Differs() {
			continue
		}
		for i, r := range c.Results {
			if r == nil {
				continue
			}
			screen.Println("### ", render.InputName(i+1), " against a, ", render.Verdict(r), "\n")
			if len(r.Differences) > 0 {
				screen.Println("| Field | Difference |\n| --- | --- |")
				for _, d := range r.Differences {
					screen.Println("| ", codeCell(render.FieldName(r, d.Field)), " | ", codeCell(d.Summary), " |")
				}
				screen.Println()
			}
		}
		markdownHabits(screen, c)
	}
	var text bytes.Buffer
	view.Screen = term.NewScreen(&text, term.Display{})
	view.Show(comparisons)
	view.Flush()
	fenced(screen, text.String())
}

func markdownHabits(screen *term.Screen, c render.Comparison) {
	rows, head := "", "| Habit |"
	for _, h := range c.Habits() {
		if !h.Member {
			rows += "| " + h.Habit + " |"
			for _, value := range h.Values {
				rows += " " + codeCell(value) + " |"
			}
			rows += " " + prose(h.Breaks) + " |\n"
		}
	}
	if rows != "" {
		for i := range c.Tracks {
			head += " " + render.InputName(i) + " |"
		}
		screen.Println(head, " With a client written for a |\n|", strings.Repeat(" --- |", len(c.Tracks)+2), "\n", rows)
	}
}
