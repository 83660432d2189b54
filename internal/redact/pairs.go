package redact

import (
	"bytes"
	"iter"
)

// A pair is a name in text that is not parsed, and the place of its value.
type pair struct {
	name       string // only of a URL's parameter
	start, end int
	quoted     bool
	kind       sensitivity // what its name says
}

const maxNameLength = 64

// A textKind is the kind of text that a pair stands in, which decides what a name such as "code" says.
type textKind uint8

const (
	inMessage textKind = iota
	inRequest
	inGrant // a request for an OAuth token
)

func (where textKind) judge(label []byte) sensitivity {
	name := string(label)
	switch {
	case where == inMessage || !isGrantSecret(name):
		return sensitivityOfLabel(name)
	case where == inGrant:
		return certain
	}
	return suspected
}

// pairsIn yields what is written as name=value or name: value, with or without quotes, and the fields of a multipart
// form. It asks nothing of the text around them, so it serves for forms, broken JSON and messages alike. Only names
// that may be those of credentials are yielded.
func pairsIn(text []byte, where textKind) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for at := 0; at < len(text); at++ {
			if text[at] != '=' && text[at] != ':' {
				continue
			}
			found, ok := pairAround(text, at, where)
			if !ok {
				continue
			}
			if !yield(found) {
				return
			}
			at = found.end - 1
		}
	}
}

func pairAround(text []byte, separator int, where textKind) (pair, bool) {
	name := nameBefore(text[max(0, separator-maxNameLength):separator])
	if string(name) == "name" && bytes.HasSuffix(text[:separator], []byte("; name")) {
		return multipartField(text, separator+1, where)
	}
	kind := where.judge(name)
	if kind == harmless {
		return pair{}, false
	}
	found := valueAt(text, separator+1)
	found.kind = kind
	return found, found.end > found.start
}

func nameBefore(text []byte) []byte {
	text = bytes.TrimSuffix(text, []byte("%5D")) // a form nests names, as in auth[api_key]
	end := len(text)
	for end > 0 && mayFollowName(text[end-1]) {
		end--
	}
	start := end
	for start > 0 && wordBytes[text[start-1]] {
		start--
	}
	return text[start:end]
}

func mayFollowName(c byte) bool { return c == '"' || c == '\'' || c == '\\' || c == ' ' || c == ']' }

// valueAt finds the value that follows a separator. A quoted one that is cut ends with its line.
func valueAt(text []byte, from int) pair {
	rest := bytes.TrimLeft(text[from:], " \t\\")
	if below := bytes.TrimLeft(rest, " \t\r\n"); bytes.HasPrefix(below, []byte(`"`)) {
		rest = below
	}
	quoted := len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'')
	if quoted {
		rest = rest[1:]
	}
	for _, scheme := range []string{"Bearer ", "Basic "} {
		rest = bytes.TrimPrefix(rest, []byte(scheme))
	}
	length := bytes.IndexFunc(rest, func(r rune) bool {
		if quoted {
			return r == '"' || r == '\'' || r == '\r' || r == '\n'
		}
		return !isKeyCharacter(r)
	})
	if length < 0 {
		length = len(rest)
	}
	start := len(text) - len(rest)
	value := bytes.TrimRight(rest[:length], `\.`)
	return pair{start: start, end: start + len(value), quoted: quoted}
}

// multipartField finds the value of the part whose Content-Disposition has its name at from.
func multipartField(text []byte, from int, where textKind) (pair, bool) {
	const maxHead = 1 << 10
	head := text[from:min(len(text), from+maxHead)]
	newline := "\n" // as in a form that was written by hand
	if bytes.Contains(head, []byte("\r\n")) {
		newline = "\r\n"
	}
	head, _, hasValue := bytes.Cut(head, []byte(newline+newline))
	field := valueAt(head, 0)
	kind := where.judge(head[field.start:field.end])
	if !hasValue || kind == harmless {
		return pair{}, false
	}
	start := from + len(head) + 2*len(newline)
	value, _, _ := bytes.Cut(text[start:], []byte(newline+"--"))
	return pair{kind: kind, start: start, end: start + len(value), quoted: true}, true
}
