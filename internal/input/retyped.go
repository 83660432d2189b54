package input

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
)

// This file undoes what terminals, web pages and word processors do to the characters of a line.

const (
	escape       = 0x1b
	noBreakSpace = "\u00a0"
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

// retyping is what a text remembers of how its quotes were changed.
type retyping struct {
	escaped   bool // as HTML
	wasCurled bool // in any payload so far
	curled    bool // in the payload that is open
	inString  byte // the plain quote of the string that the latest curled line ended in, or 0
}

// dropColour removes a terminal's codes. No JSON holds one, since it would be escaped there.
func (t *text) dropColour(l *frame.Line) {
	if bytes.IndexByte(l.Text, escape) < 0 {
		return
	}
	plain := terminalCodes().ReplaceAll(l.Text, nil)
	if len(plain) < len(l.Text) {
		l.Replace(plain)
		t.pasted()
	}
}

func (t *text) undoRetyping(l *frame.Line) {
	if startsWith(l.Text, `{"`) && !t.retyping.curled {
		return
	}
	t.unescapeHTML(l)
	t.dropNoBreakSpaces(l)
	t.straightenQuotes(l)
}

// dropNoBreakSpaces undoes the no-break spaces that a web page puts before a payload.
func (t *text) dropNoBreakSpaces(l *frame.Line) {
	rest := bytes.TrimPrefix(l.Text, []byte("data:"))
	if len(rest) == 0 || (rest[0] != ' ' && rest[0] != noBreakSpace[0]) || t.isInString() {
		return
	}
	rest = bytes.TrimLeft(rest, " "+noBreakSpace)
	lead := l.Text[:len(l.Text)-len(rest)]
	if bytes.Contains(lead, []byte(noBreakSpace)) {
		l.Replace(slices.Concat(bytes.ReplaceAll(lead, []byte(noBreakSpace), []byte{' '}), rest))
		t.pasted()
	}
}

// unescapeHTML reads a line from the source of a web page. There every < begins a tag, so nothing is lost.
func (t *text) unescapeHTML(l *frame.Line) {
	r := &t.retyping
	if !r.escaped && !holdsEscapes(l.Text) {
		return
	}
	plain := htmlTag().ReplaceAll(l.Text, nil)
	if bytes.IndexByte(plain, '"') >= 0 && !holdsEscapes(plain) {
		return
	}
	plain = []byte(html.UnescapeString(string(plain)))
	if !r.escaped {
		isOfStream := t.isInPayload() || looksLikeChunk(plain)
		if t.isInString() || !isOfStream {
			return
		}
		r.escaped = true
		t.pasted()
		const message = "the paste is escaped as HTML, with &quot; and the like"
		t.framer.Report(frame.Retyped(l.Position, stream.SeverityNote, message, "undid the escapes"))
	}
	l.Replace(plain)
}

// isInPayload reports whether the latest line left a payload open.
func (t *text) isInPayload() bool {
	return t.printed != nil || t.framer.InsideJSON() || (t.log.open != nil && t.log.open.framer.InsideJSON())
}

// isInString reports whether the latest line left a string open, whose text may hold anything.
func (t *text) isInString() bool {
	if t.printed != nil {
		return t.printed.isInString()
	}
	return t.framer.InsideString() || (t.log.open != nil && t.log.open.framer.InsideString())
}

// holdsEscapes reports whether the syntax of a line is escaped as HTML. An escape
// after a plain quote does not count, as it may be the model's own text.
func holdsEscapes(line []byte) bool {
	if bytes.IndexByte(line, '&') < 0 {
		return false
	}
	before := htmlTag().ReplaceAll(line[:min(len(line), longestContext)], nil)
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
func (t *text) straightenQuotes(l *frame.Line) {
	const curlyStart = "\xe2\x80"
	r := &t.retyping
	isOpen := t.isInPayload()
	if !isOpen {
		r.curled = false
		r.inString = 0
	}
	if !r.curled && !bytes.Contains(l.Text, []byte(curlyStart)) {
		return
	}
	if r.curled {
		l.Replace(r.straighten(l.Text))
		return
	}
	if t.isInString() || !curledStart().Match(l.Text) {
		return
	}
	plain := r.straighten(l.Text)
	if !isOpen && !r.wasCurled && !looksLikeChunk(plain) {
		return
	}
	r.curled = true
	r.wasCurled = true
	l.Replace(plain)
	t.pasted()
	const message = "the paste's quotes were curled by a forum or a word processor, which may have changed its text too"
	t.framer.Report(frame.Retyped(l.Position, stream.SeverityWarning, message, "straightened the quotes"))
}

func (r *retyping) straighten(line []byte) []byte {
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
