package assemble

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// Flag reports a fault at a value of the current event, or at the event if the
// value is absent. The caller may fill in the finding until its next call.
// A broken event has its finding already: what it lacks is no second fault.
func (b *Builder) Flag(rule *stream.Rule, v payload.Value, message string) *stream.Finding {
	if b.event.Broken {
		return &b.unheard
	}
	if first := b.Findings.Of(rule); first != nil {
		first.Count++
		return &b.unheard
	}
	f := b.FlagAt(rule, b.Locate(v), message)
	if b.event.HasPayload() {
		f.Excerpt = excerpt.Around(b.event.Data, v.Offset())
	}
	return f
}

// FlagAt reports a fault at a place that need not be in the current event.
func (b *Builder) FlagAt(rule *stream.Rule, where stream.Position, message string) *stream.Finding {
	before := len(b.Findings)
	if b.Findings.Add(rule.At(where, message)); len(b.Findings) == before {
		return &b.unheard
	}
	return &b.Findings[before]
}

// Locate returns the position of a value of the current event.
func (b *Builder) Locate(v payload.Value) stream.Position {
	e, offset := b.event, v.Offset()
	if e.OneLine || e.Pinned || offset < b.located.offset {
		return e.Locate(offset)
	}
	// Counting lines goes on from the last value, or one long event would take quadratic time.
	rest := stream.Event{Position: b.located.Position, Data: e.Data[b.located.offset:]}
	b.located = located{rest.Locate(offset - b.located.offset), offset}
	return b.located.Position
}

type located struct {
	stream.Position
	offset int
}

// Expect reports whether v is of the given kind, and flags it if it is present and of another.
func (b *Builder) Expect(v payload.Value, kind payload.Kind) bool {
	if v.Kind() == kind {
		return true
	}
	if v.NonNull() {
		b.Flag(MemberType, v, v.Path()+" is "+v.Kind().String()+", not "+kind.String())
	}
	return false
}

// Unknown notes an event that the dialect does not define.
func (b *Builder) Unknown(v payload.Value, what string) {
	b.Flag(EventUnknown, v, what+" is not one that "+string(b.Dialect)+" defines")
	b.Extensions.Add("unknown_events", b.event.JSON.Raw())
}

// CheckName holds the SSE event name against the payload's type.
func (b *Builder) CheckName(kind payload.Value, required bool) {
	switch e := b.event; {
	case e.Form != stream.Data || kind.Is(e.Name):
	case e.Name != "":
		b.Flag(eventName, kind, "the event is named "+excerpt.Quote(e.Name)+", but its type is "+excerpt.Quote(kind.Bytes()))
	case required:
		b.Flag(eventName, kind, `no "event:" line names this `+excerpt.Quote(kind.Bytes()))
	}
}

func (b *Builder) flagInvalidUTF8(e *stream.Event) {
	at := 0
	for at < len(e.Data) {
		r, size := utf8.DecodeRune(e.Data[at:])
		if r == utf8.RuneError && size == 1 {
			f := b.FlagAt(InvalidUTF8, e.Locate(at), fmt.Sprintf("the byte 0x%02x is not part of a UTF-8 character", e.Data[at]))
			f.Excerpt = excerpt.Around(e.Data, at)
			return
		}
		at += size
	}
}

func lineName(line int) string { return "line " + strconv.Itoa(line) }
