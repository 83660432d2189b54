package replay

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/coding"
)

// Load adds the responses of an input. A capture is taken as it is.
func (l *Library) Load(ctx context.Context, in *source.Input) error {
	if in.IsLive() || in.Name == source.StdinName { // which could not be read a second time
		return l.LoadStreams(ctx, in, nil)
	}
	file, err := in.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	if text, isCapture := asCapture(file); isCapture {
		return l.loadCapture(text, in.Name)
	}
	return l.LoadStreams(ctx, in, nil)
}

func asCapture(file io.Reader) (io.Reader, bool) {
	plain, err := coding.Decode(file, "")
	if err != nil {
		return nil, false
	}
	text := bufio.NewReader(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)))
	start, _ := text.Peek(text.Size()) // a shorter file gives all that it has
	return text, capturefile.Begins(start)
}

func (l *Library) loadCapture(text io.Reader, name string) error {
	for r, err := range capture.Recordings(text) {
		if err != nil {
			return err
		}
		if isAside(r.Method, r.URL) {
			continue
		}
		s := script{head: head{status: r.Status, header: r.Header, at: r.HeadAt, hangUp: endsInHangUp(r.Ending)}}
		for _, read := range r.Reads {
			s.steps = append(s.steps, step{at: read.At, data: read.Data})
		}
		if err := l.store(s, name, 0); err != nil {
			return err
		}
	}
	return nil
}

// LoadStreams adds a response for each stream that is picked from an input, by the numbering if there is one.
func (l *Library) LoadStreams(ctx context.Context, in *source.Input, numbering *source.Numbering) error {
	first := len(l.responses)
	open := map[*stream.Stream][]wirebody.Event{}
	var storeErr error
	observer := stream.Observer{
		Event: func(s *stream.Stream, e *stream.Event) { open[s] = append(open[s], wirebody.Keep(e)) },
		Stream: func(s *stream.Stream) {
			if storeErr == nil {
				storeErr = l.store(scriptOf(s, open[s], l.gap), in.Name, s.Number)
			}
			delete(open, s)
		},
	}
	err := in.Read(ctx, source.Visitor{Observer: observer, KeepWire: true, KeepRefusal: true, Numbering: numbering})

	// Streams come as they end, and are served as they began.
	slices.SortStableFunc(l.responses[first:], func(a, b response) int { return a.number - b.number })
	return errors.Join(err, storeErr)
}
