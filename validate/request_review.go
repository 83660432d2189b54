package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// A requestReview is the checking of one request: its history, its tools and its options.
type requestReview struct {
	review   *review
	request  *stream.Request
	dialect  *assemble.Dialect // the request's, which may not be the reply's
	format   *request.Format
	body     payload.Value
	messages []stream.Message

	outcome
	server  string         // the provider's name, or ""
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

// checkRequest checks the request, and what the server's error says of it.
func (r *review) checkRequest() {
	if len(r.Exchange.RequestBody) == 0 && r.Error == nil {
		return
	}
	result := outcomeOf(r.Stream)
	if r.sent == nil {
		r.checkUnreadableRequest(result.answer)
	} else {
		r.newRequestReview(result).run()
	}
	r.checkRefusal(result.refusal)
}

func (r *review) newRequestReview(result outcome) *requestReview {
	h := &requestReview{
		review:   r,
		request:  r.sent,
		dialect:  dialect.Named(r.sent.Dialect),
		format:   dialect.Named(r.sent.Dialect).Requests,
		body:     payload.JSON(r.Exchange.RequestBody).Value(),
		messages: r.sent.Messages,
		server:   conversation.Provider(r.Stream, r.sent),
		outcome:  result,
		faults:   map[string]bool{},
	}
	if turn := r.turn; turn != nil {
		turn.Memory.Faults = h.faults
		h.server = turn.Memory.Provider
		h.follow(turn)
	}
	h.sources = h.demandSources()
	return h
}

func (h *requestReview) run() {
	h.checkFlaws()
	h.checkFields()
	h.checkDefinitions()
	h.checkOrder()
	h.checkSplitTurns()
	h.checkPairs()
	h.checkCallIDs()
	h.checkArguments()
	h.checkEmptyList()
	h.checkEmptyParts()
	h.checkRepeatedItems()
	h.checkReasoningField()
	h.checkRefusedField()
	h.checkSignedReasoning()
	h.checkSignedCalls()
	h.checkLinkedReasoning()
	h.checkSentBack()
	h.checkCache()
}

func (h *requestReview) follow(turn *conversation.Turn) {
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
func (r *review) checkUnreadableRequest(answer answer) {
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
	if answer == accepted {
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
	streamed *stream.Part              // the part of the earlier reply that the message speaks of
	valueOf  func(*stream.Part) string // the value of that part which is at fault, if it is not the text
}

// raise reports a fault, unless it is an old one that the server has now taken twice. A long
// conversation would otherwise repeat it in every turn.
func (h *requestReview) raise(found fault) {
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
		f.Comparison = h.comparison(found)
		f.Related = h.inPrevious(found.streamed.Position, "turn %d streamed it here")
	}
	h.review.add(f)
}

// flag raises a fault whose message is its path, followed by the formatted words.
func (h *requestReview) flag(rule *stream.Rule, severity stream.Severity, path, format string, arguments ...any) {
	h.raise(fault{rule: rule, severity: severity, path: path, message: path + " " + fmt.Sprintf(format, arguments...)})
}

// comparison sets the value at fault as it was streamed beside that in the request.
func (h *requestReview) comparison(found fault) *stream.Comparison {
	valueOf := found.valueOf
	if valueOf == nil {
		valueOf = textOf
	}
	comparison := &stream.Comparison{Streamed: valueOf(found.streamed), Path: found.path}
	message, part := locate(h.request, found.path)
	switch {
	case part != nil && (part.Kind == found.streamed.Kind || found.valueOf != nil):
		comparison.SentBack = valueOf(part)
	case part == nil && message != nil && found.streamed.Kind != stream.PartCall:
		comparison.SentBack = request.TextOf(message.Parts, found.streamed.Kind)
	}
	return comparison
}

// inPrevious returns a place in the previous turn. The format takes that turn's number.
func (h *requestReview) inPrevious(where stream.Position, format string) []stream.Related {
	related := stream.Related{Position: where, Message: fmt.Sprintf(format, h.previous.Number)}
	if h.previous.Source != h.review.Source {
		related.Source = h.previous.Source
	}
	return []stream.Related{related}
}

// checkFlaws reports what the dialect itself finds wrong.
func (h *requestReview) checkFlaws() {
	rules := [...]*stream.Rule{
		request.Malformed:         historyMalformed,
		request.Empty:             historyEmpty,
		request.BadCallID:         callIDIllegal,
		request.BadItemID:         itemIDIllegal,
		request.ReasoningUnusable: reasoningMissing,
		request.ReasoningSplit:    reasoningChanged,
		request.Unsigned:          signatureMissing,
		request.SchemaRefused:     schemaUnsupported,
		request.ResultDropped:     resultMissing,
	}
	for _, flaw := range h.format.Flaws(h.request) {
		if flaw.Kind == request.BadItemID && h.mayBeServersID(flaw.Path) {
			continue
		}
		severity := h.severityOf(flaw.Reach)
		h.raise(fault{rule: rules[flaw.Kind], severity: severity, path: flaw.Path, message: flaw.Message})
	}
}

// mayBeServersID reports whether an item's id, which the dialect's maker would refuse, may be this server's own.
func (h *requestReview) mayBeServersID(path string) bool {
	if h.refusal != nil && h.refusal.Rule == itemIDIllegal.ID {
		return false
	}
	if h.answer == accepted || h.isOtherProvider() {
		return true
	}
	for _, message := range h.sentBack() {
		if h.sameServer && message.Path == path {
			id := message.Parts[0].ID
			return slices.ContainsFunc(h.streamed, func(part stream.Part) bool { return part.ID == id })
		}
	}
	return false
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
func (h *requestReview) sentBack() []stream.Message { return h.messages[h.replyStart:h.replyEnd] }
