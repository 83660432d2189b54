package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Framer frames the lines of one connection.
type Framer struct {
	Emit func(*Frame)
	// Repeat, if set, is offered each payload before it is parsed, and reports whether it took it.
	Repeat   func(*stream.Event) bool
	Parser   *payload.Parser
	Strict   bool // no recovery
	Loose    bool // blank lines mean nothing, as in a log
	KeepWire bool

	block  block
	bare   bareValue
	lastID string
	name   string // the latest event name, kept so that a repeat allocates nothing
	begun  bool
	ending bool
	faults []stream.Finding // go out with the next frame
	wire   []byte
	out    Frame
}

// A block is the lines since the last dispatch.
type block struct {
	stream.Event         // Data holds the data lines, joined
	dataLines    int     // also counts those dropped past the limit
	overflow     bool    // past the limit
	lateName     string  // an event name after the data, which a missing blank line would make the next event's
	fields       bool    // it has an event or retry field
	nesting      nesting // of Data[:nested]
	nested       int
}

// Line takes the next line.
func (f *Framer) Line(l *Line) {
	if f.KeepWire {
		f.wire = append(append(f.wire, l.Text...), l.End...)
	}
	if !f.begun {
		f.begin(l)
	}
	if f.bare.open && f.continueBare(l) {
		return
	}
	switch text := l.Text; {
	case len(text) == 0:
		f.endBlock(l)
	case len(text) >= 5 && string(text[:5]) == "data:":
		f.data(l, 5)
	case len(text) > 7 && f.block.dataLines == 0 && string(text[7:]) == f.name && string(text[:7]) == "event: ":
		f.block.Name, f.block.fields = f.name, true
	case text[0] == ':':
		f.emitLine(stream.Comment, "", l, 1)
	default:
		f.field(l)
	}
}

// Close ends the input.
func (f *Framer) Close() {
	f.ending = true
	f.breakOffBare()
	if b := &f.block; b.dataLines > 0 {
		if !f.Loose && (f.Strict || !f.InsideJSON()) {
			f.Report(lastEventOpen.At(b.Position, "no blank line follows the last event"))
		}
		if f.Strict {
			f.block = block{}
		} else {
			f.dispatch()
		}
	}
	if len(f.wire) > 0 || len(f.faults) > 0 {
		f.emit(&stream.Event{Form: stream.Blank})
	}
	f.ending = false
}

// Flush emits the event that has begun, without waiting for a blank line.
func (f *Framer) Flush() {
	if f.breakOffBare(); f.block.dataLines > 0 {
		f.dispatch()
	}
}

// Note emits a fault that belongs to no event.
func (f *Framer) Note(fault stream.Finding) {
	f.Report(fault)
	f.emit(&stream.Event{Position: fault.Position, Form: stream.Blank})
}

// Report adds a fault to the next frame.
func (f *Framer) Report(fault stream.Finding) { (*stream.Findings)(&f.faults).Add(fault) }

// Pending reports whether an event has begun and has not been emitted.
func (f *Framer) Pending() bool { return f.block.dataLines > 0 || f.bare.open }

func (f *Framer) begin(l *Line) {
	const bom = "\ufeff"
	f.begun = true
	if bytes.HasPrefix(l.Text, []byte(bom)) {
		f.Report(byteOrderMark.At(l.Position, "the body begins with a byte order mark"))
		l.Skip(len(bom))
	}
	if l.End == "\r" && len(l.Text) > 0 {
		f.Report(loneCR.At(l.Position, "lines end in CR alone"))
	}
}

func (f *Framer) field(l *Line) {
	name, _, hasColon := bytes.Cut(l.Text, []byte{':'})
	skip := len(name)
	if hasColon {
		skip++
	}
	value, b := bytes.TrimPrefix(l.Text[skip:], []byte{' '}), &f.block
	switch string(name) {
	case "data":
		f.data(l, skip)
	case "event":
		if !f.Strict {
			value = bytes.TrimRight(value, " \t")
		}
		if f.name != string(value) {
			f.name = string(value)
		}
		if b.fields = true; b.dataLines > 0 && !f.Strict {
			b.lateName = f.name
		} else {
			b.Name = f.name
		}
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			f.lastID = string(value)
		}
	case "retry":
		b.fields = true
	default:
		if f.Strict || !f.recoverLine(l, string(name)) {
			f.Report(unknownField.At(l.Position, "parsers ignore the line "+excerpt.Quote(l.Text)))
			f.emitLine(stream.Field, string(name), l, skip)
		}
	}
}

func (f *Framer) data(l *Line, skip int) {
	l.skipField(skip)
	b := &f.block
	if b.dataLines > 0 && !f.Strict && f.beginsAnother(l.Text) {
		f.splitBlock(l)
	}
	b.dataLines++
	if b.OneLine = b.dataLines == 1; b.OneLine {
		b.Position, b.Pinned, b.LastID = l.Position, l.Pinned, f.lastID
	} else {
		f.extend([]byte{'\n'})
	}
	b.At = l.At
	f.extend(l.Text)
	if b.overflow = b.overflow || l.TooLong; f.Loose && b.dataLines == 1 {
		f.dispatchIfWhole()
	}
}

func (f *Framer) extend(text []byte) {
	if b := &f.block; !b.overflow {
		if b.overflow = len(b.Data)+len(text) > limit.EventBytes; b.overflow {
			b.Data = bytes.Clone(b.Data[:min(len(b.Data), keptOfLongLine)])
		} else {
			b.Data = appendDoubling(b.Data, text)
		}
	}
}

func (f *Framer) endBlock(l *Line) {
	b := &f.block
	switch {
	case b.dataLines > 0:
		if b.LastID = f.lastID; b.lateName != "" {
			b.Name = b.lateName
		}
		f.dispatch()
	case b.fields && !f.Loose:
		fault := eventWithoutData.At(l.Position, "a block ends here that has fields and no data")
		if b.Name == "" {
			fault.Breaks = fault.Breaks.With(stream.Node, "").With(stream.LangChain, "")
		}
		f.Report(fault)
		f.reset()
	}
}

func (f *Framer) dispatch() {
	e := &f.block.Event
	var syntax *payload.SyntaxError
	switch {
	case f.block.overflow:
		f.emitTooLong(e)
	case f.repeats(e):
	case string(e.Data) == "[DONE]":
		f.emit(e)
	default:
		if e.JSON, syntax = f.Parser.Parse(e.Data); syntax == nil {
			f.emit(e)
		} else if e.JSON = (payload.Value{}); f.Strict {
			f.emit(e)
		} else {
			f.recoverPayloads(*e)
		}
	}
	f.reset()
}

func (f *Framer) repeats(e *stream.Event) bool {
	return f.Repeat != nil && len(f.faults) == 0 && f.Repeat(e)
}

func (f *Framer) reset() {
	data := recycle(f.block.Data)
	f.block = block{}
	f.block.Data = data
}

// emitLine emits a line that is not part of an event's data.
func (f *Framer) emitLine(form stream.Form, name string, l *Line, skip int) {
	l.skipField(skip)
	f.emit(&stream.Event{Position: l.Position, Pinned: l.Pinned, Form: form, Name: name, Data: l.Text, At: l.At, LastID: f.lastID})
}

func (f *Framer) emit(e *stream.Event) {
	f.out.Event, f.out.Faults = *e, f.faults
	f.out.Wire, f.faults, f.wire = f.wire, f.faults[:0], f.wire[:0]
	f.Emit(&f.out)
	f.out.Torn = false
}
