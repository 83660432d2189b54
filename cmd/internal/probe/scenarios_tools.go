package probe

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// callName is the name of the scenario that gets the first call.
const callName = "call"

func callScenario(control *Scenario) *Scenario {
	return &Scenario{
		Name:        callName,
		Sends:       "One forced tool call.",
		Requires:    "It has an id, a name, all its arguments and its finish reason, as with streaming off.",
		needs:       control,
		steps:       fixed(askForCalls(weatherCall()).compared()),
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
		if way != byAsking && !st.fits(t.column.dialect.Requests) {
			continue
		}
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
		if t.hasFault(nil) {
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
	t.concludeCall(reply, weatherCall(), "the call came intact")
}

func valuesScenario(call *Scenario) *Scenario {
	pinned := noteCall(`{"quote": "say \"hi\"", "path": "C:\\new", "lines": "a\nb", "padded": "  a b  ", ` +
		`"code": "007", "count": 7, "flag": true}`)
	return &Scenario{
		Name:     "values",
		Sends:    `A call whose arguments hold quotes, a backslash, a newline, edge spaces, "007", 7 and true.`,
		Requires: "Every value comes exactly, with its type.",
		needs:    call,
		steps:    fixed(askForCalls(pinned).compared()),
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
		steps:    fixed(askForCalls(markerCall()).compared()),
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
	// A parser that trips on the markers does so with streaming off too, so comparing the two cannot show it.
	where, damage := markerDamage(reply)
	if damage == "" {
		t.concludeCall(reply, markerCall(), "")
		return
	}
	t.retract(reply)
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
		damage := "no call came, and its end is in the text: " + excerpt.Quote(reply.text())
		return reply.choice().Content.Locate(0), damage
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
		steps:    fixed(askForCalls(emptyCall()).compared()),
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
		steps:       fixed(askForTwoCalls().compared()),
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
	t.concludeCall(reply, weatherCall(), "both calls came intact, and apart")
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

// isUnfinished reports whether a call of a tool that takes arguments lacks a whole object of them.
func isUnfinished(call *stream.Call) bool {
	arguments, syntax := payload.Parse(call.Arguments.Bytes())
	return syntax != nil || arguments.Kind() != payload.Object || !arguments.NonEmpty()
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
		Sends:    "No tools allowed, one tool named, and parallel calls off, each against what the prompt asks.",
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
		steps:    fixed(askForCalls(weatherCall()).forcedBy(byAsking).compared()),
		run:      runAuto,
		weights:  map[ruleID]Outcome{leakedMarkup: Fault},
	}
}

func runAuto(t *trial, steps []step) {
	t.concludeCall(t.stream(steps[0]), weatherCall(), "the call came intact")
}
