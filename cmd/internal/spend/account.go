// Package spend sends requests that cost money, for the commands that send many.
//
// An [Account] holds a budget against a server that ignores token limits or reports no usage, waits out rate
// limits for a bounded time, and stops at a refused key. It is safe for concurrent requests.
package spend

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// A Cost is a number of requests and of output tokens. In a budget, 0 stands for no limit.
type Cost struct{ Requests, Tokens int }

// Plus returns the sum of two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{Requests: c.Requests + other.Requests, Tokens: c.Tokens + other.Tokens}
}

// String says what was spent. The tokens are an upper bound, as a server need not report them.
func (c Cost) String() string {
	return "sent " + term.Count(c.Requests, "request") + ", for at most " + term.Count(c.Tokens, "output token")
}

// Announce says, before anything is sent, how many requests are planned and what the budget allows.
func Announce(planned int, budget Cost) string {
	return words.Join("; ", term.Count(planned, "request")+" planned", budget.AsLimit())
}

// AsLimit says what a budget allows, or returns "" if it has no limit.
func (c Cost) AsLimit() string {
	var limits []string
	if c.Requests > 0 {
		limits = append(limits, term.Count(c.Requests, "request"))
	}
	if c.Tokens > 0 {
		limits = append(limits, term.Count(c.Tokens, "output token"))
	}
	if limits == nil {
		return ""
	}
	return "at most " + words.List(limits...)
}

// These errors say that the budget does not cover a request, or the rest of its response.
var (
	ErrRequests = errors.New("the budget of requests is used up; raise --max-requests")
	ErrTokens   = errors.New("the budget of output tokens is used up; raise --max-tokens")
)

// An Account is what may be spent at one server. Set its fields before the first request, and do not copy it.
type Account struct {
	Budget Cost
	// OnlyRateLimits says that only a 429 is waited out. Any other refusal is returned, even with Retry-After.
	OnlyRateLimits bool
	// OnWait, if set, is told of each wait that the server asks for. Several goroutines may call it at once.
	OnWait func(wait time.Duration, status int)

	mutex      sync.Mutex
	spent      Cost // with what the requests in flight have reserved
	inFlight   int
	settled    chan struct{} // closed when the next request in flight ends; nil if nobody waits for that
	maxOverrun int           // the tokens of the longest response that went past its limit

	accepted bool      // the server has accepted some request
	resumeAt time.Time // no request is sent before it
	givenUp  int       // requests in a row that were given up for a rate limit
	stopped  error
}

// Spent returns the requests that were sent, and no fewer output tokens than came.
func (a *Account) Spent() Cost {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.spent
}

// Stopped returns the reason why the account sends nothing more, such as a refused key, or nil.
func (a *Account) Stopped() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.stopped
}

// Stop makes every request that has not been sent yet fail for a reason. The first reason stands.
func (a *Account) Stop(reason error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.stopped == nil {
		a.stopped = reason
	}
}

// A reservation is the part of the budget that one request in flight holds.
type reservation struct {
	number int // of the request in its account, from 1
	limit  int // the request's own, or 0
	tokens int
}

// reserve takes a request and its token limit from the budget. It waits for the end of a rate limit, and for
// requests in flight to give back what they do not use.
func (a *Account) reserve(ctx context.Context, limit int) (*reservation, error) {
	for ctx.Err() == nil {
		r, retry, err := a.tryReserve(limit)
		if r != nil || err != nil {
			return r, err
		}
		select {
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// tryReserve returns a reservation, an error, or a channel that is closed when it is time to try again.
func (a *Account) tryReserve(limit int) (r *reservation, retry chan struct{}, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// A server that has gone past one limit may do so again, and a non-streaming response cannot be cut short.
	tokens := max(limit, a.maxOverrun, 1)
	fits := a.Budget.Tokens == 0 || a.spent.Tokens+tokens <= a.Budget.Tokens
	switch {
	case a.stopped != nil:
		return nil, nil, a.stopped
	case a.Budget.Requests > 0 && a.spent.Requests >= a.Budget.Requests:
		return nil, nil, ErrRequests
	case !fits && a.inFlight == 0:
		return nil, nil, ErrTokens
	case !fits:
		if a.settled == nil {
			a.settled = make(chan struct{})
		}
		return nil, a.settled, nil
	case time.Now().Before(a.resumeAt):
		resumed := make(chan struct{})
		time.AfterFunc(time.Until(a.resumeAt), func() { close(resumed) })
		return nil, resumed, nil
	}
	a.inFlight++
	a.spent = a.spent.Plus(Cost{Requests: 1, Tokens: tokens})
	return &reservation{number: a.spent.Requests, limit: limit, tokens: tokens}, nil, nil
}

// extend raises a reservation for output that has come, and reports whether the budget covers it.
func (a *Account) extend(r *reservation, tokens int) bool {
	if tokens <= r.tokens {
		return true
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.spent.Tokens += tokens - r.tokens
	r.tokens = tokens
	return a.Budget.Tokens == 0 || a.spent.Tokens <= a.Budget.Tokens
}

// settle replaces a reservation with the tokens that its response used.
func (a *Account) settle(r *reservation, tokens int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.spent.Tokens += tokens - r.tokens
	if tokens > r.limit {
		a.maxOverrun = max(a.maxOverrun, tokens)
	}
	a.inFlight--
	if a.settled != nil {
		close(a.settled)
		a.settled = nil
	}
}
