package stream

import (
	"cmp"
	"slices"
)

// A Finding is a fault at a place. Its texts may quote the stream, and are not escaped.
type Finding struct {
	Position
	Rule     *Rule
	Severity Severity
	Blame    Blame
	Message  string
	Repair   string // how the reader went on, if not by the plain reading
	Breaks   Breaks
	Count    int // repeats in one stream fold into one finding
	Excerpt  Excerpt
	Related  []Related // other places that the message speaks of
}

// An Excerpt is a short window of text around a fault, which is at the start of After.
type Excerpt struct {
	Before, After string
}

// Related is another place that has a part in a finding, such as the earlier line that it conflicts with.
type Related struct {
	Position
	Source  string // "" for the finding's own input
	Message string // what is there
}

// At returns a finding of the rule, with the rule's defaults.
func (r *Rule) At(where Position, message string) Finding {
	return Finding{
		Position: where,
		Rule:     r,
		Severity: r.Severity,
		Blame:    r.Blame,
		Breaks:   r.Breaks,
		Count:    1,
		Message:  message,
	}
}

// Findings are those of one stream, with at most one for each rule.
type Findings []Finding

// Of returns the finding of a rule, or nil.
func (list Findings) Of(rule *Rule) *Finding {
	for i := range list {
		if list[i].Rule == rule {
			return &list[i]
		}
	}
	return nil
}

// Add appends a finding, or counts it as a repeat. A repeat that is graver takes the place of the first.
func (list *Findings) Add(f Finding) {
	first := list.Of(f.Rule)
	switch {
	case first == nil:
		*list = append(*list, f)
	case f.Severity > first.Severity:
		f.Count += first.Count
		*first = f
	default:
		first.Count += f.Count
	}
}

// Sort puts the findings in the order of the input.
func (list Findings) Sort() {
	slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
}
