package interactions

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

var outcomes = assemble.Outcomes{
	"completed":             stream.Stopped,
	"requires_action":       stream.CalledTools,
	"incomplete":            stream.HitLimit,
	"budget_exceeded":       stream.HitLimit,
	"failed":                stream.Aborted,
	"cancelled":             stream.Aborted,
	"requires_continuation": stream.Unclear,
	"in_progress":           stream.Unclear,
	"queued":                stream.Unclear,
}

type decoder struct {
	*assemble.Reply
	steps assemble.Blocks[stepIndex, *step]
}

func newDecoder(r *assemble.Reply) assemble.Decoder {
	r.Resumed = strings.Contains(r.Exchange.URL, "last_event_id=")
	return &decoder{Reply: r}
}

func (d *decoder) Decode(event payload.Value) {
	kind := event.Get("event_type")
	if !kind.Exists() && isNonStreaming(event) {
		d.conclude(event)
		return
	}
	switch string(d.ReadType()) {
	case "step.delta", "content.delta":
		d.stepDelta(event)
	case "step.start", "content.start":
		d.stepStart(event)
	case "step.stop", "content.stop":
		d.steps.End(d.Reply, d.namedStep(event))
		d.setUsage(event.Get("usage"))
	case "interaction.created", "interaction.start":
		d.create(event)
	case "interaction.status_update":
		d.updateStatus(event)
	case "interaction.completed", "interaction.complete":
		d.conclude(event.Get("interaction"))
		d.Terminate(kind)
	default:
		d.OtherEvent()
	}
}

func (d *decoder) create(event payload.Value) {
	interaction := event.Get("interaction")
	if d.Begin(d.TypeField(), interaction.Get("id")) {
		*d = decoder{Reply: d.Reply}
	}
	d.readInteraction(interaction)
}

// updateStatus takes only a failure for the finish. Any other final status comes again in interaction.completed.
func (d *decoder) updateStatus(event payload.Value) {
	d.SetID(event.Get("interaction_id"))
	d.setUsage(event.Get("usage"))
	if status := event.Get("status"); outcomes[status.Str()] == stream.Aborted {
		d.finish(status)
	}
}

func (d *decoder) finish(status payload.Value) {
	if c := d.Choice(0); !status.Is(c.Finish) {
		c.SetFinish(status, outcomes)
	}
}

func (d *decoder) readInteraction(interaction payload.Value) {
	for m := range interaction.Children() {
		switch string(m.Key()) {
		case "id":
			d.SetID(m)
		case "model":
			d.SetModel(m)
		case "created":
			d.SetCreated(m)
		case "object", "status", "steps", "outputs", "usage", "role", "error", "errors":
		case "updated":
			if !d.Lean() {
				d.Raw.Keep(m)
			}
		default:
			d.Vendor.Add(m, assemble.AsLatest)
		}
	}
}

// conclude reads the final interaction. After a stream it usually has no steps, and otherwise repeats them.
func (d *decoder) conclude(interaction payload.Value) {
	d.readInteraction(interaction)
	if d.steps.Len() == 0 {
		for v := range interaction.Get("steps").Or(interaction.Get("outputs")).Children() {
			s := d.open(stepIndex(d.steps.Len()), v)
			if s.Call != nil {
				s.takeArguments(v.Get("arguments"), v)
			}
			d.steps.End(d.Reply, s)
		}
	}
	d.finish(interaction.Get("status"))
	d.setUsage(interaction.Get("usage"))
	failure := interaction.Get("errors").First().Or(interaction.Get("error"))
	if failure.NonEmpty() && d.Choice(0).Outcome == stream.Aborted {
		d.Fail(failure)
	}
}

func (d *decoder) setUsage(report payload.Value) {
	u := stream.Usage{
		Input:                  assemble.Count(report.Get("total_input_tokens")),
		Output:                 assemble.Count(report.Get("total_output_tokens")),
		Total:                  assemble.Count(report.Get("total_tokens")),
		Cached:                 assemble.Count(report.Get("total_cached_tokens")),
		Reasoning:              assemble.Count(report.Get("total_thought_tokens")),
		ToolInput:              assemble.Count(report.Get("total_tool_use_tokens")),
		ReasoningOutsideOutput: true,
	}
	d.SetUsage(u, report)
}

func (d *decoder) Close() {
	if len(d.Choices) == 0 {
		return
	}
	c := d.Choice(0)
	if c.Finish == "in_progress" || c.Finish == "queued" {
		d.Pending()
	}
	if d.Complete && (c.Outcome == stream.Stopped || c.Outcome == stream.CalledTools) {
		for index, s := range d.steps.Unended() {
			d.FlagAt(stepNotStopped, s.StartedAt, index.String()+" is never stopped")
		}
	}
	for _, s := range d.steps.All() {
		d.closeStep(s)
	}
	d.Vendor.CopyAll(&d.Raw)
}
