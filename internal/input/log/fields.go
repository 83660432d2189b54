package log

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/repr"
)

const (
	maxFieldBytes = 256
	maxFields     = 32
)

func joinKey(source []byte, request string) string {
	if request == "" {
		return string(source)
	}
	return string(source) + " " + request
}

// sourceIn returns the pod that kubectl names at the start of a line, or the service that docker compose does.
func sourceIn(prefix []byte) []byte {
	if frame.HasPrefix(prefix, "[pod/") {
		pod, _, _ := bytes.Cut(prefix, []byte{']'})
		return pod
	}
	service, rest, _ := bytes.Cut(prefix, []byte{' '})
	if len(service) > 0 && chunk.IsLetter(service[0]) && frame.HasPrefix(bytes.TrimLeft(rest, " "), "| ") {
		return service
	}
	return nil
}

// labelOf keeps the words of a prefix that have no digit, since a time, a count or an id may differ on every line.
func labelOf(prefix []byte) string {
	var label strings.Builder
	for at := 0; at < len(prefix); at++ {
		word := prefix[at : at+wordEnd(prefix[at:])]
		at += len(word)
		if slices.ContainsFunc(word, chunk.IsLetter) && !slices.ContainsFunc(word, chunk.IsDigit) {
			label.Write(word)
			label.WriteByte(' ')
		}
	}
	return label.String()
}

// withoutLevel drops the level from a label, since one statement may log an error at a higher level than a chunk.
func withoutLevel(label string) string {
	words := slices.DeleteFunc(strings.Fields(label), func(word string) bool {
		switch strings.ToLower(word) {
		case "trace", "debug", "info", "warn", "warning", "error":
			return true
		}
		return false
	})
	if len(words) == 0 && label != "" {
		return " " // A level alone is still a prefix.
	}
	return strings.Join(words, " ")
}

// pairsIn returns the key=value pairs of a line, as logfmt writes them.
func pairsIn(text []byte) frame.Fields {
	var fields frame.Fields
	for {
		before, after, found := bytes.Cut(text, []byte{'='})
		if !found {
			return fields
		}
		name := before[bytes.LastIndexAny(before, " \t\n[({,;|")+1:]
		var value []byte
		value, text = cutValue(after)
		if len(name) > 0 && wordEnd(name) > 0 && !bytes.ContainsAny(name, `/?&"'`) && isFieldWorthKeeping(name, value) {
			fields = append(fields, frame.Field{Name: string(name), Value: string(value)})
		}
	}
}

// cutValue splits the value of a pair from what follows it.
func cutValue(text []byte) (value, rest []byte) {
	if frame.HasPrefix(text, `"`) || frame.HasPrefix(text, "'") {
		inside, end := cutQuoted(text)
		return repr.Unescape(inside, true), text[end:]
	}
	end := bytes.IndexAny(text, " \t\n,;])}|")
	if end < 0 {
		return text, nil
	}
	return text[:end], text[end:]
}

// isFieldWorthKeeping reports whether a value may say something of the request, and is not the line's time or text.
func isFieldWorthKeeping(name, value []byte) bool {
	isShort := 0 < len(value) && len(value) <= maxFieldBytes
	return isShort && !isTimeKey(name) && bytes.IndexByte(value, '{') < 0 && !frame.HasPrefix(value, "data:")
}

func isTimeKey(name []byte) bool {
	switch string(name) {
	case "time", "timestamp", "@timestamp", "ts", "asctime", "@t", "created", "datetime":
		return true
	}
	return false
}

// isRequestKey reports whether a log field of this name tells concurrent requests apart.
// Only names are trusted: a bare token might differ on every line.
func isRequestKey(name []byte) bool {
	letters := make([]byte, 0, 16)
	for _, c := range name {
		if chunk.IsLetter(c) && c != '_' {
			letters = append(letters, c|0x20)
		}
	}
	switch string(letters) {
	case "requestid", "xrequestid", "reqid", "req", "rid", "traceid", "correlationid",
		"conn", "connid", "connection", "connectionid", "streamid":
		return true
	}
	return false
}

// NamesRequest reports whether a line has a request's id before its first quote or brace.
func NamesRequest(line []byte) bool {
	if end := bytes.IndexAny(line, `'"{`); end >= 0 {
		line = line[:end]
	}
	return requestIn(line).Value != ""
}

// requestIn finds the request's id as name=value, as name: value, or as a word such as req-7f3a.
func requestIn(text []byte) frame.Field {
	for at := 0; at < len(text); at++ {
		if !chunk.IsLetter(text[at]) {
			continue
		}
		word := text[at : at+wordEnd(text[at:])]
		at += len(word)
		rest := bytes.TrimPrefix(text[at:], []byte{'"'})
		if (frame.HasPrefix(rest, "=") || frame.HasPrefix(rest, ":")) && isRequestKey(word) {
			value := bytes.TrimLeft(rest[1:], ` "'`)
			return frame.Field{Name: string(word), Value: string(value[:idEnd(value)])}
		}
		if (frame.HasPrefix(word, "req-") || frame.HasPrefix(word, "req_")) && slices.ContainsFunc(word, chunk.IsDigit) {
			return frame.Field{Name: "request_id", Value: string(word)}
		}
	}
	return frame.Field{}
}

func wordEnd(text []byte) int {
	for i, c := range text {
		if !chunk.IsLetter(c) && !chunk.IsDigit(c) && c != '-' {
			return i
		}
	}
	return len(text)
}

// idEnd is wordEnd for an id, which may be several words with a dot, a colon or a slash between them.
func idEnd(text []byte) int {
	end := wordEnd(text)
	for end > 0 && end < len(text) && strings.IndexByte(".:/", text[end]) >= 0 {
		more := wordEnd(text[end+1:])
		if more == 0 || frame.HasPrefix(text[end+1:], "data:") || frame.HasPrefix(text[end+1:], "event:") {
			break
		}
		end += 1 + more
	}
	return end
}
