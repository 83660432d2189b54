package validate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/request"
)

// This file holds the reasoning and the signatures that a request sends back against those that were streamed.

// compareReasoning compares the reasoning in each field that holds it, where the provider does not verify blocks one by
// one. Whether it may be left out is the provider's to say.
func (h *requestReview) compareReasoning() {
	streamed := h.streamedByKind[stream.PartReasoning]
	before := joinText(streamed)
	if before == "" || h.signedReasoningDemand() != nil {
		return
	}
	sent := partsOf(h.sentBack(), stream.PartReasoning)
	for len(sent) > 0 {
		first := sent[0]
		count := slices.IndexFunc(sent, func(part *stream.Part) bool { return part.Type != first.Type })
		if count < 0 {
			count = len(sent)
		}
		field := sent[:count]
		sent = sent[count:]

		after := joinText(field)
		damage := knownDamage(before, after)
		isSigned := slices.ContainsFunc(field, func(part *stream.Part) bool {
			return part.Signature != "" && part.ID == ""
		})
		// A client may keep some of the blocks, and a split turn has a finding of its own.
		keepsBlocks := slices.ContainsFunc(streamed, func(part *stream.Part) bool {
			isBlock := part.Signature != "" || h.format.Results != request.InToolMessages
			return isBlock && part.Text == first.Text
		})
		isSame := withoutSpace(before) == withoutSpace(after) || first.Text == before
		if isSame || after == "" || keepsBlocks || (damage == "" && !isSigned) {
			continue
		}
		h.raise(fault{
			rule: reasoningChanged, severity: stream.SeverityWarning, path: first.Path, streamed: streamed[0],
			message: h.textChange(first.Path, before, after) + damage,
		})
	}
}

// compareEncryptedReasoning looks at the signature of reasoning that has an id. A server may encrypt one item anew for
// each event that holds it, so a mere difference counts only if the refusal speaks of it.
func (h *requestReview) compareEncryptedReasoning() {
	byID := map[string]*stream.Part{}
	for _, part := range h.streamedByKind[stream.PartReasoning] {
		if part.ID != "" && part.Signature != "" {
			byID[part.ID] = part
		}
	}
	isBlamed := h.refusal != nil && h.refusal.Rule == reasoningChanged.ID
	for _, part := range partsOf(h.sentBack(), stream.PartReasoning) {
		origin := byID[part.ID]
		if origin == nil || part.Signature == "" || part.Signature == origin.Signature {
			continue
		}
		if isBlamed || knownDamage(origin.Signature, part.Signature) != "" {
			h.flagNotStreamed(part, origin, h.unlessAccepted(stream.SeverityWarning), "encrypted reasoning")
		}
	}
}

// flagNotStreamed reports a part whose signature is not that of its origin.
func (h *requestReview) flagNotStreamed(part, origin *stream.Part, severity stream.Severity, what string) {
	h.raise(fault{
		rule: reasoningChanged, severity: severity, path: part.Path, streamed: origin, valueOf: signatureOf,
		message: fmt.Sprintf("%s has %s of %d characters that turn %d did not stream%s",
			part.Path, what, len(part.Signature), h.previous.Number, knownDamage(origin.Signature, part.Signature)),
	})
}

// compareRelayedSignatures looks at the signatures that a gateway relays in a field of its own, for whichever provider
// is behind it.
func (h *requestReview) compareRelayedSignatures() {
	streamed := signedParts(h.streamed)
	if h.format.Results != request.InToolMessages || len(streamed) == 0 || h.signedReasoningDemand() != nil {
		return
	}
	isStreamed := map[string]bool{}
	for _, part := range streamed {
		isStreamed[part.Signature] = true
	}
	for _, part := range partsOf(h.sentBack(), stream.PartReasoning) {
		if part.Signature != "" && !isStreamed[part.Signature] {
			h.flagNotStreamed(part, streamed[0].Part, h.unlessAccepted(stream.SeverityWarning), "a signature")
		}
	}
}

// A signedPart is a part with a signature, and how many calls come before it.
type signedPart struct {
	*stream.Part
	callsBefore int
}

func signedParts(parts []stream.Part) []signedPart {
	var signed []signedPart
	calls := 0
	for i := range parts {
		if parts[i].Signature != "" {
			signed = append(signed, signedPart{&parts[i], calls})
		}
		if parts[i].Kind == stream.PartCall {
			calls++
		}
	}
	return signed
}

// compareSignatures checks that signed parts come back unchanged and in order, for a provider that verifies them.
func (h *requestReview) compareSignatures() {
	signsReasoning := h.signedReasoningDemand()
	source := cmp.Or(signsReasoning, h.signedCallsDemand())
	var parts []stream.Part
	for _, message := range h.sentBack() {
		parts = append(parts, message.Parts...)
	}
	streamed, sent := signedParts(h.streamed), signedParts(parts)
	if source == nil || len(streamed) == 0 || len(sent) == 0 {
		return
	}
	places := map[string]int{}
	for i, part := range streamed {
		places[plainSignature(part.Signature)] = i
	}
	returned := map[int]bool{}
	for i, part := range sent {
		place, isKnown := places[plainSignature(part.Signature)]
		if !isKnown {
			place = min(i, len(streamed)-1)
		}
		origin := streamed[place]
		isRepeat := returned[place] && len(sent) > len(streamed)
		returned[place] = true
		severity := max(source.severity, stream.SeverityWarning)
		found := fault{rule: reasoningChanged, severity: severity, path: part.Path, streamed: origin.Part}
		switch {
		case signsReasoning == nil && part.Kind != stream.PartCall, isStandIn(part.Signature, source):
			continue
		case !isKnown:
			h.flagNotStreamed(part.Part, origin.Part, severity, "a signature")
			continue
		case signsReasoning == nil:
			continue
		case isRepeat && part.Text == origin.Text:
			found.message = fmt.Sprintf("%s repeats signed %s, which turn %d streamed once",
				part.Path, part.Type, h.previous.Number)
		case part.Text != origin.Text:
			found.message = fmt.Sprintf("the signed %s is changed: %s%s",
				part.Type, h.textChange(part.Path, origin.Text, part.Text), knownDamage(origin.Text, part.Text))
		case len(sent) == len(streamed) && (place != i || part.callsBefore != origin.callsBefore):
			found.message = fmt.Sprintf("%s is signed %s, and not in the place where turn %d streamed it",
				part.Path, part.Type, h.previous.Number)
		default:
			continue
		}
		h.raise(found)
	}
	if signsReasoning != nil {
		h.checkAllSignedReturn(signsReasoning, streamed, returned)
	}
}

// checkAllSignedReturn finds a signed block that is left out of the current turn, where others are kept.
func (h *requestReview) checkAllSignedReturn(source *demandSource, streamed []signedPart, returned map[int]bool) {
	blocksSent := len(partsOf(h.sentBack(), stream.PartReasoning))
	if h.replyStart < h.currentTurn() || blocksSent >= len(streamed) {
		return
	}
	reply := h.sentBack()[0]
	for place, origin := range streamed {
		if returned[place] {
			continue
		}
		h.raise(fault{
			rule: reasoningMissing, severity: source.severity, path: reply.Path, streamed: origin.Part,
			message: fmt.Sprintf("%s lacks a signed %s block that turn %d streamed, and %s requires them all",
				reply.Path, origin.Type, h.previous.Number, source.Maker),
		})
	}
}

// isStandIn reports whether a signature is a documented stand-in, which an SDK may have encoded as bytes.
func isStandIn(signature string, source *demandSource) bool {
	return slices.ContainsFunc(source.StandInSignatures, func(standIn string) bool {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(standIn))
		return signature == standIn || plainSignature(signature) == encoded
	})
}

// plainSignature undoes the change between the two alphabets of base64, which some SDKs make and servers take.
func plainSignature(signature string) string {
	return strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(signature)
}
