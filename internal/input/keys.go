package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/internal/limit"
)

// This file keeps a text for each request that a log names, so that the lines of concurrent requests do not mix.

// keyedText returns the text that frames the lines with a request's key.
func (t *text) keyedText(key string) *text {
	if key == "" {
		return t
	}
	latest := &t.log.latest
	if latest.key != key {
		*latest = keyed{key, cmp.Or(t.child(&t.log.keyed, key, key), t)}
	}
	return latest.text
}

// keyed is a request's key, and the text that frames its lines.
type keyed struct {
	key  string
	text *text
}

// innerText returns the text that is wrapped in this one under a name, or nil past the limit of depth.
func (t *text) innerText(name, key string) *text { return t.child(&t.log.inner, name+key, key) }

func (t *text) child(children *map[string]*text, name, key string) *text {
	if found := (*children)[name]; found != nil {
		return found
	}
	if t.depth == limit.WrapperDepth {
		const tooDeep = "its text is wrapped more deeply than the limit of %d levels"
		t.in.hints.limit = fmt.Sprintf(tooDeep, limit.WrapperDepth)
		return nil
	}
	to := t.link
	if key != "" {
		to = t.log.link(t.in, key)
	}
	if *children == nil {
		*children = map[string]*text{}
	}
	child := t.in.newText(to, t.depth+1)
	child.pasted()
	(*children)[name] = child
	return child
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
	s.latest = keyed{}
	busy := map[*link]bool{}
	for _, children := range [...]map[string]*text{s.keyed, s.inner} {
		for name, child := range children {
			if child.isIdle() {
				delete(children, name)
			} else {
				busy[child.link] = true
			}
		}
	}
	if s.links == nil {
		s.links = map[string]*link{}
	}
	maps.DeleteFunc(s.links, func(_ string, l *link) bool { return !busy[l] })
	s.sweep = 2*len(s.links) + 256
}

func (t *text) isIdle() bool {
	holdsText := t.framer.Pending() || len(t.lines.Partial()) > 0 || t.printed != nil
	hasChildren := len(t.log.links)+len(t.log.inner) > 0
	return t.link.conn.Idle() && !holdsText && !hasChildren
}

func (s *logState) close() {
	for _, children := range [...]map[string]*text{s.inner, s.keyed} {
		for _, name := range slices.Sorted(maps.Keys(children)) {
			children[name].close()
		}
	}
	byActivity := func(a, b *link) int { return a.conn.LastActive() - b.conn.LastActive() }
	for _, l := range slices.SortedFunc(maps.Values(s.links), byActivity) {
		l.conn.Close()
	}
}
