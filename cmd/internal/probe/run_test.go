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
	"github.com/ssescope/ssescope/cmd/internal/spend"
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
		if len(report.Columns) != 3 || s.requests.Load() != 1 || len(report.Shortfalls()) != 1 {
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
	for _, budget := range []spend.Cost{{Requests: 7, Tokens: 100_000}, {Requests: 100, Tokens: 400}} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			config := configure(t, s)
			config.Budget = budget
			column := run(t, config).Columns[0]
			sent := spend.Cost{Requests: int(s.requests.Load()), Tokens: int(s.tokens.Load())}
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
		config := configure(t, s, "text")
		requireAll(t, run(t, config).Columns[0].Results, probe.Untested, "budget of output tokens")
		config.Budget.Tokens = 1e7
		requireAll(t, run(t, config).Columns[0].Results, probe.Untested, "far past its token limit")
	})
}

func TestTheUsersTimeLimitIsNoFault(t *testing.T) {
	for name, slowEvent := range map[string]int{"before the head": 0, "in the stream": 3} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			s.wait = func(event, _ int) time.Duration {
				if event == slowEvent && s.requests.Load() == 3 {
					return time.Minute
				}
				return time.Millisecond
			}
			config := configure(t, s, "text", "no-usage", "limit")
			config.Settings.MaxTime = time.Second
			results := run(t, config).Columns[0].Results
			requireAll(t, results[1:2], probe.Untested, "--max-time of 1s ran out")
			requireAll(t, results[2:], probe.Pass, "")
			if len(results[1].Findings) > 0 {
				t.Errorf("%s, the findings are %v", name, rulesOf(results[1]))
			}
		})
	}
}

func TestAServerThatAlwaysRunsOutOfTimeIsGivenUp(t *testing.T) {
	for answered, wantSent := range map[int32]int32{0: 1, 2: 5} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			s.onRequest = func(*chatRequest) {
				if s.requests.Load() > answered {
					time.Sleep(time.Minute)
				}
			}
			config := configure(t, s)
			config.Settings.MaxTime = 5 * time.Second
			report := run(t, config)
			if s.requests.Load() != wantSent || report.Fails() || len(report.Shortfalls()) != 1 {
				t.Errorf("%d requests were sent, with the shortfalls %q", s.requests.Load(), report.Shortfalls())
			}
		})
	}
}

func TestADifferenceIsBlamedOnlyAfterThreeRounds(t *testing.T) {
	// The requests take turns: a stream, two non-streaming ones, a stream, a non-streaming one, and a stream.
	for _, test := range []struct {
		name    string
		departs []int32
		outcome probe.Outcome
	}{
		{"every stream departs", []int32{1, 4, 6}, probe.Fault},
		{"the third stream agrees", []int32{1, 4}, probe.Pass},
		{"the second stream agrees", []int32{1, 6}, probe.Pass},
		{"the third non-streaming response departs too", []int32{1, 4, 5, 6}, probe.Pass},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			s.onAnswer = func(_ *chatRequest, a *answer) {
				if slices.Contains(test.departs, s.requests.Load()) {
					a.text[0] = "Hul"
				}
			}
			result := run(t, configure(t, s, "text")).Columns[0].Results[0]
			if result.Outcome != test.outcome || strings.Contains(result.Summary, "as with streaming off") {
				t.Errorf("if %s, the outcome is %s: %s", test.name, result.Outcome, result.Summary)
			}
		})
	}
}

func TestAKnownKindOfDifferenceIsBlamedAfterTwoRounds(t *testing.T) {
	// The scenario text takes six requests, and stop then begins with a stream.
	for lastToDepart, isBlamed := range map[int32]bool{7: false, 10: true} {
		synctest.Test(t, func(t *testing.T) {
			s := new(server)
			s.onStream = func(_ *chatRequest, a *answer) {
				if s.requests.Load() <= lastToDepart {
					a.input++
				}
			}
			result := run(t, configure(t, s, "stop")).Columns[0].Results[0]
			if slices.Contains(rulesOf(result), "probe-usage-differs") != isBlamed || s.requests.Load() != 10 {
				t.Errorf("%d requests gave %v", s.requests.Load(), rulesOf(result))
			}
		})
	}
}

func TestARequestThatFailsOnceIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s *server
		s = refusing(http.StatusInternalServerError, func(*chatRequest) bool { return s.requests.Load() == 3 })
		column := run(t, configure(t, s, "no-usage")).Columns[0]
		requireAll(t, column.Results, probe.Pass, "")
		requireNote(t, column, "at first failed with status 500")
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
			capture, err := os.ReadFile(f.Capture)
			if err != nil {
				t.Fatal(err)
			}
			if shown := f.Message + f.Command + string(capture); strings.Contains(shown, "0123456789") {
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
