// Package readtest reads streams for the tests of the dialects. It is apart from streamtest, which the packages
// below inspect use in their own tests.
package readtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// A Failer is a test or a property.
type Failer interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// Events frames payloads as SSE.
func Events(payloads ...string) string {
	return "data: " + strings.Join(payloads, "\n\ndata: ") + "\n\n"
}

// Tagged frames events that are each written as the value of a tag, and perhaps a space and other fields.
func Tagged(tag string, events ...string) string {
	var body strings.Builder
	for _, event := range events {
		value, fields, hasFields := strings.Cut(event, " ")
		switch {
		case event == "[DONE]":
			body.WriteString(streamtest.Done)
		case hasFields:
			fmt.Fprintf(&body, "data: {%q:%q,%s}\n\n", tag, value, fields)
		default:
			fmt.Fprintf(&body, "data: {%q:%q}\n\n", tag, value)
		}
	}
	return body.String()
}

// All reads the streams of an input.
func All(t Failer, input string) []*stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return streams
}

// One reads an input that must hold one stream.
func One(t Failer, input string) *stream.Stream {
	t.Helper()
	streams := All(t, input)
	if len(streams) != 1 {
		t.Fatalf("there are %d streams in\n%s", len(streams), input)
	}
	return streams[0]
}

// Streams holds, by name, an input and what [streamtest.Said] and [streamtest.Faults] must give for it.
type Streams map[string][3]string

// Check reads each input.
func (tests Streams) Check(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		s := One(t, test[0])
		said := streamtest.Said(s)
		faults := streamtest.Faults(s)
		if said != test[1] || faults != test[2] {
			t.Errorf("%s: got %s; %s\nwant %s; %s", name, said, faults, test[1], test[2])
		}
	}
}

// Messages holds, by name, an input and the message that it must give to send back.
type Messages map[string][2]string

// Check reads each input.
func (tests Messages) Check(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		s := One(t, test[0])
		if got := string(inspect.Message(s, s.Choices[0])); got != test[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test[1])
		}
	}
}

// Completions holds, by name, an input, a path in the non-streaming response that it is rebuilt to, and the JSON there.
type Completions map[string][3]string

// Check reads each input.
func (tests Completions) Check(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		steps, err := payload.ParsePath(test[1])
		if err != nil {
			t.Fatal(err)
		}
		got := payload.JSON(inspect.Completion(One(t, test[0]))).Value().Follow(steps).Raw()
		if string(got) != test[2] {
			t.Errorf("%s: %s is %s, want %s", name, test[1], got, test[2])
		}
	}
}

// Findings holds, by name, an input, a rule's id, and the severity and message of its finding, or "" for none.
type Findings map[string][3]string

// Check reads each input.
func (tests Findings) Check(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		got := ""
		for _, f := range One(t, test[0]).Findings {
			if f.Rule.ID == test[1] {
				got = f.Severity.String() + ": " + f.Message
			}
		}
		if got != test[2] {
			t.Errorf("%s: %s\n got %s\nwant %s", name, test[1], got, test[2])
		}
	}
}

// Outlines holds, by name, an input and the status, the parts in order and the rules of each of its streams.
type Outlines map[string][2]string

// Check reads each input.
func (tests Outlines) Check(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		var outlines []string
		for _, s := range All(t, test[0]) {
			outlines = append(outlines, outline(s))
		}
		if got := strings.Join(outlines, "; "); got != test[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test[1])
		}
	}
}

func outline(s *stream.Stream) string {
	words := []string{string(s.Status)}
	for _, p := range s.Choices[0].Parts {
		if p.Kind == stream.PartStep || p.Kind == stream.PartOther {
			words = append(words, "<"+p.Type+">")
		} else {
			words = append(words, fmt.Sprintf("%s:%s%s", p.Kind, p.Name, p.Text))
		}
	}
	for _, f := range s.Findings {
		words = append(words, "["+f.Rule.ID+"]")
	}
	return strings.Join(words, " ")
}
