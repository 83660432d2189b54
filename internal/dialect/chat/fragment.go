package chat

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// This file adds a fragment to the call that calls.go has found for it.

// legacyCall is the type of a call that came as function_call, with no id or index.
const legacyCall = "function_call"

// maxNameBytes bounds a name that is joined from pieces. OpenAI allows 64 bytes.
const maxNameBytes = 1024

func (t *Calls) open(r *assemble.Reply, c *assemble.Choice, f *fragment) *call {
	kind := f.kind.Str()
	opened := &call{Part: c.OpenCall(kind, f.entry, f.id.Str(), f.name.Str()), index: f.index}
	opened.Call.Type = kind
	if f.kind.Is("") && !f.name.NonEmpty() { // The capture begins after the call did.
		r.Flag(typeEmpty, f.kind, `a later fragment has "type": ""`)
	}
	if f.entry.Get("custom").NonNull() {
		opened.Call.FreeText = true
		r.Flag(customTool, f.entry, "the call is to a custom tool")
	}
	if !f.hasIndex || r.NonStreaming {
		opened.index = len(t.list)
	}
	if len(t.list) > 0 && opened.index < t.list[len(t.list)-1].index && t.outOfOrderAt.Line == 0 {
		t.outOfOrderAt = opened.Position
	}

	t.list = append(t.list, opened)
	t.file(opened)

	opened.keepExtensions(r, f.entry)
	if f.arguments.NonEmpty() || f.arguments.Kind() == payload.Object {
		opened.AppendFrom(f.arguments, f.entry)
	}
	return opened
}

func (t *Calls) extend(r *assemble.Reply, c *call, f *fragment) {
	if c != t.latest && f.arguments.NonEmpty() {
		r.Flag(callsInterleaved, f.entry, "a fragment goes back to an earlier call")
	}
	hasBody := f.name.Exists() || f.arguments.Exists() || f.entry.Get("function").NonNull()
	if !hasBody && !c.Call.FreeText {
		r.Flag(functionMissing, f.entry, "a later fragment has no function")
	}
	if f.id.Kind() == payload.String {
		t.readLaterID(r, c, f.id)
	}
	isSnapshot := t.Snapshots && f.name.Is(c.Call.Name)
	if f.name.NonEmpty() && !isSnapshot {
		c.readLaterName(r, f.name)
	}
	c.readLaterType(r, f.kind)
	c.keepExtensions(r, f.entry)
	c.AppendFrom(f.arguments, f.entry)
}

func (t *Calls) readLaterID(r *assemble.Reply, c *call, id payload.Value) {
	switch {
	case !id.NonEmpty():
		r.Flag(idEmpty, id, `a later fragment has "id": ""`)
		r.Mark(provider.EmptyCallID)
	case c.Call.ID == "":
		c.Call.ID = id.Str()
		if t.byID != nil {
			t.byID[c.Call.ID] = c
		}
		f := c.lateFinding(r, id, "id")
		if c.Call.Name != "" { // The AI SDK waits only for the name.
			f.Breaks = stream.Breaks{stream.AISDK: "invents another id"}
		}
		r.Report(f)
	case id.Is(c.Call.ID):
		r.Flag(idRepeated, id, "a later fragment repeats the call's id")
	default:
		message := "the call's id changes from " + excerpt.Quote(c.Call.ID) + " to " + excerpt.Quote(id.Bytes())
		r.FlagRepaired(idChanged, id, message, "kept the first id")
	}
}

func (c *call) lateFinding(r *assemble.Reply, v payload.Value, what string) stream.Finding {
	message := "the " + what + " is not in the call's first fragment," + assemble.OnLine(c.Position)
	f := r.Finding(assemble.IdentityLate, v, message)
	f.Related = []stream.Related{assemble.Earlier(c.Position, "the first fragment")}
	return f
}

func (c *call) readLaterName(r *assemble.Reply, v payload.Value) {
	was := c.Call.Name
	name := v.Str()
	switch {
	case was == "":
		c.Call.Name = name
		r.Report(c.lateFinding(r, v, "name"))
	case name == was:
		r.Flag(nameRepeated, v, "a later fragment repeats the name "+excerpt.Quote(name))
	case strings.HasPrefix(name, was):
		c.Call.Name = name
		f := r.Finding(nameSplit, v, "the name grows from "+excerpt.Quote(was)+" to "+excerpt.Quote(name))
		f.Repair = "kept the longer name"
		f.Breaks = nameRepeated.Breaks.With(stream.AISDK, "makes two calls")
		r.Report(f)
	case len(was) < maxNameBytes:
		c.Call.Name += name
		message := "the name comes in pieces: " + excerpt.Quote(was) + ", then " + excerpt.Quote(name)
		r.FlagRepaired(nameSplit, v, message, "joined the pieces")
	}
}

func (c *call) readLaterType(r *assemble.Reply, kind payload.Value) {
	switch {
	case c.Call.Type == "" && kind.NonEmpty():
		c.Call.Type = kind.Str()
		c.Type = c.Call.Type
	case kind.Is(""):
		r.Flag(typeEmpty, kind, `a later fragment has "type": ""`)
	case kind.Kind() == payload.Null && c.Call.Type != "":
		r.Flag(typeNull, kind, `a later fragment has "type": null`)
	}
}

func (c *call) keepExtensions(r *assemble.Reply, entry payload.Value) {
	for m := range entry.Children() {
		switch string(m.Key()) {
		case "index", "id", "type", "function", "custom":
			continue
		}
		if m.NonEmpty() {
			c.Call.Extensions.Keep(m)
		}
		if signature := thoughtSignature(m); signature.NonEmpty() {
			c.Sign(signature)
			r.Flag(signatureOnCall, m, "the call carries a thought signature in "+m.Name())
		}
	}
}

// addLegacy reads function_call, which is one call with no id or index.
func (t *Calls) addLegacy(r *assemble.Reply, c *assemble.Choice, v payload.Value) {
	name := v.Get("name")
	arguments := v.Get("arguments")
	switch {
	case len(t.list) == 0 && (name.NonEmpty() || arguments.NonEmpty()):
		t.legacy = true
		t.list = []*call{{Part: c.OpenCall(legacyCall, v, "", name.Str())}}
		t.list[0].Call.Type = legacyCall
	case !t.legacy: // Some servers send an empty one beside tool_calls.
		return
	case name.NonEmpty():
		t.list[0].readLaterName(r, name)
	}
	t.list[0].AppendFrom(arguments, v)
}
