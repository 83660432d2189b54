package input_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// wrapped breaks lines as a terminal does, and puts a margin before each row.
func wrapped(text string, width int, margin string) string {
	return eachLine(text, func(_ int, line string) string {
		if line == "" {
			return margin + "\n"
		}
		var rows strings.Builder
		for row := range slices.Chunk([]rune(line), width) {
			rows.WriteString(margin + string(row) + "\n")
		}
		return rows.String()
	})
}

// A notation is a way of printing a payload.
type notation struct {
	open, close, member, indent string
	constants                   map[string]string
}

var (
	python   = map[string]string{"null": "None", "true": "True", "false": "False"}
	asObject = notation{open: "Chunk(", close: ")", member: "%s=%s", constants: python}
	asRich   = notation{open: "Chunk(", close: ")", member: "%s=%s", indent: "    ", constants: python}
	asDict   = notation{open: "{", close: "}", member: "'%s': %s", constants: python}
	asNode   = notation{open: "{", close: "}", member: "%s: %s", indent: "  "}
)

func (n notation) print(json string) string { return n.printValue(payload.JSON(json).Value(), "\n") }

func (n notation) printValue(v payload.Value, lineStart string) string {
	if v.Kind() == payload.String {
		escaper := strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\r", `\r`, "\x1b", `\x1b`)
		return "'" + escaper.Replace(v.Str()) + "'"
	}
	if constant := n.constants[string(v.Raw())]; constant != "" {
		return constant
	}
	if v.Kind() < payload.Array || !v.NonEmpty() {
		return string(v.Raw())
	}
	var items []string
	for child := range v.Children() {
		item := n.printValue(child, lineStart+n.indent)
		if v.Kind() == payload.Object {
			item = fmt.Sprintf(n.member, child.Key(), item)
		}
		items = append(items, item)
	}
	inside := strings.Join(items, ", ")
	if n.indent != "" {
		inside = lineStart + n.indent + strings.Join(items, ","+lineStart+n.indent) + lineStart
	}
	if v.Kind() == payload.Array {
		return "[" + inside + "]"
	}
	return n.open + inside + n.close
}

// printedChunk writes a chunk as openai-python prints it.
func printedChunk(delta, finish string) string {
	return "ChatCompletionChunk(id='c', choices=[Choice(delta=ChoiceDelta(" + delta + "), finish_reason=" + finish +
		", index=0, logprobs=None)], object='chat.completion.chunk', usage=None)\n"
}

func printedText(text string) string { return printedChunk("content='"+text+"', role=None", "None") }

var (
	printedRole = printedChunk("content='', role='assistant'", "None")
	printedStop = printedChunk("content=None, role=None", "'stop'")
)

type pasteCase struct {
	name, input, said string
	status            stream.Status
	faults            string
}

func checkPastes(t *testing.T, cases []pasteCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := readOne(t, c.input)
			got := strings.TrimSuffix(said(s), ", incomplete")
			if got != c.said || s.Status != c.status || faults(s) != c.faults {
				t.Errorf("got  %s; %s; %s\nwant %s; %s; %s", got, s.Status, faults(s), c.said, c.status, c.faults)
			}
			if slowly := readSlowly(c.input, 1, 7); slowly != readAtOnce(c.input) {
				t.Errorf("in small reads it gives\n%s\nand at once\n%s", slowly, readAtOnce(c.input))
			}
		})
	}
}

func TestPrintedObjects(t *testing.T) {
	const complete, incomplete = stream.StatusComplete, stream.StatusIncomplete
	whole := printedRole + printedText("Hi") + printedStop
	checkPastes(t, []pasteCase{
		{"among prose and code", "I run print(chunk), and it's odd:\nclient.create(model='m',\n  stream=True)\n" +
			whole + "Why (please?",
			`text "Hi", stop`, complete, ""},
		{"wrapped", wrapped(printedRole+printedText("It is cool, so open it.")+printedStop, 45, "> "),
			`text "It is cool, so open it.", stop`, complete, ""},
		{"behind a name", logged("%s event=%s took=3ms", plain)(whole), `text "Hi", stop`, complete, ""},
		{"with no class", "model='m' done=False message=Message(role='assistant', content=\"It's\")\n" +
			"model='m' done=True done_reason='stop' message=Message(role='assistant', content='')\n",
			`text "It's", stop`, complete, ""},
		{"with enums and long strings", "Response(\n  candidates=[\n    Candidate(\n" +
			"      content=Content(parts=[Part(text=\"\"\"1\n\n" +
			"data: 2\"\"\")], role='model'),\n      finish_reason=<FinishReason.STOP: 'STOP'>\n    ),\n  ]\n)\n",
			`text "1\n\ndata: 2", STOP`, complete, ""},
		{"with a helper's snapshots", "ChunkEvent(type='chunk', chunk=" + strings.TrimSpace(printedRole) + ")\n" +
			"DeltaEvent(delta='x', snapshot=Completion(choices=[Choice(message=Message(content='x'))]))\n" +
			printedText("Hi") + printedStop,
			`text "Hi", stop`, complete, ""},
		{"with a long string that may be wrapped",
			`Response(candidates=[Candidate(finish_reason='STOP', content=Content(parts=[Part(text="""It is co` + "\n" +
				`ol""")]))])`,
			`text "It is co\nol", STOP`, incomplete, "capture-wrapped@2"},
		{"by Ruby", `{"id"=>"c", "choices"=>[{"index"=>0, "delta"=>{"role"=>"assistant", "content"=>"Hi"}, ` +
			`"finish_reason"=>"stop"}], "usage"=>nil}`,
			`text "Hi", stop`, complete, ""},
		{"with curled quotes", strings.ReplaceAll(strings.ReplaceAll(printedRole+printedText("It’s")+printedStop,
			"='", "=‘"), "'", "’"),
			`text "It’s", stop`, complete, "capture-retyped@1"},
		{"one of them cut", printedRole + printedText("lost")[:85] + "\n" + printedText("Hi") + printedStop,
			`text "Hi", stop`, incomplete, "capture-line-unread@2"},
		{"one of them cut early", printedRole + printedText("lost")[:25] + "\n" + printedStop, "stop", incomplete,
			"capture-line-unread@2"},
		{"a record cut early", `{"msg":` + quote(strings.TrimSpace(printedRole)) + "}\n" + `{"msg":"` +
			printedText("lost")[:25] + "\n" +
			`{"msg":` + quote(strings.TrimSpace(printedStop)) + "}\n", "stop", incomplete, "capture-line-unread@2"},
		{"after a request that was cut", "sending {'model': 'm', " +
			"'messages': [{'content': 'a long prompt that is cu\n" + whole,
			`text "Hi", stop`, complete, ""},
		{"before prose that quotes a delta", whole +
			"I expected `ChoiceDelta(content='foo')` or `{'content': 'x'}`.", `text "Hi", stop`, complete, ""},
		{"one of them damaged", printedRole + printedChunk("content=lost", "None") + printedStop, "stop",
			incomplete, "capture-line-unread@2"},
		{"at console.log's depth", "{\n  id: 'c',\n  choices: [ { index: 0, delta: { role: 'assistant' } } ]\n}\n" +
			"{\n  id: 'c',\n  choices: [ { index: 0, delta: [Object], finish_reason: 'stop' } ]\n}\n",
			"stop", incomplete, "capture-shortened@5"},
		{"too deep", printedRole + "Chunk(choices=" + strings.Repeat("[", 2*payload.MaxDepth) + "\n" + printedStop,
			"stop", incomplete, "limit-exceeded@2"},
	})
}

func TestPartsOfAChunk(t *testing.T) {
	const complete, unknown = stream.StatusComplete, stream.StatusUnknown
	checkPastes(t, []pasteCase{
		{"choices", "Choice(index=0, delta=Delta(role='assistant', content='Hi'))\nChoice(index=0, delta=Delta(), " +
			"finish_reason='stop')",
			`text "Hi", stop`, complete, ""},
		{"choices that stop early", `{"index":0,"delta":{"role":"assistant","content":"Hi"}}`,
			`text "Hi"`, stream.StatusIncomplete, "capture-ends-early@1"},
		{"deltas", `{"role":"assistant","content":"H"}` + "\n" + `{"content":"i","channel":"final"}` + "\n{}\n",
			`text "Hi"`, unknown, ""},
		{"tool calls", "[Call(index=0, id='a', function=F(arguments='{\"x\"', name='f'), type='function')]\nNone\n" +
			"[Call(index=0, id=None, function=F(arguments=': 1}', name=None), type=None)]\n", `a=f({"x": 1})`,
			unknown, ""},
		{"deltas beside their chunks", printedRole + printedText("Hi") + "delta: ChoiceDelta(content='Hi')\n" +
			printedStop + "{'content': ''}",
			`text "Hi", stop`, complete, ""},
		{"LangChain", "content=[{'type': 'thinking', " +
			"'thinking': 'Hm'}] id='run-1' usage_metadata={'input_tokens': 3, 'total_tokens': 3}\n" +
			"content='' id='run-1' tool_call_chunks=[{'name': 'f', 'args': '{}', 'id': 'a', 'index': 0}]\n" +
			"content='' response_metadata={'stop_reason': 'tool_use'} id='run-1' usage_metadata={'output_tokens': 2, 'total_tokens': 2}\n",
			`reasoning "Hm", a=f({}), tool_calls, 3+2=5`, complete, ""},
	})
}

func TestMessagesAreNotDeltas(t *testing.T) {
	for _, input := range []string{
		`{"role":"assistant","content":"Hi"}`,
		"HumanMessage(content='Hi', additional_kwargs={}, response_metadata={})",
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || none.LooksLikeCapture {
			t.Errorf("%s gave %s", input, everything(streams, err))
		}
	}
}

func TestChunksThatAreLoggedTwice(t *testing.T) {
	const complete = stream.StatusComplete
	laughter := printedRole + printedText("ha") + printedText("ha") + printedStop
	altered := "in " + printedRole + "out " + printedRole + "in " + printedText("ha") + "out " +
		printedText("HA") + "in " + printedStop
	checkPastes(t, []pasteCase{
		{"a true repeat stays", logged("%s got %s", plain)(laughter), `text "haha", stop`, complete, ""},
		{"also under two labels", logged("%[1]s in %[2]s\n%[1]s out %[2]s", plain)(laughter), `text "haha", stop`,
			complete, ""},
		{"by two handlers", logged("%[1]s got %[2]s\n%[1]s got %[2]s", plain)(laughter), `text "haha", stop`,
			complete, "capture-echoed@4"},
		{"a role that comes twice", logged("%s got %s", plain)(printedRole + printedRole + printedText("a") +
			laughter[len(printedRole):]),
			`text "ahaha", stop`, complete, ""},
		{"copies that differ", altered, `text "ha", stop`, complete, "capture-echoed@4"},
	})
}

func TestABreakCanFallAnywhere(t *testing.T) {
	sse := streamtest.Chat("chatcmpl-1", "one  two", " * \"three\"\n", "data: [DONE] é北京 event: x",
		strings.Repeat(" ", 70)+"id: 4")
	want := said(readOne(t, sse))
	for width := 20; width < 60; width++ {
		for _, margin := range []string{"", "    ", "> > "} {
			s := readOne(t, wrapped(sse, width, margin))
			if said(s) != want || faults(s) != "" {
				t.Errorf("at %d behind %q: %s; %s", width, margin, said(s), faults(s))
			}
		}
	}
}

// However a paste was wrapped and trimmed, it is complete only with the right text.
func TestGarbledTextIsNeverComplete(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,8} {1,3}`), 1, 30).Draw(t, "words")
		sse := streamtest.Chat("chatcmpl-1", strings.Join(words, ""))
		paste := wrapped(sse, rapid.IntRange(20, 60).Draw(t, "width"),
			rapid.SampledFrom([]string{"", "  "}).Draw(t, "margin"))
		trimmed := eachLine(paste, func(_ int, line string) string { return strings.TrimRight(line, " ") + "\n" })
		s := readOne(t, trimmed)
		if s.Complete && said(s) != said(readOne(t, sse)) {
			t.Fatalf("%s\ngives %s", trimmed, said(s))
		}
	})
}

func TestChangedCharacters(t *testing.T) {
	sse := streamtest.Chat("c", "He said “no”, twice &amp; <b>")
	curled := strings.NewReplacer(`{"`, "{“", `,"`, ",“", `:"`, ":“", `"`, "”").Replace(sse)
	const want = `text "He said “no”, twice &amp; <b>", stop`
	checkPastes(t, []pasteCase{
		{"curled quotes", curled, want, stream.StatusComplete, "capture-retyped@1"},
		{"the text's own", logged("%s %s", plain)(sse), want, stream.StatusComplete, ""},
		{"another charset", strings.Replace(streamtest.Chat("c", "é"), "é", "\xe9", 1),
			"text \"\ufffd\", stop", stream.StatusIncomplete, "utf8-invalid@3"},
	})
}

func TestRichTextWithAStreamLooksLikeACapture(t *testing.T) {
	for text, want := range map[string]bool{streamtest.Chat("c", "a"): true, "Dear all": false} {
		_, err := inspect.ReadAll(strings.NewReader(`{\rtf1`+"\n"+text), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || none.LooksLikeCapture != want {
			t.Errorf("%q gave %#v", text, err)
		}
	}
}

func TestLogFields(t *testing.T) {
	sse := streamtest.Chat("c", "a", "b", "c", "d")
	want := map[string]string{"request_id": "r1", "upstream": "east one"}
	for name, format := range map[string]string{
		"prefix": `%s INFO request_id=r1 upstream="east one" api_key=` + key + ` seq=SEQ %s`,
		"suffix": `%s request_id=r1 %s upstream='east one' seq=SEQ`,
		"logfmt": `ts=%s request_id=r1 msg=%q seq=SEQ upstream="east one" url=http://h/?key=` + key,
		"record": `{"time":%q,"request_id":"r1","upstream":"east one","seq":SEQ,"headers":{"x-odd":"` + key +
			`"},"msg":%q}`,
		"nested": `{"time":%q,"upstream":"east one","msg":"request_id=r1 seq=SEQ %s"}`,
	} {
		log := eachLine(strings.ReplaceAll(sse, "\n\n", "\n"), func(i int, line string) string {
			if name == "nested" {
				line = strings.ReplaceAll(line, `"`, `\"`)
			}
			return fmt.Sprintf(strings.Replace(format, "SEQ", fmt.Sprint(i), 1)+"\n", "2026-03-01T10:20:30+02:00", line)
		})
		s := readOne(t, log)
		if !maps.Equal(s.Fields, want) || !s.Complete {
			t.Errorf("%s: the fields are %v, of %s", name, s.Fields, said(s))
		}
		if !s.LoggedAt.Equal(time.Date(2026, 3, 1, 8, 20, 30, 0, time.UTC)) {
			t.Errorf("%s: it was logged at %v", name, s.LoggedAt)
		}
	}
}

func TestAnEventKnowsItsBytes(t *testing.T) {
	first := `{"id":"c","choices":[{"delta":{"role":"assistant"}}]}`
	second := `{"id":"c","choices":[{"delta":{},"finish_reason":"stop"}]}`
	for name, events := range map[string][]string{
		"SSE":            {": hello\n", "event: a\r\nid: 1\r\ndata: " + first + "\r\n\r\n", "data: " + second + "\n\n"},
		"no blank lines": {"data: " + first + "\n", "data: " + second},
		"wrapped":        {wrapped("data: "+first, 30, "") + "\n", "data: " + second + "\n\n"},
		"JSON":           {indented(first) + "\n", first, second + "\n"},
		"a log":          {"INFO data: " + first + "\n", `{"msg":` + quote("data: "+second) + "}\n"},
	} {
		input := strings.Join(events, "")
		var got []string
		observer := stream.Observer{Event: func(_ *stream.Stream, e *stream.Event) {
			got = append(got, input[e.Range.Start:e.Range.End])
		}}
		err := inspect.Read(&cutReader{text: input, sizes: []int{5}}, inspect.Options{}, observer)
		if err != nil || !slices.Equal(got, events) {
			t.Errorf("%s: %v\ngot  %q\nwant %q", name, err, got, events)
		}
	}
}

func TestADamagedLineOfADialectsOwnFormatIsReported(t *testing.T) {
	lines := `0:"Hi"` + "\n" + `0:"br` + "\n" + `0:"!"` + "\n" + `d:{"finishReason":"stop"}` + "\n"
	checkPastes(t, []pasteCase{
		{"plain", lines, `text "Hi!", stop`, stream.StatusIncomplete, "capture-line-unread@2"},
		{"in a log", logged("%s req=7 %s", plain)(lines), `text "Hi!", stop`, stream.StatusIncomplete,
			"capture-line-unread@2"},
	})
}

// The reader knows most lines of a log by their likeness to earlier ones. Each must still get its own request and time.
func TestLinesThatAreAlikeKeepTheirRequests(t *testing.T) {
	for name, format := range map[string]string{
		"prefix": "%s request_id=%d zone=%d %s\n",
		"record": `{"time":%q,"request_id":"%d","zone":%d,"msg":%q}` + "\n",
	} {
		var log strings.Builder
		at := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
		sse := strings.TrimSpace(streamtest.Chat("c", "a", "\t", `\`, "d"))
		for line := range strings.SplitSeq(sse, "\n\n") {
			for request := range 2 {
				at = at.Add(time.Duration(request+1) * time.Millisecond)
				fmt.Fprintf(&log, format, at.Format("2006-01-02T15:04:05.000Z"), request, request+5, line)
			}
		}
		var got []string
		for _, s := range read(t, log.String()) {
			got = append(got, fmt.Sprintf("%v %s in %v", s.Fields, said(s), s.Timing.Total))
		}
		want := []string{
			`map[request_id:0 zone:5] text "a\t\\d", stop in 18ms`,
			`map[request_id:1 zone:6] text "a\t\\d", stop in 18ms`,
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
