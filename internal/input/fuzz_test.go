package input_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
	"github.com/ssescope/ssescope/validate"
)

// FuzzEnvelopes holds that no input crashes the reader, and that reads and the fast path change nothing.
func FuzzEnvelopes(f *testing.F) {
	for _, form := range forms {
		f.Add(form(streamtest.Chat("c", "a", "b", "é")), uint8(7))
	}
	f.Add(streamtest.Sample(f, "slow-capture")[:900], uint8(1))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		fast := readtest.AtOnce(input)
		slow := readtest.Slowly(input, int(size)+1)
		if fast != slow {
			t.Fatalf("at once:\n%s\nin pieces:\n%s", fast, slow)
		}
	})
}

// FuzzDecoders holds that every stream can be checked, and written back as JSON.
func FuzzDecoders(f *testing.F) {
	for _, rule := range validate.Rules() {
		example := examples.Of(rule).Bytes()
		f.Add(string(example.Failing), example.Request)
	}
	checker, _ := validate.New(validate.Options{})
	f.Fuzz(func(t *testing.T, input string, request []byte) {
		streams, _ := inspect.ReadAll(strings.NewReader(input), inspect.Options{Request: request})
		for _, s := range streams {
			found := checker.Check(s)
			if !s.Complete && len(found) == 0 {
				t.Errorf("the stream is incomplete, and no finding says why")
			}
			if dialect.Named(s.Dialect) == nil {
				continue
			}
			written := []payload.JSON{dialect.Completion(s)}
			for _, c := range s.Choices {
				written = append(written, dialect.Message(s, c))
			}
			for _, text := range written {
				_, syntax := payload.Parse(text)
				if text != nil && syntax != nil && !syntax.Limit {
					t.Errorf("%s: %v", text, syntax)
				}
			}
		}
	})
}

// whatwg is the standard's algorithm, written out plainly.
func whatwg(input string) (events []string) {
	var data, name, id string
	input = strings.TrimPrefix(input, "\ufeff")
	input = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(input)
	lines := strings.Split(input, "\n")
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data != "" {
				events = append(events, name+"|"+id+"|"+strings.TrimSuffix(data, "\n"))
			}
			data = ""
			name = ""
		case field == "data":
			data += value + "\n"
		case field == "event":
			name = value
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events
}

// FuzzFramer holds the strict framer against the standard.
func FuzzFramer(f *testing.F) {
	seeds := []string{
		"data\n\ndata\ndata\n\ndata:",
		"\ufeffdata:1\r\r\ufeffdata:2\r\n\r\n",
		"id: 1\n\nevent: a\ndata:  x\n:c\nid\x00\n\n",
		"event: a\n\ndata: {}\ndata: {}\nevent: b\nid: 2\n\n",
		"Data: 1\n data: 2\n \ndata:3\n\n",
	}
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		if strings.HasPrefix(input, "\x1f\x8b") || strings.HasPrefix(input, "\x28\xb5") {
			t.Skip("compressed")
		}
		var got []string
		collect := func(_ *stream.Stream, e *stream.Event) {
			if e.HasPayload() {
				got = append(got, e.Name+"|"+e.LastID+"|"+string(e.Data))
			}
		}
		pieces := readtest.InReads(input, int(size)+1)
		options := inspect.Options{Dialect: stream.SSE, Handling: inspect.Wire}
		// An input with no events is an error to the reader, and an empty list to the standard.
		_ = inspect.Read(pieces, options, stream.Observer{Event: collect})
		want := whatwg(input)
		if strings.Join(got, "\r") != strings.Join(want, "\r") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
