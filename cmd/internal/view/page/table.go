package page

import (
	"slices"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

func (w *writer) table(table view.Table) {
	// On a phone, a row of a wide table becomes a list, labelled by the heads.
	class := "table"
	switch {
	case table.SideBySide:
		class = "table side-by-side"
	case table.Grid:
		class = "table grid"
	case table.HasHead() && len(table.Columns) > 2:
		class = "table stacks"
	}
	if slices.ContainsFunc(table.Rows, rowHasChunks) {
		w.open("div", w.walkable(class)...)
	} else {
		w.open("div", "class", class)
	}
	w.open("table")
	layouts := layoutsOf(table)

	if table.HasHead() {
		w.markup("<thead><tr>")
		for i, column := range table.Columns {
			w.textElement("th", column.Head, "class", layouts[i].class)
		}
		w.markup("</tr></thead>")
	}
	for _, row := range table.Rows {
		w.tableRow(row, layouts)
	}

	w.close("table")
	w.close("div")
}

func rowHasChunks(row view.TableRow) bool {
	return slices.ContainsFunc(row.Cells, func(cell view.Cell) bool { return hasChunks(cell.Text) })
}

// A layout is how the cells of a column are set.
type layout struct {
	class string
	label string // shown above each cell where a row is stacked
}

func layoutsOf(table view.Table) []layout {
	// A browser breaks even the shortest cells to make room for long ones, unless it is told not to.
	const maxShort = 14
	layouts := make([]layout, len(table.Columns))
	for i, column := range table.Columns {
		isLong := func(row view.TableRow) bool {
			return i < len(row.Cells) && len(row.Cells[i].Text.String()) > maxShort
		}
		switch {
		case table.SideBySide && column.Whole:
			layouts[i].class = "labels"
		case table.SideBySide:
		case column.Numeric:
			layouts[i].class = "numeric"
		case !slices.ContainsFunc(table.Rows, isLong):
			layouts[i].class = "short"
		}
		if i > 0 {
			layouts[i].label = column.Head.String()
		}
	}
	return layouts
}

func (w *writer) tableRow(row view.TableRow, layouts []layout) {
	if len(row.Cells) > 0 {
		w.open("tr", "id", string(row.Anchor))
		for i, cell := range row.Cells {
			class := classes(string(cell.Tone), layouts[i].class)
			w.textElement("td", cell.Text, "class", class, "data-label", layouts[i].label)
		}
		w.markup("</tr>\n")
	}
	if !row.Note.IsEmpty() {
		class := "left-out"
		if len(row.Cells) > 0 {
			class = "remark"
		}
		w.open("tr", "class", class)
		w.textElement("td", row.Note, "colspan", strconv.Itoa(len(layouts)))
		w.markup("</tr>\n")
	}
}
