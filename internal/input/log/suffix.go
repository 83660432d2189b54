package log

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds what a logger wrote after a payload, where many put their fields.

// CutSuffix returns what a logger wrote after the payload that begins at an offset. If that holds JSON, which would
// be taken for another event, it also drops it from the line.
func (p *Prefix) CutSuffix(l *frame.Line, start int) []byte {
	suffix := ownJSONAfter(l.Text[start:])
	if suffix == nil {
		return wordsAfter(l.Text, start)
	}
	p.endsInJSON = true
	l.Text = l.Text[:len(l.Text)-len(suffix)]
	return suffix
}

// ownJSONAfter returns what follows the payload that a text begins with, if that holds the logger's fields as JSON.
// Winston, Monolog and zap's console format put them there.
func ownJSONAfter(text []byte) []byte {
	brace := chunk.FirstObject(text)
	_, rest, isDone := bytes.Cut(text[:brace], []byte("[DONE]"))
	end := brace - len(rest)
	if !isDone {
		mayEndEarly := bytes.Contains(text, []byte("} ")) || bytes.Contains(text, []byte("}\t"))
		if !mayEndEarly {
			return nil
		}
		end = brace + payload.ValueEnd(text[brace:])
	}
	if !isOwnJSON(text[end:]) {
		return nil
	}
	return text[end:]
}

// isOwnJSON reports whether the end of a line is set apart from the payload, and its first object is the logger's.
func isOwnJSON(suffix []byte) bool {
	isSetApart := frame.HasPrefix(suffix, " ") || frame.HasPrefix(suffix, "\t")
	if !isSetApart || frame.DataFieldIn(suffix) >= 0 {
		return false
	}
	object := suffix[chunk.FirstObject(suffix):]
	return isLoggersOwn(object) && chunk.TypeOf(chunk.ObjectIn(object).Value) == ""
}

// NamesEventBeforeSuffix reports whether a line holds an event field, and after it only the logger's fields.
// The name must be a dialect's, since other programs log their own events too.
func NamesEventBeforeSuffix(line []byte) bool {
	beforeObject, _, _ := bytes.Cut(line, []byte("{"))
	_, value, _ := bytes.Cut(beforeObject, []byte("event: "))
	nameLength := bytes.IndexAny(value, " \t")
	if nameLength <= 0 || !chunk.IsType(string(value[:nameLength])) {
		return false
	}
	nameStart := len(beforeObject) - len(value)
	suffix := line[nameStart+nameLength:]
	return frame.DataFieldIn(line) < 0 && UnlessPayload(suffix) != nil
}

// Suffix is like [Prefix.CutSuffix], and leaves the line alone.
func Suffix(line []byte, start int) []byte {
	if suffix := ownJSONAfter(line[start:]); suffix != nil {
		return suffix
	}
	return wordsAfter(line, start)
}

func wordsAfter(line []byte, start int) []byte {
	if line[len(line)-1] == '}' || string(line[start:]) == "data: [DONE]" {
		return nil
	}
	return UnlessPayload(line[max(start, bytes.LastIndexByte(line, '}')+1):])
}

// UnlessPayload returns the end of a line, or nil if that is more JSON and so not the logger's own.
func UnlessPayload(suffix []byte) []byte {
	holdsJSON := bytes.Contains(suffix[:min(len(suffix), maxContextBytes)], []byte(`":`))
	if holdsJSON && !isOwnJSON(suffix) {
		return nil
	}
	return suffix
}
