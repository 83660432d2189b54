// Package recording reads files of HTTP exchanges: a HAR file, what a test library or a tracing proxy keeps in JSON or
// YAML, and ssescope's own captures. layout.go finds the exchanges, stored.go gets the bytes of their bodies, and
// this file passes on those that are a model's replies.
package recording

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Response is the head of a recorded response, with what is known of how its body was kept.
type Response struct {
	*stream.Exchange
	IsExact bool            // its bytes are as they were sent
	Lacks   stream.Evidence // what this way of keeping it has lost
	Record  payload.Value   // the log record that is the exchange, if one is
	IsError bool            // the body is an error, whatever the status
	// NumberEvents says that lines cannot tell the events apart.
	NumberEvents bool
}

// A Sink takes the responses of a recording.
type Sink interface {
	OpenBody(Response) Body
	// Unrecorded says that the messages of a WebSocket were not recorded, and why.
	Unrecorded(reason string)
	// Fail ends the reading of the input.
	Fail(error)
}

// A Body takes the bytes of one response, with no content coding.
type Body interface {
	Write(timed.Read)
	// Note reports a fault that belongs to no event.
	Note(stream.Finding)
	// Undecodable says why the rest of the body's content coding could not be undone.
	Undecodable(error)
	Close()
}

// Totals are counted over all the recordings of one input.
type Totals struct {
	Exchanges int
	expanded  int // bytes that compressed bodies have expanded to
}

// A Reader reads the recordings in one text.
type Reader struct {
	Sink   Sink
	Totals *Totals
	// ReadBodyFile, if set, returns a body that a recording keeps in a file of its own.
	ReadBodyFile func(name string) ([]byte, error)
	// SkipsFailedGets leaves out the capture of a request with no body that got an HTTP error.
	SkipsFailedGets bool

	capture *capture // that is being read
}

// Matches reports whether bare JSON, whole or truncated, holds HTTP exchanges.
func Matches(f *frame.Frame) bool {
	if f.Broken {
		return namesExchanges(f.Data) || holdsExchange(wholeExchangesOf(f.Data))
	}
	return holdsExchange(f.JSON)
}

func holdsExchange(v payload.Value) bool {
	if !mayHoldExchange(v) {
		return false
	}
	for range exchangesIn(v) {
		return true
	}
	return false
}

// Read reads the exchanges of a frame that matches.
func (r *Reader) Read(f *frame.Frame) {
	if !f.Broken {
		r.readAll(f.JSON, newJSONSource(f))
		return
	}
	r.readAll(wholeExchangesOf(f.Data), newJSONSource(f))
	r.Sink.Fail(damageOf(f))
}

// readAll reads the exchanges in a value, and returns how many there were.
func (r *Reader) readAll(root payload.Value, from source) int {
	found := 0
	isLatin1 := strings.Contains(root.Dig("log.creator.name").Str(), "mitmproxy")
	for layout := range exchangesIn(root) {
		if r.Totals.expanded > limit.BodyBytes {
			break
		}
		found++
		r.Totals.Exchanges++
		r.readExchange(layout, from, isLatin1)
	}
	return found
}

// readExchange reads one exchange. Its recorder may take a body that names no charset for Latin-1.
func (r *Reader) readExchange(layout exchangeLayout, from source, assumesLatin1 bool) {
	x := r.exchangeOf(layout, from)
	messages := socketMessagesOf(layout, from)
	isSocket := x.Status == http.StatusSwitchingProtocols
	switch {
	case len(messages) > 0 || (isSocket && !chunk.Is(layout.responseBody)):
		r.readSocket(x, messages)
		return
	case isPageAsset(x) && !route.AsksModel(x):
		return
	}

	stored := storedBodyOf(layout.responseBody, from)
	if assumesLatin1 && !stored.encoded && isEventStream(x) && !strings.Contains(x.Header["content-type"], "charset") {
		stored.undoLatin1()
	}
	coded := stored.reads()
	missing := "the recording holds no body for it"
	if name := layout.bodyFile.Str(); len(coded) == 0 && name != "" {
		missing = "its body is in the file " + excerpt.Quote(name) + ", which was not read"
		coded = r.readBodyFile(name, from.line(layout.bodyFile))
	}
	reads, damage := r.decompress(coded, x.Header["content-encoding"])
	if !isReply(x, reads) {
		return
	}
	if len(reads) == 0 && damage == nil && x.Status < http.StatusBadRequest {
		// Browsers and test libraries often keep no body of a stream.
		x.Ending = stream.Unrecorded
		x.EndingDetail = missing
	}
	if isTrue(member(layout.response, "truncated", "bodytruncated", "istruncated")) {
		x.Ending = stream.Unrecorded
		x.EndingDetail = "the recorder says that it truncated the body"
	}

	response := Response{Exchange: x, Lacks: stored.lacks, Record: layout.record, IsError: layout.isError}
	response.NumberEvents = shareOneLine(reads)
	if stored.isObject && (isSocket || wasStreamed(x, layout)) { // The recorder has rebuilt the reply from the events.
		response.Lacks |= stream.HasWireJSON
	}
	body := r.Sink.OpenBody(response)
	writeAll(body, reads, damage)
	body.Close()
}

// readBodyFile returns the body that a recording names on a line, or nil if it cannot be read.
func (r *Reader) readBodyFile(name string, line int) []timed.Read {
	if r.ReadBodyFile == nil {
		return nil
	}
	data, err := r.ReadBodyFile(name)
	if err != nil {
		return nil
	}
	return appendRead(nil, data, line, 0)
}

// shareOneLine reports whether the file has all of a body on one line.
func shareOneLine(reads []timed.Read) bool {
	return len(reads) > 0 && reads[0].Position.Line == reads[len(reads)-1].Position.Line
}

// exchangeOf reads all of an exchange but the response's body, without its credentials.
func (r *Reader) exchangeOf(layout exchangeLayout, from source) *stream.Exchange {
	var secrets redact.Secrets
	x := &stream.Exchange{
		Method:        strings.ToUpper(textOf(layout.method)),
		RequestHeader: stream.Header{},
		RequestLine:   from.line(layout.requestBody.Or(layout.request)),
		Started:       startOf(layout.entry),
		Status:        statusIn(layout.status),
		HeadLine:      from.line(layout.response.Or(layout.request)),
		Header:        stream.Header{},
	}
	for name, value := range headerFields(layout.requestHeaders) {
		x.RequestHeader[strings.ToLower(name)] = secrets.Field(name, value)
	}
	address := textOf(layout.url)
	if strings.HasPrefix(address, "/") {
		address = strings.TrimSuffix(member(layout.entry, "upstreambaseurl", "scope").Str(), "/") + address
	}
	x.URL = secrets.URL(address)
	// A request that cannot be decompressed is left out, as its reply can still be read.
	coded := storedBodyOf(layout.requestBody, from).unplaced()
	sent, damage := r.decompress(coded, x.RequestHeader["content-encoding"])
	if damage == nil && len(sent) > 0 {
		x.RequestBody = secrets.Body(bytes.Clone(timed.Join(sent)), "", dialect.Protocols)
	}
	if x.Omitted = whyRequestIsNotAsSent(x); x.Omitted != "" {
		x.RequestBody = nil
	}
	for name, value := range headerFields(layout.responseHeaders) {
		secrets.Add(x.Header, name, value)
	}
	if mediaType := textOf(layout.mediaType); mediaType != "" && x.Header["content-type"] == "" {
		secrets.Add(x.Header, "content-type", mediaType)
	}
	redact.SetSecrets(x, secrets)
	return x
}

// whyRequestIsNotAsSent says what a recorder has done to the body of a request, or is "".
func whyRequestIsNotAsSent(x *stream.Exchange) string {
	const blobReference = `{"__claude_tap_blob_ref__":` // See claude_tap/compact_trace.py.
	body := bytes.TrimSpace(x.RequestBody)
	isNotObject := len(body) > 0 && (body[0] != '{' || body[len(body)-1] != '}')
	wasAccepted := x.Status/100 == 2
	switch {
	case bytes.Contains(body, []byte(blobReference)):
		return "the trace keeps parts of the request elsewhere; pass claude-tap's JSON lines instead"
	case isNotObject && wasAccepted && dialect.OfRequest(x.URL, payload.Value{}) != nil:
		return "the server took the request, but the recorder has truncated or replaced its body"
	}
	return ""
}

// wasStreamed reports whether a response came as events. Without its content type, only the request shows that.
func wasStreamed(x *stream.Exchange, layout exchangeLayout) bool {
	if isEventStream(x) || isTrue(member(layout.response, "streamed", "streaming")) {
		return true
	}
	if x.Header["content-type"] != "" {
		return false
	}
	request := dialect.ReadRequest(x.URL, x.RequestBody, "")
	return request != nil && request.Stream
}

func isTrue(v payload.Value) bool { return string(v.Raw()) == "true" }

// startOf returns when the request of an entry was sent, or zero. claude-tap writes its timestamp once the response has
// ended, so that tells only with a duration beside it.
func startOf(entry payload.Value) time.Time {
	started, err := time.Parse(time.RFC3339Nano, member(entry, "starteddatetime", "startedat", "starttime").Str())
	if err == nil {
		return started
	}
	ended, err := time.Parse(time.RFC3339Nano, entry.Get("timestamp").Str())
	milliseconds, isTimed := entry.Get("duration_ms").Float()
	if err != nil || !isTimed {
		return time.Time{}
	}
	return ended.Add(-time.Duration(milliseconds * float64(time.Millisecond)))
}

// isPageAsset reports whether a response is a part of a web page, as most of a HAR file is.
func isPageAsset(x *stream.Exchange) bool {
	for _, kind := range [...]string{"script", "html", "css", "image/", "font/", "video/"} {
		if strings.Contains(x.Header["content-type"], kind) {
			return true
		}
	}
	return false
}

func isEventStream(x *stream.Exchange) bool {
	return strings.Contains(x.Header["content-type"], "event-stream")
}

// isReply tells a model's reply from the other traffic in a recording, such as embeddings, lists and logins.
func isReply(x *stream.Exchange, reads []timed.Read) bool {
	isRedirect := x.Status/100 == 3
	switch {
	case isRedirect:
		return false
	case x.Status >= http.StatusBadRequest:
		return route.AsksModel(x) || holdsConversation(payload.JSON(x.RequestBody).Value())
	}
	return (len(reads) > 0 && beginsAsReply(x, reads)) || route.AsksModel(x)
}

// holdsConversation reports whether a request, to whatever path, has messages. A bare input may be one to embed.
func holdsConversation(request payload.Value) bool {
	for field := range request.Children() {
		if chunk.IsHistory(field) {
			return true
		}
	}
	return false
}

func beginsAsReply(x *stream.Exchange, reads []timed.Read) bool {
	start := startOfBody(reads, 4<<10)
	field := frame.DataFieldIn(start)
	switch {
	case bytes.Contains(start, []byte(`"jsonrpc"`)): // An MCP server's events are SSE too.
		return false
	case isEventStream(x):
		return true
	case field >= 0:
		first := chunk.ObjectIn(start[field:]).Value
		if chunk.Is(first) || chunk.Resembling(first) != nil {
			return true
		}
	case len(start) >= frame.SniffBytes && chunk.Framing(start[:frame.SniffBytes], "") != nil:
		return true
	}
	first := bytes.TrimLeft(timed.Join(reads), "[ \t\r\n")
	v := payload.JSON(first[:payload.ValueEnd(first)]).Value()
	d := dialect.Of(v)
	// What only trails a reply is no reply alone: some providers report usage for embeddings and caches too.
	return d != nil && d.Place(v) != assemble.Trails
}
