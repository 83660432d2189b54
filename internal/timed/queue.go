package timed

import "sync"

// readOverhead is roughly the memory that a queued read takes besides its bytes.
const readOverhead = 100

// A Queue passes reads from one goroutine to another. Adding never blocks.
type Queue struct {
	// Added and Taken each hold a value after that has happened, for the other goroutine to wait on.
	Added, Taken chan struct{}

	mutex sync.Mutex
	reads []Read
	size  int
	end   error
}

// NewQueue returns an empty queue.
func NewQueue() *Queue {
	return &Queue{Added: make(chan struct{}, 1), Taken: make(chan struct{}, 1)}
}

// Add queues a read, whose bytes must not change afterwards.
func (q *Queue) Add(read Read) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.reads = append(q.reads, read)
	q.size += readOverhead + len(read.Data)
	notify(q.Added)
}

// End sets the error that follows the last read.
func (q *Queue) End(err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.end = err
	notify(q.Added)
}

// Take returns the first read, or the error of End. If there is neither yet, isReady is false.
func (q *Queue) Take() (read Read, isReady bool, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.reads) == 0 {
		return Read{}, q.end != nil, q.end
	}
	read = q.reads[0]
	q.reads[0] = Read{}
	q.reads = q.reads[1:]
	q.size -= readOverhead + len(read.Data)
	notify(q.Taken)
	return read, true, nil
}

// Next is like Take, but waits.
func (q *Queue) Next() (Read, error) {
	for {
		read, isReady, err := q.Take()
		if isReady {
			return read, err
		}
		<-q.Added
	}
}

// Size returns roughly the memory that the queued reads take.
func (q *Queue) Size() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.size
}

func notify(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}
