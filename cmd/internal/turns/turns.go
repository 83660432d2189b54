// Package turns gathers checked exchanges into conversations, works out where their tokens, money and time went,
// and describes them.
package turns

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/validate"
)

// Options say what is shown, and so what is kept of each turn.
type Options struct {
	Conversation, Turn int // the number of the only one to show, or 0
	Prices             *usage.Prices

	Notes         bool
	Full          bool // the new messages and the reply in full
	System, Tools bool // only the system prompt, or the tools' definitions
	JSON          bool // the turns will be written as JSON
	page          bool
}

func (o Options) shows(t *turn) bool { return o.Turn == 0 || o.Turn == t.number }

func (o Options) asksFor(p *part) bool {
	return (o.System && p.kind == kindSystem) || (o.Tools && p.kind == kindTool)
}

// A Conversation holds what is needed of each of its turns, and none of their requests.
type Conversation struct {
	options Options
	number  int
	turns   []*turn

	source, provider string // of its first turn that shows each

	parts    []*part // each distinct part of its requests, by its id
	byHash   map[uint64]*part
	toolOf   map[string]string // the tool of each call, by the call's id
	answered []string          // the tools that have a result, in order
	called   map[string]bool   // the tools that a reply or a history calls
	seed     maphash.Seed
}

// A Gatherer sorts exchanges into conversations. It holds a conversation only while a turn can still join it.
type Gatherer struct {
	Options Options
	History *validate.History
	// Write takes each conversation that has a turn to show, once it is over.
	Write func(*Run)

	Tally Tally // of the conversations that have been written
	open  map[int]*Conversation
}

// Add takes the next stream, in the order of sending.
func (g *Gatherer) Add(s *stream.Stream) { g.add(s, nil) }

func (g *Gatherer) add(s *stream.Stream, events *describe.Recording) {
	if len(s.Exchange.RequestBody) == 0 {
		g.Tally.addWithoutRequest(s)
		return
	}
	g.Tally.HasRequests = true
	e := exchange{Turn: g.History.Check(s), Stream: s}
	if g.Options.Conversation == 0 || g.Options.Conversation == e.Conversation {
		g.conversation(e).add(e, events)
	}
	for _, number := range e.Forgotten {
		g.close(number)
	}
}

func (g *Gatherer) conversation(e exchange) *Conversation {
	c := g.open[e.Conversation]
	if c == nil {
		c = &Conversation{
			options: g.Options,
			number:  e.Conversation,
			source:  e.Stream.Source,
			byHash:  map[uint64]*part{},
			toolOf:  map[string]string{},
			called:  map[string]bool{},
			seed:    maphash.MakeSeed(),
		}
		if g.open == nil {
			g.open = map[int]*Conversation{}
		}
		g.open[c.number] = c
	}
	c.provider = cmp.Or(c.provider, conversation.Provider(e.Stream, e.Request))
	return c
}

// Close writes the conversations that are still open.
func (g *Gatherer) Close() {
	for _, number := range slices.Sorted(maps.Keys(g.open)) {
		g.close(number)
	}
}

func (g *Gatherer) close(number int) {
	c := g.open[number]
	delete(g.open, number)
	if run := c.run(); run != nil {
		g.Tally.add(run.shown)
		g.Write(run)
	}
}
