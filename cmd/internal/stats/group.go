package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Group is the totals of the streams with one key.
type Group struct {
	Key        string
	Streams    int
	WithErrors int   // streams that have an error finding, whether or not they are complete
	Outcomes   Tally // by [stream.Status]
	Finishes   Tally
	Calls      Tally
	Tokens     Tokens
	FirstToken Distribution // milliseconds
	Speed      Distribution // tokens a second

	first    Example
	findings map[string]*Finding // by rule
}

// Tokens are sums of reported usage. Input includes cached tokens, and output includes reasoning,
// whatever the provider.
type Tokens struct {
	Streams   int     `json:"streams_with_usage"`
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	Cached    float64 `json:"cached"`
	Reasoning float64 `json:"reasoning"`
}

func (t *Tokens) add(other Tokens) {
	t.Streams += other.Streams
	t.Input += other.Input
	t.Output += other.Output
	t.Cached += other.Cached
	t.Reasoning += other.Reasoning
}

// An Example leads from a total to one of its streams.
type Example struct {
	Source    string `json:"source"`
	Line      int    `json:"line"`
	Stream    int    `json:"stream"`              // its number in the run, which --stream takes
	RequestID string `json:"request_id,omitzero"` // from the log's fields; --stream takes this too
}

func exampleOf(s *stream.Stream, line int) Example {
	return Example{Source: s.Source, Line: line, Stream: s.Number, RequestID: requestIDOf(s.Fields)}
}

// requestIDOf returns the field that is named like request_id, reqId or x-request-id.
func requestIDOf(fields map[string]string) string {
	withoutSeparators := strings.NewReplacer("_", "", "-", "", ".", "")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		plain := withoutSeparators.Replace(strings.ToLower(name))
		if strings.HasSuffix(plain, "requestid") || strings.HasSuffix(plain, "reqid") {
			return fields[name]
		}
	}
	return ""
}

// A Finding is how many streams break one rule, and where the first does.
type Finding struct {
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"` // the most severe
	Streams  int             `json:"streams"`
	Example
}

func newGroup(key string) *Group {
	return &Group{Key: key, Outcomes: Tally{}, Finishes: Tally{}, Calls: Tally{}, findings: map[string]*Finding{}}
}

func hasFailed(status stream.Status) bool {
	return status != stream.StatusComplete && status != stream.StatusUnknown
}

// Failed counts the streams that are incomplete, failed or refused.
func (g *Group) Failed() int {
	failed := 0
	for status, count := range g.Outcomes {
		if hasFailed(stream.Status(status)) {
			failed += count
		}
	}
	return failed
}

// Findings lists the errors and then the warnings, commonest first.
func (g *Group) Findings() []*Finding {
	return slices.SortedFunc(maps.Values(g.findings), func(a, b *Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(b.Streams, a.Streams),
			cmp.Compare(a.Rule, b.Rule))
	})
}

// Example returns the stream to look at first: one with the commonest of the most severe findings, or else any.
func (g *Group) Example() Example {
	if findings := g.Findings(); len(findings) > 0 {
		return findings[0].Example
	}
	return g.first
}

func (g *Group) add(s *stream.Stream, findings stream.Findings) {
	if g.Streams == 0 {
		g.first = exampleOf(s, s.Line)
	}
	g.Streams++
	g.Outcomes.Add(string(s.Status), 1)
	for _, choice := range s.Choices {
		g.Finishes.Add(cmp.Or(choice.Finish, "none"), 1)
		for _, call := range choice.Calls {
			g.Calls.Add(cmp.Or(call.Name, "(no name)"), 1)
		}
	}
	if u := s.Usage; u != nil {
		g.Tokens.add(Tokens{
			Streams:   1,
			Input:     u.AllInput().Value,
			Output:    u.AllOutput().Value,
			Cached:    u.Cached.Value,
			Reasoning: u.Reasoning.Value,
		})
	}
	if s.Timing != nil && s.Timing.FirstToken() != stream.Unknown {
		g.FirstToken.Add(float64(s.Timing.FirstToken()) / float64(time.Millisecond))
	}
	if s.Timing != nil && s.Timing.TokensPerSecond > 0 {
		g.Speed.Add(s.Timing.TokensPerSecond)
	}
	g.addFindings(s, findings)
}

func (g *Group) addFindings(s *stream.Stream, findings stream.Findings) {
	hasError := false
	for _, f := range findings {
		if f.Severity == stream.SeverityNote {
			continue
		}
		hasError = hasError || f.Severity == stream.SeverityError
		total := g.findings[f.Rule.ID]
		if total == nil {
			total = &Finding{Rule: f.Rule.ID}
			g.findings[f.Rule.ID] = total
		}
		total.Streams++
		if f.Severity > total.Severity {
			total.Severity = f.Severity
			total.Example = exampleOf(s, f.Line)
		}
	}
	if hasError {
		g.WithErrors++
	}
}

// merge adds the totals of a later input, which numbered its streams from after the given count.
func (g *Group) merge(later *Group, streamsBefore int) {
	if g.Streams == 0 {
		g.first = later.first
		g.first.Stream += streamsBefore
	}
	g.Streams += later.Streams
	g.WithErrors += later.WithErrors
	g.Outcomes.Merge(later.Outcomes)
	g.Finishes.Merge(later.Finishes)
	g.Calls.Merge(later.Calls)
	g.Tokens.add(later.Tokens)
	g.FirstToken.merge(&later.FirstToken)
	g.Speed.merge(&later.Speed)
	for rule, f := range later.findings {
		total := g.findings[rule]
		if total == nil {
			total = &Finding{Rule: rule}
			g.findings[rule] = total
		}
		total.Streams += f.Streams
		if f.Severity > total.Severity {
			total.Severity = f.Severity
			total.Example = f.Example
			total.Stream += streamsBefore
		}
	}
}
