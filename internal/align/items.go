package align

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// None stands for the side of a [Match] that has no item.
const None = -1

// A Match is an item of one list and its partner in another, by their indexes.
type Match struct {
	A, B int
}

// Items matches the items of two lists by the first key, those that are left by the second, and so on. Items with one
// key are matched in order, and the key "" matches nothing. The result has each item of a, in order, and then each
// item of b that has no partner.
func Items[Item any](a, b []Item, keys ...func(Item) string) []Match {
	matches := make([]Match, len(a))
	for i := range matches {
		matches[i] = Match{A: i, B: None}
	}
	taken := make([]bool, len(b))
	for _, keyOf := range keys {
		waiting := map[string][]int{}
		for j, item := range b {
			if !taken[j] {
				key := keyOf(item)
				waiting[key] = append(waiting[key], j)
			}
		}
		delete(waiting, "")
		for i, item := range a {
			if matches[i].B != None || len(waiting) == 0 {
				continue
			}
			key := keyOf(item)
			if partners := waiting[key]; len(partners) > 0 {
				matches[i].B = partners[0]
				taken[partners[0]] = true
				waiting[key] = partners[1:]
			}
		}
	}
	for j := range b {
		if !taken[j] {
			matches = append(matches, Match{A: None, B: j})
		}
	}
	return matches
}

// Calls matches tool calls by id and name, then by name and arguments, then by id, and last by name alone.
// An id is not enough at first, because a gateway may give every call the same one.
func Calls(a, b []*stream.Call) []Match {
	idAndName := func(call *stream.Call) string {
		if call.ID == "" {
			return ""
		}
		return call.ID + " " + call.Name
	}
	nameAndArguments := func(call *stream.Call) string {
		return call.Name + "(" + string(payload.JSON(call.Arguments.Bytes()).Canonical())
	}
	id := func(call *stream.Call) string { return call.ID }
	name := func(call *stream.Call) string { return call.Name }
	return Items(a, b, idAndName, nameAndArguments, id, name)
}
