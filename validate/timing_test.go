package validate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// timed returns a complete stream whose events of output come after the given waits.
func timed(waits []time.Duration) *stream.Stream {
	timing := &stream.Timing{FromRequest: true}
	for _, wait := range waits {
		timing.Total += wait
		timing.Ticks = append(timing.Ticks, stream.Tick{At: timing.Total, Kind: stream.Content})
	}
	return &stream.Stream{Complete: true, Timing: timing, Evidence: stream.HasTimes | stream.HasSendTime}
}

func TestStallsAndBursts(t *testing.T) {
	const ms, second = time.Millisecond, time.Second
	const stall, buffered = "warning timing-stall", "warning timing-buffered"
	steady := func(gap time.Duration, last ...time.Duration) []time.Duration {
		return append(slices.Repeat([]time.Duration{gap}, 9), last...)
	}
	burst := func(first time.Duration, events int) []time.Duration {
		return append([]time.Duration{first}, make([]time.Duration, events-1)...)
	}
	for _, test := range []struct {
		name, want string
		waits      []time.Duration
	}{
		{"five seconds", stall, steady(10*ms, 5*second)},
		{"just under", "", steady(10*ms, 5*second-1)},
		{"ten times a slow pace", stall, steady(second, 10*second)},
		{"the pace of a slow stream", "", steady(second, 10*second-1)},
		{"the wait for the first token", "", append([]time.Duration{time.Minute}, steady(10*ms)...)},
		{"a late burst", buffered, burst(500*ms, 20)},
		{"a quick reply", "", burst(499*ms, 20)},
		{"a short reply", "", burst(second, 19)},
	} {
		if got := graded(new(validate.Checker).Check(timed(test.waits))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAShortSilenceIsAStallOnlyIfItEndsInATimeout(t *testing.T) {
	for ending, want := range map[stream.Ending]string{
		stream.TimedOut: "warning timing-stall", stream.ServerHangUp: "",
	} {
		s := timed(slices.Repeat([]time.Duration{time.Millisecond}, 5))
		s.Complete = false
		s.Exchange = &stream.Exchange{Ending: ending}
		s.Timing.EndsInSilence = true
		s.Timing.Total += time.Second
		if got := graded(new(validate.Checker).Check(s)); got != want {
			t.Errorf("%s: got %q, want %q", ending, got, want)
		}
	}
}
