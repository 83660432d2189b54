package probe

import (
	"fmt"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/internal/provider"
)

const (
	paceTokens = 200
	// minPaceBytes is enough output for its arrival to say something.
	minPaceBytes = 200
	// minHold is how much later than a short answer a long one must begin, to have been held back.
	minHold = 50 * time.Millisecond
)

func paceScenario(control *Scenario) *Scenario {
	st := ask("Count from one to two hundred in English words, with a comma after each.")
	return &Scenario{
		Name:     "pace",
		Sends:    "A long answer of 200 tokens.",
		Requires: "Output arrives as it is made: it is not held back, and it does not stall.",
		needs:    control,
		steps:    fixed(st.withExactLimit(paceTokens)),
		run:      runPace,
		weights: map[ruleID]Outcome{
			timingStall: Fault,
			// A model that is not allowed to stop writes nonsense.
			textLoops:      expected,
			leakedMarkup:   expected,
			leakedThinking: expected,
			limitSuspected: expected,
		},
	}
}

func runPace(t *trial, steps []step) {
	st := steps[0]
	st.TokenLimit += t.adjustments.extraTokens
	reply := t.stream(st)
	if reply == nil {
		return
	}
	if reply.outputSize() < minPaceBytes {
		if reply.reasonedToTheLimit() {
			st.TokenLimit += someExtraTokens
		} else {
			st = st.with(provider.SettingNoStop)
		}
		longer := t.send(st)
		if longer != nil && longer.Error == nil && t.examine(st, longer) != nil {
			reply = longer
		}
	}
	if reply.outputSize() < minPaceBytes {
		t.conclude(Untested, "the model wrote only %d bytes, which is too little to time", reply.outputSize())
		return
	}

	first := arrivalOf(reply)
	if !first.isBurst() {
		t.conclude(Pass, "%s", first)
		return
	}
	// A busy machine or network can bunch up one reply.
	again := t.stream(st)
	switch {
	case again == nil:
	case !arrivalOf(again).isBurst():
		t.conclude(Pass, "%s", arrivalOf(again))
	case first.chunks > 1 && min(first.wait, arrivalOf(again).wait)-t.quickestWait < minHold:
		t.conclude(Untested, "the server is too fast to time: %s", first)
	default:
		t.conclude(Untested, "the output is held back: %s", first) // which stands if that is by design
		t.flag(Fault, reply, outputHeld.At(reply.start(), first.String()))
	}
}

// recordWait keeps the shortest wait for output, which is what the server and the network take in any case.
func (s *session) recordWait(reply *Reply) {
	wait := arrivalOf(reply).wait
	if wait > 0 && (s.quickestWait == 0 || wait < s.quickestWait) {
		s.quickestWait = wait
	}
}

// An arrival says when the output of a reply came.
type arrival struct {
	chunks int
	tokens int           // estimated from the size, since usage may count hidden reasoning
	wait   time.Duration // from the request to the first
	spread time.Duration // from the first to the last
}

func arrivalOf(reply *Reply) arrival {
	const bytesInToken = 4
	a := arrival{tokens: reply.outputSize() / bytesInToken}
	if reply.Timing == nil {
		return a
	}
	for _, tick := range reply.Timing.Ticks {
		if !tick.Kind.IsOutput() {
			continue
		}
		if a.chunks == 0 {
			a.wait = tick.At
		}
		a.chunks++
		a.spread = tick.At - a.wait
	}
	return a
}

// isBurst reports whether the output came far faster than a model writes, after a far longer wait.
func (a arrival) isBurst() bool {
	const fastestToken = 200 * time.Microsecond
	isTooFast := a.spread < time.Duration(max(a.chunks, a.tokens))*fastestToken
	return a.chunks <= 1 || (isTooFast && a.wait >= 4*a.spread)
}

func (a arrival) String() string {
	if a.chunks <= 1 {
		return fmt.Sprintf("all the output came in one chunk, after %s", a.wait.Round(time.Millisecond))
	}
	return fmt.Sprintf("the first output came after %s, and all %d chunks within %s more",
		a.wait.Round(time.Millisecond), a.chunks, a.spread.Round(time.Millisecond))
}

func reuseScenario(control *Scenario) *Scenario {
	st := askForGreeting()
	return &Scenario{
		Name:     "reuse",
		Sends:    "Two streams on one connection, and one over HTTP/1.0.",
		Requires: "A connection that is promised to stay open does.",
		needs:    control,
		steps:    fixed(st, st, st),
		run: func(t *trial, steps []step) {
			checkKeepAlive(t, steps[0], steps[1])
			checkOldHTTP(t, steps[2])
		},
	}
}

func checkKeepAlive(t *trial, first, second step) {
	watcher := &connectionWatcher{Transport: t.NewTransport()}
	defer watcher.CloseIdleConnections()
	first.transport = watcher
	second.transport = watcher
	second.once = true

	reply := t.stream(first)
	if reply == nil {
		return
	}
	if watcher.saidClose {
		t.conclude(Unsupported, "the server closes the connection after a stream, and says so")
		return
	}
	connections := watcher.connections.Load()
	next := t.stream(second)
	switch {
	case t.wasLost || (next != nil && watcher.connections.Load() > connections):
		message := "the response promised to keep its connection open, and the next request found it closed"
		t.flag(Ignored, reply, keepAliveBroken.At(reply.finish(), message))
	case next != nil:
		t.conclude(Pass, "two streams came on one connection")
	}
}

// checkOldHTTP looks only at a server that is reached directly and without TLS, as one behind a reverse proxy is.
func checkOldHTTP(t *trial, st step) {
	if t.control == nil || t.control.request.URL.Scheme != "http" {
		return
	}
	transport := t.NewTransport()
	if transport.Proxy != nil {
		proxy, err := transport.Proxy(&http.Request{URL: t.control.request.URL})
		if proxy != nil || err != nil {
			return
		}
	}
	old := &oldHTTPTransport{dial: transport.DialContext}
	st.transport = old
	// A server need not speak HTTP/1.0 at all, so no failure of this request counts.
	st.ignoresRefusal = true
	reply, err := t.exchange(t.adjustments.apply(st))
	if err == nil && old.wasChunked {
		message := "the request was HTTP/1.0, and the response has Transfer-Encoding: chunked"
		t.flag("", reply, chunkedForOldHTTP.At(reply.start(), message))
	}
}
