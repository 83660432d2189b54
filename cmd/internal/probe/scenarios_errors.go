package probe

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/request"
)

func refusalScenario(control *Scenario) *Scenario {
	invalid := askForGreeting()
	invalid.Messages = append([]stream.Message{{Raw: payload.JSON("42")}}, invalid.Messages...)
	invalid.expectsError = true

	// Bytes that are not UTF-8 are the one way to make a generation fail from outside.
	failing := askForGreeting().withExactLimit(smallLimit).nonStreamed().with(provider.SettingBadBytes)
	failing.expectsError = true

	return &Scenario{
		Name:     "refusal",
		Sends:    "A number in place of a message, and a request that makes the model write bytes that are not UTF-8.",
		Requires: "The first is refused with a 4xx and an error object. If the second fails, its stream says so.",
		needs:    control,
		steps:    fixed(invalid, failing),
		run: func(t *trial, steps []step) {
			checkRefusal(t, steps[0])
			checkFailureIsReported(t, steps[1])
		},
	}
}

func checkRefusal(t *trial, st step) {
	reply := t.send(st)
	if reply == nil {
		return
	}
	status := reply.Exchange.Status
	switch {
	case reply.isRejected():
		checkErrorShape(t, reply)
	case status > http.StatusBadGateway:
		t.conclude(Untested, "the server answered with %s", reply.Failure())
	case reply.Error != nil:
		message := fmt.Sprintf("the status is %d, and the error is %s", status, excerpt.Quote(reply.Error.Message))
		t.flag(Fault, reply, errorStatus.At(reply.start(), message))
	default:
		message := fmt.Sprintf("one of the messages is the number 42, yet the status is %d and no error came", status)
		t.flag(Fault, reply, invalidAccepted.At(reply.start(), message))
	}
}

func checkErrorShape(t *trial, reply *Reply) {
	value := payload.JSON(reply.Body).Value()
	if value.Kind() == payload.Array { // as Google wraps it
		value = value.First()
	}
	quoted := excerpt.Quote(redact.SecretsOf(reply.Exchange).Text(string(reply.Body)))
	message := fmt.Sprintf("the status is %d, and the body is %s", reply.Exchange.Status, quoted)
	finding := errorShape.At(reply.start(), message)
	if value.Kind() != payload.Object {
		t.flag(Fault, reply, finding)
		return
	}
	// SDKs show any JSON body in their exception, so another shape, such as FastAPI's, only loses the type and code.
	if !provider.HasErrorMessage(value) {
		finding.Severity = stream.SeverityWarning
		t.flag("", reply, finding)
	}
	t.conclude(Pass, "the invalid request was refused with status %d", reply.Exchange.Status)
}

// checkFailureIsReported sends a request that may fail while it is generated. If it does with streaming off,
// before and after, then its stream must not end as if all were well.
func checkFailureIsReported(t *trial, st step) {
	fails := func(reply *Reply) bool {
		return reply != nil && reply.Exchange.Status == http.StatusInternalServerError
	}
	failed := t.send(st)
	if !fails(failed) {
		return
	}
	streamed := st
	streamed.Stream = true
	reply := t.send(streamed)
	if reply == nil || reply.Error != nil {
		return
	}
	// A stream that reaches its limit has got past the bad bytes, and a client notices a broken connection.
	outcome := reply.choice().Outcome
	looksNormal := (outcome == stream.Stopped || outcome == "") && reply.Exchange.Ending == stream.Closed
	if !looksNormal || !fails(t.send(st)) {
		return
	}
	message := "the stream ends with no error; with streaming off, the same request fails with " + failed.Failure()
	t.flag(Fault, reply, errorHidden.At(reply.finish(), message))
}

// DefaultContext is the context that the scenario overflow exceeds, unless it is told another.
const DefaultContext = 131_072

func overflowScenario(control *Scenario, contextTokens int) *Scenario {
	// Each word is at least one token. The margin lets a prompt that was cut be told from one that was not.
	words := contextTokens + contextTokens/4
	const sentence = " one red fox ran up the old hill"
	return &Scenario{
		Name:     "overflow",
		Sends:    "A prompt that is longer than the model's context, whose size --context gives.",
		Requires: "An error, and not an answer to a part of the prompt.",
		Costly:   true,
		needs:    control,
		steps: func(*request.Format) []step {
			repeats := words/strings.Count(sentence, " ") + 1
			st := ask("Say OK." + strings.Repeat(sentence, repeats)).withExactLimit(smallLimit)
			st.expectsError = true
			return []step{st}
		},
		run: func(t *trial, steps []step) { runOverflow(t, steps[0], words) },
	}
}

func runOverflow(t *trial, st step, words int) {
	reply := t.send(st)
	if reply == nil {
		return
	}
	counted, isCounted := reply.inputTokens()
	switch {
	case reply.Exchange.Status > http.StatusInternalServerError:
		t.conclude(Untested, "the server answered with %s", reply.Failure())
	case reply.Error != nil:
		t.conclude(Pass, "the prompt was refused: %s", reply.Failure())
	case !reply.Complete:
		t.examine(st, reply)
	case !isCounted || counted == 0:
		t.conclude(Untested, "the prompt was accepted, and no usage says how much of it was read")
	case counted < words*9/10:
		message := fmt.Sprintf("the prompt has over %d words, the usage counts %d input tokens, and no error came",
			words, counted)
		t.flag(Fault, reply, promptCut.At(reply.Usage.Position, message))
	default:
		t.conclude(Untested, "all %d tokens of the prompt were read; give the model's context with --context", counted)
	}
}
