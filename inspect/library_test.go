package inspect_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
	"github.com/ssescope/ssescope/samples"
)

func TestLeavingTheLoopStopsTheReading(t *testing.T) {
	input := strings.NewReader(strings.Repeat(streamtest.Chat("a", "1")+streamtest.Chat("b", "2"), 2000))
	seen := 0
	for _, err := range inspect.Streams(input, inspect.Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		seen++
		break
	}
	if seen != 1 || input.Len() == 0 {
		t.Errorf("saw %d streams, with %d bytes left to read", seen, input.Len())
	}
}

func TestAWrongOptionIsAnError(t *testing.T) {
	for _, options := range []inspect.Options{
		{Dialect: "antropic"},
		{Handling: "raw"},
		{Provider: "opanai"},
		{TextPath: "a["},
		{TextPath: "a", Dialect: "gemini"},
	} {
		if _, err := inspect.ReadAll(strings.NewReader(streamtest.Chat("c", "a")), options); err == nil {
			t.Errorf("%+v was taken", options)
		}
	}
}

func TestACutIsNamedForWhatWasCut(t *testing.T) {
	start := streamtest.Role("c") + streamtest.Text("c", "a")
	body := io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF))
	streams, err := inspect.ReadAll(body, inspect.Options{})
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(streams) != 1 || streamtest.Said(streams[0]) != `text "a", incomplete` {
		t.Errorf("a cut body gives %v and %v", streams, err)
	}

	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	io.WriteString(writer, start)
	writer.Flush()
	if _, err := inspect.ReadAll(&packed, inspect.Options{}); err == nil || !strings.Contains(err.Error(), "compressed") {
		t.Errorf("a cut archive gives %v", err)
	}
}

func TestValuesPrintAndMarshalReadably(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`
	s := readtest.One(t, chat("tool_calls", `"content":"Hi"`, call))
	if got, want := fmt.Sprint(s), `complete openai-chat stream: "Hi", f({}), finish tool_calls`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	const want = `{"index":0,"content":"Hi","reasoning":"","refusal":"","finish_reason":"tool_calls",` +
		`"outcome":"tool calls","tool_calls":[{"id":"a","name":"f","arguments":"{}","type":"function"}]}`
	if got, err := json.Marshal(s.Choices[0]); err != nil || string(got) != want {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestATextPathJoinsAnUnknownDialect(t *testing.T) {
	input := events(`{"data":{"parts":["At "]}}`, `{"event":"ping"}`, `{"data":{"parts":["six"]}}`)
	for path, want := range map[string]string{
		"data.parts[0]":     `text "At six"`,
		"$['data'].nothing": "dialect-unknown@1",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{TextPath: path})
		if err != nil || len(streams) != 1 {
			t.Fatalf("%s: got %v and %v", path, streams, err)
		}
		if s := streams[0]; streamtest.Said(s)+streamtest.Faults(s) != want || s.Status != stream.StatusUnknown {
			t.Errorf("%s: got %s %s, and the status %s", path, streamtest.Said(s), streamtest.Faults(s), s.Status)
		}
	}
}

func readLean(text string, request []byte) []*stream.Stream {
	var streams []*stream.Stream
	keep := func(s *stream.Stream) { streams = append(streams, s) }
	input.Read(strings.NewReader(text), input.Options{Lean: true, Request: request}, stream.Observer{Stream: keep})
	return streams
}

func TestLeanReadingChangesNoTextOrFinding(t *testing.T) {
	inputs := []string{chatWithMembers(`"logprobs":{"content":[1]}`, `"logprobs":{"content":[2]}`)}
	for _, sample := range samples.List() {
		inputs = append(inputs, streamtest.Sample(t, sample.Name))
	}
	for _, input := range inputs {
		full, _ := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		lean := readLean(input, nil)
		for i, s := range full {
			if streamtest.Said(s) != streamtest.Said(lean[i]) || streamtest.Faults(s) != streamtest.Faults(lean[i]) || s.Provider != lean[i].Provider {
				t.Errorf("in full: %s %s\nlean: %s %s", streamtest.Said(s), streamtest.Faults(s), streamtest.Said(lean[i]), streamtest.Faults(lean[i]))
			}
		}
	}
	lean := readLean(inputs[0], nil)
	if kept := lean[0].Choices[0].Extensions.String(); strings.Contains(kept, "2") {
		t.Errorf("the logprobs were kept: %s", kept)
	}
}

func TestANoteThatIsOnlyCountedQuotesNothing(t *testing.T) {
	const key = "sk-abcdefghijklmnop1234"
	whole := ": " + key + "\n\n" + streamtest.Chat("c", "a")
	cut := strings.TrimSuffix(whole, "data: [DONE]\n\n")
	for text, wantsSummary := range map[string]bool{whole: true, cut: false} {
		var counted *stream.Stream
		keep := stream.Observer{Stream: func(s *stream.Stream) { counted = s }}
		if err := input.Read(strings.NewReader(text), input.Options{CountsNotes: true}, keep); err != nil {
			t.Fatal(err)
		}
		full := readLean(text, nil)[0]
		if streamtest.Faults(counted) != streamtest.Faults(full) || counted.Cause != full.Cause {
			t.Errorf("got %s and %v, not %s and %v",
				streamtest.Faults(counted), counted.Cause, streamtest.Faults(full), full.Cause)
		}
		note := counted.Findings[0]
		isSummary := note.Message == note.Rule.Summary && note.Excerpt == stream.Excerpt{}
		if isSummary != wantsSummary || strings.Contains(note.Message, key) {
			t.Errorf("got %+v", note)
		}
	}
}

func TestLeanReadingKeepsThePartsOfAReplyToARequest(t *testing.T) {
	streams := readLean(streamtest.Chat("a", "x", "y")+streamtest.Chat("b", "z"), []byte(`{"model":"m","messages":[]}`))
	var texts []string
	for _, s := range streams {
		for _, part := range s.Choices[0].Parts {
			texts = append(texts, part.Text)
		}
	}
	if got := strings.Join(texts, " "); got != "xy z" {
		t.Errorf("the parts hold %q", got)
	}
}
