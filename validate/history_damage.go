package validate

import (
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// knownDamage names the well-known mistake in a client's loop that turns a streamed value into the one
// that was sent. It returns a clause to append, or "".
func knownDamage(streamed, sent string) string {
	if strings.TrimSpace(sent) == "" || sent == streamed {
		return ""
	}
	withoutNulls := strings.NewReplacer("undefined", "", "null", "", "None", "").Replace
	switch {
	case len(sent) > len(streamed) && withoutNulls(sent) == withoutNulls(streamed):
		return ", and the client has appended undefined, null or None for chunks that lack the value"
	case streamed == "":
		return ""
	case strings.TrimSpace(sent) == strings.TrimSpace(streamed):
		return ", and the client has changed the white space at its ends"
	case strings.ReplaceAll(sent, streamed, "") == "":
		return ", and the client has appended it each time that it came"
	case sent == "{}"+streamed:
		return ", and the client has appended it to the {} that opened the call"
	case sent == "{}":
		return ", and the client has kept the {} that opened the call, without the fragments"
	case sent == "[object Object]":
		return ", and the client has turned an object into a string without JSON.stringify"
	case payload.JSON(sent).Value().Is(streamed):
		return ", and the client has encoded it as JSON a second time"
	case strings.HasPrefix(streamed, sent):
		return ", and the client has lost the last fragment"
	case strings.HasSuffix(streamed, sent):
		return ", and the client has lost the start, as a loop does that skips the first chunk or keeps only the last"
	}
	return ""
}
