package replay

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Server answers each request with the next recording, and begins again after the last.
type Server struct {
	// Served is called as each response begins, with the recording's index.
	Served func(r *http.Request, index int)

	scripts []script
	speed   float64
	stall   time.Duration
	count   atomic.Int64
}

// NewServer prepares to serve. Speed multiplies the recorded pace; at 0 nothing waits.
func NewServer(recordings []*capture.Recording, speed float64, faults Faults) *Server {
	s := &Server{speed: speed, stall: cmp.Or(faults.Stall, math.MaxInt64)}
	for _, r := range recordings {
		s.scripts = append(s.scripts, faults.script(r))
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if isAside(r.Method, r.URL.Path) {
		http.NotFound(w, r)
		return
	}
	io.Copy(io.Discard, r.Body)
	index := int(s.count.Add(1)-1) % len(s.scripts)
	if s.Served != nil {
		s.Served(r, index)
	}

	script, started := s.scripts[index], time.Now()
	waitUntil := func(at time.Duration) bool {
		return s.speed == 0 || sleep(r.Context(), time.Duration(float64(at)/s.speed)-time.Since(started))
	}
	if !waitUntil(script.HeadAt) || script.Status < 200 || script.Status > 999 {
		panic(http.ErrAbortHandler) // the recorded server never answered
	}
	script.writeHead(w)
	out := http.NewResponseController(w)
	out.Flush()
	for _, step := range script.steps {
		if step.stallFirst {
			sleep(r.Context(), s.stall)
			started = started.Add(s.stall)
		}
		if r.Context().Err() != nil || !waitUntil(step.At) {
			return
		}
		w.Write(step.Data)
		out.Flush()
	}
	if script.hangUp {
		panic(http.ErrAbortHandler)
	}
}

// isAside reports whether a request is one that clients make by themselves, and that is no turn of a conversation.
func isAside(method, path string) bool {
	return method == http.MethodGet && (strings.HasSuffix(path, "/models") || strings.HasSuffix(path, "/favicon.ico"))
}

func (s script) writeHead(w http.ResponseWriter) {
	var start []byte
	for _, step := range s.steps[:min(len(s.steps), 2)] {
		start = append(start, step.Data[:min(len(step.Data), 2)]...)
	}
	isPlain := len(start) == 0 || bytes.ContainsAny(start[:1], "de:i{[<\r\n")
	w.Header()["Content-Type"] = nil
	for name, value := range s.Header {
		switch {
		case name == "content-length" || name == "transfer-encoding" || name == "connection" || name == "keep-alive" || value == redact.Mask:
		case name == "content-encoding" && isPlain: // it has been undone
		default:
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(s.Status)
}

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
