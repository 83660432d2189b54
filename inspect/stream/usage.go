package stream

import (
	"strconv"

	"github.com/go-json-experiment/json"
)

// A Count is a number of tokens as it was sent, even if negative or fractional.
type Count struct {
	Value float64
	Sent  bool
}

// String gives the number, or "null" if none was sent.
func (c Count) String() string {
	if !c.Sent {
		return "null"
	}
	return strconv.FormatFloat(c.Value, 'f', -1, 64)
}

// MarshalJSON gives the number, or null if none was sent.
func (c Count) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON reads a number, or null.
func (c *Count) UnmarshalJSON(text []byte) error {
	*c = Count{Sent: string(text) != "null"}
	return json.Unmarshal(text, &c.Value)
}

func (c Count) plus(other Count) Count { return Count{c.Value + other.Value, c.Sent || other.Sent} }

// Usage is a provider's report of tokens. No field is computed.
type Usage struct {
	Position   `json:"-"`
	Input      Count `json:"input_tokens"`
	Output     Count `json:"output_tokens"`
	Total      Count `json:"total_tokens"`
	Cached     Count `json:"cached_tokens"`
	CacheWrite Count `json:"cache_write_tokens"`
	Reasoning  Count `json:"reasoning_tokens"`
	Cost       Count `json:"cost,omitzero"` // in US dollars, where the provider reports it
	Raw        JSON  `json:"raw"`           // the report, with every detail

	ToolInput      Count    `json:"-"` // what Gemini's own tools fed the model, which only the total holds
	CacheWriteHour Count    `json:"-"` // the part of CacheWrite that is kept for an hour, which costs more
	InputDetails   []Detail `json:"-"` // the counts that have no field of their own, such as audio
	OutputDetails  []Detail `json:"-"`

	CacheOutsideInput      bool `json:"cache_outside_input,omitzero"`      // as Anthropic counts
	ReasoningOutsideOutput bool `json:"reasoning_outside_output,omitzero"` // as Gemini and xAI count
}

// A Detail is a named part of the input or output tokens.
type Detail struct {
	Name  string
	Count Count
}

// String gives the main counts, such as: 12 in, 5 out, 17 total.
func (u Usage) String() string {
	counts := u.Input.String() + " in, " + u.Output.String() + " out"
	if u.Total.Sent {
		counts += ", " + u.Total.String() + " total"
	}
	return counts
}

// AllInput returns the input with cached tokens, which makes providers comparable.
func (u *Usage) AllInput() Count {
	if u.CacheOutsideInput {
		return u.Input.plus(u.Cached).plus(u.CacheWrite)
	}
	return u.Input
}

// AllOutput returns the output with reasoning tokens, which makes providers comparable.
func (u *Usage) AllOutput() Count {
	if u.ReasoningOutsideOutput {
		return u.Output.plus(u.Reasoning)
	}
	return u.Output
}
