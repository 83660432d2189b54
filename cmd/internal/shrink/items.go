package shrink

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// An item is a call, a block or a choice. Its events can only be left out together, and they may be spread over the
// stream, or share a chunk with those of other items. The items after it must then be numbered anew.

// An itemKind is a way in which events say which item they are about: by an index, by an id, or by listing it.
type itemKind struct {
	field string
	depth int
	by    itemMark
}

type itemMark uint8

const (
	byIndex itemMark = iota
	byID
	byElement
)

// minListed is the length from which the elements of an array are taken for items.
const minListed = 3

func isIndex(v payload.Value, at shape.Cursor) bool {
	isCount := v.Kind() == payload.Number && at.Role(payload.Number) == shape.Structure
	return isCount && strings.HasSuffix(strings.ToLower(v.Name()), "index")
}

func isID(v payload.Value, at shape.Cursor) bool {
	return v.Kind() == payload.String && at.Role(payload.String) == shape.Identifier && at.Varies() && v.NonEmpty()
}

// markOf says how a value names an item, if it does. Its parent stands at a depth, and has so many children.
func markOf(parent, v payload.Value, at shape.Cursor, depth, siblings int) (itemKind, bool) {
	switch {
	case parent.Kind() == payload.Array:
		return itemKind{parent.Name(), depth, byElement}, siblings >= minListed
	case isIndex(v, at):
		return itemKind{v.Name(), depth, byIndex}, true
	}
	return itemKind{v.Name(), depth, byID}, isID(v, at)
}

// items lists the items of an exchange's events, by kind and in order. Each is the JSON that names it.
func (e exchange) items() (kinds []itemKind, items map[itemKind][]string) {
	type item struct {
		kind itemKind
		name string
	}
	items = map[itemKind][]string{}
	isListed := map[item]bool{}
	var visit func(v payload.Value, at shape.Cursor, depth int)
	visit = func(v payload.Value, at shape.Cursor, depth int) {
		if at.Role(v.Kind()) != shape.Structure {
			return
		}
		siblings := v.Len()
		for child := range v.Children() {
			place := at.Child(v, child)
			kind, isMark := markOf(v, child, place, depth, siblings)
			if isMark && !isListed[item{kind, string(child.Raw())}] {
				isListed[item{kind, string(child.Raw())}] = true
				if items[kind] == nil {
					kinds = append(kinds, kind)
				}
				items[kind] = append(items[kind], string(child.Raw()))
			}
			visit(child, place, depth+1)
		}
	}
	for _, each := range e.events {
		e.changeDocument(each.data, func(v payload.Value) []byte {
			visit(v, e.replyFields.Root().Of(v), 0)
			return v.Raw()
		})
	}
	slices.SortStableFunc(kinds, func(a, b itemKind) int { return int(a.by) - int(b.by) })
	return kinds, items
}

// changeDocument returns an event with its JSON object changed. An event that has none stays as it is.
func (e exchange) changeDocument(wire []byte, change func(payload.Value) []byte) []byte {
	changeText := func(text []byte) []byte {
		start := max(0, bytes.IndexByte(text, '{'))
		end := start + payload.ValueEnd(text[start:])
		v := payload.JSON(text[start:end]).Value()
		if v.Kind() != payload.Object {
			return text
		}
		changed := change(v)
		if bytes.Equal(changed, v.Raw()) {
			return text
		}
		return slices.Concat(text[:start], changed, text[end:])
	}
	if e.isBinary {
		return e.carrier.Binary.Rewrite(wire, bytes.Clone, changeText)
	}
	return changeText(wire)
}

// dropItems leaves out whole items of an exchange.
func (s *shrinker) dropItems(index int) {
	passes := sameFault(s.verdict)
	kinds, items := s.best.exchanges[index].items()
	for _, kind := range kinds {
		for {
			size := s.best.exchanges[index].bodyBytes()
			s.briefly(func() { s.halveItems(index, kind, items[kind], passes) })
			if s.best.exchanges[index].bodyBytes() == size {
				break
			}
			_, items = s.best.exchanges[index].items()
		}
	}
}

// halveItems leaves out items of one kind until half are gone. Each try starts from all of them,
// so it is cheaper to begin again with the rest.
func (s *shrinker) halveItems(index int, kind itemKind, all []string, passes test) {
	base := s.best
	minimise(s, all, max(1, len(all)/2), func(kept, _ []string) bool {
		s.work += base.exchanges[index].bodyBytes()
		filtered := newItemFilter(kind, all, kept).apply(base.exchanges[index])
		isSmaller := filtered.bodyBytes() < s.best.exchanges[index].bodyBytes()
		return isSmaller && s.try(base.with(index, filtered), passes)
	})
}

// An itemFilter takes some items of one kind out of events.
type itemFilter struct {
	kind    itemKind
	dropped map[string]bool
	indexes []int // the dropped ones, sorted
	// ids are those in the items that were taken out so far. A later event may list the items again, with no index.
	ids map[string]bool
}

func newItemFilter(kind itemKind, all, kept []string) *itemFilter {
	f := &itemFilter{kind: kind, dropped: map[string]bool{}, ids: map[string]bool{}}
	for _, name := range all {
		f.dropped[name] = true
	}
	for _, name := range kept {
		delete(f.dropped, name)
	}
	for name := range f.dropped {
		if index, err := strconv.Atoi(name); err == nil {
			f.indexes = append(f.indexes, index)
		}
	}
	slices.Sort(f.indexes)
	return f
}

func (f *itemFilter) apply(e exchange) exchange {
	events := make([]event, 0, len(e.events))
	for _, each := range e.events {
		isKept := true
		each.data = e.changeDocument(each.data, func(v payload.Value) []byte {
			filtered := f.filter(v, e.replyFields.Root().Of(v), 0)
			isKept = filtered != nil
			return filtered
		})
		if isKept {
			events = append(events, each)
		}
	}
	e.events = events
	return e
}

// filter returns a value without the dropped items, or nil if it is about nothing else.
func (f *itemFilter) filter(v payload.Value, at shape.Cursor, depth int) []byte {
	switch {
	case v.Kind() < payload.Array || at.Role(v.Kind()) != shape.Structure || !v.NonEmpty():
		return v.Raw()
	case v.Kind() == payload.Array:
		return f.filterArray(v, at, depth)
	}
	var filtered []byte
	done := 0
	for child := range v.Children() {
		place := at.Child(v, child)
		kind, isMark := markOf(v, child, place, depth, 0)
		isMark = isMark && kind == f.kind
		value := f.filter(child, place, depth+1)
		if value == nil || (isMark && f.dropped[string(value)]) {
			f.noteIDs(v, at)
			return nil
		}
		if index, isInteger := child.Int(); isMark && isInteger {
			below, _ := slices.BinarySearch(f.indexes, index)
			value = strconv.AppendInt(nil, int64(index-below), 10)
		}
		if bytes.Equal(value, child.Raw()) {
			continue
		}
		start := child.Offset() - v.Offset()
		filtered = append(filtered, v.Raw()[done:start]...)
		filtered = append(filtered, value...)
		done = start + len(child.Raw())
	}
	if filtered == nil {
		return v.Raw()
	}
	return append(filtered, v.Raw()[done:]...)
}

func (f *itemFilter) filterArray(v payload.Value, at shape.Cursor, depth int) []byte {
	isOfItems := f.kind == itemKind{v.Name(), depth, byElement}
	var elements [][]byte
	isChanged := false
	for child := range v.Children() {
		place := at.Child(v, child)
		element := f.filter(child, place, depth+1)
		if (isOfItems && f.dropped[string(child.Raw())]) || f.hasDroppedID(child, place) {
			element = nil
		}
		isChanged = isChanged || !bytes.Equal(element, child.Raw())
		if element != nil {
			elements = append(elements, element)
		}
	}
	switch {
	case !isChanged:
		return v.Raw()
	case len(elements) == 0:
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

func (f *itemFilter) noteIDs(v payload.Value, at shape.Cursor) {
	for child := range v.Children() {
		place := at.Child(v, child)
		if isID(child, place) {
			f.ids[child.Str()] = true
		}
		f.noteIDs(child, place)
	}
}

func (f *itemFilter) hasDroppedID(v payload.Value, at shape.Cursor) bool {
	for child := range v.Children() {
		if isID(child, at.Child(v, child)) && f.ids[child.Str()] {
			return true
		}
	}
	return false
}

// counterOf returns the name of the field that numbers an exchange's events, or "".
func counterOf(e exchange) string {
	var firstTwo []payload.Value
	for _, each := range e.events[:min(len(e.events), 2)] {
		e.changeDocument(each.data, func(v payload.Value) []byte {
			firstTwo = append(firstTwo, v)
			return v.Raw()
		})
	}
	if len(firstTwo) < 2 {
		return ""
	}
	root := e.replyFields.Root().Of(firstTwo[0])
	for field := range firstTwo[0].Children() {
		at := root.Child(firstTwo[0], field)
		first, isInteger := field.Int()
		second, _ := firstTwo[1].Get(field.Name()).Int()
		if isInteger && second == first+1 && at.Role(payload.Number) == shape.Structure && !isIndex(field, at) {
			return field.Name()
		}
	}
	return ""
}

// renumbered returns the bytes of an event whose number is lowered by that of the events left out before it.
// So the only gaps are the server's own.
func (e exchange) renumbered(wire []byte, leftOut int) []byte {
	if e.counter == "" || leftOut == 0 {
		return wire
	}
	return e.changeDocument(wire, func(v payload.Value) []byte {
		field := v.Get(e.counter)
		n, isInteger := field.Int()
		if !isInteger {
			return v.Raw()
		}
		start := field.Offset() - v.Offset()
		return slices.Concat(v.Raw()[:start], payload.Integer(n-leftOut), v.Raw()[start+len(field.Raw()):])
	})
}
