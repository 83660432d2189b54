package input

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
)

// A lineContext is what a log wrote around a payload, apart from the time.
// It never changes, and the lines that say the same share one.
type lineContext struct {
	key    string // tells the line's request from concurrent ones; "" if nothing does
	label  string // the words before the payload, which tell one logging statement from another
	fields *frame.Fields
	outer  *lineContext // of the record or the line that this one was quoted in
}

func (c *lineContext) withoutLabel() *lineContext {
	plain := *c
	plain.label = ""
	return &plain
}

// A stampedContext is the context of one line, with its time. The zero value is that of a line with no log around it.
type stampedContext struct {
	*lineContext
	at     time.Duration // 0 unless it is as fine as a millisecond
	logged frame.LogTime
}

const (
	longestContext    = 2 << 10 // bytes of a prefix or a suffix that are looked at
	longestFieldValue = 256
	mostFields        = 32
	mostContexts      = 4096
)

// A contextCache finds the context of a line from its text. Only the time differs
// between most lines of a request, so the rest is read once and then only compared.
type contextCache struct {
	text     []byte // of the line that is being looked up
	byText   map[string]*lineContext
	lastText string
	last     *lineContext
}

// find returns the context that is known for the text, or nil.
func (c *contextCache) find(outer *lineContext) *lineContext {
	found := c.last
	if c.lastText != string(c.text) {
		found = c.byText[string(c.text)]
	}
	if found == nil || found.outer != outer {
		return nil
	}
	return found
}

// add completes a context with what its outer one says, and keeps it for the text.
func (c *contextCache) add(context *lineContext, fields frame.Fields) {
	if outer := context.outer; outer != nil {
		context.label = outer.label + context.label
		if outer.fields != nil {
			fields = slices.Concat(*outer.fields, fields)
		}
	}
	if len(fields) > 0 {
		fields = fields[:min(len(fields), mostFields)]
		context.fields = &fields
	}
	c.keep(context)
}

func (c *contextCache) keep(context *lineContext) {
	if c.byText == nil || len(c.byText) == mostContexts {
		c.byText = map[string]*lineContext{}
	}
	c.last = context
	c.lastText = string(c.text)
	c.byText[c.lastText] = context
}

// setContext tells a text what the log wrote around the lines that it is about to frame.
func (t *text) setContext(context stampedContext) {
	t.log.current = context
	t.framer.Log = frame.LogLine{Time: context.logged}
	t.echoes.label = ""
	if context.lineContext != nil {
		t.framer.Log.Fields = context.fields
		t.echoes.label = context.label
	}
}

// contextAround reads the text before and after a payload.
func (t *text) contextAround(prefix, suffix []byte) stampedContext {
	prefix = prefix[:min(len(prefix), longestContext)]
	suffix = suffix[:min(len(suffix), longestContext)]
	stamp := findStamp(prefix)
	cache := &t.in.contexts
	cache.text = append(cache.text[:0], prefix[:stamp.start]...)
	cache.text = append(cache.text, prefix[stamp.end:]...)
	words := len(cache.text)
	cache.text = append(cache.text, '\n')
	cache.text = append(cache.text, suffix...)

	outer := t.log.outer
	context := cache.find(outer.lineContext)
	if context == nil {
		context = &lineContext{label: labelOf(cache.text[:words]), outer: outer.lineContext}
		fields := pairsIn(cache.text)
		request := requestIn(cache.text)
		if request.Value != "" && !slices.Contains(fields, request) {
			fields = append(fields, request)
		}
		context.key = joinKey(sourceIn(prefix), request.Value)
		cache.add(context, fields)
	}
	return t.stamped(context, stamp, outer)
}

// stamped adds a line's time to its context. A line with none has that of the line that it was quoted in.
func (t *text) stamped(context *lineContext, written stamp, outer stampedContext) stampedContext {
	return stampedContext{context, cmp.Or(t.in.clock.arrival(written), outer.at), cmp.Or(written.logged, outer.logged)}
}

// requestKey returns the key of the request that a whole line names.
func requestKey(line []byte) string { return joinKey(sourceIn(line), requestIn(line).Value) }

func joinKey(source []byte, request string) string {
	if request == "" {
		return string(source)
	}
	return string(source) + " " + request
}

// sourceIn returns the pod that kubectl names at the start of a line, or the service that docker compose does.
func sourceIn(prefix []byte) []byte {
	if startsWith(prefix, "[pod/") {
		pod, _, _ := bytes.Cut(prefix, []byte{']'})
		return pod
	}
	service, rest, _ := bytes.Cut(prefix, []byte{' '})
	if len(service) > 0 && isLetter(service[0]) && startsWith(bytes.TrimLeft(rest, " "), "| ") {
		return service
	}
	return nil
}

// labelOf keeps the words of a prefix that have no digit, since a time, a count or an id may differ on every line.
func labelOf(prefix []byte) string {
	var label strings.Builder
	for at := 0; at < len(prefix); at++ {
		word := prefix[at : at+wordEnd(prefix[at:])]
		at += len(word)
		if slices.ContainsFunc(word, isLetter) && !slices.ContainsFunc(word, isDigit) {
			label.Write(word)
			label.WriteByte(' ')
		}
	}
	return label.String()
}

// pairsIn returns the key=value pairs of a line, as logfmt writes them.
func pairsIn(text []byte) frame.Fields {
	var fields frame.Fields
	for {
		before, after, found := bytes.Cut(text, []byte{'='})
		if !found {
			return fields
		}
		name := before[bytes.LastIndexAny(before, " \t\n[({,;|")+1:]
		var value []byte
		value, text = cutValue(after)
		if len(name) > 0 && wordEnd(name) > 0 && !bytes.ContainsAny(name, `/?&"'`) && isFieldWorthKeeping(name, value) {
			fields = append(fields, frame.Field{Name: string(name), Value: string(value)})
		}
	}
}

// cutValue splits the value of a pair from what follows it.
func cutValue(text []byte) (value, rest []byte) {
	if startsWith(text, `"`) || startsWith(text, "'") {
		inside, end := cutQuoted(text, false)
		return literal.Unescape(inside, true), text[end:]
	}
	end := bytes.IndexAny(text, " \t\n,;])}|")
	if end < 0 {
		return text, nil
	}
	return text[:end], text[end:]
}

// isFieldWorthKeeping reports whether a value may say something of the request, and is not the line's time or text.
func isFieldWorthKeeping(name, value []byte) bool {
	isShort := 0 < len(value) && len(value) <= longestFieldValue
	return isShort && !isTimeKey(name) && bytes.IndexByte(value, '{') < 0 && !startsWith(value, "data:")
}

func isTimeKey(name []byte) bool {
	switch string(name) {
	case "time", "timestamp", "@timestamp", "ts", "asctime", "@t", "created", "datetime":
		return true
	}
	return false
}

// isRequestKey reports whether a log field of this name tells concurrent requests apart.
// Only names are trusted: a bare token might differ on every line.
func isRequestKey(name []byte) bool {
	letters := make([]byte, 0, 16)
	for _, c := range name {
		if isLetter(c) && c != '_' {
			letters = append(letters, c|0x20)
		}
	}
	switch string(letters) {
	case "requestid", "xrequestid", "reqid", "req", "rid", "traceid", "correlationid",
		"conn", "connid", "connection", "connectionid", "streamid":
		return true
	}
	return false
}

// requestIn finds the request's id as name=value, as name: value, or as a word such as req-7f3a.
func requestIn(text []byte) frame.Field {
	for at := 0; at < len(text); at++ {
		if !isLetter(text[at]) {
			continue
		}
		word := text[at : at+wordEnd(text[at:])]
		at += len(word)
		rest := bytes.TrimPrefix(text[at:], []byte{'"'})
		if (startsWith(rest, "=") || startsWith(rest, ":")) && isRequestKey(word) {
			value := bytes.TrimLeft(rest[1:], ` "'`)
			return frame.Field{Name: string(word), Value: string(value[:idEnd(value)])}
		}
		if (startsWith(word, "req-") || startsWith(word, "req_")) && slices.ContainsFunc(word, isDigit) {
			return frame.Field{Name: "request_id", Value: string(word)}
		}
	}
	return frame.Field{}
}

func wordEnd(text []byte) int {
	for i, c := range text {
		if !isLetter(c) && !isDigit(c) && c != '-' {
			return i
		}
	}
	return len(text)
}

// idEnd is wordEnd for an id, which may be several words with a dot, a colon or a slash between them.
func idEnd(text []byte) int {
	end := wordEnd(text)
	for end > 0 && end < len(text) && strings.IndexByte(".:/", text[end]) >= 0 {
		more := wordEnd(text[end+1:])
		if more == 0 || startsWith(text[end+1:], "data:") || startsWith(text[end+1:], "event:") {
			break
		}
		end += 1 + more
	}
	return end
}
