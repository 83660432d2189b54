package validate_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// summarize lists the findings on requests and histories, each with its severity, and joins their messages.
func summarize(found stream.Findings) (rules, messages string) {
	var list []string
	for _, f := range found {
		if strings.HasPrefix(f.Rule.ID, "history-") || strings.HasPrefix(f.Rule.ID, "request-") {
			list = append(list, f.Rule.ID+" "+f.Severity.String())
			messages += f.Message + "\n"
		}
	}
	return strings.Join(list, ", "), messages
}

func TestARequestAlone(t *testing.T) {
	chat := func(model, rest string) string {
		return `{"model":"` + model + `","messages":[` + question + rest + `}`
	}
	tool := func(model, definition string) string {
		return chat(model, `],"tools":[{"type":"function","function":{"name":"f",`+definition+`}}]`)
	}
	object := func(properties string) string { return `{"type":"object","properties":{` + properties + `}}` }
	closed := func(property string) string {
		return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
	}
	strictOpenAI := func(schema string) string { return tool("gpt-5", `"strict":true,"parameters":`+schema) }
	strictClaude := func(schema string) string {
		return chat("claude-opus-4-6", `],"max_tokens":9,"tools":[{"name":"f","strict":true,"input_schema":`+schema+`}]`)
	}
	nested := func(depth int) string {
		schema := `{"type":"string"}`
		for range depth {
			schema = closed(schema)
		}
		return schema
	}
	optional := func(count int) string {
		var properties []string
		for i := range count {
			properties = append(properties, fmt.Sprintf(`"p%d":{"type":"string"}`, i))
		}
		return `{"additionalProperties":false,` + object(strings.Join(properties, ","))[1:]
	}
	manyTools := func(count int) string {
		tools := strings.Repeat(`,{"type":"function","function":{"name":"f"}}`, count)
		return chat("gpt-4o", `],"tools":[`+tools[1:]+`]`)
	}
	replyWithID := func(length int) string {
		return `{"role":"assistant","id":"msg_` + strings.Repeat("a", length-len("msg_")) + `","content":"Rain."}`
	}
	items := func(model, list string) string {
		return `{"model":"` + model + `","store":false,"input":[` + question + `,` + list + `]}`
	}
	details := func(list string) string {
		return chat("m", `,{"role":"assistant","content":"Rain.","reasoning_details":[`+list+`]},`+question+`]`)
	}
	const (
		text         = `{"type":"reasoning.text","index":0,"format":"anthropic-claude-v1","text":"So."`
		system       = `{"role":"system","content":"Be brief."}`
		calls        = `,{"role":"assistant","tool_calls":[` + chatCallA + `]}` + chatResultA
		besideRef    = `"parameters":{"type":"object","$defs":{"s":{}},"properties":{"a":{"$ref":"#/$defs/s","type":"string"}}}`
		reply        = `,{"role":"assistant","id":"msg_1","content":"Rain."}`
		unsupported  = "request-schema-unsupported "
		refused      = "request-option-refused "
		oneTool      = `],"tools":[{"type":"function","function":{"name":"f"}}]`
		geminiPrefix = `{"contents":[` + userContent + `],"tools":[{"functionDeclarations":[{"name":"f",`
	)
	for _, c := range []struct{ request, want, says string }{
		{tool("m", `"parameters":`+object(`"a":"string"`)), "request-schema-invalid warning", "properties.a is not a schema"},
		{tool("m", `"parameters":`+object(`"a":{"$ref":"#/$defs/A"}`)), "request-schema-invalid warning", "#/$defs/A"},
		{tool("m", `"parameters":`+object(`"a":true,"required":{"type":"string"}`)), "", ""},
		{tool("m", `"parameters":{"$defs":{"a":{"$ref":"#/$defs/b"}}}`), "request-schema-invalid warning", "$defs.a.$ref"},
		{tool("m", `"parameters":`+object(`"a":{"description":1}`)), "request-schema-invalid warning", "not a string"},
		{tool("m", `"parameters":`+object(`"a":{"anyOf":[]}`)), "request-schema-invalid warning", "anyOf"},
		{tool("m", `"parameters":`+object(`"a":{"pattern":"(?P<a>.)(?<!b)\\Z"}`)), "", ""},
		{strictOpenAI(closed(`{"type":"array","items":{"type":"string"},"uniqueItems":true}`)), unsupported + "warning", "uniqueItems"},
		{strictOpenAI(`{"type":"object","additionalProperties":false,"required":["a"]}`), unsupported + "warning", "not among"},
		{`{"contents":[` + userContent + `],"generation_config":{"response_schema":{"type":"object","const":1}}}`,
			unsupported + "error", "responseSchema.const"},
		{chat("kimi-k3", `],"tools":[{"type":"function","function":{"name":"a.b"}}]`), "request-tool-definition warning", "Kimi"},
		{chat("kimi-k3", `],"tools":[{"type":"builtin_function","function":{"name":"$web_search"}}]`), "", ""},
		{chat("m", oneTool+`,"tool_choice":{"type":"function","function":{"name":"g"}}`), refused + "warning", `"g"`},
		{chat("m", oneTool+`,"tool_choice":{"type":"function","function":{"name":"f"}}`), "", ""},
		{chat("gpt-4o", `],"tool_choice":"auto"`), refused + "warning", "no tools"},
		{chat("gpt-4o", `],"stream_options":{"include_usage":true}`), refused + "warning", "stream_options"},
		{chat("gpt-4o", `],"stream":true,"stream_options":{"include_usage":true}`), "", ""},
		{chat("m", `,{"role":"model","content":"Rain."}]`), "history-malformed error", `"model"`},
		{chat("m", `,{"role":"user","content":null}]`), "history-empty error", "no content"},
		{chat("m", reply+calls+`]`), "history-turn-split note", "messages[1] and messages[2]"},
		{`{"model":"m","input":{"prompt":"Weather?"}}`, "", ""},
		{manyTools(128), "", ""},
		{manyTools(129), "request-tool-definition warning", "129 tools"},
		{items("gpt-5", replyWithID(64)), "", ""},
		{items("gpt-5", replyWithID(65)), "history-item-id error", "65 characters"},
		{`{"model":"m","input":"Hi","tools":[{"type":"mcp"}],"tool_choice":{"type":"mcp","name":"g"}}`, "", ""},
		{chat("m", reply+reply+`]`), "", ""},
		{chat("m", strings.Replace(calls, `1}"`, `1"`, 1)+`]`), "history-arguments warning", "vLLM"},
		{items("gpt-5", `{"role":"assistant","id":"item_1","content":"Rain."}`), "history-item-id error", "msg"},
		{tool("m", `"parameters":"{}"`), "request-malformed warning", `a string, not an object (in the tool "f")`},
		{tool("kimi-k3", besideRef), unsupported + "warning", "properties.a has a type beside $ref"},
		{tool("gpt-5", besideRef), "", ""},
		{tool("kimi-k3", `"parameters":`+object(`"a":true`)), unsupported + "warning", "is true"},
		{tool("gpt-5", `"parameters":`+object(`"a":{"type":"array"}`)), unsupported + "warning", "no items"},
		{strictOpenAI(closed(`{"type":["string","null"]}`)), "", ""},
		{strictOpenAI(closed(object(""))), unsupported + "warning", `properties.a needs "additionalProperties"`},
		{strictOpenAI(optional(1)), unsupported + "warning", `"p0" in required`},
		{strictOpenAI(closed(`{"type":"string","enum":["a\nb"]}`)), unsupported + "warning", "line break"},
		{strictOpenAI(nested(10)), "", ""},
		{strictOpenAI(nested(11)), unsupported + "warning", "11 levels"},
		{strictClaude(closed(`{"type":"integer","minimum":1}`)), unsupported + "error", "minimum"},
		{strictClaude(closed(`{"$ref":"#"}`)), unsupported + "error", "refers to itself"},
		{strictClaude(optional(24)), "", ""},
		{strictClaude(optional(25)), unsupported + "error", "25 optional"},
		{geminiPrefix + `"parameters":` + object(`"a":{"const":1}`) + `}]}]}`, unsupported + "error", "properties.a.const"},
		{geminiPrefix + `"parametersJsonSchema":` + object(`"a":{"const":1}`) + `}]}]}`, "", ""},

		{chat("gpt-5.6-sol", oneTool), refused + "warning", "reasoning_effort"},
		{chat("gpt-5.6-sol", oneTool+`,"reasoning_effort":"none"`), "", ""},
		{chat("openai/gpt-5.6-sol", oneTool), "", ""},
		{chat("gpt-5.5", oneTool), "", ""},
		{chat("kimi-k2.6", oneTool+`,"tool_choice":"required"`), refused + "warning", "tool_choice"},
		{chat("kimi-k3", oneTool+`,"tool_choice":"required"`), "", ""},

		{chat("kimi-k4", calls+`]`), "history-reasoning-missing warning", "Kimi"},
		{chat("kimi-k2-0905-preview", calls+`]`), "", ""},
		{chat("deepseek-flash", reply+`,`+question+oneTool), "history-reasoning-missing warning", "every reply"},
		{chat("deepseek-flash", reply+`,`+question+`]`), "", ""},
		{chat("qwen3.8-27b", `,`+system+`]`), "history-order warning", "messages[1]"},
		{chat("qwen3-8b", `,`+system+`]`), "", ""},
		{details(text + `},` + text + `,"signature":"c2ln"}`), "history-reasoning-changed error", "first of 2 fragments"},
		{details(text + `}`), "history-signature-missing error", "reasoning_details[0]"},
		{details(text + `,"signature":"c2ln"},` + text + `,"signature":"bW9yZQ"}`), "", ""},

		{items("gpt-5", `{"type":"reasoning","id":"r1","summary":[],"encrypted_content":"x"}`+reply), "history-item-id error", "rs"},
		{items("qwen-plus", `{"type":"reasoning","id":"r1","summary":[],"encrypted_content":"x"}`+reply), "", ""},
		{items("gpt-5", `{"type":"reasoning","summary":[]}`+reply), "history-reasoning-missing error", "no id"},
		{items("gpt-5", calls[1:]), "history-malformed error", "input[1].tool_calls is a field of openai-chat"},
		{chat("m", `,{"role":"assistant","content":[`+useA+`]},{"role":"user","content":[{"type":"tool_result",`+
			`"tool_use_id":"toolu_aaaa","content":[{"type":"input_text","text":"x"}]}]}],"max_tokens":9`),
			"history-malformed error", `"input_text", a type of openai-responses`},
		{chat("m", `],"vendor_option":1,"max_tokens":9.0`), "", ""},
		{`{"model":"m","input":{"messages":[` + question + `,{"role":"assistant","tool_calls":[` + chatCallA +
			`]},{"role":"tool","name":"f","content":"x"}]}}`, "", ""},
	} {
		got, messages := summarize(checkInput(t, c.request))
		if got != c.want || !strings.Contains(messages, c.says) {
			t.Errorf("%s\ngot %q, want %q and %q\n%s", c.request, got, c.want, c.says, messages)
		}
	}
}

func TestARequestSaysWhatItIsCheckedFor(t *testing.T) {
	for model, want := range map[string]string{
		"kimi-k3": "Checked for Kimi, going by the model's name: empty messages, reasoning",
		"m":       "The provider is not known",
	} {
		request := `{"model":"` + model + `","messages":[` + question + `]}`
		streams, err := inspect.ReadAll(strings.NewReader(request), inspect.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := validate.RequestScope(streams[0]); !strings.Contains(got, want) {
			t.Errorf("%s: %s", model, got)
		}
	}
}

// TestRecordedRequests holds the declarations and the demands against requests that real providers accepted.
func TestRecordedRequests(t *testing.T) {
	folder := os.Getenv("SSESCOPE_RECORDINGS")
	if folder == "" {
		t.Skip("set SSESCOPE_RECORDINGS to a folder of recordings")
	}
	checker, _ := validate.New(validate.Options{Select: []string{"history-*", "request-*"}})
	checked := 0
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		body, _ := os.ReadFile(path)
		request, _ := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".request.json")
		streams, _ := inspect.ReadAll(strings.NewReader(string(body)), inspect.Options{Request: request})
		for _, s := range streams {
			if !s.Complete || len(s.Exchange.RequestBody) == 0 {
				continue
			}
			checked++
			// It is checked as if it had not been sent yet, which is when the most is said of it.
			exchange := &stream.Exchange{URL: s.Exchange.URL, RequestBody: s.Exchange.RequestBody}
			unsent := &stream.Stream{
				Dialect: s.Dialect, Provider: s.Provider, Exchange: exchange,
				Status: stream.StatusUnknown, Evidence: stream.HasRequest,
			}
			for _, f := range checker.Check(unsent) {
				if f.Severity == stream.SeverityError {
					t.Errorf("%s: %v", path, f)
				} else {
					t.Logf("%s: %v", path, f)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("%d requests were checked: %v", checked, err)
	}
	t.Logf("%d requests were checked", checked)
}

func TestEachUndeclaredCallIsCounted(t *testing.T) {
	request := `{"model":"m","messages":[` + question + `]}`
	found := checkInput(t, captured(t, gateway, request, chatReply(chatCalls)))
	if got := ofRule(found, "request-tool-undeclared").Count; got != 2 {
		t.Errorf("got %d in %v", got, found)
	}
}
