package inspectcmd

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxHeld bounds the events that wait for a call's final number.
const maxHeld = 10_000

// Events lists each event with its place and what it added.
//
// A call's number is not certain until its stream is final. So unless the
// input is live, an event of a call is held until then, and so are those after it.
type Events struct {
	Screen  *term.Screen
	AsJSON  bool
	Raw     bool // also the payload
	Live    bool
	Follows bool // something has been written before

	held    []entry
	current *stream.Stream // whose title was written last
	open    map[*stream.Stream]*openStream
}

type openStream struct {
	lastArrival time.Duration
	calls       []listedCall
}

// A listedCall is the event that began a call, and the position that it was listed with.
type listedCall struct {
	describe.Addition
	listed int
}

// An entry is an event to list, or the end of a stream.
type entry struct {
	stream *stream.Stream
	*describe.Event
	gap    time.Duration
	data   string // only where it is shown
	isJSON bool
	form   stream.Form
	name   string
	lastID string
}

// Event lists one event.
func (v *Events) Event(s *stream.Stream, e *stream.Event) {
	if e.Form == stream.Blank {
		return
	}
	next := entry{
		stream: s,
		Event:  describe.NewEvent(s, e),
		gap:    v.gap(s, e),
		form:   e.Form,
		name:   e.Name,
		lastID: e.LastID,
	}
	if v.AsJSON || v.Raw {
		next.data = describe.Data(s, e)
		next.isJSON = e.JSON.Exists() && !e.Broken
	}
	if e.Form == stream.Field {
		next.name = describe.FieldName(e)
	}
	v.held = append(v.held, next)
	v.release()
}

// Stream writes how a stream ended.
func (v *Events) Stream(s *stream.Stream) {
	v.held = append(v.held, entry{stream: s})
	v.release()
}

func (v *Events) stateOf(s *stream.Stream) *openStream {
	if v.open == nil {
		v.open = map[*stream.Stream]*openStream{}
	}
	if v.open[s] == nil {
		v.open[s] = &openStream{lastArrival: s.Exchange.Sent}
	}
	return v.open[s]
}

// gap returns the wait before an event: since the one before, or for the first since the request.
func (v *Events) gap(s *stream.Stream, e *stream.Event) time.Duration {
	state := v.stateOf(s)
	last := state.lastArrival
	if e.HasPayload() {
		state.lastArrival = e.At
	}
	if last == 0 || e.At == 0 {
		return stream.Unknown
	}
	return e.At - last
}

// release writes the entries that need not wait.
func (v *Events) release() {
	for len(v.held) > 0 {
		first := v.held[0]
		isUncertain := first.Event != nil && first.stream.Status == "" && first.TouchesCall()
		if isUncertain && !v.Live && len(v.held) < maxHeld {
			return
		}
		if len(v.held) == 1 {
			v.held = v.held[:0] // keeps the capacity
		} else {
			v.held = v.held[1:]
		}
		switch {
		case first.Event == nil:
			v.writeEnd(first.stream)
		case v.AsJSON:
			view.JSON(v.Screen, first.object())
		default:
			v.writeEvent(first)
		}
	}
}

func (v *Events) draw(blocks ...view.Block) {
	v.Screen.Fail(terminal.Draw(v.Screen, view.Of(blocks...)))
}

func (v *Events) switchTo(s *stream.Stream) {
	if v.current == s {
		return
	}
	if v.Follows {
		v.Screen.Println()
	}
	v.current = s
	v.Follows = true
	v.draw(describe.Header(s))
}

func (v *Events) writeEvent(e entry) {
	v.switchTo(e.stream)
	for _, added := range e.Additions {
		if added.Kind == stream.CallOpen {
			state := v.stateOf(e.stream)
			state.calls = append(state.calls, listedCall{added, added.Call()})
		}
	}

	label := e.label()
	row := view.Row{Label: label, Text: e.Summary(e.stream)}
	switch {
	case !v.Raw || !e.HasPayload:
	case e.isJSON && v.Screen.Terminal:
		row.Blocks = []view.Block{view.Code{Text: e.data, JSON: true}}
	default:
		row.Blocks = []view.Block{view.Code{Text: term.Line(e.data)}}
	}
	v.draw(view.Rows{Rows: []view.Row{row}, LabelWidth: len(label) + 2, FaintLabels: true})
}

// label gives an event's place and, where times are known, the wait before it.
func (e entry) label() string {
	var label string
	switch {
	case e.Binary:
		label = fmt.Sprintf("%5s  byte %-7d", fmt.Sprint("#", e.Line), e.Column-1)
	case e.Position.Event == 0:
		label = fmt.Sprintf("%5d", e.Line)
	case e.HasPayload:
		label = fmt.Sprintf("%5s", fmt.Sprint("#", e.Position.Event))
	default:
		label = fmt.Sprintf("%5s", "") // A comment has no number.
	}
	if e.At == 0 {
		return label
	}
	wait := ""
	if e.gap > 0 {
		wait = "+" + words.Duration(e.gap)
	}
	return fmt.Sprintf("%s  %9s", label, wait)
}

func (v *Events) writeEnd(s *stream.Stream) {
	state := v.stateOf(s)
	delete(v.open, s)
	if v.AsJSON {
		return
	}
	v.switchTo(s)
	for _, call := range state.calls {
		if call.Call() != call.listed {
			text := view.Wordsf("call %d above is call %d of the message", call.listed+1, call.Call()+1)
			v.draw(view.Paragraph{Text: text.In(view.Warning)})
		}
	}
	v.draw(describe.Status(s))
}

type eventJSON struct {
	Source  string      `json:"source"`
	Stream  int         `json:"stream"`
	Line    int         `json:"line"`
	Number  int         `json:"event_number,omitzero"`
	Offset  *int        `json:"offset,omitzero"`
	Event   string      `json:"event,omitempty"`
	Data    *string     `json:"data,omitzero"`
	ID      *string     `json:"id,omitzero"`
	Comment *string     `json:"comment,omitzero"`
	Field   *string     `json:"field,omitzero"`
	Value   *string     `json:"value,omitzero"`
	Gap     *float64    `json:"gap_ms,omitzero"`
	Added   []addedJSON `json:"added,omitempty"`
}

type addedJSON struct {
	Kind   string `json:"kind"`
	Choice int    `json:"choice"`
	Call   *int   `json:"call,omitzero"`
	Text   string `json:"text"`
}

func (e entry) object() *eventJSON {
	object := &eventJSON{
		Source: e.stream.Source,
		Stream: e.stream.Number,
		Line:   e.Line,
		Number: e.Position.Event,
		Gap:    view.Milliseconds(e.gap),
	}
	if e.Binary {
		object.Offset = new(e.Column - 1)
	}
	switch {
	case e.HasPayload:
		object.Event = cmp.Or(e.name, "message")
		object.Data = &e.data
		object.ID = &e.lastID
	case e.form == stream.Comment:
		object.Comment = &e.data
	default:
		object.Field = &e.name
		object.Value = &e.data
	}
	for _, added := range e.Additions {
		addition := addedJSON{Kind: added.Kind.String(), Choice: added.Choice, Text: added.Text}
		if added.Kind.IsCall() {
			addition.Call = new(added.Call())
		}
		object.Added = append(object.Added, addition)
	}
	return object
}
