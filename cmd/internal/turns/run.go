package turns

import (
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// A Run is a conversation with what only all of its turns together can show.
type Run struct {
	*Conversation
	*measurement
	shown []*turn
	// last is the turn whose context is shown: the last that is no side request and, if one did, reported its input.
	last *turn

	tally  Tally
	totals usage.Totals
	// These are stream.Unknown if no turn gives them.
	modelTime, clientTime time.Duration
}

// run works out a conversation so far. It returns nil if there is no turn to show.
func (c *Conversation) run() *Run {
	if c == nil || c.options.Turn > len(c.turns) {
		return nil
	}
	findRetries(c.turns)
	findAsides(c.turns)
	findWaits(c.turns)

	r := &Run{Conversation: c, measurement: c.measure(), modelTime: stream.Unknown, clientTime: stream.Unknown}
	for _, t := range c.turns {
		if !c.options.shows(t) {
			continue
		}
		t.excuse()
		r.shown = append(r.shown, t)
		r.totals.Add(t.bill)
		r.modelTime = addKnown(r.modelTime, t.duration)
		r.clientTime = addKnown(r.clientTime, t.waited)
	}
	r.tally.add(r.shown)
	r.last = lastTurn(r.shown)
	return r
}

func addKnown(sum, d time.Duration) time.Duration {
	if d < 0 {
		return sum
	}
	return max(0, sum) + d
}

func lastTurn(turns []*turn) *turn {
	rank := func(t *turn) int {
		switch {
		case t.isAside || t.bytes == 0:
			return 0
		case !t.isMeasured():
			return 1
		default:
			return 2
		}
	}
	last := turns[0]
	for _, t := range turns {
		if rank(t) >= rank(last) {
			last = t
		}
	}
	return last
}

// findRetries pairs each turn that failed with the later ones that send its last message after the same turn.
func findRetries(turns []*turn) {
	type attempt struct {
		follows *turn
		last    *part
	}
	failed := map[attempt][]*turn{}
	for _, t := range turns {
		if len(t.history) == 0 {
			continue
		}
		key := attempt{t.follows, t.history[len(t.history)-1]}
		earlier := failed[key]
		if len(earlier) > 0 {
			t.retries = earlier[len(earlier)-1]
		}
		if !t.isComplete {
			failed[key] = append(earlier, t)
			continue
		}
		for _, attempt := range earlier {
			attempt.retriedBy = t
		}
		delete(failed, key)
	}
}

// findAsides marks the turns that only a header ties to the conversation, and that have other tools than it has.
func findAsides(turns []*turn) {
	isFollowed := map[*turn]bool{}
	largest := turns[0]
	for _, t := range turns {
		isFollowed[t.follows] = true
		if t.bytes > largest.bytes {
			largest = t
		}
	}
	hasBegun := false
	for _, t := range turns {
		isMain := t.setup == largest.setup
		t.isAside = t.follows == nil && !isFollowed[t] && !isMain
		t.startsAnew = t.follows == nil && isMain && hasBegun
		hasBegun = hasBegun || isMain
	}
}

// findWaits measures the client's time. Side requests run beside the others, so they neither wait nor are waited for.
func findWaits(turns []*turn) {
	var before *turn // of the earlier turns, the one that ended last
	for _, t := range turns {
		t.waited = stream.Unknown
		if t.isAside {
			continue
		}
		if before != nil && !t.started.IsZero() {
			gap := t.started.Sub(before.ended())
			// A client may act on a reply's last event before the response has ended.
			answersIt := (t.follows == before || t.retries == before) && t.started.After(before.started)
			if gap >= 0 || answersIt {
				t.waited = max(0, gap)
				t.after = before
			}
		}
		switch {
		case t.ended().IsZero():
			before = nil
		case before == nil || t.ended().After(before.ended()):
			before = t
		}
	}
}

func isOfHistory(f stream.Finding) bool { return strings.HasPrefix(f.Rule.ID, "history-") }

func (t *turn) wasRetried() bool { return t.isTransient && t.retriedBy != nil }

// excuse makes notes of what agents normally do: a failure that a retry got past, and a reply that they stopped.
func (t *turn) excuse() {
	for i, f := range t.findings {
		if (t.wasRetried() && !isOfHistory(f)) || (t.isStopped && f.Rule == assemble.Abandoned) {
			t.findings[i].Severity = stream.SeverityNote
		}
	}
}

// missCost returns how much more a turn cost than if it had not missed the cache.
func (t *turn) missCost() stream.Count {
	penalty := t.bill.MissPenalty
	return stream.Count{Value: usage.Round(t.cacheMissed * penalty.Value), Sent: penalty.Sent}
}

// keepsPrompt reports whether a request begins with all of the request that it follows.
func (t *turn) keepsPrompt() bool {
	before := t.follows
	return slices.Equal(before.preamble, t.preamble) && commonPrefix(before.history, t.history) == len(before.history)
}
