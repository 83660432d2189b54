package replay

import (
	"net/http"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
)

// AnswerAside answers a request that is no turn of a conversation, and reports whether it was one.
// It lets a page read the response to any request.
func AnswerAside(w http.ResponseWriter, r *http.Request) bool {
	allowOrigin(w, r)
	answer := plainAnswer(r.Method, r.URL.Path)
	switch {
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	case isWebSocket(r.Header.Get("Upgrade")): // on this status Codex goes straight to HTTP
		serve.Refuse(w, http.StatusUpgradeRequired, "ssescope serves responses over HTTP, and not over a WebSocket")
	case answer != nil:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer) // a client that has left needs none
	case isAutomatic(r.Method, r.URL.Path):
		http.NotFound(w, r)
	default:
		return false
	}
	return true
}

// allowOrigin lets a page read the response, since [serve.Server] has refused the pages that may not.
func allowOrigin(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin")
	if origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	}
}

// plainAnswer returns the answer to a request for the models or for a count of tokens, or else nil.
func plainAnswer(method, path string) payload.JSON {
	mayAskForReply := method != http.MethodGet && strings.Contains(path, "/models/") // as Gemini's requests do
	for _, d := range dialect.All() {
		if d.Script != nil && !mayAskForReply && d.Script.Aside(path) != nil {
			return d.Script.Aside(path)
		}
	}
	return nil
}

// isAutomatic reports whether a request is one that clients and browsers make by themselves.
func isAutomatic(method, address string) bool {
	path, _, _ := strings.Cut(address, "?")
	if method == http.MethodGet {
		return plainAnswer(method, path) != nil || strings.HasSuffix(path, "/favicon.ico")
	}
	return method == http.MethodOptions || method == http.MethodHead
}

func isWebSocket(upgrade string) bool { return strings.EqualFold(upgrade, "websocket") }
