package log

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Piece is a quoted value or a field of a record, which may hold a part of another text.
type Piece struct {
	Context
	Text   []byte
	Object payload.Value // in place of text, for a field that is JSON itself
	URL    string        // that the record gives beside an object
	IsRaw  bool          // it is a program's output, whatever that holds
	IsRead bool          // it is known to keep its line ends
}

// HoldsStream reports whether the piece shows by itself that it is something to read.
func (p *Piece) HoldsStream() bool { return holdsStream(p.Text, limit.WrapperDepth) }

// holdsStream looks through at most depth further levels of quotes.
func holdsStream(text []byte, depth int) bool {
	if frame.HasPrefix(text, "event:") || frame.DataFieldIn(text) >= 0 || bytes.Contains(text, []byte(`data: {\"`)) {
		return true
	}
	// Words may quote the start of a chunk. Where the rest follows, the logger has split a long line or a read.
	object := chunk.ObjectIn(text)
	mayGoOn := object.Start == 0 || len(text) >= minSplit
	// One indented field, such as an event's type, is a row of an object that is laid out over several records.
	isRow := frame.HasPrefix(text, "  ") && object.Len() == 1
	if (object.IsWhole || mayGoOn) && object.IsOfUse() && !isRow {
		return true
	}
	firstLine, _, _ := bytes.Cut(text, []byte{'\n'})
	if chunk.LinePayload(firstLine) != nil {
		return true
	}
	if depth == 0 {
		return false
	}
	if quoted, _, found := quotedLineIn(text); found {
		return holdsStream(quoted, depth-1)
	}
	isRecord := object.IsWhole && object.Start == 0 && chunk.IsRecord(object.Value)
	if isRecord { // A collector such as Loki quotes whole records.
		for field := range object.Children() {
			if isRawOutput(object.Value, field) || holdsStream(field.Bytes(), depth-1) {
				return true
			}
		}
	}
	return false
}

// MayBeKeepAlive reports whether the piece is one line with an event that has a known type, but shows no dialect.
func (p *Piece) MayBeKeepAlive() bool {
	text := p.Text
	if quoted, _, found := quotedLineIn(text); found {
		text = quoted
	}
	object := chunk.ObjectIn(text)
	return object.IsWhole && chunk.TypeOf(object.Value) != "" && bytes.IndexByte(p.Text, '\n') < 0
}

// A Joiner makes lines of the pieces of one text. A logger writes lines without their ends, or reads that stop
// anywhere, and only the pieces themselves show which.
type Joiner struct {
	Lines *frame.Splitter

	style       Style // of the latest piece
	proven      Style // of the latest that gave a payload
	reads       bool  // line ends are kept
	provenReads bool  // so they were in the latest that gave a payload
	keepsLines  bool  // the latest piece was a whole line, so a short one that looks whole is too
}

const (
	lineStart = 4 << 10 // how much of a line that has begun is looked at again
	minSplit  = 1000    // Loggers that split long lines do so at a kilobyte or more.
)

// Follows reports whether a piece is written as those before it were. A list's further lines have no words.
func (j *Joiner) Follows(piece *Piece) bool {
	style := piece.Style()
	return style == j.style || style == j.proven || style == Style{Slot: j.style.Slot}
}

// Prove says that the latest piece gave a payload.
func (j *Joiner) Prove() {
	j.proven = j.style
	j.provenReads = j.reads
}

// IsMidLine reports whether the next piece may be from the middle of a line, and so may show nothing by itself.
func (j *Joiner) IsMidLine() bool { return j.reads || len(j.Lines.Partial()) > 0 }

// Begin ends the line that has begun, if a piece cannot be the rest of it. [Joiner.Write] must follow.
func (j *Joiner) Begin(piece *Piece) {
	style := piece.Style()
	isOtherStatement := style.Words != j.style.Words && style.Words != ""
	if isOtherStatement { // The line ends in another message say nothing of this one.
		j.reads = j.provenReads && style == j.proven
	}
	if begun := j.Lines.Partial(); len(begun) > 0 {
		isOwnLine := !j.reads && (isOtherStatement || interrupts(piece.Text, begun))
		// A read that ended a stream would have its line end too. Without one it may be from a text about SSE.
		mayBeText := j.reads && string(piece.Text) == "data: [DONE]" && !bytes.HasSuffix(begun, []byte("}"))
		if isOwnLine || (beginsLine(piece.Text, begun) && !mayBeText) {
			j.Lines.Flush()
		}
	}
	j.style = style
	j.reads = j.reads || piece.IsRead || keepsLineEnds(piece.Text)
}

// keepsLineEnds tells a read of a body from a message of several lines, such as a stack trace.
func keepsLineEnds(text []byte) bool {
	if bytes.IndexByte(text, '\n') < 0 {
		return false
	}
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	return text[0] == '\n' || text[len(text)-1] == '\n' || has("}\n") || has("}\r\n") || has("\ndata:")
}

// Write adds a piece. A printed object may be open, whose closing bracket is then a line of its own.
func (j *Joiner) Write(piece *Piece, from frame.Origin, inObject bool) {
	j.Lines.Write(piece.Text, from)
	begun := j.Lines.Partial()
	closesObject := inObject && len(begun) == 1 && bytes.ContainsAny(begun, ")]}")
	if closesObject || (!j.reads && j.endsLine(piece.Text, begun)) {
		j.Lines.Flush()
	}
}

// endsLine reports whether a piece that has no line end is the last of the line that has begun.
func (j *Joiner) endsLine(piece, begun []byte) bool {
	isAlone := len(piece) == len(begun)
	hasSeveralLines := len(begun) < len(piece)
	switch {
	case isAlone && j.keepsLines && len(piece) < minSplit && frame.IsPlainSSE(piece):
		return true
	case hasSeveralLines && isProse(begun): // It is the last line of a message, such as a stack trace.
		return true
	case len(begun) > len(piece)+lineStart: // To scan it for each piece would take quadratic time.
		return false
	}
	isWhole := isWholeLine(begun)
	j.keepsLines = isWhole && isAlone
	return isWhole
}

// isProse reports whether a line has no field and no object, and is too long to be the start of a field's name.
func isProse(line []byte) bool {
	return len(line) > len("event:") && !frame.IsField(line) && chunk.FirstObject(line) == len(line)
}

// interrupts reports whether a piece is a whole event behind words of its own, and so no part of the line before.
func interrupts(piece, begun []byte) bool {
	mayBeSplitField := bytes.HasPrefix([]byte("data: "), begun)
	return !mayBeSplitField && !frame.HasPrefix(piece, `{"`) && IsWholeEvent(piece)
}

// beginsLine reports whether a piece cannot be the rest of the line that has begun.
func beginsLine(piece, begun []byte) bool {
	begun = begun[:min(len(begun), lineStart)]
	inPayload := chunk.FirstObject(begun) < len(begun)
	if frame.HasPrefix(piece, `{"`) {
		awaitsPayload := begun[0] == '{' || bytes.Contains(begun, []byte("data:"))
		return !awaitsPayload || string(begun) == "{" || frame.BeginAlike(begun, piece)
	}
	field := frame.DataFieldIn(piece)
	switch {
	case field == 0:
		return !inPayload || frame.BeginsEvent(bytes.TrimSpace(piece[frame.PayloadAfterField(piece):]))
	case field > 0 && bytes.IndexByte(piece[:field], '\n') < 0 && bytes.HasPrefix(begun, piece[:field]):
		return true // It has the same words before its field.
	}
	return !inPayload && frame.HasPrefix(piece, "event:")
}

// isWholeLine reports whether a line that a logger wrote without its end needs no more.
func isWholeLine(line []byte) bool {
	if _, _, found := quotedLineIn(line); found {
		return true
	}
	brace := chunk.FirstObject(line)
	if brace < len(line) && payload.ValueEnd(line[brace:]) > 0 {
		return true
	}
	if brace == len(line) && bytes.Contains(line, []byte("[DONE]")) {
		return true
	}
	return repr.Find(line) >= 0 || chunk.LinePayload(line) != nil
}
