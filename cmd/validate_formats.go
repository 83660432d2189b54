package cmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/baseline"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/validateview"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

func validateFormats() formats[func(*validation) error] {
	return formats[func(*validation) error]{
		{"text", (*validation).writeText},
		{"json", (*validation).writeJSON},
		{"github", (*validation).writeGitHub},
		{"junit", (*validation).writeJUnit},
		{"sarif", (*validation).writeSARIF},
		{"markdown", (*validation).writeMarkdown},
		{"html", (*validation).writePage},
	}
}

// A validation is a run that checks each stream, and counts what it finds.
type validation struct {
	*run
	command  string
	checker  *validate.Checker
	history  *validate.History
	summary  *validateview.Summary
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
		summary: validateview.NewSummary(checker),
	}
}

// A listener is what a format does with one input. Only checked is needed. The other functions are as in a [job].
type listener struct {
	// from is the least severity that the format prints. If it is set, checked
	// is not called for a stream with no such finding, which most in a log are.
	from    stream.Severity
	event   func(*stream.Stream, *stream.Event)
	checked func(validateview.Checked)
	last    func()
	finish  func()
}

func (v *validation) each(listen func(*source.Input, *term.Screen) listener) error {
	return v.run.each(func(_ int, in *source.Input, screen *term.Screen) job {
		l := listen(in, screen)
		own := validateview.NewSummary(v.checker)
		readingFault := false

		check := func(s *stream.Stream) {
			checked := v.check(in, s)
			own.Add(checked)
			readingFault = readingFault || describe.IsFaulty(s)
			if checked.Gravest() >= l.from {
				in.WhenNumbered(s, func() {
					checked.Findings.SetOrigin(s)
					l.checked(checked)
				})
			}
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

func (v *validation) check(in *source.Input, s *stream.Stream) validateview.Checked {
	checked := validateview.Checked{Stream: s, Narrowed: v.narrowed}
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

// printed returns the findings to print, which are without the notes unless those are asked for.
func (v *validation) printed(c validateview.Checked) stream.Findings {
	var printed stream.Findings
	for _, f := range c.Findings {
		if f.Severity >= v.leastPrinted() {
			printed = append(printed, f)
		}
	}
	return printed
}

// drawFindings writes each input's findings as they come.
func (v *validation) drawFindings(draw view.Draw) error {
	return v.each(func(in *source.Input, screen *term.Screen) listener {
		var list validateview.List
		return listener{
			from:    v.leastPrinted(),
			checked: func(c validateview.Checked) { screen.Fail(draw(screen, view.Of(list.Add(v.printed(c))...))) },
			last:    func() { screen.Fail(draw(screen, view.Of(list.Rest(in.Name)...))) },
		}
	})
}

func (v *validation) drawSummary(draw view.Draw, more ...view.Block) error {
	if v.streams == 0 {
		return nil
	}
	notesHint := "(--notes shows them)"
	if v.notes {
		notesHint = ""
	}
	verdict := []view.Block{v.summary.Verdict(notesHint)}
	return draw(v.screen, view.Of(slices.Concat(verdict, v.summary.Unchecked(v.notes), more)...))
}

func (v *validation) writeText() error {
	if err := v.drawFindings(terminal.Draw); err != nil {
		return err
	}
	return v.drawSummary(terminal.Draw)
}

func (v *validation) writeMarkdown() error {
	if err := v.drawFindings(markdown.Draw); err != nil {
		return err
	}
	return v.drawSummary(markdown.Draw, view.Paragraph{Text: view.Words("Checked by ssescope " + version() + ".")})
}

func (v *validation) writeJSON() error {
	return v.each(func(_ *source.Input, screen *term.Screen) listener {
		return listener{from: stream.SeverityNote, checked: func(c validateview.Checked) {
			for i := range c.Findings {
				view.JSON(screen, &c.Findings[i])
			}
		}}
	})
}

func (v *validation) writeGitHub() error {
	err := v.each(func(_ *source.Input, screen *term.Screen) listener {
		return listener{from: v.leastPrinted(), checked: func(c validateview.Checked) {
			for _, f := range v.printed(c) {
				ci.GitHub(screen, f)
			}
		}}
	})
	if err != nil {
		return err
	}
	return v.drawSummary(terminal.Draw)
}

// writeJUnit writes a suite for each input and a test for each stream.
func (v *validation) writeJUnit() error {
	ci.BeginJUnit(v.screen)
	if err := v.screen.Flush(); err != nil {
		return err
	}
	err := v.each(func(_ *source.Input, screen *term.Screen) listener {
		suites := ci.NewJUnit(screen)
		return listener{
			checked: func(c validateview.Checked) { suites.Add(v.junitCase(c)) },
			last:    suites.Flush,
		}
	})
	ci.EndJUnit(v.screen)
	return err
}

func (v *validation) junitCase(c validateview.Checked) ci.Case {
	s := c.Stream
	test := ci.Case{Suite: s.Source, Name: words.Join(" ", fmt.Sprintf("stream %d", s.Number), s.ID), Line: s.Line}
	test.AddFindings(v.printed(c))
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

func (v *validation) writeSARIF() error {
	ci.BeginSARIF(v.screen)
	if err := v.screen.Flush(); err != nil {
		return err
	}
	v.wrapOutput = ci.SARIFResults
	rules := map[*stream.Rule]bool{}
	err := v.each(func(_ *source.Input, screen *term.Screen) listener {
		own := map[*stream.Rule]bool{}
		return listener{
			from: v.leastPrinted(),
			checked: func(c validateview.Checked) {
				for _, f := range v.printed(c) {
					own[f.Rule] = true
					ci.SARIFResult(screen, f)
				}
			},
			finish: func() { maps.Copy(rules, own) },
		}
	})
	ci.EndSARIF(v.screen, rules, version())
	return err
}
