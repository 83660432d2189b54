package replay_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const chatPath = "/v1/chat/completions"

func ask(server *replay.Server, path, body string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response := httptest.NewRecorder()
	server.ServeHTTP(response, request)
	return response
}

// recorded returns a capture of chat requests, each followed by the text of its response.
func recorded(t *testing.T, requestsAndTexts ...string) string {
	var text strings.Builder
	for i := 0; i < len(requestsAndTexts); i += 2 {
		x := &stream.Exchange{Method: "POST", URL: "http://localhost" + chatPath, Status: http.StatusOK}
		x.RequestBody = []byte(requestsAndTexts[i])
		reads := []capture.Read{{Data: []byte(streamtest.Chat("c", requestsAndTexts[i+1]))}}
		err := capture.Write(&text, &capture.Recording{Exchange: x, Reads: reads})
		if err != nil {
			t.Fatal(err)
		}
	}
	return fileOf(t, text.String())
}

func TestOnlyARequestThatDoesNotStreamGetsANonStreamingResponse(t *testing.T) {
	const messages = `"messages":[{"role":"user","content":"Hi"}]`
	const dashScopePath = "/api/v1/services/aigc/text-generation/generation"
	const contents = `{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}`
	for _, test := range []struct {
		input, path, body string
		header            []string
		isNonStreaming    bool
	}{
		{"sample:qwen-tool-calls", chatPath, `{` + messages + `}`, nil, true},
		{"sample:qwen-tool-calls", chatPath, `{"stream":true,` + messages + `}`, nil, false},
		{"sample:qwen-tool-calls", chatPath, `{}`, nil, false},
		{"sample:qwen-tool-calls", "/my/app", `{` + messages + `}`, nil, false},
		{"sample:broken-cut", chatPath, `{` + messages + `}`, nil, false},
		{recorded(t, `{`+messages+`}`, "unasked"), chatPath, `{` + messages + `}`, nil, false},
		{"sample:anthropic-tool-calls", "/v1/messages", `{"max_tokens":9,` + messages + `}`, nil, true},
		{"sample:ollama-text", "/api/chat", `{` + messages + `}`, nil, false},
		{"sample:gemini-tool-calls", "/v1beta/models/m:generateContent", contents, nil, true},
		{"sample:gemini-tool-calls", "/v1beta/models/m:streamGenerateContent?alt=sse", contents, nil, false},
		{"sample:dashscope-text", dashScopePath, `{"input":{` + messages + `}}`, nil, true},
		{"sample:dashscope-text", dashScopePath, `{"input":{` + messages + `}}`,
			[]string{"X-DashScope-SSE", "enable"}, false},
	} {
		response := ask(load(t, replay.NoFaults(), test.input), test.path, test.body, test.header...)
		isJSON := response.Header().Get("Content-Type") == "application/json"
		streams, err := inspect.ReadAll(response.Body, inspect.Options{})
		if err != nil || isJSON != test.isNonStreaming || (streams[0].Events == 1) != test.isNonStreaming {
			t.Errorf("%s for %s %s: got %v and %v", test.input, test.path, test.body, response.Header(), err)
		}
	}
}

func TestASideCallDoesNotTakeATurnsResponse(t *testing.T) {
	request := func(system, tools string, messages ...string) string {
		list := fmt.Sprintf(`{"role":"system","content":%q}`, system)
		for i, text := range messages {
			if i > 0 {
				list += `,{"role":"assistant","content":"Go on"}`
			}
			list += fmt.Sprintf(`,{"role":"user","content":%q}`, text)
		}
		return `{"stream":true,"tools":[` + tools + `],"messages":[` + list + `]}`
	}
	const tool = `{"type":"function","function":{"name":"read"}}`
	server := load(t, replay.NoFaults(), recorded(t,
		request("Monday", tool, "Hi"), "first try",
		request("Monday", tool, "Hi"), "second try",
		request("Give a title", "", "Hi"), "title",
		request("Give a summary", "", "Hi"), "summary",
		request("Monday", tool, "Hi", "took 3 ms"), "next turn"))
	server.Match = true
	for _, test := range []struct{ path, body, want string }{
		{chatPath, request("Give a summary", "", "Hi"), "summary"},
		{chatPath, request("Give a title", "", "Hi"), "title"},
		{"/v1/count", request("Tuesday", tool, "Hi"), "no recorded request"},
		{chatPath, request("Tuesday", tool, "Hi", "took 5 ms"), "next turn"},
		{chatPath, request("Monday", tool, "Hi", "took 3 ms", "took 3 ms"), "no recorded request"},
		{chatPath, request("Tuesday", tool, "Hi"), "first try"},
		{chatPath, request("Tuesday", tool, "Hi"), "second try"},
	} {
		got := ask(server, test.path, test.body).Body.String()
		if !strings.Contains(got, test.want) {
			t.Errorf("want %q for %s, got\n%s", test.want, test.body, got)
		}
	}
}

func TestACountOfTokensUsesUpNoResponse(t *testing.T) {
	server := load(t, replay.NoFaults(), "sample:anthropic-tool-calls", "sample:openai-text")
	count := ask(server, "/v1/messages/count_tokens", "{}").Body.String()
	next := ask(server, "/models/m", "{}").Body.String()
	if !strings.HasPrefix(count, "{") || next != streamtest.Sample(t, "anthropic-tool-calls") {
		t.Errorf("got %s, and then\n%s", count, next)
	}
}

// serveOne returns a server of one recorded exchange.
func serveOne(t *testing.T, faults replay.Faults, x *stream.Exchange, body string) *replay.Server {
	var text strings.Builder
	err := capture.Write(&text, &capture.Recording{Exchange: x, Reads: []capture.Read{{Data: []byte(body)}}})
	if err != nil {
		t.Fatal(err)
	}
	return load(t, faults, fileOf(t, text.String()))
}

func TestACountOfTokensThatWasRecordedIsServed(t *testing.T) {
	const path, want = "/v1/messages/count_tokens", `{"input_tokens":777}`
	x := &stream.Exchange{Method: "POST", URL: "http://localhost" + path, Status: http.StatusOK}
	if got := ask(serveOne(t, replay.NoFaults(), x, want), path, "{}").Body.String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestARefusalIsServedWithNoFaultAndNoMaskedHeader(t *testing.T) {
	const want = "data: {\"error\":{\"message\":\"Slow down\"}}\n\n"
	header := stream.Header{"set-cookie": "REDACTED", "retry-after": "3"}
	faults := replay.NoFaults()
	faults.EndAfter = 0
	x := &stream.Exchange{Method: "POST", Status: http.StatusTooManyRequests, Header: header}
	got := ask(serveOne(t, faults, x, want), chatPath, "{}")
	if got.Body.String() != want || got.Header().Get("Retry-After") != "3" || got.Header().Get("Set-Cookie") != "" {
		t.Errorf("got %v and %q", got.Header(), got.Body)
	}
}

// Over a WebSocket a client sends only what is new, and in a replay over HTTP it sends its whole history.
func TestATurnIsKnownByTheCallThatItAnswers(t *testing.T) {
	const question = `{"role":"user","content":"Hi"}`
	call := func(id string) string { return `{"type":"function_call","name":"read","call_id":"` + id + `"}` }
	result := func(id string) string { return `{"type":"function_call_output","output":"","call_id":"` + id + `"}` }
	request := func(previous string, items ...string) string {
		return `{"stream":true,"previous_response_id":"` + previous + `","input":[` + strings.Join(items, ",") + `]}`
	}
	server := load(t, replay.NoFaults(), recorded(t,
		request("", question), "first", request("r1", result("a")), "second", request("r2", result("b")), "third"))
	server.Match = true
	for body, want := range map[string]string{
		request("", question, call("a"), result("a"), call("b"), result("b")): "third",
		request("", question, call("a"), result("a")):                         "second",
		request("", question):      "first",
		request("r3", result("c")): "no recorded request",
	} {
		got := ask(server, chatPath, body).Body.String()
		if !strings.Contains(got, want) {
			t.Errorf("want %q for %s, got\n%s", want, body, got)
		}
	}
}

func TestAWebSocketsResponseIsServedOverHTTP(t *testing.T) {
	want := streamtest.Sample(t, "responses-tool-calls")
	opening := &stream.Exchange{Method: "GET", Status: 101, RequestHeader: stream.Header{"upgrade": "websocket"}}
	x := *opening
	x.RequestBody = []byte(`{"type":"response.create","model":"m","input":[{"role":"user","content":"Hi"}]}`)
	warmUp := *opening
	warmUp.RequestBody = []byte(`{"type":"response.create","model":"m","input":[],"generate":false}`)
	warmUp.URL = "http://localhost/v1/responses"
	empty := []capture.Read{{Data: []byte(`{"type":"response.completed","response":{"id":"r","output":[]}}` + "\n")}}
	recording := &capture.Recording{Exchange: &x}
	for line := range strings.Lines(want) {
		message, isData := strings.CutPrefix(line, "data: ")
		if isData {
			recording.Reads = append(recording.Reads, capture.Read{Data: []byte(message)})
		}
	}
	var text strings.Builder
	err := capture.Write(&text,
		&capture.Recording{Exchange: opening}, &capture.Recording{Exchange: &warmUp, Reads: empty}, recording)
	if err != nil {
		t.Fatal(err)
	}

	server := load(t, replay.NoFaults(), fileOf(t, text.String()))
	refusal := httptest.NewRecorder()
	upgrade := httptest.NewRequest(http.MethodGet, "/v1/responses", nil)
	upgrade.Header.Set("Upgrade", "websocket")
	server.ServeHTTP(refusal, upgrade)
	response := ask(server, "/v1/responses", "{}")
	if refusal.Code != http.StatusUpgradeRequired || response.Code != http.StatusOK || response.Body.String() != want {
		t.Errorf("got %d, and then %d with\n%s", refusal.Code, response.Code, response.Body)
	}
}
