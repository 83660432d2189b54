// Package terminal draws a description as text: coloured and wrapped on a terminal, and plain in a pipe.
package terminal

import (
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

const (
	gutter = 2 // the spaces between two columns
	// pipeWidth bounds tables and cut text in a pipe, where nothing else is wrapped.
	pipeWidth = 120
	// minTextWidth is the least room that text gets, however deep it is indented.
	minTextWidth = 20
)

// Draw writes a document. An error in writing stays with the screen.
func Draw(screen *term.Screen, document view.Document) error {
	printer{screen: screen}.blocks(document.Blocks)
	return nil
}

// A printer writes blocks at an indentation.
type printer struct {
	screen *term.Screen
	indent int
}

func (p printer) indented(columns int) printer {
	p.indent += columns
	return p
}

// width returns the columns left for text, or 0 if text is not to be wrapped.
func (p printer) width() int {
	if p.screen.Width == 0 {
		return 0
	}
	return p.boundedWidth()
}

// boundedWidth is like width, for what must be fitted even in a pipe.
func (p printer) boundedWidth() int {
	if p.screen.Width == 0 {
		return max(minTextWidth, pipeWidth-p.indent)
	}
	return max(minTextWidth, p.screen.Width-p.indent)
}

func spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// println writes one line that is escaped and painted already.
func (p printer) println(painted string) {
	if painted == "" {
		p.screen.Println()
		return
	}
	p.screen.Println(spaces(p.indent), painted)
}

func (p printer) blocks(blocks []view.Block) {
	for i, block := range blocks {
		if view.Is[view.Section](block) && i > 0 && !view.Is[view.Gap](blocks[i-1]) {
			p.screen.Println()
		}
		p.block(block)
	}
}

func (p printer) block(block view.Block) {
	switch block := block.(type) {
	case view.Section:
		p.title(block)
		p.blocks(block.Blocks)
	case view.Heading:
		p.paragraph(block.Text.In(view.Strong))
	case view.Paragraph:
		p.paragraph(block.Text)
	case view.Gap:
		p.screen.Println()
	case view.Indented:
		p.indented(gutter).blocks(block)
	case view.Verdict:
		p.hang(view.Span{Text: block.Mark(), Tone: block.Tone}, 2, block.Text.In(block.Tone), 0)
	case view.Rows:
		p.rows(block)
	case view.Table:
		p.table(block)
	case view.Code:
		p.code(block)
	case view.Fold:
		if block.Hint != "" {
			p.paragraph(view.Join("; ", block.Summary, view.Words(block.Hint)).In(view.Faint))
		}
	case view.Finding:
		p.finding(block)
	case view.Plot:
		p.plot(block)
	case view.PageOnly, view.Anchor, view.BarChart, view.Timeline:
	}
}

// title writes a section's title, and what it is about on the same line if there is room.
func (p printer) title(section view.Section) {
	title := section.Title.In(view.Strong)
	about := section.About.In(view.Faint)
	both := view.Join("  ", title, about)
	switch {
	case both.IsEmpty():
	case len(wrap(both, p.width())) == 1:
		p.paragraph(both)
	default:
		p.unwrapped(title)
		if !about.IsEmpty() {
			p.paragraph(about)
		}
	}
}

// unwrapped leaves it to the terminal to fold a long line, so that a path in it can be clicked or copied.
func (p printer) unwrapped(text view.Text) {
	for _, line := range wrap(text, 0) {
		p.println(line.paint(p.screen.Display))
	}
}

func (p printer) paragraph(text view.Text) {
	for _, line := range wrap(text, p.width()) {
		p.println(line.paint(p.screen.Display))
	}
}

// hang writes text after a label, and wraps it clear of the label.
func (p printer) hang(label view.Span, labelWidth int, text view.Text, maxLines int) {
	body := p.indented(labelWidth)
	var lines []line
	if maxLines > 0 {
		lines = clip(text, body.boundedWidth(), maxLines)
	} else {
		lines = wrap(text, body.width())
	}

	endsWithNewline := len(lines) > 1 && len(lines[len(lines)-1]) == 0
	if endsWithNewline {
		lines = lines[:len(lines)-1]
	}

	label.Text = label.Visible()
	lead := line{label}
	first := lead.paint(p.screen.Display)
	labelFits := lead.width() < labelWidth
	if labelFits && len(lines[0]) > 0 {
		first += spaces(labelWidth-lead.width()) + lines[0].paint(p.screen.Display)
	}
	if labelFits || len(lines[0]) == 0 {
		lines = lines[1:]
	}
	p.println(first)
	for _, line := range lines {
		body.println(line.paint(p.screen.Display))
	}
}

func (p printer) rows(rows view.Rows) {
	labelTone := view.Strong
	if rows.FaintLabels {
		labelTone = view.Faint
	}
	labelWidth := rows.LabelWidth
	if labelWidth == 0 {
		for _, row := range rows.Rows {
			labelWidth = max(labelWidth, term.Width(term.Line(row.Label))+gutter)
		}
		labelWidth = min(labelWidth, p.boundedWidth()/2)
	}
	for _, row := range rows.Rows {
		p.hang(view.Span{Text: row.Label, Tone: labelTone}, labelWidth, row.Text, row.MaxLines)
		p.indented(labelWidth).blocks(row.Blocks)
	}
}

func (p printer) code(code view.Code) {
	var text string
	if code.JSON {
		text = p.screen.IndentJSON([]byte(code.Text))
	} else {
		text = term.Block(strings.TrimRight(code.Text, "\n"))
	}
	for line := range strings.SplitSeq(text, "\n") {
		if code.JSON {
			line = p.screen.IsolateStrings(line)
		}
		p.println(line)
	}
}
