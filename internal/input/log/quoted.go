package log

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/payload"
)

// Quoted is the form of a log whose lines hold a stream in quotes: a logfmt field, or Python's repr of bytes
// or a string, alone or in a list.
type Quoted struct {
	Contexts *Contexts
	slot     string // of the latest piece
}

// Learn takes a piece that has turned out to hold a stream.
func (q *Quoted) Learn(piece *Piece) { q.slot = piece.Slot }

// Match returns the quoted values of a line that may hold a stream. Brace is where its first object begins.
func (q *Quoted) Match(line []byte, brace int, outer Context) []Piece {
	open := q.openingQuote(line, brace)
	if open < 0 {
		return nil
	}
	_, size := cutQuoted(line[open:])
	objectFollowsQuotes := open+size < brace && brace < len(line)
	if objectFollowsQuotes && !isBytesLiteral(line, open) {
		return nil
	}
	return q.valuesFrom(line, open, outer)
}

// quotedLineIn returns the line of a stream that a message has in quotes, as when a program logs its repr.
// It also returns what follows the closing quote, and reports whether there is one.
func quotedLineIn(message []byte) (line, rest []byte, found bool) {
	start := chunk.FirstObject(message)
	for _, word := range [...]string{"event:", "[DONE]"} {
		if at := bytes.Index(message[:start], []byte(word)); at >= 0 {
			start = at
		}
	}
	if start == len(message) || !bytes.ContainsAny(message[:start], `"'`) {
		return nil, nil, false
	}
	open := firstQuote(message, func(message []byte, at int) bool {
		opensValue := standsAlone(message, at) || isBytesLiteral(message, at)
		if at >= start || !opensValue {
			return false
		}
		inside, size := cutQuoted(message[at:])
		isClosed := size == len(inside)+len(`""`)
		return isClosed && at+size > start
	})
	if open < 0 {
		return nil, nil, false
	}
	line, size := unquote(message[open:], isBytesLiteral(message, open))
	return line, message[open+size:], true
}

// IsWholeEvent is like [chunk.IsWholeIn], and also sees an event that a message has in quotes.
func IsWholeEvent(message []byte) bool {
	line, rest, isQuoted := quotedLineIn(message)
	endsThere := isQuoted && (!bytes.ContainsAny(rest, `)]}'",`) || isOwnJSON(rest))
	if endsThere && (frame.HasPrefix(line, "event: ") || chunk.IsWholeIn(line)) {
		return true
	}
	return chunk.IsWholeIn(message)
}

// MatchKnown returns the quoted values of a line that stand as the earlier pieces did, whatever they hold.
func (q *Quoted) MatchKnown(line []byte, outer Context) []Piece {
	return q.valuesFrom(line, q.quoteOfSlot(line), outer)
}

// valuesFrom returns the value that opens at an offset, and those that follow it in a list. They share one context.
func (q *Quoted) valuesFrom(line []byte, open int, outer Context) []Piece {
	var pieces []Piece
	var context Context
	for open >= 0 {
		isBytes := isBytesLiteral(line, open)
		text, size := unquote(line[open:], isBytes)
		end := open + size
		if len(pieces) == 0 {
			prefix := bytes.TrimSuffix(line[:open], []byte("b"))
			context = q.Contexts.Around(prefix, UnlessPayload(line[end:]), outer)
		}
		context.Slot = slotOf(line, open)
		pieces = append(pieces, Piece{Context: context, Text: text, IsRaw: isBytes})
		open = nextInList(line, end)
	}
	return pieces
}

// nextInList returns the opening quote of a value that only a comma parts from the one that ends at an offset, or -1.
func nextInList(line []byte, end int) int {
	rest, hasComma := bytes.CutPrefix(line[end:], []byte(","))
	rest = bytes.TrimPrefix(bytes.TrimLeft(rest, " "), []byte("b"))
	if !hasComma || len(rest) == 0 || (rest[0] != '"' && rest[0] != '\'') {
		return -1
	}
	return len(line) - len(rest)
}

// MatchPrinted returns the value in double quotes that a line's first printed object stands in, if there is one.
func (q *Quoted) MatchPrinted(line []byte, outer Context) []Piece {
	start := repr.Find(line)
	if start < 0 {
		return nil
	}
	start += logfmtValueIn(line[start:])
	before := line[:start]
	open := lastPlainQuote(before, '"')
	if bytes.Count(before, []byte{'"'})%2 == 0 || open < 0 || !standsAlone(before, open) {
		return nil
	}
	text, size := unquote(line[open:], false)
	piece := Piece{Text: text, Context: q.Contexts.Around(before[:open], UnlessPayload(line[open+size:]), outer)}
	piece.Slot = slotOf(line, open)
	return []Piece{piece}
}

// logfmtValueIn returns where the value begins that holds a message, in fields that are logfmt and not those of a
// Python object, which look the same. It is 0 if there is none.
func logfmtValueIn(fields []byte) int {
	for _, name := range [...]string{`msg="`, `message="`} {
		if frame.HasPrefix(fields, name) {
			return len(name)
		}
	}
	firstBracket := max(0, bytes.IndexAny(fields, "({"))
	open := lastPlainQuote(fields[:firstBracket], '"')
	if open < 0 {
		return 0
	}
	name, isField := strings.CutSuffix(slotOf(fields, open), `="`)
	if !isField || chunk.HoldsOutput(name) {
		return 0
	}
	text, _ := unquote(fields[open:], false)
	if !chunk.ObjectIn(text).IsOfUse() {
		return 0
	}
	return open + len(`"`)
}

// MatchEscaped returns the text of a line that was copied out of a quoted value, without the quotes.
func MatchEscaped(line []byte, brace int, outer Context) []Piece {
	if !frame.HasPrefix(line[brace:], `{\"`) {
		return nil
	}
	text, _ := unquote(slices.Concat([]byte{'"'}, line, []byte{'"'}), false)
	return []Piece{{Text: text, Context: outer}}
}

// slotOf returns the word that ends in the quote at an offset, such as msg=" or b". Python chooses its quotes by what
// the value holds, so both kinds give the same slot.
func slotOf(line []byte, open int) string {
	return string(line[bytes.LastIndexAny(line[:open], " \t[(,")+1:open]) + `"`
}

// isSlotAt reports whether the quote at an offset has a slot. It looks no further back than the slot is long.
func isSlotAt(line []byte, open int, slot string) bool {
	start := max(0, open-len(slot))
	return slotOf(line[start:], open-start) == slot
}

// quoteOfSlot returns the first quote that stands as those of the earlier pieces did, outside other values, or -1.
func (q *Quoted) quoteOfSlot(line []byte) int {
	return firstQuote(line, func(line []byte, at int) bool { return q.slot != "" && isSlotAt(line, at, q.slot) })
}

// firstQuote returns the first quote that matches and is not inside another value, or -1.
func firstQuote(line []byte, matches func(line []byte, at int) bool) int {
	for at := 0; at < len(line); at++ {
		switch {
		case line[at] != '"' && line[at] != '\'':
		case matches(line, at):
			return at
		case standsAlone(line, at):
			_, size := cutQuoted(line[at:])
			at += size - 1
		}
	}
	return -1
}

func isBytesLiteral(line []byte, quote int) bool {
	return quote > 0 && line[quote-1] == 'b' && standsAlone(line, quote-1)
}

// openingQuote returns where the quoted value begins that may hold a stream, or -1.
func (q *Quoted) openingQuote(line []byte, brace int) int {
	before := line[:brace]
	if !bytes.ContainsAny(before, `"'`) {
		return -1
	}
	if at := firstQuote(before, isBytesLiteral); at >= 0 {
		return at
	}
	if at := q.knownQuote(line, brace); at >= 0 {
		return at
	}
	after := line[min(brace+1, len(line)):]
	if frame.HasPrefix(after, `\`) { // The object's own quotes are escaped.
		if at := lastPlainQuote(before, '"'); at >= 0 {
			return at
		}
	}
	at := lastPlainQuote(before, '\'')
	if at >= 0 && standsAlone(line, at) && bytes.IndexByte(after, '\'') >= 0 {
		return at
	}
	return -1
}

// knownQuote returns where a value begins that stands as the earlier pieces did, or -1.
func (q *Quoted) knownQuote(line []byte, brace int) int {
	if q.slot == "" {
		return -1
	}
	hasObject := brace < len(line)
	if done := bytes.Index(line[:brace], []byte("[DONE]")); done >= 0 && !hasObject {
		at := bytes.LastIndexAny(line[:done], `"'`)
		if at >= 0 && standsAlone(line, at) {
			return at
		}
	}
	isBareQuote := len(q.slot) == 1
	if isBareQuote && hasObject {
		return -1
	}
	return q.quoteOfSlot(line[:brace])
}

// lastPlainQuote returns the offset of the last quote of a kind that is not escaped, or -1.
func lastPlainQuote(text []byte, quote byte) int {
	for at := len(text) - 1; at >= 0; at-- {
		if text[at] == quote && (at == 0 || text[at-1] != '\\') {
			return at
		}
	}
	return -1
}

// standsAlone reports whether what is at an offset begins a value, and is not the end of a word.
func standsAlone(line []byte, at int) bool {
	return at == 0 || strings.IndexByte(" \t=:[(,", line[at-1]) >= 0
}

// cutQuoted returns what stands inside the quotes that text begins with, and where they end.
func cutQuoted(text []byte) (inside []byte, end int) {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case text[0]:
			return text[1:at], at + 1
		}
	}
	return text[1:], len(text)
}

// unquote undoes the escapes of JSON, Go or Python, and returns where the value ends.
func unquote(quoted []byte, isBytes bool) (text []byte, end int) {
	const maxShortLine = 8 << 10 // The quick way makes room for all the rest of the line.
	if quoted[0] == '"' && !isBytes && len(quoted) <= maxShortLine {
		text, size := payload.AppendPlainString(nil, quoted[1:])
		if size > 0 {
			return text, 1 + size
		}
	}
	inside, end := cutQuoted(quoted)
	if utf8.Valid(inside) {
		text, err := jsontext.AppendUnquote(nil, quoted[:end])
		if err == nil {
			return text, end
		}
	}
	text = repr.Unescape(inside, isBytes || quoted[0] == '"')
	isBody := func(text []byte) bool { return payload.JSON(text).Value().Kind() >= payload.Array }
	if quoted[0] == '\'' && !isBytes && len(text) < len(inside) && !isBody(text) && isBody(inside) {
		return inside, end // These are a shell's quotes, in which nothing is escaped.
	}
	return text, end
}
