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

// InsideJSON reports whether a JSON value has begun and is not closed.
func (f *Framer) InsideJSON() bool {
	b := &f.block
	if f.bare.open || b.overflow || len(b.Data) == 0 || b.Data[0] != '{' {
		return f.bare.open
	}
	if b.nested == 0 || b.nesting.depth > 0 {
		read, _ := b.nesting.feed(b.Data[b.nested:])
		b.nested += read
	}
	return b.nesting.depth > 0
}

// Continues reports whether a line can be the rest of the JSON value that has begun.
func (f *Framer) Continues(line []byte) bool {
	if f.bare.open {
		return f.bare.nesting.continuedBy(f.bare.Data, line)
	}
	b := &f.block
	if !f.InsideJSON() || b.nesting.inString {
		return f.InsideJSON() && DataFieldIn(line) < 0
	}
	return b.nesting.continuedBy(b.Data, line) || len(line) > 0 && line[0] != '{' && closes(b.nesting, line)
}

func closes(n nesting, line []byte) bool {
	read, closed := n.feed(line)
	return closed && read == len(line)
}

// beginsAnother reports whether a further data line cannot belong to the block's payload.
func (f *Framer) beginsAnother(value []byte) bool {
	b := &f.block
	held := bytes.TrimPrefix(b.Data, []byte("data: "))
	switch {
	case len(bytes.TrimSpace(value)) == 0 || len(held) == 0:
		return false
	case stream.IsDone(held):
		return true
	case held[0] != '{':
		return false
	}
	return !f.InsideJSON() || b.nesting.inString || stream.IsDone(value) || !b.nesting.continuedBy(b.Data, value)
}

func (f *Framer) splitBlock(next *Line) {
	name := f.block.lateName
	f.dispatch()
	f.block.Name = name
	if !f.Loose {
		fault := blankLineMissing.At(next.Position, "no blank line separates this event from the one before")
		fault.Repair = "read each payload as an event"
		f.Report(fault)
	}
}

func (f *Framer) dispatchIfWhole() {
	b := &f.block
	if n := len(b.Data); n > 0 && b.Data[n-1] == '}' && !b.overflow {
		if f.repeats(&b.Event) {
			f.reset()
			return
		}
		if v, syntax := f.Parser.Parse(b.Data); syntax == nil {
			b.JSON = v
			f.emit(&b.Event)
			f.reset()
			return
		}
	}
	if !f.InsideJSON() {
		f.dispatch()
	}
}

// recoverLine reads a line that is no SSE field, and reports whether it could.
func (f *Framer) recoverLine(l *Line, name string) bool {
	switch spelled := strings.TrimSpace(name); {
	case len(bytes.TrimSpace(l.Text)) == 0:
		if !f.Loose && f.block.dataLines > 0 {
			f.Report(blankLineSpaces.At(l.Position, "the line that should end this event holds spaces"))
		}
		f.endBlock(l)
	case strings.EqualFold(spelled, "data") && len(name) < len(l.Text):
		f.Report(PrefixMissing(l.Position, "the field is spelled "+excerpt.Quote(name)+`, not "data"`))
		f.data(l, len(name)+1)
	case name == "error" && len(name) < len(l.Text):
		f.Report(errorField.At(l.Position, `the error is on a line that begins "error:", which parsers drop`))
		f.emitLine(stream.Field, name, l, len(name)+1)
	case f.Continues(l.Text):
		f.continueData(l)
	case BeginsBare(l.Text):
		if f.block.dataLines > 0 {
			f.dispatch()
		}
		f.scanBare(l)
	default:
		return false
	}
	return true
}

func (f *Framer) continueData(l *Line) {
	b := &f.block
	fault := lineBroken.At(l.Position, `a payload goes on in this line, which lacks "data:"`)
	fault.Repair = "joined the lines, with nothing between them"
	if betweenTokens := bytes.ContainsAny([]byte{b.nesting.last, l.Text[0]}, " \t{}[]:,"); b.nesting.inString || !betweenTokens {
		f.Report(fault)
	} else {
		f.Report(payloadIndented.At(l.Position, `a payload is spread over lines that lack "data:"`))
		f.extend([]byte{'\n'})
		b.OneLine = false
	}
	f.extend(l.Text)
	if f.Loose && !f.InsideJSON() {
		f.dispatch()
	}
}

// recoverPayloads emits what an event holds that is not one JSON value.
func (f *Framer) recoverPayloads(e stream.Event) {
	for bytes.HasPrefix(e.Data, []byte("data:")) {
		rest := bytes.TrimLeft(e.Data[5:], " ")
		if !bytes.HasPrefix(rest, []byte("{")) && !bytes.HasPrefix(rest, []byte("data:")) && !stream.IsDone(rest) {
			break
		}
		fault := prefixDoubled.At(e.Position, `the payload begins with a second "data:"`)
		fault.Repair = "dropped the second prefix"
		f.Report(fault)
		e.Position, e.Data = e.Locate(len(e.Data)-len(rest)), rest
	}
	if !bytes.HasPrefix(bytes.TrimSpace(e.Data), []byte("{")) && !stream.IsDone(e.Data) {
		f.emit(&e)
		return
	}
	for {
		end, next, name := firstPayload(e.Data)
		one := e
		if next > 0 || f.Loose { // a logger may add fields after the payload
			one.Data = e.Data[:end]
		}
		f.emitParsed(&one, next > 0)
		if next == 0 {
			return
		}
		e.Position, e.Data, e.Name = e.Locate(next), e.Data[next:], name
		if !one.Broken && !f.Loose {
			fault := eventsGlued.At(e.Position, "another event begins in the same line")
			fault.Repair = "read them as separate events"
			f.Report(fault)
		}
	}
}

// firstPayload finds where the first payload of data ends, and where another begins, if one does.
func firstPayload(data []byte) (end, next int, name string) {
	if stream.IsDone(data) {
		end = len("[DONE]")
	}
	var n nesting
	for at := 0; end == 0 && at < len(data); at++ {
		if _, closed := n.feed(data[at : at+1]); closed {
			end = at + 1
		} else if data[at] == 'd' && at > 0 {
			if skip := PayloadAfterField(data[at:]); skip > 0 && BeginsEvent(data[at+skip:]) {
				return at, at + skip, ""
			}
		}
	}
	if end == 0 {
		return len(data), 0, ""
	}
	if rest := bytes.TrimLeft(data[end:], " \t\n"); bytes.HasPrefix(rest, []byte(`{"`)) || stream.IsDone(rest) {
		return end, len(data) - len(rest), ""
	}
	at := DataFieldIn(data[end:])
	if at < 0 {
		return end, 0, ""
	}
	// Between the two may be line ends that were written out, as \n or #012, and a name.
	if _, named, ok := bytes.Cut(data[end:][:at], []byte("event:")); ok {
		name = string(named) + "#"
		name = strings.TrimSpace(name[:strings.IndexAny(name, `\#`)])
	}
	return end, end + at + PayloadAfterField(data[end+at:]), name
}

// BeginsEvent reports whether text is a payload, and not part of a JSON string, where a quote would be escaped or be its end.
func BeginsEvent(text []byte) bool {
	return string(text) == "[DONE]" || text[0] == '{' && len(text) > 2 && text[2] >= 'A' && text[2] <= 'z' && text[2] != ']'
}

// PayloadAfterField returns the length of the "data:" field name that text
// begins with, if a JSON object or [DONE] follows it, and otherwise 0.
func PayloadAfterField(text []byte) int {
	rest, ok := bytes.CutPrefix(text, []byte("data:"))
	if rest = bytes.TrimPrefix(rest, []byte{' '}); ok && (bytes.HasPrefix(rest, []byte(`{"`)) || stream.IsDone(rest)) {
		return len(text) - len(rest)
	}
	return 0
}

// DataFieldIn returns where a "data:" field with a payload begins in a line, or -1.
func DataFieldIn(line []byte) int {
	for at := 0; ; at++ {
		next := bytes.Index(line[at:], []byte("data:"))
		if next < 0 {
			return -1
		}
		if at += next; PayloadAfterField(line[at:]) > 0 {
			return at
		}
	}
}

// emitParsed emits a payload that was meant as JSON, and says why if it is not.
func (f *Framer) emitParsed(e *stream.Event, overrun bool) {
	var syntax *payload.SyntaxError
	if !stream.IsDone(e.Data) {
		e.JSON, syntax = f.Parser.Parse(e.Data)
	}
	if e.Broken = syntax != nil; e.Broken {
		fault := syntaxFault(e, syntax)
		if overrun {
			fault.Message = "the payload breaks off where the next event begins"
		}
		f.out.Torn = f.ending && syntax.Cut && !overrun && fault.Rule == InvalidJSON
		f.Report(fault)
	}
	f.emit(e)
}

func syntaxFault(e *stream.Event, syntax *payload.SyntaxError) stream.Finding {
	rule, message := InvalidJSON, "the payload is not JSON: "+syntax.Error()
	rest, whole := bytes.TrimLeft(e.Data[min(syntax.Offset, len(e.Data)):], " "), bytes.TrimRight(e.Data, " )]")
	for _, dots := range [][]byte{[]byte("…"), []byte("..."), []byte("truncated")} {
		if bytes.HasPrefix(rest, dots) || syntax.Cut && bytes.HasSuffix(whole, dots) {
			rule, message = shortened, "the payload was shortened with "+excerpt.Quote(dots)+", so it is not JSON"
		}
	}
	if bytes.HasPrefix(e.Data, []byte(`{\"`)) {
		message = "the payload's quotes are escaped; if it was copied out of a JSON string, pass --input paste"
	}
	if syntax.Limit {
		rule, message = PastLimit, "the payload was not read: "+syntax.Error()
	}
	fault := rule.At(e.Locate(syntax.Offset), message)
	fault.Excerpt, fault.Repair = excerpt.Around(e.Data, syntax.Offset), "skipped the event"
	if e.JSON.NonEmpty() {
		fault.Repair = "read only the members that are whole"
	}
	return fault
}

func (f *Framer) emitTooLong(e *stream.Event) {
	fault := PastLimit.At(e.Position, fmt.Sprintf("the event is past the limit of %d MiB", limit.EventBytes>>20))
	fault.Repair = "skipped the event"
	f.Report(fault)
	e.JSON, _ = f.Parser.Parse(e.Data)
	e.Broken = true
	f.emit(e)
}
