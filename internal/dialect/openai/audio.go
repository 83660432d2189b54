// Package openai reads what OpenAI's two dialects, and those that follow them, have in common.
package openai

import (
	"encoding/base64"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// Audio joins a spoken answer. The zero value is empty.
type Audio struct {
	// Members holds what was sent besides the sound and its transcript, such as an id.
	Members payload.Members

	data       []byte
	transcript []byte
}

// AddData appends a piece of sound. Each piece is base64 by itself, so their texts cannot simply be joined.
func (a *Audio) AddData(v payload.Value) {
	joined, err := base64.StdEncoding.AppendDecode(a.data, v.Bytes())
	if err != nil {
		a.Members.Add("undecodable_data", v.Raw())
		return
	}
	a.data = joined
}

// AddTranscript appends a piece of the transcript.
func (a *Audio) AddTranscript(v payload.Value) { a.transcript = append(a.transcript, v.Bytes()...) }

// Finish gives a part the transcript as its text, and returns the whole answer as an object.
func (a *Audio) Finish(p *assemble.Part) payload.JSON {
	p.Text = string(a.transcript)
	p.ID = a.Members.Get("id").Value().Str()
	a.Members.Set("transcript", payload.Quote(a.transcript))
	a.Members.SetText("data", base64.StdEncoding.EncodeToString(a.data))
	return a.Members.JSON()
}
