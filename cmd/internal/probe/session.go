package probe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A session is the probing of one target in one dialect. Its scenarios run one at a time,
// and later ones use what earlier ones have learnt.
type session struct {
	*prober
	ctx    context.Context
	column *Column

	// The scenario crowd sends from several goroutines, so these are guarded.
	guard       sync.Mutex
	stop        *stop
	spent       Cost
	concessions concessions
	rateLimits  int // requests in a row that were given up for a rate limit

	control      *Reply        // of the scenario text
	call         *Reply        // of the scenario call, if a call came
	parallel     *Reply        // of the scenario parallel, if a call came
	quickestWait time.Duration // for the first output of any stream so far; 0 before there is one
	forcing      forcing       // the way in which it came
	refusesTools bool
	blamedBefore map[*stream.Rule]bool // the differences from a twin that repeats have confirmed
}

// A stop is the reason why no more requests are sent.
type stop struct {
	outcome    Outcome // of the scenarios that are left
	reason     string
	endsTarget bool // it holds for the target's other dialects too
}

func (s *session) run() {
	s.blamedBefore = map[*stream.Rule]bool{}
	for _, scenario := range s.toRun() {
		s.setActivity(scenario.Name)
		result := s.runScenario(scenario)
		s.update(func() {
			s.column.Spent = s.spent
			if slices.Contains(s.Scenarios, scenario) {
				s.column.Results = append(s.column.Results, result)
			}
		})
	}
	s.update(func() {
		s.column.Activity = ""
		if s.stop != nil {
			s.column.Stopped = s.stop.reason
		}
	})
}

func (s *session) runScenario(scenario *Scenario) *Result {
	t := &trial{session: s, scenario: scenario}
	if !t.isStopped() {
		scenario.run(t, scenario.steps(s.column.dialect.Requests))
	}
	return t.result()
}

// halt stops the session. The first reason stands.
func (s *session) halt(reason stop) {
	s.guard.Lock()
	defer s.guard.Unlock()
	if s.stop == nil {
		s.stop = &reason
	}
}

func (s *session) setActivity(activity string) {
	s.update(func() { s.column.Activity = activity })
}

// note tells the user, once, how the requests were changed.
func (s *session) note(text string) {
	s.update(func() {
		if !slices.Contains(s.column.Notes, text) {
			s.column.Notes = append(s.column.Notes, text)
		}
	})
}

// reserve takes one request and its most output tokens from the budget, if they are left.
func (s *session) reserve(tokens int) (number int, ok bool) {
	s.guard.Lock()
	defer s.guard.Unlock()
	if s.spent.Requests >= s.Budget.Requests || s.spent.Tokens+tokens > s.Budget.Tokens {
		return 0, false
	}
	s.spent.Requests++
	s.spent.Tokens += tokens
	return s.spent.Requests, true
}

// settle replaces the tokens that were reserved for a reply with those that it used, where that is known.
func (s *session) settle(reserved int, reply *Reply) {
	s.guard.Lock()
	defer s.guard.Unlock()
	used, isKnown := reply.outputTokens()
	switch {
	case reply.Refused():
		s.spent.Tokens -= reserved
	case isKnown && used > 0:
		s.spent.Tokens += used - reserved
	}
}
