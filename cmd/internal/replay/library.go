// Package replay serves recorded responses as an endpoint, faithfully or with faults.
package replay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/wirebody"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Library holds the responses to serve. They wait in a private temporary file, so that memory does not grow
// with the input.
type Library struct {
	gap       time.Duration
	entries   []entry
	endpoints map[string]bool // of the entries' requests
	file      *os.File
	size      int64
}

// An entry says where a response is from, what it answered, and where the file has it.
type entry struct {
	source       string
	number       int // among the streams of its input
	request      requestKey
	offset, size int64
}

// NewLibrary returns an empty library. Gap is the time between events that have none recorded.
func NewLibrary(gap time.Duration) (*Library, error) {
	file, err := os.CreateTemp("", "ssescope-replay-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, not even a kill leaves it behind. Elsewhere Close removes it.
	_ = os.Remove(file.Name())
	return &Library{gap: gap, file: file, endpoints: map[string]bool{}}, nil
}

// Close removes the library's file.
func (l *Library) Close() error {
	defer os.Remove(l.file.Name())
	return l.file.Close()
}

// Len counts the responses.
func (l *Library) Len() int { return len(l.entries) }

// HasRequests reports whether any response was recorded with its request.
func (l *Library) HasRequests() bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.request.isForModel })
}

// Load adds the responses of an input. With a numbering, it adds those of the streams that --stream picks.
// Otherwise a capture is taken as it is, whether or not it holds streams.
func (l *Library) Load(ctx context.Context, in *source.Input, numbering *source.Numbering) error {
	canReadTwice := !in.IsLive() && in.Name != source.StdinName
	if numbering != nil || !canReadTwice {
		return l.loadStreams(ctx, in, numbering)
	}
	file, err := in.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	text, isCapture := asCapture(file)
	if isCapture {
		return l.loadCapture(text, in.Name)
	}
	return l.loadStreams(ctx, in, nil)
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
		if err == nil {
			err = l.addRecording(r, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Library) addRecording(r *capture.Recording, name string) error {
	wasUpgraded := r.Status == http.StatusSwitchingProtocols
	hasMessages := len(r.RequestBody) > 0 || (wasUpgraded && len(r.Reads) > 0)
	isOpening := isWebSocket(r.RequestHeader["upgrade"]) && !hasMessages
	if isOpening || isAutomatic(r.Method, r.URL) {
		return nil
	}
	response := Response{Status: r.Status, Header: r.Header, HeadAt: r.HeadAt, HangUp: endsInHangUp(r.Ending)}
	for _, read := range r.Reads {
		response.Writes = append(response.Writes, timed.Read{At: read.At, Data: read.Data})
	}
	if !wasUpgraded {
		return l.add(response, r.Exchange, name, 0)
	}

	var err error
	messages := timed.Playback(response.Writes)
	options := inspect.Options{Exchange: r.Exchange, Clock: messages.Arrival, KeepWire: true}
	_ = inspect.Read(messages, options, l.observer(name, &err)) // a WebSocket with no stream has nothing to serve
	return err
}

func (l *Library) loadStreams(ctx context.Context, in *source.Input, numbering *source.Numbering) error {
	first := len(l.entries)
	var addErr error
	observer := l.observer(in.Name, &addErr)
	err := in.Read(ctx, source.Visitor{Observer: observer, KeepWire: true, KeepRefusal: true, Numbering: numbering})

	// Streams come as they end, and are served as they began.
	slices.SortStableFunc(l.entries[first:], func(a, b entry) int { return a.number - b.number })
	return errors.Join(err, addErr)
}

// observer returns one that adds a response for each stream, until there is an error.
func (l *Library) observer(name string, err *error) stream.Observer {
	open := map[*stream.Stream][]wirebody.Event{}
	return stream.Observer{
		Event: func(s *stream.Stream, e *stream.Event) { open[s] = append(open[s], wirebody.Keep(e)) },
		Stream: func(s *stream.Stream) {
			if *err == nil {
				*err = l.add(responseOf(s, open[s], l.gap), s.Exchange, name, s.Number)
			}
			delete(open, s)
		},
	}
}

func (l *Library) add(r Response, x *stream.Exchange, source string, number int) error {
	key := keyOf(x.URL, func(name string) string { return x.RequestHeader[name] }, x.RequestBody)
	if key.isWarmUp && x.Status == http.StatusSwitchingProtocols {
		return nil // a client sends none over HTTP, and would take its empty response for an answer
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(r)
	if err != nil {
		return err
	}
	size, err := encoded.WriteTo(l.file)
	l.entries = append(l.entries, entry{source: source, number: number, request: key, offset: l.size, size: size})
	l.endpoints[key.endpoint] = true
	l.size += size
	return err
}

func (l *Library) response(index int) (Response, error) {
	var r Response
	e := l.entries[index]
	err := gob.NewDecoder(io.NewSectionReader(l.file, e.offset, e.size)).Decode(&r)
	return r, err
}
