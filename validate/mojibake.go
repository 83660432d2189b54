package validate

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A garbled character is text[start:end]: the UTF-8 bytes of one character, each read as a character of its own.
type garbled struct {
	start, end int
	meant      rune
}

// firstGarbled finds the first character of text that was decoded as Latin-1 or Windows-1252.
func firstGarbled(text []byte) (garbled, bool) {
	// Read wrongly, the first byte of any character is a letter from Â to ô, and those begin with this byte.
	const lead = 0xc3
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(text[at:], lead)
		if skipped < 0 {
			return garbled{}, false
		}
		at += skipped
		g, found := garbledAt(text, at)
		if !found || !g.isTelling(text) {
			continue
		}
		// A text that has the right character too is writing about the mistake. Â° holds the right one itself.
		hasRightOne := bytes.ContainsRune(text, g.meant) && !bytes.ContainsRune(text[g.start:g.end], g.meant)
		isDiscussed := hasRightOne || isCited(text, g.start, g.end)
		return g, !isDiscussed || g.isPartOfNext(text)
	}
}

// garbledAt writes the characters at an offset back as single bytes, and reports whether they make one character.
func garbledAt(text []byte, start int) (garbled, bool) {
	var buffer [utf8.UTFMax]byte
	original := buffer[:0]
	end := start
	for !utf8.FullRune(original) {
		r, size := utf8.DecodeRune(text[end:])
		b, isSingleByte := singleByte(r)
		if !isSingleByte {
			return garbled{}, false
		}
		original = append(original, b)
		end += size
	}
	meant, size := utf8.DecodeRune(original)
	return garbled{start: start, end: end, meant: meant}, size > 1
}

func singleByte(r rune) (byte, bool) {
	if r <= unicode.MaxLatin1 {
		return byte(r), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

// isTelling reports whether the characters are unlikely in real text. An accented letter
// before a closing quotation mark, as in «CAFÉ» or „Spaß“, also makes valid UTF-8.
func (g garbled) isTelling(text []byte) bool {
	first, size := utf8.DecodeRune(text[g.start:])
	const afterWord = "\u00a0»«”“’‘›…–—®"
	if len(bytes.Trim(text[g.start+size:g.end], afterWord)) > 0 {
		// Czech and Slovak have words such as Úžas, in which both characters are letters.
		isRareLetter := unicode.IsLetter(g.meant) && g.meant > unicode.MaxLatin1 && g.meant < 0x800
		return !isRareLetter || strings.ContainsRune("ÄÅ", first) || g.isFollowedByAnother(text)
	}
	previous, _ := utf8.DecodeLastRune(text[:g.start])
	endsWordInCapitals := unicode.IsUpper(previous)
	return (strings.ContainsRune("ÂÃ", first) && !endsWordInCapitals) || g.isFollowedByAnother(text)
}

func (g garbled) isFollowedByAnother(text []byte) bool {
	_, found := garbledAt(text, g.end)
	return found
}

// isPartOfNext reports whether the text was garbled twice over, so that what was meant is itself a garbled start.
func (g garbled) isPartOfNext(text []byte) bool {
	return g.meant == 'Ã' && g.isFollowedByAnother(text)
}
