package replay_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func load(t *testing.T, arguments ...string) (all []*capture.Recording) {
	groups, err := source.Resolve(&source.Config{Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	for _, inputs := range groups {
		recordings, err := replay.Load(t.Context(), inputs[0], false, 0)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, recordings...)
	}
	return all
}

func serve(t *testing.T, faults replay.Faults, arguments ...string) func() (string, error) {
	server := httptest.NewServer(replay.NewServer(load(t, arguments...), 0, faults))
	t.Cleanup(server.Close)
	return func() (string, error) {
		response, err := http.Post(server.URL+"/v1/chat/completions", "", nil)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}

func TestResponsesComeInTurnWithTheirBytes(t *testing.T) {
	get := serve(t, replay.NoFaults(), "sample:gemini-tool-calls", "sample:dashscope-text", "sample:ollama-text", "sample:broken-cut", "sample:slow-capture")
	for _, name := range []string{"gemini-tool-calls", "dashscope-text", "ollama-text", "broken-cut", "openai-text", "gemini-tool-calls"} {
		if got, err := get(); got != streamtest.Sample(t, name) || err != nil {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}

func TestWhatACaptureLostIsFramedAfresh(t *testing.T) {
	want := streamtest.Chat("c", "a")
	for name, text := range map[string]string{
		"log":     strings.ReplaceAll(want, "data:", "INFO data:"),
		"bare":    strings.NewReplacer(streamtest.Done, "", "data: ", "").Replace(want),
		"trimmed": strings.TrimSpace(want),
	} {
		file := filepath.Join(t.TempDir(), name)
		os.WriteFile(file, []byte(text), 0o600)
		if got, _ := serve(t, replay.NoFaults(), file)(); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestFaults(t *testing.T) {
	whole := streamtest.Sample(t, "openai-text")
	three := strings.Join(strings.SplitAfter(whole, "\n\n")[:3], "")
	for name, test := range map[string]struct {
		set    func(*replay.Faults)
		want   string
		hangUp bool
	}{
		"cut":           {func(f *replay.Faults) { f.CutAfter = 3 }, three, true},
		"no terminator": {func(f *replay.Faults) { f.DropTerminator = true }, strings.TrimSuffix(whole, streamtest.Done), false},
		"stall":         {func(f *replay.Faults) { f.StallAfter, f.Stall, f.Split = 3, time.Millisecond, 5 }, whole, false},
	} {
		faults := replay.NoFaults()
		test.set(&faults)
		if got, err := serve(t, faults, "sample:slow-capture")(); got != test.want || (err != nil) != test.hangUp {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}

func TestAnErrorIsInTheStreamsOwnDialect(t *testing.T) {
	faults := replay.NoFaults()
	faults.ErrorAfter = 2
	for _, name := range []string{"openai-text", "anthropic-tool-calls", "responses-tool-calls", "gemini-tool-calls", "ollama-text", "dashscope-text"} {
		body, _ := serve(t, faults, "sample:"+name)()
		streams, _ := inspect.ReadAll(strings.NewReader(body), inspect.Options{})
		if len(streams) != 1 || streams[0].Events != 3 || streams[0].Error == nil || !strings.Contains(streams[0].Error.Message, "injected") {
			t.Errorf("%s: got\n%s", name, body)
		}
	}
}

type writeRecorder struct {
	*httptest.ResponseRecorder
	sizes []int
}

func (w *writeRecorder) Write(data []byte) (int, error) {
	w.sizes = append(w.sizes, len(data))
	return len(data), nil
}

func TestEachReadIsOneWrite(t *testing.T) {
	recordings, w := load(t, "sample:slow-capture"), &writeRecorder{ResponseRecorder: httptest.NewRecorder()}
	replay.NewServer(recordings, 0, replay.NoFaults()).ServeHTTP(w, httptest.NewRequest("POST", "/", nil))
	for i, read := range recordings[0].Reads {
		if w.sizes[i] != len(read.Data) {
			t.Fatalf("write %d has %d bytes, not %d", i, w.sizes[i], len(read.Data))
		}
	}
}
