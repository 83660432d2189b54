package repeat

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Result is the figures of one target.
type Result struct {
	*Target
	*stats.Group

	planned   int
	spent     spend.Cost
	stopped   error // why the figures are not of the whole plan, or nil
	retries   int   // after a 429
	resumesAt time.Time

	called stats.Rate // of the complete replies to requests with tools
	valid  stats.Rate // of those that called one

	answers   map[answerHash]bool
	byRequest []answersOfRequest

	folder   string
	faulty   []string // captures
	examples examples
	extremes struct {
		firstToken    time.Duration
		speed, output float64
	}
}

// examples are the captures that show a target's figures. Those of its findings are in its group.
type examples struct {
	Call          string   `json:"call,omitzero"`
	NoCall        string   `json:"no_call,omitzero"`
	InvalidCall   string   `json:"invalid_call,omitzero"`
	Answers       []string `json:"different_answers,omitzero"` // two, to the same request
	SlowestStart  string   `json:"slowest_first_token,omitzero"`
	SlowestOutput string   `json:"slowest_output,omitzero"`
	LongestOutput string   `json:"longest_output,omitzero"`
}

// answersOfRequest is what is kept of the complete answers to one request.
type answersOfRequest struct {
	count   int
	first   answerHash
	capture string // of the first
	vary    bool
}

func newResult(target *Target, planned int) *Result {
	return &Result{
		Target:    target,
		Group:     stats.NewGroup(target.Name),
		planned:   planned,
		answers:   map[answerHash]bool{},
		byRequest: make([]answersOfRequest, len(target.requests)),
	}
}

// Shortfall says why the figures are not of the whole plan, or is nil if they are.
func (r *Result) Shortfall() error {
	if r.stopped == nil {
		return nil
	}
	return fmt.Errorf("stopped after %s of %s: %w", term.Number(r.Streams), term.Count(r.planned, "request"), r.stopped)
}

func (r *Result) add(reply reply, prices *usage.Prices) {
	r.Group.Add(reply.Sample, prices)
	r.addExtremes(reply.Sample)
	if reply.isFaulty() {
		r.faulty = append(r.faulty, reply.Capture)
	}
	if reply.Complete {
		r.addAnswer(reply)
	}
	if reply.hadTools {
		r.addCalls(reply)
	}
}

func (r *Result) addAnswer(reply reply) {
	r.answers[reply.answer] = true
	earlier := &r.byRequest[reply.request]
	earlier.count++
	switch {
	case earlier.count == 1:
		earlier.first = reply.answer
		earlier.capture = reply.Capture
	case earlier.first != reply.answer:
		earlier.vary = true
		if r.examples.Answers == nil {
			r.examples.Answers = []string{earlier.capture, reply.Capture}
		}
	}
}

// varying is the rate of requests that got different answers, among those that got several.
func (r *Result) varying() stats.Rate {
	var rate stats.Rate
	for _, answers := range r.byRequest {
		if answers.count > 1 {
			rate.Add(answers.vary)
		}
	}
	return rate
}

func (r *Result) addCalls(reply reply) {
	r.called.Add(reply.called)
	example := &r.examples.NoCall
	if reply.called {
		r.valid.Add(reply.callsValid)
		example = &r.examples.InvalidCall
	}
	if reply.called && reply.callsValid {
		example = &r.examples.Call
	}
	*example = cmp.Or(*example, reply.Capture)
}

func (r *Result) addExtremes(s stats.Sample) {
	if output := usage.TokensOf(s.Usage).Output.Value; output > r.extremes.output {
		r.extremes.output = output
		r.examples.LongestOutput = s.Capture
	}
	if s.Timing == nil {
		return
	}
	if wait := s.Timing.FirstToken(); wait != stream.Unknown && wait > r.extremes.firstToken {
		r.extremes.firstToken = wait
		r.examples.SlowestStart = s.Capture
	}
	speed := s.Timing.TokensPerSecond
	isSlowest := r.extremes.speed == 0 || speed < r.extremes.speed
	if speed > 0 && isSlowest {
		r.extremes.speed = speed
		r.examples.SlowestOutput = s.Capture
	}
}

// namedCaptures returns the paths that some format of stats or validate may lead to.
func (r *Result) namedCaptures() map[string]bool {
	e := r.examples
	paths := []string{
		r.Example().Capture, e.Call, e.NoCall, e.InvalidCall, e.SlowestStart, e.SlowestOutput, e.LongestOutput,
	}
	paths = append(paths, e.Answers...)
	paths = append(paths, r.faulty...)
	for _, f := range r.Findings() {
		paths = append(paths, f.Capture)
	}
	named := map[string]bool{}
	for _, path := range paths {
		named[path] = true
	}
	delete(named, "")
	return named
}
