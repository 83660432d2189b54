package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// Calls files the fragments of one choice's tool calls. DashScope's native dialect sends the same fragments.
type Calls struct {
	// Snapshots says that an event may repeat every call so far, each at its place in the list.
	Snapshots bool

	list          []*call
	first, latest *call
	// These are made for a second call, which most choices never have.
	byIndex map[int]*call
	byID    map[string]*call

	irregular bool // an index was missing or reused, so indexes say nothing of order
	legacy    bool // the one call came as function_call
	// indexFault is the finding for the first missing or reused index. What it breaks depends on the fragments
	// that follow, so it is added when the stream closes.
	indexFault *stream.Finding
	// outOfOrderAt is the first call that opens with a lower index than the one before.
	outOfOrderAt stream.Position
}

type call struct {
	*assemble.Part
	index int // on the wire; a missing one is the call's position
}

// A fragment is one entry of tool_calls.
type fragment struct {
	entry, id, kind, name, arguments payload.Value
	index                            int
	hasIndex                         bool
}

func fragmentOf(entry payload.Value) fragment {
	body := entry.Get("function").Or(entry.Get("custom"))
	f := fragment{
		entry:     entry,
		id:        entry.Get("id"),
		kind:      entry.Get("type"),
		name:      body.Get("name"),
		arguments: body.Get("arguments").Or(body.Get("input")),
	}
	f.index, f.hasIndex = entry.Get("index").Int()
	return f
}

// Add reads a delta's tool_calls.
func (t *Calls) Add(r *assemble.Reply, c *assemble.Choice, list payload.Value) {
	if list.Kind() == payload.Object { // Hugging Face's TGI has sent one call so.
		r.Report(oneCallFinding(r, list))
		t.addFragment(r, c, list, 0)
		return
	}
	isFirstList := len(t.list) == 0
	place := 0
	for entry := range list.Children() {
		if entry.Kind() != payload.Object {
			continue
		}
		continued := t.addFragment(r, c, entry, place)
		if place == 1 && !r.NonStreaming {
			f := r.Finding(callsBatched, entry, "one chunk holds several tool_calls entries")
			if isFirstList && continued {
				f.Breaks = f.Breaks.With(stream.Python, "makes two broken calls of one")
			}
			r.Report(f)
		}
		place++
	}
}

func oneCallFinding(r *assemble.Reply, list payload.Value) stream.Finding {
	f := r.Finding(assemble.MemberType, list, assemble.WrongKind(list, payload.Array))
	f.Repair = "read it as one entry"
	return f
}

// addFragment reads the entry at a place in its list, and reports whether it went on with an earlier call.
func (t *Calls) addFragment(r *assemble.Reply, c *assemble.Choice, entry payload.Value, place int) bool {
	f := fragmentOf(entry)
	if t.Snapshots && !f.hasIndex {
		f.index = place
		f.hasIndex = true
	}
	var earlier *call
	if !r.NonStreaming { // In a non-streaming response, each entry is a call.
		earlier = t.find(r, &f)
	}
	if earlier == nil {
		t.latest = t.open(r, c, &f)
		return false
	}
	t.extend(r, earlier, &f)
	t.latest = earlier
	return true
}

// file records a new call, so that later fragments find it by its index or its id.
func (t *Calls) file(c *call) {
	if t.first == nil {
		t.first = c
		return
	}
	if t.byIndex == nil {
		t.byIndex = map[int]*call{t.first.index: t.first}
		t.byID = map[string]*call{t.first.Call.ID: t.first}
	}
	t.byIndex[c.index] = c
	t.byID[c.Call.ID] = c
}

func (t *Calls) withIndex(index int) *call {
	if t.byIndex == nil && t.first != nil && t.first.index == index {
		return t.first
	}
	return t.byIndex[index]
}

// find returns the call that a fragment belongs to, or nil if it begins one.
func (t *Calls) find(r *assemble.Reply, f *fragment) *call {
	pointedAt := t.withIndex(f.index)
	if !f.hasIndex {
		pointedAt = t.latest
		where := f.entry.Get("index").Or(f.entry)
		t.noteIndexFault(r.Finding(indexMissing, where, "a tool call has no integer index"), r)
	}
	if pointedAt == nil {
		return nil
	}
	if t.irregular && f.id.NonEmpty() {
		if named := t.byID[string(f.id.Bytes())]; named != nil && named != pointedAt && !f.id.Is(pointedAt.Call.ID) {
			return named
		}
	}
	if !beginsAnother(pointedAt, f) {
		if t.irregular && !f.id.NonEmpty() && f.arguments.NonEmpty() {
			t.blameUnnamedFragment()
		}
		return pointedAt
	}

	if f.hasIndex {
		message := "a second call has the index of " + excerpt.Quote(pointedAt.Call.Name) +
			assemble.OnLine(pointedAt.Position)
		reused := r.Finding(indexReused, f.entry.Get("index"), message)
		reused.Related = []stream.Related{assemble.Earlier(pointedAt.Position, "the first call")}
		t.noteIndexFault(reused, r)
	} else {
		t.indexFault.Breaks = t.indexFault.Breaks.With(stream.Go, "merges the calls into one")
	}
	return nil
}

func (t *Calls) noteIndexFault(f stream.Finding, r *assemble.Reply) {
	t.irregular = true
	f.Repair = "kept the calls apart"
	if f.Rule == indexMissing {
		f.Repair = "told the calls apart by id and name"
	}
	switch {
	case t.indexFault == nil:
		t.indexFault = new(f)
	case t.indexFault.Rule == f.Rule:
		t.indexFault.Count++
	default:
		r.Report(f)
	}
}

// blameUnnamedFragment adds the clients that get by without sound indexes only while every fragment has an id.
func (t *Calls) blameUnnamedFragment() {
	const effect = "loses or misplaces arguments"
	breaks := &t.indexFault.Breaks
	if (*breaks)[stream.LangChain] == "" {
		*breaks = breaks.With(stream.LangChain, effect)
	}
	if (*breaks)[stream.AISDK] == "" && len(t.list) > 1 {
		*breaks = breaks.With(stream.AISDK, effect)
	}
}

// beginsAnother reports whether a fragment that points at a call cannot be part of it.
func beginsAnother(earlier *call, f *fragment) bool {
	c := earlier.Call
	if !f.name.NonEmpty() || c.Name == "" {
		return false
	}
	sameName := f.name.Is(c.Name)
	newID := f.id.NonEmpty() && c.ID != "" && !f.id.Is(c.ID)
	if newID && !sameName {
		return true
	}

	held := bytes.TrimSpace(c.Arguments.Bytes())
	next := bytes.TrimSpace(f.arguments.Bytes())
	if sameName && !newID {
		// The name may only be repeated. With no ids at all, only arguments that begin again show a second call.
		addsNothing := len(next) == 0 && f.arguments.Kind() != payload.Object
		if c.ID != "" || string(held) == "{}" || addsNothing {
			return false
		}
	}
	nextBegins := len(next) == 0 || next[0] == '{'
	return nextBegins && bytes.HasSuffix(held, []byte{'}'}) && payload.JSON(held).Value().Exists()
}

// Close checks what only all the calls can show, and puts them in the order of their indexes.
func (t *Calls) Close(r *assemble.Reply, c *assemble.Choice) {
	if t.legacy || r.NonStreaming {
		return
	}
	for _, each := range t.list {
		if each.Call.Type == "" {
			r.FlagAt(typeMissing, each.Position, "the call of "+excerpt.Quote(each.Call.Name)+" has no type")
		}
	}
	if t.irregular {
		t.ReportIndexFault(r)
		return
	}
	if t.outOfOrderAt.Line > 0 {
		t.sortByIndex(c)
	}
	for due, each := range t.list {
		if each.index != due {
			r.Report(gapFinding(each, due))
			return
		}
	}
	if t.outOfOrderAt.Line > 0 {
		r.FlagAt(indexOrder, t.outOfOrderAt, "this call opens after one with a higher index")
	}
}

// ReportIndexFault adds the finding for a missing or reused index, if there is one. [Calls.Close] does so too.
func (t *Calls) ReportIndexFault(r *assemble.Reply) {
	if t.irregular {
		r.Report(*t.indexFault)
	}
}

func (t *Calls) sortByIndex(c *assemble.Choice) {
	indexOf := make(map[*assemble.Part]int, len(t.list))
	for _, each := range t.list {
		indexOf[each.Part] = each.index
	}
	c.SortCalls(func(a, b *assemble.Part) int { return cmp.Compare(indexOf[a], indexOf[b]) })
	slices.SortFunc(t.list, func(a, b *call) int { return cmp.Compare(a.index, b.index) })
}

func gapFinding(c *call, due int) stream.Finding {
	message := "the call of " + excerpt.Quote(c.Call.Name) + " has index " + strconv.Itoa(c.index) +
		", where " + strconv.Itoa(due) + " is due"
	f := indexGap.At(c.Position, message)
	if c.index < 0 {
		f.Breaks = stream.Breaks{stream.Node: "drops the call, or from version 7 throws"}
	}
	return f
}
