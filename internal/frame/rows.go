package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file decides whether a line is the rest of a payload, and joins it on.

// An openValue is a payload that has begun, in an SSE event or bare.
type openValue struct {
	Frame
	nesting  payload.Nesting
	nested   int  // how much of Data the nesting has read
	overflow bool // it is past the limit, and Data holds only its start
	// The latest line begins at rowStart in Data, and had lost rowSkipped bytes before that.
	rowStart, rowSkipped int
	margin               int // what its further lines have lost
}

func (v *openValue) row() Row {
	return Row{Text: v.Data[min(v.rowStart, len(v.Data)):], Skipped: v.rowSkipped, Further: v.rowStart > 0}
}

func (v *openValue) beginRow(l *Line) {
	v.rowStart = len(v.Data)
	v.rowSkipped = l.Skipped
	v.Range.End = l.Range.End
}

// isIndented reports whether the payload was laid out over lines on purpose, with its first brace alone.
func (v *openValue) isIndented() bool {
	return len(v.Data) == 1 || (len(v.Data) > 1 && v.Data[1] == '\n')
}

// current returns the payload that further lines would belong to.
func (f *Framer) current() *openValue {
	if f.inBare {
		return &f.bare
	}
	return &f.block.openValue
}

// InsideJSON reports whether a JSON value has begun and is not closed.
func (f *Framer) InsideJSON() bool {
	if f.inBare {
		return true
	}
	b := &f.block
	if b.overflow || len(b.Data) == 0 || b.Data[0] != '{' {
		return false
	}
	if b.nested == 0 || b.nesting.IsOpen() {
		read, _ := b.nesting.Feed(b.Data[b.nested:])
		b.nested += read
	}
	return b.nesting.IsOpen()
}

// InsideString reports whether the latest line ended inside a JSON string.
func (f *Framer) InsideString() bool { return f.InsideJSON() && f.current().nesting.InString() }

// ExpectsRow reports whether the latest line was wrapped, so that the next is the rest of it however it begins.
func (f *Framer) ExpectsRow() bool { return f.InsideJSON() && f.wrap.Fills(f.current().row()) }

// Continues reports whether a line can be the rest of the event that has begun.
func (f *Framer) Continues(line []byte) bool {
	if !f.InsideJSON() {
		return f.followsEmptyField(line) || f.continuesName(line)
	}
	v := f.current()
	text := bytes.TrimSpace(line)
	switch {
	case len(text) == 0 && v.nesting.InString():
		return len(line) >= minWrapWidth/2
	case len(text) == 0:
		return f.inBare
	case v.nesting.InString():
		isFullRow := f.wrap.Fills(Row{Text: line, Skipped: v.margin})
		isOwnLine := (isDoneLine(text) && !isFullRow) || (looksLikeField(line) && !f.ExpectsRow())
		return !isOwnLine && v.nesting.Accepts(f.wrap.withoutIndent(line))
	case text[0] == '{' && f.inBare && BeginAlike(v.Data, line) && !f.ExpectsRow():
		return false
	case text[0] == '{':
		return v.nesting.WantsValue()
	case text[0] == '"' || text[0] == '}' || text[0] == ']' || text[0] == ',':
		return true
	}
	return v.nesting.Accepts(line)
}

// BeginAlike reports whether two texts begin as two chunks of one stream do.
func BeginAlike(a, b []byte) bool {
	const enough = 7
	return len(a) >= enough && bytes.HasPrefix(b, a[:enough])
}

// followsEmptyField reports whether a line is a payload that was moved off its "data:" as one long word.
func (f *Framer) followsEmptyField(line []byte) bool {
	return f.block.dataLines == 1 && len(f.block.Data) == 0 && bytes.HasPrefix(line, []byte(`{"`))
}

// continuesName reports whether a line is the end of a long event name.
func (f *Framer) continuesName(line []byte) bool {
	b := &f.block
	if b.Name == "" || b.dataLines > 0 || len(line) == 0 {
		return false
	}
	return f.wrap.Fills(Row{Skipped: b.nameWidth}) && !bytes.ContainsAny(line, ` :{"`)
}

func isDoneLine(text []byte) bool {
	return string(text) == done || bytes.HasSuffix(text, []byte("data: "+done))
}

func looksLikeField(line []byte) bool {
	name, value, found := bytes.Cut(line, []byte{':'})
	switch string(name) {
	case "data":
		return found
	case "", "event", "id", "retry":
		return found && bytes.IndexByte(value, '"') < 0
	}
	return false
}

// joinRow prepares an open value for its next line, from which it drops any indent that wrapping added.
// It reports whether the line break is legal JSON, and so was kept.
func (f *Framer) joinRow(v *openValue, l *Line) (legal bool) {
	legal = v.nesting.BetweenTokens(l.Text)
	laidOut := legal && (v.isIndented() || len(l.Text) == 0 || l.Text[0] <= ' ')
	var join Join
	if !laidOut && !v.overflow {
		v.margin = l.Skipped
		join = f.wrap.Join(v.row(), l.Text, f.placeOfBreak(v, legal))
		l.Skip(join.Indent)
	}

	if f.wrap.isEvident() && !f.Verbatim {
		f.lacks |= stream.HasFraming
	}
	if join.Guess {
		f.reportGuess(l.Position)
	}
	switch {
	case v.overflow:
	case legal:
		v.Data = append(v.Data, '\n')
		v.OneLine = false
	case join.Space && f.blamesPaste(v):
		v.Data = append(v.Data, ' ')
	}
	v.beginRow(l)
	return legal
}

// blamesPaste reports whether a break in a payload is put down to wrapping. Otherwise it may be the server's.
func (f *Framer) blamesPaste(v *openValue) bool {
	return !f.Verbatim && (f.wrap.isEvident() || f.Loose || v.Form == stream.Bare)
}

// reportGuess records that joining rows may have changed a payload's text. In a body, the break is the server's.
func (f *Framer) reportGuess(where stream.Position) {
	if !f.Verbatim {
		f.ReportLoss(WrapGuessed(where))
	}
}

// checkJoins is called when a payload has all its rows.
func (f *Framer) checkJoins(v *openValue) {
	if v.rowStart > 0 && f.wrap.Unproven() {
		f.reportGuess(v.Position)
	}
}

func (f *Framer) placeOfBreak(v *openValue, betweenTokens bool) Break {
	switch {
	case betweenTokens:
		return BetweenTokens
	case !v.nesting.InStringValue():
		return InToken
	case !f.endsInToken(v.Data):
		return InText
	case bytes.HasSuffix(v.Data, []byte("-")): // What wraps at spaces may also wrap after a hyphen.
		return BetweenTokens
	}
	return InToken
}

// endsInToken reports whether JSON stops inside the value of a field that never holds a space.
func (f *Framer) endsInToken(data []byte) bool {
	const maxFieldBytes = 200
	data = data[max(0, len(data)-maxFieldBytes):]
	quote := bytes.LastIndexByte(data, '"')
	name, found := bytes.CutSuffix(bytes.TrimRight(data[:max(quote, 0)], " "), []byte(`":`))
	if !found {
		return false
	}
	name = name[bytes.LastIndexByte(name, '"')+1:]
	isID := bytes.HasSuffix(name, []byte("_id")) || bytes.HasSuffix(name, []byte("Id"))
	return isID || (f.IsToken != nil && f.IsToken(string(name)))
}

// continueEvent adds a line that lacks "data:" to the SSE event that has begun.
func (f *Framer) continueEvent(l *Line) {
	b := &f.block
	switch {
	case b.dataLines == 0:
		b.Name += string(l.Text)
		return
	case len(b.Data) == 0:
		f.wrap.Join(b.row(), l.Text, BetweenTokens)
		f.Report(brokenLine(l.Position))
		b.Position = l.Position
		b.beginRow(l)
	case f.joinRow(&b.openValue, l):
		f.Report(PayloadIndented.At(l.Position, `a payload is spread over lines that lack "data:"`))
	default:
		f.Report(brokenLine(l.Position))
	}
	f.extend(l.Text)
	if f.Loose && !f.InsideJSON() {
		f.dispatch()
	}
}

func brokenLine(where stream.Position) stream.Finding {
	return repaired(LineBroken, where, `a payload goes on in this line, which lacks "data:"`, "joined the lines")
}
