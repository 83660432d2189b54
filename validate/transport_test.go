package validate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

func ExampleChecker_Transport() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply, _ := samples.Read("broken-tool-index")
		w.Write(reply)
	}))
	defer server.Close()

	checker, err := validate.New(validate.Options{Select: []string{"tool-*"}})
	if err != nil {
		log.Fatal(err)
	}
	reports := make(chan stream.Findings)
	client := http.Client{Transport: checker.Transport(nil, func(_ *stream.Stream, found stream.Findings) {
		reports <- found
	})}

	response, err := client.Post(server.URL+"/v1/chat/completions", "application/json", strings.NewReader(chatRequest))
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
	for _, f := range <-reports {
		fmt.Println(f.Severity, f.Rule)
	}
	// Output: error tool-index-reused
}

const (
	chatRequest = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}]}`
	chatPath    = "/v1/chat/completions"
	testKey     = "secret-key-0123456789"
)

// A fakeServer answers with what it writes, and with no network, so that time can be faked.
type fakeServer func(ctx context.Context, body io.Writer) error

func (serve fakeServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, err := io.Copy(io.Discard, request.Body); err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(serve(request.Context(), writer)) }()
	header := http.Header{"Cache-Control": {"no-cache"}}
	if request.URL.Path == chatPath {
		header.Set("Content-Type", "text/event-stream")
	}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: reader}, nil
}

// sends returns a server that writes each piece after a wait, and then ends the body with the error, if any.
func sends(wait time.Duration, ending error, pieces ...string) fakeServer {
	return func(_ context.Context, body io.Writer) error {
		for _, piece := range pieces {
			time.Sleep(wait)
			if _, err := io.WriteString(body, piece); err != nil {
				return err
			}
		}
		return ending
	}
}

type report struct {
	stream *stream.Stream
	found  stream.Findings
}

// exchange sends a request through a Transport, has read take the body, and returns what was reported.
func exchange(t *testing.T, path string, server fakeServer, read func(io.Reader)) []report {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var reports []report
	transport := checker.Transport(server, func(s *stream.Stream, found stream.Findings) {
		reports = append(reports, report{s, found})
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	body := chatRequest
	if path != chatPath {
		body = `{"model":"m","input":"Hi"}`
	}
	address := "http://127.0.0.1" + path + "?key=" + testKey
	request := httptest.NewRequestWithContext(ctx, "POST", address, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+testKey)
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	read(response.Body)
	response.Body.Close()
	time.Sleep(time.Hour) // for the server to give up
	synctest.Wait()
	return reports
}

func readAll(body io.Reader) { io.Copy(io.Discard, body) }

func TestTransportFindings(t *testing.T) {
	role := streamtest.Role("c")
	text := streamtest.Text("c", "Hi")
	stop := streamtest.Stop("c")
	silent := func(ctx context.Context, body io.Writer) error {
		io.WriteString(body, role+text)
		<-ctx.Done()
		return ctx.Err()
	}
	readOnce := func(body io.Reader) { body.Read(make([]byte, 4096)) }
	readWithPause := func(body io.Reader) {
		readOnce(body)
		time.Sleep(20 * time.Second)
		readAll(body)
	}
	const tick = time.Millisecond
	for _, test := range []struct {
		name   string
		server fakeServer
		read   func(io.Reader)
		want   string
	}{
		{"healthy", sends(tick, nil, role, text, stop), readAll, ""},
		{"the server hangs up", sends(tick, io.ErrUnexpectedEOF, role, text), readAll, "stream-cut"},
		{"the server goes silent", silent, readAll, "stream-cut timing-stall"},
		{"the caller leaves", sends(tick, nil, role+text, stop), readOnce, "stream-abandoned"},
		{"the caller closes at the terminator", sends(tick, nil, role+text+stop), readOnce, ""},
		{"the caller pauses", sends(tick, nil, role+text+text, stop), readWithPause, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				reports := exchange(t, chatPath, test.server, test.read)
				if len(reports) != 1 || strings.Join(raised(reports[0].found), " ") != test.want {
					t.Errorf("got %v, want %q", reports, test.want)
				}
			})
		})
	}
}

func TestTransportTimesWithoutDelayOrChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pieces := []string{streamtest.Role("c"), streamtest.Text("c", "Hi"), streamtest.Stop("c")}
		start := time.Now()
		reports := exchange(t, chatPath, sends(time.Second, nil, pieces...), func(body io.Reader) {
			for i, want := range pieces {
				got := make([]byte, len(want))
				_, err := io.ReadFull(body, got)
				if err != nil || string(got) != want || time.Since(start) != time.Duration(i+1)*time.Second {
					t.Errorf("piece %d came after %s as %q: %v", i, time.Since(start), got, err)
				}
			}
		})
		if got := reports[0].stream.Timing.FirstToken(); got != 2*time.Second {
			t.Errorf("the first token is timed at %s", got)
		}
	})
}

func TestTransportKeepsNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		echo := streamtest.Role("c") + streamtest.Text("c", testKey) +
			`data: {"error":{"message":"bad ` + testKey + `"}}` + "\n\n"
		got := exchange(t, chatPath, sends(0, nil, echo), readAll)[0]
		findings, err := json.Marshal(got.found)
		if err != nil {
			t.Fatal(err)
		}
		s := got.stream
		all := fmt.Sprintf("%s %s %#v %v %s", findings, s.Source, *s.Exchange, s.Error, s.Choices[0].Content.Bytes())
		if strings.Contains(all, testKey) || !strings.Contains(all, "bad REDACTED") {
			t.Errorf("got %s", all)
		}
	})
}

func TestTransportReportsAReplyWithNoStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := exchange(t, "/v1/responses", sends(0, nil, "<html>Sign in</html>"), readAll)
		if len(got) != 1 || graded(got[0].found) != "error stream-missing" {
			t.Errorf("got %v", got)
		}
	})
}

func TestTransportPassesOverOtherResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := exchange(t, "/v1/embeddings", sends(0, nil, `{"data":[]}`), readAll); len(got) > 0 {
			t.Errorf("got %v", got)
		}
	})
}
