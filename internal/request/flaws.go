package request

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Flaw is a fault in a request that neither its neutral form nor its declaration shows.
type Flaw struct {
	Kind    FlawKind
	Reach   Reach
	Path    string
	Message string // a whole clause, which names the path
}

// Flaws is a list of them.
type Flaws []Flaw

// Add adds a flaw whose message is its path, followed by the formatted words.
func (f *Flaws) Add(kind FlawKind, reach Reach, path, format string, arguments ...any) {
	*f = append(*f, Flaw{Kind: kind, Reach: reach, Path: path, Message: path + " " + fmt.Sprintf(format, arguments...)})
}

// Flaws lists those of a request in the format's dialect.
func (f *Format) Flaws(r *stream.Request) Flaws {
	var flaws Flaws
	if f.FindFlaws != nil {
		f.FindFlaws(&flaws, r)
	}
	return flaws
}

// Reach says which servers refuse a flaw.
type Reach uint8

// The reaches. The last two may be combined.
const (
	Refused Reach = 0
	// Tolerated says that many servers accept it, so it only matters where the request was not accepted.
	Tolerated Reach = 1
	// MakerOnly says that the dialect's maker refuses it, and that nothing is known of other providers.
	MakerOnly Reach = 2
)

// A FlawKind says which rule a flaw breaks.
type FlawKind uint8

// The kinds of flaw.
const (
	Malformed FlawKind = iota
	Empty
	BadCallID
	BadItemID
	// ReasoningUnusable is reasoning that the server cannot use in the form that it came back in.
	ReasoningUnusable
	// ReasoningSplit is signed reasoning that came back as the fragments that it was streamed in.
	ReasoningSplit
	// Unsigned is reasoning that came back without the signature that it needs.
	Unsigned
	// ResultDropped is a call that the server ran, sent back without the result that it gave.
	ResultDropped
	// SchemaRefused is a tool's schema that the dialect cannot hold.
	SchemaRefused
)

// CallLabel names a call by its id or, if it has none, by its tool.
func CallLabel(call stream.Part) string { return excerpt.Quote(cmp.Or(call.CallID, call.Name)) }

// IsPlainName reports whether an id or a name has only letters, digits, _ and -.
func IsPlainName(name string) bool {
	return !strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII || !excerpt.IsWordByte(byte(c)) })
}

// UnknownRequired lists the names that a JSON Schema requires, and does not have among its properties.
func UnknownRequired(schema payload.Value) []string {
	isKnown := map[string]bool{}
	for property := range schema.Get("properties").Children() {
		isKnown[property.Name()] = true
	}
	return slices.DeleteFunc(Strings(schema.Get("required")), func(name string) bool { return isKnown[name] })
}
