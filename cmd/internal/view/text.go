package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Tone says what text is, or how it is judged. Each format chooses the look.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Strong Tone = "strong"
	Faint  Tone = "faint"

	Good    Tone = "good"
	Note    Tone = "note"
	Warning Tone = "warning"
	Bad     Tone = "bad"

	Reasoning Tone = "reasoning"
	Answer    Tone = "answer"
	Call      Tone = "call"
	Protocol  Tone = "protocol" // a role, a finish reason, usage

	Removed Tone = "removed"
	Added   Tone = "added"
)

// SeverityTone returns the tone of a finding.
func SeverityTone(severity stream.Severity) Tone {
	switch severity {
	case stream.SeverityError:
		return Bad
	case stream.SeverityWarning:
		return Warning
	case stream.SeverityNote:
		return Note
	default:
		return Plain
	}
}

// DeltaTone returns the tone of what an event added.
func DeltaTone(kind stream.DeltaKind) Tone {
	switch kind {
	case stream.Content:
		return Answer
	case stream.Reasoning:
		return Reasoning
	case stream.CallOpen, stream.CallFragment, stream.Other:
		return Call
	case stream.Failure, stream.Refusal:
		return Bad
	default:
		return Protocol
	}
}

// Text is a run of spans. Its methods return changed copies.
type Text []Span

// A Span is text with one look. It is not escaped.
type Span struct {
	Text      string
	Tone      Tone
	Data      bool   // it came from an input, so Markdown sets it as code
	Multiline bool   // its newlines break the line. Otherwise they are shown as \n
	Marked    bool   // highlighted, such as the characters that differ
	Chunk     *Chunk // the event that a page shows when the span is chosen
	Section   string // the title of the section that a page or Markdown links to
}

// Words returns the program's own words. They may quote an input, and are escaped all the same.
func Words(text string) Text { return Text{{Text: text}} }

// Wordsf is [Words] with a format.
func Wordsf(format string, arguments ...any) Text { return Words(fmt.Sprintf(format, arguments...)) }

// Data returns a value from an input, which stays on one line.
func Data(text string) Text { return Text{{Text: text, Data: true}} }

// Lines returns text from an input, with its line breaks.
func Lines(text string) Text { return Text{{Text: text, Data: true, Multiline: true}} }

// Break returns a line break.
func Break() Text { return Text{{Text: "\n", Multiline: true}} }

// Concat returns the texts one after another.
func Concat(texts ...Text) Text { return slices.Concat(texts...) }

// Join puts a separator between the texts that are not empty. A newline in the separator breaks the line.
func Join(separator string, texts ...Text) Text {
	var joined Text
	for _, text := range texts {
		switch {
		case text.IsEmpty():
		case joined == nil:
			joined = slices.Clip(text) // which is copied only if another follows
		default:
			joined = append(joined, Span{Text: separator, Multiline: true})
			joined = append(joined, text...)
		}
	}
	return joined
}

// In gives a tone to the spans that have none.
func (t Text) In(tone Tone) Text {
	return t.change(func(span *Span) {
		if span.Tone == Plain {
			span.Tone = tone
		}
	})
}

// Mark highlights the text.
func (t Text) Mark() Text {
	return t.change(func(span *Span) { span.Marked = true })
}

// From makes the text lead to a chunk on a page.
func (t Text) From(chunk *Chunk) Text {
	return t.change(func(span *Span) { span.Chunk = chunk })
}

func (t Text) change(edit func(*Span)) Text {
	changed := slices.Clone(t)
	for i := range changed {
		edit(&changed[i])
	}
	return changed
}

// IsEmpty reports whether the text has no characters.
func (t Text) IsEmpty() bool {
	return !slices.ContainsFunc(t, func(span Span) bool { return span.Text != "" })
}

// String returns the characters alone, not escaped.
func (t Text) String() string {
	if len(t) == 1 {
		return t[0].Text
	}
	var all strings.Builder
	for _, span := range t {
		all.WriteString(span.Text)
	}
	return all.String()
}

// Visible returns the span's text with control characters spelled out, which every format needs.
func (s Span) Visible() string {
	if s.Multiline {
		return term.Block(s.Text)
	}
	return term.Line(s.Text)
}
