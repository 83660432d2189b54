package repr

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

const (
	// minWrappedRow is the least width of a line that is taken to be wrapped where the syntax does not show it.
	minWrappedRow = 40
	// maxTries bounds how often an object with no brackets around it is parsed to see if it is whole.
	maxTries = 100
)

// A Printed is an object as it stood in the input.
type Printed struct {
	Object
	Err     error  // from [Parse]
	Text    []byte // from its start on
	Start   int    // where that is in its line
	From    frame.Origin
	Guessed stream.Position // of a line break that could not be undone exactly
}

// IsBare reports whether the object has no brackets around its fields, as pydantic prints one.
func (p *Printed) IsBare() bool { return p.Class == "" && p.Text[0] != '{' }

// A Gatherer joins the lines of printed objects that are laid out or wrapped. The zero value is ready to use.
type Gatherer struct {
	open *openObject
	wrap frame.Wrap
}

// An openObject is an object whose lines are being gathered.
type openObject struct {
	from    frame.Origin
	text    []byte
	opening []byte // its class or first field, with which the next object is likely to begin too
	scanner scanner
	row     frame.Row // the latest
	margin  int       // the most that its further lines have before them
	widest  int       // of its rows
	tries   int
	// isLaidOut says that the printer broke its lines. It may then have wrapped its strings too, and at spaces.
	isLaidOut bool
	guessed   stream.Position
	// doubted is the break after the widest row of a long string that does not end as a line of text would.
	doubted      stream.Position
	doubtedWidth int
	longWidth    int // of the widest row that ended inside a long string
}

// Match returns the objects that begin in a line. If the last may go on in the next line,
// its error is [ErrTruncated].
func (g *Gatherer) Match(l *frame.Line) []Printed {
	var objects []Printed
	for at := 0; at < len(l.Text); {
		next := Find(l.Text[at:])
		if next < 0 {
			break
		}
		at += next
		found := Printed{Text: l.Text[at:], Start: at, From: l.Origin()}
		found.Object, found.Err = Parse(found.Text)
		endsLine := found.Err == nil && found.End == len(found.Text)
		switch {
		case l.TooLong:
			found.Err = ErrLong
		case endsLine && found.IsBare() && g.wrap.Fills(frame.Row{Text: l.Text, Skipped: l.Skipped}):
			found.Err = ErrTruncated
		}
		objects = append(objects, found)
		if found.Err != nil && found.Err != ErrSyntax {
			break
		}
		at += max(found.End, 1)
	}
	return objects
}

// IsOpen reports whether an object has begun and has not ended.
func (g *Gatherer) IsOpen() bool { return g.open != nil }

// Start returns enough of the open object to show what it is.
func (g *Gatherer) Start() []byte {
	const enough = 4 << 10
	return g.open.text[:min(len(g.open.text), enough)]
}

// InString reports whether the latest line ended inside a string.
func (g *Gatherer) InString() bool { return g.open != nil && g.open.isInString() }

// ExpectsText reports whether a line is more of a string, whatever it looks like. That is so if the string spans
// lines, or if the latest row ended inside it at the width of the wrapping, which this line may be the first to show.
func (g *Gatherer) ExpectsText(line []byte) bool {
	if !g.InString() {
		return false
	}
	row := g.open.row
	width := row.Skipped + utf8.RuneCount(row.Text)
	isAsWide := width >= minWrappedRow && utf8.RuneCount(line) == width
	return g.open.scanner.InLongString() || g.wrap.Fills(row) || isAsWide
}

func (p *openObject) isInString() bool { return p.scanner.InString() || p.scanner.InLongString() }

// Begin takes the first line of an object, from where the object begins.
func (g *Gatherer) Begin(from frame.Origin, l *frame.Line) {
	const maxOpening = 60
	start := l.Text[:min(len(l.Text), maxOpening)]
	g.open = &openObject{from: from, opening: bytes.Clone(start[:bytes.IndexAny(start, "(=:")+1])}
	g.open.add(l)
}

// Margin returns how much of the margin of a further line is not the object's own text.
func (g *Gatherer) Margin(margin int) int {
	if g.open.scanner.InLongString() && !g.open.isInFirstRow() {
		return min(margin, g.open.margin)
	}
	return margin
}

func (p *openObject) isInFirstRow() bool { return len(p.row.Text) == len(p.text) }

// add appends a row, and reports whether the outermost bracket closed in it.
func (p *openObject) add(l *frame.Line) (closed bool) {
	start := len(p.text)
	p.text = append(p.text, l.Text...)
	p.row = frame.Row{Text: p.text[start:], Skipped: l.Skipped, Further: start > 0 && !p.isLaidOut}
	p.widest = max(p.widest, l.Skipped+utf8.RuneCount(l.Text))
	p.from.Range.End = l.Range.End
	return p.scanner.Feed(l.Text)
}

// Continues reports whether a line, without its margin, is the next of the open object.
func (g *Gatherer) Continues(line []byte) bool {
	p := g.open
	if p.scanner.InLongString() {
		return true
	}
	text := bytes.TrimSpace(line)
	isFull := g.wrap.Fills(p.row)
	isWide := p.row.Skipped+len(p.row.Text) >= minWrappedRow
	before := bytes.TrimRight(p.row.Text, " ")
	endsOpen := len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], "([{,:=")
	mayNest := isWide && !p.scanner.Balanced() && bytes.HasSuffix(p.opening, []byte("(")) &&
		bytes.HasPrefix(line, p.opening)
	switch {
	case len(text) == 0:
		return len(line) > 0 && (isFull || !p.isInString()) && !p.scanner.Balanced()
	case endsOpen && !p.scanner.InString() && (line[0] == ' ' || mayNest):
		return true
	case p.beginsAgain(line) && (!isFull || p.scanner.Balanced()):
		return false
	case frame.HasPrefix(text, `data: {"`) && !p.scanner.InString():
		return false
	case p.scanner.InString():
		mayBeWrapped := isWide || bytes.HasSuffix(p.row.Text, []byte(" "))
		return g.ExpectsText(line) || (mayBeWrapped && frame.DataFieldIn(line) < 0)
	}
	// A printer that lays an object out breaks it after a comma or the like, or before an indent or a closing bracket.
	isLaidOut := endsOpen || line[0] <= ' ' || bytes.ContainsAny(text[:1], ")]}")
	return isWide || (isLaidOut && !p.scanner.Balanced())
}

// beginsAgain reports whether a line begins another object like this one.
func (p *openObject) beginsAgain(line []byte) bool {
	if bytes.HasSuffix(p.opening, []byte("(")) {
		at := bytes.Index(line, p.opening)
		if at <= 0 {
			return at == 0
		}
		isNested := line[at-1] == '=' || line[at-1] == '[' // All of a SimpleNamespace is of one class.
		return !isNested && !isNameStart(line[at-1]) && bytes.IndexByte(line[:at], ')') < 0
	}
	return len(p.opening) > 0 && bytes.HasPrefix(line, p.opening)
}

// Add takes a line that continues the open object, without its margin. If the object has ended, it is returned.
// The line then holds what follows it, which is all of the line if that turned out not to be the object's.
func (g *Gatherer) Add(l *frame.Line) *Printed {
	p := g.open
	if len(p.text)+len(l.Text) > limit.EventBytes || l.TooLong {
		object, _ := Parse(p.text)
		l.Skip(len(l.Text))
		return g.finish(object, ErrLong)
	}
	if p.isInFirstRow() && !p.scanner.InString() {
		p.margin = l.Skipped
	}
	p.join(l, &g.wrap)
	rowStart := len(p.text)
	closed := p.add(l)
	if !closed && !p.scanner.Balanced() {
		return nil
	}

	p.tries++
	object, err := Parse(p.text)
	isBare := object.Class == "" && p.text[0] != '{'
	mayGoOn := err == ErrTruncated || (err == nil && isBare && g.wrap.Fills(p.row))
	switch {
	case mayGoOn && p.tries < maxTries:
		return nil
	case err != nil:
		l.Skip(len(l.Text))
	default:
		l.Skip(max(object.End-rowStart, 0))
	}
	return g.finish(object, err)
}

// join undoes the break between the latest row and the next.
func (p *openObject) join(next *frame.Line, wrap *frame.Wrap) {
	if p.scanner.InLongString() {
		p.joinLongString(next, wrap)
		return
	}
	last := p.text[len(p.text)-1]
	at := frame.BetweenTokens
	switch {
	case p.isInString():
		at = frame.InText
	case next.Text[0] <= ' ' || p.row.Skipped+len(p.row.Text) < minWrappedRow:
		p.isLaidOut = true
		return
	case isNameByte(last) && isNameByte(next.Text[0]) && !p.scanner.Balanced():
		at = frame.InToken
	}
	join := wrap.Join(p.row, next.Text, at)
	next.Skip(join.Indent)
	if join.Space {
		p.text = append(p.text, ' ')
	}
	if join.Guess && p.guessed.Line == 0 {
		p.guessed = next.Position
	}
}

// joinLongString undoes a break in a string whose line ends are its own. After a row that is as wide as a terminal,
// nothing shows whether the text had a newline there.
func (p *openObject) joinLongString(next *frame.Line, wrap *frame.Wrap) {
	const minTerminalWidth = 60
	width := p.row.Skipped + utf8.RuneCount(p.row.Text)
	isFull := wrap.Fills(p.row)
	lacksOne := wrap.Fills(frame.Row{Text: p.row.Text, Skipped: p.row.Skipped + 1})
	switch {
	case len(next.Text) == 0:
		isFull = false
	case isFull || lacksOne:
		p.guessed = cmp.Or(p.guessed, next.Position)
	case width < minTerminalWidth || width < p.doubtedWidth:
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
	isBullet := string(marker) == "*" || string(marker) == "-" || frame.HasPrefix(marker, "#")
	if (isWord && (isNumber || isBullet)) || frame.HasPrefix(next, "  ") {
		return true
	}
	endsSentence := bytes.ContainsAny(row[max(len(row)-1, 0):], ".:!?")
	return endsSentence && (frame.HasPrefix(next, `"""`) || ('A' <= next[0] && next[0] <= 'Z'))
}

// End returns the open object as it stands, since no more of it will come.
func (g *Gatherer) End() *Printed {
	text := g.open.text
	object, err := Parse(text)
	// A word after bare fields is the logger's own, unless it looks like the start of another field.
	lastWord := text[bytes.LastIndexByte(text, ' ')+1:]
	isLoggersWord := !bytes.Contains(lastWord, []byte("_")) && !bytes.HasSuffix(lastWord, []byte("="))
	if err == ErrTruncated && object.JSON != nil && g.open.scanner.Balanced() && isLoggersWord {
		err = nil
	}
	return g.finish(object, err)
}

func (g *Gatherer) finish(object Object, err error) *Printed {
	p := g.open
	g.open = nil
	if g.wrap.Unproven() {
		p.guessed = p.from.Position
	}
	if p.guessed.Line == 0 && p.doubtedWidth >= p.widest-1 { // A terminal may have trimmed a space.
		p.guessed = p.doubted
	}
	return &Printed{Object: object, Err: err, Text: p.text, From: p.from, Guessed: p.guessed}
}
