package payload

import (
	"bytes"
	"errors"
	"fmt"
	"io"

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
// the fields that were whole, if the text began an object.
func Parse(data []byte) (Value, *SyntaxError) {
	return new(document).parse(data)
}

// A Parser parses one document after another into the same memory. The zero Parser is ready to use.
type Parser struct{ doc document }

// Parse is like the function [Parse]. The result is valid until the next call.
func (p *Parser) Parse(data []byte) (Value, *SyntaxError) { return p.doc.parse(data) }

// ParseValid is like Parse, but gives an absent value for what is not JSON, and spends no time on saying why.
func (p *Parser) ParseValid(data []byte) Value {
	s := scanner{doc: &p.doc}
	end := s.scan(data)
	if end == failed || skipSpace(data, end) < len(data) {
		return Value{}
	}
	return p.doc.value(0)
}

// parse makes doc the document of data.
func (doc *document) parse(data []byte) (Value, *SyntaxError) {
	s := scanner{doc: doc}
	end := s.scan(data)
	if end == failed {
		return s.salvage(), s.describeError()
	}
	if rest := skipSpace(data, end); rest < len(data) {
		if doc.nodes[0].kind != Object {
			return Value{}, &SyntaxError{Offset: rest, cause: errTrailing}
		}
		return doc.value(0), &SyntaxError{Offset: rest, cause: errTrailing}
	}
	return doc.value(0), nil
}

// scan reads the first value of data into the document, and reuses its nodes.
func (s *scanner) scan(data []byte) int {
	const usualBytesPerValue, maxInitialNodes = 16, 256
	doc := s.doc
	if expected := min(len(data)/usualBytesPerValue+2, maxInitialNodes); cap(doc.nodes) < expected {
		doc.nodes = make([]node, 0, max(expected, 2*cap(doc.nodes)))
	}
	doc.data = data
	doc.names = data
	doc.nodes = doc.nodes[:0]
	doc.validUTF8 = true
	return s.value(skipSpace(data, 0), -1, name{})
}

// salvage keeps the whole fields of a broken object. A field that was cut is
// dropped entirely: half a tool call would be a guess.
func (s *scanner) salvage() Value {
	doc := s.doc
	if len(doc.nodes) == 0 || doc.nodes[0].kind != Object {
		return Value{}
	}
	doc.nodes = doc.nodes[:max(1, s.wholeNodes)]
	doc.nodes[0].end = int32(len(doc.data))
	doc.nodes[0].next = int32(len(doc.nodes))
	return doc.value(0)
}

// describeError has a standard decoder read the text that the scanner gave up on, as only that can say why.
func (s *scanner) describeError() *SyntaxError {
	if s.pastLimit != nil {
		return s.pastLimit
	}
	data := s.doc.data
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	fault := &SyntaxError{cause: err}
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		fault.Offset = int(syntax.ByteOffset)
		fault.cause = syntax.Err
	}
	if fault.cause == io.ErrUnexpectedEOF || fault.cause == io.EOF {
		fault.Cut = true
		fault.Offset = len(data)
	}
	return fault
}
