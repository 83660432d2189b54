package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// A CleanBody is a response's body, decoded and without credentials. It is decoded first because a credential can be
// neither found in compressed bytes nor taken out of them.
type CleanBody struct {
	raw      *timed.Reader
	encoding string
	filter   *redact.Filter

	decoded func() ([]byte, error) // nil until the body has begun
	ready   []timed.Read
	err     error
}

// Clean reads the raw body of an exchange whose head has come.
func Clean(raw *timed.Reader, x *stream.Exchange) *CleanBody {
	return &CleanBody{raw: raw, encoding: x.Header["content-encoding"], filter: redact.NewFilter(x, dialect.Protocols)}
}

// Next returns the next read. The error is io.EOF once the raw body has ended, in whatever way.
func (b *CleanBody) Next() (timed.Read, error) {
	for len(b.ready) == 0 && b.err == nil {
		data, err := b.decode()
		if len(data) > 0 {
			b.ready = b.filter.Write(b.raw.Arrival(), data)
		}
		if err != nil {
			b.ready = append(b.ready, b.filter.Close()...)
			b.err = b.endAfter(err)
		}
	}
	if len(b.ready) == 0 {
		return timed.Read{}, b.err
	}
	first := b.ready[0]
	b.ready = b.ready[1:]
	return first, nil
}

func (b *CleanBody) decode() ([]byte, error) {
	const bufferSize = 32 << 10
	if b.decoded == nil && isPlain(b.raw.Peek(), b.encoding) {
		b.decoded = b.raw.Take
	}
	if b.decoded == nil {
		decoder, err := coding.Decode(b.raw, b.encoding)
		if err != nil {
			return nil, err
		}
		buffer := make([]byte, bufferSize)
		b.decoded = func() ([]byte, error) {
			n, err := decoder.Read(buffer)
			return buffer[:n], err
		}
	}
	return b.decoded()
}

// isPlain reports whether a body has no content coding. It goes by the first bytes as well as the header,
// since gateways forget to set the header, and to take it off.
func isPlain(start []byte, contentEncoding string) bool {
	for _, plain := range []string{"data:", "event:", `{"`} {
		if bytes.HasPrefix(start, []byte(plain)) {
			return true
		}
	}
	return len(start) == 0 || (!coding.Named(contentEncoding) && !coding.HasMagic(start))
}

// endAfter reads what a decoder has left, so that the end of the raw body is seen, and returns the body's error.
func (b *CleanBody) endAfter(err error) error {
	_, _ = io.Copy(io.Discard, b.raw)                                  // the recorder knows how it ended
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // the stream shows where it was cut
		return io.EOF
	}
	return fmt.Errorf("the rest of the body cannot be decoded: %w", err)
}
