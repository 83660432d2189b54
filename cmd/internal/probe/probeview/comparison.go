package probeview

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
)

// comparison says what the second of two servers changes, and how the streams of several providers differ.
func comparison(r *probe.Report) []view.Block {
	providers := 0
	for _, target := range r.Targets {
		if target.Provider != "" {
			providers++
		}
	}
	var blocks []view.Block
	if len(r.Targets) == 2 && len(r.UntestedTargets()) == 0 && shareDialect(r) {
		a := r.Targets[0]
		b := r.Targets[1]
		blocks = spaced(
			changes("Problems that b brings in: a does not show them", r.OnlyIn(b, a)),
			changes("Problems that b hides or mends: only a shows them", r.OnlyIn(a, b)),
		)
	}
	if providers > 1 {
		blocks = spaced(blocks, habits(r))
	}
	return blocks
}

// habits gives the table of how the streams of the targets differ on the wire.
func habits(r *probe.Report) []view.Block {
	var profiles []*diff.Profile
	for _, column := range r.Columns {
		if column.Habits.Streams > 0 {
			profile := column.Habits
			profile.Name = letterOf(r, column.Target) + " " + cmp.Or(column.Target.Provider, shortName(column.Dialect))
			profiles = append(profiles, &profile)
		}
	}
	if len(profiles) < 2 {
		return nil
	}
	table := diffcmd.Habits(profiles)
	if len(table) == 0 {
		table = []view.Block{view.Paragraph{Text: view.Words("They have the same habits.")}}
	}
	return append([]view.Block{view.Heading{Text: view.Words("How the providers' streams differ")}}, table...)
}

// shareDialect reports whether two targets have both been tested in some dialect.
func shareDialect(r *probe.Report) bool {
	for _, a := range r.ColumnsOf(r.Targets[0]) {
		for _, b := range r.ColumnsOf(r.Targets[1]) {
			if a.Dialect == b.Dialect && a.Answered() && b.Answered() {
				return true
			}
		}
	}
	return false
}

func changes(heading string, list []probe.Change) []view.Block {
	var rows view.Rows
	for len(list) > 0 {
		rule := list[0].Rule
		var dialects []string
		for len(list) > 0 && list[0].Rule == rule {
			dialects = append(dialects, shortName(list[0].Dialect))
			list = list[1:]
		}
		summary := withWhere(rule.Summary, strings.Join(dialects, ", "))
		summary[0].Section = rule.ID
		rows.Add(rule.ID, summary)
	}
	if len(rows.Rows) == 0 {
		none := view.Indented{view.Paragraph{Text: view.Words("none")}}
		return []view.Block{view.Heading{Text: view.Words(heading)}, none}
	}
	return titled(heading, rows)
}
