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
	if d := OfRequest("", body); d != nil {
		return d.Requests.Fields
	}
	// Without its URL a body may be that of several dialects, such as one whose prompt is a plain string.
	for _, d := range all {
		if d.Requests != nil && hasModelAndPrompt(body, d.Requests.Fields) {
			return d.Requests.Fields
		}
	}
	return nil
}

// hasModelAndPrompt reports whether a body has, of its own fields, one that is declared as a name and one as content.
func hasModelAndPrompt(body payload.Value, fields *shape.Declaration) bool {
	var hasName, hasContent bool
	root := fields.Root().Of(body)
	for field := range body.Children() {
		role := root.Child(body, field).Role(field.Kind())
		hasName = hasName || role == shape.Identifier
		hasContent = hasContent || role == shape.Content
	}
	return hasName && hasContent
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
		return &redact.Framing{SniffBytes: frame.SniffBytes, Cut: cut, Rewrite: d.Binary.Rewrite}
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
