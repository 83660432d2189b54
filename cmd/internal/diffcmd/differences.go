package diffcmd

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

// limit returns how many of n things to show, given the usual maximum.
func (o Options) limit(n, usual int) int {
	switch {
	case o.Unfold:
		return n
	case o.Page:
		return min(n, pageFactor*usual)
	}
	return min(n, usual)
}

func moreToShow(n int) view.Text {
	return view.Words("and " + term.Number(n) + " more; --chunks shows all").In(view.Faint)
}

// A differenceWriter describes the differences of one side from the first. On a page each leads to its chunk, or to
// its row in the table of messages.
type differenceWriter struct {
	first, other side
	messages     *sideTable // nil where there is none
	options      Options
}

// blocks lists what decided the verdict, and then what did not.
func (w differenceWriter) blocks() []view.Block {
	r := w.other.result
	blocks := []view.Block{w.list(r.Differences)}
	if len(r.Notes) > 0 {
		title := view.Paragraph{Text: view.Words("Also different, but not counted:").In(view.Faint)}
		blocks = append(blocks, title, w.list(r.Notes))
	}
	return blocks
}

func (w differenceWriter) list(differences []diff.Difference) view.Block {
	if len(differences) == 0 {
		return view.Indented{}
	}
	var rows view.Rows
	shown := w.options.limit(len(differences), maxDifferences)
	for _, d := range differences[:shown] {
		row := view.Row{Label: fieldName(w.other.result, d.Field), Text: w.summary(d), Blocks: w.details(d.Details)}
		rows.Rows = append(rows.Rows, row)
	}
	if shown < len(differences) {
		rows.Add("", moreToShow(len(differences)-shown))
	}
	return view.Indented{rows}
}

func (w differenceWriter) summary(d diff.Difference) view.Text {
	text := view.Words(d.Summary)
	switch {
	case !w.options.Page:
		return text
	case d.ChunkA != nil:
		return text.AsPlaceOf(w.first.panelChunk(d.ChunkA, w.options))
	case d.ChunkB != nil:
		return text.AsPlaceOf(w.other.panelChunk(d.ChunkB, w.options))
	case w.messages != nil:
		return text.To(w.messages.anchorOf(d.Field))
	}
	return text
}

// where makes a link of each side's place in a detail.
func (w differenceWriter) where(d diff.Detail) view.Text {
	if !w.options.Page || (d.ChunkA == nil && d.ChunkB == nil) {
		return view.Words(excerpt.Shorten(d.Where, maxDetailBytes))
	}
	var places []view.Text
	for place := range strings.FieldsSeq(d.Where) {
		chunk := w.other.panelChunk(d.ChunkB, w.options)
		if strings.HasPrefix(place, w.first.Letter+":") {
			chunk = w.first.panelChunk(d.ChunkA, w.options)
		}
		places = append(places, view.Words(place).AsPlaceOf(chunk))
	}
	return view.Join(" ", places...)
}

// fieldName shortens a field for people, as most replies have one choice.
func fieldName(r *diff.Result, field string) string {
	if r.A != nil && len(r.A.Choices) <= 1 {
		field = strings.TrimPrefix(field, "choices[0].")
	}
	return excerpt.Shorten(field, 80)
}

func (w differenceWriter) details(details []diff.Detail) []view.Block {
	o := w.options
	var blocks []view.Block
	shown := o.limit(len(details), maxDetails)
	for _, d := range details[:shown] {
		where := w.where(d).In(view.Faint)
		blocks = append(blocks, view.Paragraph{Text: view.Join("  ", where, describeEdit(d, o))})
	}
	if shown < len(details) {
		blocks = append(blocks, view.Paragraph{Text: moreToShow(len(details) - shown)})
	}
	return blocks
}

// describeEdit shows a value that was replaced with an arrow, and a change inside a text as a word diff does.
// Neither needs colour.
func describeEdit(d diff.Detail, o Options) view.Text {
	a := excerpt.Shorten(d.A, o.limit(len(d.A), maxDetailBytes))
	b := excerpt.Shorten(d.B, o.limit(len(d.B), maxDetailBytes))
	if a != "" && b != "" && d.Before == "" && d.After == "" {
		return view.Join(" → ", view.Data(a).In(view.Removed), view.Data(b).In(view.Added))
	}
	edit := view.Data(d.Before)
	if a != "" {
		edit = view.Concat(edit, view.Data("[-"+a+"-]").In(view.Removed))
	}
	if b != "" {
		edit = view.Concat(edit, view.Data("{+"+b+"+}").In(view.Added))
	}
	return view.Concat(edit, view.Data(d.After))
}
