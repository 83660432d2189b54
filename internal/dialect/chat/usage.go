package chat

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/openai"
	"github.com/ssescope/ssescope/internal/payload"
)

// usageHistory is where and how often usage came, which decides what each client makes of it.
type usageHistory struct {
	reports  assemble.UsageTally // at the top level; openai-go adds them up
	running  bool                // one came before the finish
	secondAt stream.Position
	earlyAt  stream.Position // a chunk of its own, while a choice was open

	// These are chunks after the last report: one with "usage": null, and one with no such field.
	nullAt, absentAt stream.Position

	elsewhere   string // the vendor's own place that has held usage
	elsewhereAt stream.Position
}

// usageOf reads a report. A count under a vendor's own name stands in for one that lacks OpenAI's.
func usageOf(report payload.Value) (u stream.Usage) {
	var input, output, cached, cacheHits, reasoning payload.Value
	for m := range report.Children() {
		switch string(m.Key()) {
		case "prompt_tokens":
			u.Input = assemble.Count(m)
		case "completion_tokens":
			u.Output = assemble.Count(m)
		case "total_tokens":
			u.Total = assemble.Count(m)
		case "prompt_tokens_details", "input_tokens_details":
			openai.SetInputDetails(&u, m)
		case "completion_tokens_details", "output_tokens_details":
			openai.SetOutputDetails(&u, m)
		case "input_tokens":
			input = m
		case "output_tokens":
			output = m
		case "cached_tokens":
			cached = m
		case "prompt_cache_hit_tokens":
			cacheHits = m
		case "reasoning_tokens":
			reasoning = m
		}
	}
	fillIn(&u.Input, input)
	fillIn(&u.Output, output)
	fillIn(&u.Cached, cached)
	fillIn(&u.Cached, cacheHits)
	fillIn(&u.Reasoning, reasoning)
	u.Cost = openai.Cost(report)
	return u
}

func fillIn(count *stream.Count, v payload.Value) {
	if v.Exists() && !count.Sent {
		*count = assemble.Count(v)
	}
}

func (d *decoder) readUsage(c *chunk) {
	if groq := c.groq.Get("usage"); groq.NonEmpty() && !c.usage.NonEmpty() {
		d.readUsageElsewhere(groq, "x_groq")
	}
	if c.usage.Kind() != payload.Object || !c.usage.NonEmpty() {
		d.watchErasure(c)
		return
	}
	u := usageOf(c.usage)
	d.SetUsage(u, c.usage)
	if d.Terminated() { // No client sees it.
		return
	}

	h := &d.usage
	h.reports.Add(&u)
	h.nullAt = stream.Position{}
	h.absentAt = stream.Position{}
	if h.reports.Count == 2 {
		h.secondAt = d.Locate(c.usage)
	}
	if d.ModelStopped() {
		return
	}
	h.running = true
	if !c.choices.NonEmpty() && d.HasOutput() && h.earlyAt.Line == 0 {
		h.earlyAt = d.Locate(c.usage)
	}
}

// watchErasure follows a chunk with no usage after one that had it.
func (d *decoder) watchErasure(c *chunk) {
	if d.usage.reports.Count == 0 || d.Terminated() {
		return
	}
	if c.usage.Kind() == payload.Null {
		d.usage.nullAt = d.Locate(c.usage)
	} else if !c.usage.Exists() && c.object.Is(chunkObject) {
		d.usage.absentAt = d.Locate(c.whole)
	}
}

// readUsageElsewhere reads usage from a vendor's own place. Usage at the top level wins.
func (d *decoder) readUsageElsewhere(v payload.Value, where string) {
	if d.usage.reports.Count == 0 {
		d.usage.elsewhere = where
		d.usage.elsewhereAt = d.Locate(v)
		d.SetUsage(usageOf(v), v)
	}
}

func (d *decoder) closeUsage() {
	h := &d.usage
	if d.Usage == nil {
		return
	}
	if h.reports.Count == 0 && h.elsewhere != "" && d.Complete {
		d.FlagAt(usageMisplaced, h.elsewhereAt, "usage is only in "+h.elsewhere+", not at the top level")
	}
	if h.reports.Count > 1 && h.reports.Tokens != d.Usage.Input.Value+d.Usage.Output.Value {
		f := assemble.FindingAt(usageRepeated, h.secondAt, "usage comes "+strconv.Itoa(h.reports.Count)+" times")
		if !h.running {
			f.Severity = stream.SeverityWarning
		}
		d.Report(f)
	}
	d.checkErasure()
	if h.earlyAt.Line > 0 && len(d.Choices) > 0 && d.Choices[0].Finish != "" && d.ModelStopped() {
		d.FlagAt(usageEarly, h.earlyAt, "a usage chunk comes before every choice has finished")
	}
}

func (d *decoder) checkErasure() {
	var f stream.Finding
	switch h := &d.usage; {
	case h.nullAt.Line > 0:
		f = usageErased.At(h.nullAt, `"usage": null follows the usage`+assemble.OnLine(d.Usage.Position))
	case h.absentAt.Line > 0:
		f = usageErased.At(h.absentAt, "a chunk with no usage follows the usage"+assemble.OnLine(d.Usage.Position))
		f.Severity = stream.SeverityNote
		f.Breaks = usageErased.Breaks.With(stream.Node, "")
	default:
		return
	}
	f.Related = []stream.Related{assemble.Earlier(d.Usage.Position, "the usage")}
	d.Report(f)
}
