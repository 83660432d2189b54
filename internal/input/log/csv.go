package log

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

// CSV is the form of a log that was exported as a table, with a stream's lines in one column. The first row that holds
// a chunk shows which, and the rows after it are read by that position, in quotes or not.
type CSV struct {
	Contexts  *Contexts
	delimiter byte // 0 until a row has held a stream
	column    int
}

// A Cell is a field of a row.
type Cell struct {
	Piece
	IsQuoted bool

	delimiter   byte
	column      int
	linesBefore int // that end in the earlier cells of its row
}

// SpansLines reports whether the cell holds a line end.
func (c Cell) SpansLines() bool { return bytes.IndexByte(c.Text, '\n') >= 0 }

// Origin returns where the cell's text was found, given its row.
func (c Cell) Origin(row *frame.Line) frame.Origin {
	from := row.Origin()
	if !row.NoColumns { // Otherwise the row was itself quoted, and its lines are not those of the file.
		from.Line += c.linesBefore
		from.SpansLines = true
	}
	return from
}

// Learn takes a cell that has turned out to hold a stream.
func (c *CSV) Learn(cell *Cell) {
	c.delimiter = cell.delimiter
	c.column = cell.column
}

// IsKnown reports whether a row has held a stream.
func (c *CSV) IsKnown() bool { return c.delimiter != 0 }

// Match returns the cells of a row that may hold a stream: that of the known column, and those in quotes.
func (c *CSV) Match(line []byte, outer Context) []Cell {
	delimiter := c.delimiterOf(line)
	var cells []Cell
	start := 0
	for column, field := range splitRow(line, delimiter) {
		end := start + len(field)
		cell := Cell{IsQuoted: frame.HasPrefix(field, `"`), delimiter: delimiter, column: column}
		isKnown := delimiter == c.delimiter && column == c.column
		// A line that begins with a string may be from a list in JSON, unless that string can only be CSV's.
		mayBeString := column == 0 && !bytes.Contains(field, []byte(`""`)) && !bytes.Contains(field, []byte("\n"))
		if isKnown || (cell.IsQuoted && !mayBeString) {
			cell.Context = c.Contexts.Around(line[:start], UnlessPayload(line[end:]), outer)
			cell.Slot = "column " + strconv.Itoa(column)
			cell.linesBefore = bytes.Count(line[:start], []byte("\n"))
			cell.Text = field
			if cell.IsQuoted {
				inside, _ := cutCell(field)
				cell.Text = bytes.ReplaceAll(inside, []byte(`""`), []byte(`"`))
			}
			cells = append(cells, cell)
		}
		start = end + 1
	}
	return cells
}

// delimiterOf returns the byte beside a line's first quoted field, or 0 if that is no delimiter.
// Where an object has its quotes doubled, any byte is one.
func (c *CSV) delimiterOf(line []byte) byte {
	open := bytes.IndexByte(line, '"')
	if open < 0 {
		return c.delimiter
	}
	beside := cmp.Or(c.delimiter, ',')
	if open > 0 {
		beside = line[open-1]
	} else if _, end := cutCell(line); end < len(line) {
		beside = line[end]
	}
	if isDelimiter(beside) || bytes.Contains(line[open:], []byte(`{""`)) {
		return beside
	}
	return 0
}

func isDelimiter(c byte) bool { return c == ',' || c == ';' || c == '\t' || c == '|' }

// splitRow returns the fields of a row with their quotes, or nil if a quote stands where CSV has none.
// encoding/csv does not say where a field ends, and rejects a row that a logger has truncated.
func splitRow(row []byte, delimiter byte) [][]byte {
	const maxColumns = 256
	if delimiter == 0 {
		return nil
	}
	var fields [][]byte
	for range maxColumns {
		quoted := 0
		if frame.HasPrefix(row, `"`) {
			_, quoted = cutCell(row)
		}
		unquoted, rest, found := bytes.Cut(row[quoted:], []byte{delimiter})
		goesOnAfterQuotes := quoted > 0 && len(unquoted) > 0 && isDelimiter(delimiter)
		hasStrayQuote := bytes.IndexByte(unquoted, '"') >= 0
		if goesOnAfterQuotes || hasStrayQuote {
			return nil
		}
		fields = append(fields, row[:quoted+len(unquoted)])
		if !found {
			break
		}
		row = rest
	}
	return fields
}

// cutCell returns what stands inside the quotes that text begins with, and where they end.
func cutCell(text []byte) (inside []byte, end int) {
	after, closes := afterCell(text[1:])
	if !closes {
		return text[1:], len(text)
	}
	end = len(text) - len(after)
	return text[1 : end-1], end
}

// afterCell returns what follows the quote that closes a cell, in a text that begins inside it.
func afterCell(text []byte) (after []byte, closes bool) {
	for {
		_, text, closes = bytes.Cut(text, []byte{'"'})
		if isDoubled := frame.HasPrefix(text, `"`); !isDoubled {
			return text, closes
		}
		text = text[1:]
	}
}

// OpensRow reports whether a line is a row that ends inside a quoted cell.
func (c *CSV) OpensRow(line []byte) bool {
	if !hasOddQuotes(line) {
		return false
	}
	delimiter := c.delimiterOf(line)
	return isDelimiter(delimiter) && splitRow(line, delimiter) != nil
}

func hasOddQuotes(line []byte) bool { return bytes.Count(line, []byte{'"'})%2 == 1 }

// A Row gathers the lines of a row in which a quoted cell holds line ends, as a whole SSE event or a stack trace does.
type Row struct {
	// Read takes the whole row, and reports whether it is one.
	Read func(*frame.Line) bool

	lines    frame.Held
	row      frame.Line // the place of them all
	isClosed bool
}

// Continues reports whether a line is more of the open cell. The next row is not, so a truncated cell ends there.
func (r *Row) Continues(line []byte) bool {
	after, closes := afterCell(line)
	endsAsCell := !closes || len(after) == 0 || isDelimiter(after[0])
	return !r.isClosed && endsAsCell && len(r.lines.Text) < limit.EventBytes
}

// Add takes the first line, or one that continues the cell.
func (r *Row) Add(l *frame.Line) {
	if r.lines.Count == 0 {
		r.row = frame.Line{Position: l.Position, Range: l.Range, NoColumns: l.NoColumns}
	} else {
		r.isClosed = hasOddQuotes(l.Text) // With an even number the cell goes on, or a later one has opened.
	}
	r.row.Range.End = l.Range.End
	r.row.At = l.At
	r.lines.Add(l)
}

// Close reads the row, or else hands its lines back.
func (r *Row) Close(handBack func(*frame.Line)) {
	r.row.Text = bytes.TrimSuffix(r.lines.Text, []byte("\n"))
	wasRead := r.isClosed && r.Read(&r.row)
	if !wasRead {
		r.lines.Replay(0, handBack)
	}
}
