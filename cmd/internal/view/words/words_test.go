package words_test

import (
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

func TestPlace(t *testing.T) {
	for want, at := range map[string]stream.Position{
		"line 3":            {Line: 3, Column: 7},
		"event 12":          {Line: 3, Column: 1, Event: 12},
		"frame 4, byte 538": {Line: 4, Column: 539, Event: 4, Binary: true},
	} {
		if got := words.Place(at); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
