package shrink

import (
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
)

// A Comparison returns the findings of a stream against the non-streaming response to the same request.
type Comparison func(nonStreamed, streamed *stream.Stream) stream.Findings

// A pairFinder pairs each stream with the latest non-streaming response to the same request, in either order.
type pairFinder struct {
	compare               Comparison
	streamed, nonStreamed map[string]*reply // by what was asked
}

type reply struct {
	*stream.Stream
	exchange exchange
}

// add returns a target for a rule, if the stream completes a pair that breaks it.
func (p *pairFinder) add(r *reply, rule *stream.Rule) *target {
	key := questionOf(r.Stream)
	if r.NonStreaming {
		p.nonStreamed[key] = r
	} else {
		p.streamed[key] = r
	}
	first := p.nonStreamed[key]
	second := p.streamed[key]
	if first == nil || second == nil || first.Refused() || second.Refused() {
		return nil
	}
	found := p.compare(first.Stream, second.Stream)
	if found.Of(rule) == nil {
		delete(p.streamed, key) // so that it is not held against another server's response
		return nil
	}
	return &target{
		finding:      *found.Of(rule),
		source:       second.Source,
		dialect:      second.Dialect,
		conversation: conversation{}.with(first.exchange).with(second.exchange),
		others:       found,
		compare:      p.compare,
	}
}

// questionOf returns what a request asks, whether it is streamed or not.
func questionOf(s *stream.Stream) string {
	r := dialect.Request(s)
	if r == nil {
		return ""
	}
	question := fmt.Sprint(r.Dialect, r.Model, r.TokenLimit, r.Stop, r.Choices, r.ToolChoice, len(r.Tools))
	for _, message := range r.Messages {
		question += string(message.Raw)
	}
	return question
}

// dropSharedOutput leaves out deltas of the stream together with the same text of the non-streaming response.
// To leave out anything else would make a difference that the server did not.
func (s *shrinker) dropSharedOutput() {
	passes := sameFault(s.verdict)
	isFixed := func(e event) bool { return e.output == "" || e.number == s.anchor }
	minimise(s, slices.DeleteFunc(slices.Clone(s.best.last().events), isFixed), 0, func(_, dropped []event) bool {
		nonStreamed := s.best.exchanges[0]
		cut := outputReplacement(string(exchange{events: dropped}.output()), "")
		nonStreamed.events = slices.Clone(nonStreamed.events)
		for i, e := range nonStreamed.events {
			nonStreamed.events[i].data = nonStreamed.changeEvent(e.data, cut.in)
		}
		if nonStreamed.bodyBytes() == s.best.exchanges[0].bodyBytes() {
			return false
		}
		streamed := s.best.last()
		streamed.events = slices.DeleteFunc(slices.Clone(streamed.events), func(e event) bool {
			_, isDropped := slices.BinarySearchFunc(dropped, e, byNumber)
			return isDropped
		})
		return s.try(testCase{exchanges: []exchange{nonStreamed, streamed}}, passes)
	})
}
