package terminal

import (
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// Style returns the look of a tone.
func Style(tone view.Tone) term.Style {
	switch tone {
	case view.Strong:
		return term.Bold
	case view.Faint, view.Reasoning:
		return term.Dim
	case view.Good, view.Added:
		return term.Green
	case view.Warning:
		return term.Yellow
	case view.Bad, view.Removed:
		return term.Red
	case view.Note, view.Call:
		return term.Cyan
	case view.Protocol:
		return term.Magenta
	default:
		return term.Plain
	}
}

// A line is spans that are escaped already, and hold no newline.
type line []view.Span

func (l line) width() int { return term.Width(view.Text(l).String()) }

func (l line) paint(display term.Display) string {
	if !display.Colour && !display.Terminal {
		return view.Text(l).String()
	}
	var painted strings.Builder
	for _, span := range l {
		text := span.Text
		if span.Marked {
			text = display.Paint(term.Marked, text)
		}
		painted.WriteString(display.Paint(Style(span.Tone), text))
	}
	if view.Text(l).IsProse() {
		return painted.String()
	}
	return display.IsolateStrings(painted.String())
}

// fit shortens a line to a width, and marks the cut.
func (l line) fit(width int) line {
	whole := view.Text(l).String()
	fitted := term.Fit(whole, width)
	if fitted == whole {
		return l
	}
	return l.cutAt(len(fitted) - len("…"))
}

// cutAt keeps the first bytes of a line, and adds an ellipsis.
func (l line) cutAt(size int) line {
	kept := (&spanReader{rest: l}).take(size)
	return append(kept, view.Span{Text: "…", Tone: view.Faint})
}

// A spanReader hands out the bytes of some spans in order, each with its look.
type spanReader struct {
	rest []view.Span
	used int // of the first span
}

func (r *spanReader) take(size int) line {
	var taken line
	for size > 0 {
		span := r.rest[0]
		unread := span.Text[r.used:]
		if size < len(unread) {
			span.Text = unread[:size]
			r.used += size
			return append(taken, span)
		}
		span.Text = unread
		taken = append(taken, span)
		size -= len(unread)
		r.rest = r.rest[1:]
		r.used = 0
	}
	return taken
}

// wrap escapes text and breaks it into lines of at most a width, or only at its newlines if that is 0.
// There is always at least one line.
func wrap(text view.Text, width int) []line {
	escaped := make(view.Text, 0, len(text))
	isOneLine := width == 0
	for _, span := range text {
		if span.Text == "" {
			continue
		}
		span.Text = span.Visible()
		if width > 0 {
			span.Text = term.ExpandTabs(span.Text)
		}
		isOneLine = isOneLine && !strings.Contains(span.Text, "\n")
		escaped = append(escaped, span)
	}
	if isOneLine {
		return []line{line(escaped)}
	}

	// Spans can change in the middle of a word, so the characters are wrapped
	// first. Wrapping drops only white space, so each line can be found again.
	rest := escaped.String()
	reader := spanReader{rest: escaped}
	var lines []line
	for _, characters := range term.Wrap(rest, width) {
		dropped := strings.Index(rest, characters)
		reader.take(dropped)
		lines = append(lines, reader.take(len(characters)))
		rest = rest[dropped+len(characters):]
	}
	return lines
}

// clip is like wrap, but stops after some lines, and marks the cut.
func clip(text view.Text, width, maxLines int) []line {
	// The text can be megabytes long, and only its start will be seen.
	const maxBytesInColumn = 32
	start := firstBytes(text, maxBytesInColumn*width*(maxLines+1))

	lines := wrap(start, width)
	if len(lines) <= maxLines {
		return lines
	}
	last := append(lines[maxLines-1], view.Span{Text: " "})
	last = append(last, lines[maxLines]...)
	if last.width() < width {
		last = append(last, view.Span{Text: "…", Tone: view.Faint})
	}
	return append(lines[:maxLines-1], last.fit(width))
}

func firstBytes(text view.Text, size int) view.Text {
	var start view.Text
	for _, span := range text {
		if len(span.Text) > size {
			span.Text = excerpt.Shorten(span.Text, size)
			return append(start, span)
		}
		start = append(start, span)
		size -= len(span.Text)
	}
	return start
}
