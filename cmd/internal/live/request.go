// Package live sends requests, and reads and records their responses as they arrive.
package live

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/request"
)

// The headers that are sent unless the user says otherwise.
const (
	userAgent      = "ssescope"
	acceptEncoding = "gzip" // as SDKs do, since compression is what makes proxies buffer
)

// A Template is what the user has said of every request, in curl's terms.
type Template struct {
	Method  string
	Headers []string // "Name: value"; "Name:" removes one, and "Name;" sends it empty
	Body    []byte
	IsJSON  bool   // as with curl's --json, which also sets Accept
	Prompt  string // stands in for a body

	// recorded is the request that is being sent again, if there is one.
	recorded *stream.Exchange
}

// A Request is ready to send.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte

	// fromEnvironment holds, for each header with a key from the environment, its value as a shell would write it.
	fromEnvironment map[string]string
	// missingKey is set if the request can be shown, but not sent.
	missingKey error
}

// MissingKey returns the reason why the request can be shown but not sent, or nil.
func (r *Request) MissingKey() error { return r.missingKey }

// ToURL makes a request to a plain URL, which gets no key from the environment.
func (t Template) ToURL(address string) (*Request, error) {
	target, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	switch {
	case t.Prompt != "":
		return t.promptTo(target)
	case t.recorded != nil:
		return t.resendTo(target)
	}
	return t.request(target, t.Body, http.Header{})
}

// promptTo writes the prompt in the dialect that the URL's path shows, or else in the commonest.
func (t Template) promptTo(target *url.URL) (*Request, error) {
	d := dialect.OfRequest(target.String(), payload.Value{})
	if d == nil {
		d = dialect.All()[0]
	}
	body, err := t.bodyFor(d)
	if err != nil {
		return nil, err
	}
	_, header := d.Requests.Address(*target, body, "", true) // the URL is complete, and no model is named
	body.DropEmpty()
	return t.request(target, body.JSON(), header)
}

// ToBase makes a request to the endpoint of a dialect under a base URL, with no key from the environment.
// It sets the model and streaming, and changes nothing else.
func (t Template) ToBase(base *url.URL, d *assemble.Dialect, model string, streamed bool) (*Request, error) {
	body, err := t.bodyFor(d)
	if err != nil {
		return nil, err
	}
	target, header := d.Requests.Address(*base, body, model, streamed)
	return t.request(&target, body.JSON(), header)
}

// bodyFor returns the body as an object, to which a model can be added.
func (t Template) bodyFor(d *assemble.Dialect) (*payload.Members, error) {
	if d == nil || d.Requests == nil {
		return nil, errors.New("ssescope cannot write requests in this dialect")
	}
	if t.Prompt != "" {
		return d.Requests.Write(request.Prompt(t.Prompt))
	}
	if t.Body == nil {
		return nil, errors.New("there is nothing to send; add --prompt TEXT or -d @request.json")
	}
	v, syntax := payload.Parse(t.Body)
	if syntax != nil {
		return nil, fmt.Errorf("the request body is not JSON, at byte %d: %w", syntax.Offset, syntax)
	}
	if v.Kind() != payload.Object {
		return nil, errors.New("the request body is not a JSON object")
	}
	return payload.MembersOf(v), t.checkRecordedIsIn(d)
}

// ParseURL parses an http or https URL, and keeps its credentials out of the error.
func ParseURL(address string) (*url.URL, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || (target.Scheme != "http" && target.Scheme != "https") {
		return nil, fmt.Errorf("%q is not an http or https URL", new(redact.Secrets).URL(address))
	}
	return target, nil
}

// request adds the default headers to those of the dialect, and then the user's, which replace them.
func (t Template) request(target *url.URL, body []byte, header http.Header) (*Request, error) {
	r := &Request{Method: http.MethodGet, URL: target, Header: http.Header{}, Body: body}
	maps.Copy(r.Header, header)
	r.Header.Set("User-Agent", userAgent)
	r.Header.Set("Accept-Encoding", acceptEncoding)
	if body != nil {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if t.IsJSON || beginsAsJSON(body) {
		r.Header.Set("Content-Type", "application/json")
	}
	if t.IsJSON {
		r.Header.Set("Accept", "application/json")
	}
	if t.Method != "" {
		r.Method = t.Method
	}
	t.addRecordedHeaders(r.Header)

	given, err := t.givenHeaders()
	for name, values := range given {
		r.Header[name] = values
		if len(values) == 0 {
			r.Header.Del(name)
		}
	}
	return r, err
}

func beginsAsJSON(body []byte) bool {
	start := bytes.TrimSpace(body)
	return bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
}

// givenHeaders parses the user's headers. One that is to be removed has no values.
func (t Template) givenHeaders() (http.Header, error) {
	given := http.Header{}
	for _, line := range t.Headers {
		name, value, hasColon := strings.Cut(line, ":")
		name, isEmpty := strings.CutSuffix(strings.TrimSpace(name), ";")
		if name == "" || strings.Contains(name, " ") || (!hasColon && !isEmpty) {
			// The line may be a key, so it is not quoted.
			return nil, errors.New(`a header must be written as "Name: value"`)
		}
		name = http.CanonicalHeaderKey(name)
		values := given[name]
		value = strings.TrimSpace(value)
		if value != "" || isEmpty {
			values = append(values, value)
		}
		given[name] = values
	}
	return given, nil
}

// Conceal returns an address as it may be shown: without its own credentials, or those of the headers and the body.
func (t Template) Conceal(address string) string {
	var secrets redact.Secrets
	given, _ := t.givenHeaders() // an error is reported when the request is made
	secrets.Header(given)
	secrets.Body(t.Body, given.Get("Content-Encoding"), dialect.Protocols)
	return secrets.URL(address)
}

// HasCredential reports whether one of the user's headers holds a credential.
func (t Template) HasCredential() bool {
	return slices.ContainsFunc(t.Headers, func(line string) bool {
		name, value, _ := strings.Cut(line, ":")
		cleaned := new(redact.Secrets).Field(strings.TrimSpace(name), strings.TrimSpace(value))
		return strings.Contains(cleaned, redact.Mask)
	})
}

// givesKey reports whether the user has set, or removed, a header in which some provider takes its key.
func (t Template) givesKey() bool {
	given, _ := t.givenHeaders() // an error is reported when the request is made
	for _, name := range provider.Names() {
		p, _ := provider.Named(name)
		for _, key := range p.Keys {
			if _, isGiven := given[keyHeader(*p, key)]; isGiven {
				return true
			}
		}
	}
	return false
}
