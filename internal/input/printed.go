package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds the objects that an SDK has parsed and a program has printed. Package literal reads them.

// ofPrinting is the evidence that an SDK does not pass on.
const ofPrinting = stream.HasWireJSON | stream.HasFraming | stream.HasTerminator

// A printer is what is known of the statement that printed the latest chunk.
type printer struct {
	label       string
	firstMember string // "" if no chunk has been printed
}

// printedLine reads the printed objects of a line, and reports whether it held a chunk or the start of an object.
func (t *text) printedLine(l *frame.Line) (took bool) {
	start := literal.Find(l.Text)
	if start < 0 {
		return false
	}
	if t.quotedObject(l, start) {
		return true
	}
	// Where the line also holds JSON, what is not a printed chunk is left to the other readers.
	holdsJSON := firstObject(l.Text) < len(l.Text)
	holdsField := holdsDataField(l.Text)
	afterError := false
	var from carrier
	for start >= 0 {
		object, err := literal.Parse(l.Text[start:])
		end := start + max(object.End, 1)
		next := literal.Find(l.Text[end:])
		if !took { // The objects of a list share the words before the first.
			from = t.carrierIn(l, l.Text[:start], suffixOf(l.Text, end, next))
		}
		hasNoBrackets := object.Class == "" && l.Text[start] != '{'
		mayGoOn := err == nil && hasNoBrackets && end == len(l.Text) && t.log.wrap.Fills(rowOf(l))
		switch {
		case errors.Is(err, literal.ErrDeep) || l.TooLong:
			return t.printedPastLimit(l.Position, l.Text[start:], err)
		case hasNoBrackets && !took && !holdsJSON && isRestOfObject(l.Text, start):
			t.skipRestOfObject(l, from)
			return true
		case errors.Is(err, literal.ErrCut) || mayGoOn:
			t.beginPrinted(l, start)
			if took {
				t.printed.from = from
			}
			return true
		case err != nil && !holdsField && t.isDamagedChunk(l.Text[start:end], from):
			t.unreadPrinted(from, l.Text[start:])
			return true
		case err != nil:
			afterError = true
			if !holdsJSON && !hasNoBrackets {
				t.keyedText(from.context.key).passOverBroken(&frame.Line{Position: l.Position, Text: l.Text[start:]})
			}
		default:
			found := t.readPrinted(object, from, afterError)
			if !found && !holdsJSON {
				found = t.readMembers(payload.JSON(object.JSON).Value(), from)
			}
			if !found && !took && hasNoBrackets && t.isLikeChunksSoFar(l.Text[start:end], from) {
				t.unreadPrinted(from, l.Text[start:])
				return true
			}
			took = took || found
		}
		start = next
		if next >= 0 {
			start += end
		}
	}
	return took
}

// isRestOfObject reports whether members are followed by a bracket that nothing before them has opened.
func isRestOfObject(line []byte, start int) bool {
	var scanner literal.Scanner
	scanner.Feed(line[start:])
	return scanner.Overclosed() && !bytes.ContainsAny(line[:start], "([{")
}

func (t *text) skipRestOfObject(l *frame.Line, from carrier) {
	if hasPrintedMark(l.Text) && t.isMidStream(from) {
		t.unreadPrinted(from, l.Text)
		return
	}
	t.stray(l)
	t.passOver(l, from.context.key)
}

// isDamagedChunk reports whether an object that is cut, or valid only so far, was meant as a chunk.
func (t *text) isDamagedChunk(text []byte, from carrier) bool {
	if t.log.printer.firstMember != "" && t.log.printer.label == from.context.label && t.isMidStream(from) {
		return true
	}
	// Outside a stream, an object with no string in it is taken for the code that prints the chunks.
	return hasPrintedMark(text) && (t.isMidStream(from) || bytes.IndexByte(text, '\'') >= 0)
}

// isLikeChunksSoFar reports whether members with no brackets around them begin as the stream's
// chunks do. If they are no chunk, their line must have been cut.
func (t *text) isLikeChunksSoFar(text []byte, from carrier) bool {
	known := t.log.printer
	return known.label == from.context.label && string(openingOf(text)) == known.firstMember+"=" && t.isMidStream(from)
}

func (t *text) isMidStream(from carrier) bool {
	return cmp.Or(t.log.keyed[from.context.key], t).link.conn.MidStream()
}

// suffixOf returns what a logger wrote after the end of an object, which is nothing if a next one follows.
func suffixOf(line []byte, end, next int) []byte {
	if next >= 0 {
		return nil
	}
	return line[end:]
}

func rowOf(l *frame.Line) frame.Row { return frame.Row{Text: l.Text, Skipped: l.Skipped} }

// quotedObject reads a printed object at an offset that stands inside double quotes, and so has its escapes doubled.
func (t *text) quotedObject(l *frame.Line, start int) bool {
	for _, name := range [...]string{`msg="`, `message="`} { // This is logfmt, and not a member that Python quoted so.
		if startsWith(l.Text[start:], name) {
			start += len(name)
		}
	}
	before := l.Text[:start]
	open := lastPlainQuote(before)
	if bytes.Count(before, []byte{'"'})%2 == 0 || open < 0 || !standsAlone(before, open) {
		return false
	}
	isCSV := open > 0 && before[open-1] == ','
	piece, size := unquote(l.Text[open:], false, isCSV)
	from := t.carrierIn(l, before[:open], l.Text[open+size:])
	from.slot = slotOf(l.Text, open)
	return t.carry(piece, from)
}

// openingOf returns the class or the first member's name of an object, with the character after it.
func openingOf(text []byte) []byte {
	const longestOpening = 60
	text = text[:min(len(text), longestOpening)]
	return text[:bytes.IndexAny(text, "(=:")+1]
}

func (t *text) unreadPrinted(from carrier, text []byte) {
	line := &frame.Line{Position: from.Position, Text: text}
	t.noteUnread(line)
	t.pasted()
	t.keyedText(from.context.key).unread(line)
}

// printedPastLimit reports an object that is too large to read, if it seems to be a chunk, and says whether it did.
func (t *text) printedPastLimit(where stream.Position, text []byte, err error) bool {
	if !hasPrintedMark(text) {
		return false
	}
	reason := fmt.Sprintf("it is past the limit of %d MiB", limit.EventBytes>>20)
	if errors.Is(err, literal.ErrDeep) {
		reason = err.Error()
	}
	t.in.hints.limit = "a printed object was not read: " + reason
	t.framer.ReportLoss(frame.PastLimit.At(where, t.in.hints.limit))
	return true
}

// readPrintedJSON reads what began like JSON and is Ruby's inspect or JavaScript with undefined in it.
func (t *text) readPrintedJSON(f *frame.Frame) bool {
	marks := []string{`"=>`, `" => `, ": undefined"}
	if !slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(f.Data, []byte(mark)) }) {
		return false
	}
	object, err := literal.Parse(f.Data)
	if err != nil {
		return false
	}
	return t.readPrinted(object, carrier{Origin: originOf(f), context: t.contextAround(nil, nil)}, false)
}

// readPrinted reads the chunk that an object is or holds, and reports whether there was one.
// After a syntax error only a whole chunk counts, as a part may be all that is left of one.
func (t *text) readPrinted(object literal.Object, from carrier, wholeOnly bool) bool {
	outer := payload.JSON(object.JSON).Value()
	v := outer
	if wholeOnly || !t.isPrintedDelta(outer, object.Class) {
		v = t.chunkIn(outer, wholeOnly)
	}
	if !v.Exists() {
		return false
	}
	t.framer.Flush()
	t.pasted()
	t.log.printer = printer{label: from.context.label, firstMember: outer.First().Name()}
	context := from.context
	if v != outer {
		context = t.recordContext(outer, context)
	}
	target := t.keyedText(cmp.Or(context.key, from.context.key))
	target.setContext(context)
	target.echoes.label += notationOf(object, v)
	defer t.leavePrefix(target)

	if i := slices.IndexFunc(object.Elided, holdsOutput); i >= 0 {
		message := "the printer left out " + excerpt.Quote(object.Elided[i]) +
			" or a part of it; print each chunk as JSON"
		target.framer.ReportLoss(frame.Shortened.At(from.Position, message))
	}
	if isMessageChunk(v) || (!isChunk(v) && !isMinorEvent(v)) {
		t.parts.class = object.Class
		return target.readPart(v, cmp.Or(kindOfPart(v), deltaPart), from.Origin, ofPrinting)
	}
	target.parts.sawWhole = true
	target.deliver(target.framer.Convert(from.Origin, v.Raw(), ofPrinting))
	return true
}

// isPrintedDelta reports whether an object is a delta, whatever members of a vendor it has.
func (t *text) isPrintedDelta(v payload.Value, class string) bool {
	if class == "" {
		return t.parts.flowing && mayBeDelta(v)
	}
	return mayBeDelta(v) || (class == t.parts.class && kindOfPart(v) == noPart && t.parts.kind == deltaPart)
}

// notationOf tells two printings of a chunk apart where no words do. Events have a class for each type.
func notationOf(object literal.Object, chunk payload.Value) string {
	switch {
	case object.Class == "":
		return "dict"
	case chunk.Get("type").Exists():
		return "event"
	}
	return object.Class
}

// chunkIn returns the chunk or the part of one that a value is, or else the first that it holds.
func (t *text) chunkIn(v payload.Value, wholeOnly bool) payload.Value {
	if isChunk(v) || (!wholeOnly && kindOfPart(v) != noPart) || (isMinorEvent(v) && t.in.taken > 0) {
		return v
	}
	if v.Get("snapshot").Exists() && !v.Get("chunk").Exists() { // An SDK's helper made it from a chunk.
		return payload.Value{}
	}
	for member := range v.Children() {
		name := member.Key()
		isSummary := string(name) == "snapshot" || string(name) == "output"
		if member.Kind() < payload.Array || isRequestMember(name) || isSummary {
			continue
		}
		if found := t.chunkIn(member, wholeOnly); found.Exists() {
			return found
		}
	}
	return payload.Value{}
}

// holdsOutput reports whether a member of this name is, or leads to, something that the model wrote.
func holdsOutput(name string) bool {
	switch name {
	case "choices", "candidates", "delta", "message", "item", "content_block", "content", "parts", "text", "thinking",
		"reasoning", "reasoning_content", "tool_calls", "tool_call_chunks", "function", "function_call", "functionCall",
		"arguments", "args", "partial_args", "json_path", "partial_json":
		return true
	}
	return false
}
