package replay

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/internal/redact"
)

// A Server answers each request with the next response of a library, and begins again after the last.
type Server struct {
	Library *Library
	// Speed multiplies the recorded pace. At 0 nothing waits but a stall.
	Speed float64
	// Served, if set, is called as each response begins, with its index.
	Served func(r *http.Request, index int)

	count atomic.Int64
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	allowOrigin(w, r)
	switch {
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
		return
	case isAside(r.Method, r.URL.Path):
		http.NotFound(w, r)
		return
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return // the client has left
	}

	index := int(s.count.Add(1)-1) % s.Library.Len()
	if s.Served != nil {
		s.Served(r, index)
	}
	if !s.play(r.Context(), w, s.Library.responses[index]) {
		panic(http.ErrAbortHandler) // which is how a handler hangs up
	}
}

// allowOrigin lets a page read the response. The server in front of this one has refused the pages that may not.
func allowOrigin(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	}
}

// isAside reports whether a request is one that clients make by themselves, and is no turn of a conversation.
func isAside(method, address string) bool {
	path, _, _ := strings.Cut(address, "?")
	if method == http.MethodGet {
		return strings.HasSuffix(path, "/models") || strings.HasSuffix(path, "/favicon.ico")
	}
	return method == http.MethodOptions || method == http.MethodHead
}

// play sends a response, and reports whether it is to end as HTTP says it should.
func (s *Server) play(ctx context.Context, w http.ResponseWriter, r response) bool {
	started := time.Now()
	waitUntil := func(at time.Duration) bool {
		return s.Speed == 0 || sleep(ctx, time.Duration(float64(at)/s.Speed)-time.Since(started))
	}
	wasAnswered := http.StatusOK <= r.status && r.status <= 999
	if !waitUntil(r.at) || !wasAnswered {
		return false
	}
	writeHead(w, r.head)
	if !s.write(w, nil) {
		return false
	}

	stall := s.Library.faults.Stall
	for next, err := range s.Library.steps(r) {
		if err != nil {
			return false
		}
		if next.stallFirst && stall == 0 {
			<-ctx.Done()
			return false
		}
		if next.stallFirst {
			sleep(ctx, stall)
			started = started.Add(stall)
		}
		if !waitUntil(next.at) || ctx.Err() != nil || !s.write(w, next.data) {
			return false
		}
	}
	return !r.hangUp
}

func writeHead(w http.ResponseWriter, h head) {
	w.Header()["Content-Type"] = nil // or net/http would guess one where none was recorded
	ofConnection := []string{"content-length", "transfer-encoding", "connection", "keep-alive"}
	for name, value := range h.header {
		isSet := w.Header().Get(name) != ""
		if !slices.Contains(ofConnection, name) && !isSet && value != redact.Mask {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(h.status)
}

// write sends data at once, and reports whether the client is still there.
func (s *Server) write(w http.ResponseWriter, data []byte) bool {
	out := http.NewResponseController(w)
	size := s.Library.faults.Split
	if size <= 0 {
		size = max(len(data), 1)
	}
	for piece := range slices.Chunk(data, size) {
		if _, err := w.Write(piece); err != nil || out.Flush() != nil {
			return false
		}
	}
	return len(data) > 0 || out.Flush() == nil
}

// sleep reports whether the wait ended before the context did.
func sleep(ctx context.Context, wait time.Duration) bool {
	if wait <= 0 {
		return true
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
