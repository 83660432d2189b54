package assemble_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func read(t rapid.TB, input string) []*stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return streams
}

func readOne(t rapid.TB, input string) *stream.Stream {
	t.Helper()
	streams := read(t, input)
	if len(streams) != 1 {
		t.Fatalf("got %v, want one stream", streams)
	}
	return streams[0]
}

// describe writes out all that reading gives. An observer of events turns the fast path off.
func describe(t rapid.TB, input string, onEvent func(*stream.Stream, *stream.Event)) string {
	t.Helper()
	var text strings.Builder
	onStream := func(s *stream.Stream) {
		json.NewEncoder(&text).Encode(s)
		fmt.Fprintln(&text, s.LastLine, s.Events, s.Evidence)
		json.NewEncoder(&text).Encode(s.Findings)
		if s.Usage != nil {
			fmt.Fprintln(&text, s.Usage.Position)
		}
		for _, c := range s.Choices {
			for piece := range c.Content.Pieces() {
				fmt.Fprint(&text, piece)
			}
		}
	}
	err := inspect.Read(strings.NewReader(input), inspect.Options{}, stream.Observer{Event: onEvent, Stream: onStream})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return text.String()
}

func ignoreEvent(*stream.Stream, *stream.Event) {}

func requireSameOnBothPaths(t *testing.T, input string) {
	t.Helper()
	fast := describe(t, input, nil)
	slow := describe(t, input, ignoreEvent)
	if fast != slow {
		t.Errorf("with the fast path:\n%s\nwithout:\n%s", fast, slow)
	}
}

func TestTheFastPathStopsAtAnEventWithAnotherName(t *testing.T) {
	const delta = `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}}` + "\n\n"
	input := "event: message_start\n" + `data: {"type":"message_start","message":{"id":"m"}}` + "\n\n" +
		"event: content_block_start\n" +
		`data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}` + "\n\n"
	input += strings.Repeat("event: content_block_delta\n"+delta, 4) + "event: ping\n" + delta
	requireSameOnBothPaths(t, input)
	if got := streamtest.Faults(readOne(t, input)); !strings.Contains(got, "sse-event-name@20") {
		t.Errorf("got %s", got)
	}
}

func TestTheFastPathDoesNotCountFindingsThatDependOnTheText(t *testing.T) {
	input := streamtest.Role("c")
	for _, text := range []string{`a\udc00`, `b\udc00`, `c\udc00`, "d", "e"} {
		input += streamtest.Chunk("c", `"content":"`+text+`"`, "")
	}
	input += streamtest.Stop("c")
	requireSameOnBothPaths(t, input)
	if f := findingOf(t, readOne(t, input), "surrogate-lone"); f.Count != 3 {
		t.Errorf("%d halves are counted, want 3", f.Count)
	}
}

// Counts and ids are what the fast path must follow, or wait for a look ahead on, and the samples seldom vary them.
func TestTheFastPathFollowsCountsAndIDs(t *testing.T) {
	chunks := map[string]string{
		"chat": `data: {"id":%q,"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":%q}}],` +
			`"usage":{"prompt_tokens":5,"completion_tokens":%[3]v,"total_tokens":%[4]v,` +
			`"completion_tokens_details":{"reasoning_tokens":%[3]v}}}`,
		"gemini": `data: {"responseId":%q,"candidates":[{"content":{"role":"model","parts":[{"text":%q}]}}],` +
			`"usageMetadata":{"promptTokenCount":%[3]v,"totalTokenCount":%[4]v}}`,
		"responses": `data: {"type":"response.output_text.delta","item_id":%q,"delta":%q,"sequence_number":%[3]v,` +
			`"output_index":0,"content_index":0,"logprobs":[],"obfuscation":"%[4]v"}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		chunk := chunks[rapid.SampledFrom(slices.Sorted(maps.Keys(chunks))).Draw(t, "dialect")]
		var input strings.Builder
		id := "a"
		count := 8
		steps := rapid.SampledFrom([][]int{{1, 1, 1, 1, 1, 0, 90, -2}, {0, 0, 0, 0, 0, 4, -2}}).Draw(t, "steps")
		for range rapid.IntRange(1, 60).Draw(t, "chunks") {
			id = rapid.SampledFrom(append(slices.Repeat([]string{id}, 30), "a", "b")).Draw(t, "id")
			text := rapid.SampledFrom([]string{"x", "some words", "\n", "上海"}).Draw(t, "text")
			count += rapid.SampledFrom(steps).Draw(t, "step")
			total := rapid.SampledFrom(append(slices.Repeat([]string{fmt.Sprint(count + 5)}, 9), "1e999", "null"))
			fmt.Fprintf(&input, chunk+"\n\n", id, text, count, total.Draw(t, "total"))
		}
		fast := describe(t, input.String(), nil)
		slow := describe(t, input.String(), ignoreEvent)
		if fast != slow {
			t.Fatalf("at once:\n%s\nevent by event:\n%s", fast, slow)
		}
	})
}

func TestFastPathOnLongLogs(t *testing.T) {
	for _, log := range []streamtest.Log{{}, {Open: 8}, {Open: 8, Prefix: true}, {Anthropic: true}} {
		var text strings.Builder
		log.Bytes = 500_000
		log.Write(&text)
		if describe(t, text.String(), nil) != describe(t, text.String(), ignoreEvent) {
			t.Errorf("%+v: the results differ", log)
		}
		for _, s := range read(t, text.String()) {
			if !s.Complete || streamtest.Faults(s) != "" {
				t.Errorf("%+v: stream %d has %s", log, s.Number, streamtest.Faults(s))
			}
		}
	}
}

func messageOf(s *stream.Stream) streamtest.Message {
	c := s.Choices[0]
	m := streamtest.Message{Reasoning: c.Reasoning.String(), Content: c.Content.String()}
	for _, call := range c.Calls {
		m.Arguments = append(m.Arguments, call.Arguments.String())
	}
	return m
}

func TestAnyChunkingOfALegalStreamGivesItsMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := streamtest.AnyMessage(t)
		s := readOne(t, want.Stream(t, "c"))
		got := messageOf(s)
		isSame := fmt.Sprintf("%q", got) == fmt.Sprintf("%q", want)
		if !isSame || !s.Complete || streamtest.Faults(s) != "" {
			t.Fatalf("got %q with %s, want %q", got, streamtest.Faults(s), want)
		}
	})
}

func TestWithoutARepairTheResultIsTheNaiveOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anyPiece := rapid.SampledFrom([]string{"1", "10", "100", "0", "a", "ab", "abc", "abcabcabcabc"})
		pieces := rapid.SliceOf(anyPiece).Draw(t, "pieces")
		s := readOne(t, streamtest.Chat("c", pieces...))
		repaired := slices.ContainsFunc(s.Findings, func(f stream.Finding) bool { return f.Repair != "" })
		isNaive := s.Choices[0].Content.String() == strings.Join(pieces, "")
		if isNaive == repaired {
			t.Fatalf("repaired is %t, and the text is %q", repaired, s.Choices[0].Content.String())
		}
	})
}
