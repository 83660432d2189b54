package transcript

import (
	"strconv"

	"github.com/ssescope/ssescope/internal/frame"
)

// chunked removes HTTP/1.1's chunk framing, which curl --raw leaves in. It goes
// by lines, and uses the sizes only to tell a size from text, so it survives an
// editor that has changed the line ends.
type chunked struct {
	body     frame.Splitter
	declared int // the size of the current chunk
	consumed int // of the current chunk, with the line end that follows it

	// The end of the last line is the chunk's own if a size comes next, and otherwise the body's.
	lineEnd string
	origin  frame.Origin
}

func newChunked(emit func(*frame.Line)) *chunked {
	return &chunked{body: frame.Splitter{Emit: emit}, declared: -1}
}

// chunkSize reads a line that is a number in hex.
func chunkSize(line []byte) (int, bool) {
	const maxDigits = 8
	if len(line) == 0 || len(line) > maxDigits {
		return 0, false
	}
	size, err := strconv.ParseUint(string(line), 16, 31)
	return int(size), err == nil
}

func isChunkSize(line []byte) bool {
	size, ok := chunkSize(line)
	return ok && size > 0
}

// line takes the next line, and reports whether the last chunk has come.
func (c *chunked) line(l *frame.Line) bool {
	size, isSize := chunkSize(l.Text)
	if !isSize || c.consumed <= c.declared {
		c.addText(l)
		return false
	}
	c.declared = size
	c.consumed = 0
	c.lineEnd = ""
	if size > 0 {
		return false
	}
	c.close()
	return true
}

func (c *chunked) addText(l *frame.Line) {
	c.body.Write([]byte(c.lineEnd), c.origin)
	c.origin = l.Origin()
	c.lineEnd = l.End
	c.consumed += len(l.Text) + len(l.End)
	c.body.Write(l.Text, c.origin)
}

func (c *chunked) close() { c.body.Flush() }
