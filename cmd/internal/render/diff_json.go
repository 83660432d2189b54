package render

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
)

type sideJSON struct {
	Source string      `json:"source"`
	Stream int         `json:"stream"`
	Line   int         `json:"line"`
	ID     *string     `json:"id"`
	Timing *timingJSON `json:"timing"`
}

type diffJSON struct {
	Input       string           `json:"input"`
	A           *sideJSON        `json:"a"`
	B           *sideJSON        `json:"b"`
	Verdict     diff.Verdict     `json:"verdict"`
	View        diff.View        `json:"view"`
	Differences []differenceJSON `json:"differences"`
	Habits      []habitJSON      `json:"habits"`
	Rows        []rowJSON        `json:"rows"`
}

type differenceJSON struct {
	Field   string         `json:"field"`
	A       jsontext.Value `json:"a"`
	B       jsontext.Value `json:"b"`
	Summary string         `json:"summary"`
}

type habitJSON struct {
	Habit  string   `json:"habit"`
	Values []string `json:"values"`
	Breaks *string  `json:"breaks"`
}

type rowJSON struct {
	Kind diff.RowKind `json:"kind"`
	A    []int        `json:"a"`
	B    []int        `json:"b"`
}

// DiffJSON writes an object for each pair of a comparison. Inputs names them all.
func DiffJSON(screen *term.Screen, c Comparison, inputs []string) {
	var habits []habitJSON
	for _, h := range c.Habits() {
		habits = append(habits, habitJSON{h.Habit, h.Values, OrNull(h.Breaks)})
	}
	side := func(t *diff.Track) *sideJSON {
		if t == nil {
			return nil
		}
		return &sideJSON{t.Source, t.Number, t.Line, OrNull(t.ID), timingOf(t.Stream)}
	}
	lines := func(chunks []*diff.Chunk) []int {
		numbers := make([]int, len(chunks))
		for i, chunk := range chunks {
			numbers[i] = chunk.Line
		}
		return numbers
	}
	for i, r := range c.Results {
		if r == nil {
			continue
		}
		object := diffJSON{Input: inputs[i+1], A: side(r.A), B: side(r.B), Verdict: r.Verdict, View: c.View, Habits: habits}
		for _, d := range r.Differences {
			object.Differences = append(object.Differences, differenceJSON{d.Field, Raw(d.A), Raw(d.B), d.Summary})
		}
		for _, row := range r.Rows {
			object.Rows = append(object.Rows, rowJSON{row.Kind, lines(row.A), lines(row.B)})
		}
		JSON(screen, &object)
	}
}
