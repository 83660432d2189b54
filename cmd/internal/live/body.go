package live

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
)

// A cleanBody is a response's body, decoded and without credentials. It is decoded first because a credential can be
// neither found in compressed bytes nor taken out of them.
type cleanBody struct {
	raw      *timedReader
	encoding string
	filter   *redact.Filter

	decoded io.Reader
	buffer  []byte
	ready   []redact.Read
	err     error
}

func newCleanBody(raw *timedReader, x *stream.Exchange) *cleanBody {
	return &cleanBody{
		raw:      raw,
		encoding: x.Header["content-encoding"],
		filter:   redact.NewFilter(x, dialect.Protocols),
		buffer:   make([]byte, backlogRead),
	}
}

// next returns the next read. The error is io.EOF once the raw body has ended, in whatever way.
func (b *cleanBody) next() (redact.Read, error) {
	for len(b.ready) == 0 && b.err == nil {
		n, err := b.decode()
		if n > 0 {
			b.ready = b.filter.Write(b.raw.Arrival(), b.buffer[:n])
		}
		if err != nil {
			b.ready = append(b.ready, b.filter.Close()...)
			b.err = b.endAfter(err)
		}
	}
	if len(b.ready) == 0 {
		return redact.Read{}, b.err
	}
	first := b.ready[0]
	b.ready = b.ready[1:]
	return first, nil
}

func (b *cleanBody) decode() (int, error) {
	if b.decoded == nil && b.isPlain() {
		b.decoded = b.raw // which keeps the bounds of its reads
	}
	if b.decoded == nil {
		decoded, err := coding.Decode(b.raw, b.encoding)
		if err != nil {
			return 0, err
		}
		b.decoded = decoded
	}
	return b.decoded.Read(b.buffer)
}

// isPlain goes by the first bytes as well as the header, since gateways forget to set it, and to take it off.
func (b *cleanBody) isPlain() bool {
	start := string(b.raw.peek())
	for _, plain := range []string{"data:", "event:", `{"`} {
		if strings.HasPrefix(start, plain) {
			return true
		}
	}
	return start == "" || (!coding.Named(b.encoding) && !coding.HasMagic([]byte(start)))
}

// endAfter reads what a decoder has left, so that the end of the raw body is seen, and returns the body's error.
func (b *cleanBody) endAfter(err error) error {
	for len(b.raw.peek()) > 0 {
		b.raw.current.data = nil
	}
	isCut := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, b.raw.current.err)
	if err == io.EOF || isCut { // the stream shows where it was cut
		return io.EOF
	}
	return fmt.Errorf("the rest of the body cannot be decoded: %w", err)
}
