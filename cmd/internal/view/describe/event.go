package describe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/redact"
)

const maxEventText = 200

// An Event is what the views keep of a [stream.Event], without credentials.
type Event struct {
	stream.Position
	At         time.Duration // on the clock of its exchange; 0 if unknown
	HasPayload bool
	Additions  []Addition

	remark view.Text // what it is, where its additions do not say
}

// An Addition is one thing that an event added.
type Addition struct {
	Kind   stream.DeltaKind
	Choice int
	Text   string

	part    partKey // the part that it added to
	shown   string  // stands in for Text: a usage report in words, or a step's name
	arrival int     // the call's place in the order in which calls began
	call    *stream.Call
	choice  *stream.Choice
}

// A partKey is the same for a part while it grows and when it is final.
type partKey struct {
	stream.Position
	kind stream.PartKind
	id   string
}

func keyOf(part *stream.Part) partKey { return partKey{part.Position, part.Kind, part.ID} }

// Call returns the call's position in its choice. It can change until the
// stream is final, because a server may begin its second call before its first.
func (a Addition) Call() int {
	if a.call == nil {
		return a.arrival
	}
	calls := a.choice.Calls
	if a.arrival < len(calls) && calls[a.arrival] == a.call {
		return a.arrival
	}
	if position := slices.Index(calls, a.call); position >= 0 {
		return position
	}
	return a.arrival
}

// NewEvent keeps what is needed of an event.
func NewEvent(s *stream.Stream, e *stream.Event) *Event {
	event := &Event{Position: e.Position, At: e.At, HasPayload: e.HasPayload(), remark: remark(s, e)}
	for _, delta := range e.Deltas {
		added := Addition{Kind: delta.Kind, Choice: delta.Choice, arrival: delta.Call}
		added.Text = redact.Delta(s, delta)
		if delta.Part != nil {
			added.part = keyOf(delta.Part)
		}
		if delta.Kind.IsCall() {
			added.choice, added.call = findCall(s, delta)
		}
		if delta.Kind == stream.UsageReport {
			added.shown = words.Usage(s.Usage)
		} else if delta.Kind == stream.Step && delta.Part != nil {
			added.shown = delta.Part.Name
		}
		event.Additions = append(event.Additions, added)
	}
	return event
}

func findCall(s *stream.Stream, delta stream.Delta) (*stream.Choice, *stream.Call) {
	for _, choice := range s.Choices {
		if choice.Index == delta.Choice && delta.Call < len(choice.Calls) {
			return choice, choice.Calls[delta.Call]
		}
	}
	return nil, nil
}

// Data returns an event's data without credentials. A line that is no payload may be a header of a transcript.
func Data(s *stream.Stream, e *stream.Event) string {
	data := redact.Data(s, e, dialect.Protocols)
	if !e.HasPayload() {
		return new(redact.Secrets).Field(e.Name, data)
	}
	return data
}

// FieldName returns the name of a line that parsers ignore, without credentials.
func FieldName(e *stream.Event) string { return redact.Secrets(nil).Text(e.Name) }

func remark(s *stream.Stream, e *stream.Event) view.Text {
	short := func(text string) string { return excerpt.Shorten(text, maxEventText) }
	switch {
	case e.Broken && len(e.Data) == 0:
		return view.Data("cannot be read").In(view.Bad)
	case e.Broken:
		return view.Data("not JSON: " + short(Data(s, e))).In(view.Bad)
	case len(e.Deltas) > 0:
		return nil
	case e.Form == stream.Blank:
		return view.Data("lines with no data").In(view.Faint)
	case e.Form == stream.Comment:
		return view.Data("comment " + short(Data(s, e))).In(view.Faint)
	case e.Form == stream.Field:
		return view.Data("ignored line " + short(FieldName(e)) + ": " + short(Data(s, e))).In(view.Warning)
	case s.Dialect == stream.SSE:
		return view.Join(" ", view.Data(short(e.Name)).In(view.Call), view.Data(short(Data(s, e))))
	case dialect.EventType(s.Dialect, e.JSON) != "":
		return view.Data(short(dialect.EventType(s.Dialect, e.JSON))).In(view.Faint)
	case e.Name != "":
		return view.Data(short(e.Name)).In(view.Faint)
	default:
		return view.Data("nothing new").In(view.Faint)
	}
}

// Summary says what the event added to a stream.
func (e *Event) Summary(s *stream.Stream) view.Text {
	texts := make([]view.Text, 0, 4) // so small a slice stays on the stack
	choice := -1                     // the one that was named last
	for _, added := range e.Additions {
		needsChoice := added.Kind <= stream.Finish && (len(s.Choices) > 1 || added.Choice != 0)
		if needsChoice && added.Choice != choice {
			choice = added.Choice
			texts = append(texts, view.Data(fmt.Sprintf("choice %d", choice)).In(view.Faint))
		}
		text := words.Added(added.Kind, added.Call(), cmp.Or(added.shown, added.Text))
		texts = append(texts, view.Text{{Text: text, Data: true, Tone: view.DeltaTone(added.Kind)}})
	}
	return view.Join("  ", append(texts, e.remark)...)
}

// TouchesCall reports whether the event's summary has a call's number in it.
func (e *Event) TouchesCall() bool {
	return slices.ContainsFunc(e.Additions, func(added Addition) bool { return added.Kind.IsCall() })
}

// output returns how many bytes of the model's output the event added, and of what kind.
func (e *Event) output() (size int, tone view.Tone) {
	tone = view.Protocol
	for _, added := range e.Additions {
		if added.Kind.IsOutput() {
			size += len(added.Text)
			tone = view.DeltaTone(added.Kind)
		}
	}
	return size, tone
}
