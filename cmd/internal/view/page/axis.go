package page

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

// Charts are placed in percent of their figure, so that they fit any width while their labels keep their size.

func percent(value float64) string { return strconv.FormatFloat(value, 'f', 2, 64) + "%" }

// box writes a rectangle.
func (w *writer) box(class string, x, y, width, height float64) {
	w.element("rect", "", "class", class,
		"x", percent(x), "y", percent(y), "width", percent(width), "height", percent(height))
}

// caption writes a chart's title, and what its tones stand for.
func (w *writer) caption(title string, keys []view.Key) {
	w.open("figcaption")
	w.element("b", title)
	for _, key := range keys {
		w.element("span", key.Name, "class", classes("key", string(key.Tone)))
	}
	w.close("figcaption")
}

// keysOf returns the keys of the tones that a chart uses.
func keysOf(keys []view.Key, used map[view.Tone]bool) []view.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key view.Key) bool { return !used[key.Tone] })
}

// maxTicks is how many steps of a horizontal axis have room for their labels on a phone.
const maxTicks = 5

// tick writes a label below a chart.
func (w *writer) tick(x float64, label string) {
	w.element("text", label, "x", percent(x), "y", "100%", "dy", "17", "text-anchor", "middle")
}

// roundStep returns 1, 2 or 5 times a power of ten, so that at most so many steps reach a value.
func roundStep(value, steps int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if value/step < steps || value == step*steps {
				return step
			}
		}
	}
}

// timeStep is like roundStep, in the largest unit that suits a length of time.
func timeStep(length time.Duration) time.Duration {
	unit := time.Millisecond
	for _, larger := range []time.Duration{time.Minute, time.Hour} {
		if length >= 2*larger {
			unit = larger
		}
	}
	return unit * time.Duration(roundStep(int(length/unit), maxTicks))
}

// timeLabel writes a round time without its zeros, such as 2m.
func timeLabel(at time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(at.String())
}
