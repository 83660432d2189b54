package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// A body is given up once it is far longer than its token limit explains, because a server that
// ignores the limit could go on, and charge, without end.
const (
	bodyAllowance = 128 << 10
	bytesPerToken = 1 << 10
)

// A lostError says that no response came.
type lostError struct{ error }

var errRunaway = errors.New("the reply went on far past its token limit, and was stopped")

// exchange sends one request, once, and reads its response.
func (t *trial) exchange(st step) (*Reply, error) {
	request, err := t.column.Target.request(t.column.dialect, st.Request, !st.whole)
	if err != nil {
		return nil, err
	}
	// A dialect may have no strict tools, and may raise the limit to make room for reasoning.
	written := step{Request: *t.column.dialect.Requests.Read(payload.JSON(request.Body).Value())}
	if !written.hasStrictTools() {
		st.Tools = withoutStrict(st.Tools)
	}
	tokens := max(st.TokenLimit, written.TokenLimit) * max(1, st.Choices)
	number, ok := t.reserve(tokens)
	if !ok {
		return nil, errors.New("the budget is used up; raise --max-requests or --max-tokens")
	}

	settings := t.Settings
	settings.Transport = st.transport
	if st.transport == nil {
		// Each request has its own connection, so that a fault in keep-alive shows in one scenario only.
		transport := t.NewTransport()
		defer transport.CloseIdleConnections()
		settings.Transport = transport
	}
	reply := &Reply{Request: request, Capture: t.capturePath(number), sent: st}
	response, err := live.Send(t.ctx, request, settings, reply.Capture)
	if err != nil {
		return nil, lostError{err}
	}
	err = t.read(reply, response, bodyAllowance+int64(tokens)*bytesPerToken)
	if err != nil {
		return nil, err
	}
	reply.findings = t.checker.Check(reply.Stream)
	t.settle(tokens, reply)
	return reply, nil
}

// read fills a reply from at most so many bytes of a response.
func (t *trial) read(reply *Reply, response *live.Response, mostBytes int64) error {
	var body bytes.Buffer
	limited := &io.LimitedReader{R: io.TeeReader(response, &body), N: mostBytes}
	options := inspect.Options{
		Source:   string(t.column.Dialect) + "/" + t.scenario.Name,
		KeepWire: true,
		Provider: t.column.Target.Provider,
		Exchange: response.Exchange,
		Clock:    response.Arrival,
	}
	var events describe.Recorder
	var tracks []*diff.Track
	tracker := diff.Record(func(track *diff.Track) { tracks = append(tracks, track) })
	readErr := inspect.Read(limited, options, stream.Observer{
		Event: func(s *stream.Stream, e *stream.Event) {
			tracker.Event(s, e)
			events.Event(s, e)
		},
		Stream: tracker.Stream,
	})
	closeErr := response.Close()
	reply.Body = body.Bytes()

	empty, isEmpty := errors.AsType[*inspect.NoStreamError](readErr)
	switch {
	case closeErr != nil:
		return closeErr
	case limited.N == 0:
		return errRunaway
	case len(tracks) > 0:
		reply.Track = tracks[0]
	case isEmpty:
		missing := &stream.Stream{Source: options.Source, Number: 1, Exchange: response.Exchange}
		assemble.MarkMissing(missing, 1, empty.Hint)
		reply.Track = &diff.Track{Stream: missing}
	default:
		return fmt.Errorf("the response cannot be read: %w", readErr)
	}
	reply.Events = events.Take(reply.Stream)
	return nil
}

// capturePath names the capture of a session's request by its number and scenario, or returns "".
func (t *trial) capturePath(number int) string {
	if t.column.folder == "" {
		return ""
	}
	return filepath.Join(t.column.folder, fmt.Sprintf("%02d-%s.jsonl", number, t.scenario.Name))
}

// makeFolders gives each column an empty folder for its captures, if they are to be kept.
func (p *prober) makeFolders() error {
	if p.Dir == "" {
		return nil
	}
	for i, target := range p.Targets {
		for _, column := range p.report.ColumnsOf(target) {
			column.folder = filepath.Join(p.Dir, string(column.Dialect))
			if len(p.Targets) > 1 {
				column.folder = filepath.Join(p.Dir, Letter(i), string(column.Dialect))
			}
			err := os.MkdirAll(column.folder, 0o700)
			if err != nil {
				return err
			}
			entries, err := os.ReadDir(column.folder)
			if err != nil {
				return err
			}
			if len(entries) > 0 {
				return fmt.Errorf("%s is not empty, and a capture never overwrites a file; "+
					"choose another --dir", column.folder)
			}
		}
	}
	return nil
}

// Letter names a target by its place on the command line, counted from 0.
func Letter(index int) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	if index < len(letters) {
		return letters[index : index+1]
	}
	return strconv.Itoa(index + 1)
}
