package responses

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/openai"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The types of item that the neutral model knows. Any other is kept whole.
const (
	messageItem   = "message"
	reasoningItem = "reasoning"
	functionItem  = "function_call"
	customItem    = "custom_tool_call"
)

// noIndex is the key of an item that no event gave an output_index.
const noIndex = assemble.BlockIndex(math.MinInt)

// output is the items of one response.
type output struct {
	items  assemble.Blocks[assemble.BlockIndex, *item] // by output_index
	byID   map[string]*item
	latest *item // the one that the last event named

	audioPart *assemble.Part
	audio     openai.Audio
}

// An item is one entry of the response's output. It has one part, or one for each of its texts.
type item struct {
	// Block's part is the item's first, which carries its raw form and its signature.
	assemble.Block
	kind     string
	id       string
	index    int
	hasIndex bool
	raw      payload.JSON // as added, then as done

	texts assemble.Blocks[slot, *text]
}

// newItem begins an item. v is the item itself, or else the first event that names it.
func (d *decoder) newItem(kind string, v, index payload.Value) *item {
	it := &item{kind: kind, id: v.Get("item_id").Or(v.Get("id")).Str()}
	it.Implicit = true
	it.index, it.hasIndex = index.Int()
	it.Part = d.openPart(kind, v)
	it.ID = it.id
	if v.Get("type").Is(kind) {
		d.keepRaw(it, v)
	}

	if d.byID == nil {
		d.byID = map[string]*item{}
	}
	for _, id := range [...]string{it.id, v.Get("call_id").Str()} {
		// A call's result, which a server may add as an item, has the call's id too.
		if id != "" && (id == it.id || d.byID[id] == nil) {
			d.byID[id] = it
		}
	}
	key := noIndex
	if it.hasIndex {
		key = assemble.BlockIndex(it.index)
	}
	d.latest = d.items.Start(d.Reply, key, it)
	return it
}

func (d *decoder) openPart(kind string, v payload.Value) *assemble.Part {
	c := d.Choice(0)
	switch kind {
	case messageItem:
		c.SetRole(v.Get("role"))
		return c.Open(stream.PartText, kind, v)
	case reasoningItem:
		return c.Open(stream.PartReasoning, kind, v)
	case functionItem, customItem:
		if isServerSearch(v) {
			break
		}
		part := c.OpenCall(kind, v, v.Get("call_id").Str(), v.Get("name").Str())
		part.Call.FreeText = kind == customItem
		part.Call.Namespace = v.Get("namespace").Str()
		part.Async = v.Get("async").True()
		return part
	}
	part := c.Open(stream.PartOther, kind, v)
	// No result of the client's answers the server's own call.
	if !v.Get("execution").Is("server") && !isServerSearch(v) {
		part.CallID = v.Get("call_id").Str()
	}
	part.Async = v.Get("async").True()
	part.Name = v.Get("name").Str()
	part.Touch(v)
	return part
}

// isServerSearch reports whether an item is xAI's x_search, which the server runs and reports as a custom tool's call.
func isServerSearch(item payload.Value) bool {
	return item.Get("type").Is(customItem) && bytes.HasPrefix(item.Get("call_id").Bytes(), []byte("xs_call"))
}

func (d *decoder) keepRaw(it *item, v payload.Value) {
	if !d.Lean() {
		it.raw = v.Copy()
	}
}

func (d *decoder) addItem(event payload.Value) {
	v := event.Get("item")
	index := event.Get("output_index")
	if n, isNumber := index.Int(); isNumber && n != d.items.Len() && !d.Resumed {
		message := "an item is added with output_index " + strconv.Itoa(n) + ", where " + strconv.Itoa(d.items.Len()) +
			" is due"
		d.Flag(itemIndex, index, message)
	}
	id := v.Get("id")
	if other := d.byID[string(id.Bytes())]; other != nil && id.Is(other.id) {
		message := "the id " + excerpt.Quote(other.id) + " is also that of the item" + assemble.OnLine(other.Position)
		d.FlagConflict(itemID, id, message, assemble.Earlier(other.Position, "the other item"))
	}
	d.newItem(v.Get("type").Str(), v, index).Implicit = false
}

// find returns the item that an event names. If none was added, it makes one of the given kind.
// A kind of "" takes any item, and makes one that can hold the event's part.
func (d *decoder) find(event payload.Value, kind string) *item {
	index := event.Get("output_index")
	holder := event.Get("item").Or(event)
	it := d.lookUp(holder.Get("item_id").Or(holder.Get("id")).Or(holder.Get("call_id")), index)
	if it == nil || (kind != "" && it.kind != kind) {
		if !d.Resumed {
			d.Flag(notAdded, index, "no response.output_item.added came for this "+excerpt.Quote(d.EventType()))
		}
		return d.newItem(cmp.Or(kind, itemKindOf(event.Get("part"))), holder, index)
	}
	if !it.IsOpen() {
		it.FlagEnded(d.Reply, afterDone, "the "+it.kind+" item", event.Get("type"))
	}
	d.latest = it
	return it
}

// lookUp finds an item by its id and its index, and flags the two if they do not agree.
func (d *decoder) lookUp(id, index payload.Value) *item {
	n, hasIndex := index.Int()
	if last := d.latest; last != nil && id.Is(last.id) && n == last.index {
		return last
	}
	named := d.byID[string(id.Bytes())]
	var placed *item
	if hasIndex {
		placed = d.items.Find(assemble.BlockIndex(n))
	} else if named == nil {
		return d.items.Last()
	}

	switch {
	case placed != nil && id.Is(placed.id): // Even if another item has the same id.
		return placed
	case named != nil:
		if hasIndex && named.hasIndex && named.index != n {
			message := "the event has output_index " + strconv.Itoa(n) + ", but its item was added with " +
				strconv.Itoa(named.index)
			d.FlagConflict(itemIndex, index, message, assemble.Earlier(named.Position, "the item"))
		}
		return named
	case placed != nil && id.NonEmpty() && placed.id != "":
		message := "the event names the item " + excerpt.Quote(id.Bytes()) + ", but the one at its output_index is " +
			excerpt.Quote(placed.id)
		d.FlagRepairedConflict(itemID, id, message, "went by output_index",
			assemble.Earlier(placed.Position, "the item"))
	}
	return placed
}

func (d *decoder) finishItem(event payload.Value) {
	v := event.Get("item")
	if !v.NonNull() {
		return
	}
	it := d.find(event, v.Get("type").Str())
	if it.Call != nil && it.texts.AnyOpen() {
		d.noteLacking(v, "response.function_call_arguments.done")
	}
	d.settleItem(it, v)
	d.keepRaw(it, v)
	it.Sign(v.Get("encrypted_content"))
	d.checkPartsDone(it)
	d.items.End(d.Reply, it)
}

// settleItem holds an item that is sent whole against what was streamed of it.
func (d *decoder) settleItem(it *item, v payload.Value) {
	switch {
	case it.Call != nil:
		d.settleIdentity(it, &it.Call.ID, v.Get("call_id"))
		d.settleIdentity(it, &it.Call.Name, v.Get("name"))
		it.Call.Namespace = cmp.Or(it.Call.Namespace, v.Get("namespace").Str())
		it.Async = it.Async || v.Get("async").True()
		d.settle(d.textAt(it, slot{kind: stream.PartCall}, v), v.Get("arguments").Or(v.Get("input")))
	case it.kind == messageItem, it.kind == reasoningItem:
		d.settleList(it, v.Get("summary"))
		d.settleList(it, v.Get("content"))
	}
}

// settleIdentity holds a call's id or name against the one that it was added with.
func (d *decoder) settleIdentity(it *item, known *string, v payload.Value) {
	if !v.NonEmpty() || v.Is(*known) {
		return
	}
	if *known != "" {
		message := "the call's " + v.Name() + " changes from " + excerpt.Quote(*known) + " to " +
			excerpt.Quote(v.Bytes())
		d.FlagConflict(d.mismatchRule(), v, message, assemble.Earlier(it.Position, "where it was added"))
		return
	}
	*known = v.Str()
	if !it.Implicit {
		comesAt := d.Locate(v)
		message := "the call is added without its " + v.Name() + ", which comes" + assemble.OnLine(comesAt)
		f := assemble.IdentityLate.At(it.Position, message)
		f.Related = []stream.Related{{Position: comesAt, Message: "where it comes"}}
		d.Report(f)
	}
}

// checkOutput holds the final response against the items that were streamed.
func (d *decoder) checkOutput(response payload.Value) {
	list := response.Get("output")
	streamed := d.items.Len()
	isFromStream := !d.NonStreaming && !d.Resumed
	if isFromStream && list.Len() != streamed && response.Get("status").Is("completed") {
		message := "the final output has " + strconv.Itoa(list.Len()) + " items, but " + strconv.Itoa(streamed) +
			" were streamed"
		d.Flag(outputMismatch, list, message)
	}
	position := 0
	for v := range list.Children() {
		it := d.streamedAs(v, position, streamed)
		position++
		if it == nil {
			continue
		}
		d.settleItem(it, v)
		if it.IsOpen() {
			d.keepRaw(it, v)
			it.Sign(v.Get("encrypted_content"))
		}
	}
}

// streamedAs returns the item that stands at a position of the final output, and makes it if it was not streamed.
// It is nil if another kind of item was streamed there.
func (d *decoder) streamedAs(v payload.Value, position, streamed int) *item {
	kind := v.Get("type").Str()
	id := v.Get("id")
	if position < streamed && d.items.At(position).kind == kind && id.Is(d.items.At(position).id) {
		return d.items.At(position)
	}
	named := d.byID[string(v.Get("call_id").Or(id).Bytes())]
	switch {
	case named != nil && named.kind == kind && streamed > 0:
		return named
	case position >= streamed:
		return d.newItem(kind, v, payload.Value{})
	case d.items.At(position).kind == kind:
		return d.items.At(position)
	}
	return nil
}

func (d *decoder) closeItem(it *item) {
	carrier := it.Part
	// A message that holds only a refusal has no use for the text part that it opened with.
	if it.kind == messageItem && it.texts.Len() > 0 && it.texts.At(0).Part != it.Part {
		it.Withdraw()
		carrier = it.texts.At(0).Part
	}
	if d.Lean() {
		return
	}
	cameWhole := !it.IsOpen() || it.Implicit || it.texts.Len() == 0
	if !cameWhole || len(it.raw) == 0 {
		it.raw = it.rebuild()
	}
	carrier.Raw = it.raw
}
