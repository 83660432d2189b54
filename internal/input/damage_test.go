package input_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// inEveryLog calls check with each dialect's lines in each notation, and with each way to write a log of them.
func inEveryLog(t *testing.T, check func(t *testing.T, lines []string, write func([]string) string)) {
	notations := map[string]func(string) string{"json": Plain, "dict": asDict.print}
	logs := map[string]func(string) string{
		"paste":  Logged("%[2]s", Plain),
		"prefix": Logged("%s INFO got %s", Plain),
		"keyed":  Logged("%s INFO request_id=7 %s", Plain),
		"logfmt": Logged("ts=%s msg=%s", Quote),
		"record": Logged(`{"time":%q,"msg":%s}`, Quote),
	}
	for dialectName, payloads := range Counting() {
		for notationName, notation := range notations {
			var lines []string
			for _, p := range payloads {
				lines = append(lines, notation(p))
			}
			for logName, log := range logs {
				t.Run(dialectName+"/"+notationName+"/"+logName, func(t *testing.T) {
					check(t, lines, func(lines []string) string { return log(strings.Join(lines, "\n")) })
				})
			}
		}
	}
}

func TestEveryDialectIsReadFromEveryLog(t *testing.T) {
	inEveryLog(t, func(t *testing.T, lines []string, write func([]string) string) {
		s := readtest.One(t, write(lines))
		if !s.Complete || !IsWholeCount(s) {
			t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
		}
	})
}

func TestAStreamThatLostPartOfALineIsNotComplete(t *testing.T) {
	inEveryLog(t, func(t *testing.T, lines []string, write func([]string) string) {
		for i, line := range lines {
			if !strings.Contains(line, "one") && !strings.Contains(line, " three") {
				continue
			}
			for _, left := range []string{line[:3], line[:12], line[:len(line)/2], line[:len(line)-2], line[5:], line[30:]} {
				input := write(slices.Concat(lines[:i], []string{left}, lines[i+1:]))
				streams, _ := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
				isNamed := slices.ContainsFunc(streams, func(s *stream.Stream) bool { return !s.Complete || IsWholeCount(s) })
				if !isNamed {
					t.Errorf("no loss is seen in\n%s", input)
				}
			}
		}
	})
}

func TestOtherTextWithOpenBracketsIsNoLostChunk(t *testing.T) {
	lines := Counting()["ollama"]
	body := strings.Join(lines, "\n") + "\n"
	for name, input := range map[string]string{
		"code":          "for await (const part of response) {\n  console.log(JSON.stringify(part))\n}\n" + body,
		"a command":     "curl localhost/api/chat -d '{\n\"model\": \"m\",\n\"messages\": [{\"content\": \"Count\"}]\n}'\n" + body,
		"a cut request": `INFO sending {"model":"m","messages":[{"role":"user","content":"Cou` + "\n" + body,
		"another cut line": lines[0] + "\n" + `INFO pool {"size":4,"idle` + "\n" + lines[1] + "\n" +
			"INFO n=1 ok :)\n    timeout=timeout)\n" + `{"model":"m","msg":"{ :("}` + "\n" +
			strings.Join(lines[2:], "\n"),
	} {
		s := readtest.One(t, input)
		if !s.Complete || !IsWholeCount(s) || streamtest.Faults(s) != "" {
			t.Errorf("%s: got %s; %s", name, streamtest.Said(s), streamtest.Faults(s))
		}
	}
}

func TestChunksThatAreLoggedTwiceInBatches(t *testing.T) {
	chunks := []string{PrintedRole, printedText("ha"), printedText("ha"), printedText(", he said"), PrintedStop}
	inBatches := func(size int, first, second string) (log string) {
		for batch := range slices.Chunk(chunks, size) {
			log += first + strings.Join(batch, first) + second + strings.Join(batch, second)
		}
		return log
	}
	const want = `text "haha, he said", stop`
	checkPastes(t, []pasteCase{
		{"in twos", inBatches(2, "in ", "out "), want, stream.StatusComplete, ""},
		{"in threes", inBatches(3, "in ", "out "), want, stream.StatusComplete, ""},
		{"after one that is not", "in " + chunks[0] + "out " + chunks[0] + "in " + chunks[1] + "in " + chunks[3] +
			"out " + chunks[1] + "out " + chunks[3] + "in " + PrintedStop,
			`text "ha, he said", stop`, stream.StatusComplete, ""},
		{"out of step", "in " + chunks[0] + "in " + chunks[1] + "out " + chunks[0] + "out " + chunks[3] +
			"in " + PrintedStop,
			`text "ha", stop`, stream.StatusIncomplete, "capture-echoed@4"},
	})

	s := readtest.One(t, inBatches(2, "in ", "in "))
	if s.Complete || !strings.Contains(streamtest.Faults(s), "capture-echoed@4") {
		t.Errorf("under one label it gives %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestAWrappedLongStringIsRightOrNotComplete(t *testing.T) {
	const text = "The Ferry Leaves At 18:40, And It Takes 2 Hours. Book Early, As It Is Often Full In July " +
		"(Or So They Say).\nBring A Coat."
	printed := "Response(\n  candidates=[\n    Candidate(\n      content=Content(parts=[Part(\n" +
		`        text="""` + text + `"""` + "\n      )]),\n      finish_reason='STOP'\n    ),\n  ]\n)\n"
	if s := readtest.One(t, printed); !s.Complete || s.Choices[0].Content.String() != text {
		t.Errorf("as printed it gives %s", streamtest.Said(s))
	}
	for width := 66; width < 125; width++ {
		s := readtest.One(t, wrapped(printed, width, ""))
		if s.Complete && s.Choices[0].Content.String() != text {
			t.Errorf("at %d it gives %s", width, streamtest.Said(s))
		}
	}
}

func TestAPasteThatSaysItLeftLinesOutIsNotComplete(t *testing.T) {
	const complete, incomplete = stream.StatusComplete, stream.StatusIncomplete
	const want = `text "Hi", stop`
	start := PrintedRole + printedText("Hi")
	end := PrintedStop
	sse := strings.Replace(streamtest.Chat("c", "Hi"), "\n\n", "\n\n[... 3 chunks ...]\n\n", 1)
	checkPastes(t, []pasteCase{
		{"dots", start + "...\n" + end, want, incomplete, "capture-shortened@3"},
		{"a comment", start + "# 40 more chunks\n" + end, want, incomplete, "capture-shortened@3"},
		{"syslog", start + "Mar 1 10:00:00 host last message repeated 2 times\n" + end, want, incomplete,
			"capture-shortened@3"},
		{"among events", sse, want, incomplete, "capture-shortened@3"},
		{"around the stream", "...\n" + start + end + "...\n", want, complete, ""},
		{"other dots", start + "Waiting...\n[warn] tool: output truncated\n" + end, want, complete, ""},
	})
}

func TestAFullRowMayHaveLostASpaceWhereOthersEndEarly(t *testing.T) {
	paste := `data: {"id":"chatcmpl-` + "\n" +
		`1234","choices":[{"index":0,"delta":{"ro` + "\n" +
		`le":"assistant","content":"The theory of` + "\n" +
		`relativity"},"finish_reason":"stop"}]}` + "\n\n" + streamtest.Done
	if s := readtest.One(t, paste); s.Complete || streamtest.Faults(s) != "capture-wrapped@4" {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}

func TestWrappedObjectsOfOneClassBehindAnIndentAndATime(t *testing.T) {
	var lines []string
	for _, p := range Counting()["gemini"] {
		lines = append(lines, asObject.print(strings.Replace(p, "one", "12345678", 1)))
	}
	log := Logged("%s got %s", Plain)(strings.Join(lines, "\n"))
	for width := 41; width < 100; width++ {
		s := readtest.One(t, wrapped(log, width, "    "))
		if s.Complete && streamtest.Said(s) != `text "12345678 two three", STOP` {
			t.Errorf("at %d it gives %s", width, streamtest.Said(s))
		}
	}
}

func TestWrappedTextThatQuotesALogIsKept(t *testing.T) {
	const quoted = `2026-03-01T23:59:59.900Z got data: {"id":"d","object":"chat.completion.chunk","choices":[]}`
	for length := range 80 {
		text := strings.Repeat("x", length) + quoted
		inputs := []string{
			Logged("%s got %s", Plain)(EachPayload(streamtest.Chat("c", text), "\n", Plain)),
			PrintedRole + printedText(text) + PrintedStop,
		}
		for _, input := range inputs {
			s := readtest.One(t, wrapped(input, 80, ""))
			if !s.Complete || s.Choices[0].Content.String() != text {
				t.Errorf("got %s; %s; from\n%s", streamtest.Said(s), streamtest.Faults(s), wrapped(input, 80, ""))
			}
		}
	}
}

func TestALineThatLostItsStartInARecordedBodyIsNamed(t *testing.T) {
	lines := Counting()["gemini"]
	body := "data: " + lines[0] + "\n\n" + lines[1][20:] + "\n\ndata: " + lines[3] + "\n\n"
	s := readtest.One(t, `{"request":{"url":"http://localhost/"},"response":{"status":200,"body":`+Quote(body)+`}}`)
	if s.Complete || !strings.Contains(streamtest.Faults(s), "capture-line-unread") {
		t.Errorf("got %s; %s", streamtest.Said(s), streamtest.Faults(s))
	}
}
