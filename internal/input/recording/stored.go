package recording

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/timed"
)

// A storedBody is a body as a recording keeps it: text, JSON, base64 or hex, whole or as a list of pieces.
type storedBody struct {
	from     source
	pieces   []storedPiece
	isObject bool            // it was kept as one parsed object, and not as text or as a list
	encoded  bool            // the pieces are not spelled out in the file
	lacks    stream.Evidence // what this way of keeping it has lost
}

type storedPiece struct {
	data   []byte
	holder payload.Value // where the recording has it
	at     time.Duration
}

// wrapperNames are the members under which a library keeps a body, or a piece of one, beside facts about it.
var wrapperNames = []string{
	"string", "base64string", "text", "b64", "base64", "base64bytes", "hex", "bytes", "raw", "json", "equaltojson",
	"equalto", "value", "data", "chunk", "chunks", "frames", "events", "content",
}

func storedBodyOf(v payload.Value, from source) storedBody {
	body := storedBody{from: from}
	switch inner := unwrapped(v); inner.Kind() {
	case payload.String:
		body.addString(inner)
	case payload.Object:
		body.addJSON(inner)
		body.isObject = true
	case payload.Array:
		body.addList(inner)
	}
	body.decode()
	if !body.encoded && strings.EqualFold(v.Get("encoding").Str(), "ISO-8859-1") {
		body.undoLatin1()
	}
	return body
}

// undoLatin1 gets the bytes back from a text that says it was read as Latin-1.
// Betamax stores an event stream so, because Python's requests assumes that charset.
func (b *storedBody) undoLatin1() {
	for i, piece := range b.pieces {
		data, err := charmap.ISO8859_1.NewEncoder().Bytes(piece.data)
		if err == nil && utf8.Valid(data) {
			b.pieces[i].data = data
		}
	}
}

// unwrapped returns what a wrapper such as {"encoding": "UTF-8", "string": …} holds.
func unwrapped(v payload.Value) payload.Value {
	const maxFields = 6
	if v.Kind() != payload.Object || v.Len() > maxFields {
		return v
	}
	isSentAsIs := v.Get("object").Exists() || isPayload(v) || chunk.MayBeRequest(v)
	if isSentAsIs {
		return v
	}
	for _, name := range wrapperNames {
		if inner := member(v, name); inner.Kind() >= payload.String && inner.NonEmpty() {
			return unwrapped(inner)
		}
	}
	return v
}

// hasContent reports whether a stored body is more than an empty wrapper, such as a HAR entry's with no text.
func hasContent(v payload.Value) bool {
	v = unwrapped(v)
	isEmptyWrapper := member(v, "string", "mimetype", "size", "encoding").Exists() && !isPayload(v)
	return v.NonEmpty() && !isEmptyWrapper
}

func (b *storedBody) addString(v payload.Value) {
	text := b.from.text(v)
	if bytes.HasPrefix(text, []byte(`["`)) { // Polly.js writes its list of pieces as JSON, inside the string
		if list := payload.JSON(text).Value(); list.Exists() {
			for piece := range list.Children() {
				b.pieces = append(b.pieces, storedPiece{data: piece.Bytes(), holder: v})
			}
			return
		}
	}
	b.pieces = append(b.pieces, storedPiece{data: text, holder: v})
}

// addJSON adds a payload that the library has parsed.
func (b *storedBody) addJSON(v payload.Value) {
	b.pieces = append(b.pieces, storedPiece{data: slices.Concat(v.Raw(), []byte{'\n'}), holder: v})
	b.lacks |= stream.HasFraming
	if string(v.Key()) == "__data__" { // llama-stack keeps an SDK's object, with null for each field that was not sent
		b.lacks |= stream.HasWireJSON
	}
}

func (b *storedBody) addList(list payload.Value) {
	if list.First().Kind() == payload.Number {
		b.addBytes(list)
		return
	}
	for element := range list.Children() {
		switch piece := unwrapped(element); {
		case isParsedEvent(element):
			b.addEvent(element)
		case piece.Kind() == payload.String:
			b.addString(piece)
		case piece.Kind() == payload.Object:
			b.addJSON(piece)
		case textOfPair(piece).Exists():
			b.addString(textOfPair(piece))
		case piece.First().Kind() == payload.Number:
			b.addBytes(piece)
		}
	}
	if b.isListOfLines() {
		for i, piece := range b.pieces {
			b.pieces[i].data = slices.Concat(piece.data, []byte{'\n'})
		}
		b.lacks |= stream.HasFraming
	}
}

// textOfPair returns the text of a piece that is kept with its delay, as [0.5, "data: …"], in either order.
func textOfPair(pair payload.Value) payload.Value {
	if pair.Kind() == payload.Array && pair.Len() == 2 {
		for element := range pair.Children() {
			if element.Kind() == payload.String {
				return element
			}
		}
	}
	return payload.Value{}
}

// addBytes adds a list of numbers, which is how Node writes a Buffer.
func (b *storedBody) addBytes(list payload.Value) {
	var data []byte
	for element := range list.Children() {
		n, _ := element.Int()
		data = append(data, byte(n))
	}
	b.pieces = append(b.pieces, storedPiece{data: data, holder: list})
}

func isParsedEvent(v payload.Value) bool {
	name := v.Get("event").Or(v.Get("eventName"))
	return name.Exists() && v.Get("data").Exists() && !isPayload(v)
}

// addEvent adds an event that an SSE parser has read. Chrome keeps these, with their times, in place of a body.
func (b *storedBody) addEvent(v payload.Value) {
	data := v.Get("data").Bytes()
	if v.Get("data").Kind() != payload.String {
		data = v.Get("data").Raw()
		b.lacks |= stream.HasTerminator // What keeps each event's JSON has no place for [DONE].
	}
	var event bytes.Buffer
	if name := v.Get("event").Or(v.Get("eventName")).Str(); name != "" && name != "message" {
		event.WriteString("event: " + name + "\n")
	}
	event.WriteString("data: ")
	event.Write(bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: ")))
	event.WriteString("\n\n")

	b.pieces = append(b.pieces, storedPiece{data: event.Bytes(), holder: v, at: secondsIn(v.Get("time"))})
	b.lacks |= stream.HasFraming
}

func secondsIn(v payload.Value) time.Duration {
	seconds, _ := v.Float()
	return time.Duration(seconds * float64(time.Second))
}

// isListOfLines reports whether the pieces are lines or events without their ends, and not reads that stop anywhere.
func (b *storedBody) isListOfLines() bool {
	for _, piece := range b.pieces {
		line := piece.data
		isWholeJSON := len(line) > 0 && payload.ValueEnd(line) == len(line)
		isLine := frame.IsField(line) || isWholeJSON || frame.IsDone(line) || bytes.HasPrefix(line, []byte("data:"))
		if !isLine || bytes.HasSuffix(line, []byte("\n")) {
			return false
		}
	}
	return true
}

// decode undoes hex or base64. No body is mistaken for them, as JSON and SSE both have a colon.
func (b *storedBody) decode() {
	const (
		hexDigits    = "0123456789abcdefABCDEF"
		base64Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/=\r\n"
	)
	var decode func(to, from []byte) ([]byte, error)
	switch {
	case b.isSpelledWith(hexDigits):
		decode = hex.AppendDecode
	case b.isSpelledWith(base64Digits):
		decode = base64.StdEncoding.AppendDecode
	default:
		return
	}
	decoded := slices.Clone(b.pieces)
	for i, piece := range decoded {
		decoded[i].data, _ = decode(nil, piece.data) // what decodes is read, and ends as a truncated stream
	}
	// A word such as "Unauthorized" is base64 too, but not of any text.
	const maxWord = 32
	mayBeWord := len(b.pieces) == 1 && len(b.pieces[0].data) <= maxWord
	if mayBeWord && !coding.BeginsAsText(decoded[0].data) {
		return
	}
	b.pieces = decoded
	b.encoded = true
}

func (b *storedBody) isSpelledWith(digits string) bool {
	return !slices.ContainsFunc(b.pieces, func(piece storedPiece) bool {
		return len(bytes.TrimLeft(piece.data, digits)) > 0
	})
}

// reads returns the body, with the line on which the file has each part of it.
func (b storedBody) reads() []timed.Read {
	var reads []timed.Read
	for _, piece := range b.pieces {
		line := b.from.line(piece.holder)
		tracker := b.from.tracker(piece.holder)
		if b.encoded || tracker == nil {
			reads = appendRead(reads, piece.data, line, piece.at)
			continue
		}
		start := 0 // of the text that stands on one line of the file
		end := 0
		for text := range bytes.Lines(piece.data) {
			next := tracker.lineOf(text)
			if next != line {
				reads = appendRead(reads, piece.data[start:end], line, piece.at)
				start = end
				line = next
			}
			end += len(text)
		}
		reads = appendRead(reads, piece.data[start:], line, piece.at)
	}
	return reads
}

// unplaced returns the body without its lines.
func (b storedBody) unplaced() []timed.Read {
	var reads []timed.Read
	for _, piece := range b.pieces {
		reads = appendRead(reads, piece.data, 0, 0)
	}
	return reads
}

func appendRead(reads []timed.Read, data []byte, line int, at time.Duration) []timed.Read {
	if len(data) == 0 {
		return reads
	}
	return append(reads, timed.Read{Data: data, At: at, Position: stream.Position{Line: line, Column: 1}})
}
