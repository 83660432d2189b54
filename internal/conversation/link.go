package conversation

import (
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A link is the finding that a request continues a turn.
type link struct {
	turn   *Memory
	choice []stream.Part // the turn's reply
	start  int           // the index of the request's first message that is new
	reason string

	guessed    bool
	comparable bool // the reply can be compared with what was sent back
}

// A similarity says how much a streamed reply resembles what a request sends back.
type similarity int

// The values are weights, which add up with those of a candidate's other evidence.
const (
	unlike         similarity = 0
	similar        similarity = 1 // the same tool, or text that overlaps
	sameButIDs     similarity = 2
	identical      similarity = 4
	sharesUniqueID similarity = 16 // a unique id or signature
)

// A candidate is an earlier turn that a request may continue at some message.
type candidate struct {
	turn         *Memory
	choice       []stream.Part
	similarity   similarity
	sameMessages bool // the messages before that one are the turn's request
	sameLast     bool // at least the last of them is the last of the turn's request
	sameModel    bool
	sameSystem   bool
	sameTools    bool
}

// rank orders candidates by their evidence. The last three terms only break ties, as between a retry and the
// attempt that failed.
func (c candidate) rank() int {
	weigh := func(isTrue bool, weight int) int {
		if isTrue {
			return weight
		}
		return 0
	}
	evidence := int(c.similarity) + max(weigh(c.sameMessages, 3), weigh(c.sameLast, 1)) + weigh(c.sameModel, 3)
	return 8*evidence + weigh(c.turn.Complete, 4) + weigh(c.sameSystem, 2) + weigh(!c.turn.continued, 1)
}

// findLink searches from the end of the history, since the latest turn that it shows is the one continued.
func (l *Linker) findLink(m *Memory, prefixes []uint64) link {
	r := m.request
	switch {
	case r == nil:
		return link{}
	case r.PreviousID != "":
		return storedLink(l.latest(l.key(byReplyID, r.PreviousID)), r, "the id of its reply")
	case r.ThreadID != "":
		return storedLink(l.latest(l.key(byThread, r.ThreadID)), r, "the id of the conversation")
	}
	for start := len(r.Messages) - 1; start >= 0; start-- {
		found := l.linkAt(m, prefixes, start)
		if found.turn != nil {
			return found
		}
	}
	return link{}
}

// storedLink continues a turn that the server has stored, so that all but the system prompt is new.
func storedLink(turn *Memory, r *stream.Request, reason string) link {
	if turn == nil {
		return link{}
	}
	_, system := sentEachTime(r, r)
	found := link{turn: turn, start: len(system), reason: reason, comparable: true}
	if len(turn.choices) > 0 {
		found.choice = turn.choices[0].parts
	}
	return found
}

// linkAt looks for a turn whose reply would stand at messages[start].
func (l *Linker) linkAt(m *Memory, prefixes []uint64, start int) link {
	messages := m.request.Messages
	turns := slices.Clip(l.index[key{byMessages, prefixes[start]}])
	startsReply := startsReply(messages, start)
	if len(turns) == 0 && !startsReply {
		return link{}
	}
	sent := outlineOf(partsWithResults(messages, start))
	if startsReply {
		for _, k := range l.keysOfReply(sent) {
			turns = append(turns, l.index[k]...)
		}
	}

	last := l.hashLast(messages[:start])
	var best, runnerUp candidate
	l.searches++
	for _, turn := range turns {
		if turn.lastSearch == l.searches || !m.mayShareSession(turn) {
			continue
		}
		turn.lastSearch = l.searches
		c := candidate{
			turn:         turn,
			sameMessages: turn.hashes.messages == prefixes[start] && prefixes[start] != 0,
			sameLast:     turn.hashes.lastMessage == last,
			sameModel:    turn.Model == m.Model,
			sameSystem:   turn.hashes.system == m.hashes.system,
			sameTools:    turn.hashes.toolNames == m.hashes.toolNames,
		}
		c.choice, c.similarity = sent.closest(turn.choices)
		if best.turn == nil || c.rank() >= best.rank() {
			runnerUp = best
			best = c
		}
	}
	if best.turn == nil {
		return link{}
	}
	found := best.judge(sent)
	found.start = start
	if !best.sameMessages {
		found.start = startOfSplitReply(messages, prefixes, start, best.turn)
	}
	if found.turn != nil && runnerUp.turn != nil && runnerUp.rank() == best.rank() {
		found.guessed = true
		found.comparable = found.comparable && best.similarity >= identical
		found.reason = fmt.Sprintf("turn %d of conversation %d fits as well",
			runnerUp.turn.Number, runnerUp.turn.conversation.number)
	}
	return found
}

// judge says whether a candidate is a link, and how sure a one.
func (c candidate) judge(sent outline) link {
	const minDistinctive = 12 // bytes of output; "OK" or "Done." could be anyone's
	found := link{turn: c.turn, choice: c.choice, comparable: true}
	switch {
	case c.sameMessages && (c.similarity > unlike || len(c.turn.choices) == 0):
		found.reason = "the messages that it repeats"
	case c.similarity == sharesUniqueID && (c.sameLast || c.sameTools):
		// A mock server gives one id to everyone, so the id does not outweigh another question with other tools.
		found.reason = "an id or signature of its reply"
	case c.sameLast && c.similarity >= sameButIDs:
		found.reason = "its last message and its reply"
	case c.sameMessages:
		found.reason = "its request is repeated, but not its reply"
		found.guessed = true
		found.comparable = false
	case c.similarity == identical && sent.size >= minDistinctive:
		found.reason = "its reply is repeated, but not its request"
		found.guessed = true
	default:
		return link{}
	}
	return found
}

// startsReply reports whether a message is the first of a reply, or holds results whose calls were left out.
func startsReply(messages []stream.Message, i int) bool {
	followsAssistant := i > 0 && messages[i-1].Role == stream.RoleAssistant
	if hasResult(messages[i]) {
		followsResult := i > 0 && hasResult(messages[i-1])
		return !followsAssistant && !followsResult
	}
	return messages[i].Role == stream.RoleAssistant && !followsAssistant
}

func isResult(part stream.Part) bool { return part.Kind == stream.PartResult }

func hasResult(message stream.Message) bool { return slices.ContainsFunc(message.Parts, isResult) }

// mayBeInReply reports whether a message can be a part of a reply. The output of a server's own tool can.
func mayBeInReply(message stream.Message) bool {
	return message.Role == stream.RoleAssistant || (message.Role == stream.RoleTool && !hasResult(message))
}

// endOfReply returns the index after the last message of a reply that begins at start.
func endOfReply(messages []stream.Message, start int) int {
	end := start
	for end < len(messages) && mayBeInReply(messages[end]) {
		end++
	}
	return end
}

// startOfSplitReply goes back to where a turn's reply begins, if the output of a server's own tool splits it.
func startOfSplitReply(messages []stream.Message, prefixes []uint64, start int, turn *Memory) int {
	for i := start - 1; i >= 0 && mayBeInReply(messages[i]); i-- {
		if prefixes[i] == turn.hashes.messages {
			return i
		}
	}
	return start
}

// partsWithResults returns the parts of the assistant's messages from start on, and of the results after them.
func partsWithResults(messages []stream.Message, start int) []stream.Part {
	var parts []stream.Part
	i := start
	for ; i < len(messages) && messages[i].Role == stream.RoleAssistant; i++ {
		parts = append(parts, messages[i].Parts...)
	}
	for ; i < len(messages) && hasResult(messages[i]); i++ {
		for _, part := range messages[i].Parts {
			if isResult(part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func countSystem(messages []stream.Message) int {
	count := 0
	for count < len(messages) && messages[count].Role == stream.RoleSystem {
		count++
	}
	return count
}
