package payload_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
)

func nestingAfter(text string) payload.Nesting {
	var n payload.Nesting
	n.Feed([]byte(text))
	return n
}

func TestValueEnd(t *testing.T) {
	for text, want := range map[string]int{
		`{} {}`:          2,
		`{"a":"}\"}"} x`: 12,
		`{"a":"\\"}`:     10,
		`[{oops}],`:      8,
		`{"a":[1}`:       0,
	} {
		if got := payload.ValueEnd([]byte(text)); got != want {
			t.Errorf("%s ends at %d, want %d", text, got, want)
		}
	}
}

func TestNestingCompletesTruncatedText(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[{"b":"]`: `{"a":[{"b":"]"}]}`,
		`{"a":[1], `:    `{"a":[1]}`,
		`{}`:            `{}`,
	} {
		if got := nestingAfter(text).Complete([]byte(text)); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNestingKnowsWhatCanComeNext(t *testing.T) {
	for _, test := range []struct {
		before, next string
		want         bool
	}{
		{`{"a":`, `{"b":1}} INFO`, true},
		{`{"a":"b`, `any text"}`, true},
		{`{"a":1`, `{"b":1}`, false},
		{`{"a":"b"`, `at Main.java`, false},
	} {
		if got := nestingAfter(test.before).Accepts([]byte(test.next)); got != test.want {
			t.Errorf("%s after %s: got %t", test.next, test.before, got)
		}
	}
}
