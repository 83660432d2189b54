package input_test

import (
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
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func chunked(text string) string {
	return EachRead(text, 97, func(piece string) string {
		return fmt.Sprintf("%x\r\n%s\r\n", len(piece),
			piece)
	}) + "0\r\n\r\n"
}

func yamlText(text string, style yaml.Style, indent int) string {
	out, _ := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: style})
	return strings.ReplaceAll(strings.TrimSuffix(string(out), "...\n"), "\n", "\n"+strings.Repeat(" ", indent))
}

const meter = "\r100  2160    0  1424  100   736   2285   1181 --:--:-- --:--:-- --:--:--  3461"

// forms are the ways in which people save a stream.
var forms = map[string]func(sse string) string{
	"CRLF":           func(s string) string { return EachLine(s, func(_ int, l string) string { return l + "\r\n" }) },
	"CR":             func(s string) string { return EachLine(s, func(_ int, l string) string { return l + "\r" }) },
	"BOM":            func(s string) string { return "\ufeff" + s },
	"trimmed":        strings.TrimSpace,
	"trailing space": Logged("%[2]s ", Plain),
	"UTF-16": func(s string) string {
		out, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return out
	},
	"gzip": Gzipped,
	"zstd": func(s string) string { w, _ := zstd.NewWriter(nil); return string(w.EncodeAll([]byte(s), nil)) },

	"curl -i": func(s string) string { return "HTTP/1.1 100 Continue\r\n\r\n" + Head + s },
	"curl -iL, HTTP/2": func(s string) string {
		return "HTTP/2 307 \r\nlocation: /x\r\n\r\nHTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n" + s
	},
	"curl --raw":    chunked,
	"curl -i --raw": func(s string) string { return Head + chunked(s) },
	"curl with a meter": func(s string) string {
		return "  % Total    % Received\n" + meter + s[:40] + meter + "\n" + s[40:]
	},
	"curl -v": func(s string) string {
		return "* Connected\n> POST /v1 HTTP/2\r\n> authorization: Bearer " + Key +
			"\r\n> \r\n} [5 bytes data]\n< HTTP/2 200 \r\n< content-type: text/event-stream\r\n< \r\n" +
			s[:50] + "{ [256 bytes data]\n" + s[50:] + "* Connection #0 to host localhost left intact\n"
	},
	"curl --trace": func(s string) string {
		return "== Info: Connected\n" + Traced("=> Send header",
			"POST /v1 HTTP/1.1\r\nAuthorization: Bearer "+Key+"\r\n\r\n") +
			Traced("<= Recv header", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n") +
			EachRead(chunked(s), 300, func(r string) string { return Traced("<= Recv data", r) })
	},
	"HTTPie": func(s string) string {
		return "POST /v1 HTTP/1.1\nX-Api-Key: " + Key + "\n\n" + Indented(`{"model":"m","messages":[]}`) +
			"\n\n" + Head +
			regexp.MustCompile(`(?m)\{.*\}`).ReplaceAllStringFunc(s, Indented)
	},

	"shell session": func(s string) string { return "$ curl -N localhost -d '{\"messages\":[]}'\n" + s + "$ " },
	"Markdown": func(s string) string {
		return "Raw data: below.\n\n```\n" + s + "```\n\nIt ends with `data: [DONE]`.\n"
	},
	"no blank lines": func(s string) string {
		return "It says:\n" + regexp.MustCompile(`(\r?\n)+`).ReplaceAllString(s, "\n")
	},
	"double spaced": func(s string) string { return "It says:\n" + Logged("%[2]s\n", Plain)(s) },
	"indented":      Logged("    %[2]s", Plain),
	"no-break spaces": func(s string) string {
		return regexp.MustCompile(`(?m)^data: `).ReplaceAllString(s, "data:\u00a0")
	},
	"fenced cassette": func(s string) string {
		return "```yaml\ninteractions:\n- response: {headers: {content-type: text/event-stream}, body: " +
			Quote(s) + "}\n```\nWhy?\n"
	},
	"syslog": func(s string) string {
		return "Mar  1 10:00:00 gw[7]: " + strings.NewReplacer("\r", "", "\n", "#012").Replace(s)
	},
	"Python strings": Logged("%s it's {'line': '%s'}", strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace),
	"out of its quotes": func(s string) string {
		return "I got\n" + Logged("%[2]s", func(l string) string { return Quote(l)[1 : len(Quote(l))-1] })(s)
	},
	"several to a line": func(s string) string { return "chunk=" + EachPayload(s, " chunk=", Plain) },
	"mail":              Logged("> > %[2]s", Plain),
	"line numbers": func(s string) string {
		return EachLine(s, func(i int, l string) string { return fmt.Sprintf("%6d\t%s\n", i+1, l) })
	},
	"timestamps":    Logged("%s %s", Plain),
	"colour":        Logged("\x1b[32m%s\x1b[0m \x1b[1mDEBUG\x1b[0m %s\x1b[0m", Plain),
	"compose":       Logged("gateway-1  | %s %s\ndb-1       | it's alive {ok}", Plain),
	"fields after":  Logged("%s INFO %s took=3ms request_id=7", Plain),
	"logger's JSON": Logged(`%s {"user":"u"} upstream: %s`, Plain),
	"logfmt":        Logged("ts=%s level=debug msg=%s bytes=9", strconv.Quote),
	"CSV":           Logged(`%s,"%s",info`, strings.NewReplacer(`"`, `""`).Replace),
	"JSON log": Logged(`{"time":%q,"ctx":{"chunk":%s},"level":"debug"}`+"\n"+`{"level":"error",`+
		`"error":"db is down"}`, Quote),
	"Python lines": Logged("%s DEBUG %s", PythonBytes),
	"Python reads": func(s string) string {
		return EachRead(s, 61, func(r string) string { return PythonBytes(r) + "\n" })
	},
	"Python list": func(s string) string {
		return "[" + EachRead(s, 61, func(r string) string { return PythonBytes(r) + ", " }) + "]\n"
	},
	"whole body": func(s string) string {
		return `{"level":"info","request":{"messages":[]},"response":{"body":` + Quote(s) + "}}\n"
	},
	"docker, split": dockerLog,
	"nested": func(s string) string {
		return dockerLog(Logged(`{"ts":%q,"msg":%s}`, func(l string) string { return Quote("got " + l) })(s))
	},
	"CRI, split": func(s string) string {
		return EachLine(s, func(_ int, l string) string {
			half := len(l) / 2
			return "2026-03-01T10:00:00.123456789Z stdout P " + l[:half] +
				"\n2026-03-01T10:00:00.123456789Z stdout F " + l[half:] + "\n"
		})
	},

	"JSON lines": func(s string) string { return EachPayload(s, "\n", Plain) },
	"JSON array": func(s string) string { return "[" + EachPayload(s, ",", Plain) + "]" },
	"indented array": func(s string) string {
		return Indented("[" + EachPayload(s, ",", Plain) + "]")
	},
	"Gemini's array":   func(s string) string { return "[" + EachPayload(s, "\n,\r\n", Indented) + "\n]" },
	"indented objects": func(s string) string { return EachPayload(s, "\n", Indented) },
	"prefixed objects": func(s string) string {
		return Logged("web-1  | %s %s", Plain)(EachPayload(s, "\n", Indented))
	},
	"objects laid out in Docker's log": func(s string) string {
		return dockerLog(EachPayload(s, "\n", func(data string) string { return "INFO chunk: " + Indented(data) }))
	},
	"prefixed JSON": func(s string) string {
		return Logged("%s chunk: %s", Plain)(EachPayload(s, "\n", Plain))
	},
	"objects in fields": func(s string) string {
		return Logged(`{"ts":%q,"chunk":%s}`, Plain)(EachPayload(s, "\n", Plain))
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
	"wrapped log":        func(s string) string { return wrapped(Logged("%s INFO req=7 %s", Plain)(s), 67, "") },
	"wrapped JSON lines": func(s string) string { return wrapped(EachPayload(s, "\n", Plain), 29, "") },
	"colour inside":      strings.NewReplacer(`":`, "\x1b[01;31m\x1b[K\":\x1b[m\x1b[K").Replace,
	"HTML":               func(s string) string { return "<pre>" + html.EscapeString(s) + "</pre>" },
	"logged twice":       Logged("%[1]s received %[2]s\n%[1]s sent %[2]s", Plain),
	"printed objects":    func(s string) string { return EachPayload(s, "\n", asObject.print) },
	"printed list":       func(s string) string { return "[" + EachPayload(s, ", ", asObject.print) + "]" },
	"printed, laid out":  func(s string) string { return EachPayload(s, "\n", asRich.print) },
	"printed dicts": func(s string) string {
		return Logged("%s got %s", Plain)(EachPayload(s, "\n", asDict.print))
	},
	"printed in a record": func(s string) string {
		return Logged(`{"ts":%q,"msg":%s}`, Quote)(EachPayload(s, "\n", asObject.print))
	},
	"console.log": func(s string) string { return EachPayload(s, "\n", asNode.print) },

	"HAR": func(s string) string { return Indented(HAR(`"text":` + Quote(s))) },
	"HAR of Chrome's events": func(s string) string {
		messages := EachPayload(s, ",", func(p string) string {
			return `{"eventName":"message","data":` +
				Quote(p) + "}"
		})
		if strings.Contains(s, streamtest.Done) {
			messages += `,{"data":"[DONE]"}`
		}
		return strings.TrimSuffix(HAR(`"size":0`), "}]}}") + `,"_eventSourceMessages":[` + messages + "]}]}}"
	},
	"HAR base64": func(s string) string {
		return HAR(`"encoding":"base64","text":"` + base64.StdEncoding.EncodeToString([]byte(s)) + `"`)
	},
	"vcrpy": func(s string) string {
		return "interactions:\n- request:\n    body: '{\"messages\":[]}'\n    uri: http://localhost/\n  response:\n" +
			"    status: {code: 200}\n    body:\n      string: " + yamlText(s, yaml.DoubleQuotedStyle, 8)
	},
	"vcrpy, gzip": func(s string) string {
		return "interactions:\n- request: {uri: 'http://localhost/'}\n  response:\n    status: {code: 200}\n" +
			"    body:\n      string: !!binary |\n        " +
			base64.StdEncoding.EncodeToString([]byte(Gzipped(s))) + "\n"
	},
	"go-vcr": func(s string) string {
		return "---\nversion: 2\ninteractions:\n- request: {url: 'http://localhost/'}\n  response:\n    code: 200\n" +
			"    body: |+\n" + Logged("      %[2]s", Plain)(s)
	},
	"Ruby VCR": func(s string) string {
		return "---\nhttp_interactions:\n- request: {uri: 'http://localhost/'}\n  response:\n" +
			"    status: {code: 200}\n    body:\n      base64_string: " +
			base64.StdEncoding.EncodeToString([]byte(s)) + "\n"
	},
}

func dockerLog(text string) string {
	return EachLine(text, func(_ int, line string) (out string) {
		for piece := range slices.Chunk([]rune(line+"\n"), 120) {
			out += `{"log":` + Quote(string(piece)) + `,"stream":"stdout","time":"2026-03-01T10:00:00.123Z"}` + "\n"
		}
		return out
	})
}

// spaceless forgives an indenting tool for the spaces that it adds to arguments sent as JSON.
var spaceless = strings.NewReplacer(" ", "", "\n", "")

func checkForm(t readtest.Failer, name, sse string) {
	t.Helper()
	want, got := readtest.One(t, sse), readtest.One(t, forms[name](sse))
	same := streamtest.Said(want) == streamtest.Said(got)
	if want.Dialect != "openai-chat" {
		same = spaceless.Replace(streamtest.Said(want)) == spaceless.Replace(streamtest.Said(got))
	}
	if !same {
		t.Fatalf("%s gives\n%s\n%s\nand the clean stream\n%s", name, streamtest.Said(got), streamtest.Faults(got), streamtest.Said(want))
	}
	for _, f := range got.Findings {
		if f.Severity == stream.SeverityError && want.Findings.Of(f.Rule) == nil {
			t.Fatalf("%s is blamed on the server: %s: %s", name, f.Rule.ID, f.Message)
		}
	}
	if x := got.Exchange; strings.Contains(fmt.Sprint(x.URL, x.Header, string(x.RequestBody)), Key) {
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
		if got, want := readtest.One(t, text).Choices[0].Content.Locate(1).Line, 1+strings.Count(before, "\n"); got != want {
			t.Errorf("%s: the text is on line %d, not %d", name, want, got)
		}
	}
}

func TestTimesInAPrefix(t *testing.T) {
	sse := streamtest.Chat("c", "a")
	// The times of these forms cross midnight.
	for _, name := range []string{"timestamps", "colour", "logfmt", "JSON log", "Python lines"} {
		timing := readtest.One(t, forms[name](sse)).Timing
		if timing == nil || timing.Total != 60*time.Millisecond || timing.FirstToken() != stream.Unknown {
			t.Errorf("%s: %+v", name, timing)
		}
	}
	if coarse := readtest.One(t, Logged("10:00:01 %[2]s", Plain)(sse)); coarse.Timing != nil {
		t.Errorf("whole seconds gave times: %+v", coarse.Timing)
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
		`$ curl -H "x-api-key: ` + Key + `" URL`:                                  "x-api-key: REDACTED",
		"Authorization: Bearer " + Key:                                            "it begins \"Authorization: REDACTED",
	} {
		_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || !strings.Contains(none.Hint, want) {
			t.Errorf("%q gave %v, not %q", input, err, want)
		}
	}
}
