package inspect_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func events(payloads ...string) string {
	return "data: " + strings.Join(payloads, "\n\ndata: ") + "\n\n"
}

func chat(finish string, deltas ...string) string {
	sse := streamtest.Role("c")
	for _, delta := range deltas {
		sse += streamtest.Chunk("c", delta, "")
	}
	return sse + streamtest.Chunk("c", "", finish) + streamtest.Done
}

// chatWithMembers returns a chat stream in which each chunk's choice has one set of fields besides its delta.
func chatWithMembers(fields ...string) string {
	input := streamtest.Role("c")
	for _, each := range fields {
		input += events(`{"id":"c","choices":[{"index":0,"delta":{"content":"ha"},` + each + `}]}`)
	}
	return input + streamtest.Stop("c")
}

// An oddStream is an input, with what [said] and [faults] must give for it.
type oddStream struct{ input, said, faults string }

func checkOddStreams(t *testing.T, tests map[string]oddStream) {
	t.Helper()
	for name, test := range tests {
		s := readtest.One(t, test.input)
		if streamtest.Said(s) != test.said || streamtest.Faults(s) != test.faults {
			t.Errorf("%s: got %s; %s\nwant %s; %s", name, streamtest.Said(s), streamtest.Faults(s), test.said, test.faults)
		}
	}
}

func TestOddFramingAndEndings(t *testing.T) {
	role := streamtest.Role("c")
	hi := streamtest.Text("c", "Hi")
	stop := streamtest.Stop("c")
	tests := map[string]oddStream{
		"no known dialect": {"event: tick\ndata: 1\n\ndata: {\"n\":2}\n\n", "", "dialect-unknown@2"},
		"an error is the only finding": {
			role + hi + "event: error\ndata: overloaded\n\n",
			`text "Hi", incomplete`,
			"stream-error@6",
		},
		"a cut in an event is one":    {role + hi + hi[:70], `text "Hi", incomplete`, "stream-cut@5"},
		"a lost event hides no other": {hi[:70] + "\n\n" + hi + stop, `text "Hi", stop, incomplete`, "json-invalid@1"},
		"all on one line": {
			strings.ReplaceAll(role+hi+stop, "\n", ""),
			`text "Hi", stop`,
			"sse-events-glued@1",
		},
		"line ends written out": {
			strings.ReplaceAll(role+hi+stop, "\n", `\n`),
			`text "Hi", stop`,
			"sse-events-glued@1",
		},
		"legal data over two lines": {
			role + strings.Replace(hi, `"choices":[`, "\"choices\":[\ndata: ", 1) + stop,
			`text "Hi", stop`,
			"",
		},
		"a misspelled field": {role + "D" + hi[1:] + stop, `text "Hi", stop`, "sse-prefix-missing@3"},
		"a paste wrapped in a string": {
			"See:\n" + role + strings.Replace(hi, "chunk", "ch\nunk", 1) + stop,
			`text "Hi", stop`,
			"",
		},
		"curl says who hung up": {
			role + hi + hi[:70] + "curl: (18) transfer closed\n",
			`text "Hi", incomplete`,
			"stream-cut@5",
		},
		"null as a string": {
			role + streamtest.Chunk("c", `"content":"Hi"`, "null") + stop,
			`text "Hi", stop`,
			"finish-empty@3",
		},
	}
	checkOddStreams(t, tests)
}

func TestOddLogs(t *testing.T) {
	role := streamtest.Role("c")
	hi := streamtest.Text("c", "Hi")
	stop := streamtest.Stop("c")
	asRecords := formtest.Logged(`{"ts":%q,"chunk":%s}`, formtest.Plain)
	tests := map[string]oddStream{
		"an error in a record": {
			asRecords(formtest.EachPayload(role+hi+events(`{"error":{"message":"no"}}`), "\n", formtest.Plain)),
			`text "Hi", incomplete`,
			"stream-error@3",
		},
		"a log's own data": {
			formtest.Logged("INFO %[2]s", formtest.Plain)(role + `user data: {"name":"x"}` + "\n" + hi + stop),
			`text "Hi", stop`,
			"",
		},
		"a log line in a clean stream": {
			role + `WARN retry {"attempt":2}` + "\n" + hi + stop,
			`text "Hi", stop`,
			"sse-unknown-field@3",
		},
		"a cut line of a request": {
			formtest.Logged("rid=1 %[2]s", formtest.Plain)(role + hi[len(hi)-60:] + stop),
			"stop, incomplete",
			"capture-line-unread@3",
		},
		"a cut line of no request": {
			"rid=1 " + role + "INFO " + hi[len(hi)-60:] + formtest.Logged("rid=1 %[2]s", formtest.Plain)(stop),
			"stop, incomplete",
			"capture-line-unread@3",
		},
	}
	checkOddStreams(t, tests)
}

func TestProvidersAreNamedByTheirSigns(t *testing.T) {
	tests := []struct{ input, want string }{
		{streamtest.Sample(t, "qwen-tool-calls"), "qwen"},
		{streamtest.Sample(t, "kimi-tool-calls"), "kimi"},
		{streamtest.Sample(t, "openai-text"), "openai"},
		{streamtest.Sample(t, "llmeu-text"), "llmeu"},
		{streamtest.Sample(t, "qwen-reasoning"), ""}, // a model's name does not say who serves it
		{": OPENROUTER PROCESSING\n\n" + streamtest.Sample(t, "openai-text"), "openrouter"},
		{"> POST /v1 HTTP/2\n> Host: api.x.ai\n>\n< HTTP/2 200\n<\n" + streamtest.Chat("c"), "xai"},
	}
	for _, test := range tests {
		if got := readtest.One(t, test.input).Provider; got != test.want {
			t.Errorf("%s is %q, not %q", excerpt.Quote(test.input), got, test.want)
		}
	}
}

func TestEveryInputEndsInAStatus(t *testing.T) {
	tests := map[string]struct {
		input string
		want  stream.Status
	}{
		"whole": {streamtest.Chat("c", "a"), stream.StatusComplete},
		"cut":   {streamtest.Role("c"), stream.StatusIncomplete},
		"an event lost": {
			streamtest.Role("c") + "data: {\"id\n\n" + streamtest.Stop("c"),
			stream.StatusIncomplete,
		},
		"an error":              {streamtest.Role("c") + events(`{"error":{"message":"no"}}`), stream.StatusFailed},
		"an aborted generation": {chat("error", `"content":"a"`), stream.StatusFailed},
		"a refusal": {
			"HTTP/1.1 400 Bad Request\n\n{\"error\":{\"message\":\"no\"}}\n",
			stream.StatusRefused,
		},
		"an unknown dialect":     {events(`{"event":"message"}`, `{"event":"error"}`), stream.StatusUnknown},
		"a response in progress": {`{"object":"response","status":"in_progress","output":[]}`, stream.StatusUnknown},
	}
	for name, test := range tests {
		s := readtest.One(t, test.input)
		if s.Status != test.want || s.Complete != (test.want == stream.StatusComplete) {
			t.Errorf("%s: the status is %s and Complete is %t, want %s", name, s.Status, s.Complete, test.want)
		}
		needsCause := test.want != stream.StatusComplete && test.want != stream.StatusUnknown
		if needsCause != (s.Cause.Line > 0) {
			t.Errorf("%s: the cause is %+v", name, s.Cause)
		}
	}
}
