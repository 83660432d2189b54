package cmd

import (
	"iter"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/validatecmd"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A validation is a run that checks each stream, and counts what it finds.
type validation struct {
	*run
	command  string
	checker  *validate.Checker
	history  *validate.History
	summary  *validatecmd.Summary
	baseline *baseline.Baseline // may be nil
	notes    bool               // notes are printed
	narrowed bool               // some rules are switched off
	// readingFault says that a stream was faulty in inspect's sense, which needs no checker.
	readingFault bool
}

func newValidation(r *run, command string, checker *validate.Checker) *validation {
	return &validation{
		run:     r,
		command: command,
		checker: checker,
		history: checker.NewHistory(),
		summary: validatecmd.NewSummary(checker),
	}
}

// A listener is what a format does with one input. Only checked is needed. The other functions are as in a [job].
type listener struct {
	// from is the least severity that the format prints. If it is set, checked
	// is not called for a stream with no such finding, which most in a log are.
	from    stream.Severity
	event   func(*stream.Stream, *stream.Event)
	checked func(validatecmd.Checked)
	last    func()
	finish  func()
}

func (v *validation) each(listen func(*source.Input, *term.Screen) listener) error {
	return v.run.each(func(_ int, in *source.Input, screen *term.Screen) job {
		l := listen(in, screen)
		own := validatecmd.NewSummary(v.checker)
		readingFault := false

		check := func(s *stream.Stream) {
			checked := v.check(in, s)
			own.Add(checked)
			readingFault = readingFault || describe.IsFaulty(s)
			if checked.Gravest() < l.from {
				return
			}
			in.WhenNumbered(s, func() {
				checked.Findings.SetOrigin(s)
				l.checked(checked)
			})
		}
		finish := func() {
			v.summary.Merge(own)
			v.readingFault = v.readingFault || readingFault
			if l.finish != nil {
				l.finish()
			}
		}
		return job{
			Observer:     stream.Observer{Event: l.event, Stream: check},
			keepWire:     l.event != nil,
			numbersLater: true,
			last:         l.last,
			finish:       finish,
		}
	})
}

func (v *validation) check(in *source.Input, s *stream.Stream) validatecmd.Checked {
	checked := validatecmd.Checked{Stream: s, Narrowed: v.narrowed}
	if len(s.Exchange.RequestBody) == 0 {
		checked.Findings = v.checker.Check(s)
	} else {
		// A request is held against the replies before it, so these streams are checked in order.
		in.WaitForEarlier()
		checked.Findings = v.history.Check(s).Findings
	}
	if v.baseline != nil {
		found := len(checked.Findings)
		checked.Findings = v.baseline.Filter(s, checked.Findings)
		checked.Accepted = found - len(checked.Findings)
		checked.Narrowed = checked.Narrowed || checked.Accepted > 0
	}
	return checked
}

// leastPrinted returns the least severity that is printed for people.
func (v *validation) leastPrinted() stream.Severity {
	if v.notes {
		return stream.SeverityNote
	}
	return stream.SeverityWarning
}

// printed yields the findings to print, which are without the notes unless those are asked for.
func (v *validation) printed(c validatecmd.Checked) iter.Seq[stream.Finding] {
	return func(yield func(stream.Finding) bool) {
		for _, f := range c.Findings {
			if f.Severity >= v.leastPrinted() && !yield(f) {
				return
			}
		}
	}
}
