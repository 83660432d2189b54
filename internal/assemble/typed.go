package assemble

import (
	"cmp"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// This file has what the dialects share whose events each have a type, and whose streams have an opening event.

// TypeField returns the field that holds the current event's type, as the declaration names it.
func (r *Reply) TypeField() payload.Value { return r.dialect.Fields.Root().Tag(r.event.JSON) }

// EventType names the current event in a message.
func (r *Reply) EventType() string { return cmp.Or(r.TypeField().Str(), r.event.Name, "an event") }

// ReadType returns the current event's type or, if it has none, its SSE name. It reports if the two differ.
func (r *Reply) ReadType() []byte {
	e := r.event
	field := r.TypeField()
	switch {
	case !field.NonNull() && e.Name != "" && !provider.IsError(e.JSON):
		r.FlagRepaired(TypeMissing, e.JSON, "the payload has no type", "went by the event's name")
		return []byte(e.Name)
	case e.Form != stream.Data || field.Is(e.Name):
	case e.Name != "":
		r.Flag(eventName, field,
			"the event is named "+excerpt.Quote(e.Name)+", but its type is "+excerpt.Quote(field.Bytes()))
	case r.dialect.NeedsEventNames:
		r.Flag(eventName, field, `no "event:" line names this `+excerpt.Quote(field.Bytes()))
	}
	return field.Bytes()
}

// OtherEvent takes the current event if the decoder does not know its type. It may be an error.
func (r *Reply) OtherEvent() {
	if provider.IsError(r.event.JSON) {
		r.Fail(r.event.JSON)
		return
	}
	field := r.TypeField()
	r.UnknownEvent(field, "the event type "+excerpt.Quote(field.Bytes()))
}

// UnknownEvent notes an event that the dialect does not define, and keeps it among the extensions.
func (r *Reply) UnknownEvent(v payload.Value, what string) {
	r.Flag(EventUnknown, v, what+" is not one that "+string(r.Dialect)+" defines")
	r.KeepEvent("unknown_events")
}

// KeepEvent adds the current event to a list among the extensions, unless it is not JSON.
func (r *Reply) KeepEvent(list string) {
	if !r.event.Broken {
		r.Vendor.AddItem(list, r.event.JSON)
	}
}

// Begin records the dialect's opening event, at v, with the id that it gives the stream.
// It reports whether that begins a second attempt at the answer, of which the decoder must then forget the first.
func (r *Reply) Begin(v, id payload.Value) (isRetry bool) {
	opening := r.dialect.Opening
	followsOutput := r.hasOutput && !r.ModelStopped()
	isRetry = followsOutput && r.opened
	if isRetry {
		r.Restart(v, "a second "+opening.Name+" follows the output so far")
		r.AcceptID(id)
	} else if followsOutput {
		r.Flag(opening.Missing, v, "output comes before "+opening.Name)
	}
	r.SawOpening()
	return isRetry
}

// An Opening is the event that each stream of a dialect begins with.
type Opening struct {
	Name    string
	Missing *stream.Rule // for a stream without it
}

// ErrorTemplate returns a [Dialect.ErrorEvent] from an event's text, in which %s stands for the message as JSON.
func ErrorTemplate(event string) func(message string) []byte {
	return func(message string) []byte { return fmt.Appendf(nil, event, payload.Quote(message)) }
}
