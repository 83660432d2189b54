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
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
	"github.com/ssescope/ssescope/validate"
)

// An outcome is what a client made of a stream.
type outcome struct {
	Completion json.RawMessage
	Error      string
}

func runNode(t *testing.T, client stream.Client, baseURLs ...string) (outcomes []outcome) {
	command := exec.Command("node", append([]string{"client.mjs", string(client)}, baseURLs...)...)
	command.Env = []string{} // so that no variable turns on LangChain's tracing, or a proxy
	text, err := command.Output()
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
func gist(completion payload.JSON, client stream.Client, withIDs bool) string {
	v := completion.Value()
	text := fmt.Sprint(wire.Count(v.Dig("usage.prompt_tokens")).Value, wire.Count(v.Dig("usage.completion_tokens")).Value)
	for choice := range v.Get("choices").Children() {
		m := choice.Get("message")
		text += fmt.Sprintf(" %q %q %q", m.Get("content").Str(), m.Get("reasoning_content").Or(m.Get("reasoning")).Str(), choice.Get("finish_reason").Str())
		if kind := m.Get("type"); kind.NonEmpty() && !kind.Is("ai") { // LangChain's class of message
			text += " as " + kind.Str()
		}
		for call := range m.Get("tool_calls").Children() {
			body := call.Get("function")
			if call.Get("type").Is("custom") {
				body = call.Get("custom")
			}
			arguments := body.Get("arguments").Or(body.Get("input")).Str()
			if client == stream.LangChain {
				arguments = meaning(arguments)
			}
			if text += fmt.Sprintf(" %s(%s)%s", body.Get("name").Str(), arguments, call.Get("extra_content").Raw()); withIDs {
				text += call.Get("id").Str()
			}
		}
		for call := range m.Get("invalid_tool_calls").Children() {
			text += " invalid:" + string(call.Raw())
		}
	}
	return text
}

// meaning hides how arguments are spelled, as LangChain gives them parsed.
func meaning(arguments string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(cmp.Or(arguments, "{}"))) != nil {
		return arguments
	}
	return compact.String()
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
		example := examples.Of(rule).Bytes()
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
	for name, body := range siblings() {
		streams, err := inspect.ReadAll(strings.NewReader(body), inspect.Options{Handling: inspect.Wire})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, trial{name, []byte(body), streams[0], checker.Check(streams[0])})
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

	for _, client := range []stream.Client{stream.Node, stream.AISDK, stream.LangChain} {
		for i, o := range runNode(t, client, urls...) {
			all[i].checkClaim(t, client, o)
		}
	}
	for i, url := range urls {
		all[i].checkClaim(t, stream.Go, runGo(t, url))
	}
}

func (tr trial) checkClaim(t *testing.T, client stream.Client, o outcome) {
	s, claim := tr.stream, ""
	for _, f := range tr.findings {
		claim = cmp.Or(claim, f.Breaks[client])
	}
	withIDs := !slices.ContainsFunc(s.Choices, func(c *stream.Choice) bool { return len(c.Calls) > 0 && c.Calls[0].ID == "" })
	got, want := gist(payload.JSON(o.Completion), client, withIDs), gist(s.Reply.Completion(), client, withIDs)
	unnoticed := !s.Complete && s.Error == nil && (len(s.Choices) == 0 || s.Choices[0].Finish == "") || s.Error != nil
	fails := strings.HasPrefix(claim, "throws") || strings.Contains(claim, "an error")
	if wrong := o.Error != "" || got != want || unnoticed; wrong != (claim != "") {
		t.Errorf("%s, %s: the claim is %q; it gave %s, and the stream says %s", tr.name, client, claim, cmp.Or(o.Error, got), want)
	} else if fails != (o.Error != "") && !strings.Contains(claim, " or ") && !strings.Contains(claim, "and throws") {
		t.Errorf("%s, %s: the claim is %q, and the error %q", tr.name, client, claim, o.Error)
	}
}

func TestNodeThroughProxyAndReplay(t *testing.T) {
	replay, _ := listening(t, "replay", "sample:qwen-tool-calls", "sample:openai-text", "--split", "7", "--speed", "0")
	folder := t.TempDir()
	proxy, log := listening(t, "proxy", "--upstream", replay, "--dir", folder)
	turn := runNode(t, stream.Node, proxy, proxy)
	contains(t, string(turn[0].Completion), `get_time`, `上海`)
	contains(t, string(turn[1].Completion), "Book a day ahead")
	for range turn {
		log.Scan()
		contains(t, log.Text(), "POST /v1/chat/completions  200  complete  first token")
	}

	again, _ := listening(t, "replay", folder)
	for i, o := range runNode(t, stream.Node, again, again) {
		if !bytes.Equal(o.Completion, turn[i].Completion) {
			t.Errorf("the replay of the capture gave %s", cmp.Or(o.Error, string(o.Completion)))
		}
	}
	for fault, want := range map[string]string{"--cut-after=4": "Error", "--error-after=4": "injected"} {
		faulty, _ := listening(t, "replay", folder, fault)
		contains(t, runNode(t, stream.Node, faulty)[0].Error, want)
	}
}
