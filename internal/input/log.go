package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
)

// logState is what a text remembers of the log that it has turned out to be.
type logState struct {
	prefix []byte // of the latest line that held a payload
	// open is the text whose payload began behind that prefix and went on past its line. It stays set
	// once that has happened, and is nil in a log whose payloads each keep to a line.
	open     *text
	bareRows bool           // the further lines of a payload have been seen to lack the prefix
	wrap     frame.Wrap     // of printed objects
	outer    stampedContext // of the line that this text was quoted in
	current  stampedContext // of the line that is being framed

	keyed map[string]*text // for lines that name their request
	inner map[string]*text // for text that is wrapped in quotes or records
	links map[string]*link
	// latest is the keyed text that was last asked for, which spares most lines a search.
	latest keyed
	sweep  int // the size of links at which idle ones are dropped

	slot      string // where the latest piece or payload stood in its line
	pieceSlot string // the member of a record that held the latest piece
	pieces    pieces // how this text's own bytes arrive, if it is an inner one
	printer   printer
	start     []byte // of the latest chunk that was bare JSON
	familiar  familiarRecords
	carried   int    // how many members of records have held pieces or payloads
	scratch   []byte // for the text of such a member
}

// logLine looks for a stream in a line that does not begin like one.
func (t *text) logLine(l *frame.Line) {
	if t.log.isOnlyPrefix(l.Text) {
		return
	}
	if startsWith(l.Text, "\ufeff") { // Files were joined.
		l.Skip(len("\ufeff"))
		t.cleanLine(l)
		return
	}
	if t.containerLogLine(l) || t.tableRow(l) {
		return
	}

	whole := *l
	taken := t.in.taken
	brace := firstObject(l.Text)
	target := t
	switch {
	case t.framer.Loose && isPlainLogLine(l.Text, brace):
		target = t.prefixedPayload(l, brace)
	case t.dialectLine(l, lastWordBeforeValue(l.Text)):
		return
	case t.printedLine(l):
		if t.in.taken == taken && t.printed == nil {
			t.passOver(&whole, "")
		}
		return
	case t.quotedLine(l, brace), t.escapedLine(l, brace):
		return
	case isQuotedObject(l.Text[brace:]) && !t.insideCleanStream(): // It shows nothing of a chunk, and is not JSON.
		t.stray(l)
	case brace < len(l.Text):
		target = t.prefixedPayload(l, brace)
	case t.prefixedField(l):
		return
	default:
		t.stray(l)
	}
	switch {
	case t.in.taken > taken || target.framer.Pending():
	case t.framer.Loose && looksLikeChunkEnd(whole.Text):
		cmp.Or(t.log.keyed[requestKey(whole.Text)], target).unread(&whole)
	default:
		t.passOver(&whole, "")
	}
}

func isQuotedObject(text []byte) bool { return startsWith(text, `{\`) }

// isOnlyPrefix reports whether a line is a blank one behind its prefix, which may have lost its last space.
func (s *logState) isOnlyPrefix(line []byte) bool {
	fits := len(line) == len(s.prefix) || len(line) == len(s.prefix)-1
	return fits && sameShape(s.prefix[:len(line)], line)
}

// isPlainLogLine reports whether a line is the commonest kind: words with no quotes, "data:", and an object.
func isPlainLogLine(line []byte, brace int) bool {
	prefix := line[:brace]
	if !startsWith(line[brace:], `{"`) || fieldBefore(prefix) < 0 {
		return false
	}
	return bytes.IndexByte(prefix, '"') < 0 && bytes.IndexByte(prefix, '\'') < 0
}

// lastWordBeforeValue returns where the word begins that holds a line's first quote or brace.
func lastWordBeforeValue(line []byte) int {
	end := bytes.IndexAny(line, `"{`)
	return bytes.LastIndexAny(line[:max(end, 0)], " \t") + 1
}

// firstObject returns where the first JSON object of a line begins, plain or escaped, or the line's length.
func firstObject(line []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(line[at:], '{')
		if next < 0 {
			return len(line)
		}
		at += next
		rest := bytes.TrimLeft(line[at+1:], " ")
		if len(rest) == 0 || rest[0] == '"' || rest[0] == '\\' {
			return at
		}
	}
}

// fieldBefore returns where the "data:" that ends a prefix begins, or -1.
func fieldBefore(prefix []byte) int {
	prefix, found := bytes.CutSuffix(bytes.TrimRight(prefix, " "), []byte("data:"))
	endsAWord := len(prefix) > 0 && isLetter(prefix[len(prefix)-1])
	if !found || endsAWord {
		return -1
	}
	return len(prefix)
}

func holdsDataField(line []byte) bool { return frame.DataFieldIn(line) >= 0 }

// prefixedPayload reads a line whose first object is at brace, and returns the text that took it.
func (t *text) prefixedPayload(l *frame.Line, brace int) *text {
	start := fieldBefore(l.Text[:brace])
	if start < 0 {
		start = skipLoggersObject(l.Text, brace)
	}
	switch {
	case !t.insideCleanStream():
		return t.behindPrefix(l, start)
	case start == brace && !hasChunkMark(l.Text):
		t.stray(l)
	default:
		t.framer.Report(frame.PrefixMissing(l.Position, "the payload stands behind "+excerpt.Quote(l.Text[:brace])))
		l.Replace(slices.Concat([]byte("data:"), l.Text[brace:]))
		t.framer.Line(l)
	}
	return t
}

// skipLoggersObject returns where the payload of a line begins: at brace, unless that object is the logger's own.
func skipLoggersObject(line []byte, brace int) int {
	end := brace + frame.ValueEnd(line[brace:])
	if end == brace || end == len(line) || hasChunkMark(line[:end]) || holdsWholeChunk(line[brace:end]) {
		return brace
	}
	if field := frame.DataFieldIn(line[end:]); field >= 0 {
		return end + field
	}
	if next := end + firstObject(line[end:]); next < len(line) {
		return next
	}
	return brace
}

// behindPrefix frames what follows a line's prefix, and returns the text that took it.
func (t *text) behindPrefix(l *frame.Line, start int) *text {
	var suffix []byte
	if l.Text[len(l.Text)-1] != '}' && string(l.Text[start:]) != "data: [DONE]" {
		suffix = l.Text[max(start, bytes.LastIndexByte(l.Text, '}')+1):]
	}
	if bytes.Contains(suffix, []byte(`":`)) { // It is more of the payload.
		suffix = nil
	}
	target := t.enterPrefix(l, start, suffix)
	t.log.prefix = append(t.log.prefix[:0], l.Text[:start]...)
	l.Skip(start)
	target.framer.Line(l)
	t.leavePrefix(target)
	return target
}

// enterPrefix gives a line the time of its prefix, and returns the text of the request that the line names,
// which is told the line's fields. [text.leavePrefix] must follow.
func (t *text) enterPrefix(l *frame.Line, start int, suffix []byte) *text {
	t.pasted()
	context := t.contextAround(l.Text[:start], suffix)
	l.At = cmp.Or(context.at, l.At)
	target := t.keyedText(context.key)
	target.setContext(context)
	return target
}

func (t *text) leavePrefix(target *text) {
	if target.framer.Pending() {
		t.log.open = target
	} else if target == t {
		t.setContext(t.log.outer)
	}
}

// continueBehindMargin reads a further line of a payload that began behind a prefix, and reports whether it was one.
func (t *text) continueBehindMargin(l *frame.Line) bool {
	s := &t.log
	if s.open == nil || len(l.Text) == 0 {
		return false
	}
	margin := s.marginOf(l.Text)
	target := s.open
	if margin > 0 && margin == len(s.prefix) {
		context := t.contextAround(l.Text[:margin], nil)
		target = cmp.Or(s.keyed[context.key], target)
		l.At = cmp.Or(context.at, l.At)
	}
	row := *l
	row.Skip(margin)
	if t.beginPrintedAfterBrace(&row, &target.framer) {
		return true
	}
	if !target.framer.Continues(row.Text) {
		return false
	}
	s.bareRows = s.bareRows || (margin == 0 && len(s.prefix) > 0)
	target.framer.Line(&row)
	return true
}

// marginOf returns how much of a line repeats the latest prefix, digits apart. That is all of the prefix, or the
// part of it that every line has, such as an indent, a mail's quote marks or the name of a service.
func (s *logState) marginOf(line []byte) int {
	shared := 0
	for shared < min(len(line), len(s.prefix)) && sameByte(line[shared], s.prefix[shared]) {
		shared++
	}
	isIndent := len(bytes.TrimSpace(line[:shared])) == 0
	switch {
	case isIndent && s.bareRows: // These spaces are the payload's own.
		return 0
	case shared == len(s.prefix) || shared == len(line):
		return shared
	}
	margin := line[:bytes.LastIndexAny(line[:shared], " \t")+1]
	isWideIndent := len(margin) > 1 && len(bytes.TrimSpace(margin)) == 0 && !s.bareRows
	if isWideIndent || bytes.ContainsAny(margin, "|>]:") {
		return len(margin)
	}
	return 0
}

// sameShape reports whether two prefixes differ only in their digits.
func sameShape(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for i, c := range a {
		if !sameByte(c, b[i]) {
			return false
		}
	}
	return true
}

func sameByte(a, b byte) bool { return a == b || (isDigit(a) && isDigit(b)) }

// prefixedField reads a terminator, an event name or an empty data field behind a prefix. In prose they mean nothing.
func (t *text) prefixedField(l *frame.Line) bool {
	if at := bytes.Index(l.Text, []byte("[DONE]")); at >= 0 {
		return t.prefixedDone(l, at)
	}
	start := fieldBefore(l.Text)
	isQuoted := start > 0 && len(bytes.Trim(l.Text[:start], "> \t")) == 0
	if !isQuoted {
		start = eventFieldIn(l.Text)
	}
	if start <= 0 || t.insideCleanStream() {
		return false
	}
	t.behindPrefix(l, start)
	return true
}

// eventFieldIn returns where an event field begins that ends the line, or -1.
func eventFieldIn(line []byte) int {
	at := bytes.LastIndex(line, []byte("event:"))
	if at <= 0 || isLetter(line[at-1]) {
		return -1
	}
	name := bytes.TrimSpace(line[at+len("event:"):])
	if len(name) == 0 || bytes.IndexByte(name, ' ') >= 0 {
		return -1
	}
	return at
}

// prefixedDone reads the [DONE] at an offset if its line is like those of the stream, or the stream waits for one.
func (t *text) prefixedDone(l *frame.Line, at int) bool {
	start := fieldBefore(l.Text[:at])
	if start < 0 {
		start = at
	}
	prefix := l.Text[:start]
	rest := bytes.TrimSpace(l.Text[at+len("[DONE]"):])
	familiar := sameShape(t.log.prefix, prefix)
	endsInProse := len(rest) > 0 && !bytes.ContainsAny(rest, `=\`)
	if (endsInProse && !familiar) || t.insideCleanStream() {
		return false
	}
	if !familiar && !t.keyedText(t.contextAround(prefix, rest).key).link.conn.Awaiting() {
		return false
	}
	t.behindPrefix(l, start)
	return true
}

func isLetter(c byte) bool {
	lower := c | 0x20
	return ('a' <= lower && lower <= 'z') || c == '_'
}
