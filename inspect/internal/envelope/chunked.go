package envelope

import (
	"strconv"

	"github.com/ssescope/ssescope/internal/frame"
)

// chunked removes HTTP/1.1's chunk framing, which curl --raw leaves in. It goes
// by lines, and uses the sizes only to tell a size from text, so it survives an
// editor that has changed the line ends.
type chunked struct {
	body     frame.Splitter
	declared int
	consumed int
	ending   string // of the last line: the chunk's own if a size comes next, otherwise the body's
	origin   frame.Origin
}

func newChunked(emit func(*frame.Line)) *chunked {
	return &chunked{body: frame.Splitter{Emit: emit}, declared: -1}
}

func chunkSize(line []byte) (int, bool) {
	if len(line) == 0 || len(line) > 8 {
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
	if size, ok := chunkSize(l.Text); ok && c.consumed > c.declared {
		if c.declared, c.consumed, c.ending = size, 0, ""; size == 0 {
			c.close()
		}
		return size == 0
	}
	c.body.Write([]byte(c.ending), c.origin)
	c.origin, c.ending = l.Origin(), l.End
	c.consumed += len(l.Text) + len(l.End)
	c.body.Write(l.Text, c.origin)
	return false
}

func (c *chunked) close() { c.body.Flush() }
