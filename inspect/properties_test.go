package inspect_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
)

// anyInput draws a stream in some form, perhaps damaged.
func anyInput(t *rapid.T) string {
	input := streamtest.AnyMessage(t).Stream(t, "c")
	if rapid.Bool().Draw(t, "sample") {
		data, _ := samples.Read(rapid.SampledFrom(samples.List()).Draw(t, "sample").Name)
		input = string(data)
	}
	form := rapid.SampledFrom(slices.Sorted(maps.Keys(forms))).Draw(t, "form")
	input = forms[form](input)
	for range rapid.IntRange(0, 2).Draw(t, "damage") {
		from := rapid.IntRange(0, len(input)).Draw(t, "from")
		to := min(len(input), from+rapid.IntRange(0, 300).Draw(t, "length"))
		times := rapid.SampledFrom([]int{0, 2, 3}).Draw(t, "times")
		input = input[:from] + strings.Repeat(input[from:to], times) + input[to:]
	}
	return input
}

func TestNeitherReadsNorTheFastPathChangeTheResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := anyInput(t)
		sizes := rapid.SliceOfN(rapid.IntRange(1, 200), 1, 5).Draw(t, "sizes")
		fast := readAtOnce(input)
		slow := readSlowly(input, sizes...)
		if fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}

// Counts and ids are what a run must follow, or wait for a look ahead on, and the samples seldom vary them.
func TestTheFastPathFollowsCountsAndIDs(t *testing.T) {
	chunks := map[string]string{
		"chat": `data: {"id":%q,"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":%q}}],` +
			`"usage":{"prompt_tokens":5,"completion_tokens":%[3]v,"total_tokens":%[4]v,` +
			`"completion_tokens_details":{"reasoning_tokens":%[3]v}}}`,
		"responses": `data: {"type":"response.output_text.delta","item_id":%q,"delta":%q,"sequence_number":%[3]v,` +
			`"output_index":0,"content_index":0,"logprobs":[],"obfuscation":"%[4]v"}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		chunk := chunks[rapid.SampledFrom(slices.Sorted(maps.Keys(chunks))).Draw(t, "dialect")]
		var input strings.Builder
		id := "a"
		count := 8
		for range rapid.IntRange(1, 60).Draw(t, "chunks") {
			id = rapid.SampledFrom(append(slices.Repeat([]string{id}, 30), "a", "b")).Draw(t, "id")
			text := rapid.SampledFrom([]string{"x", "some words", "\n", "上海"}).Draw(t, "text")
			count += rapid.SampledFrom([]int{1, 1, 1, 1, 1, 0, 90, -2}).Draw(t, "step")
			total := rapid.SampledFrom(append(slices.Repeat([]string{fmt.Sprint(count + 5)}, 9), "1e999", "null"))
			fmt.Fprintf(&input, chunk+"\n\n", id, text, count, total.Draw(t, "total"))
		}
		fast := readAtOnce(input.String())
		slow := readSlowly(input.String(), 1000)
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
		if readAtOnce(text.String()) != readSlowly(text.String(), 4000) {
			t.Errorf("%+v: the results differ", log)
		}
		for _, s := range read(t, text.String()) {
			if !s.Complete || faults(s) != "" {
				t.Errorf("%+v: stream %d has %s", log, s.Number, faults(s))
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
		if !isSame || !s.Complete || faults(s) != "" {
			t.Fatalf("got %q with %s, want %q", got, faults(s), want)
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

func TestInterleavedStreamsAreKeptApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]string{}
		var queues [][]string
		for i := range rapid.IntRange(2, 4).Draw(t, "streams") {
			id := fmt.Sprint("c", i)
			sse := streamtest.AnyMessage(t).Stream(t, id)
			want[id] = said(readOne(t, sse))
			queues = append(queues, strings.SplitAfter(strings.TrimSpace(sse), "\n\n"))
		}
		var log strings.Builder
		for len(queues) > 0 {
			i := rapid.IntRange(0, len(queues)-1).Draw(t, "turn")
			log.WriteString("DEBUG " + queues[i][0] + "\n")
			queues[i] = queues[i][1:]
			if len(queues[i]) == 0 {
				queues = slices.Delete(queues, i, i+1)
			}
		}
		got := map[string]string{}
		for _, s := range read(t, log.String()) {
			got[s.ID] += said(s) + faults(s)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	})
}

func TestACompletionReadsBackAsTheSameMessage(t *testing.T) {
	for _, sample := range samples.List() {
		if sample.Name == "tool-calls-request" || sample.Name == "kimi-conversation" {
			continue
		}
		for _, s := range read(t, streamtest.Sample(t, sample.Name)) {
			if !s.Complete || dialect.Named(s.Dialect).Application {
				continue // An application's protocol has no reply that is not streamed.
			}
			whole := readOne(t, string(dialect.Completion(s)))
			if said(whole) != said(s) || whole.Dialect != s.Dialect {
				t.Errorf("%s:\nstreamed: %s\nwhole:    %s", sample.Name, said(s), said(whole))
			}
		}
	}
}
