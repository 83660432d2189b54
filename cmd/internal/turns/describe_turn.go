package turns

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

const (
	labelWidth = len("turn 10  ")
	// minShownWait keeps the line of a turn short where the client went on at once.
	minShownWait = time.Second
)

// Section describes a conversation: its turns, and where the tokens, the money and the time went.
// A terminal is read from its end and a page from its top, so the totals stand there.
func (r *Run) Section() view.Section {
	model := view.Data(excerpt.Shorten(r.last.model, maxHeading))
	section := view.Section{
		Title: view.Wordsf("conversation %d", r.number),
		About: view.Join("  ", model, view.Words(r.provider), view.Data(r.source)),
		Badge: r.tally.outcome(),
		Tone:  r.tally.tone(),
	}
	switch {
	case r.options.System || r.options.Tools:
		section.Blocks = r.promptBlocks()
	case r.options.page:
		section.Blocks = append(r.overview(), view.Heading{Text: view.Words("Turns")}, r.rows())
	default:
		section.Blocks = append([]view.Block{r.rows()}, r.profile()...)
	}
	return section
}

func (r *Run) anchor(t *turn) view.Anchor {
	return view.Anchor(fmt.Sprintf("c%d-turn%d", r.number, t.number))
}

// name names a turn. On a page it is a link.
func (r *Run) name(t *turn) view.Text {
	name := view.Wordsf("turn %d", t.number)
	if !r.options.shows(t) {
		return name
	}
	return name.To(r.anchor(t))
}

// rows describes each turn: what the request added and changed, the reply, and what is wrong.
func (r *Run) rows() view.Rows {
	rows := view.Rows{LabelWidth: max(labelWidth, len(fmt.Sprint("turn ", len(r.turns), " ")))}
	explained := map[*stream.Rule]bool{}
	for _, t := range r.shown {
		findings, again := r.findings(t, explained)
		row := view.Row{
			Label:  fmt.Sprintf("turn %d", t.number),
			Text:   view.Join("\n", r.link(t), r.exchange(t), view.Join(" · ", r.facts(t), again), r.miss(t)),
			Blocks: findings,
			Anchor: r.anchor(t),
		}
		switch {
		case r.options.page:
			row.Blocks = append(row.Blocks, r.turnFold(t))
		case r.options.Full:
			row.Blocks = append(row.Blocks, t.details...)
			if t != r.shown[len(r.shown)-1] {
				row.Blocks = append(row.Blocks, view.Gap{})
			}
		}
		rows.Rows = append(rows.Rows, row)
	}
	return rows
}

// link says how a turn joins its conversation, unless it plainly follows the one before.
func (r *Run) link(t *turn) view.Text {
	var text view.Text
	switch {
	case t.guessed != "":
		reason := view.Words(", which is a guess: " + t.guessed)
		return view.Concat(view.Words("may follow "), r.name(t.follows), reason).In(view.Warning)
	case t.isWarmUp:
		text = view.Words("a warm-up, which asks for no output")
	case t.repeats > 0:
		text = view.Concat(view.Words("the same request as "), r.name(r.turns[t.repeats-1]))
	case t.retries != nil:
		text = view.Concat(view.Words("starts again, with the messages of "), r.name(t.retries))
	case t.follows != nil && t.follows.number != t.number-1:
		text = view.Concat(view.Words("follows "), r.name(t.follows))
	case t.follows != nil:
	case t.isAside:
		text = view.Words("a side request of the same session")
	case t.startsAnew:
		text = view.Words("the same session, with a new history, as after a compaction")
	default:
		text = view.Words(t.orphaned)
	}
	return text.In(view.Note)
}

// exchange gives the request's news and the reply, on one line if they are short.
func (r *Run) exchange(t *turn) view.Text {
	const oneLine = 80 - labelWidth
	answer := view.Concat(view.Words("→ ").In(view.Faint), t.reply)
	if t.wasRetried() {
		answer = view.Concat(view.Words("→ "+t.reply.String()+", retried in "), r.name(t.retriedBy)).In(view.Note)
	}
	news := t.news
	if t.waited >= minShownWait {
		news = view.Join(" ", news, view.Words("after "+words.Duration(t.waited)).In(view.Faint))
	}
	if t.changes.IsEmpty() && len(news.String())+len(answer.String()) < oneLine {
		return view.Join(" ", news, answer)
	}
	return view.Join("\n", news, t.changes, answer)
}

func number(count float64) string { return term.Number(int(count)) }

// percent rounds down, so that 100% means all.
func percent(part, whole float64) string {
	if part > 0 && part < whole/100 {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", int(100*part/whole))
}

// figures gives a turn's tokens, its cost and its times.
func (t *turn) figures() string {
	var input, output, cost, times string
	tokens := t.bill.Tokens
	if tokens.Input.Sent {
		input = number(tokens.Input.Value) + " in"
	}
	if tokens.Cached.Sent && tokens.Input.Value > 0 {
		input += " (" + percent(tokens.Cached.Value, tokens.Input.Value) + " cached)"
	}
	if tokens.Output.Sent {
		output = number(tokens.Output.Value) + " out"
	}
	if t.bill.Cost.Sent {
		cost = words.Dollars(t.bill.Cost.Value)
	}
	if t.duration > 0 {
		times = words.Duration(t.duration)
	}
	if t.firstToken >= 0 && t.isStreamed {
		times += ", first token " + words.Duration(t.firstToken)
	}
	return words.Join(" · ", words.Join(", ", input, output), cost, times)
}

// facts gives a turn's figures, and says briefly where its request is. The heading names the first input in full.
func (r *Run) facts(t *turn) view.Text {
	where := fmt.Sprintf("%s:%d", filepath.Base(t.source), t.line)
	switch {
	case t.source == r.source:
		where = fmt.Sprintf("line %d", t.line)
	case t.line == 1: // it has a file to itself, as in a proxy's folder
		where = filepath.Base(t.source)
	}
	figures := t.figures()
	if figures == "" {
		where = "recorded at " + where
	}
	return view.Join(" · ", view.Words(figures), view.Words(where).AsPlaceOf(t.chunks[stream.Position{}])).In(view.Faint)
}

// miss says what a turn lost of the cache. If the prompt did not change, the wait may be why.
func (r *Run) miss(t *turn) view.Text {
	if t.cacheMissed == 0 {
		return nil
	}
	text := "cache miss: " + number(t.cacheMissed) + " tokens"
	if cost := t.missCost(); cost.Sent {
		text += ", which cost " + words.Dollars(cost.Value) + " more"
	}
	if t.keepsPrompt() {
		text += "; the earlier prompt is unchanged"
		if !t.started.IsZero() && !t.follows.ended().IsZero() {
			text += ", after a wait of " + words.Duration(max(0, t.started.Sub(t.follows.ended())))
		}
	}
	return view.Words(text).In(view.Warning)
}

// findings describes what is wrong in a turn. A fault of the server may show in every reply, so once it has been
// explained it is only named.
func (r *Run) findings(t *turn, explained map[*stream.Rule]bool) (blocks []view.Block, again view.Text) {
	o := r.options
	var named []view.Text
	for _, f := range t.findings {
		isRepeated := explained[f.Rule] && f.Blame == stream.Server && t.tone != view.Bad
		switch {
		case f.Severity == stream.SeverityNote && !o.Notes:
			continue
		case isRepeated && !o.Full:
			rule := view.Words(f.Rule.ID).In(view.SeverityTone(f.Severity))
			named = append(named, rule.AsPlaceOf(t.chunks[f.Position]))
		case o.Full || o.page:
			blocks = append(blocks, r.finding(t, f))
		default:
			blocks = append(blocks, t.brief(f))
		}
		explained[f.Rule] = true
	}
	if len(named) > 0 {
		again = view.Concat(view.Words("again: ").In(view.Faint), view.Join(", ", named...))
	}
	return blocks, again
}

// finding describes a finding in full. One about what was sent back leads to the chunk that streamed it.
func (r *Run) finding(t *turn, f stream.Finding) view.Finding {
	chunkAt := func(place stream.Related) *view.Chunk {
		source := cmp.Or(place.Source, t.source)
		for _, holder := range []*turn{t.follows, t} {
			if holder != nil && holder.source == source && holder.chunks[place.Position] != nil {
				return holder.chunks[place.Position]
			}
		}
		return nil
	}
	block := describe.LinkedFinding(f, func(name view.Text, place stream.Related) view.Text {
		chunk := chunkAt(place)
		if chunk == nil && t.follows != nil && place.Line == t.follows.line && r.options.shows(t.follows) {
			return name.To(r.anchor(t.follows))
		}
		return name.AsPlaceOf(chunk)
	})
	if !isOfHistory(f) {
		block.Chunk = t.chunks[f.Position]
	} else if len(f.Related) > 0 {
		block.Chunk = chunkAt(f.Related[0])
	}
	return block
}

// brief gives a finding in a line or two.
func (t *turn) brief(f stream.Finding) view.Verdict {
	message := f.Message
	if isOfHistory(f) && t.firstChange != "" { // The line of changes has quoted it.
		message = strings.Replace(message, ": "+t.firstChange, "", 1)
	}
	about := []string{f.Rule.ID}
	if f.Count > 1 {
		about = append(about, term.Count(f.Count, "time"))
	}
	if f.Line != t.line {
		about = append(about, words.Place(f.Position))
	}
	for _, related := range f.Related {
		switch {
		case f.Rule == assemble.Refused:
			// This says what the refusal is about, unless a finding of the history has said it better.
			if !slices.ContainsFunc(t.findings, isOfHistory) {
				message += "; " + related.Message
			}
		case related.Source == "":
			about = append(about, fmt.Sprintf("see line %d", related.Line))
		default:
			about = append(about, fmt.Sprintf("see %s:%d", filepath.Base(related.Source), related.Line))
		}
	}
	text := view.Concat(view.Words(message), view.Words(" ["+words.Join(", ", about...)+"]").In(view.Faint))
	return view.Verdict{Tone: view.SeverityTone(f.Severity), Text: text}
}
