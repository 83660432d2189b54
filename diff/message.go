package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
)

func (c *comparison) compareMessages() {
	a, b := c.A, c.B
	if a.Refused() || b.Refused() {
		return
	}
	shared := min(len(a.Choices), len(b.Choices))
	if shared > 0 {
		c.add(changed("choices", strconv.Itoa(len(a.Choices)), strconv.Itoa(len(b.Choices))))
	}
	for i := range max(1, shared) {
		c.compareChoices(fmt.Sprintf("choices[%d].", i), choiceAt(a, i), choiceAt(b, i))
	}
	c.compareUsage(a.Usage, b.Usage)
	c.compareReplyExtensions()
	if c.sameReply && c.application == nil && !c.options.Exact {
		c.note(changed("model", quoteOrNull(a.Model), quoteOrNull(b.Model)))
	}
}

// compareCompletions is the last look at two copies of one reply in which nothing else differs. It compares them in
// their dialect's own form, which holds what has no neutral place, such as the id and the phase of an item.
func (c *comparison) compareCompletions() {
	if !c.areCopiesInOneForm() || len(c.Differences) > 0 || c.hasIgnored {
		return
	}
	a := dialect.Completion(c.A.Stream)
	b := dialect.Completion(c.B.Stream)
	changes := slices.DeleteFunc(valueChanges(a, b), func(change payload.Change) bool {
		top, _, _ := strings.Cut(change.Path, ".")
		isAboutServer := !strings.ContainsAny(change.Path, ".[") || c.A.Extensions.Get(top) != nil
		isUsage := strings.HasPrefix(top, "usage")
		isSpacing := change.A.Kind() == payload.String && payload.Equal(change.A.Bytes(), change.B.Bytes())
		return isAboutServer || isUsage || isSpacing || c.options.ignores(change.Path)
	})
	if len(changes) > 0 {
		c.add(c.fieldDifference("completion", a, b, changes))
	}
}

// areCopiesInOneForm reports whether the sides are one reply in one dialect, and both or neither are streamed.
func (c *comparison) areCopiesInOneForm() bool {
	return c.sameReply && c.sameDialect && c.A.NonStreaming == c.B.NonStreaming
}

// choiceAt returns a choice of a track, or an empty one.
func choiceAt(t *Track, i int) *stream.Choice {
	if i < len(t.Choices) {
		return t.Choices[i]
	}
	return new(stream.Choice)
}

func (c *comparison) compareChoices(prefix string, a, b *stream.Choice) {
	if c.sameDialect && a.Role != "" && b.Role != "" {
		c.add(changed(prefix+"role", quote(a.Role), quote(b.Role)))
	}
	c.compareText(prefix+"reasoning", &a.Reasoning, &b.Reasoning)
	c.compareText(prefix+"content", &a.Content, &b.Content)
	c.compareText(prefix+"refusal", &a.Refusal, &b.Refusal)
	c.compareCallLists(prefix+"tool_calls", a.Calls, b.Calls)
	c.compareFinish(prefix+"finish_reason", a, b)
	c.compareSignatures(prefix+"signatures", a.Signatures, b.Signatures)
	c.compareOtherOutput(prefix+"other_output", a, b)
	c.compareOrder(prefix+"order", a, b)
	c.compareExtensions(prefix+"extensions.", extensionsBesideParts(a), extensionsBesideParts(b))
}

// compareFinish compares the words within a dialect, and what they mean across dialects.
func (c *comparison) compareFinish(field string, a, b *stream.Choice) {
	d := changed(field, quoteOrNull(a.Finish), quoteOrNull(b.Finish))
	sameMeaning := a.Outcome == b.Outcome && a.Outcome != stream.Unclear
	switch {
	case c.sameDialect:
		c.add(d)
	case sameMeaning:
	case c.application == nil:
		c.add(d)
	case !endsNormally(a) || !endsNormally(b):
		// An application need not say why the model stopped. But if it does, it must not hide a cut answer.
		c.report(d, a.Finish != "" && b.Finish != "")
	}
}

func endsNormally(choice *stream.Choice) bool {
	return choice.Outcome == "" || choice.Outcome == stream.Stopped || choice.Outcome == stream.CalledTools
}

func (c *comparison) compareSignatures(field string, a, b []string) {
	isOneSided := (len(a) == 0) != (len(b) == 0)
	// Signatures are new for each reply, so only two copies of one reply must have the same.
	// A server may even encrypt the same reasoning afresh for the non-streaming form of a reply.
	isAltered := c.areCopiesInOneForm() && !slices.Equal(a, b)
	if !isOneSided && !isAltered {
		return
	}
	summary := fmt.Sprintf("%s has %d, and %s has %d", c.nameA, len(a), c.nameB, len(b))
	if len(a) == len(b) {
		summary = "they differ, though the next request must return them unchanged"
	}
	// An application may keep them on its server.
	c.report(Difference{Field: field, A: quoteAll(a), B: quoteAll(b), Summary: summary}, c.application == nil)
}

// compareOrder reports two copies of one reply whose parts come in another order, such as text before a call or after.
func (c *comparison) compareOrder(field string, a, b *stream.Choice) {
	if !c.areCopiesInOneForm() {
		return
	}
	orderA := kindsInOrder(a)
	orderB := kindsInOrder(b)
	sameKinds := slices.Equal(slices.Sorted(slices.Values(orderA)), slices.Sorted(slices.Values(orderB)))
	if sameKinds && !slices.Equal(orderA, orderB) {
		summary := strings.Join(orderA, ", ") + " → " + strings.Join(orderB, ", ")
		c.add(Difference{Field: field, A: quoteAll(orderA), B: quoteAll(orderB), Summary: summary})
	}
}

// kindsInOrder lists the kinds of a choice's parts, in the order in which each first comes.
func kindsInOrder(choice *stream.Choice) []string {
	var kinds []string
	for _, part := range choice.Parts {
		if !slices.Contains(kinds, string(part.Kind)) {
			kinds = append(kinds, string(part.Kind))
		}
	}
	return kinds
}
