package chat

import (
	"bytes"
	"encoding/base64"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// reasoning reads a delta's reasoning, which gateways send both as text and as typed parts.
func (d *decoder) reasoning(c *choice, plain, details, thinking payload.Value) {
	if plain.NonNull() && (c.reasoningField == "" || plain.NonEmpty() && c.Reasoning.Len() == 0) {
		c.reasoningField = plain.Name()
	}
	counted := d.Text(c.Choice, stream.Reasoning, plain) != nil
	for _, list := range [...]struct {
		value payload.Value
		parts *parts
	}{{details, &c.details}, {thinking, &c.thinking}} {
		before := c.Reasoning.Len()
		for entry := range list.value.Children() {
			text := list.parts.add(entry)
			d.Sign(c.Choice, entry.Get("signature").Or(entry.Get("data")))
			if !counted && d.Text(c.Choice, stream.Reasoning, text) != nil && c.reasoningField == "" {
				c.reasoningField = list.value.Name()
			}
		}
		counted = counted || c.Reasoning.Len() > before
	}
}

// parts joins typed entries that arrive in pieces, such as OpenRouter's reasoning_details.
type parts []*part

type part struct {
	members   payload.Members
	textField string
	text      []byte
}

// add merges an entry into the last part if it continues it, and returns the entry's text.
func (list *parts) add(entry payload.Value) payload.Value {
	text := entry.Get("text").Or(entry.Get("summary")).Or(entry.Get("thinking"))
	if n := len(*list); n == 0 || !(*list)[n-1].continuedBy(entry, text) {
		*list = append(*list, new(part))
	}
	last := (*list)[len(*list)-1]
	for m := range entry.Children() {
		last.members.Merge(m)
	}
	if text.Kind() == payload.String {
		last.textField, last.text = text.Name(), append(last.text, text.Bytes()...)
	}
	return text
}

func (p *part) continuedBy(entry, text payload.Value) bool {
	for _, name := range [...]string{"type", "index"} {
		if !bytes.Equal(p.members.Get(name), entry.Get(name).Raw()) {
			return false
		}
	}
	signed := len(p.members.Get("signature")) > len("null")
	return p.textField != "" && !(signed && text.NonEmpty())
}

func (list parts) json() payload.JSON {
	if len(list) == 0 {
		return nil
	}
	items := make([]payload.JSON, len(list))
	for i, p := range list {
		if p.textField != "" {
			p.members.Set(p.textField, payload.Quote(p.text))
		}
		items[i] = p.members.JSON()
	}
	return payload.List(items...)
}

// audio joins a spoken answer. Each piece of its data is base64 by itself.
type audio struct {
	members          payload.Members
	data, transcript []byte
}

func (a *audio) add(d *decoder, c *stream.Choice, v payload.Value) {
	if !v.NonEmpty() {
		return
	}
	for m := range v.Children() {
		switch string(m.Key()) {
		case "transcript":
			a.transcript = append(a.transcript, m.Bytes()...)
		case "data":
			var err error
			if a.data, err = base64.StdEncoding.AppendDecode(a.data, m.Bytes()); err != nil {
				a.members.Add("undecodable_data", m.Raw())
			}
		default:
			a.members.Merge(m)
		}
	}
	d.Other(c, "audio", v)
}

func (a *audio) json() payload.JSON {
	if a.members.Len()+len(a.data)+len(a.transcript) == 0 {
		return nil
	}
	return a.members.Set("transcript", payload.Quote(a.transcript)).SetText("data", base64.StdEncoding.EncodeToString(a.data)).JSON()
}
