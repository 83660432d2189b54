package input

import (
	"bytes"
	"cmp"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
)

// A carrier is a quoted value or a field of a record that holds a piece of another text.
type carrier struct {
	frame.Origin
	context stampedContext
	slot    string // what tells this value from the others of its line
	certain bool   // it is raw bytes, whatever they hold
}

// carrierIn returns the carrier of a value that stands between a prefix and a suffix of a line.
func (t *text) carrierIn(l *frame.Line, prefix, suffix []byte) carrier {
	if bytes.Contains(suffix[:min(len(suffix), longestContext)], []byte(`":`)) { // It holds further payloads.
		suffix = nil
	}
	from := carrier{Origin: l.Origin(), context: t.contextAround(prefix, suffix)}
	from.At = cmp.Or(from.context.at, l.At)
	return from
}

// pieces is how an inner text arrives. A logger writes lines without their
// ends, or reads that stop anywhere, and only the pieces themselves show which.
type pieces struct {
	slot       string
	reads      bool // line ends are kept
	keepsLines bool // the latest piece was a whole line, so a short one that looks whole is too
}

// lineStart is how much of a line that has begun is looked at again.
const lineStart = 4 << 10

// carry adds a piece to the text that it belongs to, and reports whether it belongs to any.
func (t *text) carry(piece []byte, from carrier) bool {
	inner := t.log.inner[from.context.key]
	isExpected := inner != nil && inner.expectsPiece(piece, from.slot)
	if !isExpected && !from.certain && !holdsStream(piece) {
		return false
	}
	t.pasted()
	if inner == nil {
		inner = t.innerText("", from.context.key)
	}
	if inner == nil {
		t.framer.Note(frame.PastLimit.At(from.Position, "this line was not read: "+t.in.hints.limit))
		return false
	}

	p := &inner.log.pieces
	p.slot = from.slot
	p.reads = p.reads || bytes.IndexByte(piece, '\n') >= 0
	if beginsLine(piece, inner.lines.Partial()) {
		inner.lines.Flush()
	}
	inner.enter(from.context)
	inner.lines.Write(piece, from.Origin)
	begun := inner.lines.Partial()
	closesObject := inner.printed != nil && len(begun) == 1 && bytes.ContainsAny(begun, ")]}")
	if closesObject || (!p.reads && p.endsLine(piece, begun)) {
		inner.lines.Flush()
	}
	return true
}

// endsLine reports whether a piece that has no line end is the last of the line that has begun.
func (p *pieces) endsLine(piece, begun []byte) bool {
	const shortestSplit = 1000 // Loggers that split long lines do so at a kilobyte or more.
	isAlone := len(piece) == len(begun)
	switch {
	case isAlone && p.keepsLines && len(piece) < shortestSplit && isPlainSSE(piece):
		return true
	case len(begun) > len(piece)+lineStart: // To scan it for each piece would take quadratic time.
		return false
	}
	isWhole := isWholeLine(begun)
	p.keepsLines = isWhole && isAlone
	return isWhole
}

// enter tells an inner text the context of the line that its next bytes were quoted in.
func (t *text) enter(outer stampedContext) {
	t.log.outer = outer
	t.setContext(outer)
}

// expectsPiece reports whether a value belongs to an inner text even if it shows nothing of a stream.
func (t *text) expectsPiece(piece []byte, slot string) bool {
	p := &t.log.pieces
	isOpen := len(t.lines.Partial()) > 0 || t.printed != nil
	if p.slot != slot {
		return false
	}
	if startsWith(piece, `data: {"`) && t.link.conn.Understood() {
		return true
	}
	mayBeCutChunk := t.log.printer.firstMember != "" && literal.Find(piece) >= 0
	return p.reads || isOpen || mayBeCutChunk || t.hasCodeIn(piece) || frame.IsDone(piece)
}

func holdsStream(piece []byte) bool {
	if startsWith(piece, "event:") || looksLikeChunk(piece) || bytes.Contains(piece, []byte(`data: {\"`)) {
		return true
	}
	firstLine, _, _ := bytes.Cut(piece, []byte{'\n'})
	return linePayload(firstLine) != nil || (len(firstLine) < len(piece) && holdsWholeChunk(firstLine))
}

// beginsLine reports whether a piece cannot be the rest of the line that has begun.
func beginsLine(piece, begun []byte) bool {
	begun = begun[:min(len(begun), lineStart)]
	if len(begun) == 0 {
		return false
	}
	if startsWith(piece, `{"`) {
		awaitsPayload := begun[0] == '{' || bytes.Contains(begun, []byte("data:"))
		return !awaitsPayload || string(begun) == "{" || frame.BeginAlike(begun, piece)
	}
	inPayload := firstObject(begun) < len(begun)
	field := frame.DataFieldIn(piece)
	switch {
	case field == 0:
		return !inPayload || frame.BeginsEvent(bytes.TrimSpace(piece[frame.PayloadAfterField(piece):]))
	case field > 0 && bytes.IndexByte(piece[:field], '\n') < 0 && bytes.HasPrefix(begun, piece[:field]):
		return true // It has the same words before its field.
	}
	return !inPayload && startsWith(piece, "event:")
}

// isWholeLine reports whether a line that a logger wrote without its end needs no more.
func isWholeLine(line []byte) bool {
	brace := firstObject(line)
	if brace < len(line) && frame.ValueEnd(line[brace:]) > 0 {
		return true
	}
	if brace == len(line) && bytes.HasSuffix(line, []byte("[DONE]")) {
		return true
	}
	return literal.Find(line) >= 0 || linePayload(line) != nil
}
