package input

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/redact"
)

// A recording is an exchange in ssescope's own capture format, being read.
type recording struct {
	exchange *stream.Exchange
	body     *body           // nil until the response begins
	damaged  *stream.Finding // about the latest record, which is harmless if it is the last: the writer was stopped
}

// captureRecord reports whether bare JSON is a record of a capture, and if so takes it.
func (t *text) captureRecord(f *frame.Frame) bool {
	switch {
	case capturefile.IsRequest(f.JSON) && !f.Broken:
		t.beginRecording(f)
	case t.recording != nil:
		t.continueRecording(f)
	default:
		return t.in.err != nil
	}
	return true
}

func (t *text) beginRecording(f *frame.Frame) {
	t.endRecording()
	x, err := capturefile.Request(f.JSON)
	if err != nil {
		t.in.fail(err)
		return
	}
	x.RequestLine = f.Line
	t.in.hints.exchanges++
	t.recording = &recording{exchange: x}
}

func (t *text) continueRecording(f *frame.Frame) {
	r := t.recording
	var next capturefile.Read
	isDamaged := f.Broken
	if !isDamaged {
		var err error
		next, err = capturefile.Apply(r.exchange, f.JSON)
		isDamaged = err != nil
	}
	if next.Echo {
		redact.NoteEcho(r.exchange, f.Line)
	}
	responseHasBegun := r.exchange.Status != 0 || len(next.Data) > 0
	if r.body == nil && responseHasBegun {
		r.exchange.HeadLine = f.Line
		t.openRecordedBody()
	}
	if r.damaged != nil && r.body != nil {
		r.body.note(*r.damaged)
		r.damaged = nil
	}
	if isDamaged {
		fault := assemble.Unread.At(f.Position, "this record of the capture is damaged")
		r.damaged = &fault
	} else if r.body != nil {
		r.body.write(next.Data, frame.Origin{Position: f.Position, At: next.At})
	}
}

func (t *text) openRecordedBody() {
	r := t.recording
	r.body = t.in.openBody(r.exchange, ofWire, t.depth+1)
	r.body.text.link.conn.NumberEvents = true // a line of a capture is a read, which may hold many events
}

func (t *text) endRecording() {
	r := t.recording
	if r == nil {
		return
	}
	if r.body == nil {
		r.exchange.HeadLine = r.exchange.RequestLine
		t.openRecordedBody()
	}
	t.recording = nil
	r.body.close()
}
