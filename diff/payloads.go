package diff

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// Which payloads will be shown is not known until both streams have ended, and a pipe cannot be read again. So all are
// kept, but compressed: consecutive payloads share nearly all their bytes.

// blockBytes is how much is compressed at a time, and so how much must be decompressed to read one payload.
const blockBytes = 256 << 10

// A payloadStore holds the events of one track, with any credentials that they have.
// Once it is closed, it is safe for concurrent use.
type payloadStore struct {
	stream        *stream.Stream
	convertedFrom string         // what the payloads were made from, if they are not as they were sent
	ids           map[int]string // the SSE id of each event that has a new one, by its number

	open    *block // the block that is being filled
	tail    []byte // its bytes so far
	buffers *sharedBuffers

	mutex  sync.Mutex
	cached *block // the block that was read last, since chunks are mostly read in order
	plain  []byte // its bytes

	// Many fields of one payload may be examples, so the one that was redacted last is kept.
	lastRedacted atomic.Pointer[redactedEvent]
}

type redactedEvent struct {
	event storedEvent
	text  string
}

// sharedBuffers holds the buffers that the stores of one input use in turn, so that each stream need not make its own.
type sharedBuffers struct {
	spareTails [][]byte
	encoded    []byte
}

func (w *sharedBuffers) newStore(of *stream.Stream) *payloadStore {
	s := &payloadStore{stream: of, ids: map[int]string{}, buffers: w}
	if last := len(w.spareTails) - 1; last >= 0 {
		s.tail = w.spareTails[last]
		w.spareTails = w.spareTails[:last]
	}
	return s
}

// compress returns a slice of exactly the size needed, as Encode wants room for the worst case.
func (w *sharedBuffers) compress(plain []byte) []byte {
	w.encoded = s2.EncodeSnappy(w.encoded[:cap(w.encoded)], plain)
	return bytes.Clone(w.encoded)
}

type block struct {
	store      *payloadStore
	compressed []byte
}

// A storedEvent is the place of an event's name and payload in a block. A newline parts them, as no name holds one.
type storedEvent struct {
	block      *block
	start, end int32
}

func (s *payloadStore) add(name string, data []byte) storedEvent {
	if s.open == nil {
		s.open = &block{store: s}
	}
	stored := storedEvent{block: s.open, start: int32(len(s.tail))}
	s.tail = append(s.tail, name...)
	s.tail = append(s.tail, '\n')
	s.tail = append(s.tail, data...)
	stored.end = int32(len(s.tail))
	if len(s.tail) >= blockBytes {
		s.compressTail()
	}
	return stored
}

func (s *payloadStore) compressTail() {
	s.open.compressed = s.buffers.compress(s.tail)
	s.open = nil
	s.tail = s.tail[:0]
}

// close says that no more will be added. A track may now wait long for its partner, so it gives up what it can.
func (s *payloadStore) close() {
	if s.open != nil {
		s.compressTail()
	}
	s.buffers.spareTails = append(s.buffers.spareTails, s.tail)
	s.tail = nil
	s.buffers = nil
}

// bytes returns the name and the payload as they are stored. The caller must not change them.
func (e storedEvent) bytes() []byte {
	if e.block == nil {
		return nil
	}
	s := e.block.store
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.cached != e.block {
		plain, err := s2.Decode(nil, e.block.compressed)
		if err != nil {
			panic("diff: a block that was just compressed is corrupt: " + err.Error())
		}
		s.cached = e.block
		s.plain = plain
	}
	return s.plain[e.start:e.end]
}

// redacted returns the payload without credentials. Few payloads are ever shown, so they are searched only then.
func (e storedEvent) redacted(isBroken bool) string {
	if e.block == nil {
		return ""
	}
	store := e.block.store
	if last := store.lastRedacted.Load(); last != nil && last.event == e {
		return last.text
	}
	event := stream.Event{Data: e.payload(), Broken: isBroken}
	event.JSON = payload.JSON(event.Data).Value()
	text := redact.Data(store.stream, &event, dialect.Protocols)
	store.lastRedacted.Store(&redactedEvent{e, text})
	return text
}

func (e storedEvent) name() []byte {
	name, _, _ := bytes.Cut(e.bytes(), []byte{'\n'})
	return name
}

func (e storedEvent) payload() []byte {
	_, data, _ := bytes.Cut(e.bytes(), []byte{'\n'})
	return data
}
