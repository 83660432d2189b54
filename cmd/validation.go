package cmd

import (
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/validatecmd"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A validation connects a run to the judge and the summary of package validatecmd.
type validation struct {
	*run
	command string
	checker *validate.Checker
	judge   *validatecmd.Judge
	summary *validatecmd.Summary
	notes   bool // notes are printed
	// readingFault says that a stream was faulty in inspect's sense, which needs no checker.
	readingFault bool
	// repeating is set if the streams are the responses to repeated requests.
	repeating *repeating
}

func newValidation(r *run, command string, checker *validate.Checker) *validation {
	return &validation{
		run:     r,
		command: command,
		checker: checker,
		judge:   validatecmd.NewJudge(checker),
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
	each := v.run.each
	if v.repeating != nil {
		each = v.repeating.each
	}
	return each(func(_ int, in *source.Input, screen *term.Screen) job {
		l := listen(in, screen)
		own := validatecmd.NewSummary(v.checker)
		readingFault := false

		check := func(s *stream.Stream) {
			checked := v.judge.Check(in, s)
			own.Add(checked)
			readingFault = readingFault || describe.IsFaulty(s)
			if checked.MaxSeverity() < l.from {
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

// minPrinted returns the least severity that is printed for people.
func (v *validation) minPrinted() stream.Severity {
	if v.notes {
		return stream.SeverityNote
	}
	return stream.SeverityWarning
}
