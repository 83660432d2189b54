// Package diff compares streams: by meaning, chunk by chunk, and by the habits
// of their wire format. It returns data and prints nothing.
//
// Chunk boundaries are arbitrary, so the text is aligned, and the boundaries
// are projected onto it. The cost is near linear in the size of the streams.
package diff

import (
	"io"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Track is a stream with all its chunks.
type Track struct {
	*stream.Stream
	Chunks []*Chunk
	habits tally
}

// A Chunk is an event with a payload.
type Chunk struct {
	Line  int
	Name  string
	Data  []byte        // without credentials
	At    time.Duration // as in the stream's timing; [stream.Unknown] without one
	Parts []Part

	opaque bool // it was not understood, so its bytes are what it carries
}

// A Part is one thing that a chunk added, as it was sent.
type Part struct {
	Kind         stream.DeltaKind
	Choice, Call int
	Text         string
}

// Opaque reports whether the chunk was not understood: it is broken, or of no known dialect.
func (c *Chunk) Opaque() bool { return c.opaque }

// Phase returns the kind of the chunk's main part, or 0 if it added nothing.
func (c *Chunk) Phase() stream.DeltaKind {
	var phase stream.DeltaKind
	for _, p := range c.Parts {
		if phase = phaseAfter(phase, p.Kind); phase.IsOutput() {
			break
		}
	}
	return phase
}

func phaseAfter(phase, kind stream.DeltaKind) stream.DeltaKind {
	switch {
	case kind == stream.CallFragment:
		return stream.CallOpen
	case phase == 0 || kind.IsOutput() || kind == stream.Finish:
		return kind
	}
	return phase
}

// A Recorder collects tracks. The zero value is ready to use.
type Recorder struct {
	// Keep chooses the final streams to collect. If it is nil, all are.
	Keep func(*stream.Stream) bool

	open   map[*stream.Stream]*Track
	tracks []*Track
}

// Observer returns what to read an input with.
func (r *Recorder) Observer() stream.Observer {
	return stream.Observer{Event: r.event, Stream: r.finish}
}

// Tracks returns the final streams, in order of first appearance.
func (r *Recorder) Tracks() []*Track {
	for start := 0; start < len(r.tracks); { // each file of a folder numbers its own
		end := start + 1
		for end < len(r.tracks) && r.tracks[end].Source == r.tracks[start].Source {
			end++
		}
		slices.SortStableFunc(r.tracks[start:end], func(a, b *Track) int { return a.Number - b.Number })
		start = end
	}
	return r.tracks
}

// Read returns the tracks of one input.
func Read(r io.Reader, options inspect.Options) ([]*Track, error) {
	var recorder Recorder
	err := inspect.Read(r, options, recorder.Observer())
	return recorder.Tracks(), err
}

func (r *Recorder) track(s *stream.Stream) *Track {
	if r.open[s] == nil {
		if r.open == nil {
			r.open = map[*stream.Stream]*Track{}
		}
		r.open[s] = &Track{Stream: s}
	}
	return r.open[s]
}

func (r *Recorder) event(s *stream.Stream, e *stream.Event) {
	t := r.track(s)
	if !e.HasPayload() && len(e.Deltas) == 0 {
		t.habits.comments = t.habits.comments || e.Form == stream.Comment
		return
	}
	c := &Chunk{Line: e.Line, Name: e.Name, Data: []byte(redact.Data(s, e)), At: stream.Unknown, Parts: make([]Part, len(e.Deltas))}
	c.opaque = len(e.Deltas) == 0 && (e.Broken || s.Reply == nil)
	for i, d := range e.Deltas {
		c.Parts[i] = Part{d.Kind, d.Choice, d.Call, redact.Of(s, string(d.Text))}
		if d.Kind == stream.UsageReport {
			c.Parts[i].Text = s.Usage.AllInput().String() + " in, " + s.Usage.AllOutput().String() + " out"
			if s.Usage.Cached.Value > 0 {
				c.Parts[i].Text += ", " + s.Usage.Cached.String() + " cached"
			}
		}
	}
	t.Chunks = append(t.Chunks, c)
	t.habits.add(e, c.Phase())
}

func (r *Recorder) finish(s *stream.Stream) {
	t := r.track(s)
	delete(r.open, s)
	if s.Timing != nil {
		for i, tick := range s.Timing.Ticks[:min(len(s.Timing.Ticks), len(t.Chunks))] {
			t.Chunks[i].At = tick.At
		}
	}
	if r.Keep == nil || r.Keep(s) {
		r.tracks = append(r.tracks, t)
	}
}

// A Phase is a run of like chunks.
type Phase struct {
	Kind   stream.DeltaKind // 0 for chunks that add nothing, before any other
	Chunks []*Chunk
	Bytes  int // of the output that they carry
}

// Phases returns the runs of a track. Chunks that add nothing join the run before them.
func (t *Track) Phases() []Phase {
	var phases []Phase
	for _, c := range t.Chunks {
		if kind, n := c.Phase(), len(phases); n == 0 || kind != 0 && kind != phases[n-1].Kind {
			phases = append(phases, Phase{Kind: kind})
		}
		last := &phases[len(phases)-1]
		last.Chunks = append(last.Chunks, c)
		for _, p := range c.Parts {
			if isText(p.Kind) {
				last.Bytes += len(p.Text)
			}
		}
	}
	return phases
}

func isText(kind stream.DeltaKind) bool {
	return kind.IsOutput() && kind != stream.CallOpen && kind != stream.Other
}

// A Pair is two streams to compare. One is nil where the other input has no partner for it.
type Pair struct {
	A, B *Track
	ByID bool
}

// Pairs matches the streams of two inputs by id, and the rest in order.
func Pairs(a, b []*Track) []Pair {
	byID := map[string][]*Track{}
	for _, t := range b {
		byID[t.ID] = append(byID[t.ID], t)
	}
	pairs, taken := make([]Pair, len(a)), map[*Track]bool{}
	for i, t := range a {
		if pairs[i].A = t; t.ID != "" && len(byID[t.ID]) > 0 {
			pairs[i].B, pairs[i].ByID, byID[t.ID] = byID[t.ID][0], true, byID[t.ID][1:]
			taken[pairs[i].B] = true
		}
	}
	next := 0
	for _, t := range b {
		for next < len(a) && pairs[next].B != nil {
			next++
		}
		switch {
		case taken[t]:
		case next < len(a):
			pairs[next].B = t
		default:
			pairs = append(pairs, Pair{B: t})
		}
	}
	return pairs
}
