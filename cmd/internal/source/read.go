package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/input"
)

// A Visitor is told what an input holds. Any field but Stream may be left out.
type Visitor struct {
	stream.Observer
	KeepWire bool
	// KeepRefusal makes an input that holds only an HTTP error a stream, not an error.
	// KeepRecordedRefusal does the same, except for a request that is sent now.
	KeepRefusal, KeepRecordedRefusal bool

	Numbering *Numbering
	// NumbersLater lets streams come before their numbers are known, so that the input need not wait for
	// earlier ones. The visitor then uses a stream's number only through [Input.WhenNumbered].
	NumbersLater bool

	Wait     func()      // the input is about to block, so what was written should be shown
	Progress func(n int) // bytes were read
}

// IsLive reports whether the input's bytes may arrive over time.
func (in *Input) IsLive() bool {
	var info os.FileInfo
	var err error
	switch in.path {
	case "":
		return in.Request != nil
	case stdinArgument:
		info, err = os.Stdin.Stat()
	default:
		if in.Folder != "" { // Only its regular files are read.
			return false
		}
		info, err = os.Stat(in.path)
	}
	return err == nil && !info.Mode().IsRegular()
}

// Open returns the bytes of an input that is not a request.
func (in *Input) Open() (io.ReadCloser, error) {
	switch in.path {
	case "":
		return io.NopCloser(bytes.NewReader(in.sample)), in.err
	case stdinArgument:
		return io.NopCloser(os.Stdin), nil
	default:
		file, err := os.Open(in.path)
		return file, withoutPath(err)
	}
}

// Read reads the input. If ctx ends first, what has arrived is reported as it stands.
// For a file in a folder that is no capture, the error is a [SkippedError].
func (in *Input) Read(ctx context.Context, v Visitor) error {
	defer v.Numbering.end()

	options := in.config.Options
	options.Source = in.Name
	options.KeepWire = v.KeepWire
	options.Provider = cmp.Or(options.Provider, in.provider)
	options.InFolder = in.Folder != ""
	options.MayBeAnyFile = in.Folder != "" && !isCaptureName(in.path)
	if in.path != "" && in.path != stdinArgument {
		options.ReadBodyFile = func(name string) ([]byte, error) { return readBodyFile(in.path, name) }
	}

	var requestErr error
	if options.Request == nil && in.requestPath != "" {
		options.Request, options.RequestURL, requestErr = readRequest(in.requestPath)
	}

	streams := in.newSelection(v)
	var err error
	if in.Request != nil {
		err = in.readResponse(ctx, options, streams)
	} else {
		err = in.endWithoutStream(in.readFile(ctx, options, streams), streams)
	}
	_, isSkipped := errors.AsType[*SkippedError](err)
	if isSkipped {
		return err
	}
	return errors.Join(streams.failure(), err, requestErr)
}

func (in *Input) readResponse(ctx context.Context, options input.Options, streams *selection) error {
	response, err := live.Send(ctx, in.Request, in.config.Settings, in.savePath)
	if err != nil {
		return err
	}
	response.OnWait = streams.visitor.Wait
	options.Exchange = response.Exchange
	options.Clock = response.Arrival
	err = input.Read(response, options, streams.observer())
	return errors.Join(err, response.Close())
}

func (in *Input) readFile(ctx context.Context, options input.Options, streams *selection) error {
	file, err := in.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return in.readBytes(ctx, file, in.IsLive(), options, streams)
}

func (in *Input) readBytes(
	ctx context.Context, from io.Reader, isLive bool, options input.Options, streams *selection,
) error {
	source := &stoppableReader{ctx: ctx, from: from, isLive: isLive, streams: streams}
	if isLive {
		p := openPipe(ctx, from, in.config.Settings.Idle)
		defer p.Stop()
		p.OnWait = streams.visitor.Wait
		options.Clock = p.Arrival
		source.from = p
	}
	err := input.Read(source, options, streams.observer())
	if streams.satisfied || ctx.Err() != nil {
		return nil // the input was left half-way on purpose, which a decompressor takes for damage
	}
	return withoutPath(err)
}

// A stoppableReader ends a file early once the wanted stream has been found, and any input when its context ends.
type stoppableReader struct {
	ctx     context.Context
	from    io.Reader
	isLive  bool
	streams *selection
	reader  input.Reader // that reads from this one
}

func (r *stoppableReader) ReadBy(reader input.Reader) {
	r.reader = reader
	if from, mayPause := r.from.(input.PausingSource); mayPause {
		from.ReadBy(reader)
	}
}

func (r *stoppableReader) Read(buffer []byte) (int, error) {
	// A pipe is read to its end, so that its writer is not killed, and gives up by itself when the context ends.
	if !r.isLive && r.streams.satisfied {
		return 0, io.EOF
	}
	if !r.isLive && r.ctx.Err() != nil {
		r.reader.Interrupt()
		return 0, io.EOF
	}
	n, err := r.from.Read(buffer)
	if r.streams.visitor.Progress != nil {
		r.streams.visitor.Progress(n)
	}
	if err != nil && r.ctx.Err() != nil {
		r.reader.Interrupt()
		return n, io.EOF
	}
	return n, err
}
