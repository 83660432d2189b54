package validate

import (
	"fmt"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

var timingRules = []*stream.Rule{stall, buffered}

var stall = &stream.Rule{
	ID:       "timing-stall",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasTimes,
	Summary:  "The stream goes silent for a long time",
	Advice: "Send SSE comments as keep-alives while there is no output, or proxies and clients with an idle timeout " +
		"give up. A common cause is a server that holds back a tool call until it is complete.",
	Basis: "A silence of 10 times the median gap that lasts 5 seconds once output has begun, " +
		"or that ends in a timeout",
	ExplainedBy: []*stream.Rule{buffered},
}

var buffered = &stream.Rule{
	ID:       "timing-buffered",
	Severity: stream.SeverityWarning,
	Blame:    stream.Proxy,
	Needs:    stream.HasTimes | stream.HasSendTime,
	Summary:  "The events arrive in bursts, not as they are made",
	Advice: "Turn off buffering and compression in the proxy between you and the server. " +
		"In nginx, turn off gzip and proxy_buffering for this route, or have the server send X-Accel-Buffering: no. " +
		"If there is no proxy, the server makes the whole answer before it sends any of it.",
	Basis: "20 or more events, 90% of the gaps under 1 ms, and the last half a second or more after the request",
}

// What counts as a stall.
const (
	minStall        = 5 * time.Second
	stallOverMedian = 10
)

// What counts as buffering.
const (
	minBurstEvents = 20
	burstGap       = time.Millisecond
	burstPercent   = 90
	minHeld        = 500 * time.Millisecond
)

func (r *review) checkTiming() {
	if r.Timing == nil {
		return
	}
	r.checkBuffering()
	r.checkLastSilence()
	r.checkLongestGap()
}

func (r *review) checkBuffering() {
	ticks := r.Timing.Ticks
	if !r.Timing.FromRequest || len(ticks) < minBurstEvents {
		return
	}
	gaps := len(ticks) - 1
	shortGaps := 0
	for i := range gaps {
		if ticks[i+1].At-ticks[i].At < burstGap {
			shortGaps++
		}
	}
	last := ticks[gaps].At
	if 100*shortGaps < burstPercent*gaps || last < minHeld {
		return
	}
	message := fmt.Sprintf("%d of %d gaps are under 1 ms, yet the last event came %s after the request",
		shortGaps, gaps, last.Round(time.Millisecond))
	if coding := r.Exchange.Header["content-encoding"]; coding != "" {
		message += "; the body is compressed with " + coding
	}
	r.flag(buffered, ticks[0].Position, message)
}

// checkLongestGap checks the waits between events. A wait before any output is the model's time to first token.
func (r *review) checkLongestGap() {
	ticks := r.Timing.Ticks
	var longest stream.Gap
	outputHasBegun := false
	for i := 1; i < len(ticks); i++ {
		outputHasBegun = outputHasBegun || ticks[i-1].Kind.IsOutput()
		wait := ticks[i].At - ticks[i-1].At
		if outputHasBegun && wait > longest.Wait {
			longest = stream.Gap{Position: ticks[i].Position, Wait: wait}
		}
	}
	if longest.Wait >= minStall && r.isUnusualWait(longest.Wait) {
		r.flag(stall, longest.Position, "no event came for "+roundedWait(longest.Wait)+" before this one")
	}
}

// checkLastSilence checks the wait for an event that never came.
func (r *review) checkLastSilence() {
	ticks := r.Timing.Ticks
	if r.Complete || !r.Timing.EndsInSilence || len(ticks) == 0 {
		return
	}
	last := ticks[len(ticks)-1]
	silence := r.Timing.Total - last.At
	timedOut := r.Exchange.Ending == stream.TimedOut
	if silence <= 0 || (silence < minStall && !timedOut) || !r.isUnusualWait(silence) {
		return
	}
	ending := "the connection closed"
	if timedOut {
		ending = "the stream timed out"
	}
	r.flag(stall, last.Position, "no event came for "+roundedWait(silence)+" after this one, and then "+ending)
}

// isUnusualWait tells a stall from the pace of a slow stream.
func (r *review) isUnusualWait(wait time.Duration) bool {
	median, _ := r.Timing.GapPercentiles()
	return wait >= stallOverMedian*median
}

func roundedWait(wait time.Duration) string {
	if wait < time.Second {
		return wait.Round(time.Millisecond).String()
	}
	return wait.Round(100 * time.Millisecond).String()
}
