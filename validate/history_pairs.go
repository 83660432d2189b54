package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

// An openCall is a call in the history, as results are matched to it.
type openCall struct {
	*stream.Part
	answered bool
	// interruption is the first message that came after the call where its result was due.
	interruption *stream.Message
}

// A callSet finds the first unanswered call with an id, with a name, or at all.
type callSet struct {
	all          []*openCall
	byID, byName map[string][]*openCall
}

func (s *callSet) add(call *openCall) {
	if s.byID == nil {
		s.byID = map[string][]*openCall{}
		s.byName = map[string][]*openCall{}
	}
	s.all = append(s.all, call)
	s.byID[call.CallID] = append(s.byID[call.CallID], call)
	s.byName[call.Name] = append(s.byName[call.Name], call)
}

// take returns the call that a result answers, or nil. Where either side has no id, names pair them,
// and failing that their order.
func (s *callSet) take(result *stream.Part, idsOptional bool) *openCall {
	if len(s.all) == 0 {
		return nil
	}
	var call *openCall
	if result.CallID != "" {
		call, s.byID[result.CallID] = firstUnanswered(s.byID[result.CallID])
	}
	needsNoID := (result.CallID == "" && idsOptional) || len(s.byID[""]) > 0
	if call == nil && needsNoID {
		call, s.byName[result.Name] = firstUnanswered(s.byName[result.Name])
	}
	if call == nil && needsNoID {
		call, s.all = firstUnanswered(s.all)
	}
	if call != nil {
		call.answered = true
	}
	return call
}

// firstUnanswered also returns the queue without the answered calls at its front.
func firstUnanswered(queue []*openCall) (*openCall, []*openCall) {
	for len(queue) > 0 && queue[0].answered {
		queue = queue[1:]
	}
	if len(queue) == 0 {
		return nil, nil
	}
	return queue[0], queue
}

// A pairing matches the results of a request to its calls.
type pairing struct {
	*requestReview
	idsOptional bool
	due         callSet           // the calls whose results belong here
	overdue     callSet           // those whose place has passed
	answered    map[string]string // the path of the result that answers each id
	running     map[string]bool   // the ids whose last result left the call open
	unmatched   []*stream.Part
	calledFor   []*stream.Part // the calls of the previous turn's reply
}

func (h *requestReview) checkPairs() {
	p := pairing{
		requestReview: h,
		idsOptional:   h.dialect.CallIDsOptional || h.format.ResultIDsOptional,
		answered:      map[string]string{},
		running:       map[string]bool{},
	}
	reply := []stream.Message{{Parts: h.streamedWithCallIDs()}}
	p.calledFor = p.withKind(reply, stream.PartCall)
	p.addStoredCalls(p.withKind(reply, stream.PartResult))
	for i := range h.messages {
		message := &h.messages[i]
		if i > 0 && p.endsPlaceOfResults(h.messages[i-1], *message) {
			p.interrupt(message)
		}
		for j := range message.Parts {
			part := &message.Parts[j]
			kind := h.format.KindOf(part)
			switch {
			case kind == stream.PartResult:
				p.match(part)
			case kind == stream.PartCall:
				p.due.add(&openCall{Part: part})
			case message.Role == stream.RoleUser && h.format.Results == request.FirstInNextTurn:
				p.interrupt(&stream.Message{Role: message.Role, Path: part.Path})
			}
		}
	}
	p.interrupt(nil)
	p.report()
}

// streamedWithCallIDs returns the previous reply, with an id of a call on each part that is answered by its own id.
func (h *requestReview) streamedWithCallIDs() []stream.Part {
	if h.format.AnsweredByID == "" {
		return h.streamed
	}
	parts := slices.Clone(h.streamed)
	for i := range parts {
		if parts[i].Type == h.format.AnsweredByID {
			parts[i].CallID = parts[i].ID
		}
	}
	return parts
}

// withKind is [partsOf] with the calls and results of built-in tools.
func (p *pairing) withKind(messages []stream.Message, kind stream.PartKind) []*stream.Part {
	var parts []*stream.Part
	for _, message := range messages {
		for i := range message.Parts {
			if p.format.KindOf(&message.Parts[i]) == kind {
				parts = append(parts, &message.Parts[i])
			}
		}
	}
	return parts
}

// addStoredCalls adds the calls of the stored reply that the request continues, unless it repeats them,
// or the server ran them and that reply has their results.
func (p *pairing) addStoredCalls(storedResults []*stream.Part) {
	if p.request.PreviousID == "" { // other requests can add to a stored conversation, but not to a reply
		return
	}
	settled := map[string]bool{}
	for _, part := range append(p.withKind(p.messages, stream.PartCall), storedResults...) {
		settled[part.CallID] = true
	}
	for _, call := range p.calledFor {
		if !settled[call.CallID] {
			p.due.add(&openCall{Part: call})
		}
	}
}

// endsPlaceOfResults reports whether results are no longer in their place, from a message on.
func (p *pairing) endsPlaceOfResults(before, message stream.Message) bool {
	isReply := message.Role == stream.RoleAssistant
	followsReply := before.Role == stream.RoleAssistant
	switch p.format.Results {
	case request.InToolMessages:
		return message.Role != stream.RoleTool
	case request.FirstInNextTurn:
		return isReply && !followsReply
	case request.InOneMessage:
		return !followsReply
	default:
		return false
	}
}

func (p *pairing) interrupt(by *stream.Message) {
	for _, call := range p.due.all {
		if !call.answered {
			call.interruption = by
			p.overdue.add(call)
		}
	}
	p.due = callSet{}
}

func (p *pairing) match(result *stream.Part) {
	call := p.due.take(result, p.idsOptional)
	if call == nil {
		call = p.overdue.take(result, p.idsOptional)
	}
	wasOpen := p.isOpen(result.CallID)
	p.running[result.CallID] = result.Async
	if call == nil {
		if !wasOpen {
			p.unmatched = append(p.unmatched, result)
		}
		return
	}
	p.answered[call.CallID] = result.Path
	p.checkName(call.Part, result)
	if call.interruption == nil {
		return
	}
	what := fmt.Sprintf("%s, the %s for %s,", result.Path, p.resultWord(result), request.CallLabel(*call.Part))
	message := fmt.Sprintf("%s must follow its call, but the %s's %s comes between",
		what, call.interruption.Role, call.interruption.Path)
	if p.format.Results == request.InOneMessage {
		message = what + " must be in the message straight after its call, with the results of the calls beside it"
	}
	found := fault{rule: resultMisplaced, path: result.Path, message: message}
	if p.answer == accepted && !p.isMakersServer() { // the model has the result all the same
		found.severity = stream.SeverityNote
	}
	p.raise(found)
}

// isOpen reports whether a call may get a result here, though the request does not show it as waiting for one.
func (p *pairing) isOpen(id string) bool {
	running, hasResult := p.running[id]
	if hasResult {
		return running
	}
	return p.request.StoredHistory && p.review.stored != nil && p.review.stored.openCalls[id]
}

// checkName finds a result that only its place pairs with a call, and that names another tool.
func (p *pairing) checkName(call, result *stream.Part) {
	isPairedByID := call.CallID != "" && call.CallID == result.CallID
	if isPairedByID || result.Name == "" || result.Name == call.Name {
		return
	}
	p.flag(resultUnmatched, p.unlessAccepted(stream.SeverityNote), result.Path,
		"is a %s for %s, but the call in its place is of %s",
		p.resultWord(result), excerpt.Quote(result.Name), excerpt.Quote(call.Name))
}

// resultWord returns the dialect's own word for a result, where that says what it is.
func (p *pairing) resultWord(result *stream.Part) string {
	if result.Type == "" || p.format.Results == request.InToolMessages { // there its type is only its role
		return "result"
	}
	return result.Type
}

func (p *pairing) report() {
	// The server may have run a built-in tool itself, and then a reference can stand for its output.
	mayReferToOutput := hasReference(p.messages)
	var missing []*stream.Part
	for _, call := range p.overdue.all {
		isBuiltIn := call.Kind != stream.PartCall
		mayBeAnswered := call.answered || call.Async || (isBuiltIn && mayReferToOutput)
		if !mayBeAnswered && !(p.format.IsFreeText(call.Part) && isServersCall(p.request, call.Name)) {
			missing = append(missing, call.Part)
		}
	}
	if p.hasUnseenCalls() {
		p.unmatched = nil
	}
	const maxExplained = 20 // each searches the calls
	for _, result := range p.unmatched[max(0, len(p.unmatched)-maxExplained):] {
		p.reportUnmatched(result, missing)
	}
	// If as many results went astray, their findings have named these calls.
	if len(missing) > len(p.unmatched) {
		p.reportMissing(missing)
	}
}

// hasUnseenCalls reports whether the server has calls that neither the request nor the input shows.
func (p *pairing) hasUnseenCalls() bool {
	knowsStoredReply := p.request.PreviousID != "" && p.previous != nil && p.previous.Complete
	return (p.request.StoredHistory && !knowsStoredReply) || hasReference(p.messages)
}

// hasReference reports whether a part is given only by its id, for the server to look up.
func hasReference(messages []stream.Message) bool {
	return slices.ContainsFunc(partsOf(messages, stream.PartOther), func(part *stream.Part) bool {
		return part.ID != "" && part.Raw.Value().Len() <= 2 // its type and its id
	})
}

func (p *pairing) reportUnmatched(result *stream.Part, missing []*stream.Part) {
	found := fault{rule: resultUnmatched, path: result.Path, valueOf: callIDOf}
	found.message = fmt.Sprintf("%s is a %s for %s, which answers no call",
		result.Path, p.resultWord(result), request.CallLabel(*result))
	if result.CallID == "" && !p.idsOptional {
		found.message = fmt.Sprintf("%s is a %s with no id of a call", result.Path, p.resultWord(result))
	}
	streamed := p.calledFor
	same := slices.IndexFunc(streamed, func(call *stream.Part) bool {
		return call.CallID == result.CallID && (call.CallID != "" || call.Name == result.Name)
	})
	swapped := slices.IndexFunc(missing, func(call *stream.Part) bool {
		return call.ID != "" && call.ID == result.CallID
	})
	switch {
	case result.CallID != "" && p.answered[result.CallID] != "":
		found.message = fmt.Sprintf("%s is a second result for %s, which %s has answered",
			result.Path, excerpt.Quote(result.CallID), p.answered[result.CallID])
		if len(missing) > 0 {
			found.message += "; there is none for " + listCalls(missing)
		}
	case swapped >= 0:
		found.message += "; that is the id of the call's item, and its call_id is " +
			excerpt.Quote(missing[swapped].CallID)
	case same >= 0:
		found.message += fmt.Sprintf("; turn %d streamed that call, but it does not come back before its result",
			p.previous.Number)
		found.streamed = streamed[same]
		if len(missing) > 0 {
			found.message += "; the request has " + listCalls(missing)
		}
	case len(streamed) > 0 && slices.Contains(p.withKind(p.messages[p.replyStart:], stream.PartResult), result):
		found.message += fmt.Sprintf("; turn %d streamed %s", p.previous.Number, listCalls(streamed))
		found.message += knownDamage(streamed[0].CallID, result.CallID)
		found.streamed = streamed[0]
	case len(missing) > 0:
		found.message += "; there is no result for " + listCalls(missing)
	}
	p.raise(found)
}

func (p *pairing) reportMissing(missing []*stream.Part) {
	for i, call := range missing {
		found := fault{rule: resultMissing, path: call.Path}
		label := "call " + request.CallLabel(*call)
		if call.Kind != stream.PartCall {
			label = call.Type + " " + request.CallLabel(*call)
		}
		if call.Path == "" { // it is in the stored reply
			found.message = fmt.Sprintf("the %s, which turn %d streamed, has no result", label, p.previous.Number)
			found.streamed = call
		} else {
			found.message = fmt.Sprintf("%s is the %s, which has no result", call.Path, label)
		}
		if others := missing[i+1:]; len(others) > 0 {
			found.message += "; nor is there one for " + listCalls(others)
		}
		p.raise(found)
	}
}

func listCalls(calls []*stream.Part) string {
	const maxListed = 4
	var labels []string
	for _, call := range calls[:min(len(calls), maxListed)] {
		labels = append(labels, request.CallLabel(*call))
	}
	if len(calls) > maxListed {
		labels = append(labels, fmt.Sprintf("%d more", len(calls)-maxListed))
	}
	last := len(labels) - 1
	if last == 0 {
		return labels[0]
	}
	return strings.Join(labels[:last], ", ") + " and " + labels[last]
}
