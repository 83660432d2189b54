package report

import (
	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

type comparisonView struct {
	Inputs          []inputView
	Plot            *plot
	Habits, Members []diff.Habit
	Pairs           []pairView
}

type inputView struct {
	Letter, Title, Model, Kind, Usage string
	Phases                            []piece // Event holds the class
}

type pairView struct {
	Letter, Class, Verdict string
	Differences            []diff.Difference
	Rows                   []rowView
}

type rowView struct {
	Kind, Folded string
	Sides        [2][]eventView
}

func newComparisonView(c render.Comparison, context int, spent *int) *comparisonView {
	v := new(comparisonView)
	for i, t := range c.Tracks {
		if t == nil {
			continue
		}
		input := inputView{render.InputName(i), term.Line(render.Title(t.Stream)), term.Line(t.Model), render.Kind(t.Stream), term.Line(render.Usage(t.Usage)), nil}
		for _, phase := range t.Phases() {
			if len(input.Phases) < 24 {
				input.Phases = append(input.Phases, piece{render.PhaseName(phase), kindClass(phase.Kind)})
			}
		}
		v.Inputs = append(v.Inputs, input)
	}
	if c.Paired() {
		v.Plot = newPlot(c.Tracks, nil, nil)
	}
	for _, h := range c.Habits() {
		for i := range h.Values {
			h.Values[i] = term.Line(h.Values[i])
		}
		if h.Habit = term.Line(h.Habit); h.Member {
			v.Members = append(v.Members, h)
		} else {
			v.Habits = append(v.Habits, h)
		}
	}
	for i, r := range c.Results {
		if r != nil {
			v.Pairs = append(v.Pairs, pairView{render.InputName(i + 1), string(r.Verdict), render.Verdict(r), differencesOf(r), rowsOf(r, context, spent)})
		}
	}
	return v
}

func differencesOf(r *diff.Result) (shown []diff.Difference) {
	const mostDetails, longest = 20, 400
	for _, d := range r.Differences[:min(len(r.Differences), MostStreams)] {
		view := diff.Difference{Field: term.Line(render.FieldName(r, d.Field)), Summary: term.Line(d.Summary)}
		for _, e := range d.Details[:min(len(d.Details), mostDetails)] {
			view.Details = append(view.Details, diff.Detail{Where: term.Line(e.Where), Before: term.Line(e.Before), After: term.Line(e.After),
				A: term.Line(excerpt.Shorten(e.A, longest)), B: term.Line(excerpt.Shorten(e.B, longest))})
		}
		shown = append(shown, view)
	}
	return shown
}

func rowsOf(r *diff.Result, context int, spent *int) (rows []rowView) {
	const unfoldedRows, mostInRow = 200, 100
	shown := render.ShownRows(r.Rows, context, mostPageRows)
	isShown := func(i int) bool { return (shown[i] || len(r.Rows) <= unfoldedRows) && *spent < mostPageEvents }
	for i := 0; i < len(r.Rows); i++ {
		if start := i; !isShown(i) {
			for i+1 < len(r.Rows) && !isShown(i+1) {
				i++
			}
			rows = append(rows, rowView{Folded: render.Folded(r.Rows[start : i+1])})
			continue
		}
		row := rowView{Kind: string(r.Rows[i].Kind)}
		for side, chunks := range [2][]*diff.Chunk{r.Rows[i].A, r.Rows[i].B} {
			for n, c := range chunks {
				if n == mostInRow {
					row.Sides[side] = append(row.Sides[side], eventView{Folded: len(chunks) - n})
					break
				}
				row.Sides[side] = append(row.Sides[side], eventView{Kind: kindClass(c.Phase()), Line: c.Line, Added: render.Describe(c), Payload: payloadOf(c)})
				*spent++
			}
		}
		rows = append(rows, row)
	}
	return rows
}
