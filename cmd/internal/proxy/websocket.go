package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/gobwas/ws"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/socket"
	"github.com/ssescope/ssescope/internal/timed"
)

// A webSocket stands in for an upgraded connection to the upstream. It passes the bytes on as they are, and saves
// each response as an exchange of its own: the headers of the opening, the request's message as the body,
// and a line for each event.
type webSocket struct {
	io.ReadWriteCloser
	proxy                  *Proxy
	request                *http.Request // that opened it
	target                 *url.URL
	responseHeader         http.Header
	fromClient, fromServer frameReader

	mutex       sync.Mutex // the two directions are copied on two goroutines
	splitter    socket.Splitter
	open        map[int]*capture
	hasStopped  bool // nothing more is recorded
	hasReported bool // that some messages belong to no response
}

func (p *Proxy) watchSocket(request *http.Request, response *http.Response, connection io.ReadWriteCloser) *webSocket {
	s := &webSocket{
		ReadWriteCloser: connection,
		proxy:           p,
		request:         request,
		target:          p.target(request.URL),
		responseHeader:  response.Header.Clone(),
		open:            map[int]*capture{},
	}
	d := dialect.OfRequest(s.target.String(), payload.Value{})
	if d == nil || d.Socket == nil || !strings.EqualFold(response.Header.Get("Upgrade"), "websocket") {
		s.hasStopped = true
		s.reportOmitted("the WebSocket's messages are not recorded, as its protocol is not known")
		return s
	}
	s.splitter = socket.Splitter{Protocol: d.Socket, Begin: s.begin, Event: s.addEvent, End: s.end}
	s.fromClient = s.newFrameReader("client", stream.ClientHangUp, s.splitter.FromClient)
	s.fromServer = s.newFrameReader("server", stream.ServerHangUp, s.splitter.FromServer)
	return s
}

func (s *webSocket) newFrameReader(side string, hangUp stream.Ending, split func(timed.Read) bool) frameReader {
	return frameReader{
		onMessage: func(message []byte) {
			isRecorded := split(timed.Read{Data: message})
			if !isRecorded && !s.hasReported {
				s.hasReported = true
				s.reportOmitted("the WebSocket's messages that belong to no response are not recorded")
			}
		},
		onClose: func(code ws.StatusCode, reason string) {
			detail := "the " + side + " closed the WebSocket"
			if !code.Empty() {
				detail = strings.TrimSpace(fmt.Sprintf("%s with code %d %s", detail, code, reason))
			}
			for _, c := range s.open {
				c.End(record.Ending{How: hangUp, Detail: detail})
			}
		},
	}
}

// Write looks at the client's bytes before it sends them, so that a request is known before its response comes.
func (s *webSocket) Write(data []byte) (int, error) {
	s.look(&s.fromClient, data)
	return s.ReadWriteCloser.Write(data)
}

func (s *webSocket) Read(buffer []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(buffer)
	s.look(&s.fromServer, buffer[:n])
	if err != nil {
		ending := record.EndingOf(s.request.Context(), err)
		if ending.How == stream.Closed {
			ending = record.Ending{How: stream.ServerHangUp, Detail: "the server dropped the WebSocket"}
		}
		s.finish(ending)
	}
	return n, err
}

// CloseWrite is called when the client has sent its last byte.
func (s *webSocket) CloseWrite() error {
	s.finish(record.Ending{How: stream.ClientHangUp})
	half, canHalfClose := s.ReadWriteCloser.(interface{ CloseWrite() error })
	if !canHalfClose {
		return errors.ErrUnsupported
	}
	return half.CloseWrite()
}

// Close is called when the client has gone or the proxy stops. The read that then fails is not the server's doing.
func (s *webSocket) Close() error {
	s.finish(record.EndingOf(s.request.Context(), context.Canceled))
	return s.ReadWriteCloser.Close()
}

func (s *webSocket) look(frames *frameReader, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.hasStopped {
		return
	}
	err := frames.write(data)
	if err != nil {
		omitted := "the rest of the WebSocket is not recorded; " + err.Error()
		s.stop(record.Ending{How: stream.Unrecorded, Detail: omitted})
		s.reportOmitted(omitted)
	}
}

func (s *webSocket) newRecorder() *record.Recorder {
	return record.New(s.request.Method, s.target, s.request.Header)
}

func (s *webSocket) begin(x *socket.Exchange) {
	recorder := s.newRecorder()
	recorder.SetBody(x.Request.Data)
	s.open[x.Number] = s.proxy.save(recorder)
	recorder.Clock.Skip(recorder.Clock.Now() - timed.Epoch) // the request is only now sent on
}

func (s *webSocket) addEvent(x *socket.Exchange, event timed.Read) {
	c := s.open[x.Number]
	if c.Exchange.Status == 0 {
		c.Head(http.StatusSwitchingProtocols, s.responseHeader)
	}
	c.lastEventAt = c.Read(append(event.Data, '\n'))
}

func (s *webSocket) end(x *socket.Exchange) {
	c := s.open[x.Number]
	c.Clock.Skip(c.Clock.Now() - c.lastEventAt) // one that failed is known to be over only when the next begins
	s.proxy.finish(c, record.Ending{How: stream.Closed})
	delete(s.open, x.Number)
}

// reportOmitted saves the opening as an exchange of its own, which says what is not recorded.
func (s *webSocket) reportOmitted(omitted string) {
	recorder := s.newRecorder()
	recorder.Exchange.Omitted = omitted
	c := s.proxy.save(recorder)
	c.Head(http.StatusSwitchingProtocols, s.responseHeader)
	s.proxy.finish(c, record.Ending{How: stream.Closed})
}

// finish ends the responses that are still open when the connection is over.
func (s *webSocket) finish(ending record.Ending) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stop(ending)
}

func (s *webSocket) stop(ending record.Ending) {
	s.hasStopped = true
	for _, number := range slices.Sorted(maps.Keys(s.open)) {
		s.proxy.finish(s.open[number], ending)
	}
	clear(s.open)
}
