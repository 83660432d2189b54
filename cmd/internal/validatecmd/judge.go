package validatecmd

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A Judge checks the streams of one run.
type Judge struct {
	Baseline *baseline.Baseline // may be nil
	Narrowed bool               // some rules are switched off
	// Unlinked says that the streams are no conversation, as repeats are not: no request sends back one of them.
	Unlinked bool

	checker *validate.Checker
	history *validate.History
}

// NewJudge returns a judge that has seen no stream.
func NewJudge(checker *validate.Checker) *Judge {
	return &Judge{checker: checker, history: checker.NewHistory()}
}

// Check returns a stream of an input with its findings, less those that the baseline accepts.
func (j *Judge) Check(in *source.Input, s *stream.Stream) Checked {
	checked := Checked{Stream: s, Narrowed: j.Narrowed}
	if j.Unlinked || len(s.Exchange.RequestBody) == 0 {
		checked.Findings = j.checker.Check(s)
	} else {
		// A request is held against the replies before it, so these streams are checked in order.
		in.WaitForEarlier()
		checked.Findings = j.history.Check(s).Findings
	}
	if j.Baseline != nil {
		found := len(checked.Findings)
		checked.Findings = j.Baseline.Filter(s, checked.Findings)
		checked.Accepted = found - len(checked.Findings)
		checked.Narrowed = checked.Narrowed || checked.Accepted > 0
	}
	return checked
}

// From yields the findings that are at least of a severity.
func (c Checked) From(severity stream.Severity) iter.Seq[stream.Finding] {
	return func(yield func(stream.Finding) bool) {
		for _, f := range c.Findings {
			if f.Severity >= severity && !yield(f) {
				return
			}
		}
	}
}

// JUnitCase describes the stream as a test, with the findings that are at least of a severity.
func (c Checked) JUnitCase(severity stream.Severity) ci.Case {
	s := c.Stream
	test := ci.Case{Suite: s.Source, Name: words.Join(" ", fmt.Sprintf("stream %d", s.Number), s.ID), Line: s.Line}
	test.AddFindings(slices.Collect(c.From(severity)))
	switch {
	case test.Failure != "":
	case c.Fails():
		test.Failure = describe.Status(s).Text.String()
		test.FailureType = string(s.Status)
	case s.Status != stream.StatusComplete:
		test.Skipped = describe.Status(s).Text.String()
	}
	return test
}
