package spend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Call is a request, and how to send it and read its response.
type Call struct {
	Request    *live.Request
	Settings   live.Settings
	TokenLimit int   // the request's own, times its choices; 0 if it has none
	MaxBody    int64 // the size of body at which to hang up; 0 for none
	// Options say how to read the response. Its exchange and clock are filled in.
	Options inspect.Options

	// Capture, if set, names the file that keeps the exchange, by the request's number in its account.
	Capture func(number int) string
	// Observe, if set, is called before each attempt, and returns what is to be told of that response.
	Observe func() stream.Observer
}

// MakeFolder makes an empty folder for captures, unless its path is "".
func MakeFolder(path string) error {
	if path == "" {
		return nil
	}
	err := os.MkdirAll(path, 0o700)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and a capture never overwrites a file; choose another --dir", path)
	}
	return err
}

// A Response was read to its end, or to the user's time limit. It is a stream, a non-streaming reply or a refusal.
// If the body holds none of these, [assemble.IsMissing] is true of its stream.
type Response struct {
	*stream.Stream
	Body    []byte // the start of it, decoded
	Capture string // the file that holds the exchange, if it was kept
	Retries int    // attempts before this one that the server asked to wait
}

// Failure gives the status and the server's own words.
func (r *Response) Failure() string {
	words := "no message"
	if r.Error != nil {
		words = excerpt.Shorten(r.Error.String(), 300)
	}
	if r.Exchange.Status < http.StatusBadRequest {
		return words
	}
	return "status " + strconv.Itoa(r.Exchange.Status) + ": " + words
}

// A LostError says that a request got no response, not even a status.
type LostError struct {
	error
	Exchange *stream.Exchange
	TimedOut bool   // the user's time limit ended it
	Capture  string // the file that holds the exchange, if it was kept
}

// ErrRunaway says that a response grew past [Call.MaxBody].
var ErrRunaway = errors.New("the response went on far past its token limit, and was stopped")

const (
	// keptBody is enough for any error, and for a short answer.
	keptBody = 256 << 10
	// maxBacklog is more than can have arrived, and still be unread, at the time of hanging up.
	maxBacklog = 16 << 20
)

// SendOnce is like [Account.Send], but returns whatever the server answers, and does not send the request again.
func (a *Account) SendOnce(ctx context.Context, call Call) (*Response, error) {
	reserved, err := a.reserve(ctx, call.TokenLimit)
	if err != nil {
		return nil, err
	}
	x := &exchange{Call: call, account: a, reserved: reserved}
	if call.Capture != nil {
		x.response.Capture = call.Capture(reserved.number)
	}
	requestCtx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	x.hangUp = hangUp

	err = x.run(requestCtx)
	a.settle(reserved, x.tokens())
	isWhole := err == nil && x.response.Complete
	switch {
	case requestCtx.Err() != nil && !isWhole:
		return nil, context.Cause(requestCtx)
	case err != nil:
		return nil, err
	default:
		return &x.response, nil
	}
}

// An exchange is one attempt at a call.
type exchange struct {
	Call
	account  *Account
	reserved *reservation
	// hangUp ends the request. What has already arrived is still read, so that it is counted.
	hangUp context.CancelCauseFunc

	response Response
	meter    meter
	bodySize int64
}

func (x *exchange) run(ctx context.Context) error {
	var recorded *stream.Exchange
	settings := x.Settings
	settings.OnHead = func(head *stream.Exchange) { recorded = head }
	body, err := live.Send(ctx, x.Request, settings, x.response.Capture)
	if err != nil && recorded == nil { // it was never sent, and the next would fare no better
		x.account.Stop(err)
		return err
	}
	if err != nil {
		timedOut := recorded.Ending == stream.TimedOut
		return &LostError{error: err, Exchange: recorded, TimedOut: timedOut, Capture: x.response.Capture}
	}
	err = x.read(body)
	return errors.Join(err, body.Close())
}

func (x *exchange) read(body *live.Response) error {
	options := x.Options
	options.Exchange = body.Exchange
	options.Clock = body.Arrival
	reader := io.TeeReader(body, x)
	if x.MaxBody > 0 {
		reader = io.LimitReader(reader, x.MaxBody+maxBacklog)
	}
	err := inspect.Read(reader, options, x.observer())

	empty, isEmpty := errors.AsType[*inspect.NoStreamError](err)
	switch {
	case x.response.Stream != nil:
	case isEmpty:
		x.response.Stream = &stream.Stream{Source: options.Source, Number: 1, Exchange: body.Exchange}
		assemble.MarkMissing(x.response.Stream, 1, empty.Hint)
	default:
		return fmt.Errorf("the response cannot be read: %w", err)
	}
	return nil
}

// Write is given the body as it is read.
func (x *exchange) Write(data []byte) (int, error) {
	room := keptBody - len(x.response.Body)
	x.response.Body = append(x.response.Body, data[:min(len(data), room)]...)
	x.bodySize += int64(len(data))
	if x.isRunaway() {
		x.hangUp(ErrRunaway)
	}
	return len(data), nil
}

func (x *exchange) isRunaway() bool { return x.MaxBody > 0 && x.bodySize > x.MaxBody }

// observer charges the account for output past the token limit as it comes, and keeps the first stream.
func (x *exchange) observer() stream.Observer {
	var callers stream.Observer
	if x.Observe != nil {
		callers = x.Observe()
	}
	return stream.Observer{
		Event: func(s *stream.Stream, e *stream.Event) {
			x.meter.add(e)
			if x.meter.exceeds(x.TokenLimit) {
				x.chargeOverrun()
			}
			if callers.Event != nil {
				callers.Event(s, e)
			}
		},
		Stream: func(s *stream.Stream) {
			if x.response.Stream == nil {
				x.response.Stream = s
			}
			if callers.Stream != nil {
				callers.Stream(s)
			}
		},
	}
}

// chargeOverrun counts each byte as a token until the usage says better, and hangs up when the budget is gone.
func (x *exchange) chargeOverrun() {
	isCovered := x.account.extend(x.reserved, x.meter.bytes)
	if !isCovered {
		x.hangUp(ErrTokens)
	}
}

// tokens returns an upper bound for the output that came.
func (x *exchange) tokens() int {
	switch {
	case x.isRunaway() && x.meter.bytes == 0: // such as a non-streaming reply, which says nothing until it is whole
		return int(x.bodySize)
	case x.response.Stream == nil: // the server may have done the work
		return x.TokenLimit
	default:
		return x.meter.tokens(x.response.Stream, x.TokenLimit)
	}
}
