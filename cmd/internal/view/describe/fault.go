package describe

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/redact"
)

// maxFraming bounds the lines that are kept of an event in case its framing is at fault.
const maxFraming = 4 << 10

// framing is the bytes that came before and after an event's data.
type framing struct {
	before, after string
	fields        string // its lines other than those of data
	aroundData    bool   // otherwise the data was spread over lines, and before is all of them
}

func framingOf(e *stream.Event) framing {
	before, after, found := bytes.Cut(e.Wire, e.Data)
	isText := utf8.Valid(before) && utf8.Valid(after)
	f := framing{fields: fieldLines(e)}
	if isText && len(before)+len(after) <= maxFraming {
		f.before, f.after = string(before), string(after)
		f.aroundData = found && len(e.Wire) > 0
	}
	return f
}

func fieldLines(e *stream.Event) string {
	var lines string
	for line := range bytes.Lines(e.Wire) {
		if bytes.HasPrefix(line, []byte("event:")) || bytes.HasPrefix(line, []byte("id:")) {
			lines += excerpt.Shorten(line, maxEventText)
		}
	}
	if lines == "" && e.Name != "" && e.HasPayload() {
		return "event: " + excerpt.Shorten(e.Name, maxEventText) + "\n"
	}
	return lines
}

// fieldOf returns the extent in an event's data of the field that carried its only output, if there is one.
func fieldOf(e *stream.Event, data string) (start, end int) {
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

// framed returns the event's lines as they were sent, or "" if they are not known.
func (e *recordedEvent) framed(s *stream.Stream) string {
	secrets := redact.SecretsOf(s.Exchange)
	if !e.framing.aroundData {
		return secrets.Text(e.framing.before)
	}
	return secrets.Text(e.framing.before) + excerpt.Shorten(e.data, maxEventText) + secrets.Text(e.framing.after)
}

// around returns the lines and the field name that were sent around the event's data. Where the input did not
// keep them, or the data was spread over lines, it gives those that the event is known to have had.
func (e *recordedEvent) around(s *stream.Stream) (before, after string) {
	before, after = e.framing.before, e.framing.after
	if !e.framing.aroundData {
		before, after = e.framing.fields, ""
	}
	if e.convertedFrom != "" {
		return "", ""
	}
	secrets := redact.SecretsOf(s.Exchange)
	lines := strings.NewReplacer("\r\n", "\n")
	before = strings.TrimLeft(lines.Replace(secrets.Text(before)), "\n")
	return before, strings.TrimRight(lines.Replace(secrets.Text(after)), "\n")
}

// locate finds the bytes of the event that a finding is about.
func (e *recordedEvent) locate(s *stream.Stream, f stream.Finding) view.Fault {
	fault := view.Fault{Severity: f.Severity, Message: f.Message}
	if f.Rule.Needs.Has(stream.HasFraming) {
		fault.Lines = e.framed(s)
		return fault
	}
	start, found := e.offsetOf(f)
	aboutWholeEvent := start == 0 && f.Excerpt.After == ""
	if found && !aboutWholeEvent {
		fault.Start, fault.End = fieldAt(e.data, start)
	}
	return fault
}

// offsetOf returns where a finding is in the event's data. Its column says so, unless the data was
// unwrapped or masked. Then its excerpt is looked for.
func (e *recordedEvent) offsetOf(f stream.Finding) (offset int, found bool) {
	before := strings.TrimPrefix(f.Excerpt.Before, "…")
	after := strings.TrimSuffix(f.Excerpt.After, "…")

	offset = f.Column - e.Column
	inData := !e.noColumns && f.Line == e.Line && offset >= 0 && offset <= len(e.data)
	if inData && strings.HasSuffix(e.data[:offset], before) && strings.HasPrefix(e.data[offset:], after) {
		return offset, true
	}
	if at := strings.Index(e.data, before+after); at >= 0 && before+after != "" {
		return at + len(before), true
	}
	return offset, inData // The excerpt may be of the rebuilt text, and not of this event.
}

// fieldName matches the name that comes right before a value.
var fieldName = regexp.MustCompile(`"[^"\\]*"\s*:\s*$`)

const maxFieldName = 100

// fieldAt returns the extent of the JSON value that starts at an offset, with its name if it has one.
// Where no value starts, as in broken JSON, it is one character: the one at the offset, or else the last.
func fieldAt(data string, offset int) (start, end int) {
	if offset == len(data) {
		_, size := utf8.DecodeLastRuneInString(data)
		return offset - size, offset
	}
	decoder := jsontext.NewDecoder(strings.NewReader(data[offset:]), view.JSONOptions())
	if decoder.SkipValue() != nil {
		_, size := utf8.DecodeRuneInString(data[offset:])
		return offset, offset + size
	}
	return offset - nameBefore(data, offset), offset + int(decoder.InputOffset())
}

// nameBefore returns the length of the name and colon before a value, or 0 if it has none.
func nameBefore(data string, offset int) int {
	return len(fieldName.FindString(data[max(0, offset-maxFieldName):offset]))
}
