package dialect

import (
	"io"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/shape"
)

// Protocols tells package redact what it needs to know of the dialects.
var Protocols redact.Protocols = protocols{}

type protocols struct{}

func (protocols) Request(body payload.Value) *shape.Declaration {
	d := OfRequest("", body)
	if d == nil {
		return nil
	}
	return nil
}

func (protocols) Reply(event payload.Value) *shape.Declaration {
	d := Of(event)
	if d == nil {
		d = OfError(event)
	}
	switch {
	case d != nil:
		return d.Fields
	case provider.IsError(event): // Most servers write an error as the chat dialect does.
		return chat.Dialect.Fields
	}
	return nil
}

func (protocols) Named(name stream.Dialect) *shape.Declaration {
	d := Named(name)
	if d == nil {
		return nil
	}
	return d.Fields
}

func (protocols) Line(line []byte) payload.JSON {
	for _, d := range all {
		if d.LinePayload == nil {
			continue
		}
		event := d.LinePayload(line)
		if event != nil {
			return event
		}
	}
	return nil
}

func (protocols) Framing(start []byte) *redact.Framing {
	start = start[:min(len(start), frame.SniffBytes)]
	for _, d := range all {
		if d.Binary == nil || len(start) == 0 || !d.Binary.MayBegin(start) {
			continue
		}
		cut := func(emit func(wire []byte)) io.WriteCloser {
			return frameWriter{d.Binary.New(func(f *frame.Frame) { emit(f.Wire) })}
		}
		return &redact.Framing{Cut: cut, Rewrite: d.Binary.Rewrite}
	}
	return nil
}

// A frameWriter writes a body to a cutter.
type frameWriter struct{ cutter frame.Cutter }

func (w frameWriter) Write(p []byte) (int, error) {
	w.cutter.Write(p, frame.Origin{})
	return len(p), nil
}

func (w frameWriter) Close() error {
	w.cutter.Close()
	return nil
}
