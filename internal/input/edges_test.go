package input_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestCurlsVerboseOutputKeepsTheBodyOfItsCommand(t *testing.T) {
	const heads = "> POST /v1/chat/completions HTTP/1.1\n> Host: llm.example\n>\n" +
		"< HTTP/1.1 200 OK\n* a note\n< content-type: text/event-stream\n<\n"
	s := readtest.One(t, pastedRequests["curl"]+"\n"+heads+streamtest.Chat("c", "a"))
	if !s.Complete || string(s.Exchange.RequestBody) != ChatRequest || s.Exchange.Header["content-type"] == "" {
		t.Errorf("got %s, with %+v", s.Status, s.Exchange)
	}
}

func TestTextThatIsWrappedTooDeeplyIsNamed(t *testing.T) {
	text := strings.TrimSpace(streamtest.Text("c", "b"))
	for range 7 {
		text = `{"log":` + Quote(text+"\n") + `,"stream":"stdout"}`
	}
	s := readtest.One(t, "INFO "+streamtest.Role("c")+text+"\nINFO "+streamtest.Stop("c"))
	if s.Complete || !strings.HasPrefix(streamtest.Faults(s), "limit-exceeded") {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestACommandTakesNoBodyFromAnother(t *testing.T) {
	const fromFile = "curl " + ChatURL + " -d @a.json\n"
	if got := Pairs(readtest.All(t, pastedRequests["curl"]+"\n"+fromFile+streamtest.Chat("c", "a"))); got != ":m c:" {
		t.Errorf("got %s", got)
	}
}

func TestALoggedCommandGoesToTheReplyWithItsID(t *testing.T) {
	keyed := func(id, text string) string { return Logged("%s request_id="+id+" %s", Plain)(text) }
	input := keyed("1", pastedRequests["curl"]) +
		keyed("2", streamtest.Chat("b", "a")) +
		keyed("1", streamtest.Chat("a", "a"))
	if got := Pairs(readtest.All(t, input)); got != "b: a:m" {
		t.Errorf("got %s", got)
	}
}

func TestAReadThatQuotesTheTerminatorIsText(t *testing.T) {
	const done = "data: [DONE]"
	before, after, _ := strings.Cut(streamtest.Chat("c", "It ends with "+done+"."), done)
	s := readtest.One(t, PythonBytes(before)+"\n"+PythonBytes(done)+"\n"+PythonBytes(after)+"\n")
	if got := streamtest.Said(s); got != `text "It ends with data: [DONE].", stop` || streamtest.Faults(s) != "" {
		t.Errorf("got %s; %s", got, streamtest.Faults(s))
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
		return PythonBytes(read) + "\n"
	}
	asText := func(read string) string { return "got " + asBytes(read)[len("b"):] }
	asLogfmt := func(read string) string { return `msg="got it" read=` + strconv.Quote(read) + "\n" }
	for _, write := range []func(string) string{asBytes, asText, asLogfmt} {
		for start := first; start < last; start++ {
			end := start + 10
			s := readtest.One(t, write(sse[:start])+write(sse[start:end])+write(sse[end:]))
			if !s.Complete || s.Choices[0].Content.String() != text {
				t.Errorf("the read %sgives %s; %s", write(sse[start:end]), streamtest.Said(s), streamtest.Faults(s))
			}
		}
	}
}

func TestAnErrorCountsAfterRepeatsInANewStyle(t *testing.T) {
	chunks := EachPayload(streamtest.Text("c", "b")+streamtest.Text("c", "c"), "\n", Plain)
	input := EachPayload(streamtest.Text("c", "a"), "\n", Plain) + "}\n" +
		Logged(`{"ts":%q,"chunk":%s}`, Plain)(chunks+"\n"+`{"error":{"message":"Busy","type":"server_error"}}`)
	if s := readtest.One(t, input); s.Status != stream.StatusFailed {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestTheLastLineOfAStackTraceDoesNotTakeTheNextEvent(t *testing.T) {
	record := func(text string) string { return `{"time":1,"msg":` + Quote(text) + "}\n" }
	const trace = "failed\n    yield \"data: [DONE]\\n\\n\"\nTypeError: no"
	input := ""
	for line := range strings.Lines(EachPayload(streamtest.Sample(t, "anthropic-tool-calls"), "\n", Plain)) {
		if strings.Contains(line, "ping") {
			input += record(trace)
		}
		input += record("llm " + strings.TrimSpace(line))
	}
	if s := readtest.One(t, input); s.Events != 18 {
		t.Errorf("got %d events", s.Events)
	}
}
