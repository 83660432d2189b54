package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

const done = "[DONE]"

// IsDone reports whether text begins with the terminator [DONE], which is all that SDKs ask.
func IsDone(text []byte) bool { return HasPrefix(text, done) }

// A Framer frames the lines of one connection.
type Framer struct {
	// Emit takes each frame, which is valid until it returns.
	Emit func(*Frame)
	// Repeat, if set, is offered each payload before it is parsed, and reports whether it took it.
	Repeat func(*Frame) bool
	// IsToken, if set, reports whether the value of a field never holds a space, so that none was lost in wrapping.
	IsToken  func(name string) bool
	Parser   *payload.Parser
	Strict   bool // no recovery
	Verbatim bool // the text is a body, which nobody can have wrapped
	Loose    bool // blank lines mean nothing, as in a log
	KeepWire bool
	// Log is what a log wrote around the next line.
	Log LogLine

	block  block
	bare   openValue
	inBare bool
	wrap   Wrap
	lastID string
	name   string            // the latest event name, kept so that a repeat allocates nothing
	names  map[string]string // those that have come, for the same reason
	begun  bool
	ending bool

	// These go out with the next frame.
	faults []stream.Finding
	lacks  stream.Evidence
	wire   []byte

	single  Frame // for an event that is all on one line
	inPlace Frame // likewise, for [Framer.Block]
}

// A block is the lines of an SSE event. Its Data holds the data lines, joined.
type block struct {
	openValue
	dataLines int    // also counts those dropped past the limit
	hasFields bool   // it has an event or retry field
	nameWidth int    // of the line that named it
	lateName  string // an event name after the data, which a missing blank line would make the next event's
}

// cover extends the block's range over a line.
func (b *block) cover(l *Line) {
	if b.Range.End == 0 {
		b.Range.Start = l.Range.Start
	}
	b.Range.End = l.Range.End
}

// setLine makes the frame an event whose data is what is left of a line.
func (f *Frame) setLine(l *Line, form stream.Form) {
	f.Position = l.Position
	f.Range = l.Range
	f.NoColumns = l.NoColumns
	f.Form = form
	f.Data = l.Text
	f.At = l.At
}

// Line takes the next line.
func (f *Framer) Line(l *Line) {
	f.Keep(l)
	if !f.begun {
		f.begin(l)
	}
	if f.inBare {
		if f.Continues(l.Text) {
			f.joinRow(&f.bare, l)
			f.scanBare(l)
			return
		}
		f.endBare()
	}

	text := l.Text
	switch {
	case len(text) == 0:
		f.endBlock(l)
	case f.block.dataLines > 0 && !f.Strict && f.Continues(text):
		f.continueEvent(l)
	case f.Loose && f.Block(l):
	case HasPrefix(text, "data:"):
		f.data(l, len("data:"))
	case HasPrefix(text, "event: "):
		f.event(l, text[len("event: "):])
	case text[0] == ':':
		f.emitLine(stream.Comment, "", l, 1)
	case text[0] == '{' && f.block.dataLines == 0 && !f.Strict:
		f.scanBare(l)
	default:
		f.field(l)
	}
}

// HasPrefix is bytes.HasPrefix for a constant, which the compiler compares without a call.
func HasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// Convert emits the JSON of a payload that stood in the input in another notation, which lacks some evidence.
func (f *Framer) Convert(from Origin, data []byte, notation string, lacks stream.Evidence) {
	f.Flush()
	f.lacks |= lacks
	f.single = Frame{Event: stream.Event{
		Position:      from.Position,
		Range:         from.Range,
		NoColumns:     true,
		Form:          stream.Bare,
		Data:          data,
		At:            from.At,
		ConvertedFrom: notation,
	}}
	f.emitParsed(&f.single, false)
}

// Keep adds a line to the bytes of the next frame, if those are kept.
func (f *Framer) Keep(l *Line) {
	if f.KeepWire {
		f.wire = append(f.wire, l.Text...)
		f.wire = append(f.wire, l.End...)
	}
}

// Close ends the input.
func (f *Framer) Close() {
	f.ending = true
	f.endBare()
	if f.block.dataLines > 0 {
		f.closeLastEvent()
	}
	if len(f.wire) > 0 || len(f.faults) > 0 {
		f.emitBlank(stream.Position{})
	}
	f.ending = false
}

func (f *Framer) closeLastEvent() {
	if !f.Loose && (f.Strict || !f.InsideJSON()) {
		f.Report(LastEventOpen.At(f.block.Position, "no blank line follows the last event"))
	}
	if f.Strict {
		f.resetBlock()
	} else {
		f.dispatch()
	}
}

// Flush emits the event that has begun, without waiting for a blank line.
func (f *Framer) Flush() {
	f.endBare()
	if f.block.dataLines > 0 {
		f.dispatch()
	}
}

// Note emits a fault that belongs to no event.
func (f *Framer) Note(fault stream.Finding) {
	f.Report(fault)
	f.emitBlank(fault.Position)
}

// Report adds a fault to the next frame.
func (f *Framer) Report(fault stream.Finding) { (*stream.Findings)(&f.faults).Add(fault) }

// ReportLoss adds a fault to the next frame, whose stream then cannot be complete.
func (f *Framer) ReportLoss(fault stream.Finding) {
	f.Report(fault)
	f.lacks |= stream.HasAllEvents
}

// Pending reports whether an event has begun and has not been emitted.
func (f *Framer) Pending() bool { return f.block.dataLines > 0 || f.inBare }

func (f *Framer) begin(l *Line) {
	const bom = "\ufeff"
	f.begun = true
	if HasPrefix(l.Text, bom) {
		f.Report(ByteOrderMark.At(l.Position, "the body begins with a byte order mark"))
		l.Skip(len(bom))
	}
	if l.End == "\r" && len(l.Text) > 0 {
		f.Report(LoneCR.At(l.Position, "lines end in CR alone"))
	}
}

// IsField reports whether a line is blank, a comment, or an SSE field other than data.
func IsField(line []byte) bool {
	if len(line) == 0 {
		return true
	}
	switch line[0] {
	case ':':
		return true
	case 'e':
		return HasPrefix(line, "event:") || HasPrefix(line, "error: {") || HasPrefix(line, "error:{")
	case 'i', 'r':
		return HasPrefix(line, "id:") || HasPrefix(line, "retry:")
	}
	return line[0] <= ' ' && len(bytes.TrimSpace(line)) == 0
}

// IsPlainSSE reports whether a line is of the commonest kinds: blank, an event's name, or an object as data.
// One with a terminal's escape character is not.
func IsPlainSSE(line []byte) bool {
	if len(line) == 0 {
		return true
	}
	isEvent := HasPrefix(line, "event: ") || (HasPrefix(line, `data: {"`) && line[len(line)-1] == '}')
	return isEvent && bytes.IndexByte(line, '\x1b') < 0
}

func (f *Framer) field(l *Line) {
	name, value, _ := bytes.Cut(l.Text, []byte{':'})
	skip := len(l.Text) - len(value)
	value = bytes.TrimPrefix(value, []byte{' '})
	switch string(name) {
	case "data":
		f.data(l, skip)
	case "event":
		f.event(l, value)
	case "id":
		f.block.cover(l)
		if bytes.IndexByte(value, 0) < 0 {
			f.lastID = string(value)
		}
	case "retry":
		f.block.cover(l)
		f.block.hasFields = true
	default:
		if f.Strict || !f.recoverLine(l, name) {
			f.Report(unknownField.At(l.Position, "parsers ignore the line "+excerpt.Quote(l.Text)))
			f.emitLine(stream.Field, string(name), l, skip)
		}
	}
}

func (f *Framer) event(l *Line, name []byte) {
	if f.name != string(name) {
		if !f.Strict {
			name = bytes.TrimRight(name, " \t")
		}
		f.name = f.intern(name)
	}
	b := &f.block
	b.cover(l)
	b.hasFields = true
	b.nameWidth = l.Skipped + len(l.Text)
	if b.dataLines > 0 && !f.Strict {
		b.lateName = f.name
	} else {
		b.Name = f.name
	}
}

// intern returns an event's name as a string. A dialect has few names, and each comes again and again.
func (f *Framer) intern(name []byte) string {
	const maxNames, maxNameBytes = 128, 64
	if known, isKnown := f.names[string(name)]; isKnown {
		return known
	}
	if f.names == nil {
		f.names = map[string]string{}
	}
	added := string(name)
	if len(f.names) < maxNames && len(added) <= maxNameBytes {
		f.names[added] = added
	}
	return added
}

func (f *Framer) data(l *Line, skip int) {
	l.skipField(skip)
	b := &f.block
	if b.dataLines > 0 && !f.Strict && f.beginsAnother(l.Text) {
		f.splitBlock(l)
	}
	b.dataLines++
	b.OneLine = b.dataLines == 1
	if b.OneLine {
		b.Position = l.Position
		b.NoColumns = l.NoColumns
		b.CRLF = l.End == "\r\n"
		b.LastID = f.lastID
	} else {
		f.extend([]byte{'\n'})
	}
	b.At = l.At
	b.cover(l)
	b.beginRow(l)
	f.extend(l.Text)
	b.overflow = b.overflow || l.TooLong
	if f.Loose && b.OneLine {
		f.dispatchIfWhole()
	}
}

func (f *Framer) extend(text []byte) {
	b := &f.block
	switch {
	case b.overflow:
	case len(b.Data)+len(text) > limit.EventBytes:
		b.overflow = true
		b.Data = bytes.Clone(b.Data[:min(len(b.Data), keptOfLongLine)])
	default:
		b.Data = appendDoubling(b.Data, text)
	}
}

func (f *Framer) endBlock(l *Line) {
	b := &f.block
	switch {
	case b.dataLines > 0:
		b.cover(l)
		b.LastID = f.lastID
		if b.lateName != "" {
			b.Name = b.lateName
		}
		f.dispatch()
	case b.hasFields && !f.Loose:
		f.Report(withoutData(l.Position, b.Name))
		f.resetBlock()
	}
}

func (f *Framer) dispatch() {
	f.checkJoins(&f.block.openValue)
	event := &f.block.Frame
	switch {
	case f.block.overflow:
		f.emitTooLong(event)
	case string(event.Data) == done:
		f.emit(event)
	case f.emitIfWhole(event):
	case f.Strict:
		f.emit(event)
	default:
		f.recoverPayloads(*event)
	}
	f.resetBlock()
}

// emitIfWhole emits an event whose data is one JSON value, and reports whether it is.
func (f *Framer) emitIfWhole(event *Frame) bool { return f.offerRepeat(event) || f.emitIfJSON(event) }

func (f *Framer) offerRepeat(event *Frame) bool {
	event.Log = f.Log
	return f.Repeat != nil && len(f.faults) == 0 && f.lacks == 0 && f.Repeat(event)
}

func (f *Framer) emitIfJSON(event *Frame) bool {
	value := f.Parser.ParseValid(event.Data)
	if !value.Exists() {
		return false
	}
	event.JSON = value
	f.emit(event)
	return true
}

func (f *Framer) resetBlock() {
	buffer := recycle(f.block.Data)
	deltas := f.block.Deltas[:0]
	f.block = block{}
	f.block.Data = buffer
	f.block.Deltas = deltas
}

// emitLine emits a line that is not part of an event's data.
func (f *Framer) emitLine(form stream.Form, name string, l *Line, skip int) {
	l.skipField(skip)
	f.single = Frame{Event: stream.Event{Name: name, LastID: f.lastID}}
	f.single.setLine(l, form)
	f.emit(&f.single)
}

// emitBlank emits the faults and bytes that wait for a frame. It may be called while another frame is being emitted.
func (f *Framer) emitBlank(where stream.Position) {
	f.emit(&Frame{Event: stream.Event{Position: where, Form: stream.Blank}})
}

func (f *Framer) emit(event *Frame) {
	f.finish(event)
	f.Emit(event)
}

// finish gives a frame what has been waiting for one.
func (f *Framer) finish(event *Frame) {
	event.Faults = f.faults
	event.Lacks = f.lacks
	event.Wire = f.wire
	event.Log = f.Log
	if !event.JSON.ValidUTF8() { // What those bytes stood for is lost.
		event.Lacks |= stream.HasAllEvents
	}
	f.faults = f.faults[:0]
	f.lacks = 0
	f.wire = f.wire[:0]
}
