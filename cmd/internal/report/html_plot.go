package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// The plotting area, inside the view box of the template.
const plotLeft, plotRight, plotTop, plotBottom = 64.0, 940.0, 16.0, 156.0

// notableGap is the share of the axis from which a wait is marked, if it is also a second long.
const notableGap = 0.1

// A plot is output so far, over time or, where a stream has no times, over events.
type plot struct {
	Axis   string
	Top    string
	Ticks  []plotMark
	Lines  []plotLine
	Stalls []plotMark
	Marks  []plotMark
	Labels []plotMark
}

type plotLine struct{ Class, Path string }

type plotMark struct {
	X, Y, Width        float64
	Class, Text, Event string
}

func outputOf(c *diff.Chunk) (bytes int) {
	for _, p := range c.Parts {
		if p.Kind.IsOutput() {
			bytes += len(p.Text)
		}
	}
	return bytes
}

func newPlot(tracks []*diff.Track, marks map[int]stream.Severity, anchorOf func(int) string) *plot {
	if slices.ContainsFunc(tracks, func(t *diff.Track) bool { return len(t.Chunks) < 2 }) {
		return nil
	}
	timed := !slices.ContainsFunc(tracks, func(t *diff.Track) bool { return t.Timing == nil })
	along := func(i int, c *diff.Chunk) float64 {
		if timed {
			return float64(max(0, c.At))
		}
		return float64(i + 1)
	}
	right, top := 1.0, 1
	for _, t := range tracks {
		total := 0
		for i, c := range t.Chunks {
			total, right = total+outputOf(c), max(right, along(i, c))
		}
		top = max(top, total)
	}
	tenth := func(v float64) float64 { return float64(int(v*10)) / 10 }
	x := func(at float64) float64 { return tenth(plotLeft + at/right*(plotRight-plotLeft)) }
	y := func(bytes int) float64 { return tenth(plotBottom - float64(bytes)/float64(top)*(plotBottom-plotTop)) }

	p := &plot{Axis: "events", Top: term.Number(top) + " B"}
	for i := range 5 {
		at := right * float64(i) / 4
		if timed {
			p.Axis, p.Ticks = "time", append(p.Ticks, plotMark{X: x(at), Text: render.Duration(time.Duration(at))})
		} else {
			p.Ticks = append(p.Ticks, plotMark{X: x(float64(int(at))), Text: term.Number(int(at))})
		}
	}
	for n, t := range tracks {
		total, lastX, lastY, lastAt := 0, plotLeft, plotBottom, 0.0
		class := ""
		for i, c := range t.Chunks {
			total += outputOf(c)
			at := along(i, c)
			if wait := at - lastAt; timed && len(tracks) == 1 && i > 0 && wait >= max(notableGap*right, float64(time.Second)) {
				p.Stalls = append(p.Stalls, plotMark{X: x(lastAt), Width: tenth(x(at) - x(lastAt)), Text: "silent for " + render.Duration(time.Duration(wait))})
			}
			if kind := kindClass(c.Phase()); kind != class && (x(at) > lastX || class == "") {
				class = kind
				p.Lines = append(p.Lines, plotLine{fmt.Sprintf("%s series%d", kind, n%3), fmt.Sprintf("M%g %g", lastX, lastY)})
			}
			if x(at) >= lastX+1 || i == len(t.Chunks)-1 {
				lastX, lastY = x(at), y(total)
				p.Lines[len(p.Lines)-1].Path += fmt.Sprintf("H%gV%g", lastX, lastY)
			}
			if lastAt = at; marks[i] > 0 {
				p.Marks = append(p.Marks, plotMark{X: x(at), Y: y(total), Class: marks[i].String(), Text: fmt.Sprintf("%s on line %d", marks[i], c.Line), Event: anchorOf(i)})
			}
		}
		if len(tracks) > 1 {
			p.Labels = append(p.Labels, plotMark{X: lastX + 6, Y: lastY + 4, Text: render.InputName(n)})
		}
	}
	return p
}
