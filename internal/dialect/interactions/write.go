package interactions

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// message returns the steps, which the next request's input takes as they are.
func message(_ *stream.Stream, c *stream.Choice) payload.JSON {
	if len(c.Parts) == 0 {
		return nil
	}
	return payload.List(writeSteps(c.Parts, outputStep)...)
}

func completion(s *stream.Stream) payload.JSON {
	m := new(payload.Members).SetText("id", s.ID).SetText("object", "interaction")
	request.SetIfAny(m, "model", s.Model)
	m.Set("created", s.Created)
	for _, c := range s.Choices {
		m.Set("status", payload.QuoteOrNull(c.Finish))
		m.Set("steps", payload.List(writeSteps(c.Parts, outputStep)...))
	}
	if s.Usage != nil {
		m.Set("usage", s.Usage.Raw)
	}
	return m.SetAll(&s.Raw).JSON()
}

// writeSteps writes parts as steps. Each run of text and media becomes the content of one step of the given type.
func writeSteps(parts []stream.Part, contentStep string) []payload.JSON {
	var steps []*payload.Members
	var run *payload.Members
	for _, p := range parts {
		if p.Kind != stream.PartText && !isContent(p.Type) {
			steps = append(steps, writeStep(p))
			run = nil
			continue
		}
		if run == nil {
			run = layout.Typed(contentStep)
			steps = append(steps, run)
		}
		if p.Kind == stream.PartText {
			run.Add("content", textEntry(p.Text))
		} else {
			run.Add("content", payload.MembersOf(p.Raw.Value()).JSON())
		}
	}
	written := make([]payload.JSON, len(steps))
	for i, step := range steps {
		written[i] = step.JSON()
	}
	return written
}

func writeStep(p stream.Part) *payload.Members {
	var step *payload.Members
	switch p.Kind {
	case stream.PartReasoning:
		step = layout.Typed(thoughtStep)
		if p.Text != "" {
			step.Add("summary", textEntry(p.Text))
		}
	case stream.PartCall:
		step = layout.Typed(callStep).SetText("id", p.CallID).SetText("name", p.Name)
		step.Set("arguments", request.ArgumentsObject(p))
	case stream.PartResult:
		step = layout.Typed(resultStep).SetText("call_id", p.CallID)
		request.SetIfAny(step, "name", p.Name)
		step.SetText("result", p.Text)
	default:
		step = layout.Typed(p.Type).SetAll(payload.MembersOf(p.Raw.Value()))
	}
	request.SetIfAny(step, "signature", p.Signature)
	return step
}

func textEntry(text string) payload.JSON { return layout.Typed("text").SetText("text", text).JSON() }
