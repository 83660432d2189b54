package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file compares the output that is neither text nor a call: audio, images, a server's own tools, citations,
// logprobs, and whatever else a vendor adds.

func (c *comparison) compareOtherOutput(field string, choiceA, choiceB *stream.Choice) {
	if !c.sameDialect {
		c.compareOtherOutputAcrossDialects(field, choiceA, choiceB)
		return
	}
	a := otherParts(choiceA)
	b := otherParts(choiceB)
	byID := func(part stream.Part) string { return part.ID }
	byContent := func(part stream.Part) string { return part.Type + " " + part.Text + string(part.Raw) }
	for _, match := range align.Items(a, b, byContent, byID, typeOf) {
		switch {
		case match.B == align.None:
			c.reportLonePart(fmt.Sprintf("%s[%d]", field, match.A), c.A, a[match.A])
		case match.A == align.None:
			c.reportLonePart(fmt.Sprintf("%s[%d]", field, match.B), c.B, b[match.B])
		default:
			c.compareOtherParts(fmt.Sprintf("%s[%d]", field, match.A), a[match.A], b[match.B])
		}
	}
}

func otherParts(choice *stream.Choice) []stream.Part {
	var parts []stream.Part
	for _, part := range choice.Parts {
		if part.Kind == stream.PartOther || part.Kind == stream.PartResult {
			parts = append(parts, part)
		}
	}
	return parts
}

func typeOf(part stream.Part) string { return cmp.Or(part.Type, string(part.Kind)) }

func valueOf(part stream.Part) string { return cmp.Or(string(part.Raw), quote(part.Text)) }

func (c *comparison) reportLonePart(field string, owner *Track, part stream.Part) {
	d := c.ownedBy(owner, part.Position, field, valueOf(part))
	d.Summary = fmt.Sprintf("only %s has %s, %s", c.nameOf(owner), typeOf(part), describePosition(part.Position))
	c.add(d)
}

func (c *comparison) compareOtherParts(field string, a, b stream.Part) {
	details := detailsOfChanges(c.contentChanges(a.Raw, b.Raw))
	if len(details) == 0 && a.Text != b.Text {
		details = detailsOfTexts("", []byte(a.Text), []byte(b.Text))
	}
	if len(details) > 0 {
		summary := "the output of type " + typeOf(a) + " differs"
		c.add(Difference{Field: field, A: valueOf(a), B: valueOf(b), Summary: summary, Details: details})
	}
}

// compareOtherOutputAcrossDialects can only tell whether both sides have some, as each dialect has its own forms.
func (c *comparison) compareOtherOutputAcrossDialects(field string, choiceA, choiceB *stream.Choice) {
	a := otherTypes(c.A, choiceA, choiceB)
	b := otherTypes(c.B, choiceB, choiceA)
	// What an application adds, such as its own data, is no loss.
	isOnlyAdded := (c.application == c.A && len(b) == 0) || (c.application == c.B && len(a) == 0)
	switch {
	case isOnlyAdded, len(a) == 0 && len(b) == 0:
	case len(b) == 0:
		c.add(c.oneSided(field, quoteAll(a), null, "has "+strings.Join(a, ", ")))
	case len(a) == 0:
		c.add(c.oneSided(field, null, quoteAll(b), "has "+strings.Join(b, ", ")))
	case !c.options.ignores(field):
		types := strings.Join(slices.Concat(a, b), ", ")
		c.Caveats = append(c.Caveats, "other output cannot be compared across dialects: "+types)
	}
}

// otherTypes names the kinds of other output that a choice has. It leaves out the results of the calls that its partner
// made, which an application ran.
func otherTypes(t *Track, choice, partner *stream.Choice) []string {
	isPartners := map[string]bool{} // by the call's id
	for _, match := range align.Calls(choice.Calls, partner.Calls) {
		if match.A != align.None && match.B != align.None {
			isPartners[choice.Calls[match.A].ID] = true
		}
	}
	types := typesOf(slices.DeleteFunc(otherParts(choice), func(part stream.Part) bool {
		return part.Kind == stream.PartResult && isPartners[part.CallID]
	}))
	if hasCitations(t, choice) {
		types = append(types, "citations")
	}
	return types
}

// hasCitations reports whether a choice has a field that cites sources.
func hasCitations(t *Track, choice *stream.Choice) bool {
	for name := range choice.Extensions.All() {
		if t.fields().Find(name, math.MaxInt).Cites() {
			return true
		}
	}
	return false
}

func typesOf(parts []stream.Part) []string {
	var types []string
	for _, part := range parts {
		types = append(types, typeOf(part))
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// extensionsBesideParts returns a choice's extensions without those that are among its parts too, as audio is.
func extensionsBesideParts(choice *stream.Choice) *payload.Members {
	types := typesOf(otherParts(choice))
	extensions := new(payload.Members)
	for name, value := range choice.Extensions.All() {
		if _, isPart := slices.BinarySearch(types, name); !isPart {
			extensions.Set(name, value)
		}
	}
	return extensions
}

// compareExtensions compares the vendor's fields of two choices or calls, which are part of the answer.
func (c *comparison) compareExtensions(prefix string, a, b *payload.Members) {
	if !c.sameDialect {
		return
	}
	for _, name := range namesInEither(a, b) {
		valueA := a.Get(name)
		valueB := b.Get(name)
		changes := c.contentChanges(valueA, valueB)
		if len(changes) == 0 || (!c.sameReply && namesRandomValue(name, c.A.fields())) {
			continue
		}
		// A flag or a label that only one of two runs has says how its server works, and not what the model said.
		isLabel := (valueA == nil || valueB == nil) && !isBlock(valueA) && !isBlock(valueB)
		c.report(c.fieldDifference(prefix+name, valueA, valueB, changes), c.sameReply || !isLabel)
	}
}

// compareReplyExtensions compares the vendor's fields at the top of a reply. Arrays there hold output, such as
// citations. The rest describes the server, and differs between any two runs.
func (c *comparison) compareReplyExtensions() {
	if !c.sameDialect {
		return
	}
	for _, name := range namesInEither(&c.A.Extensions, &c.B.Extensions) {
		a := c.A.Extensions.Get(name)
		b := c.B.Extensions.Get(name)
		isOneSided := a == nil || b == nil
		isLabel := !isBlock(a) && !isBlock(b)
		describesRun := !c.sameReply && (isLabel || (!isOneSided && a[0] == '{'))
		if describesRun {
			continue
		}
		changes := c.contentChanges(a, b)
		if len(changes) == 0 {
			continue
		}
		// Gateways leave out labels such as a fingerprint, which no client needs.
		isLostLabel := isLabel && isOneSided
		decides := !isLostLabel && (c.options.Exact || !c.areOnlyIDsAndTimes(name, changes))
		c.report(c.fieldDifference("extensions."+name, a, b, changes), decides)
	}
}

// areOnlyIDsAndTimes reports whether all that differs in a vendor's field is ids and times, which each server on the
// way may set afresh. Those in an array do count, as they belong to output such as citations.
func (c *comparison) areOnlyIDsAndTimes(field string, changes []payload.Change) bool {
	for _, change := range changes {
		name := cmp.Or(change.A.Name(), change.B.Name(), field)
		if strings.Contains(change.Path, "[") || !namesRandomValue(name, c.A.fields()) {
			return false
		}
	}
	return true
}

// isBlock reports whether a value is an object or an array.
func isBlock(value payload.JSON) bool { return len(value) > 0 && (value[0] == '{' || value[0] == '[') }
