package describe

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxPageText is how many bytes of one text a page shows, unless all is asked for.
const maxPageText = 1 << 20

// A linker cuts the parts of a text into the pieces in which it came, so that each leads to its chunk.
type linker struct {
	Options
	whole  []byte
	pieces []stream.Piece // those that are not used up
	offset int
	byPart map[partKey][]piece // made when it is first needed
}

// A piece is some bytes of a part, with their chunk if the page shows it.
type piece struct {
	size  int
	chunk *view.Chunk
}

func (o Options) newLinker(text *stream.Text) *linker {
	l := &linker{Options: o, whole: text.Bytes()}
	if o.Recording != nil {
		for piece := range text.Pieces() {
			l.pieces = append(l.pieces, piece)
		}
	}
	return l
}

// next returns the text of the next part.
func (l *linker) next(part *stream.Part) view.Text {
	if l.Recording == nil {
		return view.Lines(part.Text)
	}
	var spans view.Text
	start := 0
	for _, piece := range mergeUnlinked(l.piecesOf(part)) {
		text := part.Text[start : start+piece.size]
		if !l.Full {
			text = excerpt.Shorten(text, maxPageText-start)
		}
		span := view.Span{Text: text, Data: true, Multiline: true, Chunk: piece.chunk}
		if piece.chunk == nil {
			span.Remark = "the events of the next " + term.Count(piece.size, "byte") +
				" are not on this page; inspect --full has them"
		}
		spans = append(spans, span)
		start += piece.size
		if start >= maxPageText && !l.Full {
			return append(spans, leftOut(len(part.Text)-maxPageText)...)
		}
	}
	return spans
}

// piecesOf returns pieces whose sizes add up to that of the next part's text.
func (l *linker) piecesOf(part *stream.Part) []piece {
	start := l.offset
	l.offset += len(part.Text)
	inOrder := l.offset <= len(l.whole) && string(l.whole[start:l.offset]) == part.Text
	if !inOrder {
		return l.interleavedPieces(part)
	}
	var pieces []piece
	for start < l.offset {
		for l.pieces[0].End <= start {
			l.pieces = l.pieces[1:]
		}
		end := min(l.pieces[0].End, l.offset)
		pieces = append(pieces, piece{end - start, l.chunkOf(l.pieces[0])})
		start = end
	}
	return pieces
}

// chunkOf returns the chunk that carried a piece of text, or nil if the page leaves it out.
func (l *linker) chunkOf(piece stream.Piece) *view.Chunk {
	if piece.EventIndex >= len(l.Recording.payloads) {
		return nil
	}
	return l.Recording.payloads[piece.EventIndex].shownChunk()
}

// interleavedPieces finds the pieces of a part that came mixed with those of another, from what each event added.
func (l *linker) interleavedPieces(part *stream.Part) []piece {
	if l.byPart == nil {
		l.byPart = map[partKey][]piece{}
		for _, event := range l.Recording.payloads {
			for _, added := range event.Additions {
				if added.Text != "" {
					l.byPart[added.part] = append(l.byPart[added.part], piece{len(added.Text), event.shownChunk()})
				}
			}
		}
	}
	pieces := l.byPart[keyOf(part)]
	size := 0
	for _, piece := range pieces {
		size += piece.size
	}
	if size != len(part.Text) { // A repair has changed the text, so only its start is known.
		return []piece{{len(part.Text), l.Recording.chunkAt(part.Position)}}
	}
	return pieces
}

// mergeUnlinked joins each run of pieces whose chunks are not shown.
func mergeUnlinked(pieces []piece) []piece {
	var merged []piece
	for _, next := range pieces {
		last := len(merged) - 1
		if next.chunk == nil && last >= 0 && merged[last].chunk == nil {
			merged[last].size += next.size
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func leftOut(bytes int) view.Text {
	if bytes <= 0 {
		return nil
	}
	return view.Words(" " + term.Count(bytes, "more byte") + " not shown; inspect --full has all").In(view.Faint)
}
