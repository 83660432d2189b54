package describe

import (
	"bytes"
	"sort"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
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
		r.open[s] = &Recording{}
	}
	r.open[s].add(s, e)
}

// Take returns the events of a final stream, and forgets them.
func (r *Recorder) Take(s *stream.Stream) *Recording {
	recording := r.open[s]
	delete(r.open, s)
	if recording == nil {
		return &Recording{}
	}
	return recording
}

// A Recording is the events of one stream, with its comments and ignored lines.
type Recording struct {
	events   []*recordedEvent
	payloads []*recordedEvent // those that [stream.Piece.EventIndex] counts
}

type recordedEvent struct {
	*Event
	data                 string
	framing              framing
	convertedFrom        string
	fieldStart, fieldEnd int  // of the field in data that carried its output
	noColumns            bool // columns of the file are not offsets in data
	faults               []view.Fault
	chunk                *view.Chunk // nil if it is not shown
}

// Len returns the number of events, with comments and ignored lines.
func (r *Recording) Len() int { return len(r.events) }

func (r *Recording) add(s *stream.Stream, e *stream.Event) {
	event := &recordedEvent{
		Event:         NewEvent(s, e),
		data:          Data(s, e),
		framing:       framingOf(e),
		convertedFrom: e.ConvertedFrom,
		noColumns:     e.NoColumns,
	}
	event.fieldStart, event.fieldEnd = fieldOf(e, event.data)
	r.events = append(r.events, event)
	if e.HasPayload() {
		r.payloads = append(r.payloads, event)
	}
}

// at returns the event that holds a place, or nil if the place lies before them all, as a header does.
func (r *Recording) at(place stream.Position) *recordedEvent {
	if r == nil {
		return nil
	}
	if place.Event > 0 && place.Event <= len(r.payloads) {
		// A comment has the number of the event that follows it, and only its line tells it apart.
		if numbered := r.payloads[place.Event-1]; numbered.Line <= place.Line {
			return numbered
		}
	}
	firstOnLine := sort.Search(len(r.events), func(i int) bool { return r.events[i].Line >= place.Line })
	after := sort.Search(len(r.events), func(i int) bool {
		e := r.events[i]
		return e.Line > place.Line || (e.Line == place.Line && e.Column > place.Column)
	})
	switch {
	case after > firstOnLine:
		return r.events[after-1]
	case after < len(r.events) && r.events[after].Line == place.Line:
		return r.events[after] // the place is in the framing before the event's data
	case after > 0:
		return r.events[after-1]
	default:
		return nil
	}
}

// chunkAt returns the chunk that holds a place, or nil if none is shown.
func (r *Recording) chunkAt(place stream.Position) *view.Chunk {
	if event := r.at(place); event != nil {
		return event.chunk
	}
	return nil
}

// link returns the chunk that holds a place which the text names, even if the list of events leaves it out.
func (r *Recording) link(s *stream.Stream, place stream.Position) *view.Chunk {
	event := r.at(place)
	if event == nil {
		return nil
	}
	if event.chunk == nil {
		event.chunk = event.newChunk(s)
	}
	return event.chunk
}

// chunkOf returns the chunk that carried a piece of text, or nil if it is not shown.
func (r *Recording) chunkOf(piece stream.Piece) *view.Chunk {
	if piece.EventIndex >= len(r.payloads) {
		return nil
	}
	return r.payloads[piece.EventIndex].chunk
}

// prepare makes the chunks that a page shows: the stream's start, its end, and each event with a finding.
func (r *Recording) prepare(s *stream.Stream, findings stream.Findings, maxEvents int) {
	for _, f := range findings {
		if event := r.at(f.Position); event != nil {
			event.faults = append(event.faults, event.locate(s, f))
		}
	}
	startEnds := maxEvents * 9 / 10
	endStarts := len(r.events) - maxEvents/10
	for i, event := range r.events {
		if len(r.events) <= maxEvents || i < startEnds || i >= endStarts || len(event.faults) > 0 {
			event.chunk = event.newChunk(s)
		}
	}
}

// Chunks returns the chunk at each place that a finding names, and at each place where a part of the reply began,
// which a later finding may name. It is for a page that shows no other events of the stream.
func (r *Recording) Chunks(s *stream.Stream, findings stream.Findings) map[stream.Position]*view.Chunk {
	r.prepare(s, findings, 0)
	var places []stream.Position
	for _, f := range findings {
		places = append(places, f.Position)
		for _, related := range f.Related {
			if related.Source == "" && related.Line >= s.Line {
				places = append(places, related.Position)
			}
		}
	}
	for _, choice := range s.Choices {
		for _, part := range choice.Parts {
			places = append(places, part.Position)
		}
	}
	chunks := map[stream.Position]*view.Chunk{}
	for _, place := range places {
		chunks[place] = r.link(s, place)
	}
	return chunks
}

func (e *recordedEvent) newChunk(s *stream.Stream) *view.Chunk {
	chunk := &view.Chunk{
		Stream:        words.Title(s),
		Place:         e.place(),
		Summary:       e.Summary(s).String(),
		Data:          e.data,
		ConvertedFrom: e.convertedFrom,
		Faults:        e.faults,
		FieldStart:    e.fieldStart,
		FieldEnd:      e.fieldEnd,
	}
	chunk.Before, chunk.After = e.around(s)
	return chunk
}

func (e *recordedEvent) place() string {
	if !e.HasPayload {
		return words.Place(stream.Position{Line: e.Line})
	}
	return words.Place(e.Position)
}

// eventList lists the events that are shown, and says where some are not.
func (r *Recording) eventList(s *stream.Stream) view.Block {
	table := view.Table{Columns: []view.Column{{Numeric: true}, {Numeric: true}, {}}}
	leftOut := 0
	comments := len(r.events) - len(r.payloads)
	for _, event := range r.events {
		if event.chunk == nil {
			leftOut++
			continue
		}
		if leftOut > 0 {
			note := view.Words("⋯ " + term.Count(leftOut, "event") + " not shown; inspect --full lists all")
			table.Rows = append(table.Rows, view.TableRow{Note: note})
			leftOut = 0
		}
		table.Rows = append(table.Rows, r.eventRow(s, event))
	}

	summary := term.Count(len(r.payloads), "event")
	if comments > 0 {
		summary += " and " + term.Count(comments, "other line") + ", such as comments"
	}
	return view.Fold{Summary: view.Words(summary), Blocks: []view.Block{table}}
}

func (r *Recording) eventRow(s *stream.Stream, event *recordedEvent) view.TableRow {
	arrival := ""
	if s.Timing != nil && event.At > 0 {
		arrival = words.Duration(r.sinceStart(s, event))
	}
	_, tone := event.output()
	summary := view.Data(excerpt.Shorten(event.chunk.Summary, 2*maxEventText)).In(tone).From(event.chunk)

	row := view.Cells(view.Words(event.chunk.Place).In(view.Faint), view.Words(arrival).In(view.Faint), summary)
	if severity := event.chunk.Severity(); severity > stream.SeverityNote {
		row.Cells[2].Tone = view.SeverityTone(severity)
	}
	return row
}

// sinceStart returns an event's arrival as the stream's timing counts it.
func (r *Recording) sinceStart(s *stream.Stream, event *recordedEvent) time.Duration {
	if s.Timing.FromRequest || len(r.payloads) == 0 {
		return max(0, event.At-s.Exchange.Sent)
	}
	return max(0, event.At-r.payloads[0].At)
}

// plot shows when a stream's events arrived. The recording may be nil: only a page needs what it adds.
func plot(s *stream.Stream, r *Recording) view.Plot {
	var series view.Series
	if s.Timing != nil {
		series.End = s.Timing.Total
		for _, tick := range s.Timing.Ticks {
			series.Points = append(series.Points, view.Point{At: tick.At, Tone: view.DeltaTone(tick.Kind)})
		}
	}
	if r != nil {
		if s.Timing == nil {
			series.Points = make([]view.Point, len(r.payloads))
		}
		for i, event := range r.payloads[:min(len(r.payloads), len(series.Points))] {
			point := &series.Points[i]
			point.Output, point.Tone = event.output()
			point.Chunk = event.chunk
		}
	}
	return view.Plot{Series: []view.Series{series}, Timed: s.Timing != nil}
}
