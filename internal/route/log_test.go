package route

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
)

// A logLine is a payload, or else the words of a logging statement. A time of 0 is unknown.
type logLine struct {
	seconds       float64
	request, text string
}

// readLog gives lines to a router as the reader of logs does, and returns the streams by their request.
func readLog(lines ...logLine) map[string]*stream.Stream {
	streams := map[string]*stream.Stream{}
	r := &Router{Observer: stream.Observer{Stream: func(s *stream.Stream) { streams[s.Fields["request"]] = s }}}
	connections := map[string]*Connection{}
	for i, line := range lines {
		at := time.Duration(line.seconds * float64(time.Second))
		if line.text != done && !strings.HasPrefix(line.text, "{") {
			r.Mention(Mention{Request: line.request, Statement: line.text, Line: i + 1, At: at})
			continue
		}
		if connections[line.request] == nil {
			connections[line.request] = r.Connect(new(stream.Exchange), inLog, Many)
			connections[line.request].Request = line.request
		}
		f := eventOf(line.text)
		f.Line = i + 1
		f.At = at
		f.Log.Fields = &frame.Fields{{Name: "request", Value: line.request}}
		connections[line.request].Add(f)
	}
	for _, c := range connections {
		c.Close()
	}
	return streams
}

// endOf says how a stream ended, and who is blamed for that.
func endOf(s *stream.Stream) string {
	if assemble.IsPartial(s) {
		return "partial"
	}
	if cut := s.Findings.Of(assemble.StreamCut); cut != nil {
		return "cut by the " + string(cut.Blame)
	}
	return string(s.Status)
}

func TestACutStreamIsToldFromOneThatIsStillRunning(t *testing.T) {
	const cut = "cut by the server"
	type lines = []logLine
	begun := lines{{1, "a", "start"}, {2, "a", role("a")}, {3, "a", text("a")}}
	for _, test := range []struct {
		name, want string
		rest       lines
	}{
		{"the log ends", "partial", nil},
		{"the log goes on a little", "partial", lines{{7.9, "", "health"}}},
		{"the log goes on", cut, lines{{8, "", "health"}}},
		{"another stream goes on", cut, lines{{9, "b", role("b")}}},
		{"another stream paused as long", "partial", lines{{3, "b", text("b")}, {9, "b", text("b")}}},
		{"its request ends", cut, lines{{3, "a", "end"}}},
		{"a line that follows each chunk", "partial", lines{{3, "a", "sent"}, {4, "a", text("a")}, {4, "a", "sent"}}},
		{
			"a line that other streams went on after", "partial",
			lines{{3, "a", "first token"}, {3, "b", text("b")}, {3, "b", "first token"}, {4, "b", text("b")}},
		},
		{"it is complete", "complete", lines{{4, "a", stop("a")}, {4, "a", done}, {4, "a", "end"}, {99, "", "health"}}},
	} {
		if got := endOf(readLog(append(begun, test.rest...)...)["a"]); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAModelMayBeSilentForLongerBeforeItsOutput(t *testing.T) {
	for end, want := range map[float64]string{60: "partial", 61: "cut by the server"} {
		if got := endOf(readLog(logLine{1, "a", role("a")}, logLine{end, "", "health"})["a"]); got != want {
			t.Errorf("in a log that ends at %v s: got %q", end, got)
		}
	}
}

func TestWithoutTimesSilenceIsCountedInEvents(t *testing.T) {
	for others, want := range map[int]string{minSilentEvents - 1: "partial", minSilentEvents: "cut by the server"} {
		lines := []logLine{{0, "a", role("a")}, {0, "a", text("a")}}
		for range others {
			lines = append(lines, logLine{0, "b", text("b")})
		}
		if got := endOf(readLog(lines...)["a"]); got != want {
			t.Errorf("after %d other events: got %q", others, got)
		}
	}
}

func TestNoStreamFailsInAnyWindowOnAHealthyLog(t *testing.T) {
	var lines []logLine
	for _, id := range []string{"a", "b"} {
		for _, written := range []string{"start", role(id), text(id), text(id), stop(id), usage(id), done, "end"} {
			lines = append(lines, logLine{1 + float64(len(lines))/10, id, written})
		}
	}
	for from := range lines {
		for to := from; to <= len(lines); to++ {
			for request, s := range readLog(lines[from:to]...) {
				if end := endOf(s); end != "partial" && end != "complete" {
					t.Errorf("in lines %d to %d, %s is %s: %v", from+1, to, request, end, s.Findings)
				}
				if s.Findings.Of(assemble.FinishMissing) != nil {
					t.Errorf("in lines %d to %d, %s has %v", from+1, to, request, s.Findings)
				}
			}
		}
	}
}

func TestAStreamThatBeganBeforeTheLogCanStillBeCut(t *testing.T) {
	if got := endOf(readLog(logLine{1, "a", text("a")}, logLine{1, "a", "end"})["a"]); got != "cut by the server" {
		t.Errorf("got %q", got)
	}
}

func TestTheFirstLineOfARequestGivesItsTime(t *testing.T) {
	streams := readLog(
		logLine{1, "a", "start"}, logLine{1, "late", "sent"}, logLine{2, "a", "routed"},
		logLine{3, "a", role("a")}, logLine{3, "late", text("c")}, logLine{3, "unannounced", role("b")},
		logLine{4, "a", text("a")}, logLine{4, "late", text("c")}, logLine{4, "unannounced", text("b")},
	)
	for request, want := range map[string]time.Duration{
		"a": 3 * time.Second, "late": stream.Unknown, "unannounced": stream.Unknown,
	} {
		if got := streams[request].Timing.FirstToken(); got != want {
			t.Errorf("%s: got %v, want %v", request, got, want)
		}
	}
}

func TestARefusalKeepsTheFieldsAndTimeOfItsLine(t *testing.T) {
	var s *stream.Stream
	r := &Router{Observer: stream.Observer{Stream: func(final *stream.Stream) { s = final }}}
	f := eventOf(`{"error":{"message":"No healthy upstream"}}`)
	f.Form = stream.Bare
	f.Log.Fields = &frame.Fields{{Name: "upstream", Value: "pool-c"}}
	f.Log.Time = frame.LogTime{Year: 2026, Month: 1, Day: 2, Since: time.Hour}
	r.Connect(new(stream.Exchange), inLog, Many).Add(f)
	if !s.Refused() || s.LoggedAt.Hour() != 1 || s.Findings[0].Origin.Fields["upstream"] != "pool-c" {
		t.Errorf("got %v at %v with %v", s, s.LoggedAt, s.Fields)
	}
}

func TestRequestsWithNoStreamAreForgotten(t *testing.T) {
	r := new(Router)
	for i := range 4 * limit.OpenStreams {
		r.Mention(Mention{Request: fmt.Sprint(i), Line: i + 1})
	}
	if kept := len(r.log.requests); kept > 2*limit.OpenStreams {
		t.Errorf("%d are kept", kept)
	}
}
