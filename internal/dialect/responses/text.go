package responses

import (
	"bytes"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A slot is a place in an item where text builds up.
type slot struct {
	kind      stream.PartKind
	inSummary bool // and not in the content
	index     int
}

func (s slot) String() string {
	switch {
	case s.kind == stream.PartCall:
		return "the call's arguments"
	case s.inSummary:
		return "summary part " + strconv.Itoa(s.index)
	}
	return "content part " + strconv.Itoa(s.index)
}

// A text is what has come for one slot. It is implicit unless an event has announced its part.
type text struct {
	assemble.Block
	slot
	// opening is text that the announcement held, until the first delta comes.
	opening []byte
}

// A family is the events that build one kind of text.
type family struct {
	item      string // the kind of item that holds it
	kind      stream.PartKind
	indexName string // the field that says which of the item's texts it is
	doneName  string // the field of the .done event that repeats the text
}

func familyOf(group []byte) (family, bool) {
	switch string(group) {
	case "output_text":
		return family{messageItem, stream.PartText, "content_index", "text"}, true
	case "refusal":
		return family{messageItem, stream.PartRefusal, "content_index", "refusal"}, true
	case "reasoning_text", "reasoning":
		return family{reasoningItem, stream.PartReasoning, "content_index", "text"}, true
	case "reasoning_summary_text":
		return family{reasoningItem, stream.PartReasoning, "summary_index", "text"}, true
	case "function_call_arguments":
		return family{functionItem, stream.PartCall, "", "arguments"}, true
	case "custom_tool_call_input":
		return family{customItem, stream.PartCall, "", "input"}, true
	}
	return family{}, false
}

// kindOf returns what an entry of an item's content or summary holds, or "" if it is not text.
func kindOf(entry payload.Value) stream.PartKind {
	switch string(entry.Get("type").Bytes()) {
	case "output_text", "text":
		return stream.PartText
	case "refusal":
		return stream.PartRefusal
	case "reasoning_text", "summary_text":
		return stream.PartReasoning
	}
	return ""
}

func itemKindOf(entry payload.Value) string {
	if kindOf(entry) == stream.PartReasoning {
		return reasoningItem
	}
	return messageItem
}

// textAt returns the text of a slot, and begins it at v if it is new.
func (d *decoder) textAt(it *item, s slot, v payload.Value) *text {
	if t := it.texts.Find(s); t != nil {
		return t
	}
	t := &text{Block: assemble.Block{Part: it.Part, Implicit: true}, slot: s}
	isServerCall := s.kind == stream.PartCall && it.Call == nil
	if it.texts.Len() > 0 || (it.Kind != s.kind && !isServerCall) {
		t.Part = d.Choice(0).Open(s.kind, it.kind, v)
		t.ID = it.id
	}
	return it.texts.Start(d.Reply, s, t)
}

// checkPartsDone is called when an item is done, and reports the parts that it announced and left open.
func (d *decoder) checkPartsDone(it *item) {
	for s, t := range it.texts.Unended() {
		f := itemNotDone.At(t.StartedAt, s.String()+" is added, and its item is done before it is")
		f.Severity = stream.SeverityNote
		d.Report(f)
	}
}

// itemEvent reads an event between an item's added and its done. Its name is the type without "response.".
func (d *decoder) itemEvent(name []byte, event payload.Value) {
	group, step, _ := bytes.Cut(name, []byte{'.'})
	f, buildsText := familyOf(group)
	isServerTool := bytes.Contains(group, []byte("_call")) || bytes.HasPrefix(group, []byte("mcp_"))
	switch {
	case buildsText && string(step) == "delta":
		it := d.find(event, f.item)
		t := d.namedText(it, f, event)
		if it.IsOpen() && !t.IsOpen() && event.Get("delta").NonEmpty() {
			t.FlagEnded(d.Reply, afterDone, t.String(), event.Get("type"))
		}
		d.textDelta(t, event)
	case buildsText && string(step) == "done":
		it := d.find(event, f.item)
		t := d.namedText(it, f, event)
		d.settle(t, event.Get(f.doneName))
		it.texts.End(d.Reply, t)
	case bytes.HasSuffix(group, []byte("_part")):
		inSummary := string(group) == "reasoning_summary_part"
		if !inSummary && string(group) != "content_part" { // Bedrock sends reasoning_part.
			message := "the event type " + excerpt.Quote(d.EventType()) + " is not one that OpenAI defines"
			d.Flag(assemble.EventUnknown, event.Get("type"), message)
		}
		d.partEvent(event, inSummary, string(step) == "done")
	case string(name) == "output_text.annotation.added":
		if annotation := event.Get("annotation"); annotation.Exists() {
			d.Choice(0).Vendor.AddItem("annotations", annotation)
		}
	case string(group) == "audio":
		d.audioEvent(string(step), event)
	case isServerTool, string(group) == "compaction": // These report progress, and the item then comes whole.
	case string(group) == "steer": // It answers a message that the client sent on the WebSocket.
	default:
		d.OtherEvent()
	}
}

// namedText returns the text that a delta or a .done event names.
func (d *decoder) namedText(it *item, f family, event payload.Value) *text {
	s := slot{kind: f.kind, inSummary: f.indexName == "summary_index"}
	if f.kind == stream.PartCall {
		return d.textAt(it, s, event)
	}
	index := event.Get(f.indexName)
	s.index, _ = index.Int()
	if t := it.texts.Find(s); t != nil {
		return t
	}

	// Some servers announce no part of reasoning at all, and clients allow for that.
	open := it.openText(s)
	mustBeAdded := (f.item == messageItem || open != nil) && !d.Resumed
	if mustBeAdded {
		message := "no part was added with " + f.indexName + " " + strconv.Itoa(s.index) + " for this " +
			excerpt.Quote(d.EventType())
		finding := d.Finding(notAdded, index, message)
		if f.kind != stream.PartText { // openai-python looks up no other kind of part
			finding.Breaks = stream.Breaks{stream.Node: "throws"}
		}
		if open != nil {
			finding.Repair = "added it to the part that is open"
		}
		d.Report(finding)
	}
	if open != nil && mustBeAdded {
		return open
	}
	if s.inSummary && !d.Resumed {
		finding := d.Finding(notAdded, index, "no response.reasoning_summary_part.added came for "+s.String())
		finding.Severity = stream.SeverityWarning
		finding.Breaks = stream.Breaks{stream.Node: "throws"}
		d.Report(finding)
	}
	return d.textAt(it, s, event)
}

// openText returns the item's last text if that was announced, is not done, and is like the slot but for its index.
func (it *item) openText(s slot) *text {
	last := it.texts.Last()
	if last != nil && !last.Implicit && last.IsOpen() && last.kind == s.kind && last.inSummary == s.inSummary {
		return last
	}
	return nil
}

func (d *decoder) textDelta(t *text, event payload.Value) {
	delta := event.Get("delta")
	if len(t.opening) > 0 && delta.NonEmpty() {
		d.checkOpening(t, delta)
	}
	if t.kind == stream.PartCall {
		t.AppendFrom(delta, event)
	} else {
		t.Append(delta)
	}
	logprobs := event.Get("logprobs")
	d.Choice(0).Vendor.Add(logprobs, assemble.AsTokens)

	// What an event lacks is counted here and not in a finding, so the fast path would miss it.
	if len(d.lacking) == 0 && (d.Lean() || !logprobs.NonEmpty()) {
		d.SetTemplate(assemble.Template{
			Text:         delta,
			Varying:      [3]payload.Value{event.Get("obfuscation")},
			Sequence:     event.Get("sequence_number"),
			NextSequence: &d.sequence,
		})
	}
}

// checkOpening holds the first delta against text that the part was announced with.
// The SDKs append the one to the other.
func (d *decoder) checkOpening(t *text, delta payload.Value) {
	opening := t.opening
	t.opening = nil
	if bytes.HasPrefix(opening, delta.Bytes()) || bytes.HasPrefix(delta.Bytes(), opening) {
		d.FlagRepaired(assemble.StartRepeated, delta, "the deltas repeat the text that the part was added with",
			"kept the text once")
	} else {
		t.AppendBytes(opening, delta, delta)
	}
}

// partEvent reads the event that announces one of an item's texts, or the one that ends it.
func (d *decoder) partEvent(event payload.Value, inSummary, isDone bool) {
	entry := event.Get("part")
	s := slot{kind: kindOf(entry), inSummary: inSummary}
	if s.kind == "" {
		return
	}
	indexName := "content_index"
	if inSummary {
		indexName = "summary_index"
	}
	s.index, _ = event.Get(indexName).Int()
	it := d.find(event, "")
	whole := entry.Get("text").Or(entry.Get("refusal"))
	if isDone {
		t := d.endedText(it, s, entry)
		d.settle(t, whole)
		it.texts.End(d.Reply, t)
		return
	}
	t := d.textAt(it, s, entry)
	if !t.Implicit {
		d.Flag(itemIndex, event.Get(indexName), "a part is added twice with "+indexName+" "+strconv.Itoa(s.index))
	}
	t.Implicit = false
	t.opening = bytes.Clone(whole.Bytes())
}

// endedText returns the text that a whole entry stands for. If the entry's index names none, that is the item's only
// text if it is of the same kind and has its text already, and else a new one.
func (d *decoder) endedText(it *item, s slot, entry payload.Value) *text {
	if it.texts.Find(s) == nil && it.texts.Len() > 0 {
		// Some servers repeat the reasoning under both names, and some count their indexes wrongly.
		whole := entry.Get("text").Bytes()
		first := it.texts.At(0)
		isNewInThisEvent := first.Line == d.Event().Line && first.inSummary == s.inSummary
		hasSameText := first.SentLen() == len(whole) && bytes.Equal(first.SentText(), whole)
		if hasSameText && len(whole) > 0 && !isNewInThisEvent {
			return first
		}
	}
	return d.textAt(it, s, entry)
}

// settleList holds the entries of a whole item's content or summary against what was streamed.
func (d *decoder) settleList(it *item, list payload.Value) {
	index := 0
	for entry := range list.Children() {
		s := slot{kind: kindOf(entry), inSummary: string(list.Key()) == "summary", index: index}
		index++
		if s.kind != "" {
			d.settle(d.endedText(it, s, entry), entry.Get("text").Or(entry.Get("refusal")))
		}
		if d.NonStreaming {
			d.Choice(0).Vendor.Add(entry.Get("annotations"), assemble.AsTokens)
			d.Choice(0).Vendor.Add(entry.Get("logprobs"), assemble.AsTokens)
		}
	}
}

// settle holds a text that is sent whole against its deltas. Where there were none, it is the text.
func (d *decoder) settle(t *text, v payload.Value) {
	if t.SentLen() == 0 && v.NonEmpty() {
		t.Append(v)
		return
	}
	joined := t.SentText()
	if v.NonNull() && !d.Resumed && !v.Equals(joined) {
		f := d.Finding(d.mismatchRule(), v, describeMismatch(t.kind, joined, v.Bytes()))
		if t.kind == stream.PartReasoning { // the answer and the calls that a client returns are still right
			f.Breaks = nil
		}
		d.Report(f)
	}
}

func (d *decoder) mismatchRule() *stream.Rule {
	if d.Event().JSON.Get("response").Exists() && !d.Has(doneMismatch) {
		return outputMismatch
	}
	return doneMismatch
}

func describeMismatch(kind stream.PartKind, joined, whole []byte) string {
	at := 0
	for at < min(len(joined), len(whole)) && joined[at] == whole[at] {
		at++
	}
	name := string(kind)
	if kind == stream.PartCall {
		name = "arguments"
	}
	return "from byte " + strconv.Itoa(at) + " of the " + name + ", the deltas have " + excerpt.Quote(joined[at:]) +
		" but this event has " + excerpt.Quote(whole[at:])
}
