package dialect_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/dialect"
)

// A declaration is parsed on first use, and a mistake in it is a panic.
func TestEveryDeclarationParses(t *testing.T) {
	for _, d := range dialect.All() {
		if len(d.Fields.Names()) == 0 {
			t.Errorf("%s declares no fields", d.Name)
		}
		d.Headers.Names()
	}
}
