package probe_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/validate"
)

// probeBoth probes a server and its gateway in the chat dialect.
func probeBoth(t *testing.T, direct, gateway *server, only ...string) (report *probe.Report) {
	synctest.Test(t, func(t *testing.T) {
		config := configure(t, new(server), only...)
		const path = "/v1/chat/completions"
		config = withTargets(t, config, oneModel(), "http://a.test"+path, "http://b.test"+path)
		config.NewTransport = transportTo(t, map[string]*server{"a.test": direct, "b.test": gateway})
		report = run(t, config)
	})
	return report
}

func briefText(t *testing.T, report *probe.Report) string {
	return drawn(t, terminal.Draw, report.Describe(probe.Brief))
}

// introducedIn returns "scenario rule" for what the JSON says is introduced.
func introducedIn(t *testing.T, report *probe.Report) []string {
	var found []string
	text := written(t, func(screen *term.Screen) error {
		report.JSON(screen)
		return nil
	})
	for line := range strings.Lines(text) {
		var result struct {
			Scenario, Curl string
			Introduced     []string
		}
		err := json.Unmarshal([]byte(line), &result)
		if err != nil || result.Introduced == nil {
			t.Fatalf("%v in %s", err, line)
		}
		for _, rule := range result.Introduced {
			found = append(found, result.Scenario+" "+rule)
			if !strings.Contains(result.Curl, "b.test") {
				t.Errorf("the gateway's fault is repeated by %s", result.Curl)
			}
		}
	}
	return found
}

func hidingLimitOfCalls() *server {
	return inBothForms(func(a *answer) {
		if len(a.calls) > 0 {
			hideLimit(a)
		}
	})
}

func TestAGatewayBringsInARuleThatTheServerBreaksElsewhere(t *testing.T) {
	report := probeBoth(t, hidingLimitOfCalls(), inBothForms(hideLimit), "limit", "cut-call")
	if got := introducedIn(t, report); !slices.Equal(got, []string{"limit probe-limit-unreported"}) {
		t.Errorf("it brings in %q", got)
	}
	text := briefText(t, report)
	order := regexp.MustCompile(`(?s)What b brings in.*FAULT\+.*probe-limit-unreported in b.*limit of 3 tokens` +
		`.*probe-limit-unreported in a.*✗ b brings in 1 problem: probe-limit-unreported\n$`)
	if !order.MatchString(text) || strings.Contains(text, "curl -N") {
		t.Error(text)
	}
	full := drawn(t, terminal.Draw, report.Describe(probe.Full))
	if !regexp.MustCompile(`(?s)unreported in b.*'http://b.test.*unreported in a.*'http://a.test`).MatchString(full) {
		t.Error(full)
	}
}

func TestAGatewayThatPassesAFaultOnBringsInNothing(t *testing.T) {
	report := probeBoth(t, inBothForms(hideLimit), inBothForms(hideLimit), "limit")
	if !report.Fails() || !strings.Contains(briefText(t, report), "✓ b brings in no problem") {
		t.Error(briefText(t, report))
	}
	report.OnlyIntroduced = true
	if report.Fails() {
		t.Error("the run fails on the first target's fault")
	}
}

func TestWhatIsOnlyListedForTheServerIsBroughtInAsAFault(t *testing.T) {
	asOpenRouter := &server{onEvents: func(events []object) []object {
		events[0]["provider"] = "Azure"
		return repeatFinish(events)
	}}
	report := probeBoth(t, asOpenRouter, &server{onEvents: repeatFinish}, "text")
	if got := introducedIn(t, report); !slices.Equal(got, []string{"text finish-repeated"}) {
		t.Errorf("it brings in %q", got)
	}
}

func TestAGatewayGetsNoTickForWhatItCouldNotBeTestedIn(t *testing.T) {
	gateway := refusing(400, func(r *chatRequest) bool { return r.Stop != nil })
	text := briefText(t, probeBoth(t, new(server), gateway, "text", "stop"))
	if !strings.Contains(text, "? b brings in no problem, but") || !strings.Contains(text, "tested in b chat (stop)") {
		t.Error(text)
	}
}

func TestAFaultThatAnotherMayHideIsNotSaidToBeGone(t *testing.T) {
	gateway := inCallFragments(func(f object) { f["index"] = 0 })
	text := briefText(t, probeBoth(t, inBothForms(hideLimit), gateway, "limit", "cut-call"))
	lists := regexp.MustCompile(`b passes there\n.*unreported +a chat \(limit\)\n\n.*may hide them\n.*\(cut-call\)`)
	if !lists.MatchString(text) {
		t.Error(text)
	}
}

// holdAgainst applies the baseline at a path to a report, and saves it if it is to be updated.
func holdAgainst(t *testing.T, report *probe.Report, policy probe.Policy, path string, update bool) {
	known, err := policy.OpenBaseline(path, update, slices.Concat(validate.Rules(), probe.Rules()))
	if err != nil {
		t.Fatal(err)
	}
	report.Accept(known)
	if update {
		err = known.Save()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestABaselineGoesByDialectScenarioAndRule(t *testing.T) {
	path := filepath.Join(t.TempDir(), "known.json")
	holdAgainst(t, probeBoth(t, hidingLimitOfCalls(), new(server), "limit", "cut-call"), probe.Policy{}, path, true)
	// Neither a run of other scenarios, nor one that ignores the rule, drops the entry.
	holdAgainst(t, probeBoth(t, new(server), new(server), "text"), probe.Policy{}, path, true)
	ignoring := probe.Policy{Ignore: []string{"probe-*"}}
	holdAgainst(t, probeBoth(t, new(server), new(server), "cut-call"), ignoring, path, true)
	saved, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(saved), `"probe:openai-chat/cut-call", "rule": "probe-limit-`) {
		t.Fatalf("the baseline is %s, with %v", saved, err)
	}

	same := probeBoth(t, hidingLimitOfCalls(), hidingLimitOfCalls(), "limit", "cut-call")
	holdAgainst(t, same, probe.Policy{}, path, false)
	if same.Fails() || !strings.Contains(briefText(t, same), "2 passed; the baseline accepts 2 of 2") {
		t.Error(briefText(t, same))
	}
	worse := probeBoth(t, new(server), inBothForms(hideLimit), "limit", "cut-call")
	holdAgainst(t, worse, probe.Policy{}, path, false)
	if !worse.Fails() {
		t.Error("the same rule is accepted in another scenario")
	}
}
