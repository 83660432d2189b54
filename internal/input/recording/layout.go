package recording

import (
	"bytes"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/timed"
)

// Each test library has a layout of its own, but all keep a request and a response side by side, in HTTP's words.
// This file finds them by that shape, and knows no library's file as such.

// An exchangeLayout says where a recording keeps the parts of one exchange. Any of them may be absent.
type exchangeLayout struct {
	request, method, url, requestHeaders, requestBody          payload.Value
	response, status, responseHeaders, mediaType, responseBody payload.Value

	entry    payload.Value // that holds both sides
	record   payload.Value // the entry, if it is a log's record
	bodyFile payload.Value // the name of a file that holds the response's body
	isError  bool          // the response is the error that a client raised
}

// The names of the parts, the likeliest first. They are matched in any case, and without their punctuation.
var (
	requestNames  = []string{"request", "req", "httprequest", "originalrequest", "when"}
	responseNames = []string{"response", "res", "resp", "httpresponse", "then"}

	urlNames       = []string{"url", "uri", "urlpath", "path", "endpoint"}
	statusNames    = []string{"statuscode", "code", "status"}
	headerNames    = []string{"headers", "header", "rawheaders"}
	mediaTypeNames = []string{"contenttype", "mimetype"}

	// bodyWords are the words of which a body's name has one, as in parsed_body, base64Body or body_segments.
	bodyWords = []string{"chunks", "body", "events", "messages", "postdata", "content", "json", "text", "data"}
	// aboutBodyWords are in the names of members that only describe a body, such as bodySize or content_type.
	aboutBodyWords = []string{"size", "length", "type", "encod", "file", "hash", "sha", "tim", "count", "context"}
)

// maxExchangeDepth is how far below the top of a file exchanges are looked for. Hoverfly's are three levels down.
const maxExchangeDepth = 5

// exchangesIn yields the exchanges in a value, in order.
func exchangesIn(root payload.Value) iter.Seq[exchangeLayout] {
	return func(yield func(exchangeLayout) bool) {
		isHAR := root.Get("log").Kind() == payload.Object
		if isHAR || !chunk.IsRecord(root) {
			findExchanges(root, 0, yield)
			return
		}
		layout, found := layoutOf(root)
		if found && isWholeExchange(layout) {
			layout.record = root
			yield(layout)
			return
		}
		// What has a time and a list of exchanges is no log record after all.
		for list := range root.Children() {
			if list.Kind() == payload.Array && !findExchanges(list, 1, yield) {
				return
			}
		}
	}
}

// isWholeExchange tells a log's record of an exchange from one of a chunk, which may have the request's URL too.
func isWholeExchange(layout exchangeLayout) bool {
	body := payload.JSON(timed.Join(storedBodyOf(layout.requestBody, new(jsonSource)).unplaced())).Value()
	hasBothHeads := layout.requestHeaders.Exists() && layout.responseHeaders.Exists()
	return chunk.MayBeRequest(body) || (hasBothHeads && layout.responseBody.Exists()) ||
		statusIn(layout.status) == http.StatusSwitchingProtocols
}

// mayHoldExchange is a quick test that nearly all log records fail.
func mayHoldExchange(v payload.Value) bool {
	for member := range v.Children() {
		if member.Kind() >= payload.Array || bytes.Contains(member.Key(), []byte("esponse")) {
			return true
		}
	}
	return false
}

// findExchanges reports whether the search should go on.
func findExchanges(v payload.Value, depth int, yield func(exchangeLayout) bool) bool {
	if v.Kind() < payload.Array || depth > maxExchangeDepth {
		return true
	}
	if chunk.Is(v) {
		return true
	}
	if v.Kind() == payload.Object {
		request := member(v, requestNames...)
		examples := member(v, "response", "responses")
		if request.Kind() == payload.Object && isListOfResponses(examples) {
			return pairWithEach(request, examples, yield)
		}
		if layout, found := layoutOf(v); found {
			return yield(layout)
		}
		if requests, responses := member(v, "requests"), member(v, "responses"); areParallel(requests, responses) {
			return pairLists(requests, responses, yield)
		}
		if chunk.MayBeRequest(v) { // it may quote exchanges, but holds none
			return true
		}
	}
	for child := range v.Children() {
		if !findExchanges(child, depth+1, yield) {
			return false
		}
	}
	return true
}

func areParallel(requests, responses payload.Value) bool {
	return requests.Kind() == payload.Array && responses.Kind() == payload.Array &&
		member(requests.First(), urlNames...).Exists()
}

func isListOfResponses(v payload.Value) bool {
	first := v.First()
	return v.Kind() == payload.Array && statusMember(first, "").Exists() && !isPayload(first)
}

// pairWithEach reads a request that has several saved responses, as in a Postman collection.
func pairWithEach(request, responses payload.Value, yield func(exchangeLayout) bool) bool {
	for response := range responses.Children() {
		if !yield(nestedLayout(request, response)) {
			return false
		}
	}
	return true
}

// pairLists reads one list of requests and one of responses, as LangChain's cassettes have.
func pairLists(requests, responses payload.Value, yield func(exchangeLayout) bool) bool {
	answers := slices.Collect(responses.Children())
	for i, request := range slices.Collect(requests.Children()) {
		var response payload.Value
		if i < len(answers) {
			response = answers[i]
		}
		if !yield(nestedLayout(request, response)) {
			return false
		}
	}
	return true
}

// layoutOf finds the parts of an object that is one exchange.
func layoutOf(v payload.Value) (exchangeLayout, bool) {
	request := member(v, requestNames...)
	response := member(v, responseNames...)
	failure := member(v, "error", "exception")
	if request.Kind() == payload.Object && !response.Exists() && failure.NonEmpty() { // an agent's dump
		layout := nestedLayout(request, payload.Value{})
		layout.response = failure
		layout.responseBody = failure
		layout.status = statusMember(failure, "").Or(statusMember(v, ""))
		layout.isError = true
		return layout, isWholeExchange(layout)
	}
	if request.Kind() == payload.Object && response.Exists() {
		layout := nestedLayout(request, response)
		layout.entry = v
		if !layout.responseBody.NonEmpty() { // ReqLLM and Chrome keep a stream's pieces beside the response
			layout.responseBody = member(v, "chunks", "events", "eventsourcemessages").Or(layout.responseBody)
		}
		isHTTP := layout.url.Exists() || layout.status.Exists()
		return layout, isHTTP || chunk.MayBeRequest(request) || chunk.MayBeRequest(layout.requestBody)
	}
	status := statusMember(v, "").Or(statusMember(v, "response"))
	if !status.Exists() {
		return exchangeLayout{}, false
	}
	layout := flatLayout(v, status)
	// A log may give each chunk a line with a status, but not with the headers or the request.
	return layout, layout.responseBody.Exists() && (layout.responseHeaders.Exists() || layout.requestBody.Exists())
}

// nestedLayout reads a request and a response that are each an object of their own.
func nestedLayout(request, response payload.Value) exchangeLayout {
	layout := exchangeLayout{request: request, requestBody: request, response: response, responseBody: response}
	if request.Get("method").Exists() || !chunk.MayBeRequest(request) {
		layout.method = member(request, "method")
		layout.url = member(request, urlNames...)
		layout.requestHeaders = member(request, headerNames...)
		layout.requestBody = bodyMember(request, "")
	}
	if response.Kind() == payload.Object && !isPayload(response) {
		layout.status = statusMember(response, "")
		layout.responseHeaders = member(response, headerNames...)
		layout.responseBody = bodyMember(response, "")
		layout.mediaType = member(response, mediaTypeNames...).Or(member(layout.responseBody, "mimetype"))
		if !hasContent(layout.responseBody) {
			layout.responseBody = payload.Value{}
			if statusIn(layout.status) >= http.StatusBadRequest { // A proxy may say why it has no answer.
				layout.responseBody = member(response, "error")
			}
		}
		// A recorder may keep the events beside the reply that it has rebuilt from them.
		events := member(response, "sseevents", "events", "chunks")
		if events.Kind() == payload.Array && events.NonEmpty() {
			layout.responseBody = events
		}
		layout.bodyFile = member(response, "bodyfilename")
	}
	return layout
}

// flatLayout reads an exchange that is one object, whose members say in their names which side they are of,
// as in Azure's RequestBody and ResponseBody. Where only one side says so, as in nock, the rest is the other's.
func flatLayout(v, status payload.Value) exchangeLayout {
	layout := exchangeLayout{
		entry:           v,
		request:         v,
		method:          member(v, "requestmethod", "method"),
		url:             member(v, "requesturi", "requesturl").Or(member(v, urlNames...)),
		requestHeaders:  member(v, "requestheaders", "reqheaders"),
		requestBody:     bodyMember(v, "request").Or(member(v, "request")),
		response:        v,
		status:          status,
		responseHeaders: member(v, "responseheaders").Or(member(v, headerNames...)),
		mediaType:       member(v, mediaTypeNames...),
		responseBody:    bodyMember(v, "response").Or(member(v, "response")),
	}
	unmarked := member(v, "body", "chunks")
	if layout.responseBody.Exists() {
		layout.requestBody = layout.requestBody.Or(unmarked)
	} else {
		layout.responseBody = unmarked
	}
	return layout
}

// isPayload reports whether an object is itself what a server sent.
func isPayload(v payload.Value) bool {
	return chunk.Is(v) || (chunk.IsError(v) && !statusMember(v, "").Exists())
}

// member returns the member that has the first of the names, and is not null.
func member(object payload.Value, names ...string) payload.Value {
	var best payload.Value
	if object.Kind() != payload.Object {
		return best
	}
	var buffer [32]byte
	for child := range object.Children() {
		rank := slices.Index(names, string(plainName(buffer[:0], child)))
		if rank >= 0 && child.NonNull() {
			best = child
			names = names[:rank]
		}
	}
	return best
}

// plainName appends a member's name in lower case, with only its letters and digits.
func plainName(name []byte, member payload.Value) []byte {
	for _, c := range member.Key() {
		switch {
		case 'A' <= c && c <= 'Z':
			name = append(name, c-'A'+'a')
		case 'a' <= c && c <= 'z', chunk.IsDigit(c):
			name = append(name, c)
		}
	}
	return name
}

// bodyMember returns the member that holds a body, among those whose names have a prefix.
// Some libraries write several, of which one is filled.
func bodyMember(object payload.Value, prefix string) payload.Value {
	var best payload.Value
	var buffer [32]byte
	words := bodyWords
	for child := range object.Children() {
		name, hasPrefix := strings.CutPrefix(string(plainName(buffer[:0], child)), prefix)
		isInName := func(word string) bool { return strings.Contains(name, word) }
		if !hasPrefix || child.Kind() < payload.String || slices.ContainsFunc(aboutBodyWords, isInName) {
			continue
		}
		rank := slices.IndexFunc(words, isInName)
		switch {
		case rank < 0 || name == "statustext":
		case child.NonEmpty():
			best = child
			words = words[:rank]
		case !best.Exists():
			best = child
		}
	}
	return best
}

// statusMember returns the member that holds an HTTP status, among those whose names have a prefix.
func statusMember(object payload.Value, prefix string) payload.Value {
	for _, name := range statusNames {
		if status := member(object, prefix+name); statusIn(status) != 0 {
			return status
		}
	}
	return payload.Value{}
}

// statusIn reads 200, "200 OK" or {"code": 200}. It returns 0 for anything else.
func statusIn(v payload.Value) int {
	v = member(v, "code").Or(v)
	status, isNumber := v.Int()
	if !isNumber {
		digits, _, _ := strings.Cut(v.Str(), " ")
		status, _ = strconv.Atoi(digits) // 0 if it is no number
	}
	if status < 100 || status >= 600 {
		return 0
	}
	return status
}

// textOf returns a string, or the first of a list of them, or the one in Hoverfly's matcher or Postman's URL.
func textOf(v payload.Value) string {
	if v.Kind() == payload.Array {
		v = v.First()
	}
	return v.Get("value").Or(v.Get("raw")).Or(v).Str()
}

// headerFields yields the fields of a header that is an object, a list of names with values, or a list in which
// names and values take turns, as in Node's rawHeaders.
func headerFields(header payload.Value) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		var pendingName payload.Value
		for field := range header.Children() {
			var name string
			var values payload.Value
			switch {
			case header.Kind() == payload.Object:
				name, values = field.Name(), field
			case field.Kind() == payload.Object:
				name, values = member(field, "name", "key").Str(), member(field, "value", "values")
			case field.Kind() == payload.Array:
				pair := append(slices.Collect(field.Children()), payload.Value{}, payload.Value{})
				name, values = pair[0].Str(), pair[1]
			case !pendingName.Exists():
				pendingName = field
				continue
			default:
				name, values = pendingName.Str(), field
				pendingName = payload.Value{}
			}
			for _, value := range headerValues(values) {
				if !yield(name, value) {
					return
				}
			}
		}
	}
}

func headerValues(v payload.Value) []string {
	if v.Kind() != payload.Array {
		return []string{v.Str()}
	}
	var values []string
	for element := range v.Children() {
		values = append(values, textOf(element))
	}
	return values
}
