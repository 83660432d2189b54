package turns

import (
	"cmp"
	"net/http"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
)

// An exchange is a final stream, with its place in a conversation and its findings.
type exchange struct {
	stream.Turn
	Stream *stream.Stream
}

// A turn is what is kept of an exchange.
type turn struct {
	number      int
	follows     *turn  // may be nil
	guessed     string // why the link is a guess, or ""
	repeats     int
	orphaned    string // what shows that an earlier turn is missing, or ""
	source      string
	line        int // of the request
	model       string
	isReadable  bool // the request is understood
	tone        view.Tone
	isComplete  bool
	isTransient bool // the server failed in a way that clients retry
	isStopped   bool // the client hung up on the reply
	isWarmUp    bool // the request asks for no output
	findings    stream.Findings

	usage       *stream.Usage
	bill        usage.Bill
	cacheMissed float64 // tokens that the cache could have served, and did not

	started              time.Time
	duration, firstToken time.Duration // or stream.Unknown
	isStreamed           bool

	prompt
	replyParts []*part  // as the next request would hold them
	calls      []string // the tool of each call in the reply

	// These come from the other turns, and may change as more are read.
	isAside    bool          // it is a request beside the conversation, such as for a title
	startsAnew bool          // only a header ties it to the turns before, though it has their tools
	retries    *turn         // the failed turn whose request it sends again
	retriedBy  *turn         // the turn that then got a complete reply
	waited     time.Duration // since the end of the turn before, or stream.Unknown
	after      *turn         // that turn

	news, changes, reply view.Text
	firstChange          string
	details              []view.Block
	chunks               map[stream.Position]*view.Chunk
	object               *turnJSON
}

func (c *Conversation) add(e exchange, events *describe.Recording) {
	s := e.Stream
	t := &turn{
		number:      e.Number,
		repeats:     e.Repeats,
		orphaned:    orphaned(e),
		source:      s.Source,
		line:        conversation.RequestLine(s),
		model:       s.Model,
		isReadable:  e.Request != nil,
		tone:        describe.StatusTone(s),
		isComplete:  s.Complete,
		isTransient: isTransient(s),
		isStopped:   isStopped(s),
		findings:    e.Findings,
		usage:       s.Usage,
		started:     s.Exchange.Started,
		isStreamed:  !s.NonStreaming,
	}
	t.duration, t.firstToken = timesOf(s)
	if e.Follows > 0 {
		t.follows = c.turns[e.Follows-1]
	}
	if e.Guessed {
		t.guessed = e.Link
	}
	requestedModel := ""
	if e.Request != nil {
		requestedModel = e.Request.Model
		t.model = cmp.Or(requestedModel, s.Model)
		t.isWarmUp = e.Request.WarmsUp
		t.prompt = c.readRequest(e, t.follows)
	}
	c.readReply(e, t)
	t.bill = usage.BillOf(s, requestedModel, c.options.Prices)
	if t.follows != nil && !e.Guessed && t.follows.model == t.model {
		if cacheable, missed := conversation.CacheMiss(t.follows.usage, s); missed {
			t.cacheMissed = cacheable - t.bill.Tokens.Cached.Value
		}
	}
	c.turns = append(c.turns, t)

	if events != nil {
		t.chunks = events.Chunks(s, e.Findings)
	}
	switch {
	case !c.options.shows(t):
	case c.options.JSON:
		t.object = c.options.turnObject(e)
	default:
		t.news = added(e)
		if t.follows == nil || !t.follows.isWarmUp { // A warm-up has settings of its own.
			t.changes = c.options.changes(e)
		}
		if !t.changes.IsEmpty() {
			t.firstChange = e.Changes[0]
		}
		t.reply = reply(e)
		t.details = c.options.details(e)
	}
}

// isTransient reports whether a reply is a 408, a 429 or a 5xx, or an error that the server sent after a 200.
func isTransient(s *stream.Stream) bool {
	if s.Refused() {
		status := refusalStatus(s)
		return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
	}
	return s.Status == stream.StatusFailed && s.Error != nil
}

// refusalStatus returns the HTTP status of a refusal, or 0. Over a WebSocket, it is in the error's event.
func refusalStatus(s *stream.Stream) int {
	switch {
	case s.Exchange.Status >= http.StatusMultipleChoices:
		return s.Exchange.Status
	case s.Error != nil:
		return s.Error.Status
	default:
		return 0
	}
}

func isStopped(s *stream.Stream) bool {
	return s.Status == stream.StatusIncomplete && s.Exchange.Ending == stream.ClientHangUp
}

func timesOf(s *stream.Stream) (duration, firstToken time.Duration) {
	x := s.Exchange
	switch {
	case s.Timing != nil && s.Timing.FromRequest && s.Timing.Total > 0:
		return s.Timing.Total, s.Timing.FirstToken()
	case x.Sent > 0 && x.EndedAt > x.Sent:
		return x.EndedAt - x.Sent, stream.Unknown
	default:
		return stream.Unknown, stream.Unknown
	}
}

// ended returns when the reply ended, or zero if that is unknown.
func (t *turn) ended() time.Time {
	if t.started.IsZero() || t.duration < 0 {
		return time.Time{}
	}
	return t.started.Add(t.duration)
}
