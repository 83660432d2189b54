package diffcmd

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// How much is shown without --chunks.
const (
	maxFieldsInRow     = 4
	maxFieldsInSummary = 8
)

// fieldChanges counts the JSON fields that differ between chunks with the same output.
type fieldChanges struct {
	options  Options
	declared *shape.Declaration
	rows     stats.Tally // by the field's path
	sameRows int
	// isTranslated says that the sides are of different dialects, or only one is streamed, so all fields differ.
	isTranslated bool
	// idsMatter says that an id is among the differences.
	idsMatter bool
}

func countFieldChanges(r *diff.Result, o Options) *fieldChanges {
	m := &fieldChanges{options: o, declared: dialect.Protocols.Named(r.A.Dialect), rows: stats.Tally{}}
	m.isTranslated = r.A.Dialect != r.B.Dialect || r.A.NonStreaming != r.B.NonStreaming
	isOfID := func(d diff.Difference) bool { return strings.HasSuffix(d.Field, ".id") }
	m.idsMatter = slices.ContainsFunc(r.Differences, isOfID)
	for _, row := range r.Rows {
		if row.Kind != diff.Same {
			continue
		}
		m.sameRows++
		for _, change := range m.changesIn(row) {
			m.rows.Add(change.Path, 1)
		}
	}
	return m
}

// changesIn lists the fields in which the two chunks of a row differ.
func (m *fieldChanges) changesIn(row diff.Row) []payload.Change {
	if m.isTranslated || len(row.A) != 1 || len(row.B) != 1 {
		return nil
	}
	a := row.A[0].Payload()
	b := row.B[0].Payload()
	if a == b {
		return nil
	}
	changes := payload.Changes(payload.JSON(a).Value(), payload.JSON(b).Value())
	if m.options.Exact {
		return changes
	}
	return slices.DeleteFunc(changes, func(change payload.Change) bool {
		isOnlyNull := !change.A.NonNull() && !change.B.NonNull()
		return isOnlyNull || m.isNoise(change.Path)
	})
}

// isNoise reports whether a field is an id, a time or padding, which differs between any two runs.
func (m *fieldChanges) isNoise(path string) bool {
	at := m.declared.Find(path[strings.LastIndexByte(path, '.')+1:], math.MaxInt)
	switch at.Role(payload.String) {
	case shape.Identifier:
		return at.Varies() && !m.idsMatter
	case shape.Content: // a signature
		return false
	}
	return at.Varies()
}

// rareChangesIn lists the fields that differ in a row, but for those that differ in most rows.
func (m *fieldChanges) rareChangesIn(row diff.Row) []payload.Change {
	return slices.DeleteFunc(m.changesIn(row), func(change payload.Change) bool {
		return m.rows[change.Path] > 1 && 2*m.rows[change.Path] >= m.sameRows
	})
}

func (m *fieldChanges) describe(row diff.Row) view.Text {
	changes := m.rareChangesIn(row)
	var lines []view.Text
	shown := m.options.limit(len(changes), maxFieldsInRow)
	for _, change := range changes[:shown] {
		text := shortValue(change.A) + " → " + shortValue(change.B)
		if change.Path != "" {
			text = change.Path + ": " + text
		}
		lines = append(lines, view.Data(text))
	}
	if shown < len(changes) {
		lines = append(lines, moreToShow(len(changes)-shown))
	}
	return view.Join("\n", lines...)
}

func shortValue(v payload.Value) string { return cmp.Or(excerpt.Shorten(v.Raw(), 60), "absent") }

// summary names the fields that differ where the output does not.
func (m *fieldChanges) summary() []view.Block {
	if len(m.rows) == 0 {
		return nil
	}
	paths := m.rows.Ranked()
	shown := m.options.limit(len(paths), maxFieldsInSummary)
	var items []view.Text
	for _, path := range paths[:shown] {
		items = append(items, view.Concat(view.Data(path), view.Words(" in "+term.Count(m.rows[path], "chunk"))))
	}
	if shown < len(paths) {
		items = append(items, moreToShow(len(paths)-shown))
	}
	text := view.Concat(view.Words("In the rows marked same, these JSON fields differ: "), view.Join(", ", items...))
	return []view.Block{view.Gap{}, view.Paragraph{Text: text.In(view.Faint)}}
}
