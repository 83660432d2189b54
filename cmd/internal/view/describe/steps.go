package describe

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxStepsNamed bounds the steps that a row names around its own.
const maxStepsNamed = 8

// Steps follows which of an application's steps are open while the parts of a reply are described in order.
// The zero value is ready to use.
type Steps struct {
	open  []openStep
	begun int
}

type openStep struct {
	*stream.Part
	name view.Text // its own, or else its number
}

// Begin describes the start of a step, after the names of the steps that it is in.
func (s *Steps) Begin(o Options, step *stream.Part) view.Row {
	s.EndedBefore(o, step.Position) // The names say as much as these rows would.
	s.begun++
	name := view.Data(cmp.Or(excerpt.Shorten(step.Name, maxName), strconv.Itoa(s.begun)))

	var path []view.Text
	for _, outer := range s.open {
		path = append(path, outer.name.In(view.Faint))
	}
	path = append(path, name.In(view.Call).From(o.Recording.chunkAt(step.Position)))
	s.open = append(s.open, openStep{step, name})
	s.open = s.open[max(0, len(s.open)-maxStepsNamed):]
	return o.valueRow("step", view.Join(" › ", path...), briefJSON(*step), 2)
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
		name := step.name.In(view.Call).From(o.Recording.chunkAt(end))
		rows = append(rows, view.Row{Label: "end", Text: view.Join(" ", view.Words("of step").In(view.Faint), name)})
		s.open = slices.Delete(s.open, i, i+1)
	}
	return rows
}
