package gemini

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for _, message := range r.Messages {
		if len(message.Parts) == 0 && message.Role != stream.RoleSystem {
			flaws = append(flaws, request.FlawAt(message.Path, request.Empty, "is empty: it has no parts"))
		}
		if message.Role == stream.RoleAssistant && message.Raw.Value().Get("role").Is("assistant") {
			flaws = append(flaws, request.Tolerated(request.FlawAt(message.Path, request.Malformed,
				`has the role "assistant", which this dialect calls "model"`))...)
		}
		for _, part := range message.Parts {
			switch part.Kind {
			case stream.PartOther:
				if !part.Raw.Value().NonEmpty() {
					empty := request.FlawAt(part.Path, request.Empty, "is an empty part")
					flaws = append(flaws, request.Tolerated(empty)...)
				}
			case stream.PartCall:
				if arguments := part.Raw.Value().Get(part.Type).Get("args"); arguments.NonNull() {
					flaws = append(flaws, request.ArgumentsFlaw(part, arguments, payload.Object)...)
				}
			case stream.PartResult:
				flaws = append(flaws, resultFlaws(part)...)
			}
		}
	}
	return flaws
}

func resultFlaws(result stream.Part) []request.Flaw {
	response := result.Raw.Value().Get(result.Type).Get("response")
	switch {
	case result.Name == "":
		return []request.Flaw{request.FlawAt(result.Path, request.Malformed, "is a %s with no name", result.Type)}
	case response.NonNull() && response.Kind() != payload.Object:
		return []request.Flaw{request.FlawAt(result.Path, request.Malformed,
			"has %s as the response of its %s, and needs an object", response.Kind(), result.Type)}
	default:
		return nil
	}
}
