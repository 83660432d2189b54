// Package report writes findings and comparisons for their readers: a
// terminal, a CI system, a bug report or a browser. Each format escapes stream text for its own place.
package report

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Checked stream is what reports need of one stream, without its text.
type Checked struct {
	Source       string
	Number, Line int
	ID           string
	Findings     stream.Findings
}

// NewChecked keeps the findings of a stream, and its notes only if asked to.
func NewChecked(s *stream.Stream, findings stream.Findings, notes bool) Checked {
	c := Checked{Source: s.Source, Number: s.Number, Line: s.Line, ID: s.ID}
	for _, f := range findings {
		if notes || f.Severity > stream.SeverityNote {
			c.Findings = append(c.Findings, f)
		}
	}
	return c
}

func (c Checked) place(f stream.Finding) string {
	return fmt.Sprintf("%s:%d:%d", c.Source, f.Line, f.Column)
}

func message(f stream.Finding) string {
	if f.Count > 1 {
		return f.Message + " (" + term.Count(f.Count, "time") + ")"
	}
	return f.Message
}

// details returns what follows a finding's message, each with its label.
func details(f stream.Finding) (rows [][2]string) {
	for _, row := range [...][2]string{{"repair", f.Repair}, {"breaks", render.Breaks(f.Breaks)}, {"fault", string(f.Blame) + ". " + f.Rule.Advice}} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// explanation is a finding's message and details as lines of plain, escaped text.
func explanation(f stream.Finding) string {
	lines := []string{term.Line(message(f))}
	for _, row := range details(f) {
		lines = append(lines, row[0]+": "+term.Line(row[1]))
	}
	return strings.Join(lines, "\n")
}

// Text writes findings as a compiler does. It explains each rule the first time, and after a while only counts it.
type Text struct {
	*term.Screen
	seen stats.Tally
}

const mostOfRule = 10

// Close says how many findings were only counted.
func (t *Text) Close(source string) {
	for _, id := range t.seen.Ranked() {
		if more := t.seen[id] - mostOfRule; more > 0 {
			t.Println(t.Paint(term.Dim, term.Line(source)+": "+id+" in "+term.Count(more, "more stream")+"; --format json lists them"))
		}
	}
}

// Write writes the findings of one stream.
func (t *Text) Write(c Checked) {
	const indent, labelWidth = "    ", 8
	if t.seen == nil {
		t.seen = stats.Tally{}
	}
	for _, f := range c.Findings {
		if t.seen[f.Rule.ID]++; t.seen[f.Rule.ID] > mostOfRule {
			continue
		}
		style, which := render.SeverityStyle(f.Severity), ""
		if c.Number > 1 {
			which = fmt.Sprintf(" (stream %d)", c.Number)
		}
		place, severity, rule := term.Line(c.place(f))+":", f.Severity.String()+":", "["+f.Rule.ID+"]"
		paint := strings.NewReplacer(place+" "+severity, t.Paint(term.Bold, place)+" "+t.Paint(style, severity), rule, t.Paint(term.Dim, rule))
		lines := term.Wrap(place+" "+severity+" "+term.Line(message(f))+" "+rule+which, max(0, t.Width-2))
		t.Println(paint.Replace(strings.Join(lines, "\n  ")))
		if before, after := term.Line(f.Excerpt.Before), term.Line(f.Excerpt.After); before+after != "" {
			if t.Width > 0 {
				after = term.Fit(after, max(8, t.Width-len(indent)-term.Width(before)))
			}
			t.Println(indent, t.Paint(term.Dim, before), after)
			t.Println(indent, strings.Repeat(" ", term.Width(before)), t.Paint(style, "^"))
		}
		if t.seen[f.Rule.ID] == 1 {
			for _, row := range details(f) {
				t.Hang(indent+t.Paint(term.Dim, term.Pad(row[0], labelWidth)), len(indent)+labelWidth, term.Plain, term.Line(row[1]))
			}
		}
	}
}

type findingJSON struct {
	Source   string          `json:"source"`
	Line     int             `json:"line"`
	Column   int             `json:"column"`
	Stream   int             `json:"stream"`
	ID       *string         `json:"id"`
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"`
	Message  string          `json:"message"`
	Count    int             `json:"count"`
	Repair   *string         `json:"repair"`
	Breaks   []stream.Client `json:"breaks"`
	Effects  *string         `json:"effects"`
	Blame    stream.Blame    `json:"blame"`
}

// JSON writes an object for each finding of one stream.
func JSON(screen *term.Screen, c Checked) {
	for _, f := range c.Findings {
		render.JSON(screen, &findingJSON{c.Source, f.Line, f.Column, c.Number, render.OrNull(c.ID), f.Rule.ID, f.Severity, f.Message, f.Count,
			render.OrNull(f.Repair), f.Breaks.Clients(), render.OrNull(render.Breaks(f.Breaks)), f.Blame})
	}
}
