package envelope

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/frame"
)

// containerLogLine reads the CRI format, "TIME stdout F text", in which P marks a line that goes on.
func (t *text) containerLogLine(l *frame.Line) bool {
	if !isDigit(l.Text[0]) {
		return false
	}
	at := bytes.IndexByte(l.Text[:min(len(l.Text), 40)], ' ')
	rest := l.Text[at+1:]
	if at < 0 || len(rest) < 8 || string(rest[:3]) != "std" || rest[6] != ' ' || rest[7] != 'F' && rest[7] != 'P' {
		return false
	}
	t.pasted()
	if inner := t.innerText(string(rest[:6]), ""); inner != nil {
		origin := frame.Origin{Position: l.Position, At: t.in.clock.timeIn(l.Text[:at])}
		if inner.lines.Write(rest[min(len(rest), 9):], origin); rest[7] == 'F' {
			inner.lines.Write([]byte{'\n'}, origin)
		}
	}
	return true
}

// tableRow reads a row of the EventStream table in Chrome's DevTools: id, type, data and time, between tabs.
func (t *text) tableRow(l *frame.Line) bool {
	last := len(l.Text) - 1
	if !isDigit(l.Text[last]) || bytes.Count(l.Text, []byte{'\t'}) < 2 {
		return false
	}
	cells := bytes.Split(l.Text, []byte{'\t'})
	name, data, arrived := cells[max(0, len(cells)-3)], cells[len(cells)-2], cells[len(cells)-1]
	if len(cells) > 4 || !beginsPayload(data) || len(arrived) < 8 || arrived[2] != ':' {
		return false
	}
	t.pasted()
	row := frame.Line{Position: l.Position, Pinned: true, At: t.in.clock.timeIn(arrived)}
	if string(name) != "message" && len(name) > 0 {
		row.Text = slices.Concat([]byte("event:"), name)
		t.framer.Line(&row)
	}
	row.Text = slices.Concat([]byte("data:"), data)
	t.framer.Line(&row)
	return true
}
