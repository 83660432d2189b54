package page

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// caption writes a chart's title, and what its tones stand for.
func (w *writer) caption(title string, keys []view.Key) {
	w.open("figcaption")
	w.element("b", title)
	for _, key := range keys {
		w.element("span", key.Name, "class", classes("key", string(key.Tone)))
	}
	w.close("figcaption")
}

// openLink begins a part of a chart that leads to a place. The text of the page has the same links for a keyboard.
func (w *writer) openLink(target view.Anchor, detail string) {
	w.open("a", "href", "#"+string(target), "tabindex", "-1", "aria-label", detail)
}

// closeChart ends a chart with a line in which the script says what is under the pointer.
func (w *writer) closeChart() {
	w.close("svg")
	w.element("small", "Point for the figures; click to go to the turn.", "class", "readout")
	w.close("figure")
}

// box writes a rectangle, placed in percent of its chart.
func (w *writer) box(class string, x, y, width, height float64) {
	w.element("rect", "", "class", class,
		"x", percent(x), "y", percent(y), "width", percent(width), "height", percent(height))
}

// roundStep returns 1, 2 or 5 times a power of ten, so that about so many steps reach a value.
func roundStep(value, steps int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if step*steps >= value {
				return step
			}
		}
	}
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
		if bar.Line >= 0 {
			level := percent(y(bar.Line))
			w.element("line", "", "class", "level", "x1", percent(left), "x2", percent(left+slot),
				"y1", level, "y2", level)
		}
		above := []string{"x", middle, "y", percent(y(top)), "dy", "-6", "text-anchor", "middle"}
		switch {
		case bar.Tone != view.Plain:
			w.element("text", view.Verdict{Tone: bar.Tone}.Mark(), append(above, "class", "flag "+string(bar.Tone))...)
		case len(bar.Layers) == 0:
			w.element("text", "?", above...)
		}
		if (i+1)%roundStep(len(chart.Bars), maxLabels) == 0 {
			w.element("text", bar.Label, "x", middle, "y", "100%", "dy", "17", "text-anchor", "middle")
		}
		w.close("a")
	}
	w.closeChart()
}

// A timeScale places times in percent. It shortens idle spans that would leave no room for the rest.
type timeScale struct {
	cuts    []view.TimeSpan
	maxIdle time.Duration
	length  time.Duration
}

func scaleOf(spans []view.TimeSpan) timeScale {
	var busy, end time.Duration
	for _, span := range spans {
		end = max(end, span.End)
		if !span.Idle {
			busy += span.End - span.Start
		}
	}
	scale := timeScale{maxIdle: max(30*time.Second, busy/4)}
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

// timeAt is the inverse of x.
func (s timeScale) timeAt(x float64) time.Duration {
	milliseconds := sort.Search(math.MaxInt32, func(n int) bool { return s.x(time.Duration(n)*time.Millisecond) >= x })
	return time.Duration(milliseconds) * time.Millisecond
}

func (w *writer) timeline(chart view.Timeline) {
	const minWidth, labelPerCharacter = 0.15, 0.9 // in percent
	scale := scaleOf(chart.Spans)
	lane := 100 / float64(len(chart.Lanes))

	w.open("figure", "class", "picture")
	w.caption(chart.Title, chart.Keys)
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
			// An inner svg clips the label on a narrow screen.
			w.open("svg", "class", "label", "x", percent(left), "y", percent(top),
				"width", percent(width), "height", percent(lane*0.8))
			w.element("text", label, "x", "4", "y", "50%", "dy", "4")
			w.close("svg")
		}
		w.close("a")
	}
	for i, anchor := range []string{"start", "middle", "end"} {
		x := 50 * float64(i)
		w.element("text", words.Duration(scale.timeAt(x)),
			"x", percent(x), "y", "100%", "dy", "17", "text-anchor", anchor)
	}
	w.closeChart()
}
