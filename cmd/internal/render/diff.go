package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Comparison is one stream of the first input, against its partner in each further input.
type Comparison struct {
	Tracks  []*diff.Track  // one for each input; nil where it has no partner
	Results []*diff.Result // one for each further input; nil where neither side has a stream
	View    diff.View
}

// Paired reports whether every input has a stream in the comparison.
func (c Comparison) Paired() bool { return !slices.Contains(c.Tracks, nil) }

// Differs reports whether any verdict is that the messages differ.
func (c Comparison) Differs() bool {
	for _, r := range c.Results {
		if r != nil && r.Verdict == diff.Different {
			return true
		}
	}
	return false
}

// Habits returns the habits in which the streams differ.
func (c Comparison) Habits() []diff.Habit {
	if !c.Paired() {
		return nil
	}
	return diff.Habits(c.Tracks...)
}

// Verdict says a result in words.
func Verdict(r *diff.Result) string {
	switch r.Verdict {
	case diff.Identical:
		return "identical: every payload is the same"
	case diff.SameMessage:
		return "same message"
	}
	return "different: " + term.Count(len(r.Differences), "difference")
}

// A DiffView shows comparisons as text.
type DiffView struct {
	*term.Screen
	Context int  // unchanged rows around a change
	Chunks  bool // fold nothing
	Exact   bool
	Shape   bool
}

// Show writes all the comparisons. Of several, only those that differ are shown in full.
func (v *DiffView) Show(comparisons []Comparison) {
	if len(comparisons) == 1 {
		v.comparison(comparisons[0])
		return
	}
	style := term.Green
	for _, c := range comparisons {
		if c.Differs() {
			style = term.Red
			v.comparison(c)
			v.Println()
		}
	}
	v.Conclude(style, Tally(comparisons))
}

// Tally sums up several comparisons.
func Tally(comparisons []Comparison) string {
	differing, byID := 0, 0
	for _, c := range comparisons {
		if c.Results[0] != nil && c.Results[0].ByID {
			byID++
		}
		if c.Differs() {
			differing++
		}
	}
	pairing := fmt.Sprintf("%d paired by id, the rest in order", byID)
	if byID == 0 {
		pairing = "paired in order"
	} else if byID == len(comparisons) {
		pairing = "paired by id"
	}
	return fmt.Sprintf("%s: %d the same, %d different; %s", term.Count(len(comparisons), "stream"), len(comparisons)-differing, differing, pairing)
}

func (v *DiffView) comparison(c Comparison) {
	v.inputs(c)
	if c.Paired() && (c.View == diff.ViewProviders || v.Shape) {
		v.providers(c)
		return
	}
	for i, r := range c.Results {
		if r == nil {
			continue
		}
		v.Println()
		v.verdict(c, i, "")
		v.differences(r)
		if r.A == nil || r.B == nil {
			continue
		}
		if c.View == diff.ViewMeaning {
			v.Println()
			v.messages(newTable(v.Screen, labelWidth, 2), []*diff.Track{r.A, r.B})
		}
		if c.View != diff.ViewMeaning || v.Chunks {
			v.rows(r)
		}
		v.timings([]*diff.Track{r.A, r.B})
	}
}

func (v *DiffView) inputs(c Comparison) {
	width := 0
	for _, t := range c.Tracks {
		if t != nil {
			width = max(width, term.Width(term.Line(Title(t.Stream))))
		}
	}
	for i, t := range c.Tracks {
		if t == nil {
			continue
		}
		name, about := term.Pad(term.Line(Title(t.Stream)), width), term.Line(joinFilled(", ", excerpt.Shorten(t.Model, 60), Kind(t.Stream)))
		if v.Width > 0 && width+5+term.Width(about) > v.Width {
			name = strings.TrimRight(name, " ") + "\n "
		}
		v.Println(v.Paint(term.Bold, InputName(i)+"  "+name), "  ", v.Paint(term.Dim, about))
	}
}

func (v *DiffView) verdict(c Comparison, i int, more string) {
	r, style := c.Results[i], term.Green
	if r.Verdict == diff.Different {
		style = term.Red
	}
	text := Verdict(r)
	if v.Shape && r.Verdict == diff.SameMessage {
		text = "same habits"
	}
	if len(c.Results) > 1 {
		text = InputName(i+1) + " against a, " + text
	}
	v.Conclude(style, text+term.Line(more))
}

// FieldName shortens a field for people: most replies have one choice.
func FieldName(r *diff.Result, field string) string {
	if r.A != nil && len(r.A.Choices) <= 1 {
		return strings.TrimPrefix(field, "choices[0].")
	}
	return field
}

const mostDetails = 5

func (v *DiffView) differences(r *diff.Result) {
	width := 0
	for _, d := range r.Differences {
		width = min(32, max(width, term.Width(term.Line(FieldName(r, d.Field)))))
	}
	for _, d := range r.Differences {
		v.Hang("  "+v.Paint(term.Bold, term.Pad(term.Line(FieldName(r, d.Field)), width))+"  ", width+4, term.Plain, term.Line(d.Summary))
		for i, detail := range d.Details {
			if i == mostDetails && !v.Chunks {
				v.Println("      ", v.Paint(term.Dim, fmt.Sprintf("and %s more; --chunks shows all", term.Number(len(d.Details)-i))))
				break
			}
			v.detail(detail)
		}
	}
}

func (v *DiffView) detail(d diff.Detail) {
	lead := "      " + term.Line(d.Where) + "  "
	before, after := term.Line(d.Before), term.Line(d.After)
	room := max(12, (cmp.Or(v.Width, 2*pipeWidth)-term.Width(lead+before+after)-8)/2)
	marked := func(open, text, end string, style term.Style) string {
		if text == "" {
			return ""
		}
		return v.Paint(style, open+term.Fit(term.Line(excerpt.Shorten(text, 2000)), room)+end)
	}
	v.Println(v.Paint(term.Dim, lead), before, marked("[-", d.A, "-]", term.Red), marked("{+", d.B, "+}", term.Green), after)
}
