package assemble

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Block is anything that one event of a stream starts and another ends: a content block, an item, a call, a step.
// A decoder embeds it in a type of its own if it must remember more.
type Block struct {
	*Part // nil if the block holds no output

	StartedAt stream.Position
	EndedAt   stream.Position // zero while it is open
	// Implicit says that no event announced the block, so that its lack of an end is no second fault.
	Implicit bool
}

// IsOpen reports whether the block has not ended.
func (b *Block) IsOpen() bool { return b.EndedAt.Line == 0 }

func (b *Block) block() *Block { return b }

// A BlockKey is what events name a block by. Its String is what findings call the block, such as "block 2".
type BlockKey interface {
	comparable
	fmt.Stringer
}

// A BlockIndex is the key in a dialect that numbers its blocks. It is never used as a size.
type BlockIndex int

func (i BlockIndex) String() string { return "block " + strconv.Itoa(int(i)) }

// An AnyBlock is a *Block, or a pointer to a type that embeds a [Block].
type AnyBlock interface {
	comparable
	block() *Block
}

// Blocks tracks which blocks of a stream are open. The zero value is empty.
type Blocks[K BlockKey, B AnyBlock] struct {
	entries []blockEntry[K, B] // in the order of their starts
	byKey   map[K]B            // made once a linear search would be slow
	open    int
}

type blockEntry[K, B any] struct {
	key   K
	value B
}

const minIndexedBlocks = 8

// Start records that the current event starts a block, which from now on is the one that its key names.
func (t *Blocks[K, B]) Start(r *Reply, key K, b B) B {
	b.block().StartedAt = r.event.Position
	t.open++
	t.entries = append(t.entries, blockEntry[K, B]{key, b})
	switch {
	case t.byKey != nil:
		t.byKey[key] = b
	case len(t.entries) == minIndexedBlocks:
		t.byKey = map[K]B{}
		for _, e := range t.entries {
			t.byKey[e.key] = e.value
		}
	}
	return b
}

// Find returns the latest block with a key, open or not, or nil.
func (t *Blocks[K, B]) Find(key K) B {
	if t.byKey == nil {
		for _, e := range slices.Backward(t.entries) {
			if e.key == key {
				return e.value
			}
		}
	}
	return t.byKey[key]
}

// Require is like Find, for an event that needs the block to be open. If it is not, it raises the rule at v.
func (t *Blocks[K, B]) Require(r *Reply, rule *stream.Rule, key K, v payload.Value) B {
	var none B
	b := t.Find(key)
	if b == none {
		r.Flag(rule, v, r.EventType()+" names "+key.String()+", which was never started")
	} else if !b.block().IsOpen() {
		b.block().FlagEnded(r, rule, key.String(), v)
	}
	return b
}

// FlagEnded raises a rule at v, for an event that names the block after its end.
func (b *Block) FlagEnded(r *Reply, rule *stream.Rule, name string, v payload.Value) {
	message := r.EventType() + " names " + name + ", which ended" + OnLine(b.EndedAt)
	r.FlagConflict(rule, v, message, Earlier(b.EndedAt, "its end"))
}

// End records that the current event ends a block, which may be nil or have ended already.
func (t *Blocks[K, B]) End(r *Reply, b B) {
	var none B
	if b != none && b.block().IsOpen() {
		b.block().EndedAt = r.event.Position
		t.open--
	}
}

// Reopen takes back the end of a block.
func (t *Blocks[K, B]) Reopen(b B) {
	if !b.block().IsOpen() {
		b.block().EndedAt = stream.Position{}
		t.open++
	}
}

// DropLast forgets the block that started last, which must have ended.
func (t *Blocks[K, B]) DropLast() {
	last := len(t.entries) - 1
	delete(t.byKey, t.entries[last].key)
	t.entries = t.entries[:last]
}

// Len counts the blocks.
func (t *Blocks[K, B]) Len() int { return len(t.entries) }

// AnyOpen reports whether a block has not ended.
func (t *Blocks[K, B]) AnyOpen() bool { return t.open > 0 }

// At returns the block at a position in the order of their starts, or nil.
func (t *Blocks[K, B]) At(position int) B {
	if position < 0 || position >= len(t.entries) {
		var none B
		return none
	}
	return t.entries[position].value
}

// Last returns the block that started last, or nil.
func (t *Blocks[K, B]) Last() B { return t.At(len(t.entries) - 1) }

// All yields the blocks in the order of their starts.
func (t *Blocks[K, B]) All() iter.Seq2[K, B] {
	return func(yield func(K, B) bool) {
		for _, e := range t.entries {
			if !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Unended yields the blocks that were announced, and have not ended.
func (t *Blocks[K, B]) Unended() iter.Seq2[K, B] {
	return func(yield func(K, B) bool) {
		for key, b := range t.All() {
			if b.block().IsOpen() && !b.block().Implicit && !yield(key, b) {
				return
			}
		}
	}
}
