package route

import (
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

const (
	onWire = stream.HasFraming | stream.HasStart | stream.HasEnd | stream.HasTerminator
	inLog  = stream.HasTerminator
	done   = "[DONE]"
)

func chunk(id, choice string) string { return `{"id":"` + id + `","choices":[{` + choice + `}]}` }

func role(id string) string { return chunk(id, `"index":0,"delta":{"role":"assistant"}`) }
func text(id string) string { return chunk(id, `"index":0,"delta":{"content":"a"}`) }
func both(id string) string { return chunk(id, `"index":0,"delta":{"role":"assistant","content":"a"}`) }
func stop(id string) string { return chunk(id, `"index":0,"delta":{},"finish_reason":"stop"`) }

func usage(id string) string { return `{"id":"` + id + `","choices":[],"usage":{"total_tokens":1}}` }

func response(event, id string) string {
	return `{"type":"response.` + event + `","response":{"id":"` + id + `"}}`
}

func run(event string) string { return `{"type":"RUN_` + event + `","threadId":"t","runId":"r"}` }

func eventOf(data string) *frame.Frame {
	return &frame.Frame{Event: stream.Event{
		Position: stream.Position{Line: 1, Column: 1},
		Data:     []byte(data),
		JSON:     payload.JSON(data).Value(),
	}}
}

func feed(c *Connection, payloads ...string) {
	for _, data := range payloads {
		c.Add(eventOf(data))
	}
}

func TestEachRouting(t *testing.T) {
	type events = []string
	whole := chunk("b", `"index":0,"message":{"role":"assistant","content":"a"},"finish_reason":"stop"`)
	secondChoice := chunk("b", `"index":1,"delta":{"role":"assistant"}`)
	tests := []struct {
		want   routing
		before events
		next   string
		after  events // nil if nothing more has come yet
		log    bool
		scope  Scope
	}{
		{want: nothingOpen, next: role("a")},
		{want: nonStreaming, before: events{role("a")}, next: whole, log: true},
		{want: nextStream, before: events{role("a"), stop("a"), done}, next: role("a")},
		{want: nextStream, before: events{role("a"), stop("a")}, next: text("b")},
		{want: nextStream, before: events{role("a"), text("a")}, next: role("b")},
		{want: nextStream, before: events{role(""), text("")}, next: role("")},
		{want: nextStream, before: events{role("a")}, next: role("b"), after: events{role("c")}},
		{want: nextRun, before: events{run("STARTED"), run("FINISHED")}, next: run("STARTED"), scope: Exact},
		{want: concurrentStream, before: events{role("a")}, next: text("b"), after: events{text("a")}},

		{want: afterPreamble, before: events{`{"type":"ping"}`}, next: role("a")},
		{want: sameResponse, before: events{role("a"), stop("a"), done}, next: role("b"), scope: Exact},
		{want: sameResponse, before: events{role("a"), text("a")}, next: role("b"), scope: UntilEnd},
		{want: sameID, before: events{role("a"), stop("a")}, next: usage("a")},
		{want: noID, before: events{role("a")}, next: text("")},
		{want: noID, before: events{both("")}, next: role("")},
		{want: idForEachChoice, before: events{role("a"), text("a")}, next: secondChoice},
		{want: idOnEveryChunk, before: events{role("a")}, next: text("b"), after: events{text("c")}},
		{want: idAndRoleOnEveryChunk, before: events{both("a")}, next: both("b"), after: events{both("c")}},
		{want: openingUnderOwnID, before: events{role("a")}, next: both("b"), after: events{text("b")}},
		{want: usageUnderOwnID, before: events{role("a"), stop("a")}, next: usage("b")},
		{want: idRewritten, before: events{response("created", "a")}, next: response("completed", "b")},

		{want: undecided, before: events{role("a")}, next: text("b")},
	}
	for _, test := range tests {
		t.Run(string(test.want), func(t *testing.T) {
			evidence := onWire
			if test.log {
				evidence = inLog
			}
			c := new(Router).Connect(new(stream.Exchange), evidence, test.scope)
			feed(c, test.before...)

			next := eventOf(test.next)
			d := dialect.Of(next.JSON)
			var ahead []queued
			for _, data := range test.after {
				f := eventOf(data)
				ahead = append(ahead, queued{f, string(d.ID(f.JSON))})
			}
			c.lookAhead.decisive = test.after != nil

			a := c.arrivalOf(d, next)
			e, got := c.streamOf(&a, ahead)
			if got != test.want {
				t.Errorf("got %q", got)
			}
			if continues := !got.beginsStream() && got != undecided; continues != (e != nil) {
				t.Errorf("%q comes with the stream %v", got, e)
			}
		})
	}
}

func TestWhoseTerminatorItIs(t *testing.T) {
	for name, test := range map[string]struct {
		before []string
		want   string
	}{
		"the stream before it":             {[]string{role("a"), stop("a"), usage("a"), role("b"), stop("b")}, "b"},
		"one that has stopped":             {[]string{role("a"), stop("a"), role("b")}, "a"},
		"of two that overlap, usage shows": {[]string{role("a"), role("b"), stop("a"), usage("a"), stop("b")}, "a"},
	} {
		c := new(Router).Connect(new(stream.Exchange), inLog, Many)
		feed(c, test.before...)
		if got := c.terminatedBy(eventOf(done)).id; got != test.want {
			t.Errorf("%s: it ends %s", name, got)
		}
	}
}

func TestAStreamThatHasLongBeenSilentGetsNoTerminator(t *testing.T) {
	for wait, want := range map[time.Duration]string{maxTrailingWait: "a", maxTrailingWait + 1: "b"} {
		c := new(Router).Connect(new(stream.Exchange), inLog, Many)
		for _, data := range []string{role("a"), stop("a"), role("b")} {
			f := eventOf(data)
			f.At = time.Second
			c.Add(f)
		}
		terminator := eventOf(done)
		terminator.At = time.Second + wait
		if got := c.terminatedBy(terminator).id; got != want {
			t.Errorf("after %v, it ends %s", wait, got)
		}
	}
}

func TestTheNextPayloadConfirmsATentativeDialect(t *testing.T) {
	first := eventOf(role("a"))
	tentative := *dialect.Of(first.JSON)
	tentative.Tentative = func(payload.Value) bool { return true }
	c := new(Router).Connect(new(stream.Exchange), onWire, Many)

	if _, isKnown := c.confirm(&tentative, first, nil); isKnown {
		t.Error("it is known before the next payload has come")
	}
	for next, isKept := range map[string]bool{`{"type":"token"}`: false, `{"error":"no"}`: true, done: true} {
		d, isKnown := c.confirm(&tentative, first, []queued{{Frame: eventOf(next)}, {Frame: eventOf(done)}})
		if !isKnown || (d != nil) != isKept {
			t.Errorf("before %s, known is %t and kept is %t", next, isKnown, d != nil)
		}
	}
}

func TestSilentStreamsExpire(t *testing.T) {
	var reported []string
	r := &Router{Observer: stream.Observer{Stream: func(s *stream.Stream) {
		reported = append(reported, s.ID+" "+string(s.Exchange.Ending))
	}}}
	log := r.Connect(new(stream.Exchange), inLog, Many)
	body := r.Connect(new(stream.Exchange), onWire, Many)
	feed(log, role("silent"), text("silent"), role("busy"))
	feed(body, role("slow"))
	for second := range 4 {
		if len(reported) > 0 {
			t.Fatalf("%q after %d s", reported, second)
		}
		feed(log, text("busy"))
		r.Expire(time.Duration(second)*time.Second, 3*time.Second)
	}
	log.Close()
	if got := strings.Join(reported, ", "); got != "silent timeout, busy " {
		t.Errorf("got %q", got)
	}
}

func TestALookAheadEndsWhenItsRequestFallsSilent(t *testing.T) {
	var reported []*stream.Stream
	r := &Router{Observer: stream.Observer{Stream: func(s *stream.Stream) { reported = append(reported, s) }}}
	changesID := r.Connect(new(stream.Exchange), inLog, Many)
	feed(changesID, role("a"), text("b"), text("b"), stop("b"), done)
	other := r.Connect(new(stream.Exchange), inLog, Many)
	for range 2 * lingerEvents {
		feed(other, text("c"))
	}
	if len(reported) != 1 || !reported[0].Complete || reported[0].Choices[0].Content.String() != "aa" {
		t.Errorf("got %v before the log's end, want the whole of the first stream", reported)
	}
}

func TestAStreamIsGivenUpOnlyPastTheLimitOfOpenStreams(t *testing.T) {
	givenUp := 0
	r := &Router{Observer: stream.Observer{Stream: func(*stream.Stream) { givenUp++ }}}
	for open := 1; open <= limit.OpenStreams+1; open++ {
		feed(r.Connect(new(stream.Exchange), inLog, Many), role("a"))
		if want := max(0, open-limit.OpenStreams); givenUp != want {
			t.Fatalf("%d of %d streams were given up", givenUp, open)
		}
	}
}
