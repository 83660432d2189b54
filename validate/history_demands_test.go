package validate_test

import (
	"strings"
	"testing"
)

const badRequest = `{"error":{"message":"Bad request"}}`

func TestRequestsBesideTheirLegalNearMisses(t *testing.T) {
	const (
		mistral = "https://api.mistral.ai/v1/chat/completions"
		text    = `{"type":"text","text":"Rain."}`
	)
	withID := func(id string) string {
		return `{"model":"m","messages":[` + question + `,{"role":"assistant","tool_calls":[` +
			strings.ReplaceAll(chatCallA+`]}`+chatResultA, "call_aaaa", id) + `]}`
	}
	withBlocks := func(blocks, next string) string {
		return `{"model":"m","messages":[` + question + `,{"role":"assistant","content":[` + blocks + `]}` + next + `]}`
	}
	const results = `,{"role":"user","content":[` + blockResultA + `]}`
	for _, c := range []struct{ url, request, reply, want, says string }{
		{mistral, withID("D681PevKs"), badRequest, "", ""},
		{mistral, withID("call_aaaa"), badRequest, "call-id error", "9 letters and digits"},
		{mistral, withID("D681PevK"), badRequest, "call-id error", "Mistral"},
		{mistral, withID("call_1"), chatReply(`{"role":"assistant","content":"Rain."}`), "call-id warning", "Mistral"},
		{gateway, withID("call_1"), badRequest, "", ""},
		{gateway, withID("call_1"), `{"error":{"message":"Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9."}}`, "call-id error", "this server"},

		{openAI, `{"model":"m","messages":[]}`, badRequest, "empty error", "messages is an empty list"},
		{openAI, `{"model":"m","messages":[{"role":"system","content":"Sing."}]}`, badRequest, "", ""},
		{claude, `{"model":"m","system":"Sing.","messages":[]}`, badRequest, "empty error", "messages"},
		{gemini3, `{"contents":[]}`, badRequest, "empty error", "contents"},
		{responses, `{"model":"m","input":[]}`, badRequest, "empty error", "input"},
		{responses, `{"model":"m","previous_response_id":"resp_1","input":[]}`, badRequest, "", ""},
		{ollamaChat, `{"model":"m","messages":[]}`, badRequest, "", ""}, // it loads the model

		{claude, withBlocks(searchUse+","+searchResult+","+text, ","+question), badRequest, "", ""},
		{claude, withBlocks(searchUse, ""), badRequest, "", ""}, // the turn is paused
		{claude, withBlocks(searchUse+","+useA, results), badRequest, "", ""},
		{claude, withBlocks(searchUse, ","+question), badRequest, "result-missing error", "srvtoolu_a"},
		{claude, withBlocks(searchUse+","+text+","+useA, results), badRequest, "result-missing error", "srvtoolu_a"},
	} {
		got, messages := severities(turnsOf(t, captured(t, c.url, c.request, c.reply))[0].Findings)
		if got != c.want || !strings.Contains(messages, c.says) {
			t.Errorf("%s %s\ngot %q, want %q and %q\n%s", c.url, c.request, got, c.want, c.says, messages)
		}
	}
}

func TestApprovalsArePaired(t *testing.T) {
	const (
		asked    = `{"type":"mcp_approval_request","id":"mcpr_1111","server_label":"s","name":"f","arguments":"{}"}`
		approved = `{"type":"mcp_approval_response","approval_request_id":"mcpr_1111","approve":true}`
		whole    = `{"model":"m","input":[` + question + `,`
		stored   = `{"model":"m","previous_response_id":"resp_1","input":[`
	)
	first := captured(t, responses, `{"model":"m","input":[`+question+`]}`,
		`{"id":"resp_1","object":"response","status":"completed","output":[`+asked+`]}`)
	for _, c := range []struct{ request, want, says string }{
		{whole + asked + "," + approved, "", ""},
		{whole + `{"type":"item_reference","id":"mcpr_1111"},` + approved, "", ""},
		{stored + approved, "", ""},
		{stored + strings.Replace(approved, "true", "false", 1), "", ""},
		{whole + asked + "," + question, "result-missing error", `mcp_approval_request "mcpr_1111"`},
		{stored + question, "result-missing error", "turn 1 streamed"},
		{whole + approved, "result-unmatched error", "mcpr_1111"},
		{stored + strings.Replace(approved, "1111", "2222", 1), "result-unmatched error", "mcpr_1111"},
		{stored + strings.Replace(approved, "true", `"yes"`, 1), "malformed error", "not a boolean"},
	} {
		turns := turnsOf(t, first, captured(t, responses, c.request+"]}", badRequest))
		got, messages := severities(turns[1].Findings)
		if got != c.want || !strings.Contains(messages, c.says) {
			t.Errorf("%s\ngot %q, want %q and %q\n%s", c.request, got, c.want, c.says, messages)
		}
	}
}
