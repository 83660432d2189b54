package chat

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// Some servers send a message beside each delta. Perplexity's holds the answer so far, and Writer's the delta again.

// A messageBeside is the latest such message. openai-node takes it for the answer so far and then appends the delta,
// so it gets the right answer only if the last one holds just what came before its delta.
type messageBeside struct {
	at         stream.Position
	content    payload.JSON // as sent, because only the last is worth unquoting
	textBefore int          // how many bytes had come in deltas
	sameCalls  bool
	hasRole    bool
}

func (m *messageBeside) isWrong() bool {
	return m.at.Line > 0 && (!m.sameCalls || !m.hasRole || len(m.content.Value().Bytes()) != m.textBefore)
}

// readDeltaBeside reads a delta, and holds the message beside it, if there is one, against the answer so far.
func (d *decoder) readDeltaBeside(c *choice, delta, message payload.Value) {
	if !message.NonNull() {
		d.readDelta(c, delta)
		return
	}
	c.beside = messageBeside{
		at:         d.Locate(message),
		content:    append(c.beside.content[:0], message.Get("content").Raw()...),
		textBefore: c.SentLen(stream.PartText),
		sameCalls:  message.Get("tool_calls").Len() == len(c.calls.list),
		hasRole:    message.Get("role").NonEmpty(),
	}
	d.readDelta(c, delta)
	d.checkTextSoFar(c, message.Get("content"), delta.Get("content"))
}

// textSoFar follows whether the messages agree with the deltas.
type textSoFar struct {
	agreedAt     stream.Position // the latest message that was the text so far
	repeatsDelta bool            // a later message held only its delta, so they say nothing of the text so far
	mismatch     *stream.Finding // the first since agreedAt
}

// checkTextSoFar holds a message's content against the deltas up to and including the one beside it.
func (d *decoder) checkTextSoFar(c *choice, content, delta payload.Value) {
	part := c.LastPart()
	if !content.NonEmpty() || part == nil || part.Kind != stream.PartText {
		return
	}
	s := &c.soFar
	var onStack [2048]byte
	text := content.AppendText(onStack[:0])
	piece := delta.Bytes()
	sent := c.SentLen(stream.PartText)
	switch {
	case len(text) == sent && bytes.HasSuffix(text, part.SentText()):
		s.agreedAt = d.Locate(content)
		s.mismatch = nil
	case bytes.ContainsRune(piece, utf8.RuneError): // It may end in half a character, which is held back.
	case bytes.Equal(text, piece):
		s.repeatsDelta = true
	case s.agreedAt.Line > 0 && s.mismatch == nil && bytes.HasSuffix(text, piece):
		message := fmt.Sprintf("the message beside this delta has %d bytes of text so far, which are not the %d that "+
			"the deltas make", len(text), sent)
		s.mismatch = new(d.Finding(messageDiffers, content, message))
		s.mismatch.Related = []stream.Related{assemble.Earlier(s.agreedAt, "where they last agreed")}
	}
}
