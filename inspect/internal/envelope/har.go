package envelope

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// readHAR finds the entries by their brackets, so that a file that is cut off still gives the whole ones.
func (t *text) readHAR(f *frame.Frame) {
	_, rest, _ := bytes.Cut(f.Data, []byte(`"entries"`))
	line, counted := f.Line, 0
	for {
		rest = bytes.TrimLeft(rest, ":[, \t\n")
		entry := payload.JSON(rest[:frame.ValueEnd(rest)]).Value()
		if !entry.Exists() {
			return
		}
		request, response := entry.Get("request"), entry.Get("response")
		content := response.Dig("content.text")
		offset := len(f.Data) - len(rest) + content.Or(response).Offset()
		rest = rest[len(entry.Raw()):]
		line, counted = line+bytes.Count(f.Data[counted:offset], []byte{'\n'}), offset

		var secrets redact.Secrets
		for field := range request.Get("headers").Children() {
			secrets.Field(field.Get("name").Str(), field.Get("value").Str())
		}
		x := &stream.Exchange{Method: request.Get("method").Str(), URL: secrets.URL(request.Get("url").Str()), HeadLine: line, Header: stream.Header{}}
		x.Status, _ = response.Get("status").Int()
		x.RequestBody = secrets.Body(request.Dig("postData.text").Bytes())
		for field := range response.Get("headers").Children() {
			secrets.Add(x.Header, field.Get("name").Str(), field.Get("value").Str())
		}
		if x.Secrets = secrets; x.Header["content-type"] == "" {
			x.Header["content-type"] = response.Dig("content.mimeType").Str()
		}

		data := content.Bytes()
		if response.Dig("content.encoding").Is("base64") {
			data, _ = base64.StdEncoding.AppendDecode(nil, data) // what decodes is read, and ends as a cut stream
		}
		if messages := entry.Get("_eventSourceMessages"); len(data) == 0 && messages.First().Get("data").Exists() {
			t.readEventMessages(x, messages, line)
			continue
		}
		if !mayHoldReply(x, data) {
			t.in.hints.exchanges++
			continue
		}
		if len(data) == 0 { // browsers often keep no body of a stream
			x.Ending, x.EndingDetail = stream.Unrecorded, "the HAR file holds no body for it"
		}
		b := t.in.openBody(x, ofFile, t.depth+1)
		b.write(data, frame.Origin{Position: stream.Position{Line: line, Column: 1}})
		b.close()
	}
}

// readEventMessages reads the events that Chrome keeps, parsed and timed, in place of a body.
func (t *text) readEventMessages(x *stream.Exchange, messages payload.Value, line int) {
	b := t.in.openBody(x, ofFile&^stream.HasFraming, t.depth+1)
	for m := range messages.Children() {
		seconds, _ := m.Get("time").Float()
		event := "event: " + m.Get("eventName").Str() + "\ndata: " + strings.ReplaceAll(m.Get("data").Str(), "\n", "\ndata: ") + "\n\n"
		b.write([]byte(event), frame.Origin{Position: stream.Position{Line: line, Column: 1}, At: time.Duration(seconds * float64(time.Second))})
	}
	b.close()
}

// mayHoldReply tells a model's reply from the other traffic in a container.
func mayHoldReply(x *stream.Exchange, data []byte) bool {
	asked := looksLikeRequest(payload.JSON(x.RequestBody).Value())
	if x.Status >= 300 {
		return asked && x.Status >= 400
	}
	kind := x.Header["content-type"]
	return asked || strings.Contains(kind, "event-stream") || strings.Contains(kind, "eventstream") ||
		!strings.Contains(kind, "script") && !strings.Contains(kind, "html") && (hasChunkMark(data) || bytes.HasPrefix(data, []byte(gzipMagic)))
}

func brokenHAR(f *frame.Frame) error {
	fault := f.Faults[len(f.Faults)-1]
	return errors.New("it looks like a HAR file, but at line " + strconv.Itoa(fault.Line) + " " +
		strings.NewReplacer("the payload", "it", "the event", "it").Replace(fault.Message))
}
