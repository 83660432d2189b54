package probe

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

const (
	// A model that reasons gets the first of these added to its limits, and then the second.
	someExtraTokens = 1024
	maxExtraTokens  = 3072

	// A body is given up once it is far longer than its token limit explains, so that one runaway
	// does not take the whole budget.
	bodyAllowance = 128 << 10
	bodyPerToken  = 1 << 10

	maxTimeouts = 3 // in a row, before the dialect is given up
)

// send gets the server's final answer to a step: it drops refused options, and raises a limit that reasoning
// has used up. The reply may be a refusal. If none can be had, send says why in the trial's outcome, and returns nil.
func (t *trial) send(st step) *Reply {
	t.mutex.Lock()
	tried := t.adjustments
	t.mutex.Unlock()
	var notes []string
	var refused *Reply
	var last *fallback

	for {
		reply := t.sendWithRetry(tried.apply(st))
		switch {
		case reply == nil:
			return nil
		case reply.isRejected() && last != nil && reply.refuses(last, refused):
			return refused
		case reply.isRejected() && !st.expectsError:
			refused = reply
			last = t.chooseFallback(reply)
			if last == nil {
				return reply
			}
			tried.fallbacks = append(slices.Clip(tried.fallbacks), last)
			notes = append(notes, t.noteOf(last))
		case reply.Refused():
			return reply // the fallbacks did not help, so they are not kept
		case !st.exactLimit && reply.reasonedToTheLimit() && tried.extraTokens < maxExtraTokens:
			tried.extraTokens = min(someExtraTokens+2*tried.extraTokens, maxExtraTokens)
			note := fmt.Sprintf("raised the token limits by %d, as reasoning used them up", tried.extraTokens)
			notes = append(notes, note)
		default:
			t.keep(tried, notes)
			return reply
		}
	}
}

// refuses reports whether a reply objects to the very fallback that an earlier refusal asked for.
// The earlier one then says more, as it is about the request that was meant.
func (r *Reply) refuses(f *fallback, earlier *Reply) bool {
	return f.option.IsNamedIn(earlier.Failure()) && f.option.IsNamedIn(r.Failure())
}

func (t *trial) noteOf(f *fallback) string {
	if f.isForOneSchema && t.takesStrictTools() {
		return f.note + " in the scenario " + t.scenario.Name + " alone"
	}
	return f.note
}

// keep makes adjustments that have worked hold for the rest of the session.
func (t *trial) keep(tried adjustments, notes []string) {
	if len(notes) == 0 {
		return
	}
	t.mutex.Lock()
	t.adjustments = tried
	t.mutex.Unlock()
	for _, note := range notes {
		t.note(note)
	}
}

// sendWithRetry repeats a request once if it fails as a healthy server does now and then, and stops the session
// if the trouble will not pass.
func (t *trial) sendWithRetry(st step) *Reply {
	mayRetry := !st.once
	var failed *Reply
	for !t.isStopped() {
		reply, err := t.exchange(st)
		lost, isLost := errors.AsType[*spend.LostError](err)
		switch {
		case t.ctx.Err() != nil: // the loop's condition says so in the outcome
		case t.account.Stopped() != nil:
			t.halt(stop{outcome: Untested, reason: t.account.Stopped().Error(), endsTarget: true})
		case isLost && lost.TimedOut:
			t.timeOut(err.Error())
			return nil
		case isLost && st.once:
			t.wasLost = true
			return nil
		case isLost && mayRetry && !t.scenario.isControl():
			mayRetry = false
		case isLost:
			t.halt(stop{outcome: Untested, reason: err.Error(), endsTarget: true})
		case errors.Is(err, errors.ErrUnsupported):
			t.conclude(Unsupported, "%s", strings.TrimPrefix(err.Error(), errors.ErrUnsupported.Error()+": "))
			return nil
		case err != nil:
			t.conclude(Untested, "%s", err)
			return nil
		case reply.Exchange.Ending == stream.TimedOut && !reply.Complete:
			t.timeOut("the response was not over: " + reply.Exchange.EndingDetail)
			return nil
		case mayRetry && !st.expectsError && reply.failedByChance():
			mayRetry = false
			failed = reply
		default:
			if failed != nil && !reply.failedByChance() {
				t.note("repeated a request of " + t.scenario.Name + ", which at first failed with " + failed.trouble())
			}
			t.timeouts.Store(0)
			return reply
		}
	}
	return nil
}

// timeOut concludes that the user's own time limit ended a request, which says nothing about the server.
func (t *trial) timeOut(reason string) {
	t.conclude(Untested, "%s", reason)
	isFirstRequest := t.account.Spent().Requests == 1
	if t.timeouts.Add(1) >= maxTimeouts || isFirstRequest {
		t.halt(stop{outcome: Untested, reason: reason, endsTarget: true})
	}
}

// exchange sends one request, and reads its response.
func (t *trial) exchange(st step) (*Reply, error) {
	request, err := t.column.request(st)
	if err != nil {
		return nil, err
	}
	// A dialect may have no strict tools, and may raise the limit to make room for reasoning.
	written := step{Request: *t.column.dialect.Requests.Read(payload.JSON(request.Body).Value())}
	if !written.hasStrictTools() {
		st = st.withoutStrict()
	}
	tokens := max(st.TokenLimit, written.TokenLimit) * max(1, st.Choices)
	reply := &Reply{request: request, sent: st}
	call := spend.Call{
		Request:    request,
		Settings:   t.Settings,
		TokenLimit: tokens,
		MaxBody:    bodyAllowance + int64(tokens)*bodyPerToken,
		Options: inspect.Options{
			Source:   string(t.column.Dialect) + "/" + t.scenario.Name,
			KeepWire: true,
			Provider: t.column.Target.Provider,
		},
		Capture: t.capturePath,
		Observe: reply.record,
	}
	call.Settings.Transport = st.transport
	if st.transport == nil {
		// Each request has its own connection, so that a fault in keep-alive shows in one scenario only.
		transport := t.NewTransport()
		defer transport.CloseIdleConnections()
		call.Settings.Transport = transport
	}

	send := t.account.Send
	if st.ignoresRefusal {
		send = t.account.SendOnce
	}
	reply.Response, err = send(t.ctx, call)
	if err != nil {
		return nil, err
	}
	reply.findings = t.checker.Check(reply.Stream)
	return reply, nil
}

// record returns an observer that keeps what the reports need of a response's first stream.
func (r *Reply) record() stream.Observer {
	var events describe.Recorder
	r.track = nil
	r.events = nil
	tracker := diff.Record(func(track *diff.Track) {
		if r.track == nil {
			r.track = track
			r.events = events.Take(track.Stream)
		}
	})
	return stream.Observer{
		Event: func(s *stream.Stream, e *stream.Event) {
			tracker.Event(s, e)
			events.Event(s, e)
		},
		Stream: tracker.Stream,
	}
}

// capturePath names the capture of a session's request by its number and scenario, or returns "".
func (t *trial) capturePath(number int) string {
	if t.Dir == "" {
		return ""
	}
	return filepath.Join(t.folderOf(t.column), fmt.Sprintf("%02d-%s.jsonl", number, t.scenario.Name))
}
