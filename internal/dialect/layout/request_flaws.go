package layout

import (
	_ "embed"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// RequestFields is the text of the types that the declarations of such requests share.
//
//go:embed request.fields
var RequestFields string

// Flaws is [request.Format.Flaws] for a dialect with the shared layout of messages.
func Flaws(r *stream.Request) []request.Flaw {
	flaws := JoiningFlaws(r)
	for _, message := range r.Messages {
		switch message.Role {
		case stream.RoleTool:
			if entry := message.Raw.Value(); entry.Get("role").Is("tool") {
				flaws = append(flaws, OutputFlaws(message.Path, entry, "content")...)
			}
		case stream.RoleAssistant:
			flaws = append(flaws, replyFlaws(message)...)
		}
	}
	return flaws
}

// JoiningFlaws finds what a client damages when it joins the fragments of a stream in the wrong way.
func JoiningFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for _, message := range r.Messages {
		if strings.Count(message.Role, stream.RoleAssistant) > 1 {
			flaws = append(flaws, request.FlawAt(message.Path, request.Malformed,
				"has the role %s, as if the role of each fragment had been appended", excerpt.Quote(message.Role)))
		}
		for _, part := range message.Parts {
			if part.Kind == stream.PartCall && part.Name == "" {
				flaws = append(flaws, request.FlawAt(part.Path, request.Malformed,
					"has no function.name, as if a later fragment had replaced the first"))
			}
		}
	}
	return flaws
}

// OutputFlaws finds a result whose field for the output is absent or null.
func OutputFlaws(path string, result payload.Value, field string) []request.Flaw {
	if result.Get(field).NonNull() {
		return nil
	}
	flaw := request.FlawAt(path, request.Empty,
		`is a result with no %s; for a tool that returns nothing, send ""`, field)
	return []request.Flaw{flaw.Tolerate()}
}

func replyFlaws(message stream.Message) []request.Flaw {
	var flaws []request.Flaw
	entry := message.Raw.Value()
	calls := entry.Get("tool_calls")
	switch {
	case calls.Kind() == payload.Array && !calls.NonEmpty():
		flaws = append(flaws, request.FlawAt(message.Path, request.Empty,
			`has "tool_calls": [], which must be left out when there are none`).Tolerate())
	case !request.HasAny(entry, "content", "tool_calls", "function_call", "refusal", "audio"):
		flaws = append(flaws, request.FlawAt(message.Path, request.Empty,
			"is an empty message of the assistant, with no content and no calls").Tolerate())
	}
	for path, call := range request.Elements(calls, message.Path+".tool_calls") {
		callType := call.Get("type")
		if call.Get("function").NonNull() && !callType.Is("function") && !callType.Is("builtin_function") {
			flaws = append(flaws, request.FlawAt(path, request.Malformed,
				`has the type %s, and needs "function"`, excerpt.Quote(callType.Str())).Tolerate())
		}
	}
	return append(flaws, detailFlaws(entry.Get("reasoning_details"), message.Path+".reasoning_details")...)
}

// detailFlaws checks OpenRouter's reasoning_details. It hands each entry to the model's maker as a block of its own,
// and a signature covers the whole text of one block.
func detailFlaws(details payload.Value, path string) []request.Flaw {
	type block struct {
		path, format string
		entries      int
		signed       bool
	}
	var blocks []block
	var lastIndex string
	for detailPath, detail := range request.Elements(details, path) {
		if !detail.Get("type").Is("reasoning.text") {
			continue
		}
		index := string(detail.Get("index").Raw())
		// A signature is the last fragment of its block.
		if len(blocks) == 0 || index != lastIndex || blocks[len(blocks)-1].signed {
			blocks = append(blocks, block{path: detailPath, format: detail.Get("format").Str()})
		}
		lastIndex = index
		current := &blocks[len(blocks)-1]
		current.entries++
		current.signed = detail.Get("signature").NonEmpty()
	}

	var flaws []request.Flaw
	for _, b := range blocks {
		switch {
		case b.signed && b.entries > 1:
			flaws = append(flaws, request.FlawAt(b.path, request.ReasoningSplit,
				"is the first of %d fragments of one signed block; join their text in one entry, with the signature",
				b.entries).Tolerate())
		case !b.signed && strings.HasPrefix(b.format, "anthropic-"):
			flaws = append(flaws, request.FlawAt(b.path, request.Unsigned,
				"has no signature, which reasoning in the format %s needs", excerpt.Quote(b.format)).Tolerate())
		}
	}
	return flaws
}
