package stream

import (
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file reads back what json.go writes.

// UnmarshalJSON reads what [Stream.MarshalJSON] writes. That JSON is a stream's result and not its capture, so the
// stream has no exchange, no evidence and no ticks, and of its findings only the repairs.
func (s *Stream) UnmarshalJSON(text []byte) error { return readBack(text, s, (*streamJSON).value) }

// UnmarshalJSON reads what [Choice.MarshalJSON] writes.
func (c *Choice) UnmarshalJSON(text []byte) error { return readBack(text, c, (*choiceJSON).value) }

// UnmarshalJSON reads what [Part.MarshalJSON] writes.
func (p *Part) UnmarshalJSON(text []byte) error { return readBack(text, p, (*partJSON).value) }

// UnmarshalJSON reads what [Timing.MarshalJSON] writes.
func (t *Timing) UnmarshalJSON(text []byte) error { return readBack(text, t, (*timingJSON).value) }

// readBack reads an object, and stores the value that it stands for. Null leaves the value as it is.
func readBack[Object, Value any](text []byte, to *Value, convert func(*Object) *Value) error {
	var object *Object
	err := unmarshalLeniently(text, &object)
	if err == nil && object != nil {
		*to = *convert(object)
	}
	return err
}

func unmarshalLeniently[Object any](text []byte, object *Object) error {
	return json.Unmarshal(text, object, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (o *streamJSON) value() *Stream {
	s := &Stream{
		Source:       o.Source,
		Line:         o.Line,
		Number:       o.Stream,
		Dialect:      Dialect(o.Dialect),
		Provider:     string(o.Provider),
		ProviderSign: o.ProviderSign,
		ID:           string(o.ID),
		Model:        string(o.Model),
		Created:      o.Created,
		NonStreaming: !o.Streamed,
		Events:       o.Events,
		Complete:     o.Complete,
		Status:       o.Status,
		Usage:        o.Usage,
		Extensions:   o.Extensions,
		Fields:       o.Fields,
		Exchange:     new(Exchange),
	}
	for _, c := range o.Choices {
		s.Choices = append(s.Choices, c.value())
	}
	if o.Timing != nil {
		s.Timing = o.Timing.value()
	}
	if e := o.Error; e != nil {
		s.Error = &Error{Line: e.Line, Status: e.Status, Message: e.Message, Type: string(e.Type), Code: string(e.Code)}
	}
	for _, repair := range o.Repairs {
		rule := &Rule{ID: repair.Rule, Severity: repair.Severity}
		f := rule.At(Position{Line: repair.Line}, repair.Message)
		f.Repair = repair.Repair
		f.Count = repair.Count
		s.Findings = append(s.Findings, f)
	}
	s.Findings.SetOrigin(s)
	return s
}

func (o *choiceJSON) value() *Choice {
	c := &Choice{
		Index:      o.Index,
		Content:    textOf(o.Content),
		Reasoning:  textOf(o.Reasoning),
		Refusal:    textOf(o.Refusal),
		Finish:     string(o.Finish),
		Outcome:    o.Outcome,
		Calls:      slices.DeleteFunc(o.Calls, func(call *Call) bool { return call == nil }),
		Signatures: o.Signatures,
		Others:     o.Others,
		Extensions: o.Extensions,
	}
	for _, part := range o.Parts {
		c.Parts = append(c.Parts, *part.value())
	}
	if len(o.Parts) == 0 {
		c.Parts = c.usualParts()
	}
	return c
}

// usualParts returns the parts of a choice whose JSON lists none, because they came in the usual order.
func (c *Choice) usualParts() []Part {
	var parts []Part
	for _, part := range []Part{
		{Kind: PartReasoning, Text: c.Reasoning.String()},
		{Kind: PartText, Text: c.Content.String()},
		{Kind: PartRefusal, Text: c.Refusal.String()},
	} {
		if part.Text != "" {
			parts = append(parts, part)
		}
	}
	for _, call := range c.Calls {
		parts = append(parts, Part{Kind: PartCall, CallID: call.ID, Name: call.Name, Text: call.Arguments.String()})
	}
	return parts
}

func (o *partJSON) value() *Part {
	return &Part{Kind: o.Kind, Type: o.Type, ID: o.ID, CallID: o.CallID, Name: o.Name, Text: o.Text, Raw: o.Raw}
}

func (o *timingJSON) value() *Timing {
	t := &Timing{FromRequest: o.FromRequest, Headers: duration(o.Headers), Total: duration(o.Total), stored: o}
	if o.Speed != nil {
		t.TokensPerSecond = *o.Speed
	}
	return t
}

func duration(milliseconds *float64) time.Duration {
	if milliseconds == nil {
		return Unknown
	}
	return time.Duration(math.Round(*milliseconds * float64(time.Millisecond)))
}
