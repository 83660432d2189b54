package shrink

import (
	"bytes"
	"slices"
	"strings"
)

// A span is a place in a text that may be private.
type span struct {
	start, end int
	member     string // the name of the nearest JSON member, or ""
	kind       spanKind
}

type spanKind uint8

const (
	loose  spanKind = iota // text outside JSON, or in JSON that is broken
	quoted                 // the inside of a JSON string
	name                   // the inside of a member's name
	number
)

// privateSpans returns all of a text but its structure: framing, punctuation, the protocol's member names, and the
// values that are words of the protocol or counts. The text is an event, a request or a header, and may be broken in
// any way. Whatever is not known to be structure is private.
func privateSpans(text []byte) []span {
	s := scanner{text: text}
	for s.at < len(text) {
		s.next()
	}
	return s.spans
}

type scanner struct {
	text  []byte
	at    int
	open  []container
	spans []span
}

// A container is a JSON object or array that has begun.
type container struct {
	isObject bool
	member   string // the current one of an object; for an array, the one that holds it
	isData   bool   // it is the user's or a vendor's own JSON, whose names are private too
}

func (s *scanner) inner() container {
	if len(s.open) == 0 {
		return container{}
	}
	return s.open[len(s.open)-1]
}

func (s *scanner) next() {
	if (s.at == 0 || isLineEnd(s.text[s.at-1])) && s.skipFieldName() {
		return
	}
	switch c := s.text[s.at]; {
	case c == '"':
		s.string()
	case c == '{' || c == '[':
		s.open = append(s.open, container{isObject: c == '{', member: s.inner().member, isData: s.opensData(c == '{')})
		s.at++
	case c == '}' || c == ']':
		s.open = s.open[:max(len(s.open)-1, 0)]
		s.at++
	case isDelimiter(c):
		s.at++
	default:
		s.looseText()
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func isDelimiter(c byte) bool { return strings.IndexByte("\"{}[],:\r\n", c) >= 0 }

// skipFieldName passes over the name of an SSE field, and over an event's name too.
func (s *scanner) skipFieldName() bool {
	rest := s.text[s.at:]
	if value, isEvent := bytes.CutPrefix(rest, []byte("event:")); isEvent {
		end := bytes.IndexAny(value, "\r\n")
		if end >= 0 && isProtocolName(string(value[:end])) {
			s.at += len("event:") + end
			return true
		}
	}
	for _, field := range []string{"data:", "event:", "id:", "retry:", "error:"} {
		if bytes.HasPrefix(rest, []byte(field)) {
			s.at += len(field)
			return true
		}
	}
	return false
}

// string scans a JSON string. One that is never closed runs to the end of the text.
func (s *scanner) string() {
	start := s.at + 1
	end := start
	for end < len(s.text) && s.text[end] != '"' {
		if s.text[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(s.text))
	s.at = min(end+1, len(s.text))

	inner := s.inner()
	isName := inner.isObject && bytes.HasPrefix(bytes.TrimLeft(s.text[s.at:], " \t"), []byte{':'})
	if isName {
		member := string(s.text[start:end])
		s.open[len(s.open)-1].member = member
		if inner.isData || !isProtocolName(member) {
			s.spans = append(s.spans, span{start: start, end: end, kind: name})
		}
		return
	}
	isStructure := !inner.isData && holdsLabel(inner.member) && isProtocolName(string(s.text[start:end]))
	if !isStructure {
		s.add(start, end, quoted)
	}
}

func (s *scanner) looseText() {
	start := s.at
	for s.at < len(s.text) && !isDelimiter(s.text[s.at]) {
		s.at++
	}
	trimmed := bytes.TrimSpace(s.text[start:s.at])
	isNumber := len(s.open) > 0 && len(trimmed) > 0 && len(bytes.Trim(trimmed, "0123456789.eE+-")) == 0
	switch {
	case !isNumber:
		s.add(start, s.at, loose)
	case !s.isCount(trimmed):
		start += bytes.Index(s.text[start:], trimmed)
		s.add(start, start+len(trimmed), number)
	}
}

func (s *scanner) add(start, end int, kind spanKind) {
	found := span{start: start, end: end, kind: kind}
	// A name in the user's own JSON is private, so it cannot say where something is.
	for _, c := range slices.Backward(s.open) {
		if !c.isData && c.member != "" && isProtocolName(c.member) {
			found.member = c.member
			break
		}
	}
	s.spans = append(s.spans, found)
}

// isCount reports whether a number is part of the structure. Numbers in arrays are not, as token ids spell the text.
func (s *scanner) isCount(text []byte) bool {
	inner := s.inner()
	if !inner.isObject || inner.isData || !isProtocolName(inner.member) {
		return false
	}
	lastWord := inner.member[max(strings.LastIndexAny(inner.member, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 0):]
	switch strings.ToLower(strings.TrimPrefix(lastWord, "_")) {
	case "index", "tokens", "count":
		return true
	}
	switch inner.member {
	case "sequence_number", "temperature", "top_p":
		return true
	case "status", "code":
		return len(text) <= len("500")
	}
	return len(text) == 1
}

// opensData reports whether the container that begins here holds the user's or a vendor's own JSON.
func (s *scanner) opensData(isObject bool) bool {
	inner := s.inner()
	isTopMember := len(s.open) == 1
	switch inner.member {
	case "messages", "choices", "message", "usage":
		// Some dialects wrap these in an object whose name is otherwise one of the user's own JSON.
		isWrapped := len(s.open) == 2 && slices.Contains([]string{"input", "output", "metadata"}, s.open[0].member)
		return inner.isData && !isWrapped
	case "metadata", "messageMetadata", "labels", "headers", "variables", "logit_bias", "forwardedProps",
		"properties", "patternProperties", "$defs", "definitions", "default", "const", "enum", "examples",
		"arguments", "args", "json", "data", "value", "state", "snapshot", "documents":
		return true
	case "input", "output", "result":
		return inner.isData || (isObject && inner.isObject)
	case "response":
		return inner.isData || (isObject && !isTopMember)
	}
	return inner.isData || !isProtocolName(inner.member)
}

// holdsLabel reports whether the values of a member come from a list that a protocol fixes.
func holdsLabel(member string) bool {
	switch member {
	case "type", "role", "object", "status", "op", "mode", "effort", "tool_choice", "reason", "format", "result_format":
		return true
	}
	return strings.HasSuffix(member, "_reason") || strings.HasSuffix(member, "Reason")
}
