package source

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"runtime"
)

const (
	// pendingWrites bounds the output of an input that must wait for those before it.
	pendingWrites = 32
	// tasksPerCore bounds how many inputs may be read ahead of the one whose output is being written.
	tasksPerCore = 4
	outputBuffer = 128 << 10
)

// A Job reads one input, and may write. If out is a bufio.Writer, the job flushes it when output must be seen at once.
// It returns what is to be done, in order, once its output is out.
type Job func(ctx context.Context, index int, out io.Writer) (finish func())

// Each runs a job for each input on all cores, and keeps their output in the order of the inputs.
// Requests are all sent at once. An error in writing stops the jobs, and is returned.
func Each(ctx context.Context, inputs []*Input, out io.Writer, job Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sink := &stickyWriter{out: out, onError: cancel}
	if len(inputs) == 1 {
		finish := job(ctx, 0, sink)
		finish()
		return sink.err
	}
	for t := range startTasks(ctx, inputs, job) {
		for data := range t.writes {
			sink.Write(data) // the sink keeps the error, and the task must still be drained
		}
		t.finish()
		close(t.finished)
	}
	return sink.err
}

// WaitForEarlier returns once [Each] has finished every input before this one.
// A job calls it if what it does depends on what those inputs held.
func (in *Input) WaitForEarlier() {
	if in.previousFinished != nil {
		<-in.previousFinished
	}
}

// startTasks starts a task for each input as a core becomes free, and yields them in order.
func startTasks(ctx context.Context, inputs []*Input, job Job) <-chan *task {
	requests := 0 // these wait for a server and need no core
	for _, in := range inputs {
		if in.Request != nil {
			requests++
		}
	}
	cores := runtime.GOMAXPROCS(0)
	tasks := make(chan *task, tasksPerCore*cores+requests)
	queue := make(chan *task)
	// For a small file, a goroutine and an output buffer of its own would be a quarter of the cost.
	for range min(len(inputs), cores+requests) {
		go func() {
			out := bufio.NewWriterSize(nil, outputBuffer)
			for t := range queue {
				out.Reset(t)
				t.finish = job(ctx, t.index, out)
				out.Flush() // A task takes every write.
				close(t.writes)
			}
		}()
	}
	go func() {
		defer close(tasks)
		defer close(queue)
		var previous chan struct{}
		for i := 0; i < len(inputs) && ctx.Err() == nil; i++ {
			t := &task{index: i, writes: make(chan []byte, pendingWrites), finished: make(chan struct{})}
			inputs[i].previousFinished = previous
			previous = t.finished
			tasks <- t
			queue <- t
		}
	}()
	return tasks
}

// A task is a running job. It queues what the job writes until that input's turn comes.
type task struct {
	index    int
	writes   chan []byte
	finish   func()        // set before writes is closed
	finished chan struct{} // closed once finish has run
}

func (t *task) Write(data []byte) (int, error) {
	t.writes <- bytes.Clone(data)
	return len(data), nil
}

// A stickyWriter keeps the first error, and writes nothing after it.
type stickyWriter struct {
	out     io.Writer
	err     error
	onError func()
}

func (s *stickyWriter) Write(data []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.out.Write(data)
	if err != nil {
		s.err = err
		s.onError()
	}
	return n, err
}
