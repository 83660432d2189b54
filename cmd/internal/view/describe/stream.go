package describe

import (
	"fmt"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// LabelWidth is the column at which the values of a reply start.
const LabelWidth = 11

const (
	maxName         = 80       // of a model or an id
	maxValue        = 400      // of a vendor's field or other output, unless all is asked for
	maxFold         = 64 << 10 // of the same, in a page's fold
	maxVendorFields = 12
)

// Options say how much of a stream is described. The zero value gives what inspect prints.
type Options struct {
	Full bool // vendor blocks and other output are not shortened

	// Recording makes text lead to its chunks, for a page.
	Recording *Recording
	// Earlier are the streams before it on the page, whose places its findings may name.
	Earlier []*Recording
}

// Header returns a stream's section, with no blocks.
func Header(s *stream.Stream) view.Section {
	model := view.Data(excerpt.Shorten(s.Model, maxName))
	id := view.Data(excerpt.Shorten(s.ID, maxName))
	return view.Section{
		Title: view.Data(words.Title(s)),
		About: view.Join("  ", model, id),
		Badge: string(s.Status),
		Tone:  StatusTone(s),
	}
}

// Stream describes a final stream: its reply, and how it ended.
func (o Options) Stream(s *stream.Stream) view.Section {
	section := Header(s)
	if reply := o.Reply(s); len(reply) > 0 {
		section.Blocks = append([]view.Block{view.Gap{}}, reply...)
	}
	section.Blocks = append(section.Blocks, view.Gap{}, Status(s))
	return section
}

// Reply describes each choice of a final stream, and then what is known of the whole.
func (o Options) Reply(s *stream.Stream) []view.Block {
	var blocks []view.Block
	var rows []view.Row
	endRows := func() {
		if len(rows) > 0 {
			blocks = append(blocks, view.Rows{Rows: rows, LabelWidth: LabelWidth})
			rows = nil
		}
	}
	beginGroup := func(heading string) {
		endRows()
		if len(blocks) > 0 {
			blocks = append(blocks, view.Gap{})
		}
		blocks = append(blocks, view.Heading{Text: view.Words(heading)})
	}
	for _, choice := range s.Choices {
		if len(s.Choices) > 1 {
			beginGroup(fmt.Sprint("choice ", choice.Index))
		}
		for _, part := range o.Parts(choice) {
			rows = append(rows, part.Row)
		}
		rows = append(rows, o.ChoiceFacts(choice)...)
	}
	facts := o.Facts(s)
	if len(s.Choices) > 1 && len(facts) > 0 {
		beginGroup("all choices")
	}
	rows = append(rows, facts...)
	endRows()
	return blocks
}

// ChoiceFacts describes what a choice has besides its output.
func (o Options) ChoiceFacts(choice *stream.Choice) []view.Row {
	var rows view.Rows
	rows.Add("finish", view.Words(words.Finish(choice)))
	if len(choice.Signatures) > 0 {
		signatures := term.Count(len(choice.Signatures), "signature")
		rows.Add("signed", view.Words(signatures+" to send back; --format message keeps them"))
	}
	return append(rows.Rows, o.vendorRows(&choice.Extensions)...)
}

// Facts describes what a stream has besides its choices.
func (o Options) Facts(s *stream.Stream) []view.Row {
	var rows view.Rows
	switch {
	case assemble.IsMissing(s), s.Status == stream.StatusRefused:
	case words.IsRequestAlone(s):
		rows.Add("request", view.Words("ssescope turns shows its messages, and ssescope validate checks them"))
	case s.Dialect == stream.SSE && len(s.Choices) == 0:
		rows.Add("events", view.Words(unknownDialect))
	default:
		rows.Add("usage", view.Words(words.Usage(s.Usage)))
	}
	if s.Provider != "" {
		sign := view.Words(" (recognised by " + s.ProviderSign + ")").In(view.Faint)
		rows.Add("provider", view.Concat(view.Words(s.Provider), sign))
	}
	rows.Add("log", logFields(s.Fields, o.Full))
	rows.Rows = append(rows.Rows, o.vendorRows(&s.Extensions)...)
	if s.Timing != nil {
		rows.Rows = append(rows.Rows, o.timingRow(s))
	}
	return rows.Rows
}

// unknownDialect says what can be done with a stream that is not rebuilt.
const unknownDialect = "This was read as plain SSE, in no known dialect, so no message was rebuilt. " +
	"--events lists the events, and --text-path joins their text."

func (o Options) timingRow(s *stream.Stream) view.Row {
	waits := o.measured(s, words.Waits(s))
	if !s.Timing.FromRequest {
		origin := view.Words("(counted from the first event, not the request)")
		waits = view.Join(" ", waits, origin.In(view.Faint))
	}
	speed := []words.Measure{words.Speed(s)}
	return view.Row{
		Label:  "timing",
		Text:   view.Join("\n", waits, o.measured(s, words.Gaps(s)), o.measured(s, speed)),
		Blocks: []view.Block{plot(s, o.Recording)},
	}
}

// measured lists the figures that are known.
func (o Options) measured(s *stream.Stream, measures []words.Measure) view.Text {
	var known []view.Text
	for _, measure := range measures {
		if measure.Value != words.Unknown {
			text := measure.Name + " " + measure.Value
			gap := s.Timing.LongestGap()
			if start, namesGap := strings.CutSuffix(text, words.Place(gap.Position)); namesGap {
				known = append(known, view.Concat(view.Words(start), o.place(gap.Position)))
			} else {
				known = append(known, view.Words(text))
			}
		}
	}
	return view.Join(", ", known...)
}

// vendorRows describes the fields that a dialect does not define: a row for each object or array,
// and one for all the plain values.
func (o Options) vendorRows(fields *payload.Members) []view.Row {
	var rows view.Rows
	var plain []view.Text
	shown := 0
	for name, value := range fields.All() {
		if shown == maxVendorFields && !o.Full {
			plain = append(plain, view.Words(fmt.Sprintf("and %d more; --full shows all", fields.Len()-shown)))
			break
		}
		shown++
		isPlain := value[0] != '{' && value[0] != '[' && len(value) <= maxName
		if isPlain {
			plain = append(plain, view.Data(name+": "+string(value)))
		} else {
			rows.Rows = append(rows.Rows, o.valueRow("vendor", view.Data(name+":").In(view.Faint), string(value), 1))
		}
	}
	rows.Add("vendor", view.Join(", ", plain...).In(view.Faint))
	return rows.Rows
}

// valueRow describes a value of any size in a few lines. A page folds the whole of it below them.
func (o Options) valueRow(label string, head view.Text, value string, maxLines int) view.Row {
	if o.Full && value != "" {
		return view.Row{Label: label, Text: head, Blocks: []view.Block{code(value)}}
	}

	start := excerpt.Shorten(value, 4*maxValue)
	if value != "" && (value[0] == '{' || value[0] == '[') {
		start = string(pretty.Ugly([]byte(start)))
	}
	text := view.Join(" ", head, view.Data(excerpt.Shorten(start, maxValue)).In(view.Faint))
	row := view.Row{Label: label, Text: text, MaxLines: maxLines}
	if o.Recording != nil && len(value) > maxValue {
		whole := []view.Block{code(excerpt.Shorten(value, maxFold))}
		if more := leftOut(len(value) - maxFold); more != nil {
			whole = append(whole, view.Paragraph{Text: more})
		}
		row.Blocks = []view.Block{view.Fold{Summary: view.Words(term.Count(len(value), "byte")), Blocks: whole}}
	}
	return row
}

func code(text string) view.Code {
	_, err := payload.Parse([]byte(text))
	return view.Code{Text: text, JSON: err == nil}
}
