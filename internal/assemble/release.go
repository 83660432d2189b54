package assemble

import (
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A final stream belongs to whoever observes it. A command that has only checked it can give it back,
// which spares a long log nearly half of all that it would allocate.

var (
	releasedStreams = sync.Pool{New: func() any { return new(stream.Stream) }}
	releasedChoices = sync.Pool{New: func() any { return new(stream.Choice) }}
	releasedUsages  = sync.Pool{New: func() any { return new(stream.Usage) }}
)

// NewStream returns an empty stream.
func NewStream() *stream.Stream { return releasedStreams.Get().(*stream.Stream) }

// Release empties a final stream, and leaves its room to later ones.
// Nothing may still hold the stream, its choices, its usage, its list of findings or the bytes of its texts.
func Release(s *stream.Stream) {
	for _, c := range s.Choices {
		*c = stream.Choice{Content: emptiedText(c.Content), Reasoning: emptiedText(c.Reasoning)}
		releasedChoices.Put(c)
	}
	if u := s.Usage; u != nil {
		*u = stream.Usage{Raw: truncated(u.Raw, mostBytesKept)}
		releasedUsages.Put(u)
	}
	*s = stream.Stream{Choices: emptied(s.Choices), Findings: emptied(s.Findings)}
	releasedStreams.Put(s)
}

func emptiedText(text stream.Text) stream.Text {
	if cap(text.Bytes()) > mostBytesKept {
		return stream.Text{}
	}
	text.Reset()
	return text
}
