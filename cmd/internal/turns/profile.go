package turns

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// Limits on what the profile of a run shows, unless all is asked for.
const (
	minProfiledBytes = 4 << 10 // of a request whose parts a terminal lists
	maxShares        = 12
	maxUnusedNamed   = 5
	maxWaitsNamed    = 4
	maxMissesNamed   = 5
)

// profile says where the tokens, the money and the time went. A single short turn has said it all already.
func (r *Run) profile() []view.Block {
	var blocks []view.Block
	totals := view.Rows{LabelWidth: labelWidth}
	if len(r.shown) > 1 {
		totals.Rows = append(r.totalRows(), r.causeRows()...)
	} else if r.totals.Unpriced != "" {
		totals.Add("cost", r.cost())
	}
	if r.last.bytes >= minProfiledBytes || (r.options.Full && len(r.last.parts) > 0) {
		blocks = append([]view.Block{view.Gap{}}, r.contextBlocks()...)
	}
	if len(totals.Rows) > 0 {
		blocks = append(blocks, view.Gap{}, totals)
	}
	return blocks
}

// figure gives a headline figure, and the details that are not empty.
func figure(value string, details ...string) view.Text {
	return view.Join(" ", view.Words(value).In(view.Strong), view.Words(words.Join(", ", details...)))
}

func countIfSome(count stream.Count, what string) string {
	if count.Value == 0 {
		return ""
	}
	return number(count.Value) + " " + what
}

// atLeast marks a sum to which some turns gave nothing.
func atLeast(sum string, missing int) string {
	if missing > 0 {
		return "≥ " + sum
	}
	return sum
}

func (r *Run) totalRows() []view.Row {
	var rows view.Rows
	totals := r.totals
	if totals.Input.Sent {
		cached := ""
		if totals.Cached.Sent && totals.Input.Value > 0 {
			cached = percent(totals.Cached.Value, totals.Input.Value) + " cached"
		}
		rows.Add("input", figure(atLeast(number(totals.Input.Value), totals.WithoutUsage), "tokens", cached,
			countIfSome(totals.CacheWritten, "written to the cache"),
			countIfAny(totals.WithoutUsage, "turn", " without usage")))
	} else {
		rows.Add("input", figure(words.Unknown, "as no reply reports its usage"))
	}
	if totals.Output.Sent {
		output := atLeast(number(totals.Output.Value), totals.WithoutUsage)
		rows.Add("output", figure(output, "tokens", countIfSome(totals.Reasoning, "of them reasoning")))
	}
	if totals.Input.Sent {
		rows.Add("cost", r.cost())
	}

	untimed := 0
	beforeOutput := stream.Unknown
	for _, t := range r.shown {
		if t.duration < 0 {
			untimed++
		} else if t.isStreamed {
			beforeOutput = addKnown(beforeOutput, t.firstToken)
		}
	}
	if r.modelTime >= 0 {
		detail := ""
		if beforeOutput >= 0 {
			detail = words.Duration(beforeOutput) + " of it to first tokens"
		}
		rows.Add("model", figure(atLeast(words.Duration(r.modelTime), untimed), "in replies", detail))
	}
	if r.clientTime >= 0 {
		rows.Add("client", figure(atLeast(words.Duration(r.clientTime), untimed), "between turns"))
	}
	return rows.Rows
}

func (r *Run) cost() view.Text {
	cost := r.totals.Cost()
	isReported := func(t *judgedTurn) bool { return t.bill.Reported }
	isPriced := func(t *judgedTurn) bool { return t.bill.Cost.Sent && !t.bill.Reported }
	var sources []string
	if slices.ContainsFunc(r.shown, isReported) {
		sources = append(sources, "as the provider reports it")
	}
	if slices.ContainsFunc(r.shown, isPriced) {
		sources = append(sources, "at the given prices")
	}
	switch {
	case cost.Sent:
		return figure(atLeast(words.Dollars(cost.Value), r.totals.WithoutUsage), words.List(sources...))
	case r.totals.Unpriced != "":
		return figure(words.Unknown, "as "+r.totals.Unpriced)
	default:
		return figure(words.Unknown, "without --prices FILE")
	}
}

// causeRows say what the client's time followed, and what the cache missed.
func (r *Run) causeRows() []view.Row {
	var rows view.Rows
	rows.Add("waits", r.waits())

	var misses []view.Text
	tokens := 0.0
	cost := stream.Count{Sent: true}
	for _, t := range r.shown {
		if t.cacheMissed > 0 {
			misses = append(misses, r.name(t.turn))
			tokens += t.cacheMissed
			cost.Value += t.missCost().Value
			cost.Sent = cost.Sent && t.missCost().Sent
		}
	}
	if len(misses) > 0 {
		text := view.Concat(view.Words("missed "+number(tokens)+" tokens in "), r.someOf(misses, maxMissesNamed))
		if cost.Sent {
			text = view.Concat(text, view.Words(", which cost "+words.Dollars(cost.Value)+" more"))
		}
		rows.Add("cache", text)
	}
	return rows.Rows
}

// someOf lists the first few items, and counts the others.
func (r *Run) someOf(items []view.Text, limit int) view.Text {
	if len(items) <= limit || r.options.Full {
		return view.Join(", ", items...)
	}
	return view.Concat(view.Join(", ", items[:limit]...), view.Wordsf(" and %d more", len(items)-limit))
}

// waitCause says what the client's time before a turn followed.
func (t *judgedTurn) waitCause() string {
	switch {
	case t.retries != nil:
		return "a failure"
	case len(t.after.calls) == 0:
		return "an answer"
	default:
		tools := slices.Compact(slices.Sorted(slices.Values(t.after.calls)))
		return excerpt.Shorten(strings.Join(tools, " + "), maxHeading)
	}
}

// waits divides the client's time by what it followed, the longest first.
func (r *Run) waits() view.Text {
	type cause struct {
		name    string
		total   time.Duration
		count   int
		longest *judgedTurn
	}
	byName := map[string]*cause{}
	for _, t := range r.shown {
		if t.waited <= 0 {
			continue
		}
		name := t.waitCause()
		c := cmp.Or(byName[name], &cause{name: name, longest: t})
		byName[name] = c
		c.total += t.waited
		c.count++
		if t.waited > c.longest.waited {
			c.longest = t
		}
	}
	causes := slices.SortedFunc(maps.Values(byName), func(a, b *cause) int {
		return cmp.Or(cmp.Compare(b.total, a.total), a.longest.number-b.longest.number)
	})
	var lines []view.Text
	for i, c := range causes {
		if i == maxWaitsNamed && len(causes) > i+1 && !r.options.Full {
			lines = append(lines, view.Wordsf("and %d shorter ones; --full lists them", len(causes)-i).In(view.Faint))
			break
		}
		when := view.Concat(view.Words(", before "), r.name(c.longest.turn))
		if c.count > 1 {
			when = view.Concat(view.Wordsf(", %d times, the longest before ", c.count), r.name(c.longest.turn))
		}
		line := view.Words(words.Duration(c.total) + " after " + c.name)
		lines = append(lines, view.Concat(line, when.In(view.Faint)))
	}
	return view.Join("\n", lines...)
}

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

// amount returns a share's tokens or, if the server reported none, its bytes.
func (s share) amount() float64 {
	if s.tokens.Sent {
		return s.tokens.Value
	}
	return float64(s.bytes)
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
		fold = view.PageOnly{view.Fold{Summary: name, Blocks: []view.Block{others}}}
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
func (r *Run) unused(context []share, unit string) view.Text {
	var names []view.Text
	var each, inAll float64
	for _, s := range context {
		if r.isUnused(s.group) {
			names = append(names, view.Data(excerpt.Shorten(s.name, maxName)).To(r.partAnchor(s.largest)))
			each += s.amount()
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, t := range r.shown {
		for _, p := range t.parts {
			if t.isMeasured() && r.isUnused(p.group) {
				inAll += r.sizes[p.id].tokens
			}
		}
	}
	text := fmt.Sprintf("%s never called, at %s %s a request",
		term.Count(len(names), "tool"), tokenCount(each, r.last.isMeasured()), unit)
	if len(r.shown) > 1 && inAll > each {
		text += " and " + tokenCount(inAll, true) + " in all"
	}
	return view.Concat(view.Words(text+": "), r.someOf(names, maxUnusedNamed))
}

// askedFor returns the system prompt and the tools of the last request, if the options ask for them.
func (r *Run) askedFor() []*part {
	return slices.DeleteFunc(slices.Clone(r.last.parts), func(p *part) bool {
		return !(r.options.System && p.kind == kindSystem) && !(r.options.Tools && p.kind == kindTool)
	})
}

// promptBlocks shows the system prompt or the tools, and nothing else.
func (r *Run) promptBlocks() []view.Block {
	var blocks []view.Block
	for _, p := range r.askedFor() {
		blocks = append(blocks, view.Gap{}, view.Heading{Text: r.partTitle(p, r.last)})
		blocks = append(blocks, p.content()...)
	}
	if len(blocks) == 0 {
		none := view.Wordsf("The request of turn %d has none.", r.last.number)
		return []view.Block{view.Paragraph{Text: none.In(view.Faint)}}
	}
	return blocks
}

// partTitle says what a part is, where it is, and how large.
func (r *Run) partTitle(p *part, t *turn) view.Text {
	facts := []string{term.Count(p.bytes, "byte")}
	size := r.sizes[p.id]
	switch {
	case !size.isSet:
	case size.in(t) == 0:
		facts = append(facts, "not counted by the server")
	default:
		isEstimated := size.uncertainty > maxMeasuredError*size.tokens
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
	isJSON := p.kind == kindTool || (p.isOpaque && !p.isReasoning)
	code := view.Code{Text: text, JSON: isJSON && payload.JSON(text).Value().Exists()}
	if p.kind == kindTool && strings.Contains(p.description.Value(), "\n") {
		return []view.Block{view.Paragraph{Text: view.Lines(p.description.Value())}, code}
	}
	return []view.Block{code}
}
