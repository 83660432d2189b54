package gemini

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

type candidate struct {
	*stream.Choice
	parts   []*part
	open    *part // a call whose arguments are still coming
	outside payload.Members
}

// A part is one part of the final content. Runs of text make one, and a signature stays on the part that it came on.
type part struct {
	members  *payload.Members
	kind     stream.DeltaKind
	text     []byte
	call     *stream.Call
	position int // of call
	args     *tree
}

func (d *decoder) part(c *candidate, v payload.Value) {
	signature := v.Get("thoughtSignature")
	d.Sign(c.Choice, signature)
	switch text := v.Get("text"); {
	case v.Get("functionCall").NonNull():
		d.functionCall(c, v)
	case text.NonNull():
		kind := stream.Content
		if v.Get("thought").True() {
			kind = stream.Reasoning
		}
		added := d.Text(c.Choice, kind, text)
		if n := len(c.parts); n > 0 && c.parts[n-1].kind == kind && v.Len() <= 2 && !signature.Exists() && c.parts[n-1].members.Get("thoughtSignature") == nil {
			c.parts[n-1].text = append(c.parts[n-1].text, added...)
		} else if len(added) > 0 || signature.Exists() {
			c.parts = append(c.parts, &part{members: payload.MembersOf(v), kind: kind, text: append([]byte(nil), added...)})
		}
	case v.NonEmpty():
		c.parts = append(c.parts, &part{members: payload.MembersOf(v)})
		for m := range v.Children() {
			if m.Kind() == payload.Object {
				d.Other(c.Choice, m.Name(), m)
				c.Extensions.Add("parts", v.Raw())
				break
			}
		}
	}
}

func (d *decoder) functionCall(c *candidate, v payload.Value) {
	call := v.Get("functionCall")
	if name := call.Get("name"); name.NonEmpty() || c.open == nil {
		if c.open != nil {
			d.endCall(c, call)
		}
		p := &part{members: payload.MembersOf(v), args: new(tree)}
		p.position = d.OpenCall(c.Choice, call, call.Get("id").Str(), name.Str())
		p.call = c.Calls[p.position]
		c.parts, c.open = append(c.parts, p), p
	} else if signature := v.Get("thoughtSignature"); signature.NonEmpty() {
		c.open.members.Keep(signature)
	}

	if args := call.Get("args"); d.Expect(args, payload.Object) || args.NonNull() {
		c.open.args.leaf = args.Copy()
	}
	for entry := range call.Get("partialArgs").Children() {
		if path := entry.Get("jsonPath"); !c.open.args.set(path.Str(), entry) {
			d.Flag(partialArgs, path, "the path "+excerpt.Quote(path.Bytes())+" names no place in the arguments")
		}
	}
	if call.Get("willContinue").True() {
		d.ArgumentBytes(c.Choice, c.open.position, nil, call, call)
	} else {
		d.endCall(c, call)
	}
}

func (d *decoder) endCall(c *candidate, v payload.Value) {
	d.ArgumentBytes(c.Choice, c.open.position, c.open.args.json(), v.Get("args").Or(v), v)
	c.open = nil
}

func (p *part) json() payload.JSON {
	switch {
	case p.call != nil:
		call := new(payload.Members)
		if p.call.ID != "" {
			call.SetText("id", p.call.ID)
		}
		p.members.Set("functionCall", call.SetText("name", p.call.Name).Set("args", p.call.Arguments.Bytes()).JSON())
	case p.kind != 0:
		p.members.Set("text", payload.Quote(p.text))
	}
	return p.members.JSON()
}
