package diffcmd

import (
	"fmt"
	"slices"
	"strings"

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

// clientBlocks describes the clients against the inputs. Clients that fare alike share a row.
func clientBlocks(profiles []*diff.Profile, rows []clientRow) []view.Block {
	if len(rows) == 0 {
		return nil
	}
	table := view.Table{Columns: profileColumns("clients", profiles)}
	rowByText := map[string]int{}
	for _, row := range rows {
		name := view.Words(string(row.client))
		cells := []view.Cell{{Text: name}}
		var texts []string
		for _, result := range row.results {
			cell := clientCell(result)
			cells = append(cells, cell)
			texts = append(texts, cell.Text.String())
		}
		key := strings.Join(texts, "\t")
		if i, isKnown := rowByText[key]; isKnown {
			names := &table.Rows[i].Cells[0]
			names.Text = view.Join(", ", names.Text, name)
			continue
		}
		rowByText[key] = len(table.Rows)
		table.Rows = append(table.Rows, view.TableRow{Cells: cells})
	}
	hint := view.Words("validate --client NAME says what goes wrong in each.").In(view.Faint)
	return []view.Block{view.Gap{}, table, view.Paragraph{Text: hint}}
}

func clientCell(result diff.ClientResult) view.Cell {
	switch {
	case result.Checked == 0:
		return view.Cell{Text: view.Words("not known").In(view.Faint)}
	case result.Failed == 0:
		return view.Cell{Text: view.Words("passes").In(view.Good)}
	}
	verdict := "fails"
	if result.Checked > 1 {
		verdict += " in " + share(result.Failed, result.Checked)
	}
	lines := []view.Text{view.Words(verdict + ":").In(view.Bad)}
	for _, count := range result.Findings {
		lines = append(lines, view.Data(count.Rule.ID).From(exampleChunk(count.Example, count.Rule.Summary)))
	}
	return view.Cell{Text: view.Join("\n", lines...), Tone: view.Bad}
}

func ruleIDs(result diff.ClientResult) []string {
	ids := []string{}
	for _, count := range result.Findings {
		ids = append(ids, count.Rule.ID)
	}
	return ids
}

// A breakage is what goes wrong for someone who moves from the first input's server to another's.
type breakage struct {
	clients []string // that fail there, and not on the first
	habits  []string // that a client written for the first does not expect
}

func breakageOf(column int, clients []clientRow, habits []diff.Habit) breakage {
	broken := breakage{habits: breakingHabits(habits, column)}
	for _, row := range clients {
		if fails(row.results[column]) && !fails(row.results[0]) {
			broken.clients = append(broken.clients, string(row.client))
		}
	}
	return broken
}

func (b breakage) isEmpty() bool { return len(b.clients) == 0 && len(b.habits) == 0 }

// The places of a comparison's tables on a page.
func clientsAnchor(comparison int) view.Anchor {
	return view.Anchor(fmt.Sprint("clients-", comparison))
}
func habitsAnchor(comparison int) view.Anchor { return view.Anchor(fmt.Sprint("habits-", comparison)) }

func (b breakage) describe(first string, comparison int) view.Text {
	if b.isEmpty() {
		return view.Words("No habit seen here breaks a client written for " + first + ".")
	}
	var sentences []view.Text
	add := func(start string, items view.Text) {
		if !items.IsEmpty() {
			sentences = append(sentences, view.Concat(view.Words(start), items, view.Words(".")))
		}
	}
	clients := view.Words(strings.Join(b.clients, ", ")).To(clientsAnchor(comparison))
	habits := view.Words(strings.Join(b.habits, "; ")).To(habitsAnchor(comparison))
	add("Clients that fail on it and not on "+first+": ", clients)
	add("Code written for "+first+" may not expect: ", habits)
	return view.Join(" ", sentences...)
}
