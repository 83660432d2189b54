package input

import (
	"net/http"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/recording"
	"github.com/ssescope/ssescope/internal/input/transcript"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
	"github.com/ssescope/ssescope/internal/timed"
)

// A bodyReader reads the body of one response. Nothing in it is unwrapped.
type bodyReader struct {
	eventReader
	bytes   sniffer
	begun   bool                  // a line has been seen
	failure *transcript.ErrorBody // if the response is an error

	start []byte          // enough of a recorded body to say what it is, if it is no reply
	last  stream.Position // of its latest read
}

func (in *input) newBodyReader(conn *connection, depth int) *bodyReader {
	b := new(bodyReader)
	b.init(in, conn, min(depth, limit.WrapperDepth))
	b.lines.Emit = b.line
	b.lines.EmitBlock = b.event
	b.framer.Emit = b.frame
	b.framer.Verbatim = true
	b.bytes = sniffer{events: &b.eventReader, bodyMayBegin: b.mayBegin, trustsMediaType: true}
	switch status := conn.Exchange.Status; {
	case status == http.StatusSwitchingProtocols: // Each line is a message of a WebSocket.
		conn.Evidence &^= stream.HasFraming | stream.HasExactBytes
	case status >= http.StatusMultipleChoices:
		b.failure = new(transcript.ErrorBody)
	}
	return b
}

// openBody begins to read a recorded response.
func (in *input) openBody(response recording.Response, depth int) *bodyReader {
	evidence := ofFile &^ response.Lacks
	if response.IsExact {
		evidence = ofWire
	}
	b := in.newBodyReader(in.connect(response.Exchange, evidence, route.Exact), depth)
	b.conn.NumberEvents = response.NumberEvents
	b.conn.Lacks = response.Lacks & (stream.HasWireJSON | stream.HasAllEvents)
	b.framer.Loose = response.Lacks.Has(stream.HasFraming)
	if response.IsError {
		b.failure = new(transcript.ErrorBody)
	}
	return b
}

func (b *bodyReader) mayBegin() bool { return !b.begun && b.failure == nil }

// event gives the framer a whole event in one step, and reports whether it took it.
func (b *bodyReader) event(l *frame.Line) bool {
	return b.failure == nil && !b.framer.Strict && len(redact.SecretsOf(b.conn.Exchange)) == 0 && b.framer.Block(l)
}

func (b *bodyReader) line(l *frame.Line) {
	b.begun = true
	if b.failure != nil {
		b.failure.Add(l, b.conn.Exchange)
		return
	}
	b.hideKeys(l)
	b.in.noteUnread(l, &b.context)
	if frame.IsPlainSSE(l.Text) || b.framer.Strict {
		b.framer.Line(l)
		return
	}
	switch data := chunk.LinePayload(l.Text); {
	case data != nil:
		b.readDialectLine(l, data)
	case b.conn.isDamagedDialectLine(l.Text):
		b.conn.suspect(l, nil, log.Style{})
	default:
		b.framer.Line(l)
	}
}

// frame takes what the framer made. Bare JSON that shows no dialect does not begin a reply.
func (b *bodyReader) frame(f *frame.Frame) {
	switch {
	case !f.HasPayload():
		b.addOther(f)
	case f.Form == stream.Data:
		b.deliver(f)
	case f.IsDone():
		if b.conn.Awaiting() {
			b.deliver(f)
		}
	case chunk.Is(f.JSON), chunk.IsError(f.JSON), b.conn.MidStream(), b.in.router.Dialect != nil:
		b.deliver(f)
	case f.Broken:
		remains, isDamaged := chunk.RemainsIn(f.Data, true)
		if chunk.Is(remains.Value) || chunk.Resembling(remains.Value) != nil {
			b.deliver(f)
		} else if isDamaged {
			b.conn.suspect(&frame.Line{Position: f.Position, Text: f.Data}, &remains, log.Style{})
		}
	}
}

func (b *bodyReader) close() {
	b.lines.Flush()
	b.framer.Close()
	if b.failure != nil {
		b.conn.RefuseLogged(b.failure.Failure(b.conn.Exchange), b.framer.Log)
	}
}

// Write, Note, Undecodable and Close serve a recording.

func (b *bodyReader) Write(read timed.Read) {
	const enough = 4 << 10
	if b.conn.Idle() {
		b.start = append(b.start, read.Data[:min(len(read.Data), enough-len(b.start))]...)
	}
	b.last = read.Position
	b.bytes.write(read.Data, frame.Origin{Position: read.Position, At: read.At})
	if b.conn.Exchange.Status == http.StatusSwitchingProtocols { // A read is a message, even if it is broken.
		b.lines.Flush()
		b.framer.Flush()
	}
}

func (b *bodyReader) Note(fault stream.Finding) { b.framer.Note(fault) }

func (b *bodyReader) Undecodable(err error) {
	problem := "its content coding cannot be undone: " + err.Error()
	if len(b.start) == 0 {
		b.conn.ExpectReply(problem)
		return
	}
	b.lines.Flush()
	b.Note(assemble.Unread.At(b.last, "the body is damaged, as "+problem))
}

func (b *bodyReader) Close() {
	b.bytes.close()
	b.close()
	if b.conn.Idle() {
		b.conn.ExpectReply(transcript.Describe(b.start, b.conn.Exchange))
	}
	b.conn.close()
}
