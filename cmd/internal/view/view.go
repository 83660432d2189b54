// Package view is the description of a result: a small set of blocks, such as
// rows, tables and findings, that belong to no format.
//
// A command describes its result once. The packages terminal, markdown and
// page draw the description, so no format can say less than another. Text in
// a description is never escaped: each format escapes it for its own place.
package view

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A Draw function writes a document in one format. Text and Markdown can be
// drawn a few blocks at a time, as results come in. A page is drawn once.
type Draw func(*term.Screen, Document) error

// A Document is a result. Only a page shows its title and version.
type Document struct {
	Title   string // the command and its inputs
	Version string // of ssescope
	Blocks  []Block
	Full    bool // a page leaves nothing out, however large it gets
	Live    bool // a page fetches itself again, and shows what has changed
}

// Of returns a document with no title.
func Of(blocks ...Block) Document { return Document{Blocks: blocks} }

// A Block is one of the types below.
type Block interface{ block() }

// Is reports whether a block is of one type.
func Is[Kind Block](block Block) bool {
	_, isKind := block.(Kind)
	return isKind
}

// A Section holds the blocks about one thing, such as a stream, a conversation
// or a comparison. A page with several sections begins with an index of them.
type Section struct {
	Title  Text
	About  Text   // follows the title faintly, such as a model and an id
	Badge  string // the outcome in a word, for a page and its index
	Tone   Tone   // of the badge. The index puts Bad first, then Warning
	Blocks []Block
}

// A Heading names the blocks that follow it.
type Heading struct{ Text Text }

// A Paragraph is text that wraps.
type Paragraph struct{ Text Text }

// A Gap is an empty line in a terminal. The other formats space blocks themselves.
type Gap struct{}

// An Anchor is a place that [Text.To] can lead to on a page. Its name is the program's own, and is unique.
type Anchor string

// Indented blocks belong to the block before them.
type Indented []Block

// A Verdict concludes. Its mark is ✓ for [Good], ! for [Warning], ✗ for [Bad], and otherwise ?.
type Verdict struct {
	Tone Tone
	Text Text
}

// Mark returns the sign that gives the verdict's tone without colour.
func (v Verdict) Mark() string {
	switch v.Tone {
	case Good:
		return "✓"
	case Warning:
		return "!"
	case Bad:
		return "✗"
	default:
		return "?"
	}
}

// Rows are values with labels.
type Rows struct {
	Rows []Row
	// LabelWidth is the column at which a terminal starts the values. If it is 0, the longest label decides.
	LabelWidth  int
	FaintLabels bool
	// Tiles says that the rows are headline figures. A page sets them side by side, with their strong text large.
	Tiles bool
}

// Add appends a row, unless its text is empty.
func (r *Rows) Add(label string, text Text) {
	if !text.IsEmpty() {
		r.Rows = append(r.Rows, Row{Label: label, Text: text})
	}
}

// A Row is one labelled value.
type Row struct {
	Label    string
	Text     Text
	MaxLines int     // a terminal cuts the text after so many lines; 0 for no limit
	Blocks   []Block // below the text, clear of the label
	Anchor   Anchor
}

// A Table has a cell for each column in each row. Where the columns do not
// fit, each row becomes a list of its cells, labelled by the columns' heads.
type Table struct {
	Columns []Column
	Rows    []TableRow
	// Grid says that the cells are single words. A narrow page then scrolls the table, and does not make lists of it.
	Grid bool
	// SideBySide says that the columns hold versions of one text. A page makes them equally wide,
	// but for a Whole one, which holds their labels.
	SideBySide bool
}

// HasHead reports whether any column is named.
func (t Table) HasHead() bool {
	for _, column := range t.Columns {
		if !column.Head.IsEmpty() {
			return true
		}
	}
	return false
}

// A Column names the cells below it.
type Column struct {
	Head    Text
	Numeric bool // aligned to the right
	NoWrap  bool // a terminal cuts each long line of a cell, and does not wrap it
	Whole   bool // a terminal never narrows it, as it holds names to copy
}

// Columns returns plain columns with the given heads.
func Columns(heads ...string) []Column {
	columns := make([]Column, len(heads))
	for i, head := range heads {
		columns[i].Head = Words(head)
	}
	return columns
}

// A TableRow is a row of a [Table]. One with only a note can stand for rows that are left out.
type TableRow struct {
	Cells  []Cell
	Note   Text // below the cells, across the table
	Anchor Anchor
}

// Cells returns a row of plain cells.
func Cells(texts ...Text) TableRow {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return TableRow{Cells: cells}
}

// A Cell is one value in a [Table].
type Cell struct {
	Text     Text
	Tone     Tone // marks the whole cell, such as an odd value or a removed chunk
	MaxLines int  // a terminal cuts the text after so many lines; 0 for no limit
}

// Code is text whose lines and spaces matter. It is never wrapped in a terminal, so it can be copied.
type Code struct {
	Text string
	JSON bool // Text is valid JSON, to be indented and coloured
}

// A Fold is detail that a page and Markdown open on a click. A terminal shows
// only the summary and the hint, and nothing at all if there is no hint.
type Fold struct {
	Summary Text
	Hint    string // how to see the blocks in a terminal, such as "--notes lists them"
	Blocks  []Block
	Open    bool // a page shows it open at first
	Anchor  Anchor
}

// PageOnly blocks are too long or too interactive for a terminal or for Markdown.
type PageOnly []Block

// A Finding is a fault at a place. Package describe makes one from a [stream.Finding].
type Finding struct {
	Severity stream.Severity
	Rule     string // the id
	Summary  string // the rule's
	Place    string // such as "capture.sse:12:7"; may be empty
	Message  Text
	Stream   string // which stream and event it is in, where the place does not say
	Excerpt  stream.Excerpt
	Evidence []Block // what only a page has room for
	Details  []Row
	Chunk    *Chunk // the event at fault; may be nil
}

func (Section) block()   {}
func (Heading) block()   {}
func (Paragraph) block() {}
func (Gap) block()       {}
func (Indented) block()  {}
func (Verdict) block()   {}
func (Rows) block()      {}
func (Table) block()     {}
func (Code) block()      {}
func (Fold) block()      {}
func (PageOnly) block()  {}
func (Finding) block()   {}
func (Plot) block()      {}
func (Anchor) block()    {}
func (BarChart) block()  {}
func (Timeline) block()  {}
