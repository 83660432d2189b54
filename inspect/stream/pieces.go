package stream

import (
	"encoding/binary"
	"sort"
)

// A Piece is the part of a [Text] that one delta carried.
type Piece struct {
	Start, End int // offsets in the text
	Position       // where it was sent
	Event      int // counts the stream's events from 0
}

// A pieceList packs pieces, which would otherwise be several times the size of
// their text. Each is its length, and its step from the one before if that has changed.
type pieceList struct {
	packed []byte
	marks  []cursor // at every markEvery pieces, so that a search need not begin at the start
	last   cursor
}

const markEvery = 64

// A cursor stands after count pieces, and holds the last of them.
type cursor struct {
	Piece
	step
	count, offset int
}

type step struct{ lines, columns, events int }

func (c *cursor) advance(length int) {
	c.Start, c.End = c.End, c.End+length
	c.Line, c.Column, c.Event = c.Line+c.lines, c.Column+c.columns, c.Event+c.events
	c.count++
}

func (l *pieceList) add(length int, at Position, event int) {
	c := &l.last
	if next := (step{at.Line - c.Line, at.Column - c.Column, event - c.Event}); next == c.step {
		l.packed = binary.AppendUvarint(l.packed, uint64(length)<<1)
	} else {
		l.packed, c.step = binary.AppendUvarint(l.packed, uint64(length)<<1|1), next
		for _, n := range [...]int{next.lines, next.columns, next.events} {
			l.packed = binary.AppendVarint(l.packed, int64(n))
		}
	}
	c.advance(length)
	if c.offset = len(l.packed); c.count%markEvery == 0 {
		l.marks = append(l.marks, *c)
	}
}

// next moves c to the following piece, which must exist.
func (l *pieceList) next(c *cursor) {
	head, size := binary.Uvarint(l.packed[c.offset:])
	if c.offset += size; head&1 != 0 {
		for _, field := range [...]*int{&c.lines, &c.columns, &c.events} {
			n, size := binary.Varint(l.packed[c.offset:])
			*field, c.offset = int(n), c.offset+size
		}
	}
	c.advance(int(head >> 1))
}

// first returns the first piece from which on reached is true, or else the last.
func (l *pieceList) first(reached func(count, end int) bool) Piece {
	var c cursor
	if i := sort.Search(len(l.marks), func(i int) bool { return reached(l.marks[i].count, l.marks[i].End) }); i > 0 {
		c = l.marks[i-1]
	}
	for c.count < l.last.count {
		if l.next(&c); reached(c.count, c.End) {
			break
		}
	}
	return c.Piece
}
