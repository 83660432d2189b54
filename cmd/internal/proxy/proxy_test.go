package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestPathsAreNotDoubled(t *testing.T) {
	for _, test := range [][3]string{
		{"http://h/v1", "/v1/chat/completions", "http://h/v1/chat/completions"},
		{"http://h/v1/", "/chat/completions", "http://h/v1/chat/completions"},
		{"http://h/compatible-mode/v1", "/v1/models", "http://h/compatible-mode/v1/models"},
		{"http://h/openai/v1", "/openai/deployments/d/chat", "http://h/openai/deployments/d/chat"},
		{"http://h/anthropic", "/v1/messages", "http://h/anthropic/v1/messages"},
		{"http://h/v2", "/v2/chat", "http://h/v2/chat"},
		{"http://h", "/v1/messages?beta=true", "http://h/v1/messages?beta=true"},
		{"http://h/v1?api-version=1", "/v1beta/a%2Fb?x=1", "http://h/v1/v1beta/a%2Fb?api-version=1&x=1"},
	} {
		upstream, _ := url.Parse(test[0])
		requested, _ := url.Parse(test[1])
		if got := (&Proxy{Upstream: upstream}).target(requested).String(); got != test[2] {
			t.Errorf("got %s, want %s", got, test[2])
		}
	}
}

func start(t testing.TB, folder string, upstream http.HandlerFunc) (proxied, direct string, done chan Saved) {
	return startWith(t, &Proxy{Folder: folder, Transport: live.NewTransport(false)}, upstream)
}

func startWith(t testing.TB, p *Proxy, upstream http.HandlerFunc) (proxied, direct string, done chan Saved) {
	behind := httptest.NewServer(upstream)
	t.Cleanup(behind.Close)
	done = make(chan Saved, 1000)
	p.Upstream, _ = url.Parse(behind.URL)
	p.Done = func(saved Saved) { done <- saved }
	front := httptest.NewServer(p)
	t.Cleanup(front.Close)
	return front.URL, behind.URL, done
}

func (s Saved) stream(t testing.TB) *stream.Stream {
	text, _ := os.ReadFile(s.File)
	streams, err := inspect.ReadAll(strings.NewReader(string(text)), inspect.Options{})
	if err != nil || s.Err != nil {
		t.Fatal(err, s.Err)
	}
	return streams[0]
}

func TestHangUpsPassBothWays(t *testing.T) {
	first := streamtest.Role("c") + streamtest.Text("c", "a")
	next := make(chan stream.Ending)
	noticed := make(chan bool)
	address, _, done := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, first)
		w.(http.Flusher).Flush()
		switch <-next {
		case stream.ServerHangUp:
			panic(http.ErrAbortHandler)
		case stream.ClientHangUp:
			<-r.Context().Done()
			noticed <- true
		default:
			io.WriteString(w, streamtest.Stop("c"))
		}
	})
	for _, ending := range []stream.Ending{stream.Closed, stream.ServerHangUp, stream.ClientHangUp} {
		response, err := http.Post(address, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		early := make([]byte, len(first)) // the upstream waits, so this shows that nothing is held back
		io.ReadFull(response.Body, early)
		if string(early) != first {
			t.Fatalf("got %q", early)
		}
		next <- ending
		if ending == stream.ClientHangUp {
			response.Body.Close()
			<-noticed
		} else if _, err := io.ReadAll(response.Body); (err != nil) != (ending == stream.ServerHangUp) {
			t.Errorf("%s: the client got %v", ending, err)
		}
		if s := (<-done).stream(t); s.Exchange.Ending != ending || s.Choices[0].Content.String() != "a" {
			t.Errorf("%s is recorded as %s", ending, s.Exchange.Ending)
		}
	}
}

// A lateTransport makes the read that finds the end of a request's body late, as a busy machine can.
type lateTransport struct {
	resume chan struct{}
	end    chan error
	body   io.Reader
}

func (l *lateTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	l.body = r.Body
	r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, r.ContentLength), l))
	return live.NewTransport(false).RoundTrip(r)
}

func (l *lateTransport) Read(buffer []byte) (int, error) {
	<-l.resume
	n, err := l.body.Read(buffer)
	l.end <- err
	return n, err
}

func TestAnEarlyResponseDoesNotCloseTheRequest(t *testing.T) {
	late := &lateTransport{resume: make(chan struct{}), end: make(chan error)}
	finish := make(chan struct{})
	p := &Proxy{Folder: t.TempDir(), Transport: late}
	address, _, done := startWith(t, p, func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, streamtest.Role("c"))
		w.(http.Flusher).Flush()
		<-finish
		io.WriteString(w, streamtest.Text("c", "a")+streamtest.Stop("c"))
	})
	response, err := http.Post(address, "", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	close(late.resume)
	if err := <-late.end; err != io.EOF {
		t.Errorf("the request ended with %v", err)
	}
	close(finish)
	if body, err := io.ReadAll(response.Body); string(body) != streamtest.Chat("c", "a") {
		t.Errorf("the client got %v and\n%s", err, body)
	}
	if x := (<-done).stream(t).Exchange; x.Ending != stream.Closed {
		t.Errorf("the ending is %s: %s", x.Ending, x.EndingDetail)
	}
}

func TestTheUpstreamSeesWhatItWouldWithoutTheProxy(t *testing.T) {
	proxied, direct, done := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) { r.Write(w) })
	seenThrough := func(address string) string {
		request, _ := http.NewRequest(http.MethodPost, address+"/v1/chat?a=1;b=%zz", strings.NewReader("{}"))
		request.Header = http.Header{"Authorization": {"Bearer k"}, "X-Forwarded-For": {"192.0.2.1"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		seen, _ := io.ReadAll(response.Body)
		return string(seen)
	}
	if got, want := seenThrough(proxied), seenThrough(direct); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	<-done
}

func TestForwardingSurvivesAFolderThatIsGone(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { io.Copy(w, r.Body) }
	address, _, done := start(t, filepath.Join(t.TempDir(), "gone"), echo)
	response, err := http.Post(address, "", strings.NewReader("echo"))
	if err != nil {
		t.Fatal(err)
	}
	if body, _ := io.ReadAll(response.Body); string(body) != "echo" || (<-done).Err == nil {
		t.Errorf("got %q, or no error", body)
	}
}

// BenchmarkConcurrentStreams holds 200 streams open, each with an event every 20 ms that carries the time it was sent.
func BenchmarkConcurrentStreams(b *testing.B) {
	const streams, events, pace = 200, 100, 20 * time.Millisecond
	epoch := time.Now()
	proxied, direct, done := start(b, b.TempDir(), func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, streamtest.Role("c"))
		ticks := time.NewTicker(pace) // sleeps would drift until all streams send at once
		defer ticks.Stop()
		for range events {
			<-ticks.C
			io.WriteString(w, streamtest.Text("c", fmt.Sprintf("@%d@", time.Since(epoch))))
			w.(http.Flusher).Flush()
		}
		io.WriteString(w, streamtest.Stop("c"))
	})
	medianDelay := func(address string) time.Duration {
		delays := make([][]time.Duration, streams)
		var clients sync.WaitGroup
		for i := range streams {
			time.Sleep(pace / streams)
			clients.Go(func() {
				response, err := http.Post(address, "", nil)
				if err != nil {
					return
				}
				for lines := bufio.NewScanner(response.Body); lines.Scan(); {
					if parts := strings.Split(lines.Text(), "@"); len(parts) == 3 {
						sent, _ := strconv.Atoi(parts[1])
						delays[i] = append(delays[i], time.Since(epoch)-time.Duration(sent))
					}
				}
			})
		}
		clients.Wait()
		all := slices.Sorted(slices.Values(slices.Concat(delays...)))
		if len(all) != streams*events {
			b.Fatalf("%d of %d events arrived", len(all), streams*events)
		}
		return all[len(all)/2]
	}
	for b.Loop() {
		b.ReportMetric(float64(medianDelay(proxied)-medianDelay(direct))/1e6, "ms-added/event")
		for range streams {
			if s := (<-done).stream(b); !s.Complete || s.Events != events+3 {
				b.Fatalf("a capture has %d events", s.Events)
			}
		}
	}
}
