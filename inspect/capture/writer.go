package capture

import (
	"encoding/base64"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Writer records one exchange as it happens. Each record is one write, so a
// process that is killed loses nothing that it had recorded. It writes what it
// is given: the caller removes credentials. After an error it writes nothing more.
type Writer struct {
	w   io.Writer
	x   *stream.Exchange
	err error
}

// NewWriter records the request of x.
func NewWriter(w io.Writer, x *stream.Exchange, header stream.Header, started time.Time) *Writer {
	writer := &Writer{w: w, x: x}
	record := new(payload.Members).Set(versionMember, payload.Integer(Version)).
		SetText("started", started.UTC().Format(time.RFC3339Nano)).
		SetText("method", x.Method).SetText("url", x.URL).Set("headers", headerJSON(header))
	writer.write(setBytes(record, "body", "body_base64", x.RequestBody))
	return writer
}

// Head records the status and headers that the exchange now has.
func (w *Writer) Head() {
	w.write(w.timed(w.x.HeadAt).Set("status", payload.Integer(w.x.Status)).Set("headers", headerJSON(w.x.Header)))
}

// Read records bytes of the response body.
func (w *Writer) Read(read Read) { w.write(setBytes(w.timed(read.At), "data", "base64", read.Data)) }

// End records how the exchange ended, and returns the first error of any write.
func (w *Writer) End() error {
	record := w.timed(w.x.EndedAt).SetText("end", string(w.x.Ending))
	if w.x.EndingDetail != "" {
		record.SetText("detail", w.x.EndingDetail)
	}
	w.write(record)
	return w.err
}

func (w *Writer) timed(at time.Duration) *payload.Members {
	ms := float64(at-w.x.Sent) / float64(time.Millisecond)
	return new(payload.Members).Set("at_ms", strconv.AppendFloat(nil, ms, 'f', 3, 64))
}

func (w *Writer) write(record *payload.Members) {
	if w.err == nil {
		_, w.err = w.w.Write(append(record.JSON(), '\n'))
	}
}

func setBytes(record *payload.Members, asText, asBase64 string, data []byte) *payload.Members {
	if utf8.Valid(data) {
		return record.Set(asText, payload.Quote(data))
	}
	return record.SetText(asBase64, base64.StdEncoding.EncodeToString(data))
}

func headerJSON(header stream.Header) payload.JSON {
	var fields payload.Members
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fields.SetText(name, header[name])
	}
	return fields.JSON()
}
