package diffcmd

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// chunkLine puts a chunk's place before its description. On a page it leads to the payload.
func (s side) chunkLine(chunk *diff.Chunk, description view.Text, o Options) view.Text {
	place := s.track.Place(chunk)
	indent := view.Words(strings.Repeat(" ", max(0, 3-len(place))))
	line := view.Concat(view.Words(place+" ").In(view.Faint), description)
	return view.Concat(indent, line.From(s.panelChunk(chunk, o)))
}

// panelChunk returns what a page's panel shows of a chunk. It is nil for other formats, which need no payload.
func (s side) panelChunk(chunk *diff.Chunk, o Options) *view.Chunk {
	if !o.Page || chunk == nil {
		return nil
	}
	panel := &view.Chunk{
		Stream:        s.Letter + " = " + words.Title(s.track.Stream),
		Place:         placeName(s.track, chunk),
		Summary:       describeChunk(chunk),
		Data:          chunk.Payload(),
		ConvertedFrom: chunk.ConvertedFrom(),
	}
	if s.track.Framed && panel.ConvertedFrom == "" {
		panel.Before = redact.Secrets(nil).Text(sseField("id", chunk.ID()) + sseField("event", chunk.Name()) + "data: ")
	}
	if len(chunk.Deltas) > 0 && chunk.Deltas[0].Text != "" {
		field := findString(payload.JSON(panel.Data).Value(), chunk.Deltas[0].Text)
		panel.FieldStart = field.Offset()
		panel.FieldEnd = field.Offset() + len(field.Raw())
	}
	return panel
}

func sseField(name, value string) string {
	if value == "" {
		return ""
	}
	return name + ": " + value + "\n"
}

// findString returns the first string in a value that is equal to a text.
func findString(v payload.Value, text string) payload.Value {
	if v.Is(text) {
		return v
	}
	for child := range v.Children() {
		if found := findString(child, text); found.Exists() {
			return found
		}
	}
	return payload.Value{}
}

// placeName writes "line 27" or "event 14".
func placeName(track *diff.Track, chunk *diff.Chunk) string {
	place, isEvent := strings.CutPrefix(track.Place(chunk), "#")
	if isEvent {
		return "event " + place
	}
	return "line " + place
}

// describeChunk says what a chunk added.
func describeChunk(c *diff.Chunk) string {
	if c.Opaque {
		return excerpt.Shorten(words.Join(" ", c.Name(), c.Payload()), maxDeltaBytes)
	}
	const maxDeltas = 8
	var added []string
	for _, delta := range c.Deltas {
		isRunningCount := delta.Kind == stream.UsageReport && c.Phase().IsOutput()
		if len(added) == maxDeltas {
			return strings.Join(added, "  ") + "  …"
		}
		if !isRunningCount {
			added = append(added, words.Added(delta.Kind, delta.Call, excerpt.Shorten(delta.Text, maxDeltaBytes)))
		}
	}
	return cmp.Or(strings.Join(added, "  "), excerpt.Shorten(c.Name(), 80), "nothing new")
}
