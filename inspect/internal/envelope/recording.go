package envelope

import (
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// A recording is an exchange in ssescope's own capture format, being read.
type recording struct {
	x    *stream.Exchange
	body *body
	torn *stream.Finding // harmless if it is the last line
}

func (t *text) captureRecord(f *frame.Frame) bool {
	if capture.IsRequest(f.JSON) && !f.Broken {
		t.endRecording()
		x, err := capture.Request(f.JSON)
		if err != nil {
			t.in.fail(err)
			return true
		}
		t.recording = &recording{x: x}
		return true
	}
	r := t.recording
	if r == nil {
		return t.in.err != nil
	}
	var read capture.Read
	var err error
	if !f.Broken {
		read, err = capture.Apply(r.x, f.JSON)
	}
	if r.body == nil && (r.x.Status != 0 || len(read.Data) > 0) {
		r.x.HeadLine = f.Line
		r.body = t.in.openBody(r.x, ofWire, t.depth+1)
	}
	if r.torn != nil && r.body != nil {
		r.body.text.framer.Note(*r.torn)
		r.torn = nil
	}
	if f.Broken || err != nil {
		fault := assemble.Unread.At(f.Position, "this record of the capture is damaged")
		r.torn = &fault
	} else if r.body != nil {
		r.body.write(read.Data, frame.Origin{Position: f.Position, At: read.At})
	}
	return true
}

func (t *text) endRecording() {
	if r := t.recording; r != nil {
		if t.recording = nil; r.body == nil {
			r.body = t.in.openBody(r.x, ofWire, t.depth+1)
		}
		r.body.close()
	}
}
