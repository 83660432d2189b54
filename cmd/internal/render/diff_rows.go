package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

const (
	sideBySideFrom = 110 // columns
	kindWidth      = 9
	mostRows       = 60
	mostInRow      = 6 // chunks of one side
	mostMembers    = 4
)

// ShownRows marks the rows that are worth showing: those that differ, with context, or if none does, those that are cut differently.
func ShownRows(rows []diff.Row, context, most int) []bool {
	notable := diff.Row.Differs
	if !slices.ContainsFunc(rows, notable) {
		notable = func(row diff.Row) bool { return row.Kind != diff.Same }
	}
	shown := make([]bool, len(rows))
	for i, row := range rows {
		if !notable(row) {
			continue
		}
		for j := max(0, i-context); most > 0 && j <= min(len(rows)-1, i+context); j++ {
			if !shown[j] {
				shown[j], most = true, most-1
			}
		}
	}
	return shown
}

// Folded says what a run of rows that is not shown holds.
func Folded(rows []diff.Row) string {
	kinds := stats.Tally{}
	for _, row := range rows {
		kinds.Add(string(row.Kind), 1)
	}
	if len(kinds) == 1 && rows[0].Kind == diff.Same {
		return term.Count(len(rows), "row") + " the same"
	}
	return term.Count(len(rows), "row") + ": " + ranked(kinds, 7)
}

// Describe says what a chunk added. The text is escaped.
func Describe(c *diff.Chunk) string {
	var words []string
	for _, p := range c.Parts {
		if p.Kind != stream.UsageReport || !c.Phase().IsOutput() {
			words = append(words, Added(p.Kind, p.Call, excerpt.Shorten(p.Text, 400)))
		}
	}
	if c.Opaque() {
		return term.Line(excerpt.Shorten(joinFilled(" ", c.Name, excerpt.Shorten(c.Data, 400)), 400))
	}
	if len(words) == 0 {
		return cmp.Or(term.Line(excerpt.Shorten(c.Name, 80)), "nothing new")
	}
	return strings.Join(words, "  ")
}

func (v *DiffView) rows(r *diff.Result) {
	if r.Verdict == diff.Identical && !v.Chunks {
		return
	}
	members, same := stats.Tally{}, 0
	for _, row := range r.Rows {
		if row.Kind == diff.Same {
			same++
			for _, change := range v.changes(row) {
				members.Add(change.Path, 1)
			}
		}
	}
	everywhere := func(change payload.Change) bool { return members[change.Path] > 1 && 2*members[change.Path] >= same }

	shown := ShownRows(r.Rows, v.Context, mostRows)
	v.Println()
	for i := 0; i < len(r.Rows); i++ {
		if shown[i] || v.Chunks {
			if v.alignedRow(r.Rows[i]); r.Rows[i].Kind == diff.Changed || v.Chunks || v.Exact {
				v.members(slices.DeleteFunc(v.changes(r.Rows[i]), everywhere))
			}
			continue
		}
		start := i
		for i+1 < len(r.Rows) && !shown[i+1] {
			i++
		}
		v.Println(v.Paint(term.Dim, term.Pad("⋯", kindWidth)+Folded(r.Rows[start:i+1])))
	}

	if len(members) > 0 {
		v.Println()
		names := members.Ranked()
		for i, name := range names {
			names[i] = fmt.Sprintf("%s ×%d", name, members[name])
		}
		if len(names) > mostRanked {
			names = append(names[:mostRanked], fmt.Sprintf("and %d more", len(names)-mostRanked))
		}
		v.Hang("", 0, term.Dim, term.Line("Members that differ in rows that carry the same: "+strings.Join(names, ", ")))
	}
}

// changes lists the members in which a pair of chunks differs, without ids, times and padding.
func (v *DiffView) changes(row diff.Row) (kept []payload.Change) {
	if len(row.A) != 1 || len(row.B) != 1 || string(row.A[0].Data) == string(row.B[0].Data) {
		return nil
	}
	for _, change := range row.A[0].Changes(row.B[0]) {
		switch change.Path[strings.LastIndexByte(change.Path, '.')+1:] {
		case "id", "created", "created_at", "createTime", "responseId", "request_id", "item_id", "obfuscation", "p":
			if !v.Exact {
				continue
			}
		}
		if change.A.NonNull() || change.B.NonNull() || v.Exact {
			kept = append(kept, change)
		}
	}
	return kept
}

func (v *DiffView) alignedRow(row diff.Row) {
	sideBySide := v.Width >= sideBySideFrom
	width := cmp.Or(v.Width, 2*pipeWidth) - kindWidth - 2
	if sideBySide {
		width = min((v.Width-kindWidth-3)/2, 70)
	}
	a, b := v.sideOf(row.A, width), v.sideOf(row.B, width)
	styleA, styleB, kindStyle := term.Plain, term.Plain, term.Dim
	if row.Differs() {
		styleA, styleB, kindStyle = term.Red, term.Green, term.Yellow
	}
	paintedA, paintedB := v.paintAll(styleA, a), v.paintAll(styleB, b)
	if row.Kind == diff.Changed && len(a) == 1 && len(b) == 1 {
		paintedA[0], paintedB[0] = v.highlight(a[0], b[0])
	}

	kind := v.Paint(kindStyle, term.Pad(string(row.Kind), kindWidth))
	line := func(parts ...string) {
		v.Println(kind, strings.TrimRight(strings.Join(parts, ""), " "))
		kind = strings.Repeat(" ", kindWidth)
	}
	switch {
	case sideBySide:
		for i := range max(len(a), len(b)) {
			left, right := strings.Repeat(" ", width), ""
			if i < len(a) {
				left = paintedA[i] + left[term.Width(a[i]):]
			}
			if i < len(b) {
				right = paintedB[i]
			}
			line(left, v.Paint(term.Dim, " │ "), right)
		}
	case row.Kind == diff.Same:
		line("a ", paintedA[0])
	default:
		for _, text := range paintedA {
			line(v.Paint(styleA, "a "), text)
		}
		for _, text := range paintedB {
			line(v.Paint(styleB, "b "), text)
		}
	}
}

func (v *DiffView) members(changes []payload.Change) {
	shown := func(value payload.Value) string { return cmp.Or(excerpt.Shorten(value.Raw(), 60), "absent") }
	indent := strings.Repeat(" ", kindWidth+8)
	for i, change := range changes {
		if i == mostMembers && !v.Chunks {
			v.Println(indent, v.Paint(term.Dim, "and "+term.Count(len(changes)-i, "more member")))
			return
		}
		v.Hang(indent, len(indent), term.Dim, term.Line(change.Path+": "+shown(change.A)+" → "+shown(change.B)))
	}
}

func (v *DiffView) sideOf(chunks []*diff.Chunk, width int) (lines []string) {
	for i, c := range chunks {
		if i == mostInRow-1 && len(chunks) > mostInRow && !v.Chunks {
			return append(lines, term.Fit(fmt.Sprintf("      and %s more, to line %d", term.Number(len(chunks)-i), chunks[len(chunks)-1].Line), width))
		}
		lines = append(lines, term.Fit(fmt.Sprintf("%4d  %s", c.Line, Describe(c)), width))
	}
	return lines
}

func (v *DiffView) paintAll(style term.Style, lines []string) []string {
	painted := make([]string, len(lines))
	for i, line := range lines {
		painted[i] = v.Paint(style, line)
	}
	return painted
}

// highlight marks the characters in which two lines differ, after their line numbers.
func (v *DiffView) highlight(a, b string) (string, string) {
	afterNumber := func(line string) int { return strings.Index(line[3:], "  ") + 5 }
	fromA, fromB := afterNumber(a), afterNumber(b)
	outA, outB := v.Paint(term.Red, a[:fromA]), v.Paint(term.Green, b[:fromB])
	a, b = a[fromA:], b[fromB:]
	doneA, doneB := 0, 0
	for _, e := range diff.Edits([]byte(a), []byte(b)) {
		outA += v.Paint(term.Red, a[doneA:e.FromA]+v.Paint(term.Marked, a[e.FromA:e.ToA]))
		outB += v.Paint(term.Green, b[doneB:e.FromB]+v.Paint(term.Marked, b[e.FromB:e.ToB]))
		doneA, doneB = e.ToA, e.ToB
	}
	return outA + v.Paint(term.Red, a[doneA:]), outB + v.Paint(term.Green, b[doneB:])
}
