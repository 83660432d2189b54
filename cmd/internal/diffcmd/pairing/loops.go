package pairing

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
)

// CrossApplication reports whether some inputs hold a model's replies, and others what an application made of them.
func CrossApplication(inputs []*Input) bool {
	applications := 0
	for _, in := range inputs {
		if slices.ContainsFunc(in.waiting, isApplication) {
			applications++
		}
	}
	return applications > 0 && applications < len(inputs)
}

func isApplication(t *diff.Track) bool {
	d := dialect.Named(t.Dialect)
	return d != nil && d.Application
}

// JoinToolLoops reads an input to its end, and makes one stream of the streams of each tool loop.
//
// An application sends all of a loop in one stream where it runs the tools itself, and in several where its client
// does. Joined by one rule, both sides have one stream for each answer.
func (in *Input) JoinToolLoops() {
	var joined, loop []*diff.Track
	for track := range in.All() {
		switch {
		case len(loop) == 0:
		case loop[len(loop)-1].Refused() && isRetry(loop[len(loop)-1], track):
			loop = loop[:len(loop)-1]
		case !answersCalls(loop[len(loop)-1], track):
			joined = append(joined, diff.Join(loop...))
			loop = nil
		}
		loop = append(loop, track)
	}
	if len(loop) > 0 {
		joined = append(joined, diff.Join(loop...))
	}
	in.waiting = joined
}

func isRetry(first, next *diff.Track) bool {
	request := first.Exchange.RequestBody
	return len(request) > 0 && bytes.Equal(request, next.Exchange.RequestBody)
}

// answersCalls reports whether a stream goes on from one that ended in tool calls.
// Where its request is known, that must hold the id of one. Any request holds the id of a call that has none.
func answersCalls(previous, next *diff.Track) bool {
	if !endsInCalls(previous) {
		return false
	}
	request := next.Exchange.RequestBody
	isNamed := func(call *stream.Call) bool { return bytes.Contains(request, []byte(call.ID)) }
	return len(request) == 0 || slices.ContainsFunc(previous.Choices[0].Calls, isNamed)
}

// endsInCalls reports whether a stream has a call, and no text that follows the results of its calls.
func endsInCalls(t *diff.Track) bool {
	if len(t.Choices) != 1 {
		return false
	}
	var isWaiting, hasResult bool
	for _, part := range t.Choices[0].Parts {
		switch part.Kind {
		case stream.PartCall:
			isWaiting = true
			hasResult = false
		case stream.PartResult:
			hasResult = true
		case stream.PartText:
			isWaiting = isWaiting && !hasResult
		}
	}
	return isWaiting
}
