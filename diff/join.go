package diff

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// Join returns the replies of one tool loop as one track, as an application passes them on to its client.
// It joins the first choice of each, and keeps no times. It returns nil if no track has a stream.
func Join(replies ...*Track) *Track {
	var tracks []*Track
	for _, reply := range replies {
		tracks = append(tracks, reply.normalized())
	}
	tracks = withoutNil(tracks)
	switch len(tracks) {
	case 0:
		return nil
	case 1:
		return tracks[0]
	}
	whole := *tracks[0].Stream
	whole.Events = 0
	whole.Timing = nil
	whole.Usage = totalUsage(tracks)
	whole.Choices = []*stream.Choice{new(stream.Choice)}

	joined := &Track{Stream: &whole, recorded: &whole, habits: tracks[0].habits}
	for _, t := range tracks {
		joined.appendReply(t)
		if !t.isRecorded() {
			joined.recorded = nil
		}
	}
	joined.recordedChunks = len(joined.Chunks)
	return joined
}

// Replies returns how many replies the track holds, which is at most 1 unless [Join] made it.
func (t *Track) Replies() int {
	if t == nil {
		return 0
	}
	return max(1, len(t.replyStarts))
}

func (t *Track) appendReply(reply *Track) {
	eventsBefore := t.Events
	t.replyStarts = append(t.replyStarts, eventsBefore)
	t.Events += reply.Events
	t.Evidence &= reply.Evidence
	if t.Complete { // the first reply that goes wrong decides
		t.Status = reply.Status
		t.Complete = reply.Complete
		t.Error = reply.Error
		t.Cause = reply.Cause
	}
	for _, f := range reply.findings {
		t.findings.Add(f)
	}

	callsBefore := len(t.Choices[0].Calls)
	for _, chunk := range reply.Chunks {
		renumbered := *chunk
		renumbered.Number += eventsBefore
		renumbered.Deltas = slices.Clone(chunk.Deltas)
		for i, delta := range chunk.Deltas {
			if delta.Kind.IsCall() {
				renumbered.Deltas[i].Call += callsBefore
			}
		}
		t.Chunks = append(t.Chunks, &renumbered)
	}
	appendChoice(t.Choices[0], choiceAt(reply, 0), eventsBefore)
}

func appendChoice(to, from *stream.Choice, eventsBefore int) {
	appendText := func(to, from *stream.Text) {
		for piece, text := range from.Pieces() {
			to.Append(text, piece.Position, eventsBefore+piece.EventIndex)
		}
	}
	appendText(&to.Reasoning, &from.Reasoning)
	appendText(&to.Content, &from.Content)
	appendText(&to.Refusal, &from.Refusal)
	to.Calls = append(to.Calls, from.Calls...)
	to.Parts = append(to.Parts, from.Parts...)
	to.Signatures = append(to.Signatures, from.Signatures...)
	to.Extensions.SetAll(&from.Extensions)
	to.Finish = from.Finish
	to.Outcome = from.Outcome
}

// totalUsage adds up the input and output of some replies. It is nil unless all report them.
func totalUsage(tracks []*Track) *stream.Usage {
	total := &stream.Usage{Input: stream.Count{Sent: true}, Output: stream.Count{Sent: true}}
	for _, t := range tracks {
		if t.Usage == nil {
			return nil
		}
		total.Input.Value += t.Usage.AllInput().Value
		total.Output.Value += t.Usage.AllOutput().Value
	}
	return total
}
