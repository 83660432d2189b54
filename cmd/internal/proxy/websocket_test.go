package proxy

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/gobwas/ws"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

const socketKey = "sk-proj-test1234567890abcdefGHIJ"

// eventsOn returns the messages of a response on a lane.
func eventsOn(t *testing.T, lane string) []string {
	var events []string
	for line := range strings.Lines(streamtest.Sample(t, "responses-tool-calls")) {
		rest, isData := strings.CutPrefix(strings.TrimSpace(line), "data: {")
		if isData {
			events = append(events, fmt.Sprintf(`{"stream_id":%q,%s`, lane, rest))
		}
	}
	return events
}

func requestOn(lane string) string {
	const format = `{"type":"response.create","stream_id":%q,"model":"m","input":[{"role":"user","content":"Hi"}]}`
	return fmt.Sprintf(format, lane)
}

// converse sends the requests through a proxy. The server then sends the events and closes with 1011,
// and the client must get them all.
func converse(t *testing.T, path string, mode websocket.CompressionMode, requests, events []string) chan Saved {
	address, _, done := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
		server, err := websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: mode, CompressionThreshold: 1})
		if err != nil {
			t.Error(err)
			return
		}
		for _, want := range requests {
			_, got, err := server.Read(t.Context())
			if string(got) != want {
				t.Errorf("the server got %v and %s", err, got)
			}
		}
		for _, event := range events {
			server.Write(t.Context(), websocket.MessageText, []byte(event))
		}
		server.Close(websocket.StatusInternalError, "restart")
	})
	header := http.Header{"Authorization": {"Bearer " + socketKey}}
	options := &websocket.DialOptions{CompressionMode: mode, CompressionThreshold: 1, HTTPHeader: header}
	client, _, err := websocket.Dial(t.Context(), address+path, options)
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseNow()
	for _, request := range requests {
		client.Write(t.Context(), websocket.MessageText, []byte(request))
	}
	for _, want := range append(events, "") {
		_, got, err := client.Read(t.Context())
		if string(got) != want {
			t.Fatalf("the client got %v and %s", err, got)
		}
	}
	return done
}

func TestEachResponseOfAWebSocketIsAnExchange(t *testing.T) {
	east := eventsOn(t, "east")
	west := eventsOn(t, "west")
	var events []string
	for i := range east {
		events = append(events, west[i], east[i])
	}
	events = append(events, east...)
	checker, _ := validate.New(validate.Options{Ignore: []string{"request-tool-undeclared"}})

	for _, mode := range []websocket.CompressionMode{
		websocket.CompressionDisabled, websocket.CompressionContextTakeover, websocket.CompressionNoContextTakeover,
	} {
		requests := []string{requestOn("east"), requestOn("east"), requestOn("west")}
		done := converse(t, "/v1/responses", mode, requests, events)
		for _, number := range []int{3, 1, 2} {
			saved := <-done
			s := saved.stream(t)
			isIntact := s.Complete && s.Events == len(east) && s.Exchange.Ending == stream.Closed
			if saved.Number != number || !isIntact || string(s.Exchange.RequestBody) != requests[number-1] {
				t.Errorf("mode %d: exchange %d is %s, with %d events", mode, saved.Number, s.Status, s.Events)
			}
			if found := checker.Check(s); len(found) > 0 {
				t.Errorf("mode %d: found %v", mode, found)
			}
		}
	}
}

func TestAWebSocketThatClosesCutsItsResponse(t *testing.T) {
	events := append(eventsOn(t, "")[:3], `{"type":"note","text":"`+socketKey+`"}`)
	saved := <-converse(t, "/v1/responses", websocket.CompressionContextTakeover, []string{requestOn("")}, events)
	s := saved.stream(t)
	hasReason := strings.Contains(s.Exchange.EndingDetail, "1011 restart")
	if s.Complete || s.Exchange.Ending != stream.ServerHangUp || !hasReason {
		t.Errorf("got %s, and the ending %s: %s", s.Status, s.Exchange.Ending, s.Exchange.EndingDetail)
	}
	if text, _ := os.ReadFile(saved.File); bytes.Contains(text, []byte(socketKey)) {
		t.Errorf("the key is in\n%s", text)
	}
}

func TestAnErrorOfNoLaneIsRecorded(t *testing.T) {
	events := append(eventsOn(t, "east")[:3], `{"type":"error","status":429,"error":{"message":"Slow down"}}`)
	saved := <-converse(t, "/v1/responses", websocket.CompressionDisabled, []string{requestOn("east")}, events)
	if s := saved.stream(t); s.Error == nil || s.Error.Message != "Slow down" {
		t.Errorf("got %s, and the error %v", s.Status, s.Error)
	}
}

// A pipeEnd is a connection whose other end is never heard from.
type pipeEnd struct{ net.Conn }

func (pipeEnd) Write(data []byte) (int, error) { return len(data), nil }

// openSocket returns a WebSocket on which a request has been sent, and the server's end of it.
func openSocket(t *testing.T) (*webSocket, net.Conn, chan Saved) {
	request := httptest.NewRequest(http.MethodGet, "http://127.0.0.1/v1/responses", nil)
	p := &Proxy{Folder: t.TempDir(), Upstream: request.URL.JoinPath("..")}
	done := make(chan Saved, 10)
	p.OnSaved(func(saved Saved) { done <- saved })
	t.Cleanup(p.reporting.Wait)
	near, server := net.Pipe()
	s := p.watchSocket(request, &http.Response{Header: http.Header{"Upgrade": {"websocket"}}}, pipeEnd{near})
	t.Cleanup(func() { s.Close() })
	s.Write(textFrame(requestOn("")))
	go io.Copy(io.Discard, s)
	return s, server, done
}

func textFrame(message string) []byte { return ws.MustCompileFrame(ws.NewTextFrame([]byte(message))) }

func TestTheWaitBeforeARetryIsNotTheFailedResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, server, done := openSocket(t)
		created := textFrame(eventsOn(t, "")[0])
		server.Write(created)
		time.Sleep(time.Second)
		server.Write(textFrame(`{"type":"error","error":{"message":"Try again"}}`))
		time.Sleep(time.Minute)
		s.Write(textFrame(requestOn("")))
		server.Write(created)
		if saved := <-done; saved.EndedAt-saved.Sent != time.Second {
			t.Errorf("it ended at %v", saved.EndedAt)
		}
	})
}

func TestMessagesOfNoResponseAreReportedOnce(t *testing.T) {
	s, _, _ := openSocket(t)
	s.Write(textFrame(`{"type":"hello"}`))
	s.Write(textFrame(`{"type":"hello"}`))
	if s.proxy.count != 2 {
		t.Errorf("got %d captures, for a request and a report", s.proxy.count)
	}
}

func TestTheSideThatEndsAWebSocketIsNamed(t *testing.T) {
	for _, test := range []struct {
		end    func(s *webSocket, server net.Conn)
		ending stream.Ending
		detail string
	}{
		{func(s *webSocket, _ net.Conn) { s.Close() }, stream.ClientHangUp, ""},
		{func(s *webSocket, _ net.Conn) { s.CloseWrite() }, stream.ClientHangUp, ""},
		{func(_ *webSocket, c net.Conn) { c.Close() }, stream.ServerHangUp, "the server dropped the WebSocket"},
		{func(s *webSocket, _ net.Conn) {
			s.Write(ws.CompiledClose)
			s.Close()
		}, stream.ClientHangUp, "the client closed the WebSocket"},
	} {
		s, server, done := openSocket(t)
		test.end(s, server)
		if saved := <-done; saved.Ending != test.ending || saved.EndingDetail != test.detail {
			t.Errorf("got %s and %q, want %s and %q", saved.Ending, saved.EndingDetail, test.ending, test.detail)
		}
	}
}

func TestMessagesThatAreNotRecordedAreNamed(t *testing.T) {
	for path, want := range map[string]string{"/v1/realtime": "not known", "/v1/responses": "belong to no response"} {
		saved := <-converse(t, path, websocket.CompressionDisabled, []string{`{"type":"hello"}`}, []string{"hi"})
		if text, _ := os.ReadFile(saved.File); !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s: got\n%s", path, text)
		}
	}
}

func TestFramesAreJoinedHoweverTheyAreSplit(t *testing.T) {
	long := strings.Repeat("舟", 30_000)
	var wire []byte
	for _, frame := range []ws.Frame{
		ws.NewFrame(ws.OpText, false, []byte("a")),
		ws.NewPingFrame([]byte("ping")),
		ws.MaskFrame(ws.NewFrame(ws.OpContinuation, false, []byte(long[:200]))),
		ws.NewFrame(ws.OpContinuation, true, []byte(long[200:])),
		ws.NewTextFrame(nil),
		ws.NewCloseFrame(ws.NewCloseFrameBody(ws.StatusGoingAway, "bye")),
	} {
		wire = append(wire, ws.MustCompileFrame(frame)...)
	}
	for _, size := range []int{1, 7, len(wire)} {
		var got []string
		reader := frameReader{
			onMessage: func(message []byte) { got = append(got, string(message)) },
			onClose:   func(_ ws.StatusCode, reason string) { got = append(got, reason) },
		}
		sent := bytes.Clone(wire)
		for piece := range slices.Chunk(sent, size) {
			err := reader.write(piece)
			if err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, []string{"a" + long, "", "bye"}) || !bytes.Equal(sent, wire) {
			t.Errorf("in writes of %d bytes: got %d messages, or the bytes changed", size, len(got))
		}
	}
}

func TestAFrameThatCannotBeReadIsAnError(t *testing.T) {
	for want, header := range map[string]ws.Header{
		"over the limit":         {Fin: true, OpCode: ws.OpText, Length: maxMessageBytes + 1},
		"unknown extension":      {Fin: true, OpCode: ws.OpText, Length: 1, Rsv: ws.Rsv(false, true, false)},
		"cannot be decompressed": {Fin: true, OpCode: ws.OpText, Length: 1, Rsv: ws.Rsv(true, false, false)},
	} {
		var wire bytes.Buffer
		ws.WriteHeader(&wire, header)
		err := new(frameReader).write(append(wire.Bytes(), 0xff))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFragmentsCountTowardsTheLimitTogether(t *testing.T) {
	wire := bytes.NewBuffer(ws.MustCompileFrame(ws.NewFrame(ws.OpText, false, []byte("a"))))
	ws.WriteHeader(wire, ws.Header{Fin: true, OpCode: ws.OpContinuation, Length: maxMessageBytes})
	if err := new(frameReader).write(wire.Bytes()); err != errLargeMessage {
		t.Errorf("got %v", err)
	}
}

// Only the first fragment is marked as compressed. The bytes are those of RFC 7692, section 7.2.3.1.
func TestACompressedMessageMayBeFragmented(t *testing.T) {
	got := ""
	reader := frameReader{onMessage: func(message []byte) { got = string(message) }}
	err := reader.write([]byte("\x41\x03\xf2\x48\xcd" + "\x80\x04\xc9\xc9\x07\x00"))
	if err != nil || got != "Hello" {
		t.Errorf("got %v and %q", err, got)
	}
}

func TestAMessageMayReferToTheWholeWindow(t *testing.T) {
	message := make([]byte, 30<<10)
	rand.NewChaCha8([32]byte{}).Read(message)
	var got [][]byte
	reader := frameReader{onMessage: func(message []byte) { got = append(got, message) }}
	var compressed bytes.Buffer
	deflater, _ := flate.NewWriter(&compressed, flate.BestCompression)
	for range 3 {
		compressed.Reset()
		deflater.Write(message)
		deflater.Flush()
		frame := ws.NewBinaryFrame(bytes.TrimSuffix(compressed.Bytes(), []byte("\x00\x00\xff\xff")))
		frame.Header.Rsv = ws.Rsv(true, false, false)
		err := reader.write(ws.MustCompileFrame(frame))
		if err != nil || !bytes.Equal(got[len(got)-1], message) {
			t.Fatalf("got %v, or another message", err)
		}
	}
}
