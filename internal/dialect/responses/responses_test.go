package responses_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// responses returns a stream whose events are numbered from first. Each is given as its type and its other fields.
func responses(first int, typesAndFields ...string) string {
	var payloads []string
	for i := 0; i < len(typesAndFields); i += 2 {
		payloads = append(payloads, fmt.Sprintf(`{"type":"response.%s",%s,"sequence_number":%d}`,
			typesAndFields[i], typesAndFields[i+1], first+i/2))
	}
	return readtest.Events(payloads...)
}

func TestMessageToSendBack(t *testing.T) {
	readtest.Messages{
		"a stream that was cut": {
			strings.SplitAfter(streamtest.Sample(t, "responses-tool-calls"), `" look.","sequence_number":4}`)[0],
			`[{"id":"msg_4c1d","type":"message","status":"in_progress","role":"assistant","content":[{"type":"output_text","text":"Let me look."}]}]`,
		},
	}.Check(t)
}

func TestNothingThatAStreamCarriedIsDropped(t *testing.T) {
	readtest.Completions{
		"the name of a key in an answer": {
			responses(0, "created", `"response":{"id":"r","output":[]}`, "completed",
				`"response":{"id":"r","status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Use sk-abcdefghij0123456789"}]}]}`),
			"output[0].content[0].text", `"Use sk-abcdefghij0123456789"`},
	}.Check(t)
}

func TestLegalShapesAndTheirFaultyNeighbours(t *testing.T) {
	const (
		created   = `"response":{"id":"r","output":[]}`
		reasoning = `{"type":"reasoning","id":"i","content":[{"type":"reasoning_text","text":"ab"}]}`
		completed = `"response":{"id":"r","status":"completed","output":[` + reasoning + `]}`
		inItem    = `"item_id":"i","output_index":0,`
	)
	readtest.Streams{
		"a resumed stream": {
			responses(7, "reasoning_text.delta", inItem+`"content_index":0,"delta":"b"`, "completed", completed),
			`reasoning "ab", completed`, ""},
		"a content index that counts the deltas": {
			responses(0, "created", created,
				"output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"i"}`,
				"content_part.added", inItem+`"content_index":0,"part":{"type":"reasoning_text","text":""}`,
				"reasoning_text.delta", inItem+`"content_index":1,"delta":"a"`,
				"reasoning_text.delta", inItem+`"content_index":2,"delta":"b"`,
				"output_item.done", `"output_index":0,"item":`+reasoning,
				"completed", completed),
			`reasoning "ab", completed`, "responses-not-added@7"},
	}.Check(t)
}

// required is what the SDK requires of a response, besides its id and its output.
const required = `"object":"response","created_at":1,"model":"m",`

func TestThePartsOfASummaryAreTracked(t *testing.T) {
	const (
		inPart = `"item_id":"i","output_index":0,"summary_index":0,`
		item   = `{"type":"reasoning","id":"i","summary":[{"type":"summary_text","text":"a"}]}`
	)
	added := []string{"reasoning_summary_part.added", inPart + `"part":{"type":"summary_text","text":""}`}
	delta := []string{"reasoning_summary_text.delta", inPart + `"delta":"a"`}
	done := []string{"reasoning_summary_part.done", inPart + `"part":{"type":"summary_text","text":"a"}`}
	summary := func(events ...[]string) string {
		return responses(0, slices.Concat(
			[]string{"created", `"response":{` + required + `"id":"r","output":[]}`},
			[]string{"output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"i","summary":[]}`},
			slices.Concat(events...),
			[]string{"output_item.done", `"output_index":0,"item":` + item},
			[]string{"completed", `"response":{` + required + `"id":"r","status":"completed","output":[` + item + `]}`},
		)...)
	}
	readtest.Outlines{
		"in order":    {summary(added, delta, done), "complete reasoning:a"},
		"never added": {summary(delta, done), "complete reasoning:a [responses-not-added]"},
		"never done":  {summary(added, delta), "complete reasoning:a [responses-item-not-done]"},
		"added twice": {summary(added, added, delta, done), "complete reasoning:a [responses-item-index]"},
	}.Check(t)
	readtest.Findings{"a delta after the end": {
		summary(added, delta, done, delta), "responses-after-done",
		"error: response.reasoning_summary_text.delta names summary part 0, which ended on line 9",
	}}.Check(t)
}

func TestNonStreamingResponses(t *testing.T) {
	withItem := func(item string) string {
		return `{` + required + `"id":"r","status":"completed","output":[` + item + `]}`
	}
	readtest.Outlines{
		"no object": {
			`{"id":"r","status":"completed","output":[{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]}`,
			"complete call:f{} [member-missing]"},
		"a custom tool": {withItem(`{"type":"custom_tool_call","call_id":"c","name":"f","input":"x"}`), "complete call:fx"},
		"xAI's own search": {
			withItem(`{"type":"custom_tool_call","call_id":"xs_call_1","name":"x_keyword_search","input":"x"}`),
			"complete <custom_tool_call>"},
	}.Check(t)

	c := readtest.One(t, withItem(`{"type":"function_call","call_id":"c","name":"f","namespace":"n","async":true}`)).Choices[0]
	if c.Calls[0].Namespace != "n" || !c.Parts[0].Async {
		t.Errorf("the call is %+v", c.Parts[0])
	}
}

func TestATimeThatIsAFloat(t *testing.T) {
	readtest.Findings{"in response.created": {
		responses(0, "created", `"response":{"id":"r","created_at":1790000000.0,"top_p":1.0,"output":[]}`),
		"member-not-integer", "note: response.created_at in response.created is 1790000000.0, not an integer",
	}}.Check(t)
}

func TestAnItemThatTheTokenLimitCutNeedsNoDone(t *testing.T) {
	endingIn := func(status string) string {
		return responses(0, "created", `"response":{"id":"r","output":[]}`,
			"output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"i"}`,
			status, `"response":{"id":"r","status":"`+status+`","output":[{"type":"reasoning","id":"i"}]}`)
	}
	readtest.Streams{
		"at the limit": {endingIn("incomplete"), "incomplete", ""},
		"otherwise":    {endingIn("completed"), "completed", "responses-item-not-done@3"},
	}.Check(t)
}

func TestOneStrayNumberIsOneFault(t *testing.T) {
	const response = `"response":{"id":"r","object":"response","created_at":1,"model":"m","status":"completed",` +
		`"output":[]}`
	input := responses(0, "created", response, "queued", response, "in_progress", response, "completed", response)
	s := readtest.One(t, strings.Replace(input, `"sequence_number":2`, `"sequence_number":0`, 1))
	if len(s.Findings) != 1 || s.Findings[0].Count != 1 {
		t.Errorf("got %+v", s.Findings)
	}
}

func TestWhatEventsLackIsOneFinding(t *testing.T) {
	input := responses(0, "created", `"response":{"id":"r"}`,
		"output_item.added", `"output_index":0,"item":{"type":"message"}`,
		"output_text.delta", `"output_index":0,"item_id":null,"delta":"a"`)
	const rule = "responses-member-missing"
	readtest.Findings{
		"several fields": {input, rule, "warning: the stream lacks response.output, item.id, item.content, item_id, content_index"},
		"only the number": {
			readtest.Events(`{"type":"response.created","response":{"output":[]}}`), rule, "note: the stream lacks sequence_number"},
	}.Check(t)
}
