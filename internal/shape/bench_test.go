package shape_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/dialect/responses"
	"github.com/ssescope/ssescope/internal/shape"
)

// A declaration is parsed in each run of the program that meets its dialect. Responses has the largest.
func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		shape.Declare("event", responses.ReplyFields).Root()
	}
}
