package capturefile

import (
	"encoding/base64"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Writer records one exchange as it happens. Each record is one write, so a process that is killed loses nothing
// that it had recorded. It writes what it is given: the caller removes credentials. After an error it writes no more.
type Writer struct {
	w       io.Writer
	sent    time.Duration
	omitted string // as the request's record says
	err     error
}

// NewWriter records the request of x. A started time of zero is left out.
func NewWriter(w io.Writer, x *stream.Exchange, started time.Time) *Writer {
	record := new(payload.Members).Set(versionField, payload.Integer(Version))
	if !started.IsZero() {
		record.SetText("started", started.UTC().Format(time.RFC3339Nano))
	}
	record.SetText("method", x.Method)
	record.SetText("url", x.URL)
	record.Set("headers", headerJSON(x.RequestHeader))
	setBytes(record, "body", "body_base64", x.RequestBody)
	if x.Omitted != "" {
		record.SetText("omitted", x.Omitted)
	}

	writer := &Writer{w: w, sent: x.Sent, omitted: x.Omitted}
	writer.write(record)
	return writer
}

// Head records the status and headers of x.
func (w *Writer) Head(x *stream.Exchange) {
	record := w.recordAt(x.HeadAt)
	record.Set("status", payload.Integer(x.Status))
	record.Set("headers", headerJSON(x.Header))
	w.write(record)
}

// Read records bytes of the response's body.
func (w *Writer) Read(read timed.Read) {
	record := w.recordAt(read.At)
	setBytes(record, "data", "base64", read.Data)
	if read.Echo {
		record.Set("key_removed", payload.JSON("true"))
	}
	w.write(record)
}

// End records how x ended.
func (w *Writer) End(x *stream.Exchange) {
	record := w.recordAt(x.EndedAt)
	record.SetText("end", string(x.Ending))
	if x.EndingDetail != "" {
		record.SetText("detail", x.EndingDetail)
	}
	if x.Omitted != w.omitted {
		record.SetText("omitted", x.Omitted)
	}
	w.write(record)
}

// Err returns the first error of any write.
func (w *Writer) Err() error { return w.err }

func (w *Writer) recordAt(at time.Duration) *payload.Members {
	milliseconds := float64(max(at-w.sent, 0)) / float64(time.Millisecond)
	return new(payload.Members).Set("at_ms", strconv.AppendFloat(nil, milliseconds, 'f', 3, 64))
}

func (w *Writer) write(record *payload.Members) {
	if w.err == nil {
		_, w.err = w.w.Write(append(record.JSON(), '\n'))
	}
}

// setBytes writes bytes as text, unless they are not UTF-8 or their escapes would make the line too long to read.
func setBytes(record *payload.Members, asText, asBase64 string, data []byte) {
	const maxQuotedBytes = limit.EventBytes * 7 / 8
	quoted := payload.Quote(data)
	if utf8.Valid(data) && len(quoted) <= maxQuotedBytes {
		record.Set(asText, quoted)
	} else {
		record.SetText(asBase64, base64.StdEncoding.EncodeToString(data))
	}
}

func headerJSON(header stream.Header) payload.JSON {
	var fields payload.Members
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fields.SetText(name, header[name])
	}
	return fields.JSON()
}
