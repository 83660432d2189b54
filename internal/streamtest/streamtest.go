// Package streamtest writes streams for tests and benchmarks.
package streamtest

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/samples"
)

// Main runs a package's tests. Properties take their seed from SSESCOPE_SEED, and have a fixed one without it.
func Main(m *testing.M) {
	seed := cmp.Or(os.Getenv("SSESCOPE_SEED"), "1")
	err := flag.Set("rapid.seed", seed)
	if err != nil {
		log.Fatalf("SSESCOPE_SEED must be a whole number from 1 up, not %q", seed)
	}
	flag.Set("rapid.nofailfile", "true")
	flag.Set("rapid.shrinktime", "3s")
	os.Exit(m.Run())
}

// Sample returns an embedded sample.
func Sample(t testing.TB, name string) string {
	t.Helper()
	data, err := samples.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Done is the terminator, as an event.
const Done = "data: [DONE]\n\n"

// Chunk returns a chat event with the members of a delta, and a finish reason unless that is "".
func Chunk(id, delta, finish string) string {
	const event = `data: {"id":%q,"object":"chat.completion.chunk","model":"m",` +
		`"choices":[{"index":0,"delta":{%s},"finish_reason":%s}],"created":1}` + "\n\n"
	return fmt.Sprintf(event, id, delta, payload.QuoteOrNull(finish))
}

// Role returns the event that opens a chat stream.
func Role(id string) string { return Chunk(id, `"role":"assistant"`, "") }

// Text returns a chat event with content.
func Text(id, text string) string { return Chunk(id, `"content":`+string(payload.Quote(text)), "") }

// Stop returns the events that end a chat stream.
func Stop(id string) string { return Chunk(id, "", "stop") + Done }

// Chat returns a whole chat stream with the given pieces of content.
func Chat(id string, pieces ...string) string {
	var events strings.Builder
	for _, piece := range pieces {
		events.WriteString(Text(id, piece))
	}
	return Role(id) + events.String() + Stop(id)
}

// A Message is what a model says.
type Message struct {
	Reasoning, Content string
	Arguments          []string // of each call
}

// words are chosen to be mistaken for framing, wrappers or resent text.
var words = []string{
	"a", "ha", " the", "0", "1", "上海", "😀", "é", "\n", "\n\n", `"`, `\`, "'", "{", "}", "data: ", "data: [DONE]",
	`data: {"choices":[]}`, "```", "\t", "event: error", "HTTP/1.1 200 OK", "2026-01-02 03:04:05.678 INFO ", "b'",
	"curl: (18) ", "\r", "R(id=2)", "{'a': ", " x=[", " request_id=7", "Error code: 400", "curl -d ", "...", "“", "&quot;",
}

// AnyMessage draws a message.
func AnyMessage(t *rapid.T) Message {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 12).Draw(t, "words"), "")
	})
	m := Message{Reasoning: text.Draw(t, "reasoning"), Content: text.Draw(t, "content")}
	for _, value := range rapid.SliceOfN(text, 0, 3).Draw(t, "arguments") {
		m.Arguments = append(m.Arguments, `{"v":`+string(payload.Quote(value))+`}`)
	}
	return m
}

// Pieces draws a way to cut text between characters.
func Pieces(t *rapid.T, text string) (pieces []string) {
	for rest := []rune(text); len(rest) > 0; {
		n := rapid.IntRange(1, min(len(rest), 9)).Draw(t, "piece")
		pieces = append(pieces, string(rest[:n]))
		rest = rest[n:]
	}
	return pieces
}

// Stream draws a legal chat stream that carries the message.
func (m Message) Stream(t *rapid.T, id string) string {
	const opening = `"tool_calls":[{"index":%d,"id":"call_%[1]d","type":"function",` +
		`"function":{"name":"f%[1]d","arguments":""}}]`
	const fragment = `"tool_calls":[{"index":%d,"id":"","function":{"arguments":%s}}]`
	events := Role(id)
	finish := "stop"
	for _, piece := range Pieces(t, m.Reasoning) {
		events += Chunk(id, `"reasoning_content":`+string(payload.Quote(piece)), "")
	}
	for _, piece := range Pieces(t, m.Content) {
		events += Text(id, piece)
	}
	for i, arguments := range m.Arguments {
		finish = "tool_calls"
		events += Chunk(id, fmt.Sprintf(opening, i), "")
		for _, piece := range Pieces(t, arguments) {
			events += Chunk(id, fmt.Sprintf(fragment, i, payload.Quote(piece)), "")
		}
	}
	return events + Chunk(id, "", finish) + Done
}
