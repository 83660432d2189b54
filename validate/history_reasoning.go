package validate

import (
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// This file checks what providers demand of the reasoning and signatures in a history.

// isSentBack reports whether a message stands for the reply that the same server streamed before.
func (h *requestReview) isSentBack(index int) bool {
	return h.sameServer && index >= h.replyStart && index < h.replyEnd
}

// streamedReasoning returns the first reasoning that was streamed for a message, or nil.
func (h *requestReview) streamedReasoning(index int) *stream.Part {
	if !h.isSentBack(index) {
		return nil
	}
	for _, part := range h.streamedByKind[stream.PartReasoning] {
		if part.Text != "" || part.Signature != "" {
			return part
		}
	}
	return nil
}

// currentTurn returns the index of the first message after the user's last words. What follows it is the
// model's work on them: its steps, and the results of their calls.
func (h *requestReview) currentTurn() int {
	for i, message := range slices.Backward(h.messages) {
		if message.Role == stream.RoleUser && !hasKind(message, stream.PartResult) {
			return i + 1
		}
	}
	return 0
}

func hasKind(message stream.Message, kind stream.PartKind) bool {
	return slices.ContainsFunc(message.Parts, func(part stream.Part) bool { return part.Kind == kind })
}

func partOfType(message stream.Message, partType string) *stream.Part {
	for i := range message.Parts {
		if message.Parts[i].Type == partType {
			return &message.Parts[i]
		}
	}
	return nil
}

func (h *requestReview) checkReasoningField() {
	hasReasoned := h.review.turn != nil && h.review.turn.Memory.Reasoned
	source := h.demand(func(d *provider.Demands) bool {
		reasons := hasReasoned || h.request.Reasoning != "" || d.ReasoningModels.Has(h.request.Model)
		return d.ReasoningField != "" && reasons
	})
	if source == nil || h.request.Reasoning == stream.ReasoningOff {
		return
	}
	field := source.ReasoningField
	hasTools := len(h.request.Tools) > 0
	onEveryReply := source.ReasoningOnEveryReply.Has(h.request.Model) && hasTools && h.answer != accepted
	for i, message := range h.messages {
		hasCalls := hasKind(message, stream.PartCall)
		isEarlierReply := message.Role == stream.RoleAssistant && i < len(h.messages)-1
		if !hasCalls && !(onEveryReply && isEarlierReply) {
			continue
		}
		sent := partOfType(message, field)
		streamed := h.streamedReasoning(i)
		switch {
		case sent != nil && (sent.Text != "" || streamed == nil):
			continue
		case streamed == nil && h.answer == accepted: // nothing shows that there was any to send
			continue
		case streamed == nil && h.answer == unanswered && h.isSentBack(i): // the stream shows that there was none
			continue
		case source.isOfModel && hasKind(message, stream.PartReasoning): // other hosts of the model name it otherwise
			continue
		}
		found := fault{rule: reasoningMissing, severity: source.severity, path: message.Path, streamed: streamed}
		found.message = fmt.Sprintf("%s has calls but no %s, which %s requires", message.Path, field, source.Maker)
		if !hasCalls {
			found.message = fmt.Sprintf("%s has no %s, which %s requires of every reply in a request with tools",
				message.Path, field, source.Maker)
		}
		if !hasCalls && h.answer == unanswered { // reports differ on whether the server insists
			found.severity = min(found.severity, stream.SeverityWarning)
		}
		if sent != nil {
			found.message = fmt.Sprintf("%s has an empty %s, and %s requires all of it",
				message.Path, field, source.Maker)
		}
		if streamed != nil {
			found.message = fmt.Sprintf("the reasoning of turn %d was not sent back: %s",
				h.previous.Number, found.message)
		}
		found.message += h.strayReasoning(i, field)
		h.raise(found)
	}
}

// strayReasoning says where a message's reasoning has gone, if it is in another field or in the message before.
func (h *requestReview) strayReasoning(index int, field string) string {
	start := index
	if index > 0 && h.messages[index-1].Role == stream.RoleAssistant {
		start--
	}
	for _, part := range partsOf(h.messages[start:index+1], stream.PartReasoning) {
		if part.Text != "" {
			return fmt.Sprintf("; move %s to this message's %s", part.Path, field)
		}
	}
	return ""
}

func (h *requestReview) checkRefusedField() {
	source := h.demand(func(d *provider.Demands) bool { return d.RefusedField != "" })
	if source == nil {
		return
	}
	for _, message := range h.messages {
		if part := partOfType(message, source.RefusedField); part != nil {
			h.flag(reasoningUnwanted, source.severity, part.Path, "is sent, and %s refuses that field", source.Maker)
		}
	}
}

func (h *requestReview) signedReasoningDemand() *demandSource {
	return h.demand(func(d *provider.Demands) bool { return d.SignedReasoning })
}

func (h *requestReview) checkSignedReasoning() {
	source := h.signedReasoningDemand()
	if source == nil {
		return
	}
	for i, message := range h.messages {
		if h.hasSignatureBeside(message) { // a gateway takes the signed field, and passes over the plain copy
			continue
		}
		for _, part := range appendKind(nil, message.Parts, stream.PartReasoning) {
			if part.Signature != "" {
				continue
			}
			found := fault{rule: signatureMissing, severity: source.severity, path: part.Path, valueOf: signatureOf}
			found.message = fmt.Sprintf("%s is %s with no signature, which %s requires",
				part.Path, part.Type, source.Maker)
			if streamed := h.streamedReasoning(i); streamed != nil && streamed.Signature != "" {
				found.message += fmt.Sprintf("; turn %d streamed one after the text", h.previous.Number)
				found.severity = max(found.severity, stream.SeverityWarning)
				found.streamed = streamed
			}
			h.raise(found)
		}
	}
	h.checkReasoningFirst(source)
}

// checkReasoningFirst checks that a turn whose calls are being answered starts with its reasoning.
func (h *requestReview) checkReasoningFirst(source *demandSource) {
	first := h.currentTurn()
	isOn := h.request.Reasoning == stream.ReasoningOn
	isOff := h.request.Reasoning == stream.ReasoningOff
	if isOff || len(partsOf(h.messages[first:], stream.PartResult)) == 0 {
		return
	}
	for i := first; i < len(h.messages); i++ {
		message := h.messages[i]
		followsAssistant := i > first && h.messages[i-1].Role == stream.RoleAssistant
		startsStep := message.Role == stream.RoleAssistant && !followsAssistant
		if !startsStep || len(message.Parts) == 0 || message.Parts[0].Kind == stream.PartReasoning {
			continue
		}
		found := fault{rule: reasoningMissing, severity: source.severity, path: message.Path}
		found.message = fmt.Sprintf("%s must start with its thinking block, "+
			"which %s requires while its calls are answered", message.Path, source.Maker)
		switch {
		case h.streamedReasoning(i) != nil && h.streamed[0].Kind == stream.PartReasoning:
			found.streamed = &h.streamed[0]
			found.message += fmt.Sprintf("; turn %d streamed one first", h.previous.Number)
			h.raise(found)
		case i == first && isOn && h.answer != accepted: // later steps need not think again
			h.raise(found)
		}
	}
}

func (h *requestReview) signedCallsDemand() *demandSource {
	return h.demand(func(d *provider.Demands) bool { return d.SignedCalls.Has(h.request.Model) })
}

// checkSignedCalls checks the first call of each step in the current turn. Parallel calls share its signature.
func (h *requestReview) checkSignedCalls() {
	source := h.signedCallsDemand()
	if source == nil {
		return
	}
	stepHasCall := false
	for _, message := range h.messages[h.currentTurn():] {
		calls := appendKind(nil, message.Parts, stream.PartCall)
		if message.Role != stream.RoleAssistant {
			stepHasCall = false
		}
		if len(calls) == 0 || stepHasCall {
			continue
		}
		stepHasCall = true
		call := calls[0]
		if call.Signature != "" || h.hasSignatureBeside(message) {
			continue
		}
		found := fault{rule: signatureMissing, severity: source.severity, path: call.Path, valueOf: signatureOf}
		found.streamed = h.streamedCalls()[call]
		found.message = fmt.Sprintf("%s calls %s with no thought signature, "+
			"which %s requires on the first call of a step", call.Path, excerpt.Quote(call.Name), source.Maker)
		switch streamed := found.streamed; {
		case streamed == nil || !h.sameServer:
		case streamed.Signature != "":
			found.message += fmt.Sprintf("; turn %d streamed one with it", h.previous.Number)
		case streamed != h.streamedByKind[stream.PartCall][0]:
			found.message += fmt.Sprintf("; turn %d streamed it after another call, so send the two in one message, "+
				"in that order", h.previous.Number)
		case h.answer != rejected: // there was none to send
			continue
		}
		h.raise(found)
	}
}

// hasSignatureBeside reports whether a message has a signature with its reasoning, where gateways keep a call's.
func (h *requestReview) hasSignatureBeside(message stream.Message) bool {
	return h.format.Results == request.InToolMessages &&
		slices.ContainsFunc(message.Parts, func(part stream.Part) bool { return part.Signature != "" })
}

// checkLinkedReasoning finds a stored item that comes back without the reasoning that led to it.
func (h *requestReview) checkLinkedReasoning() {
	source := h.demand(func(d *provider.Demands) bool { return d.LinkedReasoning })
	if source == nil || !h.sameServer || h.request.NoStore || h.request.StoredHistory {
		return
	}
	sent := map[string]stream.Message{}
	for _, message := range h.messages[h.replyStart:] {
		if len(message.Parts) > 0 && message.Parts[0].ID != "" {
			sent[message.Parts[0].ID] = message
		}
	}
	for i := 1; i < len(h.streamed); i++ {
		reasoning, follower := &h.streamed[i-1], &h.streamed[i]
		_, hasReasoning := sent[reasoning.ID]
		message, hasFollower := sent[follower.ID]
		if reasoning.Kind != stream.PartReasoning || reasoning.ID == "" || hasReasoning || !hasFollower {
			continue
		}
		text := fmt.Sprintf("%s is the item %s, and %s requires the reasoning item %s before it, "+
			"as turn %d streamed them",
			message.Path, excerpt.Quote(follower.ID), source.Maker, excerpt.Quote(reasoning.ID), h.previous.Number)
		h.raise(fault{
			rule: reasoningMissing, severity: source.severity, path: message.Path, message: text, streamed: reasoning,
		})
	}
}
