package live

import (
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/internal/redact"
)

// A masker hides credentials however reads split them. It holds back only the reads that may end in the start of one.
type masker struct {
	secrets redact.Secrets
	emit    func(capture.Read)
	masked  bool

	text []byte
	held []heldRead // which together are text
}

type heldRead struct {
	at   time.Duration
	size int
}

func (m *masker) write(read capture.Read) {
	m.text, m.held = append(m.text, read.Data...), append(m.held, heldRead{read.At, len(read.Data)})
	if m.secrets.In(m.text) {
		m.text, m.masked = []byte(m.secrets.Known(string(m.text))), true
		m.held = []heldRead{{read.At, len(m.text)}}
	}
	m.release(m.secrets.Begun(m.text))
}

// release passes on the reads that end before the last kept bytes.
func (m *masker) release(kept int) {
	reads, done := 0, 0
	for _, read := range m.held {
		if done+read.size > len(m.text)-kept {
			break
		}
		m.emit(capture.Read{At: read.at, Data: m.text[done : done+read.size]})
		reads, done = reads+1, done+read.size
	}
	m.held, m.text = slices.Delete(m.held, 0, reads), slices.Delete(m.text, 0, done)
}
