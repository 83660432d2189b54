package transcript

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// maxErrorBytes is enough of an error's body to hold its message.
const maxErrorBytes = 64 << 10

// An ErrorBody is the body of a response that is no reply: an error, or a web page.
type ErrorBody struct {
	reason string // from the status line
	body   []byte
}

// Add takes the next line of the response of an exchange.
func (r *ErrorBody) Add(l *frame.Line, x *stream.Exchange) {
	HideKeys(l, x)
	if len(r.body) < maxErrorBytes {
		r.body = append(r.body, l.Text[:min(len(l.Text), maxErrorBytes)]...)
		r.body = append(r.body, '\n')
	}
}

// HideKeys removes a request's credentials from a line of its response, so that nothing later can quote them,
// whole or in part.
func HideKeys(l *frame.Line, x *stream.Exchange) {
	cleaned := redact.HideEcho(x, l.Text)
	if cleaned != nil {
		l.Replace(cleaned)
		redact.NoteEcho(x, l.Line)
	}
}

// endsBefore reports whether a line of a transcript is past the error's body, which nothing marks the end of.
func (r *ErrorBody) endsBefore(line []byte) bool {
	body := bytes.TrimSpace(r.body)
	switch {
	case len(r.body) >= maxErrorBytes:
		return true
	case len(body) == 0:
		return false
	case frame.PayloadAfterField(line) > 0: // The next stream has begun.
		return true
	case len(line) == 0 && body[0] != '<': // only a web page has blank lines
		return true
	}
	isWholeObject := body[0] == '{' && body[len(body)-1] == '}' && payload.ValueEnd(body) > 0
	return isWholeObject
}

// Failure returns the error of the response of an exchange.
func (r *ErrorBody) Failure(x *stream.Exchange) stream.Error {
	failure := errorIn(r.body)
	failure.Message = cmp.Or(failure.Message, r.reason, "the body is empty")
	failure.Status = cmp.Or(x.Status, failure.Status)
	failure.Line = max(1, x.HeadLine)
	return failure
}

// errorIn finds the message in an error's body: JSON, a web page or plain text.
func errorIn(body []byte) stream.Error {
	body = bytes.TrimSpace(body)
	if title := PageTitle(body); title != "" {
		return stream.Error{Message: title}
	}
	text := onOneLine(string(body))
	start := bytes.IndexByte(body, '{')
	object := body[max(start, 0):]
	switch v := payload.JSON(object[:payload.ValueEnd(object)]).Value(); {
	case start >= 0 && v.NonEmpty():
		failure := provider.ReadError(v)
		status, _ := paste.StatusIn(string(body[:start]))
		failure.Status = cmp.Or(status, failure.Status)
		return failure
	case start > 0: // as a client printed it
		return paste.ReadError(text)
	}
	return stream.Error{Message: excerpt.Shorten(text, 400)}
}

// Describe says what a response holds in place of a reply. It returns "" for an event stream
// that has not got as far as an event, which is reported as a truncated stream.
func Describe(body []byte, x *stream.Exchange) string {
	text := strings.TrimSpace(redact.SecretsOf(x).Text(string(body)))
	promisesEvents := strings.Contains(x.Header["content-type"], "event-stream")
	firstLine, _, _ := strings.Cut(text, "\n")
	switch title := PageTitle([]byte(text)); {
	case title != "":
		return "the response is a web page with the title " + strconv.Quote(title)
	case promisesEvents && frame.IsField([]byte(firstLine)):
		return ""
	case text == "" && x.Status == 0:
		return "no response was recorded"
	case text == "":
		return "the response is empty"
	case !coding.BeginsAsText(body):
		return "the response is binary data"
	}
	return "the response begins " + strconv.Quote(excerpt.Shorten(onOneLine(text), 160))
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// PageTitle returns the title of a web page, or "".
func PageTitle(page []byte) string {
	_, rest, _ := bytes.Cut(page, []byte("<title>"))
	title, _, found := bytes.Cut(rest, []byte("</title>"))
	if !found {
		return ""
	}
	return excerpt.Shorten(bytes.TrimSpace(title), 200)
}
