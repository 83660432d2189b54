package diffcmd

import (
	"slices"
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A mark is the bytes of a text that its partner lacks. It is empty where the partner only has more.
type mark struct {
	start, end int
}

// textMarks returns where a text differs from its partner, or nothing if most of it does.
func textMarks(text, partner []byte) []mark {
	var marks []mark
	marked := 0
	for _, edit := range align.Edits(text, partner) {
		marks = append(marks, mark{edit.FromA, edit.ToA})
		marked += edit.ToA - edit.FromA
	}
	isContinuation := len(marks) == 1 && marks[0].start == len(partner) && len(partner) > 0
	if 2*marked > len(text) && !isContinuation {
		return nil
	}
	return marks
}

// maxMarkedValue is the length above which only the bytes that differ are marked in a string, and not all of it.
const maxMarkedValue = 80

// argumentMarks returns the values in which arguments differ from their partner's as JSON, where spacing, escapes and
// the order of fields do not count. Arguments that are not both objects are compared as text.
func argumentMarks(arguments, partner payload.JSON) []mark {
	own := arguments.Value()
	other := partner.Value()
	if own.Kind() != payload.Object || other.Kind() != payload.Object {
		return textMarks(arguments, partner)
	}
	var marks []mark
	for _, change := range payload.Changes(own, other) {
		if !change.A.Exists() {
			continue
		}
		start := change.A.Offset()
		var inside []mark
		if len(change.A.Raw()) > maxMarkedValue && change.A.Kind() == payload.String {
			inside = textMarks(change.A.Raw(), change.B.Raw())
		}
		if inside == nil {
			inside = []mark{{0, len(change.A.Raw())}}
		}
		for _, m := range inside {
			marks = append(marks, mark{start + m.start, start + m.end})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return a.start - b.start })
	return marks
}

// How much of a long text is shown without --chunks.
const (
	maxUncutBytes = 160 // a text of this length is shown whole
	contextBytes  = 30  // on each side of a mark
	maxMarks      = 4
)

// markedText shows a text with its marks. Of a long one it shows the text around each mark, or else the start.
func markedText(text []byte, marks []mark, o Options) view.Text {
	var shown view.Text
	add := func(piece string, isMarked bool) {
		shown = append(shown, view.Span{Text: piece, Data: true, Marked: isMarked, Multiline: o.Page})
	}
	if len(marks) == 0 {
		add(excerpt.Shorten(text, o.limit(len(text), maxTextBytes)), false)
		return shown
	}
	context := o.limit(len(text), contextBytes)
	if o.limit(len(text), maxUncutBytes) == len(text) {
		context = len(text)
	}
	// addUnmarked shows so many bytes at the start and at the end of a stretch.
	addUnmarked := func(stretch []byte, head, tail int) {
		if len(stretch) <= head+tail+context {
			add(string(stretch), false)
			return
		}
		head = startOfRune(stretch, head)
		resume := startOfRune(stretch, len(stretch)-tail)
		add(string(stretch[:head]), false)
		shown = append(shown, view.Words(" ⋯ "+term.Count(resume-head, "byte")+" ⋯ ").In(view.Faint)...)
		add(string(stretch[resume:]), false)
	}

	done := 0
	head := 0
	count := o.limit(len(marks), maxMarks)
	for _, m := range marks[:count] {
		addUnmarked(text[done:m.start], head, context)
		add(excerpt.Shorten(text[m.start:m.end], o.limit(m.end-m.start, maxUncutBytes)), true)
		done = m.end
		head = context
	}
	addUnmarked(text[done:], context, 0)
	if count < len(marks) {
		return view.Join("\n", shown, moreToShow(len(marks)-count))
	}
	return shown
}

func startOfRune(text []byte, offset int) int {
	for 0 < offset && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
