package diffcmd

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// maxPlottedPayloads is the length of a stream up to which each point of its plot leads to a payload.
const maxPlottedPayloads = 300

// timingBlocks shows the times of the sides, if any has them, and when their output arrived.
func timingBlocks(sides []side, o Options) []view.Block {
	timed := slices.DeleteFunc(slices.Clone(sides), func(s side) bool { return s.track.Timing == nil })
	if len(timed) == 0 {
		if !o.Page {
			return nil
		}
		return []view.Block{plotOf(sides, o)}
	}
	table := newSideTable("timing", sides, o)
	measures := make([][]words.Measure, len(sides))
	for column, s := range sides {
		measures[column] = words.Measures(s.track.Stream)
	}
	for i, measure := range measures[0] {
		table.add(measure.Name, 0, func(column int) view.Text {
			if measures[column][i].Value == "unknown" {
				return nil
			}
			return view.Words(measures[column][i].Value)
		})
	}
	return []view.Block{view.Gap{}, table.Table, view.Gap{}, plotOf(timed, o)}
}

// plotOf plots sides that all have times, or all have none.
func plotOf(sides []side, o Options) view.Plot {
	plot := view.Plot{Timed: sides[0].track.Timing != nil}
	for _, s := range sides {
		series := view.Series{Name: s.Letter}
		if plot.Timed {
			series.End = s.track.Timing.Total
		}
		for _, chunk := range s.track.Chunks {
			point := view.Point{
				At:     max(0, s.track.Arrival(chunk)),
				Output: outputBytes(chunk),
				Tone:   view.DeltaTone(chunk.Phase()),
			}
			if len(s.track.Chunks) <= maxPlottedPayloads {
				point.Chunk = s.panelChunk(chunk, o)
			}
			series.Points = append(series.Points, point)
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}
