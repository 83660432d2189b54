package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/validate"
)

// A loop is a short agent on one library. Its client is the name that the rules' claims use, if they make any.
type loop struct {
	heading string
	client  stream.Client
	command []string
}

func loops(t *testing.T) []loop {
	goLoop := filepath.Join(t.TempDir(), "openai-go")
	text, err := exec.Command("go", "build", "-o", goLoop, "./loops/openai-go").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	node := func(script string, arguments ...string) []string {
		return append([]string{"node", "--import", "./loopback.mjs", "loops/" + script}, arguments...)
	}
	return []loop{
		{"openai", stream.Node, node("openai.mjs", "openai-7", "chat")},
		{"ai", stream.AISDK, node("ai.mjs", "chat")},
		{"langchain", stream.LangChain, node("langchain.mjs")},
		{"openai-go", stream.Go, []string{goLoop}},
		{"openai", stream.Node, node("openai.mjs", "openai-7", "responses")},
		{"ai", stream.AISDK, node("ai.mjs", "responses")},
		{"sdk", "", node("anthropic.mjs")},
		{"ai", stream.AISDK, node("ai.mjs", "anthropic")},
	}
}

type probeResult struct {
	Dialect                    stream.Dialect
	Scenario, Outcome, Summary string
}

// The probe's verdict on a library and validate's claim about it come by separate ways, so each checks the other.
func TestProbeOfLibraries(t *testing.T) {
	var rows [][]string
	for _, l := range loops(t) {
		folder := t.TempDir()
		results := probeLoop(t, l, folder)
		if rows == nil {
			rows = [][]string{{"scenario"}, {""}}
			for _, result := range results {
				rows = append(rows, []string{result.Scenario})
			}
		}
		rows[0] = append(rows[0], strings.TrimPrefix(string(results[0].Dialect), "openai-"))
		rows[1] = append(rows[1], l.heading)
		for i, result := range results {
			rows[i+2] = append(rows[i+2], strings.Replace(result.Outcome, "fault", "FAULT", 1))
			hasClaims := slices.Contains(dialect.Named(result.Dialect).Clients.Known, l.client)
			switch {
			case result.Outcome == "untested":
				t.Errorf("%v, %s: %s", l.command, result.Scenario, result.Summary)
			case result.Outcome != "n/a" && hasClaims:
				checkAgreement(t, l, result, filepath.Join(folder, result.Scenario, "001.jsonl"))
			}
		}
	}

	var grid strings.Builder
	table := tabwriter.NewWriter(&grid, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	t.Log("\n" + grid.String())
	doc, err := os.ReadFile("../../docs/probe.md")
	if !strings.Contains(string(doc), grid.String()) {
		t.Errorf("docs/probe.md does not have this grid (%v)", err)
	}
}

func probeLoop(t *testing.T, l loop, folder string) (results []probeResult) {
	flags := []string{"probe", "--tool", "get_weather", "--format", "json", "--dir", folder, "--"}
	command := exec.Command(binary, append(flags, l.command...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, err := command.Output()
	if command.ProcessState.ExitCode() > 1 {
		t.Fatalf("%v: %v\n%s", l.command, err, output)
	}
	for line := range bytes.Lines(output) {
		var result probeResult
		err = json.Unmarshal(line, &result)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	return results
}

func checkAgreement(t *testing.T, l loop, result probeResult, capture string) {
	recorded, err := os.ReadFile(capture)
	if err != nil {
		t.Fatal(err)
	}
	streams, err := inspect.ReadAll(bytes.NewReader(recorded), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// To fail is right where the reply is not whole, and wrong anywhere else.
	mayFail := !streams[0].Complete || streams[0].Choices[0].Outcome == stream.HitLimit
	var claims []string
	for _, f := range new(validate.Checker).Check(streams[0]) {
		claim := f.Breaks[l.client]
		fails := strings.HasPrefix(claim, "throws") || strings.Contains(claim, " an error")
		if claim != "" && !(fails && mayFail) {
			claims = append(claims, f.Rule.ID+": "+claim)
		}
	}
	if (result.Outcome == "fault") != (len(claims) > 0) {
		t.Errorf("%s in %s, %s: validate says %q, and the probe says %s: %s",
			l.client, result.Dialect, result.Scenario, claims, result.Outcome, result.Summary)
	}
}
