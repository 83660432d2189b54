package validate_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

func TestAReplyIsHeldToItsRequest(t *testing.T) {
	const (
		needsTown = `{"type":"object","required":["town"]}`
		weather   = `{"type":"function","name":"get_weather"}`
		declared  = `"tools":[{"functionDeclarations":[{"name":"get_weather"}]}]`
		twoTexts  = `data: {"id":"c","object":"text_completion","choices":[{"index":0,"text":"x","finish_reason":"stop"},` +
			`{"index":1,"text":"y","finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
		geminiJSON = `data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"b\":null}"}]},` +
			`"finishReason":"STOP"}]}` + "\n\n"
		wantsJSON = `{"generation_config":{"response_mime_type":"application/json","response_schema":`
	)
	anthropic := streamtest.Sample(t, "anthropic-tool-calls")
	responses := streamtest.Sample(t, "responses-tool-calls")
	gemini := streamtest.Sample(t, "gemini-tool-calls")
	cases := []struct{ reply, request, want string }{
		{anthropic, `{"tools":[{"name":"get_weather","input_schema":` + needsTown + `}]}`, "request-tool-schema"},
		{anthropic, `{"tools":[{"name":"get_weather"}],"tool_choice":{"type":"tool","name":"f"}}`, "request-tool-choice"},
		{anthropic, `{"tools":[{"type":"computer_toolset_20260801"}]}`, ""},
		{anthropic, `{"tools":[{"name":"other"}]}`, "request-tool-undeclared"},
		{responses, `{"tools":[{"type":"function","name":"get_weather","parameters":` + needsTown + `}]}`, "request-tool-schema"},
		{responses, `{"starting_after":3,"stream":true}`, ""},
		{responses, `{"prompt":{"id":"p"}}`, ""},
		{responses, `{"input":[{"type":"additional_tools","role":"developer","tools":[` + weather + `]}]}`, ""},
		{responses, `{"tools":[{"type":"namespace","name":"a","tools":[{"name":"get_weather","parameters":` + needsTown +
			`}]},{"type":"namespace","name":"b","tools":[` + weather + `]}]}`, "request-tool-kind"},
		{gemini, `{` + declared + `,"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}}`, "request-tool-choice"},
		{gemini, `{` + declared + `,"tool_config":{"function_calling_config":{"mode":3}}}`, "request-tool-choice"},
		{geminiJSON, wantsJSON + `{"type":"OBJECT","required":["a"]}}}`, "request-response-format"},
		{geminiJSON, wantsJSON + `{"type":"OBJECT","properties":{"b":{"type":"STRING","nullable":true}}}}}`, ""},
		{twoTexts, `{"model":"m","prompt":["a","b"]}`, ""},
		{twoTexts, `{"model":"m","prompt":[1,2]}`, "request-choice-count"},
		{twoTexts, `{"model":"m","prompt":"a","n":2,"stop":"y"}`, "request-stop-sequence"},
		{twoTexts, `{"model":"m","prompt":"a","n":2,"stop":"y","include_stop_str_in_output":true}`, ""},
		{streamtest.Sample(t, "ollama-text"), `{"format":"json"}`, "request-response-format"},
		{streamtest.Sample(t, "dashscope-text"), `{"parameters":{"max_tokens":5}}`, "request-token-limit"},
		{streamtest.Sample(t, "dashscope-text"), `{"parameters":{"incremental_output":true}}`, "text-cumulative"},
	}
	for _, c := range cases {
		found := check(t, []byte(c.reply), inspect.Options{Request: []byte(c.request)}, validate.Options{})
		if got := strings.Join(raised(found), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.request, got, c.want)
		}
	}
}

func TestGivenToolsMayBeOfAnyDialect(t *testing.T) {
	const schema = `{"type":"object","required":["town"]}`
	for _, tools := range []string{
		`[{"type":"function","function":{"name":"get_weather","parameters":` + schema + `}}]`,
		`{"tools":[{"name":"get_weather","input_schema":` + schema + `}]}`,
		`[{"function_declarations":[{"name":"get_weather","parameters":` + schema + `}]}]`,
	} {
		reply := []byte(streamtest.Sample(t, "gemini-tool-calls"))
		found := check(t, reply, inspect.Options{}, validate.Options{Tools: []byte(tools)})
		if got := strings.Join(raised(found), " "); got != "request-tool-schema" {
			t.Errorf("%s: got %q", tools, got)
		}
	}
}
