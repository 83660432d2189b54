package record

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/timed"
)

var overLimit = fmt.Sprintf("it is over the limit of %d MiB", limit.SavedRequestBytes>>20)

// A file is a capture that is written on a goroutine of its own, so that a slow disk delays no stream.
// That goroutine gets copies of the exchange, as it was at the head and at the end.
type file struct {
	head, end chan stream.Exchange
	reads     *timed.Queue
	saved     chan error

	closing sync.Once
	err     error
}

// Save writes the exchange to a new, private file as it goes on. It is called after SetBody and before Head.
func (r *Recorder) Save(path string) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a capture never overwrites a file; choose another name", path)
	}
	if err != nil {
		return err
	}
	if len(r.Exchange.RequestBody) > limit.SavedRequestBytes {
		r.OmitBody(overLimit)
	}
	f := &file{
		head:  make(chan stream.Exchange, 1),
		end:   make(chan stream.Exchange, 1),
		reads: r.Keep(),
		saved: make(chan error, 1),
	}
	r.file = f
	request := *r.Exchange
	go func() { f.saved <- errors.Join(f.write(out, &request), out.Close()) }()
	return nil
}

func (f *file) write(out io.Writer, request *stream.Exchange) error {
	writer := capturefile.NewWriter(out, request, request.Started)
	var bodyErr error
	head, wasAnswered := <-f.head
	if wasAnswered {
		writer.Head(&head)
		bodyErr = writeBody(writer, Clean(timed.NewReader(f.reads.Next), &head))
	}
	end := <-f.end
	if bodyErr != nil {
		end.Ending = stream.Unrecorded // whatever the server did, the capture cannot show it
		end.EndingDetail = bodyErr.Error()
		end.Omitted = strings.TrimPrefix(end.Omitted+"; "+bodyErr.Error(), "; ")
	}
	writer.End(&end)
	return errors.Join(writer.Err(), bodyErr)
}

func writeBody(writer *capturefile.Writer, body *CleanBody) error {
	for {
		read, err := body.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		writer.Read(read)
	}
}

func (f *file) close(end stream.Exchange) error {
	f.closing.Do(func() {
		close(f.head)
		f.end <- end
		err := <-f.saved
		if err != nil {
			f.err = fmt.Errorf("the capture is incomplete: %w", err)
		}
	})
	return f.err
}
