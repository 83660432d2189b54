package payload

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is the text of one JSON value.
type JSON []byte

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote[Text ~string | ~[]byte](text Text) JSON {
	quoted, _ := jsontext.AppendQuote(nil, text) // The only error is the invalid UTF-8.
	return quoted
}

// QuoteOrNull is like Quote, but gives null for "".
func QuoteOrNull[Text ~string | ~[]byte](text Text) JSON {
	if len(text) == 0 {
		return JSON("null")
	}
	return Quote(text)
}

// ValueOrQuote returns text that is JSON as it is, and any other text as a JSON string.
// It is for arguments that a dialect holds as an object: closing broken ones would invent a call.
func ValueOrQuote(text string) JSON {
	if JSON(text).Value().Exists() {
		return JSON(text)
	}
	return Quote(text)
}

// Integer returns n as a JSON number.
func Integer(n int) JSON { return strconv.AppendInt(nil, int64(n), 10) }

// List returns items as a JSON array.
func List(items ...JSON) JSON {
	list := JSON{'['}
	for i, item := range items {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, item...)
	}
	return append(list, ']')
}

// Copy returns the value's text, safe to keep.
func (v Value) Copy() JSON { return bytes.Clone(v.Raw()) }

// Value parses the text. What is not JSON is absent.
func (j JSON) Value() Value {
	if len(j) == 0 {
		return Value{}
	}
	return new(Parser).ParseValid(j)
}

// Strings yields each string of the text as it is written, without its quotes, and whether it is a field's name.
// It spares a parse where only those matter. The text must be valid.
func (j JSON) Strings() iter.Seq2[[]byte, bool] {
	return func(yield func(text []byte, isName bool) bool) {
		for at := 0; at < len(j); at++ {
			if j[at] != '"' {
				continue
			}
			length, _, _ := scanString(j[at:])
			if length == 0 {
				return
			}
			text := j[at+1 : at+length-1]
			at = skipSpace(j, at+length)
			if !yield(text, at < len(j) && j[at] == ':') {
				return
			}
		}
	}
}

// NonEmpty reports, without parsing, whether the text is a value other than null, "", [] and {}.
func (j JSON) NonEmpty() bool {
	switch {
	case len(j) == 0, string(j) == "null", string(j) == `""`:
		return false
	case j[0] == '[', j[0] == '{':
		return len(bytes.TrimLeft(j[1:], " \t\r\n")) > 1
	}
	return true
}

// String returns the text.
func (j JSON) String() string { return string(j) }

// MarshalJSON returns the text, or null if there is none.
func (j JSON) MarshalJSON() ([]byte, error) {
	if len(j) == 0 {
		return []byte("null"), nil
	}
	return j, nil
}

// UnmarshalJSON keeps a copy of the text, or nothing for null.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = nil
	if string(text) != "null" {
		*j = bytes.Clone(text)
	}
	return nil
}
