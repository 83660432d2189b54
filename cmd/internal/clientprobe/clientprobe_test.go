package clientprobe

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/inspect"
)

// No test here is parallel, since a probe ends every process that this one has started since its run began.

const (
	chat      = "openai-chat"
	responses = "openai-responses"
	anthropic = "anthropic"
)

func client(arguments string) []string {
	return append([]string{os.Args[0], asClient}, strings.Fields(arguments)...)
}

func runProbe(t *testing.T, config Config, only ...string) *probe.Report {
	t.Helper()
	var err error
	config.Scenarios, err = probe.Choose(Scenarios(), only, false)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestARightClientPasses(t *testing.T) {
	for name, want := range map[string]int{chat: 20, responses: 14, anthropic: 13} {
		passed := 0
		for _, result := range runProbe(t, Config{Command: client(name + " asks-for-a-title")}).Columns[0].Results {
			switch result.Outcome {
			case probe.Pass:
				passed++
			case probe.NotApplicable:
			default:
				t.Errorf("%s, %s: %s: %s", name, result.Scenario.Name, result.Outcome, result.Summary)
			}
		}
		if passed != want {
			t.Errorf("%s: %d scenarios passed, and %d should", name, passed, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const weather = "get_weather"
	for _, test := range []struct {
		dialect, traits, tool, scenario string
		want                            string // the outcome, or a fault's rule
		says                            string
	}{
		{chat, "answers-one-call", "", "plain", "history-result-missing", "Call2"},
		{chat, "drops-reasoning", "", "reasoning", "history-reasoning-missing", "Kimi requires"},
		{anthropic, "drops-reasoning", "", "reasoning", "history-reasoning-missing", "Anthropic requires"},
		{responses, "drops-reasoning", "", "reasoning", "probe-client-reasoning", "without the reasoning"},
		{chat, "wants-a-space", "", "no-space", "probe-client-fails", "status 1; it printed: Error:"},
		{chat, "stops-at-the-finish has-no-tools", "", "finish-with-output", "probe-client-output", "until the wind"},
		{chat, "accepts-anything", "", "cut", "probe-client-hides-failure", "half an answer"},
		{anthropic, "accepts-anything has-no-tools", "", "error", "probe-client-hides-failure", "half an answer"},
		{responses, "swallows-failures", "", "reset", "probe-client-hides-failure", "no word of the failure"},
		{responses, "accepts-anything", "", "limit", "probe-client-truncated-call", "not JSON"},
		{chat, "accepts-anything closes-json", weather, "limit", "probe-client-truncated-call", "ran the tool on them"},
		{chat, "accepts-anything closes-json", "", "limit", "untested", "give --tool"},
		{chat, "retries", "", "rate-limit", "probe-client-retries-early", "asked again after"},
		{chat, "asks-for-a-title always-sends-tools drops-reasoning", "", "reasoning", "history-reasoning-missing", ""},
		{chat, "asks-for-a-title always-sends-tools retries", "", "rate-limit", "probe-client-retries-early", ""},
		{chat, "trims-deltas is-silent", "", "plain", "probe-client-output", "Checking thetides"},
		{chat, "accepts-anything asks-two-questions", "", "cut", "probe-client-hides-failure", "half an answer"},
		{anthropic, "accepts-anything empties-arguments", weather, "limit", "probe-client-truncated-call", "made {} of"},

		{chat, "wants-one-call answers-one-call", "", "empty-ids", "pass", "sent the calls back"},
		{anthropic, "wants-one-call answers-one-call", weather, "limit", "pass", "did not send the truncated call"},
		{responses, "wants-one-call", "", "interleaved", "n/a", "turns parallel calls off"},
		{chat, "falls-back", "", "rate-limit", "pass", "another model"},
		{chat, "demands-calls is-silent", "", "crlf", "pass", "sent the calls back"},
		{chat, "prints-the-end", "", "large-event", "pass", "printed the text"},
		{chat, "draws-a-box has-no-tools", "", "split", "pass", "printed the text"},
		{chat, "retries", "", "cut", "pass", "asked again"},
		{chat, "retries has-no-tools asks-for-a-title", "", "crlf", "pass", "printed the text"},
		{chat, "always-fails", "", "empty-ids", "pass", "sent the calls back"},
		{responses, "stores-history", "", "reasoning", "pass", "answered the calls"},
		{chat, "knows-only-its-tools", weather, "empty-ids", "pass", "sent the calls back"},
		{chat, "", weather, "no-arguments", "pass", "sent the calls back"},

		{chat, "does-not-stream", "", "plain", "untested", "does not ask for a stream"},
		{chat, "does-not-stream asks-for-a-title", "", "plain", "untested", "does not ask for a stream"},
		{chat, "has-no-tools is-silent", "", "plain", "untested", "make it print the whole answer"},
		{chat, "ignores-calls", "", "plain", "untested", "neither answered the calls"},
		{chat, "knows-only-its-tools", "", "plain", "untested", "give --tool one that is safe to run, of get_weather"},
		{chat, "renames-calls", "", "plain", "untested", "under another name"},
		{chat, "", "get_time", "plain", "untested", "offers no tool get_time"},
		{chat, "knows-only-its-tools", weather, "no-arguments", "untested", "one that takes none"},
		{chat, "has-no-tools", "", "empty-ids", "untested", "sends no tools"},
		{responses, "stores-history", "", "interleaved", "untested", "have it print them"},
		{responses, "stores-history is-silent", "", "split", "untested", "have it print the answer"},
		{chat, "always-fails", "", "cut", "untested", "in plain too"},
		{chat, "apologises", "", "cut", "untested", "It printed: Sorry."},
	} {
		t.Run(test.traits+" in "+test.scenario, func(t *testing.T) {
			config := Config{Command: client(test.dialect + " " + test.traits), Tool: test.tool}
			results := runProbe(t, config, test.scenario).Columns[0].Results
			result := results[len(results)-1]
			got := string(result.Outcome)
			if result.Outcome == probe.Fault {
				got = result.Decider().Rule.ID
			}
			if got != test.want || !strings.Contains(result.Summary, test.says) {
				t.Errorf("got %s: %s", got, result.Summary)
			}
		})
	}
}

func TestAnIgnoredEditDoesNotFailTheControl(t *testing.T) {
	config := Config{Command: client(chat + " edits-text")}
	if !runProbe(t, config, "crlf").Fails() {
		t.Fatal("the edit was not found")
	}
	config.Ignore = []string{"history-text-*"}
	result := runProbe(t, config, "crlf").Columns[0].Results[0]
	if result.Outcome != probe.Pass {
		t.Errorf("got %s: %s", result.Outcome, result.Summary)
	}
}

func TestAClientThatHangsIsStopped(t *testing.T) {
	report := runProbe(t, Config{Command: client(chat + " hangs"), TimeLimit: 2 * time.Second}, "cut")
	result := report.Columns[0].Results[0]
	if result.Outcome != probe.Fault || result.Decider().Rule != clientHangs {
		t.Errorf("got %s: %s", result.Outcome, result.Summary)
	}
}

func TestTheConclusionNamesWhereItBreaks(t *testing.T) {
	config := Config{Command: client(chat + " drops-reasoning accepts-anything")}
	got := runProbe(t, config, "reasoning", "cut", "error", "limit").Conclusion.String()
	if want := "breaks on Kimi (reasoning), proxies (cut) and any server (error, limit)"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestCapturesHoldWhatWasServed(t *testing.T) {
	folder := t.TempDir()
	report := runProbe(t, Config{Command: client(chat + " accepts-anything"), Dir: folder}, "reset")
	capture, err := os.Open(filepath.Join(report.Columns[0].Results[0].Decider().Capture, "001.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer capture.Close()
	streams, err := inspect.ReadAll(capture, inspect.Options{})
	if err != nil || streams[0].Exchange.Ending != "server-hang-up" || inspect.Request(streams[0]) == nil {
		t.Errorf("got %v: %v", streams, err)
	}
	printed, _ := os.ReadFile(filepath.Join(folder, "reset.txt"))
	if string(printed) != "Checking the tides at 舟山\n" {
		t.Errorf("the output is %q", printed)
	}
}

func TestTheCommandGetsNoRealKey(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "TOGETHER_API_KEY", "MOONSHOT_BASE_URL"} {
		t.Setenv(name, "https://the-real-one.invalid")
	}
	seen := filepath.Join(t.TempDir(), "environment")
	runProbe(t, Config{Command: []string{"sh", "-c", `env >"$0"`, seen}, Variables: []string{"MY_URL"}})
	text, _ := os.ReadFile(seen)
	if strings.Contains(string(text), "the-real-one") || !strings.Contains(string(text), "MY_URL=http://127.0.0.1:") {
		t.Error("a real value was passed on, or MY_URL was not set")
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux finds a process that has left its group")
	}
	ids := filepath.Join(t.TempDir(), "ids")
	const leaves = `sleep 60 & echo $! >"$0"; setsid sh -c 'sleep 60 & echo $!' >>"$0"; cat`
	runProbe(t, Config{Command: []string{"sh", "-c", leaves, ids}})
	text, _ := os.ReadFile(ids)
	left := strings.Fields(string(text))
	if len(left) != 2 {
		t.Fatalf("the command started %q", left)
	}
	for _, id := range left {
		if _, err := os.Stat("/proc/" + id); err == nil {
			t.Errorf("process %s is still there", id)
		}
	}
}

func TestAnInterruptedRunHasNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	interrupt := func(r *probe.Report) {
		if len(r.Columns[0].Results) == 1 {
			cancel()
		}
	}
	report, err := Run(ctx, Config{Command: client(chat), Scenarios: Scenarios(), OnProgress: interrupt})
	if err != nil || !report.Interrupted || report.Fails() || report.Columns[0].Results[19].Outcome != probe.Untested {
		t.Errorf("got %+v: %v", report, err)
	}
}
