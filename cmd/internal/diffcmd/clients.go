package diffcmd

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A clientRow says how one client fares on each input.
type clientRow struct {
	client  stream.Client
	results []diff.ClientResult
}

// clientRows returns a row for each client whose behaviour is known on some input's dialect.
func clientRows(profiles []*diff.Profile) []clientRow {
	var rows []clientRow
	for _, client := range stream.Clients() {
		row := clientRow{client: client}
		for _, p := range profiles {
			row.results = append(row.results, p.Client(client))
		}
		if slices.ContainsFunc(row.results, func(r diff.ClientResult) bool { return r.Checked > 0 }) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (row clientRow) failsOnAny() bool {
	return slices.ContainsFunc(row.results, func(r diff.ClientResult) bool { return r.Failed > 0 })
}

// worksOn reports whether the client reads at least some of an input's streams.
func (row clientRow) worksOn(column int) bool {
	return row.results[column].Failed < row.results[column].Checked
}

// breaksInMove reports whether the client works on one input, and fails on another for a cause that is new there.
func (row clientRow) breaksInMove(from, to int) bool {
	isNew := func(count diff.FindingCount) bool { return !hasRule(row.results[from].Findings, count.Rule) }
	return row.worksOn(from) && slices.ContainsFunc(row.results[to].Findings, isNew)
}

func hasRule(counts []diff.FindingCount, rule *stream.Rule) bool {
	return slices.ContainsFunc(counts, func(count diff.FindingCount) bool { return count.Rule == rule })
}

// causes returns the rules that fail the client on any input: those that break it in particular, and the errors.
func (row clientRow) causes() (own, errors []diff.FindingCount) {
	for _, result := range row.results {
		for _, count := range result.Findings {
			switch {
			case hasRule(own, count.Rule), hasRule(errors, count.Rule):
			case count.Severity == stream.SeverityError:
				errors = append(errors, count)
			default:
				own = append(own, count)
			}
		}
	}
	return own, errors
}

// loopPatterns says what the clients that are not libraries do, since their ids mean nothing to a newcomer.
var loopPatterns = map[stream.Client]string{
	stream.LoopFirstChoice: "code that always reads choices[0]",
	stream.LoopFirstCall:   "code that reads only tool_calls[0]",
	stream.LoopLatestCall:  "code that appends to the latest call",
	stream.LoopAssignID:    "code that overwrites a call's id",
	stream.LoopConcatID:    "code that concatenates a call's ids",
	stream.LoopEveryLine:   "code that parses every line as JSON",
}

func (row clientRow) isLibrary() bool { return loopPatterns[row.client] == "" }

func (row clientRow) name() string {
	if row.isLibrary() {
		return string(row.client)
	}
	return loopPatterns[row.client]
}

// clientTable sets the clients against the inputs. Libraries that fare alike share a row, and a hand-written loop has
// one only if something breaks it in particular.
func clientTable(profiles []*diff.Profile, rows []clientRow) view.Table {
	table := view.Table{Columns: profileColumns("client", profiles), Grid: true}
	hasFailure := slices.ContainsFunc(rows, clientRow.failsOnAny)
	if hasFailure {
		table.Columns = append(table.Columns, view.Column{Head: view.Words("rule"), Whole: true})
	}
	rowByResults := map[string]int{}
	for _, row := range rows {
		var results []view.Text
		for _, result := range row.results {
			results = append(results, describeClientResult(result))
		}
		own, errors := row.causes()
		if hasFailure {
			results = append(results, describeCauses(own, errors))
		}
		name := view.Words(row.name())
		key := view.Join("\t", results...).String()
		if i, isListed := rowByResults[key]; isListed && row.isLibrary() {
			names := &table.Rows[i].Cells[0]
			names.Text = view.Join(", ", names.Text, name)
		} else if row.isLibrary() || len(own) > 0 {
			rowByResults[key] = len(table.Rows)
			table.Rows = append(table.Rows, view.Cells(slices.Insert(results, 0, name)...))
		}
	}
	return table
}

func describeClientResult(result diff.ClientResult) view.Text {
	switch {
	case result.Checked == 0:
		return view.Words("not known").In(view.Faint)
	case result.Failed == 0:
		return view.Words("works").In(view.Good)
	case result.Checked == 1:
		return view.Words("fails").In(view.Bad)
	}
	return view.Words("fails " + share(result.Failed, result.Checked)).In(view.Bad)
}

// describeCauses names each rule, and only counts several errors. On a page a rule leads to an example.
func describeCauses(own, errors []diff.FindingCount) view.Text {
	var errorCount view.Text
	if len(errors) > 1 {
		errorCount = view.Wordsf("%d kinds of error", len(errors))
		errors = nil
	}
	var lines []view.Text
	for _, count := range slices.Concat(own, errors) {
		lines = append(lines, view.Data(count.Rule.ID).From(exampleChunk(count.Example, count.Rule.Summary)))
	}
	return view.Join("\n", append(lines, errorCount)...)
}
