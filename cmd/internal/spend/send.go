package spend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/internal/provider"
)

const (
	maxWaits   = 3           // for a rate limit, in one request
	maxWait    = time.Minute // a longer delay is not waited for
	firstWait  = 2 * time.Second
	maxGivenUp = 2 // requests in a row that are given up before the account stops
)

// A RefusedError says that the server turned a request away for its key or for a rate limit, whatever it held.
type RefusedError struct {
	error
	Response *Response
}

// Send sends a request within the budget, and again after each delay that the server asks for, up to a bound.
// Other requests of the account wait out the delay too.
//
// The error is [ErrRequests], [ErrTokens], [ErrRunaway], a [*LostError], a [*RefusedError], the context's error, or
// the reason for which the account has stopped. After an error, [Account.Stopped] says whether to go on.
func (a *Account) Send(ctx context.Context, call Call) (*Response, error) {
	for waits := 0; ; waits++ {
		response, err := a.SendOnce(ctx, call)
		if err != nil {
			return nil, err
		}
		response.Retries = waits
		if a.refusesKey(response) {
			err = &RefusedError{keyRefused(response), response}
			a.Stop(err)
			return nil, err
		}
		wait, isAsked := a.delayOf(response, waits)
		switch {
		case !isAsked:
			a.recordAnswer(response)
			return response, nil
		case wait > maxWait:
			wait = wait.Round(time.Second)
			reason := fmt.Errorf("the server asks for a wait of %s, with %s", wait, response.Failure())
			err = &RefusedError{reason, response}
			a.Stop(err)
			return nil, err
		case waits == maxWaits:
			err = &RefusedError{errors.New("the server keeps answering with " + response.Failure()), response}
			a.giveUp(err)
			return nil, err
		}
		a.pause(wait, response.Exchange.Status)
	}
}

// refusesKey reports whether the account is turned away. Once a request has been accepted, a 403 is more likely
// a filter's answer to one prompt.
func (a *Account) refusesKey(r *Response) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch r.Exchange.Status {
	case http.StatusUnauthorized, http.StatusPaymentRequired:
		return true
	case http.StatusForbidden:
		return !a.accepted
	default:
		return r.Refused() && provider.RefusesKey(r.Failure())
	}
}

func keyRefused(r *Response) error {
	return errors.New(words.Join(". ", "the server answered with "+r.Failure(), provider.KeyHint(r.Stream)))
}

// delayOf returns how long to wait, if a response asks for that. A delay that did not help before is stretched,
// since some servers ask for one second whatever their limit is.
func (a *Account) delayOf(r *Response, waits int) (wait time.Duration, isAsked bool) {
	isRateLimit := r.Exchange.Status == http.StatusTooManyRequests
	if !r.Refused() || (a.OnlyRateLimits && !isRateLimit) {
		return 0, false
	}
	backoff := firstWait << waits
	asked, isGiven := provider.DelayInHeader(r.Exchange.Header)
	if !isGiven && isRateLimit {
		asked, isGiven = provider.DelayInBody(r.Body)
	}
	switch {
	case !isGiven:
		return backoff, isRateLimit
	case waits == 0:
		return asked, true
	default:
		return max(asked, backoff), true
	}
}

func (a *Account) recordAnswer(r *Response) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.givenUp = 0
	a.accepted = a.accepted || !r.Refused()
}

// giveUp stops the account if the server has never accepted a request, or has turned several away in a row.
func (a *Account) giveUp(reason error) {
	a.mutex.Lock()
	a.givenUp++
	isHopeless := !a.accepted || a.givenUp >= maxGivenUp
	a.mutex.Unlock()
	if isHopeless {
		a.Stop(reason)
	}
}

func (a *Account) pause(wait time.Duration, status int) {
	a.mutex.Lock()
	if wait > time.Until(a.resumeAt) {
		a.resumeAt = time.Now().Add(wait)
	}
	a.mutex.Unlock()
	if a.OnWait != nil {
		a.OnWait(wait, status)
	}
}
