package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// maxPageText is how many bytes of one text a page shows.
const maxPageText = 1 << 20

// A PartRow is the row of one part of a reply, or of several texts of one kind in a row.
type PartRow struct {
	view.Row
	Prose stream.PartKind // set if the row is text, reasoning or a refusal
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
	calls := 0
	for _, part := range choice.Parts {
		prose := texts[part.Kind]
		switch {
		case part.Kind == stream.PartCall:
			rows = append(rows, PartRow{Row: o.Call(calls, choice.Calls[calls])})
			calls++
		case prose == nil:
			rows = append(rows, PartRow{Row: o.Other(part)})
		case part.Text != "":
			text := prose.next(part.Text, part.Position).In(ProseTone(part.Kind))
			if last := len(rows) - 1; last >= 0 && rows[last].Prose == part.Kind {
				rows[last].Text = append(rows[last].Text, text...)
			} else {
				rows = append(rows, PartRow{view.Row{Label: string(part.Kind), Text: text}, part.Kind})
			}
		case part.Kind == stream.PartReasoning && part.Signature != "":
			hidden := view.Words("(encrypted, with no text)").In(view.Faint).From(o.Recording.chunkAt(part.Position))
			rows = append(rows, PartRow{Row: view.Row{Label: string(part.Kind), Text: hidden}})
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
		pieces := o.newLinker(&call.Arguments).next(arguments, call.Position)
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
// the server ran itself, an image, or a step or some data of an application.
func (o Options) Other(part stream.Part) view.Row {
	label := "output"
	kind := part.Type
	if part.Kind == stream.PartResult || part.Kind == stream.PartStep {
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
	var members []string
	for member := range raw.Children() {
		isKnown := member.Kind() == payload.String && slices.Contains(known, member.Str())
		isEmpty := !member.NonNull() || slices.Contains([]string{"[]", "{}", `""`}, string(member.Raw()))
		if !isKnown && !isEmpty {
			members = append(members, string(payload.Quote(member.Name()))+":"+string(member.Raw()))
		}
	}
	if len(members) == 0 {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

// A linker cuts the parts of a text into the pieces in which it came, so that each leads to its chunk.
type linker struct {
	recording *Recording
	whole     []byte
	pieces    []stream.Piece // those that are not used up
	offset    int
}

func (o Options) newLinker(text *stream.Text) *linker {
	l := &linker{recording: o.Recording, whole: text.Bytes()}
	if o.Recording != nil {
		for piece := range text.Pieces() {
			l.pieces = append(l.pieces, piece)
		}
	}
	return l
}

// next returns the text of the next part, which began at a place.
func (l *linker) next(text string, began stream.Position) view.Text {
	if l.recording == nil {
		return view.Lines(text)
	}
	start := l.offset
	l.offset += len(text)
	shown := excerpt.Shorten(text, maxPageText)
	inOrder := l.offset <= len(l.whole) && string(l.whole[start:l.offset]) == text
	if len(shown) != len(text) || !inOrder {
		// The part is too long, or its pieces came interleaved with those of another.
		return view.Concat(view.Lines(shown).From(l.recording.chunkAt(began)), leftOut(len(text)-maxPageText))
	}

	var spans view.Text
	runStart := start // of text whose chunks are not shown, which needs only one span
	for start < l.offset {
		for l.pieces[0].End <= start {
			l.pieces = l.pieces[1:]
		}
		end := min(l.pieces[0].End, l.offset)
		if chunk := l.recording.chunkOf(l.pieces[0]); chunk != nil {
			spans = l.appendSpan(spans, runStart, start, nil)
			spans = l.appendSpan(spans, start, end, chunk)
			runStart = end
		}
		start = end
	}
	return l.appendSpan(spans, runStart, l.offset, nil)
}

func (l *linker) appendSpan(spans view.Text, start, end int, chunk *view.Chunk) view.Text {
	if start == end {
		return spans
	}
	return append(spans, view.Span{Text: string(l.whole[start:end]), Data: true, Multiline: true, Chunk: chunk})
}

func leftOut(bytes int) view.Text {
	if bytes <= 0 {
		return nil
	}
	return view.Words(" " + term.Count(bytes, "more byte") + " not shown; --format json has all").In(view.Faint)
}
