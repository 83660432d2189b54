package turns

import (
	"math"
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
	shown []*judgedTurn
	sizes []size // by the part's id
	// last is the turn whose context is shown: the last that is no side request and, if one did, reported its input.
	last *turn

	tally  Tally
	totals usage.Totals
	// These are stream.Unknown if no turn gives them.
	modelTime, clientTime time.Duration
}

// A judgedTurn is a turn as the other turns explain it.
type judgedTurn struct {
	*turn
	findings stream.Findings // with those of what is normal made notes

	isAside    bool  // it is a request beside the conversation, such as for a title
	startsAnew bool  // only a header ties it to the turns before, though it has their tools
	retries    *turn // the failed turn whose request it sends again
	retriedBy  *turn // the turn that then got a complete reply

	waited time.Duration // since the end of the turn before, or stream.Unknown
	after  *turn         // that turn
}

// run works out a conversation so far. It returns nil if there is no turn to show.
func (c *Conversation) run() *Run {
	if c == nil || c.options.Turn > len(c.turns) {
		return nil
	}
	turns := make([]*judgedTurn, len(c.turns))
	for i, t := range c.turns {
		turns[i] = &judgedTurn{turn: t, findings: t.findings, waited: stream.Unknown}
	}
	findRetries(turns)
	findAsides(turns)
	findWaits(turns)

	r := &Run{Conversation: c, sizes: c.measure(), modelTime: stream.Unknown, clientTime: stream.Unknown}
	r.tally.Conversations = 1
	for _, t := range turns {
		if !c.options.shows(t.turn) {
			continue
		}
		t.excuse()
		r.shown = append(r.shown, t)
		r.tally.add(t)
		r.totals.Add(t.bill)
		r.modelTime = addKnown(r.modelTime, t.duration)
		r.clientTime = addKnown(r.clientTime, t.waited)
	}
	r.last = lastTurn(r.shown)
	return r
}

func addKnown(sum, d time.Duration) time.Duration {
	if d < 0 {
		return sum
	}
	return max(0, sum) + d
}

func lastTurn(turns []*judgedTurn) *turn {
	rank := func(t *judgedTurn) int {
		switch {
		case t.isAside || len(t.parts) == 0:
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
	return last.turn
}

// findRetries pairs each turn that failed with the later ones that send its last message after the same turn.
func findRetries(turns []*judgedTurn) {
	type attempt struct {
		follows *turn
		last    *part
	}
	failed := map[attempt][]*judgedTurn{}
	for _, t := range turns {
		if len(t.parts) == 0 {
			continue
		}
		key := attempt{t.follows, t.parts[len(t.parts)-1]}
		earlier := failed[key]
		if len(earlier) > 0 {
			t.retries = earlier[len(earlier)-1].turn
		}
		if !t.isComplete {
			failed[key] = append(earlier, t)
			continue
		}
		for _, attempt := range earlier {
			attempt.retriedBy = t.turn
		}
		delete(failed, key)
	}
}

// findAsides marks the turns that only a header ties to the conversation, and that have other tools than it has.
func findAsides(turns []*judgedTurn) {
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
		t.isAside = t.follows == nil && !isFollowed[t.turn] && !isMain
		t.startsAnew = t.follows == nil && isMain && hasBegun
		hasBegun = hasBegun || isMain
	}
}

// findWaits measures the client's time. Side requests run beside the others, so they neither wait nor are waited for.
func findWaits(turns []*judgedTurn) {
	var before *turn // of the earlier turns, the one that ended last
	for _, t := range turns {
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
			before = t.turn
		}
	}
}

func isOfHistory(f stream.Finding) bool { return strings.HasPrefix(f.Rule.ID, "history-") }

func (t *judgedTurn) wasRetried() bool { return t.isTransient && t.retriedBy != nil }

// excuse makes notes of what agents normally do: a failure that a retry got past, and a reply that they stopped.
func (t *judgedTurn) excuse() {
	t.findings = slices.Clone(t.findings)
	for i, f := range t.findings {
		if (t.wasRetried() && !isOfHistory(f)) || (t.isStopped && f.Rule == assemble.Abandoned) {
			t.findings[i].Severity = stream.SeverityNote
		}
	}
}

// missCost returns how much more a turn cost than if it had not missed the cache.
func (t *turn) missCost() stream.Count {
	penalty := t.bill.MissPenalty
	return stream.Count{Value: math.Round(t.cacheMissed*penalty.Value*1e10) / 1e10, Sent: penalty.Sent}
}

// keepsPrompt reports whether a request begins with all of the request that it follows.
func (t *turn) keepsPrompt() bool {
	return t.follows != nil && commonPrefix(t.follows.parts, t.parts) == len(t.follows.parts)
}
