package redact

import "slices"

// Every finding and every vendor's field is searched for credentials, and nearly none has one.
// The tables in this file rule out most words and names at a glance.

// A trigramSet is a set of three-letter strings. It ignores case, and may also hold a few that were never added.
type trigramSet [32][32]uint32

func (s *trigramSet) add(letters string) { s[letters[0]%32][letters[1]%32] |= 1 << (letters[2] % 32) }

func (s *trigramSet) has(a, b, c byte) bool { return s[a%32][b%32]&(1<<(c%32)) != 0 }

func (s *trigramSet) hasAnyOf(text []byte) bool {
	for i := 0; i+2 < len(text); i++ {
		if s.has(text[i], text[i+1], text[i+2]) {
			return true
		}
	}
	return false
}

var (
	labelStarts trigramSet // the first letters of the names of credentials in a sentence
	keyStarts   trigramSet // the first letters of well-known keys
	nameEnds    trigramSet // the last letters of the names of credentials
	wordBytes   [256]bool
)

func init() {
	for _, prefix := range keyPrefixes {
		keyStarts.add(prefix)
	}
	for _, label := range labels {
		labelStarts.add(label)
	}
	for _, ending := range slices.Concat(certainEndings, suspectedEndings) {
		nameEnds.add(ending[len(ending)-3:])
	}
	for c := range wordBytes {
		wordBytes[c] = isWordCharacter(rune(c))
	}
}

func mayEndLikeCredential(name string) bool {
	end := len(name)
	for end > 0 && name[end-1] == '_' {
		end--
	}
	return end >= 3 && nameEnds.has(name[end-3], name[end-2], name[end-1])
}
