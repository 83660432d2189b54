package turns

import (
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

func TestAPageFoldsTheNotesThatItCounts(t *testing.T) {
	rule := &stream.Rule{ID: "a-note", Severity: stream.SeverityNote}
	exchange := Exchange{Stream: &stream.Stream{Exchange: new(stream.Exchange)}}
	exchange.Findings.Add(rule.At(stream.Position{Line: 1, Column: 1}, "it is legal"))

	blocks, _ := Options{Folds: true}.findings(exchange)
	if len(blocks) != 1 {
		t.Fatalf("the page has %v", blocks)
	}
	fold, isFold := blocks[0].(view.Fold)
	if !isFold || fold.Summary.String() != "1 note" || len(fold.Blocks) != 1 {
		t.Errorf("the page has %v", blocks[0])
	}
}
