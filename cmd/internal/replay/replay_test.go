package replay_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const gap = 20 * time.Millisecond

// load returns a server of the inputs, at a speed of 0.
func load(t *testing.T, faults replay.Faults, arguments ...string) *replay.Server {
	groups, err := source.Resolve(&source.Config{Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	library, err := replay.NewLibrary(gap)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { library.Close() })
	for _, in := range slices.Concat(groups...) {
		if err := library.Load(t.Context(), in, nil); err != nil {
			t.Fatal(err)
		}
	}
	return &replay.Server{Player: replay.Player{Faults: faults}, Library: library}
}

// serve returns a function that gets the next response, and the error with which its body ends.
func serve(t *testing.T, faults replay.Faults, arguments ...string) func() (string, error) {
	server := httptest.NewServer(load(t, faults, arguments...))
	t.Cleanup(server.Close)
	return func() (string, error) {
		response, err := http.Post(server.URL+"/v1/chat/completions", "", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}

func fileOf(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func captureOf(t *testing.T, header stream.Header, body []byte) string {
	x := &stream.Exchange{Method: "POST", Status: http.StatusOK, Header: header, Ending: stream.Closed}
	var text strings.Builder
	if err := capture.Write(&text, &capture.Recording{Exchange: x, Reads: []capture.Read{{Data: body}}}); err != nil {
		t.Fatal(err)
	}
	return fileOf(t, text.String())
}

func TestResponsesComeInTurnWithTheirBytes(t *testing.T) {
	names := []string{"gemini-tool-calls", "dashscope-text", "ollama-text", "broken-cut"}
	var arguments []string
	for _, name := range names {
		arguments = append(arguments, "sample:"+name)
	}
	get := serve(t, replay.NoFaults(), append(arguments, "sample:slow-capture")...)
	for _, name := range append(names, "openai-text", names[0]) {
		if got, err := get(); got != streamtest.Sample(t, name) || err != nil {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}

func TestWhatACaptureLostIsFramedAfresh(t *testing.T) {
	chat := streamtest.Chat("c", "a")
	named := streamtest.Sample(t, "anthropic-tool-calls")
	var namesLost strings.Builder
	for line := range strings.Lines(named) {
		if data, isData := strings.CutPrefix(line, "data: "); isData {
			namesLost.WriteString(data)
		}
	}
	for name, test := range map[string]struct{ text, want string }{
		"log":        {strings.ReplaceAll(chat, "data:", "INFO data:"), chat},
		"bare":       {strings.NewReplacer(streamtest.Done, "", "data: ", "").Replace(chat), chat},
		"trimmed":    {strings.TrimSpace(chat), chat},
		"names lost": {namesLost.String(), named},
	} {
		if got, _ := serve(t, replay.NoFaults(), fileOf(t, test.text))(); got != test.want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestContentEncodingIsSentOnlyWithAnEncodedBody(t *testing.T) {
	want := streamtest.Chat("c", "a")
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	io.WriteString(w, want)
	w.Close()
	for _, body := range [][]byte{packed.Bytes(), []byte(want)} {
		got, err := serve(t, replay.NoFaults(), captureOf(t, stream.Header{"content-encoding": "gzip"}, body))()
		if got != want {
			t.Errorf("got %v and %q", err, got)
		}
	}
}

func TestFaults(t *testing.T) {
	whole := streamtest.Sample(t, "openai-text")
	three := strings.Join(strings.SplitAfter(whole, "\n\n")[:3], "")
	unterminated := strings.TrimSuffix(whole, streamtest.Done)
	for name, test := range map[string]struct {
		set    func(*replay.Faults)
		want   string
		hangUp bool
	}{
		"cut":           {func(f *replay.Faults) { f.CutAfter = 3 }, three, true},
		"no terminator": {func(f *replay.Faults) { f.DropTerminator = true }, unterminated, false},
		"clean end":     {func(f *replay.Faults) { f.EndAfter = 3 }, three, false},
		"end at once":   {func(f *replay.Faults) { f.EndAfter = 0 }, "", false},
	} {
		faults := replay.NoFaults()
		test.set(&faults)
		if got, err := serve(t, faults, "sample:slow-capture")(); got != test.want || (err != nil) != test.hangUp {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}

func TestAFaultThatComesTooLateIsLogged(t *testing.T) {
	events := strings.Count(streamtest.Sample(t, "openai-text"), "data:")
	for after, isMissed := range map[int]bool{events - 1: false, events: true} {
		faults := replay.NoFaults()
		faults.EndAfter = after
		server := load(t, faults, "sample:openai-text")
		log := ""
		server.Log = func(line string) { log += line }
		ask(server, chatPath, "{}")
		if strings.Contains(log, "no fault") != isMissed {
			t.Errorf("after %d events: got %q", after, log)
		}
	}
}

func TestAnErrorIsInTheStreamsOwnDialect(t *testing.T) {
	faults := replay.NoFaults()
	faults.ErrorAfter = 2
	for _, name := range []string{
		"openai-text", "anthropic-tool-calls", "responses-tool-calls",
		"gemini-tool-calls", "ollama-text", "dashscope-text",
	} {
		body, _ := serve(t, faults, "sample:"+name)()
		streams, _ := inspect.ReadAll(strings.NewReader(body), inspect.Options{})
		if len(streams) != 1 || streams[0].Events != 3 || streams[0].Error == nil {
			t.Fatalf("%s: got\n%s", name, body)
		}
		if message := streams[0].Error.Message; !strings.Contains(message, "injected") {
			t.Errorf("%s: got %q", name, message)
		}
	}
}

func TestAPreflightUsesUpNoResponse(t *testing.T) {
	server := load(t, replay.NoFaults(), "sample:openai-text", "sample:llmeu-text")
	var last *httptest.ResponseRecorder
	for _, method := range []string{http.MethodOptions, http.MethodHead, http.MethodPost} {
		last = httptest.NewRecorder()
		request := httptest.NewRequest(method, "/", nil)
		request.Header.Set("Origin", "http://localhost:3000")
		server.ServeHTTP(last, request)
		if allowed := last.Header().Get("Access-Control-Allow-Origin"); allowed != "http://localhost:3000" {
			t.Errorf("%s allows %q", method, allowed)
		}
	}
	if last.Body.String() != streamtest.Sample(t, "openai-text") {
		t.Errorf("got\n%s", last.Body)
	}
}

// A timedClient keeps each write with its time.
type timedClient struct {
	*httptest.ResponseRecorder
	started time.Time
	writes  []capture.Read
}

func (c *timedClient) Write(data []byte) (int, error) {
	c.writes = append(c.writes, capture.Read{At: time.Since(c.started), Data: bytes.Clone(data)})
	return len(data), nil
}

// play returns the writes of a response to a client that leaves after an hour, on a clock that is not real.
func play(t *testing.T, server *replay.Server, speed float64) (writes []capture.Read, took time.Duration) {
	server.Speed = speed
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		client := &timedClient{ResponseRecorder: httptest.NewRecorder(), started: time.Now()}
		defer func() {
			if hangUp := recover(); hangUp != nil && hangUp != http.ErrAbortHandler {
				panic(hangUp)
			}
			writes = client.writes
			took = time.Since(client.started)
		}()
		server.ServeHTTP(client, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil))
	})
	return writes, took
}

func TestEachReadIsOneWriteAtItsTime(t *testing.T) {
	recordings, err := capture.ReadAll(strings.NewReader(streamtest.Sample(t, "slow-capture")))
	if err != nil {
		t.Fatal(err)
	}
	reads := recordings[0].Reads
	for _, speed := range []time.Duration{1, 10} {
		writes, _ := play(t, load(t, replay.NoFaults(), "sample:slow-capture"), float64(speed))
		if len(writes) != len(reads) {
			t.Fatalf("got %d writes for %d reads", len(writes), len(reads))
		}
		for i, read := range reads {
			if !bytes.Equal(writes[i].Data, read.Data) || (writes[i].At-read.At/speed).Abs() > time.Microsecond {
				t.Fatalf("speed %d: write %d came at %v, for a read at %v", speed, i, writes[i].At, read.At)
			}
		}
	}
}

func TestAStallDelaysAllThatFollows(t *testing.T) {
	faults := replay.NoFaults()
	faults.StallAfter = 3
	faults.Stall = time.Minute
	writes, _ := play(t, load(t, faults, "sample:openai-text"), 1)
	for i, want := range []time.Duration{0, gap, 2 * gap, time.Minute + 3*gap, time.Minute + 4*gap} {
		if writes[i].At != want {
			t.Errorf("event %d came at %v, not %v", i, writes[i].At, want)
		}
	}
}

func TestAStallWithNoTimeLastsUntilTheClientLeaves(t *testing.T) {
	faults := replay.NoFaults()
	faults.StallAfter = 3
	writes, took := play(t, load(t, faults, "sample:openai-text"), 0)
	if len(writes) != 3 || took != time.Hour {
		t.Errorf("got %d events in %v", len(writes), took)
	}
}

func TestThePiecesOfASplitAreSentApart(t *testing.T) {
	faults := replay.NoFaults()
	faults.Split = 2
	writes, _ := play(t, load(t, faults, "sample:openai-text"), 0)
	var body []byte
	var previous time.Duration
	cutCharacters := 0
	for i, write := range writes {
		wantedPause := time.Millisecond
		if !utf8.RuneStart(write.Data[0]) {
			wantedPause = 50 * time.Millisecond
			cutCharacters++
		}
		if len(write.Data) > 2 || write.At-previous < wantedPause {
			t.Fatalf("write %d is %q, after a pause of %v", i, write.Data, write.At-previous)
		}
		body = append(body, write.Data...)
		previous = write.At
	}
	if cutCharacters == 0 || string(body) != streamtest.Sample(t, "openai-text") {
		t.Errorf("got %d cuts inside a character, and\n%s", cutCharacters, body)
	}
}

func TestBinaryFramesAreCarriedUnchanged(t *testing.T) {
	recordings, err := capture.ReadAll(strings.NewReader(streamtest.Sample(t, "bedrock-tool-calls")))
	if err != nil {
		t.Fatal(err)
	}
	var frames strings.Builder
	for _, read := range recordings[0].Reads {
		frames.Write(read.Data)
	}
	file := fileOf(t, frames.String())
	for _, input := range []string{"sample:bedrock-tool-calls", file} {
		if got, err := serve(t, replay.NoFaults(), input)(); got != frames.String() {
			t.Errorf("%s: got %v and %q", input, err, got)
		}
	}

	faults := replay.NoFaults()
	faults.ErrorAfter = 2
	body, _ := serve(t, faults, file)()
	streams, _ := inspect.ReadAll(strings.NewReader(body), inspect.Options{})
	if len(streams) != 1 || streams[0].Error == nil || !strings.Contains(streams[0].Error.Message, "injected") {
		t.Errorf("got %q", body)
	}
}
