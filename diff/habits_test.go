package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func profileOf(t *testing.T, inputs ...string) *diff.Profile {
	profile := new(diff.Profile)
	for _, input := range inputs {
		profile.Add(read(t, input))
	}
	return profile
}

func habitNamed(t *testing.T, name string, profiles ...*diff.Profile) diff.Habit {
	t.Helper()
	habits := diff.Habits(profiles...)
	i := slices.IndexFunc(habits, func(h diff.Habit) bool { return h.Name == name })
	if i < 0 {
		t.Fatalf("%q is not among %v", name, habits)
	}
	return habits[i]
}

func TestEachHabitIsSeen(t *testing.T) {
	const later = `"tool_calls":[{"index":0,"function":{"arguments":"{}"}}]`
	finish := streamtest.Chunk("c", "", "tool_calls")
	plain := reply("c", "tool_calls", `"reasoning":"Hm."`, call(0, "call_a", "f", ""), later)
	for want, edits := range map[string][]string{
		`name on later tool fragments: absent | ""`:                 {`{"arguments"`, `{"name":"","arguments"`},
		"type on a call's first fragment: sent | absent":            {`"type":"function",`, ""},
		"index on tool fragments: sent | absent":                    {`"tool_calls":[{"index":0,`, `"tool_calls":[{`},
		"field that holds reasoning: reasoning | reasoning_content": {`"reasoning"`, `"reasoning_content"`},
		"role: once | repeated":                                     {`"reasoning"`, `"role":"assistant","reasoning"`},
		"role: once | never":                                        {`"role":"assistant"`, ""},
		"terminator: sent | none":                                   {streamtest.Done, ""},
		"comment lines: none | sent":                                {streamtest.Done, ": ping\n\n" + streamtest.Done},

		"finish reason: once | repeated":         {streamtest.Done, finish + streamtest.Done},
		"where usage sits: none | in the choice": {`"tool_calls"}`, `"tool_calls","usage":{"total_tokens":9}}`},
	} {
		name, _, _ := strings.Cut(want, ":")
		habit := habitNamed(t, name, profileOf(t, plain), profileOf(t, edit(t, plain, edits...)))
		if habit.String() != want || habit.Breaks == "" {
			t.Errorf("got %v, which breaks %q; want %s", habit, habit.Breaks, want)
		}
	}
}

func TestSharesCountOnlyTheStreamsThatHadOccasion(t *testing.T) {
	openai := streamtest.Sample(t, "openai-tool-calls")
	qwen := streamtest.Sample(t, "qwen-tool-calls")
	mixed := profileOf(t, qwen, streamtest.Chat("c", "No call."), openai, qwen)
	column := habitNamed(t, "id on later tool fragments", profileOf(t, openai), mixed).Columns[1]

	empty := column.Values[0]
	if column.Streams != 3 || empty.Text != `""` || empty.Streams != 2 {
		t.Errorf("%s is in %d of %d", empty.Text, empty.Streams, column.Streams)
	}
	if !empty.Breaks || column.Values[1].Odd || !strings.Contains(empty.Example.Payload, `"id":""`) {
		t.Errorf("got %+v", column.Values)
	}
}

func TestTheSameServerHasTheSameHabits(t *testing.T) {
	text := streamtest.Sample(t, "openai-text")
	calls := streamtest.Sample(t, "openai-tool-calls")
	if habits := diff.Habits(profileOf(t, calls, calls, text), profileOf(t, text, calls)); len(habits) > 0 {
		t.Errorf("got %v", habits)
	}
}

func TestAcrossDialectsOnlyTheDialectBreaksAClient(t *testing.T) {
	openai := profileOf(t, streamtest.Sample(t, "openai-tool-calls"))
	for _, habit := range diff.Habits(openai, profileOf(t, streamtest.Sample(t, "gemini-tool-calls"))) {
		if (habit.Breaks != "") != (habit.Name == "dialect") {
			t.Errorf("%v breaks %q", habit, habit.Breaks)
		}
	}
}

func TestAFieldThatEverHasAValueCountsAsSent(t *testing.T) {
	sometimes := reply("c", "stop", `"content":"a","x":null`, `"content":"b","x":1`)
	habit := habitNamed(t, "member choices[].delta.x", profileOf(t, streamtest.Chat("c", "a")), profileOf(t, sometimes))
	example := habit.Columns[1].Values[0].Example
	if habit.Columns[1].String() != "sent" || example.Payload[example.FieldStart:example.FieldEnd] != "1" {
		t.Errorf("got %v, shown by %+v", habit, example)
	}
}

func TestAValueThatIsMuchCommonerIsAHabit(t *testing.T) {
	openai := streamtest.Sample(t, "openai-tool-calls")
	qwen := streamtest.Sample(t, "qwen-tool-calls")
	mostlyOpenAI := profileOf(t, openai, openai, openai, openai, qwen)
	habitNamed(t, "id on later tool fragments", mostlyOpenAI, profileOf(t, qwen, qwen, qwen, qwen, openai))
}

func TestOnlyAStreamOfAKnownDialectShowsHabits(t *testing.T) {
	for input, want := range map[string]bool{
		streamtest.Chat("c", "a"): true, "data: 1\n\n": false, streamtest.Sample(t, "openai-text-whole"): false,
	} {
		if profileOf(t, input).ShowsHabits() != want {
			t.Errorf("want %t for %s", want, input)
		}
	}
}
