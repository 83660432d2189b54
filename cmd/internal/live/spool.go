package live

import (
	"errors"
	"io"
	"sync"
)

// A spool writes on its own goroutine, so that a slow disk delays no stream.
type spool struct {
	mutex   sync.Mutex
	pending []byte
	wake    chan struct{}
	done    chan error
}

func newSpool(file io.WriteCloser) *spool {
	s := &spool{wake: make(chan struct{}, 1), done: make(chan error, 1)}
	go func() {
		var err error
		for range s.wake {
			s.mutex.Lock()
			data := s.pending
			s.pending = nil
			s.mutex.Unlock()
			if err == nil && len(data) > 0 {
				_, err = file.Write(data)
			}
		}
		s.done <- errors.Join(err, file.Close())
	}()
	return s
}

func (s *spool) Write(data []byte) (int, error) {
	s.mutex.Lock()
	s.pending = append(s.pending, data...)
	s.mutex.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (s *spool) Close() error {
	close(s.wake)
	return <-s.done
}
