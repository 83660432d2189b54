package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
)

// This file frames JSON objects that have no SSE around them: one to a line,
// indented, or the elements of an array, which is read an element at a time.

const betweenValues = " \t,[]"

// BeginsBare reports whether a line begins a JSON object, or holds only what stands between two.
func BeginsBare(line []byte) bool {
	rest := bytes.TrimLeft(line, betweenValues)
	return len(rest) == 0 || rest[0] == '{' || string(bytes.TrimSpace(line)) == done
}

// HoldsOnlyBrace reports whether a bare value has begun, of which only the brace has come.
func (f *Framer) HoldsOnlyBrace() bool {
	const maxIndent = 64
	return f.inBare && len(f.bare.Data) < maxIndent && string(bytes.TrimSpace(f.bare.Data)) == "{"
}

// TakeBackBrace forgets such a value, as it has turned out not to be JSON. It returns where the brace was.
func (f *Framer) TakeBackBrace() Origin {
	f.inBare = false
	return f.bare.Origin()
}

// scanBare reads the objects of a line. The first may have begun on an earlier line, and the last may go on.
func (f *Framer) scanBare(l *Line) {
	b := &f.bare
	for first := true; f.inBare || f.beginBare(l, first); first = false {
		read, closed := b.nesting.Feed(l.Text)
		pastLimit := len(b.Data)+read >= limit.EventBytes || (l.TooLong && !closed)
		b.overflow = b.overflow || pastLimit
		if !b.overflow || len(b.Data) == 0 {
			b.Data = appendDoubling(b.Data, l.Text[:read])
		}
		l.Skip(read)
		if !closed && !l.TooLong {
			return
		}
		if bytes.IndexByte(l.Text, '{') >= 0 {
			b.Range.End = l.offsetOr(b.Range.End)
		}
		f.endBare()
	}
}

// offsetOr returns where the text that is left of a line begins in its file, or else the fallback.
func (l *Line) offsetOr(fallback int64) int64 {
	if l.NoColumns {
		return fallback
	}
	return l.Range.Start + int64(l.Column-1)
}

// beginBare opens the next object of the line, and reports whether one is left to scan.
func (f *Framer) beginBare(l *Line, first bool) bool {
	if len(l.Text) == 0 || l.Text[0] != '{' {
		skipToValue(l, first)
	}
	isObject := len(l.Text) > 0 && l.Text[0] == '{'
	if !isObject {
		if !first && !f.Loose && closesMore(l.Text) {
			f.ReportLoss(InvalidJSON.At(l.Position, "the line closes more than it opens, as if it had lost its start"))
		}
		if bytes.HasPrefix(bytes.TrimLeft(l.Text, ` ,"[`), []byte("DONE]")) {
			f.single = Frame{}
			f.single.setLine(l, stream.Bare)
			f.single.Data = []byte(done)
			f.emit(&f.single)
		}
		return false
	}

	b := &f.bare
	buffer := recycle(b.Data)
	*b = openValue{}
	b.setLine(l, stream.Bare)
	if !first {
		b.Range.Start = l.offsetOr(l.Range.Start)
	}
	if f.block.hasFields {
		b.Name = f.block.Name
		f.resetBlock()
	}
	b.OneLine = true
	isWholeLine := first && l.Text[len(l.Text)-1] == '}' && f.emitIfWhole(&b.Frame)
	b.Data = buffer
	b.beginRow(l)
	f.inBare = !isWholeLine
	return f.inBare
}

// closesMore reports whether what follows an object is the rest of one that it stood in.
func closesMore(rest []byte) bool {
	return bytes.HasSuffix(rest, []byte("}")) && bytes.IndexByte(rest, '{') < 0
}

// skipToValue drops the commas and brackets before a value and, after the first, a logger's words.
func skipToValue(l *Line, first bool) {
	if string(bytes.Trim(l.Text, " \t,")) != done {
		l.Skip(len(l.Text) - len(bytes.TrimLeft(l.Text, betweenValues)))
	}
	if next := bytes.Index(l.Text, []byte(`{"`)); next > 0 && !first {
		l.Skip(next)
	}
}

// endBare emits the open value, whole or not.
func (f *Framer) endBare() {
	if !f.inBare {
		return
	}
	f.inBare = false
	b := &f.bare
	f.checkJoins(b)
	b.Data = bytes.TrimRight(b.Data, "\n")
	if b.overflow {
		b.Data = b.Data[:min(len(b.Data), keptOfLongLine)]
		f.emitTooLong(&b.Frame)
	} else {
		f.emitParsed(&b.Frame, false)
	}
}
