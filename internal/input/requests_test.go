package input_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

var backticked = strings.ReplaceAll(ChatRequest, `"`, "`\"")

// pastedRequests are the ways in which people show a request. Those that begin with "curl" give its URL too.
var pastedRequests = map[string]string{
	"curl":             "curl -sN " + ChatURL + " -H 'Authorization: Bearer " + Key + "' -d " + SingleQuotedRequest,
	"curl, laid out":   "curl " + ChatURL + " \\\n  -H \"x-api-key: $KEY\" \\ \n  -d '" + strings.ReplaceAll(Indented(ChatRequest), "'", `'"'"'`) + "'",
	"curl at a prompt": "me@box:~$ curl --location --request POST '" + ChatURL + "' \\\n> --data-raw " + SingleQuotedRequest + " | tee out",
	"curl, URL last":   "curl -sNd " + Quote(ChatRequest) + " -m 9 --url " + ChatURL,
	"curl from Chrome": "curl '" + ChatURL + "' \\\n  --data-raw $'" + strings.ReplaceAll(ChatRequest, "'", `\'`) + "'",
	"curl in cmd":      "curl.exe -X POST " + ChatURL + " ^\n -d " + Quote(ChatRequest),
	"curl, heredoc":    "curl " + ChatURL + " --json @- <<'END'\n" + Indented(ChatRequest) + "\nEND",
	"curl in a fence":  "I ran:\n```sh\ncurl " + ChatURL + " -d " + SingleQuotedRequest + "\n```\nand got:",
	"curl, indented":   "    curl " + ChatURL + " \\\n      -d " + SingleQuotedRequest,

	"curl from Chrome for cmd": `curl ^"` + ChatURL + `^" ^` + "\n" + `  --data-raw ^"` +
		strings.NewReplacer(`"`, `^\^"`, "{", "^{", "}", "^}", "[", "^[", "]", "^]").Replace(ChatRequest) + `^"`,
	"curl at cmd's prompt": `C:\me>curl ` + ChatURL + ` -d "` + strings.ReplaceAll(ChatRequest, `"`, `""`) + `"`,
	"curl in PowerShell":   "PS C:\\> curl.exe " + ChatURL + " `\n>> -d \"" + backticked + `"`,
	"curl's twin in PowerShell": `Invoke-WebRequest -UseBasicParsing -Uri "` + ChatURL + "\" `\n-Method \"POST\" `\n" +
		"-Headers @{\n\"a\"=\"b\"\n} `\n-ContentType \"application/json\" `\n-Body \"" + backticked + `"`,
	"curl in zsh": "➜  app git:(main) ✗ curl " + ChatURL + " -d '" +
		strings.NewReplacer("'", `'\''`, "\n", "\nquote> ").Replace(Indented(ChatRequest)) + "'",
	"curl in a pod":         "kubectl exec llm -- /usr/bin/curl --url=" + ChatURL + " --data=" + SingleQuotedRequest,
	"curl, unknown option":  "curl --limit-rate 9k " + ChatURL + " -d " + SingleQuotedRequest,
	"curl with a variable":  "export BODY='" + Indented(ChatRequest) + "'\ncurl " + ChatURL + ` -d "$BODY"`,
	"curl with a file":      "cat > a.json <<'END'\n" + ChatRequest + "\nEND\ncurl " + ChatURL + " -d @a.json",
	"curl, substitution":    "curl " + ChatURL + " -d \"$(cat <<'END'\n" + Indented(ChatRequest) + "\nEND\n)\"",
	"curl as LiteLLM's log": "curl -X POST \\\n" + ChatURL + " \\\n-d '" + strings.Replace(PrintedRequest, `"It's late"`, `'It\'s late'`, 1) + "'",
	"curl in a log":         Logged("%s DEBUG %s", Plain)("curl " + ChatURL + " \\\n-d " + SingleQuotedRequest),

	"as Python's code":  "body = " + strings.Replace(Indented(ChatRequest), "true", "True", 1),
	"a quote left open": "$ curl localhost -d '" + Indented(ChatRequest) + "'",
	"bare":              Indented(ChatRequest),
	"in a fence":        "Request:\n```json\n" + Indented(ChatRequest) + "\n```\nResponse:",
	"behind a prefix":   "2026-03-01 10:00:00,001 DEBUG sending " + ChatRequest + " attempt=1",
	"laid out in a log": Logged("%s INFO %s", Plain)("body: " + Indented(ChatRequest)),
	"in logfmt":         "level=debug msg=request body=" + Quote(ChatRequest),
	"in a record":       `{"level":"debug","msg":"sending","request":{"url":"/v1/chat/completions","body":` + ChatRequest + "}}",
	"as a string":       `{"level":"debug","body":` + Quote(ChatRequest) + "}",
	"by openai-python":  "DEBUG:openai._base_client:Request options: {'method': 'post', 'url': '/chat/completions', 'files': None, 'json_data': " + PrintedRequest + "}",
	"by console.log":    "request " + asNode.print(ChatRequest),
	"as HTTP":           "POST /v1/chat/completions HTTP/1.1\nHost: llm.example\n\n" + ChatRequest + "\n",
}

func TestARequestGoesToTheReplyBelowIt(t *testing.T) {
	replies := map[string]struct {
		text   string
		status stream.Status
	}{
		"nothing":     {"", stream.StatusUnknown},
		"a stream":    {streamtest.Chat("c", "a"), stream.StatusComplete},
		"a head":      {"HTTP/1.1 100 Continue\r\n\r\n" + Head + streamtest.Chat("c", "a"), stream.StatusComplete},
		"one object":  {WholeChat, stream.StatusComplete},
		"an error":    {`{"error":{"message":"no"}}`, stream.StatusRefused},
		"plain words": {"BadRequestError: 400 no", stream.StatusRefused},
	}
	for name, request := range pastedRequests {
		for replyName, reply := range replies {
			t.Run(name+"/"+replyName, func(t *testing.T) {
				s := readtest.One(t, request+"\n"+reply.text)
				x := s.Exchange
				if s.Status != reply.status || !payload.Equal(x.RequestBody, payload.JSON(ChatRequest)) {
					t.Errorf("got %s, with the request %s", s.Status, x.RequestBody)
				}
				if strings.HasPrefix(name, "curl") && x.URL != ChatURL {
					t.Errorf("the URL is %q", x.URL)
				}
				if strings.Contains(fmt.Sprint(x.RequestHeader), Key) {
					t.Errorf("the key is kept in %v", x.RequestHeader)
				}
			})
		}
	}
}

func TestTheKeyOfACommandIsRemovedFromItsReply(t *testing.T) {
	s := readtest.One(t, pastedRequests["curl"]+"\n"+`{"error":{"message":"Wrong key: `+Key+`"}}`)
	if s.Error.Message != "Wrong key: REDACTED" {
		t.Errorf("got %q", s.Error.Message)
	}
}

func TestWhichReplyARequestBelongsTo(t *testing.T) {
	ask := func(model string) string {
		return strings.Replace(ChatRequest, `"m"`, Quote(model), 1) + "\n"
	}
	reply := func(id string) string { return streamtest.Chat(id, "a") }
	timed := Logged("%s INFO %s", Plain)
	keyed := func(id, text string) string {
		return Logged("%s INFO request_id="+id+" %s", Plain)(text)
	}
	for name, test := range map[string]struct{ input, want string }{
		"in turn":            {timed(ask("A") + reply("a") + ask("B") + reply("b")), "a:A b:B"},
		"only the first":     {ask("A") + reply("a") + reply("b"), "a:A b:"},
		"by their ids":       {keyed("1", ask("A")) + keyed("2", ask("B")+reply("b")) + keyed("1", reply("a")), "b:B a:A"},
		"one with no reply":  {ask("A") + ask("B") + reply("b"), ":A b:B"},
		"overlapping":        {timed(ask("A") + ask("B") + reply("a") + ask("C") + reply("b")), ":A :B :C a: b:"},
		"logged twice":       {"in " + ask("A") + "out " + ask("A") + reply("a"), "a:A"},
		"after its error":    {`{"error":{"message":"no"}}` + "\nfor this:\n" + ask("A"), ":A"},
		"after another's":    {`{"error":{"message":"no"}}` + "\n" + ask("A") + reply("a"), ": a:A"},
		"one that is cut":    {timed(ask("A")[:70] + "\n" + reply("a")), "a:"},
		"an inbox is none":   {timed(`{"messages":[{"role":"user","content":"hi"}]}` + "\n" + reply("a")), "a:"},
		"after all the rest": {reply("a") + ask("B"), "a: :B"},
	} {
		got := Pairs(readtest.All(t, test.input))
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARequestThatCannotBeReadIsNamed(t *testing.T) {
	for _, request := range []string{
		"INFO sending " + ChatRequest[:70],
		"curl " + ChatURL + ` -d '{"model":"m","messages":[...]}'`,
		"sending {'model': 'm', 'messages': [{'role': 'user', 'content': 'a'}, ...]}",
	} {
		s := readtest.One(t, request+"\n"+streamtest.Chat("c", "a"))
		if !s.Complete || len(s.Exchange.RequestBody) > 0 || !strings.Contains(s.Exchange.Omitted, "line 1") {
			t.Errorf("%s gives %s, and says %q", request, s.Status, s.Exchange.Omitted)
		}
		_, err := inspect.ReadAll(strings.NewReader(request), inspect.Options{})
		if err == nil || !strings.Contains(err.Error(), "line 1") {
			t.Errorf("%s alone gives %v", request, err)
		}
	}
}

func TestABareListOfMessagesIsARequest(t *testing.T) {
	const user, answer = `{"role":"user","content":"Go"}`, `{"role":"assistant","content":"Gone"}`
	const call = `{"role":"assistant","tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}]}`
	const item = `{"type":"function_call_output","call_id":"a","output":"ok"}`
	for name, test := range map[string]struct {
		input    string
		messages int
	}{
		"an array":           {Indented("[" + user + "," + answer + "," + answer + "]"), 3},
		"with no brackets":   {answer + ",\n" + answer + ",\n" + user, 3},
		"under its name":     {`"messages": [` + "\n" + user + ",\n" + answer + "\n]", 2},
		"calls with indexes": {"[" + call + "," + user + "]", 2},
		"printed":            {"[" + asDict.print(user) + ", " + asDict.print(answer) + "]", 2},
		"items":              {"[" + user + "," + item + "]", 2},
	} {
		request := inspect.Request(readtest.One(t, test.input))
		if request == nil || len(request.Messages) != test.messages {
			t.Errorf("%s gives %+v", name, request)
		}
	}
}

func TestAnErrorAsItIsPrinted(t *testing.T) {
	const known = "messages: text content blocks must be non-empty"
	const object = `{"error":{"message":"no"}}`
	for input, want := range map[string]string{
		"API Error: 400 " + object: "400 no",
		"  ⎿  API Error (529 " + object + ") · Retrying in 1 seconds…":                                    "529 no",
		"Traceback:\n  File \"a.py\"\nopenai.RateLimitError: Error code: 429 - " + asDict.print(object):   "429 no",
		"google.genai.errors.ClientError: 400 INVALID_ARGUMENT. " + asDict.print(object):                  "400 no",
		`POST "https://llm.example/v1/chat/completions": 401 Unauthorized ` + object:                      "401 no",
		`POST "https://llm.example/v1/chat/completions": 400 Bad Request {"message":"no","code":1}`:       "400 no",
		"litellm.BadRequestError: AnthropicException - b'" + object + "'":                                 "0 no",
		"BadRequestError: 400 no\n    at APIError.generate (error.mjs:41:20)":                             "400 no",
		"error, status code: 400, status: 400 Bad Request, message: no":                                   "400 no",
		"stream error: unexpected status 400 Bad Request: " + Indented(object):                            "400 no",
		"AI_APICallError: " + known + "\n    at run (a.js:1:1) {\n  statusCode: 400\n}":                   "0 " + known,
		"An error occurred (ValidationException) when calling Converse: " + known:                         "0 " + known,
		wrapped("Error: 400 "+known, 30, ""):                                                              "400 " + known,
		wrapped(`API Error: 400 {"error":{"message":"`+known+`"}}`, 40, ""):                               "400 " + known,
		`{"detail":"` + known + `"}`:                                                                      "0 " + known,
		`{"level":"error","ts":1,"msg":"call failed","err":{"status":400,"message":"400 ` + known + `"}}`: "0 " + known,
		"│ Error: 400 " + known[:22] + " │\n│ " + known[22:] + " │":                                       "400 " + known,
		strings.Repeat("INFO all is well\n", 20000) + "Error: 400 " + known:                               "400 " + known,
		known: "0 " + known,
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err != nil || len(streams) != 1 || !streams[0].Refused() {
			t.Errorf("%.300s\ngives %s", input, readtest.Everything(streams, err))
			continue
		}
		failure := streams[0].Error
		status, words, _ := strings.Cut(want, " ")
		squeeze := strings.NewReplacer(" ", "").Replace
		if fmt.Sprint(failure.Status) != status || !strings.Contains(squeeze(failure.Message), squeeze(words)) {
			t.Errorf("%s\ngives %d %s", input, failure.Status, failure.Message)
		}
	}
}

func TestARequestThatQuotesAnErrorIsNotRefused(t *testing.T) {
	request := strings.Replace(ChatRequest, "It's late", "Error: 400 at <Buffer 01> {Type:a ID:b}", 1)
	for _, input := range []string{request, "Body:\n" + Indented(request), "curl " + ChatURL + " -d '" + request + "'"} {
		if s := readtest.One(t, input); s.Status != stream.StatusUnknown {
			t.Errorf("%s gives %s", input, s.Status)
		}
	}
}

func TestAnAgentsDump(t *testing.T) {
	for _, failure := range []string{
		`"error":{"status_code":400,"message":"no"}`,
		`"error":"Error code: 400 - {'error': {'message': 'no'}}"`,
		`"response":{"status":400,"body":{"error":{"message":"no"}}}`,
	} {
		s := readtest.One(t, `{"timestamp":"now","request":{"url":"`+ChatURL+`","body":`+ChatRequest+`},`+failure+"}")
		if !s.Refused() || s.Error.Status != 400 || s.Error.Message != "no" || len(s.Exchange.RequestBody) == 0 {
			t.Errorf("%s gives %s %+v", failure, s.Status, s.Error)
		}
	}
}

func TestAChunkThatAnErrorQuotes(t *testing.T) {
	const usage = `{"id":"u","model":"m","usage":{"prompt_tokens":1,"completion_tokens":2,"total_tokens":3}}`
	s := readtest.One(t, "AI_TypeValidationError: Type validation failed: Value: "+usage+".\nError message: [{\"code\":1}]")
	if s.Dialect != "openai-chat" || s.Usage == nil {
		t.Errorf("got %s in %s", streamtest.Said(s), s.Dialect)
	}
	inBody := readtest.All(t, `{"error":{"message":`+Quote("could not parse "+usage[:len(usage)-1]+`,"choices":[]}`)+"}}")
	if len(inBody) != 2 || !inBody[0].Refused() || inBody[1].Usage == nil {
		t.Errorf("in an error's body it gives %s", readtest.Everything(inBody, nil))
	}
	_, err := inspect.ReadAll(strings.NewReader("INFO billed "+usage), inspect.Options{})
	if err == nil {
		t.Error("a log's own record is taken for a chunk")
	}
}

func TestARequestOutlivesTheBufferThatItWasReadIn(t *testing.T) {
	for name, request := range pastedRequests {
		input := request + "\n" + streamtest.Chat("c", strings.Repeat("a", 500))
		first := readtest.One(t, input)
		readtest.One(t, streamtest.Chat("d", strings.Repeat("b", 2000)))
		if !payload.Equal(first.Exchange.RequestBody, payload.JSON(ChatRequest)) {
			t.Errorf("%s: another input has changed it to %s", name, first.Exchange.RequestBody)
		}
		if slowly := readtest.Slowly(input, 1, 200); slowly != readtest.AtOnce(input) {
			t.Errorf("%s: in small reads it gives\n%s", name, slowly)
		}
	}
}

func TestARequestThatAPrinterShortenedIsNotChecked(t *testing.T) {
	s := readtest.One(t, "APICallError: no {\n  url: '"+ChatURL+"',\n  requestBodyValues: { model: 'm', messages: [ [Object] ] },\n"+
		"  statusCode: 400,\n  responseBody: '{\"error\":{\"message\":\"no\"}}'\n}")
	if !s.Refused() || len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted == "" {
		t.Errorf("got %s, with %s", s.Status, s.Exchange.RequestBody)
	}
}

func TestAnErrorAtTheEndOfALongLogKeepsItsLine(t *testing.T) {
	s := readtest.One(t, strings.Repeat("INFO all is well\n", 20000)+"Error: 400 messages: text content blocks must be non-empty")
	if s.Error.Line != 20001 {
		t.Errorf("it is on line %d", s.Error.Line)
	}
}
