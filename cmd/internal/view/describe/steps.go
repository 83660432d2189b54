package describe

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxStepsNamed bounds the steps that a row names around its own.
const maxStepsNamed = 8

// Steps follows which of an application's steps are open while the parts of a reply are described in order.
// The zero value is ready to use.
type Steps struct {
	open []*stream.Part
}

// Begin describes the start of a step, after the names of the steps that it is in.
func (s *Steps) Begin(o Options, step *stream.Part) view.Row {
	s.EndedBefore(o, step.Position) // The names say as much as these rows would.
	row := o.Other(*step)
	for _, outer := range slices.Backward(s.open) {
		row.Text = view.Join(" › ", view.Data(excerpt.Shorten(outer.Name, maxName)).In(view.Faint), row.Text)
	}
	s.open = append(s.open, step)
	s.open = s.open[max(0, len(s.open)-maxStepsNamed):]
	return row
}

// EndedBefore describes the end of each step that has ended before a place, so that the output
// there does not read as a part of it.
func (s *Steps) EndedBefore(o Options, at stream.Position) []view.Row {
	var rows []view.Row
	for i, step := range slices.Backward(s.open) {
		end := step.End
		isBefore := cmp.Or(end.Line-at.Line, end.Event-at.Event, end.Column-at.Column) < 0
		if end.Line == 0 || !isBefore {
			continue
		}
		name := view.Data(excerpt.Shorten(step.Name, maxName)).In(view.Call)
		text := view.Join(" ", view.Words("of step").In(view.Faint), name)
		rows = append(rows, view.Row{Label: "end", Text: text.From(o.Recording.chunkAt(end))})
		s.open = slices.Delete(s.open, i, i+1)
	}
	return rows
}
