package diffcmd

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxPhases is how many are shown without --chunks.
const maxPhases = 12

// A phase is a run of chunks of one kind.
type phase struct {
	name   string
	chunks []*diff.Chunk
}

const emptyPhase = "no output"

// phasesOf returns the runs of a track. Chunks that add nothing, such as pings, are left out unless all are wanted.
func phasesOf(t *diff.Track, wantsAll bool) []phase {
	var phases []phase
	for _, chunk := range t.Chunks {
		name := phaseName(chunk)
		if name == emptyPhase && !wantsAll {
			continue
		}
		if len(phases) == 0 || phases[len(phases)-1].name != name {
			phases = append(phases, phase{name: name})
		}
		last := &phases[len(phases)-1]
		last.chunks = append(last.chunks, chunk)
	}
	return phases
}

func phaseName(chunk *diff.Chunk) string {
	switch kind := chunk.Phase(); {
	case chunk.Opaque:
		return "not understood"
	case kind == 0:
		return emptyPhase
	case kind == stream.Content:
		return "text"
	default:
		return kind.String()
	}
}

// String says what the run is, such as "text ×87".
func (p phase) String() string {
	if len(p.chunks) == 1 {
		return p.name
	}
	return p.name + " ×" + term.Number(len(p.chunks))
}

// outputBytes counts the text, reasoning and arguments that a chunk added.
func outputBytes(chunk *diff.Chunk) int {
	size := 0
	for _, delta := range chunk.Deltas {
		if delta.Kind.IsOutput() && delta.Kind != stream.CallOpen && delta.Kind != stream.Other {
			size += len(delta.Text)
		}
	}
	return size
}

func (s side) describePhases(o Options) view.Text {
	t := s.track
	if t.NonStreaming {
		return view.Words("non-streaming")
	}
	phases := phasesOf(t, o.Unfold)
	shown := o.limit(len(phases), maxPhases)
	var lines []view.Text
	for _, p := range phases[:shown] {
		lines = append(lines, view.Words(p.String()).From(s.panelChunk(p.chunks[0], o)))
		if !o.Unfold {
			continue
		}
		for _, chunk := range p.chunks {
			lines = append(lines, s.chunkLine(chunk, view.Data(describeChunk(chunk)), o))
		}
	}
	if shown < len(phases) {
		lines = append(lines, moreToShow(len(phases)-shown))
	}
	if o.Unfold {
		return view.Join("\n", lines...)
	}
	return view.Join(", ", lines...)
}
