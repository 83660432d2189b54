// Package paste undoes what terminals, web pages and people do to a stream that they copy, and names the forms
// that cannot be read.
package paste

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
)

const (
	escape       = 0x1b
	noBreakSpace = "\u00a0"
	curlyStart   = "\xe2\x80" // the first bytes of every curled quote
)

var (
	// terminalCodes matches colours and other control sequences, links and titles, and choices of a character set.
	terminalCodes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b(\[[0-9;:?]*[A-Za-z]|\][^\a\x1b]*(\a|\x1b\\)|\([0B])`)
	})
	htmlTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?[A-Za-z][^<>]*>`) })
	// curledStart matches the first quote of a line if it is curled and opens a name or a value.
	curledStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[^"'“”‘’]*(?:\{ *|=)[“”‘’]|[\s>]*[“”‘’]\w+[”’]:)`)
	})
)

// WithoutColor returns a line without a terminal's codes. No JSON holds one, since it would be escaped there.
func WithoutColor(line []byte) []byte {
	if bytes.IndexByte(line, escape) < 0 {
		return line
	}
	return terminalCodes().ReplaceAll(line, nil)
}

// A Place says where the line before has left off.
type Place uint8

// The places.
const (
	BetweenPayloads Place = iota
	InPayload
	InString // whose text may hold anything
)

// A Retyping undoes the changes to the quotes and spaces of one text.
type Retyping struct {
	// Report takes the finding for a change that is being undone.
	Report func(stream.Finding)

	escaped   bool // as HTML
	wasCurled bool // in any payload so far
	curled    bool // in the payload that is open
	inString  byte // the plain quote of the string that the latest curled line ended in, or 0
}

// Matches reports whether a line may have been retyped.
func (r *Retyping) Matches(line []byte) bool {
	if r.curled {
		return true
	}
	mayBeChanged := r.escaped || bytes.IndexByte(line, '&') >= 0 ||
		bytes.Contains(line, []byte(noBreakSpace)) || bytes.Contains(line, []byte(curlyStart))
	return mayBeChanged && !frame.HasPrefix(line, `{"`)
}

// Undo gives a line its characters back, and reports whether any had been changed.
func (r *Retyping) Undo(l *frame.Line, at Place) bool {
	before := l.Text
	r.unescapeHTML(l, at)
	if at != InString {
		dropNoBreakSpaces(l)
	}
	r.straightenQuotes(l, at)
	return !bytes.Equal(before, l.Text)
}

// dropNoBreakSpaces undoes the no-break spaces that a web page puts before a payload.
func dropNoBreakSpaces(l *frame.Line) {
	rest := bytes.TrimLeft(bytes.TrimPrefix(l.Text, []byte("data:")), " "+noBreakSpace)
	lead := l.Text[:len(l.Text)-len(rest)]
	if bytes.Contains(lead, []byte(noBreakSpace)) {
		l.Replace(slices.Concat(bytes.ReplaceAll(lead, []byte(noBreakSpace), []byte{' '}), rest))
	}
}

// unescapeHTML reads a line from the source of a web page. There every < begins a tag, so nothing is lost.
func (r *Retyping) unescapeHTML(l *frame.Line, at Place) {
	if !r.escaped && !holdsEscapes(l.Text) {
		return
	}
	plain := htmlTag().ReplaceAll(l.Text, nil)
	if bytes.IndexByte(plain, '"') >= 0 && !holdsEscapes(plain) {
		return
	}
	plain = []byte(html.UnescapeString(string(plain)))
	if !r.escaped {
		if at == InString || (at == BetweenPayloads && !chunk.BeginsIn(plain)) {
			return
		}
		r.escaped = true
		const message = "the paste is escaped as HTML, with &quot; and the like"
		r.Report(frame.Retyped(l.Position, stream.SeverityNote, message, "undid the escapes"))
	}
	l.Replace(plain)
}

// holdsEscapes reports whether the syntax of a line is escaped as HTML. An escape
// after a plain quote does not count, as it may be the model's own text.
func holdsEscapes(line []byte) bool {
	if bytes.IndexByte(line, '&') < 0 {
		return false
	}
	const enough = 2 << 10
	before := htmlTag().ReplaceAll(line[:min(len(line), enough)], nil)
	if quote := bytes.IndexAny(before, `"'`); quote >= 0 {
		before = before[:quote]
	}
	for _, escaped := range [...]string{"&quot;", "&#34;", "&#x22;", "&#39;", "&#x27;", "=&lt;"} {
		if bytes.Contains(before, []byte(escaped)) {
			return true
		}
	}
	return false
}

// straightenQuotes undoes the curling of the quotes that delimit strings. Quotes inside the text stay as they are,
// and may have been changed too, as may its dashes and backslashes: so the result is only likely.
func (r *Retyping) straightenQuotes(l *frame.Line, at Place) {
	if at == BetweenPayloads {
		r.curled = false
		r.inString = 0
	}
	if r.curled {
		l.Replace(r.straighten(l.Text))
		return
	}
	if at == InString || !bytes.Contains(l.Text, []byte(curlyStart)) || !curledStart().Match(l.Text) {
		return
	}
	plain := r.straighten(l.Text)
	if at == BetweenPayloads && !r.wasCurled && !chunk.BeginsIn(plain) {
		return
	}
	r.curled = true
	r.wasCurled = true
	l.Replace(plain)
	const message = "the paste's quotes were curled by a forum or a word processor, which may have changed its text too"
	r.Report(frame.Retyped(l.Position, stream.SeverityWarning, message, "straightened the quotes"))
}

func (r *Retyping) straighten(line []byte) []byte {
	var plain []byte
	afterBackslash := false
	for len(line) > 0 {
		char, size := utf8.DecodeRune(line)
		written := line[:size]
		line = line[size:]
		quote := plainQuote(char)
		switch {
		case quote == 0:
		case afterBackslash:
			written = []byte{quote}
		case r.inString == 0:
			r.inString = quote
			written = []byte{quote}
		case quote == r.inString && (size == 1 || followsString(line)):
			r.inString = 0
			written = []byte{quote}
		}
		afterBackslash = char == '\\' && !afterBackslash
		plain = append(plain, written...)
	}
	return plain
}

// plainQuote returns the ASCII quote that a character is or stands for, or 0.
func plainQuote(char rune) byte {
	switch char {
	case '"', '“', '”':
		return '"'
	case '\'', '‘', '’':
		return '\''
	}
	return 0
}

var afterString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?: *(?:[:}\])]|,? *$|, *["'“”‘’{\[])|,? \w+=)`)
})

// followsString reports whether text is what comes after the end of a string, and not more of its words.
func followsString(text []byte) bool {
	const enough = 64
	return afterString().Match(text[:min(len(text), enough)])
}
