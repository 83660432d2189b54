package input_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// counting has the payloads of a stream that says "one two three" in each of several dialects. The first
// with text is at index 0 where there is no opening event, and otherwise at 1.
func counting() map[string][]string {
	words := func(format string) (payloads []string) {
		for i, word := range []string{"one", " two", " three"} {
			payloads = append(payloads, fmt.Sprintf(format+"%.0[2]s", word, fmt.Sprint(i)))
		}
		return payloads
	}
	between := func(first string, text []string, last ...string) []string {
		return slices.Concat([]string{first}, text, last)
	}
	return map[string][]string{
		"chat": between(`{"id":"chatcmpl-1","choices":[{"delta":{"role":"assistant"}}]}`,
			words(`{"id":"chatcmpl-1","choices":[{"delta":{"content":%q},"index":0}]}`),
			`{"id":"chatcmpl-1","choices":[{"delta":{},"finish_reason":"stop"}]}`),
		"gemini": append(words(`{"candidates":[{"content":{"parts":[{"text":%q}]}}],"modelVersion":"g"}`),
			`{"candidates":[{"finishReason":"STOP"}],"modelVersion":"g"}`),
		"ollama": append(words(`{"model":"m","message":{"role":"assistant","content":%q},"done":false}`),
			`{"model":"m","message":{"role":"assistant","content":""},"done_reason":"stop","done":true}`),
		"cohere-v1": between(`{"is_finished":false,"event_type":"stream-start","generation_id":"g"}`,
			words(`{"is_finished":false,"event_type":"text-generation","text":%q}`),
			`{"is_finished":true,"event_type":"stream-end","finish_reason":"COMPLETE"}`),
		"bedrock": between(`{"messageStart":{"role":"assistant"}}`,
			words(`{"contentBlockDelta":{"delta":{"text":%q},"contentBlockIndex":0}}`),
			`{"contentBlockStop":{"contentBlockIndex":0}}`, `{"messageStop":{"stopReason":"end_turn"}}`,
			`{"metadata":{"usage":{"inputTokens":1,"outputTokens":3,"totalTokens":4}}}`),
	}
}

// inEveryLog calls check with each dialect's lines in each notation, and with each way to write a log of them.
func inEveryLog(t *testing.T, check func(t *testing.T, lines []string, write func([]string) string)) {
	notations := map[string]func(string) string{"json": plain, "dict": asDict.print}
	logs := map[string]func(string) string{
		"paste":  logged("%[2]s", plain),
		"prefix": logged("%s INFO got %s", plain),
		"keyed":  logged("%s INFO request_id=7 %s", plain),
		"logfmt": logged("ts=%s msg=%s", quote),
		"record": logged(`{"time":%q,"msg":%s}`, quote),
	}
	for dialectName, payloads := range counting() {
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

func isWholeCount(s *stream.Stream) bool {
	return len(s.Choices) == 1 && s.Choices[0].Content.String() == "one two three"
}

func TestEveryDialectIsReadFromEveryLog(t *testing.T) {
	inEveryLog(t, func(t *testing.T, lines []string, write func([]string) string) {
		s := readOne(t, write(lines))
		if !s.Complete || !isWholeCount(s) {
			t.Errorf("got %s; %s", said(s), faults(s))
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
				isNamed := slices.ContainsFunc(streams, func(s *stream.Stream) bool { return !s.Complete || isWholeCount(s) })
				if !isNamed {
					t.Errorf("no loss is seen in\n%s", input)
				}
			}
		}
	})
}

func TestOtherTextWithOpenBracketsIsNoLostChunk(t *testing.T) {
	lines := counting()["ollama"]
	body := strings.Join(lines, "\n") + "\n"
	for name, input := range map[string]string{
		"code":          "for await (const part of response) {\n  console.log(JSON.stringify(part))\n}\n" + body,
		"a command":     "curl localhost/api/chat -d '{\n\"model\": \"m\",\n\"messages\": [{\"content\": \"Count\"}]\n}'\n" + body,
		"a cut request": `INFO sending {"model":"m","messages":[{"role":"user","content":"Cou` + "\n" + body,
		"another cut line": lines[0] + "\n" + `INFO pool {"size":4,"idle` + "\n" + lines[1] + "\n" +
			"INFO n=1 ok :)\n    timeout=timeout)\n" + `{"model":"m","msg":"{ :("}` + "\n" +
			strings.Join(lines[2:], "\n"),
	} {
		s := readOne(t, input)
		if !s.Complete || !isWholeCount(s) || faults(s) != "" {
			t.Errorf("%s: got %s; %s", name, said(s), faults(s))
		}
	}
}

func TestChunksThatAreLoggedTwiceInBatches(t *testing.T) {
	chunks := []string{printedRole, printedText("ha"), printedText("ha"), printedText(", he said"), printedStop}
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
			"out " + chunks[1] + "out " + chunks[3] + "in " + printedStop,
			`text "ha, he said", stop`, stream.StatusComplete, ""},
		{"out of step", "in " + chunks[0] + "in " + chunks[1] + "out " + chunks[0] + "out " + chunks[3] +
			"in " + printedStop,
			`text "ha", stop`, stream.StatusIncomplete, "capture-echoed@4"},
	})

	s := readOne(t, inBatches(2, "in ", "in "))
	if s.Complete || !strings.Contains(faults(s), "capture-echoed@4") {
		t.Errorf("under one label it gives %s; %s", said(s), faults(s))
	}
}

func TestAWrappedLongStringIsRightOrNotComplete(t *testing.T) {
	const text = "The Ferry Leaves At 18:40, And It Takes 2 Hours. Book Early, As It Is Often Full In July " +
		"(Or So They Say).\nBring A Coat."
	printed := "Response(\n  candidates=[\n    Candidate(\n      content=Content(parts=[Part(\n" +
		`        text="""` + text + `"""` + "\n      )]),\n      finish_reason='STOP'\n    ),\n  ]\n)\n"
	if s := readOne(t, printed); !s.Complete || s.Choices[0].Content.String() != text {
		t.Errorf("as printed it gives %s", said(s))
	}
	for width := 66; width < 125; width++ {
		s := readOne(t, wrapped(printed, width, ""))
		if s.Complete && s.Choices[0].Content.String() != text {
			t.Errorf("at %d it gives %s", width, said(s))
		}
	}
}

func TestAPasteThatSaysItLeftLinesOutIsNotComplete(t *testing.T) {
	const complete, incomplete = stream.StatusComplete, stream.StatusIncomplete
	const want = `text "Hi", stop`
	start := printedRole + printedText("Hi")
	end := printedStop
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

func TestFurtherLayoutsOfARecording(t *testing.T) {
	const request = `{"model":"m","messages":[{"role":"user","content":"Count"}]}`
	const sent = `{"method":"POST","url":{"raw":"http://localhost/v1/chat/completions"}}`
	chunks := counting()["chat"]
	sse := streamtest.Chat("c", "one", " two three")
	yaml := "request:\n  model: m\n  messages:\n  - {role: user, content: Count}\nresponse:\n  chunks:\n"
	for _, chunk := range chunks {
		choices := payload.JSON(chunk).Value().Get("choices").Raw()
		yaml += "  - object: chat.completion.chunk\n    choices: " + string(choices) + "\n"
	}
	for name, input := range map[string]string{
		"saved examples": `{"item":[{"request":` + sent + `,"response":[{"code":200,"body":` + quote(sse) + `}]}]}`,
		"timed pieces": `{"request":` + sent + `,"response":{"status":200,"body":[[0.1,` + quote(sse[:50]) + `],[0.2,` +
			quote(sse[50:]) + `]]}}`,
		"a trace":       `{"input":` + request + `,"output":[` + strings.Join(chunks, ",") + `]}`,
		"parsed chunks": yaml,
	} {
		s := readOne(t, input)
		if !s.Complete || !isWholeCount(s) {
			t.Errorf("%s: got %s; %s", name, said(s), faults(s))
		}
	}
}

func TestAFullRowMayHaveLostASpaceWhereOthersEndEarly(t *testing.T) {
	paste := `data: {"id":"chatcmpl-` + "\n" +
		`1234","choices":[{"index":0,"delta":{"ro` + "\n" +
		`le":"assistant","content":"The theory of` + "\n" +
		`relativity"},"finish_reason":"stop"}]}` + "\n\n" + streamtest.Done
	if s := readOne(t, paste); s.Complete || faults(s) != "capture-wrapped@4" {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}

func TestWrappedObjectsOfOneClassBehindAnIndentAndATime(t *testing.T) {
	var lines []string
	for _, p := range counting()["gemini"] {
		lines = append(lines, asObject.print(strings.Replace(p, "one", "12345678", 1)))
	}
	log := logged("%s got %s", plain)(strings.Join(lines, "\n"))
	for width := 41; width < 100; width++ {
		s := readOne(t, wrapped(log, width, "    "))
		if s.Complete && said(s) != `text "12345678 two three", STOP` {
			t.Errorf("at %d it gives %s", width, said(s))
		}
	}
}

func TestWrappedTextThatQuotesALogIsKept(t *testing.T) {
	const quoted = `2026-03-01T23:59:59.900Z got data: {"id":"d","object":"chat.completion.chunk","choices":[]}`
	for length := range 80 {
		text := strings.Repeat("x", length) + quoted
		inputs := []string{
			logged("%s got %s", plain)(eachPayload(streamtest.Chat("c", text), "\n", plain)),
			printedRole + printedText(text) + printedStop,
		}
		for _, input := range inputs {
			s := readOne(t, wrapped(input, 80, ""))
			if !s.Complete || s.Choices[0].Content.String() != text {
				t.Errorf("got %s; %s; from\n%s", said(s), faults(s), wrapped(input, 80, ""))
			}
		}
	}
}

func TestCopiesUnderOneLabelAreNamedWhereNoEventOpensTheStream(t *testing.T) {
	for _, name := range []string{"gemini", "ollama"} {
		for size := 1; size <= 3; size++ {
			var lines []string
			payloads := counting()[name]
			for batch := range slices.Chunk(payloads[:3], size) {
				lines = slices.Concat(lines, batch, batch)
			}
			s := readOne(t, logged("%s got %s", plain)(strings.Join(append(lines, payloads[3]), "\n")))
			if s.Complete || !strings.Contains(faults(s), "capture-echoed") {
				t.Errorf("%s in batches of %d: got %s; %s", name, size, said(s), faults(s))
			}
		}
	}
}

func TestALineThatLostItsStartInARecordedBodyIsNamed(t *testing.T) {
	lines := counting()["gemini"]
	body := "data: " + lines[0] + "\n\n" + lines[1][20:] + "\n\ndata: " + lines[3] + "\n\n"
	s := readOne(t, `{"request":{"url":"http://localhost/"},"response":{"status":200,"body":`+quote(body)+`}}`)
	if s.Complete || !strings.Contains(faults(s), "capture-line-unread") {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}
