// Package inspect reads streamed LLM responses, in whatever form they were
// captured, and rebuilds their messages.
//
// Use [Streams] to go through the replies of an input, [ReadAll] to collect them,
// and [Read] to see each event too.
//
// A fault in a stream is never an error: it is a [stream.Finding], and reading goes on.
// An error means that the options are wrong, or that the input could not be read or holds no stream.
// Any split of the input into reads gives the same result, and memory follows the streams that are open.
package inspect

import (
	"errors"
	"io"
	"iter"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/input"
)

// Streams yields each stream of r once it is final. An error comes last, with a nil stream.
// Leaving the loop early stops the reading.
func Streams(r io.Reader, options Options) iter.Seq2[*stream.Stream, error] {
	return func(yield func(*stream.Stream, error) bool) {
		source := &leavable{Reader: r}
		err := Read(source, options, stream.Observer{Stream: func(s *stream.Stream) {
			source.left = source.left || !yield(s, nil)
		}})
		if err != nil && !source.left {
			yield(nil, err)
		}
	}
}

// A leavable ends its input once the loop over its streams has been left.
type leavable struct {
	io.Reader
	left bool
}

var errLeft = errors.New("the loop was left")

func (l *leavable) Read(buffer []byte) (int, error) {
	if l.left {
		return 0, errLeft
	}
	return l.Reader.Read(buffer)
}

// ReadAll returns the streams of r, in the order in which they end. After an error it returns those that were read.
func ReadAll(r io.Reader, options Options) ([]*stream.Stream, error) {
	var all []*stream.Stream
	err := Read(r, options, stream.Observer{Stream: func(s *stream.Stream) { all = append(all, s) }})
	return all, err
}

// Read reads r to its end, and tells the observer what it finds. After an error, what was read has been reported.
func Read(r io.Reader, options Options, observer stream.Observer) error {
	return input.Read(r, options.internal(), observer)
}

// A NoStreamError says that an input holds no stream. Its Hint says what the input seems to be instead.
// LooksLikeCapture says that it records a request to a model, or holds chunks that cannot be read, and
// OtherTraffic that it records only other requests.
type NoStreamError = input.NoStreamError

// Message returns, as JSON, what to append to the next request for one choice of a final stream, with the
// reasoning and signatures that the provider wants back. It is nil if there is nothing that could be sent,
// or the stream is not one that this package has read.
func Message(s *stream.Stream, c *stream.Choice) []byte {
	if !wasRead(s) || c == nil {
		return nil
	}
	return dialect.Message(s, c)
}

// Completion returns, as JSON, what the server would have sent with streaming off. It is nil if nothing was
// rebuilt, the dialect has no such form, or the stream is not one that this package has read.
func Completion(s *stream.Stream) []byte {
	if !wasRead(s) {
		return nil
	}
	return dialect.Completion(s)
}

// wasRead reports whether a stream has the lines of an input. One that was made by hand or from JSON lacks the raw
// parts and signatures, so a message written from it would be wrong.
func wasRead(s *stream.Stream) bool { return s != nil && s.LastLine > 0 }

// Request returns the request that a stream answers, or nil if that is not known.
func Request(s *stream.Stream) *stream.Request {
	if s == nil {
		return nil
	}
	return dialect.Request(s)
}
