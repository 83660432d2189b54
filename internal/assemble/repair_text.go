package assemble

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// Repairs wait for the end of the stream, as only the whole text can show that
// the plain reading is impossible. Guessing earlier turns "100" into "10".

// A text is taken for sent again only if it is too long to be a model repeating itself by chance.
const (
	leastSnapshots   = 3
	leastResentBytes = 12
)

const keptLastAttempt = "kept only the last attempt"

// RepairText undoes content or reasoning that was sent more than once. A decoder calls it when the stream closes.
func (c *Choice) RepairText() {
	c.repairLane(&c.reasoning, "reasoning")
	c.repairLane(&c.content, "content")
	c.repairReopening()
}

func (c *Choice) repairLane(l *lane, name string) {
	if len(l.held) == 0 || isPeriodic(l.longest, l.text.Holding(0).End) {
		return
	}
	switch {
	case l.isCumulative() && l.timesGrown() >= leastSnapshots-1:
		f := TextCumulative.At(l.held[0].at, "each "+name+" delta repeats all the text before it")
		f.Repair = "kept only what each delta adds"
		c.reply.Report(f)
		l.keepAdditions()
	case l.isResent() && l.text.Count() >= leastSnapshots && len(l.longest) >= leastResentBytes:
		f := TextResent.At(l.held[0].at, "the last "+name+" delta is the whole text again")
		f.Repair = "dropped the copy"
		c.reply.Report(f)
		l.dropHeld()
	}
}

// timesGrown counts the held pieces that are longer than the one before.
func (l *lane) timesGrown() int {
	times := 0
	before := l.text.Len()
	for _, piece := range l.held {
		if piece.length > before {
			times++
		}
		before = piece.length
	}
	return times
}

// isPeriodic reports whether text is its own start over and over, as "ha", "haha" and "hahaha" are.
func isPeriodic(text []byte, period int) bool {
	return bytes.HasPrefix(text, text[min(period, len(text)):])
}

// A reopening is an opening event that came after output, and may be the start of a second attempt.
type reopening struct {
	at                 stream.Position
	parts              int // that came before it
	content, reasoning int // bytes that came before it
}

// MarkReopening records that v looks like the opening of the stream, though output has come.
// If the text then repeats itself from its start, [Choice.RepairText] keeps only the second attempt.
func (c *Choice) MarkReopening(v payload.Value) {
	if c.reopening.at.Line == 0 {
		c.reopening = reopening{
			at:        c.reply.Locate(v),
			parts:     len(c.parts),
			content:   c.content.sent,
			reasoning: c.reasoning.sent,
		}
	}
}

func (c *Choice) repairReopening() {
	before := c.reopening
	if before.content+before.reasoning < leastResentBytes {
		return
	}
	if c.content.startsAgainAt(before.content) && c.reasoning.startsAgainAt(before.reasoning) {
		f := Restarted.At(before.at, "the answer starts again: the opening comes a second time, and then the same text")
		f.Repair = keptLastAttempt
		c.reply.Report(f)
		c.withdrawAttempt(before.parts)
	}
}

// startsAgainAt reports whether the text from an offset on begins with all the text before it.
func (l *lane) startsAgainAt(offset int) bool {
	l.release()
	text := l.text.Bytes()
	return offset <= len(text) && bytes.HasPrefix(text[offset:], text[:offset])
}

// Snapshots is the evidence on whether each event of a choice holds all its text so far.
type Snapshots struct {
	// Against is the second piece of a text whose pieces do not extend each other. It is zero if there is none.
	Against stream.Position
	// For is the second piece of a text whose pieces do extend each other. It is zero if there is none.
	For stream.Position
	// Convincing says that such a text grew, or came again in the stream's last event, which chance would not do.
	Convincing bool
}

// Snapshots weighs the choice's texts and arguments, for a dialect that may send them either way.
func (c *Choice) Snapshots() Snapshots {
	var evidence Snapshots
	for l := range c.lanes() {
		if l.pieces() < 2 {
			continue
		}
		if !l.isCumulative() {
			return Snapshots{Against: l.text.Locate(l.text.Holding(0).End)}
		}
		inLastEvent := l.held[len(l.held)-1].event == c.reply.Events-1
		convincing := l.timesGrown() > 0 || inLastEvent
		if evidence.For.Line == 0 || (convincing && !evidence.Convincing) {
			evidence = Snapshots{For: l.held[0].at, Convincing: convincing}
		}
	}
	return evidence
}

// KeepAdditions cuts each piece of the choice's cumulative texts down to what it adds.
func (c *Choice) KeepAdditions() {
	for l := range c.lanes() {
		if l.isCumulative() {
			l.keepAdditions()
		}
	}
}
