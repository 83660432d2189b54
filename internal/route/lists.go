package route

import (
	"container/list"
	"iter"
)

// The router and each connection keep their open streams in lists, in order of activity.

// maxSearched bounds a search among the open streams, so that an event costs the same however many there are.
const maxSearched = 64

// oldestFirst yields the entries of a list. The one that is yielded may be closed.
func oldestFirst(entries *list.List) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for element := entries.Front(); element != nil; {
			next := element.Next()
			if !yield(element.Value.(*entry)) {
				return
			}
			element = next
		}
	}
}

// recentFirst yields up to count of the last entries of a list, the latest first.
func recentFirst(entries *list.List, count int) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		element := entries.Back()
		for range count {
			if element == nil || !yield(element.Value.(*entry)) {
				return
			}
			element = element.Prev()
		}
	}
}
