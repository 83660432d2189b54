package validate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
)

// A sentBody copies a request's body as the transport reads it, which may be on any goroutine.
type sentBody struct {
	request *http.Request // to send in place of the caller's
	io.ReadCloser

	mu       sync.Mutex
	copied   []byte
	tooLarge bool
}

func copyBody(request *http.Request) *sentBody {
	sent := &sentBody{request: request, ReadCloser: request.Body}
	isUpload := strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/")
	if request.Body != nil && request.Body != http.NoBody && !isUpload {
		// A RoundTripper must not change its request, so this makes a shallow copy.
		sent.request = request.WithContext(request.Context())
		sent.request.Body = sent
	}
	return sent
}

func (s *sentBody) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tooLarge = s.tooLarge || len(s.copied)+n > mostBodyBytes
	if !s.tooLarge {
		s.copied = append(s.copied, p[:n]...)
	}
	return n, err
}

// bytes returns the body, or nil if only a part of it was copied, as a credential could not be found in that.
func (s *sentBody) bytes() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tooLarge || int64(len(s.copied)) < s.request.ContentLength {
		return nil
	}
	return bytes.Clone(s.copied)
}

// A recording is a response's body as the caller read it.
type recording struct {
	reads        []capturefile.Read
	size         int
	paused       bool // the caller stopped reading for so long that the times are not those of arrival
	ending       stream.Ending
	endingDetail string
	endedAt      time.Duration
}

// A timedBody records a response's body. The work of checking it is left until it has ended.
type timedBody struct {
	body     io.ReadCloser
	ctx      context.Context
	started  time.Time
	lastRead time.Time
	ended    func(recording)

	mu       sync.Mutex // Close may be called during a Read
	recorded recording
}

func newTimedBody(ctx context.Context, body io.ReadCloser, started time.Time, ended func(recording)) *timedBody {
	return &timedBody{body: body, ctx: ctx, started: started, lastRead: time.Now(), ended: ended}
}

func (b *timedBody) Read(p []byte) (int, error) {
	away := time.Since(b.lastRead)
	n, err := b.body.Read(p)
	b.lastRead = time.Now()

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recorded.ending != "" {
		return n, err
	}
	if n > 0 {
		at := capturefile.Epoch + b.lastRead.Sub(b.started)
		b.recorded.reads = append(b.recorded.reads, capturefile.Read{At: at, Data: bytes.Clone(p[:n])})
		b.recorded.size += n
		b.recorded.paused = b.recorded.paused || away > longestPause
	}
	switch {
	case err == io.EOF:
		b.end(stream.Closed, "")
	case err != nil:
		b.end(b.endingOf(err), err.Error())
	case b.recorded.size > mostBodyBytes:
		b.end(stream.Unrecorded, "only the first 64 MiB are checked")
	}
	return n, err
}

func (b *timedBody) endingOf(err error) stream.Ending {
	switch {
	case os.IsTimeout(err), errors.Is(b.ctx.Err(), context.DeadlineExceeded):
		return stream.TimedOut
	case b.ctx.Err() != nil:
		return stream.ClientHangUp
	}
	return stream.ServerHangUp
}

func (b *timedBody) Close() error {
	b.mu.Lock()
	if b.recorded.ending == "" {
		b.end(stream.ClientHangUp, "")
	}
	b.mu.Unlock()
	return b.body.Close()
}

func (b *timedBody) end(ending stream.Ending, detail string) {
	b.recorded.ending = ending
	b.recorded.endingDetail = detail
	b.recorded.endedAt = capturefile.Epoch + time.Since(b.started)
	go b.ended(b.recorded)
	b.recorded.reads = nil
}

// A playback reads a recording again, and tells the time of each read.
type playback struct {
	reads []capturefile.Read
	at    time.Duration
}

func (p *playback) Read(buffer []byte) (int, error) {
	if len(p.reads) == 0 {
		return 0, io.EOF
	}
	next := &p.reads[0]
	n := copy(buffer, next.Data)
	p.at = next.At
	next.Data = next.Data[n:]
	if len(next.Data) == 0 {
		p.reads = p.reads[1:]
	}
	return n, nil
}

func (p *playback) clock() time.Duration { return p.at }
