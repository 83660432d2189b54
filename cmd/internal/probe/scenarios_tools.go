package probe

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

func callScenario(control *Scenario) *Scenario {
	return &Scenario{
		Name:        "call",
		Sends:       "One forced tool call.",
		Requires:    "It has an id, a name and all its arguments, as with streaming off, and the finish reason says so.",
		needs:       control,
		steps:       fixed(askForCalls(weatherCall()).withTwin()),
		run:         runCall,
		weights:     map[ruleID]Outcome{leakedMarkup: Fault},
		testsFormat: true,
	}
}

// runCall also finds the way to get a call that the later scenarios will use.
func runCall(t *trial, steps []step) {
	var refusal, reply *Reply
	for _, way := range []forcing{byRequiring, byNaming, byAsking} {
		st := steps[0].forcedBy(way)
		sent := t.send(st)
		if sent != nil && sent.isRejected() {
			refusal = sent
			continue
		}
		reply = t.examine(st, sent)
		if reply == nil {
			return
		}
		if len(reply.calls()) > 0 {
			t.call = reply
			t.forcing = way
			break
		}
		if t.hasFault() {
			break
		}
	}

	if reply == nil {
		t.refusesTools = true
		t.examineRefusal(refusal)
		return
	}
	if t.forcing == byNaming {
		t.note("forced calls by naming the tool, as requiring a call did not work")
	}
	if t.forcing == byAsking {
		t.note("only asked for calls, as forcing one did not work")
	}
	t.concludeCall(reply, weatherCall(), "the call came whole, and agrees with the whole reply")
}

func valuesScenario(call *Scenario) *Scenario {
	pinned := noteCall(`{"quote": "say \"hi\"", "path": "C:\\new", "lines": "a\nb", "padded": "  a b  ", ` +
		`"code": "007", "count": 7, "flag": true}`)
	return &Scenario{
		Name:     "values",
		Sends:    `A call whose arguments hold quotes, a backslash, a newline, edge spaces, "007", 7 and true.`,
		Requires: "Every value comes exactly, with its type.",
		needs:    call,
		steps:    fixed(askForCalls(pinned).withTwin()),
		run: func(t *trial, steps []step) {
			t.concludeCall(t.streamCall(steps[0]), pinned, "every value came exactly")
		},
	}
}

const (
	beforeMarkers = "one"
	markers       = "</tool_call></think>"
	afterMarkers  = "two"
)

func markerCall() pinnedCall {
	return noteCall(`{"text": "` + beforeMarkers + markers + afterMarkers + `"}`)
}

func markerScenario(call *Scenario) *Scenario {
	return &Scenario{
		Name:     "marker",
		Sends:    "A call with " + markers + " inside an argument.",
		Requires: "The server's parser leaves it there, as data.",
		needs:    call,
		steps:    fixed(askForCalls(markerCall()).withTwin()),
		run:      runMarker,
		// The prompt holds the markers, so the model may repeat them in its text.
		weights: map[ruleID]Outcome{leakedMarkup: expected, leakedThinking: expected},
	}
}

func runMarker(t *trial, steps []step) {
	reply := t.streamCall(steps[0])
	if reply == nil || markerCall().isIn(reply) || reply.hitLimit() {
		t.concludeCall(reply, markerCall(), "the markers stayed in the argument")
		return
	}
	// A parser that trips on the markers does so with streaming off too, so the twin cannot show it.
	where, damage := markerDamage(reply)
	if damage == "" {
		t.concludeCall(reply, markerCall(), "")
		return
	}
	t.acquitModel(reply)
	t.flag(Fault, reply, markerLost.At(where, damage))
}

// markerDamage says what a parser has done to the call, or returns "" if the model may simply have erred.
func markerDamage(reply *Reply) (stream.Position, string) {
	for _, call := range reply.calls() {
		arguments := call.Arguments.String()
		_, rest, hasStart := strings.Cut(arguments, `"`+beforeMarkers)
		isCutAtMarker := rest == "" || strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, afterMarkers)
		hasPartOfMarkers := strings.HasPrefix(rest, "<") && !strings.Contains(rest, markers)
		if hasStart && (isCutAtMarker || hasPartOfMarkers) {
			return call.Position, "the arguments are " + excerpt.Shorten(arguments, 200)
		}
	}
	if len(reply.calls()) == 0 && strings.Contains(reply.text(), afterMarkers+`"`) && reply.sent.forcesCall() {
		return reply.choice().Content.Locate(0), "no call came, and its end is in the text: " + excerpt.Quote(reply.text())
	}
	return stream.Position{}, ""
}

func emptyCall() pinnedCall {
	return pinnedCall{"get_weather", "Get the weather here.", "{}"}
}

func noArgumentsScenario(call *Scenario) *Scenario {
	return &Scenario{
		Name:     "no-arguments",
		Sends:    "A call of a tool that takes no arguments.",
		Requires: "The arguments are {}.",
		needs:    call,
		steps:    fixed(askForCalls(emptyCall()).withTwin()),
		run:      runNoArguments,
	}
}

func runNoArguments(t *trial, steps []step) {
	reply := t.streamCall(steps[0])
	if reply == nil {
		return
	}
	for _, call := range reply.calls() {
		if call.Arguments.Len() > 0 || reply.hitLimit() {
			continue
		}
		if t.column.dialect.Requests.ObjectArguments { // the client starts from an empty object
			t.conclude(Pass, "the arguments are {}")
		} else {
			message := "the arguments of " + excerpt.Quote(call.Name) + ` are ""`
			t.flag(Fault, reply, argumentsEmpty.At(call.Position, message))
		}
		return
	}
	t.concludeCall(reply, emptyCall(), "the arguments are {}")
}

func askForTwoCalls() step {
	st := askForCalls(weatherCall(), timeCall())
	st.ManyCalls = true
	return st
}

func parallelScenario(call *Scenario) *Scenario {
	return &Scenario{
		Name:        "parallel",
		Sends:       "Calls of two tools in one turn.",
		Requires:    "Each has its own index and id, and its own arguments.",
		needs:       call,
		steps:       fixed(askForTwoCalls().withTwin()),
		run:         runParallel,
		weights:     map[ruleID]Outcome{leakedMarkup: Fault},
		testsFormat: true,
	}
}

func runParallel(t *trial, steps []step) {
	reply := t.streamCall(steps[0])
	if reply == nil {
		return
	}
	if len(reply.calls()) > 0 {
		t.parallel = reply
	}
	if len(reply.calls()) == 1 && !reply.hitLimit() {
		t.conclude(Model, "the model made only one of the two calls")
	}
	t.concludeCall(reply, weatherCall(), "both calls came whole, and apart")
	t.concludeCall(reply, timeCall(), "")
}

// tokensToCut reaches back past the tokens that close a call and end the turn, into the last arguments.
const tokensToCut = 5

func cutCallScenario(parallel *Scenario) *Scenario {
	st := askForTwoCalls().withExactLimit(usualLimit)
	st.varies = "the token limit is a little less than the reply to parallel used"
	return &Scenario{
		Name:     "cut-call",
		Sends:    "A token limit that falls inside a call.",
		Requires: "The finish reason reports the limit, so that no client runs half a call.",
		needs:    parallel,
		steps:    fixed(st),
		run:      runCutCall,
		weights:  limitWeights(),
	}
}

func runCutCall(t *trial, steps []step) {
	if !t.hasCall() {
		return
	}
	if t.parallel == nil {
		t.conclude(Untested, "it needs a call from the scenario parallel, and none came")
		return
	}
	used, _ := t.parallel.outputTokens()
	if used <= tokensToCut {
		t.conclude(Untested, "it needs the usage of the scenario parallel to set its limit, and none came")
		return
	}
	limit := used - tokensToCut
	reply := t.streamCall(steps[0].withExactLimit(limit))
	if reply == nil {
		return
	}

	tokens, _ := reply.outputTokens()
	hasAllCalls := len(reply.calls()) >= len(t.parallel.calls()) && !slices.ContainsFunc(reply.calls(), isUnfinished)
	isCut := tokens >= limit || slices.ContainsFunc(reply.calls(), isUnfinished)
	switch {
	case tokens-reply.reasoningTokens() > limit+1:
		flagLimitIgnored(t, reply)
	case reply.hitLimit() && !reply.hasAnswer() && (reply.showsReasoning() || reply.reasoningTokens() > 0):
		t.conclude(Untested, "the limit fell in the reasoning, before any call")
	case reply.hitLimit():
		t.conclude(Pass, "the finish reason reports the limit")
	case isCut && !hasAllCalls:
		flagLimitUnreported(t, reply, "a call")
	default:
		t.conclude(Untested, "the model finished within the limit of %d tokens", limit)
	}
}

func isUnfinished(call *stream.Call) bool {
	return !payload.JSON(call.Arguments.Bytes()).Value().NonEmpty()
}

func choiceScenario(call *Scenario) *Scenario {
	none := askForCalls(weatherCall())
	none.ToolChoice = stream.ToolsNone
	none.option = noneIgnored

	named := askForCalls(weatherCall())
	named.Tools = append(named.Tools, timeCall().tool())
	named.AllowedTools = []string{timeCall().name}
	named.option = namedIgnored

	one := askForCalls(weatherCall(), timeCall())
	one.OneCall = true

	return &Scenario{
		Name:     "choice",
		Sends:    "No tools allowed, one tool named, and parallel calls off, each with a prompt that invites the opposite.",
		Requires: "Each option wins over the prompt.",
		needs:    call,
		steps:    fixed(none, named, one),
		run:      runChoice,
		// A model that may not call can write out the call that it was asked for.
		weights: map[ruleID]Outcome{leakedMarkup: "", answerEmpty: expected},
	}
}

func runChoice(t *trial, steps []step) {
	if !t.hasCall() {
		return
	}
	for _, st := range steps {
		if st.OneCall {
			st = st.forcedBy(t.forcing)
		}
		reply := t.stream(st)
		switch {
		case reply == nil:
		case st.ToolChoice != stream.ToolsNone && len(reply.calls()) == 0:
			t.conclude(Untested, "the model made no call")
		default:
			t.conclude(Pass, "each option won over the prompt")
		}
	}
}

func autoScenario(call *Scenario) *Scenario {
	return &Scenario{
		Name:     "auto",
		Sends:    "A call that is asked for and not forced, which many servers parse with other code.",
		Requires: "It comes as a call, and none of the model's markup is in the text.",
		needs:    call,
		steps:    fixed(askForCalls(weatherCall()).forcedBy(byAsking).withTwin()),
		run:      runAuto,
		weights:  map[ruleID]Outcome{leakedMarkup: Fault},
	}
}

func runAuto(t *trial, steps []step) {
	t.concludeCall(t.stream(steps[0]), weatherCall(), "the call came whole, and agrees with the whole reply")
}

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
	case reply.hasAnswer():
		t.conclude(Pass, "%s", summary)
	default:
		t.conclude(Model, "the server accepted the second turn, and the model answered with nothing")
	}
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
