package conversation

import (
	"hash/maphash"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// A key finds the turns that have something in common.
type key struct {
	kind keyKind
	hash uint64
}

type keyKind uint8

const (
	byMessages keyKind = iota // all the messages of the request, but for the system's
	byReplyID
	byThread  // the server's own id of the conversation
	bySession // the client's id of the conversation
	byPartID  // an id or signature in the reply
	byOutput  // the reply's text, or a call's name and arguments
)

// hashes are what linking needs of a request. They outlive the request itself.
type hashes struct {
	messages, lastMessage, system, toolNames uint64
}

func (l *Linker) key(kind keyKind, text string) key { return key{kind, maphash.String(l.seed, text)} }

func (l *Linker) combine(a, b uint64) uint64 { return maphash.Comparable(l.seed, [2]uint64{a, b}) }

// hashMessage leaves out what clients change in a message that they have sent before: its
// reasoning, its marks for the cache, and whether its text is a string or a block.
func (l *Linker) hashMessage(message stream.Message) uint64 {
	var hash maphash.Hash
	hash.SetSeed(l.seed)
	hash.WriteString(message.Role)
	for i := range message.Parts {
		if part := &message.Parts[i]; part.Kind != stream.PartReasoning {
			hash.WriteString(part.CallID)
			hash.WriteString(part.Text)
		}
	}
	return hash.Sum64()
}

// prefixes returns, for each i up to the number of messages, a hash of the first i. It passes over the
// system's messages, which often hold the time.
func (l *Linker) prefixes(messages []stream.Message) []uint64 {
	hashes := make([]uint64, len(messages)+1)
	for i, message := range messages {
		hashes[i+1] = hashes[i]
		if message.Role != stream.RoleSystem {
			hashes[i+1] = l.combine(hashes[i], l.hashMessage(message))
		}
	}
	return hashes
}

func (l *Linker) hashesOf(r *stream.Request, prefixes []uint64) hashes {
	var toolNames uint64
	for _, tool := range r.Tools {
		toolNames += maphash.String(l.seed, tool.Name) // a sum, so that their order does not count
	}
	return hashes{
		toolNames:   toolNames,
		messages:    prefixes[len(r.Messages)],
		lastMessage: l.hashLast(r.Messages),
		system:      l.hashSystem(r.Messages),
	}
}

func (l *Linker) hashLast(messages []stream.Message) uint64 {
	if len(messages) == 0 {
		return 0
	}
	return l.hashMessage(messages[len(messages)-1])
}

func (l *Linker) hashSystem(messages []stream.Message) uint64 {
	if len(messages) == 0 || messages[0].Role != stream.RoleSystem {
		return 0
	}
	return l.hashMessage(messages[0])
}

func (l *Linker) keysOfTurn(m *Memory, replyID string) []key {
	var keys []key
	if m.hashes.messages != 0 {
		keys = append(keys, key{byMessages, m.hashes.messages})
	}
	if m.session != "" {
		keys = append(keys, l.key(bySession, m.session))
	}
	if replyID != "" {
		keys = append(keys, l.key(byReplyID, replyID))
	}
	if m.request != nil && m.request.ThreadID != "" && !m.Refused {
		keys = append(keys, l.key(byThread, m.request.ThreadID))
	}
	for _, choice := range m.choices {
		keys = append(keys, l.keysOfReply(choice)...)
	}
	return keys
}

// keysOfReply gives the same keys for a reply as it was streamed and as it is sent back.
func (l *Linker) keysOfReply(reply outline) []key {
	const maxOfAKind = 16 // a few are enough to find a turn
	var keys []key
	if reply.text != "" {
		keys = append(keys, l.key(byOutput, reply.text))
	}
	for _, call := range reply.calls[:min(len(reply.calls), maxOfAKind)] {
		keys = append(keys, l.key(byOutput, call))
	}
	for _, part := range reply.parts[:min(len(reply.parts), maxOfAKind)] {
		for _, id := range idsOf(&part) {
			if id != "" {
				keys = append(keys, l.key(byPartID, id))
			}
		}
	}
	return keys
}

func idsOf(part *stream.Part) [3]string { return [...]string{part.CallID, part.ID, part.Signature} }

func textOf(parts []stream.Part) string {
	return strings.TrimSpace(request.TextOf(parts, stream.PartText) + request.TextOf(parts, stream.PartRefusal))
}

// NameAndArguments returns a call's name and arguments in canonical form.
func NameAndArguments(call *stream.Part) string {
	if call.Text == "" {
		return call.Name + "{}"
	}
	return call.Name + string(payload.JSON(call.Text).Canonical())
}

// isUnique reports whether an id looks random. Some servers count instead, as in call_0 or
// functions.search:1, and so give the same id in every conversation.
func isUnique(id string) bool {
	const shortest, maxCounter = 8, 3
	stem := strings.TrimRight(id, "0123456789")
	digits := len(id) - len(stem)
	isCounted := digits > 0 && digits <= maxCounter && strings.TrimRight(stem, ":_-") != stem
	return len(id) >= shortest && !isCounted
}
