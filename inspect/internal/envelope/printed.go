package envelope

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/internal/literal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds the objects that an SDK has parsed and a program has printed. Package literal reads them.

// ofPrinting is the evidence that an SDK does not pass on.
const ofPrinting = stream.HasWireJSON | stream.HasFraming | stream.HasTerminator

const (
	// narrowestRow is the least width of a line that is taken to be wrapped where the syntax does not show it.
	narrowestRow = 40
	// mostTries bounds how often an object with no brackets around it is parsed to see if it is whole.
	mostTries = 100
)

// A printedObject is an object whose lines are being gathered.
type printedObject struct {
	from    carrier
	text    []byte
	opening []byte // its first word or member, with which the next object is likely to begin too
	scanner literal.Scanner
	row     frame.Row // the latest
	margin  int       // the most that its further lines have before them
	tries   int
	// isLaidOut says that the printer broke its lines. It may then have wrapped its strings too, and at spaces.
	isLaidOut bool
	guessed   stream.Position // of a line break that could not be undone exactly
}

// A printer is what is known of the statement that printed the latest chunk.
type printer struct {
	label       string
	firstMember string // "" if no chunk has been printed
}

func (p *printedObject) isInString() bool { return p.scanner.InString() || p.scanner.InLongString() }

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

// beginPrinted begins to gather an object that starts at an offset of a line.
func (t *text) beginPrinted(l *frame.Line, start int) {
	opening := openingOf(l.Text[start:])
	t.printed = &printedObject{from: t.carrierIn(l, l.Text[:start], nil), opening: bytes.Clone(opening)}
	t.log.prefix = append(t.log.prefix[:0], l.Text[:min(start, longestContext)]...)
	l.Skip(start)
	t.printed.add(l)
}

// beginPrintedAfterBrace takes over an object whose first line was a brace alone, if its second is not JSON.
func (t *text) beginPrintedAfterBrace(l *frame.Line, framer *frame.Framer) bool {
	if !framer.Pending() || !startsWith(l.Text, " ") || !literal.BeginsMember(bytes.TrimLeft(l.Text, " ")) {
		return false
	}
	origin, found := framer.TakeBackBrace()
	if !found {
		return false
	}
	if origin.Column == 1 && !l.Pinned {
		t.log.prefix = t.log.prefix[:0]
	}
	context := t.contextAround(t.log.prefix, nil)
	t.printed = &printedObject{from: carrier{Origin: origin, context: context}}
	t.printed.add(&frame.Line{Text: []byte("{"), Range: origin.Range})
	t.addPrintedRow(l)
	return true
}

// add appends a row, and reports whether the outermost bracket closed in it.
func (p *printedObject) add(l *frame.Line) (closed bool) {
	start := len(p.text)
	p.text = append(p.text, l.Text...)
	p.row = frame.Row{Text: p.text[start:], Skipped: l.Skipped, Further: start > 0 && !p.isLaidOut}
	p.from.Range.End = l.Range.End
	return p.scanner.Feed(l.Text)
}

// continuePrinted reads a further line of the object that is being gathered, and reports whether it was one.
func (t *text) continuePrinted(l *frame.Line) bool {
	p := t.printed
	if p == nil {
		return false
	}
	margin := t.log.marginOf(l.Text)
	if len(p.row.Text) == len(p.text) && !p.scanner.InString() {
		p.margin = margin
	}
	if p.scanner.InLongString() { // Its lines may look like anything.
		margin = min(margin, p.margin)
	}
	row := *l
	row.Skip(margin)
	if !p.isContinuedBy(row.Text, &t.log.wrap) {
		t.endPrinted()
		return false
	}
	if len(p.text)+len(row.Text) > limit.EventBytes || l.TooLong {
		t.printed = nil
		t.printedPastLimit(p.from.Position, p.text, nil)
		return true
	}
	return t.addPrintedRow(&row)
}

func (p *printedObject) isContinuedBy(line []byte, wrap *frame.Wrap) bool {
	if p.scanner.InLongString() {
		return true
	}
	text := bytes.TrimSpace(line)
	isFull := wrap.Fills(p.row)
	isWide := p.row.Skipped+len(p.row.Text) >= narrowestRow
	before := bytes.TrimRight(p.row.Text, " ")
	endsOpen := len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], "([{,:=")
	switch {
	case len(text) == 0:
		return len(line) > 0 && (isFull || !p.isInString()) && !p.scanner.Balanced()
	case line[0] != ' ' && holdsWholeChunk(line):
		return false
	case endsOpen && line[0] == ' ' && !p.scanner.InString():
		return true
	case p.beginsAgain(line) && (!isFull || p.scanner.Balanced()):
		return false
	case startsWith(text, `data: {"`) && !p.scanner.InString():
		return false
	case p.scanner.InString():
		mayBeWrapped := isWide || bytes.HasSuffix(p.row.Text, []byte(" "))
		return isFull || (mayBeWrapped && !holdsDataField(line))
	}
	// A printer that lays an object out breaks it after a comma or the like, or before an indent or a closing bracket.
	isLaidOut := endsOpen || line[0] <= ' ' || bytes.ContainsAny(text[:1], ")]}")
	return isWide || (isLaidOut && !p.scanner.Balanced())
}

// holdsWholeChunk reports whether a line has a chunk of its own, and so is not the rest of an object that was cut.
func holdsWholeChunk(line []byte) bool {
	var chunk, rest []byte
	if start := literal.Find(line); start >= 0 {
		object, err := literal.Parse(line[start:])
		if err != nil {
			return false
		}
		chunk = object.JSON
		rest = line[start+object.End:]
	} else {
		start = firstObject(line)
		end := start + frame.ValueEnd(line[start:])
		chunk = line[start:end]
		rest = line[end:]
	}
	closesMore := bytes.ContainsAny(rest, `)]}'"`) || startsWith(rest, ",")
	endsInBracket := len(rest) > 0 || bytes.ContainsAny(line[len(line)-1:], ")}")
	return endsInBracket && !closesMore && isChunk(payload.JSON(chunk).Value())
}

// beginsAgain reports whether a line begins another object like this one.
func (p *printedObject) beginsAgain(line []byte) bool {
	if bytes.HasSuffix(p.opening, []byte("(")) {
		at := bytes.Index(line, p.opening)
		return at == 0 || (at > 0 && !isLetter(line[at-1]) && bytes.IndexByte(line[:at], ')') < 0)
	}
	return len(p.opening) > 0 && bytes.HasPrefix(line, p.opening)
}

// addPrintedRow reports false for a line that turns out not to belong to the object.
func (t *text) addPrintedRow(l *frame.Line) bool {
	p := t.printed
	p.join(l, &t.log.wrap)
	rowStart := len(p.text)
	closed := p.add(l)
	if !closed && !p.scanner.Balanced() {
		return true
	}

	p.tries++
	object, err := literal.Parse(p.text)
	hasNoBrackets := object.Class == "" && p.text[0] != '{'
	mayGoOn := errors.Is(err, literal.ErrCut) || (err == nil && hasNoBrackets && t.log.wrap.Fills(p.row))
	if mayGoOn && p.tries < mostTries {
		return true
	}
	t.finishPrinted(object, err)
	if err != nil {
		return true
	}
	if object.End <= rowStart {
		return false
	}
	l.Skip(object.End - rowStart)
	t.printedLine(l) // In a list, the next object may begin here.
	return true
}

// join undoes the break between the latest row and the next.
func (p *printedObject) join(next *frame.Line, wrap *frame.Wrap) {
	if p.scanner.InLongString() && (len(next.Text) == 0 || !wrap.Fills(p.row)) {
		p.text = append(p.text, '\n')
		return
	}
	last := p.text[len(p.text)-1]
	isWord := func(c byte) bool { return isLetter(c) || isDigit(c) }
	at := frame.BetweenTokens
	switch {
	case p.isInString():
		at = frame.InText
	case next.Text[0] <= ' ' || p.row.Skipped+len(p.row.Text) < narrowestRow:
		p.isLaidOut = true
		return
	case isWord(last) && isWord(next.Text[0]) && !p.scanner.Balanced():
		at = frame.InToken
	}
	seam := wrap.Join(p.row, next.Text, at)
	next.Skip(seam.Indent)
	if seam.Space {
		p.text = append(p.text, ' ')
	}
	if seam.Guess && p.guessed.Line == 0 {
		p.guessed = next.Position
	}
}

// endPrinted reads the object that is being gathered as it stands, since no more of it will come.
func (t *text) endPrinted() {
	if t.printed == nil {
		return
	}
	object, err := literal.Parse(t.printed.text)
	if t.printed.scanner.Balanced() && errors.Is(err, literal.ErrCut) && object.JSON != nil {
		err = nil // Its last word was the logger's.
	}
	t.finishPrinted(object, err)
}

func (t *text) finishPrinted(object literal.Object, err error) {
	p := t.printed
	t.printed = nil
	if t.log.wrap.Unproven() {
		p.guessed = p.from.Position
	}
	switch {
	case errors.Is(err, literal.ErrDeep):
		t.printedPastLimit(p.from.Position, p.text, err)
	case err != nil && t.isDamagedChunk(p.text, p.from):
		t.unreadPrinted(p.from, p.text)
	case err != nil:
		t.noteUnread(&frame.Line{Text: p.text})
	default:
		if p.guessed.Line > 0 && hasPrintedMark(p.text) {
			t.keyedText(p.from.context.key).framer.ReportLoss(frame.WrapGuessed(p.guessed))
		}
		switch {
		case t.readPrinted(object, p.from, false), t.readMembers(payload.JSON(object.JSON).Value(), p.from):
		case object.Class == "" && p.text[0] != '{' && t.isLikeChunksSoFar(p.text, p.from):
			t.unreadPrinted(p.from, p.text)
		default:
			t.noteUnread(&frame.Line{Text: p.text})
		}
	}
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
		message := "the printer left out " + excerpt.Quote(object.Elided[i]) + " or a part of it; print each chunk as JSON"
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
