package stream_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

// roundTrip requires that a value is written the same after it has been read back, and returns what was read.
func roundTrip[Value any](t *testing.T, value Value) Value {
	t.Helper()
	written, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var read Value
	if err := json.Unmarshal(written, &read); err != nil {
		t.Fatalf("%v in %s", err, written)
	}
	again, err := json.Marshal(read)
	if err != nil || !bytes.Equal(again, written) {
		t.Fatalf("written: %s\nread back: %s\n%v", written, again, err)
	}
	return read
}

func TestWhatIsWrittenAsJSONIsReadBack(t *testing.T) {
	var inputs [][]byte
	for _, sample := range samples.List() {
		input, _ := samples.Read(sample.Name)
		inputs = append(inputs, input)
	}
	for _, rule := range validate.Rules() {
		inputs = append(inputs, examples.Of(rule).Bytes().Failing)
	}
	checker, _ := validate.New(validate.Options{})
	for _, input := range inputs {
		streams, _ := inspect.ReadAll(bytes.NewReader(input), inspect.Options{})
		for _, s := range streams {
			read := roundTrip(t, s)
			if s.Usage != nil && (read.Usage.AllInput() != s.Usage.AllInput() || read.Usage.AllOutput() != s.Usage.AllOutput()) {
				t.Errorf("the usage %v is read back as %v", s.Usage, read.Usage)
			}
			roundTrip(t, s.Choices)
			roundTrip(t, s.Timing)
			roundTrip(t, s.Exchange)
			roundTrip(t, inspect.Request(s))
			for _, f := range checker.Check(s) {
				if got := roundTrip(t, f); got.String() != f.String() {
					t.Errorf("%v is read back as %v", f, got)
				}
			}
		}
	}
}

func TestAnEffectMayHoldASemicolon(t *testing.T) {
	breaks := stream.Breaks{stream.Python: "waits; then: throws", stream.Node: "waits; then: throws", stream.Go: "hangs"}
	read := roundTrip(t, stream.Finding{Breaks: breaks})
	if fmt.Sprint(map[stream.Client]string(read.Breaks)) != fmt.Sprint(map[stream.Client]string(breaks)) {
		t.Errorf("got %v", read.Breaks)
	}
}

func TestValuesMadeByHandAreSafe(t *testing.T) {
	withNils := &stream.Stream{
		Choices:  []*stream.Choice{nil, {Calls: []*stream.Call{nil}}},
		Findings: stream.Findings{{Repair: "none", Severity: 9}},
	}
	streams := []*stream.Stream{{}, withNils}
	for _, name := range inspect.Dialects() {
		streams = append(streams, &stream.Stream{Dialect: name, Choices: []*stream.Choice{{}}})
		streams = append(streams, &stream.Stream{Dialect: name, Choices: withNils.Choices})
	}
	for _, s := range streams {
		if text := s.String(); bytes.Contains([]byte(text), []byte("PANIC")) {
			t.Error(text)
		}
		roundTrip(t, s)
		if request := inspect.Request(s); request != nil {
			t.Errorf("a stream with no exchange has the request %v", request)
		}
		if completion := inspect.Completion(s); completion != nil {
			t.Errorf("a stream that was never read has the completion %s", completion)
		}
		for _, c := range s.Choices {
			if message := inspect.Message(s, c); message != nil {
				t.Errorf("a stream that was never read has the message %s", message)
			}
		}
	}
	if inspect.Request(nil) != nil || inspect.Completion(nil) != nil || inspect.Message(nil, nil) != nil {
		t.Error("no stream gives a result")
	}
}

func TestAFindingDoesNotShareItsRulesMap(t *testing.T) {
	rule := &stream.Rule{Breaks: stream.Breaks{stream.Go: "throws"}}
	f := rule.At(stream.Position{}, "")
	f.Breaks[stream.Go] = "changed"
	if rule.Breaks[stream.Go] != "throws" {
		t.Errorf("the rule now says %v", rule.Breaks)
	}
}
