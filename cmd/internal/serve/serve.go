// Package serve holds what the commands that listen have in common: the server, who may connect, and the log.
package serve

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// A Server speaks HTTP/1.1, and HTTP/2 without TLS. On loopback it answers only local clients.
type Server struct {
	Listener net.Listener
	// AllowedHosts are further names that requests may be sent to or come from. "*" allows all.
	AllowedHosts []string
	// Refused, if set, is told why a request was not let in.
	Refused func(reason string)
}

// Listen opens an address. One with no host, such as :8484, is on loopback.
func Listen(address string, allowedHosts []string) (*Server, error) {
	address = strings.TrimPrefix(address, ":")
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return &Server{Listener: listener, AllowedHosts: allowedHosts}, nil
}

// URL returns the server's root, with no slash at the end.
func (s *Server) URL() string { return "http://" + s.Listener.Addr().String() }

// Serve answers requests until ctx ends. It then drops every connection, and returns once the handlers have.
// The requests' contexts derive from ctx.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	address, isTCP := s.Listener.Addr().(*net.TCPAddr)
	if isTCP && address.IP.IsLoopback() {
		handler = s.onlyLocal(handler)
	}
	ctx, stop := context.WithCancel(ctx)
	var handlers sync.RWMutex // each handler holds it for reading
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handlers.TryRLock() {
				panic(http.ErrAbortHandler) // the server has stopped
			}
			defer handlers.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(connection net.Conn, state http.ConnState) {
			if state == http.StateHijacked { // as for a WebSocket, which the server's Close leaves open
				context.AfterFunc(ctx, func() { connection.Close() })
			}
		},
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		Protocols:         new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true) // AWS's SDKs speak it even to an http:// address
	context.AfterFunc(ctx, func() { server.Close() })

	err := server.Serve(s.Listener)
	stop()
	handlers.Lock()
	if err == http.ErrServerClosed {
		return nil
	}
	return err
}

// Refuse answers a request with an error of ssescope's own, in the form that most clients can show.
func Refuse(w http.ResponseWriter, status int, message string) {
	failure := new(payload.Members).SetText("message", message).SetText("type", "proxy_error")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(new(payload.Members).Set("error", failure.JSON()).JSON()) // a client that has left needs no reason
}

// onlyLocal keeps web pages from using a server on loopback, whether by its address or by a name that they point at it.
func (s *Server) onlyLocal(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isForeign := s.foreignName(r)
		if !isForeign {
			handler.ServeHTTP(w, r)
			return
		}
		reason := fmt.Sprintf("ssescope answers only local clients; to allow this one, add --allow-host '%s'", name)
		if s.Refused != nil {
			s.Refused(reason)
		}
		Refuse(w, http.StatusForbidden, reason)
	})
}

// foreignName returns the name that would have to be allowed, if a request is to or from one that is not.
func (s *Server) foreignName(r *http.Request) (string, bool) {
	const anyName = "*"
	names := []string{hostOf(r.Host)}
	switch origin := r.Header.Get("Origin"); {
	case origin != "":
		names = append(names, hostOf(origin))
	case r.Header.Get("Sec-Fetch-Site") == "cross-site": // an image or a link of a page, which sends no origin
		names = append(names, anyName)
	}
	for _, name := range names {
		isAllowed := slices.ContainsFunc(s.AllowedHosts, func(allowed string) bool {
			return allowed == anyName || hostOf(allowed) == name
		})
		if name != "" && !provider.IsLocal(name) && !isAllowed {
			return name, true
		}
	}
	return "", false
}

// hostOf returns the name in a host or an origin, without its scheme and port.
func hostOf(text string) string {
	_, authority, _ := strings.Cut(text, "://")
	if authority != "" {
		text = strings.TrimSuffix(authority, "/")
	}
	return strings.ToLower((&url.URL{Host: text}).Hostname())
}
