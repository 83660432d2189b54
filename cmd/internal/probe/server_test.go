package probe_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A server is a small chat server with a model that does what it is asked.
// With no hook set it is right in everything. Each hook plants a fault.
type server struct {
	// intercept may answer a request itself, and then returns true.
	intercept func(http.ResponseWriter, *chatRequest) bool
	onRequest func(*chatRequest)
	// otherDialect, if set, answers every request.
	otherDialect http.HandlerFunc
	// onAnswer changes the answer in both forms, and onStream only in a stream.
	onAnswer func(*chatRequest, *answer)
	onStream func(*chatRequest, *answer)
	onEvents func([]object) []object
	// wait returns the time before an event of a stream.
	wait func(event, events int) time.Duration
	// dropsConnections closes each connection after its first stream, though it has promised not to.
	dropsConnections bool

	requests atomic.Int32
	tokens   atomic.Int32
}

type object = map[string]any

type chatRequest struct {
	Messages []struct {
		Role      string
		Content   string
		ToolCalls []struct{ ID string } `json:"tool_calls"`
		CallID    string                `json:"tool_call_id"`
		Reasoning string                `json:"reasoning_content"`
	}
	Tools []struct {
		Function struct {
			Name       string
			Strict     bool
			Parameters schema
		}
	}
	ToolChoice     any   `json:"tool_choice"`
	Parallel       *bool `json:"parallel_tool_calls"`
	ResponseFormat *struct {
		Type string
	} `json:"response_format"`
	Stream        bool
	StreamOptions *struct{} `json:"stream_options"`
	Temperature   *float64
	MaxTokens     int `json:"max_tokens"`
	MaxCompletion int `json:"max_completion_tokens"`
	N             int
	Stop          []string
	Effort        string         `json:"reasoning_effort"`
	Template      map[string]any `json:"chat_template_kwargs"`
	Thinking      *bool          `json:"enable_thinking"`
	LogitBias     map[string]int `json:"logit_bias"`

	isInvalid bool
	http      *http.Request
}

type schema struct {
	Properties map[string]struct{ Enum []any }
}

func (r *chatRequest) prompt() string { return r.Messages[0].Content }

func (r *chatRequest) isSecondTurn() bool { return len(r.Messages) > 1 }

// An answer is in tokens, each of which is streamed as a chunk.
type answer struct {
	id              string
	reasoning, text []string
	calls           []call
	finish          string
	input, output   int
}

type call struct {
	name      string
	arguments []string
}

// contextBytes is the longest prompt that the server takes.
const contextBytes = 2000

func tokenize(text string) []string {
	var tokens []string
	for runes := range slices.Chunk([]rune(text), 3) {
		tokens = append(tokens, string(runes))
	}
	return tokens
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

func refuse(w http.ResponseWriter, status int, message string) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(object{"error": object{"message": message, "type": "error"}}))
	return true
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number := s.requests.Add(1)
	if s.otherDialect != nil {
		s.otherDialect(w, r)
		return
	}
	request := &chatRequest{http: r}
	request.isInvalid = json.NewDecoder(r.Body).Decode(request) != nil
	if s.onRequest != nil {
		s.onRequest(request)
	}
	switch {
	case s.intercept != nil && s.intercept(w, request):
	case r.URL.Path != "/v1/chat/completions":
		refuse(w, http.StatusNotFound, "no such route")
	case request.isInvalid:
		refuse(w, http.StatusBadRequest, "a message is not an object")
	case len(request.prompt()) > contextBytes:
		refuse(w, http.StatusBadRequest, "the prompt is too long")
	case request.isSecondTurn() && request.Messages[1].ToolCalls[0].ID != request.Messages[2].CallID:
		refuse(w, http.StatusBadRequest, "a result answers no call")
	case request.LogitBias != nil && !request.Stream:
		refuse(w, http.StatusInternalServerError, "the output is not UTF-8")
	case request.LogitBias != nil:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"error":{"message":"the output is not UTF-8"}}`+"\n\n")
	default:
		s.answer(w, request, number)
	}
}

func (s *server) answer(w http.ResponseWriter, request *chatRequest, number int32) {
	a := generate(request)
	a.id = fmt.Sprint("chatcmpl-", number)
	s.tokens.Add(int32(a.output))
	if s.onAnswer != nil {
		s.onAnswer(request, a)
	}
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(a.nonStreamed()))
		return
	}
	if s.onStream != nil {
		s.onStream(request, a)
	}
	events := a.events(request)
	if s.onEvents != nil {
		events = s.onEvents(events)
	}

	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	for i, event := range events {
		wait := 10 * time.Millisecond
		if s.wait != nil {
			wait = s.wait(i, len(events))
		}
		time.Sleep(wait)
		fmt.Fprint(w, "data: ", encode(event), "\n\n")
		w.(http.Flusher).Flush()
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// generate is the model, with the sampler that obeys the request's options.
func generate(request *chatRequest) *answer {
	a := &answer{finish: "stop", calls: chooseCalls(request)}
	a.input = len(request.prompt())/4 + 30*len(request.Tools) + 5*len(request.Messages)
	if request.Effort != "" && request.Effort != "none" {
		a.reasoning = tokenize("The user wants it done.")
	}
	_, line, _ := strings.Cut(request.prompt(), "nothing else:")
	text := strings.TrimSpace(line)
	switch {
	case len(a.calls) > 0:
		a.finish = "tool_calls"
	case strings.HasPrefix(request.prompt(), "Count"):
		for i := range 200 {
			text += fmt.Sprint(i, ", ")
		}
	case strings.Contains(request.prompt(), "JSON") && request.ResponseFormat == nil:
		text = "Here it is: " + text
	case text == "":
		text = "It is done."
	}
	for _, stop := range request.Stop {
		text, _, _ = strings.Cut(text, stop)
	}
	a.text = tokenize(text)
	a.applyLimit(max(request.MaxTokens, request.MaxCompletion))
	a.output *= max(1, request.N)
	return a
}

func chooseCalls(request *chatRequest) []call {
	named, isNamed := request.ToolChoice.(object)
	var calls []call
	for _, tool := range request.Tools {
		isWanted := strings.Contains(request.prompt(), tool.Function.Name)
		if isNamed {
			isWanted = named["function"].(object)["name"] == tool.Function.Name
		}
		arguments := object{}
		for name, property := range tool.Function.Parameters.Properties {
			arguments[name] = property.Enum[0]
		}
		if isWanted {
			calls = append(calls, call{tool.Function.Name, tokenize(encode(arguments))})
		}
	}
	switch {
	case request.ToolChoice == "none" || request.isSecondTurn():
		return nil
	case request.Parallel != nil && !*request.Parallel:
		return calls[:1]
	default:
		return calls
	}
}

// applyLimit counts the output, and cuts it at the limit. A call takes two tokens to close.
func (a *answer) applyLimit(limit int) {
	take := func(tokens []string) []string {
		if limit > 0 && a.output+len(tokens) > limit {
			tokens = tokens[:limit-a.output]
			a.finish = "length"
		}
		a.output += len(tokens)
		return tokens
	}
	a.reasoning = take(a.reasoning)
	a.text = take(a.text)
	for i := range a.calls {
		a.calls[i].arguments = take(a.calls[i].arguments)
		take([]string{"</", "call>"})
	}
}

func (a *answer) usage() object {
	return object{"prompt_tokens": a.input, "completion_tokens": a.output, "total_tokens": a.input + a.output}
}

func (a *answer) envelope(kind string, choices ...object) object {
	return object{"id": a.id, "object": kind, "created": 1, "model": "m", "choices": append([]object{}, choices...)}
}

func (a *answer) callOpening(i int, arguments string) object {
	function := object{"name": a.calls[i].name, "arguments": arguments}
	return object{"index": i, "id": fmt.Sprint("call_", a.id, i), "type": "function", "function": function}
}

func (a *answer) nonStreamed() object {
	message := object{"role": "assistant", "content": strings.Join(a.text, "")}
	if a.reasoning != nil {
		message["reasoning_content"] = strings.Join(a.reasoning, "")
	}
	var calls []object
	for i, c := range a.calls {
		calls = append(calls, a.callOpening(i, strings.Join(c.arguments, "")))
		message["tool_calls"] = calls
	}
	response := a.envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": a.finish})
	response["usage"] = a.usage()
	return response
}

func (a *answer) events(request *chatRequest) []object {
	deltas := []object{{"role": "assistant"}}
	for _, token := range a.reasoning {
		deltas = append(deltas, object{"reasoning_content": token})
	}
	for _, token := range a.text {
		deltas = append(deltas, object{"content": token})
	}
	for i, c := range a.calls {
		deltas = append(deltas, object{"tool_calls": []object{a.callOpening(i, "")}})
		for _, token := range c.arguments {
			fragment := object{"index": i, "function": object{"arguments": token}}
			deltas = append(deltas, object{"tool_calls": []object{fragment}})
		}
	}

	const kind = "chat.completion.chunk"
	var events []object
	for index := range max(1, request.N) {
		for _, delta := range deltas {
			events = append(events, a.envelope(kind, object{"index": index, "delta": maps.Clone(delta)}))
		}
		events = append(events, a.envelope(kind, object{"index": index, "delta": object{}, "finish_reason": a.finish}))
	}
	if request.StreamOptions != nil {
		last := a.envelope(kind)
		last["usage"] = a.usage()
		events = append(events, last)
	}
	return events
}

// A pipeListener joins clients to a server in memory, so that tests run on the clock of testing/synctest.
type pipeListener struct {
	connections chan net.Conn
	closed      chan struct{}
	once        sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// start serves until the test ends, and returns the way to connect.
func (s *server) start(t *testing.T) func() net.Conn {
	listener := &pipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
	httpServer := &http.Server{Handler: s}
	httpServer.ConnState = func(connection net.Conn, state http.ConnState) {
		if state == http.StateIdle && s.dropsConnections {
			connection.Close()
		}
	}
	go httpServer.Serve(listener)
	t.Cleanup(func() {
		httpServer.Close()
		time.Sleep(time.Hour) // for the handlers of abandoned requests to end
	})
	return func() net.Conn {
		near, far := net.Pipe()
		listener.connections <- far
		return near
	}
}

// transportTo returns transports that reach each server by its host name, and nothing else.
func transportTo(t *testing.T, servers map[string]*server) func() *http.Transport {
	connect := map[string]func() net.Conn{}
	for host, s := range servers {
		connect[host+":80"] = s.start(t)
	}
	dial := func(_ context.Context, _, address string) (net.Conn, error) {
		if connect[address] == nil {
			return nil, fmt.Errorf("dial %s: connection refused", address)
		}
		return connect[address](), nil
	}
	return func() *http.Transport { return &http.Transport{DialContext: dial, DisableCompression: true} }
}
