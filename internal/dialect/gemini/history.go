package gemini

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for _, message := range r.Messages {
		if len(message.Parts) == 0 && message.Role != stream.RoleSystem {
			flaws = append(flaws, request.FlawAt(message.Path, request.Empty, "is empty: it has no parts"))
		}
		if message.Role == stream.RoleAssistant && message.Raw.Value().Get("role").Is("assistant") {
			flaws = append(flaws, request.FlawAt(message.Path, request.Malformed,
				`has the role "assistant", which this dialect calls "model"`).Tolerate())
		}
		for _, part := range message.Parts {
			switch {
			case part.Kind == stream.PartOther && !part.Raw.Value().NonEmpty():
				flaws = append(flaws, request.FlawAt(part.Path, request.Empty, "is an empty part").Tolerate())
			case part.Kind == stream.PartResult && part.Name == "":
				flaws = append(flaws, request.FlawAt(part.Path, request.Malformed, "is a %s with no name", part.Type))
			}
		}
	}
	for _, tool := range r.Tools {
		flaws = append(flaws, schemaFlaws(tool.Raw.Value().Get("parameters"), tool.Path+".parameters", 0)...)
	}
	return flaws
}
