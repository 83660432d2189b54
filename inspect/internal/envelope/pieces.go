package envelope

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
)

// A carrier is a quoted value or a field of a record that holds a piece of another text.
type carrier struct {
	frame.Origin
	slot    string // what tells this value from the others of its line
	key     string
	certain bool // it is raw bytes, whatever they hold
}

// pieces is how an inner text arrives. A logger writes lines without their
// ends, or reads that stop anywhere, and only the pieces themselves show which.
type pieces struct {
	slot  string
	reads bool // line ends are kept
}

// lineStart is how much of a line that has begun is looked at again.
const lineStart = 4 << 10

// carry adds a piece to the text that it belongs to, and reports whether it belongs to any.
func (t *text) carry(piece []byte, from carrier) bool {
	inner := t.log.inner[from.key]
	expected := inner != nil && inner.log.pieces.slot == from.slot &&
		(inner.log.pieces.reads || len(inner.lines.Partial()) > 0 || stream.IsDone(piece))
	if !expected && !from.certain && !holdsStream(piece) {
		return false
	}
	t.pasted()
	if inner = t.innerText("", from.key); inner == nil {
		t.framer.Note(frame.PastLimit.At(from.Position, "this line was not read: "+t.in.hints.limit))
		return false
	}

	p := &inner.log.pieces
	p.slot, p.reads = from.slot, p.reads || bytes.IndexByte(piece, '\n') >= 0
	if beginsLine(piece, inner.lines.Partial()) {
		inner.lines.Flush()
	}
	inner.lines.Write(piece, from.Origin)
	// Scanning a long line again for each piece would be quadratic. The next line ends it.
	begun := inner.lines.Partial()
	if !p.reads && len(begun) <= len(piece)+lineStart && bytes.ContainsAny(piece, "}]") && isWholeLine(begun) {
		inner.lines.Flush()
	}
	return true
}

func holdsStream(piece []byte) bool {
	return holdsDataField(piece) || bytes.Contains(piece, []byte(`data: {\"`)) || bytes.HasPrefix(piece, []byte("event:")) ||
		firstObject(piece) < len(piece) && hasChunkMark(piece)
}

// beginsLine reports whether a piece cannot be the rest of the line that has begun.
func beginsLine(piece, begun []byte) bool {
	if begun = begun[:min(len(begun), lineStart)]; len(begun) == 0 {
		return false
	}
	if bytes.HasPrefix(piece, []byte(`{"`)) {
		return begun[0] != '{' && !bytes.Contains(begun, []byte("data:")) || frame.BeginAlike(begun, piece)
	}
	at := frame.DataFieldIn(piece)
	inPayload := firstObject(begun) < len(begun)
	return at == 0 && (!inPayload || frame.BeginsEvent(bytes.TrimSpace(piece[frame.PayloadAfterField(piece):]))) ||
		at > 0 && bytes.IndexByte(piece[:at], '\n') < 0 && bytes.HasPrefix(begun, piece[:at]) ||
		!inPayload && bytes.HasPrefix(piece, []byte("event:"))
}

func isWholeLine(line []byte) bool {
	if brace := firstObject(line); brace < len(line) {
		return frame.ValueEnd(line[brace:]) > 0
	}
	return bytes.HasSuffix(line, []byte("[DONE]"))
}
