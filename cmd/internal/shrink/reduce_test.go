package shrink_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/shrink"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func fragmentChunk(index int, arguments string) string {
	return chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}`, index, arguments), "null")
}

func openingChunk(index int) string {
	opening := callChunk(fmt.Sprint("call_", index), "pay_Zanzibar", "")
	return strings.Replace(opening, `[{"index":0,"id"`, fmt.Sprintf(`[{"index":%d,"id"`, index), 1)
}

func withCalls(events ...string) []byte {
	return []byte(strings.Join(answer(nil, events...), ""))
}

// parallelCalls returns streams with so many calls, of which the middle one has a stray comma.
func parallelCalls(n int) map[string][]byte {
	fragments := func(i int) []string {
		if i == n/2 {
			return []string{`{"to":`, `"Quill"`, `,}`}
		}
		return []string{`{"to":`, `"Quill"`, `}`}
	}
	var inTurn, entries, items []string
	interleaved := make([]string, 4)
	var blocks, outputs strings.Builder
	sequence := 0
	event := func(to *strings.Builder, kind, fields string, values ...any) {
		fields = fmt.Sprintf(fields, values...)
		if to == &outputs {
			fields += fmt.Sprintf(`,"sequence_number":%d`, sequence)
			sequence++
		}
		fmt.Fprintf(to, "event: %[1]s\ndata: {\"type\":%[1]q,%s}\n\n", kind, fields)
	}
	const response = `"response":{"id":"r","object":"response","created_at":1,"model":"m","status":%q,"output":[%s]}`
	event(&blocks, "message_start", `"message":{"id":"m","role":"assistant","content":[],"usage":{"input_tokens":9}}`)
	event(&outputs, "response.created", response, "in_progress", "")
	for i := range n {
		const item = `{"id":"fc_%[1]d","type":"function_call","call_id":"call_%[1]d","name":"f","arguments":%q}`
		const entry = `{"index":%[1]d,"id":"call_%[1]d","type":"function","function":{"name":"f","arguments":%q}}`
		arguments := strings.Join(fragments(i), "")
		entries = append(entries, fmt.Sprintf(entry, i, arguments))
		items = append(items, fmt.Sprintf(item, i, arguments))
		inTurn = append(inTurn, openingChunk(i))
		interleaved[0] += openingChunk(i)
		event(&blocks, "content_block_start",
			`"index":%[1]d,"content_block":{"type":"tool_use","id":"t%[1]d","name":"f","input":{}}`, i)
		event(&outputs, "response.output_item.added", `"output_index":%d,"item":%s`, i, fmt.Sprintf(item, i, ""))
		for k, fragment := range fragments(i) {
			inTurn = append(inTurn, fragmentChunk(i, fragment))
			interleaved[k+1] += fragmentChunk(i, fragment)
			event(&blocks, "content_block_delta",
				`"index":%d,"delta":{"type":"input_json_delta","partial_json":%q}`, i, fragment)
			event(&outputs, "response.function_call_arguments.delta",
				`"output_index":%[1]d,"item_id":"fc_%[1]d","delta":%q`, i, fragment)
		}
		event(&blocks, "content_block_stop", `"index":%d`, i)
		event(&outputs, "response.output_item.done", `"output_index":%d,"item":%s`, i, items[i])
	}
	event(&blocks, "message_delta", `"delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":%d}`, 9*n)
	event(&blocks, "message_stop", `"x":0`)
	event(&outputs, "response.completed", response, "completed", strings.Join(items, ","))
	return map[string][]byte{
		"in turn":      withCalls(inTurn...),
		"interleaved":  withCalls(interleaved...),
		"in one chunk": withCalls(chunk(`{"tool_calls":[`+strings.Join(entries, ",")+`]}`, "null")),
		"blocks":       []byte(blocks.String()),
		"output items": []byte(outputs.String()),
	}
}

func TestParallelCallsShrinkToTheOneAtFault(t *testing.T) {
	for name, text := range parallelCalls(200) {
		result := shrunk(t, text, inspect.Options{}, "tool-arguments-invalid")
		isSmall := result.After.Events <= 10 && len(result.Text) < 2500
		if !isSmall || result.GaveUp || !strings.Contains(string(result.Text), ",}") {
			t.Errorf("%s: got %v in\n%.2500s", name, result.After, result.Text)
		}
	}
}

func TestManyCallsWithOneIndexShrinkToTwo(t *testing.T) {
	var events []string
	for i := range 500 {
		events = append(events, callChunk(fmt.Sprint("call_", i), "pay", ""))
		events = append(events, fragmentChunk(0, `{"to":`), fragmentChunk(0, `"Quill"`), fragmentChunk(0, `}`))
	}
	result := shrunk(t, withCalls(events...), inspect.Options{}, "tool-index-reused")
	if result.After.Events > 10 || result.GaveUp {
		t.Errorf("got %v", result.After)
	}
}

func BenchmarkShrinkParallelCalls(b *testing.B) {
	for _, n := range []int{500, 5000} {
		text := parallelCalls(n)["interleaved"]
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				run(b, text, inspect.Options{}, nil, shrink.Options{})
			}
		})
	}
}

// longArguments returns the fragments of arguments that are no JSON without any run of them.
func longArguments() []string {
	fragments := []string{`{`}
	for i := range 40 {
		fragments = append(fragments, fmt.Sprintf(`"quill%d`, i), fmt.Sprintf(`":[%d,{"`, i), `feather":"a`, `"}],`)
	}
	return append(fragments, `"end":0}`)
}

func TestTheFaultStaysTheSame(t *testing.T) {
	events := []string{openingChunk(0)}
	for _, fragment := range longArguments()[1:] {
		events = append(events, fragmentChunk(0, fragment))
	}
	text := withCalls(events...)
	result := shrunk(t, text, inspect.Options{}, "tool-arguments-invalid")
	before := findingsOf(t, text, inspect.Options{}).Of(result.Finding.Rule)
	_, want, _ := strings.Cut(before.Message, `" `)
	if !strings.HasSuffix(result.Finding.Message, want) || result.After.Events > 10 {
		t.Errorf("%q became %q in\n%s", before.Message, result.Finding.Message, result.Text)
	}
}

func TestWhatIsSentAgainShrinksToAFewEvents(t *testing.T) {
	var words, fragments []string
	for i := range 300 {
		words = append(words, fmt.Sprintf(" Quill%c%d", 'a'+i%26, i))
	}
	for _, fragment := range longArguments() {
		fragments = append(fragments, fragmentChunk(0, fragment))
	}
	opening := openingChunk(0)
	streamed := strings.Join(fragments, "")
	arguments := strings.Join(longArguments(), "")
	for name, text := range map[string][]byte{
		"a text, at once":         []byte(streamtest.Chat("c", append(words, strings.Join(words, ""))...)),
		"arguments, at once":      withCalls(opening, streamed, fragmentChunk(0, arguments)),
		"arguments, in fragments": withCalls(opening, streamed, streamed),
		"a call, at once":         withCalls(opening, streamed, callChunk("call_0", "pay_Zanzibar", arguments)),
		"a call, in fragments":    withCalls(opening, streamed, opening, streamed),
	} {
		result := run(t, text, inspect.Options{}, nil, shrink.Options{})
		isNew := func(f stream.Finding) bool { return f.Rule.ID == "tool-arguments-duplicate-key" }
		if result.After.Events > 14 || len(result.Text) > 4000 || slices.ContainsFunc(result.Others, isNew) {
			t.Errorf("%s: %s has %v in\n%.4000s", name, result.Finding.Rule, result.After, result.Text)
		}
	}
}

func TestBothSidesLoseWholeFieldsOfArguments(t *testing.T) {
	fragments := []string{fragmentChunk(0, `{"`)}
	for i := range 20 {
		for _, fragment := range []string{fmt.Sprint("name", i), `":"`, " Quill", " feather", `","`} {
			fragments = append(fragments, fragmentChunk(0, fragment))
		}
	}
	fragments = append(fragments, fragmentChunk(0, `last":1}`))
	direct := strings.Join(answer(pieces(150), openingChunk(0), strings.Join(fragments, "")), "")
	gateway := strings.Replace(direct, fragments[0], "", 1)
	result := shrinkInputs(t, "", shrink.Options{Pasteable: true}, direct, gateway)
	if result.After.Events > 17 {
		t.Errorf("got %v in\n%s", result.After, result.Hop.Upstream)
	}
}

func shrinkInputs(t *testing.T, id string, options shrink.Options, inputs ...string) *shrink.Result {
	t.Helper()
	goal, err := shrink.GoalOf(id)
	if err != nil {
		t.Fatal(err)
	}
	collector, err := shrink.NewCollector(goal, len(inputs))
	if err != nil {
		t.Fatal(err)
	}
	for i, input := range inputs {
		reading := inspect.Options{Source: fmt.Sprint("input", i), KeepWire: true}
		if err := inspect.Read(strings.NewReader(input), reading, collector.Observer(i)); err != nil {
			t.Fatal(err)
		}
	}
	if _, isFound := collector.Source(); !isFound {
		t.Fatal("there is no finding")
	}
	result, err := collector.Shrink(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTwoSidesOfAGatewayMakeOneReport(t *testing.T) {
	lost := fragmentChunk(0, `{"`)
	events := answer(pieces(200), openingChunk(0), lost, fragmentChunk(0, `quill":`), fragmentChunk(0, `"Zanzibar"}`))
	direct := strings.Join(events, "")
	gateway := strings.Replace(direct, lost, "", 1)

	pasted := shrinkInputs(t, "", shrink.Options{Pasteable: true}, direct, gateway)
	hop := pasted.Hop
	if hop == nil || !hop.IsShown || hop.From != "input0" || hop.To != "input1" || pasted.After.Events > 14 {
		t.Fatalf("got %+v and %v", hop, pasted.After)
	}
	// The sides differ in the lost fragment, and in nothing else.
	var rest string
	for event := range strings.SplitAfterSeq(string(hop.Upstream)+"\n", "\n\n") {
		if !strings.Contains(event, `"arguments":"{\""`) {
			rest += event
		}
	}
	issue := strings.ToLower(fmt.Sprint(pasted.Issue("")))
	if strings.TrimSpace(rest) != strings.TrimSpace(string(pasted.Text)) || strings.Contains(issue, "quill") {
		t.Errorf("got\n%s\nand\n%s", hop.Upstream, pasted.Text)
	}

	both := shrinkInputs(t, "", shrink.Options{}, direct, gateway)
	streams, _ := inspect.ReadAll(strings.NewReader(string(both.Text)), inspect.Options{})
	if len(streams) != 2 || findingsOf(t, both.Text, inspect.Options{}).Of(both.Finding.Rule).Origin.Stream != 2 {
		t.Errorf("got\n%s", both.Text)
	}

	hop = shrinkInputs(t, "", shrink.Options{}, gateway, gateway).Hop
	if !hop.FromHasIt || !hop.ToHasIt || hop.IsShown {
		t.Errorf("where both have it, got %+v", hop)
	}
	hop = shrinkInputs(t, "", shrink.Options{}, streamtest.Chat("d", "Another reply"), gateway).Hop
	if hop != nil {
		t.Errorf("for two replies, got %+v", hop)
	}
}

func TestAProbesDifferenceKeepsBothResponses(t *testing.T) {
	deltas := pieces(200)
	text, _ := json.Marshal(strings.Join(deltas, ""))
	nonStreamed := `{"id":"d","object":"chat.completion","choices":[{"index":0,"finish_reason":"stop",` +
		`"message":{"role":"assistant","content":` + string(text) + `}}]}`
	deltas[102] = " lost"
	result := shrinkInputs(t, "probe-text-differs", shrink.Options{}, strings.Join(answer(deltas), ""), nonStreamed)
	again := shrinkInputs(t, "probe-text-differs", shrink.Options{}, string(result.Text))
	if result.After.Events > 10 || again.Before.Exchanges != 2 || strings.Contains(string(result.Text), "Quill") {
		t.Errorf("got %v in\n%s", result.After, result.Text)
	}
	if _, err := shrink.GoalOf("probe-wrong-dialect"); err == nil {
		t.Error("a rule that needs a live server was taken")
	}
}

func TestARequestAloneKeepsItsFaultAndNoneOfAToolsData(t *testing.T) {
	const request = `{"model":"m","stream":true,"user":"Quill","messages":[{"role":"user","content":"Zanzibar?"},` +
		`{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":{"index":8675309,"reason":"feather"}}]}`
	result := shrunk(t, []byte(request), inspect.Options{}, "history-malformed")
	isSame := strings.Contains(result.Finding.Message, "is an object")
	if !isSame || !json.Valid(result.Text) || len(result.Stayed) > 0 {
		t.Errorf("got %q, with %v left, in %s", result.Finding.Message, result.Stayed, result.Text)
	}
}
