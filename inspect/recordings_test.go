package inspect_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/payload"
)

// expected is the file beside a recording. What it leaves out is not checked.
type expected struct {
	Choices []struct {
		Content, Reasoning, Refusal *string
		Finish                      *string                                 `json:"finish_reason"`
		Calls                       *[]struct{ ID, Name, Arguments string } `json:"tool_calls"`
	}
	Usage *struct {
		Input  *float64 `json:"input_tokens"`
		Output *float64 `json:"output_tokens"`
	}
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
	var want expected
	labels, _ := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".expected.json")
	body, _ := os.ReadFile(path)
	if err := json.NewDecoder(bytes.NewReader(labels)).Decode(&want); err != nil {
		t.Fatal(err)
	}
	s := readOne(t, string(body))
	if len(s.Choices) != len(want.Choices) {
		t.Fatalf("there are %d choices, not %d", len(s.Choices), len(want.Choices))
	}
	for i, w := range want.Choices {
		c := s.Choices[i]
		for _, pair := range []struct {
			want *string
			got  string
		}{{w.Content, c.Content.String()}, {w.Reasoning, c.Reasoning.String()}, {w.Refusal, c.Refusal.String()}, {w.Finish, c.Finish}} {
			if pair.want != nil && *pair.want != pair.got {
				t.Errorf("got %q, want %q", pair.got, *pair.want)
			}
		}
		if w.Calls != nil && len(*w.Calls) != len(c.Calls) {
			t.Fatalf("there are %d calls, not %d", len(c.Calls), len(*w.Calls))
		}
		for j := 0; w.Calls != nil && j < len(c.Calls); j++ {
			if got, want := c.Calls[j], (*w.Calls)[j]; got.ID != want.ID || got.Name != want.Name || !payload.Equal(got.Arguments.Bytes(), payload.JSON(want.Arguments)) {
				t.Errorf("got %s, want %v", said(s), want)
			}
		}
	}
	if u := want.Usage; u != nil && (s.Usage == nil || u.Input != nil && *u.Input != s.Usage.Input.Value || u.Output != nil && *u.Output != s.Usage.Output.Value) {
		t.Errorf("the usage is wrong in %s", said(s))
	}
	if readAtOnce(string(body)) != readSlowly(string(body), 1, 500, 37) {
		t.Error("reading in pieces, without the fast path, gives another result")
	}
}
