package integration

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/payload"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// An outcome is what a client made of a stream.
type outcome struct {
	Completion json.RawMessage
	Error      string
}

func runNode(t *testing.T, baseURLs ...string) (outcomes []outcome) {
	text, err := exec.Command("node", append([]string{"client.mjs"}, baseURLs...)...).Output()
	if err != nil {
		t.Fatalf("%v; run npm install here first", err)
	}
	for line := range bytes.Lines(text) {
		var o outcome
		if err := json.Unmarshal(line, &o); err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func runGo(t *testing.T, baseURL string) outcome {
	client := openai.NewClient(option.WithBaseURL(baseURL), option.WithAPIKey("k"), option.WithMaxRetries(0))
	chunks := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{Model: "m"})
	var accumulator openai.ChatCompletionAccumulator
	for chunks.Next() {
		accumulator.AddChunk(chunks.Current())
	}
	if err := chunks.Err(); err != nil {
		return outcome{Error: err.Error()}
	}
	completion, _ := json.Marshal(accumulator.ChatCompletion)
	return outcome{Completion: completion}
}

// gist writes out the parts of a completion that a program acts on. An id that a client invents does not count.
func gist(completion payload.JSON, withIDs bool) string {
	v := completion.Value()
	text := fmt.Sprint(stream.CountFrom(v.Dig("usage.prompt_tokens")).Value, stream.CountFrom(v.Dig("usage.completion_tokens")).Value)
	for choice := range v.Get("choices").Children() {
		m := choice.Get("message")
		text += fmt.Sprintf(" %q %q %q", m.Get("content").Str(), m.Get("reasoning_content").Str(), choice.Get("finish_reason").Str())
		for call := range m.Get("tool_calls").Children() {
			body := call.Get("function")
			if call.Get("type").Is("custom") {
				body = call.Get("custom")
			}
			if text += fmt.Sprintf(" %s(%s)%s", body.Get("name").Str(), body.Get("arguments").Or(body.Get("input")).Str(), call.Get("extra_content").Raw()); withIDs {
				text += call.Get("id").Str()
			}
		}
	}
	return text
}

type trial struct {
	name     string
	body     []byte
	stream   *stream.Stream
	findings stream.Findings
}

// trials returns the examples that are the body of a chat response.
func trials(t *testing.T) (all []trial) {
	checker, _ := validate.New(validate.Options{})
	for _, rule := range validate.Rules() {
		example := validate.ExampleOf(rule).Bytes()
		for name, body := range map[string][]byte{"failing": example.Failing, "fixed": example.Fixed} {
			streams, err := inspect.ReadAll(bytes.NewReader(body), inspect.Options{Handling: example.Handling, Request: example.Request})
			if err != nil {
				t.Fatal(err)
			}
			s := streams[0]
			isBody := s.Exchange.Status == 0 && (s.Evidence.Has(stream.HasFraming) || s.Whole)
			if s.Dialect == stream.OpenAIChat && isBody && rule.Blame != stream.Capture && rule.ID != "limit-exceeded" {
				all = append(all, trial{rule.ID + "/" + name, body, s, checker.Check(s)})
			}
		}
	}
	return all
}

// A client is named exactly where it throws, differs from the rebuilt message, or takes a cut answer for a whole one.
func TestClaimsAboutClients(t *testing.T) {
	all := trials(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(strings.Split(r.URL.Path, "/")[1])
		w.Header().Set("Content-Type", "text/event-stream")
		w.Write(all[i].body)
	}))
	defer server.Close()
	var urls []string
	for i := range all {
		urls = append(urls, fmt.Sprintf("%s/%d/", server.URL, i))
	}

	for i, node := range runNode(t, urls...) {
		s := all[i].stream
		withIDs := !slices.ContainsFunc(s.Choices, func(c *stream.Choice) bool { return len(c.Calls) > 0 && c.Calls[0].ID == "" })
		want := gist(s.Reply.Completion(), withIDs)
		for client, o := range map[stream.Client]outcome{stream.Node: node, stream.Go: runGo(t, urls[i])} {
			claim := ""
			for _, f := range all[i].findings {
				claim = cmp.Or(claim, f.Breaks[client])
			}
			got := gist(payload.JSON(o.Completion), withIDs)
			unnoticed := !s.Complete && s.Error == nil && (len(s.Choices) == 0 || s.Choices[0].Finish == "") || s.Error != nil
			if wrong := o.Error != "" || got != want || unnoticed; wrong != (claim != "") {
				t.Errorf("%s, %s: the claim is %q; it gave %s, and the stream says %s", all[i].name, client, claim, cmp.Or(o.Error, got), want)
			} else if fails := strings.HasPrefix(claim, "throws") || strings.Contains(claim, "with an error"); fails != (o.Error != "") && !strings.Contains(claim, " or ") && !strings.Contains(claim, "and throws") {
				t.Errorf("%s, %s: the claim is %q, and the error %q", all[i].name, client, claim, o.Error)
			}
		}
	}
}

func TestNodeThroughProxyAndReplay(t *testing.T) {
	replay, _ := listening(t, "replay", "sample:qwen-tool-calls", "sample:openai-text", "--split", "7", "--speed", "0")
	folder := t.TempDir()
	proxy, log := listening(t, "proxy", "--upstream", replay, "--dir", folder)
	turn := runNode(t, proxy, proxy)
	contains(t, string(turn[0].Completion), `get_time`, `上海`)
	contains(t, string(turn[1].Completion), "Book a day ahead")
	for range turn {
		log.Scan()
		contains(t, log.Text(), "POST /v1/chat/completions  200  complete  first token")
	}

	again, _ := listening(t, "replay", folder)
	for i, o := range runNode(t, again, again) {
		if !bytes.Equal(o.Completion, turn[i].Completion) {
			t.Errorf("the replay of the capture gave %s", cmp.Or(o.Error, string(o.Completion)))
		}
	}
	for fault, want := range map[string]string{"--cut-after=4": "Error", "--error-after=4": "injected"} {
		faulty, _ := listening(t, "replay", folder, fault)
		contains(t, runNode(t, faulty)[0].Error, want)
	}
}
