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

// FindFlaws is [request.Format.FindFlaws] for a dialect with the shared layout of messages.
func FindFlaws(flaws *request.Flaws, r *stream.Request) {
	FindJoiningFlaws(flaws, r)
	for _, message := range r.Messages {
		entry := message.Raw.Value()
		switch {
		case entry.Get("role").Is("tool"):
			CheckOutput(flaws, entry, message.Path, "content")
		case message.Role == stream.RoleUser && len(message.Parts) == 0 && !entry.Get("content").NonNull():
			flaws.Add(request.Empty, request.Tolerated, message.Path, "is a user message with no content")
		case message.Role == "model", message.Role == "ai", message.Role == "human": // Gemini's and LangChain's
			flaws.Add(request.Malformed, request.Tolerated, message.Path,
				`has the role %q; this dialect's are "user" and "assistant"`, message.Role)
		case message.Role == stream.RoleAssistant:
			checkReply(flaws, entry, message.Path)
			checkDetails(flaws, entry.Get("reasoning_details"), message.Path+".reasoning_details")
		}
	}
}

// FindJoiningFlaws finds what a client damages when it joins the fragments of a stream in the wrong way.
func FindJoiningFlaws(flaws *request.Flaws, r *stream.Request) {
	for _, message := range r.Messages {
		if strings.Count(message.Role, stream.RoleAssistant) > 1 {
			flaws.Add(request.Malformed, request.Refused, message.Path,
				"has the role %s, as if the role of each fragment had been appended", excerpt.Quote(message.Role))
		}
		for _, part := range message.Parts {
			if part.Kind == stream.PartCall && part.Name == "" {
				flaws.Add(request.Malformed, request.Refused, part.Path,
					"has no function.name, as if a later fragment had replaced the first")
			}
		}
	}
}

// CheckOutput finds a result whose field for the output is absent or null.
func CheckOutput(flaws *request.Flaws, result payload.Value, path, field string) {
	if !result.Get(field).NonNull() {
		flaws.Add(request.Empty, request.Tolerated, path,
			`is a result with no %s; for a tool that returns nothing, send ""`, field)
	}
}

func checkReply(flaws *request.Flaws, reply payload.Value, path string) {
	calls := reply.Get("tool_calls")
	switch {
	case calls.Kind() == payload.Array && !calls.NonEmpty():
		flaws.Add(request.Empty, request.Tolerated, path, `has "tool_calls": [], which must be left out when there are none`)
	case !request.HasAny(reply, "content", "tool_calls", "function_call", "refusal", "audio"):
		flaws.Add(request.Empty, request.Tolerated, path,
			"is an empty message of the assistant, with no content and no calls")
	}
	for callPath, call := range request.Elements(calls, path+".tool_calls") {
		callType := call.Get("type")
		if call.Get("function").NonNull() && !callType.Is("function") && !callType.Is("builtin_function") {
			flaws.Add(request.Malformed, request.Tolerated, callPath,
				`has the type %s, and needs "function"`, excerpt.Quote(callType.Str()))
		}
	}
}

// checkDetails checks OpenRouter's reasoning_details. It hands each entry to the model's maker as a block of its own,
// and a signature covers the whole text of one block.
func checkDetails(flaws *request.Flaws, details payload.Value, path string) {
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

	for _, b := range blocks {
		switch {
		case b.signed && b.entries > 1:
			flaws.Add(request.ReasoningSplit, request.Tolerated, b.path,
				"is the first of %d fragments of one signed block; join their text in one entry, with the signature",
				b.entries)
		case !b.signed && strings.HasPrefix(b.format, "anthropic-"):
			flaws.Add(request.Unsigned, request.Tolerated, b.path,
				"has no signature, which reasoning in the format %s needs", excerpt.Quote(b.format))
		}
	}
}
