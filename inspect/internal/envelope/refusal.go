package envelope

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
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
		r.body = append(append(r.body, l.Text[:min(len(l.Text), longestRefusal)]...), '\n')
	}
}

// refusalTakes reports whether a line of a transcript is part of the error's body, which nothing marks the end of.
func (t *text) refusalTakes(l *frame.Line) bool {
	r := t.refusal
	body := bytes.TrimSpace(r.body)
	if len(body) > 0 && (len(l.Text) == 0 && body[0] != '<' || body[0] == '{' && body[len(body)-1] == '}' && frame.ValueEnd(body) > 0 || frame.PayloadAfterField(l.Text) > 0) ||
		len(r.body) >= longestRefusal {
		t.endRefusal()
		return false
	}
	r.add(l)
	return true
}

func (t *text) endRefusal() {
	if r := t.refusal; r != nil {
		t.refusal = nil
		x := t.link.conn.Exchange
		failure := errorIn(r.body)
		failure.Message = cmp.Or(failure.Message, r.reason, "the body is empty")
		failure.Status, failure.Line = x.Status, max(1, x.HeadLine)
		t.link.conn.Refuse(failure)
	}
}

// errorIn finds the message in an error's body: JSON, a web page or plain text.
func errorIn(body []byte) stream.Error {
	body = bytes.TrimSpace(body)
	if title := pageTitle(body); title != "" {
		return stream.Error{Message: title}
	}
	if start := bytes.IndexByte(body, '{'); start >= 0 {
		if v := payload.JSON(body[start:][:frame.ValueEnd(body[start:])]).Value(); v.NonEmpty() {
			return wire.Error(v)
		}
	}
	return stream.Error{Message: excerpt.Shorten(strings.Join(strings.Fields(string(body)), " "), 400)}
}

func pageTitle(page []byte) string {
	_, rest, _ := bytes.Cut(page, []byte("<title>"))
	title, _, found := bytes.Cut(rest, []byte("</title>"))
	if !found {
		return ""
	}
	return excerpt.Shorten(bytes.TrimSpace(title), 200)
}
