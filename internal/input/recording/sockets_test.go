package recording_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/route"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

const socketURL = "wss://llm.example/v1/responses"

func createMessage(model, lane string) string {
	return fmt.Sprintf(`{"type":"response.create","model":%q,"stream_id":%q,"input":"Go"}`, model, lane)
}

// responseMessages are the events of a response with no output, on a lane.
func responseMessages(id, lane string) (created, completed string) {
	const format = `{"type":"response.%s","stream_id":%q,"sequence_number":%d,` +
		`"response":{"id":%q,"object":"response","status":%q,"output":[]}}`
	return fmt.Sprintf(format, "created", lane, 0, id, "in_progress"), fmt.Sprintf(format, "completed", lane, 1, id, "completed")
}

func socketHAR(url string, messages ...string) string {
	var entries []string
	for i, message := range messages {
		side := "receive"
		if strings.Contains(message, `"response.create"`) {
			side = "send"
		}
		entries = append(entries, fmt.Sprintf(`{"type":%q,"time":%d,"opcode":1,"data":%s}`, side, 1800000000+i, Quote(message)))
	}
	return `{"log":{"entries":[{"request":{"method":"GET","url":"` + url + `"},"response":{"status":101},` +
		`"_webSocketMessages":[` + strings.Join(entries, ",\n") + "]}]}}"
}

func TestEachResponseOfAWebSocketIsAStream(t *testing.T) {
	askA, askB := createMessage("A", "east"), createMessage("B", "west")
	createdA, completedA := responseMessages("a", "east")
	createdB, completedB := responseMessages("b", "west")
	events := []string{createdB, createdA, completedB, completedA}
	for name, test := range map[string]struct{ input, want string }{
		"a HAR file": {socketHAR(socketURL, append([]string{askA, askB}, events...)...), "a:A b:B"},
		"a trace": {`{"timestamp":"now","request":{"method":"WEBSOCKET","path":"/v1/responses","body":` + askB +
			`,"ws_events":[` + askA + "," + askB + `]},"response":{"status":101,"body":{"id":"b","object":"response"},` +
			`"ws_events":[` + strings.Join(events, ",") + "]}}", "a:A b:B"},
		"the server's lines": {strings.Join(events, "\n"), "b: a:"},
		"both sides' lines":  {askA + "\n" + askB + "\n" + strings.Join(events, "\n"), "b:B a:A"},
	} {
		streams := readtest.All(t, test.input)
		if Pairs(streams) != test.want {
			t.Errorf("%s: got %q, want %q", name, Pairs(streams), test.want)
		}
		for _, s := range streams {
			if !s.Complete || streamtest.Faults(s) != "" {
				t.Errorf("%s: %s is %s; %s", name, s.ID, s.Status, streamtest.Faults(s))
			}
		}
	}
}

func TestAWebSocketsMessagesKeepTheirTimes(t *testing.T) {
	created, completed := responseMessages("a", "")
	s := readtest.One(t, socketHAR(socketURL, createMessage("A", ""), created, completed))
	if !s.Exchange.Started.Equal(time.Unix(1800000000, 0)) || s.Timing == nil || s.Timing.Total != 2*time.Second {
		t.Errorf("it started at %v, with %+v", s.Exchange.Started, s.Timing)
	}
}

func TestARequestWithNoEventIsNotTheServersFault(t *testing.T) {
	s := readtest.One(t, socketHAR(socketURL, createMessage("A", "")))
	if s.Complete || len(s.Findings) != 1 || s.Findings[0].Blame != stream.Capture {
		t.Errorf("got %s", readtest.Everything([]*stream.Stream{s}, nil))
	}
}

func TestAWebSocketThatHoldsNoReply(t *testing.T) {
	captured := `{"ssescope_capture":1,"method":"GET","url":"` + socketURL + `","headers":{"upgrade":"websocket"}}` + "\n"
	for name, test := range map[string]struct {
		input, hint string
	}{
		"only its opening":      {captured + `{"at_ms":4,"status":101}`, "opening of a WebSocket"},
		"a HAR's opening":       {socketHAR(socketURL), "opening of a WebSocket"},
		"another protocol":      {socketHAR("wss://chat.example/live", `{"hello":1}`), "no model's reply"},
		"one with no such path": {captured + `{"at_ms":4,"status":404}`, "no model's reply"},
		"one that declined":     {captured + `{"at_ms":4,"status":426}` + "\n" + `{"at_ms":5,"data":"no"}`, "no model's reply"},
	} {
		_, err := inspect.ReadAll(strings.NewReader(test.input), inspect.Options{})
		none, isEmpty := errors.AsType[*inspect.NoStreamError](err)
		if !isEmpty || !strings.Contains(none.Hint, test.hint) || none.LooksLikeCapture {
			t.Errorf("%s gives %#v", name, err)
		}
	}
}

// claude-tap keeps a WebSocket's events only if it is asked to, and otherwise the response that it made of them.
func TestATraceWithOnlyTheRebuiltResponse(t *testing.T) {
	trace := func(request string) string {
		return `{"timestamp":"now","request":{"method":"WEBSOCKET","path":"/v1/responses","body":` + request +
			`},"response":{"status":101,"body":{"id":"a","object":"response","status":"completed","output":[]}}}`
	}
	s := readtest.One(t, trace(createMessage("A", "")))
	if Pairs([]*stream.Stream{s}) != "a:A" || s.Evidence.Has(stream.HasWireJSON) {
		t.Errorf("got %s", readtest.Everything([]*stream.Stream{s}, nil))
	}
	s = readtest.One(t, trace(`{"model":"A","input":[{"__claude_tap_blob_ref__":{"hash":"sha256:1"}}]}`))
	if len(s.Exchange.RequestBody) > 0 || s.Exchange.Omitted == "" {
		t.Errorf("a compact trace gives %s", s.Exchange.RequestBody)
	}
}

func TestCountingTokensAsksForNoReply(t *testing.T) {
	for path, asks := range map[string]bool{"/v1/messages/count_tokens?a=/b": false, "/v1/messages": true, "/ask": true} {
		x := &stream.Exchange{URL: "http://llm.example" + path, RequestBody: []byte(ChatRequest)}
		if route.AsksModel(x) != asks {
			t.Errorf("%s: want %v", path, asks)
		}
	}
}

func TestABrokenMessageDoesNotSwallowTheNext(t *testing.T) {
	created, completed := responseMessages("a", "")
	s := readtest.One(t, socketHAR(socketURL, createMessage("A", ""), created, `{"type":"response.in_progress","a":[`, completed))
	if s.Events != 3 || !strings.HasPrefix(streamtest.Faults(s), "json-invalid") {
		t.Errorf("got %s", readtest.Everything([]*stream.Stream{s}, nil))
	}
}
