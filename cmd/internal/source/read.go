package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
)

// backlogRead is a size of read from a pipe at which the bytes have been waiting there, so their time says nothing.
const backlogRead = 32 << 10

// A Visitor is told what an input holds. Any field may be left out.
type Visitor struct {
	stream.Observer
	KeepWire    bool
	KeepRefusal bool        // an input that is only an HTTP error is a stream, not an error
	Wait        func()      // the input is about to block, so what was written should be shown
	Progress    func(n int) // bytes were read
}

// IsLive reports whether the input's bytes may arrive over time.
func (in *Input) IsLive() bool {
	if in.Request != nil || in.path == "" {
		return in.Request != nil
	}
	info, err := os.Stdin.Stat()
	if in.path != stdin {
		info, err = os.Stat(in.path)
	}
	return err == nil && !info.Mode().IsRegular()
}

// Open returns the bytes of an input that is not a request.
func (in *Input) Open() (io.ReadCloser, error) {
	switch in.path {
	case "":
		return io.NopCloser(bytes.NewReader(in.sample)), in.err
	case stdin:
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(in.path)
}

// Read reads the input. If ctx ends first, what has arrived is reported as it stands.
func (in *Input) Read(ctx context.Context, v Visitor) error {
	options := in.config.Options
	options.Source, options.KeepWire, options.Provider = in.Name, v.KeepWire, cmp.Or(options.Provider, in.provider)
	filter := filter{Observer: v.Observer, wanted: in.config.Stream, holdsRefusal: in.Folder == "" && !v.KeepRefusal}

	var err error
	if in.Request != nil {
		err = in.readResponse(ctx, options, v, &filter)
	} else {
		err = in.readFile(ctx, options, v, &filter)
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && pathError.Path == in.Name {
		err = pathError.Err
	}
	if filter.refusal != nil {
		return errors.Join(errors.New(filter.refusal.Findings[0].Message), err)
	}
	return err
}

func (in *Input) readResponse(ctx context.Context, options inspect.Options, v Visitor, f *filter) error {
	response, err := live.Send(ctx, in.Request, in.config.Settings, in.save)
	if err != nil {
		return err
	}
	options.Exchange, options.Clock, response.OnWait = response.Exchange, response.Arrival, v.Wait
	return errors.Join(inspect.Read(response, options, f.observer()), response.Close())
}

func (in *Input) readFile(ctx context.Context, options inspect.Options, v Visitor, f *filter) error {
	file, err := in.Open()
	if err != nil {
		return err
	}
	defer file.Close()

	var reader *inspect.Reader
	var from io.Reader = file
	isLive := in.IsLive()
	if isLive {
		started := time.Now()
		pump := live.NewPump(ctx, file, func(data []byte) time.Duration {
			if len(data) >= backlogRead {
				return 0
			}
			return time.Since(started) + time.Nanosecond
		})
		defer pump.Stop()
		pump.OnWait, pump.OnQuiet = v.Wait, func() { reader.Settle() }
		from, options.Clock = pump, pump.Arrival
	}
	reader = inspect.NewReader(options, f.observer())
	err = reader.Read(readerFunc(func(buffer []byte) (n int, err error) {
		if f.satisfied && !isLive {
			return 0, io.EOF
		}
		if err = ctx.Err(); err == nil || isLive {
			n, err = from.Read(buffer)
		}
		if v.Progress != nil {
			v.Progress(n)
		}
		if err != nil && ctx.Err() != nil {
			reader.Interrupt()
			err = io.EOF
		}
		return n, err
	}))
	if f.satisfied || ctx.Err() != nil {
		return nil // a compressed file was left half-way on purpose
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

// A filter passes on the wanted streams. If all that an input holds is one refusal, that is its error.
type filter struct {
	stream.Observer
	wanted       string
	satisfied    bool // the wanted stream has been passed on, and there can be no other
	holdsRefusal bool
	refusal      *stream.Stream
}

func (f *filter) observer() stream.Observer {
	observer := stream.Observer{Event: f.Event, Stream: f.stream}
	if f.wanted != "" && f.Event != nil {
		observer.Event = func(s *stream.Stream, e *stream.Event) {
			if f.wants(s) {
				f.Event(s, e)
			}
		}
	}
	return observer
}

func (f *filter) wants(s *stream.Stream) bool {
	return f.wanted == "" || f.wanted == s.ID || f.wanted == strconv.Itoa(s.Number)
}

func (f *filter) stream(s *stream.Stream) {
	if !f.wants(s) {
		return
	}
	f.satisfied = f.wanted == strconv.Itoa(s.Number)
	if f.refusal != nil {
		f.Stream(f.refusal)
		f.refusal = nil
	}
	if s.Refused() && f.holdsRefusal {
		f.refusal = s
	} else {
		f.Stream(s)
	}
	f.holdsRefusal = false
}
