package page

import (
	"html"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// A writer writes HTML. Tags and the names of attributes are constants, and everything else is escaped here.
type writer struct {
	screen  *term.Screen
	level   int               // of the next heading
	anchors map[string]string // of the top sections, by title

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
	for _, span := range text {
		escaped := html.EscapeString(span.Visible())
		class := string(span.Tone)
		if span.Data {
			class = classes(class, "data")
		}
		if target := w.anchors[span.Section]; target != "" {
			w.open("a", "class", class, "href", "#"+target)
			w.markup(escaped)
			w.close("a")
			continue
		}
		chunk := w.refer(span.Chunk)
		if escaped == "" || (class == "" && chunk == "" && !span.Marked) {
			w.markup(escaped)
			continue
		}

		tag := "span"
		if span.Marked {
			tag = "mark"
		}
		w.open(tag, "class", class, "data-chunk", chunk)
		w.markup(escaped)
		w.close(tag)
	}
}

func classes(names ...string) string {
	return strings.Join(strings.Fields(strings.Join(names, " ")), " ")
}

func (w *writer) headingTag() string { return "h" + strconv.Itoa(min(w.level, 6)) }
