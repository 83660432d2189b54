package shrink

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ssescope/ssescope/internal/redact"
)

// A token is a word of a private span, or one piece of the punctuation between words.
type token struct {
	start, end int
	word       string // the same however it is escaped; "" for punctuation
}

// tokensOf cuts a span into tokens. A word is a run of ASCII letters and digits, or one other character, because not
// every script has spaces. An escape is never cut, even in JSON that is quoted inside JSON.
func tokensOf(text []byte, s span) []token {
	var tokens []token
	for at := s.start; at < s.end; {
		length, word := firstToken(text[at:s.end])
		if s.kind == number {
			length, word = firstDigits(text[at:s.end])
		}
		tokens = append(tokens, token{at, at + length, word})
		at += length
	}
	return tokens
}

// firstDigits leaves a number its sign, its point and its exponent, so that it stays a number of the same form.
func firstDigits(text []byte) (length int, word string) {
	length = len(text) - len(bytes.TrimLeftFunc(text, isDigit))
	return max(1, length), string(text[:length])
}

func firstToken(text []byte) (length int, word string) {
	switch c := rune(text[0]); {
	case isAlphanumeric(c):
		for length < len(text) && isAlphanumeric(rune(text[length])) {
			length++
		}
		return length, string(text[:length])
	case c == '\\':
		return firstEscape(text)
	case c >= utf8.RuneSelf:
		_, length = utf8.DecodeRune(text)
		return length, string(text[:length])
	}
	return 1, ""
}

func firstEscape(text []byte) (length int, word string) {
	r, length := unicodeEscape(text)
	if length == 0 {
		backslashes := len(text) - len(bytes.TrimLeft(text, `\`))
		if backslashes < len(text) && strings.IndexByte(`nrt"/`, text[backslashes]) >= 0 {
			return backslashes + 1, ""
		}
		if backslashes%2 == 1 && backslashes < len(text) && strings.IndexByte("bf", text[backslashes]) >= 0 {
			return backslashes + 1, ""
		}
		return backslashes, ""
	}
	if low, more := unicodeEscape(text[length:]); utf16.DecodeRune(r, low) != utf8.RuneError {
		return length + more, string(utf16.DecodeRune(r, low))
	}
	switch {
	case utf16.IsSurrogate(r):
		return length, `\u` + strconv.FormatInt(int64(r), 16)
	case r < utf8.RuneSelf && !isAlphanumeric(r):
		return length, ""
	}
	return length, string(r)
}

// unicodeEscape reads a \uXXXX with any number of backslashes. The length is 0 if text begins with none.
func unicodeEscape(text []byte) (r rune, length int) {
	const digits = 4
	rest := bytes.TrimLeft(text, `\`)
	if len(rest) == len(text) || len(rest) <= digits || rest[0] != 'u' {
		return 0, 0
	}
	code, err := strconv.ParseUint(string(rest[1:1+digits]), 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(code), len(text) - len(rest) + 1 + digits
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlphanumeric(r rune) bool {
	return isDigit(r) || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
}

// isPublicWord reports whether a word is never replaced: a constant of JSON or of Python, which arguments need to keep
// their form, or a marker.
func isPublicWord(word string) bool {
	switch word {
	case "0", "true", "false", "null", "True", "False", "None", "DONE", redact.Mask:
		return true
	}
	return false
}
