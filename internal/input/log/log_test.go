package log_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
)

func TestTheTimeOfALine(t *testing.T) {
	const ten = 10*time.Hour + time.Nanosecond
	for _, test := range []struct {
		prefix, logged string
		at             time.Duration
	}{
		{"2026-03-01T10:00:00.250Z INFO ", "2026-03-01T10:00:00.25Z", ten + 250*time.Millisecond},
		{"2026/03/01 10:00:00,250 +0800 ", "2026-03-01T02:00:00.25Z", ten + 250*time.Millisecond},
		{"[2026-03-01 10:00:00] ", "2026-03-01T10:00:00Z", 0},
		{"2026-03-01 09:59:59 app 10:00:00.250 ", "", ten + 250*time.Millisecond},
		{"1772359200.250 host:80 ", "2026-03-01T10:00:00.25Z", ten + 250*time.Millisecond},
		{"1772359200 10:00:00 ", "", 0},
		{"app.py:12:30 ", "", 0},
		{"10:00-00.250 ", "", 0},
	} {
		context := new(log.Contexts).Around([]byte(test.prefix), nil, log.Context{})
		logged := ""
		if at := context.Time.UTC(); !at.IsZero() {
			logged = at.Format(time.RFC3339Nano)
		}
		if context.At != test.at || logged != test.logged {
			t.Errorf("%q gives %v and %q, not %v and %q", test.prefix, context.At, logged, test.at, test.logged)
		}
	}
}

func TestALineWithNoTimeHasThatOfTheLineAroundIt(t *testing.T) {
	var contexts log.Contexts
	outer := contexts.Around([]byte("2026-03-01T10:00:00.250Z "), nil, log.Context{})
	inner := contexts.Around([]byte("INFO "), nil, outer)
	if inner.At != outer.At || inner.Time != outer.Time || inner.Label() != outer.Label()+"INFO " {
		t.Errorf("got %+v inside %+v", inner, outer)
	}
}

func TestAPrefixMayDifferInItsDigitsAlone(t *testing.T) {
	const learned = "2026-03-01T10:00:00.250Z INFO app "
	var prefix log.Prefix
	prefix.Learn([]byte(learned))
	for i := range learned {
		for _, c := range []byte("7#") {
			changed := []byte(learned)
			changed[i] = c
			want := chunk.IsDigit(c) && chunk.IsDigit(learned[i])
			if prefix.IsLike(changed) != want {
				t.Errorf("IsLike(%q) is not %v", changed, want)
			}
		}
	}
}

func TestTheValuesOfAListAreFoundByPosition(t *testing.T) {
	for line, want := range map[string][]string{
		`got [b'data: {"a"', b":'b'",b'}']`: {`data: {"a"`, `:'b'`, `}`},
		`got b'data: {}', next=b'other'`:    {`data: {}`},
		`got b'data: {}' b'other'`:          {`data: {}`},
		`'app' says {"a":'1'}`:              nil,
	} {
		quoted := log.Quoted{Contexts: new(log.Contexts)}
		var got []string
		for _, piece := range quoted.Match([]byte(line), chunk.FirstObject([]byte(line)), log.Context{}) {
			got = append(got, string(piece.Text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, not %q", line, got, want)
		}
	}
}

func TestOnlyAWholeObjectBeforeAnotherIsTheLoggers(t *testing.T) {
	const payload = `{"type":"message_stop"}`
	for line, want := range map[string]string{
		`{"a":1} {"b":2} got ` + payload:   payload,
		`x="{\"a\":1}" got ` + payload:     payload,
		`{"a":1} data: [DONE]`:             ``,
		`{"a":1} data:[DONE]`:              ``,
		`data: [DONE] {"a":1}`:             ``,
		`got {"a":1}`:                      `{"a":1}`,
		`data: {"a":1} {"b":2}`:            `{"a":1} {"b":2}`,
		`got ` + payload + ` {"a":1}`:      payload + ` {"a":1}`,
		`got {"a":[{{"b":1}]}},` + payload: `{"a":[{{"b":1}]}},` + payload,
	} {
		start := log.SkipOwnObjects([]byte(line), chunk.FirstObject([]byte(line)))
		if line[start:] != want {
			t.Errorf("%s gives %s, not %s", line, line[start:], want)
		}
	}
}

func TestStylesKnowOnlyWhatWasAdded(t *testing.T) {
	var styles log.Styles
	if styles.Any() || styles.Has(log.Style{}) {
		t.Error("the zero value has a style")
	}
	first := log.Style{Words: "llm", Slot: "msg"}
	styles.Add(first)
	styles.Add(log.Style{})
	if !styles.Has(first) || !styles.Has(log.Style{}) || styles.Has(log.Style{Words: "llm"}) {
		t.Errorf("got %+v", styles)
	}
	if !styles.HasSlot("msg") || styles.HasSlot("") {
		t.Errorf("the slots of %+v are wrong", styles)
	}
}
