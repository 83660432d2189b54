package input_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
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
		fast := readtest.AtOnce(input)
		slow := readtest.Slowly(input, sizes...)
		if fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}

func TestACompletionReadsBackAsTheSameMessage(t *testing.T) {
	for _, sample := range samples.List() {
		if sample.Name == "tool-calls-request" || sample.Name == "kimi-conversation" {
			continue
		}
		for _, s := range readtest.All(t, streamtest.Sample(t, sample.Name)) {
			if !s.Complete || dialect.Named(s.Dialect).Application {
				continue // An application's protocol has no reply that is not streamed.
			}
			whole := readtest.One(t, string(dialect.Completion(s)))
			if streamtest.Said(whole) != streamtest.Said(s) || whole.Dialect != s.Dialect {
				t.Errorf("%s:\nstreamed: %s\nwhole:    %s", sample.Name, streamtest.Said(s), streamtest.Said(whole))
			}
		}
	}
}
