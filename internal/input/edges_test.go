package input_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func statuses(streams []*stream.Stream) string {
	var list []string
	for _, s := range streams {
		list = append(list, string(s.Status))
	}
	return strings.Join(list, " ")
}

func TestCurlsVerboseOutputKeepsTheBodyOfItsCommand(t *testing.T) {
	const heads = "> POST /v1/chat/completions HTTP/1.1\n> Host: llm.example\n>\n" +
		"< HTTP/1.1 200 OK\n* a note\n< content-type: text/event-stream\n<\n"
	s := readOne(t, pastedRequests["curl"]+"\n"+heads+streamtest.Chat("c", "a"))
	if !s.Complete || string(s.Exchange.RequestBody) != chatRequest || s.Exchange.Header["content-type"] == "" {
		t.Errorf("got %s, with %+v", s.Status, s.Exchange)
	}
}

func TestThePasswordOfACommandIsRemoved(t *testing.T) {
	for _, option := range []string{"-u me:" + key, "--oauth2-bearer " + key} {
		s := readOne(t, "curl "+option+" "+chatURL+" -d "+singleQuotedRequest)
		if s.Exchange.URL != chatURL || strings.Contains(fmt.Sprint(s.Exchange.RequestHeader), key) {
			t.Errorf("%s gives %+v", option, s.Exchange)
		}
	}
}

func TestACommandThatIsNoRequestToAModel(t *testing.T) {
	for _, command := range []string{`curl -s http://db/rows -d '{"a":1}'`, "I used curl -N but it's broken:", "curl -V"} {
		s := readOne(t, command+"\n"+streamtest.Chat("c", "a"))
		if !s.Complete || len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted != "" {
			t.Errorf("%s gives %s, with %+v", command, s.Status, s.Exchange)
		}
	}
}

func TestEachExchangeOfATraceHasItsRequest(t *testing.T) {
	exchange := func(id string) string {
		return traced("=> Send header", "POST /v1/chat/completions HTTP/1.1\r\n\r\n") + traced("=> Send data", chatRequest) +
			traced("<= Recv header", head) + traced("<= Recv data", streamtest.Chat(id, "a"))
	}
	if got := pairs(read(t, exchange("a")+exchange("b"))); got != "a:m b:m" {
		t.Errorf("got %s", got)
	}
}

func TestAnErrorsBodyEndsBeforeTheNextStream(t *testing.T) {
	for _, body := range []string{"Too many\n", "Too many\n\nSo I tried again:\n"} {
		streams := read(t, "HTTP/1.1 429 Too Many Requests\n\n"+body+streamtest.Chat("c", "a"))
		if statuses(streams) != "refused complete" || streams[0].Error.Message != "Too many" {
			t.Errorf("%q gives %s", body, everything(streams, nil))
		}
	}
}

func TestLinesAreKeptApartByTheirSource(t *testing.T) {
	lines := counting()["ollama"]
	for _, format := range []string{"[pod/llm-%d/app] %s\n", "conn=10.0.0.1:%d %s\n"} {
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, format+format, 1, line, 2, line)
		}
		streams := read(t, log.String())
		if statuses(streams) != "complete complete" || !isWholeCount(streams[0]) {
			t.Errorf("%s gives %s", format, everything(streams, nil))
		}
	}
}

func TestTextThatIsWrappedTooDeeplyIsNamed(t *testing.T) {
	text := strings.TrimSpace(streamtest.Text("c", "b"))
	for range 7 {
		text = `{"log":` + quote(text+"\n") + `,"stream":"stdout"}`
	}
	s := readOne(t, "INFO "+streamtest.Role("c")+text+"\nINFO "+streamtest.Stop("c"))
	if s.Complete || !strings.HasPrefix(faults(s), "limit-exceeded") {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}

func TestADamagedRecordInACaptureIsNamed(t *testing.T) {
	data := func(text string) string { return `{"at_ms":5,"data":` + quote(text) + "}\n" }
	start := `{"ssescope_capture":1,"method":"POST","url":"` + chatURL + `"}` + "\n" + `{"at_ms":4,"status":200}` + "\n"
	s := readOne(t, start+data(streamtest.Role("c"))+`{"at_ms":5,"data":7x}`+"\n"+data(streamtest.Stop("c")))
	if s.Complete || faults(s) != "capture-line-unread@4" {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}

func TestEachDeltaOfAClassIsRead(t *testing.T) {
	input := "Delta(content='It', role='assistant')\nDelta(content=' is')\nDelta(content=' six', lang='en')\n"
	if s := readOne(t, input); said(s) != `text "It is six"` {
		t.Errorf("got %s", said(s))
	}
}

func TestATimeInMillisecondsSince1970(t *testing.T) {
	s := readOne(t, logged("1800000000250 %[2]s", plain)(streamtest.Chat("c", "a")))
	if s.LoggedAt.UnixMilli() != 1800000000250 {
		t.Errorf("got %v", s.LoggedAt)
	}
}

func TestLinesOutOfOrderAreNotTheNextDay(t *testing.T) {
	s := readOne(t, "10:00:00.100 "+streamtest.Role("c")+"10:00:00.099 "+streamtest.Text("c", "a")+
		"10:00:00.300 "+strings.Split(streamtest.Stop("c"), "\n")[0])
	if s.Timing != nil {
		t.Errorf("times that go back were used, and give %v", s.Timing.Total)
	}
}

func TestACommandTakesNoBodyFromAnother(t *testing.T) {
	const fromFile = "curl " + chatURL + " -d @a.json\n"
	if got := pairs(read(t, pastedRequests["curl"]+"\n"+fromFile+streamtest.Chat("c", "a"))); got != ":m c:" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAnObjectInsideACommandIsItsBody(t *testing.T) {
	s := readOne(t, "curl -sS \\\n  "+chatURL+" \\\n  -d @a.json\n"+chatRequest+"\n"+streamtest.Chat("c", "a"))
	if s.Exchange.RequestLine != 4 {
		t.Errorf("the request is on line %d", s.Exchange.RequestLine)
	}
}

func TestALoggedCommandGoesToTheReplyWithItsID(t *testing.T) {
	keyed := func(id, text string) string { return logged("%s request_id="+id+" %s", plain)(text) }
	input := keyed("1", pastedRequests["curl"]) +
		keyed("2", streamtest.Chat("b", "a")) +
		keyed("1", streamtest.Chat("a", "a"))
	if got := pairs(read(t, input)); got != "b: a:m" {
		t.Errorf("got %s", got)
	}
}

func TestAReadMayHoldAnyText(t *testing.T) {
	const text = `f({data: 1}, R(id=2)) it's b'x' {'a': 1} "q" request_id=7`
	sse := streamtest.Chat("c", text)
	first := strings.Index(sse, "f(")
	last := strings.Index(sse, "=7")
	asBytes := func(read string) string {
		if strings.Contains(read, "'") && !strings.Contains(read, `"`) { // as Python does
			return `b"` + strings.ReplaceAll(read, `\`, `\\`) + "\"\n"
		}
		return pythonBytes(read) + "\n"
	}
	asText := func(read string) string { return "got " + asBytes(read)[len("b"):] }
	asLogfmt := func(read string) string { return `msg="got it" read=` + strconv.Quote(read) + "\n" }
	for _, write := range []func(string) string{asBytes, asText, asLogfmt} {
		for start := first; start < last; start++ {
			end := start + 10
			s := readOne(t, write(sse[:start])+write(sse[start:end])+write(sse[end:]))
			if !s.Complete || s.Choices[0].Content.String() != text {
				t.Errorf("the read %sgives %s; %s", write(sse[start:end]), said(s), faults(s))
			}
		}
	}
}

func TestALoggersOwnFieldsDoNotHideThePayloadBesideThem(t *testing.T) {
	fields := []string{`tag="plan b"`, `meta={"a":1}`, `meta="{\"a\":1}"`, `{"a":{}} {"b":2}`, `extra={'a': 1}`}
	for _, field := range fields {
		for _, format := range []string{"%s " + field + " msg=%s", "%s msg=%s " + field} {
			for _, encode := range []func(string) string{plain, strconv.Quote, pythonBytes} {
				input := logged(format, encode)(strings.ReplaceAll(streamtest.Chat("c", "a"), "\n\n", "\n"))
				if s := readOne(t, input); said(s) != `text "a", stop` {
					t.Errorf("got %s; %s; from\n%s", said(s), faults(s), input)
				}
			}
		}
	}
}

func TestAnErrorCountsAfterRepeatsInANewStyle(t *testing.T) {
	chunks := eachPayload(streamtest.Text("c", "b")+streamtest.Text("c", "c"), "\n", plain)
	input := eachPayload(streamtest.Text("c", "a"), "\n", plain) + "}\n" +
		logged(`{"ts":%q,"chunk":%s}`, plain)(chunks+"\n"+`{"error":{"message":"Busy","type":"server_error"}}`)
	if s := readOne(t, input); s.Status != stream.StatusFailed {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}

func TestTheLastLineOfAStackTraceDoesNotTakeTheNextEvent(t *testing.T) {
	record := func(text string) string { return `{"time":1,"msg":` + quote(text) + "}\n" }
	const trace = "failed\n    yield \"data: [DONE]\\n\\n\"\nTypeError: no"
	input := ""
	for line := range strings.Lines(eachPayload(streamtest.Sample(t, "anthropic-tool-calls"), "\n", plain)) {
		if strings.Contains(line, "ping") {
			input += record(trace)
		}
		input += record("llm " + strings.TrimSpace(line))
	}
	if s := readOne(t, input); s.Events != 18 {
		t.Errorf("got %d events", s.Events)
	}
}
