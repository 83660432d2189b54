package stream_test

import (
	"strconv"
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

func TestACopyOfATextIsATextOfItsOwn(t *testing.T) {
	var first stream.Text
	first.Append([]byte("a"), stream.Position{Line: 1}, 0)
	second := first
	second.Append([]byte("bb"), stream.Position{Line: 2}, 1)
	if first.Count() != 1 || first.Locate(5).Line != 1 {
		t.Errorf("the first has %d pieces, and ends on line %d", first.Count(), first.Locate(5).Line)
	}
	first.Append([]byte("c"), stream.Position{Line: 3}, 1)
	if first.String() != "ac" || second.String() != "abb" || first.Locate(1).Line != 3 || second.Locate(1).Line != 2 {
		t.Errorf("got %q at %v and %q at %v", first, first.Locate(1), second, second.Locate(1))
	}
}

func TestACopyOfManyFieldsCanGrow(t *testing.T) {
	var first stream.Members
	for i := range 40 {
		first.SetText(strconv.Itoa(i), "x")
	}
	second := first
	second.SetText("more", "y")
	if first.Get("more") != nil || string(second.Get("more")) != `"y"` || first.Get("0") == nil {
		t.Errorf("got %s and %s", first, second)
	}
}
