package envelope

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/internal/route"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

// A text is a run of lines: the user's file, or what is wrapped inside it.
// A line goes through the curl filter, the transcript and chunked framing, and is then sorted.
type text struct {
	in     *Input
	link   *link
	depth  int
	isBody bool // nothing in it is unwrapped
	binary binaryBody
	lines  frame.Splitter
	framer frame.Framer

	special    container // takes every line, once it has begun
	curl       curlNoise
	transcript transcript
	chunks     *chunked
	refusal    *refusal
	recording  *recording
	log        logState
	begun      bool // a line of the body has been seen
}

// A container is a form that takes over the rest of a text.
type container interface {
	line(*frame.Line)
	close()
}

func (in *Input) newText(to *link, depth int) *text {
	t := &text{in: in, link: to, depth: depth}
	t.lines.Emit = t.line
	t.framer = frame.Framer{Emit: t.frame, Parser: &in.parsers[depth], Strict: in.router.Plain, KeepWire: in.options.KeepWire}
	if in.router.Observer.Event == nil { // an observer of events needs each one's JSON
		t.framer.Repeat = t.repeat
	}
	return t
}

func (in *Input) newBody(x *stream.Exchange, evidence stream.Evidence, scope route.Scope, depth int) *text {
	t := in.newText(&link{in.router.Connect(x, evidence, scope)}, min(depth, limit.WrapperDepth))
	t.isBody, t.lines.Emit = true, t.bodyLine
	t.framer.Verbatim = true
	if x.Status >= 300 {
		t.refusal = new(refusal)
	}
	return t
}

func (t *text) repeat(f *frame.Frame) bool {
	if t.recording != nil || !t.link.conn.Repeat(&f.Event) {
		return false
	}
	t.in.taken++
	return true
}

// hideKeys removes the request's credentials from a line of its response, so that nothing later can quote them, whole or in part.
func (t *text) hideKeys(l *frame.Line) {
	if secrets := redact.Secrets(t.link.conn.Exchange.Secrets); len(secrets) > 0 && secrets.In(l.Text) {
		l.Text, l.Pinned = []byte(secrets.Known(string(l.Text))), true
	}
}

func (t *text) bodyLine(l *frame.Line) {
	t.begun = true
	t.hideKeys(l)
	if t.refusal != nil {
		t.refusal.add(l)
		return
	}
	if t.in.taken == 0 {
		t.in.hints.see(l)
	}
	t.framer.Line(l)
}

func (t *text) line(l *frame.Line) {
	switch {
	case t.in.err != nil:
	case t.curl.active || l.End == "\r":
		t.filterCurl(l)
	case t.begun && t.special == nil && t.chunks == nil && t.refusal == nil && t.transcript.state == outside && isPlainSSE(l.Text):
		t.hideKeys(l)
		t.framer.Line(l) // where the long way round would bring it too
	default:
		t.cleanLine(l)
	}
}

func isPlainSSE(line []byte) bool {
	return len(line) == 0 || len(line) > 8 && (string(line[:8]) == `data: {"` && line[len(line)-1] == '}' || string(line[:7]) == "event: ")
}

func (t *text) cleanLine(l *frame.Line) {
	if t.special != nil {
		t.special.line(l)
		return
	}
	if (t.transcript.state != outside || len(l.Text) > 0 && l.Text[0] != 'd' && l.Text[0] != 'e') && t.transcriptLine(l) {
		return
	}
	if !t.begun && len(l.Text) > 0 {
		if t.begun = true; isChunkSize(l.Text) {
			t.chunks = newChunked(t.sort)
		}
	}
	if t.chunks == nil {
		t.sort(l)
	} else if ended := t.chunks.line(l); ended {
		t.chunks, t.begun = nil, false
	}
}

// sort sends a line to the framer as it is, or looks for a stream inside it.
func (t *text) sort(l *frame.Line) {
	t.hideKeys(l)
	line := l.Text
	switch {
	case t.refusal != nil && t.refusalTakes(l):
	case len(line) == 0:
		t.framer.Line(l)
	case (line[0] == noBreakSpace[0] || len(line) > 5 && line[5] == noBreakSpace[0]) && plainSpaces(l):
		t.pasted()
		t.sort(l)
	case len(line) >= 5 && string(line[:5]) == "data:":
		t.dataLine(l)
	case t.framer.Pending() && t.framer.Continues(line):
		t.framer.Line(l)
	case isField(line) || beginsJSON(line):
		t.framer.Line(l)
	case t.beginYAML(l):
	default:
		t.logLine(l)
	}
}

const noBreakSpace = "\u00a0"

// plainSpaces undoes the no-break spaces that a web page puts before a payload, and reports whether there were any.
func plainSpaces(l *frame.Line) bool {
	rest := bytes.TrimLeft(bytes.TrimPrefix(l.Text, []byte("data:")), " "+noBreakSpace)
	lead := l.Text[:len(l.Text)-len(rest)]
	if !bytes.Contains(lead, []byte(noBreakSpace)) {
		return false
	}
	l.Text, l.Pinned = append(bytes.ReplaceAll(lead, []byte(noBreakSpace), []byte{' '}), rest...), true
	return true
}

func (t *text) dataLine(l *frame.Line) {
	if t.framer.Loose && !t.framer.Pending() && !t.link.conn.MidStream() && len(l.Text) > 5 && !beginsPayload(l.Text[5:]) {
		return // prose, or code
	}
	if t.framer.Loose && t.escapedLine(l, firstObject(l.Text)) {
		return
	}
	if last := l.Text[len(l.Text)-1]; last != '}' && t.cutCurlError(l) {
		return
	}
	t.framer.Line(l)
}

func beginsPayload(value []byte) bool {
	value = bytes.TrimLeft(value, " ")
	return len(value) > 0 && value[0] == '{' || stream.IsDone(value) || frame.PayloadAfterField(value) > 0
}

func isField(line []byte) bool {
	if len(line) == 0 {
		return true
	}
	switch line[0] {
	case ':':
		return true
	case 'e':
		return bytes.HasPrefix(line, []byte("event:")) || bytes.HasPrefix(line, []byte("error: {")) || bytes.HasPrefix(line, []byte("error:{"))
	case 'i', 'r':
		return bytes.HasPrefix(line, []byte("id:")) || bytes.HasPrefix(line, []byte("retry:"))
	}
	return line[0] <= ' ' && len(bytes.TrimSpace(line)) == 0
}

func beginsJSON(line []byte) bool {
	if isDigit(line[0]) || !frame.BeginsBare(line) {
		return false
	}
	_, inside, _ := bytes.Cut(line, []byte{'{'})
	inside = bytes.TrimLeft(inside, " \t")
	return len(inside) == 0 || inside[0] == '"'
}

// pasted records that a person or a logger has handled the text.
func (t *text) pasted() {
	t.framer.Loose = true
	t.link.conn.Evidence &= ofPaste
}

// stray takes a line that holds no stream. Inside a clean stream it is the server's; elsewhere it is prose.
func (t *text) stray(l *frame.Line) {
	if t.in.taken == 0 {
		t.in.hints.see(l)
	}
	if t.insideCleanStream() {
		t.framer.Line(l)
	} else {
		t.pasted()
	}
}

func (t *text) insideCleanStream() bool {
	if t.framer.Loose {
		return false
	}
	t.framer.Flush()
	return t.link.conn.MidStream() && t.link.conn.Framed()
}

// reconnect ends the connection, and begins one for the next response.
func (t *text) reconnect(x *stream.Exchange, scope route.Scope) {
	t.endResponse()
	evidence := t.link.conn.Evidence
	t.link.conn.Close()
	t.link.conn = t.in.router.Connect(x, evidence, scope)
}

func (t *text) endResponse() {
	if t.chunks != nil {
		t.chunks.close()
	}
	t.framer.Close()
	t.endRefusal()
	t.chunks, t.begun = nil, false
}

// close ends the text, but not its link, which may be shared.
func (t *text) close() {
	t.closeBytes()
	t.lines.Flush()
	t.releaseCurl()
	if t.special != nil {
		t.special.close()
	}
	t.endResponse()
	t.endRecording()
	t.log.close()
}
