package agui

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A chunk event is shorthand: the first with an id starts a span, and nearly any other event ends it.
// The agent and each subagent can have one such span open.

func (d *decoder) readChunk(key spanKey, id, event payload.Value) {
	subagent := d.subagentOfChunk(key, event)
	s := d.chunks[subagent]
	continues := s != nil && s.kind == key.kind && (key.id == "" || key.id == s.id)
	if !continues {
		d.endChunks(subagent)
		d.checkFirstChunk(key, event)
		s = d.start(key, id, event)
		d.chunks[subagent] = s
	}
	s.append(event.Get("delta"))
}

// subagentOfChunk returns whose chunk an event is. One that does not say belongs to whoever has its span open.
func (d *decoder) subagentOfChunk(key spanKey, event payload.Value) string {
	subagent := subagentOf(event)
	if s := d.spans.Find(key); subagent == "" && s.isOpen() && d.chunks[s.subagent] == s {
		return s.subagent
	}
	if subagent == "" && key.id == "" && len(d.chunks) == 1 {
		for only := range d.chunks {
			return only
		}
	}
	return subagent
}

func (d *decoder) checkFirstChunk(key spanKey, event payload.Value) {
	first := "the first " + event.Get("type").Str() + " of a " + string(key.kind)
	switch {
	case key.id == "":
		d.Flag(eventInvalid, event, first+" has no id")
	case key.kind == callSpan && !shape.Get(event, "toolCallName").NonEmpty():
		d.Flag(eventInvalid, event, first+" has no toolCallName")
	}
}

// endChunksBefore ends the spans of chunks that an event brings to an end.
func (d *decoder) endChunksBefore(eventType string, event payload.Value) {
	switch eventType {
	case "RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT":
		for subagent := range d.chunks {
			d.endChunks(subagent)
		}
	case "RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA", "REASONING_ENCRYPTED_VALUE", "SUBAGENT_STARTED":
	default:
		if !strings.HasSuffix(eventType, "_CHUNK") {
			d.endChunks(subagentOf(event))
		}
	}
}

func (d *decoder) endChunks(subagent string) {
	if s := d.chunks[subagent]; s != nil {
		d.spans.End(d.Reply, s)
		delete(d.chunks, subagent)
	}
}
