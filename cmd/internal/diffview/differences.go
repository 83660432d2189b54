package diffview

import (
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// How much is shown without --chunks.
const (
	maxDifferences = 40
	maxDetails     = 5
	maxDetailBytes = 120
	// pageFactor is how many times more a page shows.
	pageFactor = 5
)

// limit returns how many of n things to show, given the usual most.
func (o Options) limit(n, most int) int {
	switch {
	case o.Unfold:
		return n
	case o.Page:
		return min(n, pageFactor*most)
	}
	return min(n, most)
}

func moreToShow(n int) view.Text {
	return view.Words("and " + term.Number(n) + " more; --chunks shows all").In(view.Faint)
}

// differenceBlocks lists what decided the verdict, and then what did not.
func differenceBlocks(r *diff.Result, o Options) []view.Block {
	blocks := []view.Block{differenceList(r, r.Differences, o)}
	if len(r.Notes) > 0 {
		title := view.Paragraph{Text: view.Words("Also different, but not counted:").In(view.Faint)}
		blocks = append(blocks, title, differenceList(r, r.Notes, o))
	}
	return blocks
}

func differenceList(r *diff.Result, differences []diff.Difference, o Options) view.Block {
	if len(differences) == 0 {
		return view.Indented{}
	}
	var rows view.Rows
	shown := o.limit(len(differences), maxDifferences)
	for _, d := range differences[:shown] {
		row := view.Row{Label: fieldName(r, d.Field), Text: view.Words(d.Summary), Blocks: detailBlocks(d.Details, o)}
		rows.Rows = append(rows.Rows, row)
	}
	if shown < len(differences) {
		rows.Add("", moreToShow(len(differences)-shown))
	}
	return view.Indented{rows}
}

// fieldName shortens a field for people, as most replies have one choice.
func fieldName(r *diff.Result, field string) string {
	if r.A != nil && len(r.A.Choices) <= 1 {
		field = strings.TrimPrefix(field, "choices[0].")
	}
	return excerpt.Shorten(field, 80)
}

func detailBlocks(details []diff.Detail, o Options) []view.Block {
	var blocks []view.Block
	shown := o.limit(len(details), maxDetails)
	for _, d := range details[:shown] {
		edit := view.Concat(
			view.Data(d.Before),
			bracketed("[-", d.A, "-]", o).In(view.Removed),
			bracketed("{+", d.B, "+}", o).In(view.Added),
			view.Data(d.After))
		blocks = append(blocks, view.Paragraph{Text: view.Join("  ", view.Words(d.Where).In(view.Faint), edit)})
	}
	if shown < len(details) {
		blocks = append(blocks, view.Paragraph{Text: moreToShow(len(details) - shown)})
	}
	return blocks
}

// bracketed marks one side of an edit as a word diff does, which needs no colour.
func bracketed(open, text, end string, o Options) view.Text {
	if text == "" {
		return nil
	}
	return view.Data(open + excerpt.Shorten(text, o.limit(len(text), maxDetailBytes)) + end)
}
