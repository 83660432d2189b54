package diffcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
)

// Habits describes how servers differ in their habits: a table with a column for each profile, under its name.
// It is empty if they do not.
func Habits(profiles []*diff.Profile) []view.Block {
	named := slices.DeleteFunc(diff.Habits(profiles...), func(h diff.Habit) bool { return h.Member })
	return habitBlocks(profiles, named, Options{})
}

func habitBlocks(profiles []*diff.Profile, habits []diff.Habit, o Options) []view.Block {
	showsShares := slices.ContainsFunc(profiles, func(p *diff.Profile) bool { return p.Streams > 1 })
	named := view.Table{Columns: profileColumns("habit", profiles)}
	fields := view.Table{Columns: profileColumns("JSON fields", profiles)}
	for _, habit := range habits {
		if habit.Member && !o.Unfold && !o.Shape {
			fields.Rows = append(fields.Rows, habitRow(habit, showsShares))
		} else {
			named.Rows = append(named.Rows, habitRow(habit, showsShares))
		}
	}

	var blocks []view.Block
	if len(named.Rows) > 0 {
		blocks = append(blocks, named)
	}
	if len(fields.Rows) > 0 {
		summary := view.Words("Also different: " + term.Count(len(fields.Rows), "JSON field"))
		blocks = append(blocks, view.Fold{Summary: summary, Hint: "--shape lists them", Blocks: []view.Block{fields}})
	}
	if len(blocks) == 0 {
		return nil
	}
	return append([]view.Block{view.Gap{}}, blocks...)
}

func profileColumns(title string, profiles []*diff.Profile) []view.Column {
	heads := []string{title}
	for _, p := range profiles {
		heads = append(heads, p.Name)
	}
	return view.Columns(heads...)
}

func habitRow(habit diff.Habit, showsShares bool) view.TableRow {
	name := strings.TrimPrefix(habit.Name, "member ") // a field's path needs no label
	row := view.TableRow{Cells: []view.Cell{{Text: view.Words(name)}}}
	if habit.Breaks != "" {
		row.Note = view.Words("! " + habit.Breaks)
	}
	for _, column := range habit.Columns {
		row.Cells = append(row.Cells, habitCell(habit, column, showsShares))
	}
	return row
}

func habitCell(habit diff.Habit, column diff.HabitColumn, showsShares bool) view.Cell {
	if len(column.Values) == 0 {
		return view.Cell{Text: view.Words("not seen").In(view.Faint)}
	}
	var lines []view.Text
	for _, value := range column.Values {
		text := view.Data(value.Text).From(exampleChunk(value.Example, habit.Name+": "+value.Text))
		switch {
		case value.Breaks:
			text = view.Concat(view.Words("! "), text).In(view.Warning)
		case value.Odd:
			text = text.In(view.Note)
		}
		if showsShares {
			text = view.Concat(text, view.Words(" "+share(value.Streams, column.Streams)).In(view.Faint))
		}
		lines = append(lines, text)
	}
	separator := ", "
	if showsShares {
		separator = "\n"
	}
	cell := view.Cell{Text: view.Join(separator, lines...)}
	if !slices.ContainsFunc(column.Values, func(value diff.HabitValue) bool { return !value.Breaks }) {
		cell.Tone = view.Warning
	}
	return cell
}

func share(n, of int) string { return term.Number(n) + "/" + term.Number(of) }

// exampleChunk returns what a page shows of an example. It is nil where no one chunk shows the thing.
func exampleChunk(example diff.Example, summary string) *view.Chunk {
	if example.Payload == "" {
		return nil
	}
	return &view.Chunk{
		Stream:     example.Source,
		Place:      fmt.Sprintf("line %d", example.Line),
		Summary:    summary,
		Data:       example.Payload,
		FieldStart: example.FieldStart,
		FieldEnd:   example.FieldEnd,
	}
}

// breakingHabits names the habits of one column that break a client written for the first.
func breakingHabits(habits []diff.Habit, column int) []string {
	var names []string
	for _, habit := range habits {
		if slices.ContainsFunc(habit.Columns[column].Values, func(value diff.HabitValue) bool { return value.Breaks }) {
			names = append(names, habit.Name)
		}
	}
	return names
}
