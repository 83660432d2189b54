package redact

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// This file finds the credentials in free text that are marked as such by what stands around them.

// A marker is a way of writing a credential, which is the first group of its pattern.
type marker struct {
	hint    string // is in every match, and is much faster to look for
	pattern func() *regexp.Regexp
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// userAndPassword is the value of an option, perhaps in quotes.
const userAndPassword = `\\?["']?([^\s"':]*:[^\s"'\\]*)`

var markers = []marker{
	{"earer ", lazily(`\b([Bb]earer (?:[\w.~+/=-]{16,}|[\w.~+/=-]{4,}…))`)},
	// The user of a MySQL data source name, and that of a URL which is escaped inside another.
	{"@tcp(", lazily(`([\w.-]+:[^\s"']+)@tcp\(`)},
	{"%3A%2F%2F", lazily(`%3A%2F%2F([\w.-]*%3A[\w.%-]+?)%40`)},
	// The password of an ODBC connection string, and the user of Oracle's.
	{"wd=", lazily(`; ?[Pp]wd=([^;\s"'\\]+)`)},
	{"PWD=", lazily(`; ?PWD=([^;\s"'\\]+)`)},
	{"jdbc:oracle:", lazily(`jdbc:oracle:\w+:(\w+/[^\s"']+)@`)},
	// The options of commands that an error may quote.
	{"curl ", lazily(`curl (?:.*? )??(?:-u ?|--user )` + userAndPassword)},
	{"--proxy-user ", lazily(`--proxy-user ` + userAndPassword)},
	{"mysql", lazily(`mysql\w* (?:.*? )??-p([^\s"'\\]+)`)},
	// A PEM block, perhaps inside JSON.
	{"PRIVATE KEY-----", lazily(`BEGIN [A-Z ]*PRIVATE KEY-----((?:[A-Za-z0-9+/=\s]|\\+[nr/])+)`)},
}

// findLabelledKeys returns the places of the values that follow a marker or the name of a credential.
func findLabelledKeys(text []byte) []edit {
	edits := findKeysInSentences(text)
	for _, m := range markers {
		if bytes.Contains(text, []byte(m.hint)) {
			for _, found := range m.pattern().FindAllSubmatchIndex(text, -1) {
				edits = append(edits, masking(found[2], found[3]))
			}
		}
	}
	for pair := range pairsIn(text, inMessage) {
		// In a sentence such as "wrong password: try again", what follows the name is only a word.
		value := string(text[pair.start:pair.end])
		isAssigned := text[pair.start-1] == '=' // as in a connection string
		isValue := canBeKey(value) || isAssigned || (pair.quoted && len(value) >= 8)
		if isValue && holdsCredential(pair.kind, value) {
			edits = append(edits, masking(pair.start, pair.end))
		}
	}
	return edits
}

// labels are the names for a credential in a sentence. Each begins with three letters.
var labels = []string{
	`api.?key`, `access.?token`, `auth.?token`, `api.?token`, `secret`, `password`, `credential`, `authorization`,
}

var labelAtEnd = lazily(`(?i)(` + strings.Join(labels, "|") + `)\W{1,5}([a-z]+\W{1,3})?$`)

// endsInLabel reports whether text ends in a name for a credential, with at most one more word after it.
func endsInLabel(text []byte) bool { return labelStarts.hasAnyOf(text) && labelAtEnd().Match(text) }

// findKeysInSentences returns the random words that closely follow a name for a credential, with any punctuation:
// "Incorrect API key provided: KEY", "--api-key KEY", "<password>KEY".
func findKeysInSentences(text []byte) []edit {
	const maxLabelBytes = 40
	var edits []edit
	for start := 0; start+minKeyLength <= len(text); start++ {
		end := endOfWord(text, start)
		isRandom := end-start >= minKeyLength && looksRandom(string(text[start:end]))
		if isRandom && endsInLabel(text[max(0, start-maxLabelBytes):start]) {
			for end < len(text) && continuesKey(text[end:]) {
				end++
			}
			edits = append(edits, masking(start, end))
		}
		start = end
	}
	return edits
}
