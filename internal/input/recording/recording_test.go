package recording_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestFurtherLayoutsOfARecording(t *testing.T) {
	const request = `{"model":"m","messages":[{"role":"user","content":"Count"}]}`
	const sent = `{"method":"POST","url":{"raw":"http://localhost/v1/chat/completions"}}`
	chunks := Counting()["chat"]
	sse := streamtest.Chat("c", "one", " two three")
	yaml := "request:\n  model: m\n  messages:\n  - {role: user, content: Count}\nresponse:\n  chunks:\n"
	for _, chunk := range chunks {
		choices := payload.JSON(chunk).Value().Get("choices").Raw()
		yaml += "  - object: chat.completion.chunk\n    choices: " + string(choices) + "\n"
	}
	for name, input := range map[string]string{
		"saved examples": `{"item":[{"request":` + sent + `,"response":[{"code":200,"body":` + Quote(sse) + `}]}]}`,
		"timed pieces": `{"request":` + sent + `,"response":{"status":200,"body":[[0.1,` + Quote(sse[:50]) + `],[0.2,` +
			Quote(sse[50:]) + `]]}}`,
		"a trace":       `{"input":` + request + `,"output":[` + strings.Join(chunks, ",") + `]}`,
		"parsed chunks": yaml,
	} {
		s := readtest.One(t, input)
		if !s.Complete || !IsWholeCount(s) {
			t.Errorf("%s: got %s; %s", name, streamtest.Said(s), streamtest.Faults(s))
		}
	}
}

func TestADamagedRecordInACaptureIsNamed(t *testing.T) {
	data := func(text string) string { return `{"at_ms":5,"data":` + Quote(text) + "}\n" }
	start := `{"ssescope_capture":1,"method":"POST","url":"` + ChatURL + `"}` + "\n" + `{"at_ms":4,"status":200}` + "\n"
	s := readtest.One(t, start+data(streamtest.Role("c"))+`{"at_ms":5,"data":7x}`+"\n"+data(streamtest.Stop("c")))
	if s.Complete || streamtest.Faults(s) != "capture-line-unread@4" {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestARecordersOwnDoing(t *testing.T) {
	const sent = `"request":{"method":"POST","path":"/v1/chat/completions","headers":{},"body":` + ChatRequest + "}"
	const streamed = `"status":200,"headers":{"content-type":"text/event-stream"}`
	sse := streamtest.Chat("c", "舟山")

	s := readtest.One(t, "{"+sent+`,"response":{`+streamed+`,"body":`+WholeChat+"}}")
	if s.Evidence.Has(stream.HasWireJSON) {
		t.Error("a reply that the recorder rebuilt is taken for the server's")
	}

	events := EachPayload(sse, ",", func(p string) string { return `{"event":"message","data":` + p + "}" })
	s = readtest.One(t, "{"+sent+`,"response":{`+streamed+`,"body":`+WholeChat+`,"sse_events":[`+events+"]}}")
	if s.NonStreaming || s.Choices[0].Content.String() != "舟山" {
		t.Errorf("the events beside a rebuilt reply give %s", streamtest.Said(s))
	}

	login := `{"timestamp":"now","request":{"method":"GET","path":"/userinfo","headers":{}},` +
		`"response":{"status":401,"headers":{},"body":{"error":{"message":"Sign in"}}}}` + "\n"
	readtest.One(t, login+`{"timestamp":"now",`+sent+`,"response":{`+streamed+`,"body":`+Quote(sse)+"}}")

	var latin1 strings.Builder
	for _, c := range []byte(sse) {
		latin1.WriteRune(rune(c))
	}
	mitmproxy := strings.Replace(HAR(`"text":`+Quote(latin1.String())), `"creator":{}`, `"creator":{"name":"mitmproxy"}`, 1)
	if s = readtest.One(t, mitmproxy); streamtest.Said(s) != `text "舟山", stop` {
		t.Errorf("mitmproxy's HAR gives %s", streamtest.Said(s))
	}
}

func TestWhenARecordedRequestStarted(t *testing.T) {
	want := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for _, fields := range []string{
		`"startedDateTime":"2026-03-01T12:00:00+02:00"`,
		`"timestamp":"2026-03-01T10:00:01.5Z","duration_ms":1500`,
	} {
		s := readtest.One(t, "{"+fields+`,"request":{"body":`+ChatRequest+`},"response":{"body":`+WholeChat+"}}")
		if !s.Exchange.Started.Equal(want) {
			t.Errorf("%s gives %v", fields, s.Exchange.Started)
		}
	}
}

func TestARecordersChangesAreNotBlamedOnOthers(t *testing.T) {
	record := func(request, response string) string {
		return `{"request":{"url":"` + ChatURL + `","body":` + request + `},"response":{` + response + "}}"
	}
	sse := streamtest.Chat("c", "a")
	for _, request := range []string{"[REDACTED]", ChatRequest[:40]} {
		s := readtest.One(t, record(Quote(request), `"status":200,"body":`+Quote(sse)))
		if len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted == "" {
			t.Errorf("%s is kept as the request", request)
		}
		s = readtest.One(t, record(Quote(request), `"status":400,"body":null,"error":"bad JSON"`))
		if string(s.Exchange.RequestBody) != request || s.Error.Message != "bad JSON" {
			t.Errorf("when it is refused, %s gives %s and %v", request, s.Exchange.RequestBody, s.Error)
		}
	}

	const asJSON = `"headers":{"content-type":"application/json"},`
	for fields, isRebuilt := range map[string]bool{"": true, asJSON: false, asJSON + `"streamed":true,`: true} {
		s := readtest.One(t, record(ChatRequest, fields+`"status":200,"body":`+WholeChat))
		if s.Evidence.Has(stream.HasWireJSON) == isRebuilt {
			t.Errorf("with %s, rebuilt is not %v", fields, isRebuilt)
		}
	}

	s := readtest.One(t, record(ChatRequest, `"status":200,"truncated":true,"body":`+Quote(streamtest.Role("c"))))
	if streamtest.Faults(s) != "capture-ends-early@1" {
		t.Errorf("a truncated body gives %s", streamtest.Faults(s))
	}
}

func TestYAMLAliasesExpandOnlySoFar(t *testing.T) {
	laughs := "interactions:\n- &a0 {request: {}}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("- &a%d {request: [*a%d, *a%[2]d, *a%[2]d], response: {headers: {x: *a%[2]d}}}\n", i+1, i)
	}
	_, err := inspect.ReadAll(strings.NewReader(laughs), inspect.Options{})
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func inHex(text string) string { return hex.EncodeToString([]byte(text)) }

// listOf writes a JSON list of the pieces of a text, each in a form.
func listOf(text string, size int, form func(piece string) string) string {
	var elements []string
	for piece := range slices.Chunk([]byte(text), size) {
		elements = append(elements, form(string(piece)))
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func packed(t *testing.T, contentEncoding, text string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser = zlib.NewWriter(&out)
	if contentEncoding == "br" {
		w = brotli.NewWriter(&out)
	}
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// The layouts follow those of the libraries that they are named for. Their contents are written.
func TestRecordingsAreReadByTheirShape(t *testing.T) {
	sse := streamtest.Chat("c", "It's", " six")
	singleQuoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	quotedBase64 := func(piece string) string { return Quote(inBase64(piece)) }
	asTimedPiece := func(piece string) string { return `{"t_us":5,"b64":` + quotedBase64(piece) + "}" }
	asTyped := func(chunk string) string { return `{"__type__":"Chunk","__data__":` + chunk + "}" }
	asEvent := func(chunk string) string { return Quote("id: 1\ndata: " + chunk) }
	quotedLines := EachLine(sse, func(_ int, line string) string { return Quote(line) + "," })
	fill := strings.NewReplacer(
		"$URL", Quote(ChatURL),
		"$KEY", Quote("Bearer "+Key),
		"$REQUEST_TEXT", Quote(ChatRequest),
		"$REQUEST_YAML", singleQuoted(ChatRequest),
		"$REQUEST_BASE64", quotedBase64(ChatRequest),
		"$REQUEST", ChatRequest,
		"$SSE_BASE64", quotedBase64(sse),
		"$SSE_BR", quotedBase64(packed(t, "br", sse)),
		"$SSE", Quote(sse),
		"$WHOLE_YAML", singleQuoted(WholeChat),
		"$WHOLE", WholeChat,
		"$READS", listOf(sse, 50, Quote),
		"$LINES", "["+strings.TrimSuffix(quotedLines, ",")+"]",
		"$EVENTS", "["+EachPayload(sse, ",", asEvent)+`,"data: [DONE]"]`,
		"$GZIP_HEX", listOf(Gzipped(sse), 20, func(piece string) string { return Quote(inHex(piece)) }),
		"$POLLY", Quote(listOf(Gzipped(sse), 20, quotedBase64)),
		"$B64_PIECES", listOf(sse, 50, asTimedPiece),
		"$BUFFER", listOf(sse, 1, func(piece string) string { return fmt.Sprint(piece[0]) }),
		"$OBJECTS", "["+EachPayload(sse, ",", Plain)+"]",
		"$TYPED", "["+EachPayload(sse, ",", asTyped)+"]",
	).Replace

	for name, layout := range map[string]string{
		"Azure's test proxy": `{"Entries":[{"RequestUri":$URL,"RequestMethod":"POST","RequestHeaders":{"api-key":$KEY},
			"RequestBody":$REQUEST,"StatusCode":200,"ResponseHeaders":{},"ResponseBody":$READS}],"Variables":{}}`,
		"Betamax": `{"http_interactions":[{"request":{"uri":$URL,"body":{"encoding":"utf-8","string":$REQUEST_TEXT}},
			"response":{"status":{"code":200},"body":{"encoding":null,"string":"","base64_string":$SSE_BASE64}}}]}`,
		"ExVCR": `[{"request":{"body":"","request_body":$REQUEST_TEXT,"method":"post","url":$URL},
			"response":{"binary":false,"body":$SSE,"status_code":200,"type":"ok"}}]`,
		"Google's replays": `{"interactions":[{"request":{"url":$URL,"body_segments":[$REQUEST]},
			"response":{"status_code":200,"body_segments":$OBJECTS}}]}`,
		"Hoverfly": `{"data":{"pairs":[{"request":{"path":[{"matcher":"exact","value":$URL}],
			"body":[{"matcher":"json","value":$REQUEST_TEXT}]},
			"response":{"status":200,"body":$SSE_BASE64,"encodedBody":true}}]}}`,
		"llama-stack": `{"test_id":"t","request":{"method":"POST","url":$URL,"body":$REQUEST,"model":"m"},
			"response":{"body":$TYPED,"is_streaming":true}}`,
		"MockServer": `[{"httpRequest":{"path":$URL,"body":{"type":"JSON","json":$REQUEST}},
			"httpResponse":{"statusCode":200,"body":{"type":"BINARY","base64Bytes":$SSE_BASE64}}}]`,
		"nock": `[{"scope":"https://llm.example:443","method":"POST","path":"/v1/chat/completions","body":$REQUEST,
			"status":200,"response":$GZIP_HEX,"rawHeaders":["Content-Encoding","gzip"],
			"reqheaders":{"authorization":$KEY}}]`,
		"Polly.js": `{"log":{"entries":[{"request":{"url":$URL,"bodySize":9,"postData":{"text":$REQUEST_TEXT}},
			"response":{"status":200,"statusText":"OK","bodySize":9,"content":{"encoding":"base64","text":$POLLY}}}]}}`,
		"ReqLLM": `{"request":{"url":$URL,"body":{"b64":$REQUEST_BASE64}},"response":{"status":200,"body":null},
			"chunks":$B64_PIECES}`,
		"WireMock": `{"mappings":[{"request":{"urlPath":$URL,"bodyPatterns":[{"equalToJson":$REQUEST_TEXT}]},
			"response":{"status":200,"body":$SSE}}]}`,
		"a list of events": `{"request":$REQUEST,"response":$EVENTS}`,
		"a Buffer": `{"req":{"url":$URL,"body":$REQUEST},
			"res":{"status":200,"body":{"type":"Buffer","data":$BUFFER}}}`,
		"a list of lines":  `{"timestamp":1,"recordings":[{"request":{"body":$REQUEST},"response":{"chunks":$LINES}}]}`,
		"no HTTP":          `{"request":$REQUEST,"response":$OBJECTS}`,
		"a record of both": `{"level":"info","request":$REQUEST,"response":$WHOLE}`,
		"brotli": `{"request":{"url":$URL,"body":$REQUEST},
			"response":{"status":200,"headers":[["content-encoding","br"]],"body":$SSE_BR}}`,
		"a header that outlived its coding": `{"request":{"url":$URL,"body":$REQUEST},
			"response":{"status":200,"headers":{"content-encoding":"br"},"body":$SSE}}`,

		"httpmock": "when:\n  path: $URL\n  body: $REQUEST_YAML\nthen:\n  status: 200\n  body: $WHOLE_YAML\n---\n",
		"LangChain": "requests:\n- body: $REQUEST_YAML\n  uri: $URL\n" +
			"responses:\n- body:\n    string: !!binary $SSE_BASE64\n",
		"PHP-VCR": "\n-\n  request:\n    url: $URL\n    body: $REQUEST_YAML\n" +
			"  response:\n    status: {code: '200'}\n    body: $SSE\n",
		"pydantic-ai": "interactions:\n- request:\n    parsed_body:\n      model: m\n      stream: true\n" +
			"      messages:\n      - {role: user, content: It's late}\n" +
			"    uri: $URL\n  response:\n    parsed_body: $WHOLE\n",
		"vcrpy with httpx": "interactions:\n- request:\n    body: $REQUEST_YAML\n" +
			"    headers:\n      authorization: [$KEY]\n" +
			"    uri: $URL\n  response:\n    content: $SSE\n    status_code: 200\nversion: 1\n",
		"an alias": "shared:\n  body: &b $SSE\nrecords:\n" +
			"- request: {uri: $URL, body: $REQUEST_YAML}\n  response: {body: *b}\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := readtest.One(t, fill(layout))
			if streamtest.Said(s) != `text "It's six", stop` || streamtest.Faults(s) != "" {
				t.Errorf("got %s %s", streamtest.Said(s), streamtest.Faults(s))
			}
			x := s.Exchange
			if !payload.Equal(x.RequestBody, payload.JSON(ChatRequest)) || x.RequestLine == 0 {
				t.Errorf("the request, on line %d, is %s", x.RequestLine, x.RequestBody)
			}
			if strings.Contains(layout, "$KEY") && !redact.SecretsOf(x).In([]byte(Key)) {
				t.Error("the key is not known as a credential")
			}
		})
	}
}

func TestABodyStoredAsLatin1GetsItsBytesBack(t *testing.T) {
	var stored strings.Builder
	for _, c := range []byte(streamtest.Chat("c", "舟山")) {
		stored.WriteRune(rune(c))
	}
	body := `{"encoding":"ISO-8859-1","string":` + Quote(stored.String()) + "}"
	s := readtest.One(t, `{"request":{"uri":"/"},"response":{"body":`+body+"}}")
	if streamtest.Said(s) != `text "舟山", stop` {
		t.Errorf("got %s", streamtest.Said(s))
	}
}

func exchange(method, url, request string, status int, mediaType, body string) string {
	return fmt.Sprintf(`{"request":{"method":%q,"url":%q,"body":%s},`+
		`"response":{"status":%d,"headers":{"content-type":%q},"body":%s}}`+"\n",
		method, url, Quote(request), status, mediaType, Quote(body))
}

func TestOtherTrafficIsNoReply(t *testing.T) {
	const json, gemini = "application/json", "https://llm.example/v1beta/"
	reply := exchange("POST", ChatURL, ChatRequest, 200, json, WholeChat)
	for name, other := range map[string]string{
		"an embedding": exchange("POST", gemini+"models/e:embedContent", "{}", 200, json,
			`{"embedding":{"values":[0.1]},"usageMetadata":{"promptTokenCount":2}}`),
		"a refused embedding": exchange("POST", "/v1/embeddings", `{"model":"e","input":"x"}`, 400, json,
			`{"error":{"message":"too long"}}`),
		"a cache": exchange("POST", gemini+"cachedContents", `{"contents":[]}`, 200, json,
			`{"name":"cachedContents/1","usageMetadata":{"totalTokenCount":9}}`),
		"a count of tokens": exchange("POST", "/v1/messages/count_tokens", `{"model":"m","messages":[]}`, 200, json,
			`{"input_tokens":9}`),
		"a list":     exchange("GET", ChatURL, "", 200, json, `{"object":"list","data":[`+WholeChat+`]}`),
		"a receipt":  exchange("DELETE", ChatURL+"/c", "", 200, json, `{"object":"chat.completion.deleted","id":"c"}`),
		"a redirect": exchange("POST", ChatURL, ChatRequest, 307, "", ""),
		"a survey":   exchange("POST", "/forms/1/responses", `{"answer":3}`, 200, json, `{"saved":true}`),
		"an MCP server": exchange("POST", "/mcp", `{"jsonrpc":"2.0","id":1}`, 200, "text/event-stream",
			`data: {"jsonrpc":"2.0","id":1,"result":{}}`+"\n\n"),
	} {
		if streams := readtest.All(t, other+reply); len(streams) != 1 {
			t.Errorf("%s gives %s", name, readtest.Everything(streams, nil))
		}
	}
}

func TestEveryRequestToAModelGivesAStream(t *testing.T) {
	const page = "<html><title>Sign in</title></html>"
	captured := `{"ssescope_capture":1,"method":"POST","url":"` + ChatURL + `","body":` + Quote(ChatRequest) + "}\n"
	written := "POST /v1/chat/completions HTTP/1.1\nHost: llm.example\n\n" + ChatRequest + "\n\n"
	for name, test := range map[string]struct {
		input, finding string
		requestLine    int
	}{
		"refused":       {exchange("POST", ChatURL, ChatRequest, 401, "", "Unauthorized"), "401: Unauthorized", 1},
		"a web page":    {exchange("POST", ChatURL, ChatRequest, 200, "text/html", page), `the title "Sign in"`, 1},
		"other JSON":    {exchange("POST", ChatURL, ChatRequest, 200, "", `{"ok":true}`), `begins "{\"ok\":true}"`, 1},
		"no body":       {exchange("POST", ChatURL, ChatRequest, 200, "", ""), "holds no body", 1},
		"no response":   {"\n" + captured, "before any event", 2},
		"a written one": {written + "HTTP/1.1 200 OK\nContent-Type: text/html\n\n" + page, `the title "Sign in"`, 4},
		"curl gave up":  {written + "curl: (28) Operation timed out\n", "timed out", 4},
		"an unknown coding": {
			captured + `{"at_ms":1,"status":200,"headers":{"content-encoding":"compress"}}` + "\n" +
				`{"at_ms":2,"base64":"H50="}` + "\n" + `{"at_ms":3,"end":"closed"}`,
			`unknown content coding "compress"`, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := readtest.One(t, test.input)
			if s.Complete || len(s.Findings) != 1 || !strings.Contains(s.Findings[0].Message, test.finding) {
				t.Errorf("got %s", readtest.Everything([]*stream.Stream{s}, nil))
			}
			if x := s.Exchange; string(x.RequestBody) != ChatRequest || x.RequestLine != test.requestLine {
				t.Errorf("the request, on line %d, is %s", x.RequestLine, x.RequestBody)
			}
		})
	}
}

func TestARequestAloneIsAStreamWithNoEvents(t *testing.T) {
	for _, input := range []string{
		Indented(ChatRequest),
		`{"custom_id":"1","method":"POST","url":"/v1/chat/completions","body":` + ChatRequest + "}",
	} {
		s := readtest.One(t, "\n"+input)
		hasNoReply := s.Status == stream.StatusUnknown && s.Events == 0
		if !hasNoReply || s.Dialect != "openai-chat" || s.Exchange.RequestLine != 2 {
			t.Errorf("got %s, %d events, %s, line %d", s.Status, s.Events, s.Dialect, s.Exchange.RequestLine)
		}
		if !payload.Equal(s.Exchange.RequestBody, payload.JSON(ChatRequest)) {
			t.Errorf("the request is %s", s.Exchange.RequestBody)
		}
	}
	if s := readtest.One(t, ChatRequest+"\n"+streamtest.Chat("c", "a")); s.Events == 0 {
		t.Error("a request in a log is a stream of its own")
	}
	_, err := inspect.ReadAll(strings.NewReader(ChatRequest+"\n<Buffer 64 61 74 61>\n"), inspect.Options{})
	if err == nil {
		t.Error("a request passes though its reply cannot be read")
	}
}

func TestACaptureIsReadInAnyCoding(t *testing.T) {
	sse := streamtest.Chat("c", "a", "b")
	asRecord := func(piece string) string { return `{"at_ms":2,"base64":"` + inBase64(piece) + "\"}\n" }
	for _, contentEncoding := range []string{"br", "deflate"} {
		for _, body := range []string{packed(t, contentEncoding, sse), sse} {
			input := `{"ssescope_capture":1}` + "\n" +
				`{"at_ms":1,"status":200,"headers":{"content-encoding":"` + contentEncoding + `"}}` + "\n" +
				EachRead(body, 7, asRecord)
			if s := readtest.One(t, input); streamtest.Said(s) != `text "ab", stop` {
				t.Errorf("%s gives %s", contentEncoding, streamtest.Said(s))
			}
		}
	}
}

func TestADamagedChecksumIsNoSuccess(t *testing.T) {
	archive := []byte(Gzipped(streamtest.Chat("c", "a")))
	archive[len(archive)-5]++
	s := readtest.One(t, exchange("POST", ChatURL, ChatRequest, 200, "", inBase64(string(archive))))
	if streamtest.Said(s) != `text "a", stop, incomplete` {
		t.Errorf("got %s %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestEventsOnOneLineAreNumbered(t *testing.T) {
	sse := streamtest.Role("c") + streamtest.Text("c", "a") + "data: {\"id\":\n\n" + streamtest.Stop("c")
	s := readtest.One(t, exchange("POST", ChatURL, ChatRequest, 200, "", sse))
	if len(s.Findings) != 1 || s.Findings[0].Event != 3 {
		t.Errorf("got %s", readtest.Everything([]*stream.Stream{s}, nil))
	}
}

func TestADamagedCassetteIsNamed(t *testing.T) {
	input := "when:\n\tpath: /v1/chat/completions\nthen:\n\tstatus: 200\n\tbody: '" + WholeChat + "'\n"
	_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err == nil || !strings.Contains(err.Error(), "is not YAML") {
		t.Errorf("got %v", err)
	}
}

func TestARecordThatIsAnExchangeGivesItsFields(t *testing.T) {
	s := readtest.One(t, `{"level":"info","tenant":"north","request":`+ChatRequest+`,"response":`+WholeChat+"}")
	if s.Fields["tenant"] != "north" || len(s.Exchange.RequestBody) == 0 {
		t.Errorf("the fields are %v, and the request is %s", s.Fields, s.Exchange.RequestBody)
	}
}

func TestALabelIsNotTakenForYAML(t *testing.T) {
	sse := streamtest.Chat("c", "a")
	for _, input := range []string{
		"Response:\n" + sse,
		"Request:\n  url: " + ChatURL + "\nResponse:\n" + sse,
		"Request:\n  url: " + ChatURL + "\nResponse:\n" + Logged("  %[2]s", Plain)(sse),
		"Steps:\n- call it\n- read the output\nIt printed this.\n" + sse,
	} {
		if s := readtest.One(t, input); streamtest.Said(s) != `text "a", stop` {
			t.Errorf("got %s from\n%s", streamtest.Said(s), input)
		}
	}
}

// FuzzContainers holds that no container crashes the reader, and that its split into reads changes nothing.
func FuzzContainers(f *testing.F) {
	sse := streamtest.Chat("c", "a")
	f.Add(exchange("POST", ChatURL, ChatRequest, 200, "", inBase64(Gzipped(sse))))
	f.Add(`[{"path":"/","status":200,"rawHeaders":["a",[1]],"response":[{"event":"e","data":{}},[1,2]]}]`)
	f.Add("requests:\n- &r {uri: /, body: *r}\nresponses:\n- body: !!binary " + inBase64(sse) + "\n")
	f.Add("when:\n  path: /\nthen:\n  status: 200\n  body: |\n    " + WholeChat + "\n---\nwhen: 1\n")
	f.Fuzz(func(t *testing.T, input string) {
		if fast, slow := readtest.AtOnce(input), readtest.Slowly(input, 7); fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}
