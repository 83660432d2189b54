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

// OrNull makes "" null.
func OrNull[Text ~string](text Text) *Text {
	if text == "" {
		return nil
	}
	return &text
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

// StreamJSON writes the object of inspect --format json.
func StreamJSON(screen *term.Screen, s *stream.Stream) {
	JSON(screen, s)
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
	if speed := t.TokensPerSecond; speed > 0 {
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
