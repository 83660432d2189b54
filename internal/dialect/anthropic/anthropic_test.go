package anthropic_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// anthropic returns a stream that has the given events between its opening and its end.
func anthropic(middle ...string) string {
	payloads := []string{`{"type":"message_start","message":{"id":"m","type":"message","role":"assistant",` +
		`"model":"a","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`}
	payloads = append(payloads, middle...)
	payloads = append(payloads,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`,
		`{"type":"message_stop"}`)
	input := ""
	for _, each := range payloads {
		input += "event: " + payload.JSON(each).Value().Get("type").Str() + "\n" + readtest.Events(each)
	}
	return input
}

func textBlock(index int, start, delta string) []string {
	return []string{
		fmt.Sprintf(
			`{"type":"content_block_start","index":%d,"content_block":{"type":"text","text":%q}}`,
			index,
			start,
		),
		fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%q}}`, index, delta),
		fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index),
	}
}

func TestMessageToSendBack(t *testing.T) {
	readtest.Messages{
		"the sample": {
			streamtest.Sample(t, "anthropic-tool-calls"),
			`{"role":"assistant","content":[{"type":"thinking","thinking":"The weather tool takes a city.","signature":"d3JpdHRlbiBzYW1wbGU="},` +
				`{"type":"text","text":"Let me look."},{"type":"tool_use","id":"toolu_01Hs5Jm9Pd2Xa6Qe8Uw4Gk7N","name":"get_weather","input":{"city": "上海"}}]}`,
		},
	}.Check(t)
}

func TestLegalShapesAndTheirFaultyNeighbours(t *testing.T) {
	withdrawn := []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"delete","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"pa"}}`,
		`{"type":"content_block_stop","index":0,"incomplete":true}`,
	}
	readtest.Streams{
		"a withdrawn call": {
			anthropic(append(withdrawn, textBlock(0, "", "a")...)...),
			`text "a", end_turn, 1+2=null`,
			"",
		},
		"a block that opens with the start of its text": {
			anthropic(textBlock(0, "At ", "six")...), `text "At six", end_turn, 1+2=null`, ""},
		"a block that opens with all its text": {
			anthropic(textBlock(0, "At six", "At six")...),
			`text "At six", end_turn, 1+2=null`,
			"text-start-repeated@8",
		},
	}.Check(t)
}

func TestAFallbackNamesTheModel(t *testing.T) {
	s := readtest.One(t, anthropic(
		`{"type":"content_block_start","index":0,"content_block":{"type":"fallback","to":{"model":"b"}}}`,
		`{"type":"content_block_stop","index":0}`))
	if s.Model != "b" || streamtest.Faults(s) != "" {
		t.Errorf("the model is %q, with %s", s.Model, streamtest.Faults(s))
	}
}

func start(index int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
}

func delta(index int, delta string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta)
}

func stop(index int) string { return fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index) }

const (
	emptyText = `{"type":"text","text":""}`
	call      = `{"type":"tool_use","id":"t","name":"f","input":{}}`
)

func TestABlockThatTheTokenLimitCutNeedsNoStopOrSignature(t *testing.T) {
	thinking := anthropic(start(0, `{"type":"thinking","thinking":""}`), delta(0, `{"type":"thinking_delta","thinking":"Hm"}`))
	readtest.Streams{
		"at the limit": {strings.Replace(thinking, "end_turn", "max_tokens", 1), `reasoning "Hm", max_tokens, 1+2=null`, ""},
		"at the end of the turn": {
			thinking, `reasoning "Hm", end_turn, 1+2=null`, "anthropic-block-not-stopped@5, anthropic-signature-missing@5"},
	}.Check(t)
}

func TestADeltaOfAnUnknownTypeKeepsItsText(t *testing.T) {
	around := func(odd string) string {
		return anthropic(start(0, emptyText), delta(0, odd), delta(0, `{"type":"text_delta","text":"b"}`), stop(0))
	}
	readtest.Streams{
		"text":    {around(`{"type":"text","text":"a"}`), `text "ab", end_turn, 1+2=null`, "anthropic-delta-misfit@8"},
		"no type": {around(`{"text":"a"}`), `text "ab", end_turn, 1+2=null`, "anthropic-delta-misfit@8"},
		"no text": {around(`{"type":"score_delta","score":1}`), `text "b", end_turn, 1+2=null`, ""},
	}.Check(t)
}

func TestHabitsOfGateways(t *testing.T) {
	thought := []string{start(1, `{"type":"thinking","thinking":"Hm"}`), stop(1)}
	aroundThought := func(text string) string {
		return anthropic(slices.Concat(textBlock(0, "", text), thought, textBlock(2, "", "del."))...)
	}
	withInput := strings.Replace(call, "{}", `{"a":1}`, 1)
	readtest.Findings{
		"an overlap, beside a wrong index": {
			anthropic(start(1, call), start(2, call), stop(1), stop(2)),
			"anthropic-block-overlap", "note: a block starts while the one that began on line 5 is open"},
		"the input in the start": {
			anthropic(start(0, withInput), stop(0)),
			"anthropic-input-in-start", "note: the call's input is only in content_block_start, and no delta has it"},
		"no input": {anthropic(start(0, call), stop(0)), "anthropic-input-in-start", ""},
		"a call that the model's code makes": {
			anthropic(start(0, strings.Replace(withInput, `"id"`, `"caller":{"tool_id":"s"},"id"`, 1)), stop(0)),
			"anthropic-input-in-start", ""},
		"reasoning inside a word": {
			aroundThought("A mo"), "text-interrupted", `note: reasoning and text alternate, which splits the answer after "A mo"`},
		"reasoning between sentences": {aroundThought("A model."), "text-interrupted", ""},
		"a block of Responses": {
			anthropic(start(0, `{"type":"output_text","text":"Hi"}`), stop(0)),
			"member-strayed", `warning: content_block.type is "output_text", a type of openai-responses, not of anthropic`},
		"a delta with no text": {
			anthropic(start(0, emptyText), delta(0, `{"type":"text_delta"}`), stop(0)),
			"member-missing", "warning: delta in content_block_delta has no text"},
	}.Check(t)
}

func TestPartsAreInTheOrderSent(t *testing.T) {
	search := []string{start(1, `{"type":"server_tool_use","id":"s","name":"search"}`), stop(1)}
	readtest.Outlines{"text around a search": {
		anthropic(slices.Concat(textBlock(0, "", "a"), search, textBlock(2, "", "b"))...),
		"complete text:a <server_tool_use> text:b",
	}}.Check(t)
}

func TestAWithdrawnBlockIsForgottenAmongMany(t *testing.T) {
	var events []string
	for index := range 9 {
		events = append(events, textBlock(index, "", "a")...)
	}
	events = append(events, start(9, emptyText), `{"type":"content_block_stop","index":9,"incomplete":true}`, stop(9))
	readtest.Findings{"a second stop": {
		anthropic(events...), "anthropic-block-not-open", "error: content_block_stop names block 9, which was never started",
	}}.Check(t)
}

func TestBlocksAreFoundAmongMany(t *testing.T) {
	var events []string
	for index := range 12 {
		events = append(events, textBlock(index, "", "a")...)
	}
	events = append(events, delta(2, `{"type":"text_delta","text":"b"}`))
	readtest.Findings{"a late delta": {
		anthropic(events...), "anthropic-block-not-open", "error: content_block_delta names block 2, which ended on line 29",
	}}.Check(t)
}
