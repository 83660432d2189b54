package payload

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendText appends a string's text to dst. Other kinds add nothing.
func (v Value) AppendText(dst []byte) []byte {
	if v.Kind() != String {
		return dst
	}
	raw := v.Raw()
	if v.doc.validUTF8 {
		if text, size := AppendPlainString(dst, raw[len(`"`):]); size > 0 {
			return text
		}
	}
	// Passing dst to the library would move a caller's buffer from the stack to the heap.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw) // Broken characters become U+FFFD.
	return append(dst, text...)
}

// commonEscapes gives the character that each of the common escapes stands for.
var commonEscapes = [256]byte{'n': '\n', 't': '\t', '"': '"', '\\': '\\'}

// AppendPlainString appends the text of a JSON string whose opening quote came before text, and returns how many
// bytes it had up to and with its closing one. That is 0 if it is cut, or has a rare escape or a control character.
// It copies eight bytes at a time, where a library reads each character.
func AppendPlainString(dst, text []byte) (result []byte, size int) {
	end := len(dst)
	dst = slices.Grow(dst, len(text))[:end+len(text)]
	for i := 0; i < len(text); {
		if i+8 <= len(text) {
			w := word(text[i : i+8])
			binary.LittleEndian.PutUint64(dst[end:end+8], w)
			plain := bits.TrailingZeros64(stopsIn(w)) / 8
			i += plain
			end += plain
			if plain == 8 {
				continue
			}
		}
		c := text[i]
		i++
		switch {
		case c == '\\' && i < len(text) && commonEscapes[text[i]] != 0:
			c = commonEscapes[text[i]]
			i++
		case c == '"':
			return dst[:end], i
		case c == '\\' || c < ' ':
			return dst, 0
		}
		dst[end] = c
		end++
	}
	return dst, 0
}
