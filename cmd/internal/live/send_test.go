package live_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A pacedServer answers with so many lines, one each millisecond, and then ends or stays silent.
type pacedServer struct {
	line     string
	lines    int
	isSilent bool
}

func (s pacedServer) RoundTrip(r *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
	go func() {
		for range s.lines {
			time.Sleep(time.Millisecond)
			io.WriteString(w, s.line)
		}
		if !s.isSilent {
			w.Close()
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

// readAfter sends a request with an idle timeout of a second, and reads its body after a pause.
func readAfter(t *testing.T, server pacedServer, pause time.Duration) *stream.Exchange {
	request, err := live.Template{}.ToURL("http://127.0.0.1/")
	if err != nil {
		t.Fatal(err)
	}
	response, err := live.Send(t.Context(), request, live.Settings{Idle: time.Second, Transport: server}, "")
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(pause)
	n, err := io.Copy(io.Discard, response)
	if err != nil || int(n) != server.lines*len(server.line) {
		t.Errorf("got %d bytes and %v", n, err)
	}
	if err := response.Close(); err != nil {
		t.Error(err)
	}
	return response.Exchange
}

func TestAPausedReaderCausesNoTimeoutAndNoStall(t *testing.T) {
	for _, size := range []int{10, 30 << 10} { // of which the second is more than the queue holds
		synctest.Test(t, func(t *testing.T) {
			x := readAfter(t, pacedServer{line: strings.Repeat("x", size) + "\n", lines: 400}, time.Hour)
			if x.Ending != stream.Closed || x.EndedAt > time.Second {
				t.Errorf("lines of %d bytes: the ending is %s after %v", size, x.Ending, x.EndedAt)
			}
		})
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := readAfter(t, pacedServer{line: "x\n", lines: 5, isSilent: true}, 0)
		if x.Ending != stream.TimedOut || x.EndedAt.Round(time.Millisecond) != 1005*time.Millisecond {
			t.Errorf("the ending is %s after %v", x.Ending, x.EndedAt)
		}
	})
}

func TestAQuietPipeIsReportedAgainAndAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipe, w := io.Pipe()
		time.AfterFunc(7*time.Second, func() { w.Close() })
		pump := live.PumpPipe(t.Context(), pipe)
		quiet := 0
		pump.OnQuiet = func() { quiet++ }
		if _, err := io.ReadAll(pump); err != nil || quiet != 3 {
			t.Errorf("got %v after %d reports", err, quiet)
		}
	})
}

func TestWaitingForAConnectionIsNotTheServersTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowDial := func(context.Context, string, string) (net.Conn, error) {
			time.Sleep(time.Minute)
			client, server := net.Pipe()
			go func() {
				http.ReadRequest(bufio.NewReader(server))
				time.Sleep(time.Second)
				io.WriteString(server, "HTTP/1.0 200 OK\r\n\r\n")
				server.Close()
			}()
			return client, nil
		}
		request, _ := live.Template{}.ToURL("http://127.0.0.1/")
		settings := live.Settings{Transport: &http.Transport{DialContext: slowDial}}
		response, err := live.Send(t.Context(), request, settings, "")
		if err != nil {
			t.Fatal(err)
		}
		response.Close()
		if got := response.Exchange.HeadAt - response.Exchange.Sent; got != time.Second {
			t.Errorf("the head is timed at %v", got)
		}
	})
}
