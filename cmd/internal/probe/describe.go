package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// A Layout says how much a description holds, and in what order.
type Layout int

// The layouts.
const (
	Brief Layout = iota // a few lines for each problem, with the rest folded
	Full
	Page // like Full, with the responses themselves, and with the verdict and the grid where a page wants them
)

// A describer turns a report into blocks.
type describer struct {
	*Report
	layout Layout
}

// The titles of the sections that other text links to.
const (
	reasonsTitle   = "Why some scenarios have no verdict"
	scenariosTitle = "What each scenario tests"
)

// Describe describes a whole run: what later targets bring in, the grid, each problem, and the verdict.
func (r *Report) Describe(layout Layout) []view.Block {
	d := describer{r, layout}
	overview := spaced(d.targets(), d.introduced(), d.grid(), d.legend(), d.notTested())
	remarks := spaced(d.onlyInFirst(), d.byDesign(), d.reasons(), d.changes(), d.habits(), d.lesser())
	details := spaced(d.problemSections(), remarks)
	if layout != Page {
		return spaced(overview, details, d.verdicts())
	}
	// A page puts the verdict that follows its last section first, with all that comes after it.
	scenarios := view.Section{Title: view.Words(scenariosTitle), Blocks: []view.Block{scenarioRows(r.Scenarios)}}
	return slices.Concat(details, []view.Block{scenarios}, d.verdicts(), overview)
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

// section is like titled, for rows that an index lists and a link can lead to.
func section(title string, rows view.Rows) []view.Block {
	if len(rows.Rows) == 0 {
		return nil
	}
	return []view.Block{view.Section{Title: view.Words(title), Blocks: []view.Block{view.Indented{rows}}}}
}

func link(text, section string) view.Text { return view.Text{{Text: text, Section: section}} }

// withWhere follows a sentence with the places that it holds for.
func withWhere(sentence view.Text, where string) view.Text {
	if where == "" {
		return sentence
	}
	return view.Concat(sentence, view.Words(" ("+where+")").In(view.Faint))
}

func (d describer) targets() []view.Block {
	var rows view.Rows
	for _, target := range d.Targets {
		label := "target"
		if len(d.Targets) > 1 {
			label = d.letterOf(target)
		}
		rows.Add(label, view.Join(", model ", view.Data(target.Name), view.Data(target.modelOfURL())))
	}
	return []view.Block{rows}
}

func (d describer) notTested() []view.Block {
	reasons := func(c *Column) []string { return []string{c.Stopped, c.Shortfall} }
	return d.byColumn("Not tested, or not to the end", reasons)
}

func (d describer) changes() []view.Block {
	return d.byColumn("What the probe did to get an answer", func(c *Column) []string { return c.Notes })
}

// byColumn lists under a heading what is said of some columns, each sentence once, with the columns that it holds for.
func (d describer) byColumn(heading string, sentencesOf func(*Column) []string) []view.Block {
	var sentences []string
	columns := map[string][]string{}
	for _, column := range d.Columns {
		for _, sentence := range sentencesOf(column) {
			if sentence != "" {
				sentences = appendNew(sentences, sentence)
				columns[sentence] = append(columns[sentence], d.columnName(column))
			}
		}
	}
	if len(sentences) == 0 {
		return nil
	}
	var list view.Indented
	for _, sentence := range sentences {
		where := d.columnList(columns[sentence])
		list = append(list, view.Paragraph{Text: withWhere(view.Words(sentence), where)})
	}
	return []view.Block{view.Heading{Text: view.Words(heading)}, list}
}

// columnList joins the names of some columns, which need no mention if the report has only one.
func (d describer) columnList(names []string) string {
	if len(d.Columns) == 1 {
		return ""
	}
	return strings.Join(names, ", ")
}

// needsReason reports whether a result is neither a pass nor a problem, and the column's stop does not explain it.
func needsReason(column *Column, result *Result) bool {
	isClear := result.Outcome == Pass || result.Outcome == NotApplicable || result.Outcome.isProblem()
	return !isClear && result.Summary != column.Stopped
}

// reasons explains the results that need it, each reason once.
func (d describer) reasons() []view.Block {
	var summaries []string
	scenarios := map[string][]string{}
	columns := map[string][]string{}
	for _, scenario := range d.Scenarios {
		for _, column := range d.Columns {
			result := column.ResultOf(scenario)
			if needsReason(column, result) {
				summaries = appendNew(summaries, result.Summary)
				scenarios[result.Summary] = appendNew(scenarios[result.Summary], scenario.Name)
				columns[result.Summary] = appendNew(columns[result.Summary], d.columnName(column))
			}
		}
	}

	var rows view.Rows
	for _, summary := range summaries {
		where := d.columnList(columns[summary])
		if len(scenarios[summary]) > 1 {
			where = words.Join("; ", where, "also "+strings.Join(scenarios[summary][1:], ", "))
		}
		rows.Add(scenarios[summary][0], withWhere(view.Words(summary), where))
	}
	return section(reasonsTitle, rows)
}

// List explains scenarios, and the outcomes that they can have.
func List(scenarios []*Scenario, meanings map[Outcome]string) []view.Block {
	var rows view.Rows
	for _, outcome := range outcomes() {
		meaning := meanings[outcome]
		if meaning != "" && outcome == Unsupported {
			meaning += " (" + outcome.word() + " in the grid)"
		}
		rows.Add(string(outcome), view.Words(meaning))
	}
	return spaced([]view.Block{scenarioRows(scenarios)}, titled("Outcomes", rows))
}

func scenarioRows(scenarios []*Scenario) view.Rows {
	var rows view.Rows
	for _, s := range scenarios {
		text := view.Words(s.Sends + " " + s.Requires)
		if s.Costly {
			warning := view.Words(" It is costly, so it runs only with --costly or --only " + s.Name + ".")
			text = view.Concat(text, warning.In(view.Warning))
		}
		rows.Add(s.Name, text)
	}
	return rows
}

func (d describer) verdicts() []view.Block {
	verdict := d.verdict()
	verdicts := append([]view.Block{verdict}, d.laterVerdicts()...)
	if !d.Conclusion.IsEmpty() {
		verdicts = append(verdicts, view.Verdict{Tone: verdict.Tone, Text: d.Conclusion})
	}
	return verdicts
}

// verdict counts the outcomes. It has a tick only if every scenario that the targets support has passed.
func (d describer) verdict() view.Verdict {
	counts := map[Outcome]int{}
	var spent spend.Cost
	for _, column := range d.Columns {
		spent = spent.Plus(column.Spent)
		for _, result := range column.Results {
			if !column.isNotServed() {
				counts[result.Outcome]++
			}
		}
	}
	parts := append([]string{tally(counts), d.accepted()}, d.gaps()...)
	if len(d.untestedTargets()) == len(d.Targets) {
		parts = []string{"nothing could be tested"}
	}
	if spent.Requests > 0 {
		parts = append(parts, spent.String())
	}

	verdict := view.Verdict{Text: view.Words(words.Join("; ", parts...))}
	switch {
	case d.Fails() || len(d.Shortfalls()) > 0:
		verdict.Tone = view.Bad
	case counts[Fault] > 0 || counts[Ignored] > 0:
		verdict.Tone = view.Warning
	case counts[Untested] == 0 && counts[Model] == 0 && !d.Interrupted:
		verdict.Tone = view.Good
	}
	return verdict
}

// gaps says in a few words each why the run is not complete.
func (d describer) gaps() []string {
	var gaps []string
	for _, column := range d.Columns {
		if column.Shortfall != "" {
			what, _, _ := strings.Cut(column.Shortfall, ":")
			gaps = append(gaps, what+" in "+d.columnName(column))
		}
	}
	for _, target := range d.untestedTargets() {
		gaps = append(gaps, "nothing could be tested of "+d.letterOf(target))
	}
	if d.Interrupted {
		gaps = append(gaps, "interrupted")
	}
	return gaps
}

// tally counts the results by outcome, such as "20 tests: 2 with a fault, 18 passed".
func tally(counts map[Outcome]int) string {
	total := 0
	var parts []string
	for _, outcome := range outcomes() {
		total += counts[outcome]
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome.look().phrase))
		}
	}
	return term.Count(total, "test") + ": " + strings.Join(parts, ", ")
}

// accepted says how many of the problems the baseline holds, or returns "" if it holds none.
func (d describer) accepted() string {
	accepted := len(d.findings(func(f *Finding) bool { return f.isAccepted }))
	if accepted == 0 {
		return ""
	}
	return fmt.Sprintf("the baseline accepts %d of %s", accepted, term.Count(len(d.findings(isProblem)), "finding"))
}
