package validate_test

import (
	"strings"
	"testing"
)

func TestWhatServersKeepAndRunIsLegal(t *testing.T) {
	claudeTurn := func(id, messages, more, content string) string {
		return captured(t, claude, `{"model":"m","max_tokens":9,"messages":[`+messages+`]`+more+`}`,
			`{"id":"`+id+`","type":"message","role":"assistant","content":[`+content+`],"stop_reason":"end_turn"}`)
	}
	responsesTurn := func(id, input, more, output string) string {
		return captured(t, responses, `{"model":"m","input":[`+input+`]`+more+`}`,
			`{"id":"`+id+`","object":"response","status":"completed","output":[`+output+`]}`)
	}
	result := func(status string) string {
		return `{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_aaaa","status":"` + status + `"}]}`
	}
	thread := func(id string) string { return `,"thread":{"type":"continue","previous_message_id":"` + id + `"}` }
	after := func(id string) string { return `,"previous_response_id":"` + id + `"` }
	const (
		text       = `{"type":"text","text":"So."}`
		said       = `,{"role":"assistant","content":"So."},`
		called     = question + `,{"role":"assistant","content":[` + useA + `]},`
		claudeF    = `{"name":"f","input_schema":{"type":"object"}}`
		claudeG    = `,"tools":[{"name":"g","input_schema":{"type":"object"}}]`
		withF      = `,"tools":[` + claudeF + `]`
		addition   = `,{"role":"system","content":[{"type":"tool_addition","tool":{"definition":` + claudeF + `}}]}`
		toolF      = `,"tools":[{"type":"function","name":"f"}]`
		toolG      = `,"tools":[{"type":"function","name":"g"}]`
		update     = `,{"type":"configuration_update","tools":{"add":[{"definition":{"type":"function","name":"f"}}]}}`
		message    = `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"So."}]}`
		namespaced = `,"tools":[{"type":"namespace","name":"n","tools":[{"type":"function","name":"f"}]}]`
		search     = `{"type":"custom_tool_call","id":"ctc_1","call_id":"xs_1","name":"x_keyword_search","input":"q"}`
		unfollowed = `{"model":"m","input":[` + question + `,` + reasoningItem + `{"role":"assistant","content":"So."}]}`
		emptyReply = `{"id":"resp_1","object":"response","status":"completed","output":[` + message + `]}`
	)
	asyncCall := strings.Replace(callItem, `{`, `{"async":true,`, 1)
	named := func(name string) string { return strings.Replace(callItem, `"name":"f"`, name, 1) }
	asyncRun := func(call string) string {
		return responsesTurn("r1", question, toolF, call) + responsesTurn("r2", question, after("r1"), message) +
			responsesTurn("r3", outputItem, after("r2"), message)
	}
	cutCall := func(finish string) string {
		return captured(t, openAI, `{"model":"m","messages":[`+question+`],"tools":[{"type":"function","function":`+
			`{"name":"f","parameters":{"type":"object","required":["a"]}}}]}`,
			strings.Replace(chatReply(`{"role":"assistant","tool_calls":[{"id":"c","type":"function",`+
				`"function":{"name":"f","arguments":""}}]}`), `"stop"`, finish, 1))
	}
	for name, c := range map[string]struct{ capture, want string }{
		"running result": {claudeTurn("m1", called+result("running")+said+result("completed"), "", text), ""},
		"result after the last": {claudeTurn("m1", called+result("completed")+said+result("completed"), "", text),
			"history-result-unmatched error"},
		"running result in a thread": {claudeTurn("m1", question, withF, useA) +
			claudeTurn("m2", result("running"), thread("m1"), text) +
			claudeTurn("m3", result("completed"), thread("m2"), text), ""},
		"thread that skips a result": {claudeTurn("m1", question, withF, useA) +
			claudeTurn("m2", question, thread("m1"), text), "history-result-missing error"},
		"tool added by a block": {claudeTurn("m1", question+addition, claudeG, useA), ""},
		"tool added in a stored turn": {responsesTurn("r1", question+update, toolG, message) +
			responsesTurn("r2", question, toolG+after("r1"), callItem), ""},
		"tool never added": {responsesTurn("r1", question, toolG, message) +
			responsesTurn("r2", question, toolG+after("r1"), callItem), "request-tool-undeclared error"},
		"async call":      {asyncRun(asyncCall), ""},
		"call that waits": {asyncRun(callItem), "history-result-missing error, history-result-unmatched error"},
		"search by the server": {responsesTurn("r1",
			question+`,{"type":"tool_search_call","call_id":"c","execution":"server"}`, "", message), ""},
		"search by the client": {responsesTurn("r1",
			question+`,{"type":"tool_search_call","call_id":"c","execution":"client"}`, "", message),
			"history-result-missing error"},
		"xAI's search":     {responsesTurn("r1", question+","+search, `,"tools":[{"type":"x_search"}]`, search), ""},
		"limit cuts call":  {cutCall(`"length"`), ""},
		"call left empty":  {cutCall(`"tool_calls"`), "request-tool-schema error"},
		"OpenAI's demand":  {captured(t, responses, unfollowed, emptyReply), "history-reasoning-missing warning"},
		"the same for xAI": {captured(t, "https://api.x.ai/v1/responses", unfollowed, emptyReply), "history-reasoning-missing note"},

		"namespace":           {responsesTurn("r1", question, namespaced, named(`"name":"f","namespace":"n"`)), ""},
		"namespace flattened": {responsesTurn("r1", question, namespaced, named(`"name":"n__f"`)), "request-tool-kind error"},
		"namespace wrong": {responsesTurn("r1", question, namespaced, named(`"name":"f","namespace":"o"`)),
			"request-tool-kind error"},
		"custom as function": {responsesTurn("r1", question, `,"tools":[{"type":"custom","name":"f"}]`, callItem),
			"request-tool-kind error"},
		"tool nested as in chat": {responsesTurn("r1", question, `,"tools":[{"type":"function","name":"f",`+
			`"function":{"parameters":{"required":["z"]}}}]`, callItem), "request-malformed warning"},
	} {
		got, messages := summarize(checkInput(t, c.capture))
		if got != c.want {
			t.Errorf("%s: got %q, want %q\n%s", name, got, c.want, messages)
		}
	}
}

func TestReasoningThatAGatewayRelays(t *testing.T) {
	detail := func(text, signature string) string {
		return `{"role":"assistant","content":"Rain.","reasoning_details":[{"type":"reasoning.text","text":"` + text +
			`","signature":"` + signature + `"}]}`
	}
	plain := `{"role":"assistant","reasoning":"I will look."`
	for _, c := range []struct{ streamed, sent, want, sentBack string }{
		{detail("I will look.", "c2ln"), detail("I will look.", "c2ln"), "", ""},
		{detail("I will look.", ""), detail(" will look.", ""), "history-reasoning-changed warning", " will look."},
		{detail("I will look.", "c2ln"), detail("I shall look.", "c2ln"), "history-reasoning-changed warning", "I shall look."},
		{detail("I will look.", "c2ln"), detail("I will look.", "b3Ro"), "history-reasoning-changed warning", "b3Ro"},
		{plain + `,"content":"Rain."}`, plain + `,"content":"Ra"},` + plain + `,"content":"in."}`,
			"history-turn-split warning", ""},
	} {
		found := checkInput(t, captured(t, gateway, `{"model":"m","messages":[`+question+`]}`, chatReply(c.streamed))+
			captured(t, gateway, `{"model":"m","messages":[`+question+`,`+c.sent+`,`+question+`]}`, chatReply(c.streamed)))
		got, messages := summarize(found)
		comparison := ofRule(found, "history-reasoning-changed").Comparison
		if got != c.want || (c.sentBack != "" && comparison.SentBack != c.sentBack) {
			t.Errorf("%s: got %q and %v, want %q\n%s", c.sent, got, comparison, c.want, messages)
		}
	}
}

func TestACompactedHistoryLosesItsCacheWithOnlyANote(t *testing.T) {
	send := func(messages ...string) string {
		const usage = `{"usage":{"prompt_tokens":5000,"prompt_tokens_details":{"cached_tokens":0}},`
		return captured(t, openAI, requestWith(messages...), usage+chatReply(`{"role":"assistant","content":"Red."}`)[1:])
	}
	turns := turnsOf(t, send("user: Hello", "assistant: Hi.", "user: Pick"), send("user: Pick", "assistant: Red.", "user: Why?"))
	if got, messages := summarize(turns[1].Findings); got != "history-cache-lost note" {
		t.Errorf("got %q\n%s", got, messages)
	}
}
