package route

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// AsksModel reports whether an exchange asks a model for a reply. Neither the path nor the body is
// enough alone: other services have a path such as /responses, and counting tokens takes a chat's body.
func AsksModel(x *stream.Exchange) bool {
	isWebSocketMessage := x.Status == http.StatusSwitchingProtocols && len(x.RequestBody) > 0
	if x.Method != "" && x.Method != http.MethodPost && !isWebSocketMessage {
		return false
	}
	body := payload.JSON(x.RequestBody).Value()
	hasShape := dialect.OfRequest("", body) != nil
	if x.URL == "" {
		return hasShape
	}
	isModelPath := dialect.OfRequest(x.URL, payload.Value{}) != nil
	if isModelPath == hasShape {
		return hasShape
	}
	request := dialect.ReadRequest(x.URL, x.RequestBody, "")
	if hasShape {
		// What lies below a model's path only serves it, as /messages/count_tokens does.
		path, _, _ := strings.Cut(x.URL, "?")
		parent := path[:max(0, strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/'))]
		return request != nil && request.Stream && dialect.OfRequest(parent, payload.Value{}) == nil
	}
	isMalformed := request == nil || request.Model != ""
	return isMalformed
}

// supplyRequest gives an exchange that has no request the router's, without its credentials.
func (r *Router) supplyRequest(x *stream.Exchange) {
	if len(x.RequestBody) > 0 || len(r.Request) == 0 {
		return
	}
	if !r.requestIsClean {
		r.Request = r.requestSecrets.Body(r.Request, "", dialect.Protocols)
		r.requestIsClean = true
	}
	x.RequestBody = r.Request
	x.URL = cmp.Or(x.URL, r.RequestURL)
	redact.SetSecrets(x, slices.Concat(redact.SecretsOf(x), r.requestSecrets))
}

// ReportRequest reports a request that was saved without its response, as a stream with no events.
func (r *Router) ReportRequest(x *stream.Exchange, d *assemble.Dialect) {
	s := r.newStream(x)
	s.Dialect = d.Name
	s.Provider = r.Provider
	s.Status = stream.StatusUnknown
	s.Evidence = stream.HasRequest | stream.HasTools
	s.Line = x.RequestLine
	s.LastLine = x.RequestLine
	r.report(s)
}

// ExpectReply makes it a fault if the connection records a request to a model and closes with no stream.
// The hint says what came instead. The first that is given is kept.
func (c *Connection) ExpectReply(hint string) { c.insteadOfReply = cmp.Or(c.insteadOfReply, hint) }

// reportMissingStream is called for a connection that closes with no stream. If one was due, it makes one to say so.
func (c *Connection) reportMissingStream() {
	x := c.Exchange
	promisedEvents := x.Status/100 == 2 && strings.Contains(x.Header["content-type"], "event-stream")
	brokeOff := x.Method != "" && x.Ending != "" && x.Ending != stream.Closed
	isLoneTerminator := c.holdsTerminator() && c.Request == "" // In a log, it ends a stream that came before the log.
	switch {
	case c.router.Plain, isLoneTerminator, brokeOff, promisedEvents && c.insteadOfReply == "":
		c.begin()
	case c.insteadOfReply != "" && AsksModel(x):
		s := c.router.newStream(c.nextExchange())
		assemble.MarkMissing(s, max(x.HeadLine, x.RequestLine), c.insteadOfReply)
		c.router.report(s)
	}
}
