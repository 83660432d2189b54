package envelope

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
)

// logState is what a text remembers of the log that it has turned out to be.
type logState struct {
	prefix []byte           // of the last line that held a payload
	keyed  map[string]*text // for lines that name their request
	inner  map[string]*text // for text that is wrapped in quotes or records
	links  map[string]*link
	sweep  int // the size of links at which idle ones are dropped

	slot   string // where the last piece or payload stood in its line
	pieces pieces // how this text's own bytes arrive, if it is an inner one
}

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })

// logLine looks for a stream in a line that does not begin like one.
func (t *text) logLine(l *frame.Line) {
	if n := len(t.log.prefix); len(l.Text) <= n && len(l.Text) >= n-1 && sameShape(t.log.prefix[:len(l.Text)], l.Text) {
		return // a blank line behind its prefix
	}
	if bytes.HasPrefix(l.Text, []byte("\ufeff")) { // files that were joined
		l.Skip(len("\ufeff"))
		t.cleanLine(l)
		return
	}
	if bytes.IndexByte(l.Text, 0x1b) >= 0 {
		if plain := colourCodes().ReplaceAll(l.Text, nil); len(plain) < len(l.Text) {
			l.Text, l.Pinned = plain, true
			t.cleanLine(l)
			return
		}
	}
	if t.containerLogLine(l) || t.tableRow(l) {
		return
	}

	whole, taken := *l, t.in.taken
	brace := firstObject(l.Text)
	target := t
	switch {
	case t.continuesBehindPrefix(l) || t.quotedLine(l, brace) || t.escapedLine(l, brace):
		return
	case brace < len(l.Text):
		target = t.prefixedPayload(l, brace)
	case t.prefixedField(l):
		return
	default:
		if t.stray(l); len(t.log.links) > 0 {
			target = cmp.Or(t.log.keyed[connectionKey(l.Text, nil)], t)
		}
	}
	if t.in.taken == taken && !target.framer.Pending() && t.framer.Loose && looksLikeChunkEnd(whole.Text) {
		target.unread(&whole)
	}
}

// firstObject returns where the first JSON object of a line begins, plain or escaped, or the line's length.
func firstObject(line []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(line[at:], '{')
		if next < 0 {
			return len(line)
		}
		at += next
		if rest := bytes.TrimLeft(line[at+1:], " "); len(rest) == 0 || rest[0] == '"' || rest[0] == '\\' {
			return at
		}
	}
}

// fieldBefore returns where the "data:" that ends a prefix begins, or -1.
func fieldBefore(prefix []byte) int {
	prefix, ok := bytes.CutSuffix(bytes.TrimRight(prefix, " "), []byte("data:"))
	if n := len(prefix); !ok || n > 0 && isLetter(prefix[n-1]) {
		return -1
	}
	return len(prefix)
}

func holdsDataField(line []byte) bool { return frame.DataFieldIn(line) >= 0 }

func (t *text) prefixedPayload(l *frame.Line, brace int) *text {
	start := fieldBefore(l.Text[:brace])
	if start < 0 {
		start = brace
		if end := brace + frame.ValueEnd(l.Text[brace:]); end > brace && end < len(l.Text) && !hasChunkMark(l.Text[:end]) { // the logger's own JSON
			if next := frame.DataFieldIn(l.Text[end:]); next >= 0 {
				start = end + next
			} else if next = end + firstObject(l.Text[end:]); next < len(l.Text) {
				start = next
			}
		}
	}
	if inside := t.insideCleanStream(); inside && start == brace && !hasChunkMark(l.Text) {
		t.stray(l)
		return t
	} else if inside {
		t.framer.Report(frame.PrefixMissing(l.Position, "the payload stands behind "+excerpt.Quote(l.Text[:brace])))
		l.Text = slices.Concat([]byte("data:"), l.Text[brace:])
		l.Pinned = true
		t.framer.Line(l)
		return t
	}
	t.log.prefix = append(t.log.prefix[:0], l.Text[:start]...)
	return t.behindPrefix(l, start)
}

// behindPrefix frames what follows a line's prefix, with the time and on the connection that the prefix gives.
func (t *text) behindPrefix(l *frame.Line, start int) *text {
	t.pasted()
	prefix, suffix := l.Text[:start], l.Text[len(l.Text):]
	if last := l.Text[len(l.Text)-1]; last != '}' && start < len(l.Text) {
		suffix = l.Text[max(start, bytes.LastIndexByte(l.Text, '}')+1):]
	}
	target := t.keyedText(connectionKey(prefix, suffix))
	l.At = t.in.clock.timeIn(prefix)
	l.Skip(start)
	target.framer.Line(l)
	return target
}

// continuesBehindPrefix reads a further line of an indented payload, where every line has a prefix.
func (t *text) continuesBehindPrefix(l *frame.Line) bool {
	n := len(t.log.prefix)
	if n == 0 || len(l.Text) <= n || l.Text[n] == 'd' || !sameShape(t.log.prefix, l.Text[:n]) {
		return false
	}
	target := t.keyedText(connectionKey(l.Text[:n], nil))
	if !target.framer.Pending() || !target.framer.Continues(l.Text[n:]) {
		return false
	}
	t.behindPrefix(l, n)
	return true
}

// sameShape reports whether two prefixes differ only in their digits.
func sameShape(a, b []byte) bool {
	return slices.EqualFunc(a, b, func(x, y byte) bool { return x == y || isDigit(x) && isDigit(y) })
}

// prefixedField reads a terminator or an event name behind a prefix. In prose they mean nothing.
func (t *text) prefixedField(l *frame.Line) bool {
	if at := bytes.Index(l.Text, []byte("[DONE]")); at >= 0 {
		rest := bytes.TrimSpace(l.Text[at+len("[DONE]"):])
		start := fieldBefore(l.Text[:at])
		if start < 0 {
			start = at
		}
		familiar := sameShape(t.log.prefix, l.Text[:start])
		if len(rest) > 0 && !familiar && !bytes.ContainsAny(rest, `=\`) || t.insideCleanStream() {
			return false
		}
		if familiar || t.keyedText(connectionKey(l.Text[:start], rest)).link.conn.Awaiting() {
			t.behindPrefix(l, start)
			return true
		}
		return false
	}
	if at := bytes.LastIndex(l.Text, []byte("event:")); at > 0 && !isLetter(l.Text[at-1]) && t.framer.Loose {
		if name := bytes.TrimSpace(l.Text[at+len("event:"):]); len(name) > 0 && bytes.IndexByte(name, ' ') < 0 {
			t.behindPrefix(l, at)
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
