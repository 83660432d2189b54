package frame

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
)

// This file reads the usual event, which has one line of data, where it stands in the input.

// dataField is how nearly every server begins that line.
const dataField = "data: "

// Block takes a line that ends its event if it is all of that event's data, and is one JSON object or [DONE].
// It reports whether it did. Nearly every event is of this kind, and is then read where it stands, with no copy.
func (f *Framer) Block(l *Line) bool {
	if !f.begun || f.Pending() || f.KeepWire || l.TooLong || !hasPrefix(l.Text, dataField) {
		return false
	}
	data := l.Text[len(dataField):]
	isObject := hasPrefix(data, `{"`) && data[len(data)-1] == '}'
	if !isObject && string(data) != done {
		return false
	}

	event := &f.single
	*event = Frame{}
	event.setLine(l, stream.Data)
	event.Data = data
	if !l.NoColumns {
		event.Column += len(dataField)
	}
	event.OneLine = true
	event.CRLF = l.End == "\r\n"
	event.Name = f.block.Name
	event.LastID = f.lastID
	followsFields := f.block.Range.End > 0
	if followsFields {
		event.Range.Start = f.block.Range.Start
	}

	f.inRun = isObject && f.offerRepeat(event)
	if !isObject {
		f.emit(event)
	} else if !f.inRun {
		wasEmitted := f.emitIfJSON(event)
		if !wasEmitted {
			return false
		}
	}
	if followsFields || f.block.hasFields {
		f.resetBlock()
	}
	return true
}

// Run is given the text after an event that Block took, if its lines end in LF. If that event was a repeat, Run goes
// on to offer those after it, which are nearly always repeats too. It returns how many lines and bytes were taken.
func (f *Framer) Run(text []byte) (lines, size int) {
	const linesOfEvent = 2
	event := &f.single
	if !f.inRun || event.NoColumns {
		return 0, 0
	}
	event.Name = ""
	for {
		data, length := firstEvent(text[size:])
		if length == 0 {
			return lines, size
		}
		event.Data = data
		event.Line += linesOfEvent
		event.Range = stream.Range{Start: event.Range.End, End: event.Range.End + int64(length)}
		wasTaken := f.Repeat(event)
		if !wasTaken {
			return lines, size
		}
		lines += linesOfEvent
		size += length
	}
}

// firstEvent returns the data of the event that text begins with, and its whole length.
// That is 0 unless it is one line of data and a blank one.
func firstEvent(text []byte) (data []byte, length int) {
	const ending = "\n\n"
	if !hasPrefix(text, dataField) {
		return nil, 0
	}
	end := bytes.IndexByte(text, '\n')
	if end < 0 || end > limit.EventBytes || !hasPrefix(text[end:], ending) {
		return nil, 0
	}
	return text[len(dataField):end], end + len(ending)
}
