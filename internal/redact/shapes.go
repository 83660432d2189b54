package redact

import (
	"bytes"
	"strings"
	"unicode"
)

// minKeyLength is the least length of a value that is taken for a key by its look alone.
const minKeyLength = 16

// canBeKey keeps the dummy key of a local server, such as "anything" or "12345678", from blanking a word or a number
// in a reply.
func canBeKey(value string) bool {
	return len(value) >= 20 || (len(value) >= 8 && mixesLettersAndDigits(value))
}

// isShortKey reports whether a value is more than a word or a number, as sk-1234 is.
// An error can then lose it without losing its own words.
func isShortKey(value string) bool {
	const minLength = 6
	isNotLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	return len(value) >= minLength && strings.ContainsFunc(value, unicode.IsLetter) &&
		strings.ContainsFunc(value, isNotLetter)
}

// isShortWord reports whether text is too short and too plain to be a key or a link, as ON_DEMAND is.
func isShortWord(text []byte) bool {
	return len(text) < minKeyLength && endOfWord(text, 0) == len(text)
}

// isEncodedData reports whether a string is an image, audio or a signature in base64. Enough of that holds the start of
// a well-known key by chance.
func isEncodedData(text []byte) bool {
	const minLength = 256 // longer than any key that is written in base64 alone
	if len(text) < minLength {
		return false
	}
	if bytes.HasPrefix(text, []byte("data:")) {
		_, text, _ = bytes.Cut(text, []byte(","))
	}
	return !bytes.ContainsFunc(text, func(r rune) bool {
		return !isAlphanumeric(r) && r != '+' && r != '/' && r != '='
	})
}

func mixesLettersAndDigits(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter)
}

// looksRandom reports whether a value was made by a generator, as keys are, and not by a person, as PROJ-1234 and
// <|im_end|> are.
func looksRandom(value string) bool {
	const minRun, minLetterRun = 12, 20
	value = strings.TrimPrefix(value, "Bearer ")
	if len(value) < minKeyLength || strings.ContainsFunc(value, func(r rune) bool { return !isKeyCharacter(r) }) {
		return false
	}
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isAlphanumeric(r) }) {
		if len(run) >= minLetterRun || (len(run) >= minRun && mixesLettersAndDigits(run)) {
			return true
		}
	}
	return isUUID(value)
}

func isUUID(value string) bool {
	return len(value) == 36 && strings.Count(value, "-") == 4 && strings.Trim(value, "0123456789abcdefABCDEF-") == ""
}

func isAlphanumeric(r rune) bool {
	return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
}

func isWordCharacter(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '-' }

func isKeyCharacter(r rune) bool { return isWordCharacter(r) || strings.ContainsRune(".~+/=:%", r) }

// keyPrefixes begin the keys of well-known services, and a JSON web token.
var keyPrefixes = []string{
	"sk-", "sk_", "csk-", "xai-", "pplx-", "gsk_", "hf_", "nvapi-", "AIza", "ya29.", "AKIA", "ABSK", "bedrock-api-key-",
	"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "eyJhbGci", "eyJ0eXAi", "eyJraWQi",
}

func hasKeyShape(value string) bool {
	found := findKeyShapes([]byte(value))
	return len(found) > 0 && found[0].start == 0
}

// findKeyShapes returns the places of the words that begin as a well-known key does.
func findKeyShapes(text []byte) []edit {
	var edits []edit
	for start := 0; start+3 < len(text); start++ { // The trigramSet takes three letters, and a key has more.
		if !keyStarts.has(text[start], text[start+1], text[start+2]) {
			continue
		}
		isInsideWord := start > 0 && wordBytes[text[start-1]]
		if isInsideWord {
			continue
		}
		if end := endOfKey(text, start, endOfWord(text, start)); end > 0 {
			edits = append(edits, masking(start, end))
			start = end
		}
	}
	return edits
}

func endOfWord(text []byte, start int) int {
	end := start
	for end < len(text) && wordBytes[text[end]] {
		end++
	}
	return end
}

// endOfKey returns where the key ends that begins with the word from start to end, or 0 if that word begins none.
func endOfKey(text []byte, start, end int) int {
	const ellipsis = "…"
	const minBody, minTruncatedBody = 16, 4
	for _, prefix := range keyPrefixes {
		if !bytes.HasPrefix(text[start:], []byte(prefix)) {
			continue
		}
		for end < len(text) && continuesKey(text[end:]) {
			end++
		}
		body := text[start+len(prefix) : max(end, start+len(prefix))]
		switch {
		case len(body) >= minTruncatedBody && bytes.HasPrefix(text[end:], []byte(ellipsis)): // a quotation cut it short
			return end + len(ellipsis)
		case len(body) >= minBody && bytes.ContainsFunc(body, isDigitOrCapital): // unlike hf_model_name_or_path
			return end
		}
		return 0
	}
	return 0
}

// continuesKey reports whether the first byte of rest belongs to the key before it. A full stop does so only inside.
func continuesKey(rest []byte) bool {
	if rest[0] == '.' {
		return len(rest) > 1 && isWordCharacter(rune(rest[1]))
	}
	return isWordCharacter(rune(rest[0])) || rest[0] == '+' || rest[0] == '='
}

func isDigitOrCapital(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }
