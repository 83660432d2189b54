package bedrock

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func findFlaws(flaws *request.Flaws, r *stream.Request) {
	lacksTools := len(r.Tools) == 0 && !r.OpenTools
	for _, message := range r.Messages {
		if message.Role == stream.RoleTool {
			flaws.Add(request.Malformed, request.Refused, message.Path,
				`has the role "tool"; a result is a toolResult block in a user's message`)
		}
		for _, part := range message.Parts {
			switch {
			case part.Kind == stream.PartCall && lacksTools:
				flaws.Add(request.Malformed, request.Refused, part.Path,
					"is a call, so the request must still declare its tools in toolConfig")
			case part.Kind == stream.PartResult && part.Text == "" && isEmptyFailure(part.Raw.Value().Get(toolResult)):
				flaws.Add(request.Empty, request.Tolerated, part.Path,
					`has the status "error" with no content, and must say what went wrong`)
			}
		}
	}
}

func isEmptyFailure(result payload.Value) bool {
	return result.Get("status").Is("error") && !result.Get("content").NonEmpty()
}
