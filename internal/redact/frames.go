package redact

import (
	"bytes"
	"io"
	"slices"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/timed"
)

// A frameSearch finds the credentials in a body of binary frames. A frame that holds one is written afresh, with new
// lengths and checksums, and every other stays as it was sent.
type frameSearch struct {
	framing *Framing
	cutter  io.WriteCloser
	// payloads is given each frame's payload as a line, and gives it back clean.
	payloads *Filter
	waiting  []heldFrame // whose payloads have not come back
	searched int         // the offset of the first of them

	edits  []edit
	echoes []int
}

// A heldFrame has neither headers nor a payload if it is damaged.
type heldFrame struct {
	wire, headers, payload []byte
}

func newFrameSearch(framing *Framing, secrets Secrets, protocols Protocols) *frameSearch {
	s := &frameSearch{framing: framing, payloads: &Filter{secrets: secrets, protocols: protocols, isText: true}}
	s.cutter = framing.Cut(s.add)
	return s
}

func (s *frameSearch) add(wire []byte) {
	held := heldFrame{wire: bytes.Clone(wire)}
	copyTo := func(part *[]byte) func([]byte) []byte {
		return func(text []byte) []byte {
			*part = bytes.Clone(text)
			return text
		}
	}
	s.framing.Rewrite(wire, copyTo(&held.headers), copyTo(&held.payload))
	s.waiting = append(s.waiting, held)
	s.finish(s.payloads.Write(0, slices.Concat(held.payload, []byte("\n"))))
}

func (s *frameSearch) close() {
	s.cutter.Close()
	s.finish(s.payloads.Close())
}

// finish takes the clean payloads of the first frames that are waiting.
func (s *frameSearch) finish(payloads []timed.Read) {
	secrets := s.payloads.secrets
	for _, read := range payloads {
		held := s.waiting[0]
		s.waiting = s.waiting[1:]
		start := s.searched
		s.searched += len(held.wire)

		cleaned := bytes.TrimSuffix(read.Data, []byte("\n"))
		headers := apply(held.headers, secrets.inReply(payload.JSON(held.headers).Value(), nil, s.payloads.protocols))
		headers = apply(headers, secrets.find(headers, certain))
		isEcho := read.Echo || secrets.In(held.wire)
		isChanged := !bytes.Equal(cleaned, held.payload) || !bytes.Equal(headers, held.headers)
		isDamagedWithKey := held.headers == nil && len(secrets.inText(held.wire)) > 0
		if !isEcho && !isChanged && !isDamagedWithKey {
			continue
		}
		wire := s.framing.Rewrite(held.wire,
			func([]byte) []byte { return headers },
			func([]byte) []byte { return cleaned })
		s.edits = append(s.edits, edit{start, s.searched, string(wire)})
		if isEcho {
			s.echoes = append(s.echoes, start)
		}
	}
}
