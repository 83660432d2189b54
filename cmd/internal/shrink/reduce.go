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
	last := s.best.last()
	earlier := s.best.exchanges[:len(s.best.exchanges)-1]
	passes := sameSubject(s.verdict)
	minimise(s, earlier, 0, func(kept, _ []exchange) bool {
		return s.try(specimen{exchanges: append(slices.Clip(kept), last)}, passes)
	})
}

// manyEvents is more than a reader of a bug report wants to see.
const manyEvents = 10

func (s *shrinker) dropEvents(index int) {
	original := s.best.exchanges[index].events
	s.dropEventsWhile(index, sameCause(s.verdict))
	if len(s.best.exchanges[index].events) > manyEvents {
		s.dropEventsWhile(index, shown)
	}
	s.restoreEnds(index, original)
}

func (s *shrinker) dropEventsWhile(index int, passes test) {
	var anchor []event
	var others []event
	for _, e := range s.best.exchanges[index].events {
		if index == len(s.best.exchanges)-1 && e.number == s.anchor {
			anchor = append(anchor, e)
		} else {
			others = append(others, e)
		}
	}

	minimise(s, others, 0, func(_, dropped []event) bool {
		first, last := dropped[0].number, dropped[len(dropped)-1].number
		e := s.best.exchanges[index]
		e.events = slices.DeleteFunc(slices.Clone(e.events), func(each event) bool {
			isAnchor := len(anchor) > 0 && each.number == anchor[0].number
			return first <= each.number && each.number <= last && !isAnchor
		})
		candidate := s.best.with(index, e)
		if s.try(candidate, passes) {
			return true
		}
		unsaid, isRepeated := candidate.withoutEchoesOf(index, dropped)
		return isRepeated && !s.options.KeepText && s.try(unsaid, passes)
	})
}

// withoutEchoesOf takes what dropped events said out of the later texts that repeat it: the event that closes an item,
// or the next request. It reports whether there were any.
func (s specimen) withoutEchoesOf(index int, dropped []event) (specimen, bool) {
	var said strings.Builder
	for _, e := range dropped {
		said.WriteString(e.said)
	}
	if said.Len() == 0 {
		return s, false
	}

	cut := replacementOf(said.String(), "")
	isRepeated := false
	change := func(text []byte) []byte {
		changed := cut.in(text)
		isRepeated = isRepeated || len(changed) != len(text)
		return changed
	}
	own := s.exchanges[index]
	own.events = slices.Clone(own.events)
	for i, e := range own.events {
		if e.said == "" && e.number > dropped[0].number {
			own.events[i].data = own.changePayload(e.data, change)
		}
	}
	s = s.with(index, own)
	for i := index + 1; i < len(s.exchanges); i++ {
		s.exchanges[i].request = change(s.exchanges[i].request)
	}
	return s, isRepeated
}

// restoreEnds puts back up to two events from the start and the end of a stream, where each takes away a warning that
// the input did not have. A missing role or [DONE] would distract the reader from the finding.
func (s *shrinker) restoreEnds(index int, original []event) {
	const mostRestored, triedAtEachEnd = 2, 3
	n := min(len(original), triedAtEachEnd)
	restored := 0
	for _, candidate := range slices.Concat(original[:n], original[len(original)-n:]) {
		e := s.best.exchanges[index]
		at, isThere := slices.BinarySearchFunc(e.events, candidate, func(a, b event) int { return a.number - b.number })
		if isThere || restored == mostRestored || s.verdict.newWarnings == 0 {
			continue
		}
		e.events = slices.Insert(slices.Clone(e.events), at, candidate)
		before := s.verdict.newWarnings
		if s.try(s.best.with(index, e), func(v verdict) bool { return v.isShown && v.newWarnings < before }) {
			restored++
		}
	}
}
