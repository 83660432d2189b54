package diffcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
)

// How much is shown without --chunks.
const (
	maxRows        = 60
	maxChunksInRow = 5 // of one side
	maxDeltaBytes  = 160
)

// A rowTable describes the aligned chunks of a pair.
type rowTable struct {
	a, b    side
	options Options
	fields  *fieldChanges
}

func rowBlocks(a, b side, o Options) []view.Block {
	rows := b.result.Rows
	if len(rows) == 0 {
		return nil
	}
	t := rowTable{a: a, b: b, options: o, fields: countFieldChanges(b.result, o)}
	shown := t.chooseRows(rows)
	var blocks []view.Block
	if slices.Contains(shown, true) {
		blocks = append(blocks, view.Gap{}, t.table(rows, shown))
	}
	if o.Page && slices.Contains(shown, false) && o.limit(len(rows), maxRows) == len(rows) {
		all := t.table(rows, slices.Repeat([]bool{true}, len(rows)))
		summary := view.Words("All " + term.Count(len(rows), "row") + " of chunks")
		blocks = append(blocks, view.Fold{Summary: summary, Blocks: []view.Block{all}})
	}
	return append(blocks, t.fields.summary()...)
}

// table shows some of the rows, and says what each run of the others holds.
func (t rowTable) table(rows []diff.Row, shown []bool) view.Table {
	table := view.Table{Columns: view.Columns("chunks", placesHeading(t.a), placesHeading(t.b)), SideBySide: true}
	table.Columns[0].Whole = true
	for start := 0; start < len(rows); {
		end := start + 1
		if shown[start] {
			table.Rows = append(table.Rows, t.row(rows[start]))
		} else {
			for end < len(rows) && !shown[end] {
				end++
			}
			table.Rows = append(table.Rows, view.TableRow{Note: view.Words("⋯ " + t.describeFolded(rows[start:end]))})
		}
		start = end
	}
	return table
}

// placesHeading says what the numbers in a side's column are.
func placesHeading(s side) string {
	switch {
	case len(s.track.Chunks) == 0:
		return s.Letter
	case s.track.Replies() > 1:
		return s.Letter + " (reply.event)"
	case strings.HasPrefix(s.track.Place(s.track.Chunks[0]), "#"):
		return s.Letter + " (event numbers)"
	}
	return s.Letter + " (line numbers)"
}

// notability returns the test for the rows that are worth showing: those whose output differs. If there are none, the
// difference may lie in another field, such as a call's id. If not, it is the rows that are cut differently.
func (t rowTable) notability(rows []diff.Row) func(diff.Row) bool {
	if slices.ContainsFunc(rows, diff.Row.Differs) {
		return diff.Row.Differs
	}
	hasRareChange := func(row diff.Row) bool { return len(t.fields.rareChangesIn(row)) > 0 }
	if t.b.result.Verdict == diff.Different && slices.ContainsFunc(rows, hasRareChange) {
		return hasRareChange
	}
	return func(row diff.Row) bool { return row.Kind != diff.Same }
}

// chooseRows marks the rows to show: the notable ones, each with its context.
func (t rowTable) chooseRows(rows []diff.Row) []bool {
	o := t.options
	remaining := o.limit(len(rows), maxRows)
	if o.Unfold {
		return slices.Repeat([]bool{true}, len(rows))
	}
	isNotable := t.notability(rows)
	shown := make([]bool, len(rows))
	context := min(max(0, o.Context), len(rows))
	next := 0 // the first row after those that are shown already
	for i := 0; i < len(rows) && remaining > 0; i++ {
		if !isNotable(rows[i]) {
			continue
		}
		next = max(next, i-context)
		last := min(i+context, len(rows)-1)
		for next <= last && remaining > 0 {
			shown[next] = true
			next++
			remaining--
		}
	}
	return shown
}

func (t rowTable) kindName(kind diff.RowKind) string {
	switch kind {
	case diff.OnlyA:
		return "only in " + t.a.Letter
	case diff.OnlyB:
		return "only in " + t.b.Letter
	}
	return string(kind)
}

// describeFolded says what a run of rows that is not shown holds.
func (t rowTable) describeFolded(rows []diff.Row) string {
	const same = "the same"
	kinds := stats.Tally{}
	for _, row := range rows {
		switch row.Kind {
		case diff.Same:
			kinds.Add(same, 1)
		case diff.Split, diff.Merged, diff.Recut:
			kinds.Add("with the same output in other chunks", 1)
		default:
			kinds.Add(t.kindName(row.Kind), 1)
		}
	}
	if kinds[same] == len(rows) {
		return term.Count(len(rows), "row") + " " + same
	}
	return term.Count(len(rows), "row") + ": " + kinds.Describe(len(kinds))
}

func (t rowTable) row(row diff.Row) view.TableRow {
	kind := view.Cell{Text: view.Words(t.kindName(row.Kind)), Tone: view.Faint}
	a := view.Cell{Text: t.chunkList(t.a, row.A)}
	b := view.Cell{Text: t.chunkList(t.b, row.B)}
	// Arguments count as JSON, so the bytes in which two fragments differ would mislead.
	isOfCall := func(d diff.Delta) bool { return d.Kind.IsCall() }
	isOneEach := len(row.A) == 1 && len(row.B) == 1
	if row.Kind == diff.Changed && isOneEach && !slices.ContainsFunc(row.A[0].Deltas, isOfCall) {
		textA := []byte(describeChunk(row.A[0]))
		textB := []byte(describeChunk(row.B[0]))
		a.Text = t.a.chunkLine(row.A[0], markedText(textA, textMarks(textA, textB), t.options), t.options)
		b.Text = t.b.chunkLine(row.B[0], markedText(textB, textMarks(textB, textA), t.options), t.options)
	}
	if row.Differs() {
		kind.Tone = view.Warning
		a.Tone = toneIfAny(row.A, view.Removed)
		b.Tone = toneIfAny(row.B, view.Added)
	}
	return view.TableRow{Cells: []view.Cell{kind, a, b}, Note: t.fields.describe(row)}
}

func toneIfAny(chunks []*diff.Chunk, tone view.Tone) view.Tone {
	if len(chunks) == 0 {
		return view.Plain
	}
	return tone
}

func (t rowTable) chunkList(s side, chunks []*diff.Chunk) view.Text {
	var lines []view.Text
	shown := t.options.limit(len(chunks), maxChunksInRow)
	for _, chunk := range chunks[:shown] {
		lines = append(lines, s.chunkLine(chunk, view.Data(describeChunk(chunk)), t.options))
	}
	if shown < len(chunks) {
		last := placeName(s.track, chunks[len(chunks)-1])
		more := fmt.Sprintf("and %s more, to %s", term.Number(len(chunks)-shown), last)
		lines = append(lines, view.Words(more).In(view.Faint))
	}
	return view.Join("\n", lines...)
}
