package stream

import (
	"encoding/binary"
	"sort"
)

// A Piece is the part of a [Text] that one delta carried.
type Piece struct {
	Start, End int // offsets in the text
	Position       // where it was sent
	EventIndex int // counts the stream's events from 0
}

// A pieceList packs pieces, which would otherwise be several times the size of their text.
// Each is stored as its length, followed by its step from the piece before if that step has changed.
// The lowest bit of the stored length says whether a step follows.
type pieceList struct {
	packed []byte
	marks  []cursor // one for every markEvery pieces, so that a search need not begin at the start
	last   cursor
	first  [48]byte // where packed begins, which is enough for a short text

	numbered bool // the positions name their events
	binary   bool // they are those of a binary file
}

const markEvery = 64

// A cursor stands after count pieces, and holds the last of them.
type cursor struct {
	Piece
	step   step
	count  int
	offset int // in packed
}

// A step is how far one piece is from the one before.
type step struct{ lines, columns, events int }

func (c *cursor) advance(length int) {
	c.Start = c.End
	c.End += length
	c.Line += c.step.lines
	c.Column += c.step.columns
	c.EventIndex += c.step.events
	c.count++
}

func (l *pieceList) add(length int, at Position, event int) {
	l.numbered = at.Event > 0
	l.binary = at.Binary
	c := &l.last
	next := step{lines: at.Line - c.Line, columns: at.Column - c.Column, events: event - c.EventIndex}
	if next == c.step {
		l.packed = binary.AppendUvarint(l.packed, uint64(length)<<1)
	} else {
		l.packed = binary.AppendUvarint(l.packed, uint64(length)<<1|1)
		l.packed = binary.AppendVarint(l.packed, int64(next.lines))
		l.packed = binary.AppendVarint(l.packed, int64(next.columns))
		l.packed = binary.AppendVarint(l.packed, int64(next.events))
		c.step = next
	}
	c.advance(length)
	c.offset = len(l.packed)
	if c.count%markEvery == 0 {
		l.marks = append(l.marks, *c)
	}
}

// next moves c to the following piece, which must exist.
func (l *pieceList) next(c *cursor) {
	head, size := binary.Uvarint(l.packed[c.offset:])
	c.offset += size
	if head&1 != 0 {
		c.step.lines = l.readStep(c)
		c.step.columns = l.readStep(c)
		c.step.events = l.readStep(c)
	}
	c.advance(int(head >> 1))
}

func (l *pieceList) readStep(c *cursor) int {
	n, size := binary.Varint(l.packed[c.offset:])
	c.offset += size
	return int(n)
}

// holding returns the cursor of the first piece that ends after an offset, or else of the last.
func (l *pieceList) holding(offset int) cursor {
	if offset >= l.last.Start {
		return l.last
	}
	var c cursor
	firstAfter := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].End > offset })
	if firstAfter > 0 {
		c = l.marks[firstAfter-1]
	}
	for c.count == 0 || c.End <= offset {
		l.next(&c)
	}
	return c
}

func (l *pieceList) pieceAt(c cursor) Piece {
	c.Binary = l.binary
	if l.numbered {
		c.Event = c.EventIndex + 1
	}
	return c.Piece
}
