// Package repr turns printed objects into JSON: what Python's repr, pprint and rich write,
// and what console.log and Ruby's inspect do. It reads syntax alone. Nothing is evaluated, and no class is known.
//
//	Chunk(id='c', usage=None)    {"id":"c"}
//	id='c' done=False            {"id":"c","done":false}
//	{'id': 'c'}, { id: 'c' }     {"id":"c"}
//	<Reason.STOP: 'STOP'>        "STOP"
//
// An SDK prints every field of its classes, so a field that is None is left out. So is a value that JSON has
// no form for, such as a date.
package repr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// The reasons why a text is not a whole object.
var (
	ErrTruncated = errors.New("it ends before the object does")
	ErrSyntax    = errors.New("it is not a printed object")
	ErrLong      = fmt.Errorf("it is past the limit of %d MiB", limit.EventBytes>>20)
	ErrDeep      = fmt.Errorf("its nesting is past the limit of %d levels", payload.MaxDepth)
)

// An Object is a printed object, as JSON.
type Object struct {
	JSON  []byte
	Class string // "" for a dict, or for fields with nothing around them
	// Elided names the fields of which the printer left out the value or a part of it, as in "delta: [Object]".
	Elided []string
	// End is how much of the text was read, also after an error.
	End int
}

// Parse reads the object that text begins with. It takes time in proportion to what it reads.
//
// Fields with nothing around them end where something else follows. After an error,
// the object holds what came before it, with its open string and brackets closed.
func Parse(text []byte) (Object, error) {
	p := parser{text: text}
	name := p.peekName()
	class := ""
	var err error
	if p.followsName(name, '=') {
		err = p.bareFields()
	} else {
		class = string(name)
		_, err = p.value()
	}
	if !bytes.HasPrefix(p.out, []byte("{")) {
		p.out = nil
		err = cmp.Or(err, ErrSyntax)
	}
	return Object{JSON: p.out, Class: class, Elided: p.elided, End: p.at}, err
}

type parser struct {
	text   []byte
	at     int
	out    []byte
	depth  int
	field  []byte // the name of the innermost field
	inData bool   // inside a tool's arguments, where None is a value like any other
	elided []string
}

// A result says what reading a value wrote.
type result uint8

const (
	wroteValue result = iota
	wroteNull
	wroteNothing
)

func (p *parser) rest() []byte { return p.text[p.at:] }

func (p *parser) skipSpace() {
	for p.at < len(p.text) && p.text[p.at] <= ' ' {
		p.at++
	}
}

// take reads a token if it comes next.
func (p *parser) take(token string) bool {
	p.skipSpace()
	found := bytes.HasPrefix(p.rest(), []byte(token))
	if found {
		p.at += len(token)
	}
	return found
}

// unexpected returns the error for what comes next. A word that runs to the end may be only the start of one.
func (p *parser) unexpected() error {
	p.skipSpace()
	if p.at+len(p.peekName()) == len(p.text) {
		return ErrTruncated
	}
	return ErrSyntax
}

// peekName returns the name that comes next, with any dots in it.
func (p *parser) peekName() []byte {
	rest := p.rest()
	if len(rest) == 0 || !isNameStart(rest[0]) {
		return nil
	}
	end := 0
	for end < len(rest) && (isNameByte(rest[end]) || rest[end] == '.') {
		end++
	}
	return rest[:end]
}

// followsName reports whether c comes right after the name that is next.
func (p *parser) followsName(name []byte, c byte) bool {
	after := p.at + len(name)
	return len(name) > 0 && after < len(p.text) && p.text[after] == c
}

func (p *parser) elide() {
	const maxElided = 64
	if len(p.elided) < maxElided {
		p.elided = append(p.elided, string(p.field))
	}
}

func (p *parser) value() (result, error) {
	p.skipSpace()
	if p.at == len(p.text) {
		return wroteNothing, ErrTruncated
	}
	if p.depth == payload.MaxDepth {
		return wroteNothing, ErrDeep
	}
	p.depth++
	defer func() { p.depth-- }()

	c := p.text[p.at]
	switch {
	case p.takeElision():
		p.elide()
		return wroteNothing, nil
	case p.atString():
		return p.strings()
	case c == '{':
		return wroteValue, p.dict()
	case c == '[':
		p.at++
		_, err := p.list("]")
		return wroteValue, err
	case c == '(':
		return p.tuple()
	case c == '<':
		return p.angled()
	case c == '-' || isDigit(c):
		return p.number()
	case c == ':': // Ruby's symbol
		p.at++
		err := p.nameAsString()
		if err != nil {
			return wroteNothing, err
		}
		return wroteValue, nil
	}
	return p.named()
}

// takeElision reads what a printer or a person puts in place of something.
func (p *parser) takeElision() bool {
	if p.take("[Object]") || p.take("[Array]") || p.take("…") {
		return true
	}
	if !p.take("...") {
		return false
	}
	// A count may follow: "... 3 more items", "... +3".
	for p.at < len(p.text) && (isNameByte(p.text[p.at]) || p.text[p.at] == ' ' || p.text[p.at] == '+') {
		p.at++
	}
	return true
}

// items reads what stands between commas, up to a closing bracket.
func (p *parser) items(closer string, item func() error) error {
	for !p.take(closer) {
		err := item()
		if err != nil {
			return err
		}
		if p.take(closer) {
			return nil
		}
		if !p.take(",") {
			return p.unexpected()
		}
	}
	return nil
}

// comma separates the next field or element from the one before.
func (p *parser) comma() {
	if last := p.out[len(p.out)-1]; last != '{' && last != '[' {
		p.out = append(p.out, ',')
	}
}

// list writes the elements that follow an opening bracket, and counts them.
func (p *parser) list(closer string) (count int, err error) {
	p.out = append(p.out, '[')
	err = p.items(closer, func() error {
		before := len(p.out)
		p.comma()
		wrote, err := p.value()
		if wrote == wroteNothing {
			p.out = p.out[:before]
		} else {
			count++
		}
		return err
	})
	p.out = append(p.out, ']')
	return count, err
}

// tuple writes a tuple as an array. Parentheses around one value, as around a long string, are dropped.
func (p *parser) tuple() (result, error) {
	start := len(p.out)
	p.at++
	count, err := p.list(")")
	if err == nil && count == 1 && p.out[start+1] == '"' {
		p.out = append(p.out[:start], p.out[start+1:len(p.out)-1]...)
	}
	return wroteValue, err
}

func (p *parser) dict() error {
	p.at++
	p.out = append(p.out, '{')
	err := p.items("}", p.dictField)
	p.out = append(p.out, '}')
	return err
}

func (p *parser) dictField() error {
	if p.takeElision() {
		return nil
	}
	before := len(p.out)
	if bytes.HasPrefix(p.rest(), []byte("<")) { // It says how many fields were left out.
		_, err := p.value()
		p.out = p.out[:before]
		return err
	}
	p.comma()
	start := len(p.out)
	var err error
	if p.atString() {
		_, err = p.strings()
	} else {
		p.take(":")
		err = p.nameAsString()
	}
	hasValue := err == nil && (p.take(":") || p.take("=>"))
	if hasValue {
		return p.fieldValue(before, start)
	}
	p.out = p.out[:before] // It is an element of a set, if the dict goes on.
	return err
}

// keyword reads name=value.
func (p *parser) keyword() error {
	before := len(p.out)
	p.comma()
	start := len(p.out)
	err := p.nameAsString()
	if err != nil {
		return err
	}
	p.at++
	return p.fieldValue(before, start)
}

// fieldValue reads the value of the field whose quoted name was written from start on.
// If the field is to be left out, the output goes back to the length before.
func (p *parser) fieldValue(before, start int) error {
	outerField := p.field
	outerInData := p.inData
	p.field = bytes.Trim(p.out[start:], `"`)
	p.inData = p.inData || partial.HoldsArguments(p.field)
	p.out = append(p.out, ':')
	wrote, err := p.value()
	p.field = outerField
	p.inData = outerInData
	if wrote == wroteNothing || (wrote == wroteNull && !p.inData) {
		p.out = p.out[:before]
	}
	return err
}

// bareFields reads fields that only spaces separate, which is how pydantic prints a model.
func (p *parser) bareFields() error {
	p.out = append(p.out, '{')
	defer func() { p.out = append(p.out, '}') }()
	for {
		end := p.at
		p.skipSpace()
		name := p.peekName()
		switch {
		case len(name) > 0 && p.at+len(name) == len(p.text):
			return ErrTruncated
		case !p.followsName(name, '='):
			p.at = end
			return nil
		}
		start := p.at + len(name) + len("=")
		err := p.keyword()
		isLoggersOwn := errors.Is(err, ErrSyntax) && !bytes.ContainsAny(p.text[start:p.at], `([{'"`)
		if isLoggersOwn && end > 0 { // such as took=3ms
			p.at = end
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// named reads a value that begins with a name: a constant, a call, or a member of an enum.
func (p *parser) named() (result, error) {
	name := p.peekName()
	switch string(name) {
	case "":
		return wroteNothing, p.unexpected()
	case "None", "null", "nil", "undefined":
		return p.constant(name, "null", wroteNull)
	case "True", "true":
		return p.constant(name, "true", wroteValue)
	case "False", "false":
		return p.constant(name, "false", wroteValue)
	case "inf", "nan", "Infinity", "NaN", "NOT_GIVEN":
		return p.constant(name, "", wroteNothing)
	}

	start := p.at
	p.at += len(name)
	isCapital := isUpper(name[0])
	switch {
	case p.at == len(p.text):
		return wroteNothing, ErrTruncated
	case p.text[p.at] == '(':
		return p.call()
	case isCapital && p.text[p.at] == '[': // Class[Parameter](…)
		return p.generic()
	case isCapital && bytes.HasPrefix(p.rest(), []byte(" {")):
		return p.value()
	case !isCapital: // a variable, so this is code and not output
		p.at = start
		return wroteNothing, ErrSyntax
	}
	p.writeName(name[bytes.LastIndexByte(name, '.')+1:])
	return wroteValue, nil
}

func (p *parser) constant(name []byte, json string, wrote result) (result, error) {
	p.at += len(name)
	p.out = append(p.out, json...)
	return wrote, nil
}

func (p *parser) generic() (result, error) {
	for p.at < len(p.text) && isTypeByte(p.text[p.at]) {
		p.at++
	}
	if !bytes.HasPrefix(p.rest(), []byte("(")) {
		return wroteNothing, p.unexpected()
	}
	return p.call()
}

// call writes the keyword arguments of a call as an object. A call with none stands for its argument if that is
// one string, as in UUID('…'). Any other call with unnamed arguments is left out.
func (p *parser) call() (result, error) {
	start := len(p.out)
	p.at++
	p.out = append(p.out, '{')
	var named, unnamed int
	var onlyString []byte
	err := p.items(")", func() error {
		if p.takeElision() {
			return nil
		}
		if p.followsName(p.peekName(), '=') {
			named++
			return p.keyword()
		}
		unnamed++
		before := len(p.out)
		p.out = append(p.out, '[')
		isString := p.atString()
		_, err := p.value()
		if isString {
			onlyString = bytes.Clone(p.out[before+1:])
		}
		p.out = p.out[:before]
		return err
	})
	p.out = append(p.out, '}')
	if named > 0 && unnamed == 0 {
		return wroteValue, err
	}
	p.out = p.out[:start]
	if unnamed != 1 || len(onlyString) == 0 {
		return wroteNothing, err
	}
	p.out = append(p.out, onlyString...)
	return wroteValue, err
}

// angled reads <…>, which is a member of an enum or else only describes a value.
func (p *parser) angled() (result, error) {
	p.at++
	name := p.peekName()
	isEnum := p.followsName(name, ':') && bytes.IndexByte(name, '.') > 0
	wrote := wroteNothing
	if isEnum {
		p.at += len(name) + len(":")
		p.skipSpace()
		wrote = wroteValue
	}
	switch {
	case !isEnum:
		p.elide()
	case p.atString():
		_, err := p.strings()
		if err != nil {
			return wroteNothing, err
		}
	default:
		p.writeName(name[bytes.LastIndexByte(name, '.')+1:])
	}
	for depth := 1; depth > 0; p.at++ {
		switch {
		case p.at == len(p.text):
			return wroteNothing, ErrTruncated
		case p.text[p.at] == '<':
			depth++
		case p.text[p.at] == '>':
			depth--
		}
	}
	return wrote, nil
}

func (p *parser) number() (result, error) {
	if p.take("-inf") || p.take("-Infinity") {
		return wroteNothing, nil
	}
	rest := p.rest()
	size := 1
	for size < len(rest) && (isNameByte(rest[size]) || bytes.IndexByte([]byte("+-."), rest[size]) >= 0) {
		size++
	}
	switch {
	case isJSONNumber(rest[:size]):
		p.out = append(p.out, rest[:size]...)
		p.at += size
		return wroteValue, nil
	case size == len(rest) && len(bytes.Trim(rest, "0123456789+-.eE")) == 0:
		p.at += size
		return wroteNothing, ErrTruncated
	}
	return wroteNothing, ErrSyntax
}

// nameAsString writes the name or the digits that come next as a string.
func (p *parser) nameAsString() error {
	p.skipSpace()
	start := p.at
	for p.at < len(p.text) && (isNameByte(p.text[p.at]) || p.text[p.at] == '.') {
		p.at++
	}
	if p.at == start {
		return p.unexpected()
	}
	p.writeName(p.text[start:p.at])
	return nil
}

func (p *parser) writeName(name []byte) {
	p.out = append(p.out, '"')
	p.out = append(p.out, name...)
	p.out = append(p.out, '"')
}
