// Package textpath reads a stream of no known dialect whose user says where in each payload the text is.
// That is enough to join, time and compare the text, though not to tell whether the stream is whole.
package textpath

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// New returns a dialect in which a JSON path, such as $.answer or data.text, leads to the next piece of text.
func New(path string) (*assemble.Dialect, error) {
	steps, err := payload.ParsePath(path)
	if err != nil {
		return nil, err
	}
	return &assemble.Dialect{
		Name:       stream.SSE,
		Terminator: assemble.DoneMarker,
		Detect:     func(payload.Value) bool { return true },
		Place:      func(payload.Value) assemble.Place { return assemble.MayOpen },
		ID:         func(payload.Value) []byte { return nil },
		New:        func(r *assemble.Reply) assemble.Decoder { return &decoder{Reply: r, path: path, steps: steps} },
	}, nil
}

type decoder struct {
	*assemble.Reply
	path    string
	steps   []payload.Step
	matched bool
}

func (d *decoder) Decode(v payload.Value) {
	if provider.IsError(v) {
		d.Fail(v)
		return
	}
	if text := v.Follow(d.steps); text.Kind() == payload.String {
		d.matched = true
		d.Choice(0).AddText(stream.PartText, text.Name(), text)
	}
}

func (d *decoder) Close() {
	if !d.matched && d.Error == nil {
		start := stream.Position{Line: d.Line, Column: 1}
		d.FlagAt(assemble.DialectUnknown, start, "no payload has a string at the path "+d.path)
	}
}
