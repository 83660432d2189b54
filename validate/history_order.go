package validate

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// checkOrder finds a message where the provider, or the model's chat template, allows none of its role.
func (h *requestReview) checkOrder() {
	if h.answer == accepted {
		return
	}
	systemFirst := h.demand(func(d *provider.Demands) bool { return d.SystemFirst.Has(h.request.Model) })
	noUser := h.demand(func(d *provider.Demands) bool { return d.NoUserAfterResult })
	alternating := h.demand(func(d *provider.Demands) bool { return d.Alternating })
	noPrefill := h.demand(func(d *provider.Demands) bool { return d.NoPrefill })

	before := "" // the role of the message before
	for i, message := range h.messages {
		isUser := message.Role == stream.RoleUser
		isAssistant := message.Role == stream.RoleAssistant
		opensConversation := before == "" || before == stream.RoleSystem
		switch {
		case systemFirst != nil && message.Role == stream.RoleSystem && i > 0:
			// The demand is the template's, and a server may rewrite the messages before it applies that.
			severity := stream.SeverityWarning
			if before == stream.RoleSystem { // many servers join those at the start
				severity = stream.SeverityNote
			}
			h.flag(messageOrder, severity, message.Path, "is a system or developer message, and the chat template "+
				"of %s takes one only as the first message", excerpt.Quote(h.request.Model))
		case noUser != nil && isUser && before == stream.RoleTool:
			h.flag(messageOrder, noUser.severity, message.Path,
				"is the user's, and %s wants the assistant's message after a result", noUser.Maker)
		case alternating != nil && (isUser || isAssistant) && message.Role == before:
			h.flag(messageOrder, alternating.severity, message.Path,
				"is a second %s message in a row, and %s wants the roles to alternate", message.Role, alternating.Maker)
		case alternating != nil && isAssistant && opensConversation:
			h.flag(messageOrder, alternating.severity, message.Path,
				"is the assistant's, and %s wants a user message before it", alternating.Maker)
		case noPrefill != nil && isAssistant && i == len(h.messages)-1:
			h.flag(messageOrder, noPrefill.severity, message.Path,
				"is the assistant's, and %s wants a user message or a result last", noPrefill.Maker)
		}
		before = message.Role
	}
}

// checkSplitTurns finds one reply that comes back as two messages, in a dialect whose reply is one message.
func (h *requestReview) checkSplitTurns() {
	if h.format.Results != request.InToolMessages {
		return
	}
	for i := 1; i < len(h.messages); i++ {
		first, second := h.messages[i-1], h.messages[i]
		if first.Role != stream.RoleAssistant || second.Role != stream.RoleAssistant {
			continue
		}
		reasoning := request.TextOf(first.Parts, stream.PartReasoning)
		const split = "and %s are two assistant messages in a row, as if one reply had been split"
		switch {
		case reasoning != "" && reasoning == request.TextOf(second.Parts, stream.PartReasoning):
			h.flag(turnSplit, stream.SeverityWarning, first.Path, split+", and its reasoning is sent twice", second.Path)
		case hasKind(second, stream.PartCall) || (h.isSentBack(i-1) && h.isSentBack(i)):
			h.flag(turnSplit, stream.SeverityNote, first.Path, split, second.Path)
		}
	}
}
