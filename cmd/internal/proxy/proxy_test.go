package proxy

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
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
		{"http://h/v1?api-version=1", "/models/a%2Fb?x=1", "http://h/v1/models/a%2Fb?api-version=1&x=1"},
		{"http://h/v1beta", "/v1alpha/models/m:generateContent", "http://h/v1alpha/models/m:generateContent"},
		{"http://h/v1beta", "/upload/v1beta/files", "http://h/upload/v1beta/files"},
		{"http://h/cohere/v2", "/v1/models", "http://h/cohere/v1/models"},
		{"http://h/v1", "/models/v0-large", "http://h/v1/models/v0-large"},
	} {
		upstream, _ := url.Parse(test[0])
		requested, _ := url.Parse(test[1])
		if got := (&Proxy{Upstream: upstream}).target(requested).String(); got != test[2] {
			t.Errorf("got %s, want %s", got, test[2])
		}
	}
}

func start(t testing.TB, folder string, upstream http.HandlerFunc) (proxied, direct string, done chan Saved) {
	behind := httptest.NewServer(upstream)
	t.Cleanup(behind.Close)
	proxied, done = startBefore(t, folder, behind.URL)
	return proxied, behind.URL, done
}

func startBefore(t testing.TB, folder, upstream string) (proxied string, done chan Saved) {
	server, err := serve.Listen("127.0.0.1:0", nil)
	if err != nil {
		t.Fatal(err)
	}
	done = make(chan Saved, 1000)
	p := &Proxy{Folder: folder}
	p.OnSaved(func(saved Saved) { done <- saved })
	p.Upstream, _ = url.Parse(upstream)
	served := make(chan error)
	go func() { served <- p.Serve(t.Context(), server) }()
	t.Cleanup(func() { <-served })
	return server.URL(), done
}

// post returns the body of the response, which must be a 200.
func post(t *testing.T, client *http.Client, address string, header http.Header, body io.Reader) string {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, address, body)
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %d, %v and %s", response.StatusCode, err, text)
	}
	return string(text)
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

func TestARequestMayWaitForItsResponse(t *testing.T) {
	address, _, done := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).EnableFullDuplex()
		w.(http.Flusher).Flush()
		io.Copy(w, r.Body)
	})
	rest, send := io.Pipe()
	response, err := http.Post(address, "", io.MultiReader(strings.NewReader("early, "), rest))
	if err != nil {
		t.Fatal(err)
	}
	io.WriteString(send, "late")
	send.Close()
	echo, err := io.ReadAll(response.Body)
	if string(echo) != "early, late" {
		t.Errorf("the client got %v and %q", err, echo)
	}
	if saved := <-done; !strings.Contains(saved.Omitted, "had not sent all") || saved.RequestBody != nil {
		t.Errorf("got %q and the body %q", saved.Omitted, saved.RequestBody)
	}
}

// The server hangs up on the second request of a connection, as one does whose idle timeout has just run out.
func TestEachRequestIsAnsweredAndSentOnce(t *testing.T) {
	var seen sync.Map
	var requests atomic.Int64
	address, _, _ := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, isReused := seen.LoadOrStore(r.RemoteAddr, true)
		if isReused {
			panic(http.ErrAbortHandler)
		}
	})
	for range 3 {
		post(t, http.DefaultClient, address, nil, strings.NewReader("{}"))
		post(t, http.DefaultClient, address, http.Header{"Idempotency-Key": {"1"}}, nil) // which Go would send again
	}
	if requests.Load() != 6 {
		t.Errorf("the server got %d requests of 6", requests.Load())
	}
}

func TestAHangUpBeforeTheResponseIsA502WithItsReason(t *testing.T) {
	address, _, done := start(t, t.TempDir(), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	saved := <-done
	if response.StatusCode != http.StatusBadGateway || !strings.HasSuffix(saved.EndingDetail, "closed the connection") {
		t.Errorf("got %d and %q", response.StatusCode, saved.EndingDetail)
	}
}

func TestARefusalThatComesBeforeTheBodyIsSentReachesTheClient(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems discard what came before a reset")
	}
	p := &Proxy{Folder: t.TempDir()}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		io.WriteString(connection, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		connection.Close()
	}))
	defer upstream.Close()
	defer p.reporting.Wait()
	p.Upstream, _ = url.Parse(upstream.URL)
	large := `"` + strings.Repeat("a", 4<<20) + `"`
	for range 10 {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(large))
		response := httptest.NewRecorder()
		p.ServeHTTP(response, request)
		if response.Code != http.StatusRequestEntityTooLarge {
			t.Fatalf("got %d and %s", response.Code, response.Body)
		}
	}
}

func TestCleartextHTTP2ReachesEitherKindOfServer(t *testing.T) {
	onlyHTTP2 := new(http.Protocols)
	onlyHTTP2.SetUnencryptedHTTP2(true)
	for want, protocols := range map[string]*http.Protocols{"HTTP/1.1 {}": nil, "HTTP/2.0 {}": onlyHTTP2} {
		upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s", r.Proto, body)
		}))
		upstream.Config.Protocols = protocols
		upstream.Start()
		t.Cleanup(upstream.Close)
		address, done := startBefore(t, t.TempDir(), upstream.URL)
		client := &http.Client{Transport: &http.Transport{Protocols: onlyHTTP2}}
		got := post(t, client, address, nil, strings.NewReader("{}"))
		if saved := <-done; got != want || string(saved.RequestBody) != "{}" {
			t.Errorf("got %q, want %q; saved %q", got, want, saved.RequestBody)
		}
	}
}

func TestAServerOfHTTP1IsGreetedOnce(t *testing.T) {
	var greetings atomic.Int64
	address, _, _ := start(t, t.TempDir(), func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == "PRI" {
			greetings.Add(1)
		}
	})
	onlyHTTP2 := new(http.Protocols)
	onlyHTTP2.SetUnencryptedHTTP2(true)
	for range 3 {
		post(t, &http.Client{Transport: &http.Transport{Protocols: onlyHTTP2}}, address, nil, nil)
	}
	if greetings.Load() != 1 {
		t.Errorf("got %d greetings", greetings.Load())
	}
}

func TestTheLogKeepsACauseAndPassesADeclinedWebSocket(t *testing.T) {
	checker, _ := validate.New(validate.Options{})
	const unanswered = "no response: tls: failed to verify certificate: x509: certificate signed by unknown authority"
	for want, x := range map[string]*stream.Exchange{
		"authority":  {Ending: stream.ServerHangUp, EndingDetail: unanswered},
		"0001   426": {Status: http.StatusUpgradeRequired, RequestHeader: stream.Header{"upgrade": "websocket"}},
		"0001 ✗ 426": {Status: http.StatusUpgradeRequired},
	} {
		entry := LogEntry(Saved{Exchange: x, Number: 1}, checker.NewHistory(), term.Display{})
		isWide := func(line string) bool { return term.Width(line) > lineWidth }
		if !strings.Contains(entry, want) || slices.ContainsFunc(strings.Split(entry, "\n"), isWide) {
			t.Errorf("want %q in\n%s", want, entry)
		}
	}
}

func TestARedirectAnOfferOfHTTP2AndAPasswordSurvive(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/old" {
			http.Redirect(w, r, "http://"+r.Host+"/v1/new", http.StatusTemporaryRedirect)
			return
		}
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("Authorization"), r.Header.Get("Upgrade"))
	}))
	t.Cleanup(upstream.Close)
	address, done := startBefore(t, t.TempDir(), strings.Replace(upstream.URL, "//", "//a:b@", 1)+"/v1")
	offer := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"h2c"}}
	if got := post(t, http.DefaultClient, address+"/v1/old", offer, nil); got != "/v1/new Basic YTpi" {
		t.Errorf("got %q", got)
	}
	if first, second := <-done, <-done; first.Status+second.Status != 307+200 {
		t.Errorf("got %d and %d", first.Status, second.Status)
	}
}

func TestARedirectThatTheProxyCannotFollowIsLeftAlone(t *testing.T) {
	p := new(Proxy)
	p.Upstream, _ = url.Parse("https://h/api")
	for location, want := range map[string]string{
		"https://h/api/a?b":   "http://proxy/api/a?b",
		"https://h/login":     "https://h/login",
		"https://other/api/a": "https://other/api/a",
		"http://h/api/a":      "http://h/api/a",
	} {
		header := http.Header{"Location": {location}}
		p.keepRedirect(header, "proxy")
		if header.Get("Location") != want {
			t.Errorf("got %s, want %s", header.Get("Location"), want)
		}
	}
}

func TestAClientThatStopsReadingIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/", nil)
		e := &exchange{proxy: &Proxy{Folder: t.TempDir(), Upstream: r.URL}, request: r, body: record.CopyBody(r)}
		e.recorder = record.New(r.Method, r.URL, r.Header)
		response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("ab"))}
		e.watch(response)
		for _, pause := range []time.Duration{maxWriteTime, time.Hour, 0} {
			time.Sleep(pause)
			response.Body.Read(make([]byte, 1))
		}
		err := e.recorder.Close()
		if x := e.recorder.Exchange; err != nil || x.EndedAt-x.Sent != maxWriteTime {
			t.Errorf("got %v, and the end at %v", err, x.EndedAt)
		}
	})
}

func TestARequestThatIsNotRecordedIsForwardedAndNamed(t *testing.T) {
	address, _, done := start(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		io.WriteString(w, streamtest.Chat("c", fmt.Sprint(n)))
	})
	checker, _ := validate.New(validate.Options{})
	large := strings.Repeat(" ", limit.SavedRequestBytes+1)
	for _, test := range []struct {
		body     io.Reader
		size     int
		encoding string
		want     string
	}{
		{strings.NewReader(large), len(large), "", "over the limit of 32 MiB"},
		{io.MultiReader(strings.NewReader(large)), len(large), "", "over the limit of 32 MiB"}, // of unknown length
		{strings.NewReader("\xff\xfe"), 2, "compress", "cannot be decompressed"},
	} {
		got := post(t, http.DefaultClient, address, http.Header{"Content-Encoding": {test.encoding}}, test.body)
		saved := <-done
		entry := LogEntry(saved, checker.NewHistory(), term.Display{})
		isNamed := strings.Contains(entry, test.want) && strings.Contains(saved.stream(t).Exchange.Omitted, test.want)
		if got != streamtest.Chat("c", fmt.Sprint(test.size)) || !isNamed || strings.Contains(entry, "✓") {
			t.Errorf("want %q, got\n%s\n%s", test.want, entry, got)
		}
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
