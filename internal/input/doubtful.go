package input

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/provider"
)

// This file decides on the payloads that any program may have logged: an error, a [DONE], or JSON that is broken or
// shows little. Such a payload is a stream's only if its line is in the style of a stream's lines. Until there has been
// a stream, it is held.

// A heldEvent is a copy of such a payload.
type heldEvent struct {
	arrival
	isCertain bool              // a model's server sent it, whatever its style
	dialect   *assemble.Dialect // that it resembles, or nil
}

// isInStyle reports whether a payload is written as the lines of some stream have been.
func (in *input) isInStyle(context *log.Context) bool { return in.styles.Has(context.Style()) }

// offer takes JSON that is broken or shows no dialect. If the input holds nothing else, it is read in the dialect that
// it resembles.
func (c *connection) offer(a arrival, resembled *assemble.Dialect) {
	beginsResponse := c.Exchange.Status != 0 && !c.MidStream()
	switch {
	case c.in.isInStyle(a.context), beginsResponse:
		c.deliver(a)
	case !c.in.styles.Any():
		c.hold(heldEvent{arrival: a.clone(), dialect: resembled})
	}
}

// offerDone takes a [DONE]. In a style of its own it counts only if nothing else ends a stream that has stopped.
func (c *connection) offerDone(a arrival) {
	switch {
	case !c.Awaiting():
	case !a.isLoose || c.in.isInStyle(a.context) || (a.context.NamesRequest() && c.AwaitsDone()):
		c.deliver(a)
	case c.AwaitsDone():
		c.held = append(c.held[:0], heldEvent{arrival: a.clone()})
	}
}

// offerError takes the body of an error. Its request or its words may show that a model's server sent it.
func (c *connection) offerError(a arrival) {
	const pythonSDK = "Error code: " // how the SDKs of OpenAI and Anthropic print a refusal
	words := a.context.Text()
	status, _ := paste.StatusIn(words)
	isOfRequest := a.context.NamesRequest() && (c.MidStream() || status != 0 || c.in.styles.HasSlot(a.context.Slot))
	isAnswer := c.Next != nil && !c.MidStream()
	isOfModel := chunk.Is(a.JSON) || strings.Contains(words, pythonSDK) || provider.IsKnownRefusal(string(a.Data))
	switch {
	case c.in.payloads == 0 && c.Next == nil && c.Exchange.Status == 0: // Its request may still follow.
		c.hold(heldEvent{arrival: a.clone(), isCertain: isOfRequest || isOfModel})
	case isOfRequest || isAnswer || isOfModel || !a.isLoose:
		c.releaseHeld(a.Frame)
		c.add(a)
	default:
		c.offer(a, nil)
	}
}

// offerChunk takes bare JSON that shows a dialect. So may another program's, such as {"type":"start"}. In a log that
// has streams, one with no id and in a new style therefore waits for a second of its dialect.
func (e *eventReader) offerChunk(f *frame.Frame, d *assemble.Dialect) {
	in := e.in
	c := e.conn
	if first := c.unproven; first != nil && first.dialect == d {
		c.unproven = nil
		in.dialects[d] = true
		c.deliver(first.arrival)
	}
	isNew := e.framer.Loose && in.latest.isLogged && !in.dialects[d] && !in.isInStyle(&e.context)
	if isNew && len(d.ID(f.JSON)) == 0 && d.Place(f.JSON) != assemble.Alone {
		c.unproven = &heldEvent{arrival: e.arrival(f).clone(), dialect: d}
		return
	}
	in.dialects[d] = true
	e.deliver(f)
}

func (c *connection) hold(event heldEvent) {
	const maxHeld = 1000
	c.held = append(c.held, event)
	if len(c.held) == maxHeld {
		c.releaseHeld(nil)
	}
}

// releaseHeld passes on the events that were held and are a stream's. Next is the payload that follows them, if any.
func (c *connection) releaseHeld(next *frame.Frame) {
	if len(c.held) == 0 {
		return
	}
	held := c.held
	c.held = nil
	if next != nil { // A request that has come since is the next payload's.
		request := c.Next
		c.Next = nil
		defer func() { c.Next = request }()
	}
	in := c.in
	for _, event := range held {
		isLikeTheRest := in.isInStyle(event.context) || (!event.isLoose && !in.latest.isLogged)
		switch {
		case event.IsDone():
			if next == nil || chunk.MayOpen(next.JSON) {
				c.add(event.arrival)
			}
		case !in.styles.Any(): // The input holds nothing else.
			given := in.router.Dialect
			in.router.Dialect = cmp.Or(given, event.dialect)
			c.add(event.arrival)
			in.router.Dialect = given
		case event.isCertain || isLikeTheRest:
			c.add(event.arrival)
		}
	}
}
