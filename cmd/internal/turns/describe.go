package turns

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// Limits on what a turn's summary shows.
const (
	longestQuote   = 48 // bytes of a message's text
	longestName    = 48 // of a tool
	longestID      = 24 // a longer one is random, and its start is enough to recognise it
	startOfID      = 12
	mostListed     = 4  // messages, calls or changes
	mostDetailed   = 20 // messages in a fold
	longestDetail  = 2000
	labelWidth     = len("turn 10  ")
	longestHeading = 80
)

// Options say how much of each turn is described.
type Options struct {
	Notes   bool
	Full    bool // the new messages and the reply in full
	Request bool // the whole body of the request too
	Folds   bool // a fold holds the messages and the reply, for a format that can open one
}

// Section describes a conversation, given the row of each turn.
func Section(c *Conversation[view.Row]) view.Section {
	model := view.Data(excerpt.Shorten(c.Model, longestHeading))
	return view.Section{
		Title:  view.Wordsf("conversation %d", c.Number),
		About:  view.Join("  ", model, view.Words(c.Provider), view.Data(c.Source)),
		Badge:  c.Tally.outcome(),
		Tone:   c.Tally.Tone(),
		Blocks: []view.Block{view.Rows{Rows: c.Turns, LabelWidth: labelWidth}},
	}
}

// Row describes a turn: what the request added and changed, the reply, and what is wrong.
func (o Options) Row(e Exchange) view.Row {
	findings, habits := o.findings(e)
	row := view.Row{
		Label:  fmt.Sprintf("turn %d", e.Number),
		Text:   view.Join("\n", link(e), o.exchange(e), view.Join(" · ", facts(e), habits)),
		Blocks: findings,
	}
	switch {
	case o.Full:
		row.Blocks = append(row.Blocks, o.details(e)...)
		row.Blocks = append(row.Blocks, view.Gap{})
	case o.Folds:
		row.Blocks = append(row.Blocks, view.Fold{Summary: view.Words("new messages and reply"), Blocks: o.details(e)})
	}
	return row
}

// exchange gives the request's news and the reply, on one line if they are short.
func (o Options) exchange(e Exchange) view.Text {
	const oneLine = 80 - labelWidth
	request := view.Join("\n", added(e), o.changes(e))
	answer := view.Concat(view.Words("→ ").In(view.Faint), reply(e.Stream))
	if len(e.Changes) == 0 && len(request.String())+len(answer.String()) < oneLine {
		return view.Join(" ", request, answer)
	}
	return view.Join("\n", request, answer)
}

// findings describes what is wrong in a turn. A server's habit shows in every reply, so after the first
// time it is only named.
func (o Options) findings(e Exchange) (blocks []view.Block, habits view.Text) {
	var again []view.Text
	var notes []view.Block
	for _, f := range e.Findings {
		isHabit := e.seenRules[f.Rule] && f.Blame == stream.Server && e.Stream.Error == nil
		switch {
		case f.Severity == stream.SeverityNote && !o.Notes:
			if o.Folds {
				notes = append(notes, describe.Finding(f))
			}
		case isHabit && !o.Full:
			again = append(again, view.Words(f.Rule.ID).In(view.SeverityTone(f.Severity)))
		case o.Full || o.Folds:
			blocks = append(blocks, describe.Finding(f))
		default:
			blocks = append(blocks, brief(f, e.Stream))
		}
	}
	if len(notes) > 0 {
		blocks = append(blocks, view.Fold{Summary: view.Words(term.Count(len(notes), "note")), Blocks: notes})
	}
	if len(again) > 0 {
		habits = view.Concat(view.Words("again: ").In(view.Faint), view.Join(", ", again...))
	}
	return blocks, habits
}

// link says how a turn joins its conversation, unless it plainly follows the one before.
func link(e Exchange) view.Text {
	var text string
	switch {
	case e.Guessed:
		return view.Wordsf("may follow turn %d, which is a guess: %s", e.Follows, e.Link).In(view.Warning)
	case e.Repeats > 0:
		text = fmt.Sprintf("the same request as turn %d", e.Repeats)
	case e.Follows > 0 && e.Follows != e.Number-1:
		text = fmt.Sprintf("follows turn %d", e.Follows)
	case e.Follows > 0 || e.Request == nil:
	case e.Number > 1:
		text = "starts again, with the same messages"
	case e.Request.PreviousID != "":
		text = "follows the stored reply " + excerpt.Quote(e.Request.PreviousID) + ", which was not found before it"
	case slices.ContainsFunc(e.Added, isAssistant):
		text = "its history has replies that were not found before it"
	}
	return view.Words(text).In(view.Note)
}

func isAssistant(message stream.Message) bool { return message.Role == stream.RoleAssistant }

// added lists the new messages. Of a long list it keeps the end, which is what the model answers.
func added(e Exchange) view.Text {
	if e.Request == nil && payload.JSON(e.Stream.Exchange.RequestBody).Value().Kind() == payload.Object {
		return view.Words("a request that is not in a model's dialect")
	}
	if e.Request == nil {
		return view.Words("a request that cannot be read")
	}
	items := summarise(e.Added)
	if len(items) > mostListed {
		count := view.Words(term.Count(len(e.Added), "message") + " that end with ")
		items = []view.Text{view.Concat(count, items[len(items)-1])}
	}
	if e.Follows == 0 && len(e.Request.Tools) > 0 {
		items = append(items, view.Words(term.Count(len(e.Request.Tools), "tool")))
	}
	switch {
	case len(items) == 0:
		return view.Words("no new message")
	case e.Follows == 0:
		return view.Join(", ", items...)
	default:
		return view.Concat(view.Words("+ "), view.Join(", + ", items...))
	}
}

// summarise gives an item for each run of the assistant's messages, each run of results, and each other message.
func summarise(messages []stream.Message) []view.Text {
	var items []view.Text
	results := 0
	endResults := func() {
		if results > 0 {
			items = append(items, view.Words(term.Count(results, "tool result")))
			results = 0
		}
	}
	for i, message := range messages {
		others := 0
		for _, part := range message.Parts {
			if part.Kind == stream.PartResult || message.Role == stream.RoleTool {
				results++
			} else {
				others++
			}
		}
		if others == 0 && len(message.Parts) > 0 {
			continue
		}
		endResults()
		switch {
		case isAssistant(message) && i > 0 && isAssistant(messages[i-1]):
		case isAssistant(message), message.Role == stream.RoleSystem && i == 0:
			items = append(items, view.Words(message.Role))
		default:
			role := view.Words(excerpt.Shorten(message.Role, longestName))
			items = append(items, view.Join(" ", role, output(message.Parts)))
		}
	}
	endResults()
	return items
}

// output gives the start of some parts' text, and names their calls and whatever else they hold.
func output(parts []stream.Part) view.Text {
	var items []view.Text
	longest := longestQuote
	if slices.ContainsFunc(parts, func(part stream.Part) bool { return part.Kind == stream.PartCall }) {
		longest /= 2 // the calls say more
	}
	for _, kind := range [...]stream.PartKind{stream.PartText, stream.PartRefusal} {
		if text := strings.TrimSpace(request.TextOf(parts, kind)); text != "" {
			items = append(items, view.Data(words.Quoted(excerpt.Shorten(text, longest))).In(describe.ProseTone(kind)))
		}
	}
	for _, part := range parts {
		switch part.Kind {
		case stream.PartCall:
			name := view.Data(excerpt.Shorten(part.Name, longestName)).In(view.Call)
			items = append(items, view.Join(" ", name, callID(part.CallID)))
		case stream.PartOther:
			items = append(items, view.Data("["+excerpt.Shorten(part.Type, longestName)+"]"))
		}
	}
	if len(items) > mostListed {
		items = append(items[:mostListed-1], view.Wordsf("and %d more", len(items)-mostListed+1))
	}
	return view.Join(", ", items...)
}

func callID(id string) view.Text {
	if id == "" {
		return nil
	}
	if len(id) > longestID {
		id = excerpt.Shorten(id, startOfID)
	}
	return view.Concat(view.Words("(id "), view.Data(id), view.Words(")")).In(view.Faint)
}

func reply(s *stream.Stream) view.Text {
	switch {
	case s.Status == stream.StatusRefused && s.Exchange.Status != 0:
		return view.Wordsf("HTTP %d", s.Exchange.Status).In(view.Bad)
	case s.Status == stream.StatusRefused:
		return view.Words("refused").In(view.Bad)
	case s.Events == 0:
		return view.Words("no reply").In(describe.StatusTone(s))
	}
	var items []view.Text
	var ending string
	if len(s.Choices) > 0 {
		choice := s.Choices[0]
		if slices.ContainsFunc(choice.Parts, func(part stream.Part) bool { return part.Kind == stream.PartReasoning }) {
			items = append(items, view.Words("reasoning").In(view.Reasoning))
		}
		items = append(items, output(choice.Parts))
		if choice.Outcome != stream.Stopped && choice.Outcome != stream.CalledTools {
			ending = choice.Finish
		}
	}
	items = append(items, view.Words(countIfAny(max(0, len(s.Choices)-1), "other choice", "")))
	text := view.Join(", ", items...)
	if text.IsEmpty() {
		text = view.Words("no output")
	}
	if s.Status != stream.StatusComplete {
		ending = string(s.Status)
	}
	if ending == "" {
		return text
	}
	return view.Join(" ", text, view.Words("("+ending+")").In(view.Warning))
}

func (o Options) changes(e Exchange) view.Text {
	changes := e.Changes
	if len(changes) == 0 {
		return nil
	}
	if len(changes) > mostListed && !o.Full {
		changes = append(changes[:mostListed:mostListed], fmt.Sprintf("and %d more", len(changes)-mostListed))
	}
	return view.Concat(view.Words("changed: ").In(view.Note), view.Words(strings.Join(changes, "; ")))
}

// facts gives a turn's tokens, its times and its place.
func facts(e Exchange) view.Text {
	s := e.Stream
	var tokens, times string
	if u := s.Usage; u != nil && u.AllInput().Sent {
		cached := ""
		if u.Cached.Sent && u.AllInput().Value > 0 {
			cached = fmt.Sprintf(" (%.0f%% cached)", math.Floor(100*u.Cached.Value/u.AllInput().Value))
		}
		tokens = u.AllInput().String() + " in" + cached
	}
	if s.Usage != nil && s.Usage.AllOutput().Sent {
		tokens = words.Join(", ", tokens, s.Usage.AllOutput().String()+" out")
	}
	if t := s.Timing; t != nil && t.FromRequest && t.Total > 0 {
		times = words.Duration(t.Total)
		if first := t.FirstToken(); first >= 0 && !s.NonStreaming {
			times += ", first token " + words.Duration(first)
		}
	}
	where := place(e)
	if tokens == "" && times == "" {
		where = "recorded at " + where
	}
	return view.Words(words.Join(" · ", tokens, times, where)).In(view.Faint)
}

// place says briefly where a request is. The conversation's heading names its first input in full.
func place(e Exchange) string {
	line := conversation.RequestLine(e.Stream)
	switch {
	case e.inFirstSource:
		return fmt.Sprintf("line %d", line)
	case line == 1: // it has a file to itself, as in a proxy's folder
		return filepath.Base(e.Stream.Source)
	default:
		return fmt.Sprintf("%s:%d", filepath.Base(e.Stream.Source), line)
	}
}

// brief gives a finding in a line or two.
func brief(f stream.Finding, s *stream.Stream) view.Verdict {
	about := []string{f.Rule.ID, countIfMany(f.Count)}
	if f.Line != conversation.RequestLine(s) {
		about = append(about, words.Place(f.Position))
	}
	for _, related := range f.Related {
		if related.Source == "" {
			about = append(about, fmt.Sprintf("see line %d", related.Line))
		} else {
			about = append(about, fmt.Sprintf("see %s:%d", filepath.Base(related.Source), related.Line))
		}
	}
	text := view.Concat(view.Words(f.Message), view.Words(" ["+words.Join(", ", about...)+"]").In(view.Faint))
	return view.Verdict{Tone: view.SeverityTone(f.Severity), Text: text}
}

func countIfMany(count int) string {
	if count < 2 {
		return ""
	}
	return term.Count(count, "time")
}

// details describes each new part of the request, and then the reply as inspect does.
func (o Options) details(e Exchange) []view.Block {
	var blocks []view.Block
	if o.Request {
		body := view.Code{Text: string(e.Stream.Exchange.RequestBody), JSON: e.Request != nil}
		blocks = append(blocks, view.Heading{Text: view.Words("request")}, body)
	} else if len(e.Added) > 0 {
		blocks = append(blocks, view.Heading{Text: view.Words("new messages")}, o.messages(e.Added))
	}
	if reply := (describe.Options{Full: o.Full}).Reply(e.Stream); len(reply) > 0 && e.Stream.Events > 0 {
		blocks = append(blocks, view.Heading{Text: view.Words("reply")})
		blocks = append(blocks, withoutPlots(reply)...)
	}
	return blocks
}

// withoutPlots removes the plot of a reply's timing, which needs its events, and those are not kept.
func withoutPlots(blocks []view.Block) []view.Block {
	isPlot := func(block view.Block) bool {
		_, isPlot := block.(view.Plot)
		return isPlot
	}
	for _, block := range blocks {
		rows, _ := block.(view.Rows)
		for i := range rows.Rows {
			rows.Rows[i].Blocks = slices.DeleteFunc(rows.Rows[i].Blocks, isPlot)
		}
	}
	return blocks
}

func (o Options) messages(messages []stream.Message) view.Rows {
	rows := view.Rows{LabelWidth: describe.LabelWidth}
	if len(messages) > mostDetailed && !o.Full {
		rows.Add("…", view.Words(term.Count(len(messages)-mostDetailed, "earlier message")+"; --full shows all"))
		messages = messages[len(messages)-mostDetailed:]
	}
	for _, message := range messages {
		parts := make([]view.Text, len(message.Parts))
		for i, part := range message.Parts {
			parts[i] = o.part(part)
		}
		text := view.Join("\n", parts...)
		if text.IsEmpty() {
			text = view.Words("empty").In(view.Faint)
		}
		rows.Add(excerpt.Shorten(cmp.Or(message.Role, "no role"), describe.LabelWidth), text)
	}
	return rows
}

func (o Options) part(part stream.Part) view.Text {
	content := part.Text
	if part.Kind == stream.PartOther {
		content = excerpt.Shorten(part.Raw, longestDetail) // it may be an image
	} else if !o.Full {
		content = excerpt.Shorten(content, longestDetail)
	}
	var head view.Text
	tone := view.Plain
	switch part.Kind {
	case stream.PartCall:
		head = view.Join(" ", view.Data(part.Name).In(view.Call), view.Data(part.CallID).In(view.Faint))
	case stream.PartResult:
		call := view.Data(cmp.Or(part.CallID, part.Name))
		head = view.Concat(view.Words("result for "), call, view.Words(":")).In(view.Faint)
	case stream.PartReasoning:
		head = view.Concat(view.Data(part.Type), view.Words(":")).In(view.Faint)
		tone = view.Reasoning
	}
	var signed view.Text
	if part.Signature != "" {
		signed = view.Words("(signed)").In(view.Faint)
	}
	return view.Join(" ", head, view.Lines(content).In(tone), signed)
}
