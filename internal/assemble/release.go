package assemble

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A final stream belongs to whoever observes it. A command that has only checked it can give it back,
// which spares a long log nearly half of all that it would allocate.

var (
	spareStreams = sync.Pool{New: func() any { return new(stream.Stream) }}
	spareChoices = sync.Pool{New: func() any { return new(stream.Choice) }}
	spareUsages  = sync.Pool{New: func() any { return new(stream.Usage) }}
)

// NewStream returns an empty stream.
func NewStream() *stream.Stream { return spareStreams.Get().(*stream.Stream) }

// Release empties a final stream, and leaves its room to later ones.
// Nothing may still hold the stream, its choices, its usage, its list of findings or the bytes of its texts.
func Release(s *stream.Stream) {
	for _, c := range s.Choices {
		*c = stream.Choice{Content: emptiedText(c.Content), Reasoning: emptiedText(c.Reasoning)}
		spareChoices.Put(c)
	}
	if u := s.Usage; u != nil {
		*u = stream.Usage{Raw: truncated(u.Raw, mostBytesKept)}
		spareUsages.Put(u)
	}
	*s = stream.Stream{Choices: emptied(s.Choices), Findings: emptied(s.Findings)}
	spareStreams.Put(s)
}

func emptiedText(text stream.Text) stream.Text {
	if cap(text.Bytes()) > mostBytesKept {
		return stream.Text{}
	}
	text.Reset()
	return text
}
