package validate

import (
	"fmt"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/provider"
)

var transportRules = []*stream.Rule{contentType, cacheControl, bodyUnfinished, stall, buffered}

var contentType = &stream.Rule{
	ID: "http-content-type", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasHead,
	Summary: "The content type of an SSE body is not text/event-stream",
	Advice:  "A browser's EventSource refuses it, and proxies that stream only this type buffer it.",
	Basis:   "HTML Standard 9.2.2",
}

var cacheControl = &stream.Rule{
	ID: "http-cache-control", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasHead,
	Summary: "Cache-Control lets a proxy hold the events",
	Advice:  "A proxy may store or recompress the body, and deliver it at the end. Send no-cache, no-transform. A header that is merely absent, as at OpenAI, is a note.",
	Basis:   "RFC 9111, section 5.2.2; LLMEU's streaming guide",
}

var bodyUnfinished = &stream.Rule{
	ID: "http-body-unfinished", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasHead,
	Summary: "The stream is whole, but its HTTP body never ends",
	Advice:  "Clients that read to the end of the body throw or hang after a good answer. End the response after the last event.",
	Basis:   "RFC 9112, section 8",
}

var stall = &stream.Rule{
	ID: "timing-stall", Severity: stream.SeverityWarning, Blame: stream.Server, Needs: stream.HasTimes,
	Summary: "The stream goes silent after output has begun",
	Advice:  "Proxies and clients with an idle timeout give up here. Send comments as keep-alives. A server that holds a tool call until it is whole does this.",
	Basis:   "A gap of 5 seconds or more that is also 10 times the median",
}

var buffered = &stream.Rule{
	ID: "timing-buffered", Severity: stream.SeverityWarning, Blame: stream.Proxy, Needs: stream.HasTimes | stream.HasSendTime,
	Summary: "The events arrive in bursts, not as they are made",
	Advice:  "Something between holds them. In nginx, turn off gzip and proxy_buffering for this route, or send X-Accel-Buffering: no.",
	Basis:   "20 or more events, 90% of the gaps under 1 ms, and the last half a second or more after the request",
}

func (r *review) checkHTTP() {
	x := r.Exchange
	if x.Status == 0 {
		return
	}
	if r.Complete && (x.Ending == stream.ServerHangUp || x.Ending == stream.TimedOut) {
		r.flag(bodyUnfinished, r.end(), "the body did not end properly after the last event: "+x.EndingDetail)
	}
	if len(x.Header) == 0 || !r.Framed {
		return
	}
	head := stream.Position{Line: max(1, x.HeadLine), Column: 1}
	if media, _, _ := strings.Cut(x.Header["content-type"], ";"); !strings.EqualFold(strings.TrimSpace(media), "text/event-stream") {
		r.flag(contentType, head, "the content type is "+excerpt.Quote(x.Header["content-type"])+", but the body is SSE")
	}

	known, _ := provider.Named(r.Provider)
	control := strings.ToLower(x.Header["cache-control"])
	says := func(directive string) bool { return strings.Contains(control, directive) }
	switch {
	case known.NoTransform && !says("no-transform"):
		r.flag(cacheControl, head, "Cache-Control lacks the no-transform that "+known.Name+" promises")
	case says("no-cache") || says("no-store") || says("max-age=0"):
	case says("public") || says("max-age") || says("s-maxage"):
		r.flag(cacheControl, head, "Cache-Control is "+excerpt.Quote(control)+", which lets a proxy store the stream")
	case !says("no-transform"):
		f := cacheControl.At(head, "no Cache-Control tells proxies to leave the stream alone")
		f.Severity = stream.SeverityNote
		r.add(f)
	}
}

const (
	leastStall       = 5 * time.Second
	stallOverMedian  = 10
	leastBurstEvents = 20
	burstGap         = time.Millisecond
	burstPercent     = 90
	leastHeld        = 500 * time.Millisecond
)

func (r *review) checkTiming() {
	if r.Timing == nil || len(r.Timing.Ticks) < 2 {
		return
	}
	ticks := r.Timing.Ticks
	quick, begun := 0, false
	var longest stream.Gap
	for i := 1; i < len(ticks); i++ {
		wait := ticks[i].At - ticks[i-1].At
		if wait < burstGap {
			quick++
		}
		if begun = begun || ticks[i-1].Kind.IsOutput(); begun && wait > longest.Wait {
			longest = stream.Gap{Wait: wait, Line: ticks[i].Line}
		}
	}

	gaps, last := len(ticks)-1, ticks[len(ticks)-1].At
	if r.Timing.FromRequest && len(ticks) >= leastBurstEvents && 100*quick >= burstPercent*gaps && last >= leastHeld {
		message := fmt.Sprintf("%d of %d gaps are under 1 ms, yet the last event came %s after the request", quick, gaps, last.Round(time.Millisecond))
		if coding := r.Exchange.Header["content-encoding"]; coding != "" {
			message += "; the body is compressed with " + coding
		}
		r.flag(buffered, stream.Position{Line: ticks[0].Line, Column: 1}, message)
	} else if longest.Wait >= leastStall {
		if median, _ := r.Timing.GapPercentiles(); longest.Wait >= stallOverMedian*median {
			r.flag(stall, stream.Position{Line: longest.Line, Column: 1}, "no event came for "+longest.Wait.Round(100*time.Millisecond).String()+" before this one")
		}
	}
}
