package gemini

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// An openCall is a call whose arguments may come in several parts.
type openCall struct {
	*assemble.Part
	arguments tree
}

func signatureOf(part payload.Value) payload.Value {
	return either(part, "thoughtSignature", "thought_signature")
}

func (d *decoder) readPart(c *candidate, v payload.Value) {
	call := either(v, "functionCall", "function_call")
	switch {
	case call.NonNull():
		c.text = nil
		d.readCall(c, v, call)
	case v.Get("text").NonNull():
		c.readText(v)
	case v.NonEmpty():
		c.text = nil
		d.readOther(c, v)
	}
}

// readText joins a run of text into one part. A signature must stay on the part that it came on, so it ends a run.
func (c *candidate) readText(v payload.Value) {
	text := v.Get("text")
	kind := stream.PartText
	if v.Get("thought").True() {
		kind = stream.PartReasoning
	}
	isPlain := holdsOnlyText(v)
	if isPlain && c.text != nil && c.text.Kind == kind {
		c.text.Append(text)
		return
	}
	if isPlain && !text.NonEmpty() {
		return
	}
	part := c.Open(kind, "text", v)
	part.Append(text)
	c.text = part
	if !isPlain {
		part.SetRaw(v)
		part.Sign(signatureOf(v))
		c.text = nil
	}
}

func holdsOnlyText(part payload.Value) bool {
	for m := range part.Children() {
		if name := string(m.Key()); name != "text" && name != "thought" && m.NonEmpty() {
			return false
		}
	}
	return true
}

// readOther reads a part such as an image or code, which is named by the field that holds its object.
func (d *decoder) readOther(c *candidate, v payload.Value) {
	for m := range v.Children() {
		if m.Kind() == payload.Object {
			c.AddOther(m.Name(), v).Sign(signatureOf(v))
			return
		}
	}
	if signature := signatureOf(v); signature.NonEmpty() {
		part := c.Open(stream.PartReasoning, signature.Name(), v)
		part.SetRaw(v)
		part.Sign(signature)
	} else if first := v.First(); first.Kind() == payload.String && first.NonEmpty() {
		d.UnknownEvent(first, "a part with the field "+excerpt.Quote(first.Key()))
	}
}

func (d *decoder) readCall(c *candidate, part, call payload.Value) {
	name := call.Get("name")
	if name.NonEmpty() || c.call == nil {
		if c.call != nil {
			c.endCall(call)
		}
		c.call = &openCall{Part: c.OpenCall(call.Name(), call, call.Get("id").Str(), name.Str())}
		c.call.SetRaw(part)
	}
	c.call.Sign(signatureOf(part))

	if args := call.Get("args"); args.NonNull() {
		c.call.arguments.leaf = args.Copy()
	}
	for entry := range either(call, "partialArgs", "partial_args").Children() {
		path := either(entry, "jsonPath", "json_path")
		if !c.call.arguments.set(path.Str(), entry) {
			d.Flag(partialArgs, path, "the path "+excerpt.Quote(path.Bytes())+" names no place in the arguments")
		}
	}
	if either(call, "willContinue", "will_continue").True() {
		c.call.AppendBytes(nil, call, call)
	} else {
		c.endCall(call)
	}
}

func (c *candidate) endCall(v payload.Value) {
	c.call.AppendBytes(c.call.arguments.json(), v.Get("args").Or(v), v)
	c.call = nil
}
