package stream

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// An Excerpt is a short window of text around a fault, which is at the start of After.
type Excerpt struct {
	Before, After string
}

const excerptBefore, excerptAfter = 32, 40

// ExcerptOf cuts a window around offset, and marks the sides that it cut.
// It never begins inside a word, as the end of a key could not be told for one.
func ExcerptOf(text []byte, offset int) Excerpt {
	offset = min(offset, len(text))
	from, to := max(0, offset-excerptBefore), min(len(text), offset+excerptAfter)
	for from < offset && (!utf8.RuneStart(text[from]) || from > 0 && inWord(text[from-1]) && inWord(text[from])) {
		from++
	}
	for to > offset && to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}
	e := Excerpt{string(bytes.TrimLeft(text[from:offset], " ")), string(text[offset:to])}
	if from > 0 {
		e.Before = "…" + e.Before
	}
	if to < len(text) {
		e.After += "…"
	}
	return e
}

func inWord(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c == '-'
}

// Quote quotes a value from a stream for a message, shortened if it is long.
func Quote[Text ~string | ~[]byte](text Text) string { return strconv.Quote(Shorten(text, 60)) }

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
