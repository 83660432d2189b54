package agui

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A span is anything that one event of a run starts and another ends. Spans may overlap.
type span struct {
	assemble.Block
	spanKey
	othersText []byte // of a message that is not the assistant's
	subagent   string // that started it; "" for the agent itself
}

func (s *span) isOpen() bool { return s != nil && s.IsOpen() }

type spanKey struct {
	kind  spanKind
	id    string
	scope string // for a step, its subagent, as each has step names of its own
}

func (k spanKey) String() string { return "the " + string(k.kind) + " " + excerpt.Quote(k.id) }

// A spanKind is what findings call a kind of span.
type spanKind string

const (
	messageSpan   spanKind = "message"
	callSpan      spanKind = "call"
	reasoningSpan spanKind = "reasoning message"
	phaseSpan     spanKind = "reasoning phase"
	stepSpan      spanKind = "step"
	subagentSpan  spanKind = "subagent"
)

// A family is the events of one kind of span. Their types are its name, an underscore and an action.
type family struct {
	kind    spanKind
	idField string
}

var families = map[string]family{
	"TEXT_MESSAGE":          {messageSpan, "messageId"},
	"TOOL_CALL":             {callSpan, "toolCallId"},
	"REASONING_MESSAGE":     {reasoningSpan, "messageId"},
	"THINKING_TEXT_MESSAGE": {reasoningSpan, "messageId"},
	"REASONING":             {phaseSpan, "messageId"},
	"THINKING":              {phaseSpan, "messageId"},
	"STEP":                  {stepSpan, "stepName"},
	"SUBAGENT":              {subagentSpan, "subagentRunId"},
}

func subagentOf(event payload.Value) string { return event.Get("subagentRunId").Str() }

// readSpanEvent takes an event that starts, continues or ends a span, and reports whether it is one.
func (d *decoder) readSpanEvent(eventType string, event payload.Value) bool {
	split := max(0, strings.LastIndexByte(eventType, '_'))
	f, isSpanEvent := families[eventType[:split]]
	if !isSpanEvent {
		return false
	}
	id := shape.Get(event, f.idField)
	key := spanKey{kind: f.kind, id: id.Str()}
	if f.kind == stepSpan {
		key.scope = subagentOf(event)
	}

	switch eventType[split+1:] {
	case "START", "STARTED":
		d.start(key, id, event)
	case "CONTENT", "ARGS":
		d.continued(key, id, event).append(event.Get("delta"))
	case "CHUNK":
		d.readChunk(key, id, event)
	default:
		d.end(key, id, event)
	}
	if f.kind == subagentSpan {
		d.choice.AddOther(eventType, event)
	}
	return true
}

func (d *decoder) start(key spanKey, id, event payload.Value) *span {
	earlier := d.spans.Find(key)
	if earlier.isOpen() {
		d.flagSpan(alreadyOpen, id, key.String()+" starts again while it is open", earlier.StartedAt, "its start")
		return earlier
	}
	if key.kind == subagentSpan {
		d.checkNewSubagent(earlier, event)
	} else if earlier != nil {
		d.checkSubagent(earlier, event)
	}

	s := &span{spanKey: key, subagent: subagentOf(event)}
	s.Part = d.openPart(key, event)
	if key.kind == callSpan && s.subagent == "" && s.ID != "" {
		// A call belongs to whoever started its message.
		if parent := d.spans.Find(spanKey{kind: messageSpan, id: s.ID}); parent != nil {
			s.subagent = parent.subagent
		}
	}
	return d.spans.Start(d.Reply, key, s)
}

func (d *decoder) openPart(key spanKey, event payload.Value) *assemble.Part {
	var part *assemble.Part
	role := event.Get("role")
	switch {
	case key.kind == callSpan:
		part = d.choice.OpenCall("function", event, key.id, shape.Get(event, "toolCallName").Str())
		part.ID = shape.Get(event, "parentMessageId").Str()
		return part
	case key.kind == stepSpan:
		part = d.choice.Open(stream.PartStep, "step", event)
		part.Name = key.id
		return part
	case key.kind == reasoningSpan:
		part = d.choice.Open(stream.PartReasoning, "reasoning", event)
	case key.kind != messageSpan:
		return nil
	case role.Is("user"), role.Is("system"), role.Is("developer"):
		part = d.choice.Open(stream.PartOther, role.Str()+othersMessage, event)
	default:
		part = d.choice.Open(stream.PartText, "text", event)
	}
	part.ID = key.id
	return part
}

// othersMessage follows the role in the type of a message that is not the assistant's, and so is not its answer.
const othersMessage = " message"

func (s *span) append(text payload.Value) {
	switch {
	case text.Kind() != payload.String:
	case s.Kind == stream.PartOther:
		s.othersText = text.AppendText(s.othersText)
		s.Touch(text)
	default:
		s.Append(text)
	}
}

// continued returns the span that an event adds to. If that is not open, it reports so and opens it.
func (d *decoder) continued(key spanKey, id, event payload.Value) *span {
	s := d.spans.Find(key)
	if d.checkOpen(s, key, id, event) {
		return s
	}
	if s != nil && key.kind == callSpan { // More arguments make no second call.
		d.spans.Reopen(s)
	} else {
		s = d.start(key, id, event)
	}
	s.Implicit = true
	return s
}

func (d *decoder) end(key spanKey, id, event payload.Value) {
	s := d.spans.Find(key)
	if d.checkOpen(s, key, id, event) {
		d.spans.End(d.Reply, s)
		if key.kind == stepSpan {
			s.End = s.EndedAt
		}
	}
}

func (d *decoder) checkOpen(s *span, key spanKey, id, event payload.Value) bool {
	if s.isOpen() {
		d.checkSubagent(s, event)
		return true
	}
	if !d.Has(eventInvalid) { // After a rejected event, an id may simply be missing.
		d.spans.Require(d.Reply, notOpen, key, id)
	}
	return false
}

// flagSpan reports a fault, and the earlier event that it conflicts with.
func (d *decoder) flagSpan(rule *stream.Rule, id payload.Value, message string, earlier stream.Position, what string) {
	d.FlagConflict(rule, id, message+" ("+what+" is"+assemble.OnLine(earlier)+")", assemble.Earlier(earlier, what))
}

func (d *decoder) checkAllEnded(finish payload.Value) {
	if d.Has(eventInvalid) {
		return
	}
	for key, s := range d.spans.Unended() {
		message := "the run finishes while " + key.String() + " is open"
		d.flagSpan(leftOpen, finish.Get("type"), message, s.StartedAt, "its start")
	}
}

func (d *decoder) checkSubagent(s *span, event payload.Value) {
	subagent := subagentOf(event)
	if subagent == "" || subagent == s.subagent {
		return
	}
	message := "the subagent " + excerpt.Quote(subagent) + " adds to " + s.spanKey.String() + ", which is not its own"
	d.flagSpan(subagentWrong, event.Get("subagentRunId"), message, s.StartedAt, "its start")
}

func (d *decoder) checkNewSubagent(earlier *span, event payload.Value) {
	if earlier != nil {
		message := earlier.spanKey.String() + " is used again"
		d.flagSpan(subagentWrong, event.Get("subagentRunId"), message, earlier.EndedAt, "its end")
	}
	parent := event.Get("parentSubagentRunId")
	if parent.NonEmpty() && d.spans.Find(spanKey{kind: subagentSpan, id: parent.Str()}) == nil {
		d.Flag(subagentWrong, parent, "the parent subagent "+excerpt.Quote(parent.Bytes())+" never started")
	}
}
