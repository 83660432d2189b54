// Package excerpt quotes and shortens the text of a stream for messages.
package excerpt

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
)

// These lengths, in bytes, keep a message and its excerpt within a terminal's line.
const (
	bytesBefore = 32
	bytesAfter  = 40
	bytesQuoted = 60
)

// Around cuts a window around an offset, and marks the sides that it cut.
// The window never begins inside a word, because the tail of an API key could not be recognised and masked.
func Around(text []byte, offset int) stream.Excerpt {
	offset = min(offset, len(text))
	from := max(0, offset-bytesBefore)
	for from < offset && !beginsWord(text, from) {
		from++
	}
	to := min(len(text), offset+bytesAfter)
	for to > offset && to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}

	var opening, closing string
	if from > 0 {
		opening = "…"
	}
	if to < len(text) {
		closing = "…"
	}
	before := bytes.TrimLeft(text[from:offset], " ")
	window := opening + string(before) + string(text[offset:to]) + closing
	fault := len(opening) + len(before)
	return stream.Excerpt{Before: window[:fault], After: window[fault:]}
}

// beginsWord reports whether text can be cut before i without splitting a character or a word.
func beginsWord(text []byte, i int) bool {
	splitsWord := i > 0 && IsWordByte(text[i-1]) && IsWordByte(text[i])
	return utf8.RuneStart(text[i]) && !splitsWord
}

// IsWordByte reports whether c is an ASCII letter, a digit, an underscore or a dash.
func IsWordByte(c byte) bool {
	isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
	isDigit := '0' <= c && c <= '9'
	return isLetter || isDigit || c == '_' || c == '-'
}

// Quote quotes a value from a stream for a message, shortened if it is long.
func Quote[Text ~string | ~[]byte](text Text) string {
	return strconv.Quote(Shorten(text, bytesQuoted))
}

// Shorten cuts text to at most limit bytes, between characters, and marks the cut.
func Shorten[Text ~string | ~[]byte](text Text, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return string(text[:limit]) + "…"
}
