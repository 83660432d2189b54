package conversation

import (
	"regexp"

	"github.com/ssescope/ssescope/inspect/stream"
)

// sessionHeaders are the request headers in which clients name a conversation, the most exact first.
// A subagent that shares its session's id has a second header.
var sessionHeaders = []struct{ session, subagent string }{
	{"x-claude-code-session-id", "x-claude-code-agent-id"}, // Claude Code's gateway protocol reference
	{session: "thread-id"},                                 // Codex: codex-api/src/requests/headers.rs
	{session: "session-id"},
	{session: "session_id"},
	{session: "x-opencode-session-id"}, // opencode's request headers
	{session: "x-opencode-session"},
	{session: "x-session-affinity"},
	{session: "x-session-id"},
}

// mask matches what a recorder puts in the place of an id, such as REDACTED, <SESSION> or ***.
// It is the same in every conversation, and so names none.
var mask = regexp.MustCompile(`^[<\[*]|^[A-Z_]{2,}$`)

// sessionOf returns what a request's headers call its conversation, or "".
func sessionOf(header stream.Header) string {
	for _, names := range sessionHeaders {
		id := header[names.session]
		if id != "" && !mask.MatchString(id) {
			return id + " " + header[names.subagent]
		}
	}
	return ""
}

// mayShareSession reports whether two turns can be of one conversation, as far as their headers say.
func (m *Memory) mayShareSession(other *Memory) bool {
	return m.session == "" || other.session == "" || m.session == other.session
}
