package input_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/pretty"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const (
	key  = "secret-key-0123456789"
	head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
)

func quote(text string) string { return string(payload.Quote(text)) }

func eachLine(text string, wrap func(i int, line string) string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n") {
		out.WriteString(wrap(i, line))
	}
	return out.String()
}

// logged writes each line with a format, in which %[1]s is a time and %[2]s the line.
func logged(format string, encode func(string) string) func(string) string {
	return func(text string) string {
		return eachLine(text, func(i int, line string) string {
			at := time.Date(2026, 3, 1, 23, 59, 59, 900e6, time.UTC).Add(time.Duration(i) * 10 * time.Millisecond)
			return fmt.Sprintf(format+"%.0[1]s\n", at.Format("2006-01-02T15:04:05.000Z"), encode(line))
		})
	}
}

func plain(text string) string { return text }

func eachPayload(text, separator string, wrap func(string) string) string {
	var all []string
	for _, m := range regexp.MustCompile(`(?m)^(?:data: ?)?(\{.*\})\r?$`).FindAllStringSubmatch(text, -1) {
		all = append(all, wrap(m[1]))
	}
	return strings.Join(all, separator)
}

func eachRead(text string, size int, wrap func(string) string) (out string) {
	for piece := range slices.Chunk([]byte(text), size) {
		out += wrap(string(piece))
	}
	return out
}

func pythonBytes(text string) string {
	out := "b'"
	for _, c := range []byte(text) {
		switch {
		case c == '\'' || c == '\\':
			out += `\` + string(c)
		case c == '\n':
			out += `\n`
		case c < ' ' || c > '~':
			out += fmt.Sprintf(`\x%02x`, c)
		default:
			out += string(c)
		}
	}
	return out + "'"
}

func indented(text string) string {
	return strings.TrimSpace(string(pretty.PrettyOptions([]byte(text), &pretty.Options{Indent: "  "})))
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(text))
	w.Close()
	return out.String()
}

func chunked(text string) string {
	return eachRead(text, 97, func(piece string) string {
		return fmt.Sprintf("%x\r\n%s\r\n", len(piece),
			piece)
	}) + "0\r\n\r\n"
}

func traced(block, data string) string {
	out := fmt.Sprintf("%s, %d bytes (%#[2]x)\n", block, len(data))
	for at := 0; at < len(data); at += 16 {
		row := data[at:min(at+16, len(data))]
		out += fmt.Sprintf("%04x: %-48s%s\n", at, fmt.Sprintf("% x", row), strings.Repeat(".", len(row)))
	}
	return out
}

func har(content string) string {
	return `{"log":{"version":"1.2","creator":{},"entries":[{"request":{"method":"GET","url":"http://localhost/"},` +
		`"response":{"status":200,"content":{"mimeType":"text/html","text":"<p>"}}},` +
		`{"request":{},"response":{"status":200,"content":{"mimeType":"application/json","text":"{\"delta\":3,` +
		`\"choices\":[\"red\"]}"}}},` +
		`{"request":{"method":"POST","url":"http://localhost/v1?key=` + key +
		`","postData":{"text":"{\"messages\":[]}"}},"response":{"status":200,` +
		`"content":{"mimeType":"text/event-stream",` + content + `}}}]}}`
}

func yamlText(text string, style yaml.Style, indent int) string {
	out, _ := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: style})
	return strings.ReplaceAll(strings.TrimSuffix(string(out), "...\n"), "\n", "\n"+strings.Repeat(" ", indent))
}

const meter = "\r100  2160    0  1424  100   736   2285   1181 --:--:-- --:--:-- --:--:--  3461"

// forms are the ways in which people save a stream.
var forms = map[string]func(sse string) string{
	"CRLF":           func(s string) string { return eachLine(s, func(_ int, l string) string { return l + "\r\n" }) },
	"CR":             func(s string) string { return eachLine(s, func(_ int, l string) string { return l + "\r" }) },
	"BOM":            func(s string) string { return "\ufeff" + s },
	"trimmed":        strings.TrimSpace,
	"trailing space": logged("%[2]s ", plain),
	"UTF-16": func(s string) string {
		out, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return out
	},
	"gzip": gzipped,
	"zstd": func(s string) string { w, _ := zstd.NewWriter(nil); return string(w.EncodeAll([]byte(s), nil)) },

	"curl -i": func(s string) string { return "HTTP/1.1 100 Continue\r\n\r\n" + head + s },
	"curl -iL, HTTP/2": func(s string) string {
		return "HTTP/2 307 \r\nlocation: /x\r\n\r\nHTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n" + s
	},
	"curl --raw":    chunked,
	"curl -i --raw": func(s string) string { return head + chunked(s) },
	"curl with a meter": func(s string) string {
		return "  % Total    % Received\n" + meter + s[:40] + meter + "\n" + s[40:]
	},
	"curl -v": func(s string) string {
		return "* Connected\n> POST /v1 HTTP/2\r\n> authorization: Bearer " + key +
			"\r\n> \r\n} [5 bytes data]\n< HTTP/2 200 \r\n< content-type: text/event-stream\r\n< \r\n" +
			s[:50] + "{ [256 bytes data]\n" + s[50:] + "* Connection #0 to host localhost left intact\n"
	},
	"curl --trace": func(s string) string {
		return "== Info: Connected\n" + traced("=> Send header",
			"POST /v1 HTTP/1.1\r\nAuthorization: Bearer "+key+"\r\n\r\n") +
			traced("<= Recv header", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n") +
			eachRead(chunked(s), 300, func(r string) string { return traced("<= Recv data", r) })
	},
	"HTTPie": func(s string) string {
		return "POST /v1 HTTP/1.1\nX-Api-Key: " + key + "\n\n" + indented(`{"model":"m","messages":[]}`) +
			"\n\n" + head +
			regexp.MustCompile(`(?m)\{.*\}`).ReplaceAllStringFunc(s, indented)
	},

	"shell session": func(s string) string { return "$ curl -N localhost -d '{\"messages\":[]}'\n" + s + "$ " },
	"Markdown": func(s string) string {
		return "Raw data: below.\n\n```\n" + s + "```\n\nIt ends with `data: [DONE]`.\n"
	},
	"no blank lines": func(s string) string {
		return "It says:\n" + regexp.MustCompile(`(\r?\n)+`).ReplaceAllString(s, "\n")
	},
	"double spaced": func(s string) string { return "It says:\n" + logged("%[2]s\n", plain)(s) },
	"indented":      logged("    %[2]s", plain),
	"no-break spaces": func(s string) string {
		return regexp.MustCompile(`(?m)^data: `).ReplaceAllString(s, "data:\u00a0")
	},
	"fenced cassette": func(s string) string {
		return "```yaml\ninteractions:\n- response: {headers: {content-type: text/event-stream}, body: " +
			quote(s) + "}\n```\nWhy?\n"
	},
	"syslog": func(s string) string {
		return "Mar  1 10:00:00 gw[7]: " + strings.NewReplacer("\r", "", "\n", "#012").Replace(s)
	},
	"Python strings": logged("%s it's {'line': '%s'}", strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace),
	"out of its quotes": func(s string) string {
		return "I got\n" + logged("%[2]s", func(l string) string { return quote(l)[1 : len(quote(l))-1] })(s)
	},
	"several to a line": func(s string) string { return "chunk=" + eachPayload(s, " chunk=", plain) },
	"mail":              logged("> > %[2]s", plain),
	"line numbers": func(s string) string {
		return eachLine(s, func(i int, l string) string { return fmt.Sprintf("%6d\t%s\n", i+1, l) })
	},
	"timestamps":    logged("%s %s", plain),
	"colour":        logged("\x1b[32m%s\x1b[0m \x1b[1mDEBUG\x1b[0m %s\x1b[0m", plain),
	"compose":       logged("gateway-1  | %s %s\ndb-1       | it's alive {ok}", plain),
	"fields after":  logged("%s INFO %s took=3ms request_id=7", plain),
	"logger's JSON": logged(`%s {"user":"u"} upstream: %s`, plain),
	"logfmt":        logged("ts=%s level=debug msg=%s bytes=9", strconv.Quote),
	"CSV":           logged(`%s,"%s",info`, strings.NewReplacer(`"`, `""`).Replace),
	"JSON log": logged(`{"time":%q,"ctx":{"chunk":%s},"level":"debug"}`+"\n"+`{"level":"error",`+
		`"error":"db is down"}`, quote),
	"Python lines": logged("%s DEBUG %s", pythonBytes),
	"Python reads": func(s string) string {
		return eachRead(s, 61, func(r string) string { return pythonBytes(r) + "\n" })
	},
	"Python list": func(s string) string {
		return "[" + eachRead(s, 61, func(r string) string { return pythonBytes(r) + ", " }) + "]\n"
	},
	"whole body": func(s string) string {
		return `{"level":"info","request":{"messages":[]},"response":{"body":` + quote(s) + "}}\n"
	},
	"docker, split": dockerLog,
	"nested": func(s string) string {
		return dockerLog(logged(`{"ts":%q,"msg":%s}`, func(l string) string { return quote("got " + l) })(s))
	},
	"CRI, split": func(s string) string {
		return eachLine(s, func(_ int, l string) string {
			half := len(l) / 2
			return "2026-03-01T10:00:00.123456789Z stdout P " + l[:half] +
				"\n2026-03-01T10:00:00.123456789Z stdout F " + l[half:] + "\n"
		})
	},

	"JSON lines":       func(s string) string { return eachPayload(s, "\n", plain) },
	"JSON array":       func(s string) string { return "[" + eachPayload(s, ",", plain) + "]" },
	"indented array":   func(s string) string { return indented("[" + eachPayload(s, ",", plain) + "]") },
	"Gemini's array":   func(s string) string { return "[" + eachPayload(s, "\n,\r\n", indented) + "\n]" },
	"indented objects": func(s string) string { return eachPayload(s, "\n", indented) },
	"prefixed objects": func(s string) string {
		return logged("web-1  | %s %s", plain)(eachPayload(s, "\n", indented))
	},
	"prefixed JSON": func(s string) string { return logged("%s chunk: %s", plain)(eachPayload(s, "\n", plain)) },
	"objects in fields": func(s string) string {
		return logged(`{"ts":%q,"chunk":%s}`, plain)(eachPayload(s, "\n", plain))
	},
	"DevTools": func(s string) string {
		var rows string
		for _, match := range regexp.MustCompile(`(?m)^data: ?(.*?)\r?$`).FindAllStringSubmatch(s, -1) {
			rows += "\tmessage\t" + match[1] + "\t10:00:00.123\n"
		}
		return "ID\tType\tData\tTime\n" + rows
	},

	"wrapped":            func(s string) string { return wrapped(s, 61, "") },
	"wrapped, indented":  func(s string) string { return wrapped(s, 47, "    ") },
	"wrapped mail":       func(s string) string { return wrapped(s, 53, "> ") },
	"wrapped log":        func(s string) string { return wrapped(logged("%s INFO req=7 %s", plain)(s), 67, "") },
	"wrapped JSON lines": func(s string) string { return wrapped(eachPayload(s, "\n", plain), 29, "") },
	"colour inside":      strings.NewReplacer(`":`, "\x1b[01;31m\x1b[K\":\x1b[m\x1b[K").Replace,
	"HTML":               func(s string) string { return "<pre>" + html.EscapeString(s) + "</pre>" },
	"logged twice":       logged("%[1]s received %[2]s\n%[1]s sent %[2]s", plain),
	"printed objects":    func(s string) string { return eachPayload(s, "\n", asObject.print) },
	"printed list":       func(s string) string { return "[" + eachPayload(s, ", ", asObject.print) + "]" },
	"printed, laid out":  func(s string) string { return eachPayload(s, "\n", asRich.print) },
	"printed dicts": func(s string) string {
		return logged("%s got %s", plain)(eachPayload(s, "\n", asDict.print))
	},
	"printed in a record": func(s string) string {
		return logged(`{"ts":%q,"msg":%s}`, quote)(eachPayload(s, "\n", asObject.print))
	},
	"console.log": func(s string) string { return eachPayload(s, "\n", asNode.print) },

	"HAR": func(s string) string { return indented(har(`"text":` + quote(s))) },
	"HAR of Chrome's events": func(s string) string {
		messages := eachPayload(s, ",", func(p string) string {
			return `{"eventName":"message","data":` +
				quote(p) + "}"
		})
		if strings.Contains(s, streamtest.Done) {
			messages += `,{"data":"[DONE]"}`
		}
		return strings.TrimSuffix(har(`"size":0`), "}]}}") + `,"_eventSourceMessages":[` + messages + "]}]}}"
	},
	"HAR base64": func(s string) string {
		return har(`"encoding":"base64","text":"` + base64.StdEncoding.EncodeToString([]byte(s)) + `"`)
	},
	"vcrpy": func(s string) string {
		return "interactions:\n- request:\n    body: '{\"messages\":[]}'\n    uri: http://localhost/\n  response:\n" +
			"    status: {code: 200}\n    body:\n      string: " + yamlText(s, yaml.DoubleQuotedStyle, 8)
	},
	"vcrpy, gzip": func(s string) string {
		return "interactions:\n- request: {uri: 'http://localhost/'}\n  response:\n    status: {code: 200}\n" +
			"    body:\n      string: !!binary |\n        " +
			base64.StdEncoding.EncodeToString([]byte(gzipped(s))) + "\n"
	},
	"go-vcr": func(s string) string {
		return "---\nversion: 2\ninteractions:\n- request: {url: 'http://localhost/'}\n  response:\n    code: 200\n" +
			"    body: |+\n" + logged("      %[2]s", plain)(s)
	},
	"Ruby VCR": func(s string) string {
		return "---\nhttp_interactions:\n- request: {uri: 'http://localhost/'}\n  response:\n" +
			"    status: {code: 200}\n    body:\n      base64_string: " +
			base64.StdEncoding.EncodeToString([]byte(s)) + "\n"
	},
}

func dockerLog(text string) string {
	return eachLine(text, func(_ int, line string) (out string) {
		for piece := range slices.Chunk([]rune(line+"\n"), 120) {
			out += `{"log":` + quote(string(piece)) + `,"stream":"stdout","time":"2026-03-01T10:00:00.123Z"}` + "\n"
		}
		return out
	})
}

// spaceless forgives an indenting tool for the spaces that it adds to arguments sent as JSON.
var spaceless = strings.NewReplacer(" ", "", "\n", "")

func checkForm(t failer, name, sse string) {
	t.Helper()
	want, got := readOne(t, sse), readOne(t, forms[name](sse))
	same := said(want) == said(got)
	if want.Dialect != "openai-chat" {
		same = spaceless.Replace(said(want)) == spaceless.Replace(said(got))
	}
	if !same {
		t.Fatalf("%s gives\n%s\n%s\nand the clean stream\n%s", name, said(got), faults(got), said(want))
	}
	for _, f := range got.Findings {
		if f.Severity == stream.SeverityError && want.Findings.Of(f.Rule) == nil {
			t.Fatalf("%s is blamed on the server: %s: %s", name, f.Rule.ID, f.Message)
		}
	}
	if x := got.Exchange; strings.Contains(fmt.Sprint(x.URL, x.Header, string(x.RequestBody)), key) {
		t.Fatalf("%s keeps the key", name)
	}
}

func TestEveryFormOfEveryDialect(t *testing.T) {
	samples := []string{
		"qwen-tool-calls", "anthropic-tool-calls", "responses-tool-calls", "gemini-tool-calls",
		"dashscope-text", "ollama-text", "ag-ui-run", "ai-sdk-ui-steps", "cohere-tool-calls", "cohere-v1-text",
	}
	for name := range forms {
		for _, sample := range samples {
			tableNeedsSSE := name == "DevTools" && !strings.Contains(streamtest.Sample(t, sample), "data:")
			clientRejectsCRLF := name == "CRLF" && sample == "ag-ui-run"
			if !tableNeedsSSE && !clientRejectsCRLF {
				t.Run(name+"/"+sample, func(t *testing.T) { checkForm(t, name, streamtest.Sample(t, sample)) })
			}
		}
	}
}

func TestAnHTTPChunkMayBeginWithWhatLooksLikeCurlsError(t *testing.T) {
	const answer = "curl: (18) is what it prints"
	sse := streamtest.Chat("c", answer)
	at := strings.Index(sse, answer)
	raw := fmt.Sprintf("%x\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", at, sse[:at], len(sse)-at, sse[at:])
	s := readOne(t, raw)
	if !s.Complete || s.Choices[0].Content.String() != answer {
		t.Errorf("got %v with %s", s, faults(s))
	}
}

func TestUnwrappingLeavesTextThatLooksLikeAWrapper(t *testing.T) {
	names := slices.Sorted(maps.Keys(forms))
	rapid.Check(t, func(t *rapid.T) {
		sse := streamtest.AnyMessage(t).Stream(t, "c")
		for _, name := range names {
			if name != "zstd" && !strings.Contains(name, "gzip") { // slow, and blind to the text
				checkForm(t, name, sse)
			}
		}
	})
}

func TestLinesAreThoseOfTheUsersFile(t *testing.T) {
	sse := streamtest.Chat("c", "a", "needle", "b")
	// In these the text is not on the line where its event begins, or lines are not counted by LF.
	movesText := regexp.MustCompile(`^CR$|split|nested|reads|raw|gzip|zstd|wrapped|laid out|console`)
	for name, form := range forms {
		text := form(sse)
		before, _, plainly := strings.Cut(text, "needle")
		if !plainly || movesText.MatchString(name) {
			continue
		}
		if got, want := readOne(t, text).Choices[0].Content.Locate(1).Line, 1+strings.Count(before, "\n"); got != want {
			t.Errorf("%s: the text is on line %d, not %d", name, want, got)
		}
	}
}

func TestTimesInAPrefix(t *testing.T) {
	sse := streamtest.Chat("c", "a")
	// The times of these forms cross midnight.
	for _, name := range []string{"timestamps", "colour", "logfmt", "JSON log", "Python lines"} {
		timing := readOne(t, forms[name](sse)).Timing
		if timing == nil || timing.Total != 60*time.Millisecond || timing.FirstToken() != stream.Unknown {
			t.Errorf("%s: %+v", name, timing)
		}
	}
	if coarse := readOne(t, logged("10:00:01 %[2]s", plain)(sse)); coarse.Timing != nil {
		t.Errorf("whole seconds gave times: %+v", coarse.Timing)
	}
}

func TestTraceASCII(t *testing.T) {
	body := strings.ReplaceAll(streamtest.Sample(t, "responses-tool-calls"), "\n", ".")
	body = regexp.MustCompile(`[^ -~]`).ReplaceAllString(body, "...")
	trace := fmt.Sprintf("<= Recv header, 17 bytes (0x11)\n0000: HTTP/1.1 200 OK\n<= Recv data, "+
		"%d bytes (%#[1]x)\n", len(body))
	for at := 0; at < len(body); at += 64 {
		trace += fmt.Sprintf("%04x: %s\n", at, body[at:min(at+64, len(body))])
	}
	s := readOne(t, trace)
	const want = `text "Let me look.", call_Ry6tD2hMw9=get_weather({"city":"......"}), completed, 71+23=94, ` +
		"incomplete"
	if said(s) != want || faults(s) != "capture-lossy@1" {
		t.Errorf("got %s; %s", said(s), faults(s))
	}
}

func TestInputWithNoStreamSaysWhatItIs(t *testing.T) {
	for input, want := range map[string]string{
		"": "it is empty",
		"<html>\n<head><title>502 Bad Gateway</title></head>":                     "502 Bad Gateway",
		"<!DOCTYPE html>\n<p>Sign in":                                             "it is a web page",
		"PK\x03\x04\x14\x00":                                                      "zip archive",
		strings.Repeat("\x00", 257) + "ustar\x0000\n" + streamtest.Chat("c", "a"): "tar archive",
		"{\\rtf1\\ansi\n" + streamtest.Chat("c", "a"):                             "rich text",
		"<Buffer 64 61 74 61>":                                                    "dump of a Buffer",
		`{"detail":"Not Found"}`:                                                  "Not Found",
		"curl: (7) Failed to connect":                                             "Failed to connect",
		`$ curl -H "x-api-key: ` + key + `" URL`:                                  "x-api-key: REDACTED",
		"Authorization: Bearer " + key:                                            "it begins \"Authorization: REDACTED",
	} {
		_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || !strings.Contains(none.Hint, want) {
			t.Errorf("%q gave %v, not %q", input, err, want)
		}
	}
}

func TestErrorBodies(t *testing.T) {
	for input, want := range map[string]string{
		`{"error":{"message":"bad","type":"invalid"}}`:                                        "0 bad (invalid)",
		"[{\n  \"error\": {\"code\": 400, \"message\": \"bad\", \"status\": \"INVALID\"}\n}]": "400 bad (INVALID 400)",
		`{"code":"InvalidApiKey","message":"bad","request_id":"r"}`:                           "0 bad (InvalidApiKey)",
		"HTTP/2 429\r\n\r\n{\n  \"detail\": \"slow down\"\n}\nWhy?":                           "429 slow down",
		"HTTP/1.1 502 Bad Gateway\r\n\r\n<html>\n\n<title>Oops</title>":                       "502 Oops",
		"HTTP/1.1 503 Unavailable\r\n\r\n":                                                    "503 Unavailable",
		"> POST / HTTP/1.1\n> x-api-key: " + key + "\n>\n< HTTP/1.1 401 No\n<\n" + key + "?":  "401 REDACTED?",
	} {
		if s := readOne(t, input); !s.Refused() || fmt.Sprint(s.Error.Status, " ", s.Error) != want {
			t.Errorf("%q gave %v, not %s", input, s.Error, want)
		}
	}
}

func TestATraceNamesItsHost(t *testing.T) {
	block := func(kind, line string) string {
		return fmt.Sprintf("%s, %d bytes (0x0)\n0000: %s\n", kind, len(line)+2, line)
	}
	for _, target := range []string{"/v1/chat", "http://api.x.ai/v1/chat"} { // the second is how a proxy is asked
		trace := block("=> Send header", "POST "+target+" HTTP/1.1") + block("=> Send header", "Host: api.x.ai") +
			block("<= Recv header", "HTTP/1.1 200 OK") + block("<= Recv data", `data: {"id":"c","choices":[]}`)
		streams, err := inspect.ReadAll(strings.NewReader(trace), inspect.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if s := streams[0]; s.Provider != "xai" {
			t.Errorf("%s: the provider is %q, and the URL %s", target, s.Provider, s.Exchange.URL)
		}
	}
}
