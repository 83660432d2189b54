package describe

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// This file makes what a page's panel shows: an event as it was sent, and the bytes to mark in it.

// maxFraming bounds the bytes that are kept around an event's data.
const maxFraming = 4 << 10

// newChunk returns an event's data inside its framing. Earlier is what was sent since the last event with a payload:
// a comment can stand between an event's id and its data.
func newChunk(s *stream.Stream, e *stream.Event, earlier string) view.Chunk {
	chunk := view.Chunk{Data: Data(s, e), ConvertedFrom: e.ConvertedFrom}
	before, after, isOnOneLine := bytes.Cut(e.Wire, e.Data)
	isText := utf8.Valid(before) && utf8.Valid(after)
	switch {
	case e.ConvertedFrom != "":
	case len(e.Wire) == 0 || !isText || len(before)+len(after) > maxFraming:
		if e.Name != "" && e.HasPayload() {
			chunk.Before = "event: " + e.Name + "\n"
		}
	case isOnOneLine:
		chunk.Before = lastBlock(earlier + string(before))
		chunk.After = string(after)
	case chunk.Data == string(e.Data):
		chunk.Data = lastBlock(earlier + string(e.Wire))
	default:
		chunk.ConvertedFrom = "several data lines" // Credentials were removed from the joined data alone.
	}
	chunk.FieldStart, chunk.FieldEnd = outputField(e, chunk.Data)
	return chunk
}

// lastBlock drops the lines that a blank line separates from the last of them.
func lastBlock(lines string) string {
	text := strings.TrimRight(lines, "\r\n")
	start := max(0, strings.LastIndex(text, "\n\n"), strings.LastIndex(text, "\n\r\n"))
	return strings.TrimLeft(lines[start:], "\r\n")
}

// exchangeChunk shows what is known of a stream's HTTP request and response, for the findings that are in no event.
// The request's body holds the prompt, which a page that is to be shared must not get unasked.
func exchangeChunk(s *stream.Stream, withBody bool) view.Chunk {
	x := s.Exchange
	chunk := view.Chunk{Place: "request and response", ConvertedFrom: "the input"}
	sections := []string{words.Join(" ", x.Method, x.URL)}
	if withBody {
		sections = append(sections, string(x.RequestBody))
	} else if len(x.RequestBody) > 0 {
		chunk.Summary = "The request body is left out; inspect --full has it, and turns shows its messages."
	}

	var head []string
	if x.Status != 0 {
		head = append(head, fmt.Sprint("HTTP ", x.Status))
	}
	for _, name := range slices.Sorted(maps.Keys(x.Header)) {
		head = append(head, name+": "+x.Header[name])
	}
	sections = append(sections, strings.Join(head, "\n"))
	if s.Refused() && s.Error != nil {
		sections = append(sections, s.Error.String())
	}
	chunk.Data = words.Join("\n\n", sections...)
	return chunk
}

// outputField returns the extent in an event's data of the field that carried its only output, if there is one.
func outputField(e *stream.Event, data string) (start, end int) {
	for _, delta := range e.Deltas {
		raw := string(delta.Source.Raw())
		if !delta.Kind.IsOutput() || len(delta.Text) == 0 || raw == "" {
			continue
		}
		offset := delta.Source.Offset()
		isThere := offset > 0 && offset < len(data) && strings.HasPrefix(data[offset:], raw)
		if !isThere || end > 0 {
			return 0, 0
		}
		start, end = offset-nameBefore(data, offset), offset+len(raw)
	}
	return start, end
}

// addFault records a finding in the event's chunk, with the bytes that it is about.
func (e *recordedEvent) addFault(f stream.Finding) {
	fault := view.Fault{Severity: f.Severity, Message: f.Message}
	start, found := e.offsetOf(f)
	aboutWholeEvent := f.Rule.Needs.Has(stream.HasFraming) || (start == 0 && f.Excerpt.After == "")
	if found && !aboutWholeEvent {
		fault.Start, fault.End = fieldAt(e.chunk.Data, start)
	}
	if !slices.Contains(e.chunk.Faults, fault) { // A page may describe one stream twice.
		e.chunk.Faults = append(e.chunk.Faults, fault)
	}
}

// offsetOf returns where a finding is in the event's data. Its column says so, unless the data was
// unwrapped or masked. Then its excerpt is looked for.
func (e *recordedEvent) offsetOf(f stream.Finding) (offset int, found bool) {
	data := e.chunk.Data
	before := strings.TrimPrefix(f.Excerpt.Before, "…")
	after := strings.TrimSuffix(f.Excerpt.After, "…")

	offset = f.Column - e.Column
	inData := !e.noColumns && f.Line == e.Line && offset >= 0 && offset <= len(data)
	if inData && strings.HasSuffix(data[:offset], before) && strings.HasPrefix(data[offset:], after) {
		return offset, true
	}
	if at := strings.Index(data, before+after); at >= 0 && before+after != "" {
		return at + len(before), true
	}
	return offset, inData // The excerpt may be of the rebuilt text, and not of this event.
}

// fieldAt returns the extent of the JSON value that starts at an offset, with its name if it has one.
// Where no value starts, as in broken JSON, it is one character: the one at the offset, or else the last.
func fieldAt(data string, offset int) (start, end int) {
	if offset == len(data) {
		_, size := utf8.DecodeLastRuneInString(data)
		return offset - size, offset
	}
	decoder := jsontext.NewDecoder(strings.NewReader(data[offset:]), view.JSONOptions)
	if decoder.SkipValue() != nil {
		_, size := utf8.DecodeRuneInString(data[offset:])
		return offset, offset + size
	}
	return offset - nameBefore(data, offset), offset + int(decoder.InputOffset())
}

// nameBefore returns the length of the name and colon before a value, or 0 if it has none.
func nameBefore(data string, offset int) int {
	const space = " \t\r\n"
	name, hasColon := strings.CutSuffix(strings.TrimRight(data[:offset], space), ":")
	name, hasQuote := strings.CutSuffix(strings.TrimRight(name, space), `"`)
	start := strings.LastIndexByte(name, '"')
	if !hasColon || !hasQuote || start < 0 {
		return 0
	}
	return offset - start
}
