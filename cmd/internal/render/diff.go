package render

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Comparison is no longer drawn by this package.
type Comparison struct{}

// InputName returns the letter of an input.
func InputName(i int) string { return string(rune('a' + i%26)) }

// Describe says what a chunk added. The text is escaped.
func Describe(c *diff.Chunk) string {
	var words []string
	for _, delta := range c.Deltas {
		words = append(words, Added(delta.Kind, delta.Call, excerpt.Shorten(delta.Text, 400)))
	}
	return cmp.Or(strings.Join(words, "  "), "nothing new")
}
