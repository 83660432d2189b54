package describe

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

// memberName matches the name that comes right before a value.
var memberName = regexp.MustCompile(`"[^"\\]*"\s*:\s*$`)

const longestMemberName = 100

// memberAt returns the extent of the JSON value that starts at an offset, with its name if it has one.
// Where no value starts, as in broken JSON, it is one character: the one at the offset, or else the last.
func memberAt(data string, offset int) (start, end int) {
	if offset == len(data) {
		_, size := utf8.DecodeLastRuneInString(data)
		return offset - size, offset
	}
	decoder := jsontext.NewDecoder(strings.NewReader(data[offset:]), view.JSONOptions())
	if decoder.SkipValue() != nil {
		_, size := utf8.DecodeRuneInString(data[offset:])
		return offset, offset + size
	}
	name := memberName.FindString(data[max(0, offset-longestMemberName):offset])
	return offset - len(name), offset + int(decoder.InputOffset())
}
