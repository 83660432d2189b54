package envelope

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// containerState is what an input remembers of the recordings in it.
type containerState struct{}

// binaryState is what a text remembers of a framing that has no lines.
type binaryState struct{}

// write takes the next bytes of a file or a body.
func (t *text) write(p []byte, from frame.Origin) { t.lines.Write(p, from) }

// closeBinary ends a framing that has no lines.
func (t *text) closeBinary() {}

// closeContainers is called once, after the input's last connection has closed.
func (in *Input) closeContainers() {}

// beginYAML reports whether a line may begin a recording in YAML, and if so takes it and the lines after it.
func (t *text) beginYAML(l *frame.Line) bool {
	if t.depth > 0 || t.in.taken > 0 || !beginsCassette(l.Text) {
		return false
	}
	t.special = &cassette{in: t.in, firstLine: l.Line}
	t.special.line(l)
	return true
}

// readRecording reads bare JSON, whole or cut, if it holds HTTP exchanges or is a request, and reports whether it did.
func (t *text) readRecording(f *frame.Frame) bool {
	v, h := f.JSON, &t.transcript
	start := f.Data[:min(len(f.Data), 400)]
	switch {
	case f.Broken && bytes.Contains(start, []byte(`"log"`)) && bytes.Contains(start, []byte(`"creator"`)):
		failure := brokenHAR(f)
		t.readHAR(f)
		t.in.fail(failure)
	case f.Broken:
		return false
	case v.Dig("log.entries").Kind() == payload.Array:
		t.readHAR(f)
	case v.Get("interactions").Or(v.Get("http_interactions")).Kind() == payload.Array:
		t.in.fail(t.in.readCassette(f.Data, f.Line, t.depth))
	case !looksLikeRequest(v) || isRecord(v) || v.Get("response").Exists():
		return false
	case h.request.Method != "":
		h.request.RequestBody = h.secrets.Body(f.Data)
	default: // a log does not say which stream answers it
		t.in.hints.request = true
		t.pasted()
	}
	return true
}

func looksLikeRequest(v payload.Value) bool {
	return v.Get("messages").Exists() || v.Get("contents").Exists() || v.Get("model").Exists() && v.Get("input").Or(v.Get("prompt")).Exists()
}
