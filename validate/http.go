package validate

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/provider"
)

var httpRules = []*stream.Rule{contentType, cacheControl, bodyUnfinished}

var contentType = &stream.Rule{
	ID:       "http-content-type",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasHead,
	Summary:  "The content type does not fit the body",
	Advice: "Send Content-Type: text/event-stream with a stream, and application/json with an error. " +
		"A browser's EventSource refuses a stream of any other type, and some proxies buffer it.",
	Basis: "HTML Standard 9.2.2",
}

var cacheControl = &stream.Rule{
	ID:       "http-cache-control",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasHead,
	Summary:  "Cache-Control lets a proxy hold back the events",
	Advice: "Send Cache-Control: no-cache, no-transform. Otherwise a proxy may store or recompress the body, " +
		"and deliver it all at the end. A header that is merely absent, as at OpenAI, is a note.",
	Basis: "RFC 9111, section 5.2.2; LLMEU's streaming guide",
}

var bodyUnfinished = &stream.Rule{
	ID:       "http-body-unfinished",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasHead,
	Summary:  "The stream is complete, but its HTTP body never ends",
	Advice: "End the response after the last event. " +
		"Clients that read to the end of the body throw or hang after a good answer.",
	Basis: "RFC 9112, section 8",
}

func (r *review) checkHTTP() {
	x := r.Exchange
	if x.Status == 0 {
		return
	}
	if r.Complete && (x.Ending == stream.ServerHangUp || x.Ending == stream.TimedOut) {
		r.flag(bodyUnfinished, r.end(), "the body did not end properly after the last event: "+x.EndingDetail)
	}
	if len(x.Header) > 0 && r.Framed {
		r.checkContentType()
		r.checkCacheControl()
	}
}

func (r *review) checkContentType() {
	sent := r.Exchange.Header["content-type"]
	if !isEventStream(sent) {
		message := "the content type is " + excerpt.Quote(sent) + ", but the body is SSE"
		r.flag(contentType, startOfLine(r.Exchange.HeadLine), message)
	}
}

func isEventStream(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "text/event-stream")
}

func (r *review) checkCacheControl() {
	head := startOfLine(r.Exchange.HeadLine)
	control := strings.ToLower(r.Exchange.Header["cache-control"])
	says := func(directive string) bool { return strings.Contains(control, directive) }
	forbidsStoring := says("no-cache") || says("no-store") || says("max-age=0")
	invitesStoring := says("public") || says("max-age") || says("s-maxage")

	known, _ := provider.Named(r.Provider)
	switch {
	case known.NoTransform && !says("no-transform"):
		r.flag(cacheControl, head, "Cache-Control lacks the no-transform that "+known.Name+" promises")
	case forbidsStoring:
		return
	case invitesStoring:
		r.flag(cacheControl, head, "Cache-Control is "+excerpt.Quote(control)+", which lets a proxy store the stream")
	case !says("no-transform"):
		f := cacheControl.At(head, "no Cache-Control tells proxies to leave the stream alone")
		f.Severity = stream.SeverityNote
		r.add(f)
	}
}
