// Package assemble builds one stream from its events. A dialect's decoder says
// what each payload holds; what is true of every dialect is checked here.
//
// The router drives a [Builder]. The decoder sees only its [Reply], with a [Choice] for each answer,
// a [Part] for each piece of output, and a [Reporter] for findings.
package assemble

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// Settings are what the user has said of every stream of an input.
type Settings struct {
	Provider string // overrides detection
	Plain    bool   // no dialect was asked for, so it is no fault that none is known
	Lean     bool   // bulk such as logprobs and audio, and raw forms, are not kept
	// CountsNotes says that notes are counted and never shown, so they need not keep what they quote.
	CountsNotes bool
	// Owners knows the other dialects. If it is nil, their fields are merely unknown.
	Owners FieldOwners
}

// A Builder takes the events of one stream, and makes the stream final.
type Builder struct {
	Reply

	// LoggedRequest says that the time of the request is that of a log's first line about it.
	LoggedRequest bool

	settings Settings
	decoder  Decoder // nil until a payload shows the dialect

	lacks              stream.Evidence // what the form of some event could not give
	lostTo             *stream.Rule    // of the first finding that says an event was lost
	lastEventTruncated bool
	sawDoneMarker      bool
	earlyDoneAt        stream.Position // of a [DONE] in a dialect that has another terminator
	sawComment         bool
	latestEmpty        emptyRun
	longEmpty          emptyRun    // the latest that was long enough to report
	duplicates         *duplicates // nil unless the events have a unique field
	givenUp            string      // why the stream is closed early, if it is
	cutSign            string      // how a log shows that no more was going to come, if it does
}

// New begins a stream.
func New(s *stream.Stream, settings Settings) *Builder {
	s.Dialect = stream.SSE
	b := &Builder{settings: settings}
	b.Stream = s
	b.findings = &s.Findings
	b.lean = settings.Lean
	b.Vendor = b.NewVendor()
	return b
}

// Adopt sets the dialect of a stream that has none yet.
func (b *Builder) Adopt(d *Dialect) {
	b.dialect = d
	b.Dialect = d.Name
	b.decoder = d.New(&b.Reply)
}

// Protocol returns the stream's dialect, or nil until a payload has shown it.
func (b *Builder) Protocol() *Dialect { return b.dialect }

// Add takes the next event, and sets its deltas.
func (b *Builder) Add(f *frame.Frame) {
	e := &f.Event
	b.beginEvent(f)
	b.deltas = e.Deltas[:0]
	b.takeFaults(f)
	switch {
	case e.HasPayload():
		b.addPayload(f)
	case e.Form == stream.Comment:
		b.addComment(e)
	case e.Form == stream.Field && e.Name == "error":
		b.failWithData()
		b.fastPath.stop()
	}
	e.Deltas = b.deltas
	b.deltas = nil // They are the event's now, and its memory may serve another stream next.
}

func (b *Builder) beginEvent(f *frame.Frame) {
	b.begin(f)
	if b.Line == 0 {
		b.Line = f.Line
	}
	b.LastLine = max(b.LastLine, f.Line)
}

func (b *Builder) takeFaults(f *frame.Frame) {
	b.lacks |= f.Lacks
	isLost := f.Lacks.Has(stream.HasAllEvents) || (f.Broken && !f.Truncated)
	if isLost {
		b.lacks |= stream.HasAllEvents
	}
	for _, fault := range f.Faults {
		if f.Truncated && fault.Rule == frame.InvalidJSON { // The cut is reported instead.
			continue
		}
		b.Findings.Add(fault)
		if fault.Severity == stream.SeverityError && (isLost || fault.Rule == Unread) {
			b.loseEvent(fault.Rule)
		}
	}
}

// loseEvent records that something the server sent is missing from the result, and the rule whose finding says so.
func (b *Builder) loseEvent(rule *stream.Rule) {
	b.lacks |= stream.HasAllEvents
	if b.lostTo == nil {
		b.lostTo = rule
	}
}

func (b *Builder) addComment(e *stream.Event) {
	b.Flag(comment, payload.Value{}, "a comment line: "+excerpt.Quote(e.Data))
	if !b.sawComment {
		b.sawComment = true
		b.Mark(provider.Mark("the comment " + excerpt.Shorten(e.Data, 60)))
	}
}

func (b *Builder) addPayload(f *frame.Frame) {
	e := &f.Event
	wasTerminated := b.Terminated()
	b.last = e.Position
	if b.Events == 0 {
		b.first = e.Position
		b.Line = e.Line
		b.Framed = e.Form == stream.Data
	}
	b.lastEventTruncated = f.Truncated
	b.checkFraming(e)

	if e.JSON.Kind() == payload.Object && b.decoder != nil {
		b.decode(e)
		b.trackEmptyRun(e)
	} else {
		b.fastPath.stop()
		b.addUndecoded(e)
	}
	if e.Name == "error" && b.Error == nil && !e.Broken {
		b.failWithData()
	}
	if b.earlyDoneAt.Line > 0 && !wasTerminated && !e.IsDone() {
		b.checkAfter(b.earlyDoneAt)
	}
	decoderJudgesTrail := b.dialect != nil && b.dialect.Application
	if wasTerminated && !decoderJudgesTrail {
		b.checkAfter(b.terminatorAt)
	}
	b.times.add(e, outputIn(b.deltas))
	b.Events++
}

// addUndecoded takes a payload that is not an object, or that is of no known dialect.
func (b *Builder) addUndecoded(e *stream.Event) {
	switch {
	case e.IsDone():
		b.addDoneMarker()
	case e.Broken:
	case e.Name == "error" || provider.IsError(e.JSON):
		b.failWithData()
	case b.Dialect != stream.SSE:
		b.flagNotObject(e)
	}
}

func (b *Builder) checkFraming(e *stream.Event) {
	followsColon := e.Column == len("data:")+1 && !e.NoColumns && len(e.Data) > 0
	switch {
	case e.Form == stream.Bare && b.Framed:
		b.Findings.Add(frame.PrefixMissing(e.Position, `JSON stands among the events with no "data:" before it`))
	case e.Form == stream.Data && followsColon:
		b.Flag(noSpace, payload.Value{}, `no space follows "data:"`)
	}
	if !e.JSON.ValidUTF8() && !e.Broken {
		b.flagInvalidUTF8(e)
	}
}

func (b *Builder) flagInvalidUTF8(e *stream.Event) {
	at := 0
	for at < len(e.Data) {
		r, size := utf8.DecodeRune(e.Data[at:])
		if r == utf8.RuneError && size == 1 {
			f := InvalidUTF8.At(e.Locate(at),
				fmt.Sprintf("the byte 0x%02x is not part of a UTF-8 character", e.Data[at]))
			f.Excerpt = excerpt.Around(e.Data, at)
			f.Repair = "put U+FFFD in its place"
			b.Report(f)
			return
		}
		at += size
	}
}

func (b *Builder) flagNotObject(e *stream.Event) {
	if len(e.Data) == 0 {
		b.Flag(NotObject, e.JSON, "the event's data is empty")
		return
	}
	if !e.JSON.Exists() {
		b.FlagRepaired(frame.InvalidJSON, e.JSON, "the payload is not JSON: "+excerpt.Quote(e.Data),
			"skipped the event")
		b.loseEvent(frame.InvalidJSON)
		return
	}
	f := b.Finding(NotObject, e.JSON, "the payload is "+e.JSON.Kind().String()+", not an object")
	switch e.JSON.Kind() {
	case payload.Null:
		f.Breaks = NotObject.Breaks.With(stream.Go, "")
	case payload.Bool, payload.Number:
		f.Breaks = NotObject.Breaks.With(stream.LangChain, "")
	default: // A string or an array may hold a chunk.
		f.Breaks = NotObject.Breaks.With(stream.LangChain, "drops the event")
		b.loseEvent(NotObject)
	}
	b.Report(f)
}

func (b *Builder) addDoneMarker() {
	reader, readsItself := b.decoder.(DoneReader)
	switch {
	case readsItself:
		reader.Done()
		if len(b.deltas) == 0 {
			b.emit(stream.Delta{Kind: stream.End})
		}
	case b.sawDoneMarker:
		b.Flag(terminatorRepeated, payload.Value{}, "[DONE] comes a second time")
		b.emit(stream.Delta{Kind: stream.End})
	case b.dialect == nil || b.dialect.Terminator == DoneMarker:
		b.Terminate(payload.Value{})
	default: // Gateways add it to other dialects, where it proves nothing.
		b.earlyDoneAt = b.event.Position
		b.emit(stream.Delta{Kind: stream.End})
	}
	b.sawDoneMarker = true
}

// checkAfter reports the current event, which follows one at which clients stop reading.
func (b *Builder) checkAfter(endAt stream.Position) {
	hasOwnFinding := func(d stream.Delta) bool { return d.Kind == stream.End || d.Kind == stream.Failure }
	if slices.ContainsFunc(b.deltas, hasOwnFinding) {
		return
	}
	after := " comes after the stream ended" + OnLine(endAt)
	end := Earlier(endAt, "the end of the stream")
	i := slices.IndexFunc(b.deltas, func(d stream.Delta) bool { return d.Kind != stream.Role })
	if i < 0 {
		b.FlagConflict(EventAfterEnd, payload.Value{}, "an event"+after, end)
		return
	}
	b.FlagRepairedConflict(DataAfterEnd, b.deltas[i].Source, b.deltas[i].Kind.String()+after, "read it, as no client would",
		end)
}
