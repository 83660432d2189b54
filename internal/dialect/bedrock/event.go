package bedrock

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/smithy-go/eventstream"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// An event's name is only in the headers of its frame. AWS's SDKs give it as {"name": payload}, and so does this
// file, so that one decoder reads both frames and what a program has printed.

// The headers of a frame.
const (
	messageType   = ":message-type"
	eventType     = ":event-type"
	exceptionType = ":exception-type"
	errorCode     = ":error-code"
	errorMessage  = ":error-message"
)

// modelChunk is the one event of InvokeModelWithResponseStream. It holds an event in the model's own dialect.
const modelChunk = "chunk"

func header(message eventstream.Message, name string) string {
	value, _ := message.Headers.Get(name).(eventstream.StringValue)
	return string(value)
}

// readEvent gives f the name and the data of a message. An error completes the sentence "the frame …".
func (c *cutter) readEvent(f *frame.Frame, message eventstream.Message) error {
	switch kind := header(message, messageType); {
	case kind == "exception":
		c.setFailure(f, header(message, exceptionType), exceptionText(message.Payload))
	case kind == "error":
		c.setFailure(f, header(message, errorCode), header(message, errorMessage))
	case kind != "event":
		return fmt.Errorf("has the %s %s, and not event, exception or error", messageType, excerpt.Quote(kind))
	case header(message, eventType) == modelChunk:
		c.wrapsModel = true
		inner, err := modelEvent(message.Payload)
		if err != nil {
			return err
		}
		f.Data = inner
	default:
		f.Name = header(message, eventType)
		c.data = appendNamed(c.data[:0], f.Name, message.Payload)
		f.Data = c.data
	}

	var syntax *payload.SyntaxError
	f.JSON, syntax = c.parser.Parse(f.Data)
	if syntax != nil {
		return fmt.Errorf("has a payload that is not JSON: %w", syntax)
	}
	if f.Name == "" {
		f.Name = f.JSON.Get("type").Str() // as the model's own server would name it
	}
	return nil
}

// appendNamed appends the object {"name": value}. An empty payload gives an empty object.
func appendNamed(object []byte, name string, value []byte) []byte {
	object = append(object, '{')
	if len(value) > 0 {
		object, _ = jsontext.AppendQuote(object, name) // The only error is invalid UTF-8, which becomes U+FFFD.
		object = append(object, ':')
		object = append(object, value...)
	}
	return append(object, '}')
}

func modelEvent(chunk payload.JSON) ([]byte, error) {
	event, err := base64.StdEncoding.AppendDecode(nil, chunk.Value().Get("bytes").Bytes())
	if err != nil || len(event) == 0 {
		return nil, errors.New(`is a chunk with no base64 in "bytes"`)
	}
	return event, nil
}

func exceptionText(exception payload.JSON) string {
	v := exception.Value()
	if text := v.Get("message").Or(v.Get("Message")); text.NonEmpty() {
		return text.Str()
	}
	return string(exception)
}

// setFailure writes an exception in a form that the stream's decoder reads: another dialect's knows none of Bedrock's.
func (c *cutter) setFailure(f *frame.Frame, name, text string) {
	f.Name = "error"
	if c.wrapsModel || !isException(name) {
		failure := new(payload.Members).SetText("type", name).SetText("message", text)
		f.Data = new(payload.Members).SetText("type", "error").Set("error", failure.JSON()).JSON()
		return
	}
	f.Data = named(name, named("message", payload.Quote(text)))
}

// editedPayload edits what [cutter.readEvent] would make of a message, and returns the payload for that.
func editedPayload(message eventstream.Message, edit func([]byte) []byte) []byte {
	name := cmp.Or(header(message, eventType), header(message, exceptionType))
	if name == "" {
		return edit(message.Payload)
	}
	if name != modelChunk {
		// The payload may not be JSON, so it is put in and taken out as text.
		edited := edit(slices.Concat([]byte("{"), payload.Quote(name), []byte(":"), message.Payload, []byte("}")))
		_, inner, _ := bytes.Cut(edited, []byte(`":`))
		return bytes.TrimSuffix(inner, []byte("}"))
	}
	inner, err := modelEvent(message.Payload)
	if err != nil {
		return []byte("{}")
	}
	return new(payload.Members).SetText("bytes", base64.StdEncoding.EncodeToString(edit(inner))).JSON()
}

// editedHeaders edits the headers that are text as one JSON object, and leaves out the others.
func editedHeaders(headers eventstream.Headers, edit func([]byte) []byte) eventstream.Headers {
	object := new(payload.Members)
	for _, h := range headers {
		text, isText := h.Value.(eventstream.StringValue)
		if isText {
			object.SetText(h.Name, string(text))
		}
	}
	var edited eventstream.Headers
	for field := range payload.JSON(edit(object.JSON())).Value().Children() {
		edited.Set(field.Name(), eventstream.StringValue(field.Str()))
	}
	return edited
}

// encodeEvent returns the frame of an event in the form {"name": payload}.
func encodeEvent(data []byte) []byte {
	event := payload.JSON(data).Value().First()
	return encode(eventstream.Message{Headers: headersOf(event.Name()), Payload: event.Raw()})
}

// headersOf returns the headers of an event or an exception, in the order in which AWS sends them.
func headersOf(name string) eventstream.Headers {
	kind := "event"
	nameHeader := eventType
	if isException(name) {
		kind = "exception"
		nameHeader = exceptionType
	}
	var headers eventstream.Headers
	headers.Set(nameHeader, eventstream.StringValue(name))
	headers.Set(":content-type", eventstream.StringValue("application/json"))
	headers.Set(messageType, eventstream.StringValue(kind))
	return headers
}

// errorEvent returns the frame of an exception in the middle of a stream.
func errorEvent(text string) []byte {
	return encodeEvent(named("internalServerException", named("message", payload.Quote(text))))
}
