package paste

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// This file reads an HTTP error as an SDK, a gateway or a terminal printed it.

var (
	// labeledStatus matches "Error: 400", "Error code: 400", "status_code=400", "HTTP/1.1 400" and the like.
	labeledStatus = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:error|exception)(?:\)?: *[\[(']?| \()|` +
			`(?:status|code|http(?:/[\d.]+)?|returned)["']?[:= ]{1,3}["']?)([45]\d\d)\b`)
	})
	// statusWithWords matches a number that may be followed by its reason phrase, as in "400 Bad Request".
	statusWithWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b([45]\d\d) [A-Z]`) })
	// errorField matches the name under which a logger keeps an error or its own message.
	errorField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)err|exc|msg|message|detail`) })
	// exception matches how an SDK begins its message: with the class of an exception or, in Go, with these words.
	exception = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\w.]*(?:Error|Exception)\b|\berror, status|\bPOST "http`)
	})
)

// StatusIn returns the HTTP status of an error that a text shows, or 0, and where that ends.
func StatusIn(text string) (status, end int) {
	match := labeledStatus().FindStringSubmatchIndex(text)
	if match != nil {
		status, _ = strconv.Atoi(text[match[2]:match[3]]) // It is three digits.
		return status, match[3]
	}
	for _, match := range statusWithWords().FindAllStringSubmatchIndex(text, -1) {
		status, _ = strconv.Atoi(text[match[2]:match[3]])
		reason := http.StatusText(status)
		if reason != "" && strings.HasPrefix(text[match[3]+1:], reason) {
			return status, match[3]
		}
	}
	return 0, 0
}

// ErrorIn finds an error that was printed with no object, in a text that holds no stream. It is one if it has the
// words of a known refusal, or if an exception shows a status in a text that is short enough to be about it alone.
// Its line is counted from 1.
func ErrorIn(text []byte) (stream.Error, bool) {
	const maxLines, maxTail = 200, 8 << 10
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		lines[i] = wordsOf(line)
	}
	all := strings.Join(lines, "\n")
	isKnown := provider.IsKnownRefusal(all) || provider.IsKnownRefusal(all[max(0, len(all)-maxTail):])
	if !isKnown && len(lines) > maxLines {
		return stream.Error{}, false
	}
	// The last is the one that was raised: a traceback ends in it.
	for i := len(lines) - 1; i >= 0; i-- {
		class := exception().FindStringIndex(lines[i])
		if class == nil {
			continue
		}
		message := joinWrapped(lines[i][class[0]:], lines[i+1:])
		status, _ := StatusIn(message)
		if (isKnown && !provider.IsKnownRefusal(message)) || (!isKnown && status == 0) {
			continue
		}
		failure := ReadError(message)
		failure.Line = i + 1
		return failure, true
	}
	at := max(0, slices.IndexFunc(lines, provider.IsKnownRefusal))
	failure := ReadError(joinWrapped(strings.Join(lines[at:], " "), nil))
	failure.Line = at + 1
	return failure, isKnown
}

// wordsOf returns a line without the box or the quote marks around it. Data may quote an error and be none, so of
// a record only a known refusal counts, in a field for an error or a message.
func wordsOf(line string) string {
	const maxFields = 3 // of an error's body
	if record := payload.JSON(line).Value(); record.Len() > maxFields {
		return refusalIn(record)
	}
	return strings.TrimRight(strings.TrimLeft(line, "│┃|>"), "│┃| ")
}

func refusalIn(record payload.Value) string {
	for field := range record.Children() {
		if !errorField().MatchString(field.Name()) {
			continue
		}
		if words := cmp.Or(field.Str(), refusalIn(field)); provider.IsKnownRefusal(words) {
			return strings.ReplaceAll(words, "\n", " ")
		}
	}
	return ""
}

// ReadError finds the server's own words and the status in an error as it was printed.
func ReadError(text string) stream.Error {
	status, end := StatusIn(text)
	object := chunk.ObjectIn([]byte(text))
	failure := provider.ReadError(object.Value)
	hasMessage := failure.Message != string(object.Raw())
	if object.IsWhole && (provider.IsError(object.Value) || hasMessage) {
		if end <= object.Start {
			failure.Status = cmp.Or(status, failure.Status)
		}
		return failure
	}
	const maxClass = 60 // An exception's class and its status are no part of what the server said.
	if status != 0 && end <= maxClass && end < len(text) {
		text = strings.TrimLeft(text[end:], " -:,])")
	}
	return stream.Error{Status: status, Message: text}
}

// joinWrapped returns a message with the lines that go on after it, up to a blank line, a fence or a stack frame.
func joinWrapped(first string, rest []string) string {
	const maxMessage = 2000
	words := strings.Fields(first)
	for _, line := range rest {
		next := strings.Fields(line)
		isFrame := len(next) > 0 && line[0] <= ' ' && (next[0] == "at" || next[0] == "File")
		if len(next) == 0 || isFrame || strings.HasPrefix(line, "```") || len(words) > maxMessage {
			break
		}
		words = append(words, next...)
	}
	return excerpt.Shorten(strings.Join(words, " "), maxMessage)
}
