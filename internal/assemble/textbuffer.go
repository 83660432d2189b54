package assemble

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A textBuffer builds one [stream.Text], such as a choice's content, from the pieces of one or more parts.
//
// A piece that may be text sent again is held back until a later piece, or the end of the stream, decides.
// So the text of an open stream is always safe to show, and a stream in which each event holds all the text
// so far takes memory for that text once.
type textBuffer struct {
	text  *stream.Text
	spans []span
	sent  int // bytes, with those that are held

	held    []heldPiece
	longest []byte // the last held piece, which begins with each of the others

	half *halfCharacter
}

// An origin says where a piece came from.
type origin struct {
	part  *Part
	at    stream.Position
	event int
}

type heldPiece struct {
	origin
	length int
}

// A span is a stretch of the text that belongs to one part. It ends where the next begins.
type span struct {
	part  *Part
	start int
}

// add takes a piece that is not empty, and returns a copy of it that lasts for the current event.
func (t *textBuffer) add(piece []byte, from *origin) []byte {
	t.sent += len(piece)
	if len(t.held) > 0 {
		if t.isCumulative() && bytes.HasPrefix(piece, t.longest) {
			return t.hold(piece, from)
		}
		t.release()
	}
	if t.mayBeSentAgain(piece) {
		return t.hold(piece, from)
	}
	t.commit(piece, from)
	text := t.text.Bytes()
	return text[len(text)-len(piece):]
}

// mayBeSentAgain reports whether a piece extends the only one so far, or is the whole text again.
func (t *textBuffer) mayBeSentAgain(piece []byte) bool {
	text := t.text.Bytes()
	if len(piece) < len(text) || len(text) == 0 {
		return false
	}
	return bytes.HasPrefix(piece, text) && (t.text.Count() == 1 || len(piece) == len(text))
}

// isCumulative reports whether there are several pieces, and each begins with the one before.
func (t *textBuffer) isCumulative() bool { return len(t.held) > 0 && t.text.Count() == 1 }

// isResent reports whether the last piece is all the pieces before it, joined.
func (t *textBuffer) isResent() bool { return len(t.held) > 0 && t.text.Count() > 1 }

func (t *textBuffer) pieces() int { return t.text.Count() + len(t.held) }

func (t *textBuffer) hold(piece []byte, from *origin) []byte {
	t.longest = append(t.longest, piece[len(t.longest):]...)
	t.held = append(t.held, heldPiece{origin: *from, length: len(piece)})
	return t.longest
}

func (t *textBuffer) commit(piece []byte, from *origin) {
	if len(piece) == 0 {
		return
	}
	if len(t.spans) == 0 || t.spans[len(t.spans)-1].part != from.part {
		t.spans = append(t.spans, span{part: from.part, start: t.text.Len()})
	}
	t.text.Append(piece, from.at, from.event)
}

// release appends the held pieces as they were sent.
func (t *textBuffer) release() {
	for _, piece := range t.held {
		t.commit(t.longest[:piece.length], &piece.origin)
	}
	t.dropHeld()
}

// keepAdditions appends only what each held piece adds to the one before.
func (t *textBuffer) keepAdditions() {
	for _, piece := range t.held {
		t.commit(t.longest[t.text.Len():piece.length], &piece.origin)
	}
	t.dropHeld()
}

func (t *textBuffer) dropHeld() {
	t.held = nil
	t.longest = nil
}

// rewrite replaces each piece with what edit returns for it.
func (t *textBuffer) rewrite(edit func(piece stream.Piece, text []byte, part *Part) []byte) {
	old := *t.text
	spans := t.spans
	*t.text = stream.Text{}
	t.spans = nil
	for piece, text := range old.Pieces() {
		if len(spans) > 1 && spans[1].start <= piece.Start {
			spans = spans[1:]
		}
		part := spans[0].part
		t.commit(edit(piece, text, part), &origin{part: part, at: piece.Position, event: piece.EventIndex})
	}
}

func (t *textBuffer) dropWithdrawn() {
	t.rewrite(func(_ stream.Piece, text []byte, part *Part) []byte {
		if part.withdrawn || part.dropsFirst {
			part.dropsFirst = false
			return nil
		}
		return text
	})
}

func (t *textBuffer) textOfSpan(i int) []byte {
	end := t.text.Len()
	if i+1 < len(t.spans) {
		end = t.spans[i+1].start
	}
	return t.text.Bytes()[t.spans[i].start:end:end]
}

// textOf returns one part's text as it was sent.
func (t *textBuffer) textOf(p *Part) []byte {
	var text []byte
	for i := p.firstSpan; i < len(t.spans) && len(text) < p.sent; i++ {
		switch {
		case t.spans[i].part != p:
		case text == nil:
			text = t.textOfSpan(i)
		default:
			text = append(text, t.textOfSpan(i)...)
		}
	}
	for _, piece := range t.held {
		if piece.part == p {
			text = append(text, t.longest[:piece.length]...)
		}
	}
	return text
}

// giveTextToParts sets the Text of each part that has a span.
func (t *textBuffer) giveTextToParts() {
	var rests map[*Part][]byte // of the parts whose text lies in several spans
	for i, s := range t.spans {
		if s.part.Text == "" {
			s.part.Text = string(t.textOfSpan(i))
			continue
		}
		if rests == nil {
			rests = map[*Part][]byte{}
		}
		rests[s.part] = append(rests[s.part], t.textOfSpan(i)...)
	}
	for p, rest := range rests {
		p.Text += string(rest)
	}
}
