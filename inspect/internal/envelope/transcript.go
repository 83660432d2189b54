package envelope

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/internal/route"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/redact"
)

// A transcript is HTTP written out as text, by curl -i or -v or by HTTPie.
type transcript struct {
	state   headState
	marker  string // what curl -v puts before each line of this head
	request stream.Exchange
	secrets redact.Secrets
}

type headState uint8

const (
	outside headState = iota
	inRequest
	inResponse
)

// transcriptLine reports whether a line is part of an HTTP head, or curl's own.
func (t *text) transcriptLine(l *frame.Line) bool {
	h, line := &t.transcript, withoutTraceTime(l.Text)
	if h.state != outside && t.headerLine(line) {
		return true
	}
	if len(line) == 0 || isDigit(line[0]) {
		return false
	}
	marker := ""
	switch line[0] {
	case '<', '>':
		if marker = string(line[:1]); len(line) > 1 && line[1] == ' ' {
			line = line[2:]
		}
	case '*', '{', '}', ' ', 'N':
		if isCurlInfo(line) {
			return true
		}
	case 'c':
		return bytes.HasPrefix(line, []byte("curl: (")) && t.cutCurlError(l)
	}
	if beginsTrace(withoutTraceTime(l.Text)) {
		t.special = &trace{in: t.in, depth: t.depth}
		t.special.line(l)
		return true
	}
	if !t.firstLineOfHead(line, l.Line) {
		return false
	}
	if h.marker = marker; marker != "" {
		t.curl.verbose, t.curl.active = true, true
	}
	return true
}

func (t *text) firstLineOfHead(line []byte, number int) bool {
	h := &t.transcript
	if status := statusOf(line); status > 0 {
		x := h.request
		x.Status, x.HeadLine, x.Header, x.Secrets = status, number, stream.Header{}, h.secrets
		t.reconnect(&x, route.UntilEnd)
		if h.state = inResponse; status >= 200 && status/100 != 3 && !bytes.Contains(bytes.ToLower(line), []byte("connection established")) {
			h.request, h.secrets = stream.Exchange{}, nil
		}
		if status >= 400 {
			t.refusal = &refusal{reason: reasonOf(line)}
		}
		return true
	}
	if method, target := requestOf(line); method != "" {
		t.endResponse()
		h.state, h.secrets = inRequest, nil
		h.request = stream.Exchange{Method: method, URL: h.secrets.URL(target)}
		return true
	}
	return false
}

// headerLine reads a field of the open head, and reports whether the line belonged to the head.
func (t *text) headerLine(line []byte) bool {
	h := &t.transcript
	if h.marker != "" && isCurlInfo(line) {
		return true
	}
	line, marked := bytes.CutPrefix(line, []byte(h.marker))
	name, value, isHeader := strings.Cut(strings.TrimSpace(string(line[:min(len(line), 16<<10)])), ":")
	if !marked || !isHeader || name == "data" || name == "event" || name == "id" || name == "" || strings.ContainsAny(name, ` {"`) {
		h.state = outside
		return marked && len(bytes.TrimSpace(line)) == 0
	}
	if x := t.link.conn.Exchange; h.state == inResponse {
		h.secrets.Add(x.Header, name, value)
	} else {
		addRequestHeader(&h.request, &h.secrets, name, value)
	}
	return true
}

// addRequestHeader notes a credential, and puts the host before a target that lacks one.
func addRequestHeader(x *stream.Exchange, secrets *redact.Secrets, name, value string) {
	if value = secrets.Field(name, strings.TrimSpace(value)); strings.EqualFold(name, "host") && (x.URL == "" || x.URL[0] == '/') {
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
	if status, err := strconv.Atoi(string(code)); err == nil && 100 <= status && status < 600 {
		return status
	}
	return 0
}

func reasonOf(statusLine []byte) string {
	if parts := strings.SplitN(string(statusLine), " ", 3); len(parts) == 3 {
		return strings.TrimSpace(parts[2])
	}
	return ""
}

func requestOf(line []byte) (method, target string) {
	if !bytes.HasPrefix(line, []byte("POST ")) && !bytes.HasPrefix(line, []byte("GET ")) {
		return "", ""
	}
	if parts := strings.Fields(string(line)); len(parts) == 3 && strings.HasPrefix(parts[2], "HTTP/") {
		return parts[0], parts[1]
	}
	return "", ""
}
