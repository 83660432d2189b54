package dialect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
	"github.com/ssescope/ssescope/validate"
)

// Each value of each event is replaced in turn, so a fault is also planted late in a run of like events.
func TestEveryMisfitInASampleIsReported(t *testing.T) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	verdict := func(input string) (said string) {
		for _, s := range readtest.All(t, input) {
			for _, f := range checker.Check(s) {
				said += fmt.Sprintln(f.Rule, f.Severity)
			}
		}
		return said
	}
	for _, name := range []string{
		"openai-tool-calls", "anthropic-tool-calls", "responses-tool-calls", "gemini-tool-calls", "interactions-call",
		"cohere-tool-calls", "cohere-v1-text", "ollama-text", "dashscope-text", "ag-ui-run", "ai-sdk-ui-steps",
	} {
		sample := streamtest.Sample(t, name)
		fields := dialect.Named(readtest.One(t, sample).Dialect).Fields
		healthy := verdict(sample)
		planted := 0
		lines := strings.Split(sample, "\n")
		for i, line := range lines {
			start := max(0, strings.IndexByte(line, '{'))
			for _, event := range misfitting(fields, line[start:]) {
				planted++
				changed := slices.Concat(lines[:i], []string{line[:start] + event}, lines[i+1:])
				if verdict(strings.Join(changed, "\n")) == healthy {
					t.Errorf("%s:%d: nothing is said of %s", name, i+1, event)
				}
			}
		}
		if planted == 0 {
			t.Errorf("nothing was planted in %s", name)
		}
	}
}

// misfitting returns the copies of an event in which one value is replaced by one that its declaration forbids.
func misfitting(fields *shape.Declaration, event string) []string {
	var copies []string
	for _, v := range fields.Walk(payload.JSON(event).Value()) {
		raw := string(v.Raw())
		replacements := []string{"null", "true", `"7"`}
		if v.Kind() == payload.Number {
			replacements = append(replacements, raw+".0")
		}
		for _, replacement := range replacements {
			changed := event[:v.Offset()] + replacement + event[v.Offset()+len(raw):]
			isFault := false
			fields.Check(payload.JSON(changed).Value(), func(m shape.Misfit) {
				isFault = isFault || (m.Problem != shape.Undeclared && m.Problem != shape.UnknownVariant)
			})
			isStillAnEvent := dialect.Of(payload.JSON(changed).Value()) != nil || !strings.Contains(event, "stream-start")
			if isFault && v.Offset() > 0 && isStillAnEvent {
				copies = append(copies, changed)
			}
		}
	}
	return copies
}

// edited returns a sample with the first of some text replaced.
func edited(t *testing.T, sample, old, replacement string) string {
	t.Helper()
	text := streamtest.Sample(t, sample)
	if !strings.Contains(text, old) {
		t.Fatalf("%s has no %s", sample, old)
	}
	return strings.Replace(text, old, replacement, 1)
}

func TestAnEventWithNoTypeIsReadByItsName(t *testing.T) {
	const want = "error: the payload has no type"
	readtest.Findings{
		"cohere": {edited(t, "cohere-tool-calls", `"type":"tool-call-end",`, ""), "event-type-missing", want},
		"gemini": {edited(t, "interactions-call", `"event_type":"step.stop",`, ""), "event-type-missing", want},
	}.Check(t)
}

func TestAnOpeningAfterOutputIsReported(t *testing.T) {
	input := readtest.Tagged("type",
		`content-start "index":0,"delta":{"message":{"content":{"type":"text","text":"a"}}}`,
		`message-start "id":"m"`,
		`message-end "delta":{"finish_reason":"COMPLETE"}`)
	s := readWire(t, input)
	if got := streamtest.Faults(s); got != "cohere-start-missing@3" || s.Choices[0].Content.String() != "a" {
		t.Errorf("got %s with %q", s, got)
	}
}

func TestAStreamThatLacksItsFirstNumberIsNotComplete(t *testing.T) {
	sample := streamtest.Sample(t, "dashscope-text")
	_, rest, _ := strings.Cut(sample, "\n\n")
	s := readWire(t, rest)
	if !slices.ContainsFunc(s.Findings, func(f stream.Finding) bool { return f.Rule.ID == "dashscope-event-number" }) {
		t.Errorf("got %v", s.Findings)
	}
}

// readWire reads one stream from a response body that is known to be as the server sent it.
func readWire(t *testing.T, body string) *stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(body), inspect.Options{Exchange: new(stream.Exchange)})
	if err != nil || len(streams) != 1 {
		t.Fatalf("there are %d streams and the error %v", len(streams), err)
	}
	return streams[0]
}

func TestANameOrValueOfAnotherDialect(t *testing.T) {
	readtest.Findings{
		"text in a chat delta": {edited(t, "openai-text", `"delta":{"content":"`, `"delta":{"text":"`),
			"member-missing", "warning: choices[].delta.text stands where the protocol has content"},
		"text beside the content": {edited(t, "openai-text", `"delta":{"content":"`, `"delta":{"text":"a","content":"`),
			"member-missing", ""},
		"a chat call of Anthropic's type": {edited(t, "openai-tool-calls", `"type":"function"`, `"type":"tool_use"`),
			"member-strayed",
			`warning: choices[].delta.tool_calls[].type is "tool_use", a type of anthropic, not of openai-chat`},
		"arguments in Gemini": {edited(t, "gemini-tool-calls", `"args"`, `"arguments"`), "member-missing",
			"warning: candidates[].content.parts[].functionCall.arguments stands where the protocol has args"},
		"an assistant in Gemini": {edited(t, "gemini-tool-calls", `"model"`, `"assistant"`), "member-type",
			`warning: candidates[].content.role is "assistant", which is not one of model, user`},
	}.Check(t)
}

func TestATruncatedNonStreamingResponseIsNotComplete(t *testing.T) {
	const body = `{"id":"r","object":"response","status":"completed","output":[{"type":"message","content":[{"te`
	if s := readWire(t, body); s.Status != stream.StatusIncomplete || !strings.Contains(s.Cause.Message, "in the middle") {
		t.Errorf("got %s, as %q", s, s.Cause.Message)
	}
}
