package validate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

const (
	openAI     = "https://api.openai.com/v1/chat/completions"
	kimi       = "https://api.moonshot.ai/v1/chat/completions"
	deepSeek   = "https://api.deepseek.com/chat/completions"
	qwen       = "https://dashscope.aliyuncs.com/compatible-mode/v1/chat/completions"
	gateway    = "http://localhost:4000/v1/chat/completions"
	claude     = "https://api.anthropic.com/v1/messages"
	localCopy  = "http://localhost:8080/v1/messages"
	gemini3    = "https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:generateContent"
	gemini2    = "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent"
	responses  = "https://api.openai.com/v1/responses"
	ollamaChat = "http://localhost:11434/api/chat"
)

// captured returns a capture of a request and its whole reply. A reply that is an error has the status 400.
func captured(t testing.TB, url, request, reply string) string {
	status := 200
	if strings.HasPrefix(reply, `{"error"`) {
		status = 400
	}
	var capture bytes.Buffer
	for _, record := range []map[string]any{
		{"ssescope_capture": 1, "method": "POST", "url": url, "body": request},
		{"at_ms": 1, "status": status, "headers": map[string]string{"content-type": "application/json"}},
		{"at_ms": 2, "data": reply},
		{"at_ms": 3, "end": "closed"},
	} {
		if err := json.NewEncoder(&capture).Encode(record); err != nil {
			t.Fatal(err)
		}
	}
	// The format's name comes first, and an encoded map is sorted.
	text := strings.Replace(capture.String(), `"ssescope_capture":1,`, "", 1)
	return `{"ssescope_capture":1,` + text[1:]
}

func turnsOf(t testing.TB, captures ...string) []stream.Turn {
	t.Helper()
	checker, err := validate.New(validate.Options{Select: []string{"history-*"}})
	if err != nil {
		t.Fatal(err)
	}
	streams, err := inspect.ReadAll(strings.NewReader(strings.Join(captures, "")), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	history := checker.NewHistory()
	var turns []stream.Turn
	for _, s := range streams {
		turns = append(turns, history.Check(s))
	}
	return turns
}

// A protocol is a right conversation of two turns: a question, two calls, and their results.
type protocol struct {
	first, reply, second, answer string
}

func chatReply(message string) string {
	return `{"id":"c1","object":"chat.completion","choices":[{"index":0,"message":` + message + `,"finish_reason":"stop"}]}`
}

const (
	question = `{"role":"user","content":"Weather?"}`

	chatCallA   = `{"id":"call_aaaa","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}`
	chatCallB   = `{"id":"call_bbbb","type":"function","function":{"name":"g","arguments":"{\"b\":2}"}}`
	chatThought = `"reasoning_content":"Two calls.",`
	chatCalls   = `{"role":"assistant","content":"I will look it up.",` + chatThought +
		`"tool_calls":[` + chatCallA + `,` + chatCallB + `]}`
	chatResultA = `,{"role":"tool","tool_call_id":"call_aaaa","content":"x"}`
	chatResultB = `,{"role":"tool","tool_call_id":"call_bbbb","content":"y"}`

	thinking     = `{"type":"thinking","thinking":"Two calls.\n","signature":"c2lnbmF0dXJl"},`
	redacted     = `{"type":"redacted_thinking","data":"aGlkZGVuIHRleHQ="},`
	useA         = `{"type":"tool_use","id":"toolu_aaaa","name":"f","input":{"a":1}}`
	useB         = `{"type":"tool_use","id":"toolu_bbbb","name":"g","input":{"b":2}}`
	blocks       = `[` + thinking + redacted + useA + `,` + useB + `]`
	blockResultA = `{"type":"tool_result","tool_use_id":"toolu_aaaa","content":"x"}`
	blockResultB = `,{"type":"tool_result","tool_use_id":"toolu_bbbb","content":"y"}`
	searchUse    = `{"type":"server_tool_use","id":"srvtoolu_a","name":"web_search","input":{}}`
	searchResult = `{"type":"web_search_tool_result","tool_use_id":"srvtoolu_a","content":[]}`
	thinkingOn   = `{"model":"m","thinking":{"type":"enabled"},"messages":[`

	thoughtSignature = `,"thoughtSignature":"c2ln+mF0/XJl"`
	modelContent     = `{"role":"model","parts":[{"functionCall":{"name":"f","args":{"a":1}}` + thoughtSignature +
		`},{"functionCall":{"name":"g","args":{"b":2}}}]}`
	userContent = `{"role":"user","parts":[{"text":"Weather?"}]}`
	responseB   = `,{"functionResponse":{"name":"g","response":{}}}`

	reasoningItem = `{"type":"reasoning","id":"rs_11111111","summary":[]},`
	callItem      = `{"type":"function_call","id":"fc_11111111","call_id":"call_aaaa","name":"f","arguments":"{\"a\":1}"}`
	outputItem    = `{"type":"function_call_output","call_id":"call_aaaa","output":"x"}`

	ollamaCalls  = `{"role":"assistant","content":"","tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]}`
	ollamaResult = `,{"role":"tool","tool_name":"f","content":"x"}`
)

func protocolOf(url string) protocol {
	switch url {
	case claude, localCopy:
		message := func(content string) string {
			return `{"id":"msg_1","type":"message","role":"assistant","content":` + content + `,"stop_reason":"end_turn"}`
		}
		return protocol{
			thinkingOn + question + `]}`, message(blocks),
			thinkingOn + question + `,{"role":"assistant","content":` + blocks + `},{"role":"user","content":[` +
				blockResultA + blockResultB + `]}]}`,
			message(`[{"type":"text","text":"Rain."}]`),
		}
	case gemini2, gemini3:
		candidate := func(content string) string {
			return `{"candidates":[{"content":` + content + `,"finishReason":"STOP"}]}`
		}
		return protocol{
			`{"contents":[` + userContent + `]}`, candidate(modelContent),
			`{"contents":[` + userContent + `,` + modelContent +
				`,{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}` + responseB + `]}]}`,
			candidate(`{"role":"model","parts":[{"text":"Rain."}]}`),
		}
	case responses:
		response := func(id, output string) string {
			return `{"id":"` + id + `","object":"response","status":"completed","output":[` + output + `]}`
		}
		return protocol{
			`{"model":"m","input":[` + question + `]}`, response("resp_1", reasoningItem+callItem),
			`{"model":"m","input":[` + question + `,` + reasoningItem + callItem + `,` + outputItem + `]}`,
			response("resp_2", `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Rain."}]}`),
		}
	case ollamaChat:
		return protocol{
			`{"model":"m","messages":[` + question + `]}`, `{"model":"m","message":` + ollamaCalls + `,"done":true}`,
			`{"model":"m","messages":[` + question + `,` + ollamaCalls + ollamaResult + `]}`,
			`{"model":"m","message":{"role":"assistant","content":"Rain."},"done":true}`,
		}
	default:
		return protocol{
			`{"model":"m","messages":[` + question + `]}`, chatReply(chatCalls),
			`{"model":"m","messages":[` + question + `,` + chatCalls + chatResultA + chatResultB + `]}`,
			chatReply(`{"role":"assistant","content":"Rain."}`),
		}
	}
}

// severities gives the rules and severities of the errors and warnings, and their messages.
func severities(findings stream.Findings) (rules, messages string) {
	var ids []string
	for _, f := range findings {
		if f.Severity > stream.SeverityNote {
			ids = append(ids, fmt.Sprint(strings.TrimPrefix(f.Rule.ID, "history-"), " ", f.Severity))
			messages += f.Message + "\n"
		}
	}
	return strings.Join(ids, ", "), messages
}

func TestMistakesInSendingAReplyBack(t *testing.T) {
	const (
		taken       = ""
		refused     = "Bad request"
		interjected = `,{"role":"user","content":"Hurry."}`
		history     = `"input":[` + question + `,` + reasoningItem + callItem + `,`
		stored      = `"previous_response_id":"resp_1","input":[`
	)
	longID := strings.Repeat("call_aaaa", 5)
	cases := []struct {
		url, from, to string // the mistake is to replace the one text with the other in the second request
		refusal       string
		want, says    string
	}{
		{openAI, "", "", taken, "", ""},
		{openAI, chatThought, "", taken, "", ""},
		{openAI, `{\"a\":1}`, `{ \"a\": 1.0 }`, taken, "", ""},
		{openAI, `"I will look it up."`, "null", taken, "", ""},
		{openAI, chatResultB, "", taken, "result-missing error", `"call_bbbb", which has no result`},
		{openAI, chatResultB, interjected + chatResultB, refused, "result-misplaced error", "messages[3] comes between"},
		{openAI, chatResultB, chatResultA, refused, "result-unmatched error", `second result for "call_aaaa"`},
		{openAI, `_id":"call_aaaa`, `_id":"call_0`, refused, "result-unmatched error", `streamed "call_aaaa" and "call_bbbb"`},
		{openAI, `"tool_call_id":"call_aaaa",`, "", refused, "result-unmatched error", "no id"},
		{openAI, "," + chatCalls, "", refused, "result-unmatched error", "turn 1 streamed that call"},
		{openAI, "call_aaaa", longID, refused, "call-id error", "each time that it came"},
		{gateway, "call_aaaa", longID, taken, "call-changed warning", "each time that it came"},
		{gateway, "call_aaaa", longID, "Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40",
			"call-id error", "this server allows 40"},
		{openAI, `"name":"f"`, `"name":""`, refused, "malformed error", "no function.name"},
		{openAI, `"name":"f"`, `"name":"fundefined"`, taken, "call-changed warning", "appended undefined"},
		{openAI, `{\"a\":1}`, `{\"a\":1}{\"b\":2}`, taken, "call-changed warning", "joined all the calls"},
		{openAI, `{\"a\":1}`, `{\"a\":`, taken, "call-changed warning", "lost the last fragment"},
		{qwen, `{\"a\":1}`, `{\"a\":`, refused, "arguments error", "lost the last fragment"},
		{openAI, `"{\"a\":1}"`, `{"a":1}`, taken, "arguments warning", "not a string"},
		{openAI, chatCallA + "," + chatCallB, chatCallB + "," + chatCallA, taken, "call-changed warning", "streamed before"},
		{openAI, "," + chatCallB + "]}" + chatResultA + chatResultB, "]}" + chatResultA, taken, "call-changed warning", "lacks"},
		{openAI, "look it up.", "look", taken, "text-changed warning", "lost the last fragment"},
		{openAI, "I will look it up.", "nullI will look it up.undefined", taken, "text-changed warning", "appended undefined"},
		{gateway, "call_aaaa", "", taken, "call-changed warning", "has no id"},
		{kimi, chatThought, "", refused, "reasoning-missing error", "Kimi requires"},
		{kimi, chatThought, "", taken, "reasoning-missing warning", "turn 1 was not sent back"},
		{kimi, "reasoning_content", "reasoning", refused, "reasoning-missing error", "move messages[1].reasoning"},
		{kimi, "Two calls.", " calls.", taken, "reasoning-changed warning", "lost the start"},
		{deepSeek, chatThought, chatThought + `"name":"x"},{"role":"assistant",`, refused, "reasoning-missing error", "move"},
		{gateway, chatThought, "", refused, "", ""},
		{gateway, chatThought, "", "reasoning_content is missing", "reasoning-missing error", "this server requires"},

		{claude, "", "", taken, "", ""},
		{claude, blockResultB, `]},{"role":"user","content":[` + blockResultB[1:], taken, "", ""},
		{claude, blockResultB, "", refused, "result-missing error", "toolu_bbbb"},
		{claude, blockResultA, `{"type":"text","text":"Here:"},` + blockResultA, refused, "result-misplaced error", "content[0]"},
		{claude, "toolu_bbbb", "toolu_aaaa", refused, "call-id error", "cannot be told apart"},
		{claude, "toolu_bbbb", "toolu:1", refused, "call-id error", "only letters"},
		{claude, `{"a":1}`, `"{\"a\":1}"`, refused, "arguments error", "not an object"},
		{claude, `{"a":1}`, `{}`, taken, "call-changed warning", "kept the {}"},
		{claude, thinking + redacted, "", refused, "reasoning-missing error", "must start with its thinking"},
		{claude, redacted, "", refused, "reasoning-missing error", "redacted_thinking"},
		{claude, thinking + redacted, redacted + thinking, refused, "reasoning-changed error", "not in the place"},
		{claude, "c2lnbmF0dXJl", "c2lnbm", refused, "reasoning-changed error", "lost the last fragment"},
		{claude, `calls.\n`, "calls.", taken, "reasoning-changed warning", "white space"},
		{claude, `,"signature":"c2lnbmF0dXJl"`, "", refused, "signature-missing error", "streamed one"},
		{claude, useA, `{"type":"text","text":""},` + useA, refused, "empty error", "content[2]"},
		{localCopy, useA, `{"type":"text","text":""},` + useA, taken, "", ""},

		{gemini3, "", "", taken, "", ""},
		{gemini3, "c2ln+mF0/XJl", "c2ln-mF0_XJl", taken, "", ""},
		{gemini3, "c2ln+mF0/XJl", "skip_thought_signature_validator", taken, "", ""},
		{gemini2, thoughtSignature, "", taken, "", ""},
		{gemini3, thoughtSignature, "", refused, "signature-missing error", "streamed one with it"},
		{gemini3, "c2ln+mF0/XJl", "YzJsbittRjAvWEps", refused, "reasoning-changed error", "did not stream"},
		{gemini3, responseB, "", refused, "result-missing error", `"g"`},
		{gemini3, responseB, `]},{"role":"user","parts":[` + responseB[1:], refused, "result-misplaced error", "functionResponse"},
		{gemini3, responseB, responseB + responseB, refused, "result-unmatched error", "answers no call"},
		{gemini3, `"response":{}`, `"response":"x"`, refused, "malformed error", "not an object"},

		{responses, "", "", taken, "", ""},
		{responses, history, stored, taken, "", ""},
		{responses, callItem, `{"type":"item_reference","id":"fc_11111111"}`, taken, "", ""},
		{responses, reasoningItem + `{"type":"function_call","id":"fc_11111111"`, `{"type":"function_call"`, taken, "", ""},
		{responses, "," + outputItem, "", refused, "result-missing error", "call_aaaa"},
		{responses, history + outputItem, stored + question, refused, "result-missing error", "turn 1 streamed"},
		{responses, history, stored + callItem + ",", refused, "item-repeated error", "fc_11111111"},
		{responses, `"call_aaaa","output"`, `"fc_11111111","output"`, refused, "result-unmatched error", "its call_id is"},
		{responses, reasoningItem, "", refused, "reasoning-missing error", "rs_11111111"},
		{responses, `"id":"fc_11111111",`, "", refused, "reasoning-missing error", "must come next"},
		{responses, `"input"`, `"store":false,"input"`, refused, "reasoning-missing error", "encrypted_content"},
		{responses, `,"summary":[]`, "", refused, "malformed error", "summary"},

		{responses, `"output":"x"`, `"output":{"a":1}`, refused, "malformed error", "not a string"},
		{responses, `,"output":"x"`, "", refused, "empty error", "no output"},
		{responses, outputItem, outputItem + `,{"role":"assistant","content":[{"type":"input_text","text":"x"}]}`,
			refused, "malformed error", "output_text"},

		{openAI, `"content":"x"`, `"content":{"a":1}`, refused, "malformed error", "not a string"},
		{openAI, `"content":"x"`, `"content":{"a":1}`, taken, "", ""},
		{openAI, `"content":"x"`, `"content":null`, refused, "empty error", "no content"},
		{openAI, `"content":"x"`, `"content":""`, refused, "", ""},
		{openAI, chatResultB, chatResultB + `,{"role":"assistant","content":null}`, refused, "empty error", "no calls"},
		{openAI, chatResultB, chatResultB + `,{"role":"assistantassistant","content":"x"}`,
			refused, "malformed error", "appended"},

		{claude, `"name":"f"`, `"name":"f","partial_json":""`, refused, "malformed error", "partial_json"},
		{claude, `]},{"role":"user","content":[`, ",", refused, "malformed error", "must be in a user's"},
		{claude, `"content":"x"`, `"content":{"a":1}`, refused, "malformed error", "not a string"},
		{claude, `"content":"x"`, `"content":"","is_error":true`, refused, "empty error", "is_error"},
		{claude, `,"content":"x"`, "", refused, "", ""},
		{claude, blockResultB, blockResultB + `]},{"role":"user","content":[`, refused, "empty error", "of the user"},
		{claude, thinking, thinking + thinking, refused, "reasoning-changed error", "streamed once"},
		{claude, useB, useB + "," + searchResult, refused, "malformed error", "srvtoolu_a"},
		{claude, useB, useB + "," + searchUse + "," + searchResult, refused, "", ""},

		{gemini3, `"role":"model"`, `"role":"assistant"`, refused, "malformed error", `"model"`},
		{gemini3, responseB, responseB + ",{}", refused, "empty error", "empty part"},
		{gemini3, `"name":"g","response"`, `"name":"h","response"`, refused, "result-unmatched error", `is of "g"`},
		{gemini3, `"name":"g","response"`, `"name":"h","response"`, taken, "", ""},

		{ollamaChat, "", "", taken, "", ""},
		{ollamaChat, ollamaResult, interjected, taken, "result-missing error", `"f"`},
		{ollamaChat, `{"a":1}`, `"{\"a\":1}"`, refused, "arguments error", "not an object"},
	}
	for _, c := range cases {
		p := protocolOf(c.url)
		if !strings.Contains(p.second, c.from) {
			t.Fatalf("the request to %s has no %s", c.url, c.from)
		}
		if c.refusal != taken {
			p.answer = fmt.Sprintf(`{"error":{"message":%q}}`, c.refusal)
		}
		second := strings.ReplaceAll(p.second, c.from, c.to)
		turns := turnsOf(t, captured(t, c.url, p.first, p.reply), captured(t, c.url, second, p.answer))
		got, messages := severities(turns[1].Findings)
		if turns[1].Follows != 1 || got != c.want || !strings.Contains(messages, c.says) {
			t.Errorf("%s: %s → %s\nfollows %d, with %q, want %q and %q\n%s",
				c.url, c.from, c.to, turns[1].Follows, got, c.want, c.says, messages)
		}
	}
}

func requestWith(messages ...string) string {
	var written []string
	for _, message := range messages {
		role, text, _ := strings.Cut(message, ": ")
		written = append(written, fmt.Sprintf(`{"role":%q,"content":%q}`, role, text))
	}
	return `{"model":"m","messages":[` + strings.Join(written, ",") + `]}`
}

func TestTurnsAreLinked(t *testing.T) {
	turn := func(reply string, messages ...string) string {
		if reply == "" {
			return captured(t, gateway, requestWith(messages...), `{"error":{"message":"Try again"}}`)
		}
		return captured(t, gateway, requestWith(messages...), chatReply(`{"role":"assistant","content":"`+reply+`"}`))
	}
	cases := []struct {
		name     string
		captures []string
		want     string // conversation.turn<follows, with ? for a guess and = for a repeat
	}{
		{"two agents with one prompt", []string{
			turn("Red.", "user: Pick"), turn("Blue.", "user: Pick"),
			turn("Ok", "user: Pick", "assistant: Red.", "user: Why?"), turn("Ok", "user: Pick", "assistant: Blue.", "user: Why?"),
		}, "1.1 2.1 1.2<1 2.2<1"},
		{"retries", []string{
			turn("", "user: Pick"), turn("Red.", "user: Pick"),
			turn("", "user: Pick", "assistant: Red.", "user: Why?"), turn("Ok", "user: Pick", "assistant: Red.", "user: Why?"),
		}, "1.1 1.2=1 1.3<2 1.4<2=3"},
		{"a branch", []string{
			turn("Red.", "user: Pick"), turn("Ok", "user: Pick", "assistant: Red.", "user: Why?"),
			turn("No", "user: Pick", "assistant: Red.", "user: Sure?"),
		}, "1.1 1.2<1 1.3<1"},
		{"a shortened history and a new system prompt", []string{
			turn("Red.", "system: 9:00", "user: Pick"),
			turn("Ok", "system: 9:01", "user: Pick", "assistant: Red.", "user: Why?"),
			turn("No", "system: 9:02", "user: Why?", "assistant: Ok", "user: Sure?"),
		}, "1.1 1.2<1 1.3<2"},
		{"another reply to the same prompt", []string{
			turn("Red.", "user: Pick"), turn("Ok", "user: Pick", "assistant: Green", "user: Why?"),
		}, "1.1 1.2<1?"},
		{"two turns that fit as well", []string{
			turn("Red.", "user: Pick"), turn("Red.", "user: Pick"), turn("Ok", "user: Pick", "assistant: Red.", "user: Why?"),
		}, "1.1 2.1 2.2<1?"},
		{"one prompt sent to two models", []string{
			turn("Red, I think.", "user: Pick"),
			strings.Replace(turn("Red, I think.", "user: Pick"), `\"m\"`, `\"other\"`, 1),
			turn("Ok", "user: Pick", "assistant: Red, I think.", "user: Why?"),
		}, "1.1 2.1 1.2<1"},
		{"a short reply that anyone could give", []string{
			turn("Ok", "user: Pick"), turn("No", "user: Sing", "assistant: Ok", "user: Now?"),
		}, "1.1 2.1"},
	}
	for _, c := range cases {
		var got []string
		for _, turn := range turnsOf(t, c.captures...) {
			place := fmt.Sprintf("%d.%d", turn.Conversation, turn.Number)
			if turn.Follows > 0 {
				place += fmt.Sprint("<", turn.Follows)
			}
			if turn.Guessed {
				place += "?"
			}
			if turn.Repeats > 0 {
				place += fmt.Sprint("=", turn.Repeats)
			}
			got = append(got, place)
			if rules, _ := severities(turn.Findings); rules != "" {
				t.Errorf("%s: %s has %s", c.name, place, rules)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestAChangeIsAFindingOnlyIfItCostsCachedTokens(t *testing.T) {
	const f, g = `{"function":{"name":"f","parameters":{"a":1,"b":2}}}`, `{"function":{"name":"g"}}`
	send := func(tools string, cached int, messages ...string) string {
		request := `{"tools":[` + tools + `],` + requestWith(messages...)[1:]
		usage := fmt.Sprintf(`{"usage":{"prompt_tokens":5000,"prompt_tokens_details":{"cached_tokens":%d}},`, cached)
		return captured(t, openAI, request, usage+chatReply(`{"role":"assistant","content":"Red."}`)[1:])
	}
	cases := []struct {
		tools, system string
		cached        int
		says          string
	}{
		{f + "," + g, "At 9", 0, ""},
		{f + "," + g, "At 10", 4864, ""},
		{f + "," + g, "At 10", 0, `messages[0].content has "At 10", and had "At 9"`},
		{g + "," + f, "At 10", 0, "the tools are in another order"},
		{f, "At 9", 1024, "g is removed"},
		{strings.Replace(f, `"a":1,"b":2`, `"b":2,"a":1`, 1) + "," + g, "At 9", 0, "f has its keys in another order"},
	}
	for _, c := range cases {
		turns := turnsOf(t, send(f+","+g, 0, "system: At 9", "user: Pick"),
			send(c.tools, c.cached, "system: "+c.system, "user: Pick", "assistant: Red.", "user: Why?"))
		_, messages := severities(turns[1].Findings)
		if !strings.Contains(messages, c.says) || (c.says == "") != (messages == "") {
			t.Errorf("%+v: got %q", c, messages)
		}
	}
}

func TestAFaultThatIsTakenAgainIsReportedOnce(t *testing.T) {
	p := protocolOf(gateway)
	second := strings.Replace(p.second, chatResultB, "", 1)
	third := strings.TrimSuffix(second, "]}") + `,{"role":"assistant","content":"Rain."},` + question + "]}"
	start := captured(t, gateway, p.first, p.reply) + captured(t, gateway, second, p.answer)
	if turns := turnsOf(t, start, captured(t, gateway, third, p.answer)); len(turns[1].Findings) != 1 || len(turns[2].Findings) != 0 {
		t.Errorf("taken twice: %v, then %v", turns[1].Findings, turns[2].Findings)
	}
	if turns := turnsOf(t, start, captured(t, gateway, third, `{"error":{"message":"No"}}`)); len(turns[2].Findings) != 1 {
		t.Errorf("refused the second time: %v", turns[2].Findings)
	}
}

// BenchmarkHistory checks an agent's run whose history grows by 1 kB a turn. Its MB/s must not fall as the run grows.
func BenchmarkHistory(b *testing.B) {
	for _, turns := range []int{100, 1000} {
		b.Run(fmt.Sprint(turns, "turns"), func(b *testing.B) {
			var captures bytes.Buffer
			messages := question
			for i := range turns {
				id := fmt.Sprintf("call_%08d", i)
				calls := `{"role":"assistant","tool_calls":[` + strings.Replace(chatCallA, "call_aaaa", id, 1) + `]}`
				captures.WriteString(captured(b, openAI, `{"model":"m","messages":[`+messages+`]}`, chatReply(calls)))
				messages += fmt.Sprintf(`,%s,{"role":"tool","tool_call_id":%q,"content":%q}`, calls, id, strings.Repeat("data ", 160))
			}
			checker, err := validate.New(validate.Options{})
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(captures.Len()))
			for b.Loop() {
				history := checker.NewHistory()
				var last stream.Turn
				observer := stream.Observer{Stream: func(s *stream.Stream) { last = history.Check(s) }}
				err := inspect.Read(bytes.NewReader(captures.Bytes()), inspect.Options{}, observer)
				if err != nil || last.Number != turns {
					b.Fatalf("the last turn is %d: %v", last.Number, err)
				}
			}
		})
	}
}

// FuzzHistory gives any request to each dialect, after a right first turn. No request may cause a panic,
// or a finding that is not the client's or not on its line.
func FuzzHistory(f *testing.F) {
	urls := []string{kimi, claude, gemini3, responses, ollamaChat}
	for i, url := range urls {
		f.Add(uint8(i), protocolOf(url).second)
	}
	f.Fuzz(func(t *testing.T, which uint8, request string) {
		url := urls[int(which)%len(urls)]
		p := protocolOf(url)
		turns := turnsOf(t, captured(t, url, p.first, p.reply), captured(t, url, request, `{"error":{"message":"No"}}`))
		for _, finding := range turns[len(turns)-1].Findings {
			if finding.Blame != stream.Caller || finding.Line != 5 {
				t.Errorf("%v", finding)
			}
		}
	})
}

func TestBuiltInCallsArePairedWithTheirOutputs(t *testing.T) {
	const (
		whole  = `{"model":"m","input":[` + question + `,`
		stored = `{"model":"m","previous_response_id":"resp_1","input":[`
	)
	reply := func(items string) string {
		return `{"id":"resp_1","object":"response","status":"completed","output":[` + items + `]}`
	}
	for _, tool := range []string{"computer", "shell", "local_shell", "apply_patch", "custom_tool"} {
		call := `{"type":"` + tool + `_call","id":"ctc_11111111","call_id":"call_aaaa","name":"f","input":"x"}`
		output := `{"type":"` + tool + `_call_output","call_id":"call_aaaa","output":"x"}`
		stray := strings.Replace(output, "call_aaaa", "call_bbbb", 1)
		cases := []struct{ streamed, sent, want string }{
			{call, whole + call + "," + output, ""},
			{call, stored + output, ""},
			{call, whole + call + "," + question, "result-missing error"},
			{call, stored + question, "result-missing error"},
			{call, whole + call + "," + stray, "result-unmatched error"},
			{call, stored + stray, "result-unmatched error"},
			{call, whole + output, "result-unmatched error"},
		}
		if tool == "shell" { // the server can run it too
			reference := `{"type":"item_reference","id":"item_22222222"}`
			cases = append(cases, []struct{ streamed, sent, want string }{
				{call + "," + output, stored + question, ""},
				{call + "," + output, whole + call + "," + reference + "," + question, ""},
			}...)
		}
		for _, c := range cases {
			turns := turnsOf(t,
				captured(t, responses, `{"model":"m","input":[`+question+`]}`, reply(c.streamed)),
				captured(t, responses, c.sent+"]}", `{"error":{"message":"No."}}`))
			got, messages := severities(turns[1].Findings)
			if got != c.want {
				t.Errorf("%s: got %q, want %q\n%s", c.sent, got, c.want, messages)
			}
		}
	}
}

func TestBedrockDemands(t *testing.T) {
	const bedrock = "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/converse"
	step := func(id string) string {
		return `,{"role":"assistant","content":[{"toolUse":{"toolUseId":"` + id + `","name":"f","input":{}}}]}` +
			`,{"role":"user","content":[{"toolResult":{"toolUseId":"` + id + `","content":[{"text":"x"}]}}]}`
	}
	const user = `{"role":"user","content":[{"text":"Weather?"}]}`
	wantByHistory := map[string]string{
		step("a:0") + step("a:0"):                               "",
		step(strings.Repeat("a", 64)):                           "",
		step(strings.Repeat("a", 65)):                           "call-id error",
		`,{"role":"assistant","content":[]},` + user:            "empty error",
		`,{"role":"assistant","content":[{"text":""}]},` + user: "empty error",
	}
	for history, want := range wantByHistory {
		request := `{"toolConfig":{"tools":[{"toolSpec":{"name":"f"}}]},"messages":[` + user + history + `]}`
		turns := turnsOf(t, captured(t, bedrock, request, `{"error":{"message":"No."}}`))
		got, messages := severities(turns[0].Findings)
		if got != want {
			t.Errorf("%s: got %q, want %q\n%s", history, got, want, messages)
		}
	}
}

func TestEncryptedReasoningMayDifferButNotBeCut(t *testing.T) {
	const streamed = "ZW5jcnlwdGVkIG9uY2U"
	sealed := func(text, encrypted string) string {
		return strings.Replace(text, `"summary":[]`, `"summary":[],"encrypted_content":"`+encrypted+`"`, 1)
	}
	p := protocolOf(responses)
	wantBySent := map[string]string{streamed: "", "YW5vdGhlciB3YXk": "", streamed[:9]: "reasoning-changed warning"}
	for sent, want := range wantBySent {
		turns := turnsOf(t,
			captured(t, responses, p.first, sealed(p.reply, streamed)),
			captured(t, responses, sealed(p.second, sent), p.answer))
		got, messages := severities(turns[1].Findings)
		if got != want {
			t.Errorf("%s: got %q, want %q\n%s", sent, got, want, messages)
		}
	}
}
