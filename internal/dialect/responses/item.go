package responses

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// An item is one entry of the response's output.
type item struct {
	kind     string
	raw      payload.JSON // as added, then as done
	addedAt  stream.Position
	doneLine int
	texts    map[slot]*text
	order    []slot
	call     *stream.Call
	position int // of call
}

// A slot is a place in an item where text builds up.
type slot struct {
	kind    stream.DeltaKind
	summary bool
	index   int
}

type text struct {
	joined      []byte
	added, done bool
}

// A family is the events that build one kind of text.
type family struct {
	item      string // the kind of item that holds it
	kind      stream.DeltaKind
	indexName string
	doneName  string // the member of the .done event that repeats the text
}

var families = map[string]family{
	"output_text":             {"message", stream.Content, "content_index", "text"},
	"refusal":                 {"message", stream.Refusal, "content_index", "refusal"},
	"reasoning_text":          {"reasoning", stream.Reasoning, "content_index", "text"},
	"reasoning":               {"reasoning", stream.Reasoning, "content_index", "text"},
	"reasoning_summary_text":  {"reasoning", stream.Reasoning, "summary_index", "text"},
	"function_call_arguments": {"function_call", stream.CallFragment, "", "arguments"},
	"custom_tool_call_input":  {"custom_tool_call", stream.CallFragment, "", "input"},
}

var partKinds = map[string]stream.DeltaKind{
	"output_text": stream.Content, "text": stream.Content, "refusal": stream.Refusal,
	"reasoning_text": stream.Reasoning, "summary_text": stream.Reasoning,
}

func (it *item) text(s slot) *text {
	if it.texts[s] == nil {
		it.texts[s], it.order = new(text), append(it.order, s)
	}
	return it.texts[s]
}

func (d *decoder) newItem(kind string, v, index payload.Value) *item {
	it := &item{kind: kind, texts: map[slot]*text{}}
	if v.Get("type").Is(kind) {
		it.raw = v.Copy()
	}
	if n, ok := index.Int(); ok {
		d.byIndex[n] = it
	}
	for _, name := range [...]string{"id", "call_id", "item_id"} {
		if id := v.Get(name); id.NonEmpty() {
			d.byID[id.Str()] = it
		}
	}
	d.items = append(d.items, it)

	switch c := d.Choice(0); kind {
	case "message":
		d.Role(c, v.Get("role"))
	case "reasoning":
	case "function_call", "custom_tool_call":
		it.position = d.OpenCall(c, v, v.Get("call_id").Str(), v.Get("name").Str())
		it.call = c.Calls[it.position]
		it.call.FreeText = kind == "custom_tool_call"
	default:
		d.Other(c, kind, v)
	}
	return it
}

func (d *decoder) addItem(event payload.Value) {
	v, index := event.Get("item"), d.require(event, "output_index")
	if n, ok := index.Int(); ok && n != len(d.items) {
		d.Flag(itemIndex, index, "an item is added with output_index "+strconv.Itoa(n)+", where "+strconv.Itoa(len(d.items))+" is due")
	}
	if !v.Get("id").NonEmpty() {
		d.lacks(v, "an item's id")
	}
	d.newItem(v.Get("type").Str(), v, index).addedAt = d.Locate(v)
}

// find returns the item that an event names. If none was added, it makes one of the given kind.
func (d *decoder) find(event payload.Value, kind string) *item {
	index, holder := d.require(event, "output_index"), event.Get("item").Or(event)
	n, indexed := index.Int()
	it := d.byID[string(holder.Get("item_id").Or(holder.Get("id")).Or(holder.Get("call_id")).Bytes())]
	switch {
	case it != nil:
	case indexed:
		it = d.byIndex[n]
	case len(d.items) > 0:
		it = d.items[len(d.items)-1]
	}
	if it == nil || kind != "" && it.kind != kind {
		d.Flag(notAdded, index, "no response.output_item.added came for this "+excerpt.Quote(event.Get("type").Bytes()))
		return d.newItem(kind, holder, index)
	}
	if it.doneLine > 0 {
		d.Flag(afterDone, event.Get("type"), "the item was done on line "+strconv.Itoa(it.doneLine))
	}
	return it
}

func (d *decoder) itemEvent(name string, event payload.Value) {
	group, step, _ := strings.Cut(name, ".")
	f, buildsText := families[group]
	switch {
	case buildsText && (step == "delta" || step == "done"):
		it, s := d.find(event, f.item), slot{kind: f.kind, summary: f.indexName == "summary_index"}
		if f.indexName != "" {
			s.index, _ = d.require(event, f.indexName).Int()
		}
		if step == "done" {
			d.settle(it, s, event.Get(f.doneName))
			it.text(s).done = true
			return
		}
		if f.item == "message" && !it.text(s).added {
			d.Flag(notAdded, event.Get("content_index"), "no response.content_part.added came for this "+excerpt.Quote(event.Get("type").Bytes()))
		}
		d.extend(it, s, event.Get("delta"), event)
	case strings.HasSuffix(group, "_part"):
		part := event.Get("part")
		s := slot{kind: partKinds[part.Get("type").Str()], summary: group == "reasoning_summary_part"}
		s.index, _ = event.Get("content_index").Or(event.Get("summary_index")).Int()
		if s.kind == 0 {
			return
		}
		it := d.find(event, "")
		if it.text(s).added = true; it.kind == "" && s.kind == stream.Reasoning {
			it.kind = "reasoning"
		} else if it.kind == "" {
			it.kind = "message"
		}
		if step == "done" {
			d.settle(it, s, part.Get("text").Or(part.Get("refusal")))
		}
	case name == "output_text.annotation.added":
		if annotation := event.Get("annotation"); annotation.Exists() {
			d.Choice(0).Extensions.Add("annotations", annotation.Raw())
		}
	case group == "audio":
		d.Other(d.Choice(0), group, event)
	case strings.Contains(group, "_call") || strings.HasPrefix(group, "mcp_"): // a server's tool, whose item comes whole
	case !d.Event().Broken:
		d.Unknown(event.Get("type"), "the event type "+excerpt.Quote(event.Get("type").Bytes()))
	}
}

func (d *decoder) extend(it *item, s slot, v, source payload.Value) {
	t, c := it.text(s), d.Choice(0)
	if s.kind != stream.CallFragment {
		t.joined = append(t.joined, d.Text(c, s.kind, v)...)
	} else if it.call != nil {
		d.Arguments(c, it.position, v, source)
		t.joined = it.call.Arguments.Bytes()
	}
}

// settle holds a text that is sent whole against its deltas. Where there were none, it is the text.
func (d *decoder) settle(it *item, s slot, v payload.Value) {
	joined := it.text(s).joined
	if len(joined) == 0 && v.NonEmpty() {
		d.extend(it, s, v, v)
	} else if whole := v.Bytes(); v.NonNull() && !bytes.Equal(whole, joined) {
		d.Flag(d.mismatchRule(), v, mismatch(s.kind, joined, whole))
	}
}

func (d *decoder) mismatchRule() *stream.Rule {
	if d.Event().JSON.Get("response").Exists() && d.Findings.Of(doneMismatch) == nil {
		return outputMismatch
	}
	return doneMismatch
}

func mismatch(kind stream.DeltaKind, joined, whole []byte) string {
	at := 0
	for at < min(len(joined), len(whole)) && joined[at] == whole[at] {
		at++
	}
	return "from byte " + strconv.Itoa(at) + " of the " + kind.String() + ", the deltas have " +
		excerpt.Quote(joined[at:]) + " but this event has " + excerpt.Quote(whole[at:])
}

func (d *decoder) itemDone(event payload.Value) {
	v := event.Get("item")
	it := d.find(event, v.Get("type").Str())
	if t := it.texts[slot{kind: stream.CallFragment}]; t != nil && !t.done {
		d.lacks(v, "response.function_call_arguments.done")
	}
	d.settleItem(it, v)
	d.Sign(d.Choice(0), v.Get("encrypted_content"))
	it.raw, it.doneLine = v.Copy(), d.Event().Line
}

func (d *decoder) settleItem(it *item, v payload.Value) {
	if it.call != nil {
		if it.call.ID == "" || it.call.Name == "" {
			it.call.ID, it.call.Name = v.Get("call_id").Str(), v.Get("name").Str()
		}
		d.settle(it, slot{kind: stream.CallFragment}, v.Get("arguments").Or(v.Get("input")))
		return
	}
	if it.kind != "message" && it.kind != "reasoning" {
		return
	}
	for _, list := range [...]string{"summary", "content"} {
		index := 0
		for part := range v.Get(list).Children() {
			s := slot{partKinds[part.Get("type").Str()], list == "summary", index}
			// Some servers repeat the reasoning under both names.
			if index++; s.kind != 0 && (it.texts[s] != nil || !it.holds(part.Get("text").Bytes())) {
				d.settle(it, s, part.Get("text").Or(part.Get("refusal")))
			}
			if d.Whole && part.Get("annotations").NonEmpty() {
				d.Choice(0).Extensions.Extend(part.Get("annotations"))
			}
		}
	}
}

func (it *item) holds(whole []byte) bool {
	return len(it.order) > 0 && len(whole) > 0 && bytes.Equal(it.texts[it.order[0]].joined, whole)
}

// checkOutput holds the final response against the items that were streamed.
func (d *decoder) checkOutput(response payload.Value) {
	output, streamed, position := response.Get("output"), len(d.items), 0
	if n := output.Len(); n != streamed && !d.Whole && response.Get("status").Is("completed") {
		d.Flag(outputMismatch, output, "the final output has "+strconv.Itoa(n)+" items, but "+strconv.Itoa(streamed)+" were streamed")
	}
	for v := range output.Children() {
		it := d.byID[string(v.Get("call_id").Or(v.Get("id")).Bytes())]
		if kind := v.Get("type").Str(); it == nil || it.kind != kind {
			switch {
			case position >= streamed:
				it = d.newItem(kind, v, payload.Value{})
				d.Sign(d.Choice(0), v.Get("encrypted_content"))
			case d.items[position].kind == kind:
				it = d.items[position]
			default:
				it = nil
			}
		}
		if position++; it != nil {
			if d.settleItem(it, v); it.doneLine == 0 {
				it.raw = v.Copy()
			}
		}
	}
}

// json returns the item as it was done or, if it never was, with the text that came.
func (it *item) json() payload.JSON {
	if cameWhole := it.doneLine > 0 || it.addedAt.Line == 0 || len(it.order) == 0; cameWhole && len(it.raw) > 0 {
		return it.raw
	}
	m, lists := payload.MembersOf(it.raw.Value()).SetText("type", it.kind), new(payload.Members)
	for _, s := range it.order {
		list, kind, field := "content", "output_text", "text"
		switch {
		case s.kind == stream.CallFragment:
			if field = "arguments"; it.kind == "custom_tool_call" {
				field = "input"
			}
			m.Set(field, payload.Quote(it.texts[s].joined))
			continue
		case s.kind == stream.Refusal:
			kind, field = "refusal", "refusal"
		case s.summary:
			list, kind = "summary", "summary_text"
		case s.kind == stream.Reasoning:
			kind = "reasoning_text"
		}
		lists.Add(list, new(payload.Members).SetText("type", kind).Set(field, payload.Quote(it.texts[s].joined)).JSON())
	}
	return m.SetAll(lists).JSON()
}
