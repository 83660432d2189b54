package turns

import (
	"cmp"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// details describes each new part of the request, and then the reply as inspect does. A page has the parts already.
func (o Options) details(e exchange) []view.Block {
	var blocks []view.Block
	switch {
	case !o.Full && !o.page:
		return nil
	case o.Turn > 0:
		body := view.Code{Text: string(e.Stream.Exchange.RequestBody), JSON: e.Request != nil}
		blocks = append(blocks, view.Heading{Text: view.Words("request")}, body)
	case len(e.Added) > 0 && !o.page:
		blocks = append(blocks, view.Heading{Text: view.Words("new messages")}, messageRows(e.Added))
	}
	shown := *e.Stream
	if o.page { // The plot of its timing needs its events, which are not kept. The turn's row has the times.
		shown.Timing = nil
	}
	if reply := (describe.Options{Full: o.Full}).Reply(&shown); len(reply) > 0 && shown.Events > 0 {
		blocks = append(blocks, view.Heading{Text: view.Words("reply")})
		blocks = append(blocks, reply...)
	}
	return blocks
}

func messageRows(messages []stream.Message) view.Rows {
	rows := view.Rows{LabelWidth: describe.LabelWidth}
	for _, message := range messages {
		parts := make([]view.Text, len(message.Parts))
		for i, part := range message.Parts {
			parts[i] = partText(part)
		}
		text := view.Join("\n", parts...)
		if text.IsEmpty() {
			text = view.Words("empty").In(view.Faint)
		}
		rows.Add(excerpt.Shorten(cmp.Or(message.Role, "no role"), describe.LabelWidth), text)
	}
	return rows
}

func partText(part stream.Part) view.Text {
	content := part.Text
	if part.Kind == stream.PartOther {
		content = excerpt.Shorten(part.Raw, maxDetail) // it may be an image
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
