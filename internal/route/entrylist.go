package route

import "iter"

// An entryList holds open streams in order of activity, the least recent first. It is a linked list whose links are
// part of the entries, because each stream moves between lists, and container/list would allocate for every move.
type entryList struct {
	oldest, latest *link
	length         int
}

// A link is an entry's place in one list.
type link struct {
	entry          *entry
	list           *entryList // nil while it is in none
	earlier, later *link
}

// moveToEnd makes a link the latest of the list, wherever it was before.
func (list *entryList) moveToEnd(l *link) {
	if list.latest == l {
		return
	}
	l.remove()
	l.list = list
	l.earlier = list.latest
	if list.latest == nil {
		list.oldest = l
	} else {
		list.latest.later = l
	}
	list.latest = l
	list.length++
}

// remove takes a link out of its list, if it is in one.
func (l *link) remove() {
	list := l.list
	if list == nil {
		return
	}
	if l.earlier == nil {
		list.oldest = l.later
	} else {
		l.earlier.later = l.later
	}
	if l.later == nil {
		list.latest = l.earlier
	} else {
		l.later.earlier = l.earlier
	}
	list.length--
	*l = link{entry: l.entry}
}

// oldestFirst yields the entries. The one that is yielded may be closed.
func (list *entryList) oldestFirst() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for l := list.oldest; l != nil; {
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
func (list *entryList) recentFirst() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		l := list.latest
		for range mostRecent {
			if l == nil || !yield(l.entry) {
				return
			}
			l = l.earlier
		}
	}
}
