package source

import "github.com/ssescope/ssescope/inspect/stream"

// maxWaiting bounds the streams of one input that are kept until their numbers are known.
const maxWaiting = 1024

// A Numbering numbers the streams of one input on from those of the inputs before it, so that a number
// picks one stream of the whole run. Inputs are read side by side, so a stream's number is known only once
// those before have been read. With a nil Numbering, an input counts from 1 and never waits.
type Numbering struct {
	previous *Numbering
	highest  int // of the numbers within the input
	waiting  []waitingStream

	ended chan struct{} // closed once total is set
	total int           // the streams of this input and of all before it
}

type waitingStream struct {
	*stream.Stream
	then func()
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
	return n.previous.total
}

// isKnown reports whether streamsBefore would return at once.
func (n *Numbering) isKnown() bool {
	if n.previous == nil {
		return true
	}
	select {
	case <-n.previous.ended:
		return true
	default:
		return false
	}
}

// count records a stream that still has its number within the input.
func (n *Numbering) count(s *stream.Stream) {
	if n != nil {
		n.highest = max(n.highest, s.Number)
	}
}

// assign waits until it can turn a stream's number within its input into its number within the run.
func (n *Numbering) assign(s *stream.Stream) {
	if n != nil {
		s.Number += n.streamsBefore()
	}
}

// assignLater is like assign, and then calls a function. It lets the input be read on meanwhile.
func (n *Numbering) assignLater(s *stream.Stream, then func()) {
	n.waiting = append(n.waiting, waitingStream{s, then})
	if n.isKnown() || len(n.waiting) >= maxWaiting {
		n.assignWaiting()
	}
}

func (n *Numbering) assignWaiting() {
	for _, w := range n.waiting {
		n.assign(w.Stream)
		w.then()
	}
	n.waiting = nil
}

// end lets the following input go on, and numbers the streams that are still waiting.
func (n *Numbering) end() {
	if n != nil {
		n.total = n.streamsBefore() + n.highest
		close(n.ended)
		n.assignWaiting()
	}
}

// WhenNumbered calls a function once a stream of the input has its number within the run: at once, or later
// but before [Input.Read] returns. The calls keep their order. See [Visitor.NumbersLater].
func (in *Input) WhenNumbered(s *stream.Stream, then func()) {
	if in.lateNumbering == nil {
		then()
		return
	}
	in.lateNumbering.assignLater(s, then)
}
