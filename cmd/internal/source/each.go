package source

import (
	"bytes"
	"context"
	"io"
	"runtime"
)

// pendingWrites bounds the output of an input that must wait for those before it.
const pendingWrites = 128

// A Job reads one input, and may write. It returns what is to be done, in order, once its output is out.
type Job func(ctx context.Context, index int, out io.Writer) (finish func())

// Each runs a job for each input on all cores, and keeps their output in the order of the inputs.
// Requests are all sent at once. An error in writing stops the jobs.
func Each(ctx context.Context, inputs []*Input, out io.Writer, job Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sink := &stickyWriter{w: out, cancel: cancel}
	if len(inputs) == 1 {
		job(ctx, 0, sink)()
		return sink.err
	}

	workers := runtime.GOMAXPROCS(0)
	ahead := 4 * workers
	for _, in := range inputs {
		if in.Request != nil {
			workers, ahead = workers+1, ahead+1
		}
	}
	tasks, running := make(chan *task, ahead), make(chan struct{}, workers)
	go func() {
		defer close(tasks)
		for i := 0; i < len(inputs) && ctx.Err() == nil; i++ {
			t := &task{writes: make(chan []byte, pendingWrites)}
			tasks <- t
			running <- struct{}{}
			go func() {
				t.finish = job(ctx, i, t)
				close(t.writes)
				<-running
			}()
		}
	}()
	for t := range tasks {
		for data := range t.writes {
			sink.Write(data)
		}
		t.finish()
	}
	return sink.err
}

type task struct {
	writes chan []byte
	finish func()
}

func (t *task) Write(data []byte) (int, error) {
	t.writes <- bytes.Clone(data)
	return len(data), nil
}

type stickyWriter struct {
	w      io.Writer
	err    error
	cancel func()
}

func (s *stickyWriter) Write(data []byte) (int, error) {
	if s.err == nil {
		if _, s.err = s.w.Write(data); s.err != nil {
			s.cancel()
		}
	}
	return len(data), s.err
}
