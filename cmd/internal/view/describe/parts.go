package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A PartRow is the row of one part of a reply, or of several texts in a row that have no ids. Those are one
// text that was divided, as Anthropic divides it at each citation.
type PartRow struct {
	view.Row
	Prose stream.PartKind // set if the row is text, reasoning or a refusal
	hasID bool
}

// ProseTone returns the tone of text, reasoning or a refusal.
func ProseTone(kind stream.PartKind) view.Tone {
	switch kind {
	case stream.PartReasoning:
		return view.Reasoning
	case stream.PartRefusal:
		return view.Bad
	default:
		return view.Answer
	}
}

// Parts describes the output of a final choice, in order.
func (o Options) Parts(choice *stream.Choice) []PartRow {
	texts := map[stream.PartKind]*linker{
		stream.PartReasoning: o.newLinker(&choice.Reasoning),
		stream.PartText:      o.newLinker(&choice.Content),
		stream.PartRefusal:   o.newLinker(&choice.Refusal),
	}
	var rows []PartRow
	var steps Steps
	calls := 0
	for i, part := range choice.Parts {
		prose := texts[part.Kind]
		isHidden := part.Kind == stream.PartReasoning && part.Signature != ""
		if prose != nil && part.Text == "" && !isHidden {
			continue
		}
		if part.Kind == stream.PartStep {
			rows = append(rows, PartRow{Row: steps.Begin(o, &choice.Parts[i])})
			continue
		}
		for _, row := range steps.EndedBefore(o, part.Position) {
			rows = append(rows, PartRow{Row: row})
		}
		switch {
		case part.Kind == stream.PartCall:
			rows = append(rows, PartRow{Row: o.Call(calls, choice.Calls[calls])})
			calls++
		case prose == nil:
			rows = append(rows, PartRow{Row: o.Other(part)})
		case part.Text == "":
			hidden := view.Words("(encrypted, with no text)").In(view.Faint).From(o.Recording.chunkAt(part.Position))
			rows = append(rows, PartRow{Row: view.Row{Label: string(part.Kind), Text: hidden}})
		default:
			text := prose.next(&part).In(ProseTone(part.Kind))
			last := len(rows) - 1
			if last >= 0 && rows[last].Prose == part.Kind && !rows[last].hasID && part.ID == "" {
				rows[last].Text = append(rows[last].Text, text...)
			} else {
				row := view.Row{Label: string(part.Kind), Text: text}
				rows = append(rows, PartRow{row, part.Kind, part.ID != ""})
			}
		}
	}
	return rows
}

// Call describes a tool call. Its position in its choice counts from 0.
func (o Options) Call(position int, call *stream.Call) view.Row {
	name := view.Data(cmp.Or(call.Name, "(no name)")).In(view.Call).From(o.Recording.chunkAt(call.Position))
	id := view.Data(cmp.Or(call.ID, "(no id)")).In(view.Faint)
	row := view.Row{Label: fmt.Sprintf("call %d", position+1), Text: view.Join("  ", name, id)}

	arguments := call.Arguments.String()
	_, syntaxErr := payload.Parse(call.Arguments.Bytes())
	isJSON := syntaxErr == nil && !call.FreeText
	switch {
	case arguments == "":
		row.Blocks = []view.Block{view.Paragraph{Text: view.Words("(no arguments)").In(view.Faint)}}
	case o.Recording != nil:
		pieces := o.newLinker(&call.Arguments).next(&stream.Part{Text: arguments, Position: call.Position})
		row.Blocks = []view.Block{view.Paragraph{Text: pieces.In(view.Call)}}
	case isJSON:
		row.Blocks = []view.Block{view.Code{Text: arguments, JSON: true}}
	default:
		row.Blocks = []view.Block{view.Paragraph{Text: view.Lines(arguments)}}
	}
	if arguments != "" && syntaxErr != nil && !call.FreeText {
		row.Blocks = append(row.Blocks, view.Paragraph{Text: view.Words("not JSON: " + syntaxErr.Error()).In(view.Bad)})
	}

	vendor := o.vendorRows(&call.Extensions)
	if len(vendor) > 0 {
		row.Blocks = append(row.Blocks, view.Rows{Rows: vendor})
	}
	return row
}

// Other describes a part that is neither text nor a call for the client: a tool's result, a tool that
// the server ran itself, an image, or some data of an application.
func (o Options) Other(part stream.Part) view.Row {
	label := "output"
	kind := part.Type
	if part.Kind == stream.PartResult {
		label = string(part.Kind)
		if part.Name != "" {
			kind = ""
		}
	}
	name := view.Data(words.Join(" ", kind, part.Name)).In(view.Call).From(o.Recording.chunkAt(part.Position))
	head := view.Join("  ", name, view.Data(part.CallID).In(view.Faint))

	detail := part.Text
	switch {
	case detail != "":
	case o.Full:
		detail = string(part.Raw)
	default:
		detail = briefJSON(part)
	}
	return o.valueRow(label, head, detail, 2)
}

// briefJSON returns a part's raw form without the fields that say nothing new: its type, names and ids, and empty ones.
func briefJSON(part stream.Part) string {
	raw := part.Raw.Value()
	raw = raw.Get(part.Type).Or(raw) // Some dialects wrap a part in a field named after its type.
	if raw.Kind() != payload.Object {
		return string(raw.Raw())
	}
	known := []string{part.Type, part.Name, part.ID, part.CallID, "completed"}
	var fields []string
	for field := range raw.Children() {
		isKnown := field.Kind() == payload.String && slices.Contains(known, field.Str())
		isEmpty := !field.NonNull() || slices.Contains([]string{"[]", "{}", `""`}, string(field.Raw()))
		if !isKnown && !isEmpty {
			fields = append(fields, string(payload.Quote(field.Name()))+":"+string(field.Raw()))
		}
	}
	if len(fields) == 0 {
		return ""
	}
	return "{" + strings.Join(fields, ",") + "}"
}
