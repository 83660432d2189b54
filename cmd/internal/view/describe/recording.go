package describe

import (
	"bytes"
	"sort"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/redact"
)

// A Recorder keeps the events of open streams, so that a page can show them. The zero value is ready to use.
type Recorder struct {
	open map[*stream.Stream]*Recording
}

// Event records an event. It is a [stream.Observer]'s Event function.
func (r *Recorder) Event(s *stream.Stream, e *stream.Event) {
	if e.Form == stream.Blank && len(bytes.TrimSpace(e.Wire)) == 0 {
		return
	}
	if r.open == nil {
		r.open = map[*stream.Stream]*Recording{}
	}
	if r.open[s] == nil {
		r.open[s] = &Recording{stream: s}
	}
	r.open[s].add(e)
}

// Take returns the events of a final stream, and forgets them.
func (r *Recorder) Take(s *stream.Stream) *Recording {
	recording := r.open[s]
	delete(r.open, s)
	if recording == nil {
		return &Recording{stream: s}
	}
	return recording
}

// A Recording is the events of one stream, with its comments and ignored lines.
type Recording struct {
	stream   *stream.Stream
	events   []*recordedEvent
	payloads []*recordedEvent // those that [stream.Piece.EventIndex] counts
	exchange *recordedEvent   // stands for the HTTP request and response
}

type recordedEvent struct {
	*Event
	chunk     *view.Chunk
	noColumns bool // columns of the file are not offsets in the chunk's data
	isShown   bool // the page has the chunk
}

// Len returns the number of events, with comments and ignored lines.
func (r *Recording) Len() int { return len(r.events) }

func (r *Recording) add(e *stream.Event) {
	earlier := ""
	if last := len(r.events) - 1; last >= 0 && !r.events[last].HasPayload {
		comment := r.events[last].chunk
		if len(comment.Before)+len(comment.Data) <= maxFraming {
			earlier = comment.Before + comment.Data + comment.After
		}
	}
	event := &recordedEvent{
		Event:     NewEvent(r.stream, e),
		chunk:     new(newChunk(r.stream, e, earlier)),
		noColumns: e.NoColumns,
	}
	r.events = append(r.events, event)
	if e.HasPayload() {
		r.payloads = append(r.payloads, event)
	}
}

// at returns the event that holds a place. It is nil for a place in no event, such as that of a header.
func (r *Recording) at(place stream.Position) *recordedEvent {
	if place.Event > 0 && place.Event <= len(r.payloads) {
		// A comment has the number of the event that follows it, and only its line tells it apart.
		if numbered := r.payloads[place.Event-1]; numbered.Line <= place.Line {
			return numbered
		}
	}
	// In a HAR file on one line, only the lack of a number tells a header from the events.
	if place.Event == 0 && len(r.events) > 0 && r.events[0].Position.Event > 0 && r.isExchangeAt(place) {
		return nil
	}
	after := sort.Search(len(r.events), func(i int) bool {
		e := r.events[i]
		return e.Line > place.Line || (e.Line == place.Line && e.Column > place.Column)
	})
	isFirstOnLine := after == 0 || r.events[after-1].Line < place.Line
	switch {
	case isFirstOnLine && after < len(r.events) && r.events[after].Line == place.Line:
		return r.events[after] // The place is in the framing before the event's data.
	case after > 0:
		return r.events[after-1]
	default:
		return nil
	}
}

// isExchangeAt reports whether a place is that of the stream's request, or of the head of its response.
func (r *Recording) isExchangeAt(place stream.Position) bool {
	x := r.stream.Exchange
	return place.Line > 0 && (place.Line == x.RequestLine || place.Line == x.HeadLine)
}

// holds reports whether a place is in this stream. Streams in a log interleave, so a range of lines cannot tell.
func (r *Recording) holds(place stream.Related, source string) bool {
	if source != r.stream.Source {
		return false
	}
	event := r.at(place.Position)
	isInEvent := event != nil && place.Line <= event.Line+strings.Count(event.chunk.Data, "\n")
	return isInEvent || r.isExchangeAt(place.Position)
}

// holder is like at, but gives a place that is in no event to the exchange.
func (r *Recording) holder(place stream.Position) *recordedEvent {
	if event := r.at(place); event != nil {
		return event
	}
	return r.exchange
}

// chunkAt returns the chunk that holds a place, and puts it on the page. It is nil without a recording.
func (r *Recording) chunkAt(place stream.Position) *view.Chunk {
	if r == nil {
		return nil
	}
	return r.show(r.holder(place))
}

// show completes an event's chunk with what is known only when its stream is final.
func (r *Recording) show(event *recordedEvent) *view.Chunk {
	chunk := event.chunk
	if event.isShown {
		return chunk
	}
	event.isShown = true
	chunk.Stream = words.Title(r.stream)
	if event == r.exchange {
		return chunk
	}
	secrets := redact.SecretsOf(r.stream.Exchange)
	chunk.Before = secrets.Text(chunk.Before)
	chunk.After = secrets.Text(chunk.After)
	if !r.stream.Evidence.Has(stream.HasFraming) { // A log's line ends are its own.
		chunk.After = ""
	}
	chunk.Summary = event.Summary(r.stream).String()
	chunk.Place = words.Place(event.Position)
	if !event.HasPayload { // A comment has no number of its own.
		chunk.Place = words.Place(stream.Position{Line: event.Line})
	}
	return chunk
}

// shownChunk returns the event's chunk, or nil if the page leaves it out.
func (e *recordedEvent) shownChunk() *view.Chunk {
	if e.isShown {
		return e.chunk
	}
	return nil
}

// prepare chooses the events that a page shows: the stream's start, its end, and each event with a finding.
func (r *Recording) prepare(findings stream.Findings, maxEvents int, full bool) {
	if r.exchange == nil {
		r.exchange = &recordedEvent{Event: &Event{}, chunk: new(exchangeChunk(r.stream, full)), noColumns: true}
	}
	for _, f := range findings {
		event := r.holder(f.Position)
		event.addFault(f)
		r.show(event)
	}
	atEnd := maxEvents / 10
	for i, event := range r.events {
		if full || i < maxEvents-atEnd || i >= len(r.events)-atEnd {
			r.show(event)
		}
	}
}

// Chunks returns the chunk at each place that a finding names, and at each place where a part of the reply began,
// which a later finding may name. The zero position has the HTTP exchange.
// It is for a page that shows no other events of the stream.
func (r *Recording) Chunks(s *stream.Stream, findings stream.Findings) map[stream.Position]*view.Chunk {
	r.prepare(findings, 0, false)
	chunks := map[stream.Position]*view.Chunk{{}: r.show(r.exchange)}
	for _, f := range findings {
		chunks[f.Position] = r.chunkAt(f.Position)
		for _, related := range f.Related {
			if related.Source == "" && r.holds(related, s.Source) {
				chunks[related.Position] = r.chunkAt(related.Position)
			}
		}
	}
	for _, choice := range s.Choices {
		for _, part := range choice.Parts {
			chunks[part.Position] = r.chunkAt(part.Position)
		}
	}
	return chunks
}
