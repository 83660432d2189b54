package input

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
)

// Read reads r to its end, and tells the observer what it finds. After an error, what was read has been reported.
func Read(r io.Reader, options Options, observer stream.Observer) error {
	router, err := options.newRouter(observer)
	if err != nil {
		return err
	}
	in := newInput(router, options)
	if source, mayPause := r.(PausingSource); mayPause {
		source.ReadBy(in)
	}

	watched := &watchedReader{Reader: r}
	readErr := in.push(watched)
	if errors.Is(readErr, io.ErrUnexpectedEOF) {
		switch {
		case options.Exchange != nil: // The stream is reported as truncated.
			readErr = nil
		case !watched.failed:
			readErr = errors.New("the compressed data stops before its end")
		}
	}
	return cmp.Or(readErr, in.close())
}

// A NoStreamError says that an input holds no stream, and what it seems to hold instead.
type NoStreamError struct {
	Hint string // what the input seems to be, in words for a person
	// LooksLikeCapture says that the input records a request to a model, or holds chunks that cannot be read.
	LooksLikeCapture bool
	// OtherTraffic says that the input is a recording, and that none of its exchanges asks a model for a reply.
	OtherTraffic bool
}

func (e *NoStreamError) Error() string { return "no stream found: " + e.Hint }

// A PausingSource is an input that may pause, such as a pipe. The reader has no clock and no goroutine, so it
// cannot notice a pause by itself. The source is given the reader before the first read, and tells it.
type PausingSource interface {
	io.Reader
	ReadBy(Reader)
}

// A Reader is what a [PausingSource] can ask of its reader. It may do so only from inside its own Read method.
type Reader interface {
	// Settle reports the streams that have ended, without waiting to see whether anything trails them.
	Settle()
	// Expire reports the streams that have had no event for the idle time. It must be called often.
	Expire(now, idle time.Duration)
	// Interrupt records that the input is about to end because the user gave up.
	Interrupt()
}

// buffers holds the readers of inputs that have ended. For a small file, a new one is a fifth of the cost.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, coding.BufferSize) }}

// push decompresses the source and writes it to the input.
func (in *input) push(source io.Reader) error {
	buffered := buffers.Get().(*bufio.Reader)
	buffered.Reset(source)
	defer func() {
		buffered.Reset(nil)
		buffers.Put(buffered)
	}()

	x := in.options.Exchange
	contentEncoding := ""
	if x != nil {
		contentEncoding = x.Header["content-encoding"]
	}
	plain, err := coding.Decode(buffered, contentEncoding)
	if err != nil {
		return err
	}
	// In a body, a byte order mark is the server's, and a rule's business.
	isBody := x != nil || in.options.Handling == Wire
	start, _ := buffered.Peek(min(1, buffered.Buffered()))
	beginsInASCII := plain == buffered && len(start) == 1 && start[0] < utf8.RuneSelf
	if isBody || beginsInASCII {
		_, err := io.Copy(in, plain)
		return err
	}
	text := transform.NewWriter(in, unicode.BOMOverride(transform.Nop))
	_, err = io.Copy(text, plain)
	if err != nil {
		return err
	}
	return text.Close()
}

// A watchedReader tells the source's own errors, such as a cut HTTP body, from those of a decompressor.
type watchedReader struct {
	io.Reader
	failed bool
}

func (w *watchedReader) Read(buffer []byte) (int, error) {
	n, err := w.Reader.Read(buffer)
	if err != nil && err != io.EOF {
		w.failed = true
	}
	return n, err
}
