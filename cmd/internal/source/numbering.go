package source

import "github.com/ssescope/ssescope/inspect/stream"

// A Numbering numbers the streams of one input on from those of the inputs before it, so that a number
// picks one stream of the whole run. Inputs are read side by side, so an input that has a stream to report
// waits until those before it have been read. With a nil Numbering, an input counts from 1 and never waits.
type Numbering struct {
	previous *Numbering
	last     int           // the highest number so far
	ended    chan struct{} // closed once last is final
}

// Next returns the numbering of the following input. That of the first input follows nil.
func (n *Numbering) Next() *Numbering {
	return &Numbering{previous: n, ended: make(chan struct{})}
}

// streamsBefore waits for the earlier inputs, and counts their streams.
func (n *Numbering) streamsBefore() int {
	if n.previous == nil {
		return 0
	}
	<-n.previous.ended
	return n.previous.last
}

// assign turns a stream's number within its input into its number within the run.
func (n *Numbering) assign(s *stream.Stream) {
	if n != nil {
		s.Number += n.streamsBefore()
		n.last = max(n.last, s.Number)
	}
}

// end lets the following input go on.
func (n *Numbering) end() {
	if n != nil {
		n.last = max(n.last, n.streamsBefore())
		close(n.ended)
	}
}
