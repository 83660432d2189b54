// Package formtest writes streams in the forms in which people save them, for the tests of the input reader.
package formtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/internal/payload"
)

// A credential that must not survive reading, and the head of a streamed response.
const (
	Key  = "secret-key-0123456789"
	Head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
)

// Quote writes a text as a JSON string.
func Quote(text string) string { return string(payload.Quote(text)) }

// EachLine joins what wrap makes of each line, which it gets without its end.
func EachLine(text string, wrap func(i int, line string) string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n") {
		out.WriteString(wrap(i, line))
	}
	return out.String()
}

// Logged writes each line with a format, in which %[1]s is a time and %[2]s the line.
func Logged(format string, encode func(string) string) func(string) string {
	return func(text string) string {
		return EachLine(text, func(i int, line string) string {
			at := time.Date(2026, 3, 1, 23, 59, 59, 900e6, time.UTC).Add(time.Duration(i) * 10 * time.Millisecond)
			return fmt.Sprintf(format+"%.0[1]s\n", at.Format("2006-01-02T15:04:05.000Z"), encode(line))
		})
	}
}

// Plain is the encoding for [Logged] that changes nothing.
func Plain(text string) string { return text }

// EachPayload joins what wrap makes of each JSON object of a stream.
func EachPayload(text, separator string, wrap func(string) string) string {
	var all []string
	for _, m := range regexp.MustCompile(`(?m)^(?:data: ?)?(\{.*\})\r?$`).FindAllStringSubmatch(text, -1) {
		all = append(all, wrap(m[1]))
	}
	return strings.Join(all, separator)
}

// EachRead joins what wrap makes of each piece of a size.
func EachRead(text string, size int, wrap func(string) string) (out string) {
	for piece := range slices.Chunk([]byte(text), size) {
		out += wrap(string(piece))
	}
	return out
}

// PythonBytes writes a text as Python prints bytes.
func PythonBytes(text string) string {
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

// Indented lays JSON out on several lines.
func Indented(text string) string {
	return strings.TrimSpace(string(pretty.PrettyOptions([]byte(text), &pretty.Options{Indent: "  "})))
}

// Gzipped compresses a text.
func Gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(text))
	w.Close()
	return out.String()
}

// Traced writes one block of the output of curl --trace.
func Traced(block, data string) string {
	out := fmt.Sprintf("%s, %d bytes (%#[2]x)\n", block, len(data))
	for at := 0; at < len(data); at += 16 {
		row := data[at:min(at+16, len(data))]
		out += fmt.Sprintf("%04x: %-48s%s\n", at, fmt.Sprintf("% x", row), strings.Repeat(".", len(row)))
	}
	return out
}

// HAR returns an archive whose last response has the given fields as its content, after two that are no replies.
func HAR(content string) string {
	return `{"log":{"version":"1.2","creator":{},"entries":[{"request":{"method":"GET","url":"http://localhost/"},` +
		`"response":{"status":200,"content":{"mimeType":"text/html","text":"<p>"}}},` +
		`{"request":{},"response":{"status":200,"content":{"mimeType":"application/json","text":"{\"delta\":3,` +
		`\"choices\":[\"red\"]}"}}},` +
		`{"request":{"method":"POST","url":"http://localhost/v1?key=` + Key +
		`","postData":{"text":"{\"messages\":[]}"}},"response":{"status":200,` +
		`"content":{"mimeType":"text/event-stream",` + content + `}}}]}}`
}
