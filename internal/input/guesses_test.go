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
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// These tests hold that a guess makes neither an error nor a tick.

func TestWhatOnlyLooksLikeDamage(t *testing.T) {
	const complete = stream.StatusComplete
	braces := printedText(`"}}`) + `  - Delta: Delta(content='"}}', role=None)` + "\n"
	checkPastes(t, []pasteCase{
		{"a delta's own braces", PrintedRole + braces + PrintedStop, `text "\"}}", stop`, complete, ""},
		{"a terminator under other words",
			Logged("%s chunk %s", Plain)(streamtest.Role("c")+streamtest.Text("c", "a")+streamtest.Chunk("c", "", "stop")) +
				"2026-03-02T00:00:01.000Z got [DONE]\n", `text "a", stop`, complete, ""},
		{"dots that end the paste", "Output:\n" + streamtest.Chat("c", "a") + "...\n", `text "a", stop`, complete, ""},
	})
}

func TestAnErrorThatIsWrittenAsTheStreamIsFailsIt(t *testing.T) {
	const failure = `{"error":{"message":"overloaded"}}`
	start := streamtest.Role("c") + streamtest.Text("c", "a")
	for name, input := range map[string]string{
		"at another level": Logged("%s DEBUG llm %s", Plain)(start) + Logged("%s ERROR llm data: %s", Plain)(failure),
		"by its request":   Logged("%s rid=7 llm %s", Plain)(start) + Logged("%s rid=7 upstream said %s", Plain)(failure),
	} {
		if s := readtest.One(t, input); s.Status != stream.StatusFailed {
			t.Errorf("%s: got %s; %s", name, s.Status, streamtest.Faults(s))
		}
	}
}

func TestARefusalKeepsTheFieldsOfItsLine(t *testing.T) {
	log := Logged(`{"ts":%q,"request_id":"1","data":%s}`, Quote)(streamtest.Chat("c", "a")) +
		`{"ts":"2026-03-02T00:05:00Z","request_id":"2","pool":"c","status":503,"body":{"error":{"message":"no"}}}`
	for _, s := range readtest.All(t, log) {
		isRight := s.Refused() && s.Error.Status == 503 && s.Fields["pool"] == "c" && s.LoggedAt.Minute() == 5
		if s.ID == "" && isRight {
			return
		}
	}
	t.Errorf("got %s", readtest.AtOnce(log))
}

func TestTheFirstLineOfARequestTimesItsFirstToken(t *testing.T) {
	for name, format := range map[string]string{
		"prefix": "%s INFO request_id=7 %s",
		"record": `{"time":%q,"request_id":"7","msg":%q}`,
		"logfmt": "ts=%s request_id=7 msg=%q",
	} {
		s := readtest.One(t, Logged(format, Plain)("request start\n"+streamtest.Chat("c", "a")))
		if s.Timing == nil || s.Timing.FirstToken() != 30*time.Millisecond {
			t.Errorf("%s: got %+v", name, s.Timing)
		}
	}
}

func TestAStreamBelowItsCommandHasItsStart(t *testing.T) {
	reply := streamtest.Text("c", "a") + streamtest.Stop("c")
	for between, hasStart := range map[string]bool{"\n": true, "```\n\n```\n": true, "It ends in:\n": false, "...\n": false} {
		s := readtest.One(t, pastedRequests["curl"]+"\n"+between+reply+"Why?\n")
		if s.Evidence.Has(stream.HasStart) != hasStart {
			t.Errorf("after %q: %s", between, streamtest.Faults(s))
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
	gemini := Counting()["gemini"]
	line := func(time, message string) string {
		return `{"ts":` + time + `,"trace_id":"7","msg":` + Quote(message) + "}\n"
	}
	for name, times := range map[string][3]string{
		"a float":        {"1800000000.0", "1800000000.25", "1800000000.5"},
		"Go's own zeros": {`"2026-03-01T10:00:00.001Z"`, `"2026-03-01T10:00:00.251Z"`, `"2026-03-01T10:00:00.5Z"`},
	} {
		s := readtest.One(t, line(times[0], "start")+line(times[1], "data: "+gemini[0])+line(times[2], "data: "+gemini[3]))
		if s.Timing == nil || s.Timing.FirstToken() != 250*time.Millisecond || s.Timing.Total < 499*time.Millisecond {
			t.Errorf("%s: got %+v", name, s.Timing)
		}
	}
	busy := line("1800000000.0", "flush") + line("1800000000.1", "data: "+gemini[0]) +
		line("1800000000.2", "flush") + line("1800000000.3", "data: "+gemini[3])
	if s := readtest.One(t, busy); s.Timing.FromRequest {
		t.Error("a line that also comes between chunks is taken for the request")
	}
}
