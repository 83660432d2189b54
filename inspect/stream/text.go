package stream

import (
	"bytes"
	"slices"
	"sort"
)

// Text is a string that arrived in pieces, and remembers where each came from.
type Text struct {
	data   []byte
	pieces []Piece
	// settled is how much of data a repair can no longer change; 0 stands for all of it.
	settled int
}

// A Piece is the part of a [Text] that one delta carried.
type Piece struct {
	End    int // offset after its last byte
	Line   int
	Column int32
	Event  int32 // counts the stream's events from 0
}

// Position returns where the piece was sent.
func (p Piece) Position() Position { return Position{p.Line, int(p.Column)} }

func (t *Text) String() string { return string(t.data) }

// Bytes returns the text, which the caller must not change.
func (t *Text) Bytes() []byte { return t.data }

// Len returns the length in bytes.
func (t *Text) Len() int { return len(t.data) }

// Pieces returns the pieces in order. None is empty.
func (t *Text) Pieces() []Piece { return t.pieces }

// Piece returns the text of piece i.
func (t *Text) Piece(i int) []byte {
	if i == 0 {
		return t.data[:t.pieces[0].End]
	}
	return t.data[t.pieces[i-1].End:t.pieces[i].End]
}

// Locate returns where the byte at offset was sent. The text must not be empty.
func (t *Text) Locate(offset int) Position {
	i := sort.Search(len(t.pieces)-1, func(i int) bool { return t.pieces[i].End > offset })
	return t.pieces[i].Position()
}

// Append adds a piece. Its End is set here.
func (t *Text) Append(text []byte, from Piece) {
	if len(text) == 0 {
		return
	}
	n := len(t.pieces)
	switch {
	case n > 0 && (n == 1 || t.settled > 0) && bytes.HasPrefix(text, t.Piece(n-1)):
		t.settled = t.pieces[0].End
	case n > 0 && len(text) == len(t.data) && bytes.Equal(text, t.data):
		t.settled = len(t.data)
	default:
		t.settled = 0
	}
	if n == cap(t.pieces) && n > 0 { // append would grow in many more steps
		t.pieces, t.data = slices.Grow(t.pieces, max(15, min(3*n, n/2+1024))), slices.Grow(t.data, min(len(t.data), 1<<16))
	}
	t.data = append(t.data, text...)
	from.End = len(t.data)
	t.pieces = append(t.pieces, from)
}

// Settled returns the start of the text that is safe to show while the stream
// is open. It holds back pieces for as long as they may be resent text.
func (t *Text) Settled() []byte {
	if t.settled > 0 {
		return t.data[:t.settled]
	}
	return t.data
}

// Rewrite replaces each piece with what edit returns for it.
func (t *Text) Rewrite(edit func(i int, piece []byte) []byte) {
	var rewritten Text
	for i, from := range t.pieces {
		rewritten.Append(edit(i, t.Piece(i)), from)
	}
	*t = Text{data: rewritten.data, pieces: rewritten.pieces}
}
