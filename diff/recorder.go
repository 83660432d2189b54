package diff

import "github.com/ssescope/ssescope/inspect/stream"

// A Recorder collects tracks for the page of package report, and fills the fields of a chunk that only it reads.
type Recorder struct {
	Keep   func(*stream.Stream) bool
	tracks []*Track
}

// Observer returns what to read an input with.
func (r *Recorder) Observer() stream.Observer {
	return Record(func(t *Track) {
		if r.Keep(t.Stream) {
			for _, c := range t.Chunks {
				c.Parts, c.At, c.Data = c.Deltas, t.Arrival(c), c.payload.bytes()
			}
			r.tracks = append(r.tracks, t)
		}
	})
}

// Tracks returns the final streams.
func (r *Recorder) Tracks() []*Track { return r.tracks }
