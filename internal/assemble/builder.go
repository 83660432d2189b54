// Package assemble builds one stream from its events. A dialect's decoder says
// what each payload holds; what is true of every dialect is checked here.
package assemble

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/wire"
)

// A Builder holds a stream while it is open.
type Builder struct {
	*stream.Stream

	dialect *Dialect // nil until a payload shows it
	decoder Decoder
	event   *stream.Event // the one being added; nil once closing
	deltas  []stream.Delta
	located located

	byIndex    map[int]*stream.Choice // made for a second choice
	unfinished int                    // choices
	repeat     repeater
	halves     map[*stream.Text]half
	scratch    []byte
	unheard    stream.Finding // returned by Flag for a repeat

	first, last stream.Position // of events with a payload
	endLine     int
	opened      bool // the dialect's opening event came
	repeatsRole bool
	hasOutput   bool
	lost, torn  bool
	sawDone     bool
	givenUp     string
	latestID    string
	marks       []provider.Mark
	times       arrivals
}

// New begins a stream.
func New(s *stream.Stream) *Builder {
	s.Dialect = stream.SSE
	return &Builder{Stream: s}
}

// Adopt sets the dialect of a stream that has none yet.
func (b *Builder) Adopt(d *Dialect) {
	b.dialect, b.decoder = d, d.New(b)
	b.Dialect, b.Reply = d.Name, b.decoder
}

// Speaks returns the stream's dialect, or nil.
func (b *Builder) Speaks() *Dialect { return b.dialect }

// Ended reports whether the terminator has come.
func (b *Builder) Ended() bool { return b.endLine > 0 }

// Finished reports whether the model has stopped, though usage and a terminator may follow.
func (b *Builder) Finished() bool {
	return b.Ended() || b.Error != nil || len(b.Choices) > 0 && b.unfinished == 0
}

// HasOutput reports whether the model has generated anything.
func (b *Builder) HasOutput() bool { return b.hasOutput }

// RepeatsRole reports whether the role has come more than once, so that it is no sign of an opening.
func (b *Builder) RepeatsRole() bool { return b.repeatsRole }

// Event returns the event that is being decoded.
func (b *Builder) Event() *stream.Event { return b.event }

// Add takes the next event, and sets its deltas.
func (b *Builder) Add(f *frame.Frame) {
	e := &f.Event
	b.event, b.deltas, b.located = e, b.deltas[:0], located{Position: e.Position}
	for _, fault := range f.Faults {
		if !f.Torn || fault.Rule != frame.InvalidJSON { // the cut is reported instead
			b.Findings.Add(fault)
			b.lost = b.lost || fault.Rule == Unread && fault.Severity == stream.SeverityError
		}
	}
	if b.Line == 0 {
		b.Line = e.Line
	}
	b.LastLine = max(b.LastLine, e.Line)
	switch {
	case e.HasPayload():
		b.addPayload(f)
	case e.Form == stream.Comment:
		b.Flag(comment, payload.Value{}, "a comment line: "+excerpt.Quote(e.Data))
		if string(e.Data) == "OPENROUTER PROCESSING" {
			b.Mark(provider.OpenRouterComment)
		}
	case e.Form == stream.Field && e.Name == "error":
		b.failWithText(e.Data)
		b.repeat = repeater{}
	}
	e.Deltas = b.deltas
}

func (b *Builder) addPayload(f *frame.Frame) {
	e, endedBefore := &f.Event, b.Ended()
	if b.last = e.Position; b.Events == 0 {
		b.first, b.Framed, b.Line = e.Position, e.Form == stream.Data, e.Line
	}
	b.lost, b.torn = b.lost || e.Broken && !f.Torn, f.Torn
	b.checkFraming(e)
	inRun := b.repeat.begun
	b.repeat.begun, b.repeat.proven = false, false

	switch kind := e.JSON.Kind(); {
	case kind == payload.Object && b.decoder != nil:
		b.decode(e, inRun)
	case e.IsDone():
		b.done()
	case e.Broken:
	case e.Name == "error" || wire.IsError(e.JSON):
		b.failWithText(e.Data)
	case b.dialect != nil:
		b.flagNotObject(e)
	}
	if e.Name == "error" && b.Error == nil && !e.Broken {
		b.failWithText(e.Data)
	}
	if endedBefore {
		b.checkAfterEnd()
	}
	b.times.add(e, b.deltas)
	b.Events++
}

func (b *Builder) checkFraming(e *stream.Event) {
	switch {
	case e.Form == stream.Bare && b.Framed:
		b.Findings.Add(frame.PrefixMissing(e.Position, `JSON stands among the events with no "data:" before it`))
	case e.Form == stream.Data && e.Column == len("data:")+1 && !e.Pinned && len(e.Data) > 0:
		b.Flag(noSpace, payload.Value{}, `no space follows "data:"`)
	}
	if !e.JSON.ValidUTF8() && !e.Broken {
		b.flagInvalidUTF8(e)
	}
}

func (b *Builder) flagNotObject(e *stream.Event) {
	switch {
	case len(e.Data) == 0:
		b.Flag(NotObject, e.JSON, "the event's data is empty")
	case e.JSON.Exists():
		switch f := b.Flag(NotObject, e.JSON, "the payload is "+e.JSON.Kind().String()+", not an object"); e.JSON.Kind() {
		case payload.Null:
			f.Breaks = NotObject.Breaks.With(stream.Go, "")
		case payload.Bool, payload.Number:
			f.Breaks = NotObject.Breaks.With(stream.LangChain, "")
		default: // it may hold a chunk
			f.Breaks, b.lost = NotObject.Breaks.With(stream.LangChain, "drops the event"), true
		}
	default:
		b.Flag(frame.InvalidJSON, e.JSON, "the payload is not JSON: "+excerpt.Quote(e.Data)).Repair = "skipped the event"
		b.lost = true
	}
}

func (b *Builder) done() {
	switch {
	case b.sawDone:
		b.Flag(terminatorRepeated, payload.Value{}, "[DONE] comes a second time")
		b.emit(stream.Delta{Kind: stream.End})
	case b.dialect == nil || b.dialect.Terminator == DoneMarker:
		b.End(payload.Value{})
	default: // gateways add it to other dialects, where it proves nothing
		b.emit(stream.Delta{Kind: stream.End})
	}
	b.sawDone = true
}

// End records the terminator.
func (b *Builder) End(v payload.Value) {
	if b.Ended() {
		b.Flag(terminatorRepeated, v, b.dialect.Terminator+" comes a second time")
	} else {
		b.endLine = b.event.Line
	}
	b.emit(stream.Delta{Kind: stream.End, Source: v})
}

func (b *Builder) checkAfterEnd() {
	if slices.ContainsFunc(b.deltas, func(d stream.Delta) bool { return d.Kind == stream.End }) {
		return
	}
	after := " comes after the stream ended on " + lineName(b.endLine)
	for _, d := range b.deltas {
		if d.Kind != stream.Role {
			b.Flag(DataAfterEnd, d.Source, d.Kind.String()+after).Repair = "read it, as no client would"
			return
		}
	}
	b.Flag(EventAfterEnd, payload.Value{}, "an event"+after)
}

// Opened records the event that a stream of the dialect begins with.
func (b *Builder) Opened() { b.opened = true }

// Identify records the stream's id.
func (b *Builder) Identify(v payload.Value) {
	id := v.Bytes()
	if len(id) == 0 || b.latestID == string(id) {
		return
	}
	if b.ID == "" {
		b.ID = string(id)
	} else {
		b.Flag(IDChanged, v, "the id changes from "+excerpt.Quote(b.latestID)+" to "+excerpt.Quote(id))
	}
	b.latestID = string(id)
}

// SetModel records the model's name.
func (b *Builder) SetModel(v payload.Value) {
	name := v.Bytes()
	if len(name) == 0 || b.Model == string(name) {
		return
	}
	if b.Model != "" {
		b.Flag(modelChanged, v, "the model changes from "+excerpt.Quote(b.Model)+" to "+excerpt.Quote(name))
	}
	b.Model = string(name)
}

// SetCreated records the server's time of the stream.
func (b *Builder) SetCreated(v payload.Value) {
	if b.Created == nil && v.NonEmpty() && string(v.Raw()) != "0" {
		b.Created = v.Copy()
	}
}

// Mark records a sign of the provider that is not kept as an extension.
func (b *Builder) Mark(m provider.Mark) {
	if !slices.Contains(b.marks, m) {
		b.marks = append(b.marks, m)
	}
}

func (b *Builder) emit(d stream.Delta) {
	b.deltas = append(b.deltas, d)
	b.hasOutput = b.hasOutput || d.Kind.IsOutput()
}
