package repeat_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/repeat"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const serverVariable = "SSESCOPE_BENCHMARK_SERVER"

// TestMain lets the benchmark run its server in another process, where that does not share the clients' scheduler.
func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Println(httptest.NewServer(http.HandlerFunc(answer)).URL)
	io.Copy(io.Discard, os.Stdin) // until the benchmark is over
}

// answer gives as the stream's id how long it took to the first token, by its own clock.
func answer(w http.ResponseWriter, _ *http.Request) {
	const thinking, pace, events = 200 * time.Millisecond, 20 * time.Millisecond, 20
	received := time.Now()
	w.(http.Flusher).Flush()
	time.Sleep(thinking)
	id := strconv.Itoa(int(time.Since(received)))
	for range events {
		io.WriteString(w, streamtest.Text(id, "word"))
		w.(http.Flusher).Flush()
		time.Sleep(pace)
	}
	io.WriteString(w, streamtest.Stop(id))
}

// BenchmarkFirstToken sends 256 requests at once, and reports by how much the median time to first token is over the
// server's own. A bare socket measures more too, as a busy server accepts late, so ms-added is what is over that.
func BenchmarkFirstToken(b *testing.B) {
	const streams = 256
	server := exec.Command(os.Args[0])
	server.Env = append(os.Environ(), serverVariable+"=1")
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	err := server.Start()
	if err != nil {
		b.Fatal(err)
	}
	defer server.Wait()
	defer input.Close()
	address := ""
	fmt.Fscanln(output, &address)

	withSocket := func() time.Duration {
		connection, err := net.Dial("tcp", strings.TrimPrefix(address, "http://"))
		if err != nil {
			b.Error(err)
			return 0
		}
		defer connection.Close()
		sent := time.Now()
		io.WriteString(connection, "POST / HTTP/1.0\r\nContent-Length: 0\r\n\r\n")
		body := bufio.NewReader(connection)
		body.ReadString('{')
		took := time.Since(sent)
		byServer := 0
		fmt.Fscanf(body, `"id":"%d"`, &byServer)
		io.Copy(io.Discard, body)
		return took - time.Duration(byServer)
	}

	var ours, bare []time.Duration
	measure := func(s *stream.Stream) {
		byServer, _ := strconv.Atoi(s.ID)
		ours = append(ours, s.Timing.FirstToken()-time.Duration(byServer))
	}
	for b.Loop() {
		run := newRun(b, repeat.Options{Repeat: streams, Concurrency: streams}, []string{address}, question)
		err := run.Send(b.Context(), stream.Observer{Stream: measure})
		if err != nil {
			b.Fatal(err)
		}

		times := make([]time.Duration, streams)
		var clients sync.WaitGroup
		for i := range times {
			clients.Go(func() { times[i] = withSocket() })
		}
		clients.Wait()
		bare = append(bare, times...)
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(median(ours), "ms-over-server")
	b.ReportMetric(median(ours)-median(bare), "ms-added")
}

// BenchmarkRepeats measures what one short exchange costs, with its capture and its checks.
func BenchmarkRepeats(b *testing.B) {
	url, _ := serve(b, func(int, http.ResponseWriter) string { return streamtest.Chat("c", "Nine", " apples") })
	run := newRun(b, repeat.Options{Repeat: b.N, Concurrency: 16}, []string{url}, question)
	b.ReportAllocs()
	b.ResetTimer()
	err := run.Send(b.Context())
	if err != nil {
		b.Fatal(err)
	}
}
