package probe

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// maxEvents of a response are shown on a page.
const maxEvents = 400

// titleOf names the section of a problem. Each target has its own, so that no example leads to another's response.
func (r *Report) titleOf(f *Finding) string {
	switch {
	case r.ByScenario:
		return f.scenario.Name + ": " + f.Rule.ID
	case len(r.Targets) == 1:
		return f.Rule.ID
	default:
		return f.Rule.ID + " in " + r.letterOf(f.column.Target)
	}
}

// problemSections describes each fault and each ignored option once for each target. A brief report folds away
// those that the baseline accepts, and those that a later target only passes on.
func (d describer) problemSections() []view.Block {
	var sections, folded []view.Block
	for _, p := range groupBy(d.findings(isProblem), d.titleOf) {
		f := p.example()
		if d.layout == Brief && (d.isPassedOn(f) || f.isAccepted) {
			folded = append(folded, d.problemSection(p))
		} else {
			sections = append(sections, d.problemSection(p))
		}
	}
	if len(folded) > 0 {
		summary := view.Words(term.Count(len(folded), "problem") + " that the first target or the baseline has too")
		sections = append(sections, view.Fold{Summary: summary, Blocks: folded})
	}
	return sections
}

func (d describer) problemSection(p problem) view.Section {
	f := p.example()
	response, chunk := d.response(f)
	var rows view.Rows
	got := view.Concat(view.Words(f.Message), d.where(p, f, chunk))
	if d.ByScenario { // the title has the place
		rows.Add(f.Outcome.word(), got.In(f.Outcome.look().tone))
	} else {
		rows.Add(f.Outcome.word(), view.Concat(view.Words("in "), d.places(p)).In(f.Outcome.look().tone))
		rows.Add("got", got)
	}
	if d.layout == Brief {
		rows.Add("breaks", clientNames(f.Breaks))
	}
	if f.column.Target == d.Targets[0] {
		passesItOn := func(later *Finding) bool { return later.Rule == f.Rule && d.isPassedOn(later) }
		rows.Add("also", d.places(d.findings(passesItOn)))
	}
	rows.Add("capture", view.Data(f.Capture))

	more := d.details(p, f)
	var command []view.Block
	if f.Command != "" {
		command = append(command, view.Code{Text: f.Command})
		if d.ByScenario {
			more.Add("serve", view.Words("it for a debugger with this command:"))
		} else {
			more.Add("repeat", view.Words("with this command:"))
		}
	}
	shrink := shrinkCommand(f)
	if shrink != "" && !d.ByScenario { // as code, which is never wrapped, so that it can be copied
		command = append(command, view.Code{Text: "# To make a small bug report of it:\n" + shrink})
	}
	var blocks []view.Block
	if d.layout == Brief {
		fold := view.Fold{Summary: view.Words("More"), Blocks: append([]view.Block{more}, command...)}
		blocks = []view.Block{view.Indented{rows}, fold}
	} else {
		rows.Rows = append(rows.Rows, more.Rows...)
		blocks = append([]view.Block{append(view.Indented{rows}, command...)}, response...)
	}
	section := view.Section{Title: view.Words(d.titleOf(f)), About: view.Words(f.Rule.Summary), Blocks: blocks}
	section.Badge = string(f.Outcome)
	section.Tone = f.Outcome.look().tone
	switch {
	case f.isAccepted:
		section.Badge += ", " + knownWord
	case f.isIntroduced:
		section.Badge += ", brought in"
	}
	return section
}

// where names the place of a problem's finding, as far as the problem's own places leave it open.
func (d describer) where(p problem, f *Finding, chunk *view.Chunk) view.Text {
	var place []view.Text
	if len(p) > 1 {
		place = append(place, view.Words(d.columnName(f.column)), d.scenarioName(f.scenario))
	}
	isRefusal := f.Stream != nil && f.Stream.Refused() // which has no lines to speak of
	if f.Line > 0 && !isRefusal {
		place = append(place, view.Wordsf("line %d", f.Line).AsPlaceOf(chunk))
	}
	if len(place) == 0 {
		return nil
	}
	return inBrackets(place).In(view.Faint)
}

func inBrackets(items []view.Text) view.Text {
	return view.Concat(view.Words(" ("), view.Join(", ", items...), view.Words(")"))
}

// details says what a brief report leaves out of a problem.
func (d describer) details(p problem, f *Finding) view.Rows {
	var rows view.Rows
	rows.Add("compared", view.Data(f.NonStreamedCapture))
	rows.Add("bytes", view.Concat(view.Data(f.Excerpt.Before), view.Data(f.Excerpt.After).Mark()))
	for _, other := range otherMessages(p, f) {
		_, chunk := d.response(other)
		rows.Add("and", view.Concat(view.Words(other.Message), d.where(p, other, chunk)))
	}
	rows.Add("sent", view.Words(f.scenario.Sends))
	if d.ByScenario {
		rows.Add("required", view.Words(f.scenario.Requires))
		rows.Rows = append(rows.Rows, f.Details...)
		return rows
	}
	if slices.Contains(validate.Rules(), f.Rule) { // its basis names a source, and does not say what is required
		rows.Add("required", view.Words(f.scenario.Requires))
		rows.Add("basis", view.Words(f.Rule.Basis))
	} else {
		rows.Add("required", view.Words(f.Rule.Basis))
	}
	rows.Add("breaks", view.Words(f.Breaks.String()))
	rows.Add("advice", view.Words(f.Rule.Advice))
	return rows
}

// shrinkCommand returns a command that makes a small bug report of a finding's captures, or "" if there is none.
func shrinkCommand(f *Finding) string {
	captures := []string{f.Capture}
	switch {
	case f.Capture == "":
		return ""
	case slices.Contains(differenceRules(), f.Rule):
		captures = []string{f.NonStreamedCapture, f.Capture}
	case slices.Contains(Rules(), f.Rule) && CounterpartOf(f.Rule) == "":
		return ""
	}
	command := "ssescope shrink"
	for _, capture := range captures {
		quoted, err := syntax.Quote(capture, syntax.LangBash)
		if err != nil {
			return ""
		}
		command += " " + quoted
	}
	return command + " --rule " + f.Rule.ID + " --format markdown"
}

// response returns a finding's response event by event, and the chunk at fault. Only a page has them.
func (d describer) response(f *Finding) (blocks []view.Block, chunk *view.Chunk) {
	if d.layout != Page || f.Stream == nil || f.Events == nil {
		return nil, nil
	}
	fold := view.Fold{Summary: view.Words("The response, event by event")}
	page := describe.Options{Recording: f.Events}.Page(f.Stream, stream.Findings{f.Finding}, maxEvents, true)
	for _, block := range page.Blocks {
		switch block := block.(type) {
		case view.Finding:
			chunk = block.Chunk
		case view.Verdict:
			if block.Tone == view.Good { // a stream can be complete and still at fault, and a tick would mislead
				continue
			}
		}
		fold.Blocks = append(fold.Blocks, block)
	}
	return []view.Block{fold}, chunk
}

var quotedOrNumber = regexp.MustCompile(`"(\\.|[^"])*"|\{.*\}|[0-9]+`)

// otherMessages returns a few findings of a problem that say something else than its example,
// apart from numbers and quoted values.
func otherMessages(p problem, example *Finding) []*Finding {
	const maxOthers = 2
	said := map[string]bool{quotedOrNumber.ReplaceAllString(example.Message, ""): true}
	var others []*Finding
	for _, f := range p {
		wording := quotedOrNumber.ReplaceAllString(f.Message, "")
		if !said[wording] && len(others) < maxOthers {
			said[wording] = true
			others = append(others, f)
		}
	}
	return others
}

// places lists where some findings showed, such as "chat (limit, stop), responses (12 scenarios)".
// A page names every scenario, and each leads to the chunk at fault.
func (d describer) places(findings []*Finding) view.Text {
	const maxNamed = 4
	var all []view.Text
	for _, column := range d.Columns {
		var names []view.Text
		for _, f := range findings {
			if f.column == column {
				names = append(names, d.placeName(f))
			}
		}
		if len(names) > maxNamed && d.layout != Page {
			names = []view.Text{view.Words(term.Count(len(names), "scenario"))}
		}
		if len(names) > 0 {
			all = append(all, view.Concat(view.Words(d.columnName(column)), inBrackets(names)))
		}
	}
	return view.Join(", ", all...)
}

// placeName names the scenario of a finding. Where no chunk is at fault, it leads to the section that says why.
func (d describer) placeName(f *Finding) view.Text {
	_, chunk := d.response(f)
	switch {
	case chunk != nil || d.layout != Page:
		return view.Words(f.scenario.Name).AsPlaceOf(chunk)
	case isProblem(f):
		return link(f.scenario.Name, d.titleOf(f))
	default:
		return d.scenarioName(f.scenario)
	}
}

func clientNames(breaks stream.Breaks) view.Text {
	var names []string
	for _, client := range breaks.Clients() {
		names = append(names, string(client))
	}
	return view.Words(strings.Join(names, ", "))
}

// byDesign gives a line to each rule that a provider is made to break, which says whom that breaks.
func (d describer) byDesign() []view.Block {
	var rows view.Rows
	for _, p := range groupBy(d.findings(func(f *Finding) bool { return f.byDesignOf != "" }), d.titleOf) {
		f := p.example()
		effect := "breaks " + f.Breaks.String()
		if len(f.Breaks) == 0 {
			effect = f.Message
		}
		_, chunk := d.response(f)
		text := view.Concat(view.Words(f.Rule.Summary).AsPlaceOf(chunk), view.Words("; "+effect))
		rows.Add(f.Rule.ID, withWhere(text, f.byDesignOf+", "+d.columnName(f.column)))
	}
	return section("What the provider does by design", rows)
}

// lesser gives a row to each warning and to each note whose rule is not reported otherwise.
func (d describer) lesser() []view.Block {
	var warnings, notes view.Rows
	for _, p := range groupBy(d.findings(func(*Finding) bool { return true }), d.titleOf) {
		f := p.example()
		switch {
		case slices.ContainsFunc(p, func(f *Finding) bool { return f.Outcome != "" || f.byDesignOf != "" }):
		case f.Severity > stream.SeverityNote:
			warnings.Add(f.Rule.ID, view.Join("; in ", view.Words(f.Message), d.places(p).In(view.Faint)))
		default:
			notes.Add(f.Rule.ID, view.Join("; in ", view.Words(f.Rule.Summary), d.places(p).In(view.Faint)))
		}
	}
	blocks := spaced(
		section("Warnings, which alone are no fault", warnings),
		section("Legal, but it trips some clients", notes),
	)
	if d.layout != Brief {
		return blocks
	}

	var counts []string
	if len(warnings.Rows) > 0 {
		counts = append(counts, term.Count(len(warnings.Rows), "warning"))
	}
	if len(notes.Rows) > 0 {
		counts = append(counts, term.Count(len(notes.Rows), "note"))
	}
	fold := view.Fold{Summary: view.Words(words.List(counts...)), Blocks: blocks}
	hasProblems := len(d.findings(isProblem)) > 0
	switch {
	case hasProblems && len(blocks) > 0:
		fold.Hint = "--full lists them, and adds advice and a curl command to each problem"
	case hasProblems:
		fold.Hint = "--full adds advice and a curl command to each problem"
	case len(blocks) > 0:
		fold.Hint = "--full lists them"
	default:
		return nil
	}
	return []view.Block{fold}
}
