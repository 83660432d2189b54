package stream

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

type findingJSON struct {
	Source   string            `json:"source"`
	Line     int               `json:"line"`
	Column   int               `json:"column"`
	Stream   int               `json:"stream"`
	ID       textOrNull        `json:"id"`
	Model    textOrNull        `json:"model"`
	Fields   map[string]string `json:"fields"`
	Rule     string            `json:"rule"`
	Severity Severity          `json:"severity"`
	Message  string            `json:"message"`
	Advice   string            `json:"advice"`
	Count    int               `json:"count"`
	Repair   textOrNull        `json:"repair"`
	Breaks   []Client          `json:"breaks"`
	Effects  textOrNull        `json:"effects"`
	Blame    Blame             `json:"blame"`
	Related  []relatedJSON     `json:"related"`
}

type relatedJSON struct {
	Source  string `json:"source"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// textOrNull is a string that is written as null when it is empty.
type textOrNull string

func (t textOrNull) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if t == "" {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.String(string(t)))
}

// MarshalJSON gives the object that "ssescope validate --format json" prints.
func (f Finding) MarshalJSON() ([]byte, error) {
	object := findingJSON{
		Source:   f.Origin.Source,
		Line:     f.Line,
		Column:   f.Column,
		Stream:   f.Origin.Stream,
		ID:       textOrNull(f.Origin.ID),
		Model:    textOrNull(f.Origin.Model),
		Fields:   f.Origin.Fields,
		Rule:     f.Rule.String(),
		Severity: f.Severity,
		Message:  f.Message,
		Count:    f.Count,
		Repair:   textOrNull(f.Repair),
		Breaks:   f.Breaks.Clients(),
		Effects:  textOrNull(f.Breaks.String()),
		Blame:    f.Blame,
	}
	if f.Rule != nil {
		object.Advice = f.Rule.Advice
	}
	for _, place := range f.Related {
		source := cmp.Or(place.Source, f.Origin.Source)
		related := relatedJSON{Source: source, Line: place.Line, Column: place.Column, Message: place.Message}
		object.Related = append(object.Related, related)
	}
	return marshalLeniently(object)
}

// UnmarshalJSON reads what [Finding.MarshalJSON] writes. The finding gets a rule of its own, with the id and the
// advice, so compare rules by their ids.
func (f *Finding) UnmarshalJSON(text []byte) error { return readBack(text, f, (*findingJSON).value) }

func (o *findingJSON) value() *Finding {
	f := &Finding{
		Position: Position{Line: o.Line, Column: o.Column},
		Rule:     &Rule{ID: o.Rule, Severity: o.Severity, Blame: o.Blame, Advice: o.Advice},
		Severity: o.Severity,
		Blame:    o.Blame,
		Message:  o.Message,
		Repair:   string(o.Repair),
		Breaks:   parseBreaks(string(o.Effects)),
		Count:    o.Count,
		Origin:   Origin{Source: o.Source, Stream: o.Stream, ID: string(o.ID), Model: string(o.Model), Fields: o.Fields},
	}
	for _, place := range o.Related {
		at := Position{Line: place.Line, Column: place.Column}
		f.Related = append(f.Related, Related{Position: at, Source: place.Source, Message: place.Message})
	}
	return f
}
