package chunk

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// Remains are what a line has of an object that is truncated, is damaged or has lost its start. They may show too
// little to be known alone, such as `{"id":"chatc`, and are then compared with the chunks around them.
type Remains struct {
	Object // if the line has its start

	isBareOpening bool   // it stops before its first field has a value
	names         []name // of its last fields, if the line has only its end
}

// RemainsIn returns the remains in a text, and reports whether it holds any. Unless the text is known to be broken,
// only brackets that do not match show that.
func RemainsIn(text []byte, isBroken bool) (Remains, bool) {
	excess := unclosedBrackets(text)
	if excess == 0 && !isBroken {
		return Remains{}, false
	}
	r := Remains{Object: ObjectIn(text)}
	if r.IsWhole && !isBroken && (excess > 0 || r.End == len(text)) {
		return Remains{}, false // The odd bracket is in a string, or is no object's.
	}
	if excess < 0 && !isBroken {
		r.Value = payload.Value{}
		const maxNames = 32
		r.names = lastNamesIn(text, maxNames)
		return r, len(r.names) > 0
	}
	opening := text[r.Start:]
	r.isBareOpening = !r.NonEmpty() && (frame.HasPrefix(opening, `{"`) || frame.HasPrefix(opening, "{'"))
	return r, r.NonEmpty() || r.isBareOpening
}

// unclosedBrackets is negative for text that closes more than it opens. Parentheses count only where no braces do.
// Strings are not skipped, since nothing shows whether a line that has lost its start begins in one.
func unclosedBrackets(text []byte) int {
	count := func(c byte) int { return bytes.Count(text, []byte{c}) }
	braces := count('{') - count('}')
	if braces != 0 || bytes.HasSuffix(bytes.TrimRight(text, ` \"',]`), []byte{'}'}) {
		return braces
	}
	return count('(') - count(')')
}

// A name is that of a field in a text, in any notation and however it is escaped.
type name struct {
	text      string
	isPrinted bool // as name=value
}

// lastNamesIn returns the names of the last few fields that have a value, the last first.
func lastNamesIn(text []byte, count int) []name {
	var names []name
	for at := len(text) - 1; at > 0 && len(names) < count; at-- {
		isQuoted := text[at] == ':' && (text[at-1] == '"' || text[at-1] == '\'')
		if (!isQuoted && text[at] != '=') || frame.HasPrefix(bytes.TrimLeft(text[at+1:], " "), "None") {
			continue
		}
		before := bytes.TrimRight(text[:at], `\"'`)
		start := len(before)
		for start > 0 && (IsLetter(before[start-1]) || IsDigit(before[start-1])) {
			start--
		}
		isWhole := !isQuoted || (start > 0 && before[start-1] == text[at-1])
		if start < len(before) && isWhole {
			names = append(names, name{string(before[start:]), !isQuoted})
		}
	}
	return names
}

// HasStart reports whether the remains have the start of their object.
func (r *Remains) HasStart() bool { return len(r.names) == 0 }

// IsBareOpening reports whether the remains stop before their first field has a value.
func (r *Remains) IsBareOpening() bool { return r.isBareOpening }

// BeginsLike reports whether the remains could be the start of a chunk like this one: they begin with the same field,
// and have none that the chunk lacks. A distinctive field of its dialect shows that too.
func (r *Remains) BeginsLike(chunk payload.Value) bool {
	d := dialect.Of(chunk)
	if r.isBareOpening || (d != nil && d.Fields.Resembles(r.Value)) {
		return true
	}
	for field := range r.Children() {
		if chunk.Get(field.Name()).Kind() != field.Kind() {
			return false
		}
	}
	return bytes.Equal(r.First().Key(), chunk.First().Key())
}

// EndsLike reports whether the remains could be the end of a chunk like this one, which may have been printed. They are
// if they end in the same field as it or as the one before it, whose end is given too. So they are if their fields are
// its dialect's: a distinctive one and the last, or several and no other.
func (r *Remains) EndsLike(chunk payload.Value, previous []byte, wasPrinted bool) bool {
	last := r.names[0]
	if last.isPrinted && !wasPrinted {
		return false
	}
	for _, other := range slices.Concat(lastNamesIn(chunk.Raw(), 1), lastNamesIn(previous, 1)) {
		if other.text == last.text {
			return true
		}
	}
	d := dialect.Of(chunk)
	if d == nil || !d.Fields.Declares(last.text) {
		return false
	}
	isDistinctive := func(n name) bool {
		isTag := chunk.Get(n.text).Kind() == payload.String // which is distinctive only by its value
		return d.Fields.Distinguishes(n.text) && !isTag
	}
	isForeign := func(n name) bool { return !d.Fields.Declares(n.text) }
	const several = 3
	areAllDeclared := len(r.names) >= several && !slices.ContainsFunc(r.names, isForeign)
	return areAllDeclared || slices.ContainsFunc(r.names, isDistinctive)
}
