// Package transcript reads HTTP as a terminal shows it: a curl command, the heads that curl -i and -v and HTTPie
// print, chunked framing, curl's meter and errors, and its traces.
package transcript

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// A Sink takes what a transcript holds.
type Sink interface {
	// Line takes a line that is neither HTTP's nor curl's.
	Line(*frame.Line)
	// IsMidStream reports whether the next line can only be a stream's, or a log's: a payload has been wrapped, or
	// a stream is running whose lines a logger wrote.
	IsMidStream() bool
	Connection() *route.Connection
	// EndBody ends the event that has begun.
	EndBody()
	// Reconnect ends the connection, and begins one for the next response.
	Reconnect(*stream.Exchange, route.Scope)
	// Request takes a request, which then waits for its reply as the connection's Next.
	Request(*stream.Exchange)
	Refuse(stream.Error)
	// LoseFraming says that blank lines no longer mean anything.
	LoseFraming()
}

// A Reader takes HTTP's and curl's own lines out of a text, and passes on the rest.
type Reader struct {
	Sink Sink
	// CurlError is the latest error that curl printed.
	CurlError string

	noise  noise
	state  headState
	marker string           // what curl -v puts before each line of this head
	head   *stream.Exchange // whose fields are being read

	redirected *stream.Exchange // a request that has had a response, and waits for the final one
	begun      bool             // a line of the body has been seen
	chunks     *chunked
	failure    *ErrorBody
}

type headState uint8

const (
	outside headState = iota
	inRequest
	inResponse
)

// maxHeaderLine is how much of a header line is read.
const maxHeaderLine = 16 << 10

// IsPassive reports whether the reader would pass on a line of SSE as it is.
func (r *Reader) IsPassive() bool {
	return r.begun && !r.noise.active && r.state == outside && r.chunks == nil && r.failure == nil
}

// BodyMayBegin reports whether the next byte may be the first of a reply.
func (r *Reader) BodyMayBegin() bool { return !r.begun && r.failure == nil }

// Line takes the next line.
func (r *Reader) Line(l *frame.Line) {
	if r.noise.active || l.End == "\r" {
		r.filterNoise(l)
	} else {
		r.cleanLine(l)
	}
}

// cleanLine takes a line that has none of curl's noise in it.
func (r *Reader) cleanLine(l *frame.Line) {
	line := withoutTraceTime(l.Text)
	if r.state != outside {
		wasOfHead := r.headerLine(line)
		if wasOfHead {
			return
		}
	}
	marker, start := cutMarker(line)
	switch {
	case !r.mayBeHTTP(line):
		r.bodyLine(l)
	case isCurlInfo(line):
	case frame.HasPrefix(line, curlErrorStart) && r.errorStart(line) == 0:
		r.curlFailed(l)
	case statusOf(start) > 0:
		r.beginResponse(start, l.Line)
		r.setMarker(marker)
	case isRequestLine(start):
		r.beginRequest(start, l.Line)
		r.setMarker(marker)
	default:
		r.bodyLine(l)
	}
}

// mayBeHTTP reports whether a line may begin an HTTP head, or be curl's own.
func (r *Reader) mayBeHTTP(line []byte) bool {
	isUsual := len(line) == 0 || line[0] == 'd' || line[0] == 'e' || chunk.IsDigit(line[0]) || frame.HasPrefix(line, `{"`)
	return !isUsual && (r.noise.verbose || !r.Sink.IsMidStream())
}

func cutMarker(line []byte) (marker string, rest []byte) {
	if frame.HasPrefix(line, "<") || frame.HasPrefix(line, ">") {
		return string(line[:1]), bytes.TrimPrefix(line[1:], []byte(" "))
	}
	return "", line
}

func (r *Reader) setMarker(marker string) {
	r.marker = marker
	if marker != "" {
		r.noise.verbose = true
		r.noise.active = true
	}
}

func (r *Reader) bodyLine(l *frame.Line) {
	if at := gluedStatusLine(l.Text); at > 0 {
		head := *l
		head.Skip(at)
		l.Text = l.Text[:at]
		r.Sink.Line(l)
		r.cleanLine(&head)
		return
	}
	if !r.begun && len(l.Text) > 0 {
		r.begun = true
		if isChunkSize(l.Text) {
			r.chunks = newChunked(r.payloadLine)
		}
	}
	if r.chunks == nil {
		r.payloadLine(l)
		return
	}
	ended := r.chunks.line(l)
	if ended {
		r.chunks = nil
		r.begun = false
	}
}

// gluedStatusLine returns where a status line begins that follows a request's body with no line end, or -1.
// HTTP as it is on the wire has none there.
func gluedStatusLine(line []byte) int {
	const maxStatusLine = 64
	from := max(0, len(line)-maxStatusLine)
	at := bytes.Index(line[from:], []byte("}HTTP/"))
	if at < 0 || statusOf(line[from+at+1:]) == 0 || bytes.ContainsAny(line[from+at+1:], `"}`) {
		return -1
	}
	return from + at + 1
}

// payloadLine takes a line of a body that has no chunked framing in it.
func (r *Reader) payloadLine(l *frame.Line) {
	if r.failure != nil && (r.failure.endsBefore(l.Text) || r.head.Header["content-length"] == "0") {
		r.endFailure()
	}
	errorAt := -1
	if frame.HasPrefix(l.Text, "data:") && l.Text[len(l.Text)-1] != '}' {
		errorAt = r.errorStart(l.Text)
	}
	switch {
	case r.failure != nil:
		r.failure.Add(l, r.Sink.Connection().Exchange)
	case errorAt > 0: // It follows half a payload.
		message := *l
		message.Skip(errorAt)
		l.Text = l.Text[:errorAt]
		r.Sink.Line(l)
		r.curlFailed(&message)
	default:
		r.Sink.Line(l)
	}
}

// beginRequest reads a line such as "POST /v1/chat/completions HTTP/1.1".
func (r *Reader) beginRequest(line []byte, number int) {
	r.endBody()
	conn := r.Sink.Connection()
	x := new(stream.Exchange)
	// curl -v prints no body, so that of the command above it, or of the request before a redirect, stays.
	if conn.Next != nil && (conn.Next == r.redirected || conn.Next != r.head) {
		*x = *conn.Next
		x.RequestHeader = nil
		conn.Next = nil
	}
	setRequestLine(x, line)
	x.RequestLine = cmp.Or(x.RequestLine, number)
	r.Sink.Request(x)
	r.head = x
	r.state = inRequest
}

// AwaitsBody reports whether the head of a request has been read, and no body.
func (r *Reader) AwaitsBody() bool {
	return r.head != nil && r.head == r.Sink.Connection().Next && len(r.head.RequestBody) == 0
}

func (r *Reader) beginResponse(statusLine []byte, number int) {
	r.endBody()
	conn := r.Sink.Connection()
	request := conn.Next
	conn.Next = nil
	x := new(stream.Exchange)
	if request != nil {
		*x = *request
	}
	x.Status = statusOf(statusLine)
	x.HeadLine = number
	x.Header = stream.Header{}
	r.Sink.Reconnect(x, route.UntilEnd)
	r.head = x
	r.state = inResponse

	r.redirected = nil
	if !isFinalResponse(x.Status, statusLine) {
		r.redirected = cmp.Or(request, new(stream.Exchange))
		r.Sink.Connection().Next = request
	}
	if x.Status >= http.StatusBadRequest {
		r.failure = &ErrorBody{reason: reasonOf(statusLine)}
	}
}

// isFinalResponse reports whether no other response to the same request will follow,
// as one does after 100 Continue, a redirect, or a proxy's answer to CONNECT.
func isFinalResponse(status int, statusLine []byte) bool {
	opensTunnel := bytes.Contains(bytes.ToLower(statusLine), []byte("connection established"))
	return status >= http.StatusOK && status/100 != 3 && !opensTunnel
}

// headerLine reads a field of the open head, and reports whether the line belonged to the head.
func (r *Reader) headerLine(line []byte) bool {
	if r.marker != "" && isCurlInfo(line) {
		return true
	}
	line, isMarked := bytes.CutPrefix(line, []byte(r.marker))
	name, value, isField := headerField(line)
	switch {
	case !isMarked || !isField:
		r.endHead()
		return isMarked && len(bytes.TrimSpace(line)) == 0
	case r.state == inResponse:
		redact.SecretsOf(r.head).Add(r.head.Header, name, value)
	default:
		addRequestHeader(r.head, name, value)
	}
	return true
}

// headerField splits a line of a head. The fields of SSE look the same, and belong to the body.
func headerField(line []byte) (name, value string, ok bool) {
	text := strings.TrimSpace(string(line[:min(len(line), maxHeaderLine)]))
	name, value, ok = strings.Cut(text, ":")
	isSSE := name == "data" || name == "event" || name == "id" || name == ""
	return name, value, ok && !isSSE && chunk.IsLetter(name[0]) && !strings.ContainsAny(name, ` {"`)
}

func (r *Reader) endHead() {
	isAnswer := r.state == inResponse && r.head.Status/100 == 2 && r.redirected == nil
	r.state = outside
	if !isAnswer {
		return
	}
	switch mediaType := r.head.Header["content-type"]; {
	case strings.Contains(mediaType, "event-stream"):
	case strings.Contains(mediaType, "text/html") && route.AsksModel(r.head):
		r.failure = new(ErrorBody)
	default:
		r.Sink.Connection().ExpectReply("no reply follows the head of the response")
	}
}

func (r *Reader) endFailure() {
	conn := r.Sink.Connection()
	switch {
	case r.failure == nil:
	case conn.Exchange.Status/100 == 2: // a web page, such as a login screen
		conn.ExpectReply(Describe(r.failure.body, conn.Exchange))
	default:
		r.Sink.Refuse(r.failure.Failure(conn.Exchange))
	}
	r.failure = nil
}

func (r *Reader) endBody() {
	if r.chunks != nil {
		r.chunks.close()
	}
	r.Sink.EndBody()
	r.endFailure()
	r.chunks = nil
	r.begun = false
}

// Close ends the text.
func (r *Reader) Close() { r.endBody() }

// setRequestLine gives an exchange the method and the target of a request's first line.
func setRequestLine(x *stream.Exchange, line []byte) {
	secrets := redact.SecretsOf(x)
	parts := strings.Fields(string(line))
	x.Method = parts[0]
	x.URL = secrets.URL(parts[1])
	redact.SetSecrets(x, secrets)
}

// addRequestHeader keeps a field without its credential, and puts the host before a target that lacks one.
func addRequestHeader(x *stream.Exchange, name, value string) {
	secrets := redact.SecretsOf(x)
	value = secrets.Field(name, strings.TrimSpace(value))
	redact.SetSecrets(x, secrets)
	if x.RequestHeader == nil {
		x.RequestHeader = stream.Header{}
	}
	x.RequestHeader[strings.ToLower(name)] = value
	lacksHost := x.URL == "" || x.URL[0] == '/'
	if lacksHost && strings.EqualFold(name, "host") {
		x.URL = "//" + value + x.URL
	}
}

// SetRequestBody gives an exchange a copy of the body of its request, without its credentials.
func SetRequestBody(x *stream.Exchange, body []byte, contentEncoding string) {
	secrets := redact.SecretsOf(x)
	x.RequestBody = secrets.Body(bytes.Clone(body), contentEncoding, dialect.Protocols)
	redact.SetSecrets(x, secrets)
}

// statusOf returns the code of a status line, or 0.
func statusOf(line []byte) int {
	if !bytes.HasPrefix(line, []byte("HTTP/")) {
		return 0
	}
	_, rest, _ := bytes.Cut(line, []byte{' '})
	code, _, _ := bytes.Cut(rest, []byte{' '})
	status, err := strconv.Atoi(string(code))
	if err != nil || status < 100 || status >= 600 {
		return 0
	}
	return status
}

func reasonOf(statusLine []byte) string {
	parts := strings.SplitN(string(statusLine), " ", 3)
	if len(parts) < 3 {
		return ""
	}
	return strings.TrimSpace(parts[2])
}

func isRequestLine(line []byte) bool {
	if !frame.HasPrefix(line, "POST ") && !frame.HasPrefix(line, "GET ") {
		return false
	}
	parts := bytes.Fields(line)
	return len(parts) == 3 && frame.HasPrefix(parts[2], "HTTP/")
}
