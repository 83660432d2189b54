package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// This file checks each call and message of a history on its own.

func (h *requestReview) checkCallIDs() {
	unique := h.demand(func(d *provider.Demands) bool { return d.UniqueCallIDs })
	limited := h.demand(func(d *provider.Demands) bool { return d.MaxCallID > 0 })
	plain := h.demand(func(d *provider.Demands) bool { return d.PlainCallIDs })
	fixed := h.demand(func(d *provider.Demands) bool { return d.CallIDLength > 0 })

	type use struct {
		path    string
		message int
	}
	lastUse := map[string]use{}
	for i, message := range h.messages {
		for _, call := range appendKind(nil, message.Parts, stream.PartCall) {
			id := call.CallID
			earlier, isRepeat := lastUse[id]
			lastUse[id] = use{call.Path, i}
			flag := func(severity stream.Severity, format string, arguments ...any) {
				complaint := fmt.Sprintf(format, arguments...)
				h.flag(callIDIllegal, severity, call.Path, "has the id %s%s", excerpt.Quote(id), complaint)
			}
			switch {
			case id == "":
				if needsID(h.dialect, call.Type) && !h.format.ResultIDsOptional {
					flag(h.unlessAccepted(stream.SeverityNote), ", so no result can name it")
				}
			case isRepeat && earlier.message == i && !h.dialect.CallIDsOptional:
				flag(stream.SeverityError, ", as %s has, so their results cannot be told apart", earlier.path)
			case isRepeat && unique != nil:
				flag(unique.severity, ", as %s has, and %s wants each id once in a request", earlier.path, unique.Maker)
			case limited != nil && len(id) > limited.MaxCallID:
				flag(limited.severity, " of %d characters, and %s allows %d%s",
					len(id), limited.Maker, limited.MaxCallID, h.damageTo(call, callIDOf))
			case plain != nil && !request.IsPlainName(id):
				flag(plain.severity, ", and %s allows only letters, digits, _ and -", plain.Maker)
			case fixed != nil && !isAlphanumeric(id, fixed.CallIDLength) && !h.wasGiven(call):
				severity := fixed.severity
				if h.answer != rejected { // some models take any id, and their names do not say which
					severity = min(severity, stream.SeverityWarning)
				}
				flag(severity, ", and for many models %s allows only %d letters and digits%s",
					fixed.Maker, fixed.CallIDLength, h.damageTo(call, callIDOf))
			}
		}
	}
}

// wasGiven reports whether a call has the id that this server streamed, and has not now refused.
func (h *requestReview) wasGiven(call *stream.Part) bool {
	streamed := h.streamedCalls()[call]
	return h.sameServer && h.answer != rejected && streamed != nil && streamed.CallID == call.CallID
}

func isAlphanumeric(id string, length int) bool {
	return len(id) == length && request.IsPlainName(id) && !strings.ContainsAny(id, "_-")
}

// checkArguments finds a string of arguments that is not JSON. The dialect has checked their type.
func (h *requestReview) checkArguments() {
	source := h.demand(func(d *provider.Demands) bool { return d.JSONArguments })
	if h.format.ObjectArguments || (source == nil && h.answer == accepted) {
		return
	}
	for _, call := range partsOf(h.messages, stream.PartCall) {
		_, syntax := payload.Parse([]byte(call.Text))
		if syntax == nil || h.format.IsFreeText(call) || (source == nil && call.Text == "") {
			continue
		}
		severity, who := stream.SeverityWarning, "Qwen, vLLM and Ollama require"
		if source != nil {
			severity, who = source.severity, source.Maker+" requires"
		}
		if call.Text == "" && h.answer == accepted {
			severity = stream.SeverityNote
		}
		h.raise(fault{
			rule: argumentsIllegal, severity: severity, path: call.Path,
			message: fmt.Sprintf("%s has arguments for %s that are not JSON, which %s%s",
				call.Path, request.CallLabel(*call), who, h.damageTo(call, textOf)),
			excerpt:  excerpt.Around([]byte(call.Text), syntax.Offset),
			streamed: h.streamedCalls()[call],
		})
	}
}

// checkEmptyList finds a request with nothing to answer, as is left when a history is shortened too far.
func (h *requestReview) checkEmptyList() {
	name := h.format.MessageList
	hasMessage := slices.ContainsFunc(h.messages, func(m stream.Message) bool { return m.Role != stream.RoleSystem })
	if name == "" || hasMessage || h.request.StoredHistory || h.request.WarmsUp || h.answer == accepted {
		return
	}
	list := h.body.Get(name)
	if list.Kind() == payload.Array && !list.NonEmpty() {
		h.flag(historyEmpty, stream.SeverityError, name, "is an empty list, and needs at least one message")
	}
}

func (h *requestReview) checkEmptyParts() {
	noEmptyText := h.demand(func(d *provider.Demands) bool { return d.NoEmptyText })
	noEmptyMessage := h.demand(func(d *provider.Demands) bool { return d.NoEmptyMessage })
	for i, message := range h.messages {
		emptyText := slices.IndexFunc(message.Parts, h.isEmptyText)
		isLast := i == len(h.messages)-1 // the model is to go on from an assistant's last message
		switch {
		case noEmptyText != nil && emptyText >= 0:
			h.flag(historyEmpty, noEmptyText.severity, message.Parts[emptyText].Path,
				"is an empty block of text, which %s refuses", noEmptyText.Maker)
		case noEmptyMessage != nil && message.Role == stream.RoleAssistant && !isLast && h.isEmpty(message):
			h.flag(historyEmpty, noEmptyMessage.severity, message.Path,
				"is an empty message of the assistant, with no text and no calls, which %s refuses", noEmptyMessage.Maker)
		}
	}
}

// isEmptyText counts white space as empty only in a request that was rejected, as reports differ on it.
func (h *requestReview) isEmptyText(part stream.Part) bool {
	isBlank := part.Text == "" || (h.answer == rejected && strings.TrimSpace(part.Text) == "")
	return part.Kind == stream.PartText && isBlank
}

// isEmpty counts reasoning as content only where it is a block of the content.
func (h *requestReview) isEmpty(message stream.Message) bool {
	return !slices.ContainsFunc(message.Parts, func(part stream.Part) bool {
		if part.Kind == stream.PartReasoning {
			return strings.HasPrefix(part.Path, message.Path+"."+h.format.ContentField)
		}
		return !h.isEmptyText(part)
	})
}

// checkRepeatedItems finds an item's id that comes twice, or that the stored reply already has.
func (h *requestReview) checkRepeatedItems() {
	stored := map[string]*stream.Part{}
	if h.request.PreviousID != "" {
		for i := range h.streamed {
			stored[h.streamed[i].ID] = &h.streamed[i]
		}
	}
	paths := map[string]string{}
	for _, message := range h.messages {
		if len(message.Parts) == 0 || message.Parts[0].ID == "" {
			continue
		}
		id := message.Parts[0].ID
		found := fault{rule: itemRepeated, path: message.Path, streamed: stored[id]}
		found.message = fmt.Sprintf("%s is the item %s, which ", message.Path, excerpt.Quote(id))
		switch {
		case stored[id] != nil:
			found.message += fmt.Sprintf("the server has stored with turn %d, the reply that this request continues",
				h.previous.Number)
			found.severity = h.unlessAccepted(stream.SeverityWarning)
			h.raise(found)
		case paths[id] != "":
			found.message += paths[id] + " is too"
			found.severity = h.unlessAccepted(stream.SeverityNote) // some clients give every item one stand-in id
			h.raise(found)
		}
		paths[id] = message.Path
	}
}

// checkCache names the first change to the earlier prompt, if the usage shows that it cost cached tokens.
func (h *requestReview) checkCache() {
	if h.previous == nil || !h.sameServer {
		return
	}
	departure := h.review.turn.Departure
	cacheable, missed := conversation.CacheMiss(h.previous.Usage, h.review.Stream)
	if departure == nil || !missed {
		return
	}
	message := fmt.Sprintf("the prompt departs from that of turn %d: %s; %.0f tokens were read from the cache, "+
		"where %.0f could have been", h.previous.Number, departure.Change, h.review.Usage.Cached.Value, cacheable)
	f := cacheLost.At(h.review.requestPosition(), message)
	if departure.Shortened { // an agent compacts its history on purpose
		f.Severity = stream.SeverityNote
	}
	f.Excerpt = departure.Excerpt
	f.Related = h.inPrevious(startOfLine(h.previous.Line), "the request of turn %d")
	h.review.add(f)
}
