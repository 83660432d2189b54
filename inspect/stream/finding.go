package stream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Finding is a fault at a place. Its texts may quote the stream, and are not escaped.
// As JSON, it is the object that "ssescope validate --format json" prints.
type Finding struct {
	Position
	Rule     *Rule
	Severity Severity
	Blame    Blame
	Message  string
	Repair   string // what the reader changed in order to go on; "" if nothing
	Breaks   Breaks
	Count    int // repeats in one stream fold into one finding
	Excerpt  Excerpt
	Related  []Related // other places that the message speaks of
	Origin   Origin

	// Comparison is set where a request sends an earlier reply back changed.
	Comparison *Comparison
}

// A Comparison is a value of an earlier reply, and what a request sent back in its place.
type Comparison struct {
	Streamed, SentBack string
	Path               string // where the request holds it
}

// An Origin names the stream that a finding is about. It is zero until the stream is final.
type Origin struct {
	Source    string // the input's name
	Stream    int    // the stream's number
	ID, Model string
	Fields    map[string]string // as in [Stream.Fields]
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
		Breaks:   maps.Clone(r.Breaks),
		Count:    1,
		Message:  message,
	}
}

// String gives the finding as a compiler would: "reply.sse:5:74: error: what is wrong [rule-id]".
func (f Finding) String() string {
	place := fmt.Sprintf("%d:%d", f.Line, f.Column)
	if f.Origin.Source != "" {
		place = f.Origin.Source + ":" + place
	}
	return fmt.Sprintf("%s: %s: %s [%s]", place, f.Severity, f.Message, f.Rule)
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

// Add appends a finding, or counts it as a repeat of its rule's first. So that folding hides nothing,
// a graver repeat takes the place of the first, and the clients that either one breaks are kept.
func (list *Findings) Add(f Finding) {
	kept := list.Of(f.Rule)
	if kept == nil {
		*list = append(*list, f)
		return
	}
	folded := f
	if f.Severity > kept.Severity {
		folded = *kept
		*kept = f
	}
	kept.Count += folded.Count
	kept.Breaks = kept.Breaks.And(folded.Breaks)
}

// Sort puts the findings in the order of the input.
func (list Findings) Sort() {
	slices.SortStableFunc(list, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// SetOrigin records in each finding that it is about s.
func (list Findings) SetOrigin(s *Stream) {
	for i := range list {
		list[i].Origin = Origin{Source: s.Source, Stream: s.Number, ID: s.ID, Model: s.Model, Fields: s.Fields}
	}
}
