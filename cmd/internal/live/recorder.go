package live

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Recorder times one exchange, removes its credentials, and saves it if it has a file.
type Recorder struct {
	x       *stream.Exchange
	header  stream.Header // of the request
	started time.Time

	path   string
	file   *spool
	writer *capture.Writer
	body   *savedBody
}

// Record begins an exchange. The file, if path is not "", is private and must not exist.
func Record(path, method string, target *url.URL, header http.Header, body []byte) (*Recorder, error) {
	var secrets redact.Secrets
	r := &Recorder{path: path, header: secrets.Header(header), started: time.Now()}
	r.x = &stream.Exchange{Method: method, URL: secrets.URL(target.String()), RequestBody: secrets.Body(body), Sent: capture.Epoch}
	r.x.Secrets = secrets
	if path != "" {
		if err := r.open(os.O_CREATE | os.O_EXCL); errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("%s exists, and a capture never overwrites a file; choose another name", path)
		} else if err != nil {
			return nil, err
		}
	}
	r.started = time.Now() // the disk's time is not the server's
	return r, nil
}

func (r *Recorder) open(flags int) error {
	file, err := os.OpenFile(r.path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	r.file = newSpool(file)
	r.writer = capture.NewWriter(r.file, r.x, r.header, r.started)
	return nil
}

// Exchange returns what is known so far.
func (r *Recorder) Exchange() *stream.Exchange { return r.x }

func (r *Recorder) now() time.Duration { return capture.Epoch + time.Since(r.started) }

// Head records a response's status and headers.
func (r *Recorder) Head(response *http.Response) {
	secrets := redact.Secrets(slices.Clip(r.x.Secrets)) // the server's own, such as a cookie, are not looked for in its body
	r.x.HeadAt, r.x.Status, r.x.Header = r.now(), response.StatusCode, secrets.Header(response.Header)
	if r.writer != nil {
		r.writer.Head()
		r.body = newSavedBody(r.x, r.writer.Read)
	}
}

// Read records bytes of the body, and returns their time.
func (r *Recorder) Read(data []byte) time.Duration {
	at := r.now()
	if r.body != nil {
		r.body.add(capture.Read{At: at, Data: data})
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
	if r.body != nil {
		r.body.close()
	}
	err := r.finish()
	if r.body != nil && r.body.unpack(func(capture.Read) {}) {
		err = r.saveUnpacked()
	}
	if err != nil {
		return fmt.Errorf("the capture is incomplete: %w", err)
	}
	return nil
}

func (r *Recorder) finish() error { return errors.Join(r.writer.End(), r.file.Close()) }

// saveUnpacked writes the file again, as a credential cannot be taken out of compressed bytes.
func (r *Recorder) saveUnpacked() error {
	if err := r.open(os.O_TRUNC); err != nil {
		return err
	}
	r.writer.Head()
	r.body.unpack(r.writer.Read)
	return r.finish()
}
