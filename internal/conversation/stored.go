package conversation

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A request that continues a stored reply sends only its new messages. The server keeps all that earlier requests
// had in their list of messages, system messages and tools too. What stands beside that list is sent each time.

// IsStored reports whether a request continues a history that the server stores.
func IsStored(r *stream.Request) bool { return r.PreviousID != "" || r.ThreadID != "" }

// InHistory reports whether a path is in the list that holds a request's messages.
func InHistory(r *stream.Request, path string) bool {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role != stream.RoleSystem {
			return topField(path) == topField(message.Path)
		}
	}
	return false
}

// topField returns the first field of a path.
func topField(path string) string {
	if end := strings.IndexAny(path, ".["); end > 0 {
		return path[:end]
	}
	return path
}

// sentEachTime returns the tools and the system prompt of r that are not in the history of the next request.
func sentEachTime(r, next *stream.Request) ([]stream.Tool, []stream.Message) {
	tools := slices.DeleteFunc(slices.Clone(r.Tools), func(tool stream.Tool) bool { return InHistory(next, tool.Path) })
	system := r.Messages[:countSystem(r.Messages)]
	if i := slices.IndexFunc(system, func(m stream.Message) bool { return InHistory(next, m.Path) }); i >= 0 {
		system = system[:i]
	}
	return tools, system
}
