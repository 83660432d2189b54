package redact_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/timed"
)

const (
	shapeless = "Zq0123456789abcdefABCDEF"
	shaped    = "sk-proj-test1234567890abcdefGHIJ"
)

// withKeys puts credentials where a text has SHAPELESS and SHAPED.
var withKeys = strings.NewReplacer("SHAPELESS", shapeless, "SHAPED", shaped).Replace

var withMasks = strings.NewReplacer("SHAPELESS", redact.Mask, "SHAPED", redact.Mask).Replace

func TestARequestsBodyLosesItsCredentials(t *testing.T) {
	for _, body := range []string{
		`{"api_key":"SHAPELESS","max_tokens":9}`,
		`{"extra":{"apiKey":"SHAPELESS"},"metadata":{"note":"use SHAPED"}}`,
		`{"tools":[{"type":"mcp","authorization":"SHAPELESS"}]}`,
		`{"tools":[{"type":"mcp","headers":{"X-Tenant-Pass":"SHAPELESS","Accept":"text/plain"}}]}`,
		`{"input":[{"type":"additional_tools","tools":[{"type":"mcp","authorization":"SHAPELESS"}]}]}`,
		`{"mcp_servers":[{"authorization_token":"SHAPELESS"}]}`,
		`{"mcp_servers":[{"url":"https://mcp.example/?apiKey=SHAPELESS&a=1"}]}`,
		`{"mcp_servers":[{"url":"https://mcp.example/s/SHAPELESS/mcp"}]}`,
		`{"callback":"https://SHAPELESS@example.com/"}`,
		`{"data_sources":[{"parameters":{"authentication":{"type":"api_key","key":"SHAPELESS"}}}]}`,
		`{"env":{"GITHUB_TOKEN":"SHAPELESS"},"api_keys":["SHAPELESS"]}`,
		`{"messages":[{"content":[{"image_url":{"url":"https://files.example/a.png?sig=SHAPELESS"}}]}]}`,
		`{"mcp_servers":[{"url":"https://mcp.example/?vk=SHAPELESS"}]}`,
		`{"mcp_servers":[{"args":["--api-key","SHAPELESS"],"env":{"GITHUB_PAT":"SHAPELESS"}}]}`,
		`{"variables":[{"name":"API_KEY","value":"SHAPELESS"}]}`,
		`{"domain_secrets":[{"domain":"a.example","name":"A","value":"SHAPELESS"}]}`,
		`{"connection_string":"Server=x;Password=SHAPELESS;"}`,
		`{"apiKeyConfig":{"apiKeyString":"SHAPELESS"}}`,
		`{"extra":"{\"api_key\":\"SHAPELESS\"}"}`,
		`{"token":"SHAPELESS","user":"SHAPELESS"}`,
		`{"limits":{"SHAPED":9}}`,
		`{"x":1,,"headers":{"x-gw-vk":"SHAPELESS"}}`,
		"{\"x\":1,,\"api_key\":\n  \"SHAPELESS\"}",
		`auth[api_key]=SHAPELESS&auth%5Bpassword%5D=SHAPELESS`,
		"--b\nContent-Disposition: form-data; name=\"api_key\"\n\nSHAPELESS\n--b--\n",
		`{"x":1,,"api_key":"SHAPELESS"}`,
		`{'api_key': 'SHAPELESS', 'note': 'SHAPED'}`,
		`{"model":"m","password":"SHAPELESS`,
		`grant_type=authorization_code&code=SHAPELESS&code_verifier=SHAPELESS&client_id=app`,
		`client_id=app&code=SHAPELESS`,
		`device_code=SHAPELESS`,
		`{"grant_type":"authorization_code","code":"SHAPELESS"}`,
		"--b\r\nContent-Disposition: form-data; name=\"code\"\r\n\r\nSHAPELESS\r\n--b--\r\n",
		`{"metadata":{"input":"use SHAPED"},"extra":{"content":{"api_key":"SHAPELESS"}}}`,
		`grant_type=x&client_secret=SHAPELESS&scope=y`,
		"--b\r\nContent-Disposition: form-data; name=\"api_key\"\r\n\r\nSHAPELESS\r\n--b--\r\n",
	} {
		var s redact.Secrets
		if got := string(s.Body([]byte(withKeys(body)), "", dialect.Protocols)); got != withMasks(body) {
			t.Errorf("got  %s\nfrom %s", got, body)
		}
		if strings.Contains(body, "SHAPELESS") && strings.Contains(s.Text("bad "+shapeless), shapeless) {
			t.Errorf("an error could repeat the key of %s", body)
		}
	}
}

func TestWhatOnlyResemblesACredentialIsKept(t *testing.T) {
	for _, body := range []string{
		`{"metadata":{"issue_key":"PROJ-1234","link":"https://jira.example/?key=PROJ-1234"},"eos_token":"<|im_end|>"}`,
		`{"metadata":{"assertion":"The sky is blue on a clear day","oauth":"google-oauth2"}}`,
		`{"thread_token":"PROJ-1234","valid_token":"PROJ-1234","whatsapp_key":"PROJ-1234"}`,
		`{"model":"m","prompt":"Hi","options":{},"format":{"properties":{"secret":{"enum":["SHAPELESS"]}}}}`,
		`{"model":"m","input":"Hi","tools":[{"type":"function",` +
			`"parameters":{"$defs":{"a":{"const":{"password":"Example123"}}}}}]}`,
		`{"prompt_cache_key":"SHAPELESS","max_tokens":9,"model":"hf_model_name_or_path_of_a_model"}`,
		`{"messages":[{"role":"user","content":"is SHAPED a key? password = hunter2hunter2"}]}`,
		`{"messages":[{"content":[{"type":"tool_use","input":{"password":"x","url":"https://a/?token=SHAPELESS"}}]}]}`,
		`{"messages":[{"content":[{"type":"thinking","signature":"SHAPELESS"}]}]}`,
		`{"messages":[{"role":"user"}],"tools":[{"type":"function","function":{"parameters":{"default":"SHAPED"}}}]}`,
		`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://a/SHAPELESS/b"}}]}]}`,
		`{"messages":[{"role":"tool","tool_call_id":"c","content":{"next_page_token":"SHAPELESS"}}]}`,
		`language=go&code=main`,
		`{"code":"SHAPELESS"}`,
		`{"wrapped":{"messages":[{"role":"user","content":"is SHAPED a key?"}]}}`,
		`{"model":"m","input":"Hi","text":{"format":{"type":"json_schema",` +
			`"schema":{"examples":[{"api_key":"example"}]}}}}`,
	} {
		var s redact.Secrets
		body = withKeys(body)
		if got := string(s.Body([]byte(body), "", dialect.Protocols)); got != body || len(s) > 0 {
			t.Errorf("got  %s\nfrom %s", got, body)
		}
	}
}

func TestACompressedBodyIsDecoded(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprintf(w, `{"api_key":%q}`, shapeless)
	w.Close()
	if got := new(redact.Secrets).Body(packed.Bytes(), "", dialect.Protocols); string(got) != `{"api_key":"REDACTED"}` {
		t.Errorf("got %q", got)
	}
}

func TestHeaders(t *testing.T) {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+shapeless))
	for _, test := range []struct {
		name, value, want string
		altersAnswers     bool
	}{
		{"Authorization", "Bearer " + shapeless, "REDACTED", true},
		{"Authorization", basic, "REDACTED", true},
		{"X-Goog-Api-Key", shapeless, "REDACTED", true},
		{"X-Gw-Config", `{"api_key":"` + shapeless + `"}`, `{"api_key":"REDACTED"}`, true},
		{"X-Gw-List", `[{"url":"https://a.example","api_key":"` + shapeless + `"}]`,
			`[{"url":"https://a.example","api_key":"REDACTED"}]`, true},
		{"X-Gw-Next", "url=https://a.example; vk=" + shapeless, "REDACTED", false},
		{"X-Gw-Url", "https://a.example Token " + shapeless, "REDACTED", false},
		{"X-Gw-Config", `{"vk":"` + shapeless + `"}`, `{"vk":"REDACTED"}`, false},
		{"X-Gw-Turn", `{"turn_id":"` + shapeless + `"}`, `{"turn_id":"` + shapeless + `"}`, false},
		{"User-Agent", "Bot/120.0.6099.71 (+https://a.example)", "Bot/120.0.6099.71 (+https://a.example)", false},
		{"", "HTTP_STATUS/200", "HTTP_STATUS/200", false},
		{"X-Gw-Next", "https://a.example/v1", "https://a.example/v1", false},
		{"X-Opencode-Session", shapeless, shapeless, false},
		{"X-Session-Affinity", shapeless, shapeless, false},
		{"X-Claude-Code-Session-Id", shapeless, shapeless, false},
		{"X-Gw-Vk", shapeless, "REDACTED", false},
		{"X-Order-Key", shapeless, "REDACTED", false},
		{"Cookie", "a=1; b=" + shapeless, "REDACTED", false},
		{"X-Request-Id", shapeless, shapeless, false},
		{"Idempotency-Key", shapeless, shapeless, false},
		{"Anthropic-Beta", "interleaved-thinking-2025-05-14", "interleaved-thinking-2025-05-14", false},
		{"X-Ratelimit-Remaining-Tokens", "100", "100", false},
	} {
		var s redact.Secrets
		got := s.Field(test.name, test.value)
		if got != test.want || s.In([]byte(shapeless)) != test.altersAnswers {
			t.Errorf("%s: got %q, and answers are altered: %v", test.name, got, s.In([]byte(shapeless)))
		}
	}
}

func TestADummyKeyAltersNothing(t *testing.T) {
	var s redact.Secrets
	s.Field("Authorization", "Bearer anything")
	s.Field("Authorization", "Bearer 12345678")
	const text = `anything "created":1712345678`
	if got := s.Text(text); got != text {
		t.Errorf("got %s", got)
	}
}

func TestURL(t *testing.T) {
	var s redact.Secrets
	got := s.URL("https://me:first-secret7@host/v1?alt=sse&key=second%2Dsecret7&vk=" + shapeless)
	if got != "https://REDACTED@host/v1?alt=sse&key=REDACTED&vk=REDACTED" {
		t.Errorf("got %s", got)
	}
	if answer := s.Known("first-secret7 second-secret7 " + shapeless); answer != "REDACTED REDACTED "+shapeless {
		t.Errorf("got %s", answer)
	}
}

func TestAPathLosesItsKeysAndKeepsItsIDs(t *testing.T) {
	for address, want := range map[string]string{
		"https://host/SHAPELESS/v1/chat/completions": "https://host/REDACTED/v1/chat/completions",
		"https://host/v1/responses/resp_SHAPELESS":   "https://host/v1/responses/resp_SHAPELESS",
		"https://host/model/SHAPELESS/converse":      "https://host/model/SHAPELESS/converse",
		"/tmp/SHAPELESS/reply.sse":                   "/tmp/SHAPELESS/reply.sse",
	} {
		got := new(redact.Secrets).URL(withKeys(address))
		if got != withKeys(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAKeyOfTheBodyLeavesTheURLAndTheHeader(t *testing.T) {
	var s redact.Secrets
	x := &stream.Exchange{
		RequestHeader: s.Header(map[string][]string{"X-Request-Id": {"short-key7"}}),
		URL:           s.URL("https://host/short-key7/v1"),
		RequestBody:   s.Body([]byte(`{"api_key":"short-key7"}`), "", dialect.Protocols),
	}
	s.Attach(x)
	if x.URL != "https://host/REDACTED/v1" || x.RequestHeader["x-request-id"] != redact.Mask {
		t.Errorf("got %s and %v", x.URL, x.RequestHeader)
	}
}

func TestAWeakKeyLeavesErrorsAndAltersNoAnswer(t *testing.T) {
	var s redact.Secrets
	s.Field("Authorization", "Bearer sk-1234")
	s.Body([]byte(`{"metadata":{"account_key":"ACME-2024"}}`), "", dialect.Protocols)
	const text = "sk-1234 ACME-2024"
	if s.Text(text) != "REDACTED REDACTED" || s.Known(text) != text {
		t.Errorf("an error has %q, and an answer %q", s.Text(text), s.Known(text))
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`the line "x sk-proj-0123…"`:                `the line "x REDACTED"`,
		"Incorrect key: sk-proj-0123456789abcdef.":  "Incorrect key: REDACTED.",
		`{"api-key": "0123456789"} and a task-list`: `{"api-key": "REDACTED"} and a task-list`,
		"got Bearer " + shapeless:                   "got REDACTED",
		"to postgres://app:pw@db/keys":              "to postgres://REDACTED@db/keys",
		"to redis://:p/w?x@db:6379/0":               "to redis://REDACTED@db:6379/0",
		"to amqp://app:hunter…":                     "to amqp://REDACTED",
		"dial app:pw@tcp(db:3306)/keys":             "dial REDACTED@tcp(db:3306)/keys",
		"host=db password=hunter port=5":            "host=db password=REDACTED port=5",
		"GET https://a.example/?api_key=abc failed": "GET https://a.example/?api_key=REDACTED failed",
		"see http://[::1]:80/a@b, http://a:80/@b":   "see http://[::1]:80/a@b, http://a:80/@b",
		"Server=db;Uid=sa;Pwd=hunter;Port=1":        "Server=db;Uid=sa;Pwd=REDACTED;Port=1",
		"jdbc:oracle:thin:app/pw@db:1521":           "jdbc:oracle:thin:REDACTED@db:1521",
		"failed: curl -s -u me:hunter http://a":     "failed: curl -s -u REDACTED http://a",
		"curl --user 'a-key:' http://a":             "curl --user 'REDACTED' http://a",
		"curl -u a:b x && curl -u c:d y":            "curl -u REDACTED x && curl -u REDACTED y",
		"curl -u a:b --proxy-user c:d":              "curl -u REDACTED --proxy-user REDACTED",
		"mysql -pone a; mysql -ptwo b":              "mysql -pREDACTED a; mysql -pREDACTED b",
		"mysql -uroot -phunter keys":                "mysql -uroot -pREDACTED keys",
		"mysql -p keys; PWD is /home; sort -u a:b":  "mysql -p keys; PWD is /home; sort -u a:b",
		"wrong password: try again":                 "wrong password: try again",
		"eos_token=<|im_end|> issue_key: PROJ-1234": "eos_token=<|im_end|> issue_key: PROJ-1234",
	} {
		if got := redact.Secrets(nil).Text(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAKeyIsFoundByTheWordsAroundIt(t *testing.T) {
	for _, text := range []string{
		"Incorrect API key provided: SHAPELESS.",
		"the api key SHAPELESS is not valid",
		"exit 1: run --api-key SHAPELESS",
		"Authorization: Token SHAPELESS",
		"<password>SHAPELESS</password>",
		"[(b'x-api-key', b'SHAPELESS')]",
		"-----BEGIN RSA PRIVATE KEY-----SHAPELESS-----END RSA PRIVATE KEY-----",
		"Invalid API key. The request id is req_" + shapeless,
		"token limit exceeded: " + shapeless,
	} {
		if got := redact.Secrets(nil).Text(withKeys(text)); got != withMasks(text) {
			t.Errorf("got %s from %s", got, text)
		}
	}
	if got := redact.Secrets(nil).Text("the api key " + shapeless + ".tail+1= is bad"); strings.Contains(got, "tail") {
		t.Errorf("got %s", got)
	}
	if got := redact.Secrets(nil).Text("next=https%3A%2F%2Fme%3Apw%40a"); got != "next=https%3A%2F%2FREDACTED%40a" {
		t.Errorf("got %s", got)
	}
}

func TestAnExchangePrintsNoKey(t *testing.T) {
	x := exchange(200, "")
	encoded, err := json.Marshal(x)
	text := fmt.Sprintf("%s %v %+v %#v", encoded, x, x, x)
	if err != nil || len(redact.SecretsOf(x)) == 0 || strings.Contains(text, shapeless) {
		t.Errorf("got %v and %s", err, text)
	}
}

func TestVendorFieldsLoseTheirCredentials(t *testing.T) {
	const members = `{"params":{"api_key":"SHAPELESS"},"debug":"sent SHAPED","tier":"default","input":"SHAPED",` +
		`"headers":{"x-gw-vk":"SHAPELESS","x-request-id":"req_0123456789abcdef"}}`
	got := payload.MembersOf(payload.JSON(withKeys(members)).Value())
	redact.Secrets(nil).Fields(got, nil)
	if string(got.JSON()) != withMasks(members) {
		t.Errorf("got %s", got.JSON())
	}
}

func TestAPartLosesOnlyTheKeysOfItsVendorFields(t *testing.T) {
	const call = `{"functionCall":{"name":"f","args":{"password":"` + shaped + `"}},"debug":"SHAPED"}`
	got := redact.Secrets(nil).Object(payload.JSON(withKeys(call)), dialect.Protocols.Named("gemini"))
	if string(got) != withMasks(call) {
		t.Errorf("got %s", got)
	}
}

func TestAVendorsFieldIsJudgedByItsPlaceAndNotItsName(t *testing.T) {
	fields := dialect.Protocols.Named("openai-chat")
	value := payload.JSON(withKeys(`["SHAPED"]`))
	for path, isContent := range map[string]bool{
		"choices[].delta.annotations": true, "citations": true,
		"choices[].annotations": false, "choices[].delta.input": false, "choices[].data": false,
	} {
		name := path[strings.LastIndexByte(path, '.')+1:]
		if got := redact.Secrets(nil).VendorField(name, path, value, fields); bytes.Equal(got, value) != isContent {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestAResponseLosesOnlyTheKeysOfItsVendorFields(t *testing.T) {
	const response = `{"object":"response","output":[{"type":"message","debug":"SHAPED",` +
		`"content":[{"type":"output_text","text":"` + shaped + `"}]}]}`
	got := redact.Secrets(nil).Response(payload.JSON(withKeys(response)), dialect.Protocols.Named("openai-responses"))
	if string(got) != withMasks(response) {
		t.Errorf("got %s", got)
	}
}

func TestUsageLosesItsCredentials(t *testing.T) {
	for _, usage := range []string{
		`{"total_tokens":3,"tier":"ON_DEMAND","details":[{"modality":"TEXT"}]}`,
		`{"total_tokens":3,"api_key":"SHORT"}`,
		`{"total_tokens":3,"api_\u006bey" : "SHORT"}`,
		`{"tier":"ON_DEMAND","billed_to":["SHAPED"]}`,
		`{"api_keys":[{"tier":"a"},"SHAPELESS"]}`,
	} {
		got := redact.Secrets(nil).Object(payload.JSON(strings.ReplaceAll(withKeys(usage), "SHORT", "abc")), nil)
		if want := strings.ReplaceAll(withMasks(usage), "SHORT", redact.Mask); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// exchange returns one whose request used the shapeless key.
func exchange(status int, mediaType string) *stream.Exchange {
	var s redact.Secrets
	s.Field("Authorization", "Bearer "+shapeless)
	x := &stream.Exchange{Status: status, Header: stream.Header{"content-type": mediaType}}
	redact.SetSecrets(x, s)
	return x
}

func filtered(x *stream.Exchange, body string, size int) (text string, hasEcho bool) {
	f := redact.NewFilter(x, dialect.Protocols)
	var reads []timed.Read
	for data := range slices.Chunk([]byte(body), size) {
		reads = append(reads, f.Write(time.Second, data)...)
	}
	for _, read := range append(reads, f.Close()...) {
		text += string(read.Data)
		hasEcho = hasEcho || read.Echo
	}
	return text, hasEcho
}

func spoken(pieces ...string) string {
	var text strings.Builder
	for _, piece := range pieces {
		fmt.Fprintf(&text, `data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", piece)
	}
	return text.String()
}

func TestFilterGivesOneResultForAnySplit(t *testing.T) {
	const vendor = `data: {"params":{"api_key":"short"},"debug":"SHAPED"}` + "\r\n\r\n"
	const indented = "{\n \"api_key\": \"short\",\n \"type\": \"message\", \"role\": \"assistant\",\n" +
		" \"stop_reason\": \"tool_use\", \"content\": [{\"type\": \"tool_use\", \"input\": {\"password\": \"p\"}}]\n}"
	masked := func(text string) string { return strings.Replace(withMasks(text), "short", redact.Mask, 1) }
	answer := spoken(withKeys("password = SHAPED"), shapeless[:10], "!")
	reasoning := withKeys(`data: {"choices":[{"delta":{"reasoning_text":"SHAPED"}}]}` + "\n\n")
	audio := `data: {"audio":{"data":"` + strings.Repeat("QUJD", 64) + `/AKIA0123456789ABCDEFG"}}` + "\n\n"
	for name, test := range map[string]struct {
		x          *stream.Exchange
		body, want string
		hasEcho    bool
	}{
		"answer":   {exchange(200, ""), answer, answer, false},
		"thought":  {exchange(200, ""), reasoning, reasoning, false},
		"audio":    {exchange(200, ""), audio, audio, false},
		"cut":      {exchange(401, ""), `{"error":"bad ` + shapeless[:20], `{"error":"bad REDACTED`, true},
		"prefix":   {exchange(401, ""), `{"error":"` + shapeless[:5], `{"error":"` + shapeless[:5], false},
		"echo":     {exchange(200, ""), spoken("a " + shapeless), spoken("a REDACTED"), true},
		"vendor":   {exchange(200, ""), withKeys(vendor), masked(vendor), false},
		"indented": {exchange(200, ""), indented, masked(indented), false},
		"error":    {exchange(401, "text/html"), "<p>" + shaped + "</p>", "<p>REDACTED</p>", false},
		"binary":   {exchange(200, "application/x-a"), "\x00" + shapeless + "\x01Zq0", "\x00REDACTED\x01Zq0", true},
		"spelt out": {
			exchange(200, ""),
			spoken("It is "+shapeless[:5], shapeless[5:9], "", shapeless[9:]+"."),
			spoken("It is REDACTED", "", "", "."),
			true,
		},
	} {
		for size := 1; size <= len(test.body); size++ {
			if got, hasEcho := filtered(test.x, test.body, size); got != test.want || hasEcho != test.hasEcho {
				t.Fatalf("%s in reads of %d: got %v and\n%s", name, size, hasEcho, got)
			}
		}
	}
}

func TestAShortCodeLeavesAGrant(t *testing.T) {
	const form = "grant_type=authorization_code&code=a1b2&client_id=app"
	got := new(redact.Secrets).Body([]byte(form), "", dialect.Protocols)
	if string(got) != "grant_type=authorization_code&code=REDACTED&client_id=app" {
		t.Errorf("got %s", got)
	}
}

func TestAKeyInACopyOfThePromptAltersNoAnswer(t *testing.T) {
	var s redact.Secrets
	body := withKeys(`{"model":"m","input":"SHAPED","metadata":{"input":"SHAPED"}}`)
	got := s.Body([]byte(body), "", dialect.Protocols)
	if string(got) != `{"model":"m","input":"`+shaped+`","metadata":{"input":"REDACTED"}}` || s.In([]byte(shaped)) {
		t.Errorf("got %s", got)
	}
}

func TestATokenInAFormIsNotSaved(t *testing.T) {
	const body = "access_token=SHAPELESS&scope=repo"
	x := &stream.Exchange{Status: 200, Header: stream.Header{"content-type": "application/x-www-form-urlencoded"}}
	if got, _ := filtered(x, withKeys(body), 5); got != withMasks(body) {
		t.Errorf("got %s", got)
	}
}

// In each body, SHAPED and SHAPELESS must go. SAID is a key that the model wrote, which must stay.
func TestFilterTellsVendorFieldsFromTheAnswer(t *testing.T) {
	const said = "sk-proj-said1234567890abcdefGHIJ"
	const members = ` "api_key":` + "\n" + ` "SHAPELESS",` + "\n" + ` "candidates": [{"content": {"parts": [` + "\n" +
		`{"text": "} \" SAID"},` + "\n" + `{"functionCall": {"args":` + "\n" + `{"password": "SAID"}` + "\n}}]}}]\n"
	const object = "{\n" + members + "}"
	asData := "data: " + strings.ReplaceAll(object, "\n", "\ndata: ") + "\n\n"
	for _, body := range []string{
		"[" + object + "\n,\r\n" + object + "\n]",
		"[\n  " + object + ", " + object + "]",
		object + "\n" + object,
		`[{"debug":"SHAPED"},` + "\n" + `{"debug":"SHAPED"}]`,
		asData + asData,
		"\ufeff" + asData,
		strings.ReplaceAll(asData, "\n", "\r\n"),
		strings.Replace(asData, "\n", "\n: ping\nid: 1\n", 1),
		"data: " + object + "\n\n",
		"[{\n" + members,
		"[{\n" + `"candidates": [{"content": {"parts": [{"text": "SAID"}]}}],` + "\n" + `"debug": "SHAPED`,
		"{\n" + `"a": NaN,` + "\n" + `"api_key": "SHAPELESS"` + "\n}",
		`data: {"debug":"a` + "\n" + `data: b","api_key":"SHAPELESS"}` + "\n\ndata: SAID\n\n",
		`{"a":[` + "\n" + `{"done":false,"response":"SAID"}` + "\n" +
			`{"done":false,"response":"SAID","debug":"SHAPED"}` + "\n",
		"Try this:\n{\n" + `"api_key": "SAID"` + "\n}\n",

		`data: {"choices":[{"delta":{"content":"SAID"}}],"input":"SHAPED","debug":{"text":"SHAPED"}}`,
		`data: {"choices":[{"delta":{"tool_calls":[{"custom":{"input":"SAID"}}],"x":{"input":["SHAPED"]}}}]}`,
		`data: {"type":"content_block_start",` +
			`"content_block":{"type":"tool_use","name":"f","input":{"a":"SAID"}},"input":"SHAPED"}`,
		`data: {"type":"response.custom_tool_call_input.done","input":"SAID","x":{"output":"SHAPED"}}`,
		`{"contentBlockDelta":{"contentBlockIndex":0,"delta":{"toolUse":{"input":"SAID"}}}}`,
		`data: {"candidates":[{"content":{"parts":[{"text":"SAID","x":"SHAPED"},` +
			`{"executableCode":{"code":"SAID"}}]}}]}`,
		`{"type":"message","role":"assistant","stop_reason":"tool_use",` +
			`"content":[{"type":"tool_use","input":{"a":"SAID"},"x":"SHAPED"}]}`,
		`data: {"wrapped":{"candidates":[{"content":{"parts":[{"text":"SAID"}]}}]},"debug":"SHAPED"}`,
		`{"event_type":"tool-calls-generation","tool_calls":[{"parameters":{"password":"SAID"}}],"x":"SHAPED"}`,
		`data: {"type":"tool-output-available","toolCallId":"c","output":{"next_token":"SAID"},"x":"SHAPED"}`,
		`data: {"type":"STATE_SNAPSHOT","snapshot":{"api_key":"SAID"},"rawEvent":{"api_key":"SHAPELESS"}}`,
		`0:"SAID"` + "\n" + `3:"bad key SHAPED"` + "\n",

		": sent SHAPED\nid: SHAPED\nevent: SHAPED\n" + `data: {"choices":[{"delta":{}}]}` +
			"\nx-debug: SHAPED\n\ndata: SHAPED\n\n",
		"event: error\ndata: bad key SHAPED\n\ndata: SAID\n\n",
		`data: {"error":{"message":"no route to postgres:\/\/SHAPELESS@db","code":"SHAPED"},}`,
	} {
		body = strings.ReplaceAll(body, "SAID", said)
		for size := 1; size <= len(body); size++ {
			got, _ := filtered(new(stream.Exchange), withKeys(body), size)
			if got != withMasks(body) {
				t.Errorf("in reads of %d, got\n%s\nfrom\n%s", size, got, body)
				break
			}
		}
	}
}

func TestFilterPassesOnEachElementOfAnArrayAsItEnds(t *testing.T) {
	f := redact.NewFilter(new(stream.Exchange), dialect.Protocols)
	early := f.Write(0, []byte("[{\n \"a\": 1\n"))
	whole := f.Write(0, []byte("}\n"))
	if len(early) != 0 || len(whole) != 2 {
		t.Errorf("got %d reads, and then %d", len(early), len(whole))
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(withKeys(`{"a":{"token":"SHAPELESS","url":"h://u@h/SHAPED?key=1"},"messages":[{"text":"Zq01"}]}`), 3)
	f.Add(withKeys("; name=\"key\"\r\n\r\nSHAPELESS\r\n--&secret='x ya29. sk-0123…"), 1)
	f.Fuzz(func(t *testing.T, text string, size int) {
		var s redact.Secrets
		s.URL(text)
		s.Field("x-unknown", text)
		body := s.Body([]byte(text), "", dialect.Protocols)
		if json.Valid([]byte(text)) && !json.Valid(body) && !s.In([]byte(text)) {
			t.Errorf("%s is no longer JSON", body)
		}
		if got, _ := filtered(exchange(200, ""), text, 1+size&63); strings.Contains(got, shapeless) {
			t.Errorf("the key is in %q", got)
		}
	})
}
