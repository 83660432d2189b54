package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/redact"
	"github.com/ssescope/ssescope/inspect/stream"
)

// longestErrorBody bounds what is kept of a response with an error status.
const longestErrorBody = 1 << 20

// A Recorder times one exchange, removes its credentials, and saves it if it has a file.
type Recorder struct {
	x       *stream.Exchange
	secrets redact.Secrets
	started time.Time

	file      *spool
	writer    *capture.Writer
	errorBody capture.Read // held whole, as it is where servers quote a key back
}

// Record begins an exchange. The file, if path is not "", is private and must not exist.
func Record(path, method string, target *url.URL, header http.Header, body []byte) (*Recorder, error) {
	r := new(Recorder)
	fields := r.secrets.Header(header)
	r.x = &stream.Exchange{Method: method, URL: r.secrets.URL(target.String()), RequestBody: r.secrets.Body(body), Sent: capture.Epoch}
	r.x.Secrets = r.secrets
	if path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("%s exists, and a capture never overwrites a file; choose another name", path)
		} else if err != nil {
			return nil, err
		}
		r.file = newSpool(file)
		r.writer = capture.NewWriter(r.file, r.x, fields, time.Now())
	}
	r.started = time.Now()
	return r, nil
}

// Exchange returns what is known so far.
func (r *Recorder) Exchange() *stream.Exchange { return r.x }

func (r *Recorder) now() time.Duration { return capture.Epoch + time.Since(r.started) }

// Head records a response's status and headers.
func (r *Recorder) Head(response *http.Response) {
	r.x.HeadAt, r.x.Status, r.x.Header = r.now(), response.StatusCode, r.secrets.Header(response.Header)
	if r.writer != nil {
		r.writer.Head()
	}
}

// Read records bytes of the body, and returns their time.
func (r *Recorder) Read(data []byte) time.Duration {
	at := r.now()
	switch {
	case r.writer == nil:
	case r.x.Status >= 400 && len(r.errorBody.Data) < longestErrorBody:
		r.errorBody = capture.Read{At: at, Data: append(r.errorBody.Data, data...)}
	case r.x.Status < 400:
		r.writer.Read(capture.Read{At: at, Data: []byte(redact.Secrets(r.x.Secrets).Known(string(data)))})
	}
	return at
}

// SetEnding records how the exchange ended.
func (r *Recorder) SetEnding(ending stream.Ending, detail string) {
	r.x.Ending, r.x.EndingDetail, r.x.EndedAt = ending, redact.Secrets(r.x.Secrets).Text(detail), r.now()
}

// Close finishes the file, and says if any of it could not be written.
func (r *Recorder) Close() error {
	if r.writer == nil {
		return nil
	}
	if held := r.errorBody; len(held.Data) > 0 {
		if plain, err := inspect.Decompress(bytes.NewReader(held.Data)); err == nil {
			text, _ := io.ReadAll(io.LimitReader(plain, longestErrorBody))
			if hidden := r.secrets.Text(string(text)); hidden != string(text) {
				held.Data = []byte(hidden)
			}
		}
		r.writer.Read(held)
	}
	if err := errors.Join(r.writer.End(), r.file.Close()); err != nil {
		return fmt.Errorf("the capture is incomplete: %w", err)
	}
	return nil
}

// A spool writes on its own goroutine, so that a slow disk delays no stream.
type spool struct {
	mutex   sync.Mutex
	pending []byte
	wake    chan struct{}
	done    chan error
}

func newSpool(file io.WriteCloser) *spool {
	s := &spool{wake: make(chan struct{}, 1), done: make(chan error, 1)}
	go func() {
		var err error
		for range s.wake {
			s.mutex.Lock()
			data := s.pending
			s.pending = nil
			s.mutex.Unlock()
			if err == nil && len(data) > 0 {
				_, err = file.Write(data)
			}
		}
		s.done <- errors.Join(err, file.Close())
	}()
	return s
}

func (s *spool) Write(data []byte) (int, error) {
	s.mutex.Lock()
	s.pending = append(s.pending, data...)
	s.mutex.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (s *spool) Close() error {
	close(s.wake)
	return <-s.done
}
