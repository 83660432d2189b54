package probeview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
)

const (
	// mostEvents of a reply are shown on a page.
	mostEvents = 400
	// longestCurl is the largest body that is written out in a command. Only overflow has a larger one.
	longestCurl = 16 << 10
)

// hasSection reports whether a finding is described in full.
func hasSection(f *probe.Finding) bool {
	return f.Outcome == probe.Fault || f.Outcome == probe.Ignored
}

// problemSections describes each fault and each ignored option once.
func problemSections(r *probe.Report) []view.Block {
	var sections []view.Block
	for _, problem := range r.Problems() {
		if hasSection(problem.Finding) {
			sections = append(sections, problemSection(r, problem))
		}
	}
	return sections
}

func problemSection(r *probe.Report, p *probe.Problem) view.Section {
	var rows view.Rows
	rows.Add(outcomeWord(p.Outcome), view.Words("in "+places(r, p)).In(outcomeTone(p.Outcome)))
	rows.Add("sent", view.Words(p.Scenario.Sends))
	if slices.Contains(probe.Rules(), p.Rule) {
		rows.Add("required", view.Words(p.Rule.Basis))
	} else { // the basis of any other rule names a source, and does not say what is required
		rows.Add("required", view.Words(p.Scenario.Requires))
		rows.Add("basis", view.Words(p.Rule.Basis))
	}
	rows.Add("got", view.Words(p.Message))
	rows.Add("where", view.Words(fmt.Sprintf("line %d of the response in %s", p.Line, example(r, p.Finding))))
	rows.Add("bytes", view.Concat(view.Data(p.Excerpt.Before), view.Data(p.Excerpt.After).Mark()))
	for _, other := range otherMessages(p) {
		rows.Add("also", withWhere(other.Message, example(r, other)))
	}
	rows.Add("breaks", view.Words(p.Breaks.String()))
	rows.Add("advice", view.Words(p.Rule.Advice))
	rows.Add("capture", view.Data(p.Reply.Capture))
	rows.Add("repeat", view.Words("this command sends the same request:"))

	reply := describe.Page(p.Reply.Stream, stream.Findings{p.Finding.Finding}, p.Reply.Events, mostEvents, true)
	// A stream can be complete and still at fault, and a tick beside the fault would mislead.
	isTick := func(block view.Block) bool {
		verdict, isVerdict := block.(view.Verdict)
		return isVerdict && verdict.Tone == view.Good
	}
	fold := view.Fold{
		Summary: view.Words("The response, event by event"),
		Blocks:  slices.DeleteFunc(reply.Blocks, isTick),
	}
	return view.Section{
		Title:  view.Words(p.Rule.ID),
		About:  view.Words(p.Rule.Summary),
		Badge:  string(p.Outcome),
		Tone:   outcomeTone(p.Outcome),
		Blocks: []view.Block{view.Indented{rows, Curl(p.Reply.Request)}, view.PageOnly{fold}},
	}
}

// otherMessages returns a few findings of a problem that say something else than its first,
// apart from numbers and quoted values.
func otherMessages(p *probe.Problem) []*probe.Finding {
	const most = 2
	values := regexp.MustCompile(`"(\\.|[^"])*"|[0-9]+`)
	said := map[string]bool{values.ReplaceAllString(p.Message, ""): true}
	var others []*probe.Finding
	for _, place := range p.Places {
		for _, f := range place.Findings {
			wording := values.ReplaceAllString(f.Message, "")
			if !said[wording] && len(others) < most {
				said[wording] = true
				others = append(others, f)
			}
		}
	}
	return others
}

// Curl returns a command that repeats a request.
func Curl(request *live.Request) view.Block {
	if len(request.Body) <= longestCurl {
		return view.Code{Text: request.Curl()}
	}
	text := view.Wordsf("The request is %s, too long to print; --dir keeps it.", term.Count(len(request.Body), "byte"))
	return view.Paragraph{Text: text.In(view.Faint)}
}

// example names the column and the scenario of a finding.
func example(r *probe.Report, f *probe.Finding) string {
	return columnName(r, f.Column) + ", scenario " + f.Scenario.Name
}

// places lists where a problem showed, such as "chat (limit, stop), responses (12 scenarios)".
func places(r *probe.Report, p *probe.Problem) string {
	const mostNamed = 4
	var all []string
	for _, place := range p.Places {
		var names []string
		for _, f := range place.Findings {
			if f.Outcome == p.Outcome {
				names = append(names, f.Scenario.Name)
			}
		}
		if len(names) == 0 {
			continue
		}
		if len(names) > mostNamed {
			names = []string{term.Count(len(names), "scenario")}
		}
		all = append(all, fmt.Sprintf("%s (%s)", columnName(r, place.Column), strings.Join(names, ", ")))
	}
	return strings.Join(all, ", ")
}

// lesserProblems gives a row to each warning and to each note.
func lesserProblems(r *probe.Report) (warnings, notes view.Rows) {
	for _, p := range r.Problems() {
		switch {
		case p.Outcome != "":
		case p.Severity > stream.SeverityNote:
			warnings.Add(p.Rule.ID, view.Concat(view.Words(p.Message), view.Words("; in "+places(r, p)).In(view.Faint)))
		default:
			var columns []string
			for _, place := range p.Places {
				columns = append(columns, columnName(r, place.Column))
			}
			notes.Add(p.Rule.ID, withWhere(p.Rule.Summary, strings.Join(columns, ", ")))
		}
	}
	return warnings, notes
}
