package route_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

func read(t rapid.TB, input string) []*stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return streams
}

func readOne(t rapid.TB, input string) *stream.Stream {
	t.Helper()
	streams := read(t, input)
	if len(streams) != 1 {
		t.Fatalf("got %v, want one stream", streams)
	}
	return streams[0]
}

const (
	head = "HTTP/1.1 200 OK\ncontent-type: text/event-stream\n\n"
	key  = "sk-proj-a1B2c3D4e5F6g7H8i9J0k1L2"
)

func event(data string) string { return "data: " + data + "\n\n" }

// logged puts a prefix before each line of a stream.
func logged(prefix, sse string) string {
	var log strings.Builder
	for line := range strings.Lines(sse) {
		log.WriteString(prefix + " " + line)
	}
	return log.String()
}

// bare returns the payloads of a chat stream as JSON lines.
func bare(sse string) string {
	return strings.NewReplacer(streamtest.Done, "", "data: ", "", "\n\n", "\n").Replace(sse)
}

func TestWhichEventsMakeAStream(t *testing.T) {
	role := streamtest.Role
	text := streamtest.Text
	stop := streamtest.Stop
	whole := streamtest.Chat
	withRole := func(id, text string) string {
		return streamtest.Chunk(id, `"role":"assistant","content":`+strconv.Quote(text), "")
	}
	finish := func(id string) string { return streamtest.Chunk(id, "", "stop") }
	second := func(chunks string) string { return strings.ReplaceAll(chunks, `"index":0`, `"index":1`) }
	inLog := func(sse string) string { return logged("INFO", sse) }
	const done = streamtest.Done

	anthropic := strings.SplitAfter(streamtest.Sample(t, "anthropic-tool-calls"), "\n\n")
	var overlapping, keyed string
	for _, each := range anthropic[:len(anthropic)-1] {
		other := strings.ReplaceAll(each, "msg_01", "msg_02")
		overlapping += inLog(each + other)
		keyed += logged("INFO [req-1]", each) + logged("INFO [req-2]", other)
	}
	ollama := streamtest.Sample(t, "ollama-text")
	gemini := streamtest.Sample(t, "gemini-tool-calls")
	saidByClaude := streamtest.Said(readOne(t, strings.Join(anthropic, "")))
	saidByLlama := streamtest.Said(readOne(t, ollama))
	saidByGemini := streamtest.Said(readOne(t, gemini))

	check := func(name, input string, want ...string) {
		t.Helper()
		var got []string
		for _, s := range read(t, input) {
			got = append(got, strings.TrimSpace(streamtest.Said(s)+" "+streamtest.Faults(s)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}

	check("back to back", whole("a", "1")+whole("b", "2"),
		`text "1", stop`, `text "2", stop`)
	check("the same id twice", whole("a", "1")+whole("a", "2"),
		`text "1", stop`, `text "2", stop`)
	check("no ids", whole("", "1")+whole("", "2")+ollama+ollama,
		`text "1", stop`, `text "2", stop`, saidByLlama, saidByLlama)
	check("a cut one, then the next", role("a")+text("a", "High water")+whole("b", "Low water at six"),
		`text "High water", incomplete stream-cut@3`, `text "Low water at six", stop`)
	check("a retry", role("a")+text("a", "High water")+whole("b", "High water at six"),
		`text "High water", incomplete stream-cut@3`, `text "High water at six", stop stream-restarted@5`)
	check("the same short answer twice", role("a")+text("a", "High water")+whole("b", "High water"),
		`text "High water", incomplete stream-cut@3`, `text "High water", stop`)

	check("an id on every chunk", role("a")+text("b", "1")+text("c", "2")+stop("d"),
		`text "12", stop id-changed@3`)
	check("and a role on every chunk", withRole("a", "1")+withRole("b", "2")+withRole("c", "3")+stop("d"),
		`text "123", stop id-changed@3`)
	check("an opening with its own id", role("a")+withRole("b", "1")+withRole("b", "2")+stop("b"),
		`text "12", stop id-changed@3`)
	check("an id for each choice",
		role("a")+second(role("b"))+text("a", "1")+second(text("b", "2"))+finish("a")+second(stop("b")),
		`text "1", stop, text "2", stop id-changed@3`)
	check("no id, and a role on every chunk", role("")+withRole("", "1")+withRole("", "")+withRole("", "2")+stop(""),
		`text "12", stop`)
	check("a role after the finish",
		bare(withRole("a", "1")+withRole("a", "2")+finish("a")+role("a")),
		`text "12", stop`)
	check("an opening with usage",
		whole("a", "1")+
			event(`{"id":"b","choices":[{"index":0,"delta":{"role":"assistant"}}],"usage":{"completion_tokens":1}}`)+
			stop("b"),
		`text "1", stop`, "stop, null+1=null")

	check("one response is one", head+role("a")+text("a", "1")+role("b")+text("b", "2")+stop("b"),
		`text "2", stop stream-restarted@8`)
	check("two responses are two", head+role("a")+head+whole("a", "2"),
		"incomplete stream-cut@4", `text "2", stop`)
	check("an error after the end", whole("a", "1")+event(`{"error":{"message":"no"}}`),
		`text "1", stop, incomplete stream-error@9`)
	check("a terminator first", done+withRole("a", "1")+withRole("a", "2")+stop("a")+whole("b", "3"),
		`text "12", stop data-after-end@3, terminator-repeated@9`, `text "3", stop`)

	check("a log that starts midway", inLog(text("a", "1")+text("b", "2")+text("a", "3")+stop("b")+stop("a")),
		`text "2", stop, incomplete capture-starts-late@3`, `text "13", stop, incomplete capture-starts-late@1`)
	check("a terminator whose stream finished before the log",
		inLog(text("a", "1")+text("b", "2")+text("a", "3")+done+text("b", "4")+stop("b")+stop("a")),
		`text "24", stop, incomplete capture-starts-late@3`, `text "13", stop, incomplete capture-starts-late@1`)
	check("an error with no id among concurrent streams",
		inLog(role("a")+role("b")+text("a", "1")+event(`{"error":{"message":"no"}}`)+stop("a")),
		"incomplete capture-ends-early@3", "incomplete stream-error@7", `text "1", stop`)
	check("an id that later streams share",
		inLog(role("a")+withRole("b", "1")+stop("b")+role("c")+text("d", "2")+stop("stub")+role("e")+stop("stub")),
		`text "1", stop id-changed@3`, `text "2", stop id-changed@11`, `stop id-changed@19`)
	check("a log that starts with a terminator", inLog(done+whole("a", "1")),
		`text "1", stop`)
	check("a terminator that was lost",
		inLog(role("a")+finish("a")+event(`{"id":"a","choices":[],"usage":{"total_tokens":1}}`)+whole("b", "2")),
		"stop, null+null=1, incomplete capture-ends-early@5", `text "2", stop`)

	check("a dialect that returns", gemini+whole("a", "1")+strings.ReplaceAll(gemini, "k3T", "new"),
		saidByGemini, `text "1", stop`, saidByGemini)
	check("two dialects", role("a")+strings.Join(anthropic, "")+text("a", "1")+stop("a"),
		saidByClaude, `text "1", stop`)
	check("told apart by request", keyed,
		saidByClaude, saidByClaude)
	check("not told apart", overlapping,
		"incomplete capture-ambiguous@5", "incomplete capture-ambiguous@2")
}

func TestARequestThatIsPassedInLosesItsKey(t *testing.T) {
	options := inspect.Options{Request: []byte(`{"api_key":"` + key + `","messages":[]}`)}
	input := head + streamtest.Chat("a", "1") + streamtest.Chat("b", key)
	streams, err := inspect.ReadAll(strings.NewReader(input), options)
	if err != nil || len(streams) != 2 {
		t.Fatalf("got %v, %v", streams, err)
	}
	for _, s := range streams {
		if body := string(s.Exchange.RequestBody); body == "" || strings.Contains(body+streamtest.Said(s), key) {
			t.Errorf("stream %d has the request %s, and says %s", s.Number, body, streamtest.Said(s))
		}
	}
}

// Memory follows the open streams only if the others are reported before the input ends.
func TestStreamsAreReportedWhileReading(t *testing.T) {
	const count = limit.OpenStreams + 1000
	chat := func(id string) string { return streamtest.Chat(id, "a") }
	for name, one := range map[string]func(id string) string{
		"never ended":   func(id string) string { return streamtest.Role(id) + streamtest.Text(id, "a") },
		"no terminator": func(id string) string { return bare(chat(id)) },
		"by request id": func(id string) string { return logged("rid="+id, chat(id)) },
	} {
		var log strings.Builder
		for i := range count {
			log.WriteString(one(fmt.Sprint("c", i)))
		}
		input := strings.NewReader(log.String())
		var all, early int
		onStream := func(*stream.Stream) {
			all++
			if input.Len() > 0 {
				early++
			}
		}
		err := inspect.Read(struct{ io.Reader }{input}, inspect.Options{}, stream.Observer{Stream: onStream})
		if err != nil || all != count || early < 500 {
			t.Errorf("%s: %d of %d streams, %d of them early; %v", name, all, count, early, err)
		}
	}
}

func TestInterleavedStreamsAreKeptApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]string{}
		var queues [][]string
		for i := range rapid.IntRange(2, 4).Draw(t, "streams") {
			id := fmt.Sprint("c", i)
			sse := streamtest.AnyMessage(t).Stream(t, id)
			want[id] = streamtest.Said(readOne(t, sse))
			queues = append(queues, strings.SplitAfter(strings.TrimSpace(sse), "\n\n"))
		}
		var log strings.Builder
		for len(queues) > 0 {
			i := rapid.IntRange(0, len(queues)-1).Draw(t, "turn")
			log.WriteString("DEBUG " + queues[i][0] + "\n")
			queues[i] = queues[i][1:]
			if len(queues[i]) == 0 {
				queues = slices.Delete(queues, i, i+1)
			}
		}
		got := map[string]string{}
		for _, s := range read(t, log.String()) {
			got[s.ID] += streamtest.Said(s) + streamtest.Faults(s)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	})
}
