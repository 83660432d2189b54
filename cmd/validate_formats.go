package cmd

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/validatecmd"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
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

// drawFindings writes each input's findings as they come.
func (v *validation) drawFindings(draw view.Draw) error {
	return v.each(func(in *source.Input, screen *term.Screen) listener {
		var list validatecmd.List
		write := func(blocks []view.Block) { screen.Fail(draw(screen, view.Of(blocks...))) }
		return listener{
			from:    v.minPrinted(),
			checked: func(c validatecmd.Checked) { write(list.Add(c, v.minPrinted())) },
			last:    func() { write(list.Rest(in.Name)) },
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
	var rates []view.Block
	if v.repeating != nil {
		rates = v.repeating.repeats.Summary()
	}
	verdict := []view.Block{v.summary.Verdict(notesHint)}
	blocks := slices.Concat(rates, verdict, v.summary.Unchecked(v.notes), more)
	return v.drawVerdicts(draw)(v.screen, view.Of(blocks...))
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
		return listener{from: stream.SeverityNote, checked: func(c validatecmd.Checked) {
			for i := range c.Findings {
				view.JSON(screen, &c.Findings[i])
			}
		}}
	})
}

func (v *validation) writeGitHub() error {
	err := v.each(func(_ *source.Input, screen *term.Screen) listener {
		return listener{from: v.minPrinted(), checked: func(c validatecmd.Checked) {
			for f := range c.From(v.minPrinted()) {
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
			checked: func(c validatecmd.Checked) { suites.Add(c.JUnitCase(v.minPrinted())) },
			last:    suites.Flush,
		}
	})
	suites := ci.NewJUnit(v.screen)
	for _, f := range v.unread {
		test := ci.Case{Suite: f.Origin.Source, Name: "reading"}
		test.AddFindings(stream.Findings{f})
		suites.Add(test)
	}
	suites.Flush()
	ci.EndJUnit(v.screen)
	return err
}

func (v *validation) writeSARIF() error {
	ci.BeginSARIF(v.screen)
	if err := v.screen.Flush(); err != nil {
		return err
	}
	var results io.Writer
	v.wrapOutput = func(stdout io.Writer) io.Writer {
		results = ci.SARIFResults(stdout)
		return results
	}
	rules := map[*stream.Rule]bool{}
	err := v.each(func(_ *source.Input, screen *term.Screen) listener {
		own := map[*stream.Rule]bool{}
		return listener{
			from: v.minPrinted(),
			checked: func(c validatecmd.Checked) {
				for f := range c.From(v.minPrinted()) {
					own[f.Rule] = true
					ci.SARIFResult(screen, f)
				}
			},
			finish: func() { maps.Copy(rules, own) },
		}
	})
	unread := term.NewScreen(results, v.screen.Display)
	for _, f := range v.unread {
		rules[f.Rule] = true
		ci.SARIFResult(unread, f)
	}
	err = cmp.Or(err, unread.Flush())
	ci.EndSARIF(v.screen, rules, version())
	return err
}
