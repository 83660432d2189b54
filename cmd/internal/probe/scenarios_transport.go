package probe

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

const (
	paceTokens = 200
	// leastPaceBytes is enough output for its arrival to say something.
	leastPaceBytes = 200
	// leastHold is the shortest wait that can be told from the time to read a prompt.
	leastHold = 50 * time.Millisecond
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
	st.TokenLimit += t.concessions.extraTokens
	reply := t.stream(st)
	if reply == nil {
		return
	}
	if reply.outputSize() < leastPaceBytes {
		// vLLM, SGLang and llama.cpp can be told to go on where the model would stop.
		st.Settings = *new(payload.Members).Set("ignore_eos", payload.JSON("true"))
		longer := t.send(st)
		if longer != nil && longer.Error == nil && t.examine(st, longer) != nil {
			reply = longer
		}
	}
	if reply.outputSize() < leastPaceBytes {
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
	case first.chunks > 1 && first.wait < leastHold:
		t.conclude(Untested, "the server is too fast to time: %s", first)
	default:
		t.flag(Fault, reply, outputHeld.At(reply.start(), first.String()))
	}
}

// An arrival says when the output of a reply came.
type arrival struct {
	chunks int
	wait   time.Duration // from the request to the first
	spread time.Duration // from the first to the last
}

func arrivalOf(reply *Reply) arrival {
	var a arrival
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
	isTooFast := a.spread < time.Duration(max(a.chunks, paceTokens))*fastestToken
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
	case t.lost != nil || watcher.connections.Load() > connections:
		message := "the response promised to keep its connection open, and the next request found it closed"
		t.flag(Ignored, reply, keepAliveBroken.At(reply.finish(), message))
	case next != nil:
		t.conclude(Pass, "two streams came on one connection")
	}
}

// checkOldHTTP looks only at a server that is reached directly and without TLS, as one behind a reverse proxy is.
func checkOldHTTP(t *trial, st step) {
	if t.control == nil || t.control.Request.URL.Scheme != "http" {
		return
	}
	transport := t.NewTransport()
	if transport.Proxy != nil {
		proxy, err := transport.Proxy(&http.Request{URL: t.control.Request.URL})
		if proxy != nil || err != nil {
			return
		}
	}
	old := &oldHTTPTransport{dial: transport.DialContext}
	st.transport = old
	// A server need not speak HTTP/1.0 at all, so no failure of this request counts.
	reply, err := t.exchange(t.concessions.apply(st))
	if err == nil && old.wasChunked {
		message := "the request was HTTP/1.0, and the response has Transfer-Encoding: chunked"
		t.flag("", reply, chunkedForOldHTTP.At(reply.start(), message))
	}
}

// nonces are words that no model would write unless its prompt held them.
func nonces() []string {
	return []string{"amber-1741", "cedar-2052", "lotus-3863", "pearl-9909"}
}

func nonceCall(nonce string) pinnedCall {
	return noteCall(`{"text": "` + nonce + `"}`)
}

func crowdScenario(call *Scenario) *Scenario {
	var steps []step
	for _, nonce := range nonces() {
		steps = append(steps, askForCalls(nonceCall(nonce)))
	}
	return &Scenario{
		Name:     "crowd",
		Sends:    "Four requests at once, each for a word of its own.",
		Requires: "Each stream has its own word and its own id, and nothing of another's.",
		needs:    call,
		steps:    fixed(steps...),
		run:      runCrowd,
		// A wrong call matters here only if it is right when the request is alone.
		weights: map[ruleID]Outcome{
			argumentsMisfit:  expected,
			argumentsInvalid: expected,
			toolUndeclared:   expected,
			toolChoiceUnmet:  expected,
			answerEmpty:      expected,
		},
	}
}

func runCrowd(t *trial, steps []step) {
	for i, nonce := range nonces() {
		steps[i] = steps[i].forcedBy(t.forcing)
		if t.call == nil {
			steps[i] = ask("Repeat this word exactly, and write nothing else: " + nonce)
		}
	}
	replies := streamAtOnce(t, steps)
	if replies == nil || flagForeignNonce(t, replies) {
		return
	}
	hasOtherID := func(reply *Reply) bool { return reply.ID != replies[0].ID }
	if replies[0].ID != "" && !slices.ContainsFunc(replies, hasOtherID) {
		message := "four replies all have the id " + excerpt.Quote(replies[0].ID)
		t.flag(Fault, replies[0], idShared.At(replies[0].start(), message))
	}

	spoilt := firstWithoutNonce(replies)
	if spoilt < 0 {
		t.conclude(Pass, "each of four streams has its own word, and no other")
		return
	}
	alone := t.stream(steps[spoilt])
	if alone == nil {
		return
	}
	if !holdsNonce(alone, nonces()[spoilt]) {
		t.conclude(Untested, "the model does not repeat its word even alone, so mixing would not show")
		return
	}
	again := streamAtOnce(t, steps)
	switch {
	case again == nil || flagForeignNonce(t, again):
	case firstWithoutNonce(again) < 0:
		t.conclude(Pass, "each of four streams has its own word, at the second try")
	default:
		message := fmt.Sprintf("alone, the request gives %q; beside three others it gives %s",
			nonces()[spoilt], excerpt.Quote(outputOf(replies[spoilt])))
		t.flag(Fault, replies[spoilt], streamsMixed.At(replies[spoilt].start(), message))
	}
}

// streamAtOnce sends steps side by side. It returns nil unless every one has output to look at.
func streamAtOnce(t *trial, steps []step) []*Reply {
	replies := make([]*Reply, len(steps))
	var senders sync.WaitGroup
	for i, st := range steps {
		senders.Go(func() { replies[i] = t.send(st) })
	}
	senders.Wait()
	for i, st := range steps {
		replies[i] = t.examine(st, replies[i])
	}
	if slices.Contains(replies, nil) {
		return nil
	}
	return replies
}

// flagForeignNonce reports whether a reply holds another's word, which no model could have guessed.
func flagForeignNonce(t *trial, replies []*Reply) bool {
	for i, reply := range replies {
		for j, nonce := range nonces() {
			word, _, _ := strings.Cut(nonce, "-")
			if i != j && strings.Contains(outputOf(reply), word+"-") {
				message := fmt.Sprintf("the stream for %q has %q, the word of another request", nonces()[i], nonce)
				t.flag(Fault, reply, streamsMixed.At(reply.start(), message))
				return true
			}
		}
	}
	return false
}

// firstWithoutNonce returns the index of the first reply that lacks its own word, or -1.
func firstWithoutNonce(replies []*Reply) int {
	for i, nonce := range nonces() {
		if !holdsNonce(replies[i], nonce) {
			return i
		}
	}
	return -1
}

func holdsNonce(reply *Reply, nonce string) bool {
	if len(reply.sent.Tools) > 0 {
		return nonceCall(nonce).isIn(reply)
	}
	return strings.Contains(reply.text(), nonce)
}

// outputOf joins the arguments, the text and the reasoning of a reply.
func outputOf(reply *Reply) string {
	var output strings.Builder
	for _, call := range reply.calls() {
		output.WriteString(call.Arguments.String() + " ")
	}
	return strings.TrimSpace(output.String() + reply.text() + " " + reply.choice().Reasoning.String())
}
