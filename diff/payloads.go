package diff

import (
	"sync"

	"github.com/klauspost/compress/s2"
)

// Which payloads will be shown is not known until both streams have ended, and a pipe cannot be read again. So all are
// kept, but compressed: consecutive payloads share nearly all their bytes.

// blockBytes is how much is compressed at a time, and so how much must be decompressed to read one payload.
const blockBytes = 256 << 10

// A payloadStore holds the payloads of one track. Once it is filled, it is safe for concurrent use.
type payloadStore struct {
	blocks [][]byte // compressed
	tail   []byte   // the block after those, which is not full

	mutex       sync.Mutex
	cached      []byte // the block that was read last, since chunks are mostly read in order
	cachedIndex int32
}

// A storedPayload is the place of one payload in a store.
type storedPayload struct {
	store             *payloadStore
	block, start, end int32
}

func (s *payloadStore) add(payload string) storedPayload {
	stored := storedPayload{store: s, block: int32(len(s.blocks)), start: int32(len(s.tail))}
	s.tail = append(s.tail, payload...)
	stored.end = int32(len(s.tail))
	if len(s.tail) >= blockBytes {
		s.compressTail()
	}
	return stored
}

func (s *payloadStore) compressTail() {
	// Encode allocates for the worst case, so only a copy is kept.
	block := append([]byte(nil), s2.Encode(nil, s.tail)...)
	s.blocks = append(s.blocks, block)
	s.tail = s.tail[:0]
}

// close says that no more will be added. A track may now wait long for its partner, so it gives up what it can.
func (s *payloadStore) close() {
	s.compressTail()
	s.tail = nil
}

// bytes returns the payload, which the caller must not change.
func (p storedPayload) bytes() []byte {
	if p.start == p.end {
		return nil
	}
	s := p.store
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.cached == nil || s.cachedIndex != p.block {
		block, err := s2.Decode(nil, s.blocks[p.block])
		if err != nil {
			panic("diff: a block that was just compressed is corrupt: " + err.Error())
		}
		s.cached = block
		s.cachedIndex = p.block
	}
	return s.cached[p.start:p.end]
}
