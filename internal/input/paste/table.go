package paste

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
)

// A TableRow is a row of the EventStream table in Chrome's DevTools.
type TableRow struct {
	Name, Data, Time []byte
}

// MatchTableRow splits a line that has an event's id, type, data and time between tabs. The id may be left out.
func MatchTableRow(line []byte) (TableRow, bool) {
	tabs := bytes.Count(line, []byte{'\t'})
	if tabs != 2 && tabs != 3 {
		return TableRow{}, false
	}
	cells := bytes.Split(line, []byte{'\t'})
	row := TableRow{Name: cells[tabs-2], Data: cells[tabs-1], Time: cells[tabs]}
	isTime := bytes.Count(row.Time, []byte{':'}) == 2 && len(bytes.Trim(row.Time, "0123456789:.,")) == 0
	return row, isTime && frame.BeginsPayload(row.Data)
}
