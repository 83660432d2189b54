package describe

import (
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A comparison shows so many bytes of what differs, and of the equal text on each side of it.
const (
	maxDifference = 4000
	maxEqual      = 300
)

// sideBySide shows a value as it was streamed and as it was sent back, with what differs marked.
func sideBySide(c *stream.Comparison, streamed view.Text) view.Table {
	prefix := conversation.CommonPrefix(c.Streamed, c.SentBack)
	suffix := commonSuffix(c.Streamed[prefix:], c.SentBack[prefix:])
	side := func(text string) view.Text {
		if text == "" {
			return view.Words("nothing").In(view.Faint)
		}
		differs := excerpt.Shorten(text[prefix:len(text)-suffix], maxDifference)
		after := excerpt.Shorten(text[len(text)-suffix:], maxEqual)
		return view.Concat(view.Lines(endOf(text[:prefix])), view.Lines(differs).Mark(), view.Lines(after))
	}
	return view.Table{
		SideBySide: true,
		Columns: []view.Column{
			{Head: streamed},
			{Head: view.Join(" in ", view.Words("sent back"), view.Data(c.Path))},
		},
		Rows: []view.TableRow{view.Cells(side(c.Streamed), side(c.SentBack))},
	}
}

// commonSuffix returns how many bytes of whole characters two texts share at their end.
func commonSuffix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for n > 0 && !utf8.RuneStart(a[len(a)-n]) {
		n--
	}
	return n
}

// endOf returns the last bytes of a text, and marks the cut.
func endOf(text string) string {
	start := len(text) - maxEqual
	if start <= 0 {
		return text
	}
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return "…" + text[start:]
}
