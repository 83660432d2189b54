package validate

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"
)

// An answer that talks about markup or broken text puts it in code or in quotes. These tell that from the real thing.

// prose yields the start and end of each part of a Markdown text that is not code.
func prose(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for from := 0; from < len(text); {
			skipped := bytes.IndexByte(text[from:], '`')
			if skipped < 0 {
				break
			}
			opening := from + skipped
			length, isCode := codeSpan(text[opening:])
			from = opening + length
			if !isCode {
				continue
			}
			if !yield(start, opening) {
				return
			}
			start = from
		}
		yield(start, len(text))
	}
}

// codeSpan measures the code that text begins with. If its backticks open nothing, it measures only them.
func codeSpan(text []byte) (length int, isCode bool) {
	rest := bytes.TrimLeft(text, "`")
	ticks := text[:len(text)-len(rest)]
	isFence := len(ticks) >= 3
	if isFence {
		closing := bytes.Index(rest, ticks)
		if closing < 0 {
			return len(text), true
		}
		return closing + 2*len(ticks), true
	}
	closing := bytes.IndexAny(rest, "`\n")
	if closing < 0 || rest[closing] == '\n' {
		return len(ticks), false
	}
	return len(text) - len(bytes.TrimLeft(rest[closing:], "`")), true
}

// isQuoted reports whether text[start:end] has quotation marks right around it.
func isQuoted(text []byte, start, end int) bool {
	for _, pair := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if bytes.HasSuffix(text[:start], []byte(pair[0])) && bytes.HasPrefix(text[end:], []byte(pair[1])) {
			return true
		}
	}
	return false
}

// isCited reports whether text[start:end] is in code or in quotes.
func isCited(text []byte, start, end int) bool {
	for proseStart, proseEnd := range prose(text) {
		if proseStart <= start && start < proseEnd {
			return isQuoted(text, start, end)
		}
	}
	return true
}

// isInSentence reports whether text[start:end] stands as a word in a sentence that goes on after it.
// A token that has leaked comes where the model had finished.
func isInSentence(text []byte, start, end int) bool {
	const emphasis = "*_"
	before, followsSpace := bytes.CutSuffix(bytes.TrimRight(text[:start], emphasis), []byte(" "))
	last, _ := utf8.DecodeLastRune(before)
	if !followsSpace || !unicode.IsLetter(last) {
		return false
	}
	after, precedesSpace := bytes.CutPrefix(bytes.TrimLeft(text[end:], emphasis), []byte(" "))
	next, _ := utf8.DecodeRune(after)
	if precedesSpace {
		return unicode.IsLower(next)
	}
	return next == '.' || next == ','
}
