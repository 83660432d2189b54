package assemble

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A lane builds one [stream.Text], such as a choice's content, from the pieces of one or more parts.
//
// A piece that may be text sent again is held back until a later piece, or the end of the stream, decides.
// So the text of an open stream is always safe to show, and a stream in which each event holds all the text
// so far takes memory for that text once.
type lane struct {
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
func (l *lane) add(piece []byte, from *origin) []byte {
	l.sent += len(piece)
	if len(l.held) > 0 {
		if l.isCumulative() && bytes.HasPrefix(piece, l.longest) {
			return l.hold(piece, from)
		}
		l.release()
	}
	if l.mayBeSentAgain(piece) {
		return l.hold(piece, from)
	}
	l.commit(piece, from)
	return l.text.Bytes()[l.text.Len()-len(piece):]
}

// mayBeSentAgain reports whether a piece extends the only one so far, or is the whole text again.
func (l *lane) mayBeSentAgain(piece []byte) bool {
	text := l.text.Bytes()
	if len(piece) < len(text) || len(text) == 0 {
		return false
	}
	return bytes.HasPrefix(piece, text) && (l.text.Count() == 1 || len(piece) == len(text))
}

// isCumulative reports whether there are several pieces, and each begins with the one before.
func (l *lane) isCumulative() bool { return len(l.held) > 0 && l.text.Count() == 1 }

// isResent reports whether the last piece is all the pieces before it, joined.
func (l *lane) isResent() bool { return len(l.held) > 0 && l.text.Count() > 1 }

func (l *lane) pieces() int { return l.text.Count() + len(l.held) }

func (l *lane) hold(piece []byte, from *origin) []byte {
	l.longest = append(l.longest, piece[len(l.longest):]...)
	l.held = append(l.held, heldPiece{origin: *from, length: len(piece)})
	return l.longest
}

func (l *lane) commit(piece []byte, from *origin) {
	if len(piece) == 0 {
		return
	}
	if len(l.spans) == 0 || l.spans[len(l.spans)-1].part != from.part {
		l.spans = append(l.spans, span{part: from.part, start: l.text.Len()})
	}
	l.text.Append(piece, from.at, from.event)
}

// release appends the held pieces as they were sent.
func (l *lane) release() {
	for _, piece := range l.held {
		l.commit(l.longest[:piece.length], &piece.origin)
	}
	l.dropHeld()
}

// keepAdditions appends only what each held piece adds to the one before.
func (l *lane) keepAdditions() {
	for _, piece := range l.held {
		l.commit(l.longest[l.text.Len():piece.length], &piece.origin)
	}
	l.dropHeld()
}

func (l *lane) dropHeld() {
	l.held = nil
	l.longest = nil
}

// rewrite replaces each piece with what edit returns for it.
func (l *lane) rewrite(edit func(piece stream.Piece, text []byte, part *Part) []byte) {
	old := *l.text
	spans := l.spans
	*l.text = stream.Text{}
	l.spans = nil
	for piece, text := range old.Pieces() {
		if len(spans) > 1 && spans[1].start <= piece.Start {
			spans = spans[1:]
		}
		part := spans[0].part
		l.commit(edit(piece, text, part), &origin{part: part, at: piece.Position, event: piece.EventIndex})
	}
}

func (l *lane) dropWithdrawn() {
	l.rewrite(func(_ stream.Piece, text []byte, part *Part) []byte {
		if part.withdrawn || part.dropsFirst {
			part.dropsFirst = false
			return nil
		}
		return text
	})
}

func (l *lane) textOfSpan(i int) []byte {
	end := l.text.Len()
	if i+1 < len(l.spans) {
		end = l.spans[i+1].start
	}
	return l.text.Bytes()[l.spans[i].start:end:end]
}

// textOf returns one part's text as it was sent.
func (l *lane) textOf(p *Part) []byte {
	var text []byte
	for i := p.firstSpan; i < len(l.spans) && len(text) < p.sent; i++ {
		switch {
		case l.spans[i].part != p:
		case text == nil:
			text = l.textOfSpan(i)
		default:
			text = append(text, l.textOfSpan(i)...)
		}
	}
	for _, piece := range l.held {
		if piece.part == p {
			text = append(text, l.longest[:piece.length]...)
		}
	}
	return text
}

// giveTextToParts sets the Text of each part that has a span.
func (l *lane) giveTextToParts() {
	var rests map[*Part][]byte // of the parts whose text lies in several spans
	for i, s := range l.spans {
		if s.part.Text == "" {
			s.part.Text = string(l.textOfSpan(i))
			continue
		}
		if rests == nil {
			rests = map[*Part][]byte{}
		}
		rests[s.part] = append(rests[s.part], l.textOfSpan(i)...)
	}
	for p, rest := range rests {
		p.Text += string(rest)
	}
}
