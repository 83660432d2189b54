package diffcmd

import (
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

	anchor  string                 // begins the anchors of its rows
	anchors map[string]view.Anchor // by the field that a row shows
}

func newSideTable(title string, sides []side, o Options) *sideTable {
	heads := []string{title}
	for _, s := range sides {
		heads = append(heads, s.name)
	}
	table := view.Table{Columns: view.Columns(heads...)}
	return &sideTable{Table: table, sides: sides, options: o, anchors: map[string]view.Anchor{}}
}

// add appends a row with the text of each side, unless no side has any. A terminal shows at most so many lines of it.
// The differences in the given fields lead to the row.
func (t *sideTable) add(label string, maxLines int, textOf func(column int) view.Text, fields ...string) {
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
		cell := view.Cell{Text: text, MaxLines: maxLines}
		if slices.ContainsFunc(text, func(span view.Span) bool { return span.Marked }) {
			cell.MaxLines = 0 // It is cut already, around its marks.
		}
		cells = append(cells, cell)
	}
	if isEmpty {
		return
	}
	row := view.TableRow{Cells: cells}
	if len(fields) > 0 {
		row.Anchor = view.Anchor(fmt.Sprint(t.anchor, "-", len(t.Rows)))
	}
	t.Rows = append(t.Rows, row)
	for _, field := range fields {
		t.anchors[field] = cmp.Or(t.anchors[field], row.Anchor)
	}
}

// anchorOf returns the row that shows a field or one that holds it, or "".
func (t *sideTable) anchorOf(field string) view.Anchor {
	for field != "" && t.anchors[field] == "" {
		field = field[:max(0, strings.LastIndexAny(field, ".["))]
	}
	return t.anchors[field]
}

// messageTable shows what each stream says, side by side.
func (c Comparison) messageTable(sides []side, o Options) *sideTable {
	t := newSideTable("message", sides, o)
	t.SideBySide = true
	t.Columns[0].Whole = true
	t.anchor = fmt.Sprintf("diff-%d-%s", c.number, sides[1].Letter)
	t.add("chunks", 0, func(column int) view.Text { return sides[column].describePhases(o) })

	choices := 0
	for _, s := range sides {
		choices = max(choices, len(s.track.Choices))
	}
	shown := o.limit(choices, maxChoices)
	for n := range shown {
		if choices > 1 {
			t.Rows = append(t.Rows, view.TableRow{Note: view.Wordsf("choice %d", n)})
		}
		t.addChoices(fmt.Sprintf("choices[%d].", n), choicesAt(sides, n))
	}
	if shown < choices {
		t.Rows = append(t.Rows, view.TableRow{Note: moreToShow(choices - shown)})
	}

	t.add("usage", 0, func(column int) view.Text {
		usage := words.Usage(sides[column].track.Usage)
		if o.Page && usage != words.Usage(sides[against(column)].track.Usage) {
			return view.Words(usage).Mark()
		}
		return view.Words(usage)
	}, "usage")
	if slices.ContainsFunc(sides, func(s side) bool { return describe.Status(s.track.Stream).Tone != view.Good }) {
		t.add("status", 0, func(column int) view.Text {
			status := describe.Status(sides[column].track.Stream)
			return status.Text.In(status.Tone)
		}, "complete", "error", "http_status")
	}
	return t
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

func (t *sideTable) addChoices(prefix string, choices []*stream.Choice) {
	addText := func(label, field string, tone view.Tone, textOf func(*stream.Choice) []byte) {
		t.add(label, maxTextLines, func(column int) view.Text {
			text := textOf(choices[column])
			return markedText(text, textMarks(text, textOf(choices[against(column)])), t.options).In(tone)
		}, prefix+field)
	}
	addText("reasoning", "reasoning", view.Reasoning, func(c *stream.Choice) []byte { return c.Reasoning.Bytes() })
	addText("text", "content", view.Answer, func(c *stream.Choice) []byte { return c.Content.Bytes() })
	addText("refusal", "refusal", view.Bad, func(c *stream.Choice) []byte { return c.Refusal.Bytes() })
	t.addCalls(prefix, choices)
	other := func(column int) view.Text { return view.Data(otherOutput(choices[column])) }
	t.add("other", maxTextLines, other, prefix+"other_output")
	finish := func(column int) view.Text { return view.Data(words.Finish(choices[column])) }
	t.add("finish", 0, finish, prefix+"finish_reason")
}

// against returns the column that a column is held against: the first, or for the first the second.
func against(column int) int {
	if column == 0 {
		return 1
	}
	return 0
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
func (t *sideTable) addCalls(prefix string, choices []*stream.Choice) {
	rows := pairCalls(choices)
	shown := t.options.limit(len(rows), maxCalls)
	for _, row := range rows[:shown] {
		own := row[slices.IndexFunc(row, func(index int) bool { return index != align.None })]
		t.add("tool call", maxTextLines+1, func(column int) view.Text {
			if row[column] == align.None {
				return nil
			}
			call := choices[column].Calls[row[column]]
			arguments := markedText(call.Arguments.Bytes(), nil, t.options)
			if other := against(column); row[other] != align.None {
				arguments = t.argumentsAgainst(call, choices[other].Calls[row[other]], column)
			}
			name := view.Data(fmt.Sprintf("%d. %s", row[column]+1, excerpt.Shorten(call.Name, 200))).In(view.Call)
			return view.Join("\n", name, arguments)
		}, fmt.Sprintf("%stool_calls[%d]", prefix, own))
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

// argumentsAgainst shows a call's arguments with the values marked that differ from its partner's. After the first
// column it only says if they are the same, and a terminal lists the values.
func (t *sideTable) argumentsAgainst(call, partner *stream.Call, column int) view.Text {
	arguments := payload.JSON(call.Arguments.Bytes())
	partners := payload.JSON(partner.Arguments.Bytes())
	if column > 0 && payload.Equal(arguments, partners) {
		return view.Words("same arguments").In(view.Faint)
	}
	value := arguments.Value()
	partnersValue := partners.Value()
	if column == 0 || t.options.Page || value.Kind() != payload.Object || partnersValue.Kind() != payload.Object {
		return markedText(arguments, argumentMarks(arguments, partners), t.options)
	}
	var changed []view.Text
	for _, change := range payload.Changes(partnersValue, value) {
		text := view.Data(shortValue(change.B))
		if len(change.B.Raw()) > maxMarkedValue {
			text = markedText(change.B.Raw(), textMarks(change.B.Raw(), change.A.Raw()), t.options)
		}
		changed = append(changed, view.Concat(view.Data(change.Path+": "), text))
	}
	return view.Concat(view.Words("differs in "), view.Join(", ", changed...)).In(view.Warning)
}
