package view_test

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
)

func TestEveryFormatSaysEverything(t *testing.T) {
	var said []string
	word := func(name string) string {
		said = append(said, name)
		return name + "\x1b"
	}
	text := func(name string) view.Text { return view.Data(word(name)) }
	document := view.Of(view.Section{Title: text("sectionTitle"), About: text("sectionAbout"), Blocks: []view.Block{
		view.Heading{Text: text("headingText")},
		view.Indented{view.Paragraph{Text: text("paragraphText")}},
		view.Rows{Rows: []view.Row{{
			Label:  word("rowLabel"),
			Text:   text("rowText"),
			Blocks: []view.Block{view.Code{Text: word("codeText")}},
		}}},
		view.Table{
			Columns: view.Columns(word("columnHead")),
			Rows:    []view.TableRow{{Cells: []view.Cell{{Text: text("cellText")}}, Note: text("rowNote")}},
		},
		view.Fold{Summary: text("foldSummary"), Hint: "a flag shows it", Blocks: []view.Block{view.Gap{}}},
		view.Finding{
			Severity: stream.SeverityError,
			Rule:     "a-rule",
			Place:    word("findingPlace"),
			Message:  text("findingMessage"),
			Stream:   word("findingStream"),
			Excerpt:  stream.Excerpt{Before: word("excerptBefore"), After: word("excerptAfter")},
			Details:  []view.Row{{Label: "advice", Text: text("findingDetail")}},
		},
		view.Verdict{Tone: view.Bad, Text: text("verdictText")},
	}})

	for name, draw := range map[string]view.Draw{"text": terminal.Draw, "markdown": markdown.Draw, "html": page.Draw} {
		var out strings.Builder
		screen := term.NewScreen(&out, term.Display{})
		screen.Fail(draw(screen, document))
		if err := screen.Flush(); err != nil {
			t.Fatal(err)
		}
		for _, word := range said {
			if !strings.Contains(out.String(), word) {
				t.Errorf("%s lacks %s", name, word)
			}
		}
		if strings.Contains(out.String(), "\x1b") {
			t.Errorf("%s has a control character", name)
		}
	}
}

func TestAValueThatCannotBeMarshalledIsAnError(t *testing.T) {
	for _, display := range []term.Display{{}, {Terminal: true}} {
		screen := term.NewScreen(io.Discard, display)
		view.JSON(screen, math.Inf(1))
		if screen.Flush() == nil {
			t.Errorf("%+v: the error was dropped", display)
		}
	}
}
