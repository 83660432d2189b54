package assemble_test

import (
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// feed gives a builder payloads as the router does, and counts those that it took without a parse.
func feed(payloads ...string) (s *stream.Stream, unparsed int) {
	b := assemble.New(&stream.Stream{Exchange: new(stream.Exchange)}, assemble.Settings{})
	b.Adopt(dialect.Of(payload.JSON(payloads[0]).Value()))
	for i, data := range payloads {
		event := stream.Event{Position: stream.Position{Line: i + 1, Column: 7}, Data: []byte(data)}
		event.Name = payload.JSON(data).Value().Get("type").Str()
		if b.Repeat(&event) {
			unparsed++
			continue
		}
		event.JSON = payload.JSON(data).Value()
		b.Add(&frame.Frame{Event: event})
	}
	return b.Close(0), unparsed
}

func TestARunOfLikeChunksIsNotParsed(t *testing.T) {
	shapes := map[string]struct{ before, after string }{
		"chat":      {`{"id":"c","choices":[{"index":0,"delta":{"content":"`, `"}}]}`},
		"anthropic": {`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"`, `"}}`},
	}
	for name, shape := range shapes {
		var payloads []string
		for _, letter := range "abcdefgh" {
			payloads = append(payloads, shape.before+string(letter)+shape.after)
		}
		if name == "anthropic" {
			payloads = append([]string{`{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`}, payloads...)
		}
		s, unparsed := feed(payloads...)
		if text := s.Choices[0].Content.String(); text != "abcdefgh" || unparsed != 6 {
			t.Errorf("%s: got %q with %d chunks unparsed, want all but the first two", name, text, unparsed)
		}
	}
}
