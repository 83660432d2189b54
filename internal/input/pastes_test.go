package input_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// wrapped breaks lines as a terminal does, and puts a margin before each row.
func wrapped(text string, width int, margin string) string {
	return EachLine(text, func(_ int, line string) string {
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

func printedText(text string) string {
	return PrintedChunk("content='"+text+"', role=None", "None")
}

type pasteCase struct {
	name, input, said string
	status            stream.Status
	faults            string
}

func checkPastes(t *testing.T, cases []pasteCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := readtest.One(t, c.input)
			got := strings.TrimSuffix(streamtest.Said(s), ", incomplete")
			if got != c.said || s.Status != c.status || streamtest.Faults(s) != c.faults {
				t.Errorf("got  %s; %s; %s\nwant %s; %s; %s", got, s.Status, streamtest.Faults(s), c.said, c.status, c.faults)
			}
			if slowly := readtest.Slowly(c.input, 1, 7); slowly != readtest.AtOnce(c.input) {
				t.Errorf("in small reads it gives\n%s\nand at once\n%s", slowly, readtest.AtOnce(c.input))
			}
		})
	}
}

func TestPrintedObjects(t *testing.T) {
	const complete, incomplete = stream.StatusComplete, stream.StatusIncomplete
	whole := PrintedRole + printedText("Hi") + PrintedStop
	checkPastes(t, []pasteCase{
		{"among prose and code", "I run print(chunk), and it's odd:\nclient.create(model='m',\n  stream=True)\n" +
			whole + "Why (please?",
			`text "Hi", stop`, complete, ""},
		{"wrapped", wrapped(PrintedRole+printedText("It is cool, so open it.")+PrintedStop, 45, "> "),
			`text "It is cool, so open it.", stop`, complete, ""},
		{"behind a name", Logged("%s event=%s took=3ms", Plain)(whole), `text "Hi", stop`, complete, ""},
		{"with no class", "model='m' done=False message=Message(role='assistant', content=\"It's\")\n" +
			"model='m' done=True done_reason='stop' message=Message(role='assistant', content='')\n",
			`text "It's", stop`, complete, ""},
		{"with enums and long strings", "Response(\n  candidates=[\n    Candidate(\n" +
			"      content=Content(parts=[Part(text=\"\"\"1\n\n" +
			"data: 2\"\"\")], role='model'),\n      finish_reason=<FinishReason.STOP: 'STOP'>\n    ),\n  ]\n)\n",
			`text "1\n\ndata: 2", STOP`, complete, ""},
		{"with a helper's snapshots", "ChunkEvent(type='chunk', chunk=" + strings.TrimSpace(PrintedRole) + ")\n" +
			"DeltaEvent(delta='x', snapshot=Completion(choices=[Choice(message=Message(content='x'))]))\n" +
			printedText("Hi") + PrintedStop,
			`text "Hi", stop`, complete, ""},
		{"with a long string that may be wrapped",
			`Response(candidates=[Candidate(finish_reason='STOP', content=Content(parts=[Part(text="""It is co` + "\n" +
				`ol""")]))])`,
			`text "It is co\nol", STOP`, incomplete, "capture-wrapped@2"},
		{"by Ruby", `{"id"=>"c", "choices"=>[{"index"=>0, "delta"=>{"role"=>"assistant", "content"=>"Hi"}, ` +
			`"finish_reason"=>"stop"}], "usage"=>nil}`,
			`text "Hi", stop`, complete, ""},
		{"with curled quotes", strings.ReplaceAll(strings.ReplaceAll(PrintedRole+printedText("It’s")+PrintedStop,
			"='", "=‘"), "'", "’"),
			`text "It’s", stop`, complete, "capture-retyped@1"},
		{"one of them cut", PrintedRole + printedText("lost")[:85] + "\n" + printedText("Hi") + PrintedStop,
			`text "Hi", stop`, incomplete, "capture-line-unread@2"},
		{"one of them cut early", PrintedRole + printedText("lost")[:25] + "\n" + PrintedStop, "stop", incomplete,
			"capture-line-unread@2"},
		{"a record cut early", `{"msg":` + Quote(strings.TrimSpace(PrintedRole)) + "}\n" + `{"msg":"` +
			printedText("lost")[:25] + "\n" +
			`{"msg":` + Quote(strings.TrimSpace(PrintedStop)) + "}\n", "stop", incomplete, "capture-line-unread@2"},
		{"after a request that was cut", "sending {'model': 'm', " +
			"'messages': [{'content': 'a long prompt that is cu\n" + whole,
			`text "Hi", stop`, complete, ""},
		{"before prose that quotes a delta", whole +
			"I expected `ChoiceDelta(content='foo')` or `{'content': 'x'}`.", `text "Hi", stop`, complete, ""},
		{"one of them damaged", PrintedRole + PrintedChunk("content=lost", "None") + PrintedStop, "stop",
			incomplete, "capture-line-unread@2"},
		{"at console.log's depth", "{\n  id: 'c',\n  choices: [ { index: 0, delta: { role: 'assistant' } } ]\n}\n" +
			"{\n  id: 'c',\n  choices: [ { index: 0, delta: [Object], finish_reason: 'stop' } ]\n}\n",
			"stop", incomplete, "capture-shortened@5"},
		{"too deep", PrintedRole + "Chunk(choices=" + strings.Repeat("[", 2*payload.MaxDepth) + "\n" + PrintedStop,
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
		{"deltas beside their chunks", PrintedRole + printedText("Hi") + "delta: ChoiceDelta(content='Hi')\n" +
			PrintedStop + "{'content': ''}",
			`text "Hi", stop`, complete, ""},
		{"LangChain", "content=[{'type': 'thinking', " +
			"'thinking': 'Hm'}] id='run-1' usage_metadata={'input_tokens': 3, 'total_tokens': 3}\n" +
			"content='' id='run-1' tool_call_chunks=[{'name': 'f', 'args': '{}', 'id': 'a', 'index': 0}]\n" +
			"content='' response_metadata={'stop_reason': 'tool_use'} id='run-1' usage_metadata={'output_tokens': 2, 'total_tokens': 2}\n",
			`reasoning "Hm", a=f({}), tool_calls, 3+2=5`, complete, ""},
	})
}

func TestChunksThatAreLoggedTwice(t *testing.T) {
	const complete = stream.StatusComplete
	laughter := PrintedRole + printedText("ha") + printedText("ha") + PrintedStop
	altered := "in " + PrintedRole + "out " + PrintedRole + "in " + printedText("ha") + "out " +
		printedText("HA") + "in " + PrintedStop
	checkPastes(t, []pasteCase{
		{"a true repeat stays", Logged("%s got %s", Plain)(laughter), `text "haha", stop`, complete, ""},
		{"also under two labels", Logged("%[1]s in %[2]s\n%[1]s out %[2]s", Plain)(laughter), `text "haha", stop`,
			complete, ""},
		{"by two handlers", Logged("%[1]s got %[2]s\n%[1]s got %[2]s", Plain)(laughter), `text "haha", stop`,
			complete, "capture-echoed@4"},
		{"a role that comes twice", Logged("%s got %s", Plain)(PrintedRole + PrintedRole + printedText("a") +
			laughter[len(PrintedRole):]),
			`text "ahaha", stop`, complete, ""},
		{"copies that differ", altered, `text "ha", stop`, complete, "capture-echoed@4"},
	})
}

func TestABreakCanFallAnywhere(t *testing.T) {
	sse := streamtest.Chat("chatcmpl-1", "one  two", " * \"three\"\n", "data: [DONE] é北京 event: x",
		strings.Repeat(" ", 70)+"id: 4")
	want := streamtest.Said(readtest.One(t, sse))
	for width := 20; width < 60; width++ {
		for _, margin := range []string{"", "    ", "> > "} {
			s := readtest.One(t, wrapped(sse, width, margin))
			if streamtest.Said(s) != want || streamtest.Faults(s) != "" {
				t.Errorf("at %d behind %q: %s; %s", width, margin, streamtest.Said(s), streamtest.Faults(s))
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
		trimmed := EachLine(paste, func(_ int, line string) string { return strings.TrimRight(line, " ") + "\n" })
		s := readtest.One(t, trimmed)
		if s.Complete && streamtest.Said(s) != streamtest.Said(readtest.One(t, sse)) {
			t.Fatalf("%s\ngives %s", trimmed, streamtest.Said(s))
		}
	})
}

func TestChangedCharacters(t *testing.T) {
	sse := streamtest.Chat("c", "He said “no”, twice &amp; <b>")
	curled := strings.NewReplacer(`{"`, "{“", `,"`, ",“", `:"`, ":“", `"`, "”").Replace(sse)
	const want = `text "He said “no”, twice &amp; <b>", stop`
	checkPastes(t, []pasteCase{
		{"curled quotes", curled, want, stream.StatusComplete, "capture-retyped@1"},
		{"the text's own", Logged("%s %s", Plain)(sse), want, stream.StatusComplete, ""},
		{"another charset", strings.Replace(streamtest.Chat("c", "é"), "é", "\xe9", 1),
			"text \"\ufffd\", stop", stream.StatusIncomplete, "utf8-invalid@3"},
	})
}

func TestAnEventKnowsItsBytes(t *testing.T) {
	first := `{"id":"c","choices":[{"delta":{"role":"assistant"}}]}`
	second := `{"id":"c","choices":[{"delta":{},"finish_reason":"stop"}]}`
	for name, events := range map[string][]string{
		"SSE":            {": hello\n", "event: a\r\nid: 1\r\ndata: " + first + "\r\n\r\n", "data: " + second + "\n\n"},
		"no blank lines": {"data: " + first + "\n", "data: " + second},
		"wrapped":        {wrapped("data: "+first, 30, "") + "\n", "data: " + second + "\n\n"},
		"JSON":           {Indented(first) + "\n", first, second + "\n"},
		"a log":          {"INFO data: " + first + "\n", `{"msg":` + Quote("data: "+second) + "}\n"},
	} {
		input := strings.Join(events, "")
		var got []string
		observer := stream.Observer{Event: func(_ *stream.Stream, e *stream.Event) {
			got = append(got, input[e.Range.Start:e.Range.End])
		}}
		err := inspect.Read(readtest.InReads(input, 5), inspect.Options{}, observer)
		if err != nil || !slices.Equal(got, events) {
			t.Errorf("%s: %v\ngot  %q\nwant %q", name, err, got, events)
		}
	}
}

func TestADamagedLineOfADialectsOwnFormatIsReported(t *testing.T) {
	lines := `0:"Hi"` + "\n" + `0:"br` + "\n" + `0:"!"` + "\n" + `d:{"finishReason":"stop"}` + "\n"
	checkPastes(t, []pasteCase{
		{"plain", lines, `text "Hi!", stop`, stream.StatusIncomplete, "capture-line-unread@2"},
		{"in a log", Logged("%s req=7 %s", Plain)(lines), `text "Hi!", stop`, stream.StatusIncomplete,
			"capture-line-unread@2"},
	})
}
