// Package describe turns streams, findings and rules into the blocks of package view.
package describe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Finding describes a finding in full: its place, its excerpt, the clients that it breaks, and what to do.
func Finding(f stream.Finding) view.Finding { return LinkedFinding(f, noLink) }

// A LinkFunc makes the text that names a place lead there, if the page shows that place.
type LinkFunc func(name view.Text, place stream.Related) view.Text

func noLink(name view.Text, _ stream.Related) view.Text { return name }

// LinkedFinding is [Finding] for a page, on which each other place that it names is a link.
func LinkedFinding(f stream.Finding, link LinkFunc) view.Finding {
	block := briefFinding(f, link)
	if f.Comparison != nil {
		streamed := view.Words("streamed")
		if len(f.Related) > 0 {
			streamed = link(streamed, f.Related[0])
		}
		block.Evidence = []view.Block{sideBySide(f.Comparison, streamed)}
	}
	details := view.Rows{Rows: block.Details}
	details.Add("repair", view.Words(f.Repair))
	details.Add("breaks", view.Words(f.Breaks.String()))
	details.Add("blame", view.Words(Blame(f.Blame)))
	details.Add("advice", view.Words(f.Rule.Advice))
	block.Details = details.Rows
	return block
}

// BriefFinding describes only what is particular to a finding, for when its rule has been explained already.
func BriefFinding(f stream.Finding) view.Finding { return briefFinding(f, noLink) }

func briefFinding(f stream.Finding, link LinkFunc) view.Finding {
	block := view.Finding{
		Severity: f.Severity,
		Rule:     f.Rule.ID,
		Summary:  f.Rule.Summary,
		Place:    place(f.Origin.Source, f.Position),
		Message:  linkedMessage(f, link),
		Excerpt:  f.Excerpt,
	}
	if f.Count > 1 {
		block.Message = view.Concat(block.Message, view.Wordsf(" (%s)", term.Count(f.Count, "time")))
	}
	if f.Origin.Stream > 1 {
		block.Stream = fmt.Sprintf("stream %d", f.Origin.Stream)
	}
	if f.Event > 0 || f.Binary {
		block.Stream = words.Join(", ", block.Stream, words.Place(f.Position))
	}

	var details view.Rows
	details.Add("log", logFields(f.Origin.Fields, false))
	for _, related := range f.Related {
		where := place(cmp.Or(related.Source, f.Origin.Source), related.Position)
		details.Add("see", view.Join(": ", link(view.Data(where), related), view.Words(related.Message)))
	}
	block.Details = details.Rows
	return block
}

// namedPlace matches a place in a message, or else a quoted value, in which such words are not a place.
var namedPlace = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b(?:line|event|frame) \d+`)

// linkedMessage returns a finding's message, in which each of its related places is a link.
func linkedMessage(f stream.Finding, link LinkFunc) view.Text {
	if len(f.Related) == 0 {
		return view.Words(f.Message)
	}
	var text view.Text
	copied := 0
	for _, match := range namedPlace.FindAllStringIndex(f.Message, -1) {
		name := f.Message[match[0]:match[1]]
		related := slices.IndexFunc(f.Related, func(place stream.Related) bool {
			short, _, _ := strings.Cut(words.Place(place.Position), ",") // A message omits a frame's offset.
			return name == short || name == fmt.Sprint("line ", place.Line)
		})
		if related >= 0 {
			text = view.Concat(text, view.Words(f.Message[copied:match[0]]), link(view.Words(name), f.Related[related]))
			copied = match[1]
		}
	}
	return view.Concat(text, view.Words(f.Message[copied:]))
}

func place(source string, at stream.Position) string {
	if source == "" {
		return words.Place(at)
	}
	return fmt.Sprintf("%s:%d:%d", source, at.Line, max(1, at.Column))
}

// Blame says whose fault a finding is.
func Blame(blame stream.Blame) string {
	switch blame {
	case "":
		return ""
	case stream.ServerOrModel:
		return "the model, or the server that passed its output on"
	case stream.ServerOrCapture:
		return "the server, unless this copy was cut or edited when it was saved"
	case stream.Capture:
		return "the way this copy was saved or logged"
	case stream.Proxy:
		return "a proxy or gateway on the way"
	default:
		return "the " + string(blame)
	}
}
