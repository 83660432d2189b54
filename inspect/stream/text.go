package stream

import (
	"bytes"
	"iter"
)

// Text is a string that arrived in pieces, and remembers where each came from.
type Text struct {
	data   []byte
	pieces *pieceList // nil while there are none, as in most texts of most choices
	// settled is how much of data a repair can no longer change; 0 stands for all of it.
	settled int
}

func (t *Text) String() string { return string(t.data) }

// Bytes returns the text, which the caller must not change.
func (t *Text) Bytes() []byte { return t.data }

// Len returns the length in bytes.
func (t *Text) Len() int { return len(t.data) }

// Count returns the number of pieces. None is empty.
func (t *Text) Count() int {
	if t.pieces == nil {
		return 0
	}
	return t.pieces.last.count
}

// Pieces yields the pieces in order, each with its text.
func (t *Text) Pieces() iter.Seq2[Piece, []byte] {
	return func(yield func(Piece, []byte) bool) {
		for c := (cursor{}); c.count < t.Count(); {
			if t.pieces.next(&c); !yield(c.Piece, t.Of(c.Piece)) {
				return
			}
		}
	}
}

// Piece returns piece i, which must exist.
func (t *Text) Piece(i int) Piece {
	return t.pieces.first(func(count, _ int) bool { return count > i })
}

// Last returns the last piece. The text must not be empty.
func (t *Text) Last() Piece { return t.pieces.last.Piece }

// Holding returns the piece that holds the byte at offset, or else the last. The text must not be empty.
func (t *Text) Holding(offset int) Piece {
	return t.pieces.first(func(_, end int) bool { return end > offset })
}

// Locate returns where the byte at offset was sent. The text must not be empty.
func (t *Text) Locate(offset int) Position { return t.Holding(offset).Position }

// Of returns the text of a piece.
func (t *Text) Of(p Piece) []byte { return t.data[p.Start:p.End] }

// Append adds a piece that an event sent at a position.
func (t *Text) Append(text []byte, at Position, event int) {
	if len(text) == 0 {
		return
	}
	switch n := t.Count(); {
	case n == 0:
		t.pieces = new(pieceList)
	case (n == 1 || t.settled > 0) && bytes.HasPrefix(text, t.Of(t.Last())):
		t.settled = t.Piece(0).End
	case len(text) == len(t.data) && bytes.Equal(text, t.data):
		t.settled = len(t.data)
	default:
		t.settled = 0
	}
	t.data = append(t.data, text...)
	t.pieces.add(len(text), at, event)
}

// Settled returns the start of the text that is safe to show while the stream
// is open. It holds back pieces for as long as they may be resent text.
func (t *Text) Settled() []byte {
	if t.settled > 0 {
		return t.data[:t.settled]
	}
	return t.data
}

// Rewrite replaces the text of each piece with what edit returns for it.
func (t *Text) Rewrite(edit func(p Piece, text []byte) []byte) {
	var rewritten Text
	for p, text := range t.Pieces() {
		rewritten.Append(edit(p, text), p.Position, p.Event)
	}
	*t = Text{data: rewritten.data, pieces: rewritten.pieces}
}
