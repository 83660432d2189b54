package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// feed gives a builder payloads as the router does, and counts those that it took without a parse.
func feed(payloads ...string) (s *stream.Stream, unparsed int) {
	b := assemble.New(&stream.Stream{Exchange: new(stream.Exchange)}, assemble.Settings{})
	b.Adopt(dialect.Of(payload.JSON(payloads[0]).Value()))
	for i, data := range payloads {
		event := stream.Event{Position: stream.Position{Line: i + 1, Column: 7}, Data: []byte(data)}
		event.Name = payload.JSON(data).Value().Get("type").Str()
		if b.Repeat(&frame.Frame{Event: event}) {
			unparsed++
			continue
		}
		event.JSON = payload.JSON(data).Value()
		b.Add(&frame.Frame{Event: event})
	}
	return b.Close(0), unparsed
}

func TestARunOfLikeChunksIsNotParsed(t *testing.T) {
	const chunk = `{"id":"c","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{`
	shapes := map[string]struct {
		before, after string
		parsed        int
	}{
		"chat":      {chunk + `"content":"`, `"}}]}`, 1},
		"anthropic": {`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"`, `"}}`, 1},
		"gemini":    {`{"candidates":[{"content":{"parts":[{"text":"`, `"}]}}],"usageMetadata":{"promptTokenCount":5}}`, 1},

		"a finding on each chunk": {`{"id":"c","choices":[{"index":0,"delta":{"content":"`, `"}}]}`, 2},
	}
	for name, shape := range shapes {
		var payloads []string
		for _, letter := range "abcdefgh" {
			payloads = append(payloads, shape.before+string(letter)+shape.after)
		}
		if name == "anthropic" {
			const start = `{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`
			payloads = append([]string{start}, payloads...)
		}
		s, unparsed := feed(payloads...)
		if text := s.Choices[0].Content.String(); text != "abcdefgh" || unparsed != len(text)-shape.parsed {
			t.Errorf("%s: got %q with %d chunks unparsed, want all but %d", name, text, unparsed, shape.parsed)
		}
	}
}

// numberedDeltas returns the start of a response, and a delta with each of the sequence numbers.
func numberedDeltas(numbers ...int) []string {
	const delta = `{"type":"response.output_text.delta","sequence_number":%d,"item_id":"m","output_index":0,` +
		`"content_index":0,"delta":"x"}`
	payloads := []string{
		`{"type":"response.output_item.added","sequence_number":0,"output_index":0,` +
			`"item":{"id":"m","type":"message","role":"assistant","content":[]}}`,
		`{"type":"response.content_part.added","sequence_number":1,"item_id":"m","output_index":0,` +
			`"content_index":0,"part":{"type":"output_text","text":""}}`,
	}
	for _, number := range numbers {
		payloads = append(payloads, fmt.Sprintf(delta, number))
	}
	return payloads
}

func findingOf(t *testing.T, s *stream.Stream, rule string) stream.Finding {
	t.Helper()
	i := slices.IndexFunc(s.Findings, func(f stream.Finding) bool { return f.Rule.ID == rule })
	if i < 0 {
		t.Fatalf("%s is not among %v", rule, s.Findings)
	}
	return s.Findings[i]
}

func TestARunStopsWhereItsSequenceNumbersSkip(t *testing.T) {
	payloads := numberedDeltas(2, 3, 4, 5, 7)
	s, unparsed := feed(payloads...)
	if text := s.Choices[0].Content.String(); text != "xxxxx" || unparsed != 2 {
		t.Errorf("got %q with %d chunks unparsed, want those numbered 4 and 5", text, unparsed)
	}
	if f := findingOf(t, s, "responses-sequence"); f.Line != len(payloads) {
		t.Errorf("the skipped number is reported on line %d", f.Line)
	}
}

func TestSoundNumbersAfterTwoSkipsAreNoFurtherFault(t *testing.T) {
	s, _ := feed(numberedDeltas(2, 4, 6, 7, 8, 9, 10)...)
	if f := findingOf(t, s, "responses-sequence"); f.Count != 2 {
		t.Errorf("%d skips are counted, want 2", f.Count)
	}
}

// withRunningUsage returns a chunk for each count of output tokens. Each has a longer text than the one before.
func withRunningUsage(outputs ...int) []string {
	const chunk = `{"id":"c","object":"chat.completion.chunk","created":1,"model":"m",` +
		`"choices":[{"index":0,"delta":{"content":"%s"}}],` +
		`"usage":{"prompt_tokens":5,"completion_tokens":%d,"total_tokens":%d}}`
	var payloads []string
	for i, output := range outputs {
		text := strings.Repeat(string(rune('a'+i)), i+1)
		payloads = append(payloads, fmt.Sprintf(chunk, text, output, 5+output))
	}
	return payloads
}

func TestUsageThatFallsInARunIsCountedEachTimeItFalls(t *testing.T) {
	s, _ := feed(withRunningUsage(7, 8, 9, 6, 5, 6, 7, 8, 9)...)
	if f := findingOf(t, s, "usage-falls"); f.Line != 4 || f.Count != 2 {
		t.Errorf("got %d falls from line %d, want 2 from line 4", f.Count, f.Line)
	}
}

func TestUsageThatIsRepeatedInARunIsCountedEachTime(t *testing.T) {
	payloads := withRunningUsage(7, 7, 7, 7, 9, 9, 9)
	s, unparsed := feed(payloads...)
	if f := findingOf(t, s, "usage-repeated"); f.Message != "usage comes 7 times" || unparsed != 4 {
		t.Errorf("got %q with %d chunks unparsed, want 7 times and 4", f.Message, unparsed)
	}
	want := stream.Position{Line: 7, Column: 7 + strings.Index(payloads[6], `{"prompt_tokens"`)}
	if s.Usage.Position != want {
		t.Errorf("the usage is at %v, want %v", s.Usage.Position, want)
	}
}
