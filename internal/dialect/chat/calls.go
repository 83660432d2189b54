package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// Calls files the fragments of one choice's tool calls. DashScope's native dialect sends the same fragments.
type Calls struct {
	// Snapshots says that an event may repeat every call so far, each at its place in the list.
	Snapshots bool

	byIndex   map[int]int // wire index to position
	byID      map[string]int
	indexes   []int // of each call; an absent one is its position
	latest    int
	irregular bool // an index was missing or reused, so indexes say nothing of order
	legacy    bool
}

// A fragment is one entry of tool_calls.
type fragment struct {
	entry, id, kind, name, arguments payload.Value
	index                            int
	indexed                          bool
}

func fragmentOf(entry payload.Value) fragment {
	body := entry.Get("function").Or(entry.Get("custom"))
	f := fragment{entry: entry, id: entry.Get("id"), kind: entry.Get("type"), name: body.Get("name"),
		arguments: body.Get("arguments").Or(body.Get("input"))}
	f.index, f.indexed = entry.Get("index").Int()
	return f
}

// Add reads a delta's tool_calls.
func (t *Calls) Add(b *assemble.Builder, c *stream.Choice, list payload.Value) {
	firstList, n := len(c.Calls) == 0, 0
	for entry := range list.Children() {
		if !b.Expect(entry, payload.Object) {
			continue
		}
		f := fragmentOf(entry)
		if t.Snapshots && !f.indexed {
			f.index, f.indexed = n, true
		}
		position := len(c.Calls) // in a whole reply, each entry is a call
		if !b.Whole {
			position = t.file(b, c, &f)
		}
		if n++; n == 2 && !b.Whole {
			finding := b.Flag(callsBatched, entry, "one chunk holds several tool_calls entries")
			if firstList && position < len(c.Calls) {
				finding.Breaks = finding.Breaks.With(stream.Python, "makes two broken calls of one")
			}
		}
		if position == len(c.Calls) {
			t.open(b, c, &f)
		} else {
			t.continueCall(b, c, position, &f)
		}
		t.latest = position
	}
}

// file returns the position of the call that a fragment belongs to, which is past the last for a new call.
func (t *Calls) file(b *assemble.Builder, c *stream.Choice, f *fragment) int {
	position, known := t.byIndex[f.index]
	if !f.indexed {
		position, known, t.irregular = t.latest, len(c.Calls) > 0, true
		b.Flag(indexMissing, f.entry.Get("index").Or(f.entry), "a tool call has no whole number for an index").Repair = "told the calls apart by id and name"
	}
	if !known {
		return len(c.Calls)
	}
	call := c.Calls[position]
	if f.id.NonEmpty() && !f.id.Is(call.ID) {
		if earlier, ok := t.byID[f.id.Str()]; ok && t.irregular {
			return earlier
		}
	}
	if !beginsAnother(call, f) {
		if t.irregular && !f.id.NonEmpty() && f.arguments.NonEmpty() {
			blameUnnamedFragment(b, c, f)
		}
		return position
	}
	if t.irregular = true; f.indexed {
		b.Flag(indexReused, f.entry.Get("index"), "a second call has the index of "+excerpt.Quote(call.Name)+" on line "+strconv.Itoa(call.Line)).
			Repair = "kept the calls apart"
	} else if missing := b.Findings.Of(indexMissing); missing != nil {
		missing.Breaks = missing.Breaks.With(stream.Go, "merges the calls into one")
	}
	return len(c.Calls)
}

// blameUnnamedFragment adds the clients that get by without sound indexes only while every fragment has an id.
func blameUnnamedFragment(b *assemble.Builder, c *stream.Choice, f *fragment) {
	blame := func(rule *stream.Rule, client stream.Client) {
		if finding := b.Findings.Of(rule); finding != nil && finding.Breaks[client] == "" {
			finding.Breaks = finding.Breaks.With(client, "loses or misplaces arguments")
		}
	}
	rule := indexReused
	if !f.indexed {
		rule = indexMissing
	}
	if blame(rule, stream.LangChain); len(c.Calls) > 1 {
		blame(rule, stream.AISDK)
	}
}

// beginsAnother reports whether a fragment that points at a call cannot be part of it.
func beginsAnother(call *stream.Call, f *fragment) bool {
	if !f.name.NonEmpty() || call.Name == "" {
		return false
	}
	sameName, newID := f.name.Is(call.Name), f.id.NonEmpty() && call.ID != "" && !f.id.Is(call.ID)
	if newID && !sameName {
		return true
	}
	held, next := bytes.TrimSpace(call.Arguments.Bytes()), bytes.TrimSpace(f.arguments.Bytes())
	if sameName && !newID && (call.ID != "" || string(held) == "{}" || len(next) == 0 && f.arguments.Kind() != payload.Object) {
		return false
	}
	return (len(next) == 0 || next[0] == '{') && bytes.HasSuffix(held, []byte{'}'}) && payload.JSON(held).Value().Exists()
}

func (t *Calls) open(b *assemble.Builder, c *stream.Choice, f *fragment) {
	b.Expect(f.id, payload.String)
	b.Expect(f.name, payload.String)
	position := b.OpenCall(c, f.entry, f.id.Str(), f.name.Str())
	call := c.Calls[position]
	call.Type = f.kind.Str()
	if call.FreeText = f.entry.Get("custom").NonNull(); call.FreeText {
		b.Flag(customTool, f.entry, "the call is to a custom tool")
	}
	if t.byIndex == nil {
		t.byIndex, t.byID = map[int]int{}, map[string]int{}
	}
	if !f.indexed || b.Whole {
		f.index = position
	}
	t.byIndex[f.index], t.byID[call.ID], t.indexes = position, position, append(t.indexes, f.index)
	keepExtensions(b, c, call, f.entry)
	if f.arguments.NonEmpty() || f.arguments.Kind() == payload.Object {
		b.Arguments(c, position, f.arguments, f.entry)
	}
}

func (t *Calls) continueCall(b *assemble.Builder, c *stream.Choice, position int, f *fragment) {
	call := c.Calls[position]
	if position != t.latest && f.arguments.NonEmpty() {
		b.Flag(callsInterleaved, f.entry, "a fragment goes back to an earlier call")
	}
	if !f.name.Exists() && !f.arguments.Exists() && !call.FreeText && !f.entry.Get("function").NonNull() {
		b.Flag(functionMissing, f.entry, "a later fragment has no function")
	}
	switch {
	case f.id.Kind() != payload.String:
	case !f.id.NonEmpty():
		b.Flag(idEmpty, f.id, `a later fragment has "id": ""`)
		b.Mark(provider.EmptyCallID)
	case call.ID == "":
		call.ID, t.byID[f.id.Str()] = f.id.Str(), position
		if late := b.Flag(identityLate, f.id, "the id is not in the call's first fragment, on line "+strconv.Itoa(call.Line)); call.Name != "" {
			late.Breaks = stream.Breaks{stream.AISDK: "invents another id"} // it waits only for the name
		}
	case f.id.Is(call.ID):
		b.Flag(idRepeated, f.id, "a later fragment repeats the call's id")
	default:
		b.Flag(idChanged, f.id, "the call's id changes from "+excerpt.Quote(call.ID)+" to "+excerpt.Quote(f.id.Bytes())).Repair = "kept the first id"
	}
	if f.name.NonEmpty() && !(t.Snapshots && f.name.Is(call.Name)) {
		rename(b, call, f.name)
	}
	if call.Type == "" {
		call.Type = f.kind.Str()
	} else if f.kind.Is("") {
		b.Flag(typeEmpty, f.kind, `a later fragment has "type": ""`)
	}
	keepExtensions(b, c, call, f.entry)
	b.Arguments(c, position, f.arguments, f.entry)
}

func rename(b *assemble.Builder, call *stream.Call, v payload.Value) {
	const longestName = 1024 // OpenAI allows 64 bytes
	switch name := v.Str(); {
	case call.Name == "":
		call.Name = name
		b.Flag(identityLate, v, "the name is not in the call's first fragment, on line "+strconv.Itoa(call.Line))
	case name == call.Name:
		b.Flag(nameRepeated, v, "a later fragment repeats the name "+excerpt.Quote(name))
	case strings.HasPrefix(name, call.Name):
		f := b.Flag(nameSplit, v, "the name grows from "+excerpt.Quote(call.Name)+" to "+excerpt.Quote(name))
		f.Repair, f.Breaks = "kept the longer name", nameRepeated.Breaks.With(stream.AISDK, "makes two calls")
		call.Name = name
	case len(call.Name) < longestName:
		b.Flag(nameSplit, v, "the name comes in pieces: "+excerpt.Quote(call.Name)+", then "+excerpt.Quote(name)).Repair = "joined the pieces"
		call.Name += name
	}
}

func keepExtensions(b *assemble.Builder, c *stream.Choice, call *stream.Call, entry payload.Value) {
	for m := range entry.Children() {
		switch string(m.Key()) {
		case "index", "id", "type", "function", "custom":
		default:
			if m.NonEmpty() {
				call.Extensions.Keep(m)
			}
			if signature := thoughtSignature(m); signature.NonEmpty() {
				b.Sign(c, signature)
				b.Flag(signatureOnCall, m, "the call carries a thought signature in "+m.Name())
			}
		}
	}
}

func thoughtSignature(extra payload.Value) payload.Value {
	return extra.First().Get("thought_signature")
}

// addLegacy reads function_call, which is one call with no id or index.
func (t *Calls) addLegacy(b *assemble.Builder, c *stream.Choice, v payload.Value) {
	switch name := v.Get("name"); {
	case len(c.Calls) == 0 && (name.NonEmpty() || v.Get("arguments").NonEmpty()):
		t.legacy = true
		c.Calls[b.OpenCall(c, v, "", name.Str())].Type = "function_call"
	case !t.legacy:
		return
	case name.NonEmpty():
		rename(b, c.Calls[0], name)
	}
	b.Arguments(c, 0, v.Get("arguments"), v)
}

// Close checks what only all the calls can show, and puts them in the order of their indexes.
func (t *Calls) Close(b *assemble.Builder, c *stream.Choice) {
	if t.legacy || b.Whole {
		return
	}
	for _, call := range c.Calls {
		if call.Type == "" {
			b.FlagAt(typeMissing, call.Position, "the call of "+excerpt.Quote(call.Name)+" has no type")
		}
	}
	if t.irregular {
		return
	}
	indexOf := make(map[*stream.Call]int, len(c.Calls))
	for i, call := range c.Calls {
		indexOf[call] = t.indexes[i]
	}
	slices.SortFunc(c.Calls, func(x, y *stream.Call) int { return cmp.Compare(indexOf[x], indexOf[y]) })
	for due, call := range c.Calls {
		if index := indexOf[call]; index != due {
			f := b.FlagAt(indexGap, call.Position, "the call of "+excerpt.Quote(call.Name)+" has index "+strconv.Itoa(index)+", where "+strconv.Itoa(due)+" is due")
			if index < 0 {
				f.Breaks = stream.Breaks{stream.Node: "drops the call"}
			}
			return
		}
	}
}
