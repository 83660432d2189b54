package replay

import (
	"cmp"
	"maps"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/stream"
)

// scriptOf makes a response of a stream that ssescope did not capture. Gap is the time between events that have none.
func scriptOf(s *stream.Stream, events []wirebody.Event, gap time.Duration) script {
	made := script{head: head{
		status: cmp.Or(s.Exchange.Status, http.StatusOK),
		header: stream.Header{"content-type": wirebody.ContentType(s, events)},
		hangUp: endsInHangUp(s.Exchange.Ending),
	}}
	if s.Refused() {
		made.status = cmp.Or(s.Error.Status, http.StatusBadRequest)
	}
	if s.Evidence.Has(stream.HasFraming) {
		maps.Copy(made.header, s.Exchange.Header)
	}
	for _, piece := range wirebody.Pieces(s, events) {
		at := piece.At
		if s.Timing == nil {
			at = time.Duration(piece.Payloads) * gap
		}
		made.steps = append(made.steps, step{at: at, data: piece.Data})
	}
	return made
}
