package diffcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// Options say how much of a result is shown.
type Options struct {
	diff.Options
	Context int  // unchanged rows around a change
	Unfold  bool // show every chunk and every detail
	// Page says that the blocks are for a page, which has room for more rows, and shows the payload of each chunk.
	Page bool
}

// blocks describes a comparison.
func (c Comparison) blocks(o Options) []view.Block {
	blocks := []view.Block{c.legend()}
	if c.showsProviders() || (o.Shape && c.isPaired()) {
		return append(blocks, c.providerBlocks(o)...)
	}
	for _, s := range c.compared() {
		blocks = append(blocks, c.pairBlocks(s, o)...)
	}
	return blocks
}

// title names one comparison of many.
func (c Comparison) title() string {
	first := c.present()[0].track
	return cmp.Or(excerpt.Shorten(first.ID, 80), words.Title(first.Stream))
}

// section describes one comparison of many.
func (c Comparison) section(o Options) view.Section {
	badge := "same"
	if c.Differs() {
		badge = "different"
	}
	return view.Section{
		Title:  view.Data(c.title()),
		About:  view.Words(strings.Join(c.differingFields(), ", ")),
		Badge:  badge,
		Tone:   c.tone(),
		Blocks: c.blocks(o),
	}
}

// legend says which stream each letter stands for.
func (c Comparison) legend() view.Block {
	var lines []legendLine
	for _, s := range c.present() {
		about := words.Join(", ", excerpt.Shorten(s.track.Model, 60), words.Kind(s.track.Stream))
		if s.track.Replies() > 1 {
			about += ", joined from the " + term.Number(s.track.Replies()) + " replies of a tool loop"
		}
		lines = append(lines, legendLine{letter: s.Letter, name: words.Title(s.track.Stream), about: about})
	}
	return legendOf(lines)
}

type legendLine struct {
	letter, name, about string
}

// legendOf keeps each name on one line where it can, so that a path can be copied.
func legendOf(lines []legendLine) view.Table {
	const maxUnbrokenWidth = 60
	table := view.Table{Columns: view.Columns("", "", "")}
	longest := 0
	for _, line := range lines {
		letter := view.Words(line.letter + " =").In(view.Strong)
		name := view.Data(line.name).In(view.Strong)
		table.Rows = append(table.Rows, view.Cells(letter, name, view.Words(line.about).In(view.Faint)))
		longest = max(longest, term.Width(line.name))
	}
	table.Columns[1].Whole = longest <= maxUnbrokenWidth
	return table
}

// pairBlocks describes one side against the first.
func (c Comparison) pairBlocks(s side, o Options) []view.Block {
	first := c.sides[0]
	verdict := describeVerdict(s.result)
	if len(c.sides) > 2 {
		verdict = s.Letter + " against " + first.Letter + ", " + verdict
	}
	blocks := []view.Block{view.Gap{}, view.Verdict{Tone: toneOf(s.result), Text: view.Words(verdict)}}
	differences := differenceWriter{first: first, other: s, options: o}
	if first.track == nil || s.track == nil {
		return append(blocks, differences.blocks()...)
	}

	pair := []side{first, s}
	isMeaning := s.result.View == diff.ViewMeaning
	if isMeaning || o.Page {
		differences.messages = c.messageTable(pair, o)
	}
	blocks = append(blocks, differences.blocks()...)
	if differences.messages != nil {
		blocks = append(blocks, view.Gap{}, differences.messages.Table)
	}
	hasRowsToShow := !isMeaning && s.result.Verdict != diff.Identical
	if hasRowsToShow || o.Unfold || o.Page {
		blocks = append(blocks, rowBlocks(first, s, o)...)
	}
	return append(blocks, timingBlocks(pair, o)...)
}

func describeVerdict(r *diff.Result) string {
	var verdict string
	switch r.Verdict {
	case diff.Identical:
		verdict = "identical: every payload is the same"
	case diff.SameMessage:
		verdict = "same message"
	default:
		verdict = "different in " + words.List(topFields(r.Differences)...)
		if r.A == nil || r.B == nil {
			verdict = "different: the stream has no partner"
		}
	}
	return words.Join(", but ", verdict, strings.Join(r.Caveats, "; "))
}

// differingFields lists in which fields the sides differ.
func (c Comparison) differingFields() []string {
	var all []diff.Difference
	for _, s := range c.compared() {
		all = append(all, s.result.Differences...)
	}
	return topFields(all)
}

// topFields lists the fields of some differences once each.
func topFields(differences []diff.Difference) []string {
	var fields []string
	for _, d := range differences {
		if !slices.Contains(fields, topField(d)) {
			fields = append(fields, topField(d))
		}
	}
	return fields
}

// topField returns the first part of a difference's field: usage for usage.total_tokens. A finding keeps its rule.
func topField(d diff.Difference) string {
	field := d.Field
	if strings.HasPrefix(field, "choices[") {
		_, field, _ = strings.Cut(field, ".")
	}
	if end := strings.IndexAny(field, ".["); end > 0 && !isFinding(d) {
		field = field[:end]
	}
	return field
}

func isFinding(d diff.Difference) bool { return strings.HasPrefix(d.Field, "findings.") }
