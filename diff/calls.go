package diff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/payload"
)

// compareCallLists pairs the calls of two choices. A call's index in a field is the one that it has in its own stream.
func (c *comparison) compareCallLists(field string, a, b []*stream.Call) {
	matches := align.Calls(a, b)
	for _, match := range matches {
		switch {
		case match.B == align.None:
			c.reportLoneCall(fmt.Sprintf("%s[%d]", field, match.A), c.A, a[match.A])
		case match.A == align.None:
			c.reportLoneCall(fmt.Sprintf("%s[%d]", field, match.B), c.B, b[match.B])
		default:
			c.compareCalls(fmt.Sprintf("%s[%d].", field, match.A), a[match.A], b[match.B])
		}
	}
	if !slices.IsSorted(partnersOf(matches)) {
		d := Difference{Field: field + ".order", A: namesOf(a), B: namesOf(b)}
		d.Summary = c.nameB + " has the calls in another order"
		c.report(d, c.sameReply)
	}
}

// partnersOf returns the indexes of the second side's items that have a partner, in the order of the first side.
func partnersOf(matches []align.Match) []int {
	var partners []int
	for _, match := range matches {
		if match.A != align.None && match.B != align.None {
			partners = append(partners, match.B)
		}
	}
	return partners
}

func namesOf(calls []*stream.Call) string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Name
	}
	return quoteAll(names)
}

func (c *comparison) reportLoneCall(field string, owner *Track, call *stream.Call) {
	size := len(call.Name) + call.Arguments.Len()
	c.outputBytes += size
	c.editedBytes += size

	value := new(payload.Members).
		SetText("id", call.ID).
		SetText("name", call.Name).
		SetText("arguments", call.Arguments.String()).
		JSON()
	d := c.ownedBy(owner, call.Position, field, string(value))
	d.Summary = fmt.Sprintf("only %s calls %s, %s", c.nameOf(owner), call.Name, describePosition(call.Position))
	c.report(d, owner != c.application) // an application may add calls of its own
}

func (c *comparison) compareCalls(prefix string, a, b *stream.Call) {
	c.outputBytes += len(a.Name) + len(b.Name) + a.Arguments.Len() + b.Arguments.Len()
	c.add(changed(prefix+"name", quote(a.Name), quote(b.Name)))

	// Ids are random, and some dialects have none. But a result that is sent back under a rewritten id answers no call.
	isLost := c.sameDialect && (a.ID == "") != (b.ID == "")
	mustBeKept := c.sameReply && a.ID != "" && b.ID != ""
	if isLost || mustBeKept || c.options.Exact {
		c.add(changed(prefix+"id", quote(a.ID), quote(b.ID)))
	}
	if c.sameDialect && a.FreeText != b.FreeText {
		c.add(changed(prefix+"type", quoteOrNull(a.Type), quoteOrNull(b.Type)))
	}
	c.compareArguments(prefix+"arguments", a, b)
	c.compareExtensions(prefix+"extensions.", &a.Extensions, &b.Extensions)
}

func (c *comparison) compareArguments(field string, a, b *stream.Call) {
	textA := payload.JSON(a.Arguments.Bytes())
	textB := payload.JSON(b.Arguments.Bytes())
	// A dialect that sends arguments as an object cannot send "" for none.
	bothHaveNone := !c.sameDialect && hasNoArguments(textA) && hasNoArguments(textB)
	if bothHaveNone || bytes.Equal(textA, textB) {
		return
	}
	valueA := textA.Value()
	valueB := textB.Value()
	var details []Detail
	if valueA.Kind() == payload.Object && valueB.Kind() == payload.Object && !a.FreeText {
		details = detailsOfChanges(payload.Changes(valueA, valueB))
	} else {
		details = detailsOfTexts("", textA, textB)
	}
	if len(details) == 0 {
		return
	}
	c.editedBytes += len(textA) + len(textB) - 2*align.SharedBytes(textA, textB)
	summary := "the arguments of " + a.Name + " differ"
	c.add(Difference{Field: field, A: quote(textA), B: quote(textB), Summary: summary, Details: details})
}

func hasNoArguments(text payload.JSON) bool { return len(text) == 0 || string(text) == "{}" }
