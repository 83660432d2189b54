package cmd

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/proxy"
	"github.com/ssescope/ssescope/internal/provider"
)

// serverFlags are the flags of the commands that listen.
type serverFlags struct {
	address string
	allowed []string
}

func (f *serverFlags) define(flags *pflag.FlagSet, address string) {
	flags.StringVar(&f.address, "listen", address, "the `ADDRESS` to listen on")
	flags.StringSliceVar(&f.allowed, "allow-host", nil,
		"also answer requests to this host `NAME`, or from its pages; * allows all")
}

// listen opens the address. One with no host, such as :8484, is on loopback.
func (f *serverFlags) listen() (net.Listener, error) {
	address := strings.TrimPrefix(f.address, ":")
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve answers requests until ctx ends. Then it calls stopping, and drops the connections.
func (f *serverFlags) serve(ctx context.Context, listener net.Listener, handler http.Handler, stopping func()) error {
	if address, isTCP := listener.Addr().(*net.TCPAddr); isTCP && address.IP.IsLoopback() {
		handler = f.onlyLocal(handler)
	}
	// Close leaves upgraded connections open. They end with the context of their request.
	requests, endRequests := context.WithCancel(context.Background())
	defer endRequests()
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
	}
	context.AfterFunc(ctx, func() {
		stopping()
		server.Close()
	})
	if err := server.Serve(listener); err != http.ErrServerClosed {
		return err
	}
	return nil
}

// onlyLocal keeps web pages from using a server on loopback, whether by its address or by a name that they point at it.
func (f *serverFlags) onlyLocal(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isForeign := f.foreignName(r)
		if !isForeign {
			handler.ServeHTTP(w, r)
			return
		}
		reason := fmt.Sprintf("ssescope answers only local clients; to allow this one, add --allow-host '%s'", name)
		proxy.Refuse(w, http.StatusForbidden, reason)
	})
}

// foreignName returns the name that would have to be allowed, if a request is to or from one that is not.
func (f *serverFlags) foreignName(r *http.Request) (string, bool) {
	const anyName = "*"
	names := []string{hostOf(r.Host)}
	switch origin := r.Header.Get("Origin"); {
	case origin != "":
		names = append(names, hostOf(origin))
	case r.Header.Get("Sec-Fetch-Site") == "cross-site": // an image or a link of a page, which sends no origin
		names = append(names, anyName)
	}
	for _, name := range names {
		isAllowed := slices.ContainsFunc(f.allowed, func(allowed string) bool {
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
	if _, authority, hasScheme := strings.Cut(text, "://"); hasScheme && authority != "" {
		text = strings.TrimSuffix(authority, "/")
	}
	return strings.ToLower((&url.URL{Host: text}).Hostname())
}
