package page

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// openLink begins a part of a chart that leads to a place. The text of the page has the same links for a keyboard.
func (w *writer) openLink(target view.Anchor, detail string) {
	href := ""
	if target != "" {
		href = "#" + string(target)
	}
	w.open("a", "href", href, "tabindex", "-1", "aria-label", detail)
}

// closeChart ends a chart with the tooltip in which the script says what is under the pointer.
func (w *writer) closeChart() {
	w.close("svg")
	w.element("small", "", "class", "tooltip")
	w.close("figure")
}

func (w *writer) barChart(chart view.BarChart) {
	const minSlots, maxLabels = 6, 12
	height := 1
	for _, bar := range chart.Bars {
		total := 0
		for _, layer := range bar.Layers {
			total += layer
		}
		height = max(height, total)
	}
	y := func(value int) float64 { return 100 - 100*float64(min(value, height))/float64(height) }
	slot := 100 / float64(max(len(chart.Bars), minSlots))

	keys := chart.Keys
	if slices.ContainsFunc(chart.Bars, func(bar view.Bar) bool { return bar.Line >= 0 }) {
		keys = append(slices.Clip(keys), view.Key{Name: chart.LineName, Tone: "level"})
	}
	w.open("figure", "class", "picture")
	w.caption(chart.Title, keys)
	w.open("svg", "class", "chart bars", "role", "group", "aria-label", chart.Title)
	for value := 0; value <= height; value += roundStep(height, 6) {
		w.element("line", "", "class", "axis", "x2", "100%", "y1", percent(y(value)), "y2", percent(y(value)))
		w.element("text", words.Compact(value), "x", "-8", "y", percent(y(value)), "dy", "4", "text-anchor", "end")
	}
	for i, bar := range chart.Bars {
		left := slot * float64(i)
		middle := percent(left + slot/2)
		w.openLink(bar.Target, bar.Detail)
		w.box("slot", left, 0, slot, 100)
		top := 0
		for layer, value := range bar.Layers {
			if value > 0 {
				w.box(string(chart.Keys[layer].Tone), left+slot*0.12, y(top+value), slot*0.76, y(top)-y(top+value))
			}
			top += value
		}
		above := []string{"x", middle, "y", percent(y(top)), "dy", "-6", "text-anchor", "middle"}
		switch {
		case bar.Tone != view.Plain:
			w.element("text", view.Verdict{Tone: bar.Tone}.Mark(), append(above, "class", "flag "+string(bar.Tone))...)
		case len(bar.Layers) == 0:
			w.element("text", "?", above...)
		}
		if (i+1)%roundStep(len(chart.Bars), maxLabels) == 0 {
			w.tick(left+slot/2, bar.Label)
		}
		w.close("a")
	}
	w.open("svg", "viewBox", "0 0 100 100", "preserveAspectRatio", "none")
	w.element("path", "", "class", "line level", "d", stepLine(chart.Bars, slot, y))
	w.close("svg")
	w.closeChart()
}

// stepLine returns the path of a chart's line. It has a gap at each bar for which its height is unknown.
func stepLine(bars []view.Bar, slot float64, y func(int) float64) string {
	var path []byte
	for i, bar := range bars {
		left := slot * float64(i)
		switch {
		case bar.Line < 0:
		case i > 0 && bars[i-1].Line >= 0:
			path = fmt.Appendf(path, "V%.2fH%.2f", y(bar.Line), left+slot)
		default:
			path = fmt.Appendf(path, "M%.2f %.2fH%.2f", left, y(bar.Line), left+slot)
		}
	}
	return string(path)
}

// A timeScale places times in percent. It shortens idle spans that would leave no room for the rest.
type timeScale struct {
	cuts    []view.TimeSpan
	maxIdle time.Duration
	end     time.Duration
	length  time.Duration // to the end, with the cuts shortened
}

func scaleOf(spans []view.TimeSpan) timeScale {
	var busy, end time.Duration
	for _, span := range spans {
		end = max(end, span.End)
		if !span.Idle {
			busy += span.End - span.Start
		}
	}
	scale := timeScale{maxIdle: max(30*time.Second, busy/4), end: end}
	for _, span := range spans {
		if span.Idle && span.End-span.Start > 2*scale.maxIdle {
			scale.cuts = append(scale.cuts, span)
		}
	}
	scale.length = max(1, scale.shortened(end))
	return scale
}

func (s timeScale) shortened(at time.Duration) time.Duration {
	shown := at
	for _, cut := range s.cuts {
		within := min(max(at, cut.Start), cut.End) - cut.Start
		shown -= time.Duration(float64(within) * (1 - float64(s.maxIdle)/float64(cut.End-cut.Start)))
	}
	return shown
}

func (s timeScale) x(at time.Duration) float64 {
	return 100 * float64(s.shortened(at)) / float64(s.length)
}

// ticks returns round times, evenly spaced but for the cuts, in which there are none.
func (s timeScale) ticks() []time.Duration {
	var ticks []time.Duration
	step := timeStep(s.length)
	for at := time.Duration(0); at <= s.end; at += step {
		cut := slices.IndexFunc(s.cuts, func(cut view.TimeSpan) bool { return cut.Start < at && at < cut.End })
		if cut < 0 {
			ticks = append(ticks, at)
		} else {
			at += (s.cuts[cut].End - at - 1).Truncate(step)
		}
	}
	return ticks
}

func (w *writer) timeline(chart view.Timeline) {
	const minWidth, labelPerCharacter = 0.15, 0.9 // in percent
	scale := scaleOf(chart.Spans)
	lane := 100 / float64(len(chart.Lanes))

	w.open("figure", "class", "picture")
	used := map[view.Tone]bool{}
	for _, span := range chart.Spans {
		used[span.Tone] = true
	}
	w.caption(chart.Title, keysOf(chart.Keys, used))
	w.open("svg", "class", "chart lanes", "height", strconv.Itoa(32*len(chart.Lanes)),
		"role", "group", "aria-label", chart.Title)
	for i, name := range chart.Lanes {
		w.box("track", 0, lane*(float64(i)+0.1), 100, lane*0.8)
		w.element("text", name, "x", "-8", "y", percent(lane*(float64(i)+0.5)), "dy", "4", "text-anchor", "end")
	}
	for _, span := range chart.Spans {
		left := scale.x(span.Start)
		width := max(minWidth, scale.x(span.End)-left)
		class, label := string(span.Tone), span.Label
		if slices.Contains(scale.cuts, span) {
			class = classes(class, "cut")
			label = fmt.Sprintf("⋯ %s, not to scale ⋯", words.Duration(span.End-span.Start))
		}
		top := lane * (float64(span.Lane) + 0.1)
		w.openLink(span.Target, span.Detail)
		w.box(class, left, top, width, lane*0.8)
		if label != "" && width > labelPerCharacter*float64(term.Width(label)) {
			// An inner svg clips the label to its span.
			w.open("svg", "class", "label", "x", percent(left), "y", percent(top),
				"width", percent(width), "height", percent(lane*0.8))
			w.element("text", label, "x", "4", "y", "50%", "dy", "4")
			w.close("svg")
		}
		w.close("a")
	}
	for _, at := range scale.ticks() {
		w.tick(scale.x(at), timeLabel(at))
	}
	w.closeChart()
}
