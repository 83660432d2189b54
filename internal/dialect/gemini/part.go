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

// partFields are the fields of a part that say what it is.
type partFields struct {
	text, thought, call, signature payload.Value

	hasMoreThanText bool
	runsCode        bool
}

func fieldsOf(part payload.Value) partFields {
	var fields partFields
	for m := range part.Children() {
		switch string(m.Key()) {
		case "text":
			fields.text = m
			continue
		case "thought":
			fields.thought = m
			continue
		case "functionCall", "function_call":
			fields.call = m
		case "thoughtSignature", "thought_signature":
			fields.signature = m
		case "executableCode", "executable_code", "codeExecutionResult", "code_execution_result":
			fields.runsCode = fields.runsCode || m.NonNull()
		}
		fields.hasMoreThanText = fields.hasMoreThanText || m.NonEmpty()
	}
	return fields
}

func (d *decoder) readPart(c *candidate, v payload.Value) {
	fields := fieldsOf(v)
	c.runsCode = c.runsCode || fields.runsCode
	// Gemini sends STOP between the rounds of a reply in which it runs code.
	// Versions 1.0 and 1.5 put it on every chunk, from the first on, and had no responseId.
	if c.Outcome == stream.Stopped && (c.runsCode || d.MayStopAgain()) {
		c.Resume()
	}
	switch {
	case fields.call.NonNull():
		c.text = nil
		d.readCall(c, v, &fields)
	case fields.text.NonNull():
		c.readText(v, &fields)
	case v.NonEmpty():
		c.text = nil
		d.readOther(c, v, fields.signature)
	}
}

// readText joins a run of text into one part. A signature must stay on the part that it came on, so it ends a run.
func (c *candidate) readText(v payload.Value, fields *partFields) {
	text := fields.text
	kind := stream.PartText
	if fields.thought.True() {
		kind = stream.PartReasoning
	}
	isPlain := !fields.hasMoreThanText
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
		part.Sign(fields.signature)
		c.text = nil
	}
}

// readOther reads a part such as an image or code, which is named by the field that holds its object.
func (d *decoder) readOther(c *candidate, v, signature payload.Value) {
	for m := range v.Children() {
		if m.Kind() == payload.Object {
			c.AddOther(m.Name(), v).Sign(signature)
			return
		}
	}
	if signature.NonEmpty() {
		part := c.Open(stream.PartReasoning, signature.Name(), v)
		part.SetRaw(v)
		part.Sign(signature)
	} else if first := v.First(); first.Kind() == payload.String && first.NonEmpty() {
		d.UnknownEvent(first, "a part with the field "+excerpt.Quote(first.Key()))
	}
}

func (d *decoder) readCall(c *candidate, part payload.Value, fields *partFields) {
	call := fields.call
	name := call.Get("name")
	if name.NonEmpty() || c.call == nil {
		if c.call != nil {
			c.endCall(call)
		}
		c.call = &openCall{Part: c.OpenCall(call.Name(), call, call.Get("id").Str(), name.Str())}
		c.call.SetRaw(part)
	}
	c.call.Sign(fields.signature)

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
