// Package request says how a dialect's requests are read, written and addressed, and holds what the dialects share in that.
package request

import (
	"net/http"
	"net/url"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Format is the request side of a dialect.
type Format struct {
	// ServesPath reports whether a URL's path is one at which the dialect asks a model for a reply.
	ServesPath func(path string) bool
	// Detect reports whether a body has the shape of one of the dialect's requests.
	Detect func(body payload.Value) bool
	// Read reads a body, which is a JSON object.
	Read func(body payload.Value) *stream.Request
	// Write returns the body of a request.
	Write func(*stream.Request) payload.JSON
	// Address sets the model and streaming in a body, or in its URL or header, and changes nothing else.
	Address func(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header)
	// KeyHeader names the header that carries the API key. "" stands for "Authorization: Bearer".
	KeyHeader string
}
