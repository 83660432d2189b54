package envelope

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/internal/limit"
)

// isRequestKey reports whether a log field of this name tells concurrent requests apart.
// Only names are trusted: a bare token might differ on every line.
func isRequestKey(name []byte) bool {
	var letters [16]byte
	n := 0
	for _, c := range name {
		if isLetter(c) && c != '_' {
			if n == len(letters) {
				return false
			}
			letters[n] = c | 0x20
			n++
		}
	}
	switch string(letters[:n]) {
	case "requestid", "xrequestid", "reqid", "req", "rid", "traceid", "correlationid", "conn", "connid", "connection",
		"connectionid", "streamid":
		return true
	}
	return false
}

// connectionKey returns what the text around a payload says of the connection that it came on.
func connectionKey(prefix, suffix []byte) string {
	if bytes.Contains(suffix, []byte(`":`)) { // it is more of the payload
		suffix = nil
	}
	if len(suffix) == 0 && !slices.ContainsFunc(prefix, func(c byte) bool { return c > '9' && c != ':' && c != 'T' && c != 'Z' }) {
		return "" // only a time
	}
	var key []byte
	if bytes.HasPrefix(prefix, []byte("[pod/")) { // kubectl logs --prefix
		key, _, _ = bytes.Cut(prefix, []byte{']'})
	} else if name, rest, ok := bytes.Cut(prefix, []byte{' '}); ok && len(name) > 0 && isLetter(name[0]) && bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("| ")) {
		key = name // docker compose
	}
	for _, text := range [...][]byte{prefix, suffix} {
		if value := requestIn(text); len(value) > 0 {
			return string(key) + " " + string(value)
		}
	}
	return string(key)
}

// requestIn finds name=value, name: value, or a word such as req-7f3a.
func requestIn(text []byte) []byte {
	for at := 0; at < len(text); at++ {
		if !isLetter(text[at]) {
			continue
		}
		word := text[at:]
		word = word[:wordEnd(word)]
		at += len(word)
		if rest := bytes.TrimPrefix(text[at:], []byte{'"'}); len(rest) > 1 && (rest[0] == '=' || rest[0] == ':') && isRequestKey(word) {
			value := bytes.TrimLeft(rest[1:], ` "'`)
			return value[:wordEnd(value)]
		}
		if len(word) > 4 && string(word[:3]) == "req" && (word[3] == '-' || word[3] == '_') && slices.ContainsFunc(word, isDigit) {
			return word
		}
	}
	return nil
}

func wordEnd(text []byte) int {
	for i, c := range text {
		if !isLetter(c) && !isDigit(c) && c != '-' {
			return i
		}
	}
	return len(text)
}

// keyedText returns the text that frames the lines with a connection key.
func (t *text) keyedText(key string) *text {
	if key == "" {
		return t
	}
	return cmp.Or(t.child(&t.log.keyed, key, key), t)
}

// innerText returns the text that is wrapped in this one under a name, or nil past the limit of depth.
func (t *text) innerText(name, key string) *text { return t.child(&t.log.inner, name+key, key) }

func (t *text) child(children *map[string]*text, name, key string) *text {
	if found := (*children)[name]; found != nil {
		return found
	}
	if t.depth == limit.WrapperDepth {
		t.in.hints.limit = fmt.Sprintf("its text is wrapped more deeply than the limit of %d levels", limit.WrapperDepth)
		return nil
	}
	to := t.link
	if key != "" {
		to = t.log.link(t.in, key)
	}
	if *children == nil {
		*children = map[string]*text{}
	}
	inner := t.in.newText(to, t.depth+1)
	inner.pasted()
	(*children)[name] = inner
	return inner
}

func (s *logState) link(in *Input, key string) *link {
	if s.links[key] == nil {
		if len(s.links) >= s.sweep {
			s.dropIdle()
		}
		s.links[key] = in.newLink(ofPaste)
	}
	return s.links[key]
}

// dropIdle forgets the requests that have nothing open, so that memory does not follow the log.
func (s *logState) dropIdle() {
	busy := map[*link]bool{}
	for _, children := range [...]map[string]*text{s.keyed, s.inner} {
		maps.DeleteFunc(children, func(_ string, t *text) bool {
			idle := t.link.conn.Idle() && !t.framer.Pending() && len(t.lines.Partial()) == 0 && len(t.log.links)+len(t.log.inner) == 0
			busy[t.link] = busy[t.link] || !idle
			return idle
		})
	}
	if s.links == nil {
		s.links = map[string]*link{}
	}
	maps.DeleteFunc(s.links, func(_ string, l *link) bool { return !busy[l] })
	s.sweep = 2*len(s.links) + 256
}

func (s *logState) close() {
	for _, children := range [...]map[string]*text{s.inner, s.keyed} {
		for _, name := range slices.Sorted(maps.Keys(children)) {
			children[name].close()
		}
	}
	links := slices.Collect(maps.Values(s.links))
	slices.SortFunc(links, func(a, b *link) int { return a.conn.LastActive() - b.conn.LastActive() })
	for _, l := range links {
		l.conn.Close()
	}
}
