package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// This file holds the calls and the text that a request sends back against the reply that was streamed.

func (h *requestReview) checkSentBack() {
	// A client may do what it likes with a reply that was cut, and need not repeat one that is stored.
	isStored := h.request.PreviousID != "" || h.request.ThreadID != "" || hasReference(h.sentBack())
	if h.previous == nil || !h.previous.Complete || isStored || len(h.sentBack()) == 0 {
		return
	}
	h.compareCalls()
	h.compareText()
	if h.sameServer {
		h.compareReasoning()
		h.compareSignatures()
		h.compareEncryptedReasoning()
		h.compareRelayedSignatures()
	}
}

// streamedCalls maps each call that is sent back to the streamed call that it stands for: the one with
// its id, else the one with its name and arguments, else the next that is left.
func (h *requestReview) streamedCalls() map[*stream.Part]*stream.Part {
	if h.origins != nil || h.previous == nil {
		return h.origins
	}
	h.origins = map[*stream.Part]*stream.Part{}
	left := slices.Clone(h.streamedByKind[stream.PartCall])
	pairBy := func(sent []*stream.Part, keyOf func(*stream.Part) string) {
		byKey := map[string][]*stream.Part{}
		for _, call := range left {
			byKey[keyOf(call)] = append(byKey[keyOf(call)], call)
		}
		paired := map[*stream.Part]bool{}
		for _, call := range sent {
			key := keyOf(call)
			if queue := byKey[key]; key != "" && len(queue) > 0 && h.origins[call] == nil {
				h.origins[call] = queue[0]
				paired[queue[0]] = true
				byKey[key] = queue[1:]
			}
		}
		left = slices.DeleteFunc(left, func(call *stream.Part) bool { return paired[call] })
	}
	added := partsOf(h.messages[h.replyStart:], stream.PartCall)
	pairBy(added, callIDOf)
	pairBy(added, conversation.NameAndArguments)
	pairBy(partsOf(h.sentBack(), stream.PartCall), func(*stream.Part) string { return "any" })
	return h.origins
}

func callIDOf(call *stream.Part) string { return call.CallID }

func nameOf(call *stream.Part) string { return call.Name }

func textOf(part *stream.Part) string { return part.Text }

func signatureOf(part *stream.Part) string { return part.Signature }

// damageTo says how a value of a call differs from what was streamed, as a clause to append. It is ""
// if the two are the same, or if the streamed call is not known.
func (h *requestReview) damageTo(call *stream.Part, valueOf func(*stream.Part) string) string {
	streamed := h.streamedCalls()[call]
	if streamed == nil || valueOf(streamed) == valueOf(call) {
		return ""
	}
	return fmt.Sprintf("; turn %d streamed %s%s", h.previous.Number, excerpt.Quote(valueOf(streamed)),
		cmp.Or(h.mergedCalls(call, valueOf), knownDamage(valueOf(streamed), valueOf(call))))
}

// mergedCalls recognises the loop that adds the fragments of every call to the first.
func (h *requestReview) mergedCalls(call *stream.Part, valueOf func(*stream.Part) string) string {
	rest := valueOf(call)
	streamed := h.streamedByKind[stream.PartCall]
	for _, each := range streamed {
		var found bool
		rest, found = strings.CutPrefix(rest, valueOf(each))
		if !found || valueOf(each) == "" {
			return ""
		}
	}
	if rest != "" || len(streamed) < 2 {
		return ""
	}
	return ", and the client has joined all the calls into one, as a loop does that ignores their index"
}

func (h *requestReview) compareCalls() {
	streamed := h.streamedByKind[stream.PartCall]
	place := map[*stream.Part]int{}
	timesUsed := map[string]int{}
	for i, call := range streamed {
		place[call] = i
		timesUsed[call.CallID]++
	}
	lastPlace := -1
	for _, call := range partsOf(h.messages[h.replyStart:], stream.PartCall) {
		origin := h.streamedCalls()[call]
		if origin == nil {
			continue
		}
		// A client must make up an id that is missing or repeated, and may have to for another server.
		keepsID := h.sameServer && origin.CallID != "" && timesUsed[origin.CallID] == 1 &&
			(call.CallID != "" || !h.dialect.CallIDsOptional)
		var change string
		valueOf := callIDOf
		switch {
		case keepsID && call.CallID == "":
			change = "has no id" + h.damageTo(call, callIDOf) + ", which only a call's first fragment holds"
		case keepsID && call.CallID != origin.CallID:
			change = "has the id " + excerpt.Quote(call.CallID) + h.damageTo(call, callIDOf)
		case call.Name != origin.Name:
			valueOf = nameOf
			change = "calls " + excerpt.Quote(call.Name) + h.damageTo(call, nameOf)
		case argumentsDiffer(origin.Text, call.Text):
			valueOf = textOf
			change = fmt.Sprintf("has the arguments %s for %s%s",
				excerpt.Quote(call.Text), request.CallLabel(*call), h.damageTo(call, textOf))
		case place[origin] < lastPlace:
			change = fmt.Sprintf("is the call %s, which turn %d streamed before %s, and not after it",
				request.CallLabel(*call), h.previous.Number, request.CallLabel(*streamed[lastPlace]))
		}
		lastPlace = place[origin]
		delete(place, origin)
		if change != "" {
			message := call.Path + " " + change
			h.raise(fault{rule: callChanged, path: call.Path, message: message, streamed: origin, valueOf: valueOf})
		}
	}

	dropped := slices.DeleteFunc(slices.Clone(streamed), func(call *stream.Part) bool {
		_, isLeft := place[call]
		return !isLeft
	})
	if len(dropped) > 0 {
		reply := h.sentBack()[0]
		message := fmt.Sprintf("%s lacks the call %s, which turn %d streamed",
			reply.Path, listCalls(dropped), h.previous.Number)
		h.raise(fault{rule: callChanged, path: reply.Path, message: message, streamed: dropped[0]})
	}
}

// argumentsDiffer lets a client write the same JSON in its own way, and mend arguments that were not JSON.
func argumentsDiffer(streamed, sent string) bool {
	const none = "{}"
	before := payload.JSON(cmp.Or(streamed, none))
	return before.Value().Exists() && !payload.Equal(before, payload.JSON(cmp.Or(sent, none)))
}

func (h *requestReview) compareText() {
	streamed := h.streamedByKind[stream.PartText]
	sent := partsOf(h.sentBack(), stream.PartText)
	if len(streamed) == 0 && len(sent) == 0 {
		return
	}
	before, after := joinText(streamed), joinText(sent)
	if withoutSpace(before) == withoutSpace(after) { // clients trim a text, and join its blocks in their own ways
		return
	}
	found := fault{rule: textChanged, path: h.sentBack()[0].Path}
	if len(streamed) > 0 {
		found.streamed = streamed[0]
	}
	found.message = h.textChange(found.path, before, after) + knownDamage(before, after)
	found.excerpt = excerpt.Around([]byte(after), conversation.CommonPrefix(before, after))

	if h.isUsualEdit(streamed, after) {
		found.severity = stream.SeverityNote
	}
	h.raise(found)
}

// isUsualEdit recognises the changes that clients make to a text on purpose.
func (h *requestReview) isUsualEdit(streamed []*stream.Part, sent string) bool {
	before, after := strings.TrimSpace(joinText(streamed)), strings.TrimSpace(sent)
	if after == "" { // the text before a call is left out
		return len(h.streamedByKind[stream.PartCall]) > 0
	}
	keepsOneBlock := slices.ContainsFunc(streamed, func(block *stream.Part) bool {
		return strings.TrimSpace(block.Text) == after
	})
	addsToIt := strings.Contains(after, before) && knownDamage(before, after) == ""
	hasMarkup := strings.Contains(before, "</") || strings.Contains(before, "```")
	stripsMarkup := hasMarkup && strings.Contains(before, after)
	isSameJSON := payload.Equal(payload.JSON(before), payload.JSON(after))
	return keepsOneBlock || addsToIt || stripsMarkup || isSameJSON
}

func (h *requestReview) textChange(path, streamed, sent string) string {
	before, after := conversation.QuoteDifference(streamed, sent)
	return fmt.Sprintf("%s has %s; turn %d streamed %s", path, after, h.previous.Number, before)
}

func joinText(parts []*stream.Part) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }
