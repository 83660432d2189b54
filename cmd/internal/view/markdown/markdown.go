// Package markdown draws a description as GitHub's Markdown, ready to paste into a bug report.
//
// What came from a stream is set as code, where it can neither link, mention
// nor render. All other text is escaped, because it may quote a stream.
package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
)

// Draw writes a document. An error in writing stays with the screen.
func Draw(screen *term.Screen, document view.Document) error {
	printer{screen: screen, level: 2}.blocks(document.Blocks)
	return nil
}

// A printer writes blocks. Each ends with an empty line.
type printer struct {
	screen *term.Screen
	level  int // of the next section's heading
}

func (p printer) paragraph(parts ...string) {
	p.screen.Println(parts...)
	p.screen.Println()
}

func (p printer) heading(level int, text string) {
	p.paragraph(strings.Repeat("#", min(level, 6)), " ", text)
}

func (p printer) blocks(blocks []view.Block) {
	for _, block := range blocks {
		p.block(block)
	}
}

func (p printer) block(block view.Block) {
	switch block := block.(type) {
	case view.Section:
		p.section(block)
	case view.Heading:
		p.heading(max(p.level, 3), inline(block.Text))
	case view.Paragraph:
		p.paragraph(inline(block.Text))
	case view.Indented:
		p.blocks(block)
	case view.Verdict:
		p.paragraph(block.Mark(), " ", inline(block.Text))
	case view.Rows:
		p.rows(block.Rows)
	case view.Table:
		p.table(block)
	case view.Code:
		p.code(block)
	case view.Fold:
		if len(block.Blocks) > 0 {
			p.paragraph("<details><summary>", insideHTML(block.Summary), "</summary>")
			p.blocks(block.Blocks)
			p.paragraph("</details>")
		}
	case view.Finding:
		p.finding(block)
	case view.Plot:
		p.plot(block)
	case view.Gap, view.PageOnly, view.Anchor, view.BarChart, view.Timeline:
	}
}

func (p printer) section(section view.Section) {
	if !section.Title.IsEmpty() {
		p.heading(p.level, inline(section.Title))
	}
	if !section.About.IsEmpty() {
		p.paragraph(inline(section.About))
	}
	p.level++
	p.blocks(section.Blocks)
}

// rows writes a list. Text of several lines, and a row's blocks, follow their item unindented.
func (p printer) rows(rows []view.Row) {
	for i, row := range rows {
		label := ""
		if row.Label != "" {
			label = "**" + prose(term.Line(row.Label)) + "**: "
		}
		fenced := hasLinesOfData(row.Text)
		if fenced {
			p.paragraph("- ", strings.TrimSpace(label))
			p.fence("text", visible(row.Text))
		} else {
			p.screen.Println(strings.TrimSpace("- " + label + inline(row.Text)))
		}
		listEnds := len(row.Blocks) > 0 || i == len(rows)-1
		if listEnds && !fenced {
			p.screen.Println()
		}
		p.blocks(row.Blocks)
	}
}

func hasLinesOfData(text view.Text) bool {
	return slices.ContainsFunc(text, func(span view.Span) bool {
		return span.Data && span.Multiline && strings.Contains(span.Text, "\n")
	})
}

func (p printer) table(table view.Table) {
	if len(table.Columns) == 0 {
		return
	}
	heads := make([]string, len(table.Columns))
	rules := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		heads[i] = inline(column.Head)
		rules[i] = "---"
		if column.Numeric {
			rules[i] = "--:"
		}
	}
	p.tableRow(heads)
	p.tableRow(rules)

	for _, row := range table.Rows {
		cells := make([]string, len(table.Columns))
		for i, cell := range row.Cells {
			cells[i] = inline(cell.Text)
			isMarked := cell.Tone == view.Warning || cell.Tone == view.Bad
			if isMarked && cells[i] != "" {
				cells[i] = "<b>" + cells[i] + "</b>"
			}
		}
		if !row.Note.IsEmpty() {
			cells[0] = strings.TrimPrefix(cells[0]+lineBreak, lineBreak) + inline(row.Note)
		}
		p.tableRow(cells)
	}
	p.screen.Println()
}

func (p printer) tableRow(cells []string) {
	for _, cell := range cells {
		p.screen.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.screen.Println("|")
}

func (p printer) code(code view.Code) {
	if code.JSON {
		p.fence("json", term.Display{}.IndentJSON([]byte(code.Text)))
	} else {
		p.fence("text", term.Block(code.Text))
	}
}

// fence writes a code block. Its text has had its control characters spelled out.
func (p printer) fence(language, text string) {
	ticks := ticksAround(text, "```")
	p.paragraph(ticks, language, "\n", strings.TrimRight(text, "\n"), "\n", ticks)
}

func (p printer) finding(f view.Finding) {
	p.heading(max(p.level, 3), f.Severity.String()+": "+prose(f.Summary)+" ("+code(f.Rule)+")")

	text := visible(view.Join(": ", view.Words(f.Place), f.Message))
	if f.Stream != "" {
		text += " (" + term.Line(f.Stream) + ")"
	}
	before := term.Line(f.Excerpt.Before)
	after := term.Line(f.Excerpt.After)
	if before != "" || after != "" {
		text += "\n" + before + after + "\n" + strings.Repeat(" ", term.Width(before)) + "^"
	}
	p.fence("text", text)
	p.rows(f.Details)
}

// plot writes the terminal's timeline as code.
func (p printer) plot(plot view.Plot) {
	var drawn bytes.Buffer
	screen := term.NewScreen(&drawn, term.Display{})
	p.screen.Fail(terminal.Draw(screen, view.Of(plot)))
	p.screen.Fail(screen.Flush())
	if drawn.Len() > 0 {
		p.fence("text", drawn.String())
	}
}
