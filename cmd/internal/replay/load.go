// Package replay serves recorded responses as an endpoint, faithfully or with faults.
package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/pretty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// Load returns the responses of an input. A capture is taken as it is, unless
// one stream is picked from it. Gap is the time between events that have none.
func Load(ctx context.Context, in *source.Input, picked bool, gap time.Duration) ([]*capture.Recording, error) {
	if !in.IsLive() && !picked {
		if recordings, isCapture, err := loadCapture(in); isCapture || err != nil {
			return recordings, err
		}
	}
	c := collector{gap, map[*stream.Stream][]*stream.Event{}}
	var streams []*stream.Stream
	err := in.Read(ctx, source.Visitor{KeepWire: true, KeepRefusal: true, Observer: stream.Observer{
		Event:  func(s *stream.Stream, e *stream.Event) { c.events[s] = append(c.events[s], e.Clone()) },
		Stream: func(s *stream.Stream) { streams = append(streams, s) },
	}})
	slices.SortFunc(streams, func(a, b *stream.Stream) int { return a.Number - b.Number })
	recordings := make([]*capture.Recording, len(streams))
	for i, s := range streams {
		recordings[i] = c.recording(s)
	}
	return recordings, err
}

func loadCapture(in *source.Input) (recordings []*capture.Recording, isCapture bool, err error) {
	if in.Name == source.StdinName { // it could not be read a second time
		return nil, false, nil
	}
	file, err := in.Open()
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	plain, err := inspect.Decompress(file)
	if err != nil {
		return nil, false, err
	}
	text := bufio.NewReader(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)))
	if start, _ := text.Peek(text.Size()); !capture.Begins(start) {
		return nil, false, nil
	}
	recordings, err = capture.ReadAll(text)
	return slices.DeleteFunc(recordings, func(r *capture.Recording) bool { return isAside(r.Method, r.URL) }), true, err
}

// A collector makes recordings of streams that ssescope did not capture.
type collector struct {
	gap    time.Duration
	events map[*stream.Stream][]*stream.Event
}

func (c *collector) recording(s *stream.Stream) *capture.Recording {
	r := &capture.Recording{Exchange: &stream.Exchange{Status: cmp.Or(s.Exchange.Status, 200), Ending: s.Exchange.Ending, Header: stream.Header{}}}
	r.Header["content-type"] = "text/event-stream"
	switch {
	case s.Refused():
		failure := new(payload.Members).SetText("message", s.Error.Message).Set("type", payload.QuoteOrNull(s.Error.Type)).Set("code", payload.QuoteOrNull(s.Error.Code))
		r.Status, r.Reads = cmp.Or(s.Error.Status, 400), []capture.Read{{Data: new(payload.Members).Set("error", failure.JSON()).JSON()}}
		fallthrough
	case s.Whole:
		r.Header["content-type"] = "application/json"
	case s.Dialect == stream.Ollama:
		r.Header["content-type"] = "application/x-ndjson"
	}
	if s.Evidence.Has(stream.HasFraming) {
		maps.Copy(r.Header, s.Exchange.Header)
	}

	var at time.Duration
	payloads, terminated := 0, false
	for _, e := range c.events[s] {
		if e.HasPayload() {
			if at = time.Duration(payloads) * c.gap; s.Timing != nil {
				at = s.Timing.Ticks[payloads].At
			}
			payloads, terminated = payloads+1, terminated || e.IsDone()
		}
		if data := bytesOf(s, e); len(data) > 0 {
			r.Reads = append(r.Reads, capture.Read{At: at, Data: data})
		}
	}
	if s.Dialect == stream.OpenAIChat && s.Complete && !s.Whole && !terminated && !s.Evidence.Has(stream.HasTerminator) {
		r.Reads = append(r.Reads, capture.Read{At: at, Data: []byte("data: [DONE]\n\n")})
	}
	if n := len(r.Reads); n > 0 && s.Framed && s.Complete && !s.Evidence.Has(stream.HasExactBytes) {
		r.Reads = append(r.Reads, capture.Read{At: at, Data: missingEnd(r.Reads[n-1].Data)})
	}
	return r
}

// missingEnd returns the line ends that an editor trimmed from the last event.
func missingEnd(last []byte) []byte {
	text := bytes.TrimRight(last, "\r\n")
	if len(text) == 0 {
		return nil
	}
	end := last[len(text):]
	return []byte("\n\n")[min(2, max(bytes.Count(end, []byte{'\n'}), bytes.Count(end, []byte{'\r'}))):]
}

// bytesOf returns an event as it was sent, or framed afresh where its framing did not survive.
func bytesOf(s *stream.Stream, e *stream.Event) []byte {
	switch {
	case s.Evidence.Has(stream.HasFraming):
		return e.Wire
	case !e.HasPayload():
		return nil
	case s.Whole:
		return e.Data
	}
	data := e.Data
	if bytes.IndexByte(data, '\n') >= 0 {
		data = pretty.Ugly(data)
	}
	if s.Dialect == stream.Ollama {
		return append(data, '\n')
	}
	name := e.Name
	if s.Dialect == stream.Anthropic || s.Dialect == stream.OpenAIResponses {
		name = cmp.Or(e.JSON.Get("type").Str(), name)
	}
	if name != "" {
		name = "event: " + name + "\n"
	}
	return slices.Concat([]byte(name+"data: "), data, []byte("\n\n"))
}
