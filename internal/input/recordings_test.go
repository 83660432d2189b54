package input_test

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

	"github.com/andybalholm/brotli"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const (
	chatURL     = "https://llm.example/v1/chat/completions"
	chatRequest = `{"model":"m","stream":true,"messages":[{"role":"user","content":"It's late"}]}`
	wholeChat   = `{"id":"c","object":"chat.completion","choices":[{"index":0,` +
		`"message":{"role":"assistant","content":"It's six"},"finish_reason":"stop"}]}`
)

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
	quotedBase64 := func(piece string) string { return quote(inBase64(piece)) }
	asTimedPiece := func(piece string) string { return `{"t_us":5,"b64":` + quotedBase64(piece) + "}" }
	asTyped := func(chunk string) string { return `{"__type__":"Chunk","__data__":` + chunk + "}" }
	asEvent := func(chunk string) string { return quote("id: 1\ndata: " + chunk) }
	quotedLines := eachLine(sse, func(_ int, line string) string { return quote(line) + "," })
	fill := strings.NewReplacer(
		"$URL", quote(chatURL),
		"$KEY", quote("Bearer "+key),
		"$REQUEST_TEXT", quote(chatRequest),
		"$REQUEST_YAML", singleQuoted(chatRequest),
		"$REQUEST_BASE64", quotedBase64(chatRequest),
		"$REQUEST", chatRequest,
		"$SSE_BASE64", quotedBase64(sse),
		"$SSE_BR", quotedBase64(packed(t, "br", sse)),
		"$SSE", quote(sse),
		"$WHOLE_YAML", singleQuoted(wholeChat),
		"$WHOLE", wholeChat,
		"$READS", listOf(sse, 50, quote),
		"$LINES", "["+strings.TrimSuffix(quotedLines, ",")+"]",
		"$EVENTS", "["+eachPayload(sse, ",", asEvent)+`,"data: [DONE]"]`,
		"$GZIP_HEX", listOf(gzipped(sse), 20, func(piece string) string { return quote(inHex(piece)) }),
		"$POLLY", quote(listOf(gzipped(sse), 20, quotedBase64)),
		"$B64_PIECES", listOf(sse, 50, asTimedPiece),
		"$BUFFER", listOf(sse, 1, func(piece string) string { return fmt.Sprint(piece[0]) }),
		"$OBJECTS", "["+eachPayload(sse, ",", plain)+"]",
		"$TYPED", "["+eachPayload(sse, ",", asTyped)+"]",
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
			s := readOne(t, fill(layout))
			if said(s) != `text "It's six", stop` || faults(s) != "" {
				t.Errorf("got %s %s", said(s), faults(s))
			}
			x := s.Exchange
			if !payload.Equal(x.RequestBody, payload.JSON(chatRequest)) || x.RequestLine == 0 {
				t.Errorf("the request, on line %d, is %s", x.RequestLine, x.RequestBody)
			}
			if strings.Contains(layout, "$KEY") && !redact.SecretsOf(x).In([]byte(key)) {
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
	body := `{"encoding":"ISO-8859-1","string":` + quote(stored.String()) + "}"
	s := readOne(t, `{"request":{"uri":"/"},"response":{"body":`+body+"}}")
	if said(s) != `text "舟山", stop` {
		t.Errorf("got %s", said(s))
	}
}

func exchange(method, url, request string, status int, mediaType, body string) string {
	return fmt.Sprintf(`{"request":{"method":%q,"url":%q,"body":%s},`+
		`"response":{"status":%d,"headers":{"content-type":%q},"body":%s}}`+"\n",
		method, url, quote(request), status, mediaType, quote(body))
}

func TestOtherTrafficIsNoReply(t *testing.T) {
	const json, gemini = "application/json", "https://llm.example/v1beta/"
	reply := exchange("POST", chatURL, chatRequest, 200, json, wholeChat)
	for name, other := range map[string]string{
		"an embedding": exchange("POST", gemini+"models/e:embedContent", "{}", 200, json,
			`{"embedding":{"values":[0.1]},"usageMetadata":{"promptTokenCount":2}}`),
		"a refused embedding": exchange("POST", "/v1/embeddings", `{"model":"e","input":"x"}`, 400, json,
			`{"error":{"message":"too long"}}`),
		"a cache": exchange("POST", gemini+"cachedContents", `{"contents":[]}`, 200, json,
			`{"name":"cachedContents/1","usageMetadata":{"totalTokenCount":9}}`),
		"a count of tokens": exchange("POST", "/v1/messages/count_tokens", `{"model":"m","messages":[]}`, 200, json,
			`{"input_tokens":9}`),
		"a list":     exchange("GET", chatURL, "", 200, json, `{"object":"list","data":[`+wholeChat+`]}`),
		"a receipt":  exchange("DELETE", chatURL+"/c", "", 200, json, `{"object":"chat.completion.deleted","id":"c"}`),
		"a redirect": exchange("POST", chatURL, chatRequest, 307, "", ""),
		"a survey":   exchange("POST", "/forms/1/responses", `{"answer":3}`, 200, json, `{"saved":true}`),
		"an MCP server": exchange("POST", "/mcp", `{"jsonrpc":"2.0","id":1}`, 200, "text/event-stream",
			`data: {"jsonrpc":"2.0","id":1,"result":{}}`+"\n\n"),
	} {
		if streams := read(t, other+reply); len(streams) != 1 {
			t.Errorf("%s gives %s", name, everything(streams, nil))
		}
	}
}

func TestEveryRequestToAModelGivesAStream(t *testing.T) {
	const page = "<html><title>Sign in</title></html>"
	captured := `{"ssescope_capture":1,"method":"POST","url":"` + chatURL + `","body":` + quote(chatRequest) + "}\n"
	written := "POST /v1/chat/completions HTTP/1.1\nHost: llm.example\n\n" + chatRequest + "\n\n"
	for name, test := range map[string]struct {
		input, finding string
		requestLine    int
	}{
		"refused":       {exchange("POST", chatURL, chatRequest, 401, "", "Unauthorized"), "401: Unauthorized", 1},
		"a web page":    {exchange("POST", chatURL, chatRequest, 200, "text/html", page), `the title "Sign in"`, 1},
		"other JSON":    {exchange("POST", chatURL, chatRequest, 200, "", `{"ok":true}`), `begins "{\"ok\":true}"`, 1},
		"no body":       {exchange("POST", chatURL, chatRequest, 200, "", ""), "holds no body", 1},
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
			s := readOne(t, test.input)
			if s.Complete || len(s.Findings) != 1 || !strings.Contains(s.Findings[0].Message, test.finding) {
				t.Errorf("got %s", everything([]*stream.Stream{s}, nil))
			}
			if x := s.Exchange; string(x.RequestBody) != chatRequest || x.RequestLine != test.requestLine {
				t.Errorf("the request, on line %d, is %s", x.RequestLine, x.RequestBody)
			}
		})
	}
}

func TestARequestAloneIsAStreamWithNoEvents(t *testing.T) {
	for _, input := range []string{
		indented(chatRequest),
		`{"custom_id":"1","method":"POST","url":"/v1/chat/completions","body":` + chatRequest + "}",
	} {
		s := readOne(t, "\n"+input)
		hasNoReply := s.Status == stream.StatusUnknown && s.Events == 0
		if !hasNoReply || s.Dialect != "openai-chat" || s.Exchange.RequestLine != 2 {
			t.Errorf("got %s, %d events, %s, line %d", s.Status, s.Events, s.Dialect, s.Exchange.RequestLine)
		}
		if !payload.Equal(s.Exchange.RequestBody, payload.JSON(chatRequest)) {
			t.Errorf("the request is %s", s.Exchange.RequestBody)
		}
	}
	if s := readOne(t, chatRequest+"\n"+streamtest.Chat("c", "a")); s.Events == 0 {
		t.Error("a request in a log is a stream of its own")
	}
	_, err := inspect.ReadAll(strings.NewReader(chatRequest+"\n<Buffer 64 61 74 61>\n"), inspect.Options{})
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
				eachRead(body, 7, asRecord)
			if s := readOne(t, input); said(s) != `text "ab", stop` {
				t.Errorf("%s gives %s", contentEncoding, said(s))
			}
		}
	}
}

func TestADamagedChecksumIsNoSuccess(t *testing.T) {
	archive := []byte(gzipped(streamtest.Chat("c", "a")))
	archive[len(archive)-5]++
	s := readOne(t, exchange("POST", chatURL, chatRequest, 200, "", inBase64(string(archive))))
	if said(s) != `text "a", stop, incomplete` {
		t.Errorf("got %s %s", said(s), faults(s))
	}
}

func TestEventsOnOneLineAreNumbered(t *testing.T) {
	sse := streamtest.Role("c") + streamtest.Text("c", "a") + "data: {\"id\":\n\n" + streamtest.Stop("c")
	s := readOne(t, exchange("POST", chatURL, chatRequest, 200, "", sse))
	if len(s.Findings) != 1 || s.Findings[0].Event != 3 {
		t.Errorf("got %s", everything([]*stream.Stream{s}, nil))
	}
}

func TestADamagedCassetteIsNamed(t *testing.T) {
	input := "when:\n\tpath: /v1/chat/completions\nthen:\n\tstatus: 200\n\tbody: '" + wholeChat + "'\n"
	_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err == nil || !strings.Contains(err.Error(), "is not YAML") {
		t.Errorf("got %v", err)
	}
}

func TestARecordThatIsAnExchangeGivesItsFields(t *testing.T) {
	s := readOne(t, `{"level":"info","tenant":"north","request":`+chatRequest+`,"response":`+wholeChat+"}")
	if s.Fields["tenant"] != "north" || len(s.Exchange.RequestBody) == 0 {
		t.Errorf("the fields are %v, and the request is %s", s.Fields, s.Exchange.RequestBody)
	}
}

func TestALabelIsNotTakenForYAML(t *testing.T) {
	sse := streamtest.Chat("c", "a")
	for _, input := range []string{
		"Response:\n" + sse,
		"Request:\n  url: " + chatURL + "\nResponse:\n" + sse,
		"Request:\n  url: " + chatURL + "\nResponse:\n" + logged("  %[2]s", plain)(sse),
		"Steps:\n- call it\n- read the output\nIt printed this.\n" + sse,
	} {
		if s := readOne(t, input); said(s) != `text "a", stop` {
			t.Errorf("got %s from\n%s", said(s), input)
		}
	}
}

// FuzzContainers holds that no container crashes the reader, and that its split into reads changes nothing.
func FuzzContainers(f *testing.F) {
	sse := streamtest.Chat("c", "a")
	f.Add(exchange("POST", chatURL, chatRequest, 200, "", inBase64(gzipped(sse))))
	f.Add(`[{"path":"/","status":200,"rawHeaders":["a",[1]],"response":[{"event":"e","data":{}},[1,2]]}]`)
	f.Add("requests:\n- &r {uri: /, body: *r}\nresponses:\n- body: !!binary " + inBase64(sse) + "\n")
	f.Add("when:\n  path: /\nthen:\n  status: 200\n  body: |\n    " + wholeChat + "\n---\nwhen: 1\n")
	f.Fuzz(func(t *testing.T, input string) {
		if fast, slow := readAtOnce(input), readSlowly(input, 7); fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}
