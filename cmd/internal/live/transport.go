package live

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

// NewTransport returns a transport that leaves bodies as they are sent.
func NewTransport(insecure bool) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true
	t.MaxIdleConnsPerHost = t.MaxIdleConns
	t.TLSClientConfig = &tls.Config{InsecureSkipVerify: insecure}
	dial := t.DialContext
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return lenientConnection{connection}, nil
	}
	return t
}

// A lenientConnection leaves it to a read to find that the server has gone. A server may refuse a large request and
// close the connection while the body is being sent, and net/http would report the failed write and not the refusal.
type lenientConnection struct{ net.Conn }

func (c lenientConnection) Write(data []byte) (int, error) {
	_, _ = c.Conn.Write(data)
	return len(data), nil
}

// CloseWrite lets the proxy pass on the end of a client's side of a WebSocket.
func (c lenientConnection) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }
