package envelope

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/ssescope/ssescope/inspect/internal/route"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd"

// Decompress undoes gzip or zstd, if r begins as one of them does.
func Decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	switch start, err := buffered.Peek(len(zstdMagic)); {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		return gzip.NewReader(buffered)
	case string(start) == zstdMagic:
		return zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	case err != nil && err != io.EOF:
		return buffered, err
	}
	return buffered, nil
}

// A body is a response body inside a container. A compressed one is held until its end.
type body struct {
	text  *text
	begun bool
	held  []heldRead
	at    frame.Origin // of the held read that is being decompressed
}

type heldRead struct {
	data []byte
	from frame.Origin
}

func (in *Input) openBody(x *stream.Exchange, evidence stream.Evidence, depth int) *body {
	in.hints.exchanges++
	return &body{text: in.newBody(x, evidence, route.Exact, depth)}
}

func (b *body) write(data []byte, from frame.Origin) {
	if len(data) == 0 {
		return
	}
	if len(b.held) > 0 || !b.begun && (data[0] == gzipMagic[0] || bytes.HasPrefix(data, []byte(zstdMagic))) {
		b.held = append(b.held, heldRead{bytes.Clone(data), from})
	} else {
		b.text.lines.Write(data, from)
	}
	b.begun = true
}

// Read gives the held reads one at a time, so that what each yields keeps its time.
func (b *body) Read(p []byte) (int, error) {
	if len(b.held) == 0 {
		return 0, io.EOF
	}
	next := &b.held[0]
	n := copy(p, next.data)
	if b.at, next.data = next.from, next.data[n:]; len(next.data) == 0 {
		b.held = b.held[1:]
	}
	return n, nil
}

func (b *body) close() {
	if len(b.held) > 0 {
		b.expand()
	}
	b.text.close()
	b.text.link.conn.Close()
}

// expand reads as much as can be decompressed. A body that stops early is reported as a cut stream.
func (b *body) expand() {
	plain, err := Decompress(b)
	for buffer := make([]byte, 32<<10); err == nil; {
		var n int
		if n, err = plain.Read(buffer); !b.text.in.spend(n) {
			return
		}
		b.text.lines.Write(buffer[:n], b.at)
	}
}

// spend counts bytes against what a container may expand to.
func (in *Input) spend(n int) bool {
	if in.expanded += n; in.expanded > limit.BodyBytes {
		in.fail(fmt.Errorf("its bodies expand past the limit of %d MiB", limit.BodyBytes>>20))
	}
	return in.err == nil
}
