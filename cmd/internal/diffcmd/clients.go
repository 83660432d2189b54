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

func fails(r diff.ClientResult) bool  { return r.Failed > 0 }
func passes(r diff.ClientResult) bool { return r.Checked > 0 && r.Failed == 0 }

// differs reports whether the client fails on one input and passes on another.
func (row clientRow) differs() bool {
	return slices.ContainsFunc(row.results, fails) && slices.ContainsFunc(row.results, passes)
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
// one only if it fares unlike any library.
func clientTable(profiles []*diff.Profile, rows []clientRow) view.Table {
	table := view.Table{Columns: profileColumns("client", profiles)}
	hasFailure := slices.ContainsFunc(rows, func(row clientRow) bool { return slices.ContainsFunc(row.results, fails) })
	if hasFailure {
		table.Columns = append(table.Columns, view.Column{Head: view.Words("rule"), Whole: true})
	}
	libraryRows := map[string]int{} // by the text of their results
	for _, row := range rows {
		var results []view.Text
		for _, result := range row.results {
			results = append(results, describeClientResult(result))
		}
		if hasFailure {
			results = append(results, row.failedRules())
		}
		name := view.Words(row.name())
		key := view.Join("\t", results...).String()
		i, isListed := libraryRows[key]
		switch {
		case !isListed:
			if row.isLibrary() {
				libraryRows[key] = len(table.Rows)
			}
			table.Rows = append(table.Rows, view.Cells(slices.Insert(results, 0, name)...))
		case row.isLibrary():
			names := &table.Rows[i].Cells[0]
			names.Text = view.Join(", ", names.Text, name)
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

// failedRules lists the rules that fail the client on any input. On a page each leads to an example.
func (row clientRow) failedRules() view.Text {
	var rules []*stream.Rule
	var lines []view.Text
	for _, result := range row.results {
		for _, count := range result.Findings {
			if !slices.Contains(rules, count.Rule) {
				rules = append(rules, count.Rule)
				lines = append(lines, view.Data(count.Rule.ID).From(exampleChunk(count.Example, count.Rule.Summary)))
			}
		}
	}
	return view.Join("\n", lines...)
}
