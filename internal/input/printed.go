package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds the payloads among the objects that a program has printed. Package repr reads their syntax.

// ofPrinting is the evidence that an SDK does not pass on.
const ofPrinting = stream.HasWireJSON | stream.HasFraming | stream.HasTerminator

const printedNotation = "a printed object"

// printedState is the object whose lines are being gathered, with the context of its first.
type printedState struct {
	repr.Gatherer
	context log.Context
	current repr.Object // whose JSON is being read, or zero
}

// matchPrinted returns the printed objects of a line if any is of use, and otherwise nil. It is if it holds something
// to read, or goes on in the next line.
func (r *lineReader) matchPrinted(l *frame.Line) []repr.Printed {
	objects := r.printed.Match(l)
	// Where the line also holds JSON, what is not a printed chunk is left to the other forms.
	holdsJSON := chunk.FirstObject(l.Text) < len(l.Text) || frame.DataFieldIn(l.Text) >= 0
	for i := range objects {
		object := &objects[i]
		v := payload.JSON(object.JSON).Value()
		isUnfinished := object.Err != nil && object.Err != repr.ErrSyntax
		isRestOfChunk := object.IsBare() && i == 0 && !holdsJSON && closesMore(l.Text, object)
		// Python puts no comma after bare fields, so this is one row of an object whose other rows were not gathered.
		isRow := object.IsBare() && v.Len() == 1 && string(object.Text[object.End:]) == ","
		switch {
		case isRestOfChunk, isRow:
			return nil
		case isUnfinished, r.payloadIn(object, v).Exists() && (object.Err == nil || frame.DataFieldIn(l.Text) < 0):
			return objects
		case !holdsJSON && !object.IsBare(), !holdsJSON && r.conn.MidStream() && !r.framer.Pending() && r.wasPrinted:
			return objects
		}
	}
	return nil
}

// closesMore reports whether bare fields are followed by a bracket that nothing in their line has opened.
func closesMore(line []byte, object *repr.Printed) bool {
	_, isDamaged := chunk.RemainsIn(line, false)
	return isDamaged && object.Err != repr.ErrTruncated && !bytes.ContainsAny(line[:object.Start], "([{")
}

// payloadIn returns what there is to read in a printed object. One of a class is a delta whatever else it has.
func (r *lineReader) payloadIn(object *repr.Printed, v payload.Value) payload.Value {
	isDelta := partial.MayBeDelta(v) && !chunk.IsRecord(v) && (object.Class != "" || r.conn.parts.isFlowing)
	isMinor := r.in.payloads > 0 && chunk.TypeOf(v) != "" && !partial.IsMadeByHelper(v)
	if isDelta || isMinor || r.in.messages.isInHistory() {
		return v
	}
	found := chunk.Within(v)
	if !found.Exists() && r.in.payloads == 0 && r.in.messages.matches(v) {
		return v
	}
	return found
}

// readPrintedLine reads the objects of a line. Those of a list share the words before the first.
func (r *lineReader) readPrintedLine(l *frame.Line, objects []repr.Printed) {
	var context log.Context
	hasContext := false
	afterError := false
	for i := range objects {
		object := &objects[i]
		if !hasContext {
			var suffix []byte
			if i == len(objects)-1 {
				suffix = object.Text[object.End:]
			}
			context = r.in.contexts.Around(log.BeforeField(l.Text[:object.Start]), suffix, r.outer)
		}
		object.From.At = cmp.Or(context.At, l.At)
		if object.Err == repr.ErrTruncated {
			r.prefix.Learn(l.Text[:object.Start])
			l.Skip(object.Start)
			r.printed.context = context
			r.printed.Begin(object.From, l)
			return
		}
		// After an error, a part may be all that is left of a chunk. Bare fields among other words may be SQL.
		mayBePart := !afterError && (!object.IsBare() || len(objects) == 1)
		v := chunk.Within(payload.JSON(object.JSON).Value())
		if mayBePart || chunk.Is(v) || partial.IsMessageChunk(v) {
			wasRead := r.readPrinted(object, &context)
			hasContext = hasContext || wasRead
		}
		afterError = afterError || object.Err != nil
	}
}

// readPrinted reads an object that has all its lines, and reports whether it held a payload.
func (r *lineReader) readPrinted(object *repr.Printed, context *log.Context) bool {
	outer := payload.JSON(object.JSON).Value()
	v := r.payloadIn(object, outer)
	line := &frame.Line{Position: object.From.Position, Text: object.Text}
	if !r.isInCleanStream() || v.Exists() {
		r.framer.Flush()
		r.markPasted()
	}
	switch {
	case object.Err == repr.ErrDeep || object.Err == repr.ErrLong:
		r.skipPrinted(object, outer)
		return false
	case object.Err != nil, !v.Exists() && object.IsBare() && len(object.Text) == object.End:
		r.in.noteUnread(line, context)
		r.passOver(line, context, true)
		r.in.followsChunk = false
		return false
	case !v.Exists() && r.isInCleanStream():
		r.readOtherLine(line)
		return false
	case !v.Exists():
		v = outer // It may be a record, with a stream in its strings.
	}

	own := *context
	if v != outer {
		own = r.in.contexts.OfRecord(outer, own)
	}
	target := r.enter(&own)
	target.label += notationOf(object, v)
	isShortened := slices.IndexFunc(object.Elided, chunk.HoldsOutput)
	switch {
	case chunk.IsRequest(v) && len(object.Elided) > 0:
		target.conn.skipRequest(line.Line, &own)
		return true
	case chunk.IsRequest(v):
		target.readRequest(v.Raw(), outer.Get("url").Str(), line.Line)
		return true
	case isShortened >= 0:
		message := "the printer left out " + excerpt.Quote(object.Elided[isShortened]) +
			" or a part of it; print each chunk as JSON"
		target.framer.ReportLoss(frame.Shortened.At(line.Position, message))
	}
	if object.Guessed.Line > 0 {
		target.framer.ReportLoss(frame.WrapGuessed(object.Guessed))
	}
	payloads := r.in.payloads
	target.printed.current = object.Object
	target.framer.Convert(object.From, v.Raw(), printedNotation, ofPrinting)
	target.printed.current = repr.Object{}
	r.wasPrinted = r.wasPrinted || r.in.payloads > payloads
	return v != outer || r.in.payloads > payloads || len(target.conn.parts.deltas) > 0
}

// notationOf tells two printings of a chunk apart where no words do. Events have a class for each type.
func notationOf(object *repr.Printed, v payload.Value) string {
	switch {
	case object.Class == "":
		return "dict"
	case chunk.TypeOf(v) != "":
		return "event"
	}
	return object.Class
}

// skipPrinted reports an object that is past a limit, if it seems to be a chunk.
func (r *lineReader) skipPrinted(object *repr.Printed, v payload.Value) {
	if r.wasPrinted || chunk.Within(v).Exists() || chunk.Resembling(v) != nil {
		r.in.suspectLine = object.From.Line
		r.in.hints.limit = "a printed object was not read: " + object.Err.Error()
		r.framer.ReportLoss(frame.PastLimit.At(object.From.Position, r.in.hints.limit))
	}
}

// beginsPrintedBody reports whether a row shows that the brace alone before it began a printed object, and not JSON.
func (r *lineReader) beginsPrintedBody(row []byte) bool {
	return r.framer.HoldsOnlyBrace() && frame.HasPrefix(row, " ") && repr.BeginsField(bytes.TrimLeft(row, " "))
}

// beginPrintedBody takes over such an object from the reader that framed its brace.
func (r *lineReader) beginPrintedBody(holder *lineReader, row *frame.Line) {
	origin := holder.framer.TakeBackBrace()
	if !holder.behindPrefix {
		r.prefix.Learn(nil)
	}
	r.printed.context = holder.context
	r.printed.Begin(origin, &frame.Line{Text: []byte("{"), Range: origin.Range})
	r.gather(row)
}

// continuesPrinted reports whether a line is the next of the object that is being gathered.
func (r *lineReader) continuesPrinted(line []byte) bool {
	if !r.printed.IsOpen() {
		return false
	}
	row := line[r.printed.Margin(r.prefix.Margin(line)):]
	isOwnEvent := !frame.HasPrefix(row, " ") && log.IsWholeEvent(row)
	if isOwnEvent && r.printed.ExpectsText(row) { // A model may quote a stream, and another program may have been cut.
		return chunk.ObjectIn(r.printed.Start()).IsOfUse()
	}
	return !isOwnEvent && r.printed.Continues(row)
}

func (r *lineReader) addPrintedRow(l *frame.Line) {
	whole := *l
	l.Skip(r.printed.Margin(r.prefix.Margin(l.Text)))
	size := len(l.Text)
	hasEnded := r.gather(l)
	if hasEnded && len(l.Text) == size { // The line turned out not to be the object's.
		r.dispatch(&whole)
	} else if objects := r.matchPrinted(l); hasEnded && objects != nil { // In a list, the next object may begin here.
		r.readPrintedLine(l, objects)
	}
}

// gather adds a row to the open object, and reads that if it has ended.
func (r *lineReader) gather(row *frame.Line) (hasEnded bool) {
	object := r.printed.Add(row)
	if object != nil {
		context := r.printed.context
		r.readPrinted(object, &context)
	}
	return object != nil
}

// endPrinted reads the object that is being gathered as it stands, since no more of it will come.
func (r *lineReader) endPrinted() {
	if r.printed.IsOpen() {
		context := r.printed.context
		r.readPrinted(r.printed.End(), &context)
	}
}
