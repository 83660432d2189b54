package terminal

import (
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

// minColumnWidth is the least width to which a column is squeezed. Below it, rows are stacked.
const minColumnWidth = 12

func (p printer) table(table view.Table) {
	if len(table.Columns) == 0 {
		return
	}
	rows := table.Rows
	if table.HasHead() {
		var head view.TableRow
		for _, column := range table.Columns {
			head.Cells = append(head.Cells, view.Cell{Text: column.Head, Tone: view.Strong})
		}
		rows = append([]view.TableRow{head}, rows...)
	}

	widths, fits := columnWidths(rows, table.Columns, p.boundedWidth())
	if !fits {
		p.stackedTable(table)
		return
	}
	for _, row := range rows {
		p.tableRow(row, table.Columns, widths)
		p.note(row)
	}
}

// columnWidths gives each column the width of its longest line, and then narrows the widest until all fit.
func columnWidths(rows []view.TableRow, columns []view.Column, available int) (widths []int, fits bool) {
	const maxBytesMeasured = 4 << 10
	widths = make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row.Cells {
			for _, line := range wrap(firstBytes(cell.Text, maxBytesMeasured), 0) {
				widths[i] = max(widths[i], min(line.width(), available))
			}
		}
	}

	total := gutter * (len(columns) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > available; total-- {
		widest := -1
		for i, width := range widths {
			canNarrow := width > minColumnWidth && !columns[i].Whole
			if canNarrow && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return nil, false
		}
		widths[widest]--
	}
	return widths, true
}

func cellLines(cell view.Cell, column view.Column, width int) []line {
	text := cell.Text.In(cell.Tone)
	switch {
	case column.NoWrap:
		lines := wrap(text, 0)
		for i := range lines {
			lines[i] = lines[i].fit(width)
		}
		return lines
	case cell.MaxLines > 0:
		return clip(text, width, cell.MaxLines)
	default:
		return wrap(text, width)
	}
}

func (p printer) tableRow(row view.TableRow, columns []view.Column, widths []int) {
	cells := make([][]line, len(row.Cells))
	height := 0
	for i, cell := range row.Cells {
		cells[i] = cellLines(cell, columns[i], max(1, widths[i]))
		height = max(height, len(cells[i]))
	}

	for y := range height {
		var painted strings.Builder
		written := 0 // columns
		start := 0
		for i, lines := range cells {
			if y < len(lines) && len(lines[y]) > 0 {
				at := start
				if columns[i].Numeric {
					at += widths[i] - lines[y].width()
				}
				painted.WriteString(spaces(at - written))
				painted.WriteString(p.screen.Isolate(lines[y].paint(p.screen.Display)))
				written = at + lines[y].width()
			}
			start += widths[i] + gutter
		}
		p.println(painted.String())
	}
}

func (p printer) note(row view.TableRow) {
	if row.Note.IsEmpty() {
		return
	}
	if len(row.Cells) > 0 {
		p = p.indented(2 * gutter)
	}
	p.paragraph(row.Note.In(view.Faint))
}

// stackedTable writes each row as its first cell, with the other cells below it, labelled by their columns.
func (p printer) stackedTable(table view.Table) {
	if !table.Columns[0].Head.IsEmpty() {
		p.paragraph(table.Columns[0].Head.In(view.Strong))
	}
	for _, row := range table.Rows {
		others := view.Rows{FaintLabels: true}
		for i, cell := range row.Cells {
			text := cell.Text.In(cell.Tone)
			if i == 0 {
				p.paragraph(text)
				continue
			}
			label := table.Columns[i].Head.String()
			others.Rows = append(others.Rows, view.Row{Label: label, Text: text, MaxLines: cell.MaxLines})
		}
		p.indented(gutter).rows(others)
		p.note(row)
	}
}
