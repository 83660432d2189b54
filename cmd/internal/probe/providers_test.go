package probe_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ssescope/ssescope/cmd/internal/probe"
)

// The servers here refuse in the words that internal/provider/sending.go cites.

// refusingWith returns a server that refuses a request with status 400 whenever it has words for that.
func refusingWith(words func(*chatRequest) string) *server {
	return &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
		return words(r) != "" && refuse(w, http.StatusBadRequest, words(r))
	}}
}

// asProvider returns a run against a server that stands in for a provider.
func asProvider(t *testing.T, s *server, target string, only ...string) probe.Config {
	prefixes := []string{"OPENAI", "DASHSCOPE", "DASHSCOPE_COMPATIBLE", "ANTHROPIC", "OPENROUTER", "AZURE_OPENAI"}
	for _, prefix := range prefixes {
		t.Setenv(prefix+"_BASE_URL", "http://a.test/v1")
		t.Setenv(prefix+"_API_KEY", "sk-0123456789abcdef")
	}
	return withTargets(t, configure(t, s, only...), probe.TargetFlags{}, target)
}

func requireNote(t *testing.T, column *probe.Column, words string) {
	t.Helper()
	if !slices.ContainsFunc(column.Notes, func(note string) bool { return strings.Contains(note, words) }) {
		t.Errorf("no note has %q: %q", words, column.Notes)
	}
}

const toolsNeedNoEffort = "Function tools with reasoning_effort are not supported for gpt-5.6-sol in " +
	"/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."

func TestToolsAreTestedWithReasoningOffWhereTheServerDemandsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := refusingWith(func(r *chatRequest) string {
			if r.Tools != nil && r.Effort != "none" {
				return toolsNeedNoEffort
			}
			return ""
		})
		report := run(t, asProvider(t, s, "openai:gpt-5.6-sol"))
		for _, result := range report.Columns[0].Results {
			if result.Outcome != probe.Pass && result.Scenario.Name != "reasoning" {
				t.Errorf("%s is %s: %s", result.Scenario.Name, result.Outcome, result.Summary)
			}
		}
		requireNote(t, report.Columns[0], "turned reasoning off")
	})
}

func TestAProbeThatCannotTestToolsIsNoSuccess(t *testing.T) {
	newServer := func() *server {
		return refusingWith(func(r *chatRequest) string {
			switch {
			case r.Effort == "none":
				return "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
			case r.Tools != nil:
				return toolsNeedNoEffort
			default:
				return ""
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		report := run(t, asProvider(t, newServer(), "openai:gpt-6", "text", "values"))
		shortfalls := strings.Join(report.Shortfalls(), "\n")
		for _, want := range []string{"tools could not be tested", "use /v1/responses", "try openai-responses:gpt-6"} {
			if !strings.Contains(shortfalls, want) {
				t.Errorf("%q is not in %q", want, shortfalls)
			}
		}
		if !strings.Contains(briefText(t, report), "✗ 2 tests: 1 unsupported, 1 passed; tools could not be tested") {
			t.Error(briefText(t, report))
		}
	})
	synctest.Test(t, func(t *testing.T) {
		report := run(t, asProvider(t, newServer(), "openai:gpt-6", "text", "crowd"))
		if len(report.Shortfalls()) > 0 {
			t.Errorf("no tools were asked for, yet %q", report.Shortfalls())
		}
	})
}

// qwen returns a server that thinks only by its own switch, and never with streaming off.
func qwen(thinksByDefault bool) *server {
	s := refusingWith(func(r *chatRequest) string {
		if r.Effort != "" && !r.Stream {
			return "parameter.enable_thinking must be set to false for non-streaming calls"
		}
		return ""
	})
	s.onRequest = func(r *chatRequest) {
		r.Effort = ""
		if (r.Thinking == nil && thinksByDefault) || (r.Thinking != nil && *r.Thinking) {
			r.Effort = "low"
		}
	}
	return s
}

func TestQwensThinkingIsTurnedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		column := run(t, asProvider(t, qwen(false), "qwen:qwen-plus", "reasoning")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "own channel")
	})
	synctest.Test(t, func(t *testing.T) {
		column := run(t, configure(t, qwen(false), "reasoning")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "own channel")
		requireNote(t, column, "turned reasoning on with enable_thinking")
	})
}

func TestARefusedKeyOfQwenMentionsRegions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := refusing(http.StatusUnauthorized, func(*chatRequest) bool { return true })
		requireAll(t, run(t, asProvider(t, s, "qwen:qwen-plus", "text")).Columns[0].Results, probe.Untested, "region")
	})
}

func TestThinkingIsTurnedOffToCompareWithANonStreamingResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := run(t, asProvider(t, qwen(true), "qwen:qwen3-32b")).Columns[0].Results
		requireAll(t, results, probe.Pass, "")
		requireAll(t, results[:1], probe.Pass, "as with streaming off")
	})
}

func TestAModelThatOnlyStreamsIsStillTested(t *testing.T) {
	onlyStreams := func() *server {
		return refusingWith(func(r *chatRequest) string {
			if !r.Stream {
				return "This model only support stream mode, please enable the stream parameter to access the model."
			}
			return ""
		})
	}
	synctest.Test(t, func(t *testing.T) {
		column := run(t, configure(t, onlyStreams())).Columns[0]
		requireAll(t, column.Results, probe.Pass, "")
		requireNote(t, column, "only support stream mode")
		if strings.Contains(column.Results[0].Summary, "streaming off") {
			t.Errorf("nothing was compared, yet %s", column.Results[0].Summary)
		}
	})
	synctest.Test(t, func(t *testing.T) {
		s := onlyStreams()
		s.onEvents = inCallFragments(func(f object) { f["index"] = 0 }).onEvents
		requireAll(t, run(t, configure(t, s, "parallel")).Columns[0].Results, probe.Fault, "")
	})
}

func TestAModelThatAlwaysReasonsNeedsNoOption(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hasOption := func(r *chatRequest) bool { return r.Effort != "" || r.Template != nil || r.Thinking != nil }
		s := refusing(400, hasOption)
		s.onAnswer = func(_ *chatRequest, a *answer) { a.reasoning = []string{"Hm."} }
		requireAll(t, run(t, configure(t, s, "reasoning")).Columns[0].Results, probe.Pass, "own channel")
	})
}

func TestOneRefusedEnumLeavesStrictModeOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lenient []string
		s := refusingWith(func(r *chatRequest) string {
			if r.Tools != nil && r.Tools[0].Function.Strict && strings.Contains(r.prompt(), `a\nb`) {
				return `Invalid schema: \n is not allowed in string literals for structured outputs (strict=true).`
			}
			return ""
		})
		s.onAnswer = func(r *chatRequest, _ *answer) {
			if r.Tools != nil && !r.Tools[0].Function.Strict {
				lenient = append(lenient, r.prompt())
			}
		}
		column := run(t, configure(t, s, "values", "marker", "parallel")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "")
		requireNote(t, column, "in the scenario values alone")
		if len(lenient) != 2 {
			t.Errorf("these were sent without strict: %q", lenient)
		}
	})
}

// claude answers in Anthropic's dialect, and thinks only if it may decide that for itself.
func claude(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Stream   bool
		Thinking struct{ Type string }
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	if err != nil || request.Thinking.Type == "enabled" {
		refuse(w, http.StatusBadRequest, `"thinking.type.enabled" is not supported for this model. `+
			`Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`)
		return
	}
	content := []object{{"type": "text", "text": "Six."}}
	if request.Thinking.Type == "adaptive" {
		content = slices.Insert(content, 0, object{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
	}
	usage := object{"input_tokens": 9, "output_tokens": 5}
	message := object{"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
	if !request.Stream {
		message["content"] = content
		message["stop_reason"] = "end_turn"
		w.Header().Set("Content-Type", "application/json")
		w.Write([]byte(encode(message)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		w.Write([]byte("event: " + kind + "\ndata: " + encode(event) + "\n\n"))
	}
	message["content"] = []object{}
	send("message_start", object{"message": message})
	for i, block := range content {
		send("content_block_start", object{"index": i, "content_block": block})
		send("content_block_stop", object{"index": i})
	}
	send("message_delta", object{"delta": object{"stop_reason": "end_turn"}, "usage": usage})
	send("message_stop", object{})
}

func TestAdaptiveThinkingIsAskedForWhereABudgetIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{otherDialect: claude}
		column := run(t, asProvider(t, s, "anthropic:an-alias", "reasoning")).Columns[0]
		requireNote(t, column, "adaptive thinking")
		// The reasoning came, and this server makes no calls.
		requireAll(t, column.Results, probe.Untested, "it needs a tool call")
	})
}

// repeatFinish does as OpenRouter does: the chunk with the usage has the finish reason again.
func repeatFinish(events []object) []object {
	last := events[len(events)-1]
	if last["usage"] != nil {
		last["choices"] = events[len(events)-2]["choices"]
	}
	return events
}

func TestWhatAProviderDoesByDesignIsOneLine(t *testing.T) {
	filterFirst := func(events []object) []object {
		filter := object{"id": "", "object": "", "created": 0, "model": "", "choices": []object{}}
		filter["prompt_filter_results"] = []object{}
		return slices.Insert(events, 0, filter)
	}
	for _, test := range []struct {
		target, rule, breaks string
		habit                func([]object) []object
	}{
		{"openrouter:m", "finish-repeated", "langchain", repeatFinish},
		{"azure:m", "choices-empty", "loop-first-choice", filterFirst},
	} {
		synctest.Test(t, func(t *testing.T) {
			config := asProvider(t, &server{onEvents: test.habit}, test.target, "text", "no-usage", "call", "parallel")
			report := run(t, config)
			requireAll(t, report.Columns[0].Results, probe.Pass, "")
			text := briefText(t, report)
			if strings.Count(text, test.rule) != 1 || !strings.Contains(text, "breaks "+test.breaks) {
				t.Error(text)
			}
			config.Strict = true
			if !run(t, config).Fails() {
				t.Errorf("--strict lets %s pass", test.rule)
			}
		})
	}
}

func TestDesignExcusesNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := run(t, configure(t, &server{onEvents: repeatFinish}, "text")).Columns[0].Results
		requireAll(t, results, probe.Fault, "")
	})
	synctest.Test(t, func(t *testing.T) {
		s := inRequest(func(r *chatRequest) { r.StreamOptions = new(struct{}) })
		requireAll(t, run(t, asProvider(t, s, "azure:m", "no-usage")).Columns[0].Results, probe.Fault, "")
	})
}
