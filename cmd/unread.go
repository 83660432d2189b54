package cmd

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/ci"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
)

// unreadInputs returns a finding for each input that could not be read so far.
func (r *run) unreadInputs() []stream.Finding {
	r.counting.Lock()
	defer r.counting.Unlock()
	return r.unread
}

// unreadVerdicts names each input that could not be read.
func (r *run) unreadVerdicts() []view.Block {
	var verdicts []view.Block
	for _, f := range r.unreadInputs() {
		text := view.Wordsf("%s could not be read: %s", f.Origin.Source, f.Message)
		verdicts = append(verdicts, view.Verdict{Tone: view.Bad, Text: text})
	}
	return verdicts
}

// drawVerdicts returns a function that draws a run's conclusions. They get no tick if an input could not be read.
func (r *run) drawVerdicts(draw view.Draw) view.Draw {
	return func(screen *term.Screen, document view.Document) error {
		if len(r.unreadInputs()) == 0 {
			return draw(screen, document)
		}
		document.Blocks = slices.Clone(document.Blocks)
		for i, block := range document.Blocks {
			verdict, isVerdict := block.(view.Verdict)
			if isVerdict && verdict.Tone == view.Good {
				verdict.Tone = view.Plain
				document.Blocks[i] = verdict
			}
		}
		return draw(screen, document)
	}
}

// drawPage draws a run's page. Nothing can follow a page, so it names the inputs that could not be read.
func (r *run) drawPage(screen *term.Screen, document view.Document) error {
	r.drewPage = true
	document.Blocks = append(document.Blocks, r.unreadVerdicts()...)
	return r.drawVerdicts(page.Draw)(screen, document)
}

// writeUnread ends the result with the inputs that could not be read. JUnit and SARIF must do so before they close.
// A format that is only a stream's own bytes, such as content, has no place for them.
func (r *run) writeUnread() error {
	unread := r.unreadInputs()
	if len(unread) == 0 {
		return nil
	}
	hasResult := r.streams > 0 // Without one, the usual output stays empty, and stderr says why.
	switch {
	case r.format == "text" && hasResult && !r.printsBytes:
		return terminal.Draw(r.screen, view.Of(r.unreadVerdicts()...))
	case r.format == "markdown":
		return markdown.Draw(r.screen, view.Of(r.unreadVerdicts()...))
	case r.format == "html" && !r.drewPage:
		return r.drawPage(r.screen, view.Document{Title: r.title("ssescope"), Version: version()})
	case r.format == "json" && hasResult:
		for _, f := range unread {
			view.JSON(r.screen, f)
		}
	case r.format == "github":
		for _, f := range unread {
			ci.GitHub(r.screen, f)
		}
	}
	return nil
}
