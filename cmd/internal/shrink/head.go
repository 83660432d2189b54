package shrink

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

const (
	localBase        = "http://localhost/v1"
	placeholderModel = "m"
)

// reduceHeads leaves out the response's headers, and puts addresses that say nothing in place of the real ones.
func (s *shrinker) reduceHeads() {
	if !s.try(s.best.withEach(moveToLocalhost), sameAndQuiet(s.verdict)) {
		s.try(s.best.withEach(moveToProvider), sameAndQuiet(s.verdict))
	}
	usePublicHeader := func(e *exchange) {
		if e.status != 0 {
			e.header = e.publicHeader()
		}
	}
	if s.try(s.best.withEach(usePublicHeader), sameAndQuiet(s.verdict)) {
		return
	}
	for i := range s.best.exchanges {
		base := s.best.exchanges[i]
		// Headers are few and may be private, so this is not left to the bounded search.
		for _, name := range slices.Sorted(maps.Keys(base.header)) {
			e := s.best.exchanges[i]
			e.header = maps.Clone(e.header)
			delete(e.header, name)
			if value := base.publicHeader()[name]; value != "" { // whose absence is a finding too
				e.header[name] = value
			}
			s.try(s.best.with(i, e), shown)
		}
	}
}

func moveToLocalhost(e *exchange) { e.url = endpointAt(localBase, *e) }

// moveToProvider gives an exchange its provider's public address, for a finding that depends on who the server is.
func moveToProvider(e *exchange) {
	if base := publicBaseOf(*e); base != "" {
		e.url = endpointAt(base, *e)
	}
}

func publicBaseOf(e exchange) string {
	known, _ := provider.Named(e.provider)
	if strings.Contains(known.BaseURL, "{") { // it has one for each region
		return ""
	}
	return known.BaseURL
}

// endpointAt returns the URL at which an exchange's dialect is served under a base.
func endpointAt(base string, e exchange) string {
	d := e.carrier
	if d == nil {
		d = dialect.OfRequest(e.url, payload.JSON(e.request).Value())
	}
	address, err := url.Parse(base)
	if err != nil || d == nil || d.Requests == nil {
		return base
	}
	endpoint, _ := d.Requests.Address(*address, new(payload.Members), placeholderModel, true)
	return endpoint.String()
}

func isPublicURL(e exchange) bool {
	base := publicBaseOf(e)
	return e.url == endpointAt(localBase, e) || (base != "" && e.url == endpointAt(base, e))
}

// publicHeader returns the header that any server of the exchange's dialect would send.
func (e exchange) publicHeader() stream.Header {
	header := stream.Header{"content-type": "text/event-stream", "cache-control": "no-cache"}
	switch {
	case strings.HasPrefix(e.header["content-type"], "application/json"):
		header["content-type"] = "application/json"
	case e.carrier != nil && e.carrier.ContentType != "":
		header["content-type"] = e.carrier.ContentType
	}
	return header
}

// withPublicHead returns an exchange that keeps only the events.
func (e exchange) withPublicHead() exchange {
	e.method = http.MethodPost
	e.status = http.StatusOK
	e.header = e.publicHeader()
	e.ending = stream.Closed
	e.headWait = 0
	e.endWait = 0
	e.request = nil
	moveToLocalhost(&e)
	return e
}
