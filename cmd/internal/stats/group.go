package stats

import (
	"cmp"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
)

// A Sample is a final stream, with what else is known of it.
type Sample struct {
	*stream.Stream
	Checked stream.Findings // all of its findings, as package validate gives them
	Input   string          // the argument that it came from
	// InputIndex orders the inputs, which are read side by side, so that an example is from the first.
	InputIndex int
	Capture    string // the file that its exchange was saved in, if it was sent now
}

// A Group is the totals of the streams that have the same values of the keys.
type Group struct {
	Values  []string
	Streams int
	// Failed counts the streams that are truncated, failed or refused, and WithErrors those with an error finding.
	Failed, WithErrors int
	// Partial counts the streams that were not seen from start to end, and show no error.
	Partial int
	// Errors is the rate of streams that failed or have an error. It leaves out those whose outcome is not known.
	Errors Rate

	Outcomes   Tally // by [stream.Status]
	Finishes   Tally
	Calls      Tally
	Usage      usage.Totals
	WithUsage  int          // the streams that report any
	FirstToken Distribution // milliseconds
	Speed      Distribution // tokens a second

	first    Example
	findings findingTotals
	edges    findingTotals // those that only say that a stream is partial
}

// NewGroup returns a group with no streams.
func NewGroup(values ...string) *Group {
	return &Group{
		Values:   values,
		Outcomes: Tally{},
		Finishes: Tally{},
		Calls:    Tally{},
		findings: findingTotals{},
		edges:    findingTotals{},
	}
}

// failures is the rate of failed streams among those whose outcome is known.
func (g *Group) failures() Rate { return Rate{Count: g.Failed, Of: g.Errors.Of} }

// Findings lists the errors and then the warnings, commonest first.
func (g *Group) Findings() []*Finding { return g.findings.ranked() }

// Example returns the stream to look at first: one with the first of the findings, or else any.
func (g *Group) Example() Example {
	if findings := g.Findings(); len(findings) > 0 {
		return findings[0].Example
	}
	return g.first
}

// Add counts a stream. The prices may be nil.
func (g *Group) Add(s Sample, prices *usage.Prices) {
	if g.Streams == 0 || s.InputIndex < g.first.input {
		g.first = exampleOf(s, s.Line)
	}
	g.Streams++
	g.addOutcome(s)
	for _, choice := range s.Choices {
		g.Finishes.Add(cmp.Or(choice.Finish, "none"), 1)
		for _, call := range choice.Calls {
			g.Calls.Add(cmp.Or(call.Name, "(no name)"), 1)
		}
	}
	g.addUsage(s.Stream, prices)
	g.addTiming(s.Stream)
}

// isPartial reports whether a stream is incomplete only because its log begins late or ends early, or because the
// user stopped reading it.
func isPartial(s *stream.Stream) bool {
	if s.Status != stream.StatusIncomplete {
		return false
	}
	return assemble.IsPartial(s) || s.Exchange.Ending == stream.Interrupted
}

func (g *Group) addOutcome(s Sample) {
	partial := isPartial(s.Stream)
	hasError := false
	for _, f := range s.Checked {
		onlySaysPartial := partial && (f.Rule.Blame == stream.Capture || f.Rule == assemble.Abandoned)
		switch {
		case f.Severity == stream.SeverityNote:
		case onlySaysPartial:
			g.edges.add(s, f)
		default:
			hasError = hasError || f.Severity == stream.SeverityError
			g.findings.add(s, f)
		}
	}
	isOutcomeKnown := !partial && s.Status != stream.StatusUnknown
	hasFailed := isOutcomeKnown && s.Status != stream.StatusComplete

	g.Outcomes.Add(string(s.Status), 1)
	if hasFailed {
		g.Failed++
	}
	if hasError {
		g.WithErrors++
	}
	switch {
	case isOutcomeKnown || hasError:
		g.Errors.Add(hasFailed || hasError)
	case partial:
		g.Partial++
	}
}

func (g *Group) addUsage(s *stream.Stream, prices *usage.Prices) {
	requested := ""
	if prices != nil { // Parsing the request is not worth it otherwise.
		requested = requestedModel(s)
	}
	g.Usage.Add(usage.BillOf(s, requested, prices))
	if s.Usage != nil {
		g.WithUsage++
	}
}

// requestedModel returns the model that a stream's request names, or "".
func requestedModel(s *stream.Stream) string {
	request := dialect.Request(s)
	if request == nil {
		return ""
	}
	return request.Model
}

// renumber adds to the number of each example how many streams come before its input.
func (g *Group) renumber(streamsBefore []int) {
	g.first.Stream += streamsBefore[g.first.input]
	for _, f := range slices.Concat(g.findings.ranked(), g.edges.ranked()) {
		f.Stream += streamsBefore[f.input]
	}
}

func (g *Group) addTiming(s *stream.Stream) {
	if s.Timing == nil {
		return
	}
	if wait := s.Timing.FirstToken(); wait != stream.Unknown {
		g.FirstToken.Add(float64(wait) / float64(time.Millisecond))
	}
	// The usage of a stream that began before its log counts tokens whose time is not in the log.
	if s.Timing.TokensPerSecond > 0 && !isPartial(s) {
		g.Speed.Add(s.Timing.TokensPerSecond)
	}
}
