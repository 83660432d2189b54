package payload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one document. They bound the stack of whatever walks it, and its index.
const (
	MaxDepth  = 1000
	MaxValues = 4_000_000
)

// A SyntaxError says why and where a document is not JSON.
type SyntaxError struct {
	Offset int
	Cut    bool // the text ends before the value does
	Limit  bool // it may be JSON, but it is past MaxDepth or MaxValues
	cause  error
}

func (e *SyntaxError) Error() string {
	if e.Cut {
		return "it ends before the value does"
	}
	return e.cause.Error()
}

var (
	errTrailing = errors.New("more text follows the value")
	errDeep     = fmt.Errorf("nesting is past the limit of %d levels", MaxDepth)
	errWide     = fmt.Errorf("it holds more than the limit of %d values", MaxValues)
)

// Parse parses data, which the result refers to. On an error the result holds
// the members that were whole, if the text began an object.
func Parse(data []byte) (Value, *SyntaxError) {
	return new(indexer).index(new(document), data)
}

// An indexer turns jsontext's tokens into nodes.
type indexer struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
	open    []int32
}

func (x *indexer) index(doc *document, data []byte) (Value, *SyntaxError) {
	x.source = *bytes.NewBuffer(data)
	x.decoder.Reset(&x.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	x.open = x.open[:0]
	*doc = document{data: data, nodes: doc.nodes[:0], validUTF: utf8.Valid(data)}

	err := x.tokens(doc)
	offset := int(x.decoder.InputOffset())
	if err == nil {
		rest := bytes.TrimLeft(data[offset:], " \t\r\n")
		if len(rest) == 0 {
			return doc.value(0), nil
		}
		err, offset = errTrailing, len(data)-len(rest)
	}
	fault := &SyntaxError{Offset: offset, cause: err, Limit: err == errDeep || err == errWide}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		fault.Offset, fault.cause = int(syntax.ByteOffset), syntax.Err
	}
	if fault.cause == io.ErrUnexpectedEOF || fault.cause == io.EOF {
		fault.Cut, fault.Offset = true, len(data)
	}
	return x.salvage(doc), fault
}

func (x *indexer) tokens(doc *document) error {
	var keyStart, keyLen int32
	wantKey := false
	for {
		from := int(x.decoder.InputOffset())
		token, err := x.decoder.ReadToken()
		if err != nil {
			return err
		}
		start, end := int32(skipSeparators(doc.data, from)), int32(x.decoder.InputOffset())
		switch first := token.Kind(); {
		case first == '}' || first == ']':
			closed := &doc.nodes[x.open[len(x.open)-1]]
			closed.end, closed.next = end, int32(len(doc.nodes))
			x.open = x.open[:len(x.open)-1]
		case wantKey:
			keyStart, keyLen, wantKey = start+1, end-start-2, false
			continue
		case len(x.open) == MaxDepth:
			return errDeep
		case len(doc.nodes) == MaxValues:
			return errWide
		default:
			n := node{start: start, end: end, at: int32(len(doc.nodes)), next: int32(len(doc.nodes) + 1), kind: kindOf(first)}
			if len(x.open) > 0 {
				n.parent = x.open[len(x.open)-1]
			}
			if keyStart > 0 {
				n.keyBack, n.keyLen, keyStart = start-keyStart, keyLen, 0
			}
			if text := doc.data[start:end]; n.kind == String {
				n.escaped = bytes.IndexByte(text, '\\') >= 0 || !doc.validUTF && !utf8.Valid(text)
			} else if n.kind >= Array {
				x.open = append(x.open, int32(len(doc.nodes)))
			}
			doc.nodes = append(doc.nodes, n)
		}
		if len(x.open) == 0 {
			return nil
		}
		wantKey = doc.nodes[x.open[len(x.open)-1]].kind == Object
	}
}

// salvage keeps the whole members of a broken object. A member that was cut is
// dropped entirely: half a tool call would be a guess.
func (x *indexer) salvage(doc *document) Value {
	if len(doc.nodes) == 0 || doc.nodes[0].kind != Object {
		return Value{}
	}
	if len(x.open) > 1 {
		doc.nodes = doc.nodes[:x.open[1]]
	} else if last := doc.nodes[len(doc.nodes)-1]; last.kind == Number && int(last.end) == len(doc.data) {
		doc.nodes = doc.nodes[:len(doc.nodes)-1]
	}
	if len(x.open) > 0 {
		doc.nodes[0].end, doc.nodes[0].next = int32(len(doc.data)), int32(len(doc.nodes))
	}
	return doc.value(0)
}

func skipSeparators(data []byte, at int) int {
	for data[at] <= ' ' || data[at] == ',' || data[at] == ':' {
		at++
	}
	return at
}

func kindOf(first jsontext.Kind) Kind {
	switch first {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case '0':
		return Number
	case 'n':
		return Null
	}
	return Bool
}
