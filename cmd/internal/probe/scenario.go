package probe

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/nearest"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// A Scenario is one test. That of a server has some requests, and says what their replies must show.
type Scenario struct {
	Name     string
	Sends    string // what it asks for
	Requires string // what a right target does
	Costly   bool   // it runs only if it is asked for

	// needs is the scenario whose reply this one builds on. Only the control has none.
	needs *Scenario
	// steps returns the requests that are sent if all goes well, and run sends and judges them.
	steps func(*request.Format) []step
	run   func(*trial, []step)

	// weights says what the findings of some rules count for here, whatever their severity.
	weights map[ruleID]Outcome
	// testsFormat says that the wire format itself is under test, so a warning that breaks a client is a fault.
	testsFormat bool
	// toolsAreOptional says that it tests something without the call that it builds on.
	toolsAreOptional bool
}

// expected is the weight of a finding that the scenario causes on purpose, and that is not listed.
const expected Outcome = "expected"

// isControl reports whether the scenario is the plain request that shows whether a dialect is served at all.
func (s *Scenario) isControl() bool { return s.needs == nil }

// testsTools reports whether the scenario says nothing unless a tool call comes.
func (s *Scenario) testsTools() bool {
	return s != nil && !s.toolsAreOptional && (s.Name == callName || s.needs.testsTools())
}

// A step is one request, and how it is to be sent.
type step struct {
	stream.Request

	isCompared     bool // it is also sent with streaming off, and the two replies are compared
	reasons        bool // it is to be sent with reasoning on
	exactLimit     bool // the token limit is under test, so it is never raised
	expectsError   bool // an error is no reason to change the request or to send it again
	once           bool // a lost connection is no reason to send it again
	ignoresRefusal bool // not even a refused key or a rate limit counts

	varies    string            // the part of the request that an earlier reply decides
	option    *stream.Rule      // to raise if the option that the step tests has no effect
	transport http.RoundTripper // if it must not have a new connection of the usual kind
}

// usualLimit is several times what any of the answers needs.
const usualLimit = 256

// ask returns a step that sends a prompt, and asks for the same answer each time.
func ask(prompt string) step {
	st := step{Request: *request.Prompt(prompt)}
	st.Temperature = new(0.0)
	st.TokenLimit = usualLimit
	st.Stream = true
	st.WantsUsage = true
	return st
}

func (st step) compared() step {
	st.isCompared = true
	return st
}

func (st step) nonStreamed() step {
	st.Stream = false
	return st
}

func (st step) with(setting provider.Setting) step {
	st.Settings = *new(payload.Members).SetAll(&st.Settings).Set(setting.Name, setting.Value)
	return st
}

func (st step) withExactLimit(tokens int) step {
	st.TokenLimit = tokens
	st.exactLimit = true
	return st
}

// fits reports whether a dialect can say all that the step asks for.
func (st step) fits(format *request.Format) bool {
	_, err := format.Write(&st.Request)
	return err == nil
}

// fixed returns the steps of a scenario that are the same in every dialect.
func fixed(steps ...step) func(*request.Format) []step {
	return func(*request.Format) []step { return slices.Clone(steps) }
}

// Scenarios returns all the scenarios, in the order in which they run.
// The scenario overflow sends a prompt that is longer than contextTokens.
func Scenarios(contextTokens int) []*Scenario {
	text := textScenario()
	call := callScenario(text)
	parallel := parallelScenario(call)
	return []*Scenario{
		text,
		noUsageScenario(text),
		limitScenario(text),
		stopScenario(text),
		paceScenario(text),
		call,
		valuesScenario(call),
		markerScenario(call),
		noArgumentsScenario(call),
		parallel,
		cutCallScenario(parallel),
		choiceScenario(call),
		autoScenario(call),
		roundTripScenario(call),
		reasoningScenario(call),
		jsonScenario(text),
		choicesScenario(text),
		refusalScenario(text),
		reuseScenario(text),
		crowdScenario(call),
		overflowScenario(text, contextTokens),
	}
}

// Choose returns the scenarios that the patterns match, or all if there are no patterns.
// A costly one is chosen only by its own name, or if withCostly is set.
func Choose(all []*Scenario, patterns []string, withCostly bool) ([]*Scenario, error) {
	var names []string
	var chosen []*Scenario
	for _, s := range all {
		names = append(names, s.Name)
		isMatched := len(patterns) == 0 || matchesAny(patterns, s.Name)
		isAllowed := !s.Costly || withCostly || slices.Contains(patterns, s.Name)
		if isMatched && isAllowed {
			chosen = append(chosen, s)
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(chosen, func(s *Scenario) bool { return matchesAny([]string{pattern}, s.Name) }) {
			return nil, fmt.Errorf("there is no scenario %q; did you mean %s?", pattern, nearest.Name(pattern, names))
		}
	}
	return chosen, nil
}
