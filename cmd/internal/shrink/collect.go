package shrink

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/validate"
)

// A Collector looks through streams for the finding to shrink: the first of the gravest, or of one rule.
// Of the streams that have no request it keeps only that finding's, so a large log takes little memory.
type Collector struct {
	rule    *stream.Rule
	checker *validate.Checker
	history *validate.History

	open          map[*stream.Stream][]wirebody.Event
	conversations map[int][]exchange
	seen          []*stream.Rule
	missing       string

	target *target
}

// A target is a finding, and what it may rest on.
type target struct {
	finding stream.Finding
	rank    int
	source  string
	dialect stream.Dialect
	// exchanges is its conversation, up to its own exchange.
	exchanges []exchange
	// others are all the findings of its stream.
	others stream.Findings
}

// NewCollector returns a collector for a rule, or for any error or warning if that is nil.
func NewCollector(rule *stream.Rule) (*Collector, error) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return nil, err
	}
	return &Collector{
		rule:          rule,
		checker:       checker,
		history:       checker.NewHistory(),
		open:          map[*stream.Stream][]wirebody.Event{},
		conversations: map[int][]exchange{},
	}, nil
}

// Observer returns what to read streams with, in the order of sending. Their events must keep their wire bytes.
func (c *Collector) Observer() stream.Observer {
	return stream.Observer{
		Event:  func(s *stream.Stream, e *stream.Event) { c.open[s] = append(c.open[s], wirebody.Keep(e)) },
		Stream: c.add,
	}
}

func (c *Collector) add(s *stream.Stream) {
	events := c.open[s]
	delete(c.open, s)
	if assemble.IsMissing(s) { // It has no event to keep, and alone it would not be read as a stream.
		c.missing = cmp.Or(c.missing, s.Source)
		return
	}
	turn := c.history.Check(s)

	best := c.target
	for _, f := range turn.Findings {
		if !slices.Contains(c.seen, f.Rule) {
			c.seen = append(c.seen, f.Rule)
		}
		isWanted := f.Rule == c.rule || (c.rule == nil && f.Severity > stream.SeverityNote)
		if isWanted && (best == nil || rankOf(f, s) > best.rank) {
			best = &target{finding: f, rank: rankOf(f, s), source: s.Source, dialect: s.Dialect, others: turn.Findings}
		}
	}
	if best == c.target && turn.Conversation == 0 {
		return
	}

	exchanges := append(c.conversations[turn.Conversation], exchangeOf(s, events))
	if turn.Conversation != 0 {
		c.conversations[turn.Conversation] = exchanges
	}
	if best != c.target {
		best.exchanges = slices.Clip(exchanges)
		c.target = best
	}
}

// rankOf orders findings by severity. A refusal counts for a little less, since another finding may be its cause.
func rankOf(f stream.Finding, s *stream.Stream) int {
	rank := 2 * int(f.Severity)
	if s.Refused() && f.Line == s.Error.Line {
		rank--
	}
	return rank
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
