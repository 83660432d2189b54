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

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Template is what the user has said of every request, in curl's terms.
type Template struct {
	Method  string
	Headers []string // "Name: value"; "Name:" removes one, and "Name;" sends it empty
	Body    []byte
	IsJSON  bool   // as with curl's --json, which also sets Accept
	Prompt  string // stands in for a body
}

// A Request is ready to send.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte

	key, keyVariable string // a key from the environment
}

// ToURL makes a request to a plain URL, which gets no key from the environment.
func (t Template) ToURL(address string) (*Request, error) {
	target, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	body := t.Body
	if t.Prompt != "" {
		body = new(payload.Members).Set("messages", userMessage(t.Prompt)).Set("stream", payload.JSON("true")).JSON()
	}
	return t.request(target, body, http.Header{})
}

// ParseURL parses an http or https URL, and keeps its credentials out of the error.
func ParseURL(address string) (*url.URL, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", new(redact.Secrets).URL(address))
	}
	return target, nil
}

func (t Template) request(target *url.URL, body []byte, header http.Header) (*Request, error) {
	r := &Request{Method: http.MethodGet, URL: target, Header: header, Body: body}
	header.Set("User-Agent", "ssescope")
	header.Set("Accept-Encoding", "gzip") // as SDKs do, since compression is what makes proxies buffer
	if body != nil {
		r.Method = http.MethodPost
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if start := bytes.TrimSpace(body); t.IsJSON || bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		header.Set("Content-Type", "application/json")
	}
	if t.IsJSON {
		header.Set("Accept", "application/json")
	}
	if t.Method != "" {
		r.Method = t.Method
	}

	given := http.Header{}
	for _, line := range t.Headers {
		name, value, hasColon := strings.Cut(line, ":")
		name, isEmpty := strings.CutSuffix(strings.TrimSpace(name), ";")
		if value = strings.TrimSpace(value); name == "" || !hasColon && !isEmpty || strings.Contains(name, " ") {
			return nil, errors.New(`a header must be written as "Name: value"`) // the line may be a key, so it is not quoted
		}
		if header.Del(name); value != "" || isEmpty {
			given.Add(name, value)
		}
	}
	maps.Copy(header, given)
	return r, nil
}

// HasCredential reports whether one of the headers is a credential.
func (t Template) HasCredential() bool {
	return slices.ContainsFunc(t.Headers, func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return redact.IsCredential(strings.TrimSpace(name))
	})
}

// Curl returns the request as a shell command. A key from the environment is written as its variable, and any other is hidden.
func (r *Request) Curl() string {
	var secrets redact.Secrets
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	command := "curl -N -X "
	if r.Header.Get("Accept-Encoding") == "gzip" {
		command = "curl -N --compressed -X "
	}
	lines := []string{command + r.Method + " " + quote(secrets.URL(r.URL.String()))}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			switch scheme, isKey := strings.CutSuffix(value, r.key); {
			case name == "User-Agent" && value == "ssescope" || name == "Accept-Encoding" && value == "gzip":
			case r.keyVariable != "" && isKey && redact.IsCredential(name):
				lines = append(lines, `-H "`+name+": "+scheme+"$"+r.keyVariable+`"`)
			default:
				lines = append(lines, "-H "+quote(name+": "+secrets.Field(name, value)))
			}
		}
	}
	if r.Body != nil {
		lines = append(lines, "--data-raw "+quote(string(secrets.Body(r.Body))))
	}
	return strings.Join(lines, " \\\n  ")
}
