package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
)

// A bareValue is a JSON object with no SSE framing: one to a line, indented,
// or an element of an array, which is read an element at a time.
type bareValue struct {
	stream.Event
	open     bool
	overflow bool
	nesting  nesting
}

const betweenValues = " \t,[]"

// BeginsBare reports whether a line begins a JSON object, or holds only what stands between two.
func BeginsBare(line []byte) bool {
	rest := bytes.TrimLeft(line, betweenValues)
	return len(rest) == 0 || rest[0] == '{' || string(bytes.TrimSpace(line)) == "[DONE]"
}

func (f *Framer) continueBare(l *Line) bool {
	if !f.bare.nesting.continuedBy(f.bare.Data, l.Text) {
		f.breakOffBare()
		return false
	}
	f.scanBare(l)
	return true
}

func (f *Framer) scanBare(l *Line) {
	b := &f.bare
	for first := true; b.open || f.beginBare(l, first); first = false {
		read, closed := b.nesting.feed(l.Text)
		if b.overflow = b.overflow || len(b.Data)+read >= limit.EventBytes || l.TooLong && !closed; !b.overflow || len(b.Data) == 0 {
			b.Data = appendDoubling(b.Data, l.Text[:read])
		}
		l.Skip(read)
		if !closed && !b.nesting.inString && !l.TooLong {
			if !b.overflow {
				b.Data = append(b.Data, '\n')
			}
			return
		}
		f.ending = f.ending || !closed && l.End == "" && !l.Pinned
		f.breakOffBare()
	}
}

// beginBare opens the next object of the line, and reports whether one is left to scan.
func (f *Framer) beginBare(l *Line, first bool) bool {
	if string(bytes.Trim(l.Text, " \t,")) != "[DONE]" {
		l.Skip(len(l.Text) - len(bytes.TrimLeft(l.Text, betweenValues)))
	}
	if next := bytes.Index(l.Text, []byte(`{"`)); next > 0 && !first { // a logger's words stand between two values
		l.Skip(next)
	}
	e := stream.Event{Position: l.Position, Pinned: l.Pinned, Form: stream.Bare, Name: f.block.Name, Data: l.Text, At: l.At}
	switch n := len(l.Text); {
	case n > 0 && l.Text[0] == '{':
		f.block.Name, f.block.fields = "", false
		if first && l.Text[n-1] == '}' {
			whole := &f.out.Event
			*whole = e
			if whole.OneLine = true; f.repeats(whole) {
				return false
			}
			if v, syntax := f.Parser.Parse(l.Text); syntax == nil {
				whole.JSON = v
				f.emit(whole)
				return false
			}
		}
		e.Data = recycle(f.bare.Data)
		f.bare = bareValue{Event: e, open: true}
		return true
	case bytes.HasPrefix(bytes.TrimLeft(l.Text, ` ,"[`), []byte("DONE]")):
		f.emit(&stream.Event{Position: l.Position, Form: stream.Bare, Data: []byte("[DONE]"), At: l.At})
	}
	return false
}

// breakOffBare emits the open value, whole or not.
func (f *Framer) breakOffBare() {
	b := &f.bare
	if !b.open {
		return
	}
	b.open, b.Data = false, bytes.TrimRight(b.Data, "\n")
	if b.overflow {
		b.Data = b.Data[:min(len(b.Data), keptOfLongLine)]
		f.emitTooLong(&b.Event)
	} else {
		f.emitParsed(&b.Event, false)
	}
}
