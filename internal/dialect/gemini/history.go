package gemini

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

func findFlaws(flaws *request.Flaws, r *stream.Request) {
	for _, message := range r.Messages {
		if len(message.Parts) == 0 && message.Role != stream.RoleSystem {
			flaws.Add(request.Empty, request.Refused, message.Path, "is empty: it has no parts")
		}
		if message.Role == stream.RoleAssistant && message.Raw.Value().Get("role").Is("assistant") {
			flaws.Add(request.Malformed, request.Tolerated, message.Path,
				`has the role "assistant", which this dialect calls "model"`)
		}
		for _, part := range message.Parts {
			switch {
			case part.Kind == stream.PartOther && !part.Raw.Value().NonEmpty():
				flaws.Add(request.Empty, request.Tolerated, part.Path, "is an empty part")
			case part.Kind == stream.PartResult && part.Name == "":
				flaws.Add(request.Malformed, request.Refused, part.Path, "is a %s with no name", part.Type)
			}
		}
	}
	for _, tool := range r.Tools {
		checkSchema(flaws, tool.Raw.Value().Get("parameters"), tool.Path+".parameters", 0)
	}
	config := r.Settings.Get("generationConfig").Value().Or(r.Settings.Get("generation_config").Value())
	checkSchema(flaws, shape.Get(config, "responseSchema"), "generationConfig.responseSchema", 0)
}
