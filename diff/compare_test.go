package diff_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

type verdictTest struct {
	name    string
	a, b    string
	options diff.Options
	want    string // as outline gives it
}

// runVerdictTests also holds that no verdict depends on which side is first.
func runVerdictTests(t *testing.T, tests []verdictTest) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			result := compare(t, test.a, test.b, test.options)
			if got := outline(result); got != test.want {
				t.Errorf("got %q, want %q\n%v", got, test.want, result)
			}
			if mirrored := compare(t, test.b, test.a, test.options); mirrored.Verdict != result.Verdict {
				t.Errorf("the other way round, it is %v", mirrored)
			}
		})
	}
}

func ignoring(fields ...string) diff.Options { return diff.Options{Ignore: fields} }

func call(index int, id, name, arguments string) string {
	return fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]`,
		index, id, name, arguments)
}

func TestOptions(t *testing.T) {
	qwen := streamtest.Sample(t, "qwen-tool-calls")
	kelvin := edit(t, qwen, "celsius", "kelvin")
	exact := diff.Options{Exact: true}
	shape := diff.Options{Shape: true}
	runVerdictTests(t, []verdictTest{
		{"exact, itself", qwen, qwen, exact, "identical"},
		{"exact, another id", qwen, edit(t, qwen, "3f9d", "0000"), exact, "different id chunks"},
		{
			"exact, an ignored field", qwen, edit(t, qwen, "1780000000", "1"),
			diff.Options{Exact: true, Ignore: []string{"created"}}, "same-message",
		},
		{"an ignored field", qwen, kelvin, ignoring("arguments"), "same-message"},
		{"an ignored index", qwen, kelvin, ignoring("tool_calls[1]"), "different tool_calls[0].arguments"},
		{"shape, other values", qwen, kelvin, shape, "same-message"},
		{
			"shape, another habit",
			qwen, edit(t, qwen, `"id":"",`, ""), shape, "different habits.id on later tool fragments",
		},
	})
}

func TestWhatDoesNotCount(t *testing.T) {
	qwen := streamtest.Sample(t, "qwen-tool-calls")
	text := streamtest.Sample(t, "openai-text")
	secondRun := edit(t, text, "chatcmpl-", "chatcmpl-2", `"cached_tokens":1024`, `"cached_tokens":0`)
	runVerdictTests(t, []verdictTest{
		{
			"ids and spacing",
			qwen, edit(t, qwen, "3f9d", "0000", `"call_`, `"id_`, `\": \"`, `\":\"`), diff.Options{}, "same-message",
		},
		{"another provider", qwen, streamtest.Sample(t, "openai-tool-calls"), ignoring("usage"), "same-message"},
		{"non-streaming", text, streamtest.Sample(t, "openai-text-whole"), diff.Options{}, "same-message"},
		{"the cache in two runs", text, secondRun, diff.Options{}, "same-message (usage.cached_tokens)"},
		{
			"an alias of the model",
			text, edit(t, text, "gpt-4o-2024-08-06", "fast"), diff.Options{}, "same-message (model)",
		},
		{
			"another dialect", streamtest.Sample(t, "anthropic-tool-calls"), streamtest.Sample(t, "gemini-tool-calls"),
			ignoring("usage"), "same-message",
		},
	})
}

func TestWhatAGatewayCanBreak(t *testing.T) {
	text := streamtest.Sample(t, "openai-text")
	claude := streamtest.Sample(t, "anthropic-tool-calls")
	llmeu := streamtest.Sample(t, "llmeu-text")
	weather := call(0, "call_a", "weather", "{}")
	calls := reply("c", "tool_calls", weather, call(1, "call_b", "time", "{}"))
	audio := reply("c", "stop", `"audio":{"id":"a1","transcript":"Do not"}`, `"audio":{"data":"AAEC"}`)
	image := reply("c", "stop", `"images":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]`)
	cited := reply("c", "stop", `"content":"So."`,
		`"annotations":[{"type":"url_citation","url_citation":{"url":"a.org"}}]`)
	failed := streamtest.Role("c") + `data: {"error":{"message":"Slow down","type":"rate_limit"}}` + "\n\n"
	named := reply("c", "tool_calls", call(0, "call_a", "weather", ""),
		`"tool_calls":[{"index":0,"function":{"arguments":"{}"}}]`)

	var tests []verdictTest
	add := func(name, a, b, want string) { tests = append(tests, verdictTest{name: name, a: a, b: b, want: want}) }
	add("the role", calls, edit(t, calls, `"role":"assistant"`, ""), "different findings.role-missing")
	add("the terminator", text, edit(t, text, streamtest.Done, ""), "different complete findings.terminator-missing")
	add("a call's id", calls, edit(t, calls, "call_b", "call_1"), "different tool_calls[1].id")
	add("one id for two calls", calls, edit(t, calls, `"c"`, `"d"`, "call_b", "call_a"),
		"different findings.tool-id-duplicate")
	reordered := reply("c", "tool_calls", call(0, "call_b", "time", "{}"), call(1, "call_a", "weather", "{}"))
	add("the order of calls", calls, reordered, "different tool_calls.order")
	add("a name that clients append", named, edit(t, named, `{"arguments"`, `{"name":"weather","arguments"`),
		"different findings.tool-name-repeated")
	add("cached tokens", text, edit(t, text, `"cached_tokens":1024`, `"cached_tokens":0`),
		"different usage.cached_tokens")
	add("audio tokens", edit(t, text, `"cached_tokens":1024`, `"cached_tokens":1024,"audio_tokens":9`), text,
		"different usage.prompt_tokens_details.audio_tokens")
	add("a vendor's block", llmeu, edit(t, llmeu, `"llmeu":`, `"x":`), "different extensions.llmeu extensions.x")
	add("a signature", claude, edit(t, claude, "d3JpdHRlbiBzYW1wbGU=", "b3RoZXI="), "different signatures")
	items := streamtest.Sample(t, "responses-tool-calls")
	add("an item's id", items, edit(t, items, `"fc_`, `"item_`), "different completion")
	add("speech", audio, edit(t, audio, "Do not", "Do"), "different other_output[0]")
	add("sound", audio, edit(t, audio, "AAEC", "AAED"), "different other_output[0]")
	add("an image", image, edit(t, image, "AAAA", "AA"), "different other_output[0]")
	add("a citation", cited, edit(t, cited, "a.org", "b.org"), "different extensions.annotations")
	add("a citation in two runs", cited, edit(t, cited, `"c"`, `"d"`, "a.org", "b.org"),
		"different extensions.annotations")
	add("an error's type", failed, edit(t, failed, "rate_limit", "server_error"), "different error.type")
	add("cumulative text", streamtest.Chat("c", "a", " b", " c"), streamtest.Chat("c", "a", "a b", "a b c"),
		"different findings.text-cumulative")
	runVerdictTests(t, tests)
}

func TestSameIsEarned(t *testing.T) {
	cut := streamtest.Sample(t, "broken-cut")
	torn := func(text string) string {
		return streamtest.Role("c") +
			`data: {"id":"c","choices":[{"delta":{"content":"` + text + "\n\n" + streamtest.Stop("c")
	}
	runVerdictTests(t, []verdictTest{
		{name: "both are cut", a: cut, b: cut, want: "identical but"},
		{name: "no known dialect", a: "data: 1\n\n", b: "data: 2\n\n", want: "different chunks"},
		{name: "the same in no known dialect", a: "data: 1\n\n", b: "data: 1\n\n", want: "identical but"},
		{name: "they differ in what could not be read", a: torn("yes"), b: torn("no"), want: "different chunks"},
	})
}

// timed reads a stream whose events arrive at the given times.
func timed(t *testing.T, events string, arrival func(event int) time.Duration) *diff.Track {
	source := &eventReader{events: strings.SplitAfter(events, "\n\n")}
	options := inspect.Options{
		Exchange: &stream.Exchange{Status: 200, Sent: time.Millisecond, Ending: stream.Closed},
		Clock:    func() time.Duration { return arrival(source.read) },
	}
	tracks, err := diff.Read(source, options)
	if err != nil {
		t.Fatal(err)
	}
	return tracks[0]
}

func TestBufferingCountsWhereBothHaveTimes(t *testing.T) {
	events := streamtest.Sample(t, "openai-text")
	steady := timed(t, events, func(event int) time.Duration { return time.Duration(event+1) * 100 * time.Millisecond })
	buffered := timed(t, events, func(int) time.Duration { return 3 * time.Second })
	for want, other := range map[string]*diff.Track{
		"different findings.timing-buffered": steady,
		"identical":                          read(t, events),
	} {
		if got := outline(diff.Compare(diff.Pair{A: other, B: buffered}, diff.Options{})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheViewFitsThePair(t *testing.T) {
	for want, names := range map[diff.View][2]string{
		diff.ViewChunks:    {"openai-text", "gateway-text"},
		diff.ViewProviders: {"qwen-tool-calls", "openai-tool-calls"},
		diff.ViewMeaning:   {"anthropic-tool-calls", "gemini-tool-calls"},
	} {
		got := compare(t, streamtest.Sample(t, names[0]), streamtest.Sample(t, names[1]), diff.Options{}).View
		if got != want {
			t.Errorf("%v: got %s, want %s", names, got, want)
		}
	}
}

func TestALongArgumentShowsOnlyThePlaceThatDiffers(t *testing.T) {
	file := `{"text":"` + strings.Repeat("One more line. ", 100) + `The end."}`
	a := reply("c", "tool_calls", call(0, "x", "write", file))
	details := compare(t, a, edit(t, a, "The end", "No end"), diff.Options{}).Differences[0].Details
	if len(details) != 1 || details[0].Where != "text" || details[0].A != "The" || details[0].B != "No" {
		t.Errorf("got %v", details)
	}
}

func TestTheOrderOfPartsCountsInOneReply(t *testing.T) {
	weather := call(0, "call_a", "weather", "{}")
	textFirst := reply("c", "tool_calls", `"content":"One moment."`, weather)
	callFirst := reply("c", "tool_calls", weather, `"content":"One moment."`)
	runVerdictTests(t, []verdictTest{
		{name: "one reply", a: textFirst, b: callFirst, options: ignoring("findings"), want: "different order"},
		{"two runs", textFirst, edit(t, callFirst, `"c"`, `"d"`), ignoring("findings"), "same-message"},
	})
}

func TestAVendorsIDsAndTimesDoNotCount(t *testing.T) {
	with := func(field string) string {
		return edit(t, streamtest.Chat("c", "Hi"), `"choices"`, field+`,"choices"`)
	}
	nested := with(`"x_vendor":{"id":"req_1","queued_at":5,"region":"eu"}`)
	flat := with(`"request_id":"req_1"`)
	cited := with(`"sources":[{"id":"req_1"}]`)
	other := func(text string) string { return edit(t, text, "req_1", "req_2") }
	runVerdictTests(t, []verdictTest{
		{name: "in an object", a: nested, b: other(nested), want: "same-message (extensions.x_vendor)"},
		{name: "at the top", a: flat, b: other(flat), want: "same-message (extensions.request_id)"},
		{name: "a time", a: nested, b: edit(t, nested, ":5,", ":6,"), want: "same-message (extensions.x_vendor)"},
		{name: "a region", a: nested, b: edit(t, other(nested), "eu", "us"), want: "different extensions.x_vendor"},
		{name: "in a list of output", a: cited, b: other(cited), want: "different extensions.sources"},
		{"exact", nested, other(nested), diff.Options{Exact: true}, "different extensions.x_vendor chunks"},
	})
}

func TestEdgesOfTheComparison(t *testing.T) {
	text := streamtest.Sample(t, "openai-text")
	claude := streamtest.Sample(t, "anthropic-tool-calls")
	calls := reply("c", "tool_calls", call(0, "call_a", "weather", "{}"))
	secondChoice := streamtest.Chunk("c", `"role":"assistant","content":"No"`, "stop")
	secondChoice = edit(t, secondChoice, `"index":0`, `"index":1`)
	oneChoice := streamtest.Chat("c", "Yes")
	runVerdictTests(t, []verdictTest{
		{
			name: "a total that is one off, in two runs", options: ignoring("findings"),
			a: text, b: edit(t, text, "chatcmpl-", "chatcmpl-2", "1234", "1235"), want: "different usage.total_tokens",
		},
		{
			name: "a new signature in a second run",
			a:    claude, b: edit(t, claude, `"msg_`, `"msg_2`, "d3JpdHRlbiBzYW1wbGU=", "b3RoZXI="),
			want: "same-message",
		},
		{
			name: "a lost call id in a second run", options: ignoring("findings"),
			a: calls, b: edit(t, calls, `"c"`, `"d"`, "call_a", ""), want: "different tool_calls[0].id",
		},
		{
			name: "one choice more", options: ignoring("findings"),
			a: oneChoice, b: edit(t, oneChoice, streamtest.Done, secondChoice+streamtest.Done),
			want: "different choices",
		},
	})
}
