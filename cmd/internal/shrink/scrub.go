package shrink

import (
	"slices"
	"strconv"
	"strings"
)

// A Remnant is private text that is still in the result.
type Remnant struct {
	Text  string // as the input writes it
	Field string // the name of the JSON field that holds it, or ""
}

// A style says what kind of placeholder is written for a word.
type style uint8

const (
	unchanged  style = iota
	short            // x1, x2, … or 1, 2, … for a number
	sameLength       // for a finding that depends on how long a text is
)

// A vocabulary holds the private words of a test case. Each has one placeholder wherever it occurs, so that what was
// equal stays equal: a call's id and its result's, or an argument's name and its schema's. A placeholder says only
// which word it is, in the order of first use, so nothing can be worked back from it.
type vocabulary struct {
	words     []string
	numbers   map[string]int
	styles    map[string]style
	isInText  map[string]bool // the words as they stand, before they are split
	isInValue map[string]bool // the words of JSON strings and numbers
	// endings are the words that end a string. Any of them may be the first piece of a word that deltas split.
	endings         map[string]bool
	maxEndingLength int
}

// scrub replaces every private word that the finding does not rest on, and returns the text that had to stay.
func (s *shrinker) scrub() []Remnant {
	base := s.best
	v := vocabularyOf(base)
	same := sameFaultBut(s.verdict, func(word string) bool { return v.isInText[word] || isPlaceholder(word) })
	// A new warning is worth avoiding, but never at the price of private text.
	for _, passes := range []test{both(same, noNoisier(s.verdict)), same} {
		s.replaceMost(base, v, v.unchangedWords(), short, passes)
		s.replaceMost(base, v, v.unchangedWords(), sameLength, passes)
	}
	// Nor is the wording of the finding, unless it is a name that gives it: without that it would be another fault.
	for _, how := range []style{short, sameLength} {
		values := slices.DeleteFunc(v.unchangedWords(), func(word string) bool { return !v.isInValue[word] })
		s.replaceMost(base, v, values, how, shown)
	}
	return v.remnantsIn(base)
}

// replaceMost replaces all the words if that passes, and otherwise tries each half in the same way.
func (s *shrinker) replaceMost(base testCase, v *vocabulary, words []string, how style, passes test) {
	if len(words) == 0 || s.err != nil {
		return
	}
	v.set(words, how)
	if s.try(base.withTexts(v.rewrite), passes) {
		return
	}
	v.set(words, unchanged)
	if half := len(words) / 2; half > 0 {
		s.replaceMost(base, v, words[:half], how, passes)
		s.replaceMost(base, v, words[half:], how, passes)
	}
}

func vocabularyOf(s testCase) *vocabulary {
	v := &vocabulary{numbers: map[string]int{}, styles: map[string]style{}, endings: map[string]bool{}}
	v.isInText = map[string]bool{}
	v.isInValue = map[string]bool{}
	s.withTexts(func(text []byte, spans []span) []byte {
		for _, p := range spans {
			tokens := tokensOf(text, p)
			for _, t := range tokens {
				v.isInText[t.word] = true
			}
			if p.kind == content && len(tokens) > 0 {
				last := tokens[len(tokens)-1].word
				v.endings[last] = true
				v.maxEndingLength = max(v.maxEndingLength, len(last))
			}
		}
		return text
	})
	s.withTexts(func(text []byte, spans []span) []byte {
		for _, p := range spans {
			for _, t := range v.wordsOf(text, p) {
				v.isInValue[t.word] = v.isInValue[t.word] || p.kind != loose
				if v.numbers[t.word] == 0 {
					v.words = append(v.words, t.word)
					v.numbers[t.word] = len(v.words)
				}
			}
		}
		return text
	})
	return v
}

// wordsOf returns the private words of a span.
func (v *vocabulary) wordsOf(text []byte, p span) []token {
	var words []token
	for _, t := range tokensOf(text, p) {
		switch {
		case t.word == "" || isPublicWord(t.word):
		case p.kind == number || t.end-t.start != len(t.word) || !isAlphanumeric(rune(t.word[0])):
			words = append(words, t)
		default:
			words = append(words, v.split(t)...)
		}
	}
	return words
}

// split cuts a word after each ending that it begins with. So "Zanzibar" in an item's whole text gets the placeholders
// of "Zan" and "zibar", if deltas brought it so, and the two still agree.
func (v *vocabulary) split(t token) []token {
	if isPublicWord(t.word) {
		return nil
	}
	for n := min(len(t.word)-1, v.maxEndingLength); n > 0; n-- {
		if v.endings[t.word[:n]] {
			first := token{t.start, t.start + n, t.word[:n]}
			rest := token{t.start + n, t.end, t.word[n:]}
			return append(v.split(first), v.split(rest)...)
		}
	}
	return []token{t}
}

func (v *vocabulary) set(words []string, how style) {
	for _, word := range words {
		v.styles[word] = how
	}
}

func (v *vocabulary) unchangedWords() []string {
	return slices.DeleteFunc(slices.Clone(v.words), func(word string) bool { return v.styles[word] != unchanged })
}

func (v *vocabulary) rewrite(text []byte, spans []span) []byte {
	var rewritten []byte
	done := 0
	for _, p := range spans {
		for _, t := range v.wordsOf(text, p) {
			if v.styles[t.word] != unchanged {
				rewritten = append(rewritten, text[done:t.start]...)
				rewritten = append(rewritten, v.placeholder(t.word)...)
				done = t.end
			}
		}
	}
	return append(rewritten, text[done:]...)
}

func (v *vocabulary) placeholder(word string) string {
	digits := strconv.Itoa(v.numbers[word])
	prefix := "x"
	padding := "x"
	if isDigit(rune(word[0])) { // it may be a number in a call's arguments
		prefix = ""
		padding = "0"
	}
	if v.styles[word] == short {
		return prefix + digits
	}
	if prefix != "" && len(prefix+digits) > len(word) {
		return strings.Repeat(string(rune('a'+v.numbers[word]%26)), len(word))
	}
	return (prefix + digits + strings.Repeat(padding, len(word)))[:len(word)]
}

// isPlaceholder reports whether a word of a message may be made of placeholders, once its numbers are taken out.
func isPlaceholder(word string) bool { return strings.Trim(word, "x"+word[:1]) == "" }

// remnantsIn lists the runs of unchanged words, with the punctuation inside them.
func (v *vocabulary) remnantsIn(s testCase) []Remnant {
	var remnants []Remnant
	isListed := map[Remnant]bool{}
	s.withTexts(func(text []byte, spans []span) []byte {
		for _, p := range spans {
			for _, run := range v.unchangedRuns(text, p) {
				remnant := Remnant{Text: string(text[run.start:run.end]), Field: p.field}
				if !isListed[remnant] {
					isListed[remnant] = true
					remnants = append(remnants, remnant)
				}
			}
		}
		return text
	})
	return remnants
}

func (v *vocabulary) unchangedRuns(text []byte, p span) []span {
	var runs []span
	isInRun := false
	for _, t := range v.wordsOf(text, p) {
		stays := v.styles[t.word] == unchanged
		switch {
		case stays && isInRun:
			runs[len(runs)-1].end = t.end
		case stays:
			runs = append(runs, span{start: t.start, end: t.end})
		}
		isInRun = stays
	}
	return runs
}
