package bedrock_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/bedrock"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func prelude(total, headers int) []byte {
	data := binary.BigEndian.AppendUint32(nil, uint32(total))
	data = binary.BigEndian.AppendUint32(data, uint32(headers))
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// frameOf writes a frame without AWS's library. The headers are names and values in turn.
func frameOf(body string, headers ...string) string {
	const stringType = 7
	var head []byte
	for i := 0; i < len(headers); i += 2 {
		name, value := headers[i], headers[i+1]
		head = append(append(head, byte(len(name))), name...)
		head = append(binary.BigEndian.AppendUint16(append(head, stringType), uint16(len(value))), value...)
	}
	data := append(append(prelude(16+len(head)+len(body), len(head)), head...), body...)
	return string(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func event(name, body string) string {
	return frameOf(body, ":event-type", name, ":message-type", "event")
}

func delta(index int, content string) string {
	return event("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s,"p":"abc"}`, index, content))
}

func text(piece string) string { return delta(0, `{"text":`+string(payload.Quote(piece))+"}") }

func blockStart(index int, start string) string {
	return event("contentBlockStart", fmt.Sprintf(`{"contentBlockIndex":%d,"start":%s}`, index, start))
}

func blockStop(index int) string {
	return event("contentBlockStop", fmt.Sprintf(`{"contentBlockIndex":%d}`, index))
}

func start() string { return event("messageStart", `{"role":"assistant"}`) }

func end(reason string) string {
	return event("messageStop", `{"stopReason":"`+reason+`"}`) +
		event("metadata", `{"usage":{"inputTokens":5,"outputTokens":2,"totalTokens":7}}`)
}

func modelChunk(inner string) string {
	return event("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(inner))+`"}`)
}

func throttled() string {
	return frameOf(`{"message":"Slow down"}`, ":exception-type", "throttlingException", ":message-type", "exception")
}

type failer interface{ Fatalf(string, ...any) }

func readOne(t failer, input io.Reader) *stream.Stream {
	streams, err := inspect.ReadAll(input, inspect.Options{})
	if err != nil || len(streams) != 1 {
		t.Fatalf("there are %d streams; %v", len(streams), err)
	}
	return streams[0]
}

// summary gives a stream's dialect, status and text, and its errors and warnings with their frames.
func summary(s *stream.Stream) string {
	words := []string{string(s.Dialect), string(s.Status)}
	for _, c := range s.Choices {
		words = append(words, fmt.Sprintf("%q", c.Content.String()))
	}
	for _, f := range s.Findings {
		if f.Severity > stream.SeverityNote {
			words = append(words, fmt.Sprintf("%s@%d", f.Rule.ID, f.Line))
		}
	}
	return strings.Join(words, " ")
}

func TestDamageIsAFindingAndTheRestIsKept(t *testing.T) {
	changed := strings.Replace(text("b"), `"b"`, `"x"`, 1)
	anthropicStart := modelChunk(`{"type":"message_start","message":{"id":"m","role":"assistant","usage":{}}}`) +
		modelChunk(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"a"}}`)
	between := func(middle string) string { return start() + text("a") + middle + text("c") + end("end_turn") }
	const head = "HTTP/1.1 200 OK\r\n\r\n"
	const skipped = `bedrock incomplete "ac" bedrock-frame-damaged@3`

	for name, test := range map[string]struct{ input, want string }{
		"no damage":           {between(""), `bedrock complete "ac"`},
		"after curl -i":       {head + between(""), `bedrock complete "ac"`},
		"a changed byte":      {between(changed), skipped},
		"a changed length":    {between("\x00\x00\x07" + text("b")[3:]), skipped},
		"stray bytes":         {between("\r\n"), skipped},
		"no message type":     {between(frameOf("{}")), skipped},
		"no JSON":             {between(event("contentBlockDelta", "{")), skipped},
		"a chunk of nothing":  {between(event("chunk", "{}")), skipped},
		"a huge claim":        {between(string(prelude(1<<31-1, 0))), `bedrock incomplete "ac" limit-exceeded@3`},
		"an unknown event":    {between(event("ping", "{}")), `bedrock complete "ac"`},
		"a cut frame":         {start() + text("a") + text("b")[:40], `bedrock incomplete "a" stream-cut@3`},
		"a cut prelude":       {start() + text("a") + text("b")[:5], `bedrock incomplete "a" stream-cut@3`},
		"an exception":        {start() + text("a") + throttled(), `bedrock failed "a" stream-error@3`},
		"one at once":         {throttled(), `bedrock failed stream-error@1`},
		"one to InvokeModel":  {anthropicStart + throttled(), `anthropic failed "a" stream-error@3`},
		"replay's exception":  {start() + string(bedrock.Dialect.ErrorEvent("no")), `bedrock failed "" stream-error@2`},
		"a second attempt":    {head + between(start()), `bedrock complete "c" stream-restarted@3`},
		"a damaged first one": {"\x00\x00\x07" + between("")[3:], `bedrock incomplete "ac" bedrock-frame-damaged@1`},
		"an error frame": {
			start() + frameOf("", ":message-type", "error", ":error-code", "Gone", ":error-message", "no"),
			`bedrock failed "" stream-error@2`,
		},
	} {
		if got := summary(readOne(t, strings.NewReader(test.input))); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
		if got := summary(readOne(t, iotest.OneByteReader(strings.NewReader(test.input)))); got != test.want {
			t.Errorf("%s, a byte at a time: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAFindingNamesItsFrameAndByte(t *testing.T) {
	before := start() + text("a")
	s := readOne(t, strings.NewReader(before+strings.Replace(text("b"), `"b"`, `"x"`, 1)+end("end_turn")))
	want := fmt.Sprintf("frame 3, at byte %d, does not match its checksum", len(before))
	if got := s.Findings[0].Message; got != want {
		t.Errorf("got %q", got)
	}
}

func TestABodyThatWasTakenForTextIsNamed(t *testing.T) {
	s := readOne(t, strings.NewReader(string([]rune(start()+text("a")+end("end_turn")))))
	if s.Complete || !strings.Contains(fmt.Sprint(s.Findings), "taken it for text") {
		t.Errorf("got %s: %v", s.Status, s.Findings)
	}
}

func TestAClaimedLengthIsNotAllocated(t *testing.T) {
	const claimed = 60 << 20
	input := start() + string(prelude(claimed, 0)) + "and little else"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := readOne(t, strings.NewReader(input))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > claimed/10 || s.Complete {
		t.Errorf("%d bytes were allocated for a stream that is %s", allocated, s.Status)
	}
}

func TestEveryKindOfBlockIsSentBack(t *testing.T) {
	input := start() +
		delta(0, `{"reasoningContent":{"text":"Hm"}}`) + delta(0, `{"reasoningContent":{"signature":"c2ln"}}`) +
		delta(1, `{"reasoningContent":{"redactedContent":"c2VjcmV0"}}`) +
		blockStart(2, `{"toolUse":{"toolUseId":"s","name":"search","type":"server_tool_use"}}`) +
		delta(2, `{"toolUse":{"input":"{\"q\":"}}`) + delta(2, `{"toolUse":{"input":"1}"}}`) +
		blockStart(3, `{"toolResult":{"toolUseId":"s","type":"search_result"}}`) +
		delta(3, `{"toolResult":[{"text":"6"}]}`) +
		delta(4, `{"citation":{"title":"Tides"}}`) + delta(4, `{"text":"Six"}`) +
		blockStart(5, `{"image":{"format":"png"}}`) + delta(5, `{"image":{"source":{"bytes":"aW1n"}}}`) +
		blockStart(6, `{"toolUse":{"toolUseId":"t","name":"now"}}`) +
		delta(6, `{"toolUse":{"input":""}}`) + blockStop(6) +
		end("tool_use")
	const want = `{"role":"assistant","content":[
		{"reasoningContent":{"reasoningText":{"text":"Hm","signature":"c2ln"}}},
		{"reasoningContent":{"redactedContent":"c2VjcmV0"}},
		{"toolUse":{"toolUseId":"s","name":"search","type":"server_tool_use","input":{"q":1}}},
		{"toolResult":{"toolUseId":"s","type":"search_result","content":[{"text":"6"}]}},
		{"citationsContent":{"content":[{"text":"Six"}],"citations":[{"title":"Tides"}]}},
		{"image":{"format":"png","source":{"bytes":"aW1n"}}},
		{"toolUse":{"toolUseId":"t","name":"now","input":{}}}]}`

	streamed := readOne(t, strings.NewReader(input))
	whole := readOne(t, bytes.NewReader(dialect.Completion(streamed)))
	for _, s := range []*stream.Stream{streamed, whole} {
		if got := dialect.Message(s, s.Choices[0]); !payload.Equal(got, payload.JSON(want)) || !s.Complete {
			t.Errorf("whole is %t: %s, %s", s.NonStreaming, summary(s), got)
		}
	}
}

func TestAnyChunkingAndAnyReadsGiveTheMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := streamtest.AnyMessage(t)
		input := start()
		for _, piece := range streamtest.Pieces(t, want.Reasoning) {
			input += delta(0, `{"reasoningContent":{"text":`+string(payload.Quote(piece))+"}}")
		}
		for _, piece := range streamtest.Pieces(t, want.Content) {
			input += delta(1, `{"text":`+string(payload.Quote(piece))+"}")
		}
		for i, arguments := range want.Arguments {
			input += blockStart(2+i, fmt.Sprintf(`{"toolUse":{"toolUseId":"t%d","name":"f"}}`, i))
			for _, piece := range streamtest.Pieces(t, arguments) {
				input += delta(2+i, `{"toolUse":{"input":`+string(payload.Quote(piece))+"}}")
			}
			input += blockStop(2 + i)
		}
		input += end("end_turn")
		split := rapid.IntRange(0, len(input)).Draw(t, "split")

		s := readOne(t, io.MultiReader(strings.NewReader(input[:split]), strings.NewReader(input[split:])))
		c := s.Choices[0]
		got := streamtest.Message{Reasoning: c.Reasoning.String(), Content: c.Content.String()}
		for _, call := range c.Calls {
			got.Arguments = append(got.Arguments, call.Arguments.String())
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || !s.Complete {
			t.Fatalf("got %q, %s; want %q", got, summary(s), want)
		}
	})
}

func TestARewrittenFrameKeepsItsDamage(t *testing.T) {
	hide := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("secret"), []byte("x")) }
	secret := text("secret")
	for wire, want := range map[string]string{
		secret: `bedrock incomplete "x" stream-cut@2`,
		modelChunk(`{"contentBlockDelta":{"delta":{"text":"secret"}}}`): `bedrock incomplete "x" stream-cut@2`,
		secret[:len(secret)-2]:        `bedrock incomplete "" stream-cut@2`,
		secret[:len(secret)-2] + "??": `bedrock incomplete "" bedrock-frame-damaged@2 stream-cut@2`,
		"?" + secret[1:]:              `bedrock incomplete "" bedrock-frame-damaged@2 stream-cut@2`,
	} {
		rewritten := string(bedrock.Dialect.Binary.Rewrite([]byte(wire), hide, hide))
		got := summary(readOne(t, strings.NewReader(start()+rewritten)))
		if got != want || strings.Contains(rewritten, "secret") {
			t.Errorf("%q gives %s, not %s", rewritten, got, want)
		}
	}
}

func TestPrintedEventsAreReadAndFramedAgain(t *testing.T) {
	const printed = `{"messageStart":{"role":"assistant"}}
{"contentBlockDelta":{"delta":{"text":"a"},"contentBlockIndex":0}}
{"throttlingException":{"message":"Slow down"}}`
	var framed []byte
	for line := range strings.Lines(printed) {
		framed = append(framed, bedrock.Dialect.Binary.Encode([]byte(line))...)
	}
	for _, input := range []string{printed, string(framed), strings.ReplaceAll(printed, `"`, "'")} {
		if got := summary(readOne(t, strings.NewReader(input))); got != `bedrock failed "a" stream-error@3` {
			t.Errorf("%q gives %s", input, got)
		}
	}
}

func TestAModelsARNStaysOneSegmentOfThePath(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:1:inference-profile/m"
	address, _ := bedrock.Dialect.Requests.Address(url.URL{Path: "/gateway/"}, new(payload.Members), arn, true)
	const want = "/gateway/model/arn:aws:bedrock:us-east-1:1:inference-profile%2Fm/converse-stream"
	if got := address.String(); got != want {
		t.Errorf("got %s", got)
	}
	if r := dialect.ReadRequest(address.String(), []byte(`{"messages":[]}`), ""); r.Model != arn || !r.Stream {
		t.Errorf("it reads back as %q, streamed %t", r.Model, r.Stream)
	}
}

func TestAHistoryWithCallsNeedsItsTools(t *testing.T) {
	const history = `"messages":[{"role":"assistant","content":[{"toolUse":{"toolUseId":"t","name":"f","input":{}}}]}]`
	for body, want := range map[string]int{
		"{" + history + "}": 1,
		"{" + history + `,"toolConfig":{"tools":[{"toolSpec":{"name":"f"}}]}}`: 0,
	} {
		if flaws := bedrock.Dialect.Requests.Flaws(dialect.ReadRequest("", []byte(body), "")); len(flaws) != want {
			t.Errorf("%s has the flaws %v", body, flaws)
		}
	}
}

// FuzzFrames holds that the events' bytes are the whole input, however it is damaged or split.
func FuzzFrames(f *testing.F) {
	f.Add(text("a") + end("end_turn"))
	f.Add(text("a")[:30] + throttled())
	f.Add(modelChunk(`{"type":"ping"}`) + "\x00\x00")
	f.Fuzz(func(t *testing.T, rest string) {
		input := start() + rest
		var wire []byte
		keep := stream.Observer{Event: func(_ *stream.Stream, e *stream.Event) { wire = append(wire, e.Wire...) }}
		err := inspect.Read(iotest.HalfReader(strings.NewReader(input)), inspect.Options{Handling: inspect.Wire}, keep)
		if err != nil || string(wire) != input {
			t.Errorf("the events hold %q; %v", wire, err)
		}
	})
}

func TestNovaThroughInvokeModelNeedsNoTotal(t *testing.T) {
	for usage, want := range map[string]bool{`"cacheReadInputTokenCount":900`: true, `"cacheReadInputTokens":900`: false} {
		s := readtest.One(t, event("messageStart", `{"role":"assistant"}`)+event("messageStop", `{"stopReason":"end_turn"}`)+
			event("metadata", `{"usage":{"inputTokens":1,"outputTokens":1,`+usage+`}}`))
		if s.Usage.Cached.Value != 900 || bedrock.Dialect.Usage.OmitsTotal(s) != want {
			t.Errorf("%s: the usage is %+v", usage, s.Usage)
		}
	}
}

func TestACallThatTheTokenLimitCutNeedsNoStop(t *testing.T) {
	endingIn := func(reason string) string {
		return event("messageStart", `{"role":"assistant"}`) +
			event("contentBlockStart", `{"contentBlockIndex":0,"start":{"toolUse":{"toolUseId":"t","name":"f"}}}`) +
			event("messageStop", `{"stopReason":"`+reason+`"}`) + event("metadata", `{}`)
	}
	const rule = "bedrock-call-not-stopped"
	readtest.Findings{
		"at the limit": {endingIn("max_tokens"), rule, ""},
		"otherwise":    {endingIn("tool_use"), rule, "warning: block 0, which is a call, is never stopped"},
	}.Check(t)
}
