package stream

import (
	"iter"
	"slices"

	"github.com/ssescope/ssescope/internal/payload"
)

// Text is a string that arrived in pieces, and remembers where each came from.
type Text struct {
	data []byte
	// pieces is nil while there are none, as in most texts of most choices.
	// It goes on past the data if a copy of the text has been appended to.
	pieces *pieceList
}

// String returns the text.
func (t Text) String() string { return string(t.data) }

// MarshalJSON gives the text as a JSON string.
func (t Text) MarshalJSON() ([]byte, error) { return payload.Quote(t.data), nil }

// UnmarshalJSON reads a JSON string as a text of one piece, which has no position.
func (t *Text) UnmarshalJSON(quoted []byte) error {
	var text string
	err := unmarshalLeniently(quoted, &text)
	*t = textOf(text)
	return err
}

func textOf(text string) Text {
	var t Text
	t.Append([]byte(text), Position{}, 0)
	return t
}

// Bytes returns the text, which the caller must not change.
func (t Text) Bytes() []byte { return t.data }

// Len returns the length in bytes.
func (t Text) Len() int { return len(t.data) }

// Count returns the number of pieces. None is empty.
func (t Text) Count() int {
	if t.pieces == nil {
		return 0
	}
	return t.pieces.holding(len(t.data) - 1).count
}

// Pieces yields the pieces in order, each with its text.
func (t Text) Pieces() iter.Seq2[Piece, []byte] {
	return func(yield func(Piece, []byte) bool) {
		var c cursor
		for c.End < len(t.data) {
			t.pieces.next(&c)
			if !yield(t.pieces.pieceAt(c), t.data[c.Start:c.End]) {
				return
			}
		}
	}
}

// Holding returns the piece that holds the byte at an offset, or else the last. It is zero for an empty text.
func (t Text) Holding(offset int) Piece {
	if t.pieces == nil {
		return Piece{}
	}
	return t.pieces.pieceAt(t.pieces.holding(min(offset, len(t.data)-1)))
}

// Locate returns where the byte at an offset was sent.
func (t Text) Locate(offset int) Position { return t.Holding(offset).Position }

// These spare a text the many small copies that append would make of it.
const (
	firstCapacity = 128
	doublesUpTo   = 64 << 10
)

// Append adds a piece that an event sent at a position.
func (t *Text) Append(text []byte, at Position, event int) {
	if len(text) == 0 {
		return
	}
	if t.pieces != nil && t.pieces.last.End != len(t.data) {
		*t = t.clone()
	}
	if t.pieces == nil {
		t.pieces = new(pieceList)
		t.pieces.packed = t.pieces.first[:0]
		t.data = make([]byte, 0, max(len(text), firstCapacity))
	}
	if isFull := len(t.data)+len(text) > cap(t.data); isFull && len(t.data) < doublesUpTo {
		t.data = slices.Grow(t.data, len(t.data)+len(text))
	}
	t.data = append(t.data, text...)
	t.pieces.add(len(text), at, event)
}

func (t Text) clone() Text {
	var own Text
	for piece, text := range t.Pieces() {
		own.Append(text, piece.Position, piece.EventIndex)
	}
	return own
}
