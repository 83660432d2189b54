package align_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ssescope/ssescope/internal/align"
)

func FuzzEditsTurnOneTextIntoTheOther(f *testing.F) {
	f.Add("上海 is a city by the sea", "上午 is a city by the sea")
	f.Add("The last ferry leaves at 18:40, but not on Sundays.", "The ferry leaves at 18:40, but on Sundays too.")
	f.Add("", "text")
	f.Fuzz(func(t *testing.T, a, b string) {
		var patched strings.Builder
		done := 0
		for _, edit := range align.Edits([]byte(a), []byte(b)) {
			inserted := b[edit.FromB:edit.ToB]
			if utf8.ValidString(a) && utf8.ValidString(b) && !utf8.ValidString(inserted) {
				t.Fatalf("%v splits a character", edit)
			}
			patched.WriteString(a[done:edit.FromA] + inserted)
			done = edit.ToA
		}
		if got := patched.String() + a[done:]; got != b {
			t.Fatalf("the edits make %q", got)
		}
	})
}

func TestItemsAreMatchedByEachKeyInTurn(t *testing.T) {
	whole := func(item string) string { return item }
	initial := func(item string) string { return item[:1] }
	got := align.Items([]string{"ant", "ape", "cat"}, []string{"ape", "dog", "asp"}, whole, initial)
	want := []align.Match{{A: 0, B: 2}, {A: 1, B: 0}, {A: 2, B: align.None}, {A: align.None, B: 1}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
