package diffcmd

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// How much is shown without --chunks.
const (
	maxChoices   = 8
	maxCalls     = 20
	maxTextBytes = 4000
	maxTextLines = 4 // in a terminal
)

// A sideTable has a label and then a column for each side.
type sideTable struct {
	view.Table
	sides   []side
	options Options
}

func newSideTable(title string, sides []side, o Options) *sideTable {
	heads := []string{title}
	for _, s := range sides {
		heads = append(heads, s.heading(sides))
	}
	return &sideTable{Table: view.Table{Columns: view.Columns(heads...)}, sides: sides, options: o}
}

// add appends a row with the text of each side, unless no side has any. A terminal shows at most so many lines of it.
func (t *sideTable) add(label string, maxLines int, textOf func(column int) view.Text) {
	if t.options.Unfold {
		maxLines = 0
	}
	cells := []view.Cell{{Text: view.Words(label).In(view.Strong)}}
	isEmpty := true
	for column := range t.sides {
		text := textOf(column)
		if text.IsEmpty() {
			text = view.Words("-").In(view.Faint)
		} else {
			isEmpty = false
		}
		cells = append(cells, view.Cell{Text: text, MaxLines: maxLines})
	}
	if !isEmpty {
		t.Rows = append(t.Rows, view.TableRow{Cells: cells})
	}
}

// messageTable shows what each stream says, side by side.
func messageTable(sides []side, o Options) view.Table {
	t := newSideTable("message", sides, o)
	t.add("chunks", 0, func(column int) view.Text { return describePhases(sides[column].track, o) })

	choices := 0
	for _, s := range sides {
		choices = max(choices, len(s.track.Choices))
	}
	shown := o.limit(choices, maxChoices)
	for n := range shown {
		if choices > 1 {
			t.Rows = append(t.Rows, view.TableRow{Note: view.Wordsf("choice %d", n)})
		}
		t.addChoices(choicesAt(sides, n))
	}
	if shown < choices {
		t.Rows = append(t.Rows, view.TableRow{Note: moreToShow(choices - shown)})
	}

	t.add("usage", 0, func(column int) view.Text { return view.Words(words.Usage(sides[column].track.Usage)) })
	if slices.ContainsFunc(sides, func(s side) bool { return describe.Status(s.track.Stream).Tone != view.Good }) {
		t.add("status", 0, func(column int) view.Text {
			status := describe.Status(sides[column].track.Stream)
			return status.Text.In(status.Tone)
		})
	}
	return t.Table
}

// choicesAt returns one choice of each side. A side that lacks it gets an empty one.
func choicesAt(sides []side, n int) []*stream.Choice {
	choices := make([]*stream.Choice, len(sides))
	for i, s := range sides {
		choices[i] = new(stream.Choice)
		if n < len(s.track.Choices) {
			choices[i] = s.track.Choices[n]
		}
	}
	return choices
}

func (t *sideTable) addChoices(choices []*stream.Choice) {
	addText := func(label string, tone view.Tone, textOf func(*stream.Choice) []byte) {
		t.add(label, maxTextLines, func(column int) view.Text {
			return t.markedText(textOf(choices[column]), textOf(choices[against(column)])).In(tone)
		})
	}
	addText("reasoning", view.Reasoning, func(c *stream.Choice) []byte { return c.Reasoning.Bytes() })
	addText("text", view.Answer, func(c *stream.Choice) []byte { return c.Content.Bytes() })
	addText("refusal", view.Bad, func(c *stream.Choice) []byte { return c.Refusal.Bytes() })
	t.addCalls(choices)
	t.add("other", maxTextLines, func(column int) view.Text { return view.Data(otherOutput(choices[column])) })
	t.add("finish", 0, func(column int) view.Text { return view.Data(words.Finish(choices[column])) })
}

// against returns the column that a column is held against: the first, or for the first the second.
func against(column int) int {
	if column == 0 {
		return 1
	}
	return 0
}

// markedText returns the start of a text. If another text is much the same, what only this one has is highlighted.
func (t *sideTable) markedText(text, other []byte) view.Text {
	shown := excerpt.Shorten(text, t.options.limit(len(text), maxTextBytes))
	otherShown := excerpt.Shorten(other, t.options.limit(len(other), maxTextBytes))
	marked, _ := markEdits(shown, otherShown)
	markedBytes := 0
	for i, span := range marked {
		marked[i].Multiline = t.options.Page
		if span.Marked {
			markedBytes += len(span.Text)
		}
	}
	if 2*markedBytes > len(shown) {
		return view.Text{{Text: shown, Data: true, Multiline: t.options.Page}}
	}
	return marked
}

func otherOutput(choice *stream.Choice) string {
	var types []string
	for _, part := range choice.Parts {
		if part.Kind == stream.PartOther || part.Kind == stream.PartResult {
			types = append(types, cmp.Or(part.Type, string(part.Kind)))
		}
	}
	return excerpt.Shorten(strings.Join(slices.Compact(types), ", "), maxTextBytes)
}

// addCalls gives each call a row, beside its partners. A call is numbered as in its own stream.
func (t *sideTable) addCalls(choices []*stream.Choice) {
	rows := pairCalls(choices)
	shown := t.options.limit(len(rows), maxCalls)
	for _, row := range rows[:shown] {
		t.add("tool call", maxTextLines+1, func(column int) view.Text {
			if row[column] == align.None {
				return nil
			}
			call := choices[column].Calls[row[column]]
			var arguments view.Text
			switch other := against(column); {
			case row[other] == align.None:
				arguments = t.markedText(call.Arguments.Bytes(), nil)
			case column == 0:
				arguments = t.markedText(call.Arguments.Bytes(), choices[other].Calls[row[other]].Arguments.Bytes())
			default:
				arguments = t.argumentsAgainst(call, choices[other].Calls[row[other]])
			}
			name := view.Data(fmt.Sprintf("%d. %s", row[column]+1, excerpt.Shorten(call.Name, 200))).In(view.Call)
			return view.Join("\n", name, arguments)
		})
	}
	if shown < len(rows) {
		t.Rows = append(t.Rows, view.TableRow{Note: moreToShow(len(rows) - shown)})
	}
}

// pairCalls returns a row for each call of the first choice and each call without a partner there.
// A row has the index of a call in each choice, or [align.None].
func pairCalls(choices []*stream.Choice) [][]int {
	newRow := func() []int { return slices.Repeat([]int{align.None}, len(choices)) }
	rows := make([][]int, len(choices[0].Calls))
	for i := range rows {
		rows[i] = newRow()
		rows[i][0] = i
	}
	for column := 1; column < len(choices); column++ {
		for _, match := range align.Calls(choices[0].Calls, choices[column].Calls) {
			if match.A == align.None {
				rows = append(rows, newRow())
				rows[len(rows)-1][column] = match.B
			} else {
				rows[match.A][column] = match.B
			}
		}
	}
	return rows
}

// argumentsAgainst says how a call's arguments stand to those of its partner: the same, or with which other values.
func (t *sideTable) argumentsAgainst(call, partner *stream.Call) view.Text {
	arguments := payload.JSON(call.Arguments.Bytes())
	partners := payload.JSON(partner.Arguments.Bytes())
	if bytes.Equal(arguments, partners) {
		return view.Words("same arguments").In(view.Faint)
	}
	value := arguments.Value()
	partnersValue := partners.Value()
	if t.options.Page || value.Kind() != payload.Object || partnersValue.Kind() != payload.Object {
		return t.markedText(arguments, partners)
	}
	var changed []string
	for _, change := range payload.Changes(partnersValue, value) {
		changed = append(changed, change.Path+": "+shortValue(change.B))
	}
	if len(changed) == 0 {
		return view.Words("same arguments").In(view.Faint)
	}
	list := view.Data(excerpt.Shorten(strings.Join(changed, ", "), maxTextBytes))
	return view.Concat(view.Words("differs in "), list).In(view.Warning)
}
