package validate_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

func TestStreamsMadeByHand(t *testing.T) {
	leaking := &stream.Choice{Calls: []*stream.Call{nil}}
	leaking.Content.Append([]byte("Six.<|im_end|>"), stream.Position{}, 0)
	withSchema := &stream.Exchange{RequestBody: []byte(`{"model":"m","messages":[{"role":"user","content":"a"}],` +
		`"tools":[{"type":"function","function":{"name":"f","parameters":{"required":["a"]}}}]}`)}
	calling := &stream.Choice{Calls: []*stream.Call{{ID: "a", Name: "f"}}}

	for name, test := range map[string]struct {
		stream *stream.Stream
		want   string
	}{
		"nil":          {nil, "error stream-cut"},
		"zero":         {&stream.Stream{}, "error stream-cut"},
		"complete":     {&stream.Stream{Status: stream.StatusComplete}, ""},
		"marked so":    {&stream.Stream{Complete: true, Timing: &stream.Timing{}, Findings: stream.Findings{{}}}, ""},
		"failed":       {&stream.Stream{Status: stream.StatusFailed}, "error stream-error"},
		"has an error": {&stream.Stream{Complete: true, Error: &stream.Error{}}, "error stream-error"},
		"refused":      {&stream.Stream{Status: stream.StatusRefused}, "error response-error"},
		"nil choice and call": {
			&stream.Stream{Complete: true, Choices: []*stream.Choice{nil, leaking}, Usage: &stream.Usage{}},
			"warning leak-stop-token",
		},
		"with a request": {
			&stream.Stream{
				Complete: true, Dialect: "openai-chat", Exchange: withSchema, Choices: []*stream.Choice{calling},
				Evidence: stream.HasRequest | stream.HasTools | stream.HasStart | stream.HasAllEvents,
			},
			"error request-tool-schema",
		},
	} {
		t.Run(name, func(t *testing.T) {
			checker := new(validate.Checker)
			checker.Evidence(test.stream)
			if got := graded(checker.Check(test.stream)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestChangingAFindingChangesNoOtherStreams(t *testing.T) {
	for _, input := range []string{
		chatOf("length", `"content":"a"`),
		streamtest.Role("c"),
	} {
		streams, _ := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		found := new(validate.Checker).Check(streams[0])
		want := found[0].Breaks.String()
		clear(found[0].Breaks)
		for _, f := range streams[0].Findings {
			clear(f.Breaks)
		}
		if got := check(t, []byte(input), inspect.Options{}, validate.Options{})[0].Breaks.String(); got != want || want == "" {
			t.Errorf("the clients were %q, and in another stream are %q", want, got)
		}
	}
}
