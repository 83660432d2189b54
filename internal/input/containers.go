package input

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// A container is a file of recorded HTTP exchanges: a HAR file, or what a test library keeps in JSON or YAML.
// layout.go finds the exchanges, stored.go gets the bytes of their bodies, and this file reads those that are replies.

// containerState is what an input remembers of the containers and requests in it.
type containerState struct {
	expanded   int                // bytes that compressed bodies have expanded to
	requests   []*stream.Exchange // that came with no response, for as long as the input holds nothing else
	heldBytes  int                // of those requests
	handedBack bool               // lines that proved not to be a cassette are being read again
}

// readRecording reads bare JSON, whole or cut, if it holds HTTP exchanges or is a request, and reports whether it did.
func (t *text) readRecording(f *frame.Frame) bool {
	switch {
	case t.depth == limit.WrapperDepth:
		return false
	case f.Broken:
		return t.readCutContainer(f)
	case !mayHoldExchange(f.JSON):
		return t.readRequest(f)
	}
	found := t.readContainer(f.JSON, newJSONSource(f))
	return found > 0 || t.readRequest(f)
}

// readContainer reads the exchanges in a value, and returns how many there were.
func (t *text) readContainer(root payload.Value, from source) int {
	found := 0
	for layout := range exchangesIn(root) {
		found++
		if t.in.err != nil {
			break
		}
		t.readExchange(layout, from)
	}
	return found
}

func (t *text) readExchange(layout exchangeLayout, from source) {
	t.in.hints.exchanges++
	x := t.in.exchangeOf(layout, from)
	if isPageAsset(x) && !route.AsksModel(x) {
		return
	}
	stored := storedBodyOf(layout.responseBody)
	reads, damage := t.in.decompress(stored.reads(from), x.Header["content-encoding"])
	if !isReply(x, reads) {
		return
	}
	if len(reads) == 0 && damage == nil && x.Status < http.StatusBadRequest {
		// Browsers and test libraries often keep no body of a stream.
		x.Ending = stream.Unrecorded
		x.EndingDetail = "the recording holds no body for it"
	}

	b := t.in.openBody(x, ofFile&^stored.lacks, t.depth+1)
	b.text.link.conn.NumberEvents = shareOneLine(reads)
	b.text.link.conn.Lacks = stored.lacks & stream.HasWireJSON
	if layout.record.Exists() {
		b.text.enter(t.recordContext(layout.record, t.log.current))
	}
	b.text.framer.Loose = stored.lacks.Has(stream.HasFraming)
	b.writePlain(reads, damage)
	b.close()
}

// exchangeOf reads all of an exchange but the response's body, without its credentials.
func (in *Input) exchangeOf(layout exchangeLayout, from source) *stream.Exchange {
	var secrets redact.Secrets
	x := &stream.Exchange{
		Method:        strings.ToUpper(textOf(layout.method)),
		RequestHeader: stream.Header{},
		RequestLine:   from.line(layout.requestBody.Or(layout.request)),
		Status:        statusIn(layout.status),
		HeadLine:      from.line(layout.response.Or(layout.request)),
		Header:        stream.Header{},
	}
	for name, value := range headerFields(layout.requestHeaders) {
		x.RequestHeader[strings.ToLower(name)] = secrets.Field(name, value)
	}
	x.URL = secrets.URL(textOf(layout.url))
	// A request that cannot be decompressed is left out, as its reply can still be read.
	sent, damage := in.decompress(storedBodyOf(layout.requestBody).joined(), x.RequestHeader["content-encoding"])
	if damage == nil && len(sent) > 0 {
		x.RequestBody = secrets.Body(joinReads(sent), "", dialect.Protocols)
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

// isPageAsset reports whether a response is a part of a web page, as most of a HAR file is.
func isPageAsset(x *stream.Exchange) bool {
	for _, kind := range [...]string{"script", "html", "css", "image/", "font/", "video/"} {
		if strings.Contains(x.Header["content-type"], kind) {
			return true
		}
	}
	return false
}

// isReply tells a model's reply from the other traffic in a container, such as embeddings, lists and receipts.
func isReply(x *stream.Exchange, reads []read) bool {
	isRedirect := x.Status/100 == 3
	switch {
	case isRedirect:
		return false
	case x.Status >= http.StatusBadRequest:
		return route.AsksModel(x) || holdsConversation(payload.JSON(x.RequestBody).Value())
	case len(reads) > 0 && beginsAsReply(x, joinReads(reads)):
		return true
	}
	return route.AsksModel(x)
}

// holdsConversation reports whether a request, to whatever path, has messages. A bare input may be one to embed.
func holdsConversation(request payload.Value) bool {
	return request.Get("messages").Or(request.Get("contents")).Kind() == payload.Array
}

func beginsAsReply(x *stream.Exchange, body []byte) bool {
	const enough = 4 << 10
	start := body[:min(len(body), enough)]
	mediaType := x.Header["content-type"]
	switch {
	case bytes.Contains(start, []byte(`"jsonrpc"`)): // an MCP server's events are SSE too
		return false
	case strings.Contains(mediaType, "event-stream"):
		return true
	case frame.DataFieldIn(start) >= 0 && hasChunkMark(start), hasBinaryFraming(start):
		return true
	}
	first := bytes.TrimLeft(body, "[ \t\r\n")
	v := payload.JSON(first[:frame.ValueEnd(first)]).Value()
	d := dialect.Of(v)
	// What only trails a reply is no reply alone: Gemini reports usage for embeddings and caches too.
	return d != nil && d.Place(v) != assemble.Trails
}

func hasBinaryFraming(body []byte) bool {
	return len(body) >= frame.SniffBytes && slices.ContainsFunc(dialect.All(), func(d *assemble.Dialect) bool {
		return d.Binary != nil && d.Binary.MayBegin(body[:frame.SniffBytes])
	})
}

// readRequest takes bare JSON if it is a request to a model, or the record of one with no response.
func (t *text) readRequest(f *frame.Frame) bool {
	body := f.JSON
	address := ""
	if dialect.OfRequest("", body) == nil {
		body = f.JSON.Get("body") // a line of a batch
		address = f.JSON.Get("url").Str()
	}
	hasReply := f.JSON.Get("response").Exists() || f.JSON.Get("output").NonEmpty()
	if !body.Exists() || dialect.OfRequest("", body) == nil || isRecord(f.JSON) || hasReply {
		return false
	}
	if t.transcript.takeRequestBody(body.Raw(), f.Line) {
		return true
	}
	// A log does not say which stream answers it.
	t.in.hints.request = true
	t.pasted()
	t.in.holdRequest(address, body.Raw(), f.Line)
	return true
}

// holdsOnlyRequests reports whether nothing but requests has been seen so far.
func (in *Input) holdsOnlyRequests() bool {
	return in.router.Streams() == 0 && in.taken == 0 && in.hints.lines == 0
}

func (in *Input) holdRequest(address string, body []byte, line int) {
	state := &in.containers
	if !in.holdsOnlyRequests() {
		state.requests = nil
		return
	}
	state.heldBytes += len(body)
	if state.heldBytes > limit.BodyBytes {
		in.fail(fmt.Errorf("it holds requests with no reply, past the limit of %d MiB", limit.BodyBytes>>20))
		return
	}
	var secrets redact.Secrets
	x := &stream.Exchange{URL: secrets.URL(address), RequestBody: secrets.Body(body, "", dialect.Protocols), RequestLine: line}
	redact.SetSecrets(x, secrets)
	state.requests = append(state.requests, x)
}

// closeContainers reports the requests of an input that holds nothing else.
func (in *Input) closeContainers() {
	if !in.holdsOnlyRequests() {
		return
	}
	if x := in.top.transcript.unanswered(); x != nil && len(x.RequestBody) > 0 {
		in.containers.requests = append(in.containers.requests, x)
	}
	for _, x := range in.containers.requests {
		detected := dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value())
		if d := cmp.Or(in.router.Dialect, detected); d != nil {
			in.router.ReportRequest(x, d)
		}
	}
}
