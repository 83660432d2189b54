// Package validatecmd checks the streams of a run, and describes the findings of each input and their summary.
package validatecmd

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// maxPerRule is how many findings of one rule and severity are listed for an input. The rest are counted.
const maxPerRule = 10

// A List describes the findings of one input. It explains each rule the first time, and after a while
// only counts it, which keeps a large log cheap to print and short to read. The zero value is ready to use.
type List struct {
	seen map[kind]int
}

// A kind includes the severity, so that many warnings of a rule do not push its first error off the list.
type kind struct {
	rule     *stream.Rule
	severity stream.Severity
}

// Add returns the blocks for the findings of one stream that are at least of a severity.
func (l *List) Add(c Checked, severity stream.Severity) []view.Block {
	if l.seen == nil {
		l.seen = map[kind]int{}
	}
	var blocks []view.Block
	for f := range c.From(severity) {
		k := kind{f.Rule, f.Severity}
		l.seen[k]++
		switch {
		case l.seen[k] == 1 && !c.explains(f):
			blocks = append(blocks, describe.Finding(f))
		case l.seen[k] <= maxPerRule:
			blocks = append(blocks, describe.BriefFinding(f))
		}
	}
	return blocks
}

// explains reports whether a finding is the server's refusal, and another gives the cause with its own advice.
func (c Checked) explains(f stream.Finding) bool {
	isRefusal := (f.Rule == assemble.Refused || f.Rule == assemble.StreamError) && f.Blame == stream.Caller
	return isRefusal && slices.ContainsFunc(c.Findings, func(cause stream.Finding) bool {
		isAboutRequest := cause.Rule.Needs.Has(stream.HasRequest) && cause.Blame == stream.Caller
		return isAboutRequest && cause.Severity == stream.SeverityError
	})
}

// Rest says how many findings were only counted.
func (l *List) Rest(source string) []view.Block {
	commonestFirst := func(a, b kind) int {
		return cmp.Or(l.seen[b]-l.seen[a], cmp.Compare(a.rule.ID, b.rule.ID), cmp.Compare(b.severity, a.severity))
	}
	var blocks []view.Block
	for _, k := range slices.SortedFunc(maps.Keys(l.seen), commonestFirst) {
		if more := l.seen[k] - maxPerRule; more > 0 {
			streams := term.Count(more, "more stream")
			text := view.Wordsf("%s: %s in %s; --format json lists them", source, k.rule.ID, streams)
			blocks = append(blocks, view.Paragraph{Text: text.In(view.Faint)})
		}
	}
	return blocks
}
