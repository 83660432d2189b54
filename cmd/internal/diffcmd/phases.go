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
	start  int // where its chunks begin among the track's
	chunks []*diff.Chunk
	empty  int // how many of the chunks only lie between the others, and add nothing
}

const emptyPhase = "no output"

// phasesOf returns the runs of a track. Empty chunks inside a run, such as pings, do not end it.
func phasesOf(t *diff.Track) []phase {
	var phases []phase
	for i, chunk := range t.Chunks {
		name := phaseName(chunk)
		n := len(phases)
		resumes := n >= 2 && phases[n-1].name == emptyPhase && phases[n-2].name == name
		switch {
		case resumes:
			phases[n-2].empty += len(phases[n-1].chunks)
			phases = phases[:n-1]
		case n == 0 || phases[n-1].name != name:
			phases = append(phases, phase{name: name, start: i})
		}
		last := &phases[len(phases)-1]
		last.chunks = t.Chunks[last.start : i+1]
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
	text := p.name
	if count := len(p.chunks) - p.empty; count > 1 {
		text += " ×" + term.Number(count)
	}
	if p.empty > 0 {
		text += " (and " + term.Number(p.empty) + " with no output)"
	}
	return text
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
	phases := phasesOf(t)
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
