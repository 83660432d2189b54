package repeat

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/schema"
)

// A reply is one response, with what only repeats ask of it. Those fields are set only if it is complete.
type reply struct {
	stats.Sample
	request int // the index among its target's

	answer                       answerHash
	hadTools, called, callsValid bool
}

// An answerHash stands for the text and the calls of a reply. It leaves out ids, which always differ, reasoning, and
// the spacing and order of arguments.
type answerHash [sha256.Size]byte

func (r *reply) read(tools []stream.Tool, schemas *schema.Cache) {
	if !r.Complete {
		return
	}
	r.hadTools = slices.ContainsFunc(tools, func(tool stream.Tool) bool { return tool.Name != "" })
	r.callsValid = true
	hash := sha256.New()
	for _, choice := range r.Choices {
		fmt.Fprintf(hash, "%q%q\n", choice.Content.Bytes(), choice.Refusal.Bytes())
		for _, call := range choice.Calls {
			fmt.Fprintf(hash, "%q%q", call.Name, []byte(payload.JSON(call.Arguments.Bytes()).Canonical()))
			r.called = true
			r.callsValid = r.callsValid && isValid(call, tools, schemas)
		}
	}
	r.answer = answerHash(hash.Sum(nil))
}

// isValid reports whether a call names a declared tool, and has arguments that fit its schema. It does not go by the
// findings, because one may hide another, and --ignore must not improve a rate.
func isValid(call *stream.Call, tools []stream.Tool, schemas *schema.Cache) bool {
	arguments := payload.JSON(call.Arguments.Bytes()).Value()
	if call.Arguments.Len() == 0 {
		arguments = payload.JSON("{}").Value()
	}
	return slices.ContainsFunc(tools, func(tool stream.Tool) bool {
		switch {
		case call.Name == "" || tool.Name != call.Name:
			return false
		case tool.FreeText:
			return true
		case arguments.Kind() != payload.Object:
			return false
		default:
			return tool.Schema == nil || schemas.Check(tool.Schema, arguments).Misfit == ""
		}
	})
}

func (r *reply) isFaulty() bool {
	isError := func(f stream.Finding) bool { return f.Severity == stream.SeverityError }
	return slices.ContainsFunc(r.Checked, isError) || (!r.Complete && r.Status != stream.StatusUnknown)
}
