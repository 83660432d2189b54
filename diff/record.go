package diff

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/shape"
	"github.com/ssescope/ssescope/validate"
)

// Read returns the tracks of one input, in order of first appearance. After an error, it returns what was read.
func Read(r io.Reader, options inspect.Options) ([]*Track, error) {
	var tracks []*Track
	err := inspect.Read(r, options, Record(func(t *Track) { tracks = append(tracks, t) }))
	slices.SortStableFunc(tracks, func(a, b *Track) int { return cmp.Compare(a.Number, b.Number) })
	return tracks, err
}

// Record returns an observer for one input. It calls done with the track of each stream, as soon as that is final.
func Record(done func(*Track)) stream.Observer {
	if done == nil {
		return stream.Observer{}
	}
	r := &recorder{open: map[*stream.Stream]*recording{}}
	return stream.Observer{
		Event:  r.addEvent,
		Stream: func(s *stream.Stream) { done(r.finish(s)) },
	}
}

var defaultChecker = sync.OnceValue(func() *validate.Checker {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		panic("diff: the default checker was refused: " + err.Error())
	}
	return checker
})

type recorder struct {
	open    map[*stream.Stream]*recording
	buffers sharedBuffers
}

// A recording is a track whose stream is still open.
type recording struct {
	track    *Track
	payloads *payloadStore
	texts    map[textKey]*cumulativeText
	calls    map[callKey]*stream.Call
	lastID   string
}

func (r *recorder) recordingOf(s *stream.Stream) *recording {
	open := r.open[s]
	if open == nil {
		open = &recording{
			track:    &Track{Stream: s, habits: habitLog{layoutHasRole: map[uint64]bool{}}},
			payloads: r.buffers.newStore(s),
			texts:    map[textKey]*cumulativeText{},
			calls:    map[callKey]*stream.Call{},
		}
		r.open[s] = open
	}
	return open
}

func (r *recorder) addEvent(s *stream.Stream, e *stream.Event) {
	open := r.recordingOf(s)
	track := open.track
	if e.Form == stream.Comment {
		track.habits.hasComments = true
	}
	if !e.HasPayload() && len(e.Deltas) == 0 {
		return
	}
	chunk := &Chunk{
		Line:     e.Line,
		Number:   s.Events,
		Deltas:   make([]Delta, len(e.Deltas)),
		Opaque:   len(e.Deltas) == 0 && (e.Broken || s.Dialect == stream.SSE),
		isBroken: e.Broken,
		event:    open.payloads.add(e.Name, e.Data),
	}
	open.payloads.convertedFrom = cmp.Or(open.payloads.convertedFrom, e.ConvertedFrom)
	if e.LastID != open.lastID {
		open.lastID = e.LastID
		open.payloads.ids[chunk.Number] = e.LastID
	}
	for i, delta := range e.Deltas {
		open.keepDelta(&chunk.Deltas[i], delta)
	}
	sharesLine := len(track.Chunks) > 0 && track.Chunks[len(track.Chunks)-1].Line == chunk.Line
	if sharesLine || e.Event > 0 {
		track.placedByEvent = true
	}
	track.Chunks = append(track.Chunks, chunk)
	track.habits.add(s, e, chunk)
}

func (r *recording) keepDelta(kept *Delta, delta stream.Delta) {
	*kept = Delta{Kind: delta.Kind, Choice: delta.Choice, Call: delta.Call}
	switch {
	case delta.Kind == stream.UsageReport:
		kept.Text = describeUsage(r.track.Usage)
	case delta.Kind == stream.Other:
		kept.Text = string(delta.Text)
		kept.digest = digestOf(delta.Source, r.track.fields(), 0)
	case delta.Kind == stream.CallOpen:
		kept.Text = redact.Delta(r.track.Stream, delta)
		r.calls[callKey{choice: delta.Choice, arrival: delta.Call}] = openedCall(r.track.Stream, delta)
	case isText(delta.Kind) && len(delta.Text) > 0:
		key := textKey{kind: delta.Kind, choice: delta.Choice, call: delta.Call}
		text := r.texts[key]
		if text == nil {
			text = new(cumulativeText)
			r.texts[key] = text
		}
		text.add(kept, delta.Text)
	default:
		kept.Text = redact.Delta(r.track.Stream, delta)
	}
}

// digestOf sums up the strings in a value, but for ids and the like.
func digestOf(v payload.Value, fields *shape.Declaration, digest uint32) uint32 {
	if v.Kind() == payload.String && !namesRandomValue(v.Name(), fields) {
		// The order of fields must not matter.
		return digest + crc32.ChecksumIEEE(v.Bytes())
	}
	for child := range v.Children() {
		digest = digestOf(child, fields, digest)
	}
	return digest
}

func describeUsage(u *stream.Usage) string {
	text := u.AllInput().String() + " in, " + u.AllOutput().String() + " out"
	if u.Cached.Value > 0 {
		text += ", " + u.Cached.String() + " cached"
	}
	return text
}

func (r *recorder) finish(s *stream.Stream) *Track {
	open := r.recordingOf(s)
	delete(r.open, s)
	open.payloads.close()
	for key, text := range open.texts {
		if !bytes.Equal(open.rebuiltText(key), text.last) {
			text.restore()
		}
	}
	open.renumberCalls()
	open.track.habits.finish(s)
	open.track.findings = defaultChecker().Check(s)
	open.track.recorded = s
	open.track.recordedChunks = len(open.track.Chunks)
	return open.track
}

// A callKey names a call of an open stream, where calls are numbered as they arrive.
type callKey struct {
	choice, arrival int
}

// openedCall returns the call that a delta opened, or nil.
func openedCall(s *stream.Stream, delta stream.Delta) *stream.Call {
	for _, choice := range slices.Backward(s.Choices) {
		if choice.Index == delta.Choice && delta.Call < len(choice.Calls) {
			return choice.Calls[delta.Call]
		}
	}
	return nil
}

// renumberCalls gives each delta the number that its call has in the final stream, which may have sorted them.
func (r *recording) renumberCalls() {
	if len(r.calls) < 2 {
		return
	}
	numbers := map[*stream.Call]int{}
	for _, choice := range r.track.Choices {
		for i, call := range choice.Calls {
			numbers[call] = i
		}
	}
	for _, chunk := range r.track.Chunks {
		for i, delta := range chunk.Deltas {
			number, isKept := numbers[r.calls[callKey{choice: delta.Choice, arrival: delta.Call}]]
			if delta.Kind.IsCall() && isKept {
				chunk.Deltas[i].Call = number
			}
		}
	}
}
