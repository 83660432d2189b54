package live

import (
	"sync"
	"time"
)

// A stampedRead is the result of one read of a source, with its time.
type stampedRead struct {
	data []byte
	at   time.Duration
	err  error

	buffer []byte // that holds data and can be used again, if data is not a copy
}

// weight is roughly the memory that a read takes in a queue. A shared buffer counts for more, so that few are needed.
func (r stampedRead) weight() int {
	const overhead, timesBuffer = 100, 8
	return overhead + len(r.data) + timesBuffer*len(r.buffer)
}

// A queue passes reads from one goroutine to another.
type queue struct {
	// Each has a value after a read was added or taken, for the other goroutine to wait on.
	added, taken chan struct{}

	mutex  sync.Mutex
	reads  []stampedRead
	weight int
}

func newQueue() *queue {
	return &queue{added: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

func (q *queue) add(read stampedRead) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.reads = append(q.reads, read)
	q.weight += read.weight()
	notify(q.added)
}

// take returns the first read, if there is one.
func (q *queue) take() (stampedRead, bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.reads) == 0 {
		return stampedRead{}, false
	}
	first := q.reads[0]
	q.reads[0] = stampedRead{}
	q.reads = q.reads[1:]
	q.weight -= first.weight()
	notify(q.taken)
	return first, true
}

func (q *queue) isHeavierThan(weight int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.weight > weight
}

func notify(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// A timedReader reads a sequence of reads as one body, and knows when each part came.
type timedReader struct {
	next    func() stampedRead
	current stampedRead
}

// Arrival returns the time of the bytes that Read last returned.
func (r *timedReader) Arrival() time.Duration { return r.current.at }

// peek returns the bytes that Read will return next, or none at the end.
func (r *timedReader) peek() []byte {
	for len(r.current.data) == 0 && r.current.err == nil {
		earlier := r.current.at
		r.current = r.next()
		if len(r.current.data) == 0 {
			r.current.at = earlier
		}
	}
	return r.current.data
}

func (r *timedReader) Read(buffer []byte) (int, error) {
	if len(r.peek()) == 0 {
		return 0, r.current.err
	}
	n := copy(buffer, r.current.data)
	r.current.data = r.current.data[n:]
	return n, nil
}
