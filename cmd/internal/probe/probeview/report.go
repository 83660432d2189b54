package probeview

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/view"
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
