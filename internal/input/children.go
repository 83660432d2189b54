package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/route"
)

// This file keeps a reader for each request that a log names, so that the lines of concurrent requests do not mix,
// and gives them the pieces of text that the log has quoted.

// children are the readers below one: for the lines that name a request, and for text in quotes or records.
type children struct {
	byName map[string]*lineReader
	// latest is the one that was last asked for, which spares most lines a search.
	latest     *lineReader
	latestName string
	sweepAt    int // the number at which idle ones are dropped
}

func (c *children) any() bool { return len(c.byName) > 0 }

func (c *children) find(name string) *lineReader {
	if c.latest == nil || c.latestName != name {
		c.latest = c.byName[name]
		c.latestName = name
	}
	return c.latest
}

// child returns the reader of a name, or nil past the limit of depth. With a key, it has a connection of its own.
func (r *lineReader) child(name, key string) *lineReader {
	c := &r.children
	if found := c.find(name); found != nil {
		return found
	}
	if r.depth == limit.WrapperDepth {
		r.in.hints.limit = fmt.Sprintf("its text is wrapped more deeply than the limit of %d levels", limit.WrapperDepth)
		return nil
	}
	if len(c.byName) >= c.sweepAt {
		c.dropIdle(r.conn)
	}
	conn := r.conn
	if key != "" {
		conn = r.in.connect(new(stream.Exchange), ofPaste, route.Many)
		conn.Request = key
	}
	child := r.in.newLineReader(conn, r.depth+1)
	child.markPasted()
	child.createdAt = r.in.payloads
	c.byName[name] = child
	return child
}

// connectionOf returns the connection of the lines with a key, or the reader's own if there has been none.
func (r *lineReader) connectionOf(key string) *connection {
	if key == "" {
		return r.conn
	}
	return cmp.Or(r.children.find(key), r).conn
}

// dropIdle ends the requests that have nothing open, so that memory does not follow the log.
func (c *children) dropIdle(shared *connection) {
	if c.byName == nil {
		c.byName = map[string]*lineReader{}
	}
	var idle []*lineReader
	for name, child := range c.byName {
		if child.conn != shared && child.isIdle() {
			idle = append(idle, child)
			delete(c.byName, name)
		}
	}
	closeAll(idle, shared)
	c.latest = nil
	c.sweepAt = 2*len(c.byName) + 256
}

func (r *lineReader) isIdle() bool {
	holdsText := r.framer.Pending() || len(r.lines.Partial()) > 0 || r.printed.IsOpen() || r.block != nil
	awaitsReply := r.conn.Next != nil && r.in.payloads-r.createdAt < limit.IdleEvents
	for _, child := range r.children.byName {
		holdsText = holdsText || !child.isIdle()
	}
	return r.conn.Idle() && !holdsText && !awaitsReply
}

func (c *children) close(shared *connection) { closeAll(slices.Collect(maps.Values(c.byName)), shared) }

// closeAll ends readers in the order in which they began, and then their own connections as they fell silent.
func closeAll(readers []*lineReader, shared *connection) {
	slices.SortFunc(readers, func(a, b *lineReader) int { return a.number - b.number })
	for _, reader := range readers {
		reader.close()
	}
	slices.SortStableFunc(readers, func(a, b *lineReader) int { return a.conn.LastActive() - b.conn.LastActive() })
	for _, reader := range readers {
		if reader.conn != shared {
			reader.conn.close()
		}
	}
}

// wants reports whether a piece belongs to a stream: by what it holds, or by following the pieces before it.
func (r *lineReader) wants(piece *log.Piece) bool {
	if piece.Object.Exists() {
		return true
	}
	inner := r.children.find(piece.Key())
	if inner == nil || !inner.joiner.Follows(piece) {
		return piece.HoldsStream() || (piece.IsRaw && (inner == nil || !inner.conn.MidStream()))
	}
	text := piece.Text
	isOpen := piece.IsRaw || inner.joiner.IsMidLine() || inner.printed.IsOpen()
	isNext := inner.conn.Understood() && (frame.HasPrefix(text, `data: {"`) || frame.HasPrefix(text, `{"`))
	if isOpen || isNext || frame.IsDone(text) || inner.conn.isDamagedDialectLine(text) {
		return true
	}
	return chunk.IsWholeIn(text) || piece.HoldsStream() || piece.MayBeKeepAlive()
}

// nextReads returns the quoted values of a line if they go on with a body that is logged read by read, or else nil.
// A read may begin inside a chunk's text, so it is known only by where it stands, and never by what it holds.
func (r *lineReader) nextReads(line []byte) []log.Piece {
	if !r.hasQuotedReads {
		return nil
	}
	pieces := r.quoted.MatchKnown(line, r.outer)
	if len(pieces) == 0 || !r.goesOnMidLine(&pieces[0]) {
		return nil
	}
	return pieces
}

func (r *lineReader) goesOnMidLine(piece *log.Piece) bool {
	inner := r.children.find(piece.Key())
	return inner != nil && inner.joiner.Follows(piece) && inner.joiner.IsMidLine()
}

func (r *lineReader) wantsFirst(pieces []log.Piece) bool {
	return len(pieces) > 0 && r.wants(&pieces[0])
}

// carryAll reads the quoted values of a line.
func (r *lineReader) carryAll(pieces []log.Piece, l *frame.Line) {
	r.quoted.Learn(&pieces[0])
	for i := range pieces {
		if i == 0 || r.wants(&pieces[i]) {
			r.carry(&pieces[i], l.Origin())
		}
	}
	r.hasQuotedReads = r.hasQuotedReads || r.goesOnMidLine(&pieces[0])
}

// carry adds a piece to the text that it belongs to.
func (r *lineReader) carry(piece *log.Piece, from frame.Origin) {
	r.markPasted()
	from.At = cmp.Or(piece.At, from.At)
	key := piece.Key()
	name := key
	if key == r.conn.Request {
		key = ""
	}
	inner := r.child(name, key)
	if inner != nil && inner == r.open { // What a line with no quotes left open does not go on inside them.
		inner.framer.Flush()
		r.open = nil
	}
	switch {
	case inner == nil:
		r.conn.addFault(frame.PastLimit.At(from.Position, "this line was not read: "+r.in.hints.limit))
	case !piece.Object.Exists():
		inner.joiner.Begin(piece)
		inner.setOuter(&piece.Context)
		payloads := r.in.payloads
		inner.joiner.Write(piece, from, inner.printed.IsOpen())
		if r.in.payloads > payloads {
			inner.joiner.Prove()
		}
	case chunk.Is(piece.Object) || chunk.IsError(piece.Object):
		inner.lines.Flush()
		inner.setOuter(&piece.Context)
		inner.lines.Write(piece.Object.Raw(), from)
		inner.lines.Flush()
	default:
		inner.setOuter(&piece.Context)
		inner.readRequest(piece.Object.Raw(), piece.URL, from.Line)
	}
}
