package probe

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/schema"
)

// greeting has characters of two, three and four bytes, and is longer than the least token limit that any API takes.
const greeting = "Hello from Zürich and 上海 🌤! The first ferry leaves at nine, and the last returns at dusk."

func askForGreeting() step {
	return ask("Repeat this line exactly, and write nothing else:\n" + greeting)
}

func textScenario() *Scenario {
	return &Scenario{
		Name:        "text",
		Sends:       "A short answer with Chinese and an emoji.",
		Requires:    "Right framing, a finish reason and usage, and the same reply as with streaming off.",
		steps:       fixed(askForGreeting().compared()),
		run:         runText,
		weights:     map[ruleID]Outcome{usageMissing: Ignored},
		testsFormat: true,
	}
}

func runText(t *trial, steps []step) {
	sent := t.send(steps[0])
	if sent == nil {
		t.halt(stop{outcome: t.outcome, reason: t.summary})
		return
	}
	if sent.Refused() || assemble.IsMissing(sent.Stream) {
		t.halt(stopForControl(sent))
		t.isStopped()
		return
	}
	reply := t.examine(steps[0], sent)
	if reply == nil {
		return
	}
	t.control = reply
	checkCharset(t, reply)
	switch {
	case reply.text() == "":
		t.conclude(Untested, "the answer is empty")
	case isASCII(reply.text()):
		t.conclude(Model, "the model left out the Chinese and the emoji: %s", excerpt.Quote(reply.text()))
	default:
		t.conclude(Pass, "the text came intact")
	}
}

// stopForControl says why a dialect cannot be tested, if even the plainest request gets no stream.
func stopForControl(reply *Reply) stop {
	if !reply.Refused() {
		return stop{outcome: Untested, reason: reply.Stream.Findings[0].Message}
	}
	reason := "the server answered with " + reply.Failure()
	switch reply.Exchange.Status {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return stop{outcome: Unsupported, reason: reason}
	default:
		return stop{outcome: Untested, reason: reason}
	}
}

func checkCharset(t *trial, reply *Reply) {
	contentType := strings.ToLower(reply.Exchange.Header["content-type"])
	isUnlabelled := strings.HasPrefix(contentType, "text/") && !strings.Contains(contentType, "charset")
	if isUnlabelled && utf8.Valid(reply.Body) && !isASCII(string(reply.Body)) {
		t.flag("", reply, charsetMissing.At(reply.start(), "the content type is "+excerpt.Quote(contentType)))
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// hasControl reports whether the scenario text gave output to compare with, and concludes if it did not.
func (t *trial) hasControl() bool {
	if t.control == nil || t.control.text() == "" {
		t.conclude(Untested, "it needs the answer of the scenario text, and none came")
		return false
	}
	return true
}

func noUsageScenario(control *Scenario) *Scenario {
	plain := askForGreeting()
	plain.WantsUsage = false
	return &Scenario{
		Name:     "no-usage",
		Sends:    "A request that does not ask for usage.",
		Requires: "No chunk without choices, which would break a client that does not expect one.",
		needs:    control,
		steps: func(format *request.Format) []step {
			if format.AskForUsage == nil {
				return nil
			}
			return []step{plain}
		},
		run:     runNoUsage,
		weights: map[ruleID]Outcome{choicesEmpty: Fault},
	}
}

func runNoUsage(t *trial, steps []step) {
	if len(steps) == 0 {
		t.conclude(Unsupported, "the dialect always sends usage")
		return
	}
	if t.stream(steps[0]) != nil {
		t.conclude(Pass, "no usage chunk without choices came")
	}
}

func jsonScenario(control *Scenario) *Scenario {
	const prompt = `Answer with this JSON object, and nothing else: {"code": "K7 Zürich"}`
	anyObject := ask(prompt)
	anyObject.WantsJSON = true
	withSchema := anyObject
	withSchema.Schema = schema.Pinned(payload.JSON(`{"code": "K7 Zürich"}`))
	withSchema.option = schemaIgnored
	return &Scenario{
		Name:     "json",
		Sends:    "A request for any JSON object, and one with a schema that allows a single answer.",
		Requires: "The text is JSON, and fits the schema.",
		needs:    control,
		steps: func(format *request.Format) []step {
			if !anyObject.fits(format) { // the dialect has JSON only with a schema
				return []step{withSchema}
			}
			return []step{anyObject, withSchema}
		},
		run:     runJSON,
		weights: map[ruleID]Outcome{leakedThinking: Fault},
	}
}

func runJSON(t *trial, steps []step) {
	for _, st := range steps {
		reply := t.stream(st)
		switch {
		case reply == nil:
		case reply.has(formatUnmet):
			// The server may have damaged the JSON on its way, which only a non-streaming response can show.
			t.compare(st, reply)
		case reply.text() == "" || reply.choice().Outcome != stream.Stopped:
			t.conclude(Untested, "no finished answer came")
		default:
			t.conclude(Pass, "the answer is the JSON that was asked for")
		}
	}
}

func choicesScenario(control *Scenario) *Scenario {
	st := askForGreeting()
	st.Choices = 2
	st.Temperature = nil // some servers refuse several choices that must all be the same
	return &Scenario{
		Name:        "choices",
		Sends:       "A request for two answers at once.",
		Requires:    "Each has its role and its finish reason, and the usage is their sum.",
		needs:       control,
		steps:       fixed(st),
		run:         runChoices,
		weights:     map[ruleID]Outcome{choicesSeveral: expected, usageEarly: Fault},
		testsFormat: true,
	}
}

func runChoices(t *trial, steps []step) {
	reply := t.stream(steps[0])
	if reply == nil || len(reply.Choices) < steps[0].Choices || !t.hasControl() {
		return
	}
	got, isCounted := answerTokens(reply)
	controlTokens, controlIsCounted := answerTokens(t.control)
	if !isCounted || !controlIsCounted {
		t.conclude(Untested, "both choices came, but there is no usage to check")
		return
	}
	// The texts need not be the control's, so the count is estimated from their size, with a wide margin.
	estimate := float64(controlTokens) * float64(answerSize(reply)) / float64(answerSize(t.control))
	if float64(got) < 0.7*estimate || float64(got) > 1.7*estimate {
		message := fmt.Sprintf("two choices of %d bytes in all count %d output tokens, and one of %d bytes counted %d",
			answerSize(reply), got, answerSize(t.control), controlTokens)
		t.flag(Fault, reply, usageNotSum.At(reply.Usage.Position, message))
		return
	}
	t.conclude(Pass, "both choices came, and the usage counts both")
}

// answerTokens returns the output tokens without those that are reported as reasoning.
func answerTokens(reply *Reply) (tokens int, isKnown bool) {
	tokens, isKnown = reply.outputTokens()
	return tokens - reply.reasoningTokens(), isKnown
}

// answerSize returns the bytes that [answerTokens] counts.
func answerSize(reply *Reply) int {
	size := reply.outputSize()
	if reply.reasoningTokens() > 0 {
		for _, choice := range reply.Choices {
			size -= choice.Reasoning.Len()
		}
	}
	return size
}
