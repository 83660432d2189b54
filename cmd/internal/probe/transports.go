package probe

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
)

// A connectionWatcher is a transport that shows whether its connections are kept alive.
type connectionWatcher struct {
	*http.Transport
	connections atomic.Int32 // opened so far
	saidClose   bool         // the last response said that its connection would close
}

func (w *connectionWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if !info.Reused {
			w.connections.Add(1)
		}
	}}
	response, err := w.Transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err == nil {
		w.saidClose = response.Close
	}
	return response, err
}

// An oldHTTPTransport sends requests as HTTP/1.0, which net/http cannot do. It does not speak TLS.
type oldHTTPTransport struct {
	dial       func(ctx context.Context, network, address string) (net.Conn, error)
	wasChunked bool // the last response was
}

func (o *oldHTTPTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var message bytes.Buffer
	err := request.Write(&message)
	if err != nil {
		return nil, err
	}
	old := bytes.Replace(message.Bytes(), []byte(" HTTP/1.1\r\n"), []byte(" HTTP/1.0\r\n"), 1)

	address := net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), "80"))
	connection, err := o.dial(request.Context(), "tcp", address)
	if err != nil {
		return nil, err
	}
	// The sender ends the request's context once it is done with the response.
	context.AfterFunc(request.Context(), func() { connection.Close() })
	_, err = connection.Write(old)
	if err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), request)
	if err != nil {
		return nil, err
	}
	o.wasChunked = slices.Contains(response.TransferEncoding, "chunked")
	return response, nil
}
