package log_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestCopiesUnderOneLabelAreNamedWhereNoEventOpensTheStream(t *testing.T) {
	for _, name := range []string{"gemini", "ollama"} {
		for size := 1; size <= 3; size++ {
			var lines []string
			payloads := Counting()[name]
			for batch := range slices.Chunk(payloads[:3], size) {
				lines = slices.Concat(lines, batch, batch)
			}
			s := readtest.One(t, Logged("%s got %s", Plain)(strings.Join(append(lines, payloads[3]), "\n")))
			if s.Complete || !strings.Contains(streamtest.Faults(s), "capture-echoed") {
				t.Errorf("%s in batches of %d: got %s; %s", name, size, streamtest.Said(s), streamtest.Faults(s))
			}
		}
	}
}

func TestLinesAreKeptApartByTheirSource(t *testing.T) {
	lines := Counting()["ollama"]
	for _, format := range []string{"[pod/llm-%d/app] %s\n", "conn=10.0.0.1:%d %s\n"} {
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, format+format, 1, line, 2, line)
		}
		streams := readtest.All(t, log.String())
		if Statuses(streams) != "complete complete" || !IsWholeCount(streams[0]) {
			t.Errorf("%s gives %s", format, readtest.Everything(streams, nil))
		}
	}
}

func TestATimeInMillisecondsSince1970(t *testing.T) {
	s := readtest.One(t, Logged("1800000000250 %[2]s", Plain)(streamtest.Chat("c", "a")))
	if s.LoggedAt.UnixMilli() != 1800000000250 {
		t.Errorf("got %v", s.LoggedAt)
	}
}

func TestLinesOutOfOrderAreNotTheNextDay(t *testing.T) {
	s := readtest.One(t, "10:00:00.100 "+streamtest.Role("c")+"10:00:00.099 "+streamtest.Text("c", "a")+
		"10:00:00.300 "+strings.Split(streamtest.Stop("c"), "\n")[0])
	if s.Timing != nil {
		t.Errorf("times that go back were used, and give %v", s.Timing.Total)
	}
}

func TestALoggersOwnFieldsDoNotHideThePayloadBesideThem(t *testing.T) {
	fields := []string{`tag="plan b"`, `meta={"a":1}`, `meta="{\"a\":1}"`, `{"a":{}} {"b":2}`, `extra={'a': 1}`}
	for _, field := range fields {
		for _, format := range []string{"%s " + field + " msg=%s", "%s msg=%s " + field} {
			for _, encode := range []func(string) string{Plain, strconv.Quote, PythonBytes} {
				input := Logged(format, encode)(strings.ReplaceAll(streamtest.Chat("c", "a"), "\n\n", "\n"))
				if s := readtest.One(t, input); streamtest.Said(s) != `text "a", stop` {
					t.Errorf("got %s; %s; from\n%s", streamtest.Said(s), streamtest.Faults(s), input)
				}
			}
		}
	}
}

func TestAProcessIDIsNoZone(t *testing.T) {
	for stamp, hour := range map[string]int{"-4521-": 12, "-1200-": 12, "-0330 ": 15, "+08:00 ": 4, "-1500 ": 12} {
		s := readtest.One(t, Logged("2026-01-01 12:00:00,120"+stamp+"DEBUG %[2]s", Plain)(streamtest.Chat("c", "a")))
		if s.LoggedAt.Hour() != hour {
			t.Errorf("%s gives %v", stamp, s.LoggedAt)
		}
	}
}

func TestLogFields(t *testing.T) {
	sse := streamtest.Chat("c", "a", "b", "c", "d")
	want := map[string]string{"request_id": "r1", "upstream": "east one"}
	for name, format := range map[string]string{
		"prefix": `%s INFO request_id=r1 upstream="east one" api_key=` + Key + ` seq=SEQ %s`,
		"suffix": `%s request_id=r1 %s upstream='east one' seq=SEQ`,
		"logfmt": `ts=%s request_id=r1 msg=%q seq=SEQ upstream="east one" url=http://h/?key=` + Key,
		"record": `{"time":%q,"request_id":"r1","upstream":"east one","seq":SEQ,"headers":{"x-odd":"` + Key +
			`"},"msg":%q}`,
		"nested": `{"time":%q,"upstream":"east one","msg":"request_id=r1 seq=SEQ %s"}`,
	} {
		log := EachLine(strings.ReplaceAll(sse, "\n\n", "\n"), func(i int, line string) string {
			if name == "nested" {
				line = strings.ReplaceAll(line, `"`, `\"`)
			}
			return fmt.Sprintf(strings.Replace(format, "SEQ", fmt.Sprint(i), 1)+"\n", "2026-03-01T10:20:30+02:00", line)
		})
		s := readtest.One(t, log)
		if !maps.Equal(s.Fields, want) || !s.Complete {
			t.Errorf("%s: the fields are %v, of %s", name, s.Fields, streamtest.Said(s))
		}
		if !s.LoggedAt.Equal(time.Date(2026, 3, 1, 8, 20, 30, 0, time.UTC)) {
			t.Errorf("%s: it was logged at %v", name, s.LoggedAt)
		}
	}
}

// The reader knows most lines of a log by their likeness to earlier ones. Each must still get its own request and time.
func TestLinesThatAreAlikeKeepTheirRequests(t *testing.T) {
	for name, format := range map[string]string{
		"prefix": "%s request_id=%d zone=%d %s\n",
		"record": `{"time":%q,"request_id":"%d","zone":%d,"msg":%q}` + "\n",
	} {
		var log strings.Builder
		at := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
		sse := strings.TrimSpace(streamtest.Chat("c", "a", "\t", `\`, "d"))
		for line := range strings.SplitSeq(sse, "\n\n") {
			for request := range 2 {
				at = at.Add(time.Duration(request+1) * time.Millisecond)
				fmt.Fprintf(&log, format, at.Format("2006-01-02T15:04:05.000Z"), request, request+5, line)
			}
		}
		var got []string
		for _, s := range readtest.All(t, log.String()) {
			got = append(got, fmt.Sprintf("%v %s in %v", s.Fields, streamtest.Said(s), s.Timing.Total))
		}
		want := []string{
			`map[request_id:0 zone:5] text "a\t\\d", stop in 18ms`,
			`map[request_id:1 zone:6] text "a\t\\d", stop in 18ms`,
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestRequestsAreToldApartWhereverTheLoggerPutsTheirID(t *testing.T) {
	payloads := Counting()["ollama"] // Its lines have no id of their own.
	for name, write := range map[string]func(id, data string) string{
		"after the payload": func(id, data string) string { return "info: " + data + ` {"requestId":"` + id + `"} []` },
		"after its quotes":  func(id, data string) string { return "got " + Quote(data) + ` {"requestId":"` + id + `"}` },
		"in an object": func(id, data string) string {
			return `{"message":` + Quote(data) + `,"trace":{"id":"` + id + `"}}`
		},
		"beside a printed field": func(id, data string) string {
			dict := strings.NewReplacer(`"`, "'", "false", "False", "true", "True").Replace(data)
			return "level=info request_id=" + id + ` line="chunk ` + dict + `"`
		},
	} {
		var log strings.Builder
		for _, data := range payloads {
			log.WriteString(write("a", data) + "\n" + write("b", data) + "\n")
		}
		streams := readtest.All(t, log.String())
		if len(streams) != 2 || !IsWholeCount(streams[0]) || !IsWholeCount(streams[1]) {
			t.Errorf("%s: got %v", name, streams)
		}
	}
}

func TestAKeepAliveInALogIsAnEventOfItsStream(t *testing.T) {
	payloads := []string{
		`{"type":"response.created","sequence_number":0,"response":{"id":"r","status":"in_progress"}}`,
		`{"type":"keepalive","sequence_number":1}`,
		`{"type":"response.in_progress","sequence_number":2,"response":{"id":"r","status":"in_progress"}}`,
	}
	for _, write := range []func(string) string{
		Logged(`%s chunk %s {"request_id":"a"}`, Plain),
		Logged(`{"time":%q,"msg":%s}`, func(data string) string { return Quote("request_id=a chunk " + data) }),
	} {
		log := write(strings.Join(payloads, "\n"))
		if s := readtest.One(t, log); s.Events != len(payloads) {
			t.Errorf("%d events are read of\n%s", s.Events, log)
		}
	}
}

func TestMessagesOfRecordsAreNotJoinedToAWholeEvent(t *testing.T) {
	var messages []string
	for _, data := range Counting()["chat"] {
		messages = append(messages, "event: chunk", "SSE data: "+data)
	}
	log := Logged(`{"time":%q,"msg":%s}`, Quote)(strings.Join(messages, "\n"))
	if s := readtest.One(t, log); !IsWholeCount(s) {
		t.Errorf("got %s", streamtest.Said(s))
	}
}

func TestARowOfAnObjectIsNoEvent(t *testing.T) {
	const printed = "RawMessageStopEvent(\n    type='message_stop',\n    extra=None\n)"
	for _, format := range []func(string) string{
		Logged(`{"time":%q,"textPayload":%s}`, Quote),
		Logged("app-1  | %s %s\ndb-1   | it's alive {ok}", Plain),
	} {
		log := format(printed)
		streams, err := inspect.ReadAll(strings.NewReader(log), inspect.Options{})
		if err == nil {
			t.Errorf("got %v from\n%s", streams, log)
		}
	}
}

func TestAnEventsNameBeforeTheLoggersFieldsIsNotTheTimeOfTheRequest(t *testing.T) {
	sse := regexp.MustCompile(`\n+`).ReplaceAllString(streamtest.Sample(t, "anthropic-tool-calls"), "\n")
	for _, fields := range []string{" request_id=7", ` {"request_id":"7"}`} {
		s := readtest.One(t, Logged("%s DEBUG %s"+fields, Plain)(sse))
		if !s.Complete || s.Timing.FromRequest {
			t.Errorf("with%s the stream is %s, and its first token comes after %v", fields, s.Status, s.Timing.FirstToken())
		}
	}
}
