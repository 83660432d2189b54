package replay

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Server answers each request with the next response of a library, and begins again after the last.
type Server struct {
	Player
	Library *Library
	// Match answers with the response whose recorded request is most like the one that came, in place of the next.
	Match bool

	mutex  sync.Mutex
	count  int
	served []int // how often each response was
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	allowOrigin(w, r)
	wasRecorded := r.Method == http.MethodPost && s.Library.endpoints[path.Base(r.URL.Path)]
	if !wasRecorded && AnswerAside(w, r) {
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
