package cmd

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// listen opens an address. One with no host, such as :8484, is on loopback.
func listen(address string) (net.Listener, error) {
	if address = strings.TrimPrefix(address, ":"); !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve answers requests until ctx ends, and then calls stopping and drops the connections.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, stopping func()) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { stopping(); server.Close() })
	if err := server.Serve(listener); err != http.ErrServerClosed {
		return err
	}
	return nil
}
