package shrink

import (
	"bytes"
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
	placeholderModel = "model"
)

// reduceHeads leaves out the response's headers, and puts addresses that say nothing in place of the real ones.
func (s *shrinker) reduceHeads() {
	if !s.try(s.best.withEach(moveToLocalhost), noNoisier(s.verdict)) {
		s.try(s.best.withEach(moveToProvider), noNoisier(s.verdict))
	}
	for i := range s.best.exchanges {
		base := s.best.exchanges[i]
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(base.header)), func(name string) bool {
			return name == "content-type" || name == "cache-control" // whose absence is a finding too
		})
		// Headers are few and may be private, so this is not left to the bounded search.
		for _, name := range names {
			e := s.best.exchanges[i]
			e.header = maps.Clone(e.header)
			delete(e.header, name)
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

func isPublicHeader(name, value string) bool {
	switch name {
	case "content-type", "content-encoding", "cache-control", "transfer-encoding":
		return isProtocolName(value)
	}
	return false
}

// withPublicHead returns an exchange that keeps only the events.
func (e exchange) withPublicHead() exchange {
	made := exchange{
		carrier: e.carrier,
		method:  http.MethodPost,
		status:  http.StatusOK,
		header:  stream.Header{"content-type": "text/event-stream", "cache-control": "no-cache"},
		events:  e.events,
		ending:  stream.Closed,
	}
	if e.carrier != nil && e.carrier.ContentType != "" {
		made.header["content-type"] = e.carrier.ContentType
	}
	moveToLocalhost(&made)
	return made
}

// changePayload returns an event with a change made to its text. A binary frame gets new lengths and checksums.
func (e exchange) changePayload(wire []byte, change func([]byte) []byte) []byte {
	if e.isBinary {
		return e.carrier.Binary.Rewrite(wire, bytes.Clone, change)
	}
	return change(wire)
}
