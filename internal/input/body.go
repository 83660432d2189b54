package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/route"
)

// A read is some bytes of a body, with where and when they were found.
type read struct {
	data []byte
	from frame.Origin
}

// A body is a recorded response body, being read.
type body struct {
	text *text

	// held is the reads so far, until they show that the body is not compressed. A compressed one is held to its end.
	held      []read
	heldBytes int
	isPlain   bool

	start []byte // enough of the text to say what it is, if it is no reply
}

// sniffedBytes is how much of a body shows whether it is compressed.
const sniffedBytes = 64

func (in *Input) openBody(x *stream.Exchange, evidence stream.Evidence, depth int) *body {
	return &body{text: in.newBody(x, evidence, route.Exact, depth)}
}

func (b *body) contentEncoding() string {
	return b.text.link.conn.Exchange.Header["content-encoding"]
}

// write takes the next bytes, as they were recorded.
func (b *body) write(data []byte, from frame.Origin) {
	if len(data) == 0 {
		return
	}
	if b.isPlain {
		b.pass(read{data, from})
		return
	}
	wasUndecided := b.heldBytes < sniffedBytes
	b.held = append(b.held, read{bytes.Clone(data), from})
	b.heldBytes += len(data)
	if wasUndecided && b.heldBytes >= sniffedBytes && !isCompressed(b.held, b.contentEncoding()) {
		b.isPlain = true
		b.flush()
	}
}

// flush passes on the reads that are held.
func (b *body) flush() {
	held := b.held
	b.held = nil
	b.writePlain(b.text.in.decompress(held, b.contentEncoding()))
}

// writePlain takes reads that are not compressed, and the reason why there are no more, if there is one.
func (b *body) writePlain(reads []read, damage error) {
	for _, r := range reads {
		b.pass(r)
	}
	if damage == nil {
		return
	}
	conn := b.text.link.conn
	problem := "its content coding cannot be undone: " + damage.Error()
	if len(reads) == 0 {
		conn.ExpectReply(problem)
		return
	}
	b.text.lines.Flush()
	b.note(assemble.Unread.At(reads[len(reads)-1].from.Position, "the body is damaged, as "+problem))
}

// note reports a fault that belongs to no event.
func (b *body) note(fault stream.Finding) { b.text.framer.Note(fault) }

func (b *body) pass(r read) {
	const enough = 4 << 10
	room := enough - len(b.start)
	b.start = append(b.start, r.data[:min(len(r.data), room)]...)
	b.text.writeBytes(r.data, r.from)
}

func (b *body) close() {
	b.flush()
	b.text.close()
	conn := b.text.link.conn
	if conn.Idle() {
		conn.ExpectReply(describeBody(b.start, conn.Exchange))
	}
	conn.Close()
}

// isCompressed reports whether a body still has a content coding. Recorders often undo it and keep the header.
func isCompressed(reads []read, contentEncoding string) bool {
	var start []byte
	for _, r := range reads {
		start = append(start, r.data[:min(len(r.data), sniffedBytes)]...)
		if len(start) >= sniffedBytes {
			break
		}
	}
	return coding.HasMagic(start) || (coding.Named(contentEncoding) && !beginsAsText(start))
}

// beginsAsText reports whether data begins with UTF-8 that has no control character but white space.
func beginsAsText(data []byte) bool {
	for rest := data[:min(len(data), sniffedBytes)]; utf8.FullRune(rest); {
		char, size := utf8.DecodeRune(rest)
		isControl := char < ' ' && char != '\t' && char != '\r' && char != '\n'
		if isControl || (char == utf8.RuneError && size == 1) {
			return false
		}
		rest = rest[size:]
	}
	return true
}

// decompress undoes a body's content coding, if it has one. What each read yields keeps its place and time.
// A body that only stops early is no error here, as it is reported as a cut stream.
func (in *Input) decompress(reads []read, contentEncoding string) ([]read, error) {
	if !isCompressed(reads, contentEncoding) {
		return reads, nil
	}
	packed := &readQueue{reads: slices.Clone(reads)}
	decoded, err := coding.Decode(packed, contentEncoding)
	var plain []read
	buffer := make([]byte, 32<<10)
	for err == nil {
		var n int
		n, err = decoded.Read(buffer)
		in.containers.expanded += n
		if in.containers.expanded > limit.BodyBytes {
			in.fail(fmt.Errorf("its bodies expand past the limit of %d MiB", limit.BodyBytes>>20))
			return nil, nil
		}
		if n > 0 {
			plain = append(plain, read{bytes.Clone(buffer[:n]), packed.latest})
		}
	}
	if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
		return plain, nil
	}
	return plain, err
}

// A readQueue gives its reads one at a time, and remembers where the latest came from.
type readQueue struct {
	reads  []read
	latest frame.Origin
}

func (q *readQueue) Read(buffer []byte) (int, error) {
	if len(q.reads) == 0 {
		return 0, io.EOF
	}
	next := &q.reads[0]
	n := copy(buffer, next.data)
	q.latest = next.from
	next.data = next.data[n:]
	if len(next.data) == 0 {
		q.reads = q.reads[1:]
	}
	return n, nil
}

func joinReads(reads []read) []byte {
	if len(reads) == 1 {
		return reads[0].data
	}
	var data []byte
	for _, r := range reads {
		data = append(data, r.data...)
	}
	return data
}

// shareOneLine reports whether the file has all of a body on one line.
func shareOneLine(reads []read) bool {
	return len(reads) > 0 && reads[0].from.Line == reads[len(reads)-1].from.Line
}
