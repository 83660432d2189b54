package validate_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

func errorBody(message, param string) string {
	body, _ := json.Marshal(map[string]map[string]string{"error": {"message": message, "param": param, "type": "bad"}})
	return string(body)
}

func checkInput(t testing.TB, input string) stream.Findings {
	t.Helper()
	return check(t, []byte(input), inspect.Options{}, validate.Options{})
}

func ofRule(found stream.Findings, id string) stream.Finding {
	for _, f := range found {
		if f.Rule.ID == id {
			return f
		}
	}
	return stream.Finding{}
}

// An earlier row that took the words of a later one would give them the wrong rule.
func TestEveryRefusalNamesItsRuleFromItsWordsAlone(t *testing.T) {
	for _, refusal := range provider.Refusals() {
		for _, words := range refusal.Words {
			found := checkInput(t, errorBody(strings.ReplaceAll(words, "…", " 3 "), ""))
			want := slices.DeleteFunc([]string{"response-error", refusal.Rule}, func(id string) bool { return id == "" })
			if !slices.Equal(raised(found), want) {
				t.Errorf("%q gives %v, want %v", words, raised(found), want)
			}
			for _, f := range found {
				if refusal.Rule != "" && (f.Blame != stream.Caller || f.Severity != stream.SeverityError) {
					t.Errorf("%q blames %s: %v", words, f.Blame, f)
				}
			}
		}
	}
}

func TestAnErrorAlone(t *testing.T) {
	signature := errorBody("messages.1.content.0: Invalid `signature` in `thinking` block", "")
	quoted, _ := json.Marshal(signature)
	for _, c := range []struct {
		input, rule, says string
		blame             stream.Blame
	}{
		{errorBody("The model `m` does not exist.", ""), "", "does not exist", stream.Server},
		{errorBody("The list must not contain duplicate ids.", ""), "", "duplicate", stream.Server},
		{`{"error":{"code":400,"message":"Unknown name."}}`, "", "status 400", stream.Caller},
		{errorBody(`llama-server returned invalid tool call arguments for "f"`, ""), "", "llama", stream.Server},
		{errorBody("Param Incorrect", "messages[2] assistant content must contain at least one part"),
			"history-empty", "", stream.Caller},
		{`{"error":{"message":"No.","code":"invalid_encrypted_content"}}`, "history-reasoning-changed", "", stream.Caller},
		{`{"error":{"code":429,"message":"Busy with: roles must alternate"}}`, "", "429", stream.Caller},
		{`{"error":"KeyError: x"}`, "", "KeyError", stream.ServerOrCapture},
		{errorBody("text content blo\n│ cks must be non-empty", ""), "history-empty", "", stream.Caller},
		{errorBody(`Unexpected role \u0027user\u0027 after role \u0027tool\u0027`, ""), "history-order", "", stream.Caller},
		{`{"error":{"message":"Provider returned error","metadata":{"raw":` + string(quoted) + `}}}`,
			"history-reasoning-changed", "error: messages.1.content.0: Invalid", stream.Caller},
		{errorBody("litellm.BadRequestError: AnthropicException - "+signature+". Received Model Group=m", ""),
			"history-reasoning-changed", "error: messages.1.content.0: Invalid", stream.Caller},
	} {
		found := checkInput(t, c.input)
		refused := ofRule(found, "response-error")
		cause := strings.Join(raised(found)[1:], " ")
		if cause != c.rule || refused.Blame != c.blame || !strings.Contains(refused.Message, c.says) {
			t.Errorf("%s\nblames %s, and gives %v", c.input, refused.Blame, found)
		}
	}
}

func TestThePlaceThatARefusalNamesIsShown(t *testing.T) {
	const request = `{"model":"m","messages":[` + question + `,` + chatCalls + chatResultA + chatResultB + `],"tools":[
		{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{"a":{"type":"string"}}}}},
		{"type":"function","function":{"name":"g","parameters":{"type":"object","properties":{"b":{"format":"berth"}}}}}]}`
	const property = `tools[1].function.parameters.properties.b, in the tool "g", which is {"format":"berth"}`
	for _, c := range []struct{ message, param, want string }{
		{"No.", "tools[1].function.parameters.properties.b", property},
		{"No: tools.1.custom.function.parameters.properties[b].", "", property},
		{"No for function 'g': In context=('properties', 'b'), no.", "tools[1].function.parameters", property},
		{"No, details: <At path 'properties.b': no>", "", property},
		{"messages.1.tool_calls.1.function.name: no", "", `in the call "call_bbbb", which is "g"`},
		{"[{'loc': ('body', 'messages', 2, 'content')}]", "", `messages[2].content, in the result for "call_aaaa"`},
		{"Something is amiss in the message at index 3", "", `messages[3], in the result for "call_bbbb"`},
		{"No.", "messages.[0].name", `and has no name`},
		{"messages.1.content.0: no", "", `messages[1], in a message with the role "assistant"`},
		{"No.", "messages[4].content", "names messages[4], and this request has only 4"},
		{"No.", "tools[2].function", ""},
		{"No value at /messages/2/content", "", `messages[2].content, in the result`},
		{"No; see https://example.com/messages/2", "", ""},
		{"Unable to submit request because `g` functionDeclaration `parameters.b` is odd.", "", `in the tool "g"`},
		{"Version 1.2 of gpt-4.1 is gone; see example.com/errors.2", "", ""},
	} {
		got := ""
		found := checkInput(t, captured(t, gateway, request, errorBody(c.message, c.param)))
		for _, related := range ofRule(found, "response-error").Related {
			got += related.Message
		}
		if !strings.Contains(got, c.want) || (c.want == "" && got != "") {
			t.Errorf("%s %s\n got %s\nwant %s", c.message, c.param, got, c.want)
		}
	}
}

func TestAShortIDInAnErrorNamesNoPlace(t *testing.T) {
	request := `{"model":"m","messages":[` + question + `,{"role":"tool","tool_call_id":"1","content":"x"}]}`
	found := checkInput(t, captured(t, gateway, request, errorBody("There is 1 problem.", "")))
	if related := ofRule(found, "response-error").Related; len(related) > 0 {
		t.Errorf("got %v", related)
	}
}

func TestAnInvalidSchemaExplainsARefusalOfSchemas(t *testing.T) {
	request := `{"model":"m","messages":[` + question + `],"tools":[{"function":{"name":"f","parameters":{"type":"a"}}}]}`
	found := checkInput(t, captured(t, gateway, request, errorBody("JSON schema conversion failed", "")))
	if got, _ := summarize(found); got != "request-schema-invalid error" {
		t.Errorf("got %v", found)
	}
}

func TestARefusalSettlesWhatWasOnlyPresumed(t *testing.T) {
	const request = `{"model":"qwen3.8-27b","messages":[` + question + `,{"role":"system","content":"Be brief."}]}`
	refusal := errorBody("System message must be at the beginning.", "")
	f := ofRule(checkInput(t, captured(t, gateway, request, refusal)), "history-order")
	if f.Severity != stream.SeverityError || f.Count != 1 || !strings.Contains(f.Message, "messages[1]") {
		t.Errorf("got %v", f)
	}
	f = ofRule(checkInput(t, captured(t, gateway, `{"model":"m","messages":[`+question+`]}`, refusal)), "history-order")
	if !strings.Contains(f.Message, "did not find the place") {
		t.Errorf("got %v", f)
	}
}

func TestARefusalOfTheOrderFindsTheMessage(t *testing.T) {
	const reply = `{"role":"assistant","content":"Rain."}`
	for _, c := range []struct{ messages, words, want string }{
		{question + "," + question, "Conversation roles must alternate", "messages[1] is a second user message"},
		{reply + "," + question, "Conversation roles must alternate", "messages[0] is the assistant's"},
		{question + "," + reply + "," + question, "Conversation roles must alternate", "did not find the place"},
		{question + "," + reply, "It does not support assistant message prefill", "messages[1] is the assistant's"},
		{question + "," + reply + "," + question, "It does not support assistant message prefill", "did not find"},
	} {
		found := checkInput(t, captured(t, gateway, `{"model":"m","messages":[`+c.messages+`]}`, errorBody(c.words, "")))
		if got := ofRule(found, "history-order").Message; !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.messages, got, c.want)
		}
	}
}

func TestAnErrorAfterOutputIsNoRefusal(t *testing.T) {
	input := streamtest.Role("c") + `data: {"id":"c","choices":[{"index":0,"delta":{"content":"So"}}]}` + "\n\n" +
		"data: " + errorBody("invalid tool call arguments", "") + "\n\n"
	found := checkInput(t, input)
	if ofRule(found, "history-arguments").Rule != nil || ofRule(found, "stream-error").Blame != stream.Server {
		t.Errorf("got %v", found)
	}
}

func TestARefusedKeyOfQwenMentionsRegions(t *testing.T) {
	for url, want := range map[string]bool{
		"https://ws.eu-central-1.maas.aliyuncs.com/compatible-mode/v1/chat/completions": true,
		openAI: false,
	} {
		capture := captured(t, url, `{"model":"m","messages":[`+question+`]}`, errorBody("Wrong key.", ""))
		related := ofRule(checkInput(t, strings.Replace(capture, `"status":400`, `"status":401`, 1)), "response-error").Related
		if got := len(related) == 1 && strings.Contains(related[0].Message, "region"); got != want {
			t.Errorf("%s: %v", url, related)
		}
	}
}

func TestAnErrorThatIsLabelledAsAStream(t *testing.T) {
	for contentType, want := range map[string]stream.Severity{"text/event-stream": stream.SeverityNote, "application/json": 0} {
		found := checkInput(t, "HTTP/1.1 429 Too Many Requests\nContent-Type: "+contentType+"\n\n"+errorBody("Busy.", ""))
		if got := ofRule(found, "http-content-type").Severity; got != want {
			t.Errorf("%s gives %v", contentType, found)
		}
	}
}
