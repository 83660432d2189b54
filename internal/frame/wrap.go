package frame

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// minWrapWidth is the least width at which anything is taken to have wrapped lines.
const minWrapWidth = 20

// A Row is what a terminal or a mail program left on one line of a longer one.
type Row struct {
	Text    []byte
	Skipped int  // how many characters stood before Text, such as a margin or a field's name
	Further bool // it is not the first row of its line
}

// A Break says where in a payload a row ends.
type Break uint8

// The places of a break.
const (
	BetweenTokens Break = iota
	InToken             // in a name, a number or a literal, where there was no space
	InText              // in a string whose spaces matter
)

// A Join says how a row is joined to the next.
type Join struct {
	Indent int  // how many bytes at the start of the next row were added in wrapping
	Space  bool // a space was dropped at the break
	Guess  bool // the text may now differ from what was sent
}

// A Wrap learns from the breaks of one text how its lines were wrapped. The zero value has seen none.
//
// A terminal breaks every row at the same width, and then the rows join exactly. A mail program breaks at
// spaces and drops them, and a logger that writes each read breaks anywhere and drops nothing. The breaks
// outside text show which it was, since no space can have stood in the middle of a token.
type Wrap struct {
	width       int  // of the widest row that was broken
	fullRows    int  // how many had that width
	refilled    bool // a line has filled a second row, which newlines in its text would hardly do
	overInBytes bool // a row has had more bytes than the width
	countsBytes bool // a row has been full in bytes alone
	keepsSpaces bool // a short row has ended in a space of its text, as with rich or fold -s
	// narrowest holds, for each kind of break, the least width that a row may have had, or 0 if none was seen.
	narrowest [3]int

	indent      int // the spaces that every continuing row has begun with
	indentKnown bool
	cutIndent   bool // an indent has been cut from text
	// trustedWidth is the least width of a row that was taken for full and so joined with no space, or 0.
	trustedWidth int
}

// isEvident reports whether the breaks so far show that lines were wrapped after the server sent them.
func (w *Wrap) isEvident() bool { return w.hasFixedWidth() || w.breaksAtSpaces() }

func (w *Wrap) hasFixedWidth() bool {
	brokeOutsideText := w.narrowest[BetweenTokens] > 0 || w.narrowest[InToken] > 0
	return w.fullRows >= 2 && w.width >= minWrapWidth && (brokeOutsideText || w.refilled) && !w.breaksAnywhere()
}

func (w *Wrap) breaksAnywhere() bool {
	return w.narrowest[InToken] > 0 && w.narrowest[InToken] < w.width
}

func (w *Wrap) breaksAtSpaces() bool { return w.prefersSpaces() && w.narrowest[InToken] == 0 }

// prefersSpaces reports whether rows end early at a space or a hyphen, though a long word may still be split.
// A full row may then have lost a space too.
func (w *Wrap) prefersSpaces() bool {
	// A row that is one short has only lost the space at its end.
	hasShortRow := w.narrowest[BetweenTokens] > 0 && w.narrowest[BetweenTokens] < w.width-1
	return hasShortRow && !w.breaksAnywhere()
}

// Fills reports whether a row is as wide as lines are known to be wrapped, so that its line must go on.
func (w *Wrap) Fills(row Row) bool {
	mayFit := len(row.Text) <= w.width*utf8.UTFMax
	return w.hasFixedWidth() && mayFit && w.fitOf(w.measured(row), nil) != short
}

// Unproven reports whether text has been joined as if lines had one width, though nothing has shown that they do.
// It is asked at the end of a payload, since the payload's own further breaks mostly show it.
func (w *Wrap) Unproven() bool {
	unproven := w.trustedWidth > 0 && !w.hasFixedWidth() && !w.breaksAnywhere()
	if unproven {
		w.trustedWidth = 0
	}
	return unproven
}

// measured returns a row as its width is to be counted. Some tools add a hanging
// indent after they have cut the rows, so that the first is narrower than the rest.
func (w *Wrap) measured(row Row) Row {
	switch {
	case row.Further && row.characters()-w.indent == w.width:
		row.Skipped -= w.indent
	case !row.Further && row.characters()+w.indent == w.width:
		row.Skipped += w.indent
	}
	return row
}

func (r Row) characters() int { return r.Skipped + utf8.RuneCount(r.Text) }
func (r Row) bytes() int      { return r.Skipped + len(r.Text) }

// A fit says whether a row has the width of the wrapping. Tools count characters, columns or bytes.
type fit uint8

const (
	short fit = iota
	full
	fullInBytes // only for a tool that counts those
)

// fitOf says whether a row is full, which it also is if the next character would not have fitted.
func (w *Wrap) fitOf(row Row, next []byte) fit {
	nextChar, nextSize := utf8.DecodeRune(next)
	columns := row.Skipped + runewidth.StringWidth(string(row.Text))
	switch {
	case row.characters() == w.width:
		return full
	case columns <= w.width && columns+max(runewidth.RuneWidth(nextChar), 1) > w.width:
		return full
	case !w.overInBytes && row.bytes() <= w.width && row.bytes()+max(nextSize, 1) > w.width:
		return fullInBytes
	}
	return short
}

// Join learns from the break between a row and the next, and says how to undo it.
func (w *Wrap) Join(row Row, next []byte, at Break) Join {
	join := w.learnIndent(row, next, at)
	next = next[join.Indent:]
	row = w.measured(row)
	fit := w.learnWidth(row, next, at)
	endsInSpace := bytes.HasSuffix(row.Text, []byte(" "))
	w.keepsSpaces = w.keepsSpaces || (at == InText && endsInSpace && fit == short)
	mayDropSpaces := w.trustedWidth < w.width || w.keepsSpaces || w.prefersSpaces()
	if w.trustedWidth > 0 && mayDropSpaces && !w.breaksAnywhere() {
		join.Guess = true // An earlier row may have lost a space after all.
		w.trustedWidth = 0
	}

	lacksOne := row.characters() == w.width-1
	switch {
	case at != InText, w.breaksAnywhere(), endsInSpace:
	case w.keepsSpaces: // Only a word that is longer than a row is split. Otherwise the space did not fit.
		join.Space = bytes.IndexByte(row.Text, ' ') >= 0 && !bytes.HasPrefix(next, []byte(" "))
	case w.breaksAtSpaces():
		join.Space = !bytes.HasSuffix(row.Text, []byte("-"))
		join.Guess = true
	case fit == fullInBytes && lacksOne && !w.countsBytes: // It may as well have lost a space.
		join.Guess = true
	case fit != short && w.prefersSpaces():
		join.Guess = true
	case fit != short:
		if endsInProse(row.Text) {
			w.trustedWidth = lesser(w.trustedWidth, greatestWidth(row, next))
		}
	case w.hasFixedWidth(): // The spaces at the end of the row were trimmed.
		join.Space = true
		join.Guess = join.Guess || !lacksOne
	default:
		join.Guess = true
	}
	return join
}

func (w *Wrap) learnWidth(row Row, next []byte, at Break) fit {
	if row.characters() > w.width {
		w.width = row.characters()
		w.fullRows = 0
		w.refilled = false
		w.overInBytes = false
	}
	w.overInBytes = w.overInBytes || row.bytes() > w.width
	w.narrowest[at] = lesser(w.narrowest[at], greatestWidth(row, next))
	fit := w.fitOf(row, next)
	if fit != short {
		w.fullRows++
		w.refilled = w.refilled || row.Further
	}
	if fit == fullInBytes && (at == InToken || row.characters() < w.width-1) {
		w.countsBytes = true
	}
	return fit
}

// greatestWidth returns the widest that any tool can have wrapped at, to break a row where it is.
func greatestWidth(row Row, next []byte) int {
	_, nextSize := utf8.DecodeRune(next)
	return row.bytes() + max(nextSize-1, 0)
}

// endsInProse reports whether a row ends in a string that may hold spaces. An id or a model's name, which is
// often where the first break falls, has a digit and no space.
func endsInProse(row []byte) bool {
	text := row[bytes.LastIndexAny(row, `"'`)+1:]
	return bytes.IndexByte(text, ' ') >= 0 || !bytes.ContainsAny(text, "0123456789")
}

// withoutIndent returns a further row without the hanging indent, if one is known.
func (w *Wrap) withoutIndent(row []byte) []byte {
	lead := len(row) - len(bytes.TrimLeft(row, " \t"))
	return row[min(lead, w.indent):]
}

// learnIndent finds a hanging indent: spaces before every row but the first of a line.
func (w *Wrap) learnIndent(row Row, next []byte, at Break) Join {
	rest := bytes.TrimLeft(next, " \t")
	lead := len(next) - len(rest)
	if at == InText && !w.indentKnown {
		// Two spaces are seldom the text's own. If they are, the next row that lacks them shows it.
		if lead < 2 || len(rest) == 0 || bytes.HasSuffix(row.Text, []byte(" ")) {
			lead = 0
		}
	}
	var join Join
	if !w.indentKnown || lead < w.indent {
		join.Guess = w.cutIndent
		w.indent = lead
		w.indentKnown = true
	} else if at == InToken && lead > w.indent {
		join.Guess = w.narrowest[InText] > 0 // The indent was left in that text.
		w.indent = lead
	}
	join.Indent = w.indent
	w.cutIndent = w.cutIndent || (at == InText && w.indent > 0)
	return join
}

// lesser returns the lesser of two widths, of which the first may be 0 for none.
func lesser(known, width int) int {
	if known == 0 {
		known = math.MaxInt
	}
	return min(known, width)
}
