package input_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const (
	singleQuotedRequest = `'{"model":"m","stream":true,"messages":[{"role":"user","content":"It'\''s late"}]}'`
	printedRequest      = `{'model': 'm', 'stream': True, 'messages': [{'role': 'user', 'content': "It's late"}]}`
)

var backticked = strings.ReplaceAll(chatRequest, `"`, "`\"")

// pastedRequests are the ways in which people show a request. Those that begin with "curl" give its URL too.
var pastedRequests = map[string]string{
	"curl":             "curl -sN " + chatURL + " -H 'Authorization: Bearer " + key + "' -d " + singleQuotedRequest,
	"curl, laid out":   "curl " + chatURL + " \\\n  -H \"x-api-key: $KEY\" \\ \n  -d '" + strings.ReplaceAll(indented(chatRequest), "'", `'"'"'`) + "'",
	"curl at a prompt": "me@box:~$ curl --location --request POST '" + chatURL + "' \\\n> --data-raw " + singleQuotedRequest + " | tee out",
	"curl, URL last":   "curl -sNd " + quote(chatRequest) + " -m 9 --url " + chatURL,
	"curl from Chrome": "curl '" + chatURL + "' \\\n  --data-raw $'" + strings.ReplaceAll(chatRequest, "'", `\'`) + "'",
	"curl in cmd":      "curl.exe -X POST " + chatURL + " ^\n -d " + quote(chatRequest),
	"curl, heredoc":    "curl " + chatURL + " --json @- <<'END'\n" + indented(chatRequest) + "\nEND",
	"curl in a fence":  "I ran:\n```sh\ncurl " + chatURL + " -d " + singleQuotedRequest + "\n```\nand got:",
	"curl, indented":   "    curl " + chatURL + " \\\n      -d " + singleQuotedRequest,

	"curl from Chrome for cmd": `curl ^"` + chatURL + `^" ^` + "\n" + `  --data-raw ^"` +
		strings.NewReplacer(`"`, `^\^"`, "{", "^{", "}", "^}", "[", "^[", "]", "^]").Replace(chatRequest) + `^"`,
	"curl at cmd's prompt": `C:\me>curl ` + chatURL + ` -d "` + strings.ReplaceAll(chatRequest, `"`, `""`) + `"`,
	"curl in PowerShell":   "PS C:\\> curl.exe " + chatURL + " `\n>> -d \"" + backticked + `"`,
	"curl's twin in PowerShell": `Invoke-WebRequest -UseBasicParsing -Uri "` + chatURL + "\" `\n-Method \"POST\" `\n" +
		"-Headers @{\n\"a\"=\"b\"\n} `\n-ContentType \"application/json\" `\n-Body \"" + backticked + `"`,
	"curl in zsh": "➜  app git:(main) ✗ curl " + chatURL + " -d '" +
		strings.NewReplacer("'", `'\''`, "\n", "\nquote> ").Replace(indented(chatRequest)) + "'",
	"curl in a pod":         "kubectl exec llm -- /usr/bin/curl --url=" + chatURL + " --data=" + singleQuotedRequest,
	"curl, unknown option":  "curl --limit-rate 9k " + chatURL + " -d " + singleQuotedRequest,
	"curl with a variable":  "export BODY='" + indented(chatRequest) + "'\ncurl " + chatURL + ` -d "$BODY"`,
	"curl with a file":      "cat > a.json <<'END'\n" + chatRequest + "\nEND\ncurl " + chatURL + " -d @a.json",
	"curl, substitution":    "curl " + chatURL + " -d \"$(cat <<'END'\n" + indented(chatRequest) + "\nEND\n)\"",
	"curl as LiteLLM's log": "curl -X POST \\\n" + chatURL + " \\\n-d '" + strings.Replace(printedRequest, `"It's late"`, `'It\'s late'`, 1) + "'",
	"curl in a log":         logged("%s DEBUG %s", plain)("curl " + chatURL + " \\\n-d " + singleQuotedRequest),

	"as Python's code":  "body = " + strings.Replace(indented(chatRequest), "true", "True", 1),
	"a quote left open": "$ curl localhost -d '" + indented(chatRequest) + "'",
	"bare":              indented(chatRequest),
	"in a fence":        "Request:\n```json\n" + indented(chatRequest) + "\n```\nResponse:",
	"behind a prefix":   "2026-03-01 10:00:00,001 DEBUG sending " + chatRequest + " attempt=1",
	"laid out in a log": logged("%s INFO %s", plain)("body: " + indented(chatRequest)),
	"in logfmt":         "level=debug msg=request body=" + quote(chatRequest),
	"in a record":       `{"level":"debug","msg":"sending","request":{"url":"/v1/chat/completions","body":` + chatRequest + "}}",
	"as a string":       `{"level":"debug","body":` + quote(chatRequest) + "}",
	"by openai-python":  "DEBUG:openai._base_client:Request options: {'method': 'post', 'url': '/chat/completions', 'files': None, 'json_data': " + printedRequest + "}",
	"by console.log":    "request " + asNode.print(chatRequest),
	"as HTTP":           "POST /v1/chat/completions HTTP/1.1\nHost: llm.example\n\n" + chatRequest + "\n",
}

func TestARequestGoesToTheReplyBelowIt(t *testing.T) {
	replies := map[string]struct {
		text   string
		status stream.Status
	}{
		"nothing":     {"", stream.StatusUnknown},
		"a stream":    {streamtest.Chat("c", "a"), stream.StatusComplete},
		"a head":      {"HTTP/1.1 100 Continue\r\n\r\n" + head + streamtest.Chat("c", "a"), stream.StatusComplete},
		"one object":  {wholeChat, stream.StatusComplete},
		"an error":    {`{"error":{"message":"no"}}`, stream.StatusRefused},
		"plain words": {"BadRequestError: 400 no", stream.StatusRefused},
	}
	for name, request := range pastedRequests {
		for replyName, reply := range replies {
			t.Run(name+"/"+replyName, func(t *testing.T) {
				s := readOne(t, request+"\n"+reply.text)
				x := s.Exchange
				if s.Status != reply.status || !payload.Equal(x.RequestBody, payload.JSON(chatRequest)) {
					t.Errorf("got %s, with the request %s", s.Status, x.RequestBody)
				}
				if strings.HasPrefix(name, "curl") && x.URL != chatURL {
					t.Errorf("the URL is %q", x.URL)
				}
				if strings.Contains(fmt.Sprint(x.RequestHeader), key) {
					t.Errorf("the key is kept in %v", x.RequestHeader)
				}
			})
		}
	}
}

func TestNothingInACommandIsEvaluated(t *testing.T) {
	const body = `{"model":"$MODEL","messages":[{"role":"user","content":"$(id) $((1+1)) ~ * ` + "`id`" + `"}]}`
	s := readOne(t, "curl $BASE/v1/chat/completions -d "+quote(body))
	if string(s.Exchange.RequestBody) != body {
		t.Errorf("got %s", s.Exchange.RequestBody)
	}
}

func TestTheKeyOfACommandIsRemovedFromItsReply(t *testing.T) {
	s := readOne(t, pastedRequests["curl"]+"\n"+`{"error":{"message":"Wrong key: `+key+`"}}`)
	if s.Error.Message != "Wrong key: REDACTED" {
		t.Errorf("got %q", s.Error.Message)
	}
}

// pairs lists each stream's id with the model that its request names.
func pairs(streams []*stream.Stream) string {
	var list []string
	for _, s := range streams {
		list = append(list, s.ID+":"+payload.JSON(s.Exchange.RequestBody).Value().Get("model").Str())
	}
	return strings.Join(list, " ")
}

func TestWhichReplyARequestBelongsTo(t *testing.T) {
	ask := func(model string) string { return strings.Replace(chatRequest, `"m"`, quote(model), 1) + "\n" }
	reply := func(id string) string { return streamtest.Chat(id, "a") }
	timed := logged("%s INFO %s", plain)
	keyed := func(id, text string) string { return logged("%s INFO request_id="+id+" %s", plain)(text) }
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
		got := pairs(read(t, test.input))
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARequestThatCannotBeReadIsNamed(t *testing.T) {
	for _, request := range []string{
		"INFO sending " + chatRequest[:70],
		"curl " + chatURL + ` -d '{"model":"m","messages":[...]}'`,
		"sending {'model': 'm', 'messages': [{'role': 'user', 'content': 'a'}, ...]}",
	} {
		s := readOne(t, request+"\n"+streamtest.Chat("c", "a"))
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
		"an array":           {indented("[" + user + "," + answer + "," + answer + "]"), 3},
		"with no brackets":   {answer + ",\n" + answer + ",\n" + user, 3},
		"under its name":     {`"messages": [` + "\n" + user + ",\n" + answer + "\n]", 2},
		"calls with indexes": {"[" + call + "," + user + "]", 2},
		"printed":            {"[" + asDict.print(user) + ", " + asDict.print(answer) + "]", 2},
		"items":              {"[" + user + "," + item + "]", 2},
	} {
		request := inspect.Request(readOne(t, test.input))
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
		"stream error: unexpected status 400 Bad Request: " + indented(object):                            "400 no",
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
			t.Errorf("%.300s\ngives %s", input, everything(streams, err))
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

func TestOtherWordsAreNoRefusal(t *testing.T) {
	for _, input := range []string{
		"ValueError: expected 400 rows",
		"INFO 127.0.0.1 \"GET / HTTP/1.1\" 404 Not Found",
		strings.Repeat("INFO all is well\n", 300) + "HTTPError: 404 Client Error",
		`{"name":"a test","kind":1,"seed":2,"expect":"Error: 400 messages: text content blocks must be non-empty"}`,
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if _, isEmpty := errors.AsType[*inspect.NoStreamError](err); !isEmpty {
			t.Errorf("%.80s gives %s", input, everything(streams, err))
		}
	}
}

func TestARequestThatQuotesAnErrorIsNotRefused(t *testing.T) {
	request := strings.Replace(chatRequest, "It's late", "Error: 400 at <Buffer 01> {Type:a ID:b}", 1)
	for _, input := range []string{request, "Body:\n" + indented(request), "curl " + chatURL + " -d '" + request + "'"} {
		if s := readOne(t, input); s.Status != stream.StatusUnknown {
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
		s := readOne(t, `{"timestamp":"now","request":{"url":"`+chatURL+`","body":`+chatRequest+`},`+failure+"}")
		if !s.Refused() || s.Error.Status != 400 || s.Error.Message != "no" || len(s.Exchange.RequestBody) == 0 {
			t.Errorf("%s gives %s %+v", failure, s.Status, s.Error)
		}
	}
}

func TestAChunkThatAnErrorQuotes(t *testing.T) {
	const usage = `{"id":"u","model":"m","usage":{"prompt_tokens":1,"completion_tokens":2,"total_tokens":3}}`
	s := readOne(t, "AI_TypeValidationError: Type validation failed: Value: "+usage+".\nError message: [{\"code\":1}]")
	if s.Dialect != "openai-chat" || s.Usage == nil {
		t.Errorf("got %s in %s", said(s), s.Dialect)
	}
	inBody := read(t, `{"error":{"message":`+quote("could not parse "+usage[:len(usage)-1]+`,"choices":[]}`)+"}}")
	if len(inBody) != 2 || !inBody[0].Refused() || inBody[1].Usage == nil {
		t.Errorf("in an error's body it gives %s", everything(inBody, nil))
	}
	_, err := inspect.ReadAll(strings.NewReader("INFO billed "+usage), inspect.Options{})
	if err == nil {
		t.Error("a log's own record is taken for a chunk")
	}
}

func TestARequestOutlivesTheBufferThatItWasReadIn(t *testing.T) {
	for name, request := range pastedRequests {
		input := request + "\n" + streamtest.Chat("c", strings.Repeat("a", 500))
		first := readOne(t, input)
		readOne(t, streamtest.Chat("d", strings.Repeat("b", 2000)))
		if !payload.Equal(first.Exchange.RequestBody, payload.JSON(chatRequest)) {
			t.Errorf("%s: another input has changed it to %s", name, first.Exchange.RequestBody)
		}
		if slowly := readSlowly(input, 1, 200); slowly != readAtOnce(input) {
			t.Errorf("%s: in small reads it gives\n%s", name, slowly)
		}
	}
}

func TestNothingIsEscapedInAShellsSingleQuotes(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"user","content":"Say \"hi\"\n"}]}`
	for input, want := range map[string]string{
		"echo '" + body + "' | http POST " + chatURL:                                                   body,
		"sent '" + strings.ReplaceAll(body, `\`, `\\`) + "'":                                           body, // Python's repr of a string
		"curl " + chatURL + " -d '" + strings.NewReplacer(`\"`, `\\\"`, `"`, `\"`).Replace(body) + "'": body,
		"curl " + chatURL + " -d '" + strings.Replace(body, "Say", "2 ^", 1) + "'":                     strings.Replace(body, "Say", "2 ^", 1),
	} {
		if got := string(readOne(t, input).Exchange.RequestBody); got != want {
			t.Errorf("%s\ngives %s", input, got)
		}
	}
}

func TestARequestThatAPrinterShortenedIsNotChecked(t *testing.T) {
	s := readOne(t, "APICallError: no {\n  url: '"+chatURL+"',\n  requestBodyValues: { model: 'm', messages: [ [Object] ] },\n"+
		"  statusCode: 400,\n  responseBody: '{\"error\":{\"message\":\"no\"}}'\n}")
	if !s.Refused() || len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted == "" {
		t.Errorf("got %s, with %s", s.Status, s.Exchange.RequestBody)
	}
}

func TestAnErrorAtTheEndOfALongLogKeepsItsLine(t *testing.T) {
	s := readOne(t, strings.Repeat("INFO all is well\n", 20000)+"Error: 400 messages: text content blocks must be non-empty")
	if s.Error.Line != 20001 {
		t.Errorf("it is on line %d", s.Error.Line)
	}
}
