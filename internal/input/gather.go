package input

import (
	"bytes"
	"cmp"
	"errors"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file gathers the lines of a printed object that is laid out or wrapped.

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
	widest  int       // of its rows
	tries   int
	// isLaidOut says that the printer broke its lines. It may then have wrapped its strings too, and at spaces.
	isLaidOut bool
	guessed   stream.Position // of a line break that could not be undone exactly
	// doubted is the break after the widest row of a long string that does not end as a line of text would.
	doubted      stream.Position
	doubtedWidth int
	longWidth    int // of the widest row that ended inside a long string
}

func (p *printedObject) isInString() bool { return p.scanner.InString() || p.scanner.InLongString() }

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
	if origin.Column == 1 && !l.NoColumns {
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
	p.widest = max(p.widest, l.Skipped+utf8.RuneCount(l.Text))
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
	mayNest := isWide && !p.scanner.Balanced() && bytes.HasSuffix(p.opening, []byte("(")) &&
		bytes.HasPrefix(line, p.opening)
	switch {
	case len(text) == 0:
		return len(line) > 0 && (isFull || !p.isInString()) && !p.scanner.Balanced()
	case line[0] != ' ' && holdsWholeChunk(line): // The object was cut.
		return false
	case endsOpen && !p.scanner.InString() && (line[0] == ' ' || mayNest):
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

// beginsAgain reports whether a line begins another object like this one.
func (p *printedObject) beginsAgain(line []byte) bool {
	if bytes.HasSuffix(p.opening, []byte("(")) {
		at := bytes.Index(line, p.opening)
		if at <= 0 {
			return at == 0
		}
		isNested := line[at-1] == '=' || line[at-1] == '[' // All of a SimpleNamespace is of one class.
		return !isNested && !isLetter(line[at-1]) && bytes.IndexByte(line[:at], ')') < 0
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
	if p.scanner.InLongString() {
		p.joinLongString(next, wrap)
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

// joinLongString undoes a break in a string whose line ends are its own. After a row that is as wide as a terminal,
// nothing shows whether the text had a newline there.
func (p *printedObject) joinLongString(next *frame.Line, wrap *frame.Wrap) {
	const narrowestTerminal = 60
	width := p.row.Skipped + utf8.RuneCount(p.row.Text)
	isFull := wrap.Fills(p.row)
	lacksOne := wrap.Fills(frame.Row{Text: p.row.Text, Skipped: p.row.Skipped + 1})
	switch {
	case len(next.Text) == 0:
		isFull = false
	case isFull || lacksOne:
		p.guessed = cmp.Or(p.guessed, next.Position)
	case width < narrowestTerminal || width < p.doubtedWidth:
	case width == p.longWidth || !endsLineOfText(p.row.Text, next.Text):
		p.doubted = next.Position
		p.doubtedWidth = width
	}
	p.longWidth = max(p.longWidth, width)
	if !isFull {
		p.text = append(p.text, '\n')
	}
}

// endsLineOfText reports whether a break stands where prose, a list or code would have one.
func endsLineOfText(row, next []byte) bool {
	marker, _, isWord := bytes.Cut(next, []byte{' '})
	isNumber := len(marker) > 1 && string(bytes.TrimLeft(marker, "0123456789")) == "."
	isBullet := string(marker) == "*" || string(marker) == "-" || startsWith(marker, "#")
	if (isWord && (isNumber || isBullet)) || startsWith(next, "  ") {
		return true
	}
	endsSentence := bytes.ContainsAny(row[max(len(row)-1, 0):], ".:!?")
	return endsSentence && (startsWith(next, `"""`) || ('A' <= next[0] && next[0] <= 'Z'))
}

// endPrinted reads the object that is being gathered as it stands, since no more of it will come.
func (t *text) endPrinted() {
	if t.printed == nil {
		return
	}
	object, err := literal.Parse(t.printed.text)
	text := t.printed.text
	lastWord := text[bytes.LastIndexByte(text, ' ')+1:]
	mayBeLoggers := !bytes.Contains(lastWord, []byte("_")) && !bytes.HasSuffix(lastWord, []byte("="))
	if errors.Is(err, literal.ErrCut) && object.JSON != nil && t.printed.scanner.Balanced() && mayBeLoggers {
		err = nil
	}
	t.finishPrinted(object, err)
}

func (t *text) finishPrinted(object literal.Object, err error) {
	p := t.printed
	t.printed = nil
	if t.log.wrap.Unproven() {
		p.guessed = p.from.Position
	}
	if p.guessed.Line == 0 && p.doubtedWidth >= p.widest-1 { // A terminal may have trimmed a space.
		p.guessed = p.doubted
	}
	switch {
	case errors.Is(err, literal.ErrDeep):
		t.printedPastLimit(p.from.Position, p.text, err)
	case err != nil && t.isDamagedChunk(p.text, p.from):
		t.unreadPrinted(p.from, p.text)
	case err != nil:
		line := &frame.Line{Position: p.from.Position, Text: p.text}
		t.noteUnread(line)
		t.keyedText(p.from.context.key).passOverBroken(line)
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
