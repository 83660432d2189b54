package recording

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/socket"
	"github.com/ssescope/ssescope/internal/timed"
)

// socketMessagesOf returns the messages of a recorded WebSocket. A HAR file has those of both sides in one list,
// with their times. A trace has a list on each side.
func socketMessagesOf(layout exchangeLayout, from source) []socket.Message {
	var messages []socket.Message
	add := func(holder, message payload.Value, fromClient bool) {
		data := message.Raw()
		if message.Kind() == payload.String {
			data = message.Bytes()
		}
		read := timed.Read{Data: data, Position: stream.Position{Line: from.line(holder), Column: 1}}
		if holder != message {
			read.At = secondsIn(holder.Get("time"))
		}
		messages = append(messages, socket.Message{Read: read, FromClient: fromClient})
	}
	for entry := range member(layout.entry, "websocketmessages").Children() {
		add(entry, entry.Get("data"), entry.Get("type").Is("send"))
	}
	for message := range member(layout.request, "wsevents").Children() {
		add(message, message, true)
	}
	for message := range member(layout.response, "wsevents").Children() {
		add(message, message, false)
	}
	return messages
}

const openingOnly = "it records the opening of a WebSocket, but not its messages"

// readSocket reads each response of a WebSocket as an exchange of its own, which has the opening's head.
func (r *Reader) readSocket(opening *stream.Exchange, messages []socket.Message) {
	var first payload.Value
	if len(messages) > 0 {
		first = payload.JSON(messages[0].Data).Value()
	}
	d := cmp.Or(dialect.OfRequest(opening.URL, payload.Value{}), dialect.Of(first), chunk.OfSocketRequest(first))
	if d == nil || d.Socket == nil {
		return
	}
	if len(messages) == 0 {
		r.Sink.Unrecorded(openingOnly)
		return
	}

	exchanges, _ := socket.Split(d.Socket, messages)
	for _, split := range exchanges {
		x := *opening
		x.Method = http.MethodGet
		x.Status = http.StatusSwitchingProtocols
		secrets := slices.Clone(redact.SecretsOf(opening))
		x.RequestBody = secrets.Body(split.Request.Data, "", dialect.Protocols)
		redact.SetSecrets(&x, secrets)
		x.RequestLine = split.Request.Position.Line
		x.Sent = split.Request.At
		if x.Sent > 0 {
			x.Started = time.Unix(0, int64(x.Sent)).UTC()
		}
		if len(split.Events) == 0 {
			x.Ending = stream.Unrecorded
			x.EndingDetail = "the recording holds no event for it"
		}

		body := r.Sink.OpenBody(Response{Exchange: &x, NumberEvents: shareOneLine(split.Events)})
		for _, event := range split.Events {
			body.Write(event)
		}
		body.Close()
	}
}
