// Package replay serves recorded responses as an endpoint, faithfully or with faults.
package replay

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Library holds the responses to serve. Their bodies wait in a private temporary file, so that memory does not grow
// with the input.
type Library struct {
	faults Faults
	gap    time.Duration

	responses []response
	file      *os.File
	size      int64
}

// A response is all of a script but its steps, and the place of those in the file.
type response struct {
	head
	source       string
	number       int // among the streams of its input
	offset, size int64
}

// A head is what is known of a response besides its body.
type head struct {
	status int
	header stream.Header
	at     time.Duration
	hangUp bool // after the last step
}

// A step is one write.
type step struct {
	at         time.Duration
	data       []byte
	stallFirst bool
}

// stepPrefix is what stands before the data of a step in the file.
type stepPrefix struct {
	At         time.Duration
	Size       uint32
	StallFirst bool
}

// NewLibrary returns an empty library. Gap is the time between events that have none recorded.
func NewLibrary(faults Faults, gap time.Duration) (*Library, error) {
	file, err := os.CreateTemp("", "ssescope-replay-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, not even a kill leaves it behind. Elsewhere Close removes it.
	_ = os.Remove(file.Name())
	return &Library{faults: faults, gap: gap, file: file}, nil
}

// Close removes the library's file.
func (l *Library) Close() error {
	closeErr := l.file.Close()
	if err := os.Remove(l.file.Name()); !errors.Is(err, os.ErrNotExist) {
		return errors.Join(closeErr, err)
	}
	return closeErr
}

// Len counts the responses.
func (l *Library) Len() int { return len(l.responses) }

// Source returns the name of the input that a response came from.
func (l *Library) Source(index int) string { return l.responses[index].source }

func (l *Library) store(s script, source string, number int) error {
	s = l.faults.apply(s)
	s.dropUndoneEncoding()

	stored := response{head: s.head, source: source, number: number, offset: l.size}
	out := bufio.NewWriter(l.file)
	for _, next := range s.steps {
		prefix := stepPrefix{At: next.at, Size: uint32(len(next.data)), StallFirst: next.stallFirst}
		if err := binary.Write(out, binary.LittleEndian, prefix); err != nil {
			return err
		}
		if _, err := out.Write(next.data); err != nil {
			return err
		}
		stored.size += int64(binary.Size(prefix) + len(next.data))
	}
	l.size += stored.size
	l.responses = append(l.responses, stored)
	return out.Flush()
}

// steps yields the steps of a response. An error ends the sequence.
func (l *Library) steps(r response) iter.Seq2[step, error] {
	return func(yield func(step, error) bool) {
		in := bufio.NewReader(io.NewSectionReader(l.file, r.offset, r.size))
		for {
			var prefix stepPrefix
			err := binary.Read(in, binary.LittleEndian, &prefix)
			if err == io.EOF {
				return
			}
			next := step{at: prefix.At, data: make([]byte, prefix.Size), stallFirst: prefix.StallFirst}
			if err == nil {
				_, err = io.ReadFull(in, next.data)
			}
			if !yield(next, err) || err != nil {
				return
			}
		}
	}
}
