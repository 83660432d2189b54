package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/timed"
)

// sniffedBytes is how much of a body shows whether it is compressed.
const sniffedBytes = 64

// A codedBody undoes the content coding of a body that comes a read at a time, if it has one.
type codedBody struct {
	Body
	reader   *Reader
	exchange *stream.Exchange

	// held is the reads so far, until they show that the body is not compressed. A compressed one is held to its end.
	held      []timed.Read
	heldBytes int
	isPlain   bool
}

// OpenCoded begins a body whose bytes may still have their content coding.
func (r *Reader) OpenCoded(response Response) Body {
	return &codedBody{Body: r.Sink.OpenBody(response), reader: r, exchange: response.Exchange}
}

func (b *codedBody) Write(read timed.Read) {
	if len(read.Data) == 0 {
		return
	}
	if b.isPlain {
		b.Body.Write(read)
		return
	}
	wasUndecided := b.heldBytes < sniffedBytes
	read.Data = bytes.Clone(read.Data)
	b.held = append(b.held, read)
	b.heldBytes += len(read.Data)
	if wasUndecided && b.heldBytes >= sniffedBytes && !isCompressed(b.held, b.exchange.Header["content-encoding"]) {
		b.isPlain = true
		b.flush()
	}
}

func (b *codedBody) flush() {
	reads, damage := b.reader.decompress(b.held, b.exchange.Header["content-encoding"])
	b.held = nil
	writeAll(b.Body, reads, damage)
}

func (b *codedBody) Close() {
	b.flush()
	b.Body.Close()
}

// writeAll gives a body its reads, and the reason why there are no more, if there is one.
func writeAll(body Body, reads []timed.Read, damage error) {
	for _, read := range reads {
		body.Write(read)
	}
	if damage != nil {
		body.Undecodable(damage)
	}
}

// isCompressed reports whether a body still has a content coding. Recorders often undo it and keep the header.
func isCompressed(reads []timed.Read, contentEncoding string) bool {
	start := startOfBody(reads, sniffedBytes)
	return coding.HasMagic(start) || (coding.Named(contentEncoding) && !coding.BeginsAsText(start))
}

// startOfBody returns the first bytes of some reads.
func startOfBody(reads []timed.Read, size int) []byte {
	if len(reads) == 1 {
		return reads[0].Data[:min(len(reads[0].Data), size)]
	}
	start := make([]byte, 0, size)
	for i := 0; i < len(reads) && len(start) < size; i++ {
		start = append(start, reads[i].Data[:min(len(reads[i].Data), size-len(start))]...)
	}
	return start
}

// decompress undoes a body's content coding, if it has one. What each read yields keeps its place and time.
// A body that only stops early is no error here, as it is reported as a truncated stream.
func (r *Reader) decompress(reads []timed.Read, contentEncoding string) ([]timed.Read, error) {
	if !isCompressed(reads, contentEncoding) {
		return reads, nil
	}
	packed := timed.Playback(reads)
	decoded, err := coding.Decode(packed, contentEncoding)
	var plain []timed.Read
	buffer := make([]byte, 32<<10)
	for err == nil {
		var n int
		n, err = decoded.Read(buffer)
		r.Totals.expanded += n
		if r.Totals.expanded > limit.BodyBytes {
			r.Sink.Fail(fmt.Errorf("its bodies expand past the limit of %d MiB", limit.BodyBytes>>20))
			return nil, nil
		}
		if n > 0 {
			read := packed.Last()
			read.Data = bytes.Clone(buffer[:n])
			plain = append(plain, read)
		}
	}
	if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
		return plain, nil
	}
	return plain, err
}
