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
	var targets view.Rows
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
	whyStopped := func(c *probe.Column) []string { return []string{c.Stopped} }
	stopped := byColumn(r, "Not tested, or not to the end", whyStopped)

	grid := Grid(r)
	if len(grid) > 0 {
		grid = append(grid, view.Gap{}, legend(r))
	}
	return spaced([]view.Block{targets}, grid, stopped)
}

// byColumn lists under a heading what is said of some columns, each sentence once, with the columns that it holds for.
func byColumn(r *probe.Report, heading string, sentencesOf func(*probe.Column) []string) []view.Block {
	var sentences []string
	columns := map[string][]string{}
	for _, column := range r.Columns {
		for _, sentence := range sentencesOf(column) {
			if sentence != "" && columns[sentence] == nil {
				sentences = append(sentences, sentence)
			}
			columns[sentence] = append(columns[sentence], columnName(r, column))
		}
	}
	if len(sentences) == 0 {
		return nil
	}
	var list view.Indented
	for _, sentence := range sentences {
		list = append(list, view.Paragraph{Text: withWhere(sentence, strings.Join(columns[sentence], ", "))})
	}
	return []view.Block{view.Heading{Text: view.Words(heading)}, list}
}

// withWhere follows a sentence with the places that it holds for.
func withWhere(sentence, where string) view.Text {
	return view.Concat(view.Words(sentence), view.Words(" ("+where+")").In(view.Faint))
}

// remarks describes what is no fault, and still worth knowing.
func remarks(r *probe.Report) []view.Block {
	warnings, notes := lesserProblems(r)
	return spaced(
		titled("Warnings, which alone are no fault", warnings),
		titled("Legal, but it trips some clients", notes),
		titled("Why some scenarios have no verdict on the server", reasons(r)),
		byColumn(r, "What the probe did to get an answer", func(c *probe.Column) []string { return c.Notes }),
	)
}

// reasons explains each result that is neither a pass nor a problem, unless its column has stopped for that reason.
func reasons(r *probe.Report) view.Rows {
	var summaries []string
	scenarios := map[string][]string{}
	columns := map[string][]string{}
	for _, scenario := range r.Scenarios {
		for _, column := range r.Columns {
			result := column.ResultOf(scenario)
			needsReason := result.Outcome == probe.Model || !result.Outcome.WasTested()
			if needsReason && result.Summary != column.Stopped {
				summaries = appendNew(summaries, result.Summary)
				scenarios[result.Summary] = appendNew(scenarios[result.Summary], scenario.Name)
				columns[result.Summary] = appendNew(columns[result.Summary], columnName(r, column))
			}
		}
	}

	var rows view.Rows
	for _, summary := range summaries {
		where := strings.Join(columns[summary], ", ")
		if len(scenarios[summary]) > 1 {
			where += "; also " + strings.Join(scenarios[summary][1:], ", ")
		}
		rows.Add(scenarios[summary][0], withWhere(summary, where))
	}
	return rows
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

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
	requests := term.Count(spent.Requests, "request")
	cost := fmt.Sprintf("sent %s, for at most %s", requests, term.Count(spent.Tokens, "output token"))
	untested := r.UntestedTargets()
	if len(untested) == len(r.Targets) {
		return view.Verdict{Tone: view.Bad, Text: view.Words("nothing could be tested")}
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
			warning := view.Words(" It is costly, so it runs only with --costly or --only " + s.Name + ".")
			text = view.Concat(text, warning.In(view.Warning))
		}
		rows.Add(s.Name, text)
	}
	return []view.Block{rows}
}

// Outcomes explains every outcome.
func Outcomes() []view.Block {
	var rows view.Rows
	for _, outcome := range probe.Outcomes() {
		meaning := outcome.Meaning()
		if short := outcomeWord(outcome); !strings.EqualFold(short, string(outcome)) {
			meaning += " (" + short + " in the grid)"
		}
		rows.Add(string(outcome), view.Words(meaning))
	}
	return titled("Outcomes", rows)
}
