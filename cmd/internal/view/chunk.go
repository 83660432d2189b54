package view

import "github.com/ssescope/ssescope/inspect/stream"

// A Chunk is one event as it was sent. A page shows it in a panel when the
// reader chooses a span, a point or a finding that refers to it.
type Chunk struct {
	Stream  string // names the stream that it is in
	Place   string // such as "line 12"
	Summary string // what it added

	Data          string // without credentials. A page keeps the start, and what is around each fault
	Before, After string // the framing that was sent around the data, such as "event: ping\ndata: "
	ConvertedFrom string // what the data was made from, if it is not as it was sent

	Faults []Fault
	// FieldStart and FieldEnd are the bytes of the data that a page marks if no fault marks any.
	FieldStart, FieldEnd int
}

// Severity returns that of the chunk's worst fault, or 0.
func (c *Chunk) Severity() stream.Severity {
	var worst stream.Severity
	for _, fault := range c.Faults {
		worst = max(worst, fault.Severity)
	}
	return worst
}

// A Fault is the bytes of a chunk's data that a finding is about. It is empty where they are not known.
type Fault struct {
	Start, End int
	Severity   stream.Severity
	Message    string
}
