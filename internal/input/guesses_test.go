package input_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// These tests hold that a guess makes neither an error nor a tick.

func TestWhatOnlyLooksLikeDamage(t *testing.T) {
	const complete = stream.StatusComplete
	braces := printedText(`"}}`) + `  - Delta: Delta(content='"}}', role=None)` + "\n"
	checkPastes(t, []pasteCase{
		{"a delta's own braces", printedRole + braces + printedStop, `text "\"}}", stop`, complete, ""},
		{"a terminator under other words",
			logged("%s chunk %s", plain)(streamtest.Role("c")+streamtest.Text("c", "a")+streamtest.Chunk("c", "", "stop")) +
				"2026-03-02T00:00:01.000Z got [DONE]\n", `text "a", stop`, complete, ""},
		{"dots that end the paste", "Output:\n" + streamtest.Chat("c", "a") + "...\n", `text "a", stop`, complete, ""},
	})
}

func TestAGapIsSeenAfterOtherLinesOnlyIfItIsPlain(t *testing.T) {
	for mark, isGap := range map[string]bool{
		"...": true, "[...]": true, "  ... 40 more chunks": true, "    ...": false, "... 23 more": false,
	} {
		if s := readOne(t, printedRole+"INFO busy\n"+mark+"\n"+printedStop); s.Complete == isGap {
			t.Errorf("after %q the stream is %s", mark, s.Status)
		}
	}
}

func TestAnErrorThatIsWrittenAsTheStreamIsFailsIt(t *testing.T) {
	const failure = `{"error":{"message":"overloaded"}}`
	start := streamtest.Role("c") + streamtest.Text("c", "a")
	for name, input := range map[string]string{
		"at another level": logged("%s DEBUG llm %s", plain)(start) + logged("%s ERROR llm data: %s", plain)(failure),
		"by its request":   logged("%s rid=7 llm %s", plain)(start) + logged("%s rid=7 upstream said %s", plain)(failure),
	} {
		if s := readOne(t, input); s.Status != stream.StatusFailed {
			t.Errorf("%s: got %s; %s", name, s.Status, faults(s))
		}
	}
}

func TestARefusalKeepsTheFieldsOfItsLine(t *testing.T) {
	log := logged(`{"ts":%q,"request_id":"1","data":%s}`, quote)(streamtest.Chat("c", "a")) +
		`{"ts":"2026-03-02T00:05:00Z","request_id":"2","pool":"c","status":503,"body":{"error":{"message":"no"}}}`
	for _, s := range read(t, log) {
		isRight := s.Refused() && s.Error.Status == 503 && s.Fields["pool"] == "c" && s.LoggedAt.Minute() == 5
		if s.ID == "" && isRight {
			return
		}
	}
	t.Errorf("got %s", readAtOnce(log))
}

func TestTheFirstLineOfARequestTimesItsFirstToken(t *testing.T) {
	for name, format := range map[string]string{
		"prefix": "%s INFO request_id=7 %s",
		"record": `{"time":%q,"request_id":"7","msg":%q}`,
		"logfmt": "ts=%s request_id=7 msg=%q",
	} {
		s := readOne(t, logged(format, plain)("request start\n"+streamtest.Chat("c", "a")))
		if s.Timing == nil || s.Timing.FirstToken() != 30*time.Millisecond {
			t.Errorf("%s: got %+v", name, s.Timing)
		}
	}
}

func TestAProcessIDIsNoZone(t *testing.T) {
	for stamp, hour := range map[string]int{"-4521-": 12, "-1200-": 12, "-0330 ": 15, "+08:00 ": 4, "-1500 ": 12} {
		s := readOne(t, logged("2026-01-01 12:00:00,120"+stamp+"DEBUG %[2]s", plain)(streamtest.Chat("c", "a")))
		if s.LoggedAt.Hour() != hour {
			t.Errorf("%s gives %v", stamp, s.LoggedAt)
		}
	}
}

func TestAPacketDumpGetsNoTick(t *testing.T) {
	const packet = "10:00:00.000001 IP 127.0.0.1.80 > 127.0.0.1.999: Flags [P.], length 491\nE...jZ@.@..|........F...;...|\n"
	s := readOne(t, packet+streamtest.Chat("c", "Z..rich"))
	if s.Complete || faults(s) != "capture-lossy@2" {
		t.Errorf("got %s; %s", s.Status, faults(s))
	}
}

func TestFormsThatCannotBeReadAreNamed(t *testing.T) {
	for input, want := range map[string]string{
		"ChatCompletionChunk(id=c-1, object=chat.completion.chunk, choices=[], usage=null)":                              "Java's toString",
		"ChatResponse[id=c-1, answer=It is, usage=null]":                                                                 "Java's toString",
		"ChatCompletionChunk{id=c-1, choices=[Choice{index=0}], additionalProperties={}}":                                "Java's toString",
		"2026/03/01 10:00:01 Delta: {Type:text_delta Text:It is Index:0}":                                                "Go's %+v",
		`{"n":1,"text":"It","role":"assistant","kind":"T"}` + "\n" + `{"n":2,"text":"is","role":"assistant","kind":"T"}`: "it begins",
	} {
		_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", input, err)
		}
	}
}

func TestAStreamBelowItsCommandHasItsStart(t *testing.T) {
	reply := streamtest.Text("c", "a") + streamtest.Stop("c")
	for between, hasStart := range map[string]bool{"\n": true, "```\n\n```\n": true, "It ends in:\n": false, "...\n": false} {
		s := readOne(t, pastedRequests["curl"]+"\n"+between+reply+"Why?\n")
		if s.Evidence.Has(stream.HasStart) != hasStart {
			t.Errorf("after %q: %s", between, faults(s))
		}
	}
}

func TestARecordersOwnDoing(t *testing.T) {
	const sent = `"request":{"method":"POST","path":"/v1/chat/completions","headers":{},"body":` + chatRequest + "}"
	const streamed = `"status":200,"headers":{"content-type":"text/event-stream"}`
	sse := streamtest.Chat("c", "舟山")

	s := readOne(t, "{"+sent+`,"response":{`+streamed+`,"body":`+wholeChat+"}}")
	if s.Evidence.Has(stream.HasWireJSON) {
		t.Error("a reply that the recorder rebuilt is taken for the server's")
	}

	events := eachPayload(sse, ",", func(p string) string { return `{"event":"message","data":` + p + "}" })
	s = readOne(t, "{"+sent+`,"response":{`+streamed+`,"body":`+wholeChat+`,"sse_events":[`+events+"]}}")
	if s.NonStreaming || s.Choices[0].Content.String() != "舟山" {
		t.Errorf("the events beside a rebuilt reply give %s", said(s))
	}

	login := `{"timestamp":"now","request":{"method":"GET","path":"/userinfo","headers":{}},` +
		`"response":{"status":401,"headers":{},"body":{"error":{"message":"Sign in"}}}}` + "\n"
	readOne(t, login+`{"timestamp":"now",`+sent+`,"response":{`+streamed+`,"body":`+quote(sse)+"}}")

	var latin1 strings.Builder
	for _, c := range []byte(sse) {
		latin1.WriteRune(rune(c))
	}
	mitmproxy := strings.Replace(har(`"text":`+quote(latin1.String())), `"creator":{}`, `"creator":{"name":"mitmproxy"}`, 1)
	if s = readOne(t, mitmproxy); said(s) != `text "舟山", stop` {
		t.Errorf("mitmproxy's HAR gives %s", said(s))
	}
}

func TestHTTPAsItIsOnTheWire(t *testing.T) {
	s := readOne(t, "246 287\nPOST "+chatURL+" HTTP/1.1\r\nHost: llm.example\r\n\r\n"+chatRequest+head+streamtest.Chat("c", "a"))
	if !s.Complete || string(s.Exchange.RequestBody) != chatRequest || s.Exchange.Status != 200 {
		t.Errorf("got %s, with %+v", s.Status, s.Exchange)
	}
}

func TestWhenARecordedRequestStarted(t *testing.T) {
	want := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for _, fields := range []string{
		`"startedDateTime":"2026-03-01T12:00:00+02:00"`,
		`"timestamp":"2026-03-01T10:00:01.5Z","duration_ms":1500`,
	} {
		s := readOne(t, "{"+fields+`,"request":{"body":`+chatRequest+`},"response":{"body":`+wholeChat+"}}")
		if !s.Exchange.Started.Equal(want) {
			t.Errorf("%s gives %v", fields, s.Exchange.Started)
		}
	}
}

func TestAFileOfManyBareStreamsHasALogsEdges(t *testing.T) {
	headless := streamtest.Text("a", "x") + streamtest.Stop("a")
	running := streamtest.Role("c") + streamtest.Text("c", "x")
	middle := streamtest.Chat("b", "x")
	for input, want := range map[string][]bool{
		headless + middle + running: {true, false, true},
		middle + running:            {false, false},
		running + middle + headless: {false, false, false},
		running:                     {false},
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		slices.SortFunc(streams, func(a, b *stream.Stream) int { return a.Number - b.Number })
		var got []bool
		for _, s := range streams {
			got = append(got, assemble.IsPartial(s))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ngives %v, %v", input, got, err)
		}
	}
}

func TestTheFirstTokenIsTimedInEveryDialectAndClock(t *testing.T) {
	gemini := counting()["gemini"]
	line := func(time, message string) string {
		return `{"ts":` + time + `,"trace_id":"7","msg":` + quote(message) + "}\n"
	}
	for name, times := range map[string][3]string{
		"a float":        {"1800000000.0", "1800000000.25", "1800000000.5"},
		"Go's own zeros": {`"2026-03-01T10:00:00.001Z"`, `"2026-03-01T10:00:00.251Z"`, `"2026-03-01T10:00:00.5Z"`},
	} {
		s := readOne(t, line(times[0], "start")+line(times[1], "data: "+gemini[0])+line(times[2], "data: "+gemini[3]))
		if s.Timing == nil || s.Timing.FirstToken() != 250*time.Millisecond || s.Timing.Total < 499*time.Millisecond {
			t.Errorf("%s: got %+v", name, s.Timing)
		}
	}
	busy := line("1800000000.0", "flush") + line("1800000000.1", "data: "+gemini[0]) +
		line("1800000000.2", "flush") + line("1800000000.3", "data: "+gemini[3])
	if s := readOne(t, busy); s.Timing.FromRequest {
		t.Error("a line that also comes between chunks is taken for the request")
	}
}

func TestARecordersChangesAreNotBlamedOnOthers(t *testing.T) {
	record := func(request, response string) string {
		return `{"request":{"url":"` + chatURL + `","body":` + request + `},"response":{` + response + "}}"
	}
	sse := streamtest.Chat("c", "a")
	for _, request := range []string{"[REDACTED]", chatRequest[:40]} {
		s := readOne(t, record(quote(request), `"status":200,"body":`+quote(sse)))
		if len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted == "" {
			t.Errorf("%s is kept as the request", request)
		}
		s = readOne(t, record(quote(request), `"status":400,"body":null,"error":"bad JSON"`))
		if string(s.Exchange.RequestBody) != request || s.Error.Message != "bad JSON" {
			t.Errorf("when it is refused, %s gives %s and %v", request, s.Exchange.RequestBody, s.Error)
		}
	}

	const asJSON = `"headers":{"content-type":"application/json"},`
	for fields, isRebuilt := range map[string]bool{"": true, asJSON: false, asJSON + `"streamed":true,`: true} {
		s := readOne(t, record(chatRequest, fields+`"status":200,"body":`+wholeChat))
		if s.Evidence.Has(stream.HasWireJSON) == isRebuilt {
			t.Errorf("with %s, rebuilt is not %v", fields, isRebuilt)
		}
	}

	s := readOne(t, record(chatRequest, `"status":200,"truncated":true,"body":`+quote(streamtest.Role("c"))))
	if faults(s) != "capture-ends-early@1" {
		t.Errorf("a truncated body gives %s", faults(s))
	}
}
