package probe

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
)

func roundTripScenario(call *Scenario) *Scenario {
	st := askForCalls(weatherCall()).forcedBy(byAsking)
	st.varies = "the reply to call and its result follow the prompt"
	return &Scenario{
		Name:     "round-trip",
		Sends:    "A second turn: the streamed call as a client rebuilds it, and its result.",
		Requires: "The server accepts its own message, and answers.",
		needs:    call,
		steps:    fixed(st),
		run: func(t *trial, steps []step) {
			if t.hasCall() {
				sendBack(t, steps[0], t.call, "the server accepted its own call, and answered")
			}
		},
	}
}

// sendBack adds a reply and the results of its calls to a step, and judges the second turn.
func sendBack(t *trial, st step, first *Reply, summary string) {
	if slices.ContainsFunc(first.calls(), isUnfinished) {
		t.conclude(Untested, "the call's arguments are broken, so no client could send it back")
		return
	}
	results := stream.Message{Role: stream.RoleTool}
	for _, call := range first.calls() {
		result := stream.Part{Kind: stream.PartResult, CallID: call.ID, Name: call.Name, Text: `{"degrees": 21}`}
		results.Parts = append(results.Parts, result)
	}
	message := stream.Message{Role: stream.RoleAssistant, Raw: dialect.Message(first.Stream, first.choice())}
	st.Messages = slices.Concat(st.Messages, []stream.Message{message, results})

	reply := t.send(st)
	if reply != nil && reply.isRejected() && reply.Exchange.Status != http.StatusRequestTimeout {
		t.flag(Fault, reply, historyRefused.At(reply.start(), "the server answered with "+reply.Failure()))
		return
	}
	switch {
	case t.examine(st, reply) == nil:
	case t.countsSameInput(first, reply):
		message := fmt.Sprintf("with a call and its result, the input is still %s tokens", reply.Usage.AllInput())
		t.flag(Fault, reply, historyDropped.At(reply.Usage.Position, message))
	case reply.hasAnswer():
		t.conclude(Pass, "%s", summary)
	default:
		t.conclude(Model, "the server accepted the second turn, and the model answered with nothing")
	}
}

// countsSameInput reports whether two replies count the same input, on a server whose counts follow the prompt.
func (t *trial) countsSameInput(first, second *Reply) bool {
	if t.control == nil {
		return false
	}
	controlTokens, _ := t.control.inputTokens()
	firstTokens, _ := first.inputTokens()
	secondTokens, _ := second.inputTokens()
	return controlTokens > 0 && firstTokens > controlTokens && secondTokens == firstTokens
}

// reasoningLimit leaves room for a short train of thought.
const reasoningLimit = 1024

func withReasoning(st step) step {
	st.reasons = true
	st.Temperature = nil // most models that reason refuse it
	st.TokenLimit = reasoningLimit
	return st
}

// A reasoningWay is one way to make a model reason. Servers differ in which they take.
type reasoningWay struct {
	apply func(step) step
	note  string // to give if it works; "" for the way that the server documents
}

// reasoningWays lists the ways to try, the likeliest first.
func reasoningWays(dialect stream.Dialect, providerName string) []reasoningWay {
	ways := []reasoningWay{{apply: func(st step) step {
		st.Reasoning = stream.ReasoningOn
		return st
	}}}
	for _, s := range provider.ReasoningSwitches(dialect) {
		way := reasoningWay{apply: func(st step) step { return st.with(s.On) }}
		if slices.Contains(s.Providers, providerName) {
			return []reasoningWay{way}
		}
		way.note = "turned reasoning on with " + s.On.Name + ", as the dialect's own option did not"
		ways = append(ways, way)
	}
	return ways
}

func reasoningScenario(call *Scenario) *Scenario {
	// A model that decides for itself whether to reason does not do so for a question that is too easy.
	const prompt = "How many primes lie between 100 and 130? Think it through briefly, then answer with the number."
	question := withReasoning(ask(prompt)).compared()
	thenCall := withReasoning(askForCalls(weatherCall()))
	secondTurn := thenCall.forcedBy(byAsking)
	secondTurn.varies = "the call, with its reasoning and its result, follows the prompt"
	return &Scenario{
		Name:        "reasoning",
		Sends:       "Reasoning turned on: before an answer, before a call, and sent back with the call.",
		Requires:    "Reasoning stays in its own channel, an answer follows, and the second turn is accepted.",
		needs:       call,
		steps:       fixed(question, thenCall, secondTurn),
		run:         runReasoning,
		weights:     map[ruleID]Outcome{leakedThinking: Fault, leakedMarkup: Fault},
		testsFormat: true,
	}
}

func runReasoning(t *trial, steps []step) {
	reply, turnOn := streamReasoning(t, steps[0])
	switch {
	case reply == nil:
		return
	case !reply.showsReasoning() && reply.reasoningTokens() > 0:
		t.conclude(Untested, "the model reasons, but the server does not show it")
		return
	case !reply.showsReasoning():
		t.conclude(Untested, "no reasoning came; the model may not have any")
		return
	case reply.text() == "":
		t.conclude(Model, "the model reasoned, and gave no answer")
		return
	case !t.hasCall():
		return
	}
	t.wasCompared = false // the rest is not

	// Several APIs do not let a call be forced while the model reasons.
	st := turnOn(steps[1]).forcedBy(t.forcing)
	called := t.send(st)
	if called != nil && called.isRejected() && st.forcesCall() {
		st = turnOn(steps[1]).forcedBy(byAsking)
		called = t.send(st)
	}
	switch {
	case t.examine(st, called) == nil:
	case len(called.calls()) == 0:
		t.concludeCall(called, weatherCall(), "")
	default:
		sendBack(t, turnOn(steps[2]), called, "the reasoning came in its own channel, and the second turn was accepted")
	}
}

// streamReasoning tries each way to turn reasoning on. It returns the reply that counts, and the function
// that makes another step reason in the same way.
func streamReasoning(t *trial, st step) (*Reply, func(step) step) {
	ways := reasoningWays(t.column.Dialect, t.column.Target.Provider)
	if t.control != nil && t.control.showsReasoning() { // a model that always reasons may refuse every option
		ways = slices.Insert(ways, 1, reasoningWay{apply: func(st step) step { return st }})
	}
	var refusal, answered *Reply
	for i, way := range ways {
		sent := t.send(way.apply(st))
		switch {
		case sent == nil:
			return nil, nil
		case sent.isRejected() || (sent.Refused() && i > 0): // a server may fail on a switch that it does not know
			refusal = cmp.Or(refusal, sent)
			continue
		}
		answered = t.examine(way.apply(st), sent)
		if answered == nil || t.hasFault(reasoningDiffers) {
			return nil, nil
		}
		if answered.showsReasoning() || answered.reasoningTokens() > 0 || answered.has(leakedThinking) {
			if way.note != "" {
				t.note(way.note)
			}
			return answered, way.apply
		}
	}
	if answered == nil {
		t.examineRefusal(refusal)
	}
	return answered, nil
}
