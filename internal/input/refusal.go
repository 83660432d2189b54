package input

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// longestRefusal is enough of an error's body to hold its message.
const longestRefusal = 64 << 10

// A refusal is the body of a response whose status is an error.
type refusal struct {
	reason string // from the status line
	body   []byte
}

func (r *refusal) add(l *frame.Line) {
	if len(r.body) < longestRefusal {
		r.body = append(r.body, l.Text[:min(len(l.Text), longestRefusal)]...)
		r.body = append(r.body, '\n')
	}
}

// endsBefore reports whether a line of a transcript is past the error's body, which nothing marks the end of.
func (r *refusal) endsBefore(line []byte) bool {
	body := bytes.TrimSpace(r.body)
	switch {
	case len(r.body) >= longestRefusal:
		return true
	case len(body) == 0:
		return false
	case len(line) == 0 && body[0] != '<': // only a web page has blank lines
		return true
	case frame.PayloadAfterField(line) > 0: // the next stream has begun
		return true
	}
	isWholeObject := body[0] == '{' && body[len(body)-1] == '}' && frame.ValueEnd(body) > 0
	return isWholeObject
}

// refusalTakes reports whether a line of a transcript is part of the error's body, and if so keeps it.
func (t *text) refusalTakes(l *frame.Line) bool {
	if t.refusal.endsBefore(l.Text) {
		t.endRefusal()
		return false
	}
	t.refusal.add(l)
	return true
}

func (t *text) endRefusal() {
	r := t.refusal
	conn := t.link.conn
	if r == nil {
		return
	}
	t.refusal = nil
	x := conn.Exchange
	if x.Status/100 == 2 { // a transcript's web page, such as a login screen
		conn.ExpectReply(describeBody(r.body, x))
		return
	}
	failure := errorIn(r.body)
	failure.Message = cmp.Or(failure.Message, r.reason, "the body is empty")
	failure.Status = x.Status
	failure.Line = max(1, x.HeadLine)
	conn.Refuse(failure)
}

// errorIn finds the message in an error's body: JSON, a web page or plain text.
func errorIn(body []byte) stream.Error {
	body = bytes.TrimSpace(body)
	if title := pageTitle(body); title != "" {
		return stream.Error{Message: title}
	}
	if start := bytes.IndexByte(body, '{'); start >= 0 {
		object := body[start:]
		if v := payload.JSON(object[:frame.ValueEnd(object)]).Value(); v.NonEmpty() {
			return provider.ReadError(v)
		}
	}
	return stream.Error{Message: excerpt.Shorten(onOneLine(string(body)), 400)}
}

// describeBody says what a response holds in place of a reply. It returns "" for an event stream
// that has not got as far as an event, which is reported as a cut stream.
func describeBody(body []byte, x *stream.Exchange) string {
	text := strings.TrimSpace(redact.SecretsOf(x).Text(string(body)))
	promisesEvents := strings.Contains(x.Header["content-type"], "event-stream")
	firstLine, _, _ := strings.Cut(text, "\n")
	switch title := pageTitle([]byte(text)); {
	case title != "":
		return "the response is a web page with the title " + strconv.Quote(title)
	case promisesEvents && isField([]byte(firstLine)):
		return ""
	case text == "" && x.Status == 0:
		return "no response was recorded"
	case text == "":
		return "the response is empty"
	case !beginsAsText(body):
		return "the response is binary data"
	}
	return "the response begins " + strconv.Quote(excerpt.Shorten(onOneLine(text), 160))
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func pageTitle(page []byte) string {
	_, rest, _ := bytes.Cut(page, []byte("<title>"))
	title, _, found := bytes.Cut(rest, []byte("</title>"))
	if !found {
		return ""
	}
	return excerpt.Shorten(bytes.TrimSpace(title), 200)
}
