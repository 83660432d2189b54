package dialect_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A declaration is parsed on first use, and a mistake in it is a panic.
func TestEveryDeclarationParses(t *testing.T) {
	for _, d := range dialect.All() {
		if len(d.Fields.Names()) == 0 || (d.Binary != nil && len(d.Headers.Names()) == 0) {
			t.Errorf("%s declares no fields", d.Name)
		}
	}
}

func TestEventTypes(t *testing.T) {
	const event = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use"}}`
	if got := dialect.EventType("anthropic", payload.JSON(event).Value()); got != "content_block_start tool_use" {
		t.Errorf("got %q", got)
	}
}

// Healthy recordings may have misfits that a rule judges, but their output must stand where content is declared,
// or the removal of credentials could alter it.
func TestDeclarationsFitTheRecordings(t *testing.T) {
	folder := os.Getenv("SSESCOPE_RECORDINGS")
	if folder == "" {
		t.Skip("set SSESCOPE_RECORDINGS to a folder of recordings")
	}
	checked := 0
	for _, pattern := range []string{"*/*/*.sse", "*/*/*.jsonl", "*/*/*.eventstream", "*/*.y*ml", "*/*.har"} {
		names, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, name := range names {
			recording, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			err = inspect.Read(bytes.NewReader(recording), inspect.Options{}, stream.Observer{
				Event: func(s *stream.Stream, e *stream.Event) {
					if d := dialect.Named(s.Dialect); d != nil && e.JSON.Kind() == payload.Object && !e.Broken {
						checked++
						for _, problem := range misfitsOf(d.Fields, e) {
							t.Errorf("%s:%d: %s", name, e.Line, problem)
						}
					}
				},
			})
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if checked == 0 {
		t.Error("no event was checked")
	}
	t.Logf("%d events were checked", checked)
}

func misfitsOf(fields *shape.Declaration, e *stream.Event) []string {
	var problems []string
	fields.Check(e.JSON, func(m shape.Misfit) {
		isFault := m.Problem != shape.Undeclared && m.Problem != shape.UnknownVariant
		if isFault && !m.Minor {
			problems = append(problems, m.Message(m.Place().Path()))
		}
	})
	for place, v := range fields.Walk(e.JSON) {
		isOutput := slices.ContainsFunc(e.Deltas, func(d stream.Delta) bool {
			return d.Source == v && (d.Kind == stream.Content || d.Kind == stream.Reasoning || d.Kind == stream.Refusal)
		})
		if isOutput && v.Kind() == payload.String && place.Role(payload.String) != shape.Content {
			problems = append(problems, v.Path()+" is output, and is not declared as content")
		}
	}
	return problems
}
