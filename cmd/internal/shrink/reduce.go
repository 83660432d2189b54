package shrink

import (
	"slices"
	"strings"
)

// minimise leaves out runs of items, each half as long as the last, down to single items: it is delta debugging.
// Accept is given what would be kept and what would be left out, and says whether that is to be so.
// It stops early once no more than enough items are left.
func minimise[Item any](s *shrinker, items []Item, enough int, accept func(kept, dropped []Item) bool) {
	for size := len(items); size > 0 && len(items) > enough; {
		hasShrunk := false
		// It goes from the end, as later items more often need earlier ones than the other way round.
		for end := len(items); end > 0 && len(items) > enough && s.mayGoOn(); end -= size {
			start := max(end-size, 0)
			kept := slices.Concat(items[:start], items[end:])
			if accept(kept, items[start:end]) {
				items = kept
				hasShrunk = true
			}
		}
		switch {
		case size > 1:
			size = (min(size, len(items)) + 1) / 2
		case !hasShrunk:
			return
		}
	}
}

func (s *shrinker) mayGoOn() bool {
	s.gaveUp = s.gaveUp || s.work > s.workLimit
	return !s.gaveUp && s.err == nil
}

func (s *shrinker) dropExchanges() {
	if s.best.hasUpstream {
		return
	}
	last := s.best.last()
	earlier := s.best.exchanges[:len(s.best.exchanges)-1]
	passes := sameAndQuiet(s.verdict)
	minimise(s, earlier, 0, func(kept, _ []exchange) bool {
		return s.try(testCase{exchanges: append(slices.Clip(kept), last)}, passes)
	})
}

// manyEvents is more than a reader of a bug report wants to see.
const manyEvents = 10

func (s *shrinker) dropEvents(index int) {
	original := s.best.exchanges[index].events
	passes := sameFault(s.verdict)
	areMany := func() bool { return len(s.best.exchanges[index].events) > manyEvents }
	s.dropItems(index)
	for _, regroup := range []func([]group) []group{byPart, slices.Clone[[]group], bySameOutput} {
		if areMany() {
			s.briefly(func() { s.dropGroups(regroup(s.best.singleEvents(index)), passes) })
		}
	}
	if areMany() && !s.options.KeepText {
		s.mergeEvents(index, passes)
	}
	s.dropGroups(s.best.singleEvents(index), passes)
	s.restoreEnds(index, original)
}

// briefly takes a step that costs little where it succeeds, and stops it before it can use up the limit of all.
func (s *shrinker) briefly(step func()) {
	const maxReadings, minBytes = 12, 1 << 20
	limit := s.workLimit
	gaveUp := s.gaveUp
	size := 0
	for _, e := range s.best.exchanges {
		size += e.bodyBytes() + len(e.request)
	}
	s.workLimit = min(limit, s.work+max(minBytes, maxReadings*size))
	step()
	s.workLimit = limit
	s.gaveUp = gaveUp
}

// dropGroups leaves out events, each group whole or not at all. The finding's own event stays.
func (s *shrinker) dropGroups(groups []group, passes test) {
	anchor := eventID{len(s.best.exchanges) - 1, s.anchor}
	groups = slices.DeleteFunc(groups, func(g group) bool { return slices.Contains(g.events, anchor) })
	minimise(s, groups, 0, func(_, dropped []group) bool {
		candidate, removed := s.best.without(dropped)
		if s.try(candidate, passes) {
			return true
		}
		if s.options.KeepText {
			return false
		}
		isRepeated := false
		for i := range removed {
			isRepeated = candidate.cutRepeatsOf(i, removed[i]) || isRepeated
		}
		return isRepeated && s.try(candidate, passes)
	})
}

// cutRepeatsOf takes the output of dropped events out of the later texts that repeat it: the event that closes an item,
// a delta that sends it all again, or the next request. It reports whether there were any.
func (t *testCase) cutRepeatsOf(index int, dropped []event) bool {
	output := string(exchange{events: dropped}.output())
	if output == "" {
		return false
	}
	cut := outputReplacement(output, "")
	isRepeated := false
	change := func(text []byte, spans []span) []byte {
		changed := cut.in(text, spans)
		isRepeated = isRepeated || len(changed) != len(text)
		return changed
	}
	own := t.exchanges[index]
	own.events = slices.Clone(own.events)
	for i, e := range own.events {
		mayRepeat := e.output == "" || (len(e.output) > len(output) && strings.Contains(e.output, output))
		if mayRepeat && e.number > dropped[0].number && len(e.data) > len(output) {
			own.events[i].data = own.changeEvent(e.data, change)
			own.events[i].output = strings.Replace(e.output, output, "", 1)
		}
	}
	*t = t.with(index, own)
	for i := index + 1; i < len(t.exchanges) && !t.hasUpstream; i++ {
		t.exchanges[i].changeRequest(change)
	}
	return isRepeated
}

// mergeEvents moves the output of events into the one before them, where none of it can be left out in whole deltas.
// The text can then be cut at any place.
func (s *shrinker) mergeEvents(index int, passes test) {
	hasNoOutput := func(e event) bool { return e.output == "" }
	deltas := slices.DeleteFunc(slices.Clone(s.best.exchanges[index].events), hasNoOutput)
	minimise(s, deltas, 0, func(_, run []event) bool {
		e := s.best.exchanges[index]
		start, _ := slices.BinarySearchFunc(e.events, run[0], byNumber)
		end := start + len(run)
		if start == 0 || slices.ContainsFunc(e.events[start-1:end], hasNoOutput) {
			return false
		}
		first := e.events[start-1]
		merged := string(exchange{events: e.events[start-1 : end]}.output())
		first.data = e.changeEvent(first.data, outputReplacement(first.output, merged).in)
		first.output = merged
		e.events = slices.Concat(e.events[:start-1], []event{first}, e.events[end:])
		return s.try(s.best.with(index, e), passes)
	})
}

func byNumber(a, b event) int { return a.number - b.number }

// restoreEnds puts back up to two events from the start and the end of a stream, where each takes away a warning that
// the input did not have. A missing role or [DONE] would distract the reader from the finding.
func (s *shrinker) restoreEnds(index int, original []event) {
	const maxRestored, triedAtEachEnd = 2, 3
	n := min(len(original), triedAtEachEnd)
	restored := 0
	for _, candidate := range slices.Concat(original[:n], original[len(original)-n:]) {
		e := s.best.exchanges[index]
		at, isThere := slices.BinarySearchFunc(e.events, candidate, byNumber)
		if isThere || restored == maxRestored || s.verdict.newWarnings == 0 {
			continue
		}
		e.events = slices.Insert(slices.Clone(e.events), at, candidate)
		isQuieter := func(v verdict) bool { return v.newWarnings < s.verdict.newWarnings }
		if s.try(s.best.with(index, e), both(sameFault(s.verdict), isQuieter)) {
			restored++
		}
	}
}
