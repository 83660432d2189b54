package record

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ssescope/ssescope/internal/limit"
)

// A RequestBody stands in for the body of a request that someone else sends, and copies it as it is read.
type RequestBody struct {
	io.ReadCloser
	length int64 // 0 or less if it is unknown

	mutex      sync.Mutex // a transport reads on a goroutine of its own
	copied     []byte
	isTooLarge bool
	hasEnded   bool
}

// CopyBody makes a request copy its body, if it has one.
func CopyBody(request *http.Request) *RequestBody {
	b := &RequestBody{ReadCloser: request.Body, length: request.ContentLength}
	if request.Body == nil || request.Body == http.NoBody {
		b.hasEnded = true
	} else {
		request.Body = b
	}
	return b
}

func (b *RequestBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.isTooLarge = b.isTooLarge || len(b.copied)+n > limit.SavedRequestBytes
	if !b.isTooLarge {
		b.copied = append(b.copied, buffer[:n]...)
	}
	hasItsLength := b.length > 0 && int64(len(b.copied)) == b.length
	b.hasEnded = b.hasEnded || hasItsLength || err == io.EOF
	return n, err
}

// SetCopiedBody is like SetBody. It leaves out a body of which there is only a part,
// as a credential could not be found in that.
func (r *Recorder) SetCopiedBody(b *RequestBody) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case b.isTooLarge, b.length > limit.SavedRequestBytes:
		r.OmitBody(overLimit)
	case !b.hasEnded:
		r.OmitBody("the client had not sent all of it")
	default:
		r.SetBody(b.copied)
	}
}

// Watch returns a response's body that records itself as someone else reads it. Before the bytes of a read
// are timed, onRead is told for how long the reader had been away.
func (r *Recorder) Watch(ctx context.Context, body io.ReadCloser, onRead func(away time.Duration)) io.ReadCloser {
	return &responseBody{body: body, ctx: ctx, recorder: r, onRead: onRead, lastRead: time.Now()}
}

type responseBody struct {
	body     io.ReadCloser
	ctx      context.Context
	recorder *Recorder
	onRead   func(away time.Duration)
	lastRead time.Time
}

func (b *responseBody) Read(buffer []byte) (int, error) {
	away := time.Since(b.lastRead)
	n, err := b.body.Read(buffer)
	b.lastRead = time.Now()
	if n > 0 {
		b.onRead(away)
		b.recorder.Read(buffer[:n])
	}
	if err != nil {
		b.recorder.End(EndingOf(b.ctx, err))
	}
	return n, err
}

func (b *responseBody) Close() error {
	b.recorder.End(EndingOf(b.ctx, context.Canceled))
	return b.body.Close()
}
