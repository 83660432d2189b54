// Package timed describes a body as the reads in which it arrived, each with its time.
package timed

import (
	"io"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Read is the bytes that one read of a body returned, or one message of a WebSocket.
type Read struct {
	Data []byte
	At   time.Duration // 0 if it is unknown
	// Position is where a recording holds the bytes. It is zero if they came from a connection.
	Position stream.Position
	// Echo says that a credential of the request was removed from the bytes.
	Echo bool
}

// A Reader reads a sequence of reads as one body. It never joins two of them, so whatever is made of the bytes,
// such as decompressed text or events, can be given the time and position of [Reader.Last].
type Reader struct {
	next   func() (Read, error)
	last   Read
	unread []byte // of last
	err    error
}

// NewReader returns a reader of what next returns, until that is an error.
func NewReader(next func() (Read, error)) *Reader { return &Reader{next: next} }

// Playback returns a reader of reads that were recorded.
func Playback(reads []Read) *Reader {
	return NewReader(func() (Read, error) {
		if len(reads) == 0 {
			return Read{}, io.EOF
		}
		first := reads[0]
		reads = reads[1:]
		return first, nil
	})
}

// Last returns the read that the latest bytes came from.
func (r *Reader) Last() Read { return r.last }

// Arrival returns the time of the latest bytes.
func (r *Reader) Arrival() time.Duration { return r.last.At }

// Peek returns the bytes that Read will return next. At the end there are none.
func (r *Reader) Peek() []byte {
	for len(r.unread) == 0 && r.err == nil {
		var next Read
		next, r.err = r.next()
		if len(next.Data) > 0 {
			r.last = next
			r.unread = next.Data
		}
	}
	return r.unread
}

// Take is like Read, but returns all that is left of one read, with no copy.
func (r *Reader) Take() ([]byte, error) {
	data := r.Peek()
	r.unread = nil
	if len(data) == 0 {
		return nil, r.err
	}
	return data, nil
}

func (r *Reader) Read(buffer []byte) (int, error) {
	if len(r.Peek()) == 0 {
		return 0, r.err
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Join returns the bytes of the reads. They are not copied if there is only one.
func Join(reads []Read) []byte {
	if len(reads) == 1 {
		return reads[0].Data
	}
	var data []byte
	for _, read := range reads {
		data = append(data, read.Data...)
	}
	return data
}
