package frame

import "github.com/ssescope/ssescope/inspect/stream"

// This file reads the usual event, which has one line of data, where it stands in the input.

// dataField is how nearly every server begins that line.
const dataField = "data: "

// Block takes a line that ends its event if it is all of that event's data, and is one JSON object or [DONE].
// It reports whether it did. Nearly every event is of this kind, and is then read where it stands, with no copy.
func (f *Framer) Block(l *Line) bool {
	if !f.begun || f.Pending() || f.KeepWire || l.TooLong || !HasPrefix(l.Text, dataField) {
		return false
	}
	data := l.Text[len(dataField):]
	isObject := HasPrefix(data, `{"`) && data[len(data)-1] == '}'
	if !isObject && string(data) != done {
		return false
	}

	event := &f.inPlace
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

	// A repeat leaves the frame as it is, and the next line sets the same fields, so only other events need a reset.
	isRepeat := isObject && f.offerRepeat(event)
	if !isObject {
		f.emit(event)
		event.Reset()
	} else if !isRepeat {
		wasEmitted := f.emitIfJSON(event)
		event.Reset()
		if !wasEmitted {
			return false
		}
	}
	if followsFields || f.block.hasFields {
		f.resetBlock()
	}
	return true
}
