package dialect_test

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// demands describes what a request demands, leaving out what a dialect may add when it writes one.
func demands(r *stream.Request) string {
	var tools, parts []string
	for _, tool := range r.Tools {
		tools = append(tools, tool.Name+string(tool.Schema))
	}
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			if part.Kind == stream.PartResult {
				part.Text = "" // one dialect wraps it in an object
			}
			parts = append(parts, string(part.Kind)+part.CallID+part.Text)
		}
	}
	return fmt.Sprintln(r.Model, parts, tools, r.ToolChoice, r.AllowedTools, r.OneCall, r.Choices, r.TokenLimit,
		r.Stop, r.WantsJSON, string(r.Schema), r.Reasoning, string(request.Float(r.Temperature)))
}

func TestAWrittenRequestReadsBackTheSame(t *testing.T) {
	schema := payload.JSON(`{"type":"object","properties":{"a":{"enum":["X"]}}}`)
	tools := []stream.Tool{{Name: "f", Schema: schema}}
	history := []stream.Message{
		request.Text(stream.RoleSystem, "Be brief."),
		request.Text(stream.RoleUser, "Hi"),
		{Role: stream.RoleAssistant, Parts: []stream.Part{
			{Kind: stream.PartText, Text: "Looking."},
			{Kind: stream.PartCall, CallID: "call_1", Name: "f", Text: `{"a":"X"}`},
		}},
		{Role: stream.RoleTool, Parts: []stream.Part{{Kind: stream.PartResult, CallID: "call_1", Name: "f", Text: "ok"}}},
	}
	cases := map[string]stream.Request{
		"history":       {},
		"temperature":   {Temperature: new(float64)},
		"reasoning on":  {Reasoning: stream.ReasoningOn},
		"reasoning off": {Reasoning: stream.ReasoningOff},
		"forced tool":   {Tools: tools, ToolChoice: stream.ToolsRequired, AllowedTools: []string{"f"}},
		"any tool":      {Tools: tools, ToolChoice: stream.ToolsRequired},
		"no tool":       {Tools: tools, ToolChoice: stream.ToolsNone},
		"one call":      {Tools: tools, ToolChoice: stream.ToolsAuto, OneCall: true},
		"choices":       {Choices: 2},
		"stop":          {Stop: []string{"END"}},
		"JSON":          {WantsJSON: true},
		"schema":        {WantsJSON: true, Schema: schema},
	}
	for name, want := range cases {
		want.Model = "m"
		want.Messages = history
		want.TokenLimit = 2000
		written := 0
		for _, d := range dialect.All() {
			if d.Requests == nil {
				continue
			}
			body, err := d.Requests.Write(&want)
			if errors.Is(err, errors.ErrUnsupported) {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			written++
			address, _ := d.Requests.Address(url.URL{Path: "/v1"}, body, "m", true)
			got := dialect.ReadRequest(address.String(), body.JSON(), "")
			if got.Dialect != d.Name || demands(got) != demands(&want) {
				t.Errorf("%s in %s was read as %s:\n got %swant %s", name, d.Name, got.Dialect, demands(got), demands(&want))
			}
		}
		if written < 3 {
			t.Errorf("only %d dialects can write %s", written, name)
		}
	}
}

func TestARequestIsRecognised(t *testing.T) {
	const messages = `"model":"m","messages":[{"role":"user","content":"Hi"}]`
	cases := []struct {
		address, body string
		want          stream.Dialect
	}{
		{"", `{` + messages + `}`, "openai-chat"},
		{"", `{` + messages + `,"max_tokens":9,"system":"Be brief."}`, "anthropic"},
		{"", `{` + messages + `,"options":{}}`, "ollama"},
		{"http://localhost/v1/messages?beta=true", `{` + messages + `}`, "anthropic"},
		{"/api/chat", `{` + messages + `}`, "ollama"},
		{"/v1/responses", ``, "openai-responses"},
		{"", `{"model":"m","input":"Hi","stream":true}`, "openai-responses"},
		{"", `{"model":"m","input":{"prompt":"Hi"}}`, "dashscope"},
		{"", `{"contents":{"parts":{"text":"Hi"}}}`, "gemini"},
		{"/v1/embeddings", `{"model":"m","input":["Hi"]}`, ""},
		{"/v1/embeddings", `{"model":"m","input":"Hi"}`, ""},
		{"/v1/audio/speech", `{"model":"m","input":"Hi","voice":"v","instructions":"Slowly."}`, ""},
		{"/v1/models", ``, ""},
	}
	for _, c := range cases {
		var got stream.Dialect
		if d := dialect.OfRequest(c.address, payload.JSON(c.body).Value()); d != nil {
			got = d.Name
		}
		if got != c.want {
			t.Errorf("%s %s is %q, want %q", c.address, c.body, got, c.want)
		}
	}
}

func TestProtobufSpellingsAreRead(t *testing.T) {
	r := dialect.ReadRequest("", []byte(`{"contents":[],"generation_config":{"candidate_count":"2"},
		"tool_config":{"function_calling_config":{"mode":2,"allowed_function_names":["f"]}},
		"tools":{"function_declarations":[{"name":"f","parameters":{"type":6,"properties":{
			"type":{"type":"INTEGER","enum":["1"]},"b":{"type":"ARRAY","max_items":"2"}}}}]}}`), "")
	if r.Choices != 2 || r.ToolChoice != stream.ToolsRequired || !slices.Equal(r.AllowedTools, []string{"f"}) {
		t.Errorf("got %s", demands(r))
	}
	want := `{"type":"object","properties":{"type":{"type":"integer","enum":[1]},"b":{"type":"array","maxItems":2}}}`
	if got := string(r.Tools[0].Schema); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheRequestOfAnApplicationIsNotAModels(t *testing.T) {
	body := []byte(`{"id":"chat_1","messages":[{"role":"user","parts":[]}],"trigger":"submit-message"}`)
	if r := dialect.ReadRequest("/api/chat", body, "ai-sdk-ui"); r != nil {
		t.Errorf("it was read as %s", r.Dialect)
	}
}

func TestThinkingIsAskedForAsTheModelTakesIt(t *testing.T) {
	for model, want := range map[string]string{
		"claude-opus-4-7":  `{"type":"adaptive"}`,
		"claude-haiku-4-5": `{"type":"enabled","budget_tokens":1024}`,
	} {
		r := request.Prompt("Hi")
		r.Model = model
		r.Reasoning = stream.ReasoningOn
		body, _ := dialect.Named("anthropic").Requests.Write(r)
		if got := string(body.Get("thinking")); got != want {
			t.Errorf("%s: got %s", model, got)
		}
	}
}
