// Package inspectcmd holds the views of inspect that write while a stream is still open.
// What they say of a final stream comes from package describe.
package inspectcmd

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Message writes rebuilt replies as text. If it is told of events, it writes a reply as it arrives.
type Message struct {
	Screen  *term.Screen
	Options describe.Options
	Follows bool // something has been written before

	live *liveReply
	// overlapping says that streams come interleaved. From then on each is written when it is final.
	overlapping bool
}

// Event writes what an open stream has added.
func (m *Message) Event(s *stream.Stream, e *stream.Event) {
	if m.overlapping || len(s.Choices) != 1 {
		return
	}
	if m.live == nil {
		m.live = newLiveReply(m, s)
	}
	if m.live.stream == s {
		m.live.add(e)
	}
}

// Stream writes a final stream, or the rest of it.
func (m *Message) Stream(s *stream.Stream) {
	live := m.live
	m.live = nil
	switch {
	case live == nil || !live.hasBegun:
	case live.stream != s:
		m.overlapping = true
		live.abandon("another stream ended first; this one follows in full when it ends")
	case live.interleaved:
		live.abandon("several messages came interleaved, so the reply follows in full")
	case !live.canContinue():
		live.abandon("the final reply does not continue the text above, so it follows in full")
	default:
		live.finish()
		return
	}
	m.separate()
	m.draw(m.Options.Stream(s))
}

func (m *Message) separate() {
	if m.Follows {
		m.Screen.Println()
	}
	m.Follows = true
}

func (m *Message) draw(blocks ...view.Block) {
	m.Screen.Fail(terminal.Draw(m.Screen, view.Of(blocks...)))
}

// A liveReply is the one choice of an open stream, of which some may have been written.
type liveReply struct {
	*Message
	stream   *stream.Stream
	choice   *stream.Choice
	hasBegun bool
	about    string // the model and id that were written with the title

	row     *terminal.LiveRow // nil between rows
	rowKind stream.PartKind
	steps   describe.Steps

	lastParts   map[stream.PartKind]*stream.Part // of each kind of prose
	interleaved bool                             // prose has gone back to an earlier part, so no more is written early

	// pending are the calls and other parts that have begun. They are written when text follows them.
	pending      []pendingPart
	seenParts    map[*stream.Part]bool
	writtenProse map[stream.PartKind][]byte
	writtenRows  map[string]int // by key
}

type pendingPart struct {
	at       stream.Position
	step     *stream.Part    // if it is one
	describe func() view.Row // if it is not
}

func newLiveReply(m *Message, s *stream.Stream) *liveReply {
	return &liveReply{
		Message:      m,
		stream:       s,
		choice:       s.Choices[0],
		lastParts:    map[stream.PartKind]*stream.Part{},
		seenParts:    map[*stream.Part]bool{},
		writtenProse: map[stream.PartKind][]byte{},
		writtenRows:  map[string]int{},
	}
}

type prose struct {
	kind stream.PartKind
	text []byte
}

func (l *liveReply) prose() [3]prose {
	return [3]prose{
		{stream.PartReasoning, l.choice.Reasoning.Bytes()},
		{stream.PartText, l.choice.Content.Bytes()},
		{stream.PartRefusal, l.choice.Refusal.Bytes()},
	}
}

func (l *liveReply) add(e *stream.Event) {
	for _, prose := range l.prose() {
		written := l.writtenProse[prose.kind]
		if len(prose.text) <= len(written) {
			continue
		}
		l.followParts(e, prose.kind)
		if l.interleaved {
			return
		}
		l.begin()
		l.writePending()
		l.writeEarly(l.steps.EndedBefore(l.Options, e.Position)...)
		added := prose.text[len(written):]
		l.writeProse(prose.kind, string(added))
		l.writtenProse[prose.kind] = append(written, added...)
	}

	for _, delta := range e.Deltas {
		switch {
		case delta.Kind == stream.CallOpen && delta.Call < len(l.choice.Calls):
			position := delta.Call
			call := l.choice.Calls[position]
			describeCall := func() view.Row { return l.Options.Call(position, call) }
			l.pending = append(l.pending, pendingPart{at: call.Position, describe: describeCall})
		case isOther(delta.Part) && !l.seenParts[delta.Part]:
			part := delta.Part
			l.seenParts[part] = true
			next := pendingPart{at: part.Position, describe: func() view.Row { return l.Options.Other(*part) }}
			if part.Kind == stream.PartStep {
				next = pendingPart{step: part}
			}
			l.pending = append(l.pending, next)
		}
	}
}

// followParts ends the row when prose of one kind begins another message, and notices if messages interleave.
func (l *liveReply) followParts(e *stream.Event, kind stream.PartKind) {
	for _, delta := range e.Deltas {
		part := delta.Part
		if part == nil || part.Kind != kind || len(delta.Text) == 0 || part == l.lastParts[kind] {
			continue
		}
		l.interleaved = l.interleaved || l.seenParts[part]
		l.seenParts[part] = true
		l.lastParts[kind] = part
		if part.ID != "" {
			l.closeRow()
		}
	}
}

// isOther reports whether a part is neither prose nor a call.
func isOther(part *stream.Part) bool {
	if part == nil {
		return false
	}
	return part.Kind == stream.PartOther || part.Kind == stream.PartResult || part.Kind == stream.PartStep
}

func (l *liveReply) begin() {
	if !l.hasBegun {
		l.hasBegun = true
		l.separate()
		header := describe.Header(l.stream)
		l.about = header.About.String()
		l.draw(header, view.Gap{})
	}
}

func (l *liveReply) writePending() {
	for _, part := range l.pending {
		if part.step != nil {
			l.writeEarly(l.steps.Begin(l.Options, part.step))
			continue
		}
		l.writeEarly(l.steps.EndedBefore(l.Options, part.at)...)
		l.writeEarly(part.describe())
	}
	l.pending = nil
}

// writeEarly writes rows that the final stream will have too.
func (l *liveReply) writeEarly(rows ...view.Row) {
	for _, row := range rows {
		l.writeRows(row)
		l.writtenRows[keyOf(row)]++
	}
}

// keyOf returns the same string for two rows that say the same.
func keyOf(row view.Row) string { return fmt.Sprint(row) }

func (l *liveReply) writeProse(kind stream.PartKind, text string) {
	if l.row == nil || l.rowKind != kind {
		l.closeRow()
		l.row = terminal.OpenRow(l.Screen, string(kind), describe.LabelWidth, describe.ProseTone(kind))
		l.rowKind = kind
	}
	l.row.Write(text)
}

func (l *liveReply) writeRows(rows ...view.Row) {
	l.closeRow()
	l.draw(view.Rows{Rows: rows, LabelWidth: describe.LabelWidth})
}

func (l *liveReply) closeRow() {
	if l.row != nil {
		l.row.Close()
		l.row = nil
	}
}

func (l *liveReply) abandon(reason string) {
	l.closeRow()
	l.draw(view.Paragraph{Text: view.Words("⋯ " + reason).In(view.Faint)})
}

// canContinue reports whether the final stream begins with what was written. It does not if
// the server took text back, if a repair changed the text, or if a second choice has come.
func (l *liveReply) canContinue() bool {
	if len(l.stream.Choices) != 1 {
		return false
	}
	for _, prose := range l.prose() {
		if !bytes.HasPrefix(prose.text, l.writtenProse[prose.kind]) {
			return false
		}
	}
	return true
}

// finish writes what the final stream has besides what was written.
func (l *liveReply) finish() {
	for _, part := range l.Options.Parts(l.choice) {
		if part.Prose != "" {
			l.finishProse(part.Prose, part.Text.String())
			continue
		}
		key := keyOf(part.Row)
		if l.writtenRows[key] > 0 {
			l.writtenRows[key]--
		} else {
			l.writeRows(part.Row)
		}
	}
	l.writeRows(l.Options.ChoiceFacts(l.choice)...)
	if about := describe.Header(l.stream).About; about.String() != l.about { // It came after the title.
		l.writeRows(view.Row{Label: "model", Text: about})
	}
	l.writeRows(l.Options.Facts(l.stream)...)
	l.draw(view.Gap{}, describe.Status(l.stream))
}

func (l *liveReply) finishProse(kind stream.PartKind, text string) {
	written := min(len(text), len(l.writtenProse[kind]))
	l.writtenProse[kind] = l.writtenProse[kind][written:]
	if written < len(text) {
		l.writeProse(kind, text[written:])
	}
}
