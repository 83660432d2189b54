package log

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Prefix is the form of a log whose payloads stand behind words of its own, such as a time and a level.
// The zero value has seen no line.
type Prefix struct {
	text       []byte // of the latest line that held a payload
	bareRows   bool   // the further lines of a payload have been seen to lack the prefix
	endsInJSON bool   // the logger has been seen to write its own JSON after a payload
}

// Learn takes the prefix of a line that holds a payload.
func (p *Prefix) Learn(prefix []byte) {
	p.text = append(p.text[:0], prefix[:min(len(prefix), maxContextBytes)]...)
}

// LearnMargin takes the margin of a further line of a payload.
func (p *Prefix) LearnMargin(margin int) { p.bareRows = p.bareRows || (margin == 0 && len(p.text) > 0) }

// Len returns the length of the latest prefix.
func (p *Prefix) Len() int { return len(p.text) }

// Repeats reports whether a line has a prefix like the latest, and then all of an SSE event's data.
// Most lines of a log do, and need not be tried as any other form.
func (p *Prefix) Repeats(line []byte) bool {
	start := len(p.text)
	if start == 0 || start >= len(line) || !frame.HasPrefix(line[start:], "data:") {
		return false
	}
	isWhole := frame.IsPlainSSE(line[start:]) || string(line[start:]) == "data: [DONE]"
	return isWhole && !p.endsInJSON && p.IsLike(line[:start])
}

// IsLike reports whether a prefix differs from the latest only in its digits.
func (p *Prefix) IsLike(prefix []byte) bool {
	return len(prefix) == len(p.text) && p.shared(prefix) == len(prefix)
}

// IsBlank reports whether a line is a blank one behind its prefix, which may have lost its last space.
func (p *Prefix) IsBlank(line []byte) bool {
	return len(line) >= len(p.text)-1 && p.shared(line) == len(line)
}

// shared returns how much of a line repeats the latest prefix, digits apart.
func (p *Prefix) shared(line []byte) int {
	const word = 8
	line = line[:min(len(line), len(p.text))]
	latest := p.text[:len(line)]
	for start := 0; start < len(line); start += word {
		end := start + word
		if end <= len(line) && [word]byte(line[start:end]) == [word]byte(latest[start:end]) {
			continue
		}
		for i := start; i < min(end, len(line)); i++ {
			if line[i] != latest[i] && !(chunk.IsDigit(line[i]) && chunk.IsDigit(latest[i])) {
				return i
			}
		}
	}
	return len(line)
}

// Margin returns how much of a further line of a payload is not the payload's. That is all of the prefix, or the
// part of it that every line has, such as an indent, a mail's quote marks or the name of a service.
func (p *Prefix) Margin(line []byte) int {
	shared := p.shared(line)
	isIndent := len(bytes.TrimSpace(line[:shared])) == 0
	hasNumber := slices.ContainsFunc(line[:shared], chunk.IsDigit)
	switch {
	case p.bareRows && (isIndent || hasNumber): // An indent or a time is on every row or on none, so this is text.
		return 0
	case shared == len(p.text) || shared == len(line):
		return shared
	}
	margin := line[:bytes.LastIndexAny(line[:shared], " \t")+1]
	isWideIndent := len(margin) > 1 && len(bytes.TrimSpace(margin)) == 0 && !p.bareRows
	if isWideIndent || bytes.ContainsAny(margin, "|>]:") {
		return len(margin)
	}
	return 0
}

// IsPlain reports whether a line is of the commonest kind: words with no quotes, "data:", and an object at brace.
func IsPlain(line []byte, brace int) bool {
	prefix := line[:brace]
	if !frame.HasPrefix(line[brace:], `{"`) || fieldBefore(prefix) < 0 {
		return false
	}
	return bytes.IndexByte(prefix, '"') < 0 && bytes.IndexByte(prefix, '\'') < 0
}

// SkipOwnObjects takes where a line's first object begins, and returns where the first begins that is not the logger's
// own, or the line's length. A logger may write its fields as JSON, before a payload or after a terminator.
func SkipOwnObjects(line []byte, brace int) int {
	const maxOwnObjects = 8
	followsTerminator := frame.DataFieldIn(line[:brace]) >= 0
	if followsTerminator {
		return len(line)
	}
	for range maxOwnObjects {
		if fieldBefore(line[:brace]) >= 0 {
			break
		}
		end := brace + objectLength(line[brace:])
		next := end + chunk.FirstObject(line[end:])
		isFollowed := next < len(line) || frame.DataFieldIn(line[end:]) >= 0
		if end == brace || !isFollowed || !isLoggersOwn(line[brace:end]) {
			break
		}
		isEventBeforeFields := chunk.TypeOf(chunk.ObjectIn(line[brace:end]).Value) != "" && isOwnJSON(line[end:])
		if isEventBeforeFields { // A keep-alive shows no dialect.
			break
		}
		brace = next
	}
	return brace
}

// objectLength measures the object that text begins with, or is 0. An escaped one takes the rest of its quoted value.
func objectLength(text []byte) int {
	if frame.HasPrefix(text, `{\"`) {
		_, end := cutQuoted(slices.Concat([]byte{'"'}, text))
		return end - 1
	}
	return payload.ValueEnd(text)
}

// isLoggersOwn reports whether an object is whole and holds no payload. What follows a broken one may be its own rest.
func isLoggersOwn(text []byte) bool {
	if escaped := MatchEscaped(text, 0, Context{}); escaped != nil {
		text = escaped[0].Text
	}
	object := chunk.ObjectIn(text)
	return object.IsWhole && !object.IsOfUse() && frame.DataFieldIn(text) < 0
}

// BeforeField returns a prefix without the "data:" that it may end in.
func BeforeField(prefix []byte) []byte {
	if field := fieldBefore(prefix); field >= 0 {
		return prefix[:field]
	}
	return prefix
}

// fieldBefore returns where the "data:" that ends a prefix begins, or -1.
func fieldBefore(prefix []byte) int {
	prefix, found := bytes.CutSuffix(bytes.TrimRight(prefix, " "), []byte("data:"))
	endsAWord := len(prefix) > 0 && chunk.IsLetter(prefix[len(prefix)-1])
	if !found || endsAWord {
		return -1
	}
	return len(prefix)
}

// ValueStart returns where the word begins that holds a line's first quote or brace.
func ValueStart(line []byte) int {
	end := bytes.IndexAny(line, `"{`)
	return bytes.LastIndexAny(line[:max(end, 0)], " \t") + 1
}

// FieldStart returns where the prefix ends in a line that has no object: before a terminator, an event's name or an
// empty data field. It is -1 for any other line.
func (p *Prefix) FieldStart(line []byte) int {
	if before, after, isDone := bytes.Cut(line, []byte("[DONE]")); isDone {
		prefix := BeforeField(before)
		hasFields := bytes.ContainsAny(after, `=\`) || chunk.FirstObject(after) < len(after)
		endsInProse := len(bytes.TrimSpace(after)) > 0 && !hasFields
		if endsInProse && !p.IsLike(prefix) {
			return -1
		}
		return len(prefix)
	}
	if field := fieldBefore(line); field > 0 && len(bytes.Trim(line[:field], "> \t")) == 0 {
		return field
	}
	at := bytes.LastIndex(line, []byte("event:"))
	if at <= 0 || chunk.IsLetter(line[at-1]) {
		return -1
	}
	name := bytes.TrimSpace(line[at+len("event:"):])
	if len(name) == 0 || bytes.IndexByte(name, ' ') >= 0 {
		return -1
	}
	return at
}
