package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect/stream"
)

// An Example leads from a total to one of its streams.
type Example struct {
	Source    string `json:"source"`
	Line      int    `json:"line"`
	Stream    int    `json:"stream"`              // its number in the run, which --stream takes
	RequestID string `json:"request_id,omitzero"` // from the log's fields; --stream takes this too
	Capture   string `json:"capture,omitzero"`

	input int // the index of its input
}

func exampleOf(s Sample, line int) Example {
	return Example{
		Source:    s.Source,
		Line:      line,
		Stream:    s.Number,
		RequestID: requestIDOf(s.Fields),
		Capture:   s.Capture,
		input:     s.InputIndex,
	}
}

// requestIDOf returns the field by which --stream can pick the request, or "".
func requestIDOf(fields map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if source.NamesRequestID(name) {
			return fields[name]
		}
	}
	return ""
}

// A Finding is how many streams break one rule, and where the first of the most severe does.
type Finding struct {
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"`
	Streams  int             `json:"streams"`
	Message  string          `json:"message"`
	Partial  bool            `json:"partial,omitzero"` // it only says that streams are partial, and is in no rate
	Example
}

// findingTotals counts findings by rule.
type findingTotals map[string]*Finding

func (t findingTotals) add(s Sample, f stream.Finding) {
	if t[f.Rule.ID] == nil {
		t[f.Rule.ID] = &Finding{Rule: f.Rule.ID}
	}
	total := t[f.Rule.ID]
	total.Streams++
	isEarlier := f.Severity == total.Severity && s.InputIndex < total.input
	if f.Severity > total.Severity || isEarlier {
		total.Severity = f.Severity
		total.Message = f.Message
		total.Example = exampleOf(s, f.Line)
	}
}

func (t findingTotals) ranked() []*Finding {
	return slices.SortedFunc(maps.Values(t), func(a, b *Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(b.Streams, a.Streams),
			cmp.Compare(a.Rule, b.Rule))
	})
}
