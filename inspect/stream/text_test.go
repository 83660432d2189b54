package stream_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func TestTextKeepsEachPiece(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text stream.Text
		var want []stream.Piece
		var p stream.Piece
		for range rapid.IntRange(1, 300).Draw(t, "pieces") {
			p.Start = p.End
			p.End += rapid.IntRange(1, 200).Draw(t, "length")
			p.Line += rapid.SampledFrom([]int{2, 2, 2, 0, -1, 1 << 30}).Draw(t, "lines")
			p.Column = rapid.SampledFrom([]int{90, 90, 90, 1, 70_000}).Draw(t, "column")
			p.EventIndex++
			text.Append([]byte(strings.Repeat("x", p.End-p.Start)), p.Position, p.EventIndex)
			want = append(want, p)
		}
		i := 0
		for listed := range text.Pieces() {
			for _, got := range []stream.Piece{listed, text.Holding(listed.Start), text.Holding(listed.End - 1)} {
				if got != want[i] {
					t.Fatalf("piece %d is %+v, want %+v", i, got, want[i])
				}
			}
			i++
		}
		if i != len(want) || text.Count() != len(want) {
			t.Fatalf("%d pieces are listed and %d counted, want %d", i, text.Count(), len(want))
		}
		if last := text.Holding(text.Len()); last != p {
			t.Fatalf("the last piece is %+v, want %+v", last, p)
		}
	})
}
