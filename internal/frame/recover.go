package frame

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file holds what the framer does where the WHATWG algorithm would lose an event.

// beginsAnother reports whether a further data line cannot belong to the block's payload.
func (f *Framer) beginsAnother(value []byte) bool {
	b := &f.block
	held := bytes.TrimPrefix(b.Data, []byte("data: "))
	switch {
	case len(bytes.TrimSpace(value)) == 0 || len(held) == 0:
		return false
	case IsDone(held):
		return true
	case held[0] != '{':
		return false
	case !f.InsideJSON() || b.nesting.InString() || IsDone(value):
		return true
	}
	return BeginAlike(b.Data, value) || !f.Continues(value)
}

func (f *Framer) splitBlock(next *Line) {
	name := f.block.lateName
	f.dispatch()
	f.block.Name = name
	if !f.Loose {
		const message = "no blank line separates this event from the one before"
		f.Report(repaired(BlankLineMissing, next.Position, message, "read each payload as an event"))
	}
}

// dispatchIfWhole emits a data line at once, unless its payload may go on in the next line.
func (f *Framer) dispatchIfWhole() {
	b := &f.block
	size := len(b.Data)
	switch {
	case size == 0:
	case b.Data[size-1] == '}' && !b.overflow && f.emitIfWhole(&b.Frame):
		f.resetBlock()
	case !f.InsideJSON():
		f.dispatch()
	}
}

// recoverLine reads a line that is no SSE field, and reports whether it could.
func (f *Framer) recoverLine(l *Line, name []byte) bool {
	hasColon := len(name) < len(l.Text)
	switch {
	case len(bytes.TrimSpace(l.Text)) == 0:
		if !f.Loose && f.block.dataLines > 0 {
			f.Report(BlankLineSpaces.At(l.Position, "the line that should end this event holds spaces"))
		}
		f.endBlock(l)
	case hasColon && bytes.EqualFold(bytes.TrimSpace(name), []byte("data")):
		f.Report(PrefixMissing(l.Position, "the field is spelled "+excerpt.Quote(name)+`, not "data"`))
		f.data(l, len(name)+1)
	case hasColon && string(name) == "error":
		f.Report(ErrorField.At(l.Position, `the error is on a line that begins "error:", which parsers drop`))
		f.emitLine(stream.Field, "error", l, len(name)+1)
	case f.continuesName(l.Text):
		f.continueEvent(l)
	case BeginsBare(l.Text):
		f.Flush()
		f.scanBare(l)
	default:
		return false
	}
	return true
}

// recoverPayloads emits what an event holds that is not one JSON value.
func (f *Framer) recoverPayloads(event Frame) {
	f.dropDoubledPrefixes(&event)
	if !HasPrefix(bytes.TrimSpace(event.Data), "{") && !IsDone(event.Data) {
		f.emit(&event)
		return
	}
	for {
		end, next, name := firstPayload(event.Data)
		first := event
		if next > 0 || f.Loose { // A logger may add fields after the payload.
			first.Data = event.Data[:end]
		}
		f.emitParsed(&first, next > 0)
		if next == 0 {
			return
		}
		event.advance(next)
		event.Name = name
		if !first.Broken && !f.Loose {
			const message = "another event begins in the same line"
			f.Report(repaired(EventsGlued, event.Position, message, "read them as separate events"))
		}
	}
}

// advance drops the first n bytes of the frame's data.
func (f *Frame) advance(n int) {
	f.Position = f.Locate(n)
	f.Data = f.Data[n:]
}

func (f *Framer) dropDoubledPrefixes(event *Frame) {
	for HasPrefix(event.Data, "data:") {
		rest := bytes.TrimLeft(event.Data[len("data:"):], " ")
		if !HasPrefix(rest, "{") && !HasPrefix(rest, "data:") && !IsDone(rest) {
			return
		}
		const message = `the payload begins with a second "data:"`
		f.Report(repaired(PrefixDoubled, event.Position, message, "dropped the second prefix"))
		event.advance(len(event.Data) - len(rest))
	}
}

// firstPayload finds where the first payload of data ends. If another follows, it also
// returns where that begins, and its event name.
func firstPayload(data []byte) (end, next int, name string) {
	if IsDone(data) {
		end = len(done)
	}
	var n payload.Nesting
	for at := 0; end == 0 && at < len(data); at++ {
		_, closed := n.Feed(data[at : at+1])
		if closed {
			end = at + 1
		} else if data[at] == 'd' && at > 0 {
			skip := PayloadAfterField(data[at:])
			if skip > 0 && BeginsEvent(data[at+skip:]) {
				return at, at + skip, ""
			}
		}
	}
	if end == 0 {
		return len(data), 0, ""
	}

	rest := bytes.TrimLeft(data[end:], " \t\n")
	if HasPrefix(rest, `{"`) || IsDone(rest) {
		return end, len(data) - len(rest), ""
	}
	gap := DataFieldIn(data[end:])
	if gap < 0 {
		return end, 0, ""
	}
	field := end + gap
	return end, field + PayloadAfterField(data[field:]), eventNameIn(data[end:field])
}

// eventNameIn finds an event's name among line ends that were written out, as \n or syslog's #012.
func eventNameIn(gap []byte) string {
	_, name, _ := bytes.Cut(gap, []byte("event:"))
	if end := bytes.IndexAny(name, `\#`); end >= 0 {
		name = name[:end]
	}
	return strings.TrimSpace(string(name))
}

// BeginsEvent reports whether text is a payload, and not part of a JSON string. In a string, the quote after
// the brace would be escaped, or would be the string's end and so have no letter after it.
func BeginsEvent(text []byte) bool {
	if string(text) == done {
		return true
	}
	return len(text) > 2 && text[0] == '{' && 'A' <= text[2] && text[2] <= 'z' && text[2] != ']'
}

// PayloadAfterField returns the length of the "data:" field name that text
// begins with, if a JSON object or [DONE] follows it, and otherwise 0.
func PayloadAfterField(text []byte) int {
	if !HasPrefix(text, "data:") {
		return 0
	}
	rest := bytes.TrimPrefix(text[len("data:"):], []byte{' '})
	if !HasPrefix(rest, `{"`) && !IsDone(rest) {
		return 0
	}
	return len(text) - len(rest)
}

// BeginsPayload reports whether the value of a data field begins with an object or [DONE].
func BeginsPayload(value []byte) bool {
	value = bytes.TrimLeft(value, " ")
	return HasPrefix(value, "{") || IsDone(value) || PayloadAfterField(value) > 0
}

// DataFieldIn returns where a "data:" field with a payload begins in a line, or -1.
func DataFieldIn(line []byte) int {
	for at := 0; ; at++ {
		next := bytes.Index(line[at:], []byte("data:"))
		if next < 0 {
			return -1
		}
		at += next
		if PayloadAfterField(line[at:]) > 0 {
			return at
		}
	}
}

// emitParsed emits a payload that was meant as JSON, and says why if it is not.
// It is overrun if the next event begins inside it.
func (f *Framer) emitParsed(event *Frame, overrun bool) {
	var syntax *payload.SyntaxError
	if !IsDone(event.Data) {
		event.JSON, syntax = f.Parser.Parse(event.Data)
	}
	event.Broken = syntax != nil
	if event.Broken {
		fault := syntaxFault(&event.Event, syntax, overrun)
		event.Truncated = f.ending && syntax.Cut && !overrun && fault.Rule == InvalidJSON
		f.Report(fault)
	}
	f.emit(event)
}

func syntaxFault(e *stream.Event, syntax *payload.SyntaxError, overrun bool) stream.Finding {
	rule := InvalidJSON
	message := "the payload is not JSON: " + syntax.Error()
	ellipsis := ellipsisAt(e.Data, syntax)
	switch {
	case syntax.Limit:
		rule = PastLimit
		message = "the payload was not read: " + syntax.Error()
	case ellipsis != "":
		rule = Shortened
		message = "the payload was shortened with " + excerpt.Quote(ellipsis) + ", so it is not JSON"
	case overrun:
		message = "the payload breaks off where the next event begins"
	case HasPrefix(e.Data, `{\"`):
		message = "the payload's quotes are escaped; if it was copied out of a JSON string, pass --input paste"
	}
	repair := "skipped the event"
	if e.JSON.NonEmpty() {
		repair = "read only the fields that are whole"
	}
	fault := repaired(rule, e.Locate(syntax.Offset), message, repair)
	fault.Excerpt = excerpt.Around(e.Data, syntax.Offset)
	return fault
}

// ellipsisAt returns the mark of shortening that stands where data stops being JSON, or "".
func ellipsisAt(data []byte, syntax *payload.SyntaxError) string {
	rest := bytes.TrimLeft(data[min(syntax.Offset, len(data)):], " ")
	whole := bytes.TrimRight(data, " )]")
	for _, mark := range [...]string{"truncated", "...", "…"} {
		if HasPrefix(rest, mark) || (syntax.Cut && bytes.HasSuffix(whole, []byte(mark))) {
			return mark
		}
	}
	return ""
}

func (f *Framer) emitTooLong(event *Frame) {
	message := fmt.Sprintf("the event is past the limit of %d MiB", limit.EventBytes>>20)
	f.Report(repaired(PastLimit, event.Position, message, "skipped the event"))
	event.JSON, _ = f.Parser.Parse(event.Data) // Its first fields say which stream it is from.
	event.Broken = true
	f.emit(event)
}
