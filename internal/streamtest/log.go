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

var vocabulary = strings.Split(" the| of| and| to| a| stream| client| server| request| response| because| example| weather| Zürich| 42|ing|ed|,|.|:|上海|天气|的|我们|。|\n|.\n\n| \"| 😀", "|")

// Write writes the log.
func (l Log) Write(w io.Writer) error {
	out, random := bufio.NewWriter(w), rand.New(rand.NewPCG(1, 1))
	type open struct{ serial, left int }
	streams, serial, written := make([]open, max(1, l.Open)), 0, 0
	clock := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	emit := func(events string) {
		for line := range strings.Lines(events) {
			if clock = clock.Add(time.Millisecond); l.Prefix {
				line = clock.Format("2006-01-02T15:04:05.000000Z ") + line
			}
			n, _ := out.WriteString(line)
			written += n
		}
	}
	for written < l.Bytes {
		s := &streams[random.IntN(len(streams))]
		if s.serial == 0 {
			serial++
			*s = open{serial, 20 + random.IntN(780)}
			emit(l.opening(s.serial, random))
		}
		emit(l.text(s.serial, random))
		if s.left--; s.left == 0 && !l.OneStream {
			emit(l.closing(s.serial, random))
			*s = open{}
		}
	}
	for _, s := range streams {
		if s.serial > 0 {
			emit(l.closing(s.serial, random))
		}
	}
	return out.Flush()
}

func padded(kind, members string, random *rand.Rand) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s%*s}\n\n", kind, members, random.IntN(16), "")
}

func chatEvent(serial int, choices, usage string, random *rand.Rand) string {
	if serial%2 == 0 {
		return fmt.Sprintf(`data: {"choices":[%s],"object":"chat.completion.chunk","usage":%s,"created":1780000000,"system_fingerprint":null,"model":"qwen-plus","id":"chatcmpl-%036d"}`+"\n\n",
			choices, usage, serial)
	}
	return fmt.Sprintf(`data: {"id":"chatcmpl-%029d","object":"chat.completion.chunk","created":1780000000,"model":"gpt-4o-mini-2024-07-18","service_tier":"default","system_fingerprint":"fp_0123456789","choices":[%s],"usage":%s,"obfuscation":"%.*s"}`+"\n\n",
		serial, choices, usage, random.IntN(16), fmt.Sprintf("%016x", random.Uint64()))
}

func choice(delta, finish string) string {
	return `{"index":0,"delta":{` + delta + `},"logprobs":null,"finish_reason":` + finish + `}`
}

func (l Log) opening(serial int, random *rand.Rand) string {
	if l.Anthropic {
		return padded("message_start", fmt.Sprintf(`,"message":{"id":"msg_%024d","type":"message","role":"assistant","model":"claude","content":[],"stop_reason":null,"usage":{"input_tokens":9,"output_tokens":1}}`, serial), random) +
			padded("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`, random)
	}
	return chatEvent(serial, choice(`"role":"assistant","content":""`, "null"), "null", random)
}

func (l Log) text(serial int, random *rand.Rand) string {
	text := vocabulary[random.IntN(len(vocabulary))]
	if !l.Anthropic {
		return chatEvent(serial, choice(`"content":`+string(payload.Quote(text)), "null"), "null", random)
	}
	for range random.IntN(8) { // Anthropic sends several tokens at a time
		text += vocabulary[random.IntN(len(vocabulary))]
	}
	return padded("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":`+string(payload.Quote(text))+`}`, random)
}

func (l Log) closing(serial int, random *rand.Rand) string {
	if l.Anthropic {
		return padded("content_block_stop", `,"index":0`, random) +
			padded("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":400}`, random) + padded("message_stop", "", random)
	}
	return chatEvent(serial, choice("", `"stop"`), "null", random) +
		chatEvent(serial, "", `{"prompt_tokens":9,"completion_tokens":400,"total_tokens":409}`, random) + Done
}
