package bedrock

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/request"
)

func historyFlaws(r *stream.Request) []request.Flaw {
	var flaws []request.Flaw
	lacksTools := len(r.Tools) == 0 && !r.OpenTools
	for _, message := range r.Messages {
		if message.Role == stream.RoleTool {
			flaws = append(flaws, request.FlawAt(message.Path, request.Malformed,
				`has the role "tool"; a result is a toolResult block in a user's message`))
		}
		for _, part := range message.Parts {
			if part.Kind == stream.PartCall && lacksTools {
				flaws = append(flaws, request.FlawAt(part.Path, request.Malformed,
					"is a call, so the request must still declare its tools in toolConfig"))
			}
		}
	}
	return flaws
}
