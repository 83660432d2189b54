package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

func TestASelectionKeepsTheMostSevere(t *testing.T) {
	var first, later Selection[int]
	for i := range 300 {
		first.Add(i, view.Good)
		later.Add(300+i, view.Warning)
	}
	later.Add(600, view.Bad)
	first.Merge(&later)

	items := first.Items()
	if len(items) != MostSections || first.Omitted() != 601-MostSections {
		t.Fatalf("%d are kept and %d omitted", len(items), first.Omitted())
	}
	if items[0] != 300 || items[len(items)-1] != 600 || !slices.IsSorted(items) {
		t.Errorf("it kept %v", items)
	}
}

func TestAnUnlimitedSelectionKeepsAll(t *testing.T) {
	all := Selection[int]{Unlimited: true}
	for i := range MostSections + 1 {
		all.Add(i, view.Good)
	}
	if len(all.Items()) != MostSections+1 || all.Omitted() != 0 {
		t.Errorf("%d are kept and %d omitted", len(all.Items()), all.Omitted())
	}
}

func TestAFaultPastTheLimitIsShownWithItsContext(t *testing.T) {
	data := strings.Repeat("a", 10_000) + "FAULT" + strings.Repeat("é", 1000)
	chunk := &view.Chunk{Data: data, Faults: []view.Fault{{Start: 10_000, End: 10_005, Severity: stream.SeverityError}}}
	want := []panelPiece{
		{Text: strings.Repeat("a", bytesAtStart)},
		{Text: "5,648 bytes not shown; inspect --full has all", Class: "omitted"},
		{Text: strings.Repeat("a", bytesAroundFault)},
		{Text: "FAULT", Class: "fault bad"},
		{Text: strings.Repeat("é", bytesAroundFault/2)},
		{Text: "1,744 bytes not shown; inspect --full has all", Class: "omitted"},
	}
	if difference := cmp.Diff(want, piecesOf(chunk, bytesAtStart)); difference != "" {
		t.Error(difference)
	}
}

func TestABadgeIsNoGreenerThanItsFindings(t *testing.T) {
	folded := view.Fold{Blocks: []view.Block{view.Finding{Severity: stream.SeverityError}}}
	text, tone := badgeOf(view.Section{Badge: "complete", Tone: view.Good, Blocks: []view.Block{folded}})
	if text != "complete, 1 error" || tone != view.Bad {
		t.Errorf("the badge is %q in %q", text, tone)
	}
}

func TestPastTheLimitOnlyAChunkWithAFaultIsKept(t *testing.T) {
	w := &writer{numbers: map[*view.Chunk]int{}, chunks: make([]*view.Chunk, maxChunks)}
	if w.refer(&view.Chunk{}) != "" || w.refer(&view.Chunk{Faults: []view.Fault{{}}}) == "" {
		t.Error("the wrong chunk was kept")
	}
	w.full = true
	if w.refer(&view.Chunk{}) == "" {
		t.Error("a full page left a chunk out")
	}
}
