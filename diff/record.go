package diff

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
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
	checker, err := validate.New(validate.Options{})
	if err != nil {
		panic("diff: the default checker was refused: " + err.Error())
	}
	r := &recorder{checker: checker, open: map[*stream.Stream]*recording{}, layouts: layoutCache{}}
	return stream.Observer{
		Event:  r.addEvent,
		Stream: func(s *stream.Stream) { done(r.finish(s)) },
	}
}

type recorder struct {
	checker *validate.Checker
	open    map[*stream.Stream]*recording
	layouts layoutCache
}

// A recording is a track whose stream is still open.
type recording struct {
	track    *Track
	payloads *payloadStore
	texts    map[textKey]*growingText
}

func (r *recorder) recordingOf(s *stream.Stream) *recording {
	if r.open[s] == nil {
		r.open[s] = &recording{track: &Track{Stream: s}, payloads: new(payloadStore), texts: map[textKey]*growingText{}}
	}
	return r.open[s]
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
		Line:   e.Line,
		Number: s.Events,
		Deltas: make([]Delta, len(e.Deltas)),
		Opaque: len(e.Deltas) == 0 && (e.Broken || s.Dialect == stream.SSE),
		event:  open.payloads.add(e.Name, redact.Data(s, e)),
	}
	for i, delta := range e.Deltas {
		open.keepDelta(&chunk.Deltas[i], delta)
	}
	sharesLine := len(track.Chunks) > 0 && track.Chunks[len(track.Chunks)-1].Line == chunk.Line
	if sharesLine || e.Event > 0 {
		track.placedByEvent = true
	}
	track.Chunks = append(track.Chunks, chunk)
	track.habits.add(e, chunk, r.layouts)
}

func (r *recording) keepDelta(kept *Delta, delta stream.Delta) {
	*kept = Delta{Kind: delta.Kind, Choice: delta.Choice, Call: delta.Call}
	switch {
	case delta.Kind == stream.UsageReport:
		kept.Text = describeUsage(r.track.Usage)
	case isText(delta.Kind) && len(delta.Text) > 0:
		key := textKey{kind: delta.Kind, choice: delta.Choice, call: delta.Call}
		if r.texts[key] == nil {
			r.texts[key] = new(growingText)
		}
		r.texts[key].add(kept, delta.Text)
	default:
		kept.Text = redact.Delta(r.track.Stream, delta)
	}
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
		if !isRebuiltAs(s, key, text.last) {
			text.restore()
		}
	}
	open.track.habits.finish(s)
	open.track.findings = r.checker.Check(s)
	return open.track
}

// A textKey names one of a stream's texts: the content, reasoning or refusal of a choice, or the arguments of a call.
type textKey struct {
	kind         stream.DeltaKind
	choice, call int
}

// A growingText watches for a text whose every piece repeats the one before, as in a cumulative stream. Keeping such
// pieces whole would take memory quadratic in the answer, so their deltas hold only what is new.
type growingText struct {
	last       []byte   // the latest piece
	shortened  []*Delta // the deltas that hold only what they add to the piece before
	isOrdinary bool     // some piece did not repeat the one before
}

func (g *growingText) add(kept *Delta, piece []byte) {
	if !g.isOrdinary && !bytes.HasPrefix(piece, g.last) {
		g.restore()
	}
	if g.isOrdinary {
		kept.Text = string(piece)
		return
	}
	added := piece[len(g.last):]
	kept.Text = string(added)
	g.last = append(g.last, added...)
	g.shortened = append(g.shortened, kept)
}

// restore gives the shortened deltas their whole text back, as they repeated each other only by chance.
func (g *growingText) restore() {
	whole := string(g.last)
	length := 0
	for _, delta := range g.shortened {
		length += len(delta.Text)
		delta.Text = whole[:length]
	}
	*g = growingText{isOrdinary: true}
}

// isRebuiltAs reports whether a text of a final stream is the given one.
func isRebuiltAs(s *stream.Stream, key textKey, text []byte) bool {
	i, found := slices.BinarySearchFunc(s.Choices, key.choice, func(c *stream.Choice, index int) int {
		return cmp.Compare(c.Index, index)
	})
	if !found {
		return false
	}
	choice := s.Choices[i]
	switch key.kind {
	case stream.Reasoning:
		return bytes.Equal(choice.Reasoning.Bytes(), text)
	case stream.Refusal:
		return bytes.Equal(choice.Refusal.Bytes(), text)
	case stream.CallFragment:
		return key.call < len(choice.Calls) && bytes.Equal(choice.Calls[key.call].Arguments.Bytes(), text)
	}
	return bytes.Equal(choice.Content.Bytes(), text)
}
