// Package render shows streams, comparisons, totals and rules, as text and as JSON.
package render

import (
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// JSON writes one value: on one line for a program, and indented and coloured on a terminal.
// An error in writing stays with the screen.
func JSON[Value any](screen *term.Screen, value Value) {
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if screen.Terminal || screen.Colour {
		text, _ := json.Marshal(value, lenient)
		screen.WriteString(screen.IndentJSON(text))
	} else {
		json.MarshalWrite(screen, value, lenient)
	}
	screen.WriteByte('\n')
}

// Raw is JSON text as a value to write.
func Raw(text payload.JSON) jsontext.Value {
	if len(text) == 0 {
		return nil
	}
	return jsontext.Value(text)
}

// members writes an object without first joining it, as one member can be an image of many megabytes.
type members struct{ *payload.Members }

func (m members) MarshalJSONTo(encoder *jsontext.Encoder) error {
	encoder.WriteToken(jsontext.BeginObject)
	for name, value := range m.All() {
		encoder.WriteToken(jsontext.String(name))
		if encoder.WriteValue(jsontext.Value(value)) != nil {
			encoder.WriteToken(jsontext.String(string(value)))
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

func (m members) IsZero() bool { return m.Len() == 0 }

// OrNull makes "" null.
func OrNull[Text ~string](text Text) *Text {
	if text == "" {
		return nil
	}
	return &text
}

type streamJSON struct {
	Source       string          `json:"source"`
	Line         int             `json:"line"`
	Stream       int             `json:"stream"`
	Dialect      *stream.Dialect `json:"dialect"`
	Provider     *string         `json:"provider"`
	ProviderSign string          `json:"provider_sign,omitempty"`
	ID           *string         `json:"id"`
	Model        *string         `json:"model"`
	Created      jsontext.Value  `json:"created"`
	Streamed     bool            `json:"streamed"`
	Events       int             `json:"events"`
	Complete     bool            `json:"complete"`
	Choices      []choiceJSON    `json:"choices"`
	Usage        *usageJSON      `json:"usage"`
	Error        *errorJSON      `json:"error"`
	Extensions   members         `json:"extensions"`
	Timing       *timingJSON     `json:"timing"`
	Repairs      []repairJSON    `json:"repairs"`
}

type choiceJSON struct {
	Index      int        `json:"index"`
	Content    string     `json:"content"`
	Reasoning  string     `json:"reasoning"`
	Refusal    string     `json:"refusal"`
	Finish     *string    `json:"finish_reason"`
	Calls      []callJSON `json:"tool_calls"`
	Signatures []string   `json:"signatures,omitempty"`
	Others     []string   `json:"other_output,omitempty"`
	Extensions members    `json:"extensions,omitzero"`
}

type callJSON struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Arguments  string  `json:"arguments"`
	Type       string  `json:"type,omitempty"`
	Extensions members `json:"extensions,omitzero"`
}

type usageJSON struct {
	Input      stream.Count   `json:"input_tokens"`
	Output     stream.Count   `json:"output_tokens"`
	Total      stream.Count   `json:"total_tokens"`
	Cached     stream.Count   `json:"cached_tokens"`
	CacheWrite stream.Count   `json:"cache_write_tokens"`
	Reasoning  stream.Count   `json:"reasoning_tokens"`
	Raw        jsontext.Value `json:"raw"`
}

type errorJSON struct {
	Line    int     `json:"line"`
	Status  int     `json:"status,omitzero"`
	Message string  `json:"message"`
	Type    *string `json:"type"`
	Code    *string `json:"code"`
}

type timingJSON struct {
	Headers        *float64 `json:"headers_ms"`
	FirstToken     *float64 `json:"ttft_ms"`
	FirstText      *float64 `json:"first_text_ms"`
	GapMedian      *float64 `json:"gap_p50_ms"`
	GapHigh        *float64 `json:"gap_p95_ms"`
	GapLongest     *float64 `json:"gap_max_ms"`
	GapLongestLine int      `json:"gap_max_line,omitzero"`
	Total          *float64 `json:"total_ms"`
	FromRequest    bool     `json:"from_request"`
	Speed          *float64 `json:"tokens_per_second"`
}

type repairJSON struct {
	Line     int             `json:"line"`
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"`
	Message  string          `json:"message"`
	Repair   string          `json:"repair"`
	Count    int             `json:"count"`
}

// StreamJSON writes the object of inspect --format json.
func StreamJSON(screen *term.Screen, s *stream.Stream) {
	object := streamJSON{Source: s.Source, Line: s.Line, Stream: s.Number, Dialect: OrNull(s.Dialect), Provider: OrNull(s.Provider),
		ProviderSign: s.ProviderSign, ID: OrNull(s.ID), Model: OrNull(s.Model), Created: Raw(s.Created), Streamed: !s.Whole, Events: s.Events,
		Complete: s.Complete, Extensions: members{&s.Extensions}, Timing: timingOf(s)}
	for _, c := range s.Choices {
		choice := choiceJSON{c.Index, c.Content.String(), c.Reasoning.String(), c.Refusal.String(), OrNull(c.Finish),
			make([]callJSON, len(c.Calls)), c.Signatures, c.Others, members{&c.Extensions}}
		for i, call := range c.Calls {
			choice.Calls[i] = callJSON{call.ID, call.Name, call.Arguments.String(), call.Type, members{&call.Extensions}}
		}
		object.Choices = append(object.Choices, choice)
	}
	if u := s.Usage; u != nil {
		object.Usage = &usageJSON{u.Input, u.Output, u.Total, u.Cached, u.CacheWrite, u.Reasoning, Raw(u.Raw)}
	}
	if e := s.Error; e != nil {
		object.Error = &errorJSON{e.Line, e.Status, e.Message, OrNull(e.Type), OrNull(e.Code)}
	}
	for _, f := range s.Findings {
		if f.Repair != "" {
			object.Repairs = append(object.Repairs, repairJSON{f.Line, f.Rule.ID, f.Severity, f.Message, f.Repair, f.Count})
		}
	}
	JSON(screen, &object)
}

func timingOf(s *stream.Stream) *timingJSON {
	t := s.Timing
	if t == nil {
		return nil
	}
	median, high := t.GapPercentiles()
	longest := t.LongestGap()
	object := &timingJSON{milliseconds(t.Headers), milliseconds(t.FirstToken()), milliseconds(t.FirstText()), milliseconds(median),
		milliseconds(high), milliseconds(longest.Wait), longest.Line, milliseconds(t.Total), t.FromRequest, nil}
	if speed, ok := s.TokensPerSecond(); ok {
		object.Speed = new(tenths(speed))
	}
	return object
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

func milliseconds(d time.Duration) *float64 {
	if d < 0 {
		return nil
	}
	return new(tenths(float64(d) / float64(time.Millisecond)))
}

type eventJSON struct {
	Source  string      `json:"source"`
	Stream  int         `json:"stream"`
	Line    int         `json:"line"`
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

func eventObject(s *stream.Stream, e *stream.Event, gap time.Duration) *eventJSON {
	object := &eventJSON{Source: s.Source, Stream: s.Number, Line: e.Line, Gap: milliseconds(gap)}
	switch data := dataOf(s, e); {
	case e.HasPayload():
		if object.Event, object.Data, object.ID = e.Name, &data, &e.LastID; e.Name == "" {
			object.Event = "message"
		}
	case e.Form == stream.Comment:
		object.Comment = &data
	default:
		object.Field, object.Value = new(redact.Secrets(nil).Text(e.Name)), &data
	}
	for _, d := range e.Deltas {
		added := addedJSON{Kind: d.Kind.String(), Choice: d.Choice, Text: redact.Of(s, string(d.Text))}
		if d.Kind.IsCall() {
			added.Call = &d.Call
		}
		object.Added = append(object.Added, added)
	}
	return object
}

// dataOf returns an event's data. A line that is no payload may be a header of a transcript.
func dataOf(s *stream.Stream, e *stream.Event) string {
	data := redact.Data(s, e)
	if !e.HasPayload() {
		return new(redact.Secrets).Field(e.Name, data)
	}
	return data
}
