package redact_test

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/ssescope/ssescope/internal/redact"
)

// frameOf returns a frame of AWS's event stream, given its payload and then the names and values of its headers.
func frameOf(t *testing.T, payload string, headers ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for i := 0; i < len(headers); i += 2 {
		message.Headers.Set(headers[i], eventstream.StringValue(headers[i+1]))
	}
	var wire bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&wire, message); err != nil {
		t.Fatal(err)
	}
	return wire.String()
}

func TestAFrameLosesItsKeyAndStaysSound(t *testing.T) {
	event := func(name, payload string) string {
		return frameOf(t, payload, ":message-type", "event", ":event-type", name)
	}
	text := func(piece string) string {
		return event("contentBlockDelta", `{"contentBlockIndex":0, "delta":{"text":"`+piece+`"},"p":"abc"}`)
	}
	exception := func(key string) string {
		body := `{"message": "bad ` + key + `"}`
		return frameOf(t, body, ":message-type", "exception", ":exception-type", "validationException")
	}
	inHeader := func(key string) string {
		return frameOf(t, "", ":message-type", "error", ":error-code", "Denied", ":error-message", "bad "+key)
	}
	wrapped := func(key string) string {
		inner := `{"type":"error","error":{"message":"bad ` + key + `"}}`
		return event("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(inner))+`"}`)
	}
	start := event("messageStart", `{"role":"assistant"}`)
	cut := exception(shaped)
	for name, test := range map[string]struct {
		body, want string
		hasEcho    bool
	}{
		"the answer":        {text(shaped), text(shaped), false},
		"the request's key": {exception(shapeless), exception(redact.Mask), true},
		"a well-known key":  {exception(shaped), exception(redact.Mask), false},
		"in a header":       {inHeader(shaped), inHeader(redact.Mask), false},
		"in base64":         {wrapped(shapeless), wrapped(redact.Mask), true},
		"over two frames":   {text(shapeless[:9]) + text(shapeless[9:]), text(redact.Mask) + text(""), true},
		"a truncated frame": {cut[:len(cut)-3], cut[:12], false},
		"truncated, no key": {start[:40], start[:40], false},
	} {
		body := start + test.body
		for size := 1; size <= len(body); size++ {
			got, hasEcho := filtered(exchange(200, "application/vnd.amazon.eventstream"), body, size)
			if strings.TrimPrefix(got, start) != test.want || hasEcho != test.hasEcho {
				t.Fatalf("%s in reads of %d: got %v and %q", name, size, hasEcho, got)
			}
		}
	}
}
