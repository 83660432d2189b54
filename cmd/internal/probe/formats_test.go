package probe_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
)

// hostile is what a server says when it refuses a second turn.
const hostile = "<script>\x1b[2J"

// gatewayReport probes two providers: the first is right, and the second has two faults and ignores an option.
func gatewayReport(t *testing.T) (report *probe.Report) {
	for prefix, host := range map[string]string{"VLLM": "a.test", "LITELLM": "b.test"} {
		t.Setenv(prefix+"_BASE_URL", "http://"+host+"/v1")
		t.Setenv(prefix+"_API_KEY", "")
	}
	synctest.Test(t, func(t *testing.T) {
		gateway := inCallFragments(func(f object) { f["index"] = 0 })
		gateway.onRequest = func(r *chatRequest) { r.Stop = nil }
		gateway.intercept = func(w http.ResponseWriter, r *chatRequest) bool {
			return r.isSecondTurn() && refuse(w, http.StatusBadRequest, hostile)
		}
		config := configure(t, new(server), "text", "stop", "parallel", "round-trip")
		config = withTargets(t, config, probe.TargetFlags{}, "vllm:m", "litellm:m")
		config.NewTransport = transportTo(t, map[string]*server{"a.test": new(server), "b.test": gateway})
		report = run(t, config)
	})
	return report
}

func written(t *testing.T, write func(*term.Screen) error) string {
	t.Helper()
	var out bytes.Buffer
	screen := term.NewScreen(&out, term.Display{})
	err := write(screen)
	if err == nil {
		err = screen.Flush()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func drawn(t *testing.T, draw view.Draw, blocks []view.Block) string {
	t.Helper()
	return written(t, func(screen *term.Screen) error { return draw(screen, view.Of(blocks...)) })
}

func TestEveryFormatForPeopleTellsTheWholeResult(t *testing.T) {
	report := gatewayReport(t)
	for format, text := range map[string]string{
		"text":     drawn(t, terminal.Draw, report.Describe(probe.Full)),
		"markdown": drawn(t, markdown.Draw, report.Describe(probe.Brief)),
		"html":     drawn(t, page.Draw, report.Describe(probe.Page)),
	} {
		for _, want := range []string{
			"FAULT", "Two calls have the same index", "merges the calls into one", "curl -N", "line ",
			"A stop sequence has no effect", "What b brings in", "streams differ",
			"8 tests: 2 with a fault, 1 with an ignored option, 5 passed",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("the %s lacks %q", format, want)
			}
		}
		if strings.Contains(text, "\x1b") || (format == "html" && strings.Contains(text, "400: <script>")) {
			t.Errorf("the server's words are not escaped in the %s", format)
		}
	}
}

func TestOnlyARunWithoutGapsEarnsATick(t *testing.T) {
	for mark, s := range map[string]*server{
		"✓ 2 tests: 2 passed": new(server),
		"? 2 tests":           inRequest(func(r *chatRequest) { r.Effort = "" }),
		"✗ nothing could be":  refusing(http.StatusNotFound, func(*chatRequest) bool { return true }),
	} {
		synctest.Test(t, func(t *testing.T) {
			config := withTargets(t, configure(t, s, "text", "reasoning"), oneModel(), "http://a.test/v1")
			text := drawn(t, terminal.Draw, run(t, config).Describe(probe.Brief))
			if !strings.Contains(text, "\n"+mark) {
				t.Errorf("no line begins %q in\n%s", mark, text)
			}
		})
	}
}

func TestJSONHasAnObjectForEachResult(t *testing.T) {
	report := gatewayReport(t)
	text := written(t, func(screen *term.Screen) error {
		report.JSON(screen)
		return nil
	})
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) != 8 {
		t.Fatalf("there are %d objects", len(lines))
	}
	var result struct {
		Target, Dialect, Scenario, Outcome, Curl string
		Findings                                 []struct {
			Rule, Severity string
			Line           int
		}
	}
	err := json.Unmarshal([]byte(lines[7]), &result)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{result.Target, result.Dialect, result.Scenario, result.Outcome, result.Findings[0].Rule}
	want := []string{"litellm:m", "openai-chat", "round-trip", "fault", "probe-history-refused"}
	if !slices.Equal(got, want) || !strings.Contains(result.Curl, "tool_call_id") {
		t.Errorf("the last object is %s", lines[7])
	}
}

func TestAFaultComesWithTheCommandThatShrinksItsCaptures(t *testing.T) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		config := configure(t, inStream(func(a *answer) { a.input++ }), "text")
		config.Dir = "my runs"
		text := drawn(t, terminal.Draw, run(t, config).Describe(probe.Full))
		const want = "shrink 'my runs/openai-chat/02-text.jsonl' 'my runs/openai-chat/01-text.jsonl' --rule probe-"
		if !strings.Contains(filepath.ToSlash(text), want) {
			t.Error(text)
		}
	})
}

func TestAReportNeedsNoServer(t *testing.T) {
	target := &probe.Target{Name: "python agent.py"}
	column := &probe.Column{Target: target, Dialect: "openai-chat"}
	report := &probe.Report{Targets: []*probe.Target{target}, Columns: []*probe.Column{column}, ByScenario: true}
	report.Conclusion = view.Words("breaks on Qwen")
	rule := &stream.Rule{ID: "client-fails"}
	for _, name := range []string{"empty-ids", "crlf"} {
		scenario := &probe.Scenario{Name: name}
		f := &probe.Finding{Finding: rule.At(stream.Position{}, "it exits with 1"), Outcome: probe.Fault}
		f.Details = []view.Row{{Label: "seen at", Text: view.Words("home of " + name)}}
		report.Scenarios = append(report.Scenarios, scenario)
		column.Add(&probe.Result{Scenario: scenario, Findings: []*probe.Finding{f}}, probe.Policy{})
	}
	text := drawn(t, terminal.Draw, report.Describe(probe.Full)) + written(t, func(screen *term.Screen) error {
		report.JSON(screen)
		report.JUnit(screen)
		return nil
	})
	for _, want := range []string{
		"empty-ids: client-fails", "crlf: client-fails", "✗ 2 tests: 2 with a fault\n✗ breaks on Qwen",
		`"details":{"seen_at":"home of crlf"}`, "seen at: home of crlf",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestJUnitFailsOnlyFaults(t *testing.T) {
	report := gatewayReport(t)
	text := written(t, func(screen *term.Screen) error {
		report.JUnit(screen)
		return nil
	})
	type suite struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	var all struct {
		Suites []suite `xml:"testsuite"`
	}
	err := xml.Unmarshal([]byte(text), &all)
	if err != nil {
		t.Fatal(err)
	}
	if len(all.Suites) != 2 || all.Suites[0] != (suite{4, 0, 0}) || all.Suites[1] != (suite{4, 2, 1}) {
		t.Errorf("the suites are %v", all.Suites)
	}
}
