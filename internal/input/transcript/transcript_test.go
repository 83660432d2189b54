package transcript_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestThePasswordOfACommandIsRemoved(t *testing.T) {
	for _, option := range []string{"-u me:" + Key, "--oauth2-bearer " + Key} {
		s := readtest.One(t, "curl "+option+" "+ChatURL+" -d "+SingleQuotedRequest)
		if s.Exchange.URL != ChatURL || strings.Contains(fmt.Sprint(s.Exchange.RequestHeader), Key) {
			t.Errorf("%s gives %+v", option, s.Exchange)
		}
	}
}

func TestACommandThatIsNoRequestToAModel(t *testing.T) {
	for _, command := range []string{`curl -s http://db/rows -d '{"a":1}'`, "I used curl -N but it's broken:", "curl -V"} {
		s := readtest.One(t, command+"\n"+streamtest.Chat("c", "a"))
		if !s.Complete || len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted != "" {
			t.Errorf("%s gives %s, with %+v", command, s.Status, s.Exchange)
		}
	}
}

func TestEachExchangeOfATraceHasItsRequest(t *testing.T) {
	exchange := func(id string) string {
		return Traced("=> Send header", "POST /v1/chat/completions HTTP/1.1\r\n\r\n") + Traced("=> Send data", ChatRequest) +
			Traced("<= Recv header", Head) + Traced("<= Recv data", streamtest.Chat(id, "a"))
	}
	if got := Pairs(readtest.All(t, exchange("a")+exchange("b"))); got != "a:m b:m" {
		t.Errorf("got %s", got)
	}
}

func TestAnErrorsBodyEndsBeforeTheNextStream(t *testing.T) {
	for _, body := range []string{"Too many\n", "Too many\n\nSo I tried again:\n"} {
		streams := readtest.All(t, "HTTP/1.1 429 Too Many Requests\n\n"+body+streamtest.Chat("c", "a"))
		if Statuses(streams) != "refused complete" || streams[0].Error.Message != "Too many" {
			t.Errorf("%q gives %s", body, readtest.Everything(streams, nil))
		}
	}
}

func TestOnlyAnObjectInsideACommandIsItsBody(t *testing.T) {
	s := readtest.One(t, "curl -sS \\\n  "+ChatURL+" \\\n  -d @a.json\n"+ChatRequest+"\n"+streamtest.Chat("c", "a"))
	if s.Exchange.RequestLine != 4 {
		t.Errorf("the request is on line %d", s.Exchange.RequestLine)
	}
}

func TestAnHTTPChunkMayBeginWithWhatLooksLikeCurlsError(t *testing.T) {
	const answer = "curl: (18) is what it prints"
	sse := streamtest.Chat("c", answer)
	at := strings.Index(sse, answer)
	raw := fmt.Sprintf("%x\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", at, sse[:at], len(sse)-at, sse[at:])
	s := readtest.One(t, raw)
	if !s.Complete || s.Choices[0].Content.String() != answer {
		t.Errorf("got %v with %s", s, streamtest.Faults(s))
	}
}

func TestTraceASCII(t *testing.T) {
	body := strings.ReplaceAll(streamtest.Sample(t, "responses-tool-calls"), "\n", ".")
	body = regexp.MustCompile(`[^ -~]`).ReplaceAllString(body, "...")
	trace := fmt.Sprintf("<= Recv header, 17 bytes (0x11)\n0000: HTTP/1.1 200 OK\n<= Recv data, "+
		"%d bytes (%#[1]x)\n", len(body))
	for at := 0; at < len(body); at += 64 {
		trace += fmt.Sprintf("%04x: %s\n", at, body[at:min(at+64, len(body))])
	}
	s := readtest.One(t, trace)
	const want = `text "Let me look.", call_Ry6tD2hMw9=get_weather({"city":"......"}), completed, 71+23=94, ` +
		"incomplete"
	if streamtest.Said(s) != want || streamtest.Faults(s) != "capture-lossy@1" {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestErrorBodies(t *testing.T) {
	for input, want := range map[string]string{
		`{"error":{"message":"bad","type":"invalid"}}`:                                        "0 bad (invalid)",
		"[{\n  \"error\": {\"code\": 400, \"message\": \"bad\", \"status\": \"INVALID\"}\n}]": "400 bad (INVALID 400)",
		`{"code":"InvalidApiKey","message":"bad","request_id":"r"}`:                           "0 bad (InvalidApiKey)",
		"HTTP/2 429\r\n\r\n{\n  \"detail\": \"slow down\"\n}\nWhy?":                           "429 slow down",
		"HTTP/1.1 502 Bad Gateway\r\n\r\n<html>\n\n<title>Oops</title>":                       "502 Oops",
		"HTTP/1.1 503 Unavailable\r\n\r\n":                                                    "503 Unavailable",
		"> POST / HTTP/1.1\n> x-api-key: " + Key + "\n>\n< HTTP/1.1 401 No\n<\n" + Key + "?":  "401 REDACTED?",
	} {
		if s := readtest.One(t, input); !s.Refused() || fmt.Sprint(s.Error.Status, " ", s.Error) != want {
			t.Errorf("%q gave %v, not %s", input, s.Error, want)
		}
	}
}

func TestATraceNamesItsHost(t *testing.T) {
	block := func(kind, line string) string {
		return fmt.Sprintf("%s, %d bytes (0x0)\n0000: %s\n", kind, len(line)+2, line)
	}
	for _, target := range []string{"/v1/chat", "http://api.x.ai/v1/chat"} { // the second is how a proxy is asked
		trace := block("=> Send header", "POST "+target+" HTTP/1.1") + block("=> Send header", "Host: api.x.ai") +
			block("<= Recv header", "HTTP/1.1 200 OK") + block("<= Recv data", `data: {"id":"c","choices":[]}`)
		streams, err := inspect.ReadAll(strings.NewReader(trace), inspect.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if s := streams[0]; s.Provider != "xai" {
			t.Errorf("%s: the provider is %q, and the URL %s", target, s.Provider, s.Exchange.URL)
		}
	}
}

func TestHTTPAsItIsOnTheWire(t *testing.T) {
	s := readtest.One(t, "246 287\nPOST "+ChatURL+" HTTP/1.1\r\nHost: llm.example\r\n\r\n"+ChatRequest+Head+streamtest.Chat("c", "a"))
	if !s.Complete || string(s.Exchange.RequestBody) != ChatRequest || s.Exchange.Status != 200 {
		t.Errorf("got %s, with %+v", s.Status, s.Exchange)
	}
}

func TestNothingInACommandIsEvaluated(t *testing.T) {
	const body = `{"model":"$MODEL","messages":[{"role":"user","content":"$(id) $((1+1)) ~ * ` + "`id`" + `"}]}`
	s := readtest.One(t, "curl $BASE/v1/chat/completions -d "+Quote(body))
	if string(s.Exchange.RequestBody) != body {
		t.Errorf("got %s", s.Exchange.RequestBody)
	}
}

func TestNothingIsEscapedInAShellsSingleQuotes(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"user","content":"Say \"hi\"\n"}]}`
	for input, want := range map[string]string{
		"echo '" + body + "' | http POST " + ChatURL:                                                   body,
		"sent '" + strings.ReplaceAll(body, `\`, `\\`) + "'":                                           body, // Python's repr of a string
		"curl " + ChatURL + " -d '" + strings.NewReplacer(`\"`, `\\\"`, `"`, `\"`).Replace(body) + "'": body,
		"curl " + ChatURL + " -d '" + strings.Replace(body, "Say", "2 ^", 1) + "'":                     strings.Replace(body, "Say", "2 ^", 1),
	} {
		if got := string(readtest.One(t, input).Exchange.RequestBody); got != want {
			t.Errorf("%s\ngives %s", input, got)
		}
	}
}
