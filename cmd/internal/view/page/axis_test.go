package page

import (
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

func TestTicksAreRoundAndAvoidAWaitThatIsNotToScale(t *testing.T) {
	const s = time.Second
	for want, spans := range map[string][]view.TimeSpan{
		"0s":                            {{}},
		"0s 200ms 400ms 600ms 800ms 1s": {{End: s}},
		"0s 5s 10s 15s 20s":             {{End: 23 * s}},
		"0s 2m 4m 6m":                   {{End: 7 * time.Minute}},
		"0s 20s 1h 1h0m20s": {
			{End: 20 * s}, {Start: 20 * s, End: 3600 * s, Idle: true}, {Start: 3600 * s, End: 3630 * s},
		},
	} {
		var labels []string
		for _, at := range scaleOf(spans).ticks() {
			labels = append(labels, timeLabel(at))
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLineOfAChartHasAGapWhereItIsUnknown(t *testing.T) {
	bars := []view.Bar{{Line: 0}, {Line: 40}, {Line: -1}, {Line: 70}}
	got := stepLine(bars, 25, func(value int) float64 { return float64(100 - value) })
	if want := "M0.00 100.00H25.00V60.00H50.00M75.00 30.00H100.00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
