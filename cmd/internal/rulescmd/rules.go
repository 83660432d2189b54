// Package rulescmd describes the rules: as a list, one at a time, and as a manual.
package rulescmd

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/clientprobe"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
)

func severity(rule *stream.Rule) view.Text {
	return view.Words(rule.Severity.String()).In(view.SeverityTone(rule.Severity))
}

// List describes each rule in a row, topic by topic.
func List(rules []*stream.Rule) []view.Block {
	table := view.Table{Columns: []view.Column{{Whole: true}, {}, {}}}
	for _, topic := range topics {
		rows := rowsOf(topic.rulesAmong(rules))
		if len(rows) == 0 {
			continue
		}
		heading := view.Words(topic.name).In(view.Strong)
		if len(table.Rows) > 0 {
			heading = view.Concat(view.Break(), heading)
		}
		table.Rows = append(table.Rows, view.TableRow{Note: heading})
		table.Rows = append(table.Rows, rows...)
	}
	hint := view.Words("ssescope rules ID explains one rule, with a failing and a fixed example.").In(view.Faint)
	return []view.Block{table, view.Gap{}, view.Paragraph{Text: hint}}
}

func rowsOf(rules []*stream.Rule) []view.TableRow {
	var rows []view.TableRow
	for _, rule := range rules {
		rows = append(rows, view.Cells(view.Data(rule.ID), severity(rule), view.Words(rule.Summary)))
	}
	return rows
}

// Explain describes one rule, with its examples.
func Explain(rule *stream.Rule) view.Section {
	section := explanation(rule)
	for _, part := range exampleParts(rule) {
		heading := view.Heading{Text: view.Words(part.heading)}
		section.Blocks = append(section.Blocks, view.Gap{}, heading, view.Indented{view.Code{Text: part.text}})
	}
	return section
}

func explanation(rule *stream.Rule) view.Section {
	var facts view.Rows
	facts.Add("severity", severity(rule))
	facts.Add("blame", view.Words(describe.Blame(rule.Blame)))
	facts.Add("breaks", view.Words(rule.Breaks.String()))
	facts.Add("basis", view.Words(rule.Basis))
	facts.Add("needs", view.Words(words.Evidence(rule.Needs)))
	facts.Add("tested by", view.Data(cmp.Or(probe.CommandFor(rule), clientprobe.CommandFor(rule))))
	about := view.Paragraph{Text: view.Words(rule.Summary + ". " + rule.Advice)}
	return view.Section{Title: view.Words(rule.ID), Blocks: []view.Block{view.Gap{}, about, view.Gap{}, facts}}
}

// Manual describes the rules for docs/rules.md, with a table for each topic.
func Manual(rules []*stream.Rule) []view.Block {
	var sections []view.Block
	for _, topic := range topics {
		rows := rowsOf(topic.rulesAmong(rules))
		if len(rows) == 0 {
			continue
		}
		table := view.Table{Columns: view.Columns("Rule", "Severity", "What is wrong"), Rows: rows}
		sections = append(sections, view.Section{Title: view.Words(topic.name), Blocks: []view.Block{table}})
	}
	return sections
}

// ManualStart is the Markdown that comes before [Manual].
const ManualStart = "# Rules\n\n" +
	"To see a rule's advice, whom it breaks, and a failing and a fixed example, give its id:\n\n" +
	"```sh\nssescope rules tool-index-reused\n```\n\n" +
	"The examples are written, not recorded. In them, ␍ is a CR, ␠ a space, and ⟨…⟩ stands for bytes that cannot be " +
	"shown.\n[validate.md](validate.md) explains severities, evidence and clients. " +
	"`ssescope rules --format markdown` makes this page.\n\n"

type examplePart struct{ heading, text string }

func exampleParts(rule *stream.Rule) []examplePart {
	example := examples.Of(rule)
	failing := "Failing"
	if example.Handling != "" {
		failing += ", with --input " + string(example.Handling)
	}
	if example.Client != "" {
		failing += ", with --client " + string(example.Client)
	}
	parts := []examplePart{
		{"Request", string(example.Request)},
		{failing, string(example.Failing)},
		{"Fixed", string(example.Fixed)},
	}
	return slices.DeleteFunc(parts, func(part examplePart) bool { return part.text == "" })
}

type ruleJSON struct {
	ID       string          `json:"id"`
	Severity stream.Severity `json:"severity"`
	Blame    stream.Blame    `json:"blame"`
	Summary  string          `json:"summary"`
	Advice   string          `json:"advice"`
	Basis    string          `json:"basis"`
	Needs    *string         `json:"needs"`
	Breaks   stream.Breaks   `json:"breaks"`
	Failing  string          `json:"failing"`
	Fixed    string          `json:"fixed"`
	Request  *string         `json:"request"`
}

// JSON writes one rule as an object.
func JSON(screen *term.Screen, rule *stream.Rule) {
	breaks := stream.Breaks{}
	for _, client := range rule.Breaks.Clients() {
		breaks[client] = rule.Breaks[client]
	}
	example := examples.Of(rule)
	view.JSON(screen, &ruleJSON{
		ID:       rule.ID,
		Severity: rule.Severity,
		Blame:    rule.Blame,
		Summary:  rule.Summary,
		Advice:   rule.Advice,
		Basis:    rule.Basis,
		Needs:    view.OrNull(words.Evidence(rule.Needs)),
		Breaks:   breaks,
		Failing:  string(example.Failing),
		Fixed:    string(example.Fixed),
		Request:  view.OrNull(string(example.Request)),
	})
}
