package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Recorder times one exchange, removes its credentials, and saves it if it has a file.
// The file is written on a goroutine of its own, so that a slow disk delays no stream.
type Recorder struct {
	x     *stream.Exchange
	clock *clock

	// These are nil without a file. The goroutine gets copies of the exchange, as it was at the head and at the end.
	head, end chan stream.Exchange
	reads     *queue
	saved     chan error
}

// Record begins an exchange. The file, if path is not "", is private and must not exist.
func Record(path string, request *Request) (*Recorder, error) {
	var secrets redact.Secrets
	x := &stream.Exchange{Method: request.Method, Sent: capturefile.Epoch}
	x.RequestHeader = secrets.Header(request.Header)
	x.URL = secrets.URL(request.URL.String())
	x.RequestBody = secrets.Body(request.Body, request.Header.Get("Content-Encoding"), dialect.Protocols)
	secrets.Attach(x)
	if path == "" {
		return &Recorder{x: x, clock: startClock()}, nil
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and a capture never overwrites a file; choose another name", path)
	}
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		x:     x,
		clock: startClock(), // only now, as the disk's time is not the server's
		head:  make(chan stream.Exchange, 1),
		end:   make(chan stream.Exchange, 1),
		reads: newQueue(),
		saved: make(chan error, 1),
	}
	sent := *x
	go func() { r.saved <- errors.Join(r.save(file, &sent), file.Close()) }()
	return r, nil
}

// Exchange returns what is known so far.
func (r *Recorder) Exchange() *stream.Exchange { return r.x }

// Head records a response's status and headers.
func (r *Recorder) Head(response *http.Response) {
	r.x.HeadAt = r.clock.now()
	r.x.Status = response.StatusCode
	r.x.Header = redact.SecretsOf(r.x).ResponseHeader(response.Header)
	if r.saved != nil {
		r.head <- *r.x
	}
}

// Read records bytes of the body, and returns their time. It does not touch the exchange.
func (r *Recorder) Read(data []byte) time.Duration {
	at := r.clock.now()
	if r.saved != nil && len(data) > 0 {
		r.reads.add(stampedRead{data: bytes.Clone(data), at: at})
	}
	return at
}

// Skip leaves a time out of the exchange, for which the server had to wait for its client.
func (r *Recorder) Skip(d time.Duration) { r.clock.skip(d) }

// SetEnding records that the exchange has ended now.
func (r *Recorder) SetEnding(how stream.Ending, detail string) {
	r.setEnding(ending{how: how, detail: detail, at: r.clock.now()})
}

func (r *Recorder) setEnding(e ending) {
	r.x.Ending = e.how
	r.x.EndingDetail = redact.SecretsOf(r.x).Text(e.detail)
	r.x.EndedAt = e.at
}

// Close finishes the file, and says if any of it could not be written.
func (r *Recorder) Close() error {
	if r.saved == nil {
		return nil
	}
	close(r.head)
	r.reads.add(stampedRead{err: io.EOF})
	r.end <- *r.x
	if err := <-r.saved; err != nil {
		return fmt.Errorf("the capture is incomplete: %w", err)
	}
	return nil
}

func (r *Recorder) save(file io.Writer, sent *stream.Exchange) error {
	writer := capturefile.NewWriter(file, sent, r.clock.started)
	var bodyErr error
	if head, wasAnswered := <-r.head; wasAnswered {
		writer.Head(&head)
		bodyErr = r.saveBody(writer, &head)
	}
	end := <-r.end
	if bodyErr != nil {
		end.EndingDetail = bodyErr.Error()
	}
	writer.End(&end)
	return errors.Join(writer.Err(), bodyErr)
}

func (r *Recorder) saveBody(writer *capturefile.Writer, head *stream.Exchange) error {
	body := newCleanBody(&timedReader{next: r.waitForRead}, head)
	for {
		read, err := body.next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		writer.Read(read)
	}
}

func (r *Recorder) waitForRead() stampedRead {
	for {
		if read, ok := r.reads.take(); ok {
			return read
		}
		<-r.reads.added
	}
}
