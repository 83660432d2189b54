package turns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

const (
	maxOpenPart     = 300 // bytes of a part whose fold is open at first
	maxFlaggedNamed = 20
)

// A Page gathers conversations for an HTML page, which can be drawn at any time.
type Page struct {
	gatherer Gatherer
	closed   page.Selection[view.Block]
}

// NewPage returns a page with no turns.
func NewPage(options Options, history *validate.History) *Page {
	p := new(Page)
	options.page = true
	p.closed.Unlimited = options.Full
	write := func(r *Run) { p.closed.Add(r.Section(), r.tally.tone()) }
	p.gatherer = Gatherer{Options: options, History: history, Write: write}
	return p
}

// Add takes the next stream with its events, in the order of sending.
func (p *Page) Add(s *stream.Stream, events *describe.Recording) { p.gatherer.add(s, events) }

// Blocks describes the conversations so far, and counts their turns.
func (p *Page) Blocks() ([]view.Block, Tally) {
	sections := page.Selection[view.Block]{Unlimited: p.closed.Unlimited}
	sections.Merge(&p.closed)
	tally := p.gatherer.Tally
	for _, number := range slices.Sorted(maps.Keys(p.gatherer.open)) {
		if r := p.gatherer.open[number].run(); r != nil {
			sections.Add(r.Section(), r.tally.tone())
			tally.add(r.shown)
		}
	}
	verdict := tally.Verdict(true) // a page folds the notes
	if sections.Omitted() > 0 {
		omitted := term.Count(sections.Omitted(), "conversation") + " with the least wrong left off this page"
		verdict.Text = view.Join("; ", verdict.Text, view.Words(omitted+" (--conversation picks any)"))
	}
	return append(sections.Items(), verdict), tally
}

// overview is what a page leads with: the totals, the two pictures, and the context by part.
func (r *Run) overview() []view.Block {
	blocks := []view.Block{view.Rows{Rows: r.totalRows(), Tiles: true}}
	if len(r.shown) > 1 {
		blocks = append(blocks, r.growth())
		if timeline := r.timeline(); len(timeline.Spans) > 0 {
			blocks = append(blocks, timeline)
		}
	}

	var flagged []view.Text
	for _, t := range r.shown {
		if tone, reason := t.flag(); tone != view.Plain {
			flagged = append(flagged, view.Concat(r.name(t).In(tone), view.Words(" ("+reason+")")))
		}
	}
	causes := view.Rows{Rows: r.causeRows()}
	if len(r.shown) > 1 {
		causes.Add("look at", r.someOf(flagged, maxFlaggedNamed))
	}
	blocks = append(blocks, causes)
	if r.last.bytes > 0 {
		blocks = append(blocks, r.contextBlocks()...)
	}
	return blocks
}

// partAnchor returns the place of a part's fold, or none. The part may be nil.
func (r *Run) partAnchor(p *part) view.Anchor {
	if p == nil || p.turn == 0 {
		return ""
	}
	return view.Anchor(fmt.Sprintf("c%d-part%d", r.number, p.id))
}

// turnFold holds each part that a turn is the first to send, the reply, and the notes.
func (r *Run) turnFold(t *turn) view.Fold {
	var tools, blocks []view.Block
	parts := t.newParts
	if r.options.Turn > 0 { // No other turn is there to show the rest.
		parts = slices.DeleteFunc(t.parts(), func(p *part) bool { return p.turn == 0 })
	}
	for _, p := range parts {
		fold := view.Fold{Summary: r.partTitle(p), Blocks: p.content(), Anchor: r.partAnchor(p)}
		if p.kind == kindTool {
			tools = append(tools, fold)
			continue
		}
		fold.Open = p.bytes <= maxOpenPart || r.options.Full
		blocks = append(blocks, fold)
	}
	summary := countIfAny(len(tools)+len(blocks), "new part", " of the request")
	if len(tools) > 0 {
		title := view.Words(term.Count(len(tools), "tool definition")).In(view.Strong)
		blocks = slices.Insert(blocks, 0, view.Block(view.Fold{Summary: title, Blocks: tools, Open: r.options.Full}))
	}
	if len(t.details) > 0 {
		summary = words.Join(", ", summary, "the reply")
		blocks = append(blocks, t.details...)
	}
	notes := 0
	for _, f := range t.findings {
		if f.Severity == stream.SeverityNote && !r.options.Notes {
			notes++
			blocks = append(blocks, r.finding(t, f))
		}
	}
	summary = words.Join(", ", summary, countIfAny(notes, "note", ""))
	return view.Fold{Summary: view.Words(cmp.Or(summary, "nothing new")), Blocks: blocks, Open: r.options.Full}
}
