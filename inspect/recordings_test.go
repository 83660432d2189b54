package inspect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// expected is the file beside a recording. What it leaves out is not checked.
type expected struct {
	Choices []expectedChoice
	Usage   *expectedUsage
}

type expectedChoice struct {
	Content, Reasoning, Refusal *string

	Finish *string         `json:"finish_reason"`
	Calls  *[]expectedCall `json:"tool_calls"`
}

type expectedCall struct{ ID, Name, Arguments string }

type expectedUsage struct {
	Input  *float64 `json:"input_tokens"`
	Output *float64 `json:"output_tokens"`
}

// TestRecordings reads DIALECT/PROVIDER/NAME.sse or .jsonl, each beside its NAME.expected.json.
func TestRecordings(t *testing.T) {
	folder := os.Getenv("SSESCOPE_RECORDINGS")
	if folder == "" {
		t.Skip("set SSESCOPE_RECORDINGS to a folder of recordings")
	}
	var paths []string
	for _, dialect := range inspect.Dialects() {
		for _, pattern := range []string{"*.sse", "*.jsonl"} {
			found, _ := filepath.Glob(filepath.Join(folder, string(dialect), "*", pattern))
			paths = append(paths, found...)
		}
	}
	if len(paths) == 0 {
		t.Fatalf("%s holds no recordings", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { checkRecording(t, path) })
	}
}

func checkRecording(t *testing.T, path string) {
	body, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	labels, err := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".expected.json")
	if err != nil {
		t.Fatal(err)
	}
	var want expected
	if err := json.Unmarshal(labels, &want); err != nil {
		t.Fatal(err)
	}

	s := readtest.One(t, string(body))
	if len(s.Choices) != len(want.Choices) {
		t.Fatalf("there are %d choices, not %d", len(s.Choices), len(want.Choices))
	}
	for i, choice := range want.Choices {
		choice.check(t, s.Choices[i])
	}
	if want.Usage != nil {
		want.Usage.check(t, s.Usage)
	}
	if readtest.AtOnce(string(body)) != readtest.Slowly(string(body), 1, 500, 37) {
		t.Error("reading in pieces, without the fast path, gives another result")
	}
}

func (want expectedChoice) check(t *testing.T, got *stream.Choice) {
	checkIfLabelled(t, "content", got.Content.String(), want.Content)
	checkIfLabelled(t, "reasoning", got.Reasoning.String(), want.Reasoning)
	checkIfLabelled(t, "refusal", got.Refusal.String(), want.Refusal)
	checkIfLabelled(t, "finish reason", got.Finish, want.Finish)
	if want.Calls == nil {
		return
	}
	if len(got.Calls) != len(*want.Calls) {
		t.Fatalf("there are %d calls, not %d", len(got.Calls), len(*want.Calls))
	}
	for i, wantCall := range *want.Calls {
		call := got.Calls[i]
		sameArguments := payload.Equal(call.Arguments.Bytes(), payload.JSON(wantCall.Arguments))
		if call.ID != wantCall.ID || call.Name != wantCall.Name || !sameArguments {
			t.Errorf("got the call %s %s, want %v", call.ID, call, wantCall)
		}
	}
}

func (want expectedUsage) check(t *testing.T, got *stream.Usage) {
	if got == nil {
		t.Error("there is no usage")
		return
	}
	checkIfLabelled(t, "input tokens", got.Input.Value, want.Input)
	checkIfLabelled(t, "output tokens", got.Output.Value, want.Output)
}

func checkIfLabelled[T comparable](t *testing.T, name string, got T, want *T) {
	t.Helper()
	if want != nil && got != *want {
		t.Errorf("%s: got %#v, want %#v", name, got, *want)
	}
}
