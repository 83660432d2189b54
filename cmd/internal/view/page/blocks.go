package page

import (
	"html"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

func (w *writer) blocks(blocks []view.Block) {
	for _, block := range flatten(blocks) {
		w.block(block)
		w.markup("\n")
	}
}

func (w *writer) wrapped(class string, blocks []view.Block) {
	w.open("div", "class", class)
	w.blocks(blocks)
	w.close("div")
}

func (w *writer) block(block view.Block) {
	switch block := block.(type) {
	case view.Section:
		w.section(block, "")
	case view.Heading:
		w.textElement(w.headingTag(), block.Text)
	case view.Paragraph:
		w.prose(block.Text)
	case view.Indented:
		w.wrapped("indented", block)
	case view.Verdict:
		w.open("p", "class", classes("verdict", string(block.Tone)))
		w.element("b", block.Mark())
		w.textElement("span", block.Text)
		w.close("p")
	case view.Rows:
		if block.Tiles {
			w.tiles(block.Rows)
		} else {
			w.rows(block.Rows)
		}
	case view.Table:
		w.table(block)
	case view.Code:
		w.code(block)
	case view.Fold:
		w.fold(block)
	case view.Anchor:
		w.element("span", "", "class", "anchor", "id", string(block))
	case view.BarChart:
		w.barChart(block)
	case view.Timeline:
		w.timeline(block)
	case view.Finding:
		w.finding(block)
	case view.Plot:
		w.plot(block)
	}
}

// section writes a section. Only one that the index lists has an id.
func (w *writer) section(section view.Section, id string) {
	w.open("section", "id", id)
	w.open("header")
	w.textElement(w.headingTag(), section.Title)
	w.badge(section)
	w.textElement("small", section.About)
	if w.hasIndex && id != "" {
		w.element("a", "↑ Index", "class", "back", "href", "#index")
	}
	w.close("header")
	w.level++
	w.blocks(section.Blocks)
	w.level--
	w.close("section")
}

func (w *writer) fold(fold view.Fold) {
	open := ""
	if fold.Open {
		open = "open"
	}
	w.open("details", "id", string(fold.Anchor), "open", open)
	w.textElement("summary", fold.Summary)
	w.wrapped("folded", fold.Blocks)
	w.close("details")
}

// walkable returns the attributes of an element in which the arrow keys move from chunk to chunk.
func (w *writer) walkable(class string) []string {
	w.hasPieces = true
	return []string{"class", classes(class, "walk"), "tabindex", "0"}
}

func hasChunks(text view.Text) bool {
	return slices.ContainsFunc(text, func(span view.Span) bool { return span.Chunk != nil && !span.IsPlace })
}

func (w *writer) prose(text view.Text) {
	switch {
	case text.IsEmpty():
	case hasChunks(text) && hasRightToLeft(text) && text.IsProse():
		w.textElement("p", text, w.walkable("pieces prose")...)
	case hasChunks(text):
		w.textElement("p", text, w.walkable("pieces")...)
	default:
		w.textElement("p", text)
	}
}

func (w *writer) rows(rows []view.Row) {
	if len(rows) == 0 {
		return
	}
	w.open("dl")
	for _, row := range rows {
		w.element("dt", row.Label, "id", string(row.Anchor))
		w.open("dd")
		w.prose(row.Text)
		w.blocks(row.Blocks)
		w.close("dd")
	}
	w.close("dl")
}

func (w *writer) tiles(rows []view.Row) {
	w.open("dl", "class", "tiles")
	for _, row := range rows {
		w.open("div")
		w.element("dt", row.Label)
		w.textElement("dd", row.Text)
		w.close("div")
	}
	w.close("dl")
}

func (w *writer) code(code view.Code) {
	text := term.Block(code.Text)
	if code.JSON {
		text = term.Display{}.IndentJSON([]byte(code.Text))
	}
	escaped := html.EscapeString(text)
	if term.HasRightToLeft(text) {
		escaped = isolateStrings(escaped)
	}
	w.markup("<pre>\n" + escaped + "</pre>") // a browser drops the first newline
}

func (w *writer) finding(f view.Finding) {
	w.open("div", "class", classes("finding", string(view.SeverityTone(f.Severity))))

	w.open("div", "class", "headline", "data-chunk", w.refer(f.Chunk))
	severity := view.Words(f.Severity.String()).In(view.Strong)
	w.textElement("p", view.Join(" ", severity, f.Message))
	place := view.Words(words.Join(", ", f.Place, f.Stream)).AsPlaceOf(f.Chunk)
	w.textElement("small", view.Join("  ", place, view.Data(f.Rule)))
	w.close("div")

	if f.Excerpt != (stream.Excerpt{}) && len(f.Evidence) == 0 {
		before := view.Span{Text: f.Excerpt.Before, Tone: view.Faint}
		w.textElement("pre", view.Text{before, {Text: f.Excerpt.After, Tone: "from-here"}})
	}
	w.blocks(f.Evidence)
	w.rows(f.Details)
	w.close("div")
}
