package input_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

// otherMessages are what the rest of a program logs. A logger writes its prefix before the first line alone.
var otherMessages = []string{
	// Stack traces
	"lost the pool\njava.sql.SQLException: closed\n\tat app.Pool.take(Pool.java:41)\n\t... 23 more\n" +
		"Caused by: java.io.EOFException\n\t... 9 common frames omitted",
	"a job failed\nTraceback (most recent call last):\n  File \"job.py\", line 9, in run\n    reply = Client(\n" +
		"    ...<3 lines>...\n        model=model, index=index)\n    ^^^^^\nKeyError: 'choices'",
	"a job failed\nTraceback (most recent call last):\n  File \"job.py\", line 2, in f\n    ...\n" +
		"  [Previous line repeated 996 more times]\nrequests.HTTPError: 404 Client Error: Not Found for url: /x",
	"could not send\n    at send (mailer.js:12:9)\n    ... 4 lines matching cause stack trace ...\n" +
		"    at async run (main.js:3:1) {\n  code: 'ECONNRESET',\n  response: { status: 502, data: [Object] }\n}",
	"panic: nil map\n\ngoroutine 7 [running]:\nmain.put({0x4b2f60, 0x3}, ...)\n\t/app/main.go:12 +0x1d\n" +
		"...additional frames elided...",
	"a job failed\nTraceback (most recent call last):\n  File \"job.py\", line 3, in f\n" +
		`    return {"choices": [{"delta": {"content": text}}]}` + "\nNameError: text",
	"a job failed\nTraceback (most recent call last):\n  File \"job.py\", line 4, in f\n" +
		`    yield "data: [DONE]\n\n"` + "\nTypeError: no",
	"panicked at main.rs:2:5:\ncalled `unwrap()` on an `Err` value: Os { code: 2, kind: NotFound }",
	// SQL
	`Query(id='7', text="""SELECT`,
	"INSERT INTO Users(\n  id, name) VALUES (1, 2)",
	"CREATE TABLE Messages(",
	"SELECT id\n  FROM turns\n WHERE meta @> '{\"role\": \"assistant\"}'",
	"result\n   id: 1\nevent: push\n data: {\"ref\": \"main\"}",
	"SELECT * FROM t WHERE role='assistant' AND content='x' AND id IN (",
	"UPDATE docs SET body='{\"type\": \"note\", \"text\": \"it''s",
	"UPDATE jobs SET done=true, model='m' WHERE (id=7)",
	// Tables
	"totals\n      id  role\n0      1  user\n..   ...   ...\n99   100  user\n\n[100 rows x 2 columns]",
	"pools\n+----+------+\n| id | data |\n+----+------+\n|  1 | {\"a\" |\n+----+------+",
	"by host\nhost\tcount\ttime\na\t3\t10:00:01",
	"build\nid: 7\nevent: push\nstatus: 500\nretry: 3",
	// Other programs' JSON
	`row {"id": 5, "name": "Ann", "bio": "lorem ips`,
	`row {"id":"u-5","tags":[`,
	`user data: {"id": 5, "name": "Ann"}`,
	`user data: {"id": "5", "bio": "lorem ips`,
	`signed in {"role": "admin", "content": "dashboard"}`,
	`cached {"role": "assistant", "content": "an old answer"}`,
	`page {"content": "a"} {"content": "b"}`,
	`declined {"error": {"message": "card expired", "type": "invalid_request_error", "code": "card"}}`,
	`upstream {"error": "timeout"}`,
	`socket {"type": "ping"}`,
	`quiz {"choices": ["a", "b"], "question": "Which one is`,
	`billing {"model": "m", "usage": {"prompt_tokens": 3, "completion_tokens": 4}}`,
	`inbox {"messages": [{"from": "ann", "text": "hi"}]}`,
	"settings {\n  \"type\": \"message\",\n  \"index\": 0\n}",
	`rest "name": "Ann", "admin": true}}`,
	"Order(id=7, lines=[Line(sku='A1', count=2)])",
	"Order(id='7', note='a long note that is cu",
	"state {'id': 7, 'content': 'x', 'done': False}",
	"redis said b'PONG'",
	// Other programs' output
	"backup [DONE]",
	"upload data: [DONE]",
	"tests\n..........",
	"loading\n... done",
	"embedding\n... 12 chunks embedded",
	"cron\n== Info: Connected",
	"settings\nrequest:\n  method: POST\n  url: http://x/y\nresponse:\n  status: 200",
	`audit {"log":{"entries":[{"request":"x`,
	"migrating... [DONE]",
	`127.0.0.1:50312 - "GET /health HTTP/1.1" 200 OK`,
	"health check\ncurl: (7) Failed to connect to db port 5432",
	httpExchange,
}

const httpExchange = "webhook\nPOST /hook HTTP/1.1\nHost: x\n\nHTTP/1.1 404 Not Found\nContent-Length: 0"

// A logFormat writes one message of a logging statement, at a time.
type logFormat func(at, statement, message string) string

var logFormats = map[string]logFormat{
	"prefix": func(at, statement, message string) string { return at + " INFO " + statement + " " + message + "\n" },
	"CSV": func(at, statement, message string) string {
		return Table(',', []string{at, statement, "CELL", "INFO"}, []string{message})
	},
	"logfmt": func(at, statement, message string) string {
		return "ts=" + at + " from=" + statement + " msg=" + strconv.Quote(message) + "\n"
	},
	"record": func(at, statement, message string) string {
		return `{"time":"` + at + `","msg":` + Quote(statement+" "+message) + "}\n"
	},
	"record with a logger": func(at, statement, message string) string {
		return `{"time":"` + at + `","logger":"` + statement + `","msg":` + Quote(message) + "}\n"
	},
	"JSON after the message": func(at, statement, message string) string {
		first, trace, _ := strings.Cut(message+"\n", "\n")
		return at + " " + statement + " " + first + "\t" + `{"host": "web", "try": 1}` + "\n" + trace
	},
	"record in a record": func(at, statement, message string) string {
		record := `{"logger":"` + statement + `","msg":` + Quote(message) + "}"
		return `{"timestamp":"` + at + `","line":` + Quote(record) + "}\n"
	},
	"docker": func(at, statement, message string) string {
		return dockerLog(at + " " + statement + " " + message)
	},
	"compose": func(at, statement, message string) string {
		return Logged("app-1  | %[2]s", Plain)(at + " " + statement + " " + message)
	},
}

// notations give the messages in which a stream is logged.
var notations = map[string]func(sse string) string{
	"SSE":     Plain,
	"JSON":    func(sse string) string { return EachPayload(sse, "\n", Plain) },
	"printed": func(sse string) string { return EachPayload(sse, "\n", asObject.print) },
	"dicts":   func(sse string) string { return EachPayload(sse, "\n", asDict.print) },
	"bytes": func(sse string) string {
		return regexp.MustCompile(`(?m)^.+$`).ReplaceAllStringFunc(sse, func(line string) string {
			return "got " + PythonBytes(line)
		})
	},
	"quoted": func(sse string) string {
		return EachPayload(sse, "\n", func(data string) string { return "got " + strconv.Quote(data) })
	},
}

// toLog returns the messages in which a notation logs a stream.
func toLog(notation func(string) string, sse string) []string {
	return strings.FieldsFunc(notation(strings.ReplaceAll(sse, "\r", "")), func(r rune) bool { return r == '\n' })
}

func TestEveryNotationIsReadInEveryFormatOfLog(t *testing.T) {
	const text = `It's "six" \ {`
	chat := streamtest.Chat("c", "a", text, "b")
	for formatName, format := range logFormats {
		for notationName, notation := range notations {
			var log strings.Builder
			for _, message := range toLog(notation, chat) {
				log.WriteString(format("2026-03-01T10:00:00.000Z", "app.llm", message))
			}
			s := readtest.One(t, log.String())
			isTextWhole := s.Choices[0].Content.String() == "a"+text+"b" && s.Choices[0].Finish == "stop"
			if !isTextWhole || !s.Complete || streamtest.Faults(s) != "" {
				t.Errorf("%s in %s gives %s; %s", notationName, formatName, streamtest.Said(s), streamtest.Faults(s))
			}
		}
	}
}

// verdicts writes out the messages and the findings of some streams, without their lines.
func verdicts(streams []*stream.Stream) string {
	var text strings.Builder
	for _, s := range streams {
		fmt.Fprintln(&text, s.Status, s.Events, streamtest.Said(s))
		for _, f := range s.Findings {
			fmt.Fprintln(&text, " ", f.Rule.ID, f.Count)
		}
	}
	return text.String()
}

func drawKey[V any](t *rapid.T, from map[string]V, label string) V {
	return from[rapid.SampledFrom(slices.Sorted(maps.Keys(from))).Draw(t, label)]
}

func TestALogsOtherLinesChangeNoMessageAndNoVerdict(t *testing.T) {
	samples := map[string]string{"chat": streamtest.Chat("c", "It is", " six")}
	for _, name := range []string{"anthropic-tool-calls", "responses-tool-calls", "gemini-tool-calls", "ollama-text"} {
		samples[name] = streamtest.Sample(t, name)
	}
	rapid.Check(t, func(t *rapid.T) {
		format := drawKey(t, logFormats, "format")
		messages := toLog(drawKey(t, notations, "notation"), drawKey(t, samples, "sample"))
		others := rapid.MapOfN(rapid.IntRange(0, len(messages)), rapid.SampledFrom(otherMessages), 1, 6).Draw(t, "others")
		// Before any chunk, two other messages may look like a response and its end, as docs/inputs.md says.
		beginsWithChunk := strings.ContainsAny(messages[0], "{(")
		if others[1] != "" && !beginsWithChunk {
			delete(others, 0)
		}

		var clean, noisy strings.Builder
		for i := range len(messages) + 1 {
			at := fmt.Sprintf("2026-03-01T10:00:00.%03dZ", i)
			if other, isHere := others[i]; isHere {
				noisy.WriteString(format(at, "app.jobs", other))
			}
			if i < len(messages) {
				clean.WriteString(format(at, "app.llm", messages[i]))
				noisy.WriteString(format(at, "app.llm", messages[i]))
			}
		}
		want := verdicts(readtest.All(t, clean.String()))
		got := verdicts(readtest.All(t, noisy.String()))
		if got != want {
			t.Fatalf("%s\ngives\n%sand without the other lines\n%s", noisy.String(), got, want)
		}
	})
}

func TestOneLineDoesNotMakeAStreamOfAnotherDialect(t *testing.T) {
	start := Logged("%s llm %s", Plain)(streamtest.Role("c") + streamtest.Text("c", "a"))
	end := Logged("%s llm %s", Plain)(streamtest.Stop("c"))
	for other, streams := range map[string]int{
		`{"type":"finish"}`: 1,
		`0:"a"`:             1,
		"event: error":      1,
		`0:"a"` + "\n" + `d:{"finishReason":"stop"}`: 2,
	} {
		got := readtest.All(t, start+Logged("%s jobs %s", Plain)(other)+end)
		isFaulty := func(s *stream.Stream) bool { return !s.Complete || s.Choices[0].Content.String() != "a" }
		if len(got) != streams || slices.ContainsFunc(got, isFaulty) {
			t.Errorf("%s gives %s", other, readtest.Everything(got, nil))
		}
	}
}
