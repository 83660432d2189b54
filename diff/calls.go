package diff

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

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
		only, side := cmp.Or(a, b), either(a == nil, "b", "a")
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
