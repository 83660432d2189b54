// Package capture reads and writes the files in which ssescope records HTTP exchanges: JSON lines that hold the
// request, the response's head, the bytes of each read with its time, and how it ended.
// docs/captures.md specifies them.
//
// It gives the bytes as they were recorded. To rebuild the replies in a capture, pass it to package inspect.
package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// Version is the newest version of the format that this package reads, and the one that it writes.
const Version = capturefile.Version

// A Recording is one whole exchange.
type Recording struct {
	*stream.Exchange
	Started time.Time // when the request was sent; zero if unknown
	Reads   []Read
}

// A Read is the bytes that one read of a response's body returned.
type Read struct {
	At   time.Duration // on the clock of the exchange
	Data []byte
}

// ReadAll reads the exchanges of a capture. A truncated last line is left out.
// After an error, it returns those before it.
func ReadAll(r io.Reader) ([]*Recording, error) {
	var all []*Recording
	for recording, err := range Recordings(r) {
		if err != nil {
			return all, err
		}
		all = append(all, recording)
	}
	return all, nil
}

// Recordings is like [ReadAll], but holds only one exchange at a time. An error ends the sequence.
func Recordings(r io.Reader) iter.Seq2[*Recording, error] {
	return func(yield func(*Recording, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, limit.EventBytes)
		var open *Recording
		var err error
		truncatedLine := 0
		for number := 1; err == nil && lines.Scan(); number++ {
			record := payload.JSON(lines.Bytes()).Value()
			switch {
			case len(bytes.TrimSpace(lines.Bytes())) == 0:
			case truncatedLine > 0:
				err = fmt.Errorf("line %d is not a record of a capture", truncatedLine)
			case capturefile.IsRequest(record):
				if open != nil && !yield(open, nil) {
					return
				}
				open, err = begin(record, number)
			case !record.Exists() || open == nil:
				truncatedLine = number
			default:
				err = open.add(record, number)
			}
		}
		if open != nil && !yield(open, nil) {
			return
		}
		if err == nil {
			err = lines.Err()
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func begin(record payload.Value, line int) (*Recording, error) {
	x, err := capturefile.Request(record)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	x.RequestLine = line
	return &Recording{Exchange: x, Started: x.Started}, nil
}

func (r *Recording) add(record payload.Value, line int) error {
	read, err := capturefile.Apply(r.Exchange, record)
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	if read.Echo {
		redact.NoteEcho(r.Exchange, line)
	}
	if len(read.Data) > 0 {
		r.Reads = append(r.Reads, Read{At: read.At, Data: read.Data})
	}
	return nil
}

// Write writes recordings as a capture. It writes what it is given, and removes no credentials.
func Write(w io.Writer, recordings ...*Recording) error {
	for _, r := range recordings {
		if r == nil || r.Exchange == nil {
			return errors.New("a recording has no exchange")
		}
		writer := capturefile.NewWriter(w, r.Exchange, cmp.Or(r.Started, r.Exchange.Started))
		if r.Status != 0 {
			writer.Head(r.Exchange)
		}
		for _, read := range r.Reads {
			writer.Read(timed.Read{At: read.At, Data: read.Data})
		}
		if r.Ending != "" && r.Ending != stream.Unrecorded {
			writer.End(r.Exchange)
		}
		if writer.Err() != nil {
			return writer.Err()
		}
	}
	return nil
}
