package diff_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

func TestTracksMadeByHandAreComparedByTheirMessages(t *testing.T) {
	byHand := func(input string) *diff.Track { return &diff.Track{Stream: read(t, input).Stream} }
	text := streamtest.Sample(t, "openai-text")
	gateway := streamtest.Sample(t, "gateway-text")
	swapped := *read(t, text)
	swapped.Stream = read(t, gateway).Stream
	const lost = "different content usage.cached_tokens"
	for _, test := range []struct {
		name    string
		a, b    *diff.Track
		options diff.Options
		want    string
	}{
		{name: "different", a: byHand(text), b: byHand(gateway), want: lost},
		{name: "one is recorded", a: read(t, text), b: byHand(gateway), want: lost},
		{name: "another stream under the same chunks", a: read(t, text), b: &swapped, want: lost},
		{name: "equal", a: byHand(text), b: byHand(text), want: "same-message"},
		{name: "exact", a: byHand(text), b: byHand(text), options: diff.Options{Exact: true}, want: "not-compared but"},
		{name: "shape", a: byHand(text), b: read(t, text), options: diff.Options{Shape: true},
			want: "not-compared but"},
		{name: "no known dialect", a: byHand("data: 1\n\n"), b: byHand("data: 2\n\n"), want: "not-compared but"},
		{name: "a finding", a: byHand(text), b: byHand(edit(t, text, `"role":"assistant",`, "")),
			want: "different findings.role-missing"},
		{name: "a zero pair", want: "not-compared but"},
		{name: "a zero track", a: read(t, text), b: new(diff.Track), want: "different stream"},
	} {
		result := diff.Compare(diff.Pair{A: test.a, B: test.b}, test.options)
		result.Notes = nil
		if got := outline(result); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTracksThatWereReadBackFromJSONAreCompared(t *testing.T) {
	var pair diff.Pair
	written, _ := json.Marshal(diff.Pair{
		A: read(t, streamtest.Sample(t, "openai-text")), B: read(t, streamtest.Sample(t, "gateway-text")),
	})
	if err := json.Unmarshal(written, &pair); err != nil {
		t.Fatal(err)
	}
	if got := outline(diff.Compare(pair, diff.Options{})); !strings.HasPrefix(got, "different content usage") {
		t.Errorf("got %s", got)
	}
}

func TestUsageMadeByHandIsGivenToItsOwnSide(t *testing.T) {
	a := &diff.Track{Stream: &stream.Stream{Usage: new(stream.Usage)}}
	result := diff.Compare(diff.Pair{A: a, B: &diff.Track{Stream: new(stream.Stream)}}, diff.Options{})
	if !strings.Contains(result.String(), "only a reports usage") {
		t.Errorf("got %v", result)
	}
}

func TestNoValuePanics(t *testing.T) {
	recorded := read(t, streamtest.Sample(t, "openai-tool-calls"))
	tracks := []*diff.Track{
		nil, {}, recorded, {Stream: new(stream.Stream)},
		{Stream: recorded.Stream, Chunks: []*diff.Chunk{nil, {}, {Opaque: true}}},
		{Stream: &stream.Stream{
			Dialect:  recorded.Dialect,
			ID:       recorded.ID,
			Status:   stream.StatusRefused,
			Choices:  []*stream.Choice{nil, {Calls: []*stream.Call{nil, {}}}},
			Usage:    new(stream.Usage),
			Timing:   new(stream.Timing),
			Findings: stream.Findings{{}},
		}},
	}
	for i, a := range tracks {
		for j, b := range tracks {
			for _, options := range []diff.Options{{}, {Exact: true}, {Shape: true}} {
				result := diff.Compare(diff.Pair{A: a, B: b}, options)
				if result.Verdict == diff.Identical && (a != recorded || b != recorded) {
					t.Errorf("tracks %d and %d are identical", i, j)
				}
			}
			var profile diff.Profile
			profile.Add(diff.Join(a, b))
			diff.Habits(&profile, nil, new(diff.Profile))
		}
		if text := fmt.Sprint(a, a.Place(nil), a.Arrival(nil), a.Replies()); strings.Contains(text, "PANIC") {
			t.Error(text)
		}
	}
}

func TestAnUnknownViewIsChosenAfresh(t *testing.T) {
	a := reply("c", "tool_calls", call(0, "call_a", "f", "{}"))
	b := edit(t, a, `"role":"assistant"`, "")
	want := compare(t, a, b, diff.Options{})
	got := compare(t, a, b, diff.Options{View: "sideways"})
	if got.View != want.View || outline(got) != outline(want) {
		t.Errorf("got %s, %v; want %s, %v", got.View, got, want.View, want)
	}
}

func TestJSONCanBeReadBack(t *testing.T) {
	text := streamtest.Sample(t, "openai-text")
	broken := profileOf(t, streamtest.Sample(t, "broken-tool-index"))
	qwen := profileOf(t, streamtest.Sample(t, "qwen-tool-calls"))
	for _, value := range []any{
		compare(t, text, streamtest.Sample(t, "gateway-text"), diff.Options{}),
		read(t, text), new(diff.Track), new(diff.Result), qwen,
		new(diff.Habits(broken, qwen)), new(broken.Findings()), new(broken.Client(stream.Node)),
	} {
		written, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		back := reflect.New(reflect.TypeOf(value).Elem()).Interface()
		if err := json.Unmarshal(written, back); err != nil {
			t.Fatalf("%T: %v", value, err)
		}
		if again, _ := json.Marshal(back); string(again) != string(written) {
			t.Errorf("%T was written as\n%s\nand then as\n%s", value, written, again)
		}
	}
}

func TestClientsFailExactlyWhereValidateFailsThem(t *testing.T) {
	isError := func(f stream.Finding) bool { return f.Severity == stream.SeverityError }
	for _, client := range stream.Clients() {
		checker, err := validate.New(validate.Options{Client: client})
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{
			"openai-text", "openai-tool-calls", "qwen-reasoning", "qwen-tool-calls", "broken-tool-index", "broken-cut",
			"anthropic-tool-calls", "responses-tool-calls", "ag-ui-run", "openai-text-whole",
		} {
			track := read(t, streamtest.Sample(t, name))
			var profile diff.Profile
			profile.Add(track)
			result := profile.Client(client)
			passes := result.Checked == 1 && result.Failed == 0
			if passes == slices.ContainsFunc(checker.Check(track.Stream), isError) {
				t.Errorf("%s on %s: diff says %+v, and validate disagrees", client, name, result)
			}
		}
	}
}
