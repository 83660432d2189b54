package stats_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/inspect/stream"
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

func TestIntervals(t *testing.T) {
	for rate, want := range map[stats.Rate]string{
		{Count: 81, Of: 263}: "0.2553 0.3662",
		{Count: 15, Of: 148}: "0.0624 0.1605",
		{Count: 0, Of: 20}:   "0.0000 0.1611",
		{Count: 1, Of: 29}:   "0.0061 0.1718",
		{Count: 20, Of: 20}:  "0.8389 1.0000",
	} {
		low, high := rate.Interval()
		if got := fmt.Sprintf("%.4f %.4f", low, high); got != want {
			t.Errorf("%s: got %s, not %s", rate.Fraction(), got, want)
		}
	}
}

func TestRatesDifferAtFivePercent(t *testing.T) {
	for _, test := range []struct {
		a, b stats.Rate
		want bool
	}{
		{stats.Rate{Count: 0, Of: 12}, stats.Rate{Count: 4, Of: 12}, false}, // p = 0.093
		{stats.Rate{Count: 0, Of: 12}, stats.Rate{Count: 5, Of: 12}, true},  // p = 0.037, and the intervals overlap
		{stats.Rate{Count: 3, Of: 3}, stats.Rate{Count: 0, Of: 3}, false},   // p = 0.1
		{stats.Rate{Count: 0, Of: 900}, stats.Rate{Count: 0, Of: 1}, false},
		{stats.Rate{Count: 1000, Of: 100_000}, stats.Rate{Count: 1200, Of: 100_000}, true},
	} {
		if test.a.Differs(test.b) != test.want || test.b.Differs(test.a) != test.want {
			t.Errorf("%s against %s: want %t", test.a.Fraction(), test.b.Fraction(), test.want)
		}
	}
}

func TestGroupsPastTheLimitAreKeptTogether(t *testing.T) {
	options := stats.Options{By: stats.By{"source"}}
	all := stats.NewTotals(options)
	for i := range stats.MaxGroups + 7 {
		s := &stream.Stream{Source: fmt.Sprint(i), Status: stream.StatusComplete, Exchange: new(stream.Exchange)}
		all.Add(stats.Sample{Stream: s})
	}
	groups := all.Groups()
	if len(groups) != stats.MaxGroups+1 || groups[0].Values[0] != stats.Other || groups[0].Streams != 7 {
		t.Errorf("there are %d groups, and the largest is %v with %d", len(groups), groups[0].Values, groups[0].Streams)
	}
}
