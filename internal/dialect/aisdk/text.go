package aisdk

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// readText takes the start, a delta or the end of a text or reasoning part.
func (d *decoder) readText(key partKey, action string, event payload.Value) {
	p := d.parts.Find(key)
	if action == "start" {
		p = d.openText(key, event)
	} else {
		d.checkTextOpen(p, key, event)
	}

	switch {
	case action == "delta":
		if p == nil || !p.IsOpen() {
			p = d.openText(key, event)
			p.Implicit = true
		}
		text := event.Get("delta").Or(event.Get("text")).Or(event.Get("textDelta"))
		if text.Kind() == payload.String {
			p.Append(text)
			d.SetTemplate(assemble.Template{Text: text})
		}
	case p == nil:
		return
	case action == "end":
		d.parts.End(d.Reply, p)
	}
	keepMetadata(p, event)
}

func (d *decoder) openText(key partKey, event payload.Value) *part {
	p := d.track(key, d.choice.Open(key.kind, string(key.kind), event))
	p.ID = key.id
	return p
}

func (d *decoder) checkTextOpen(p *part, key partKey, event payload.Value) {
	id := event.Get("id")
	switch {
	case p == nil || !p.IsOpen():
		d.flagNotOpen(key, id)
	case p.step != d.step && !d.Has(eventInvalid):
		message := event.Get("type").Str() + " names " + key.String() +
			", which finish-step has closed in versions before 7.0.79"
		f := d.Finding(partNotOpen, id, message)
		f.Severity = stream.SeverityWarning
		f.Breaks = throws(stream.AI5, stream.AI6)
		d.Report(f)
		p.step = d.step
	}
}

func (d *decoder) flagNotOpen(key partKey, id payload.Value) {
	if !d.Has(eventInvalid) { // After a rejected event, an id may simply be missing.
		d.beganInPart = d.beganInPart || d.parts.Len() == 0
		d.parts.Require(d.Reply, partNotOpen, key, id)
	}
}

// keepMetadata keeps what the model's provider needs back with a part, such as a signature.
func keepMetadata(p *part, event payload.Value) {
	for provider := range event.Get("providerMetadata").Children() {
		for _, name := range [...]string{"signature", "thoughtSignature", "reasoningEncryptedContent"} {
			p.Sign(provider.Get(name))
		}
		p.SetRaw(event)
	}
}
