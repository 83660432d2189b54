package conversation

import "container/list"

// A fifoCache holds turns up to a total size. When it is full, the oldest is evicted.
type fifoCache struct {
	limit, size int
	order       list.List // of cached
	places      map[*Memory]*list.Element
}

type cached struct {
	turn *Memory
	size int
}

// put adds a turn, which stays however large it is, and returns those that it evicts.
func (s *fifoCache) put(turn *Memory, size int) (evicted []*Memory) {
	for s.order.Len() > 0 && s.size+size > s.limit {
		oldest := s.order.Front().Value.(cached).turn
		s.remove(oldest)
		evicted = append(evicted, oldest)
	}
	if s.places == nil {
		s.places = map[*Memory]*list.Element{}
	}
	s.places[turn] = s.order.PushBack(cached{turn, size})
	s.size += size
	return evicted
}

func (s *fifoCache) remove(turn *Memory) {
	place := s.places[turn]
	if place != nil {
		s.size -= s.order.Remove(place).(cached).size
		delete(s.places, turn)
	}
}
