package stream

import (
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file is the JSON of ssescope inspect. docs/inspect.md lists its fields, which programs rely on.

// MarshalJSON gives the object that ssescope inspect --format json prints. It holds no credential.
func (s Stream) MarshalJSON() ([]byte, error) { return marshalLeniently(s.object()) }

// MarshalJSONTo is [Stream.MarshalJSON] for version 2 of the JSON package, which then need not check the result again.
func (s Stream) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, s.object(), json.Deterministic(true))
}

// MarshalJSON gives the choice as it stands in the JSON of a stream.
func (c Choice) MarshalJSON() ([]byte, error) { return marshalLeniently(c.object()) }

// MarshalJSON gives the part as it stands in the JSON of a stream.
func (p Part) MarshalJSON() ([]byte, error) { return marshalLeniently(p.object()) }

// MarshalJSON gives the timing as it stands in the JSON of a stream.
func (t Timing) MarshalJSON() ([]byte, error) { return marshalLeniently(t.object()) }

// marshalLeniently allows for what a server may have sent: invalid UTF-8, which becomes U+FFFD, and a name twice.
func marshalLeniently[Object any](object Object) ([]byte, error) {
	return json.Marshal(object, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
		json.Deterministic(true))
}

type streamJSON struct {
	Source       string            `json:"source"`
	Line         int               `json:"line"`
	Stream       int               `json:"stream"`
	Dialect      textOrNull        `json:"dialect"`
	Provider     textOrNull        `json:"provider"`
	ProviderSign string            `json:"provider_sign,omitempty"`
	ID           textOrNull        `json:"id"`
	Model        textOrNull        `json:"model"`
	Created      JSON              `json:"created"`
	Streamed     bool              `json:"streamed"`
	Events       int               `json:"events"`
	Complete     bool              `json:"complete"`
	Status       Status            `json:"status"`
	Choices      []choiceJSON      `json:"choices"`
	Usage        *Usage            `json:"usage"`
	Error        *errorJSON        `json:"error"`
	Extensions   Members           `json:"extensions"`
	Fields       map[string]string `json:"fields"`
	Timing       *timingJSON       `json:"timing"`
	Repairs      []repairJSON      `json:"repairs"`
}

type choiceJSON struct {
	Index      int        `json:"index"`
	Content    string     `json:"content"`
	Reasoning  string     `json:"reasoning"`
	Refusal    string     `json:"refusal"`
	Finish     textOrNull `json:"finish_reason"`
	Outcome    Outcome    `json:"outcome,omitempty"`
	Calls      []*Call    `json:"tool_calls"`
	Signatures []string   `json:"signatures,omitempty"`
	Others     []string   `json:"other_output,omitempty"`
	Parts      []partJSON `json:"parts,omitempty"`
	Extensions Members    `json:"extensions,omitzero"`
}

type partJSON struct {
	Kind   PartKind `json:"kind"`
	Type   string   `json:"type,omitempty"`
	ID     string   `json:"id,omitempty"`
	CallID string   `json:"call_id,omitempty"`
	Name   string   `json:"name,omitempty"`
	Text   string   `json:"text,omitempty"`
	Raw    JSON     `json:"raw,omitzero"`
}

type errorJSON struct {
	Line    int        `json:"line"`
	Status  int        `json:"status,omitzero"`
	Message string     `json:"message"`
	Type    textOrNull `json:"type"`
	Code    textOrNull `json:"code"`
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
	Line     int      `json:"line"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Repair   string   `json:"repair"`
	Count    int      `json:"count"`
}

func (s *Stream) object() *streamJSON {
	object := &streamJSON{
		Source:       s.Source,
		Line:         s.Line,
		Stream:       s.Number,
		Dialect:      textOrNull(s.Dialect),
		Provider:     textOrNull(s.Provider),
		ProviderSign: s.ProviderSign,
		ID:           textOrNull(s.ID),
		Model:        textOrNull(s.Model),
		Created:      s.Created,
		Streamed:     !s.NonStreaming,
		Events:       s.Events,
		Complete:     s.Complete,
		Status:       s.Status,
		Usage:        s.Usage,
		Extensions:   s.Extensions,
		Fields:       s.Fields,
		Timing:       s.Timing.object(),
	}
	for _, c := range s.Choices {
		if c != nil {
			object.Choices = append(object.Choices, c.object())
		}
	}
	if e := s.Error; e != nil {
		object.Error = &errorJSON{e.Line, e.Status, e.Message, textOrNull(e.Type), textOrNull(e.Code)}
	}
	for _, f := range s.Findings {
		if f.Repair != "" {
			object.Repairs = append(object.Repairs,
				repairJSON{f.Line, f.Rule.String(), f.Severity, f.Message, f.Repair, f.Count})
		}
	}
	return object
}

func (c *Choice) object() choiceJSON {
	object := choiceJSON{
		Index:      c.Index,
		Content:    c.Content.String(),
		Reasoning:  c.Reasoning.String(),
		Refusal:    c.Refusal.String(),
		Finish:     textOrNull(c.Finish),
		Outcome:    c.Outcome,
		Signatures: c.Signatures,
		Others:     c.Others,
		Extensions: c.Extensions,
	}
	for _, call := range c.Calls {
		if call != nil {
			object.Calls = append(object.Calls, call)
		}
	}
	if c.hasUsualOrder() {
		return object
	}
	for _, p := range c.Parts {
		part := p.object()
		if c.Extensions.Get(p.Type) != nil { // It is printed there, and may be large.
			part.Raw = nil
		}
		object.Parts = append(object.Parts, part)
	}
	return object
}

// hasUsualOrder reports whether the parts are reasoning, text, a refusal and calls, in that order.
// The other members then say all that a list of the parts would.
func (c *Choice) hasUsualOrder() bool {
	usual := []PartKind{PartReasoning, PartText, PartRefusal, PartCall}
	reached := 0
	for _, p := range c.Parts {
		isOnlySignature := p.Kind == PartReasoning && p.Text == ""
		if isOnlySignature {
			continue
		}
		place := slices.Index(usual, p.Kind)
		if place < reached {
			return false
		}
		reached = place
	}
	return true
}

func (p *Part) object() partJSON {
	object := partJSON{Kind: p.Kind, Type: p.Type, ID: p.ID, CallID: p.CallID, Name: p.Name, Text: p.Text}
	if p.Kind == PartOther || p.Kind == PartResult {
		object.Raw = p.Raw
	}
	return object
}

func (t *Timing) object() *timingJSON {
	if t == nil {
		return nil
	}
	median, high := t.GapPercentiles()
	longest := t.LongestGap()
	object := &timingJSON{
		Headers:        milliseconds(t.Headers),
		FirstToken:     milliseconds(t.FirstToken()),
		FirstText:      milliseconds(t.FirstText()),
		GapMedian:      milliseconds(median),
		GapHigh:        milliseconds(high),
		GapLongest:     milliseconds(longest.Wait),
		GapLongestLine: longest.Line,
		Total:          milliseconds(t.Total),
		FromRequest:    t.FromRequest,
	}
	if t.TokensPerSecond > 0 {
		object.Speed = new(tenths(t.TokensPerSecond))
	}
	return object
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

// milliseconds is nil for a time that is not known.
func milliseconds(d time.Duration) *float64 {
	if d < 0 {
		return nil
	}
	return new(tenths(float64(d) / float64(time.Millisecond)))
}
