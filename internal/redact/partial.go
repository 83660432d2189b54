package redact

import (
	"slices"

	"github.com/ssescope/ssescope/internal/payload"
)

// A partialSecret is what may be the start of a credential that a model writes a few characters at a time.
type partialSecret struct {
	text    []byte
	offsets []int // of each byte of text
}

// minHeldPartial keeps each word that ends in the first letters of a key from being held back.
const minHeldPartial = 4

// joinPieces joins a string of the output to the earlier ones of its name, and finds a credential that spans them.
func (f *Filter) joinPieces(piece payload.Value, dataOffset int) {
	if f.partials == nil {
		f.partials = map[string]*partialSecret{}
	}
	s := f.partials[piece.Name()]
	if s == nil {
		s = new(partialSecret)
	}
	raw := piece.Raw()
	raw = raw[1 : len(raw)-1]
	joined := slices.Concat(s.text, raw)
	offsetOf := func(i int) int {
		if i < len(s.offsets) {
			return s.offsets[i]
		}
		return dataOffset + piece.Offset() + 1 + i - len(s.offsets)
	}

	done := 0
	for _, found := range merge(f.secrets.find(joined, certain)) {
		done = found.end
		if found.start >= len(s.text) {
			continue // it is whole on this line
		}
		with := Mask
		for i := found.start; i < found.end; i++ {
			if at := offsetOf(i); at >= f.start {
				f.addEchoes([]edit{{at, at + 1, with}})
				with = ""
			}
		}
	}

	next := new(partialSecret)
	for i := len(joined) - f.secrets.partialLength(joined[done:]); i < len(joined); i++ {
		next.text = append(next.text, joined[i])
		next.offsets = append(next.offsets, offsetOf(i))
	}
	if len(next.text) > 0 {
		f.partials[piece.Name()] = next
	} else {
		delete(f.partials, piece.Name())
	}
}
