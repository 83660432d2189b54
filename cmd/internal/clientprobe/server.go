package clientprobe

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/schema"
	"github.com/ssescope/ssescope/internal/script"
)

// maxRequests are answered in one run of a command, which may be in an endless loop.
const maxRequests = 200

// A server gives a scenario's reply to the request that opens a conversation, and a last reply to those that follow.
type server struct {
	scenario *scenario
	tool     string // the client's own tool to call, or "" for a made-up one
	// usesTools says that the client is known to send tools, so a request without them is a side request.
	usesTools bool
	// knownSide holds requests of an earlier run that look like the main one, and are not.
	knownSide []*exchange
	folder    string // for the captures; "" if none are kept
	// log is set if the server is to serve any number of runs. It then keeps nothing, and gives the scenario to a
	// retry too.
	log func(line string)

	answering sync.RWMutex // is held for reading while a request is answered

	mutex     sync.Mutex
	count     int
	exchanges []*exchange
	saveErr   error
}

// An exchange is a request, and what it was given.
type exchange struct {
	*stream.Exchange
	role    role
	whySide string // of a side request that may have been meant as the main one

	dialect  *assemble.Dialect // nil if the request asks for no reply in a dialect that is served
	request  *stream.Request
	reply    script.Reply
	response replay.Response
	capture  string
}

// A role is what a request is to a scenario.
type role string

const (
	opening  role = "the scenario"
	retry    role = "a retry"
	followUp role = "the last reply"
	side     role = "a side request"
)

// NewHandler returns a server of one scenario, for a client that its author runs.
func NewHandler(name, tool string, log func(line string)) (http.Handler, error) {
	chosen, err := probe.Choose(Scenarios(), []string{name}, false)
	if err != nil {
		return nil, err
	}
	if len(chosen) > 1 {
		return nil, fmt.Errorf("%q matches %d scenarios, and only one can be served", name, len(chosen))
	}
	return &server{scenario: scenarioOf(chosen[0]), tool: tool, usesTools: tool != "", log: log}, nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.answering.RLock()
	defer s.answering.RUnlock()
	if replay.AnswerAside(w, r) {
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit.SavedRequestBytes))
	if err != nil {
		serve.Refuse(w, http.StatusBadRequest, "ssescope cannot read the request: "+err.Error())
		return
	}

	address := &url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery}
	recorder := record.New(r.Method, address, r.Header)
	recorder.SetBody(body)
	x := readExchange(recorder.Exchange, r.URL.Path)
	if !s.answer(x) {
		serve.Refuse(w, http.StatusBadRequest, fmt.Sprintf("ssescope answers %d requests in a run", maxRequests))
		return
	}
	s.play(w, r, x, recorder)
}

func servedDialects() []*assemble.Dialect {
	return slices.DeleteFunc(slices.Clone(dialect.All()), func(d *assemble.Dialect) bool { return d.Script == nil })
}

// readExchange reads a request in the dialect of its path.
func readExchange(recorded *stream.Exchange, path string) *exchange {
	x := &exchange{Exchange: recorded, role: side}
	body := payload.JSON(x.RequestBody).Value()
	var paths []string
	for _, d := range servedDialects() {
		paths = append(paths, d.Script.Path)
		if strings.HasSuffix(path, d.Script.Path) && body.Kind() == payload.Object {
			x.dialect = d
			x.request = d.Requests.Read(body)
			return x
		}
	}
	shown, _ := url.Parse(x.URL) // it was written from a URL, and has no credentials
	x.whySide = fmt.Sprintf("it sent %s %s, and only requests in JSON to %s are served",
		x.Method, shown.Path, words.List(paths...))
	return x
}

// answer decides an exchange's role and response. It reports false if there have been too many.
func (s *server) answer(x *exchange) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.exchanges) == maxRequests {
		return false
	}
	s.count++
	if x.dialect == nil {
		failure := script.JSON(`{"error":{"message":%s}}`, "ssescope: "+x.whySide)
		x.response = jsonResponse(http.StatusNotFound, failure)
	} else {
		s.script(x)
	}

	if s.log != nil {
		s.log(words.Join("  ", x.Method+" "+x.URL, string(x.role), x.whySide))
		return true
	}
	if s.folder != "" {
		x.capture = filepath.Join(s.folder, fmt.Sprintf("%03d.jsonl", s.count))
	}
	s.exchanges = append(s.exchanges, x)
	return true
}

func (s *server) script(x *exchange) {
	tool, whySide := s.toolFor(x.request)
	hasOpened := slices.ContainsFunc(s.exchanges, func(earlier *exchange) bool { return earlier.role == opening })
	served := s.scenario
	switch {
	case !s.scenario.existsIn(x.dialect.Script):
		x.whySide = fmt.Sprintf("%s has no scenario %s", x.dialect.Name, s.scenario.Name)
	case continues(x.request) && (hasOpened || s.log != nil):
		x.role = followUp
	case slices.ContainsFunc(s.knownSide, x.repeats):
	case slices.ContainsFunc(s.exchanges, x.repeats):
		x.role = retry
	case !x.request.Stream:
		x.whySide = "it does not ask for a stream; turn streaming on in the client"
	case whySide != "":
		x.whySide = whySide
	default:
		x.role = opening
	}

	switch x.role {
	case opening:
		x.reply = served.firstReply(x.request, s.count, tool)
	case side:
		served = control
		x.reply = newReply(x.request, s.count, textAlone)
	default:
		x.reply = served.withHabit(newReply(x.request, s.count, textAfterCalls))
	}
	x.response = served.response(x.dialect, x.reply)
	if !x.request.Stream {
		x.response = x.response.NonStreaming()
	}
	if x.role == opening && served.transport == rateLimited {
		x.response = jsonResponse(http.StatusTooManyRequests, x.dialect.Script.RateLimit)
	}
}

// toolFor returns the tool to call in answer to a request, which is nil if it has none, or else why it cannot be
// given the scenario.
func (s *server) toolFor(r *stream.Request) (tool *stream.Tool, whySide string) {
	forced := request.ForcedTool(r)
	index := slices.IndexFunc(r.Tools, func(tool stream.Tool) bool { return tool.Name == s.tool })
	switch {
	case !hasTools(r) && s.usesTools:
		return nil, "it offers no tools"
	case !hasTools(r):
		return nil, ""
	case forced != "" && forced != s.tool:
		return nil, fmt.Sprintf("it demands a call of %s, which is made only with --tool %[1]s", forced)
	case s.tool == "":
		return &stream.Tool{Name: madeUpTool}, ""
	case index < 0:
		return nil, fmt.Sprintf("it offers no tool %s; --tool takes one of %s", s.tool, toolNames(r))
	case r.Tools[index].FreeText:
		return nil, s.tool + " takes free text; give --tool one that takes JSON"
	}
	tool = &r.Tools[index]
	arguments := payload.JSON(script.Join(twoCalls("", tool)[0].Arguments))
	reason := new(schema.Cache).Check(orDefault(tool.Schema), arguments.Value()).Misfit
	if reason != "" {
		return nil, fmt.Sprintf("no arguments could be made up for %s (%s); give --tool a simpler one", s.tool, reason)
	}
	return tool, ""
}

func hasTools(r *stream.Request) bool {
	hasNamedTool := slices.ContainsFunc(r.Tools, func(tool stream.Tool) bool { return tool.Name != "" })
	return hasNamedTool && r.ToolChoice != stream.ToolsNone
}

func toolNames(r *stream.Request) string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return words.Join(", ", names...)
}

// continues reports whether a request carries on from a scripted reply.
func continues(r *stream.Request) bool {
	_, messages := request.SplitSystem(r.Messages)
	for i, message := range messages {
		for _, part := range message.Parts {
			isLatestResult := part.Kind == stream.PartResult && i == len(messages)-1
			hasOurText := strings.HasPrefix(part.Text, textBeforeCalls[0]) || strings.HasPrefix(part.Text, textAlone[0])
			hasOurID := strings.Contains(part.CallID+part.ID, idPrefix)
			if isLatestResult || hasOurID || (hasOurText && message.Role == stream.RoleAssistant) {
				return true
			}
		}
	}
	return strings.Contains(r.PreviousID, idPrefix)
}

// repeats reports whether a request asks again what an earlier one opened with. An agent may rewrite its system
// prompt for a retry, but that is all that tells apart two requests without tools, such as for an answer and a title.
func (x *exchange) repeats(earlier *exchange) bool {
	question := func(r *stream.Request) [3]string {
		system, messages := request.SplitSystem(r.Messages)
		first := ""
		if len(messages) > 0 {
			first = request.TextOf(messages[0].Parts, stream.PartText)
		}
		if hasTools(r) {
			system = ""
		}
		return [...]string{system, first, toolNames(r)}
	}
	return earlier.role == opening && question(earlier.request) == question(x.request)
}

// play sends an exchange's response, and records it.
func (s *server) play(w http.ResponseWriter, r *http.Request, x *exchange, recorder *record.Recorder) {
	var err error
	if x.capture != "" {
		err = recorder.Save(x.capture)
	}
	defer func() { // the player panics to hang up
		if x.response.HangUp {
			recorder.End(record.Ending{How: stream.ServerHangUp})
		}
		recorder.End(record.Ending{How: stream.ClientHangUp})
		err = errors.Join(err, recorder.Close())
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.saveErr = errors.Join(s.saveErr, err)
	}()
	replay.Player{Faults: replay.NoFaults(), Speed: 1}.Play(r.Context(), recordingWriter{w, recorder}, x.response)
	recorder.End(record.Ending{How: stream.Closed})
}

// finish waits for the responses that are under way, and returns the exchanges in the order of their requests.
func (s *server) finish() ([]*exchange, error) {
	s.answering.Lock()
	defer s.answering.Unlock()
	return slices.Clone(s.exchanges), s.saveErr
}

type recordingWriter struct {
	http.ResponseWriter
	recorder *record.Recorder
}

func (w recordingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w recordingWriter) WriteHeader(status int) {
	w.recorder.Head(status, w.Header())
	w.ResponseWriter.WriteHeader(status)
}

func (w recordingWriter) Write(data []byte) (int, error) {
	w.recorder.Read(data)
	return w.ResponseWriter.Write(data)
}
