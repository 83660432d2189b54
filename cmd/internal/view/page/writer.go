package page

import (
	"cmp"
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

// A writer writes HTML. Tags and the names of attributes are constants, and everything else is escaped here.
type writer struct {
	screen  *term.Screen
	level   int               // of the next heading
	anchors map[string]string // of the top sections, by title

	full      bool // no limit applies
	hasIndex  bool
	hasPieces bool // some text or table leads to its chunks

	chunks  []*view.Chunk // those that the page refers to
	numbers map[*view.Chunk]int
}

// markup writes HTML that is the program's own.
func (w *writer) markup(text string) { w.screen.WriteString(text) }

// open writes a start tag. Attributes are names and values in turn, and those with no value are left out.
func (w *writer) open(tag string, attributes ...string) {
	w.markup("<" + tag)
	for i := 0; i < len(attributes); i += 2 {
		name, value := attributes[i], attributes[i+1]
		if value != "" {
			w.markup(" " + name + `="` + html.EscapeString(term.Line(value)) + `"`)
		}
	}
	w.markup(">")
}

func (w *writer) close(tag string) { w.markup("</" + tag + ">") }

// element writes an element that holds one line of text.
func (w *writer) element(tag, text string, attributes ...string) {
	w.open(tag, attributes...)
	w.markup(html.EscapeString(term.Line(text)))
	w.close(tag)
}

func (w *writer) textElement(tag string, text view.Text, attributes ...string) {
	w.open(tag, attributes...)
	w.text(text)
	w.close(tag)
}

func (w *writer) text(text view.Text) {
	isolates := hasRightToLeft(text) && !text.IsProse()
	saidLimit := false
	for _, span := range text {
		chunk := w.refer(span.Chunk)
		if span.Chunk != nil && chunk == "" && !saidLimit {
			span.Remark = "past this page's limit of events"
			saidLimit = true
		}
		escaped := html.EscapeString(span.Visible())
		if isolates {
			escaped = isolateStrings(escaped)
			if span.Data && !span.Multiline {
				escaped = `<bdi dir="ltr">` + escaped + "</bdi>"
			}
		}
		w.span(span, escaped, chunk)
	}
}

func (w *writer) span(span view.Span, escaped, chunk string) {
	class := string(span.Tone)
	if span.Data {
		class = classes(class, "data")
	}
	target := cmp.Or(string(span.Target), w.anchors[span.Section])
	tag, href := "span", ""
	switch {
	case span.Share > 0:
		w.meter(span)
		return
	case span.Text == "":
		return
	case target != "":
		tag, href = "a", "#"+target
		chunk = ""
	case span.IsPlace && chunk != "":
		tag, href = "a", "#panel"
	case span.Marked:
		tag = "mark"
	case class == "" && chunk == "" && span.Remark == "":
		w.markup(escaped)
		return
	}
	w.open(tag, "href", href, "class", class, "data-chunk", chunk, "data-remark", span.Remark)
	w.markup(escaped)
	w.close(tag)
}

func (w *writer) meter(span view.Span) {
	w.open("svg", "class", classes("meter", string(span.Tone)), "aria-hidden", "true")
	w.element("rect", "", "width", percent(100*span.Share), "height", "100%", "rx", "2")
	w.close("svg")
}

func hasRightToLeft(text view.Text) bool {
	return slices.ContainsFunc(text, func(span view.Span) bool { return term.HasRightToLeft(span.Text) })
}

// isolateStrings ends right-to-left text at each quotation mark of some escaped text. A browser would otherwise
// swap the items of a Hebrew array. The style sheet does it, so that what is copied stays the same.
func isolateStrings(escaped string) string {
	return strings.ReplaceAll(escaped, "&#34;", `<span class="quote">&#34;</span>`)
}

func classes(names ...string) string { return words.Join(" ", names...) }

func (w *writer) headingTag() string { return "h" + strconv.Itoa(min(w.level, 6)) }
