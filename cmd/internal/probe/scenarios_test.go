package probe_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/inspect/stream"
)

// testContext is small enough for overflow's prompt to be quick, and large enough for it to be refused.
const testContext = 1000

// configure returns a run of some scenarios, or of all, against one server in the chat dialect.
func configure(t *testing.T, s *server, only ...string) probe.Config {
	t.Helper()
	targets, err := probe.ParseTargets([]string{"http://a.test/v1/chat/completions"}, oneModel())
	if err != nil {
		t.Fatal(err)
	}
	scenarios, err := probe.Choose(probe.Scenarios(testContext), only, true)
	if err != nil {
		t.Fatal(err)
	}
	return probe.Config{
		Targets:      targets,
		Scenarios:    scenarios,
		Budget:       probe.DefaultBudget(),
		NewTransport: transportTo(t, map[string]*server{"a.test": s}),
	}
}

func run(t *testing.T, config probe.Config) *probe.Report {
	t.Helper()
	report, err := probe.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func rulesOf(result *probe.Result) []string {
	var ids []string
	for _, f := range result.Findings {
		ids = append(ids, f.Rule.ID)
	}
	return ids
}

func TestARightServerPassesEveryScenario(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(server)
		config := configure(t, s)
		results := run(t, config).Columns[0].Results
		if len(results) != 21 {
			t.Fatalf("there are %d results", len(results))
		}
		for _, result := range results {
			if result.Outcome != probe.Pass {
				t.Errorf("%s is %s: %s %v", result.Scenario.Name, result.Outcome, result.Summary, rulesOf(result))
			}
		}

		plan, err := config.Plan()
		if err != nil {
			t.Fatal(err)
		}
		// This server fails on bad bytes, so that request is streamed too.
		if sent := int(s.requests.Load()); sent != len(plan.Requests)+1 {
			t.Errorf("%d requests were planned, and %d sent", len(plan.Requests), sent)
		}
	})
}

// A planted fault must give a scenario an outcome, for a rule's reason.
type planted struct {
	scenario, fault string
	server          *server
	outcome         probe.Outcome
	rule            string // "" if no finding decides
}

func inRequest(change func(*chatRequest)) *server { return &server{onRequest: change} }

func inBothForms(change func(*answer)) *server {
	return &server{onAnswer: func(_ *chatRequest, a *answer) { change(a) }}
}

func inStream(change func(*answer)) *server {
	return &server{onStream: func(_ *chatRequest, a *answer) { change(a) }}
}

// inChoices changes each choice of each chunk.
func inChoices(change func(choice, delta object)) *server {
	return &server{onEvents: func(events []object) []object {
		for _, event := range events {
			for _, choice := range event["choices"].([]object) {
				change(choice, choice["delta"].(object))
			}
		}
		return events
	}}
}

func inCallFragments(change func(fragment object)) *server {
	return inChoices(func(_, delta object) {
		fragments, _ := delta["tool_calls"].([]object)
		for _, fragment := range fragments {
			change(fragment)
		}
	})
}

// replaceInArguments returns a change to the joined arguments of every call.
func replaceInArguments(old, replacement string) func(*answer) {
	return func(a *answer) {
		for i, c := range a.calls {
			a.calls[i].arguments = tokenize(strings.ReplaceAll(strings.Join(c.arguments, ""), old, replacement))
		}
	}
}

func hideLimit(a *answer) {
	if a.finish == "length" && len(a.calls) > 0 {
		a.finish = "tool_calls"
	} else if a.finish == "length" {
		a.finish = "stop"
	}
}

func refusing(status int, when func(*chatRequest) bool) *server {
	return &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
		return when(r) && refuse(w, status, "not accepted")
	}}
}

func textFaults() []planted {
	var replies atomic.Int32
	return []planted{
		{"text", "a chunk is lost", inStream(func(a *answer) { a.text = slices.Delete(a.text, 2, 3) }),
			probe.Fault, "probe-text-differs"},
		{"text", "only the stream has a space at its end, which is no fault",
			inStream(func(a *answer) { a.text = append(a.text, " ") }), probe.Pass, ""},
		{"text", "no role", inChoices(func(_, delta object) { delete(delta, "role") }), probe.Fault, "role-missing"},
		{"text", "usage is estimated", inStream(func(a *answer) { a.input++ }), probe.Fault, "probe-usage-differs"},
		{"text", "output is miscounted", inStream(func(a *answer) { a.output-- }), probe.Fault, "probe-usage-differs"},
		{"text", "usage is dropped", inRequest(func(r *chatRequest) { r.StreamOptions = nil }),
			probe.Ignored, "request-usage-missing"},
		{"text", "streaming is turned off", inRequest(func(r *chatRequest) { r.Stream = false }),
			probe.Fault, "request-not-streamed"},
		{"text", "the model writes ASCII", inBothForms(func(a *answer) { a.text = []string{"Hello"} }),
			probe.Model, ""},
		{"text", "the model varies, which is no fault",
			inBothForms(func(a *answer) { a.text = append(a.text, fmt.Sprint(replies.Add(1)%3)) }), probe.Pass, ""},
		{"text", "the non-streaming request fails", refusing(500, func(r *chatRequest) bool { return !r.Stream }),
			probe.Untested, ""},

		{"no-usage", "usage comes unasked", inRequest(func(r *chatRequest) { r.StreamOptions = new(struct{}) }),
			probe.Fault, "choices-empty"},
	}
}

func optionFaults() []planted {
	return []planted{
		{"limit", "it is reported as stop", inBothForms(hideLimit), probe.Fault, "probe-limit-unreported"},
		{"limit", "its new name is ignored", inRequest(func(r *chatRequest) { r.MaxCompletion = 0 }),
			probe.Ignored, "probe-limit-ignored"},
		{"limit", "it is ignored, with no usage to show it",
			inRequest(func(r *chatRequest) {
				r.MaxTokens = 0
				r.StreamOptions = nil
			}),
			probe.Ignored, "probe-limit-ignored"},
		{"limit", "two tokens too many come", inRequest(func(r *chatRequest) {
			if r.MaxTokens > 0 {
				r.MaxTokens += 2
			}
		}),
			probe.Ignored, "probe-limit-ignored"},
		{"limit", "one too many is counted, which is no fault", inBothForms(func(a *answer) { a.output++ }),
			probe.Pass, ""},
		{"limit", "the least is 16, which is no fault",
			refusing(400, func(r *chatRequest) bool { return r.MaxTokens+r.MaxCompletion < 16 }), probe.Pass, ""},

		{"stop", "it is ignored", inRequest(func(r *chatRequest) { r.Stop = nil }),
			probe.Ignored, "probe-stop-ignored"},
		{"stop", "its start leaks", &server{onAnswer: func(r *chatRequest, a *answer) {
			for _, stop := range r.Stop {
				a.text = append(a.text, stop[:1])
			}
		}}, probe.Fault, "probe-stop-leaked"},
		{"stop", "it is reported as the limit", &server{onAnswer: func(r *chatRequest, a *answer) {
			if r.Stop != nil {
				a.finish = "length"
			}
		}}, probe.Fault, "probe-stop-unreported"},
		{"stop", "it is refused", refusing(400, func(r *chatRequest) bool { return r.Stop != nil }),
			probe.Unsupported, ""},

		{"json", "the format is ignored", inRequest(func(r *chatRequest) { r.ResponseFormat = nil }),
			probe.Ignored, "request-response-format"},
		{"json", "the schema is ignored", inRequest(func(r *chatRequest) {
			if r.ResponseFormat != nil && r.ResponseFormat.Type == "json_schema" {
				r.ResponseFormat = nil
			}
		}), probe.Ignored, "probe-schema-ignored"},
		{"json", "the stream loses its first chunk", inStream(func(a *answer) { a.text = a.text[1:] }),
			probe.Fault, "probe-text-differs"},
		{"json", "it crashes the server", refusing(500, func(r *chatRequest) bool { return r.ResponseFormat != nil }),
			probe.Fault, "probe-server-error"},

		{"choices", "usage counts one", &server{onAnswer: func(r *chatRequest, a *answer) { a.output /= max(1, r.N) }},
			probe.Fault, "probe-usage-not-sum"},
		{"choices", "n is ignored", inRequest(func(r *chatRequest) { r.N = 0 }), probe.Ignored, "request-choice-count"},
		{"choices", "the second has no role", inChoices(func(choice, delta object) {
			if choice["index"] == 1 {
				delete(delta, "role")
			}
		}), probe.Fault, "role-missing"},
	}
}

func dropCalls(a *answer) {
	if len(a.calls) > 0 {
		a.calls = nil
		a.text = []string{"No."}
		a.finish = "stop"
	}
}

func toolFaults() []planted {
	return []planted{
		{"call", "no id", inCallFragments(func(f object) { delete(f, "id") }), probe.Fault, "tool-id-missing"},
		{"call", "the first fragment is lost", inStream(replaceInArguments(`{"c`, "")),
			probe.Fault, "probe-calls-differ"},
		{"call", "the stream has no calls", inStream(dropCalls), probe.Fault, "probe-calls-differ"},
		{"call", "the stream ends in stop", inStream(func(a *answer) { a.finish = "stop" }),
			probe.Fault, "probe-finish-differs"},
		{"call", "no call comes in either form", inBothForms(dropCalls), probe.Ignored, "request-tool-choice"},
		{"call", "tools are refused", refusing(400, func(r *chatRequest) bool { return r.Tools != nil }),
			probe.Unsupported, ""},
		{"call", "a call cannot be forced, which is no fault",
			refusing(400, func(r *chatRequest) bool { return r.ToolChoice != nil }), probe.Pass, ""},

		{"call", "the stream has another name", inStream(func(a *answer) {
			for i := range a.calls {
				a.calls[i].name = "get"
			}
		}), probe.Fault, "probe-calls-differ"},
		{"call", "the stream spaces its JSON otherwise, which is no fault", inStream(replaceInArguments(",", ", ")),
			probe.Pass, ""},
		{"call", "only tools are refused with streaming off",
			refusing(400, func(r *chatRequest) bool { return r.Tools != nil && !r.Stream }), probe.Untested, ""},

		{"values", "spaces are trimmed", inStream(replaceInArguments("  a b  ", "a b")),
			probe.Fault, "probe-calls-differ"},
		{"values", "a string becomes a number", inStream(replaceInArguments(`"007"`, "7")),
			probe.Fault, "probe-calls-differ"},
		{"values", "the schema is not enforced", inBothForms(replaceInArguments("007", "008")),
			probe.Ignored, "request-tool-schema"},

		{"marker", "the call is cut at it", inBothForms(replaceInArguments(`</tool_call></think>two"}`, "")),
			probe.Fault, "probe-marker-lost"},
		{"marker", "a part is taken out", inBothForms(replaceInArguments("</think>", "")),
			probe.Fault, "probe-marker-lost"},

		{"no-arguments", "they are empty", inBothForms(replaceInArguments("{}", "")),
			probe.Fault, "probe-arguments-empty"},

		{"parallel", "every index is 0", inCallFragments(func(f object) { f["index"] = 0 }),
			probe.Fault, "tool-index-reused"},
		{"parallel", "the stream has one call", inStream(func(a *answer) { a.calls = a.calls[:min(1, len(a.calls))] }),
			probe.Fault, "probe-calls-differ"},
		{"parallel", "the model makes one call",
			inBothForms(func(a *answer) { a.calls = a.calls[:min(1, len(a.calls))] }),
			probe.Model, ""},

		{"cut-call", "it ends in tool_calls", inBothForms(hideLimit), probe.Fault, "probe-limit-unreported"},
	}
}

func toolChoiceFaults() []planted {
	inAuto := func(change func(*answer)) *server {
		return &server{onAnswer: func(r *chatRequest, a *answer) {
			if r.ToolChoice == nil {
				change(a)
			}
		}}
	}
	return []planted{
		{"choice", "none is ignored", inRequest(func(r *chatRequest) {
			if r.ToolChoice == "none" {
				r.ToolChoice = nil
			}
		}), probe.Ignored, "probe-no-tools-ignored"},
		{"choice", "a name is ignored", inRequest(func(r *chatRequest) {
			if _, isNamed := r.ToolChoice.(object); isNamed {
				r.ToolChoice = nil
			}
		}), probe.Ignored, "probe-named-tool-ignored"},
		{"choice", "parallel calls stay on", inRequest(func(r *chatRequest) { r.Parallel = nil }),
			probe.Ignored, "request-parallel-calls"},

		{"auto", "the call is in the text", inAuto(func(a *answer) {
			a.calls = nil
			a.finish = "stop"
			a.text = tokenize(`<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>`)
		}), probe.Fault, "leak-tool-markup"},
		{"auto", "the model does not call", inAuto(dropCalls), probe.Model, ""},
	}
}

func historyFaults() []planted {
	return []planted{
		{"round-trip", "a result is refused", refusing(400, (*chatRequest).isSecondTurn),
			probe.Fault, "probe-history-refused"},
		{"round-trip", "the call is too broken to send back", inStream(replaceInArguments("{", "")),
			probe.Untested, ""},
		{"round-trip", "the result is dropped", inRequest(func(r *chatRequest) { r.Messages = r.Messages[:1] }),
			probe.Fault, "probe-history-dropped"},

		{"reasoning", "it is in the text", inBothForms(func(a *answer) {
			if a.reasoning != nil {
				a.text = slices.Concat([]string{"<think>"}, a.reasoning, []string{"</think>"}, a.text)
				a.reasoning = nil
			}
		}), probe.Fault, "leak-think-tags"},
		{"reasoning", "the stream drops it", inStream(func(a *answer) { a.reasoning = nil }),
			probe.Fault, "probe-reasoning-differs"},
		{"reasoning", "it is refused when it is sent back",
			refusing(400, func(r *chatRequest) bool { return r.isSecondTurn() && r.Messages[1].Reasoning != "" }),
			probe.Fault, "probe-history-refused"},
		{"reasoning", "the model has none", inRequest(func(r *chatRequest) { r.Effort = "" }), probe.Untested, ""},
		{"reasoning", "only the chat template turns it on, which is no fault", inRequest(func(r *chatRequest) {
			r.Effort = ""
			if r.Template["enable_thinking"] == true {
				r.Effort = "low"
			}
		}), probe.Pass, ""},
	}
}

func errorFaults() []planted {
	return []planted{
		{"refusal", "the status is 500", refusing(500, func(r *chatRequest) bool { return r.isInvalid }),
			probe.Fault, "probe-error-status"},
		{"refusal", "the request is answered", inRequest(func(r *chatRequest) {
			if r.isInvalid {
				r.isInvalid = false
				r.Messages = r.Messages[1:]
			}
		}), probe.Fault, "probe-invalid-accepted"},
		{"refusal", "the body is a web page", &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
			if r.isInvalid {
				http.Error(w, "<h1>Bad Request</h1>", http.StatusBadRequest)
			}
			return r.isInvalid
		}}, probe.Fault, "probe-error-shape"},
		{"refusal", "an error in mid-stream becomes a normal end", inRequest(func(r *chatRequest) {
			if r.Stream && r.LogitBias != nil {
				r.LogitBias = nil
				r.MaxTokens = 0
			}
		}), probe.Fault, "probe-error-hidden"},

		{"overflow", "the prompt is cut", inRequest(func(r *chatRequest) {
			r.Messages[0].Content = r.prompt()[:min(contextBytes, len(r.prompt()))]
		}), probe.Fault, "probe-prompt-cut"},
	}
}

func transportFaults() []planted {
	var latest atomic.Pointer[[]call]
	var open atomic.Int32
	return []planted{
		{"pace", "a proxy buffers", &server{wait: func(event, events int) time.Duration {
			if event == 0 {
				return time.Duration(events) * 10 * time.Millisecond
			}
			return 0
		}}, probe.Fault, "probe-output-held"},
		{"pace", "the server is fast and far away", &server{wait: func(event, _ int) time.Duration {
			if event == 0 {
				return 300 * time.Millisecond
			}
			return 0
		}}, probe.Untested, ""},
		{"pace", "the answer is one chunk", inStream(func(a *answer) { a.text = []string{strings.Join(a.text, "")} }),
			probe.Fault, "probe-output-held"},
		{"pace", "it stalls", &server{wait: func(event, _ int) time.Duration {
			if event == 100 {
				return 20 * time.Second
			}
			return 10 * time.Millisecond
		}}, probe.Fault, "timing-stall"},
		{"pace", "the answer is short", inBothForms(func(a *answer) { a.text = a.text[:5] }), probe.Untested, ""},

		{"reuse", "the connection is dropped", &server{dropsConnections: true}, probe.Ignored, "probe-keep-alive"},
		{"reuse", "it is closed openly", &server{intercept: func(w http.ResponseWriter, _ *chatRequest) bool {
			w.Header().Set("Connection", "close")
			return false
		}}, probe.Unsupported, ""},

		{"crowd", "requests share a parser", inStream(func(a *answer) {
			latest.Store(new(a.calls))
			time.Sleep(time.Second)
			a.calls = *latest.Load()
		}), probe.Fault, "probe-streams-mixed"},
		{"crowd", "load loses fragments", inStream(func(a *answer) {
			open.Add(1)
			time.Sleep(time.Second)
			if open.Load() > 1 {
				replaceInArguments("-", "")(a)
			}
			time.Sleep(time.Second)
			open.Add(-1)
		}), probe.Fault, "probe-streams-mixed"},
		{"crowd", "one id for all", inBothForms(func(a *answer) { a.id = "chatcmpl-1" }),
			probe.Fault, "probe-id-shared"},
	}
}

func TestEachScenarioFindsItsFaults(t *testing.T) {
	caught := map[string]bool{}
	faults := slices.Concat(
		textFaults(), optionFaults(), toolFaults(), toolChoiceFaults(),
		historyFaults(), errorFaults(), transportFaults(),
	)
	for _, p := range faults {
		caught[p.scenario] = caught[p.scenario] || p.rule != ""
		t.Run(p.scenario+": "+p.fault, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result := run(t, configure(t, p.server, p.scenario)).Columns[0].Results[0]
				isDecisive := func(f *probe.Finding) bool { return f.Rule.ID == p.rule && f.Outcome == p.outcome }
				if result.Outcome != p.outcome || (p.rule != "" && !slices.ContainsFunc(result.Findings, isDecisive)) {
					t.Errorf("want %s by %q, got %s by %v: %s",
						p.outcome, p.rule, result.Outcome, rulesOf(result), result.Summary)
				}
				for _, f := range result.Findings {
					if (f.Severity == stream.SeverityError) != (f.Outcome == probe.Fault) {
						t.Errorf("%s is %q, with the severity %s", f.Rule, f.Outcome, f.Severity)
					}
				}
			})
		})
	}
	for _, scenario := range probe.Scenarios(testContext) {
		if !caught[scenario.Name] {
			t.Errorf("no fault is planted for %s", scenario.Name)
		}
	}
}

func TestTheModelIsNotBlamedForWhatTheStreamLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := run(t, configure(t, inStream(replaceInArguments("007", "7")), "values")).Columns[0].Results[0]
		if slices.Contains(rulesOf(result), "request-tool-schema") {
			t.Errorf("the findings are %v", rulesOf(result))
		}
	})
}

func TestAChunkedAnswerToOldHTTPIsListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
			if r.http.ProtoAtLeast(1, 1) {
				return false
			}
			connection, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return false
			}
			defer connection.Close()
			fmt.Fprint(connection, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n")
			return true
		}}
		result := run(t, configure(t, s, "reuse")).Columns[0].Results[0]
		if result.Outcome != probe.Pass || !slices.Contains(rulesOf(result), "probe-http10-chunked") {
			t.Errorf("got %s with %v", result.Outcome, rulesOf(result))
		}
	})
}
