package probe

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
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
		t.flag(Fault, reply, historyRefused.At(reply.start(), "the server answered with "+reply.failure()))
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
	st.Reasoning = stream.ReasoningOn
	st.Temperature = nil // most models that reason refuse it
	st.TokenLimit = reasoningLimit
	return st
}

// withTemplateSwitch turns reasoning on as vLLM, SGLang and llama.cpp do, through the chat template.
func withTemplateSwitch(st step) step {
	st.Reasoning = ""
	st.Settings = *new(payload.Members).Set("chat_template_kwargs", payload.JSON(`{"enable_thinking":true}`))
	return st
}

func reasoningScenario(call *Scenario) *Scenario {
	question := withReasoning(ask("What is 17 times 3? Think briefly, then answer with the number.")).withTwin()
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

// streamReasoning tries the dialect's own option, and then the chat template's. It returns the reply
// that counts, and the function that makes another step reason in the same way.
func streamReasoning(t *trial, st step) (*Reply, func(step) step) {
	unchanged := func(st step) step { return st }
	reasoned := func(r *Reply) bool { return r.showsReasoning() || r.reasoningTokens() > 0 || r.has(leakedThinking) }

	first := t.send(st)
	if first == nil {
		return nil, nil
	}
	if !first.isRejected() && (t.examine(st, first) == nil || t.hasFaultOf(reasoningDiffers)) {
		return nil, nil
	}
	if !first.isRejected() && reasoned(first) {
		return first, unchanged
	}

	switched := withTemplateSwitch(st)
	second := t.send(switched)
	switch {
	case second != nil && !second.Refused():
		reply := t.examine(switched, second)
		if reply != nil && reasoned(reply) {
			t.note("turned reasoning on with chat_template_kwargs, as the dialect's own option did not")
		}
		return reply, withTemplateSwitch
	case first.isRejected():
		t.examineRefusal(first)
		return nil, nil
	default:
		return first, unchanged
	}
}
