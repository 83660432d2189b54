package turns

import (
	"unicode"
	"unicode/utf8"
)

// A charClass is a kind of character that tokenizers do not join with another kind.
type charClass int

const (
	letter charClass = iota
	digit
	space
	punctuation
	foreignLetter // of an alphabet other than English
	ideograph     // or anything else that takes three bytes or more
)

// runCosts gives the tokens of a run of each class: one for its first few characters, and so many for each further.
var runCosts = [...]struct {
	inFirstToken int
	further      float64
}{
	letter:        {6, 0.2},
	digit:         {3, 0.4},
	space:         {16, 0.06},
	punctuation:   {3, 0.4},
	foreignLetter: {2, 0.3},
	ideograph:     {1, 0.8},
}

func classOf(r rune) charClass {
	switch {
	case r >= 0x800:
		return ideograph
	case r >= utf8.RuneSelf:
		return foreignLetter
	case unicode.IsLetter(r):
		return letter
	case unicode.IsDigit(r):
		return digit
	case unicode.IsSpace(r):
		return space
	default:
		return punctuation
	}
}

// guessTokens estimates the tokens of a text for no tokenizer in particular. It only has to be fair between
// prose, code and data, since it divides a total that was measured.
func guessTokens(text string) float64 {
	tokens := 0.0
	var previous rune
	class, length := space, 0
	for _, r := range text {
		next := classOf(r)
		startsWord := next == letter && unicode.IsUpper(r) && unicode.IsLower(previous)
		switch {
		case length == 0, next != class, startsWord:
			// A word takes the one space or sign before it into its own token, and a sign takes the space.
			isWord := next == letter || next == foreignLetter
			takesSpace := previous == ' ' && next != digit
			joinsPrevious := length == 1 && (takesSpace || (isWord && class == punctuation))
			if !joinsPrevious {
				tokens++
			}
			class, length = next, 0
		case length >= runCosts[class].inFirstToken:
			tokens += runCosts[class].further
		}
		length++
		previous = r
	}
	return tokens
}
