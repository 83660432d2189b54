package input

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/internal/frame"
)

// containerLogLine reads the CRI format, "TIME stdout F text", in which P for F marks a line that goes on.
func (t *text) containerLogLine(l *frame.Line) bool {
	const longestTime = 40
	if !isDigit(l.Text[0]) {
		return false
	}
	space := bytes.IndexByte(l.Text[:min(len(l.Text), longestTime)], ' ')
	rest := l.Text[space+1:]
	if space < 0 || !(startsWith(rest, "stdout ") || startsWith(rest, "stderr ")) {
		return false
	}
	output, rest, _ := bytes.Cut(rest, []byte{' '})
	tag, piece, _ := bytes.Cut(rest, []byte{' '})
	if string(tag) != "F" && string(tag) != "P" {
		return false
	}

	t.pasted()
	inner := t.innerText(string(output), "")
	if inner == nil {
		return true
	}
	from := t.carrierIn(l, l.Text[:space], nil)
	inner.enter(from.context)
	inner.lines.Write(piece, from.Origin)
	if string(tag) == "F" {
		inner.lines.Write([]byte{'\n'}, from.Origin)
	}
	return true
}

// tableRow reads a row of the EventStream table in Chrome's DevTools: id, type, data and time, between tabs.
func (t *text) tableRow(l *frame.Line) bool {
	if !isDigit(l.Text[len(l.Text)-1]) {
		return false
	}
	tabs := bytes.Count(l.Text, []byte{'\t'})
	if tabs != 2 && tabs != 3 { // The id may be left out.
		return false
	}
	cells := bytes.Split(l.Text, []byte{'\t'})
	name := cells[tabs-2]
	data := cells[tabs-1]
	arrived := cells[tabs]
	if !beginsPayload(data) || stampAt(arrived, 0).end == 0 {
		return false
	}

	t.pasted()
	row := frame.Line{Position: l.Position, Range: l.Range, At: t.in.clock.timeIn(arrived)}
	if string(name) != "message" && len(name) > 0 {
		row.Replace(slices.Concat([]byte("event:"), name))
		t.framer.Line(&row)
	}
	row.Replace(slices.Concat([]byte("data:"), data))
	t.framer.Line(&row)
	return true
}
