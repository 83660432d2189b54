package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

var clientUnchecked = &stream.Rule{
	ID:       "client-unchecked",
	Severity: stream.SeverityError,
	Blame:    stream.Caller,
	Summary:  "Nothing is known of how the chosen client reads this dialect",
	Advice: "Choose a client of this stream's dialect, or check these streams in a run without --client. " +
		"This is an error because a pass would say that the client works, and that was not checked.",
	Basis: "What breaks a client is known only for the dialects on which it was run",
}

func (r *review) checkClient() {
	client := r.checker.options.Client
	known := r.dialect.Clients.Known
	if client == "" || slices.Contains(known, client) {
		return
	}
	message := fmt.Sprintf("ssescope does not know what breaks %s on %s streams", client, r.Dialect)
	if len(known) > 0 {
		message += "; it knows that of " + clientNames(known)
	}
	r.flag(clientUnchecked, startOfLine(r.Line), message)
}

func clientNames(clients []stream.Client) string {
	var names []string
	for _, client := range clients {
		names = append(names, string(client))
	}
	return strings.Join(names, ", ")
}
