package probe_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/probe"
)

func requireAll(t *testing.T, results []*probe.Result, outcome probe.Outcome, words string) {
	t.Helper()
	if len(results) == 0 {
		t.Error("there are no results")
	}
	for _, result := range results {
		if result.Outcome != outcome || !strings.Contains(result.Summary, words) {
			t.Errorf("%s is %s: %s", result.Scenario.Name, result.Outcome, result.Summary)
		}
	}
}

func withTargets(t *testing.T, config probe.Config, flags probe.TargetFlags, arguments ...string) probe.Config {
	t.Helper()
	var err error
	config.Targets, err = probe.ParseTargets(arguments, flags)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func oneModel() probe.TargetFlags { return probe.TargetFlags{Models: []string{"m"}} }

func TestARefusedKeyStopsTheTargetAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := refusing(http.StatusUnauthorized, func(*chatRequest) bool { return true })
		report := run(t, withTargets(t, configure(t, s), oneModel(), "http://a.test/v1"))
		for _, column := range report.Columns {
			requireAll(t, column.Results, probe.Untested, "status 401: not accepted")
		}
		if len(report.Columns) != 3 || s.requests.Load() != 1 || len(report.UntestedTargets()) != 1 {
			t.Errorf("%d requests were sent for %d dialects", s.requests.Load(), len(report.Columns))
		}
	})
}

func TestADeadTargetStopsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configure(t, new(server), "text")
		report := run(t, withTargets(t, config, oneModel(), "http://dead.test/v1", "http://a.test/v1"))
		requireAll(t, report.Columns[0].Results, probe.Untested, "connection refused")
		requireAll(t, report.Columns[3].Results, probe.Pass, "")
		requireAll(t, report.Columns[4].Results, probe.Unsupported, "no such route")
	})
}

func TestRetryAfterIsHonouredABoundedNumberOfTimes(t *testing.T) {
	for _, test := range []struct {
		header   string
		refusals int32
		outcome  probe.Outcome
		waited   time.Duration
	}{
		{"7", 2, probe.Pass, 14 * time.Second},
		{"Sat, 01 Jan 2000 00:00:09 GMT", 1, probe.Pass, 9 * time.Second},
		{"", 100, probe.Untested, (2 + 4 + 8) * time.Second},
		{"3600", 100, probe.Untested, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			s.intercept = func(w http.ResponseWriter, _ *chatRequest) bool {
				w.Header().Set("Retry-After", test.header)
				return s.requests.Load() <= test.refusals && refuse(w, http.StatusTooManyRequests, "slow down")
			}
			start := time.Now()
			requireAll(t, run(t, configure(t, s, "text")).Columns[0].Results, test.outcome, "")
			if waited := time.Since(start).Truncate(time.Second); waited != test.waited {
				t.Errorf("with Retry-After %q the run took %s", test.header, waited)
			}
		})
	}
}

func TestRefusedOptionsAreDroppedOnceAndReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusals := 0
		s := &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
			problem := ""
			switch {
			case r.MaxTokens > 0:
				problem = "max_tokens is not supported with this model"
			case r.Temperature != nil:
				problem = "no"
			case len(r.Tools) > 0 && r.Tools[0].Function.Strict:
				problem = "unknown field: strict"
			default:
				return false
			}
			refusals++
			return refuse(w, http.StatusBadRequest, problem)
		}}
		column := run(t, configure(t, s, "text", "call", "values")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "")
		notes := strings.Join(column.Notes, "\n")
		for _, option := range []string{"max_completion_tokens", "temperature", "strict"} {
			if !strings.Contains(notes, option) {
				t.Errorf("%s is not in the notes %q", option, notes)
			}
		}
		if refusals != 3 {
			t.Errorf("%d requests were refused", refusals)
		}
	})
}

func TestLimitsAreRaisedWhenReasoningUsesThemUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{onAnswer: func(r *chatRequest, a *answer) {
			if r.MaxTokens < 1000 {
				*a = answer{id: a.id, reasoning: []string{"Hm"}, finish: "length", input: 9, output: r.MaxTokens}
			}
		}}
		column := run(t, configure(t, s, "text", "call")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "")
		if len(column.Notes) != 1 || s.requests.Load() != 5 {
			t.Errorf("%d requests were sent, with the notes %q", s.requests.Load(), column.Notes)
		}
	})
}

func TestTheBudgetIsNeverExceeded(t *testing.T) {
	for _, budget := range []probe.Cost{{Requests: 7, Tokens: 100_000}, {Requests: 100, Tokens: 400}} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			config := configure(t, s)
			config.Budget = budget
			column := run(t, config).Columns[0]
			sent := probe.Cost{Requests: int(s.requests.Load()), Tokens: int(s.tokens.Load())}
			isOver := sent.Requests > budget.Requests || sent.Tokens > budget.Tokens
			if isOver || sent.Requests != column.Spent.Requests {
				t.Errorf("the budget is %v, the server saw %v, and the probe counted %v", budget, sent, column.Spent)
			}
			requireAll(t, column.Results[:1], probe.Pass, "")
			requireAll(t, []*probe.Result{column.ResultOf(config.Scenarios[16])}, probe.Untested, "budget")
		})
	}
}

func TestAReplyWithoutEndIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := inStream(func(a *answer) { a.text = slices.Repeat([]string{strings.Repeat("la ", 1000)}, 1000) })
		requireAll(t, run(t, configure(t, s, "text")).Columns[0].Results, probe.Untested, "far past its token limit")
	})
}

func TestAnInterruptKeepsWhatWasFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		s := &server{wait: func(event, _ int) time.Duration {
			if event == 100 { // in the middle of pace
				interrupt()
			}
			return time.Millisecond
		}}
		report, err := probe.Run(ctx, configure(t, s))
		if err != nil || !report.Interrupted {
			t.Fatalf("the run was not interrupted: %v", err)
		}
		requireAll(t, report.Columns[0].Results[:4], probe.Pass, "")
		requireAll(t, report.Columns[0].Results[4:], probe.Untested, "interrupted")
	})
}

func TestStrictAndIgnore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configure(t, inRequest(func(r *chatRequest) { r.Parallel = nil }), "choice")
		config.Strict = true
		requireAll(t, run(t, config).Columns[0].Results, probe.Fault, "parallel")
		config.Ignore = []string{"request-parallel-*"}
		requireAll(t, run(t, config).Columns[0].Results, probe.Pass, "")
	})
}

func TestTwoTargetsAreCompared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configure(t, new(server), "limit", "parallel")
		config = withTargets(t, config, oneModel(), "http://a.test/v1", "http://b.test/v1")
		config.NewTransport = transportTo(t, map[string]*server{
			"a.test": inBothForms(hideLimit),
			"b.test": inCallFragments(func(f object) { f["index"] = 0 }),
		})
		report := run(t, config)
		brought := report.OnlyIn(report.Targets[1], report.Targets[0])
		if len(brought) != 1 || brought[0].Rule.ID != "tool-index-reused" {
			t.Errorf("the second brings in %v", brought)
		}
		hidden := report.OnlyIn(report.Targets[0], report.Targets[1])
		if len(hidden) != 1 || hidden[0].Rule.ID != "probe-limit-unreported" {
			t.Errorf("the second hides %v", hidden)
		}
	})
}

func TestKeysGoOnlyToTheirOwnProviderAndIntoNoCapture(t *testing.T) {
	keys := map[string]string{
		"a.test": "sk-first-0123456789abcdef",
		"b.test": "sk-second-0123456789abcdef",
		"c.test": "",
	}
	t.Setenv("OPENAI_BASE_URL", "http://a.test/v1")
	t.Setenv("OPENAI_API_KEY", keys["a.test"])
	t.Setenv("DASHSCOPE_BASE_URL", "http://b.test/v1")
	t.Setenv("DASHSCOPE_API_KEY", keys["b.test"])
	dir := t.TempDir()

	synctest.Test(t, func(t *testing.T) {
		var seen sync.Map
		s := &server{intercept: func(w http.ResponseWriter, r *chatRequest) bool {
			key := strings.TrimPrefix(r.http.Header.Get("Authorization"), "Bearer ")
			seen.Store(r.http.Host, true)
			if key != keys[r.http.Host] {
				t.Errorf("%s got the key %q", r.http.Host, key)
			}
			return r.isSecondTurn() && refuse(w, http.StatusBadRequest, "no tools for "+key)
		}}
		config := configure(t, s, "round-trip")
		config = withTargets(t, config, oneModel(), "openai:m", "qwen:m", "http://c.test/v1/chat/completions")
		config.NewTransport = transportTo(t, map[string]*server{"a.test": s, "b.test": s, "c.test": s})
		config.Dir = dir
		for _, column := range run(t, config).Columns {
			f := column.Results[0].Decider()
			capture, err := os.ReadFile(f.Reply.Capture)
			if err != nil {
				t.Fatal(err)
			}
			if shown := f.Message + f.Reply.Request.Curl() + string(capture); strings.Contains(shown, "0123456789") {
				t.Errorf("a key is in %s", shown)
			}
		}
		for host := range keys {
			if _, wasAsked := seen.Load(host); !wasAsked {
				t.Errorf("%s got no request", host)
			}
		}

		_, err := probe.Run(t.Context(), config)
		if err == nil || !strings.Contains(err.Error(), filepath.Join("a", "openai-chat")+" is not empty") {
			t.Errorf("a second run into one folder gave %v", err)
		}
	})

	shared := probe.TargetFlags{Template: live.Template{Headers: []string{"Authorization: Bearer x"}}}
	_, err := probe.ParseTargets([]string{"openai:m", "qwen:m"}, shared)
	if err == nil {
		t.Error("one key was accepted for two providers")
	}
}
