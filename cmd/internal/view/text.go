package view

import (
	"fmt"
	"slices"
	"strconv"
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

	Waiting Tone = "waiting" // for the first token

	Removed Tone = "removed"
	Added   Tone = "added"

	// These are the parts of a request. The assistant's part is an [Answer].
	SystemPart Tone = "system-part"
	ToolsPart  Tone = "tools-part"
	UserPart   Tone = "user-part"
	OtherPart  Tone = "other-part"
)

// ResultTones is how many tools' results can be told apart by their tones.
const ResultTones = 4

// ResultTone returns one of the tones for tools' results, counted from 0.
func ResultTone(n int) Tone { return Tone("result" + strconv.Itoa(min(n, ResultTones-1))) }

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
	Target    Anchor // the place on a page that it links to
	IsPlace   bool   // it names the place of Chunk, and so looks like a link

	Remark string  // a page shows it before the text, and does not copy it with the text
	Share  float64 // if set, the text is a bar of this share of a full one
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

// AsPlaceOf makes the text a link to a chunk on a page. The chunk may be nil.
func (t Text) AsPlaceOf(chunk *Chunk) Text {
	return t.change(func(span *Span) {
		span.Chunk = chunk
		span.IsPlace = true
	})
}

// To makes the text a link to a place on a page.
func (t Text) To(target Anchor) Text {
	return t.change(func(span *Span) { span.Target = target })
}

// Meter returns a bar that shows a share from 0 to 1.
func Meter(share float64, tone Tone) Text {
	const width = 16 // columns, each of eight steps
	steps := max(1, int(share*width*8))
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[steps%8]
	return Text{{Text: strings.Repeat("█", steps/8) + partial, Tone: tone, Share: max(share, 1e-3)}}
}

func (t Text) change(edit func(*Span)) Text {
	changed := slices.Clone(t)
	for i := range changed {
		edit(&changed[i])
	}
	return changed
}

// IsProse reports whether the text is a model's running text, which may be read from right to left as a whole.
// Text with JSON in it is not, because the values would change places.
func (t Text) IsProse() bool {
	isOutput := func(span Span) bool { return span.Multiline && (span.Tone == Answer || span.Tone == Reasoning) }
	if !slices.ContainsFunc(t, isOutput) {
		return false
	}
	text := t.String()
	return !strings.Contains(text, `":`) && !strings.Contains(text, `["`)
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
