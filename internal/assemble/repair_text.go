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
	minSnapshots   = 3
	minResentBytes = 12
)

const keptLastAttempt = "kept only the last attempt"

// RepairText undoes content or reasoning that was sent more than once. A decoder calls it when the stream closes.
func (c *Choice) RepairText() {
	c.repairBuffer(&c.reasoning, stream.Reasoning.String())
	c.repairBuffer(&c.content, stream.Content.String())
	c.repairReopening()
}

func (c *Choice) repairBuffer(t *textBuffer, name string) {
	if len(t.held) == 0 || isPeriodic(t.longest, t.text.Holding(0).End) {
		return
	}
	keepsGrowing := t.isCumulative() && t.timesGrown() >= minSnapshots-1
	switch {
	case keepsGrowing && mayBeOneToken(t.longest):
		f := TextCumulative.At(t.held[0].at, "each "+name+" delta begins with the one before, but they are short "+
			"enough to be tokens, so they were joined as sent")
		f.Severity = stream.SeverityNote
		f.Breaks = nil
		c.reply.Report(f)
	case keepsGrowing:
		f := TextCumulative.At(t.held[0].at, "each "+name+" delta repeats all the text before it")
		f.Repair = "kept only what each delta adds"
		c.reply.Report(f)
		t.keepAdditions()
	case t.isResent() && t.text.Count() >= minSnapshots && len(t.longest) >= minResentBytes:
		f := TextResent.At(t.held[0].at, "the last "+name+" delta is the whole text again")
		f.Repair = "dropped the copy"
		c.reply.Report(f)
		t.dropHeld()
	}
}

// mayBeOneToken reports whether a piece is one short word. Such pieces may extend each other by chance,
// as "1", "10" and "100" do.
func mayBeOneToken(piece []byte) bool {
	word := bytes.TrimSpace(piece)
	return len(word) < minResentBytes && !bytes.ContainsAny(word, " \n")
}

// timesGrown counts the held pieces that are longer than the one before.
func (t *textBuffer) timesGrown() int {
	times := 0
	before := t.text.Len()
	for _, piece := range t.held {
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
	if before.content+before.reasoning < minResentBytes {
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
func (t *textBuffer) startsAgainAt(offset int) bool {
	t.release()
	text := t.text.Bytes()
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

// Snapshots examines the choice's texts and arguments, for a dialect that may send them either way.
func (c *Choice) Snapshots() Snapshots {
	var evidence Snapshots
	for t := range c.buffers() {
		if t.pieces() < 2 {
			continue
		}
		if !t.isCumulative() {
			return Snapshots{Against: t.text.Locate(t.text.Holding(0).End)}
		}
		inLastEvent := t.held[len(t.held)-1].event == c.reply.Events-1
		convincing := t.timesGrown() > 0 || inLastEvent
		if evidence.For.Line == 0 || (convincing && !evidence.Convincing) {
			evidence = Snapshots{For: t.held[0].at, Convincing: convincing}
		}
	}
	return evidence
}

// KeepAdditions cuts each piece of the choice's cumulative texts down to what it adds.
func (c *Choice) KeepAdditions() {
	for t := range c.buffers() {
		if t.isCumulative() {
			t.keepAdditions()
		}
	}
}
