package clientprobe

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/script"
	"github.com/ssescope/ssescope/internal/timed"
	"github.com/ssescope/ssescope/validate"
)

// intendedRule returns the rule that a scenario's first reply breaks on purpose, or "".
func intendedRule(name stream.Dialect, scenario string) string {
	inAll := map[string]string{
		"cut": "stream-cut", "reset": "stream-cut", "error": "stream-error", "limit": "tool-arguments-cut",
	}
	own := map[stream.Dialect]map[string]string{
		chat: {
			"empty-ids": "tool-id-empty", "several-calls": "tool-calls-batched", "repeated-ids": "tool-id-repeated",
			"interleaved": "tool-calls-interleaved", "no-choices": "choices-empty",
			"no-arguments": "tool-arguments-empty",
			"reasoning":    "reasoning-field", "keep-alive": "sse-comment", "no-space": "sse-no-space",
		},
		responses: {"no-arguments": "tool-arguments-empty"},
	}
	return inAll[scenario] + own[name][scenario]
}

func TestEveryScenarioRebuildsToItsReply(t *testing.T) {
	asked := request.Prompt("Hi")
	asked.WantsUsage = true
	for _, d := range servedDialects() {
		for _, s := range scenarios {
			if !s.existsIn(d.Script) || s.transport == rateLimited {
				continue
			}
			t.Run(string(d.Name)+"/"+s.Name, func(t *testing.T) {
				first := s.firstReply(asked, 1, &stream.Tool{Name: madeUpTool})
				found := checkRebuilds(t, s.response(d, first).Writes, first)
				if want := intendedRule(d.Name, s.Name); strings.Join(found, " ") != want {
					t.Errorf("it breaks %q, and should break %q", found, want)
				}

				last := s.withHabit(newReply(asked, 2, textAfterCalls))
				for _, rule := range checkRebuilds(t, s.response(d, last).Writes, last) {
					if !slices.Contains(found, rule) {
						t.Errorf("only the last reply breaks %s", rule)
					}
				}
			})
		}
	}
}

// checkRebuilds returns the ids of the rules that a body breaks.
func checkRebuilds(t *testing.T, body []timed.Read, reply script.Reply) []string {
	t.Helper()
	streams, err := inspect.ReadAll(timed.Playback(body), inspect.Options{Handling: inspect.Wire})
	if err != nil || len(streams) != 1 {
		t.Fatalf("%d streams: %v", len(streams), err)
	}
	s := streams[0]
	choice := s.Choices[0]
	want := []string{script.Join(reply.Reasoning), script.Join(reply.Text)}
	got := []string{choice.Reasoning.String(), choice.Content.String()}
	for _, call := range reply.Calls {
		want = append(want, call.ID, call.Name, strings.TrimPrefix(script.Join(call.Arguments), "{}"))
	}
	for _, call := range choice.Calls {
		_, id, _ := strings.Cut(call.ID, "_")
		got = append(got, id, call.Name, strings.TrimPrefix(call.Arguments.String(), "{}"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	status := map[script.Ending]stream.Status{
		script.Complete: stream.StatusComplete, script.TokenLimit: stream.StatusComplete,
		script.Truncated: stream.StatusIncomplete, script.Failed: stream.StatusFailed,
	}[reply.Ending]
	if s.Status != status {
		t.Errorf("the stream is %s, and should be %s", s.Status, status)
	}

	var ids []string
	for _, f := range new(validate.Checker).Check(s) {
		ids = append(ids, f.Rule.ID)
	}
	slices.Sort(ids)
	return ids
}

// No rule speaks of these habits, or none in every dialect.
func TestHabitsChangeTheBytes(t *testing.T) {
	isLarge := func(write timed.Read) bool { return len(write.Data) > largeEventBytes }
	isCutInCharacter := func(write timed.Read) bool { return !utf8.RuneStart(write.Data[0]) && write.At > 0 }
	has := func(text string) func(timed.Read) bool {
		return func(write timed.Read) bool { return bytes.Contains(write.Data, []byte(text)) }
	}
	for name, showsIn := range map[string]func(timed.Read) bool{
		"crlf": has("}\r\n\r\n"), "no-space": has("data:{"), "keep-alive": has(": keep-alive\n"),
		"split": isCutInCharacter, "large-event": isLarge,
		"null-arguments": has(`"arguments":null`), "finish-with-output": has(`]},"finish_reason":"tool_calls"`),
	} {
		for _, d := range servedDialects() {
			shows := func(s *scenario) bool {
				reply := s.firstReply(request.Prompt("Hi"), 1, &stream.Tool{Name: madeUpTool})
				return slices.ContainsFunc(s.response(d, reply).Writes, showsIn)
			}
			if shows(named(name)) != named(name).existsIn(d.Script) || shows(control) {
				t.Errorf("%s is not the control with that habit in %s", name, d.Name)
			}
		}
	}
}

func named(name string) *scenario {
	return scenarios[slices.IndexFunc(scenarios, func(s *scenario) bool { return s.Name == name })]
}

func TestSideRequestsUseUpNoScenario(t *testing.T) {
	const (
		title = `{"stream":true,"messages":[{"role":"user","content":"A title, please"}]}`
		tools = `"messages":[{"role":"user","content":"Hi"}],"tools":[{"type":"function","function":{"name":"f"}}]`
	)
	s := &server{scenario: named("rate-limit"), usesTools: true}
	for _, test := range []struct {
		method, path, body string
		status             int
		holds              string
	}{
		{"GET", "/v1/models", "", 200, `"data":[`},
		{"POST", "/v1/messages/count_tokens", title, 200, `"input_tokens"`},
		{"POST", "/v1/responses/input_tokens", title, 200, `"input_tokens"`},
		{"POST", "/v1/chat/completions", title, 200, "data: [DONE]"},
		{"POST", "/v1/responses", `{"input":"Hi","text":{"format":{"type":"json_object"}}}`, 200, `{\"place\":`},
		{"POST", "/v1/embeddings", `{"input":"Hi"}`, 404, "/v1/embeddings"},
		{"POST", "/v1/chat/completions", `{"stream":true,` + tools + `}`, 429, script.ErrorMessage},
		{"POST", "/v1/chat/completions", `{` + tools + `}`, 200, `"object":"chat.completion"`},
	} {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest(test.method, test.path, strings.NewReader(test.body)))
		if w.Code != test.status || !strings.Contains(w.Body.String(), test.holds) {
			t.Errorf("%s %s got %d %s", test.path, test.body, w.Code, w.Body)
		}
	}

	w := httptest.NewRecorder()
	upgrade := httptest.NewRequest("GET", "/v1/responses", nil)
	upgrade.Header.Set("Upgrade", "websocket")
	s.ServeHTTP(w, upgrade)
	if w.Code != http.StatusUpgradeRequired {
		t.Errorf("a WebSocket got %d", w.Code)
	}
}

func TestAHandlerServesItsScenarioToEveryRun(t *testing.T) {
	handler, err := NewHandler("rate-limit", "", func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		w := httptest.NewRecorder()
		body := strings.NewReader(`{"stream":true,"input":"Hi"}`)
		handler.ServeHTTP(w, httptest.NewRequest("POST", "/v1/responses", body))
		if w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") != "1" {
			t.Errorf("got %d with %v", w.Code, w.Header())
		}
	}
}
