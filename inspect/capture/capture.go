// Package capture is the format in which an HTTP exchange is recorded: JSON
// lines that hold the request, the response's head, the bytes of each read
// with its time, and how it ended. docs/captures.md specifies it.
package capture

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// Version is the newest version of the format that this package reads, and the one that it writes.
const Version = 1

const versionMember = "ssescope_capture"

// Epoch is the time of the request on a capture's clock, on which 0 means unknown.
const Epoch = time.Nanosecond

// A Read is the bytes that one read of a response body returned.
type Read struct {
	At   time.Duration
	Data []byte
}

// A Recording is one whole exchange.
type Recording struct {
	*stream.Exchange
	Reads []Read
}

// Begins reports whether text is the start of a capture.
func Begins(text []byte) bool {
	first, _ := payload.Parse(text) // which keeps the whole members of a record that is cut
	return IsRequest(first)
}

// IsRequest reports whether a record is the first of an exchange.
func IsRequest(record payload.Value) bool { return record.Get(versionMember).Exists() }

// Request reads the first record of an exchange.
func Request(record payload.Value) (*stream.Exchange, error) {
	if version, _ := record.Get(versionMember).Int(); version < 1 || version > Version {
		return nil, fmt.Errorf("the capture is of version %s, and this ssescope reads up to version %d; use a newer one",
			excerpt.Shorten(record.Get(versionMember).Raw(), 20), Version)
	}
	var secrets redact.Secrets
	body, err := bytesOf(record, "body", "body_base64")
	return &stream.Exchange{Method: record.Get("method").Str(), URL: secrets.URL(record.Get("url").Str()),
		RequestBody: body, Sent: Epoch, Ending: stream.Unrecorded}, err
}

// Apply reads any later record into x. For a read it returns the bytes.
func Apply(x *stream.Exchange, record payload.Value) (Read, error) {
	ms, timed := record.Get("at_ms").Float()
	if !timed {
		return Read{}, errors.New("the record has no at_ms")
	}
	at := Epoch + time.Duration(ms*float64(time.Millisecond))
	if status, ok := record.Get("status").Int(); ok {
		var secrets redact.Secrets
		x.Status, x.HeadAt, x.Header = status, at, stream.Header{}
		for field := range record.Get("headers").Children() {
			secrets.Add(x.Header, field.Name(), field.Str())
		}
	}
	if end := record.Get("end"); end.NonEmpty() {
		x.Ending, x.EndingDetail, x.EndedAt = stream.Ending(end.Str()), record.Get("detail").Str(), at
	}
	data, err := bytesOf(record, "data", "base64")
	return Read{at, data}, err
}

func bytesOf(record payload.Value, asText, asBase64 string) ([]byte, error) {
	if encoded := record.Get(asBase64); encoded.Exists() {
		return base64.StdEncoding.AppendDecode(nil, encoded.Bytes())
	}
	return bytes.Clone(record.Get(asText).Bytes()), nil
}

// ReadAll reads the exchanges of a capture. A torn last line is left out.
func ReadAll(r io.Reader) ([]*Recording, error) {
	var all []*Recording
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, limit.EventBytes)
	torn := 0
	for number := 1; lines.Scan(); number++ {
		record := payload.JSON(lines.Bytes()).Value()
		var err error
		switch {
		case len(bytes.TrimSpace(lines.Bytes())) == 0:
		case torn > 0:
			return all, fmt.Errorf("line %d is not a record of a capture", torn)
		case IsRequest(record):
			var x *stream.Exchange
			x, err = Request(record)
			all = append(all, &Recording{Exchange: x})
		case !record.Exists() || len(all) == 0:
			torn = number
		default:
			var read Read
			last := all[len(all)-1]
			if read, err = Apply(last.Exchange, record); len(read.Data) > 0 {
				last.Reads = append(last.Reads, read)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return all, lines.Err()
}
