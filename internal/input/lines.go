package input

import (
	"cmp"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/input/recording"
	"github.com/ssescope/ssescope/internal/input/transcript"
	"github.com/ssescope/ssescope/internal/redact"
)

// A lineReader reads a run of lines in any form: the user's file, or what is wrapped inside it.
//
// A line goes through three steps. [lineReader.line] gives it to a form that has taken over, the transcript takes out
// what is HTTP's or curl's, and [lineReader.dispatch] finds the form of what is left.
type lineReader struct {
	eventReader
	depth int
	outer log.Context // of the line that this text was quoted in

	// The forms, each with its own state.
	block      blockForm // that has taken over, or nil
	http       transcript.Reader
	recordings recording.Reader
	retyping   paste.Retyping
	printed    printedState
	prefix     log.Prefix
	quoted     log.Quoted
	csv        log.CSV
	records    log.Records
	joiner     log.Joiner // of this text's own pieces, if it is an inner one

	blockLine    int         // on which the latest trace or command began
	handingBack  int         // how many block forms are handing back their lines, to be read again
	behindPrefix bool        // the context is that of a prefix, and not the outer one
	open         *lineReader // whose payload last went on past a line with a prefix, or nil
	children     children

	number     int  // among the readers of the input
	createdAt  int  // in payloads of the input
	brokenLine int  // the latest that held JSON which does not parse
	wasPrinted bool // a payload has been a printed object

	hasQuotedReads bool // a quoted value has been a read of a body, and not a whole line
}

// A blockForm takes a run of lines, and reads them together.
type blockForm interface {
	Continues(line []byte) bool
	Add(*frame.Line)
	// Close reads the lines, and hands back those that turn out not to be of the form.
	Close(handBack func(*frame.Line))
}

func (in *input) newLineReader(conn *connection, depth int) *lineReader {
	in.readers++
	r := &lineReader{depth: depth, number: in.readers}
	r.init(in, conn, depth)
	r.lines.Emit = r.line
	r.lines.EmitBlock = r.event
	r.framer.Emit = r.frame
	r.http.Sink = httpSink{r}
	r.recordings = recording.Reader{Sink: recordingSink{r}, Totals: &in.recordings}
	r.recordings.SkipsFailedGets = in.options.InFolder
	r.recordings.ReadBodyFile = in.options.ReadBodyFile
	r.retyping.Report = r.framer.Report
	r.quoted.Contexts = &in.contexts
	r.csv.Contexts = &in.contexts
	r.records.Contexts = &in.contexts
	r.joiner.Lines = &r.lines
	return r
}

func (r *lineReader) bodyMayBegin() bool { return r.block == nil && r.http.BodyMayBegin() }

// isPassive reports whether no form has a claim on the next line, and nothing has to be removed from it.
func (r *lineReader) isPassive() bool {
	isClaimed := r.block != nil || r.printed.IsOpen() || r.recordings.InCapture() || r.in.err != nil
	return !isClaimed && r.http.IsPassive() && len(redact.SecretsOf(r.conn.Exchange)) == 0
}

// event gives the framer a whole event of a clean body in one step, and reports whether it took it.
func (r *lineReader) event(l *frame.Line) bool {
	return !r.framer.Loose && r.isPassive() && r.framer.Block(l)
}

func (r *lineReader) line(l *frame.Line) {
	// These are shortcuts for the commonest lines. The steps below would read them in the same way.
	if r.isPassive() && l.End != "\r" {
		var piece log.Piece
		switch {
		case !r.behindPrefix && frame.IsPlainSSE(l.Text):
			r.framer.Line(l)
			return
		case r.framer.Pending():
		case r.prefix.Repeats(l.Text):
			r.readBehind(l, r.prefix.Len(), nil)
			return
		case frame.HasPrefix(l.Text, `{"`) && r.records.MatchTemplate(l.Text, r.outer, &piece) && r.wants(&piece):
			r.carry(&piece, l.Origin())
			return
		}
	}

	for r.block != nil && !r.block.Continues(l.Text) {
		r.endBlock()
	}
	if r.in.err != nil {
		return
	}
	if r.block == nil {
		r.block = r.matchBlock(l)
		if r.block != nil {
			r.blockLine = l.Line
		}
	}
	if r.block != nil {
		r.block.Add(l)
		return
	}
	if plain := paste.WithoutColor(l.Text); len(plain) < len(l.Text) {
		l.Replace(plain)
		r.markPasted()
	}
	r.http.Line(l)
}

// matchBlock returns the form that a line begins and that takes the lines after it too, or nil.
func (r *lineReader) matchBlock(l *frame.Line) blockForm {
	const maxNesting = 8 // Each hands its lines back, so that many would take quadratic time.
	isHandedBack := r.handingBack > 0 && l.Line <= r.blockLine
	if isHandedBack || r.handingBack > maxNesting || r.isMidStream() {
		return nil
	}
	isFirst := r.depth == 0 && l.Line == 1 && l.Range.Start == 0
	switch {
	case isFirst && paste.ForeignFormat(l.Text) != "":
		return &foreignFile{hints: &r.in.hints}
	case transcript.BeginsTrace(l.Text):
		return &transcript.Trace{Recordings: &r.recordings, TimeIn: r.in.contexts.TimeIn}
	case transcript.CommandStart(l.Text) >= 0 && !log.NamesRequest(l.Text): // Otherwise see [matchLoggedCommand].
		return &transcript.Command{Request: r.readCommand}
	}
	return nil
}

func (r *lineReader) endBlock() {
	block := r.block
	r.block = nil
	if r.in.err != nil {
		return
	}
	r.handingBack++
	block.Close(r.line)
	r.handingBack--
}

// dispatch gives a line that is neither HTTP's nor curl's to its form.
func (r *lineReader) dispatch(l *frame.Line) {
	r.hideKeys(l)
	if r.retyping.Matches(l.Text) {
		wasRetyped := r.retyping.Undo(l, r.place())
		if wasRetyped {
			r.markPasted()
		}
	}
	if r.continuesPrinted(l.Text) {
		r.addPrintedRow(l)
		return
	}
	r.endPrinted()
	if len(l.Text) == 0 {
		r.framer.Line(l)
		return
	}
	if target, margin := r.continuedBy(l); target != nil {
		r.addRow(target, l, margin)
		return
	}

	if r.behindPrefix || r.isInterruptedBy(l.Text) {
		r.framer.Flush()
	}
	r.leavePrefix()
	line := l.Text
	switch {
	case frame.HasPrefix(line, "data:"):
		r.readDataLine(l)
	case frame.IsField(line):
		r.framer.Line(l)
	case frame.HasPrefix(line, "\ufeff"): // Files were joined.
		l.Skip(len("\ufeff"))
		r.line(l)
	case r.depth == 0 && r.in.payloads == 0 && r.handingBack == 0 && recording.BeginsCassette(line):
		r.block = &recording.Cassette{Reader: &r.recordings}
		r.block.Add(l)
	case r.depth == 0 && r.handingBack == 0 && !r.isInCleanStream() && r.csv.OpensRow(line):
		r.block = &log.Row{Read: r.readCSVRow}
		r.block.Add(l)
	case r.isInOtherMessage(line):
	case !r.prefix.IsBlank(line):
		whole := *l
		payloads := r.in.payloads
		isOpen := r.readLogLine(l)
		if r.in.payloads == payloads && !isOpen {
			r.passOver(&whole, &r.outer, false)
		}
	}
}

// readDataLine reads a line that begins as SSE's data does. In a paste it may be prose, or a label.
func (r *lineReader) readDataLine(l *frame.Line) {
	if isFurtherLine := r.framer.Pending() && !r.framer.Loose; isFurtherLine {
		r.framer.Line(l)
		return
	}
	value := l.Text[len("data:"):]
	objects := r.matchPrinted(l)
	escaped := log.MatchEscaped(l.Text, chunk.FirstObject(l.Text), r.outer)
	isProse := len(value) > 0 && !frame.BeginsPayload(value) && !r.framer.Pending() && !r.conn.MidStream()
	switch {
	case objects != nil:
		r.readPrintedLine(l, objects)
	case r.framer.Loose && r.wantsFirst(escaped):
		r.carryAll(escaped, l)
	case r.framer.Loose && isProse, r.isLoggingStream() && len(value) == 0 && !r.framer.Pending():
		r.passOver(l, &r.outer, false)
	default:
		r.framer.Line(l)
	}
}

// continuedBy returns the reader whose open payload a line is the rest of, or nil, and the line's margin.
func (r *lineReader) continuedBy(l *frame.Line) (target *lineReader, margin int) {
	if r.open != nil {
		margin = r.prefix.Margin(l.Text)
		target = r.open
		if margin > 0 && margin == r.prefix.Len() && r.children.any() {
			context := r.in.contexts.Around(l.Text[:margin], nil, r.outer)
			target = cmp.Or(r.children.byName[context.Key()], target)
		}
		if target.isContinuedBy(l.Text[margin:]) {
			return target, margin
		}
	}
	if r.isContinuedBy(l.Text) {
		return r, 0
	}
	return nil, 0
}

func (r *lineReader) isContinuedBy(row []byte) bool {
	return r.beginsPrintedBody(row) || (r.framer.Continues(row) && !r.isInterruptedBy(row))
}

// isInterruptedBy reports whether a line of a log is an event of its own, though the syntax would let it go on with
// the open payload. That payload is then another statement's, or was truncated.
func (r *lineReader) isInterruptedBy(row []byte) bool {
	if !r.framer.Loose || !r.framer.InsideJSON() || r.framer.ExpectsRow() {
		return false
	}
	mayBeNested := !r.framer.InsideString() && !(r.conn.MidStream() && frame.HasPrefix(row, "{"))
	return !mayBeNested && log.IsWholeEvent(row)
}

// addRow gives a reader a further line of its open payload.
func (r *lineReader) addRow(target *lineReader, l *frame.Line, margin int) {
	if margin > 0 && margin == r.prefix.Len() {
		l.At = cmp.Or(r.in.contexts.TimeIn(l.Text[:margin]), l.At)
	}
	l.Skip(margin)
	if target.beginsPrintedBody(l.Text) {
		r.beginPrintedBody(target, l)
		return
	}
	if r.open != nil {
		r.prefix.LearnMargin(margin)
	}
	target.framer.Line(l)
}

// place says where the latest line has left off.
func (r *lineReader) place() paste.Place {
	open := &cmp.Or(r.open, r).framer
	switch {
	case r.printed.InString() || r.framer.InsideString() || open.InsideString():
		return paste.InString
	case r.printed.IsOpen() || r.framer.InsideJSON() || open.InsideJSON():
		return paste.InPayload
	}
	return paste.BetweenPayloads
}

// isMidStream reports whether the next line can only be the rest of a wrapped one, or a line of a log.
func (r *lineReader) isMidStream() bool {
	expectsRow := r.printed.InString() || r.framer.ExpectsRow() || cmp.Or(r.open, r).framer.ExpectsRow()
	return expectsRow || r.isLoggingStream()
}

// isLoggingStream reports whether a stream is running whose lines a logger wrote.
func (r *lineReader) isLoggingStream() bool {
	conn := r.conn
	if conn.Request == "" {
		conn = r.in.latest
	}
	return conn.isLogged && conn.Awaiting() && conn.Exchange.Status == 0
}

// isInOtherMessage reports whether a line is an indented one of a log's own message, such as a line of code in a
// stack trace. Code may look like any part of a stream, but not like a whole event.
func (r *lineReader) isInOtherMessage(line []byte) bool {
	isIndented := line[0] <= ' ' && r.prefix.Margin(line) < r.prefix.Len()
	return isIndented && !r.in.followsChunk && r.isLoggingStream() && !chunk.IsWholeIn(line)
}

// isInCleanStream reports whether a stream is running that has come as SSE, with nothing else in between.
func (r *lineReader) isInCleanStream() bool {
	return !r.framer.Loose && r.conn.MidStream() && r.conn.Framed()
}

// markPasted records that a person or a logger has handled the text.
func (r *lineReader) markPasted() {
	r.framer.Loose = true
	r.conn.Evidence &= r.conn.kept
}

func (r *lineReader) endBody() {
	r.endPrinted()
	r.framer.Close()
}

// close ends the text, but not its connection, which may be shared.
func (r *lineReader) close() {
	r.lines.Flush()
	r.http.Flush()
	for r.block != nil {
		r.endBlock()
	}
	r.http.Close()
	r.in.hints.curl = cmp.Or(r.http.CurlError, r.in.hints.curl)
	r.recordings.Close()
	r.children.close(r.conn)
}
