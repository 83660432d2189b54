package stats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxRows is how many of the worst groups a table shows. One by time shows all.
const maxRows = 40

// A Column is one figure of each row of a table.
type Column[Row any] struct {
	Head string
	// Cell returns nothing if the figure is not known.
	Cell   func(Row) view.Text
	IsText bool // it is aligned to the left
}

// Tabulate makes a table of the columns that have a figure in some row. An unknown figure is a dash.
func Tabulate[Row any](rows []Row, columns ...Column[Row]) view.Table {
	table := view.Table{Rows: make([]view.TableRow, len(rows))}
	for _, column := range columns {
		if !slices.ContainsFunc(rows, func(row Row) bool { return !column.Cell(row).IsEmpty() }) {
			continue
		}
		table.Columns = append(table.Columns, view.Column{Head: view.Words(column.Head), Numeric: !column.IsText})
		for i, row := range rows {
			text := column.Cell(row)
			if text.IsEmpty() {
				text = dash()
			}
			table.Rows[i].Cells = append(table.Rows[i].Cells, view.Cell{Text: text})
		}
	}
	return table
}

func dash() view.Text { return view.Words("-").In(view.Faint) }

// PercentileCell gives a percentile, or nothing for an empty distribution.
func PercentileCell(d *Distribution, percent int, format func(float64) string) view.Text {
	if d.Count == 0 {
		return nil
	}
	return view.Words(format(d.Percentile(percent)))
}

// UsageColumns gives the tokens and the cost. A figure has a plus sign if some streams reported no usage.
func UsageColumns() []Column[*Group] {
	cell := func(g *Group, count stream.Count, format func(float64) string) view.Text {
		switch {
		case !count.Sent:
			return nil
		case g.Usage.WithoutUsage > 0:
			return view.Words(format(count.Value) + "+")
		default:
			return view.Words(format(count.Value))
		}
	}
	return []Column[*Group]{
		{Head: "in", Cell: func(g *Group) view.Text { return cell(g, g.Usage.Input, shortCount) }},
		{Head: "out", Cell: func(g *Group) view.Text { return cell(g, g.Usage.Output, shortCount) }},
		{Head: "cost", Cell: func(g *Group) view.Text { return cell(g, g.Usage.Cost(), words.Dollars) }},
	}
}

// UsageLegend explains the [UsageColumns] of some groups, and why a cost is missing.
func UsageLegend(groups []*Group) string {
	var counts, plus, unpriced string
	for _, g := range groups {
		if g.WithUsage > 0 {
			counts = "In and out are tokens."
		}
		if g.WithUsage > 0 && g.Usage.WithoutUsage > 0 {
			plus = "A + means that some streams report no usage."
		}
		if g.Usage.Unpriced != "" && unpriced == "" {
			unpriced = "A cost is unknown, as " + g.Usage.Unpriced + "."
		}
	}
	return words.Join(" ", counts, plus, unpriced)
}

// shortCount writes a count to three digits, such as 12.4k.
func shortCount(count float64) string {
	for _, unit := range []string{"", "k", "M", "G"} {
		if count < 999.5 {
			return fmt.Sprintf("%.3g%s", count, unit)
		}
		count /= 1000
	}
	return fmt.Sprintf("%.0fT", count)
}

// A groupTable gives each group one row.
type groupTable struct {
	by     By
	groups []*Group
	width  int
	day    string // the date of all its minutes, which the rows then leave out; "" if they differ

	hasOtherErrors bool // some complete stream has an error
}

func newTable(by By, groups []*Group, width int) groupTable {
	t := groupTable{by: by, groups: groups, width: width}
	t.hasOtherErrors = slices.ContainsFunc(groups, func(g *Group) bool { return g.Errors.Count > g.Failed })
	minute := slices.Index(by, byMinute)
	if minute < 0 {
		return t
	}
	days := map[string]bool{}
	for _, g := range groups {
		if day, _, isTime := strings.Cut(g.Values[minute], "T"); isTime {
			days[day] = true
			t.day = day
		}
	}
	if len(days) > 1 {
		t.day = ""
	}
	return t
}

// describe returns the groups' table. In a narrow terminal it puts each finding and example below its row, and if
// that is not enough it also returns a second table, with the tokens and the cost.
func (t groupTable) describe() (main view.Table, rest []view.Block) {
	keys := t.keyColumns()
	figures := []Column[*Group]{
		{Head: "streams", Cell: func(g *Group) view.Text { return view.Words(term.Number(g.Streams)) }},
		{Head: "failed", Cell: func(g *Group) view.Text { return RateCell(g.failures()) }},
		{Head: "errors", Cell: t.errorsCell},
		{Head: "p50", Cell: func(g *Group) view.Text { return PercentileCell(&g.FirstToken, 50, Milliseconds) }},
		{Head: "p95", Cell: func(g *Group) view.Text { return PercentileCell(&g.FirstToken, 95, Milliseconds) }},
	}
	pointers := []Column[*Group]{
		{Head: "example", Cell: func(g *Group) view.Text { return view.Words(strconv.Itoa(g.Example().Stream)) }},
		{Head: "commonest finding", Cell: commonestFinding, IsText: true},
	}
	main = Tabulate(t.groups, slices.Concat(keys, figures, UsageColumns(), pointers)...)
	if t.fits(main) {
		return main, nil
	}

	main = Tabulate(t.groups, slices.Concat(keys, figures, UsageColumns())...)
	usage := Tabulate(t.groups, slices.Concat(keys, UsageColumns())...)
	if !t.fits(main) && len(usage.Columns) > len(keys) {
		main = Tabulate(t.groups, slices.Concat(keys, figures)...)
		rest = []view.Block{view.Gap{}, usage}
	}
	for i, g := range t.groups {
		if finding := commonestFinding(g); finding != nil {
			main.Rows[i].Note = view.Concat(finding, view.Wordsf(" (--stream %d)", g.Example().Stream))
		}
	}
	return main, rest
}

func (t groupTable) keyColumns() []Column[*Group] {
	var columns []Column[*Group]
	for i, key := range t.by {
		name, _ := key.field()
		cell := func(g *Group) view.Text {
			clock, isOfDay := strings.CutPrefix(g.Values[i], t.day+"T")
			if key == byMinute && isOfDay {
				return view.Data(strings.TrimSuffix(clock, "Z"))
			}
			return view.Data(g.Values[i])
		}
		columns = append(columns, Column[*Group]{Head: name, Cell: cell, IsText: true})
	}
	return columns
}

// fits reports whether the terminal can show a table with no cell wrapped.
func (t groupTable) fits(table view.Table) bool {
	const gutter = 2
	total := -gutter
	for i, column := range table.Columns {
		width := term.Width(column.Head.String())
		for _, row := range table.Rows {
			width = max(width, term.Width(row.Cells[i].Text.String()))
		}
		total += gutter + width
	}
	return t.width == 0 || total <= t.width
}

// RateCell gives a rate of failures, or a dash if it has no trials.
func RateCell(failures Rate) view.Text {
	if failures.Of == 0 {
		return dash()
	}
	return view.Words(failures.Percent()).In(toneOf(failures))
}

// errorsCell gives the error rate, unless that would only repeat the column of failures.
func (t groupTable) errorsCell(g *Group) view.Text {
	if !t.hasOtherErrors {
		return nil
	}
	return RateCell(g.Errors)
}

// commonestFinding prefers errors, so that a warning on every stream does not hide why some fail.
func commonestFinding(g *Group) view.Text {
	findings := g.Findings()
	if len(findings) == 0 {
		return nil
	}
	f := findings[0]
	return view.Concat(view.Data(f.Rule).In(view.SeverityTone(f.Severity)), view.Words(" ×"+term.Number(f.Streams)))
}

func (t groupTable) legend() string {
	var day, errors, times string
	if t.hasOtherErrors {
		errors = "Errors also counts complete streams with an error finding."
	}
	if t.day != "" {
		day = "The minutes are of " + t.day + ", in UTC."
	}
	if slices.ContainsFunc(t.groups, func(g *Group) bool { return g.FirstToken.Count > 0 }) {
		times = "p50 and p95 are times to first token."
	}
	return words.Join(" ", day, "Failed means truncated, failed or refused.", errors, times, UsageLegend(t.groups))
}
