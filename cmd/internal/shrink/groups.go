package shrink

import (
	"slices"
	"strings"
)

// Many events can only be left out together with others. This file has the ways of grouping them.

// An eventID names an event by the index of its exchange and by its number.
type eventID struct {
	exchange, number int
}

// A group is events that stay or go together.
type group struct {
	events []eventID
	output string // of the first
}

func (t testCase) singleEvents(index int) []group {
	var groups []group
	for _, e := range t.exchanges[index].events {
		groups = append(groups, group{[]eventID{{index, e.number}}, e.output})
	}
	return groups
}

// byPart joins the deltas of a text or a call to the event that opens it, which has no output.
func byPart(groups []group) []group {
	return joinRuns(groups, func(g group) bool { return g.output == "" })
}

// byJSONField joins the deltas from one comma up to the next, since arguments stay JSON without those.
func byJSONField(groups []group) []group {
	return joinRuns(groups, func(g group) bool { return g.output == "" || strings.Contains(g.output, ",") })
}

func joinRuns(groups []group, startsRun func(group) bool) []group {
	var runs []group
	for _, g := range groups {
		if len(runs) == 0 || startsRun(g) {
			runs = append(runs, group{output: g.output})
		}
		last := &runs[len(runs)-1]
		last.events = append(last.events, g.events...)
	}
	return runs
}

// bySameOutput joins the deltas that add the same output, since a text that is sent twice needs both copies.
func bySameOutput(groups []group) []group {
	var joined []group
	indexByOutput := map[string]int{}
	for _, g := range groups {
		if i, isKnown := indexByOutput[g.output]; isKnown {
			joined[i].events = append(joined[i].events, g.events...)
		} else if g.output != "" {
			indexByOutput[g.output] = len(joined)
			joined = append(joined, g)
		}
	}
	return joined
}

// without returns the test case without some groups, and the events that each exchange has lost.
func (t testCase) without(groups []group) (rest testCase, removed [][]event) {
	isDropped := map[eventID]bool{}
	for _, g := range groups {
		for _, id := range g.events {
			isDropped[id] = true
		}
	}
	removed = make([][]event, len(t.exchanges))
	t.exchanges = slices.Clone(t.exchanges)
	for i, e := range t.exchanges {
		kept := make([]event, 0, len(e.events))
		for _, each := range e.events {
			if isDropped[eventID{i, each.number}] {
				removed[i] = append(removed[i], each)
			} else {
				kept = append(kept, each)
			}
		}
		t.exchanges[i].events = kept
	}
	return t, removed
}
