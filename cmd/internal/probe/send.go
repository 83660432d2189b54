package probe

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
)

const (
	mostWaits   = 3           // for a rate limit, in one request
	longestWait = time.Minute // a longer Retry-After is not waited for
	firstWait   = 2 * time.Second

	mostRateLimits = 2 // requests in a row that are given up before the target is

	// A model that reasons gets the first of these added to its limits, and then the second.
	someExtraTokens = 1024
	mostExtraTokens = 3072
)

// send gets the server's considered answer to a step: it waits out rate limits, drops refused
// options, and raises a limit that reasoning has used up. The reply may be a refusal.
// If none can be had, send says why in the trial's outcome, and returns nil.
func (t *trial) send(st step) *Reply {
	t.guard.Lock()
	tried := t.concessions
	t.guard.Unlock()
	var notes []string

	for {
		reply := t.sendPatiently(tried.apply(st))
		if reply == nil {
			return nil
		}
		if reply.isRejected() && !st.expectsError {
			available := tried.available(reply.sent, t.column.dialect.Requests)
			mayGuess := t.scenario.isControl() && !st.whole && isBadRequest(reply.Exchange.Status)
			concession, found := chooseConcession(available, reply.failure(), mayGuess)
			if found {
				concession.make(&tried)
				notes = append(notes, concession.note)
				continue
			}
		}
		if reply.Refused() {
			return reply // the concessions did not help, so they are not kept
		}
		if !st.exactLimit && reply.reasonedToTheLimit() && tried.extraTokens < mostExtraTokens {
			tried.extraTokens = min(someExtraTokens+2*tried.extraTokens, mostExtraTokens)
			note := fmt.Sprintf("raised the token limits by %d, as reasoning used them up", tried.extraTokens)
			notes = append(notes, note)
			continue
		}
		t.keep(tried, notes)
		return reply
	}
}

// keep makes concessions that have worked hold for the rest of the session.
func (t *trial) keep(tried concessions, notes []string) {
	if len(notes) == 0 {
		return
	}
	t.guard.Lock()
	t.concessions = tried
	t.guard.Unlock()
	for _, note := range notes {
		t.note(note)
	}
}

// reasonedToTheLimit reports whether the limit cut a reply in which the model reasoned, openly or not.
func (r *Reply) reasonedToTheLimit() bool {
	return r.hitLimit() && (r.showsReasoning() || r.reasoningTokens() > 0 || !r.hasAnswer())
}

func isBadRequest(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
}

// sendPatiently repeats a request while the trouble may pass, and stops the session if it will not.
func (t *trial) sendPatiently(st step) *Reply {
	waits := 0
	mayRetry := !st.once
	var failed *Reply
	for !t.isStopped() {
		reply, err := t.exchange(st)
		_, isLost := errors.AsType[lostError](err)
		switch {
		case t.ctx.Err() != nil:
			continue // which stops
		case isLost && st.once:
			t.lost = err
			return nil
		case isLost && mayRetry && !t.scenario.isControl():
			mayRetry = false
		case isLost:
			t.halt(stop{outcome: Untested, reason: err.Error(), endsTarget: true})
		case errors.Is(err, errors.ErrUnsupported):
			t.conclude(Unsupported, "%s", withoutUnsupported(err))
			return nil
		case err != nil:
			t.conclude(Untested, "%s", err)
			return nil
		case t.refusesKey(reply):
			t.halt(stop{outcome: Untested, reason: "the server answered with " + reply.failure(), endsTarget: true})
		case asksToWait(reply):
			waits++
			if !t.waitToRetry(reply, waits) {
				return nil
			}
		case mayRetry && !st.expectsError && reply.failedByChance():
			mayRetry = false
			failed = reply
		default:
			if failed != nil && !reply.failedByChance() {
				t.note("repeated a request of " + t.scenario.Name + ", which at first failed with " + failed.trouble())
			}
			t.countRateLimit(false)
			return reply
		}
	}
	return nil
}

// isStopped reports whether no more may be sent, and if so says why in the trial's outcome.
func (t *trial) isStopped() bool {
	if t.ctx.Err() != nil {
		t.halt(stop{outcome: Untested, reason: "interrupted"})
	}
	t.guard.Lock()
	reason := t.stop
	t.guard.Unlock()
	if reason != nil {
		t.conclude(reason.outcome, "%s", reason.reason)
	}
	return reason != nil
}

// refusesKey reports whether the account is turned away. Once the control has passed,
// a 403 is more likely a filter's answer to one prompt.
func (t *trial) refusesKey(reply *Reply) bool {
	status := reply.Exchange.Status
	isForbidden := status == http.StatusForbidden && t.scenario.isControl()
	return isForbidden || status == http.StatusUnauthorized || status == http.StatusPaymentRequired
}

func asksToWait(reply *Reply) bool {
	hasRetryAfter := reply.Refused() && reply.Exchange.Header["retry-after"] != ""
	return hasRetryAfter || reply.Exchange.Status == http.StatusTooManyRequests
}

// waitToRetry waits as long as the server asks, and reports whether to try again.
func (t *trial) waitToRetry(reply *Reply, waits int) bool {
	wait := retryAfter(reply.Exchange.Header["retry-after"], waits)
	if waits > mostWaits || wait > longestWait {
		reason := "the server keeps answering with " + reply.failure()
		if wait > longestWait {
			reason = fmt.Sprintf("the server asks for a wait of %s, with %s", wait.Round(time.Second), reply.failure())
		}
		inARow := t.countRateLimit(true)
		if inARow >= mostRateLimits || wait > longestWait || t.scenario.isControl() {
			t.halt(stop{outcome: Untested, reason: reason, endsTarget: true})
		}
		t.conclude(Untested, "%s", reason)
		return false
	}

	t.setActivity(fmt.Sprintf("waiting %s after status %d", wait.Round(time.Second), reply.Exchange.Status))
	defer t.setActivity(t.scenario.Name)
	select {
	case <-time.After(wait):
	case <-t.ctx.Done():
	}
	return true
}

// countRateLimit returns how many requests in a row have been given up for a rate limit.
func (t *trial) countRateLimit(givenUp bool) int {
	t.guard.Lock()
	defer t.guard.Unlock()
	t.rateLimits++
	if !givenUp {
		t.rateLimits = 0
	}
	return t.rateLimits
}

// retryAfter reads the header, which is seconds or a date. Without one, the wait doubles each time.
func retryAfter(header string, waits int) time.Duration {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(header, 64)
	if err == nil && seconds >= 0 {
		return time.Duration(min(seconds, day) * float64(time.Second))
	}
	date, err := http.ParseTime(header)
	if err == nil {
		return max(0, time.Until(date))
	}
	return firstWait << (waits - 1)
}

// failedByChance reports whether a reply failed in a way that a healthy server does now and then.
func (r *Reply) failedByChance() bool {
	status := r.Exchange.Status
	isServerError := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	wasCutOff := !r.Complete && r.Exchange.Ending == stream.ServerHangUp
	return isServerError || wasCutOff || (r.Error != nil && !r.Refused())
}

// trouble says what a reply failed with.
func (r *Reply) trouble() string {
	if r.Error == nil {
		return "a lost connection"
	}
	return r.failure()
}

// withoutUnsupported returns what a dialect says that it cannot do, without Go's words before it.
func withoutUnsupported(err error) string {
	return strings.TrimPrefix(err.Error(), errors.ErrUnsupported.Error()+": ")
}
