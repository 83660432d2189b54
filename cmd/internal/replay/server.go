package replay

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Server answers each request with the next response of a library, and begins again after the last.
type Server struct {
	Player
	Library *Library
	// Match answers with the response whose recorded request is most like the one that came, in place of the next.
	Match bool
	// Log, if set, gets a line as each response begins. The text is not escaped.
	Log func(line string)

	mutex  sync.Mutex
	count  int
	served []int // how often each response was
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wasRecorded := s.Library.endpoints[path.Base(r.URL.Path)]
	if !wasRecorded && AnswerSideCall(w, r) {
		return
	}
	if AnswerAside(w, r) {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, limit.EventBytes)) // an error comes again with the rest
	_, err := io.Copy(io.Discard, r.Body)
	if err != nil {
		return // the client has left
	}

	key := keyOf(r.URL.String(), r.Header.Get, body)
	index := s.pick(key)
	if index < 0 {
		const reason = "no recorded request is like this one"
		s.log(r, reason)
		serve.Refuse(w, http.StatusNotFound, "ssescope replay: "+reason)
		return
	}
	response, err := s.Library.response(index)
	if err != nil {
		serve.Refuse(w, http.StatusInternalServerError, "ssescope replay: "+err.Error())
		return
	}

	picked := s.Library.entries[index]
	line := fmt.Sprintf("%d of %d  %s", index+1, s.Library.Len(), picked.source)
	if s.Match && key.traits != picked.request.traits {
		line += "  (the nearest request)"
	}
	s.log(r, line)
	// A server that streamed although it was not asked to is replayed as it was.
	if key.isNonStreaming && !picked.request.isNonStreaming {
		response = response.NonStreaming()
	}
	s.Play(r.Context(), w, response)
}

// pick returns the index of the response to send, or -1.
func (s *Server) pick(key requestKey) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.Match {
		s.count++
		return (s.count - 1) % s.Library.Len()
	}
	if s.served == nil {
		s.served = make([]int, s.Library.Len())
	}
	index := match(key, s.Library.entries, s.served)
	if index >= 0 {
		s.served[index]++
	}
	return index
}

func (s *Server) log(r *http.Request, outcome string) {
	if s.Log != nil {
		var secrets redact.Secrets
		secrets.Header(r.Header) // the path may repeat a header's key
		s.Log(r.Method + " " + secrets.URL(r.URL.Path) + "  " + outcome)
	}
}

// AnswerSideCall gives a plain answer to a request for the models or for a count of tokens,
// and reports whether it was one.
func AnswerSideCall(w http.ResponseWriter, r *http.Request) bool {
	isPost := r.Method == http.MethodPost && !strings.Contains(r.URL.Path, "/models/") // which may ask for a reply
	if !isPost && r.Method != http.MethodGet {
		return false
	}
	for _, d := range dialect.All() {
		if d.Script == nil {
			continue
		}
		answer := d.Script.Aside(r.URL.Path)
		if answer != nil {
			allowOrigin(w, r)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(answer) // a client that has left needs none
			return true
		}
	}
	return false
}

// allowOrigin lets a page read the response, since [serve.Server] has refused the pages that may not.
func allowOrigin(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin")
	if origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	}
}

// AnswerAside answers a request that is no turn of a conversation, and reports whether it was one.
// It lets a page read the response to any request.
func AnswerAside(w http.ResponseWriter, r *http.Request) bool {
	allowOrigin(w, r)
	switch {
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	case isWebSocket(r.Header.Get("Upgrade")): // on this status Codex goes straight to HTTP
		serve.Refuse(w, http.StatusUpgradeRequired, "ssescope serves responses over HTTP, and not over a WebSocket")
	case isAside(r.Method, r.URL.Path):
		http.NotFound(w, r)
	default:
		return false
	}
	return true
}

func isWebSocket(upgrade string) bool { return strings.EqualFold(upgrade, "websocket") }

// isAside reports whether a request is one that clients make by themselves.
func isAside(method, address string) bool {
	address, _, _ = strings.Cut(address, "?")
	if method == http.MethodGet {
		return strings.HasSuffix(address, "/models") || strings.HasSuffix(address, "/favicon.ico")
	}
	return method == http.MethodOptions || method == http.MethodHead
}
