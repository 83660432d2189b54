package describe

import (
	"cmp"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// Page describes a final stream for a page: its status, its findings, its reply, and at most so many of its events.
// It needs the recording. Notes are folded, unless they are asked for.
func (o Options) Page(s *stream.Stream, findings stream.Findings, maxEvents int, notes bool) view.Section {
	recording := o.Recording
	recording.prepare(findings, maxEvents, o.Full)

	section := Header(s)
	status := o.status(s)
	isError := func(f stream.Finding) bool { return f.Severity == stream.SeverityError }
	if status.Tone == view.Good && slices.ContainsFunc(findings, isError) {
		status.Tone = view.Warning // A tick must not stand over an error.
	}
	section.Blocks = []view.Block{status}
	var folded []view.Block
	for _, f := range findings {
		block := LinkedFinding(f, o.link)
		block.Chunk = recording.chunkAt(f.Position)
		if f.Severity == stream.SeverityNote && !notes {
			folded = append(folded, block)
		} else {
			section.Blocks = append(section.Blocks, block)
		}
	}
	if len(folded) > 0 {
		summary := view.Words(term.Count(len(folded), "note") + " on what is legal, but trips some clients")
		section.Blocks = append(section.Blocks, view.Fold{Summary: summary, Blocks: folded})
	}

	section.Blocks = append(section.Blocks, o.Reply(s)...)
	if s.Timing == nil {
		section.Blocks = append(section.Blocks, plot(s, recording))
	}
	if recording.Len() > 0 {
		section.Blocks = append(section.Blocks, recording.eventList())
	}
	return section
}

// link is the [LinkFunc] of a stream's page. A finding may name a place in an earlier stream.
func (o Options) link(name view.Text, place stream.Related) view.Text {
	own := o.Recording
	if own == nil {
		return name
	}
	source := cmp.Or(place.Source, own.stream.Source)
	if own.holds(place, source) {
		return name.AsPlaceOf(own.chunkAt(place.Position))
	}
	for _, earlier := range slices.Backward(o.Earlier) {
		if earlier.holds(place, source) {
			return name.AsPlaceOf(earlier.chunkAt(place.Position))
		}
	}
	return name
}

// eventList lists the events that are shown, and says where some are not.
func (r *Recording) eventList() view.Block {
	table := view.Table{Columns: []view.Column{{Numeric: true}, {Numeric: true}, {}}}
	leftOut := 0
	for i, event := range r.events {
		if event.isShown {
			table.Rows = append(table.Rows, r.eventRow(event))
			continue
		}
		leftOut++
		if i+1 == len(r.events) || r.events[i+1].isShown {
			note := view.Words("⋯ " + term.Count(leftOut, "event") + " not shown; inspect --full lists all")
			table.Rows = append(table.Rows, view.TableRow{Note: note})
			leftOut = 0
		}
	}

	summary := term.Count(len(r.payloads), "event")
	if others := len(r.events) - len(r.payloads); others > 0 {
		summary += " and " + term.Count(others, "other line") + ", such as comments"
	}
	return view.Fold{Summary: view.Words(summary), Blocks: []view.Block{table}}
}

func (r *Recording) eventRow(event *recordedEvent) view.TableRow {
	arrival := ""
	if r.stream.Timing != nil && event.At > 0 {
		arrival = words.Duration(r.sinceStart(event))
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
func (r *Recording) sinceStart(event *recordedEvent) time.Duration {
	if r.stream.Timing.FromRequest || len(r.payloads) == 0 {
		return max(0, event.At-r.stream.Exchange.Sent)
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
			point.Chunk = event.shownChunk()
		}
	}
	return view.Plot{Series: []view.Series{series}, Timed: s.Timing != nil}
}
