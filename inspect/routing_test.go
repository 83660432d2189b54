package inspect_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestWhichEventsMakeAStream(t *testing.T) {
	role := streamtest.Role
	text := streamtest.Text
	stop := streamtest.Stop
	whole := streamtest.Chat
	withRole := func(id, text string) string {
		return streamtest.Chunk(id, `"role":"assistant","content":`+quote(text), "")
	}
	finish := func(id string) string { return streamtest.Chunk(id, "", "stop") }
	second := func(chunks string) string { return strings.ReplaceAll(chunks, `"index":0`, `"index":1`) }
	inLog := logged("INFO %[2]s", plain)
	const done = streamtest.Done

	anthropic := strings.SplitAfter(streamtest.Sample(t, "anthropic-tool-calls"), "\n\n")
	var overlapping, keyed string
	for _, event := range anthropic[:len(anthropic)-1] {
		other := strings.ReplaceAll(event, "msg_01", "msg_02")
		overlapping += inLog(event + other)
		keyed += logged("INFO [req-1] %[2]s", plain)(event) + logged("INFO [req-2] %[2]s", plain)(other)
	}
	ollama := streamtest.Sample(t, "ollama-text")
	gemini := streamtest.Sample(t, "gemini-tool-calls")
	saidByClaude := said(readOne(t, strings.Join(anthropic, "")))
	saidByLlama := said(readOne(t, ollama))
	saidByGemini := said(readOne(t, gemini))

	check := func(name, input string, want ...string) {
		t.Helper()
		var got []string
		for _, s := range read(t, input) {
			got = append(got, strings.TrimSpace(said(s)+" "+faults(s)))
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
		eachPayload(withRole("a", "1")+withRole("a", "2")+finish("a")+role("a"), "\n", plain),
		`text "12", stop`)
	check("an opening with usage",
		whole("a", "1")+
			events(`{"id":"b","choices":[{"index":0,"delta":{"role":"assistant"}}],"usage":{"completion_tokens":1}}`)+
			stop("b"),
		`text "1", stop`, "stop, null+1=null")

	check("one response is one", head+role("a")+text("a", "1")+role("b")+text("b", "2")+stop("b"),
		`text "2", stop stream-restarted@8`)
	check("two responses are two", head+role("a")+head+whole("a", "2"),
		"incomplete stream-cut@4", `text "2", stop`)
	check("an error after the end", whole("a", "1")+events(`{"error":{"message":"no"}}`),
		`text "1", stop, incomplete stream-error@9`)
	check("a terminator first", done+withRole("a", "1")+withRole("a", "2")+stop("a")+whole("b", "3"),
		`text "12", stop data-after-end@3, terminator-repeated@9`, `text "3", stop`)

	check("a log that starts midway", inLog(text("a", "1")+text("b", "2")+text("a", "3")+stop("b")+stop("a")),
		`text "2", stop, incomplete capture-starts-late@3`, `text "13", stop, incomplete capture-starts-late@1`)
	check("an id that later streams share",
		inLog(role("a")+withRole("b", "1")+stop("b")+role("c")+text("d", "2")+stop("stub")+role("e")+stop("stub")),
		`text "1", stop id-changed@3`, `text "2", stop id-changed@11`, `stop id-changed@19`)
	check("a log that starts with a terminator", inLog(done+whole("a", "1")),
		`text "1", stop`)
	check("a terminator that was lost",
		inLog(role("a")+finish("a")+events(`{"id":"a","choices":[],"usage":{"total_tokens":1}}`)+whole("b", "2")),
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
		t.Fatalf("got %s", everything(streams, err))
	}
	for _, s := range streams {
		if body := string(s.Exchange.RequestBody); body == "" || strings.Contains(body+said(s), key) {
			t.Errorf("stream %d has the request %s, and says %s", s.Number, body, said(s))
		}
	}
}

// Memory follows the open streams only if the others are reported before the input ends.
func TestStreamsAreReportedWhileReading(t *testing.T) {
	const count = limit.OpenStreams + 1000
	chat := func(id string) string { return streamtest.Chat(id, "a") }
	for name, one := range map[string]func(id string) string{
		"never ended":   func(id string) string { return streamtest.Role(id) + streamtest.Text(id, "a") },
		"no terminator": func(id string) string { return eachPayload(chat(id), "\n", plain) + "\n" },
		"by request id": func(id string) string { return logged("rid="+id+" %[2]s", plain)(chat(id)) },
	} {
		var log strings.Builder
		for i := range count {
			log.WriteString(one(fmt.Sprint("c", i)))
		}
		input := strings.NewReader(log.String())
		var all, early int
		err := inspect.Read(struct{ io.Reader }{input}, inspect.Options{}, stream.Observer{Stream: func(*stream.Stream) {
			all++
			if input.Len() > 0 {
				early++
			}
		}})
		if err != nil || all != count || early < 500 {
			t.Errorf("%s: %d of %d streams, %d of them early; %v", name, all, count, early, err)
		}
	}
}

func TestReadingGoesOnPastALimit(t *testing.T) {
	const megabyte = 1 << 20
	parts := []io.Reader{strings.NewReader(streamtest.Role("c") + `data: {"id":"c","image":"`)}
	filler := strings.Repeat("a", megabyte)
	for n := 0; n <= limit.EventBytes; n += megabyte {
		parts = append(parts, strings.NewReader(filler))
	}
	parts = append(parts, strings.NewReader("\"}\n\n"+streamtest.Text("c", "after")+streamtest.Stop("c")))
	streams, err := inspect.ReadAll(io.MultiReader(parts...), inspect.Options{})
	if err != nil || said(streams[0]) != `text "after", stop, incomplete` || faults(streams[0]) != "limit-exceeded@3" {
		t.Errorf("got %s", everything(streams, err))
	}
}

func TestYAMLAliasesExpandOnlySoFar(t *testing.T) {
	laughs := "interactions:\n- &a0 {request: {}}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("- &a%d {request: [*a%d, *a%[2]d, *a%[2]d], response: {headers: {x: *a%[2]d}}}\n", i+1, i)
	}
	_, err := inspect.ReadAll(strings.NewReader(laughs), inspect.Options{})
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestACutContainerKeepsWhatWasRead(t *testing.T) {
	sse := streamtest.Chat("a", "1")
	archive := gzipped(sse)
	for _, input := range []string{
		archive[:len(archive)-4],
		strings.TrimSuffix(har(`"text":`+quote(sse)), "]}}") + `,{"requ`,
		forms["vcrpy"](sse) + "\n- request: {body: 'cut",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || len(streams) != 1 || said(streams[0]) != `text "1", stop` {
			t.Errorf("got %s", everything(streams, err))
		}
	}
}
