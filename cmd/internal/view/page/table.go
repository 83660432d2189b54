package page

import (
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

func (w *writer) table(table view.Table) {
	// On a phone, a row of a wide table becomes a list, labelled by the heads.
	stacks := table.HasHead() && len(table.Columns) > 2
	class := "table"
	if stacks {
		class = "table stacks"
	}
	if slices.ContainsFunc(table.Rows, rowHasChunks) {
		w.open("div", walkable(class)...)
	} else {
		w.open("div", "class", class)
	}
	w.open("table")

	if table.HasHead() {
		w.markup("<thead><tr>")
		for _, column := range table.Columns {
			w.textElement("th", column.Head, "class", alignment(column))
		}
		w.markup("</tr></thead>")
	}
	for _, row := range table.Rows {
		w.tableRow(row, table.Columns, stacks)
	}

	w.close("table")
	w.close("div")
}

func rowHasChunks(row view.TableRow) bool {
	return slices.ContainsFunc(row.Cells, func(cell view.Cell) bool { return hasChunks(cell.Text) })
}

func alignment(column view.Column) string {
	if column.Numeric {
		return "numeric"
	}
	return ""
}

func (w *writer) tableRow(row view.TableRow, columns []view.Column, labelled bool) {
	if len(row.Cells) > 0 {
		w.open("tr")
		for i, cell := range row.Cells {
			label := ""
			if labelled && i > 0 {
				label = columns[i].Head.String()
			}
			class := classes(string(cell.Tone), alignment(columns[i]))
			w.textElement("td", cell.Text, "class", class, "data-label", label)
		}
		w.markup("</tr>\n")
	}
	if !row.Note.IsEmpty() {
		class := "left-out"
		if len(row.Cells) > 0 {
			class = "remark"
		}
		w.open("tr", "class", class)
		w.textElement("td", row.Note, "colspan", strconv.Itoa(len(columns)))
		w.markup("</tr>\n")
	}
}
