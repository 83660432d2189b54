package repeat

import (
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// A measure is a rate by which targets are compared.
type measure struct {
	id   string // in JSON
	head string // of its column
	of   func(*Result) stats.Rate
}

var (
	errorRate = measure{"error_rate", "errors", func(r *Result) stats.Rate { return r.Errors }}
	callRate  = measure{"tool_call_rate", "called", func(r *Result) stats.Rate { return r.called }}
	validRate = measure{"valid_call_rate", "valid", func(r *Result) stats.Rate { return r.valid }}

	measures = []measure{errorRate, callRate, validRate}
)

// compare returns the other targets whose rate is surely lower than one's, and those whose rate may be the same.
func (m measure) compare(one *Result, all []*Result) (lower, alike []*Result) {
	own := m.of(one)
	for _, other := range all {
		theirs := m.of(other)
		switch {
		case other == one || own.Of == 0 || theirs.Of == 0:
		case !own.Differs(theirs):
			alike = append(alike, other)
		case theirs.Share() < own.Share():
			lower = append(lower, other)
		}
	}
	return lower, alike
}

// describe says which targets differ in the measure, and that the rest cannot be told apart.
func (m measure) describe(results []*Result) view.Text {
	var lines []view.Text
	var alikePairs []string
	for i, r := range results {
		lower, _ := m.compare(r, results)
		if len(lower) > 0 {
			lines = append(lines, view.Words(r.label+" is higher than "+words.List(labelsOf(lower)...)))
		}
		_, alike := m.compare(r, results[i:])
		for _, other := range alike {
			alikePairs = append(alikePairs, r.label+" and "+other.label)
		}
	}

	var alike string
	switch {
	case len(alikePairs) == 0:
		return view.Join("\n", lines...)
	case len(lines) == 0:
		alike = "the rates"
	case len(alikePairs) == 1:
		alike = alikePairs[0]
	default:
		alike = "the other rates"
	}
	return view.Join("\n", append(lines, view.Words(alike+" cannot be told apart"))...)
}

// describeDifferences has a row for each of some measures that two targets have.
func describeDifferences(results []*Result, of ...measure) view.Rows {
	var rows view.Rows
	for _, m := range of {
		rows.Add(m.head, m.describe(results))
	}
	return rows
}

func labelsOf(results []*Result) []string {
	labels := make([]string, len(results))
	for i, r := range results {
		labels[i] = r.label
	}
	return labels
}
