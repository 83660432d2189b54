package repr

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"unicode/utf8"
)

const (
	tripleQuote = `"""`
	// shortenedBytes ends bytes that Google's SDK has shortened, whichever quote began them.
	shortenedBytes = "...'"
)

// atString reports whether a string or a bytes literal comes next.
func (p *parser) atString() bool {
	rest := bytes.TrimPrefix(p.rest(), []byte("b"))
	return len(rest) > 0 && isQuote(rest[0])
}

// strings writes the literals that come next as one string. pprint puts the
// pieces of a long string side by side, and console.log puts a plus between them.
func (p *parser) strings() (result, error) {
	if p.text[p.at] == 'b' {
		return p.bytesLiteral()
	}
	p.out = append(p.out, '"')
	for {
		err := p.oneString()
		if err != nil {
			p.out = append(p.out, '"')
			return wroteValue, err
		}
		end := p.at
		plus := p.take("+")
		p.skipSpace()
		switch {
		case p.at < len(p.text) && isQuote(p.text[p.at]):
			continue
		case plus && p.at == len(p.text):
			return wroteNothing, ErrTruncated
		case plus && isDigit(p.text[p.at]): // rich counts the characters that it left out
			p.at += digitsAt(p.rest())
			p.elide()
		case p.takeElision():
			p.elide()
		default:
			p.at = end
		}
		p.out = append(p.out, '"')
		return wroteValue, nil
	}
}

// quoted returns what stands between the quotes that come next, with its escapes.
func (p *parser) quoted(isBytes bool) ([]byte, error) {
	rest := p.rest()
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == rest[0], isBytes && bytes.HasSuffix(rest[:i+1], []byte(shortenedBytes)):
			p.at += i + 1
			return rest[1:i], nil
		}
	}
	p.at = len(p.text)
	return bytes.TrimRight(rest[1:], `\`), ErrTruncated
}

func (p *parser) oneString() error {
	if bytes.HasPrefix(p.rest(), []byte(tripleQuote)) {
		return p.tripleQuoted()
	}
	text, err := p.quoted(false)
	for len(text) > 0 {
		plain, escaped, found := bytes.Cut(text, []byte{'\\'})
		p.writeText(plain)
		text = nil
		if found {
			text = p.writeEscape(escaped)
		}
	}
	return err
}

// tripleQuoted reads a string that spans lines. Python's own repr never writes one. Google's SDK does, and
// escapes nothing in it but three quotes in a row.
func (p *parser) tripleQuoted() error {
	text := p.rest()[len(tripleQuote):]
	end := bytes.Index(text, []byte(tripleQuote))
	if end < 0 {
		p.at = len(p.text)
		return ErrTruncated
	}
	for end+len(tripleQuote) < len(text) && text[end+len(tripleQuote)] == '"' {
		end++ // The text itself ends in a quote.
	}
	p.writeText(bytes.ReplaceAll(text[:end], []byte(`\"\"\"`), []byte(tripleQuote)))
	p.at += end + 2*len(tripleQuote)
	return nil
}

// writeText writes characters inside a JSON string. Bytes that are not UTF-8 stay, to be reported later.
func (p *parser) writeText(text []byte) {
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			p.out = append(p.out, '\\', c)
		case c == '\n':
			p.out = append(p.out, `\n`...)
		case c < ' ':
			p.out = fmt.Appendf(p.out, `\u%04x`, c)
		default:
			p.out = append(p.out, c)
		}
	}
}

// writeEscape writes the character for which a backslash and the start of text stand, and returns the rest of text.
func (p *parser) writeEscape(text []byte) []byte {
	const maxEscapeBytes = len("U0001F600")
	switch {
	case isQuote(text[0]) || text[0] == '/':
		p.writeText(text[:1])
		return text[1:]
	case text[0] == 'u' && len(text) >= len("u0000") && isHex(text[1:5]): // It may be half of a pair.
		p.out = append(p.out, '\\')
		p.out = append(p.out, text[:5]...)
		return text[5:]
	}
	escape := `\` + string(text[:min(len(text), maxEscapeBytes)])
	char, _, tail, err := strconv.UnquoteChar(escape, 0)
	if err != nil { // Python keeps the backslash of an escape that it does not know.
		p.writeText([]byte{'\\'})
		return text
	}
	p.writeText(utf8.AppendRune(nil, char))
	return text[len(escape)-len(tail)-1:]
}

// bytesLiteral writes b'…' in base64, as the JSON of an API has bytes.
func (p *parser) bytesLiteral() (result, error) {
	p.at++
	text, err := p.quoted(true)
	if err != nil {
		return wroteNothing, err
	}
	if bytes.HasSuffix(text, []byte("...")) {
		p.elide()
		return wroteNothing, nil
	}
	p.writeName(base64.StdEncoding.AppendEncode(nil, Unescape(text, true)))
	return wroteValue, nil
}

// Unescape undoes the escapes of Python or Go. In a bytes literal and in Go, \xe9 is a
// byte. In a Python string it is a character.
func Unescape(escaped []byte, hexIsByte bool) []byte {
	var text []byte
	for rest := string(escaped); rest != ""; {
		if rest[0] != '\\' {
			text = append(text, rest[0])
			rest = rest[1:]
			continue
		}
		char, multibyte, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case len(rest) > 1 && isQuote(rest[1]):
			text = append(text, rest[1])
			tail = rest[2:]
		case err != nil:
			text = append(text, '\\')
			tail = rest[1:]
		case multibyte || !hexIsByte:
			text = utf8.AppendRune(text, char)
		default:
			text = append(text, byte(char))
		}
		rest = tail
	}
	return text
}
