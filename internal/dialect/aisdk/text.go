package aisdk

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A textKey names a text or reasoning part. The two kinds may use the same ids.
type textKey struct {
	kind stream.PartKind
	id   string
}

// readText takes the start, a delta or the end of a text or reasoning part.
func (d *decoder) readText(key textKey, action string, event payload.Value) {
	p := d.texts[key]
	if action == "start" {
		p = d.openText(key, event)
	} else {
		d.checkTextOpen(p, key, event)
	}

	switch {
	case action == "delta":
		if p == nil || !p.open {
			p = d.openText(key, event)
			p.unannounced = true
		}
		text := event.Get("delta").Or(event.Get("text")).Or(event.Get("textDelta"))
		if text.Kind() == payload.String {
			p.Append(text)
			d.SetTemplate(assemble.Template{Text: text})
		}
	case p == nil:
		return
	case action == "end":
		d.setOpen(p, false)
	}
	keepMetadata(p, event)
}

func (d *decoder) openText(key textKey, event payload.Value) *part {
	p := d.track(d.choice.Open(key.kind, string(key.kind), event))
	p.ID = key.id
	d.texts[key] = p
	return p
}

func (d *decoder) checkTextOpen(p *part, key textKey, event payload.Value) {
	isOpen := p != nil && p.open
	if (isOpen && p.step == d.step) || d.Has(eventInvalid) { // After a rejected event, an id may simply be missing.
		return
	}
	id := event.Get("id")
	names := event.Get("type").Str() + " names the part " + excerpt.Quote(key.id)
	switch {
	case p == nil:
		d.flagNeverStarted(id, names+", which no "+string(key.kind)+"-start began")
	case !p.open:
		message := names + ", which ended" + assemble.OnLine(p.endedAt)
		d.FlagConflict(partNotOpen, id, message, assemble.Earlier(p.endedAt, "the part's end"))
	default:
		f := d.Finding(partNotOpen, id, names+", which finish-step has closed in versions before 7.0.79")
		f.Severity = stream.SeverityWarning
		f.Breaks = throws(stream.AI5, stream.AI6)
		d.Report(f)
		p.step = d.step
	}
}

func (d *decoder) flagNeverStarted(id payload.Value, message string) {
	d.beganInPart = d.beganInPart || len(d.parts) == 0
	d.Flag(partNotOpen, id, message)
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
