package anthropic

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	for _, message := range r.Messages {
		if message.Role == stream.RoleTool {
			flaws = append(flaws, request.FlawAt(message.Path, request.Malformed,
				"has the role \"tool\"; a result is a tool_result block in a user's message"))
		}
		for _, part := range message.Parts {
			switch {
			case strings.HasSuffix(part.Type, "_delta"):
				flaws = append(flaws, request.FlawAt(part.Path, request.Malformed,
					"has the type %s, which is a piece of a stream and not a block; join the pieces into their block",
					part.Type))
			case part.Kind == stream.PartCall:
				flaws = append(flaws, request.ArgumentsFlaw(part, part.Raw.Value().Get("input"), payload.Object)...)
			}
		}
	}
	return flaws
}
