package clientprobe

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/script"
	"github.com/ssescope/ssescope/internal/timed"
	"github.com/ssescope/ssescope/validate"
)

// A run is what a command did in one scenario.
type run struct {
	process
	scenario  *scenario
	tool      string
	folder    string
	exchanges []*exchange
	printed   string // both outputs, normalised

	// The exchanges of the client's main conversation. Each is nil if there was none.
	opening, retry, followUp *exchange
	retries                  int

	// The response of the opening as it was sent, and what the history rules find in the follow-up.
	stream   *stream.Stream
	events   *describe.Recording
	findings stream.Findings
}

func newRun(s *server, p process, exchanges []*exchange) (*run, error) {
	r := &run{process: p, scenario: s.scenario, tool: s.tool, folder: s.folder, exchanges: exchanges}
	r.printed = normalise(p.stdout + p.stderr)
	offersTools := func(x *exchange) bool { return hasTools(x.request) }
	r.followUp = firstPreferring(r.inRole(followUp), offersTools)
	r.opening = firstPreferring(r.inRole(opening), r.isContinued, offersTools)
	if r.opening == nil {
		return r, nil
	}
	for _, x := range r.inRole(retry) {
		if !r.usesTools() || x.repeats(r.opening) {
			r.retry = cmp.Or(r.retry, x)
			r.retries++
		}
	}
	return r, r.checkHistory()
}

func (r *run) inRole(wanted role) []*exchange {
	return slices.DeleteFunc(slices.Clone(r.exchanges), func(x *exchange) bool { return x.role != wanted })
}

// firstPreferring returns the first exchange that meets the earliest condition which any does, else the first, or nil.
func firstPreferring(exchanges []*exchange, conditions ...func(*exchange) bool) *exchange {
	for _, condition := range conditions {
		i := slices.IndexFunc(exchanges, condition)
		if i >= 0 {
			return exchanges[i]
		}
	}
	return cmp.Or(exchanges...)
}

// isContinued reports whether the follow-up carries on from an opening's calls.
func (r *run) isContinued(x *exchange) bool {
	if r.followUp == nil || len(x.reply.Calls) == 0 {
		return false
	}
	return r.followUp.repeats(x) || bytes.Contains(r.followUp.RequestBody, []byte(x.reply.Calls[0].ID))
}

// otherOpenings returns the requests that got the scenario, and that turned out not to be the main one.
func (r *run) otherOpenings() []*exchange {
	if !r.usesTools() { // nothing tells them apart
		return nil
	}
	return slices.DeleteFunc(r.inRole(opening), func(x *exchange) bool { return x == r.opening })
}

func (r *run) usesTools() bool { return hasTools(r.opening.request) }

// requestAfterFailure returns the request with which the client repeats a failed one, or asks the model to go on.
// It is nil if there is none. The next question of the client's script, which the control has too, does not count.
func (r *run) requestAfterFailure(plain *run) *exchange {
	if r.retries > plain.retries {
		return r.retry
	}
	failedQuestion := lastQuestion(r.opening.request)
	var controlQuestions []string
	for _, x := range plain.inRole(followUp) {
		controlQuestions = append(controlQuestions, lastQuestion(x.request))
	}
	for _, x := range r.inRole(followUp) {
		question := lastQuestion(x.request)
		isNextQuestion := question != failedQuestion && slices.Contains(controlQuestions, question)
		if !isNextQuestion {
			return x
		}
	}
	return nil
}

// lastQuestion returns the text of the last user message that has any.
func lastQuestion(r *stream.Request) string {
	for _, message := range slices.Backward(r.Messages) {
		text := request.TextOf(message.Parts, stream.PartText)
		if message.Role == stream.RoleUser && text != "" {
			return text
		}
	}
	return ""
}

// checkHistory holds the follow-up against the reply that was streamed.
func (r *run) checkHistory() error {
	options := inspect.Options{Exchange: r.opening.Exchange, Dialect: r.opening.dialect.Name, KeepWire: true}
	// These are about how a client words its requests, and not about how it reads.
	ignored := []string{"history-cache-lost", "history-order", "history-turn-split"}
	if r.scenario.habit == script.Reasons {
		options.Provider = r.opening.dialect.Script.WantsReasoning
	} else {
		ignored = append(ignored, "history-reasoning-missing") // there was none to send, even if it was asked for
	}
	checker, err := validate.New(validate.Options{Select: []string{"history-*"}, Ignore: ignored})
	if err != nil {
		return err
	}
	var recorder describe.Recorder
	observer := stream.Observer{Event: recorder.Event, Stream: func(s *stream.Stream) { r.stream = s }}
	err = inspect.Read(timed.Playback(r.opening.response.Writes), options, observer)
	if err != nil {
		return err
	}
	r.events = recorder.Take(r.stream)
	if r.followUp == nil {
		return nil
	}

	// A request that was accepted is judged more mildly, and this server accepts any.
	unanswered := func(x *exchange) *stream.Stream {
		return &stream.Stream{
			Exchange: &stream.Exchange{Method: x.Method, URL: x.URL, RequestBody: x.RequestBody},
			Dialect:  x.dialect.Name,
			Provider: r.stream.Provider,
			Evidence: stream.HasRequest,
		}
	}
	history := checker.NewHistory()
	history.Check(r.stream)
	fromTheStart := checker.Check(unanswered(r.opening))
	r.findings = slices.DeleteFunc(history.Check(unanswered(r.followUp)).Findings, func(f stream.Finding) bool {
		earlier := fromTheStart.Of(f.Rule)
		return earlier != nil && earlier.Count == f.Count
	})
	return nil
}

// sentBack returns the parts of one kind that the follow-up has, and the opening did not. The user's do not count.
func (r *run) sentBack(kind stream.PartKind) []stream.Part {
	if r.followUp == nil {
		return nil
	}
	var parts []stream.Part
	for _, message := range r.followUp.request.Messages {
		for _, part := range message.Parts {
			isOfReply := message.Role == stream.RoleAssistant || kind == stream.PartResult
			if part.Kind == kind && isOfReply && !hasPart(r.opening.request, part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// resultOf returns the text of the result that answers a call, without the call's id.
func (r *run) resultOf(call script.Call) string {
	for _, result := range r.sentBack(stream.PartResult) {
		if strings.HasSuffix(result.CallID, call.ID) {
			return strings.ReplaceAll(result.Text, call.ID, "")
		}
	}
	return ""
}

func hasPart(r *stream.Request, wanted stream.Part) bool {
	return slices.ContainsFunc(r.Messages, func(message stream.Message) bool {
		return slices.ContainsFunc(message.Parts, func(part stream.Part) bool {
			return part.Path == wanted.Path && part.CallID == wanted.CallID && part.Text == wanted.Text
		})
	})
}

// A fidelity is how much of a text a client has printed.
type fidelity int

const (
	notWhole fidelity = iota
	inDeltas          // each delta in its turn, with something between them
	whole
)

// prints says how much of the text of an exchange's reply was printed, apart from its padding.
func (r *run) prints(x *exchange) fidelity {
	if x == nil {
		return notWhole
	}
	deltas := unpadded(x.reply.Text)
	if strings.Contains(r.printed, normalise(script.Join(deltas))) {
		return whole
	}
	if firstMissing(r.printed, deltas) == "" {
		return inDeltas
	}
	return notWhole
}

func unpadded(text []string) []string {
	deltas := slices.Clone(text)
	last, _, _ := strings.Cut(deltas[len(deltas)-1], paddingStart)
	deltas[len(deltas)-1] = strings.TrimRight(last, " ")
	return deltas
}

// firstMissing returns the first delta that does not stand in its turn in normalised output, or "".
func firstMissing(printed string, deltas []string) string {
	for _, delta := range deltas {
		_, rest, isFound := strings.Cut(printed, normalise(delta))
		if !isFound {
			return delta
		}
		printed = rest
	}
	return ""
}

// trimmedText returns the text of a reply as it is without the spaces around its deltas, if the client has printed
// that or sent it back. Otherwise it returns "". The other comparisons of text pass over white space.
func (r *run) trimmedText() string {
	shown := r.stdout + r.stderr + request.TextOf(r.sentBack(stream.PartText), stream.PartText)
	for _, text := range [][]string{textBeforeCalls, textAfterCalls, textAlone} {
		trimmed := ""
		for _, delta := range text {
			trimmed += strings.TrimSpace(delta)
		}
		if strings.Contains(shown, trimmed) {
			return trimmed
		}
	}
	return ""
}

// showsText reports whether a text that was streamed is printed or sent back.
func (r *run) showsText() bool {
	isSentBack := request.TextOf(r.sentBack(stream.PartText), stream.PartText) != ""
	return isSentBack || r.prints(r.opening) > notWhole || r.prints(r.followUp) > notWhole
}

func (r *run) sendsCallsBack() bool { return len(r.sentBack(stream.PartCall)) > 0 }

// callNotEchoed returns the first call whose id and arguments are not in the output or in the results, or nil.
// That is all that shows how a client has read calls that it does not send back.
func (r *run) callNotEchoed() *script.Call {
	shown := r.printed
	for _, result := range r.sentBack(stream.PartResult) {
		shown += normalise(result.CallID + result.Text)
	}
	for _, call := range r.opening.reply.Calls {
		arguments := normalise(script.Join(call.Arguments))
		if !strings.Contains(shown, call.ID) || !strings.Contains(shown, arguments) {
			return &call
		}
	}
	return nil
}

func (r *run) showsCalls() bool {
	return r.usesTools() && (r.sendsCallsBack() || r.callNotEchoed() == nil)
}

var (
	colourCode     = regexp.MustCompile("\x1b\\[[0-9;?]*[a-zA-Z]")
	unicodeEscapes = regexp.MustCompile(`(\\u[0-9a-fA-F]{4})+`)
)

// normalise removes what differs between the ways of printing a text or an object: colours, wrapping, frames and
// quoting.
func normalise(text string) string {
	text = colourCode.ReplaceAllString(text, "")
	text = unicodeEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		return payload.JSON(`"` + escapes + `"`).Value().Str()
	})
	return strings.Map(func(r rune) rune {
		isBoxDrawing := '─' <= r && r <= '╿'
		if unicode.IsSpace(r) || isBoxDrawing || strings.ContainsRune(`"'\`, r) {
			return -1
		}
		return r
	}, text)
}

// errorLine matches the line with which Python, Node and Go report what ended a program.
var errorLine = regexp.MustCompile(`^[\w.]*(Error|Exception|panic)\b.*:`)

// complaint quotes the line of stderr, or else of stdout, that most likely says why the command failed.
// It is a clause to append, or "".
func (r *run) complaint() string {
	text := strings.TrimSpace(r.stderr)
	if text == "" {
		text = strings.TrimSpace(r.stdout)
	}
	lines := strings.Split(colourCode.ReplaceAllString(text, ""), "\n")
	chosen := lines[len(lines)-1]
	for _, line := range lines {
		if errorLine.MatchString(line) {
			chosen = line
		}
	}
	if chosen == "" {
		return ""
	}
	return "; it printed: " + r.quotable(chosen)
}

// quotable returns a line of output as a message may hold it.
func (r *run) quotable(line string) string {
	const maxBytes = 200
	return excerpt.Shorten(r.secrets().Text(strings.TrimSpace(line)), maxBytes)
}

// secrets returns the credentials of the requests. A client may have a real key from a file.
func (r *run) secrets() *redact.Secrets {
	var secrets redact.Secrets
	for _, x := range r.exchanges {
		secrets = append(secrets, redact.SecretsOf(x.Exchange)...)
	}
	return &secrets
}
