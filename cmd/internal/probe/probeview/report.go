package probeview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/diffview"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/diff"
)

// Report describes a whole run: the grid, each problem once, what could not be tested, and the verdict.
func Report(r *probe.Report) []view.Block {
	return spaced(overview(r), problemSections(r), remarks(r), comparison(r), []view.Block{verdict(r)})
}

// Page is [Report] for a page, which shows the verdict and what follows it first.
func Page(r *probe.Report) []view.Block {
	sections := problemSections(r)
	top := slices.Concat([]view.Block{verdict(r)}, overview(r), comparison(r))
	rest := view.Section{Title: view.Words("Also seen"), Blocks: remarks(r)}
	if len(rest.Blocks) > 0 {
		sections = append(sections, rest)
	}
	sections = append(sections, view.Section{Title: view.Words("What each scenario tests"), Blocks: List(r.Scenarios)})
	return append(sections, top...)
}

// spaced joins runs of blocks, with a gap between those that are not empty.
func spaced(runs ...[]view.Block) []view.Block {
	var all []view.Block
	for _, run := range runs {
		if len(all) > 0 && len(run) > 0 {
			all = append(all, view.Gap{})
		}
		all = append(all, run...)
	}
	return all
}

// titled puts a heading over rows, or returns nothing if there are none.
func titled(heading string, rows view.Rows) []view.Block {
	if len(rows.Rows) == 0 {
		return nil
	}
	return []view.Block{view.Heading{Text: view.Words(heading)}, view.Indented{rows}}
}

func overview(r *probe.Report) []view.Block {
	var targets, stopped view.Rows
	for _, target := range r.Targets {
		label := "target"
		if len(r.Targets) > 1 {
			label = letterOf(r, target)
		}
		text := view.Data(target.Name)
		if target.Provider == "" {
			text = view.Concat(text, view.Words(", model "), view.Data(target.Model))
		}
		targets.Add(label, text)
	}
	for _, column := range r.Columns {
		stopped.Add(columnName(r, column), view.Words(column.Stopped))
	}

	grid := Grid(r)
	if len(grid) > 0 {
		grid = append(grid, view.Gap{}, legend(r))
	}
	return spaced([]view.Block{targets}, grid, titled("Stopped early", mergeAlike(stopped)))
}

// mergeAlike makes one row of neighbours that say the same.
func mergeAlike(rows view.Rows) view.Rows {
	var merged view.Rows
	for _, row := range rows.Rows {
		last := len(merged.Rows) - 1
		if last >= 0 && merged.Rows[last].Text.String() == row.Text.String() {
			merged.Rows[last].Label += ", " + row.Label
			continue
		}
		merged.Rows = append(merged.Rows, row)
	}
	return merged
}

// remarks describes what is no fault, and still worth knowing.
func remarks(r *probe.Report) []view.Block {
	warnings, notes := lesserProblems(r)
	var changes view.Rows
	for _, column := range r.Columns {
		changes.Add(columnName(r, column), view.Words(strings.Join(column.Notes, "; ")))
	}
	return spaced(
		titled("Warnings, which alone are no fault", warnings),
		titled("Legal, but it trips some clients", notes),
		titled("Why some scenarios have no verdict on the server", reasons(r)),
		titled("What the probe changed to get an answer", mergeAlike(changes)),
	)
}

// reasons explains each result that is neither a pass nor a problem, unless its column has stopped for that reason.
func reasons(r *probe.Report) view.Rows {
	type cause struct {
		summary   string
		scenarios []string
		columns   []string
	}
	var causes []*cause
	for _, scenario := range r.Scenarios {
		var own []*cause
		for _, column := range r.Columns {
			result := column.ResultOf(scenario)
			needsReason := result.Outcome == probe.Model || !result.Outcome.WasTested()
			if !needsReason || result.Summary == column.Stopped {
				continue
			}
			i := slices.IndexFunc(own, func(c *cause) bool { return c.summary == result.Summary })
			if i < 0 {
				i = len(own)
				own = append(own, &cause{summary: result.Summary, scenarios: []string{scenario.Name}})
			}
			own[i].columns = append(own[i].columns, columnName(r, column))
		}
		for _, c := range own {
			isSame := func(earlier *cause) bool {
				return earlier.summary == c.summary && slices.Equal(earlier.columns, c.columns)
			}
			i := slices.IndexFunc(causes, isSame)
			if i < 0 {
				causes = append(causes, c)
			} else {
				causes[i].scenarios = append(causes[i].scenarios, scenario.Name)
			}
		}
	}

	var rows view.Rows
	for _, c := range causes {
		where := strings.Join(c.columns, ", ")
		if len(c.scenarios) > 1 {
			where += "; also " + strings.Join(c.scenarios[1:], ", ")
		}
		rows.Add(c.scenarios[0], view.Concat(view.Words(c.summary), view.Words(" ("+where+")").In(view.Faint)))
	}
	return rows
}

// comparison says what the second of two servers changes, and how the streams of several providers differ.
func comparison(r *probe.Report) []view.Block {
	var providers []*probe.Target
	for _, target := range r.Targets {
		if target.Provider != "" {
			providers = append(providers, target)
		}
	}
	var blocks []view.Block
	if len(r.Targets) == 2 && len(r.UntestedTargets()) == 0 && shareDialect(r) {
		a, b := r.Targets[0], r.Targets[1]
		blocks = spaced(
			changes("Problems that b brings in: a does not show them", r.OnlyIn(b, a)),
			changes("Problems that b hides or mends: only a shows them", r.OnlyIn(a, b)),
		)
	}
	if len(providers) > 1 {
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
	table := diffview.Habits(profiles)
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
		summary := view.Words(rule.Summary)
		summary[0].Section = rule.ID
		rows.Add(rule.ID, view.Concat(summary, view.Words(" ("+strings.Join(dialects, ", ")+")").In(view.Faint)))
	}
	if len(rows.Rows) == 0 {
		return []view.Block{view.Heading{Text: view.Words(heading)}, view.Indented{view.Paragraph{Text: view.Words("none")}}}
	}
	return titled(heading, rows)
}

// verdict concludes. It has a tick only if every scenario that the server supports has passed.
func verdict(r *probe.Report) view.Verdict {
	counts := map[probe.Outcome]int{}
	var spent probe.Cost
	for _, column := range r.Columns {
		spent.Requests += column.Spent.Requests
		spent.Tokens += column.Spent.Tokens
		isNotServed := isSilent(column) && column.Results[0].Outcome == probe.Unsupported
		for _, result := range column.Results {
			if !isNotServed {
				counts[result.Outcome]++
			}
		}
	}
	cost := fmt.Sprintf("sent %s, for %s", term.Count(spent.Requests, "request"), term.Count(spent.Tokens, "output token"))
	untested := r.UntestedTargets()
	if len(untested) == len(r.Targets) {
		return view.Verdict{Tone: view.Bad, Text: view.Words("nothing could be tested; " + cost)}
	}

	parts := []string{tally(counts)}
	for _, target := range untested {
		parts = append(parts, "nothing could be tested of "+letterOf(r, target))
	}
	if r.Interrupted {
		parts = append(parts, "interrupted")
	}
	text := view.Words(words.Join("; ", append(parts, cost)...))
	switch {
	case counts[probe.Fault] > 0 || len(untested) > 0:
		return view.Verdict{Tone: view.Bad, Text: text}
	case counts[probe.Ignored] > 0:
		return view.Verdict{Tone: view.Warning, Text: text}
	case counts[probe.Untested] > 0 || counts[probe.Model] > 0:
		return view.Verdict{Tone: view.Plain, Text: text}
	default:
		return view.Verdict{Tone: view.Good, Text: text}
	}
}

// tally counts the results by outcome, such as "20 tests: 2 with a fault, 18 passed".
func tally(counts map[probe.Outcome]int) string {
	phrases := map[probe.Outcome]string{
		probe.Fault:       "with a fault",
		probe.Ignored:     "with an ignored option",
		probe.Model:       "failed by the model",
		probe.Untested:    "untested",
		probe.Unsupported: "unsupported",
		probe.Pass:        "passed",
	}
	total := 0
	var parts []string
	for _, outcome := range probe.Outcomes() {
		total += counts[outcome]
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], phrases[outcome]))
		}
	}
	return term.Count(total, "test") + ": " + strings.Join(parts, ", ")
}

// List explains scenarios.
func List(scenarios []*probe.Scenario) []view.Block {
	var rows view.Rows
	for _, s := range scenarios {
		text := view.Words(s.Sends + " " + s.Requires)
		if s.Costly {
			text = view.Concat(text, view.Words(" Costly, so it runs only with --costly or --only "+s.Name+".").In(view.Warning))
		}
		rows.Add(s.Name, text)
	}
	return []view.Block{rows}
}

// Outcomes explains every outcome.
func Outcomes() []view.Block {
	var rows view.Rows
	for _, outcome := range probe.Outcomes() {
		rows.Add(string(outcome), view.Words(outcome.Meaning()))
	}
	return titled("Outcomes", rows)
}
