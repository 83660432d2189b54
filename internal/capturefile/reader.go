// Package capturefile reads and writes the records of a capture one at a time. docs/captures.md specifies them.
package capturefile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

// Version is the newest version of the format that is read, and the one that is written.
const Version = 1

const versionField = "ssescope_capture"

// Begins reports whether text is the start of a capture.
func Begins(text []byte) bool {
	first, _ := payload.Parse(text) // which keeps the complete fields of a record that is cut
	return IsRequest(first)
}

// IsRequest reports whether a record is the first of an exchange.
func IsRequest(record payload.Value) bool { return record.Get(versionField).Exists() }

// Request reads the first record of an exchange. It removes credentials, as another program may have written the file.
func Request(record payload.Value) (*stream.Exchange, error) {
	version, _ := record.Get(versionField).Int()
	if version < 1 || version > Version {
		return nil, fmt.Errorf("the capture is of version %s, and this ssescope reads up to version %d; "+
			"use a newer one", excerpt.Shorten(record.Get(versionField).Raw(), 20), Version)
	}
	body, err := bytesOf(record, "body", "body_base64")

	var secrets redact.Secrets
	x := &stream.Exchange{Method: record.Get("method").Str(), Sent: timed.Epoch, Ending: stream.Unrecorded}
	x.RequestHeader = secrets.Header(fieldsOf(record))
	x.URL = secrets.URL(record.Get("url").Str())
	x.RequestBody = secrets.Body(body, x.RequestHeader["content-encoding"], dialect.Protocols)
	secrets.Attach(x)
	x.Omitted = secrets.Text(record.Get("omitted").Str())
	x.Started, _ = time.Parse(time.RFC3339Nano, record.Get("started").Str()) // which is zero if it is unknown
	return x, err
}

// Apply reads any later record into x. For a read it returns the bytes.
func Apply(x *stream.Exchange, record payload.Value) (timed.Read, error) {
	milliseconds, isTimed := record.Get("at_ms").Float()
	if !isTimed {
		return timed.Read{}, errors.New("the record has no at_ms")
	}
	at := timed.Epoch + time.Duration(milliseconds*float64(time.Millisecond))
	secrets := redact.SecretsOf(x)

	status, isHead := record.Get("status").Int()
	if isHead {
		x.Status = status
		x.HeadAt = at
		x.Header = secrets.ResponseHeader(fieldsOf(record))
	}
	if end := record.Get("end"); end.NonEmpty() {
		x.Ending = stream.Ending(end.Str())
		x.EndingDetail = secrets.Text(record.Get("detail").Str())
		x.EndedAt = at
		x.Omitted = cmp.Or(secrets.Text(record.Get("omitted").Str()), x.Omitted)
	}
	data, err := bytesOf(record, "data", "base64")
	return timed.Read{At: at, Data: data, Echo: record.Get("key_removed").True()}, err
}

func fieldsOf(record payload.Value) map[string][]string {
	fields := map[string][]string{}
	for field := range record.Get("headers").Children() {
		fields[field.Name()] = append(fields[field.Name()], field.Str())
	}
	return fields
}

func bytesOf(record payload.Value, asText, asBase64 string) ([]byte, error) {
	if encoded := record.Get(asBase64); encoded.Exists() {
		return base64.StdEncoding.AppendDecode(nil, encoded.Bytes())
	}
	return bytes.Clone(record.Get(asText).Bytes()), nil
}
