package validate_test

import (
	"bytes"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

func Example() {
	capture, _ := samples.Read("broken-tool-index")
	streams, err := inspect.ReadAll(bytes.NewReader(capture), inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	checker, _ := validate.New(validate.Options{})
	for _, f := range checker.Check(streams[0]) {
		fmt.Println(f.Line, f.Severity, f.Rule.ID, f.Breaks.Clients())
	}
	// Output: 5 error tool-index-reused [openai-python openai-node openai-go]
}

func verdict(t *testing.T, input string, reading inspect.Options) string {
	t.Helper()
	return strings.Join(raised(check(t, []byte(input), reading, validate.Options{})), " ")
}

func TestHealthySamplesRaiseNothing(t *testing.T) {
	for _, sample := range samples.List() {
		if strings.Contains(sample.Name, "-tool-calls") || strings.HasSuffix(sample.Name, "-text") {
			request := []byte(streamtest.Sample(t, "tool-calls-request"))
			if got := verdict(t, streamtest.Sample(t, sample.Name), inspect.Options{Request: request}); got != "" {
				t.Errorf("%s: %s", sample.Name, got)
			}
		}
	}
}

func TestEachProvidersArithmetic(t *testing.T) {
	chat := func(usage string) string {
		return strings.Replace(streamtest.Chat("c", "a"), streamtest.Done, `data: {"id":"c","choices":[],"usage":{"prompt_tokens":10,`+usage+"}}\n\n"+streamtest.Done, 1)
	}
	xai := `"completion_tokens":2,"total_tokens":42,"completion_tokens_details":{"reasoning_tokens":30}`
	for _, test := range [][2]string{
		{chat(xai + `,"num_sources_used":0`), ""},
		{chat(xai), ""},
		{chat(strings.Replace(xai, "42", "12", 1)), "usage-detail"},
		{chat(`"completion_tokens":2,"total_tokens":12,"prompt_cache_hit_tokens":4,"prompt_cache_miss_tokens":6`), ""},
		{chat(`"completion_tokens":2,"total_tokens":12,"prompt_cache_hit_tokens":4,"prompt_cache_miss_tokens":10`), "usage-detail"},
		{chat(`"completion_tokens":2.5,"total_tokens":12.5`), "usage-count-invalid"},
		{chat(`"completion_tokens":"2","total_tokens":12`), "usage-count-invalid"},
		{strings.Replace(streamtest.Sample(t, "gemini-tool-calls"), "101", "82", 1), "usage-total-small"},
	} {
		if got := verdict(t, test[0], inspect.Options{}); got != test[1] {
			t.Errorf("got %q, want %q for\n%s", got, test[1], test[0])
		}
	}
}

func TestNoFindingQuotesAKey(t *testing.T) {
	const key = "secret-key-0123456789"
	transcript := "> POST /v1 HTTP/2\n> x-api-key: " + key + "\n>\n< HTTP/2 200\n<\n"
	input := transcript + ": for " + key + "\n\n" + streamtest.Chat("c", "<think>"+key)
	var masked []string
	for _, f := range check(t, []byte(input), inspect.Options{}, validate.Options{}) {
		if text := fmt.Sprint(f.Message, f.Excerpt); strings.Contains(text, key) {
			t.Errorf("%s quotes the key: %s", f.Rule.ID, text)
		} else if strings.Contains(text, "REDACTED") {
			masked = append(masked, f.Rule.ID)
		}
	}
	if want := "[sse-comment leak-think-tags]"; fmt.Sprint(masked) != want {
		t.Errorf("the key is masked in %v, not %s", masked, want)
	}
}

func BenchmarkLog(b *testing.B) {
	checker, _ := validate.New(validate.Options{})
	for _, each := range []struct {
		name string
		streamtest.Log
	}{{"chat", streamtest.Log{}}, {"interleaved", streamtest.Log{Open: 16}}, {"prefixed", streamtest.Log{Prefix: true}},
		{"anthropic", streamtest.Log{Anthropic: true}}, {"one-stream", streamtest.Log{OneStream: true}}} {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", each.name, megabytes), func(b *testing.B) {
				var text bytes.Buffer
				each.Bytes = megabytes * 1e6
				each.Write(&text)
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					inspect.Read(bytes.NewReader(text.Bytes()), inspect.Options{}, stream.Observer{Stream: func(s *stream.Stream) { checker.Check(s) }})
				}
			})
		}
	}
}

func TestPythonThrowsOnlyForOpenAIsOwnReasons(t *testing.T) {
	checker, _ := validate.New(validate.Options{})
	for finish, want := range map[string]string{"length": "throws", "content_filter": "throws", "model_length": ""} {
		text := streamtest.Role("c") + streamtest.Text("c", "a") + streamtest.Chunk("c", "", finish) + streamtest.Done
		streams, _ := inspect.ReadAll(strings.NewReader(text), inspect.Options{})
		found := checker.Check(streams[0])
		i := slices.IndexFunc(found, func(f stream.Finding) bool { return strings.HasPrefix(f.Rule.ID, "answer-") })
		if i < 0 || found[i].Breaks[stream.Python] != want {
			t.Errorf("%s: got %v", finish, found)
		}
	}
}

func TestClientsAreNamedOnlyForChatStreams(t *testing.T) {
	const call = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`
	checker, _ := validate.New(validate.Options{})
	for name, text := range map[string]string{
		"anthropic":  strings.ReplaceAll(`{"type":"message","stop_reason":"tool_use","content":[CALL,CALL]}`, "CALL", `{"type":"tool_use","id":"a","name":"f","input":{}}`),
		"whole chat": `{"choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[` + call + "," + call + `]}}]}`,
	} {
		streams, _ := inspect.ReadAll(strings.NewReader(text), inspect.Options{})
		if found := checker.Check(streams[0]); len(found) != 1 || found[0].Rule.ID != "tool-id-duplicate" || len(found[0].Breaks) > 0 {
			t.Errorf("%s: got %v", name, found)
		}
	}
}
