package input

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// A transcript is HTTP written out as text, by curl -i or -v or by HTTPie.
type transcript struct {
	state  headState
	marker string // what curl -v puts before each line of this head

	// The request that waits for its response, and its credentials.
	request stream.Exchange
	secrets redact.Secrets
}

type headState uint8

const (
	outside headState = iota
	inRequest
	inResponse
)

// longestHeaderLine is how much of a header line is read.
const longestHeaderLine = 16 << 10

// transcriptLine reports whether a line is part of an HTTP head, or curl's own, and if so takes it.
func (t *text) transcriptLine(l *frame.Line) bool {
	line := withoutTraceTime(l.Text)
	if t.transcript.state != outside && t.headerLine(line) {
		return true
	}
	switch {
	case len(line) == 0 || isDigit(line[0]): // as the lines of most logs begin
		return false
	case isCurlInfo(line):
		return true
	case bytes.HasPrefix(line, []byte(curlErrorStart)):
		return t.cutCurlError(l)
	case beginsTrace(line):
		t.special = &trace{in: t.in, depth: t.depth}
		t.special.line(l)
		return true
	}

	marker := ""
	if line[0] == '<' || line[0] == '>' {
		marker = string(line[:1])
		line = bytes.TrimPrefix(line[1:], []byte(" "))
	}
	if !t.beginHead(line, l.Line) {
		return false
	}
	t.transcript.marker = marker
	if marker != "" {
		t.curl.verbose = true
		t.curl.active = true
	}
	return true
}

// beginHead reports whether a line is the first of a request or a response, and if so takes it.
func (t *text) beginHead(line []byte, number int) bool {
	if status := statusOf(line); status > 0 {
		t.beginResponse(status, line, number)
		return true
	}
	method, target := requestOf(line)
	if method == "" {
		return false
	}
	t.endResponse()
	h := &t.transcript
	h.state = inRequest
	h.secrets = nil
	h.request = stream.Exchange{Method: method, URL: h.secrets.URL(target), RequestLine: number}
	return true
}

func (t *text) beginResponse(status int, statusLine []byte, number int) {
	h := &t.transcript
	x := h.request
	x.Status = status
	x.HeadLine = number
	x.Header = stream.Header{}
	redact.SetSecrets(&x, h.secrets)
	t.reconnect(&x, route.UntilEnd)
	h.state = inResponse

	if isFinalResponse(status, statusLine) {
		h.request = stream.Exchange{}
		h.secrets = nil
	}
	if status >= http.StatusBadRequest {
		t.refusal = &refusal{reason: reasonOf(statusLine)}
	}
}

// isFinalResponse reports whether no other response to the same request will follow,
// as one does after 100 Continue, a redirect, or a proxy's answer to CONNECT.
func isFinalResponse(status int, statusLine []byte) bool {
	opensTunnel := bytes.Contains(bytes.ToLower(statusLine), []byte("connection established"))
	return status >= http.StatusOK && status/100 != 3 && !opensTunnel
}

// headerLine reads a field of the open head, and reports whether the line belonged to the head.
func (t *text) headerLine(line []byte) bool {
	h := &t.transcript
	if h.marker != "" && isCurlInfo(line) {
		return true
	}
	line, isMarked := bytes.CutPrefix(line, []byte(h.marker))
	name, value, isField := headerField(line)
	switch {
	case !isMarked || !isField:
		t.endHead()
		return isMarked && len(bytes.TrimSpace(line)) == 0
	case h.state == inResponse:
		h.secrets.Add(t.link.conn.Exchange.Header, name, value)
	default:
		addRequestHeader(&h.request, &h.secrets, name, value)
	}
	return true
}

// headerField splits a line of a head. The fields of SSE look the same, and belong to the body.
func headerField(line []byte) (name, value string, ok bool) {
	text := strings.TrimSpace(string(line[:min(len(line), longestHeaderLine)]))
	name, value, ok = strings.Cut(text, ":")
	isSSE := name == "data" || name == "event" || name == "id" || name == ""
	return name, value, ok && !isSSE && !strings.ContainsAny(name, ` {"`)
}

func (t *text) endHead() {
	h := &t.transcript
	conn := t.link.conn
	isAnswer := h.state == inResponse && conn.Exchange.Status/100 == 2 && h.request.Method == ""
	h.state = outside
	if !isAnswer {
		return
	}
	switch mediaType := conn.Exchange.Header["content-type"]; {
	case strings.Contains(mediaType, "event-stream"):
	case strings.Contains(mediaType, "text/html") && route.AsksModel(conn.Exchange):
		t.refusal = new(refusal)
	default:
		conn.ExpectReply("no reply follows the head of the response")
	}
}

// takeRequestBody reports whether a request waits for its body, and if so gives it this one.
func (h *transcript) takeRequestBody(body []byte, line int) bool {
	if h.request.Method == "" {
		return false
	}
	h.request.RequestBody = h.secrets.Body(body, "", dialect.Protocols)
	h.request.RequestLine = line
	return true
}

// unanswered returns the request that has had no response, if there is one, and forgets it.
func (h *transcript) unanswered() *stream.Exchange {
	if h.request.Method == "" {
		return nil
	}
	x := h.request
	redact.SetSecrets(&x, h.secrets)
	h.request = stream.Exchange{}
	h.secrets = nil
	return &x
}

// addRequestHeader keeps a field without its credential, and puts the host before a target that lacks one.
func addRequestHeader(x *stream.Exchange, secrets *redact.Secrets, name, value string) {
	value = secrets.Field(name, strings.TrimSpace(value))
	if x.RequestHeader == nil {
		x.RequestHeader = stream.Header{}
	}
	x.RequestHeader[strings.ToLower(name)] = value
	lacksHost := x.URL == "" || x.URL[0] == '/'
	if lacksHost && strings.EqualFold(name, "host") {
		x.URL = "//" + value + x.URL
	}
}

// statusOf returns the code of a status line, or 0.
func statusOf(line []byte) int {
	if !bytes.HasPrefix(line, []byte("HTTP/")) {
		return 0
	}
	_, rest, _ := bytes.Cut(line, []byte{' '})
	code, _, _ := bytes.Cut(rest, []byte{' '})
	status, err := strconv.Atoi(string(code))
	if err != nil || !isStatus(status) {
		return 0
	}
	return status
}

func isStatus(code int) bool { return 100 <= code && code < 600 }

func reasonOf(statusLine []byte) string {
	parts := strings.SplitN(string(statusLine), " ", 3)
	if len(parts) < 3 {
		return ""
	}
	return strings.TrimSpace(parts[2])
}

// requestOf reads a line such as "POST /v1/chat/completions HTTP/1.1".
func requestOf(line []byte) (method, target string) {
	if !bytes.HasPrefix(line, []byte("POST ")) && !bytes.HasPrefix(line, []byte("GET ")) {
		return "", ""
	}
	parts := strings.Fields(string(line))
	if len(parts) != 3 || !strings.HasPrefix(parts[2], "HTTP/") {
		return "", ""
	}
	return parts[0], parts[1]
}
