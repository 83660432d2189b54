package source

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// This file reads a request that has a file of its own.

// ReadRequest returns the body of a request from a file, without its credentials.
// The file may hold the body alone, or one request in any form that is read, such as a curl command.
func ReadRequest(name string) ([]byte, error) {
	body, _, err := readRequest(name)
	return body, err
}

// readRequest also returns the request's URL, if the file has that.
func readRequest(name string) (body []byte, address string, err error) {
	text, err := ReadText(name)
	if err != nil {
		return nil, "", err
	}
	value, syntax := payload.Parse(text)
	if dialect.OfRequest("", value) == nil || syntax != nil {
		if x := onlyRequestIn(text); x != nil {
			return x.RequestBody, x.URL, nil
		}
	}
	if syntax != nil {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte{'\n'})
		return nil, "", fmt.Errorf("%s is not JSON, at line %d: %w", name, line, syntax)
	}
	if value.Kind() != payload.Object {
		return nil, "", fmt.Errorf("%s is not a JSON object; for an array of tools, use validate --tools", name)
	}
	return new(redact.Secrets).Body(text, "", dialect.Protocols), "", nil
}

// onlyRequestIn returns the request in a text that holds one and nothing else, or nil.
func onlyRequestIn(text []byte) *stream.Exchange {
	var streams []*stream.Stream
	keep := func(s *stream.Stream) { streams = append(streams, s) }
	err := input.Read(bytes.NewReader(text), input.Options{}, stream.Observer{Stream: keep})
	if err != nil || len(streams) != 1 || streams[0].Status != stream.StatusUnknown || streams[0].Events > 0 {
		return nil
	}
	return streams[0].Exchange
}

func holdsOnlyRequest(path string) bool {
	text, err := ReadFile(path)
	return err == nil && onlyRequestIn(text) != nil
}
