package shrink

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/validate"
)

// A Collector looks through streams for the finding to shrink: the first of the most severe, or of one rule.
// Of the streams that have no request it keeps only that finding's, so a large log takes little memory.
type Collector struct {
	rule    *stream.Rule
	checker *validate.Checker
	history *validate.History

	open          map[*stream.Stream][]wirebody.Event
	conversations map[int]conversation
	seen          []*stream.Rule
	missing       string

	// With two inputs, the streams of the first are kept, and those of the second are counted.
	upstream   *upstreamSides
	downstream int

	pairs *pairFinder // nil unless the rule needs them

	target *target
}

// A target is a finding, and what it may rest on.
type target struct {
	finding stream.Finding
	rank    int
	source  string
	dialect stream.Dialect
	// conversation ends with its own exchange.
	conversation conversation
	// others are all the findings of its stream.
	others stream.Findings
	// With two inputs, side is its own stream, and partner the same reply in the other input, if there is one.
	side, partner *side
	isDownstream  bool
	// compare is set if the finding is about two exchanges: a non-streaming response, and a stream.
	compare Comparison
}

// NewCollector returns a collector of so many inputs.
func NewCollector(goal Goal, inputs int) (*Collector, error) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return nil, err
	}
	c := &Collector{
		rule:          goal.Rule,
		checker:       checker,
		history:       checker.NewHistory(),
		open:          map[*stream.Stream][]wirebody.Event{},
		conversations: map[int]conversation{},
	}
	if goal.Compare != nil {
		c.pairs = &pairFinder{compare: goal.Compare, streamed: map[string]*reply{}, nonStreamed: map[string]*reply{}}
	} else if inputs == 2 {
		c.upstream = &upstreamSides{byID: map[string]*side{}}
	}
	return c, nil
}

// Observer returns what to read one input with, counted from 0. The streams must come in the order of sending, and
// their events must keep their wire bytes.
func (c *Collector) Observer(input int) stream.Observer {
	return stream.Observer{
		Event:  func(s *stream.Stream, e *stream.Event) { c.open[s] = append(c.open[s], wirebody.Keep(e)) },
		Stream: func(s *stream.Stream) { c.add(s, input) },
	}
}

func (c *Collector) add(s *stream.Stream, input int) {
	events := c.open[s]
	delete(c.open, s)
	if assemble.IsMissing(s) { // It has no event to keep, and alone it would not be read as a stream.
		c.missing = cmp.Or(c.missing, s.Source)
		return
	}
	if c.pairs != nil {
		c.target = cmp.Or(c.target, c.pairs.add(&reply{s, exchangeOf(s, events)}, c.rule))
		return
	}
	turn := c.history.Check(s)

	own, partner := c.addSide(s, events, turn.Findings, input)

	best := c.target
	for _, f := range turn.Findings {
		if !slices.Contains(c.seen, f.Rule) {
			c.seen = append(c.seen, f.Rule)
		}
		isWanted := f.Rule == c.rule || (c.rule == nil && f.Severity > stream.SeverityNote)
		rank := rankOf(f, s, partner)
		if isWanted && (best == nil || rank > best.rank) {
			best = &target{finding: f, rank: rank, source: s.Source, dialect: s.Dialect, others: turn.Findings,
				side: own, partner: partner, isDownstream: input > 0}
		}
	}
	if best == c.target && turn.Conversation == 0 {
		return
	}

	exchanges := c.conversations[turn.Conversation].with(exchangeOf(s, events))
	if turn.Conversation != 0 {
		c.conversations[turn.Conversation] = exchanges
	}
	if best != c.target {
		best.conversation = exchanges
		c.target = best
	}
}

// addSide returns a stream of one of two inputs as a side. For one of the second, it also returns its partner.
func (c *Collector) addSide(s *stream.Stream, events []wirebody.Event, found stream.Findings, input int) (_, _ *side) {
	if c.upstream == nil {
		return nil, nil
	}
	own := &side{source: s.Source, id: s.ID, dialect: s.Dialect, exchange: exchangeOf(s, events), findings: found}
	if input == 0 {
		c.upstream.add(own)
		return own, nil
	}
	partner := c.upstream.partnerOf(own, c.downstream)
	c.downstream++
	if partner != nil && c.target != nil && c.target.side == partner {
		c.target.partner = own
	}
	return own, partner
}

// rankOf orders findings by severity. One that a gateway brings in counts for a little more. A refusal counts for a
// little less, since another finding may be its cause.
func rankOf(f stream.Finding, s *stream.Stream, upstream *side) int {
	rank := 4 * int(f.Severity)
	if upstream != nil && upstream.findings.Of(f.Rule) == nil {
		rank += 2
	}
	if s.Refused() && f.Line == s.Error.Line {
		rank--
	}
	return rank
}

// hop says which of two inputs has the finding. It is nil unless both carry its reply.
func (t *target) hop() *Hop {
	if t.partner == nil {
		return nil
	}
	partnerHasIt := t.partner.findings.Of(t.finding.Rule) != nil
	if !t.isDownstream {
		return &Hop{From: t.source, To: t.partner.source, FromHasIt: true, ToHasIt: partnerHasIt}
	}
	hop := &Hop{From: t.partner.source, To: t.source, FromHasIt: partnerHasIt, ToHasIt: true}
	hop.UpstreamDialect = t.partner.dialect
	return hop
}

// Source returns the name of the input that holds the finding, and whether there is one.
func (c *Collector) Source() (string, bool) {
	if c.target == nil {
		return "", false
	}
	return c.target.source, true
}

// Missing returns the name of the first capture that should hold a stream and holds none, or "".
// That finding cannot be shrunk.
func (c *Collector) Missing() string { return c.missing }

// Seen lists the rules of all the findings.
func (c *Collector) Seen() []*stream.Rule { return c.seen }
