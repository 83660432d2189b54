package page

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

const (
	// A wait is marked if it lasts a second, and takes a tenth of the chart's width.
	notableWait  = time.Second
	notableShare = 0.1
	// minStep, in percent, thins out the points of a long stream.
	minStep      = 0.1
	dashPatterns = 3
)

// A chart shows the output so far, over time or, where a stream has no times, over events.
type chart struct {
	view.Plot
	length float64 // of the horizontal axis, in nanoseconds or events
	height int     // of the vertical axis, in bytes
}

func newChart(plot view.Plot) chart {
	c := chart{Plot: plot, length: 1, height: 1}
	for _, series := range plot.Series {
		for i, point := range series.Points {
			c.length = max(c.length, c.along(i, point))
		}
		c.height = max(c.height, outputOf(series))
		if plot.Timed {
			c.length = max(c.length, float64(series.End))
		}
	}
	return c
}

func outputOf(series view.Series) (bytes int) {
	for _, point := range series.Points {
		bytes += point.Output
	}
	return bytes
}

func (c chart) along(index int, point view.Point) float64 {
	if c.Timed {
		return float64(max(0, point.At))
	}
	return float64(index + 1)
}

func (c chart) x(along float64) float64 { return 100 * along / c.length }

func (c chart) y(bytes int) float64 { return 100 - 100*float64(bytes)/float64(c.height) }

func (w *writer) plot(plot view.Plot) {
	hasCourse := slices.ContainsFunc(plot.Series, func(s view.Series) bool { return len(s.Points) > 1 })
	if !plot.Timed && !hasCourse {
		return
	}
	c := newChart(plot)
	caption, class := "Output by event", "untimed"
	if plot.Timed {
		caption, class = "Output over time", "timed"
	}

	used := map[view.Tone]bool{}
	for _, series := range plot.Series {
		for _, point := range series.Points {
			used[point.Tone] = true
		}
	}
	keys := []view.Key{
		{Name: "reasoning", Tone: view.Reasoning},
		{Name: "text", Tone: view.Answer},
		{Name: "tool call", Tone: view.Call},
	}

	w.open("figure", "class", class)
	w.caption(caption, keysOf(keys, used))
	w.open("svg", "class", "chart", "role", "img", "aria-label", caption)
	if plot.Timed && len(plot.Series) == 1 {
		w.waits(c, plot.Series[0])
	}
	w.axes(c)
	for i, series := range plot.Series {
		w.series(c, series, i)
	}
	w.close("svg")
	w.close("figure")
}

func (w *writer) axes(c chart) {
	w.markup(`<line class="axis" y2="100%"/><line class="axis" y1="100%" x2="100%" y2="100%"/>`)
	w.element("text", term.Count(c.height, "byte"), "dy", "-6")
	if c.Timed {
		step := timeStep(time.Duration(c.length))
		for at := time.Duration(0); float64(at) <= c.length; at += step {
			w.tick(c.x(float64(at)), timeLabel(at))
		}
		return
	}
	step := roundStep(int(c.length), maxTicks)
	for events := 0; events <= int(c.length); events += step {
		w.tick(c.x(float64(events)), term.Number(events))
	}
}

// waits marks each long silence: before the first event, between two, and after the last.
func (w *writer) waits(c chart, series view.Series) {
	marked := 0
	mark := func(from, to time.Duration, format string) {
		wait := to - from
		if wait < notableWait || float64(wait) < notableShare*c.length {
			return
		}
		left := c.x(float64(from))
		right := c.x(float64(to))
		w.element("rect", "", "class", "wait", "x", percent(left), "width", percent(right-left), "height", "100%")

		// A label can be wider than its wait, so it points to the middle and has a line of its own.
		place := []string{"x", percent(left), "dx", "6"}
		if left+right > 100 {
			place = []string{"x", percent(right), "dx", "-6", "text-anchor", "end"}
		}
		marked++
		place = append(place, "y", strconv.Itoa(16*marked), "class", "waited")
		w.element("text", fmt.Sprintf(format, words.Duration(wait)), place...)
	}

	if len(series.Points) == 0 {
		mark(0, series.End, "no event in %s")
		return
	}
	mark(0, series.Points[0].At, "%s until the first event")
	last := series.Points[0].At
	for _, point := range series.Points[1:] {
		mark(last, point.At, "silent for %s")
		last = point.At
	}
	mark(last, series.End, "silent for %s, to the end")
}

// A stroke is a run of steps in one tone.
type stroke struct {
	tone view.Tone
	path []byte
}

func (c chart) strokes(series view.Series) []stroke {
	var strokes []stroke
	x, y := 0.0, 100.0
	total := 0
	tone := view.Protocol
	for i, point := range series.Points {
		total += point.Output
		if point.Output > 0 {
			tone = point.Tone
		}
		nextX := c.x(c.along(i, point))
		if nextX < x+minStep && i < len(series.Points)-1 {
			continue
		}
		if len(strokes) == 0 || strokes[len(strokes)-1].tone != tone {
			strokes = append(strokes, stroke{tone, fmt.Appendf(nil, "M%.1f %.1f", x, y)})
		}
		tone = view.Protocol
		x = nextX
		y = c.y(total)
		current := &strokes[len(strokes)-1]
		current.path = fmt.Appendf(current.path, "H%.1fV%.1f", x, y)
	}
	if c.Timed {
		untilEnd := fmt.Appendf(nil, "M%.1f %.1fH%.1f", x, y, max(x, c.x(float64(series.End))))
		strokes = append(strokes, stroke{view.Protocol, untilEnd})
	}
	return strokes
}

func (w *writer) series(c chart, series view.Series, number int) {
	dashes := "dashes" + strconv.Itoa(number%dashPatterns)
	w.open("svg", "viewBox", "0 0 100 100", "preserveAspectRatio", "none")
	for _, stroke := range c.strokes(series) {
		w.element("path", "", "class", classes("line", string(stroke.tone), dashes), "d", string(stroke.path))
	}
	w.close("svg")

	for _, severity := range []stream.Severity{stream.SeverityNote, stream.SeverityWarning, stream.SeverityError} {
		w.dots(c, series, severity) // in this order, so that none hides a worse one
	}
	if last := len(series.Points) - 1; last >= 0 && len(c.Series) > 1 {
		x := percent(c.x(c.along(last, series.Points[last])))
		y := percent(c.y(outputOf(series)))
		shift := strconv.Itoa(-12 * number) // Series may end at one point.
		w.element("text", series.Name, "class", "name", "x", x, "y", y, "dx", shift, "dy", "-6", "text-anchor", "end")
	}
}

// dots marks each event whose worst finding has a severity.
func (w *writer) dots(c chart, series view.Series, severity stream.Severity) {
	total := 0
	for i, point := range series.Points {
		total += point.Output
		if point.Chunk == nil || point.Chunk.Severity() != severity {
			continue
		}
		w.open("circle", "class", string(view.SeverityTone(severity)), "data-chunk", w.refer(point.Chunk),
			"cx", percent(c.x(c.along(i, point))), "cy", percent(c.y(total)), "r", "6")
		w.element("title", severity.String()+" at "+point.Chunk.Place)
		w.close("circle")
	}
}
