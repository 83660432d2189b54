// Package stats totals many streams, in memory that does not grow with their number.
package stats

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// MostNames bounds every table. Further names are counted together as [Other].
const MostNames = 1000

// Other stands for the names past [MostNames].
const Other = "(other)"

// Outcome says how a stream ended, in one word.
func Outcome(s *stream.Stream) string {
	switch {
	case s.Refused():
		return "refused"
	case s.Error != nil:
		return "failed"
	case !s.Complete:
		return "incomplete"
	case !s.Sound():
		return "repaired"
	}
	return "complete"
}

// A Tally counts by name.
type Tally map[string]int

// Add counts a name n times.
func (t Tally) Add(name string, n int) { t[bounded(t, name)] += n }

func bounded[V int | *Group](table map[string]V, name string) string {
	name = excerpt.Shorten(name, 200)
	if _, known := table[name]; !known && len(table) >= MostNames {
		return Other
	}
	return name
}

// Merge adds the counts of another tally.
func (t Tally) Merge(other Tally) {
	for _, name := range other.Ranked() {
		t.Add(name, other[name])
	}
}

// Ranked lists the names, commonest first.
func (t Tally) Ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], cmp.Compare(a, b)) })
}

// Tokens are sums of reported usage. Input includes cached tokens, and output includes reasoning, whatever the provider.
type Tokens struct {
	Streams   int     `json:"streams_with_usage"`
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	Cached    float64 `json:"cached"`
	Reasoning float64 `json:"reasoning"`
}

func (t *Tokens) add(other Tokens) {
	*t = Tokens{t.Streams + other.Streams, t.Input + other.Input, t.Output + other.Output, t.Cached + other.Cached, t.Reasoning + other.Reasoning}
}

// A Finding is how many streams break one rule, and where the first does.
type Finding struct {
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"`
	Streams  int             `json:"streams"`
	Source   string          `json:"source"`
	Line     int             `json:"line"`
	Stream   int             `json:"stream"`
}

// A Group is the totals of the streams with one key.
type Group struct {
	Key                       string
	Streams                   int
	Outcomes, Finishes, Calls Tally
	Tokens                    Tokens
	FirstToken                Distribution // milliseconds
	Speed                     Distribution // tokens a second
	findings                  map[string]*Finding
}

// Findings lists the errors and warnings, commonest first.
func (g *Group) Findings() []*Finding {
	return slices.SortedFunc(maps.Values(g.findings), func(a, b *Finding) int {
		return cmp.Or(b.Streams-a.Streams, cmp.Compare(a.Rule, b.Rule))
	})
}

func (g *Group) addFinding(f Finding) {
	if first := g.findings[f.Rule]; first != nil {
		first.Streams += f.Streams
	} else {
		g.findings[f.Rule] = &f
	}
}

// Totals are groups by key.
type Totals struct {
	By     string // "provider", "model", "source", or "" for one group
	groups map[string]*Group
}

func (t *Totals) group(key string) *Group {
	if key = bounded(t.groups, key); t.groups[key] == nil {
		if t.groups == nil {
			t.groups = map[string]*Group{}
		}
		t.groups[key] = &Group{Key: key, Outcomes: Tally{}, Finishes: Tally{}, Calls: Tally{}, findings: map[string]*Finding{}}
	}
	return t.groups[key]
}

// Groups lists the groups, largest first.
func (t *Totals) Groups() []*Group {
	return slices.SortedFunc(maps.Values(t.groups), func(a, b *Group) int { return cmp.Or(b.Streams-a.Streams, cmp.Compare(a.Key, b.Key)) })
}

// Add counts a final stream and its findings.
func (t *Totals) Add(s *stream.Stream, findings stream.Findings) {
	key := "all"
	if t.By != "" {
		key = cmp.Or(map[string]string{"provider": s.Provider, "model": s.Model, "source": s.Source}[t.By], "unknown")
	}
	g := t.group(key)
	g.Streams++
	g.Outcomes.Add(Outcome(s), 1)
	for _, c := range s.Choices {
		g.Finishes.Add(cmp.Or(c.Finish, "none"), 1)
		for _, call := range c.Calls {
			g.Calls.Add(call.Name, 1)
		}
	}
	if u := s.Usage; u != nil {
		g.Tokens.add(Tokens{1, u.AllInput().Value, u.AllOutput().Value, u.Cached.Value, u.Reasoning.Value})
	}
	for _, f := range findings {
		if f.Severity > stream.SeverityNote {
			g.addFinding(Finding{f.Rule.ID, f.Severity, 1, s.Source, f.Line, s.Number})
		}
	}
	if s.Timing != nil && s.Timing.FirstToken() != stream.Unknown {
		g.FirstToken.Add(float64(s.Timing.FirstToken()) / float64(time.Millisecond))
	}
	if speed, ok := s.TokensPerSecond(); ok {
		g.Speed.Add(speed)
	}
}

// Merge adds the totals of a later input.
func (t *Totals) Merge(later *Totals) {
	for _, from := range later.Groups() {
		g := t.group(from.Key)
		g.Streams += from.Streams
		g.Outcomes.Merge(from.Outcomes)
		g.Finishes.Merge(from.Finishes)
		g.Calls.Merge(from.Calls)
		g.Tokens.add(from.Tokens)
		g.FirstToken.merge(&from.FirstToken)
		g.Speed.merge(&from.Speed)
		for _, f := range from.findings {
			g.addFinding(*f)
		}
	}
}
