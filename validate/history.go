package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// A History checks a series of exchanges. It links them into conversations, and so can hold what each
// request sends back against what was streamed. Its memory is bounded. It is not safe for concurrent use.
type History struct {
	checker *Checker
	linker  *conversation.Linker
}

// NewHistory returns a history with no exchanges yet.
func (c *Checker) NewHistory() *History {
	return &History{checker: c, linker: conversation.NewLinker()}
}

// Check is [Checker.Check] for the next exchange, in the order of sending, and also gives its place in
// a conversation. A stream with no recorded request is in none, and has the conversation 0.
func (h *History) Check(s *stream.Stream) stream.Turn {
	if len(s.Exchange.RequestBody) == 0 {
		return stream.Turn{Findings: h.checker.Check(s)}
	}
	r := newReview(h.checker, s)
	r.turn = h.linker.Add(s, dialect.Request(s))
	r.turn.Findings = r.run()
	return r.turn.Turn
}

// A historyReview is the checking of the history in one request.
type historyReview struct {
	review   *review
	request  *stream.Request
	format   *request.Format
	messages []stream.Message

	answer  answer
	sources []demandSource // the surest first

	// previous is the turn that the request continues, or nil. Its reply is streamed, and what stands
	// for that reply in the request is messages[replyStart:replyEnd].
	previous             *conversation.Memory
	streamed             []stream.Part
	streamedByKind       map[stream.PartKind][]*stream.Part
	replyStart, replyEnd int
	sameServer           bool
	origins              map[*stream.Part]*stream.Part // see streamedCalls

	faults map[string]bool // the rule and path of each fault that has been found
}

// An answer is what the server made of a request.
type answer uint8

const (
	unanswered answer = iota // or it failed for a reason that says nothing of the request
	accepted
	rejected
)

func answerOf(s *stream.Stream) answer {
	switch s.Exchange.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity:
		return rejected
	}
	hasOutput := slices.ContainsFunc(s.Choices, func(c *stream.Choice) bool { return len(c.Parts) > 0 })
	if hasOutput || (s.Events > 0 && s.Error == nil) {
		return accepted
	}
	return unanswered
}

func (r *review) checkHistory() {
	if r.sent == nil {
		r.checkUnreadableRequest()
		return
	}
	h := &historyReview{
		review:   r,
		request:  r.sent,
		format:   dialect.Named(r.sent.Dialect).Requests,
		messages: r.sent.Messages,
		answer:   answerOf(r.Stream),
		faults:   map[string]bool{},
	}
	server := conversation.Provider(r.Stream, r.sent)
	if turn := r.turn; turn != nil {
		turn.Memory.Faults = h.faults
		server = turn.Memory.Provider
		h.follow(turn)
	}
	h.sources = h.demandSources(server)

	h.checkFlaws()
	h.checkPairs()
	h.checkCallIDs()
	h.checkArguments()
	h.checkEmptyList()
	h.checkEmptyParts()
	h.checkRepeatedItems()
	h.checkReasoningDemands()
	h.checkSentBack()
	h.checkCache()
}

func (h *historyReview) follow(turn *conversation.Turn) {
	if turn.Previous == nil {
		return
	}
	h.previous = turn.Previous
	h.streamed = turn.Streamed
	h.streamedByKind = map[stream.PartKind][]*stream.Part{}
	for i, part := range h.streamed {
		h.streamedByKind[part.Kind] = append(h.streamedByKind[part.Kind], &h.streamed[i])
	}
	h.replyStart = len(h.messages) - len(turn.Added)
	h.replyEnd = h.replyStart + len(turn.SentBack)
	h.sameServer = turn.Previous.Dialect == h.request.Dialect && turn.Previous.Provider == turn.Memory.Provider &&
		turn.Previous.Model == h.request.Model
}

// checkUnreadableRequest passes over a body that is not meant as JSON, such as the form of an upload.
func (r *review) checkUnreadableRequest() {
	body := r.Exchange.RequestBody
	if len(body) == 0 {
		return
	}
	looksLikeJSON := bytes.HasPrefix(bytes.TrimSpace(body), []byte("{"))
	if !looksLikeJSON && dialect.OfRequest(r.Exchange.URL, payload.Value{}) == nil {
		return
	}
	parsed, syntax := payload.Parse(body)
	f := unreadableRequest.At(r.requestPosition(), "")
	switch {
	case syntax != nil:
		f.Message = fmt.Sprintf("the request's body is not JSON, at byte %d: %s", syntax.Offset, syntax)
		f.Excerpt = excerpt.Around(body, syntax.Offset)
	case parsed.Kind() != payload.Object:
		f.Message = fmt.Sprintf("the request's body is %s, and must be an object", parsed.Kind())
	default:
		return // it is of no dialect that is known
	}
	if answerOf(r.Stream) == accepted {
		f.Message += "; the server took it, so the recording may be at fault"
		f.Severity = stream.SeverityWarning
	}
	r.add(f)
}

func (r *review) requestPosition() stream.Position {
	return startOfLine(conversation.RequestLine(r.Stream))
}

// A fault is a finding about a place in the request.
type fault struct {
	rule     *stream.Rule
	severity stream.Severity // if it is not the rule's
	path     string
	message  string
	excerpt  stream.Excerpt
	streamed *stream.Part // the part of the earlier reply that the message speaks of
}

// raise reports a fault, unless it is an old one that the server has now taken twice. A long
// conversation would otherwise repeat it in every turn.
func (h *historyReview) raise(found fault) {
	key := found.rule.ID + " " + found.path
	h.faults[key] = true
	isOld := h.previous != nil && h.previous.Faults[key] && !h.previous.Refused && !h.request.StoredHistory
	if isOld && h.answer == accepted {
		return
	}
	f := found.rule.At(h.review.requestPosition(), found.message)
	f.Severity = cmp.Or(found.severity, f.Severity)
	f.Excerpt = found.excerpt
	if found.streamed != nil {
		f.Related = h.inPrevious(found.streamed.Position, "turn %d streamed it here")
	}
	h.review.add(f)
}

// inPrevious returns a place in the previous turn. The format takes that turn's number.
func (h *historyReview) inPrevious(where stream.Position, format string) []stream.Related {
	related := stream.Related{Position: where, Message: fmt.Sprintf(format, h.previous.Number)}
	if h.previous.Source != h.review.Source {
		related.Source = h.previous.Source
	}
	return []stream.Related{related}
}

// A demandSource is a set of demands that may hold for a request, and how grave it is to break one.
type demandSource struct {
	provider.Demands
	severity  stream.Severity
	isOfModel bool // they are those of the model's maker, and another may be serving it
}

// demandSources lists the demands of the server, those that its refusal shows, and those that are
// presumed from the dialect or the model if the server's own are not known.
func (h *historyReview) demandSources(server string) []demandSource {
	var sources []demandSource
	row, _ := provider.Named(server)
	isKnown := row.History.Maker != "" && row.Dialect == h.request.Dialect
	if isKnown {
		severity := h.unlessAccepted(stream.SeverityWarning)
		sources = append(sources, demandSource{Demands: row.History, severity: severity})
	}
	if h.answer != accepted && h.review.Error != nil {
		shown := provider.DemandsInError(h.review.Error.Message)
		sources = append(sources, demandSource{Demands: shown, severity: stream.SeverityError})
	}
	if isKnown {
		return sources
	}
	presumed := demandSource{severity: h.unlessAccepted(stream.SeverityNote)}
	if h.format.DefinedBy != "" {
		definer, _ := provider.Named(h.format.DefinedBy)
		presumed.Demands = definer.History
	} else {
		presumed.Demands = provider.DemandsOfModel(h.request.Model)
		presumed.severity = min(presumed.severity, stream.SeverityWarning)
		presumed.isOfModel = true
	}
	return append(sources, presumed)
}

// unlessAccepted returns the severity of a fault that is an error, unless the server took the request.
func (h *historyReview) unlessAccepted(otherwise stream.Severity) stream.Severity {
	if h.answer == accepted {
		return otherwise
	}
	return stream.SeverityError
}

// demand returns the surest source that makes a demand, or nil.
func (h *historyReview) demand(makes func(*provider.Demands) bool) *demandSource {
	for i := range h.sources {
		if makes(&h.sources[i].Demands) {
			return &h.sources[i]
		}
	}
	return nil
}

// checkFlaws reports what the dialect itself finds wrong.
func (h *historyReview) checkFlaws() {
	if h.format.Flaws == nil {
		return
	}
	rules := [...]*stream.Rule{
		request.Malformed:         historyMalformed,
		request.Empty:             historyEmpty,
		request.BadArguments:      argumentsIllegal,
		request.BadCallID:         callIDIllegal,
		request.ReasoningUnusable: reasoningMissing,
		request.ResultDropped:     resultMissing,
	}
	for _, flaw := range h.format.Flaws(h.request) {
		severity := h.unlessAccepted(stream.SeverityWarning)
		if flaw.Tolerated {
			severity = h.unlessAccepted(stream.SeverityNote)
		}
		h.raise(fault{rule: rules[flaw.Kind], severity: severity, path: flaw.Path, message: flaw.Message})
	}
}

// partsOf returns the parts of some messages that are of one kind.
func partsOf(messages []stream.Message, kind stream.PartKind) []*stream.Part {
	var parts []*stream.Part
	for _, message := range messages {
		parts = appendKind(parts, message.Parts, kind)
	}
	return parts
}

func appendKind(found []*stream.Part, parts []stream.Part, kind stream.PartKind) []*stream.Part {
	for i := range parts {
		if parts[i].Kind == kind {
			found = append(found, &parts[i])
		}
	}
	return found
}

// sentBack returns the messages that stand for the previous turn's reply.
func (h *historyReview) sentBack() []stream.Message { return h.messages[h.replyStart:h.replyEnd] }
