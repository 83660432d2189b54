package inspect_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestWhichEventsMakeAStream(t *testing.T) {
	role, text, stop, whole := streamtest.Role, streamtest.Text, streamtest.Stop, streamtest.Chat
	withRole := func(id, t string) string { return streamtest.Chunk(id, `"role":"assistant","content":`+quote(t), "") }
	anthropic := strings.SplitAfter(streamtest.Sample(t, "anthropic-tool-calls"), "\n\n")
	other := func(events string) string { return strings.ReplaceAll(events, "msg_01", "msg_02") }
	var overlapping, keyed string
	for _, e := range anthropic[:len(anthropic)-1] {
		overlapping += logged("INFO %[2]s", plain)(e + other(e))
		keyed += logged("INFO [req-1] %[2]s", plain)(e) + logged("INFO [req-2] %[2]s", plain)(other(e))
	}
	claude, ollama := said(readOne(t, strings.Join(anthropic, ""))), streamtest.Sample(t, "ollama-text")
	gemini := streamtest.Sample(t, "gemini-tool-calls")
	llama := said(readOne(t, ollama))

	for name, test := range map[string]struct {
		input string
		want  []string
	}{
		"back to back":              {whole("a", "1") + whole("b", "2"), []string{`text "1", stop`, `text "2", stop`}},
		"the same id twice":         {whole("a", "1") + whole("a", "2"), []string{`text "1", stop`, `text "2", stop`}},
		"no ids":                    {whole("", "1") + whole("", "2") + ollama + ollama, []string{`text "1", stop`, `text "2", stop`, llama, llama}},
		"a cut one, then the next":  {role("a") + text("a", "1") + whole("b", "2"), []string{`text "1", incomplete stream-cut@3`, `text "2", stop`}},
		"an id on every chunk":      {role("a") + text("b", "1") + text("c", "2") + stop("d"), []string{`text "12", stop id-changed@3`}},
		"and a role on every chunk": {withRole("a", "1") + withRole("b", "2") + withRole("c", "3") + stop("d"), []string{`text "123", stop id-changed@3`}},
		"an opening with its own":   {role("a") + withRole("b", "1") + withRole("b", "2") + stop("b"), []string{`text "12", stop id-changed@3`}},
		"one response is one":       {head + role("a") + text("a", "1") + role("b") + text("b", "2") + stop("b"), []string{`text "12", stop id-changed@8`}},
		"two responses are two":     {head + role("a") + head + whole("a", "2"), []string{"incomplete stream-cut@4", `text "2", stop`}},
		"a log that starts midway": {logged("INFO %[2]s", plain)(text("a", "1") + text("b", "2") + text("a", "3") + stop("b") + stop("a")),
			[]string{`text "2", stop, incomplete capture-starts-late@3`, `text "13", stop, incomplete capture-starts-late@1`}},
		"a failure after a success": {whole("a", "1") + events(`{"error":{"message":"no"}}`), []string{`text "1", stop`, "incomplete stream-error@9"}},
		"a role after the finish":   {eachPayload(withRole("a", "1")+withRole("a", "2")+streamtest.Chunk("a", "", "stop")+role("a"), "\n", plain), []string{`text "12", stop`}},
		"an opening with usage": {whole("a", "1") + events(`{"id":"b","choices":[{"index":0,"delta":{"role":"assistant"}}],"usage":{"completion_tokens":1}}`) + stop("b"),
			[]string{`text "1", stop`, "stop, null+1=null"}},
		"a dialect that returns": {gemini + whole("a", "1") + strings.ReplaceAll(gemini, "k3T", "new"), []string{said(readOne(t, gemini)), `text "1", stop`, said(readOne(t, gemini))}},
		"two dialects":           {role("a") + strings.Join(anthropic, "") + text("a", "1") + stop("a"), []string{claude, `text "1", stop`}},
		"told apart by request":  {keyed, []string{claude, claude}},
		"not told apart":         {overlapping, []string{"incomplete capture-ambiguous@5", "incomplete capture-ambiguous@2"}},
	} {
		var got []string
		for _, s := range read(t, test.input) {
			got = append(got, strings.TrimSpace(said(s)+" "+faults(s)))
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", test.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
}

// Memory follows the open streams only if the others are reported before the input ends.
func TestStreamsAreReportedWhileReading(t *testing.T) {
	const count = limit.OpenStreams + 1000
	for name, one := range map[string]func(id string) string{
		"never ended":   func(id string) string { return streamtest.Role(id) + streamtest.Text(id, "a") },
		"no terminator": func(id string) string { return eachPayload(streamtest.Chat(id, "a"), "\n", plain) + "\n" },
		"by request id": func(id string) string { return logged("rid="+id+" %[2]s", plain)(streamtest.Chat(id, "a")) },
	} {
		var log strings.Builder
		for i := range count {
			log.WriteString(one(fmt.Sprint("c", i)))
		}
		input, early, all := strings.NewReader(log.String()), 0, 0
		err := inspect.Read(struct{ io.Reader }{input}, inspect.Options{}, stream.Observer{Stream: func(*stream.Stream) {
			if all++; input.Len() > 0 {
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
	for filler, n := strings.Repeat("a", megabyte), 0; n <= limit.EventBytes; n += megabyte {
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
	if _, err := inspect.ReadAll(strings.NewReader(laughs), inspect.Options{}); err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestACutContainerKeepsWhatWasRead(t *testing.T) {
	sse := streamtest.Chat("a", "1")
	archive := gzipped(sse)
	for _, input := range []string{archive[:len(archive)-4], strings.TrimSuffix(har(`"text":`+quote(sse)), "]}}") + `,{"requ`, forms["vcrpy"](sse) + "\n- request: {body: 'cut"} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || len(streams) != 1 || said(streams[0]) != `text "1", stop` {
			t.Errorf("got %s", everything(streams, err))
		}
	}
}
