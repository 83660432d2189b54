package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/payload"
	"github.com/ssescope/ssescope/inspect/stream"
)

func (c *comparison) compareMessages() {
	a, b := c.A, c.B
	if a.Complete != b.Complete {
		side := map[bool]string{true: "b", false: "a"}[a.Complete]
		c.add(Difference{Field: "complete", A: boolean(a.Complete), B: boolean(b.Complete), Summary: side + " is incomplete"})
	}
	c.values("error", errorOf(a), errorOf(b))
	c.values("repairs", repairsOf(a), repairsOf(b))
	if len(a.Choices) != len(b.Choices) && min(len(a.Choices), len(b.Choices)) > 0 {
		c.values("choices", payload.Integer(len(a.Choices)), payload.Integer(len(b.Choices)))
	}
	for i := range max(1, min(len(a.Choices), len(b.Choices))) {
		c.compareChoices("choices["+strconv.Itoa(i)+"].", choiceAt(a, i), choiceAt(b, i))
	}
	c.compareUsage(a.Usage, b.Usage)
	c.compareBlocks("extensions.", &a.Extensions, &b.Extensions)
}

func boolean(b bool) payload.JSON { return strconv.AppendBool(nil, b) }

func choiceAt(t *Track, i int) *stream.Choice {
	if i < len(t.Choices) {
		return t.Choices[i]
	}
	return new(stream.Choice)
}

func errorOf(t *Track) payload.JSON {
	if t.Error == nil {
		return null
	}
	return payload.Quote(t.Error.Message)
}

// repairsOf lists the repairs without which a client would get another message.
func repairsOf(t *Track) payload.JSON {
	var rules []payload.JSON
	for _, f := range t.Findings {
		if f.Repair != "" && f.Severity == stream.SeverityError {
			rules = append(rules, payload.Quote(f.Rule.ID))
		}
	}
	slices.SortFunc(rules, func(x, y payload.JSON) int { return bytes.Compare(x, y) })
	return payload.List(rules...)
}

func (c *comparison) compareChoices(prefix string, a, b *stream.Choice) {
	c.compareText(prefix+"reasoning", &a.Reasoning, &b.Reasoning)
	c.compareText(prefix+"content", &a.Content, &b.Content)
	c.compareText(prefix+"refusal", &a.Refusal, &b.Refusal)
	for i, pair := range PairCalls(a.Calls, b.Calls) {
		c.compareCalls(prefix+"tool_calls["+strconv.Itoa(i)+"]", pair[0], pair[1])
	}
	if a.Outcome != b.Outcome || c.sameDialect || a.Outcome == stream.Unclear {
		c.values(prefix+"finish_reason", payload.QuoteOrNull(a.Finish), payload.QuoteOrNull(b.Finish))
	}

	// Signatures are new for each reply, so only in one reply must they be the same.
	sameReply := c.A.ID != "" && c.A.ID == c.B.ID && c.sameDialect && !c.A.Whole && !c.B.Whole
	if (len(a.Signatures) == 0) != (len(b.Signatures) == 0) || sameReply && !slices.Equal(a.Signatures, b.Signatures) {
		summary := fmt.Sprintf("a has %d, b has %d", len(a.Signatures), len(b.Signatures))
		if len(a.Signatures) == len(b.Signatures) {
			summary = "they differ"
		}
		c.add(Difference{Field: prefix + "signatures", A: listOf(a.Signatures), B: listOf(b.Signatures), Summary: summary})
	}
	if c.sameDialect || (len(a.Others) == 0) != (len(b.Others) == 0) {
		c.values(prefix+"other_output", listOf(a.Others), listOf(b.Others))
	}
	c.compareBlocks(prefix+"extensions.", &a.Extensions, &b.Extensions)
}

func listOf(texts []string) payload.JSON {
	items := make([]payload.JSON, len(texts))
	for i, text := range texts {
		items[i] = payload.Quote(text)
	}
	return payload.List(items...)
}

const contextBytes = 24

func (c *comparison) compareText(field string, a, b *stream.Text) {
	textA, textB := a.Bytes(), b.Bytes()
	if c.outputBytes += len(textA) + len(textB); bytes.Equal(textA, textB) {
		return
	}
	d := Difference{Field: field, A: payload.Quote(textA), B: payload.Quote(textB)}
	lost, gained := 0, 0
	for _, e := range Edits(textA, textB) {
		e = onBoundary(e, a, b)
		lost, gained = lost+e.ToA-e.FromA, gained+e.ToB-e.FromB
		where := strings.TrimSpace(linesOf("a", a, e.FromA, e.ToA) + " " + linesOf("b", b, e.FromB, e.ToB))
		d.Details = append(d.Details, Detail{Where: where, A: string(textA[e.FromA:e.ToA]), B: string(textB[e.FromB:e.ToB]),
			Before: stream.ExcerptOf(textA, e.FromA).Before, After: stream.Shorten(textA[e.ToA:], contextBytes)})
	}
	switch places := counted(len(d.Details), "place"); {
	case len(textA) == 0:
		d.Summary = "only b has it: " + counted(len(textB), "byte")
	case len(textB) == 0:
		d.Summary = "only a has it: " + counted(len(textA), "byte")
	case bytes.HasPrefix(textA, textB):
		d.Summary, lost = fmt.Sprintf("b is cut off after %d of %d bytes", len(textB), len(textA)), 0
	case bytes.HasPrefix(textB, textA):
		d.Summary, gained = fmt.Sprintf("a is cut off after %d of %d bytes", len(textA), len(textB)), 0
	case gained == 0:
		d.Summary = "b drops " + counted(lost, "byte") + " in " + places
	case lost == 0:
		d.Summary = "b adds " + counted(gained, "byte") + " in " + places
	default:
		d.Summary = fmt.Sprintf("%s of a and %d of b differ, in %s", counted(lost, "byte"), gained, places)
	}
	c.editedBytes += lost + gained
	c.add(d)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// onBoundary slides a pure insertion or deletion back to the start of a chunk, where the text allows.
func onBoundary(e Edit, a, b *stream.Text) Edit {
	t, from, to := a, e.FromA, e.ToA
	if from == to {
		t, from, to = b, e.FromB, e.ToB
	} else if e.FromB != e.ToB {
		return e
	}
	pieces, start := t.Pieces(), 0
	if i, _ := slices.BinarySearchFunc(pieces, from+1, func(p stream.Piece, end int) int { return p.End - end }); i > 0 {
		start = pieces[i-1].End
	}
	if n := from - start; n <= min(e.FromA, e.FromB) && bytes.Equal(t.Bytes()[start:from], t.Bytes()[to-n:to]) {
		return Edit{e.FromA - n, e.ToA - n, e.FromB - n, e.ToB - n}
	}
	return e
}

func linesOf(side string, t *stream.Text, from, to int) string {
	if from == to {
		return ""
	}
	first, last := t.Locate(from).Line, t.Locate(to-1).Line
	if first == last {
		return fmt.Sprintf("%s:%d", side, first)
	}
	return fmt.Sprintf("%s:%d-%d", side, first, last)
}

// PairCalls matches calls by id, then by name and arguments, then by name in order. A call with no partner is paired with nil.
func PairCalls(a, b []*stream.Call) [][2]*stream.Call {
	pairs, taken := make([][2]*stream.Call, len(a)), make([]bool, len(b))
	for _, keyOf := range []func(*stream.Call) string{
		func(call *stream.Call) string { return call.ID },
		func(call *stream.Call) string {
			return call.Name + "(" + string(payload.JSON(call.Arguments.Bytes()).Canonical())
		},
		func(call *stream.Call) string { return call.Name },
	} {
		waiting := map[string][]int{}
		for j, call := range b {
			if !taken[j] {
				waiting[keyOf(call)] = append(waiting[keyOf(call)], j)
			}
		}
		for i, call := range a {
			if pairs[i][0] = call; pairs[i][1] != nil {
				continue
			}
			if key := keyOf(call); key != "" && len(waiting[key]) > 0 {
				j := waiting[key][0]
				pairs[i][1], taken[j], waiting[key] = b[j], true, waiting[key][1:]
			}
		}
	}
	for j, call := range b {
		if !taken[j] {
			pairs = append(pairs, [2]*stream.Call{nil, call})
		}
	}
	return pairs
}

// ArgumentChanges lists the keys in which the arguments of two calls differ. Text that is not JSON differs as a whole.
func ArgumentChanges(a, b *stream.Call) []Detail {
	textA, textB := payload.JSON(a.Arguments.Bytes()), payload.JSON(b.Arguments.Bytes())
	if bytes.Equal(textA, textB) {
		return nil
	}
	valueA, valueB := textA.Value(), textB.Value()
	if valueA.Kind() != payload.Object || valueB.Kind() != payload.Object {
		return []Detail{{A: string(textA), B: string(textB)}}
	}
	var details []Detail
	for _, change := range payload.Changes(valueA, valueB) {
		details = append(details, Detail{Where: change.Path, A: cmp.Or(string(change.A.Raw()), "absent"), B: cmp.Or(string(change.B.Raw()), "absent")})
	}
	return details
}

func (c *comparison) compareCalls(field string, a, b *stream.Call) {
	if a == nil || b == nil {
		only, side := cmp.Or(a, b), map[bool]string{true: "b", false: "a"}[a == nil]
		size := len(only.Name) + only.Arguments.Len()
		c.outputBytes, c.editedBytes = c.outputBytes+size, c.editedBytes+size
		c.add(Difference{Field: field, A: callJSON(a), B: callJSON(b), Summary: fmt.Sprintf("only %s calls %s, on line %d", side, only.Name, only.Line)})
		return
	}
	c.outputBytes += len(a.Name) + len(b.Name) + a.Arguments.Len() + b.Arguments.Len()
	c.values(field+".name", payload.Quote(a.Name), payload.Quote(b.Name))
	if c.options.Exact || c.sameDialect && (a.ID == "") != (b.ID == "") {
		c.values(field+".id", payload.Quote(a.ID), payload.Quote(b.ID))
	}
	details := ArgumentChanges(a, b)
	// Other dialects cannot send "" for no arguments.
	noArguments := !c.sameDialect && a.Arguments.String()+b.Arguments.String() == "{}"
	if len(details) > 0 && !noArguments {
		for _, e := range Edits(a.Arguments.Bytes(), b.Arguments.Bytes()) {
			c.editedBytes += e.ToA - e.FromA + e.ToB - e.FromB
		}
		c.add(Difference{Field: field + ".arguments", A: payload.Quote(a.Arguments.Bytes()), B: payload.Quote(b.Arguments.Bytes()),
			Summary: "the arguments of " + a.Name + " differ", Details: details})
	}
}

func callJSON(call *stream.Call) payload.JSON {
	if call == nil {
		return null
	}
	return new(payload.Members).SetText("id", call.ID).SetText("name", call.Name).Set("arguments", payload.Quote(call.Arguments.Bytes())).JSON()
}

func (c *comparison) compareUsage(a, b *stream.Usage) {
	switch {
	case a == nil && b == nil:
		return
	case a == nil:
		c.add(Difference{Field: "usage", A: null, B: b.Raw, Summary: "only b reports usage"})
		return
	case b == nil:
		c.add(Difference{Field: "usage", A: a.Raw, B: null, Summary: "only a reports usage"})
		return
	}
	counts := func(name string, x, y stream.Count) {
		if x.Value != y.Value { // a count that is left out and one of 0 say the same
			c.values("usage."+name, payload.JSON(x.String()), payload.JSON(y.String()))
		}
	}
	if c.sameDialect {
		counts("input_tokens", a.Input, b.Input)
		counts("output_tokens", a.Output, b.Output)
	} else {
		counts("input_tokens", a.AllInput(), b.AllInput())
		counts("output_tokens", a.AllOutput(), b.AllOutput())
	}
	if c.sameDialect || a.Total.Sent && b.Total.Sent {
		counts("total_tokens", a.Total, b.Total)
	}
	counts("cached_tokens", a.Cached, b.Cached)
	if c.sameDialect {
		counts("cache_write_tokens", a.CacheWrite, b.CacheWrite)
	}
	if c.sameDialect || a.Reasoning.Sent && b.Reasoning.Sent {
		counts("reasoning_tokens", a.Reasoning, b.Reasoning)
	}
}

// compareBlocks reports vendor blocks that one side lacks. What is in them is mostly ids and times.
func (c *comparison) compareBlocks(prefix string, a, b *payload.Members) {
	if !c.sameDialect {
		return
	}
	isBlock := func(value payload.JSON) bool { return value[0] == '{' || value[0] == '[' }
	for name, value := range a.All() {
		if isBlock(value) && b.Get(name) == nil {
			c.add(Difference{Field: prefix + name, A: value, B: null, Summary: "only a has it"})
		}
	}
	for name, value := range b.All() {
		if isBlock(value) && a.Get(name) == nil {
			c.add(Difference{Field: prefix + name, A: null, B: value, Summary: "only b has it"})
		}
	}
}
