package stats_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/stats"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var d stats.Distribution
	for value := 1; value <= 10_000; value++ {
		d.Add(float64(value))
	}
	for _, percent := range []int{1, 50, 95, 99, 100} {
		if got, want := d.Percentile(percent), float64(100*percent); math.Abs(got-want) > want/100 {
			t.Errorf("p%d is %v, not %v", percent, got, want)
		}
	}
}

func TestATallyIsBounded(t *testing.T) {
	tally := stats.Tally{}
	for i := range 3 * stats.MaxNames {
		tally.Add(fmt.Sprint(i), 1)
	}
	if len(tally) != stats.MaxNames+1 || tally[stats.Other] != 2*stats.MaxNames {
		t.Errorf("there are %d names, and %d others", len(tally), tally[stats.Other])
	}
}
