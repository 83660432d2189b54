package replay

import (
	"bytes"
	"io"
	"maps"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
)

// A script is one whole response, before it is stored.
type script struct {
	head
	steps []step
}

func endsInHangUp(ending stream.Ending) bool {
	return ending == stream.ServerHangUp || ending == stream.TimedOut
}

// dropUndoneEncoding takes Content-Encoding off a body that was recorded decoded.
func (s *script) dropUndoneEncoding() {
	if encoding := s.header["content-encoding"]; encoding != "" && !s.isEncodedIn(encoding) {
		s.header = maps.Clone(s.header)
		delete(s.header, "content-encoding")
	}
}

func (s *script) isEncodedIn(encoding string) bool {
	const compared = 16
	decoded, err := coding.Decode(&stepReader{steps: s.steps}, encoding)
	if err != nil {
		return false
	}
	// Only the first bytes matter here, and not whether there are as many as were asked for.
	plain, _ := io.ReadAll(io.LimitReader(decoded, compared))
	recorded, _ := io.ReadAll(io.LimitReader(&stepReader{steps: s.steps}, compared))
	return !bytes.HasPrefix(recorded, plain)
}

// A stepReader gives the steps one at a time, so that what is made of each keeps its time.
type stepReader struct {
	steps []step
	done  int           // bytes of the first step
	at    time.Duration // of the bytes that Read last returned
}

func (r *stepReader) Read(buffer []byte) (int, error) {
	if len(r.steps) == 0 {
		return 0, io.EOF
	}
	first := r.steps[0]
	n := copy(buffer, first.data[r.done:])
	r.at = first.at
	r.done += n
	if r.done == len(first.data) {
		r.steps = r.steps[1:]
		r.done = 0
	}
	return n, nil
}
