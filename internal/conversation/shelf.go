package conversation

import "container/list"

// A shelf holds turns up to a total size. When it is full, the oldest falls off.
type shelf struct {
	limit, size int
	order       list.List // of shelved
	places      map[*Memory]*list.Element
}

type shelved struct {
	turn *Memory
	size int
}

// put adds a turn, which stays however large it is, and returns those that fell off.
func (s *shelf) put(turn *Memory, size int) (fallen []*Memory) {
	for s.order.Len() > 0 && s.size+size > s.limit {
		oldest := s.order.Front().Value.(shelved).turn
		s.remove(oldest)
		fallen = append(fallen, oldest)
	}
	if s.places == nil {
		s.places = map[*Memory]*list.Element{}
	}
	s.places[turn] = s.order.PushBack(shelved{turn, size})
	s.size += size
	return fallen
}

func (s *shelf) remove(turn *Memory) {
	place := s.places[turn]
	if place != nil {
		s.size -= s.order.Remove(place).(shelved).size
		delete(s.places, turn)
	}
}
