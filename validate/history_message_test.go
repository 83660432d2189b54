package validate_test

import (
	"bytes"
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

// These tests send back what --format message prints, to the provider that streamed it.

func TestTheMessageOfASampleCanBeSentBack(t *testing.T) {
	sent := 0
	for _, sample := range samples.List() {
		input, err := samples.Read(sample.Name)
		if err != nil {
			t.Fatal(err)
		}
		sent += sendBackAll(t, sample.Name, input, inspect.Options{})
	}
	if sent == 0 {
		t.Error("no sample has a message")
	}
}

func TestTheMessageOfAnExampleCanBeSentBack(t *testing.T) {
	sent := 0
	for _, rule := range validate.Rules() {
		example := examples.Of(rule).Bytes()
		options := inspect.Options{Request: example.Request, Handling: example.Handling}
		sent += sendBackAll(t, rule.ID+"/failing", example.Failing, options)
		sent += sendBackAll(t, rule.ID+"/fixed", example.Fixed, options)
	}
	if sent == 0 {
		t.Error("no example has a message")
	}
}

func TestTheMessageOfARecordingCanBeSentBack(t *testing.T) {
	folder := os.Getenv("SSESCOPE_RECORDINGS")
	if folder == "" {
		t.Skip("set SSESCOPE_RECORDINGS to a folder of recordings")
	}
	sent := 0
	for _, pattern := range []string{"*/*/*.sse", "*/*/*.jsonl", "*/*.y*ml"} {
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			input, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sent += sendBackAll(t, path, input, inspect.Options{})
		}
	}
	if sent == 0 {
		t.Errorf("no recording in %s has a message", folder)
	}
	t.Logf("%d messages were sent back", sent)
}

func TestADamagedMessageCannotBeSentBack(t *testing.T) {
	input := strings.NewReader(streamtest.Sample(t, "anthropic-tool-calls"))
	streams, err := inspect.ReadAll(input, inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := streams[0]
	damaged := bytes.ReplaceAll(dialect.Message(s, s.Choices[0]), []byte("toolu_"), []byte("toolu:"))
	rules, _ := severities(sendBack(t, s, dialect.Named(s.Dialect).Requests, damaged))
	if !strings.Contains(rules, "call-id error") {
		t.Errorf("got %q", rules)
	}
}

// sendBackAll sends back each choice of each sound stream in an input, and returns how many there were.
func sendBackAll(t *testing.T, name string, input []byte, options inspect.Options) (sent int) {
	checker, err := validate.New(validate.Options{Ignore: []string{"history-*", "request-*"}})
	if err != nil {
		t.Fatal(err)
	}
	streams, err := inspect.ReadAll(bytes.NewReader(input), options)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for _, s := range streams {
		d := dialect.Named(s.Dialect)
		hasCutCall := s.Findings.Of(assemble.ArgumentsCut) != nil
		isSound := s.Complete && !hasCutCall && !slices.ContainsFunc(checker.Check(s), spoilsMessage)
		if d == nil || d.Requests == nil || !isSound {
			continue
		}
		for _, choice := range s.Choices {
			message := dialect.Message(s, choice)
			if message == nil {
				continue
			}
			sent++
			rules, messages := severities(sendBack(t, s, d.Requests, message))
			if rules != "" {
				t.Errorf("%s, line %d: %s\n%s", name, s.Line, rules, messages)
			}
		}
	}
	return sent
}

// spoilsMessage reports whether a finding says that the stream lacks what a right message needs.
func spoilsMessage(f stream.Finding) bool {
	leavesUnsigned := f.Rule.ID == "anthropic-signature-missing" || f.Rule.ID == "anthropic-delta-misfit"
	return leavesUnsigned || (f.Severity == stream.SeverityError && f.Repair == "")
}

// sendBack returns the findings of a request that holds a stream's message, and a result for each of its calls.
// The request gets no answer, so that each of the provider's demands holds in full.
func sendBack(t *testing.T, s *stream.Stream, format *request.Format, message payload.JSON) stream.Findings {
	r := request.Prompt("Weather?")
	r.Model = cmp.Or(s.Model, "m")
	r.Tools = []stream.Tool{{Name: "get_weather"}}
	first := *s
	first.Exchange = exchangeOf(t, format, r)

	r.Messages = append(r.Messages, stream.Message{Role: stream.RoleAssistant, Raw: message})
	soFar := dialect.ReadRequest(first.Exchange.URL, exchangeOf(t, format, r).RequestBody, s.Dialect)
	r.Messages = append(r.Messages, answerTo(soFar.Messages, format))
	second := stream.Stream{Dialect: s.Dialect, Provider: s.Provider, Evidence: stream.HasRequest}
	second.Exchange = exchangeOf(t, format, r)

	checker, err := validate.New(validate.Options{Select: []string{"history-*"}})
	if err != nil {
		t.Fatal(err)
	}
	history := checker.NewHistory()
	history.Check(&first)
	turn := history.Check(&second)
	if turn.Follows != 1 || turn.Guessed {
		t.Errorf("the message is not recognised as the reply: %s", message)
	}
	return turn.Findings
}

// answerTo returns the results of the calls that are still open or, if there are none, the user's next words.
func answerTo(messages []stream.Message, format *request.Format) stream.Message {
	answer := stream.Message{Role: stream.RoleUser}
	for _, message := range messages {
		for _, part := range message.Parts {
			switch format.KindOf(&part) {
			case stream.PartCall:
				result := stream.Part{Kind: stream.PartResult, CallID: part.CallID, Name: part.Name, Text: "{}"}
				answer.Parts = append(answer.Parts, result)
			case stream.PartResult:
				isAnswered := func(result stream.Part) bool { return result.CallID == part.CallID }
				answer.Parts = slices.DeleteFunc(answer.Parts, isAnswered)
			}
		}
	}
	if len(answer.Parts) == 0 {
		return request.Text(stream.RoleUser, "And tomorrow?")
	}
	return answer
}

func exchangeOf(t *testing.T, format *request.Format, r *stream.Request) *stream.Exchange {
	body, err := format.Write(r)
	if err != nil {
		t.Fatal(err)
	}
	address, _ := format.Address(url.URL{Scheme: "http", Host: "localhost", Path: "/v1"}, body, r.Model, true)
	return &stream.Exchange{URL: address.String(), RequestBody: body.JSON()}
}
