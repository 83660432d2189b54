package spend_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/internal/streamtest"
)

// A server answers in memory, so that tests run on the clock of testing/synctest. It writes a word a millisecond.
type server struct {
	words        int
	reported     int  // the output tokens in its usage; 0 for no usage
	nonStreaming bool // it writes nothing until it has all the words
	// refuse may return a refusal for the request with a number.
	refuse func(number int64) *http.Response

	requests, tokens atomic.Int64
}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	number := s.requests.Add(1)
	if s.refuse != nil {
		refusal := s.refuse(number)
		if refusal != nil {
			return refusal, nil
		}
	}
	usage := ""
	if s.reported > 0 {
		usage = fmt.Sprintf(`,"usage":{"prompt_tokens":1,"completion_tokens":%d}`, s.reported)
	}
	if s.nonStreaming {
		s.tokens.Add(int64(s.words))
		const reply = `{"id":"c","object":"chat.completion","choices":[{"index":0,` +
			`"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]%s}`
		return response(http.StatusOK, fmt.Sprintf(reply, strings.Repeat(" word", s.words), usage)), nil
	}

	reader, writer := io.Pipe()
	context.AfterFunc(request.Context(), func() { writer.CloseWithError(context.Canceled) })
	go func() {
		defer writer.Close()
		io.WriteString(writer, streamtest.Role("c"))
		for range s.words {
			time.Sleep(time.Millisecond)
			_, err := io.WriteString(writer, streamtest.Text("c", " word"))
			if err != nil {
				return
			}
			s.tokens.Add(1)
		}
		const end = `data: {"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]%s}`
		fmt.Fprintf(writer, end+"\n\ndata: [DONE]\n\n", usage)
	}()
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: reader}, nil
}

func response(status int, body string, header ...string) *http.Response {
	r := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	r.Header.Set("Content-Type", "application/json")
	if len(header) == 2 {
		r.Header.Set(header[0], header[1])
	}
	return r
}

func refusal(status int, message string, header ...string) *http.Response {
	return response(status, fmt.Sprintf(`{"error":{"message":%q}}`, message), header...)
}

func callTo(t *testing.T, s *server, limit int) spend.Call {
	request, err := live.Template{Body: []byte("{}")}.ToURL("http://a.test/v1/chat/completions")
	if err != nil {
		t.Fatal(err)
	}
	return spend.Call{Request: request, Settings: live.Settings{Transport: s}, TokenLimit: limit}
}

// sendUntilAnError sends from several goroutines, and returns the errors that they ended with.
func sendUntilAnError(t *testing.T, account *spend.Account, call spend.Call, senders int) error {
	errs := make([]error, senders)
	var group sync.WaitGroup
	for i := range senders {
		group.Go(func() {
			for errs[i] == nil {
				_, errs[i] = account.Send(t.Context(), call)
			}
		})
	}
	group.Wait()
	time.Sleep(time.Second) // for the server to notice
	return errors.Join(errs...)
}

func TestTheBudgetHoldsAndTheFigureIsNeverUnderWhatCame(t *testing.T) {
	const budget = 1000
	for _, test := range []struct {
		name           string
		server         *server
		limit, senders int
	}{
		{"a right server", &server{words: 20, reported: 20}, 50, 8},
		{"no usage", &server{words: 20}, 50, 8},
		{"no limit in the request", &server{words: 20, reported: 20}, 0, 8},
		{"the limit is ignored", &server{words: 300, reported: 300}, 50, 1},
		{"the limit is ignored, with no usage", &server{words: 120}, 50, 8},
		{"the usage repeats the limit", &server{words: 120, reported: 50}, 50, 1},
		{"a stream without end", &server{words: 1e9}, 50, 8},
		{"non-streaming, past the limit", &server{words: 300, reported: 300, nonStreaming: true}, 50, 1},
		{"non-streaming, with no usage", &server{words: 60, nonStreaming: true}, 50, 1},
		{"non-streaming, with a false usage", &server{words: 60, reported: 1, nonStreaming: true}, 50, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			account := &spend.Account{Budget: spend.Cost{Tokens: budget}}
			err := sendUntilAnError(t, account, callTo(t, test.server, test.limit), test.senders)
			came := int(test.server.tokens.Load())
			spent := account.Spent()
			isCounted := spent.Tokens >= came && spent.Requests == int(test.server.requests.Load())
			if !errors.Is(err, spend.ErrTokens) || came == 0 || came > budget || !isCounted {
				t.Errorf("%s: %d tokens came, the account %s, and the error is %v", test.name, came, spent, err)
			}
		})
	}
}

func TestARequestWaitsForWhatOthersDoNotUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{words: 5, reported: 5}
		account := &spend.Account{Budget: spend.Cost{Requests: 10, Tokens: 150}}
		err := sendUntilAnError(t, account, callTo(t, s, 100), 4)
		if errors.Is(err, spend.ErrTokens) || account.Spent() != (spend.Cost{Requests: 10, Tokens: 50}) {
			t.Errorf("the account %s, and the error is %v", account.Spent(), err)
		}
	})
}

func TestABodyPastItsSizeIsGivenUpAndCounted(t *testing.T) {
	for _, s := range []*server{{words: 1e9}, {words: 1000, nonStreaming: true}} {
		synctest.Test(t, func(t *testing.T) {
			account := new(spend.Account)
			call := callTo(t, s, 3)
			call.MaxBody = 2000
			_, err := account.Send(t.Context(), call)
			time.Sleep(time.Second)
			if (!s.nonStreaming && !errors.Is(err, spend.ErrRunaway)) || account.Spent().Tokens < int(s.tokens.Load()) {
				t.Errorf("%d tokens came, the account %s, and the error is %v", s.tokens.Load(), account.Spent(), err)
			}
		})
	}
}

func TestARefusedKeyStopsEveryRequest(t *testing.T) {
	for status, words := range map[int]string{401: "expired", 402: "no credit", 403: "no", 400: "API key not valid."} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{refuse: func(int64) *http.Response { return refusal(status, words) }}
			account := new(spend.Account)
			sendUntilAnError(t, account, callTo(t, s, 10), 4)
			err := account.Stopped()
			if s.requests.Load() > 4 || !strings.Contains(err.Error(), words) || account.Spent().Tokens > 0 {
				t.Errorf("after status %d, the account %s, and stopped with %v", status, account.Spent(), err)
			}
		})
	}
}

func TestA403AfterAnAnswerIsAboutOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{words: 1, refuse: func(number int64) *http.Response {
			if number == 2 {
				return refusal(http.StatusForbidden, "flagged")
			}
			return nil
		}}
		err := sendUntilAnError(t, &spend.Account{Budget: spend.Cost{Requests: 3}}, callTo(t, s, 10), 1)
		if !errors.Is(err, spend.ErrRequests) {
			t.Error(err)
		}
	})
}

func TestARateLimitIsWaitedOutForABoundedTime(t *testing.T) {
	for _, test := range []struct {
		words    string
		header   []string
		refusals int64
		waited   time.Duration
		givesUp  bool
	}{
		{"slow down", []string{"Retry-After", "7"}, 2, 14 * time.Second, false},
		{"slow down", []string{"Retry-After", "Sat, 01 Jan 2000 00:00:09 GMT"}, 1, 9 * time.Second, false},
		{"Please try again in 30s.", []string{"Retry-After-Ms", "1500"}, 1, 1500 * time.Millisecond, false},
		{"Please try again in 30s.", nil, 1, 30 * time.Second, false},
		{"please try again after 1 seconds", nil, 3, (1 + 4 + 8) * time.Second, false},
		{"slow down", nil, 100, (2 + 4 + 8) * time.Second, true},
		{"slow down", []string{"Retry-After", "3600"}, 100, 0, true},
		{"Please try again in 7m12.5s.", nil, 100, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{nonStreaming: true, refuse: func(number int64) *http.Response {
				if number > test.refusals {
					return nil
				}
				return refusal(http.StatusTooManyRequests, test.words, test.header...)
			}}
			account := new(spend.Account)
			start := time.Now()
			_, err := account.Send(t.Context(), callTo(t, s, 10))
			waited := time.Since(start)
			if waited != test.waited || (err != nil) != test.givesUp || account.Stopped() != err {
				t.Errorf("with %q and %q it waited %s, and the error is %v", test.words, test.header, waited, err)
			}
		})
	}
}

func TestAnotherRefusalWithADelayIsWaitedOutUnlessThatIsTurnedOff(t *testing.T) {
	for onlyRateLimits, wantSent := range map[bool]int64{false: 4, true: 1} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{refuse: func(int64) *http.Response { return refusal(503, "busy", "Retry-After", "1") }}
			account := &spend.Account{OnlyRateLimits: onlyRateLimits}
			_, err := account.Send(t.Context(), callTo(t, s, 10))
			if s.requests.Load() != wantSent || (err == nil) != onlyRateLimits {
				t.Errorf("%d requests were sent, and the error is %v", s.requests.Load(), err)
			}
		})
	}
}

func TestTwoRequestsInARowThatAreGivenUpStopTheAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{nonStreaming: true, refuse: func(number int64) *http.Response {
			if number == 1 || number == 6 {
				return nil
			}
			return refusal(http.StatusTooManyRequests, "slow down")
		}}
		account := new(spend.Account)
		for i, wantStopped := range []bool{false, false, false, false, true} {
			account.Send(t.Context(), callTo(t, s, 10))
			if (account.Stopped() != nil) != wantStopped {
				t.Fatalf("after request %d, the account has stopped with %v", i+1, account.Stopped())
			}
		}
	})
}

func TestAnEarlyCountOfAStreamThatWasCutIsNotBelieved(t *testing.T) {
	const body = `data: {"id":"c","choices":[{"index":0,"delta":{"role":"assistant"}}],` +
		`"usage":{"prompt_tokens":1,"completion_tokens":1}}` + "\n\n"
	s := &server{refuse: func(int64) *http.Response {
		return response(http.StatusOK, body, "Content-Type", "text/event-stream")
	}}
	account := new(spend.Account)
	_, err := account.Send(t.Context(), callTo(t, s, 50))
	if err != nil || account.Spent().Tokens != 50 {
		t.Errorf("the account %s, and the error is %v", account.Spent(), err)
	}
}

func TestOtherRequestsWaitOutARateLimitUntilAnInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{refuse: func(int64) *http.Response { return refusal(429, "slow down", "Retry-After", "50") }}
		account := new(spend.Account)
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err := account.Send(ctx, callTo(t, s, 10))
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || s.requests.Load() != 1 {
				t.Errorf("%d requests were sent, and the error is %v", s.requests.Load(), err)
			}
		}
	})
}
