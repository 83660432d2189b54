// Package probeview describes the results of a probe, for every format to draw.
package probeview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

// mostColumns fit in 80 columns of a terminal, beside the names of the scenarios.
const mostColumns = 6

// Grid returns the table of scenario by target and dialect, as several if it is wide.
// A result that has not come yet is an empty cell.
func Grid(r *probe.Report) []view.Block {
	// A dialect that a server does not speak would be a column of one word, so a line below the grid says it.
	columns := slices.DeleteFunc(slices.Clone(r.Columns), isSilent)
	var blocks []view.Block
	for part := range slices.Chunk(columns, mostColumns) {
		if len(blocks) > 0 {
			blocks = append(blocks, view.Gap{})
		}
		blocks = append(blocks, table(r, part))
	}
	return blocks
}

// isSilent reports whether a column has stopped with nothing tested.
func isSilent(column *probe.Column) bool {
	return column.Stopped != "" && !column.Answered()
}

func table(r *probe.Report, columns []*probe.Column) view.Table {
	grid := view.Table{Columns: view.Columns("scenario"), Grid: true}
	for _, column := range columns {
		grid.Columns = append(grid.Columns, view.Column{Head: view.Words(columnName(r, column))})
	}
	for _, scenario := range r.Scenarios {
		row := view.Cells(view.Words(scenario.Name))
		for _, column := range columns {
			row.Cells = append(row.Cells, cell(column.ResultOf(scenario)))
		}
		grid.Rows = append(grid.Rows, row)
	}
	return grid
}

// cell gives an outcome, which leads to the section of the finding that decided it.
func cell(result *probe.Result) view.Cell {
	if result == nil {
		return view.Cell{}
	}
	text := view.Words(outcomeWord(result.Outcome))
	f := result.Decider()
	if f != nil && hasSection(f) {
		text[0].Section = f.Rule.ID
	}
	return view.Cell{Text: text, Tone: outcomeTone(result.Outcome)}
}

// outcomeWord makes a fault stand out without colour, and keeps the columns narrow.
func outcomeWord(outcome probe.Outcome) string {
	switch outcome {
	case probe.Fault:
		return "FAULT"
	case probe.Unsupported:
		return "n/a"
	default:
		return string(outcome)
	}
}

func outcomeTone(outcome probe.Outcome) view.Tone {
	switch outcome {
	case probe.Fault:
		return view.Bad
	case probe.Ignored:
		return view.Warning
	case probe.Pass:
		return view.Good
	case probe.Model:
		return view.Note
	default:
		return view.Faint
	}
}

// legend explains the outcomes that are in the grid.
func legend(r *probe.Report) view.Rows {
	var rows view.Rows
	for _, outcome := range probe.Outcomes() {
		isShown := slices.ContainsFunc(r.Columns, func(column *probe.Column) bool {
			hasOutcome := func(result *probe.Result) bool { return result.Outcome == outcome }
			return !isSilent(column) && slices.ContainsFunc(column.Results, hasOutcome)
		})
		if isShown {
			rows.Add(outcomeWord(outcome), view.Words(outcome.Meaning()).In(view.Faint))
		}
	}
	rows.FaintLabels = true
	return rows
}

// columnName names a column by its dialect, after its target's letter if there are several.
func columnName(r *probe.Report, column *probe.Column) string {
	name := shortName(column.Dialect)
	if len(r.Targets) == 1 {
		return name
	}
	return letterOf(r, column.Target) + " " + name
}

// shortName returns the last word of a dialect's name, which is enough to tell it from the others.
func shortName(dialect stream.Dialect) string {
	return string(dialect[strings.LastIndex(string(dialect), "-")+1:])
}

func letterOf(r *probe.Report, target *probe.Target) string {
	return probe.Letter(slices.Index(r.Targets, target))
}

// Activity says in one line what each target is doing now.
func Activity(r *probe.Report) string {
	var activities []string
	done := 0
	for _, column := range r.Columns {
		done += len(column.Results)
		if column.Activity != "" {
			activities = append(activities, columnName(r, column)+": "+column.Activity)
		}
	}
	return fmt.Sprintf("%d of %d done; %s", done, len(r.Columns)*len(r.Scenarios), strings.Join(activities, ", "))
}
