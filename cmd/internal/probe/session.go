package probe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A session is the probing of one target in one dialect. Its scenarios run one at a time,
// and later ones use what earlier ones have learnt.
type session struct {
	*prober
	ctx     context.Context
	column  *Column
	account spend.Account

	// The scenario crowd sends from several goroutines, so the mutex guards these.
	mutex       sync.Mutex
	stop        *stop
	adjustments adjustments
	timeouts    atomic.Int32 // in a row

	control      *Reply        // of the scenario text
	call         *Reply        // of the scenario call, if a call came
	parallel     *Reply        // of the scenario parallel, if a call came
	forcing      forcing       // the way in which the call came
	quickestWait time.Duration // for the first output of any stream so far; 0 before there is one
	refusesTools bool
	onlyStreams  bool                  // the server refuses even the control with streaming off
	blamedBefore map[*stream.Rule]bool // the differences from a non-streaming response that repeats have confirmed
}

// A stop is the reason why no more requests are sent.
type stop struct {
	outcome    Outcome // of the scenarios that are left
	reason     string
	endsTarget bool // it holds for the target's other dialects too
}

func (s *session) run() {
	s.blamedBefore = map[*stream.Rule]bool{}
	s.account.Budget = s.Budget
	s.account.OnWait = func(wait time.Duration, status int) {
		s.setActivity(fmt.Sprintf("waiting %s after status %d", wait.Round(time.Second), status))
	}
	whyNoCall := ""
	for _, scenario := range s.toRun() {
		s.setActivity(scenario.Name)
		result := s.runScenario(scenario)
		if scenario.Name == callName && s.call == nil {
			whyNoCall = result.Summary
		}
		s.update(func() {
			s.column.Spent = s.account.Spent()
			if slices.Contains(s.Scenarios, scenario) {
				s.column.Add(result, s.Policy)
			}
		})
	}
	s.update(func() {
		s.column.Activity = ""
		if s.stop != nil {
			s.column.Stopped = s.stop.reason
		}
		gotOnlyText := s.control != nil && s.call == nil && s.ctx.Err() == nil
		if gotOnlyText && slices.ContainsFunc(s.Scenarios, (*Scenario).testsTools) {
			s.column.Shortfall = s.toolShortfall(whyNoCall)
		}
	})
}

func (s *session) toolShortfall(reason string) string {
	text := "tools could not be tested"
	if reason != "" {
		text += ": " + reason
	}
	other := s.column.Target.inOtherDialect()
	if s.refusesTools && other != "" {
		text += "; try " + other
	}
	return text
}

func (s *session) runScenario(scenario *Scenario) *Result {
	if s.takesStrictTools() {
		isForOneSchema := func(f *fallback) bool { return f.isForOneSchema }
		s.adjustments.fallbacks = slices.DeleteFunc(s.adjustments.fallbacks, isForOneSchema)
	}
	t := &trial{session: s, scenario: scenario}
	if !t.isStopped() {
		scenario.run(t, scenario.steps(s.column.dialect.Requests))
	}
	result := &Result{Scenario: scenario, Outcome: t.outcome, Summary: t.summary, Findings: t.findings}
	if t.outcome == Pass && t.wasCompared {
		result.Summary += ", as with streaming off"
	}
	return result
}

func (s *session) takesStrictTools() bool { return s.call != nil && s.call.sent.hasStrictTools() }

// halt stops the session. The first reason stands.
func (s *session) halt(reason stop) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop == nil {
		s.stop = &reason
	}
}

func (s *session) setActivity(activity string) {
	s.update(func() { s.column.Activity = activity })
}

// note tells the user, once, how the requests were changed.
func (s *session) note(text string) {
	s.update(func() { s.column.Notes = appendNew(s.column.Notes, text) })
}
