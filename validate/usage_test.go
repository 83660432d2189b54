package validate_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// withUsage adds a report of 10 input tokens and the given members to a chat stream.
func withUsage(chat, members string) string {
	report := `data: {"id":"c","object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":10,` +
		members + "}}\n\n"
	return strings.Replace(chat, streamtest.Done, report+streamtest.Done, 1)
}

func TestUsage(t *testing.T) {
	const (
		small   = `"completion_tokens":2,"total_tokens":12`
		large   = `"completion_tokens":3000,"total_tokens":3010`
		details = `,"completion_tokens_details":`
		apart   = `"completion_tokens":2,"total_tokens":42` + details + `{"reasoning_tokens":30}`
	)
	for _, test := range []struct{ name, provider, members, want string }{
		{"reasoning apart, as at xAI", "xai", apart, ""},
		{"reasoning apart, by the sum", "", apart, ""},
		{"reasoning nowhere", "", small + details + `{"reasoning_tokens":30}`, "usage-detail"},
		{"unreported thinking", "gemini-openai", `"completion_tokens":2,"total_tokens":99`, ""},
		{"a total one too small", "", `"completion_tokens":2,"total_tokens":11`, "usage-total-small"},
		{"a total one too large", "", `"completion_tokens":2,"total_tokens":13`, "usage-total-large"},
		{"an unexplained excess", "", `"completion_tokens":2,"total_tokens":99`, "usage-total-large"},
		{"all of it reasoning", "", small + details + `{"reasoning_tokens":2}`, ""},
		{"all of it cached", "", small + `,"prompt_tokens_details":{"cached_tokens":10}`, ""},
		{"hits and misses", "", small + `,"prompt_cache_hit_tokens":4,"prompt_cache_miss_tokens":6`, ""},
		{"too many misses", "", small + `,"prompt_cache_hit_tokens":4,"prompt_cache_miss_tokens":10`, "usage-detail"},
		{"a fraction", "", `"completion_tokens":2.5,"total_tokens":12.5`, "usage-count-invalid"},
		{"a string", "", `"completion_tokens":"2","total_tokens":12`, "usage-count-invalid"},
		{"unseen output", "", large + details + `{"reasoning_tokens":40}`, "usage-output-unseen"},
		{"unseen text", "", large + details + `{"text_tokens":3000}`, "usage-output-unseen"},
		{"private reasoning", "", large + details + `{"reasoning_tokens":2990}`, ""},
		{"a rejected prediction", "", large + details + `{"rejected_prediction_tokens":2990}`, ""},
	} {
		got := verdict(t, withUsage(streamtest.Chat("c", "a"), test.members), inspect.Options{Provider: test.provider})
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestSummarisedReasoningIsNotUnseenOutput(t *testing.T) {
	chat := chatOf("stop", `"reasoning":"In short."`, `"content":"Six."`)
	got := verdict(t, withUsage(chat, `"completion_tokens":3000,"total_tokens":3010`), inspect.Options{})
	if got != "" {
		t.Errorf("got %q", got)
	}
}

func TestGeminisTotalMustHoldItsThinking(t *testing.T) {
	withoutThinking := strings.Replace(streamtest.Sample(t, "gemini-tool-calls"), "101", "82", 1)
	if got := verdict(t, withoutThinking, inspect.Options{}); got != "usage-total-small" {
		t.Errorf("got %q", got)
	}
}
