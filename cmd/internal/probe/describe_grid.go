package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxColumns fit in 80 columns of a terminal, beside the names of the scenarios.
const maxColumns = 6

// A look is how an outcome is shown.
type look struct {
	word   string // in the grid. It makes a fault stand out without colour, and keeps the columns narrow
	phrase string // after a count
	tone   view.Tone
}

func (o Outcome) look() look {
	return map[Outcome]look{
		Fault:         {"FAULT", "with a fault", view.Bad},
		Ignored:       {"ignored", "with an ignored option", view.Warning},
		Model:         {"model", "failed by the model", view.Note},
		Untested:      {"untested", "untested", view.Faint},
		Unsupported:   {"n/a", "unsupported", view.Faint},
		NotApplicable: {"n/a", "not applicable", view.Faint},
		Pass:          {"pass", "passed", view.Good},
	}[o]
}

func (o Outcome) word() string { return o.look().word }

// The grid's words for a problem that the baseline accepts, and its mark of one that a later target brings in.
const (
	knownWord      = "known"
	introducedMark = "+"
)

// Progress returns the grid so far, and a line that says what each target is doing now.
func (r *Report) Progress() (grid []view.Block, activity string) {
	var activities []string
	done := 0
	for _, column := range r.Columns {
		done += len(column.Results)
		if column.Activity != "" {
			activities = append(activities, r.columnName(column)+": "+column.Activity)
		}
	}
	total := len(r.Columns) * len(r.Scenarios)
	return describer{Report: r}.grid(), fmt.Sprintf("%d of %d done; %s", done, total, strings.Join(activities, ", "))
}

// gridColumns puts the targets side by side in each dialect. It leaves out a dialect that a server does not speak,
// as a line below the grid says that in fewer words.
func (r *Report) gridColumns() []*Column {
	placeOfDialect := func(c *Column) int {
		return slices.IndexFunc(r.Columns, func(first *Column) bool { return first.Dialect == c.Dialect })
	}
	columns := slices.DeleteFunc(slices.Clone(r.Columns), (*Column).isSilent)
	slices.SortStableFunc(columns, func(a, b *Column) int { return placeOfDialect(a) - placeOfDialect(b) })
	return columns
}

// grid returns the table of scenario by target and dialect, as several if it is wide.
func (d describer) grid() []view.Block {
	var tables [][]view.Block
	for columns := range slices.Chunk(d.gridColumns(), maxColumns) {
		grid := view.Table{Columns: view.Columns("scenario"), Grid: true}
		for _, column := range columns {
			head := view.Words(shortName(column.Dialect))
			if len(d.Targets) > 1 { // on two lines, so that the columns stay narrow
				head = view.Concat(head, view.Break(), view.Words(d.letterOf(column.Target)))
			}
			grid.Columns = append(grid.Columns, view.Column{Head: head})
		}
		for _, scenario := range d.Scenarios {
			row := view.Cells(d.scenarioName(scenario))
			for _, column := range columns {
				row.Cells = append(row.Cells, d.cell(column, column.ResultOf(scenario)))
			}
			grid.Rows = append(grid.Rows, row)
		}
		tables = append(tables, []view.Block{grid})
	}
	return spaced(tables...)
}

func (d describer) scenarioName(scenario *Scenario) view.Text {
	if d.layout == Page {
		return link(scenario.Name, scenariosTitle)
	}
	return view.Words(scenario.Name)
}

// cell gives an outcome, which leads to its reason. A result that has not come yet is an empty cell.
func (d describer) cell(column *Column, result *Result) view.Cell {
	if result == nil {
		return view.Cell{}
	}
	word := result.Outcome.word()
	tone := result.Outcome.look().tone
	section := ""
	if needsReason(column, result) {
		section = reasonsTitle
	}
	problems := slices.DeleteFunc(slices.Clone(result.Findings), func(f *Finding) bool { return !isProblem(f) })
	if len(problems) > 0 {
		f := problem(problems).example()
		section = d.titleOf(f)
		switch {
		case f.isAccepted:
			word = knownWord
			tone = view.Warning
		case f.isIntroduced:
			word += introducedMark
		}
	}
	return view.Cell{Text: link(word, section), Tone: tone}
}

// legend explains the words that are in the grid.
func (d describer) legend() []view.Block {
	var shown []string
	for _, column := range d.gridColumns() {
		for _, result := range column.Results {
			word, isIntroduced := strings.CutSuffix(d.cell(column, result).Text.String(), introducedMark)
			shown = append(shown, word)
			if isIntroduced {
				shown = append(shown, introducedMark)
			}
		}
	}
	if len(shown) == 0 {
		return nil
	}
	rows := view.Rows{FaintLabels: true}
	explain := func(word, meaning string) {
		if slices.Contains(shown, word) {
			rows.Add(word, view.Words(meaning).In(view.Faint))
		}
	}
	explain(introducedMark, "with a problem that a does not show there")
	explain(knownWord, "the baseline accepts what is wrong")
	for _, outcome := range outcomes() {
		explain(outcome.word(), d.Meanings[outcome])
	}
	return []view.Block{rows}
}

// columnName names a column by its dialect, after its target's letter if there are several.
func (r *Report) columnName(column *Column) string {
	if len(r.Targets) == 1 {
		return shortName(column.Dialect)
	}
	return r.letterOf(column.Target) + " " + shortName(column.Dialect)
}

// shortName returns the last word of a dialect's name, which is enough to tell it from the others.
func shortName(dialect stream.Dialect) string {
	return string(dialect[strings.LastIndex(string(dialect), "-")+1:])
}
