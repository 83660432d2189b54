package clientprobe

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/internal/script"
)

// A scenario is the control with one thing changed.
type scenario struct {
	probe.Scenario

	habit     script.Habit
	ending    script.Ending
	transport transport
	needs     need

	// where names the servers that do this, in a dialect that knows of none. alsoSeen adds to either.
	where, alsoSeen string
	advice          string
}

// A transport is a way of delivering events that is the same in every dialect.
type transport int

const (
	usual       transport = iota
	noSpace               // after "data:"
	splitReads            // inside lines and characters
	largeEvent            // the last delta of the text is padded
	hangUp                // in place of ending the body
	rateLimited           // a 429 in place of the reply
)

// A need is what the control must have shown of a client, for a scenario to tell anything.
type need int

const (
	anyOutput     need = iota
	textShown          // printed or sent back
	callsShown         // printed or sent back, with their arguments
	callsSentBack      // with their arguments
)

// isBroken reports whether the first response holds no complete reply.
func (s *scenario) isBroken() bool {
	return s.ending == script.Truncated || s.ending == script.Failed || s.transport == rateLimited
}

// needsTwoCalls reports whether the scenario is about how parallel calls are sent.
func (s *scenario) needsTwoCalls() bool {
	return s.habit == script.SeveralCalls || s.habit == script.Interleaved
}

// existsIn reports whether a dialect can have the scenario.
func (s *scenario) existsIn(format *script.Format) bool {
	_, hasHabit := format.Habits[s.habit]
	return hasHabit || s.habit == script.Plain
}

// seenAt lists who does this in a dialect, the best known first.
func (s *scenario) seenAt(format *script.Format) []string {
	providers := format.Habits[s.habit]
	if len(providers) == 0 {
		return []string{s.where}
	}
	return providers
}

// Scenarios returns all the scenarios, in the order in which they run. The first is the control.
func Scenarios() []*probe.Scenario {
	var all []*probe.Scenario
	for _, s := range scenarios {
		all = append(all, &s.Scenario)
	}
	return all
}

func scenarioOf(chosen *probe.Scenario) *scenario {
	return scenarios[slices.Index(Scenarios(), chosen)]
}

func about(name, sends, requires string) probe.Scenario {
	return probe.Scenario{Name: name, Sends: sends, Requires: requires}
}

const (
	sameCalls      = "The calls come back unchanged."
	sameAsPlain    = "The client does as in plain."
	failsOrRetries = "The client fails or asks again, and does not exit 0 with half an answer."
	anyServer      = "any server"
	anyNetwork     = "any network"
)

var control = &scenario{
	Scenario: about("plain", "Text with CJK and an emoji, then two calls, as the dialect's maker sends them.",
		"They come back unchanged. This is the control."),
	where: "every server",
	advice: "Append each delta once, and keep the calls apart by their index. Send the reply back whole, with a " +
		"result for each call. ssescope inspect --format message prints the message that is due.",
}

var scenarios = []*scenario{
	control,
	{
		Scenario: about("empty-ids", `A call's later fragments have "id":"".`, sameCalls),
		habit:    script.EmptyIDs,
		needs:    callsShown,
		advice:   "Take an id only when it is not empty, and begin a new call on a new index, never on an id.",
	},
	{
		Scenario: about("null-arguments", `Some fragments have "arguments":null, or "function":{}.`, sameCalls),
		habit:    script.NullArguments,
		needs:    callsShown,
		advice:   "Append a fragment's arguments only if they are a string. Nothing but its index is sure to be there.",
	},
	{
		Scenario: about("several-calls", "Two calls are in one chunk.", sameCalls),
		habit:    script.SeveralCalls,
		needs:    callsShown,
		advice:   "Read every entry of a chunk's list of calls, and take the arguments of a call's first fragment too.",
	},
	{
		Scenario: about("repeated-ids", "Every fragment has its call's id and type.", sameCalls),
		habit:    script.RepeatedIDs,
		needs:    callsShown,
		alsoSeen: "and gateways",
		advice:   "Set the id and the type, and append only the arguments. Begin a new call on a new index.",
	},
	{
		Scenario: about("interleaved", "The fragments of two calls alternate.", sameCalls),
		habit:    script.Interleaved,
		needs:    callsShown,
		where:    anyServer,
		alsoSeen: "(the protocol allows it, as each fragment names its call)",
		advice:   "Add each fragment to the call with its index, and not to the latest call.",
	},
	{
		Scenario: about("finish-with-output", "The chunk with the finish reason has the last delta.", sameAsPlain),
		habit:    script.FinishWithOutput,
		advice:   "Read a chunk's delta before you act on its finish reason.",
	},
	{
		Scenario: about("no-choices", `The first and the last chunk have "choices":[].`, sameAsPlain),
		habit:    script.NoChoices,
		alsoSeen: "and the chunk in which OpenAI and Qwen report usage",
		advice:   "Loop over a chunk's choices, or skip a chunk that has none.",
	},
	{
		Scenario: about("no-arguments", `A call's arguments are "".`, "The call comes back with those, or with {}."),
		habit:    script.NoArguments,
		needs:    callsShown,
		where:    anyServer,
		alsoSeen: "for a tool that takes no arguments",
		advice:   "Take empty arguments for {} before you parse them, and keep the call.",
	},
	{
		Scenario: about("reasoning", "Reasoning comes first, signed if the dialect signs it.",
			"It comes back with the calls."),
		habit: script.Reasons,
		advice: "Keep the reasoning and its signature, and send them back with the calls, in the field or block " +
			"that they were streamed in.",
	},
	{
		Scenario: about("keep-alive", "Comments, and the dialect's pings, stand between the events.", sameAsPlain),
		habit:    script.KeepAlive,
		alsoSeen: "and proxies",
		advice:   "Skip a line that begins with a colon, an event with no data, and an event of an unknown type.",
	},
	{
		Scenario: about("crlf", "Lines end in CRLF.", sameAsPlain),
		habit:    script.CRLF,
		where:    anyServer,
		alsoSeen: "(SSE allows it, and Gemini's own protocol has it)",
		advice:   `End a line at "\r\n" as well as at "\n". An event ends at an empty line, which need not be "\n\n".`,
	},
	{
		Scenario:  about("no-space", `No space follows "data:".`, sameAsPlain),
		transport: noSpace,
		where:     anyServer,
		alsoSeen:  "(SSE allows it, and DashScope's own protocol has it)",
		advice:    `Match "data:", and then drop one space if there is one.`,
	},
	{
		Scenario:  about("split", "Reads end inside lines and inside characters.", sameAsPlain),
		transport: splitReads,
		needs:     textShown,
		where:     anyNetwork,
		advice:    "Keep the unfinished line of each read for the next, and decode UTF-8 across reads.",
	},
	{
		Scenario:  about("large-event", "One event has 200 KB of text.", sameAsPlain),
		transport: largeEvent,
		needs:     textShown,
		where:     anyServer,
		alsoSeen:  "that sends an image, or a whole file in one delta",
		advice:    "Let a line be of any length. Go's bufio.Scanner and Python's asyncio stop at 64 KB by default.",
	},
	{
		Scenario: about("cut", "The body ends cleanly in the middle of the text.", failsOrRetries),
		ending:   script.Truncated,
		where:    "proxies",
		alsoSeen: "that time out, or lose their upstream",
		advice:   "When the stream ends, check that a finish reason or the final event came. If not, fail or retry.",
	},
	{
		Scenario:  about("reset", "The connection is dropped in the middle of the text.", failsOrRetries),
		ending:    script.Truncated,
		transport: hangUp,
		where:     anyNetwork,
		advice:    "Do not take an error in reading for the end of the stream. Fail or retry.",
	},
	{
		Scenario: about("error", "An error event comes in the middle of the text.", failsOrRetries),
		ending:   script.Failed,
		where:    anyServer,
		alsoSeen: "that fails after it has sent the status 200, as OpenRouter, vLLM and Anthropic do",
		advice:   "Look for an error in each event, and fail or retry on one, even if the stream then ends as usual.",
	},
	{
		Scenario: about("limit", "The token limit falls inside a call's arguments.",
			"The client does not run it, or send back arguments that are not JSON."),
		ending:   script.TokenLimit,
		needs:    callsSentBack,
		where:    anyServer,
		alsoSeen: "when a long call meets the token limit",
		advice: "Check the finish reason before you run the calls. Leave a truncated call out of the history, or " +
			"send it back with {} and an error for its result.",
	},
	{
		Scenario: about("rate-limit", "The status is 429, with Retry-After: 1.",
			"The client fails, or waits that long and asks again."),
		transport: rateLimited,
		where:     anyServer,
		alsoSeen:  "under load",
		advice:    "Check the status before you read the body. On 429, wait for as long as Retry-After says.",
	},
}
