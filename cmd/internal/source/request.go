package source

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// This file reads a request that has a file of its own, and finds the one that lies beside a reply.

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
	text, err := ReadText(path)
	return err == nil && onlyRequestIn(text) != nil
}

// requestSuffix ends the name of a file that holds a request: NAME.request.json is the request of NAME.*.
const requestSuffix = ".request.json"

// The words and the extensions with which people name the two sides of an exchange.
var (
	requestWords      = [...]string{"request", "req", "requests", "Request"}
	replyWords        = [...]string{"response", "resp", "res", "reply", "responses", "Response"}
	requestExtensions = [...]string{".json", ".txt", ".http", ".sh"}
)

// requestFileOf returns the path of the request that lies beside a file, or "". For turn.1.sse that is
// turn.1.request.json, or else turn.request.json. For 1-response.sse or responses/1.sse it is the file that has
// "request" in that place.
func requestFileOf(path string, exists func(path string) bool) string {
	if strings.HasSuffix(path, requestSuffix) {
		return ""
	}
	var stems []string
	for stem := path; filepath.Ext(stem) != ""; {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
		if exists(stem + requestSuffix) {
			return stem + requestSuffix
		}
		stems = append(stems, stem)
	}
	for _, stem := range stems {
		before, after, found := cutReplyWord(stem)
		if !found {
			break
		}
		for _, word := range requestWords {
			for _, extension := range requestExtensions {
				candidate := before + word + after + extension
				if exists(candidate) && holdsOnlyRequest(candidate) {
					return candidate
				}
			}
		}
	}
	return ""
}

// cutReplyWord splits a path at the last word that names a reply, in its file's name or as its folder's.
func cutReplyWord(path string) (before, after string, found bool) {
	folder := filepath.Dir(path)
	for _, word := range replyWords {
		at := strings.LastIndex(path, word)
		if at < 0 || (at < len(path)-len(filepath.Base(path)) && filepath.Base(folder) != word) {
			continue
		}
		before, after = path[:at], path[at+len(word):]
		isInWord := strings.TrimRightFunc(before, unicode.IsLetter) != before ||
			strings.TrimLeftFunc(after, unicode.IsLetter) != after
		if !isInWord {
			return before, after, true
		}
	}
	return "", "", false
}

// pairByFolder gives a reply the file "request" beside it, if it is the only capture in its folder.
func pairByFolder(inputs []*Input) {
	requests := map[string]string{}
	replies := map[string][]*Input{}
	for _, in := range inputs {
		folder, name := filepath.Split(in.path)
		extension := filepath.Ext(name)
		switch {
		case slices.Contains(requestWords[:], strings.TrimSuffix(name, extension)):
			requests[folder] = in.path
		case isCaptureName(in.path):
			replies[folder] = append(replies[folder], in)
		}
	}
	for folder, request := range requests {
		if len(replies[folder]) == 1 && replies[folder][0].requestPath == "" && holdsOnlyRequest(request) {
			replies[folder][0].requestPath = request
		}
	}
}

// withoutRequestFiles leaves out the inputs that are the request of another, and the groups that then are empty.
func withoutRequestFiles(groups [][]*Input) [][]*Input {
	isRequest := map[string]bool{}
	for _, in := range slices.Concat(groups...) {
		if in.requestPath != "" {
			isRequest[in.requestPath] = true
		}
	}
	var kept [][]*Input
	for _, group := range groups {
		group = slices.DeleteFunc(group, func(in *Input) bool { return isRequest[in.path] })
		if len(group) > 0 {
			kept = append(kept, group)
		}
	}
	return kept
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
