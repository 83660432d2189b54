package streamtest

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Log describes a synthetic log of healthy streams. The same description gives the same bytes.
type Log struct {
	Bytes     int
	Open      int  // streams at a time
	OneStream bool // otherwise each has 20 to 800 chunks
	Anthropic bool // otherwise chat, in OpenAI's shape and Qwen's by turns
	Prefix    bool // a timestamp before every line
}

var vocabulary = []string{
	" the", " of", " and", " to", " a", " stream", " client", " server", " request", " response", " because",
	" example", " weather", " Zürich", " 42", "ing", "ed", ",", ".", ":", "上海", "天气", "的", "我们", "。",
	"\n", ".\n\n", ` "`, " 😀",
}

// An openStream is a stream that has begun, or is zero.
type openStream struct {
	serial     int
	chunksLeft int
}

// Write writes the log.
func (l Log) Write(w io.Writer) error {
	out := &logWriter{
		Log:    l,
		buffer: bufio.NewWriter(w),
		random: rand.New(rand.NewPCG(1, 1)),
		clock:  logStart(),
	}
	streams := make([]openStream, max(1, l.Open))
	begun := 0
	for out.written < l.Bytes {
		s := &streams[out.random.IntN(len(streams))]
		if s.serial == 0 {
			begun++
			*s = openStream{serial: begun, chunksLeft: 20 + out.random.IntN(780)}
			out.opening(s.serial)
		}
		out.text(s.serial)
		s.chunksLeft--
		if s.chunksLeft == 0 && !l.OneStream {
			out.closing(s.serial)
			*s = openStream{}
		}
	}
	for _, s := range streams {
		if s.serial > 0 {
			out.closing(s.serial)
		}
	}
	return out.buffer.Flush()
}

func logStart() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) }

type logWriter struct {
	Log
	buffer  *bufio.Writer // keeps its first error for Flush
	written int
	random  *rand.Rand
	clock   time.Time
}

func (w *logWriter) emit(event string) {
	for line := range strings.Lines(event) {
		if w.Prefix {
			w.clock = w.clock.Add(time.Millisecond)
			line = w.clock.Format("2006-01-02T15:04:05.000000Z ") + line
		}
		w.buffer.WriteString(line)
		w.written += len(line)
	}
}

// anthropicEvent writes an event with the random spaces that Anthropic puts before the closing brace.
func (w *logWriter) anthropicEvent(kind, members string) {
	padding := strings.Repeat(" ", w.random.IntN(16))
	w.emit(fmt.Sprintf("event: %s\ndata: {\"type\":%q%s%s}\n\n", kind, kind, members, padding))
}

const (
	qwenChunk = `data: {"choices":[%s],"object":"chat.completion.chunk","usage":%s,"created":1780000000,` +
		`"system_fingerprint":null,"model":"qwen-plus","id":"chatcmpl-%036d"}` + "\n\n"
	openAIChunk = `data: {"id":"chatcmpl-%029d","object":"chat.completion.chunk","created":1780000000,` +
		`"model":"gpt-4o-mini-2024-07-18","service_tier":"default","system_fingerprint":"fp_0123456789",` +
		`"choices":[%s],"usage":%s,"obfuscation":"%s"}` + "\n\n"
	anthropicMessage = `,"message":{"id":"msg_%024d","type":"message","role":"assistant","model":"claude",` +
		`"content":[],"stop_reason":null,"usage":{"input_tokens":9,"output_tokens":1}}`
)

func (w *logWriter) chatEvent(serial int, choices, usage string) {
	if serial%2 == 0 {
		w.emit(fmt.Sprintf(qwenChunk, choices, usage, serial))
		return
	}
	length := w.random.IntN(16)
	padding := fmt.Sprintf("%016x", w.random.Uint64())[:length]
	w.emit(fmt.Sprintf(openAIChunk, serial, choices, usage, padding))
}

func choice(delta, finish string) string {
	return `{"index":0,"delta":{` + delta + `},"logprobs":null,"finish_reason":` + finish + `}`
}

func (w *logWriter) opening(serial int) {
	if !w.Anthropic {
		w.chatEvent(serial, choice(`"role":"assistant","content":""`, "null"), "null")
		return
	}
	w.anthropicEvent("message_start", fmt.Sprintf(anthropicMessage, serial))
	w.anthropicEvent("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
}

func (w *logWriter) token() string { return vocabulary[w.random.IntN(len(vocabulary))] }

func (w *logWriter) text(serial int) {
	text := w.token()
	if !w.Anthropic {
		w.chatEvent(serial, choice(`"content":`+string(payload.Quote(text)), "null"), "null")
		return
	}
	for range w.random.IntN(8) { // Anthropic sends several tokens at a time.
		text += w.token()
	}
	delta := `{"type":"text_delta","text":` + string(payload.Quote(text)) + `}`
	w.anthropicEvent("content_block_delta", `,"index":0,"delta":`+delta)
}

func (w *logWriter) closing(serial int) {
	if !w.Anthropic {
		w.chatEvent(serial, choice("", `"stop"`), "null")
		w.chatEvent(serial, "", `{"prompt_tokens":9,"completion_tokens":400,"total_tokens":409}`)
		w.emit(Done)
		return
	}
	w.anthropicEvent("content_block_stop", `,"index":0`)
	w.anthropicEvent("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":400}`)
	w.anthropicEvent("message_stop", "")
}
