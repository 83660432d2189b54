package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// blockedWrite is a time to pass on one read, beyond which the client has stopped reading.
const blockedWrite = 100 * time.Millisecond

// An exchange is one request being forwarded. It stands in for the response's body.
type exchange struct {
	io.ReadCloser
	proxy    *Proxy
	recorder *live.Recorder
	client   context.Context
	lastRead time.Time
}

func (e *exchange) watch(response *http.Response) error {
	e.recorder.Head(response)
	if response.StatusCode == http.StatusSwitchingProtocols {
		e.end(io.EOF)
		return nil
	}
	e.ReadCloser = response.Body
	e.lastRead = time.Now()
	response.Body = e
	return nil
}

func (e *exchange) Read(buffer []byte) (int, error) {
	if writing := time.Since(e.lastRead); writing > blockedWrite {
		e.recorder.Skip(writing)
	}
	n, err := e.ReadCloser.Read(buffer)
	e.lastRead = time.Now()
	e.recorder.Read(buffer[:n])
	if err != nil {
		e.end(err)
	}
	return n, err
}

// end records who ended the exchange, the first time that it is called.
func (e *exchange) end(err error) {
	switch {
	case e.recorder.Exchange().Ending != "":
	case err == io.EOF:
		e.recorder.SetEnding(stream.Closed, "")
	case e.proxy.stopping.Load():
		e.recorder.SetEnding(stream.Interrupted, "the proxy was stopped")
	case e.client.Err() != nil || errors.Is(err, context.Canceled):
		e.recorder.SetEnding(stream.ClientHangUp, "")
	default:
		e.recorder.SetEnding(stream.ServerHangUp, err.Error())
	}
}

func (e *exchange) unreachable(w http.ResponseWriter, _ *http.Request, err error) {
	e.end(fmt.Errorf("no response: %w", err))
	Refuse(w, http.StatusBadGateway, "ssescope proxy: "+e.recorder.Exchange().EndingDetail)
}

// Refuse answers a request with an error of ssescope's own, in the form that most clients can show.
func Refuse(w http.ResponseWriter, status int, message string) {
	failure := new(payload.Members).SetText("message", message).SetText("type", "proxy_error")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(new(payload.Members).Set("error", failure.JSON()).JSON()) // a client that has left needs no reason
}
