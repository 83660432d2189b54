package route

import "iter"

// A queue holds open streams in order of activity, the least recent first. It is a linked list whose links are
// part of the entries, because each stream moves between queues, and container/list would allocate for every move.
type queue struct {
	oldest, latest *link
	length         int
}

// A link is an entry's place in one queue.
type link struct {
	entry          *entry
	queue          *queue // nil while it is in none
	earlier, later *link
}

// moveToEnd makes a link the latest of the queue, wherever it was before.
func (q *queue) moveToEnd(l *link) {
	if q.latest == l {
		return
	}
	l.remove()
	l.queue = q
	l.earlier = q.latest
	if q.latest == nil {
		q.oldest = l
	} else {
		q.latest.later = l
	}
	q.latest = l
	q.length++
}

// remove takes a link out of its queue, if it is in one.
func (l *link) remove() {
	q := l.queue
	if q == nil {
		return
	}
	if l.earlier == nil {
		q.oldest = l.later
	} else {
		l.earlier.later = l.later
	}
	if l.later == nil {
		q.latest = l.earlier
	} else {
		l.later.earlier = l.earlier
	}
	q.length--
	*l = link{entry: l.entry}
}

// oldestFirst yields the entries. The one that is yielded may be closed.
func (q *queue) oldestFirst() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for l := q.oldest; l != nil; {
			next := l.later
			if !yield(l.entry) {
				return
			}
			l = next
		}
	}
}

// mostRecent bounds a search among the open streams, so that an event costs the same however many there are.
const mostRecent = 64

// recentFirst yields the last entries, the latest first.
func (q *queue) recentFirst() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		l := q.latest
		for range mostRecent {
			if l == nil || !yield(l.entry) {
				return
			}
			l = l.earlier
		}
	}
}
