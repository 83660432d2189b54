package turns

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

func (g group) String() string {
	name := excerpt.Shorten(g.name, maxName)
	switch g.kind {
	case kindSystem:
		return "system prompt"
	case kindTool:
		return "definition of " + name
	case kindResult:
		return "results of " + name
	case kindOther:
		return "other: media, or the server's own"
	default:
		return string(g.kind) + " messages"
	}
}

// tokenCount writes a number of tokens, with a tilde if it is an estimate.
func tokenCount(tokens float64, isEstimated bool) string {
	if isEstimated {
		return "~" + number(tokens)
	}
	return number(tokens)
}

// contextBlocks lists the parts of the last request, and the tools that are never called.
func (r *Run) contextBlocks() []view.Block {
	context := r.contextOf(r.last)
	unit, total := "bytes", float64(max(1, r.last.bytes))
	note := "The server reported no usage, so the tokens are unknown."
	if r.last.isMeasured() {
		unit, total = "tokens", r.last.bill.Tokens.Input.Value
		note = "~ marks an estimate; the others are measured from the growth between turns."
	}
	head := view.Concat(view.Words("context of "), r.name(r.last))
	table := view.Table{Grid: true, Columns: []view.Column{
		{Head: head}, {Head: view.Words(unit), Numeric: true}, {Numeric: true}, {NoWrap: true},
	}}
	tones := r.tones(context)
	addRow := func(table *view.Table, name view.Text, amount float64, isEstimated bool, tone view.Tone) {
		share := view.Words(percent(amount, total)).In(view.Faint)
		meter := view.Meter(min(1, amount/max(1, context[0].amount())), tone)
		table.Rows = append(table.Rows, view.Cells(name, view.Words(tokenCount(amount, isEstimated)), share, meter))
	}

	others := table
	rest := 0.0
	for i, s := range context {
		name := view.Words(s.String()).To(r.partAnchor(s.largest))
		if r.isUnused(s.group) {
			name = view.Concat(name, view.Words(" (unused)").In(view.Warning))
		}
		if i < maxShares-1 || len(context) == maxShares || r.options.Full {
			addRow(&table, name, s.amount(), s.isEstimated, tones.of(s.group))
		} else {
			addRow(&others, name, s.amount(), s.isEstimated, tones.of(s.group))
			rest += s.amount()
		}
	}
	var fold view.PageOnly
	if len(others.Rows) > 0 {
		name := view.Words(term.Count(len(others.Rows), "smaller part"))
		addRow(&table, name.In(view.Faint), rest, r.last.isMeasured(), view.Faint)
		fold = view.PageOnly{view.Fold{Summary: view.Words("list them"), Blocks: []view.Block{others}}}
	}
	blocks := []view.Block{table, fold, view.Paragraph{Text: view.Words(note).In(view.Faint)}}
	if unused := r.unused(context, unit); !unused.IsEmpty() {
		rows := view.Rows{LabelWidth: labelWidth}
		rows.Add("unused", unused)
		blocks = append(blocks, view.Gap{}, rows)
	}
	return blocks
}

// unused names the tools that are paid for and never called.
func (r *Run) unused(context []*share, unit string) view.Text {
	var names []view.Text
	var each float64
	for _, s := range context {
		if r.isUnused(s.group) {
			names = append(names, view.Data(excerpt.Shorten(s.name, maxName)).To(r.partAnchor(s.largest)))
			each += s.amount()
		}
	}
	if len(names) == 0 {
		return nil
	}
	inAll := 0.0
	inLast := max(1, r.unusedTokens(r.last))
	for _, t := range r.shown {
		inAll += math.Round(each * r.unusedTokens(t) / inLast)
	}
	text := fmt.Sprintf("%s never called, at %s %s a request",
		term.Count(len(names), "tool"), tokenCount(each, r.last.isMeasured()), unit)
	if len(r.shown) > 1 && inAll > each {
		text += " and " + tokenCount(inAll, true) + " in all"
	}
	return view.Concat(view.Words(text+": "), r.someOf(names, maxUnusedNamed))
}

// unusedTokens returns the tokens that a turn is known to have paid for tools that are never called.
func (r *Run) unusedTokens(t *turn) float64 {
	tokens := 0.0
	for _, p := range t.preamble {
		if t.isMeasured() && r.isUnused(p.group) {
			tokens += r.sizes[p.id].tokens
		}
	}
	return tokens
}

// askedFor returns the system prompt and the tools of the last request, if the options ask for them.
func (r *Run) askedFor() []*part {
	return slices.DeleteFunc(r.last.parts(), func(p *part) bool { return !r.options.asksFor(p) })
}

// promptBlocks shows the system prompt or the tools, and nothing else.
func (r *Run) promptBlocks() []view.Block {
	var blocks []view.Block
	for _, p := range r.askedFor() {
		blocks = append(blocks, view.Gap{}, view.Heading{Text: r.partTitle(p)})
		blocks = append(blocks, p.content()...)
	}
	if len(blocks) == 0 {
		none := view.Wordsf("The request of turn %d has none.", r.last.number)
		return []view.Block{view.Paragraph{Text: none.In(view.Faint)}}
	}
	return blocks
}

// partTitle says what a part is, where it is, and how large.
func (r *Run) partTitle(p *part) view.Text {
	facts := []string{term.Count(p.bytes, "byte")}
	size := r.sizes[p.id]
	switch {
	case p.isReasoning && r.policy == countsNone:
		facts = append(facts, "not counted by the server")
	case size.tokens > 0:
		isEstimated := size.doubt() > maxMeasuredError*size.tokens
		facts = append(facts, tokenCount(math.Round(size.tokens), isEstimated)+" tokens")
	}
	if r.isUnused(p.group) {
		facts = append(facts, "never called")
	}
	label := view.Words(excerpt.Shorten(p.label, maxHeading)).In(view.Strong)
	return view.Join(" · ", label, view.Data(p.path), view.Words(strings.Join(facts, " · ")))
}

// content shows a part's text. A tool's description is prose, so it comes before the JSON that escapes it.
func (p *part) content() []view.Block {
	text := p.text.Value()
	if text == "" {
		return []view.Block{view.Paragraph{Text: view.Words("no text").In(view.Faint)}}
	}
	isJSON := p.kind == kindTool || p.holdsMedia()
	code := view.Code{Text: text, JSON: isJSON && payload.JSON(text).Value().Exists()}
	if p.kind == kindTool && strings.Contains(p.description.Value(), "\n") {
		return []view.Block{view.Paragraph{Text: view.Lines(p.description.Value())}, code}
	}
	return []view.Block{code}
}
