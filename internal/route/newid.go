package route

import "github.com/ssescope/ssescope/internal/assemble"

// judgeNewID decides on a payload whose id has not been seen, while a stream of its dialect is current.
// It is either another stream, or a server that changes its ids.
func (c *Connection) judgeNewID(a *arrival, ahead []queued) routing {
	e := c.current
	switch {
	case c.interleaved:
		return concurrentStream
	case e.NonStreaming:
		return nextStream
	case a.dialect.Anonymous:
		return c.judgeRewrittenID(a)
	case e.lacksChoiceOf(a):
		return idForEachChoice
	case e.stopped:
		return e.judgeAfterStop(a)
	case e.changesID && !a.mayOpen():
		return idOnEveryChunk
	case e.changesID && a.place == assemble.MayOpen && e.alwaysOpens():
		return idAndRoleOnEveryChunk
	case e.isCutOffBy(a), c.beginsBurst(a, ahead):
		return nextStream
	case !c.seenEnough(ahead):
		return undecided
	}
	return c.judgeByWhatFollows(a, ahead)
}

// judgeRewrittenID is for a dialect in which only the first and the last events name the stream.
func (c *Connection) judgeRewrittenID(a *arrival) routing {
	e := c.current
	repeatsOpening := e.hasOnlyOpening() && c.onWire()
	if !e.stopped && (!a.mayOpen() || repeatsOpening) {
		return idRewritten
	}
	return nextStream
}

// lacksChoiceOf reports whether a payload is for a choice that the stream could have, and has not had.
func (e *entry) lacksChoiceOf(a *arrival) bool {
	const maxChoices = 128 // as OpenAI allows
	mayGetMore := !e.stopped || (e.Framed && !e.ended())
	if a.dialect.ChoiceIndex == nil || !mayGetMore || len(e.Choices) == 0 || len(e.Choices) >= maxChoices {
		return false
	}
	return a.place != assemble.Trails && !e.hasChoice(a.dialect.ChoiceIndex(a.JSON))
}

func (e *entry) judgeAfterStop(a *arrival) routing {
	trails := a.place == assemble.Trails
	switch {
	case trails && !e.ended():
		return usageUnderOwnID
	case e.changesID && !a.mayOpen() && (trails || !e.ended()):
		return idOnEveryChunk
	}
	return nextStream
}

// isCutOffBy reports whether a payload is an opening that comes when the stream is well under way.
func (e *entry) isCutOffBy(a *arrival) bool {
	if e.hasOnlyOpening() {
		return false
	}
	return a.place == assemble.Opens || (a.place == assemble.MayOpen && e.Events > 1)
}

// beginsBurst reports whether an opening is followed by yet another id, as when a gateway takes many requests at once.
func (c *Connection) beginsBurst(a *arrival, ahead []queued) bool {
	isOpening := a.place == assemble.Opens || (a.place == assemble.MayOpen && !c.onWire())
	return isOpening && len(ahead) > 0 && ahead[0].id != "" && ahead[0].id != a.id
}

func (c *Connection) judgeByWhatFollows(a *arrival, ahead []queued) routing {
	ids := c.idsAfter(a, ahead)
	switch {
	case ids.earlierReturns:
		return concurrentStream
	case ids.repeats > 0 && c.current.hasOnlyOpening(): // an opening that is never continued is not a stream
		return openingUnderOwnID
	case !a.mayOpen():
		return idOnEveryChunk
	case a.place == assemble.MayOpen && ids.repeats == 0 && ids.changes > 0 && (c.onWire() || ids.terminated):
		return idAndRoleOnEveryChunk
	}
	return nextStream
}

// idPattern is what the ids do after a new one has come.
type idPattern struct {
	repeats        int // of the new id, before any other
	changes        int
	terminated     bool // a terminator follows, in a log
	earlierReturns bool
}

func (c *Connection) idsAfter(a *arrival, ahead []queued) idPattern {
	var ids idPattern
	passed := map[string]bool{}
	previous := a.id
	for _, next := range ahead {
		switch {
		case next.IsDone() && c.onWire():
			return ids
		case next.IsDone():
			ids.terminated = true
		case next.id == "":
		case c.byID[next.id] != nil:
			ids.earlierReturns = true
			return ids
		case ids.terminated: // what later streams do with their ids says nothing of this one
		case next.id == previous && ids.changes == 0:
			ids.repeats++
		case next.id == previous:
		case passed[next.id] && a.mayOpen():
			ids.earlierReturns = true
			return ids
		default:
			passed[previous] = true
			previous = next.id
			ids.changes++
		}
	}
	return ids
}
