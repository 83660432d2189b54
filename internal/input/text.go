package input

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// A text is a run of lines: the user's file, or what is wrapped inside it.
//
// A line goes through three steps. [text.line] removes what curl wrote into it, [text.cleanLine]
// reads HTTP heads and chunked framing, and [text.sort] decides who reads what is left.
type text struct {
	in     *Input
	link   *link
	depth  int
	isBody bool // nothing in it is unwrapped
	begun  bool // a line of the body has been seen
	binary binaryBody
	lines  frame.Splitter
	framer frame.Framer

	special    container // takes every line, once it has begun
	curl       curlNoise
	transcript transcript
	chunks     *chunked
	refusal    *refusal
	recording  *recording
	retyping   retyping
	printed    *printedObject // one that goes on in the next line
	codeSize   int            // of what stood before the colon in the latest line of a dialect's own format
	parts      partState
	echoes     echoFilter
	log        logState
}

// A container is a form that takes over the rest of a text.
type container interface {
	line(*frame.Line)
	close()
}

func (in *Input) newText(to *link, depth int) *text {
	t := &text{in: in, link: to, depth: depth}
	t.lines.Emit = t.line
	t.lines.EmitBlock = t.block
	t.framer.Emit = t.frame
	t.framer.Parser = &in.parsers[depth]
	t.framer.Strict = in.router.Plain
	t.framer.KeepWire = in.options.KeepWire
	if in.router.Observer.Event == nil { // An observer of events needs each one's JSON.
		t.framer.Repeat = t.repeat
	}
	return t
}

func (in *Input) newBody(x *stream.Exchange, evidence stream.Evidence, scope route.Scope, depth int) *text {
	in.noteExchange(x)
	t := in.newText(&link{conn: in.router.Connect(x, evidence, scope)}, min(depth, limit.WrapperDepth))
	t.isBody = true
	t.lines.Emit = t.bodyLine
	t.lines.EmitBlock = nil
	t.framer.Verbatim = true
	if x.Status >= 300 {
		t.refusal = new(refusal)
	}
	return t
}

// repeat offers a payload that has not been parsed to the stream whose latest event it may repeat.
func (t *text) repeat(f *frame.Frame) bool {
	if t.recording != nil || t.echoes.mayDrop() || t.hasFragment() || !t.link.conn.RepeatFrame(f) {
		return false
	}
	t.remember(f)
	t.in.taken++
	return true
}

// hideKeys removes the request's credentials from a line of its response,
// so that nothing later can quote them, whole or in part.
func (t *text) hideKeys(l *frame.Line) {
	x := t.link.conn.Exchange
	cleaned := redact.Line(x, l.Text, dialect.Protocols)
	if cleaned != nil {
		l.Replace(cleaned)
		redact.NoteEcho(x, l.Line)
	}
}

func (t *text) bodyLine(l *frame.Line) {
	t.begun = true
	t.hideKeys(l)
	if t.refusal != nil {
		t.refusal.add(l)
		return
	}
	t.noteUnread(l)
	if isPlainSSE(l.Text) || t.framer.Strict || !t.dialectLine(l, 0) {
		t.framer.Line(l)
	}
}

func (t *text) line(l *frame.Line) {
	switch {
	case t.in.err != nil:
	case t.curl.active || l.End == "\r":
		t.filterCurl(l)
	case t.isInPlainBody() && isPlainSSE(l.Text): // The steps below would bring it to the framer too.
		t.hideKeys(l)
		t.framer.Line(l)
	case t.isInPlainLog() && t.familiarLine(l):
	default:
		t.cleanLine(l)
	}
}

// block gives the framer an event of a clean body in one step, and reports whether it took it.
func (t *text) block(l *frame.Line) bool {
	hasSecrets := len(redact.SecretsOf(t.link.conn.Exchange)) > 0
	isClean := t.in.err == nil && !t.curl.active && !t.framer.Loose && !hasSecrets
	return isClean && t.isInPlainBody() && t.framer.Block(l)
}

// isInPlainBody reports whether no form has a claim on the next line.
func (t *text) isInPlainBody() bool {
	isTaken := t.special != nil || t.chunks != nil || t.refusal != nil || t.printed != nil
	return t.begun && !isTaken && t.transcript.state == outside
}

// isInPlainLog reports whether the text is a log in which each payload has had a line to itself.
func (t *text) isInPlainLog() bool {
	hasSecrets := len(redact.SecretsOf(t.link.conn.Exchange)) > 0
	return t.framer.Loose && t.isInPlainBody() && t.log.open == nil && t.recording == nil && !hasSecrets
}

func isPlainSSE(line []byte) bool {
	if len(line) == 0 {
		return true
	}
	isEvent := startsWith(line, "event: ") || (startsWith(line, `data: {"`) && line[len(line)-1] == '}')
	return isEvent && bytes.IndexByte(line, escape) < 0
}

// startsWith is bytes.HasPrefix for a constant, which the compiler compares without a call.
func startsWith(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

func (t *text) cleanLine(l *frame.Line) {
	if t.special != nil {
		t.special.line(l)
		return
	}
	if !t.begun && t.depth == 0 && t.beginForeign(l) {
		return
	}
	t.dropColour(l)
	if t.mayBeHTTP(l.Text) && t.transcriptLine(l) {
		return
	}
	if !t.begun && len(l.Text) > 0 {
		t.begun = true
		if isChunkSize(l.Text) {
			t.chunks = newChunked(t.sort)
		}
	}
	if t.chunks == nil {
		t.sort(l)
		return
	}
	ended := t.chunks.line(l)
	if ended {
		t.chunks = nil
		t.begun = false
	}
}

// mayBeHTTP reports whether a line may be part of an HTTP head, or curl's own. The rest of a wrapped line is not.
func (t *text) mayBeHTTP(line []byte) bool {
	switch {
	case t.transcript.state != outside:
		return true
	case len(line) == 0 || line[0] == 'd' || line[0] == 'e' || startsWith(line, `{"`):
		return false
	}
	return t.curl.verbose || !t.expectsRow()
}

func (t *text) expectsRow() bool {
	if t.printed != nil {
		return t.printed.isInString()
	}
	return t.framer.ExpectsRow() || (t.log.open != nil && t.log.open.framer.ExpectsRow())
}

// sort sends a line to the framer as it is, or looks for a stream inside it.
func (t *text) sort(l *frame.Line) {
	t.hideKeys(l)
	if t.refusal != nil && t.refusalTakes(l) {
		return
	}
	t.undoRetyping(l)
	if t.continuePrinted(l) || t.continueBehindMargin(l) {
		return
	}
	line := l.Text
	switch {
	case len(line) == 0:
		t.framer.Line(l)
	case t.beginPrintedAfterBrace(l, &t.framer):
	case t.framer.Continues(line):
		t.framer.Line(l)
	case startsWith(line, "data:"):
		t.dataLine(l)
	case isField(line):
		t.framer.Line(l)
	case beginsJSON(line):
		t.jsonLine(l)
	case t.beginYAML(l):
	default:
		t.logLine(l)
	}
}

// jsonLine reads a line that begins with an object, which may be one from the middle of a chunk.
func (t *text) jsonLine(l *frame.Line) {
	whole := frame.Line{Position: l.Position, Text: l.Text}
	taken := t.in.taken
	t.framer.Line(l)
	if t.in.taken == taken && !t.framer.Pending() {
		t.passOver(&whole, "")
	}
}

func (t *text) dataLine(l *frame.Line) {
	value := l.Text[len("data:"):]
	isPayload := len(value) == 0 || beginsPayload(value)
	if t.printedLine(l) {
		return
	}
	if t.framer.Loose {
		isProse := !isPayload && !t.framer.Pending() && !t.link.conn.MidStream()
		if isProse {
			t.passOver(l, "")
		}
		if isProse || t.escapedLine(l, firstObject(l.Text)) {
			return
		}
	}
	if l.Text[len(l.Text)-1] != '}' && t.cutCurlError(l) {
		return
	}
	t.framer.Line(l)
}

func beginsPayload(value []byte) bool {
	value = bytes.TrimLeft(value, " ")
	return startsWith(value, "{") || frame.IsDone(value) || frame.PayloadAfterField(value) > 0
}

// isField reports whether a line is blank, a comment, or an SSE field other than data.
func isField(line []byte) bool {
	if len(line) == 0 {
		return true
	}
	switch line[0] {
	case ':':
		return true
	case 'e':
		return startsWith(line, "event:") || startsWith(line, "error: {") || startsWith(line, "error:{")
	case 'i', 'r':
		return startsWith(line, "id:") || startsWith(line, "retry:")
	}
	return line[0] <= ' ' && len(bytes.TrimSpace(line)) == 0
}

func beginsJSON(line []byte) bool {
	if startsWith(line, `{"`) {
		return true
	}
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
	t.noteUnread(l)
	if marksGap(l.Text) {
		t.framer.Flush()
		t.pasted()
		t.keyedText(requestKey(l.Text)).link.keep(newGap(l))
	}
	isInDialectLines := t.codeSize > 0 && !t.framer.Loose && t.link.conn.MidStream()
	switch {
	case t.insideCleanStream():
		t.framer.Line(l)
	case isInDialectLines && bytes.HasSuffix(l.Text, []byte(`"`)):
		t.unread(l)
	default:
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
	t.in.noteExchange(x)
	evidence := t.link.conn.Evidence
	t.link.conn.Close()
	t.link.conn = t.in.router.Connect(x, evidence, scope)
}

func (t *text) endResponse() {
	if t.chunks != nil {
		t.chunks.close()
	}
	t.endPrinted()
	t.framer.Close()
	t.endRefusal()
	t.chunks = nil
	t.begun = false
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
