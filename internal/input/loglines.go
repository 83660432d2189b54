package input

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/route"
)

// This file finds a stream in a line that does not begin like SSE.

// readLogLine gives a line to the first form that matches it, and reports whether a payload goes on past it.
func (r *lineReader) readLogLine(l *frame.Line) (isOpen bool) {
	line := l.Text
	if beginsJSON(line) {
		r.framer.Line(l)
		return r.framer.Pending()
	}
	if container, matches := log.MatchContainerLine(line); matches {
		r.readContainerLine(l, container)
		return true
	}
	if reads := r.nextReads(line); reads != nil {
		r.carryAll(reads, l)
		return true
	}
	wasRow := r.readCSVRow(l)
	if wasRow {
		return true
	}
	if row, matches := paste.MatchTableRow(line); matches {
		r.readTableRow(l, row)
		return false
	}
	if request, prefix := matchLoggedCommand(l); request != nil {
		r.readLoggedCommand(request, prefix)
		return true
	}
	if !r.framer.Loose {
		r.framer.Flush() // so that it is known whether a stream is running
	}

	brace := chunk.FirstObject(line)
	if r.framer.Loose && log.IsPlain(line, brace) {
		return r.readPrefixed(l, len(log.BeforeField(line[:brace])))
	}
	brace = log.SkipOwnObjects(line, brace)
	value := log.ValueStart(line)
	if data := chunk.LinePayload(line[value:]); data != nil {
		target := r.enterPrefix(l, value, nil)
		target.readDialectLine(l, data)
		return false
	}

	pieces := r.quoted.MatchPrinted(line, r.outer)
	if pieces == nil {
		objects := r.matchPrinted(l)
		if objects != nil {
			r.readPrintedLine(l, objects)
			return r.printed.IsOpen()
		}
		pieces = r.quoted.Match(line, brace, r.outer)
	}
	if r.wantsFirst(pieces) {
		r.carryAll(pieces, l)
		return true
	}
	if escaped := log.MatchEscaped(line, brace, r.outer); r.wantsFirst(escaped) {
		r.carryAll(escaped, l)
		return true
	}
	if len(pieces) > 0 {
		r.passOver(&frame.Line{Position: l.Position, Text: pieces[0].Text}, &pieces[0].Context, false)
	}
	return r.readPlainLine(l, brace)
}

func beginsJSON(line []byte) bool {
	if frame.HasPrefix(line, `{"`) {
		return true
	}
	if chunk.IsDigit(line[0]) || !frame.BeginsBare(line) {
		return false
	}
	_, inside, _ := bytes.Cut(line, []byte{'{'})
	inside = bytes.TrimLeft(inside, " \t")
	return len(inside) == 0 || inside[0] == '"'
}

// readPlainLine reads a line that has no quoted or printed payload. Inside a clean stream it is the server's.
func (r *lineReader) readPlainLine(l *frame.Line, brace int) (isOpen bool) {
	line := l.Text
	hasObject := brace < len(line)
	hasField := hasObject && len(log.BeforeField(line[:brace])) < brace
	field := r.prefix.FieldStart(line)
	switch {
	case r.isInCleanStream() && hasObject && (hasField || chunk.BeginsIn(line[brace:])):
		r.framer.Report(frame.PrefixMissing(l.Position, "the payload stands behind "+excerpt.Quote(line[:brace])))
		l.Replace(slices.Concat([]byte("data:"), line[brace:]))
		r.framer.Line(l)
		return true
	case r.isInCleanStream():
	case log.NamesEventBeforeSuffix(line): // As one of the log's own lines, it would be taken for the request's start.
		r.markPasted()
		return true
	case hasObject && !frame.HasPrefix(line[brace:], `{\`):
		return r.readPrefixed(l, len(log.BeforeField(line[:brace])))
	case !hasObject && field > 0 && r.isFieldOfStream(line, field):
		r.readPrefixed(l, field)
		return true
	}
	r.readOtherLine(l)
	return false
}

// isFieldOfStream reports whether a line with no object is a stream's. A "data: [DONE]" must be written as the lines of
// streams are, or come when one waits for it.
func (r *lineReader) isFieldOfStream(line []byte, start int) bool {
	if !frame.HasPrefix(line[start:], "data:") || !bytes.Contains(line[start:], []byte("[DONE]")) {
		return true
	}
	context := r.in.contexts.Around(line[:start], log.Suffix(line, start), r.outer)
	return r.prefix.IsLike(line[:start]) || r.in.isInStyle(&context) || r.connectionOf(context.Key()).Awaiting()
}

// readOtherLine takes a line that holds no payload. Inside a clean stream it is the server's, and elsewhere the log's.
func (r *lineReader) readOtherLine(l *frame.Line) {
	in := r.in
	in.noteUnread(l, &r.outer)
	key, label, at := in.contexts.Mention(l.Text, r.outer)
	conn := r.connectionOf(key)
	isFence := frame.HasPrefix(bytes.TrimLeft(l.Text, " "), "```")
	value := l.Text[log.ValueStart(l.Text):]
	isDialectsOwn := !r.framer.Loose && conn.codeSize > 0 && conn.MidStream() && bytes.HasSuffix(value, []byte(`"`))
	switch {
	case paste.MarksGap(l.Text, in.followsChunk):
		r.markPasted()
		conn.suspects.Add(log.Suspect{Fault: paste.Gap(l)})
	case paste.IsPacketDump(l.Text):
		r.markPasted()
		r.framer.ReportLoss(paste.PacketDump(l.Position))
	case r.isInCleanStream():
		r.framer.Line(l)
	case isDialectsOwn || conn.isDamagedDialectLine(value):
		conn.suspect(l, nil, log.Style{})
	default:
		r.markPasted()
		in.router.Mention(route.Mention{Request: key, Statement: label, Line: l.Line, At: at})
	}
	in.followsChunk = in.followsChunk && isFence
	in.messages.ended = in.messages.ended || bytes.ContainsFunc(l.Text, unicode.IsLetter)
	if conn.Next != nil && !isFence { // A person has stepped in between a command and its reply.
		conn.kept = ofPaste
		conn.Evidence &= ofPaste
	}
}

// passOver takes a line, or a value, in which no payload was found. It may hold the remains of one.
func (r *lineReader) passOver(l *frame.Line, outer *log.Context, isBroken bool) {
	remains, isDamaged := chunk.RemainsIn(l.Text, isBroken)
	if !isDamaged {
		return
	}
	context := *outer
	if remains.Start > 0 {
		context = r.in.contexts.Around(log.BeforeField(l.Text[:remains.Start]), nil, *outer)
	}
	conn := r.conn
	if key := cmp.Or(context.Key(), outer.Key()); key != "" && key != conn.Request {
		conn = cmp.Or(r.child(key, key), r).conn
	}
	if chunk.IsRequest(chunk.Within(remains.Value)) {
		conn.skipRequest(l.Line, &context)
		return
	}
	conn.suspect(l, &remains, context.Style())
}

// readPrefixed frames what follows a line's prefix, and reports whether its payload goes on past the line.
func (r *lineReader) readPrefixed(l *frame.Line, start int) (isOpen bool) {
	if start == 0 { // With no prefix, nothing shows that a logger wrote the line, so its end is kept.
		return r.readBehind(l, 0, nil)
	}
	return r.readBehind(l, start, r.prefix.CutSuffix(l, start))
}

// readBehind is like readPrefixed, for a line whose suffix is known.
func (r *lineReader) readBehind(l *frame.Line, start int, suffix []byte) (isOpen bool) {
	target := r.enterPrefix(l, start, suffix)
	target.framer.Line(l)
	if target.framer.Pending() {
		r.open = target
	}
	return target.framer.Pending()
}

// enterPrefix takes the prefix off a line, and returns the reader of the request that it names.
func (r *lineReader) enterPrefix(l *frame.Line, start int, suffix []byte) *lineReader {
	if start == 0 {
		return r
	}
	r.markPasted()
	context := r.in.contexts.Around(l.Text[:start], suffix, r.outer)
	r.prefix.Learn(l.Text[:start])
	if context.At != 0 {
		l.At = context.At
	}
	l.Skip(start)
	return r.enter(&context)
}

// enter returns the reader of the request that a context names, and gives it the context.
func (r *lineReader) enter(context *log.Context) *lineReader {
	target := r
	if key := context.Key(); key != "" && key != r.conn.Request {
		target = cmp.Or(r.child(key, key), r)
	}
	if target.framer.InsideJSON() {
		target.framer.Flush() // It must be judged by the line that it began in.
	}
	target.setContext(context)
	target.behindPrefix = true
	return target
}

func (r *lineReader) leavePrefix() {
	if r.behindPrefix {
		r.behindPrefix = false
		r.setContext(&r.outer)
	}
}

// setOuter tells an inner text the context of the line that its next bytes were quoted in.
func (r *lineReader) setOuter(outer *log.Context) {
	r.outer = *outer
	if !r.behindPrefix {
		r.setContext(outer)
	}
}

// readCSVRow reads the cell of a row that holds a part of a stream, and reports whether the line was a table's.
// If no cell holds one, the line must show that in another way, or else it may be of any other form.
func (r *lineReader) readCSVRow(l *frame.Line) bool {
	cells := r.csv.Match(l.Text, r.outer)
	for i := range cells {
		if r.wants(&cells[i].Piece) {
			r.csv.Learn(&cells[i])
			r.carry(&cells[i].Piece, cells[i].Origin(l))
			return true
		}
	}
	hasQuotes := slices.ContainsFunc(cells, func(cell log.Cell) bool { return cell.IsQuoted })
	spansLines := l.Text[0] != '"' && bytes.IndexByte(l.Text, '\n') >= 0
	if !hasQuotes || !(r.csv.IsKnown() || spansLines) {
		return false
	}
	for _, cell := range cells {
		r.passOver(&frame.Line{Position: l.Position, Text: cell.Text}, &cell.Context, false)
	}
	if i := slices.IndexFunc(cells, log.Cell.SpansLines); i >= 0 { // It may be an error with its trace.
		r.in.noteUnread(&frame.Line{Position: l.Position, Text: cells[i].Text}, &r.outer)
	}
	r.readOtherLine(l)
	return true
}

func (r *lineReader) readContainerLine(l *frame.Line, line log.ContainerLine) {
	r.markPasted()
	inner := r.child("\n"+string(line.Output), "")
	if inner == nil {
		return
	}
	context := r.in.contexts.Around(line.Time, nil, r.outer)
	from := l.Origin()
	from.At = cmp.Or(context.At, l.At)
	inner.setOuter(&context)
	inner.lines.Write(line.Text, from)
	if !line.IsPartial {
		inner.lines.Write([]byte{'\n'}, from)
	}
}

func (r *lineReader) readTableRow(l *frame.Line, row paste.TableRow) {
	r.markPasted()
	field := frame.Line{Position: l.Position, Range: l.Range, At: r.in.contexts.TimeIn(row.Time)}
	if string(row.Name) != "message" && len(row.Name) > 0 {
		field.Replace(slices.Concat([]byte("event:"), row.Name))
		r.framer.Line(&field)
	}
	field.Replace(slices.Concat([]byte("data:"), row.Data))
	r.framer.Line(&field)
}
