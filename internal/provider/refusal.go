package provider

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Refusal is a cause for which providers refuse a request, with the words in which they say so.
type Refusal struct {
	Rule  string // the id of the rule that the request breaks, or "" if the words do not settle that
	Cause string // a whole clause
	// Words lists the ways to say it. Only letters and digits count, and "…" stands for any text.
	Words []string
	// Demands is what the words show the server to demand. A gateway passes on the words of the provider behind it,
	// which nothing else may name.
	Demands Demands
}

// maxRefusalText bounds the search of a text. Some errors go on to quote the whole request.
const maxRefusalText = 8 << 10

// RefusalIn returns the first refusal whose words a text has, or nil.
func RefusalIn(text string) *Refusal {
	plain := lettersAndDigits(escapes().ReplaceAllString(text[:min(len(text), maxRefusalText)], ""))
	for i, wordings := range plainWordings() {
		if slices.ContainsFunc(wordings, func(phrases []string) bool { return hasInOrder(plain, phrases) }) {
			return &refusals[i]
		}
	}
	return nil
}

// IsKnownRefusal reports whether a text has the words of a known refusal, however it was quoted or wrapped.
func IsKnownRefusal(text string) bool {
	refusal := RefusalIn(text)
	return refusal != nil && refusal.Rule != ""
}

// Refusals lists all that are known. They must not be changed.
func Refusals() []Refusal { return refusals }

// escapes matches what an encoder writes for a quote, a line break or a colour, and would be taken for letters.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\+(u00[0-9a-fA-F]{2}|[nrt])|&(#x?[0-9a-f]+|quot|apos);|\x1b\[[0-9;]*m`)
})

// plainWordings holds the phrases of each wording of each refusal, as they are compared.
var plainWordings = sync.OnceValue(func() [][][]string {
	all := make([][][]string, len(refusals))
	for i, refusal := range refusals {
		for _, words := range refusal.Words {
			var phrases []string
			for phrase := range strings.SplitSeq(words, "…") {
				phrases = append(phrases, lettersAndDigits(phrase))
			}
			all[i] = append(all[i], phrases)
		}
	}
	return all
})

// lettersAndDigits drops what SDKs and terminals change: quotes, case, and the breaks and borders of lines.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// hasInOrder reports whether a text has the phrases in order, each soon after the one before.
func hasInOrder(text string, phrases []string) bool {
	const maxGap = 400
	for {
		_, after, found := strings.Cut(text, phrases[0])
		if !found || len(phrases) == 1 {
			return found
		}
		if hasInOrder(after[:min(len(after), maxGap)], phrases[1:]) {
			return true
		}
		text = after
	}
}
