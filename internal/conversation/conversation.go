// Package conversation links exchanges into conversations, and says what each request changed.
//
// A request is linked to the latest earlier turn that its history shows: by the messages that it repeats,
// and by the reply that it sends back. Where the client names its conversation in a header, that decides
// which turns belong together. The time is linear in the bytes of the requests, and the memory is bounded.
package conversation

import (
	"hash/maphash"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// A Turn is an exchange with its place in a conversation.
type Turn struct {
	stream.Turn
	Memory *Memory // what later turns will know of this one

	// Previous is the turn that this one continues. It is nil if there is none, or if the link is too
	// unsure for the two to be compared.
	Previous *Memory
	// Streamed is the reply of Previous, and SentBack is what stands in its place in the request.
	Streamed []stream.Part
	SentBack []stream.Message
	// Departure is the first place where the request departs from that of Previous, or nil.
	Departure *Departure
}

// A Memory is what is kept of a turn.
type Memory struct {
	Number   int
	Source   string
	Line     int // of the request
	Dialect  stream.Dialect
	URL      string
	Model    string
	Provider string
	Usage    *stream.Usage
	Complete bool // the reply reached its end
	Refused  bool
	Reasoned bool // this reply, or one that it follows, had reasoning

	// Faults holds a key for each fault of the request's history, for whoever checks it to fill. It is
	// dropped with the request.
	Faults map[string]bool

	conversation *conversation
	request      *stream.Request // nil once it has been dropped
	body         []byte          // of the request, and dropped with it
	session      string          // what the client's headers call the conversation, or ""
	choices      []outline       // of its reply
	hashes       hashes
	keys         []key // under which the linker finds it
	continued    bool  // a later turn follows it
	lastSearch   int   // the last search that has looked at it, which may find it under several keys
}

type conversation struct {
	number     int
	turns      int
	remembered int // how many of its turns are still in memory
	// changedIDs holds the paths of the settings in which one id has replaced another.
	changedIDs map[string]bool
}

// A Linker links exchanges, which it must be given in the order in which they were sent.
type Linker struct {
	seed          maphash.Seed
	index         map[key][]*Memory // the latest last
	conversations int
	searches      int

	turns          fifoCache
	latestRequests fifoCache // the requests of turns that nothing follows yet
	olderRequests  fifoCache // the requests of other turns, which only a retry or a branch will need
}

// The limits on memory. A turn that has been dropped can no longer be linked to. One whose request
// has been dropped can, but the two requests are not compared.
const (
	turnBytes    = 64 << 20 // of replies
	bytesPerTurn = 4 << 10  // counted besides the text of a reply
	bytesPerPart = 512
	latestBytes  = 64 << 20
	olderBytes   = 8 << 20
	turnsPerKey  = 64 // a load test may send one prompt, and get one reply, any number of times
)

// NewLinker returns a linker that has seen no exchange.
func NewLinker() *Linker {
	return &Linker{
		seed:           maphash.MakeSeed(),
		index:          map[key][]*Memory{},
		turns:          fifoCache{limit: turnBytes},
		latestRequests: fifoCache{limit: latestBytes},
		olderRequests:  fifoCache{limit: olderBytes},
	}
}

// Add links a final stream, whose request is nil if it cannot be read. It keeps the request, but not the stream.
func (l *Linker) Add(s *stream.Stream, request *stream.Request) *Turn {
	t := &Turn{Memory: newMemory(s, request)}
	t.Request = request
	var prefixes []uint64
	if request != nil {
		t.Added = request.Messages
		prefixes = l.prefixes(request.Messages)
		t.Memory.hashes = l.hashesOf(request, prefixes)
	}

	found := l.findLink(t.Memory, prefixes)
	if found.turn != nil {
		t.follow(found)
	}
	l.join(t, found.turn)
	l.remember(t, s.ID, found.turn)
	return t
}

func newMemory(s *stream.Stream, request *stream.Request) *Memory {
	m := &Memory{
		Source:   s.Source,
		Line:     RequestLine(s),
		Dialect:  s.Dialect,
		URL:      s.Exchange.URL,
		Model:    s.Model,
		Provider: Provider(s, request),
		Usage:    s.Usage,
		Complete: s.Complete,
		Refused:  s.Refused(),
		request:  request,
		body:     s.Exchange.RequestBody,
		session:  sessionOf(s.Exchange.RequestHeader),
	}
	if request != nil {
		m.Dialect = request.Dialect
		m.Model = request.Model
	}
	for _, choice := range s.Choices {
		parts := slices.Clone(choice.Parts)
		for i := range parts {
			parts[i].Raw = nil // it may be an image, and is never compared
		}
		m.Reasoned = m.Reasoned || slices.ContainsFunc(parts, isReasoning)
		if len(parts) > 0 {
			m.choices = append(m.choices, outlineOf(parts))
		}
	}
	return m
}

// Provider names the server of an exchange, or returns "". Where there is no reply, the request shows it.
func Provider(s *stream.Stream, request *stream.Request) string {
	if s.Provider != "" || s.Complete || request == nil {
		return s.Provider
	}
	name, _ := provider.Detect(request.Dialect, s.Exchange, nil)
	return name
}

// RequestLine returns the line of a stream's request or, if that came from elsewhere, of the stream.
func RequestLine(s *stream.Stream) int {
	if s.Exchange.RequestLine > 0 {
		return s.Exchange.RequestLine
	}
	return max(1, s.Line)
}

// follow fills in what comes from the link.
func (t *Turn) follow(found link) {
	previous := found.turn
	t.Follows = previous.Number
	t.Link = found.reason
	t.Guessed = found.guessed
	t.Added = t.Request.Messages[found.start:]

	var departure *Departure
	t.Changes, departure = compare(previous, t.Request, found.start)
	if !found.comparable {
		return
	}
	t.Previous = previous
	t.Streamed = found.choice
	t.SentBack = t.Request.Messages[found.start:endOfReply(t.Request.Messages, found.start)]
	t.Departure = departure

	sameServer := t.Memory.URL == previous.URL && t.Memory.Model == previous.Model
	if sameServer && t.Memory.Provider == "" {
		t.Memory.Provider = previous.Provider // a refusal has none of the marks that show a provider
	}
	t.Memory.Reasoned = t.Memory.Reasoned || (sameServer && previous.Reasoned)
}

// join puts a turn in the conversation of the turn that it follows or retries, in the one that its
// headers name, or else in a new one.
func (l *Linker) join(t *Turn, followed *Memory) {
	m := t.Memory
	var alike *Memory // the latest turn with the same messages
	if t.Request != nil {
		alike = l.latest(key{byMessages, m.hashes.messages})
	}
	named := l.latest(l.key(bySession, m.session))
	switch {
	case followed != nil:
		m.conversation = followed.conversation
	case named != nil:
		m.conversation = named.conversation
	case alike != nil && !alike.Complete && !alike.continued && m.mayShareSession(alike):
		m.conversation = alike.conversation
	default:
		l.conversations++
		m.conversation = &conversation{number: l.conversations, changedIDs: map[string]bool{}}
	}
	inSameConversation := alike != nil && alike.conversation == m.conversation
	if inSameConversation && alike.URL == m.URL && payload.Equal(alike.body, m.body) {
		t.Repeats = alike.Number
	}
	m.conversation.turns++
	m.Number = m.conversation.turns
	t.Number = m.Number
	t.Conversation = m.conversation.number
}

func (l *Linker) latest(k key) *Memory {
	turns := l.index[k]
	if len(turns) == 0 {
		return nil
	}
	return turns[len(turns)-1]
}

// remember indexes a turn, and drops what no longer fits.
func (l *Linker) remember(t *Turn, replyID string, followed *Memory) {
	m := t.Memory
	m.keys = l.keysOfTurn(m, replyID)
	for _, k := range m.keys {
		turns := append(l.index[k], m)
		l.index[k] = slices.Delete(turns, 0, max(0, len(turns)-turnsPerKey))
	}
	m.conversation.remembered++

	var unneeded []*Memory
	if followed != nil && !followed.continued {
		followed.continued = true
		l.latestRequests.remove(followed)
		unneeded = l.olderRequests.put(followed, len(followed.body))
	}
	for _, old := range append(unneeded, l.latestRequests.put(m, len(m.body))...) {
		old.dropRequest()
	}
	for _, old := range l.turns.put(m, m.replySize()) {
		l.forget(old)
		if old.conversation.remembered == 0 {
			t.Forgotten = append(t.Forgotten, old.conversation.number)
		}
	}
}

func (l *Linker) forget(m *Memory) {
	for _, k := range m.keys {
		l.index[k] = slices.DeleteFunc(l.index[k], func(other *Memory) bool { return other == m })
		if len(l.index[k]) == 0 {
			delete(l.index, k)
		}
	}
	l.latestRequests.remove(m)
	l.olderRequests.remove(m)
	m.conversation.remembered--
}

func (m *Memory) dropRequest() {
	m.request = nil
	m.body = nil
	m.Faults = nil
}

func (m *Memory) replySize() int {
	size := bytesPerTurn
	for _, choice := range m.choices {
		for _, part := range choice.parts {
			size += bytesPerPart + len(part.Text) + len(part.Signature)
		}
	}
	return size
}
