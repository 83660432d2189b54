package probe

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/internal/excerpt"
)

// nonces are words that no model would write unless its prompt held them.
func nonces() []string {
	return []string{"amber-1741", "cedar-2052", "lotus-3863", "pearl-9909"}
}

func nonceCall(nonce string) pinnedCall {
	return noteCall(`{"text": "` + nonce + `"}`)
}

func crowdScenario(call *Scenario) *Scenario {
	var steps []step
	for _, nonce := range nonces() {
		steps = append(steps, askForCalls(nonceCall(nonce)))
	}
	return &Scenario{
		Name:     "crowd",
		Sends:    "Four requests at once, each for a word of its own.",
		Requires: "Each stream has its own word and its own id, and nothing of another's.",
		needs:    call,
		steps:    fixed(steps...),
		run:      runCrowd,

		toolsAreOptional: true,
		// A wrong call matters here only if it is right when the request is alone.
		weights: map[ruleID]Outcome{
			argumentsMisfit:  expected,
			argumentsInvalid: expected,
			toolUndeclared:   expected,
			toolChoiceUnmet:  expected,
			answerEmpty:      expected,
		},
	}
}

func runCrowd(t *trial, steps []step) {
	for i, nonce := range nonces() {
		steps[i] = steps[i].forcedBy(t.forcing)
		if t.call == nil {
			steps[i] = ask("Repeat this word exactly, and write nothing else: " + nonce)
		}
	}
	replies := streamAtOnce(t, steps)
	if replies == nil || flagForeignNonce(t, replies) {
		return
	}
	hasOtherID := func(reply *Reply) bool { return reply.ID != replies[0].ID }
	if replies[0].ID != "" && !slices.ContainsFunc(replies, hasOtherID) {
		message := "four replies all have the id " + excerpt.Quote(replies[0].ID)
		t.flag(Fault, replies[0], idShared.At(replies[0].start(), message))
	}

	damaged := firstWithoutNonce(replies)
	if damaged < 0 {
		t.conclude(Pass, "each of four streams has its own word, and no other")
		return
	}
	alone := t.stream(steps[damaged])
	if alone == nil {
		return
	}
	if !holdsNonce(alone, nonces()[damaged]) {
		t.conclude(Untested, "a request does not get its word even alone, so mixing would not show")
		return
	}
	again := streamAtOnce(t, steps)
	switch {
	case again == nil || flagForeignNonce(t, again):
	case firstWithoutNonce(again) < 0:
		t.conclude(Pass, "each of four streams has its own word, at the second try")
	default:
		message := fmt.Sprintf("alone, the request gives %q; beside three others it gives %s",
			nonces()[damaged], excerpt.Quote(outputOf(replies[damaged])))
		t.flag(Fault, replies[damaged], streamsMixed.At(replies[damaged].start(), message))
	}
}

// streamAtOnce sends steps side by side. It returns nil unless every one has output to look at.
func streamAtOnce(t *trial, steps []step) []*Reply {
	replies := make([]*Reply, len(steps))
	var senders sync.WaitGroup
	for i, st := range steps {
		senders.Go(func() { replies[i] = t.send(st) })
	}
	senders.Wait()
	for i, st := range steps {
		replies[i] = t.examine(st, replies[i])
	}
	if slices.Contains(replies, nil) {
		return nil
	}
	return replies
}

// flagForeignNonce reports whether a reply holds another's word, which no model could have guessed.
func flagForeignNonce(t *trial, replies []*Reply) bool {
	for i, reply := range replies {
		for j, nonce := range nonces() {
			word, _, _ := strings.Cut(nonce, "-")
			if i != j && strings.Contains(outputOf(reply), word+"-") {
				message := fmt.Sprintf("the stream for %q has %q, the word of another request", nonces()[i], nonce)
				t.flag(Fault, reply, streamsMixed.At(reply.start(), message))
				return true
			}
		}
	}
	return false
}

// firstWithoutNonce returns the index of the first reply that lacks its own word, or -1.
func firstWithoutNonce(replies []*Reply) int {
	for i, nonce := range nonces() {
		if !holdsNonce(replies[i], nonce) {
			return i
		}
	}
	return -1
}

func holdsNonce(reply *Reply, nonce string) bool {
	if len(reply.sent.Tools) > 0 {
		return nonceCall(nonce).isIn(reply)
	}
	return strings.Contains(reply.text(), nonce)
}

// outputOf joins the arguments, the text and the reasoning of a reply.
func outputOf(reply *Reply) string {
	var output strings.Builder
	for _, call := range reply.calls() {
		output.WriteString(call.Arguments.String() + " ")
	}
	return strings.TrimSpace(output.String() + reply.text() + " " + reply.choice().Reasoning.String())
}
