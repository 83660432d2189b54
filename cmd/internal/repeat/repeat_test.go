package repeat_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/repeat"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

const (
	question  = `{"model":"m","stream":true,"messages":[{"role":"user","content":"How many?"}]}`
	withTools = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Weather?"}],` +
		`"tools":[{"type":"function","function":{"name":"weather",` +
		`"parameters":{"type":"object","required":["city"]}}}]}`
)

var (
	healthy   = streamtest.Chat("c", "Nine")
	truncated = streamtest.Role("c") + streamtest.Text("c", "Ni")
)

// serve answers each request, numbered from 1, with what a function returns. It also returns their count.
func serve(t testing.TB, answer func(number int, w http.ResponseWriter) string) (string, *atomic.Int32) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, answer(int(count.Add(1)), w))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1/chat/completions", &count
}

func inTurn(bodies ...string) func(int, http.ResponseWriter) string {
	return func(number int, _ http.ResponseWriter) string { return bodies[(number-1)%len(bodies)] }
}

func refuse(w http.ResponseWriter, status int) string {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(status)
	return `{"error":{"message":"not now"}}`
}

func newRun(t testing.TB, options repeat.Options, urls []string, bodies ...string) *repeat.Run {
	t.Setenv("TMPDIR", t.TempDir())
	options.Concurrency = cmp.Or(options.Concurrency, 1)
	var templates []live.Template
	for _, body := range bodies {
		templates = append(templates, live.Template{Body: []byte(body)})
	}
	plan, err := repeat.NewPlan(options, source.Config{Arguments: urls}, templates)
	if err != nil {
		t.Fatal(err)
	}
	run, err := repeat.NewRun(plan, new(validate.Checker), nil)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// figures are what the tests read of a target's JSON.
type figures struct {
	Streams, Failed, Answers, Retries int
	Stopped, Captures                 string
	Findings                          []struct{ Rule, Capture string }

	Varied   stats.RateJSON `json:"varied_rate"`
	Called   stats.RateJSON `json:"tool_call_rate"`
	Valid    stats.RateJSON `json:"valid_call_rate"`
	Examples struct {
		InvalidCall string   `json:"invalid_call"`
		NoCall      string   `json:"no_call"`
		Answers     []string `json:"different_answers"`
	}
}

// send returns the figures of the first target, and the text of the result.
func send(ctx context.Context, t *testing.T, run *repeat.Run, observers ...stream.Observer) (figures, string) {
	err := run.Send(ctx, observers...)
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	screen := term.NewScreen(&output, term.Display{})
	run.WriteJSON(screen)
	screen.Fail(terminal.Draw(screen, view.Of(run.Blocks()...)))
	var first figures
	err = cmp.Or(screen.Flush(), json.NewDecoder(strings.NewReader(output.String())).Decode(&first))
	if err != nil {
		t.Fatal(err)
	}
	return first, output.String()
}

func capturesIn(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

func TestTheConcurrencyIsReachedAndNotPassed(t *testing.T) {
	const concurrency = 5
	var firstWave sync.WaitGroup
	firstWave.Add(concurrency)
	var open atomic.Int32
	url, _ := serve(t, func(number int, _ http.ResponseWriter) string {
		defer open.Add(-1)
		if open.Add(1) > concurrency {
			t.Error("too many requests are in flight")
		}
		if number <= concurrency {
			firstWave.Done()
			firstWave.Wait()
		}
		return healthy
	})
	options := repeat.Options{Repeat: 30, Concurrency: concurrency}
	got, _ := send(t.Context(), t, newRun(t, options, []string{url}, question))
	if got.Streams != 30 || got.Failed != 0 || got.Answers != 1 || got.Stopped != "" {
		t.Errorf("got %+v", got)
	}
}

func call(name, arguments string) string {
	delta := fmt.Sprintf(`"tool_calls":[{"index":0,"id":"k","type":"function","function":{"name":%q,"arguments":%q}}]`,
		name, arguments)
	return streamtest.Role("c") + streamtest.Chunk("c", delta, "tool_calls") + streamtest.Done
}

func TestCallsAndAnswersLeadToTheirCaptures(t *testing.T) {
	url, _ := serve(t, inTurn(
		call("weather", `{"city":"Oslo","days":1}`),
		call("weather", `{"days": 1, "city": "Oslo"}`), // the same answer
		call("weather", `{"town":"Oslo"}`),
		healthy,
		call("whether", `{"city":"Oslo"}`),
		call("weather", `{"city":`),
		truncated))
	got, _ := send(t.Context(), t, newRun(t, repeat.Options{Repeat: 7}, []string{url}, withTools))
	counts := []int{got.Called.Count, got.Called.Of, got.Valid.Count, got.Valid.Of, got.Answers}
	if !slices.Equal(counts, []int{5, 6, 2, 5, 5}) {
		t.Errorf("got %v", counts)
	}
	examples := append(got.Examples.Answers, got.Examples.InvalidCall, got.Examples.NoCall)
	for i, number := range []int{1, 3, 3, 4} {
		_, err := os.Stat(examples[i])
		if err != nil || filepath.Base(examples[i]) != strconv.Itoa(number)+".jsonl" {
			t.Errorf("example %d is %s: %v", i, examples[i], err)
		}
	}
}

func TestAnswersVaryOnlyWithinARequest(t *testing.T) {
	other := streamtest.Chat("c", "Ten")
	url, _ := serve(t, inTurn(healthy, other, other, healthy, other, healthy))
	got, _ := send(t.Context(), t, newRun(t, repeat.Options{Repeat: 2}, []string{url}, question, question, question))
	if got.Varied.Count != 1 || got.Varied.Of != 3 {
		t.Errorf("got %+v", got.Varied)
	}
}

func TestWithNoFolderEveryFaultyStreamIsKept(t *testing.T) {
	url, _ := serve(t, inTurn(append(slices.Repeat([]string{healthy}, 9), truncated)...))
	got, _ := send(t.Context(), t, newRun(t, repeat.Options{Repeat: 30}, []string{url}, question))
	kept := capturesIn(got.Captures)
	const maxExamples = 2
	for _, name := range []string{"10.jsonl", "20.jsonl", "30.jsonl"} {
		if !slices.Contains(kept, name) || len(kept) > 3+maxExamples {
			t.Errorf("kept %v", kept)
		}
	}
}

func TestOnlyARateLimitIsRetried(t *testing.T) {
	url, sent := serve(t, func(number int, w http.ResponseWriter) string {
		switch number {
		case 2:
			return refuse(w, http.StatusTooManyRequests)
		case 4:
			return refuse(w, http.StatusServiceUnavailable)
		case 5:
			panic(http.ErrAbortHandler)
		}
		return healthy
	})
	folder := t.TempDir()
	got, _ := send(t.Context(), t, newRun(t, repeat.Options{Repeat: 5, Dir: folder}, []string{url}, question))
	counts := []int{int(sent.Load()), got.Streams, got.Failed, got.Retries}
	if !slices.Equal(counts, []int{6, 5, 2, 1}) || got.Findings[1].Rule != "stream-cut" {
		t.Errorf("%d were sent, for %+v", sent.Load(), got)
	}
	if len(capturesIn(folder)) != 5 || len(capturesIn(filepath.Join(folder, ".uncounted"))) != 1 {
		t.Errorf("the folder holds %v", capturesIn(folder))
	}
}

func TestATargetStops(t *testing.T) {
	for _, test := range []struct {
		name            string
		status          int
		options         repeat.Options
		sent, counted   int
		reasonMentioned string
	}{
		{"at a refused key", http.StatusUnauthorized, repeat.Options{}, 1, 0, "not now"},
		{"when it accepts nothing", http.StatusNotFound, repeat.Options{}, 10, 10, "no request was accepted"},
		{"not for failures of its own", http.StatusInternalServerError, repeat.Options{}, 20, 20, ""},
		{"at the cap on requests", 0, repeat.Options{Budget: spend.Cost{Requests: 3}}, 3, 3, "--max-requests"},
		{"at the cap on tokens", 0, repeat.Options{Budget: spend.Cost{Tokens: 9}}, 2, 2, "--max-tokens"},
	} {
		t.Run(test.name, func(t *testing.T) {
			url, sent := serve(t, func(_ int, w http.ResponseWriter) string {
				if test.status != 0 {
					return refuse(w, test.status)
				}
				return healthy
			})
			test.options.Repeat = 20
			got, _ := send(t.Context(), t, newRun(t, test.options, []string{url}, question))
			isReasonRight := strings.Contains(got.Stopped, test.reasonMentioned) &&
				(got.Stopped == "") == (test.reasonMentioned == "")
			if int(sent.Load()) != test.sent || got.Streams != test.counted || !isReasonRight {
				t.Errorf("%d were sent, for %+v", sent.Load(), got)
			}
		})
	}
}

func TestAnInterruptedRequestHasNotFailed(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	url, _ := serve(t, func(number int, _ http.ResponseWriter) string {
		if number == 4 {
			interrupt()
			return truncated
		}
		return healthy
	})
	got, text := send(ctx, t, newRun(t, repeat.Options{Repeat: 50}, []string{url}, question))
	if got.Streams != 3 || got.Failed != 0 || !strings.Contains(text, "stopped after 3 of 50 requests") {
		t.Errorf("got %+v and\n%s", got, text)
	}
}

func TestTargetsAreToldApartOnlyOnEvidence(t *testing.T) {
	sound, _ := serve(t, inTurn(healthy))
	flaky, _ := serve(t, inTurn(healthy, healthy, truncated))
	for repeats, want := range map[int]string{
		12: "errors  the rates cannot be told apart",
		30: strings.Split(flaky, "/")[2] + " is higher than",
	} {
		_, text := send(t.Context(), t, newRun(t, repeat.Options{Repeat: repeats}, []string{sound, flaky}, question))
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestLabelsAreNoLongerThanTellsTargetsApart(t *testing.T) {
	url, _ := serve(t, inTurn(healthy))
	host := strings.Split(url, "/")[2]
	direct, routed := "http://"+host+"/v1/chat/completions", "http://"+host+"/pool/v1/chat/completions"
	_, text := send(t.Context(), t, newRun(t, repeat.Options{Repeat: 1}, []string{direct, routed, direct}, question))
	for _, label := range []string{"/pool  ", "/v1/chat/completions (1) ", "/v1/chat/completions (3) "} {
		if !strings.Contains(text, "\n"+host+label) {
			t.Errorf("no row for %q in\n%s", label, text)
		}
	}
}

func TestReadRequests(t *testing.T) {
	withKey := strings.Replace(question, "{", `{"api_key":"sk-0123456789abcdefghij",`, 1)
	batchLine := `{"custom_id":"1","method":"POST","url":"/v1/chat/completions","body":` + question + "}\n"
	for _, test := range []struct {
		name, text string
		want       []string
		err        string
	}{
		{name: "lines", text: "\ufeff" + withKey + "\r\n\r\n" + withTools, want: []string{withKey, withTools}},
		{name: "a batch", text: batchLine + batchLine, want: []string{question, question}},
		{name: "a broken line", text: question + "\n" + question[:30] + "\n", err: ":2: the line is not JSON"},
		{name: "a stray line", text: question + "\n" + `{"a":1}`, err: ":2: the line is not a request"},
		{name: "a reply", text: healthy, err: "holds no request"},
	} {
		path := filepath.Join(t.TempDir(), "requests.jsonl")
		os.WriteFile(path, []byte(test.text), 0o600)
		templates, err := repeat.ReadRequests(t.Context(), path, live.Template{})
		var bodies []string
		for _, template := range templates {
			bodies = append(bodies, string(template.Body))
		}
		if !slices.Equal(bodies, test.want) || !strings.Contains(fmt.Sprint(err), cmp.Or(test.err, "nil")) {
			t.Errorf("%s: got %q and %v", test.name, bodies, err)
		}
	}
}

func TestTheCapturesOfARunHoldItsRequests(t *testing.T) {
	url, _ := serve(t, inTurn(healthy))
	folder := t.TempDir()
	send(t.Context(), t, newRun(t, repeat.Options{Repeat: 1, Dir: folder}, []string{url}, question, withTools))
	templates, err := repeat.ReadRequests(t.Context(), folder, live.Template{})
	if err != nil || len(templates) != 2 || string(templates[1].Body) != withTools {
		t.Errorf("got %v and %v", templates, err)
	}
}
