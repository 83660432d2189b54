package chat

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// usageHistory is where and how often usage came, which decides what each client makes of it.
type usageHistory struct {
	reports     int     // at the top level
	sum         float64 // of their tokens, as openai-go adds them up
	running     bool    // one came before the finish
	secondAt    stream.Position
	erasedAt    stream.Position // a null that no report followed
	earlyAt     stream.Position // a chunk of its own, while a choice was open
	elsewhere   string
	elsewhereAt stream.Position
}

func usageFrom(v payload.Value) stream.Usage {
	input, output := v.Get("prompt_tokens_details"), v.Get("completion_tokens_details")
	return stream.Usage{
		Input:      wire.Count(v.Get("prompt_tokens").Or(v.Get("input_tokens"))),
		Output:     wire.Count(v.Get("completion_tokens").Or(v.Get("output_tokens"))),
		Total:      wire.Count(v.Get("total_tokens")),
		Cached:     wire.Count(input.Get("cached_tokens").Or(v.Get("cached_tokens")).Or(v.Get("prompt_cache_hit_tokens"))),
		CacheWrite: wire.Count(input.Get("cache_write_tokens")),
		Reasoning:  wire.Count(output.Get("reasoning_tokens").Or(v.Get("reasoning_tokens"))),
	}
}

func (d *decoder) topUsage(usage, groq, choices payload.Value) {
	h := &d.usage
	if groq.NonEmpty() && !usage.NonEmpty() {
		d.usageElsewhere(groq, "x_groq")
	}
	if !d.Expect(usage, payload.Object) || !usage.NonEmpty() {
		if h.reports > 0 && usage.Kind() == payload.Null && !d.Ended() {
			h.erasedAt = d.Locate(usage)
		}
		return
	}
	u := usageFrom(usage)
	d.Report(u, usage)
	if d.Ended() {
		return
	}
	if h.reports++; h.reports == 2 {
		h.secondAt = d.Locate(usage)
	}
	h.running = h.running || !d.Finished()
	h.sum, h.erasedAt = h.sum+u.Input.Value+u.Output.Value, stream.Position{}
	if !choices.NonEmpty() && !d.Finished() && d.HasOutput() && h.earlyAt.Line == 0 {
		h.earlyAt = d.Locate(usage)
	}
}

func (d *decoder) choiceUsage(v payload.Value) {
	d.Mark("choices[].usage")
	d.usageElsewhere(v, "the choice")
}

// usageElsewhere reads usage from a vendor's own place. Usage at the top level wins.
func (d *decoder) usageElsewhere(v payload.Value, where string) {
	if d.usage.reports == 0 {
		d.usage.elsewhere, d.usage.elsewhereAt = where, d.Locate(v)
		d.Report(usageFrom(v), v)
	}
}

func (h *usageHistory) close(d *decoder) {
	if d.Usage == nil {
		return
	}
	if h.reports == 0 && h.elsewhere != "" && d.Complete {
		d.FlagAt(usageMisplaced, h.elsewhereAt, "usage is only in "+h.elsewhere+", not at the top level")
	}
	if h.reports > 1 && h.sum != d.Usage.Input.Value+d.Usage.Output.Value {
		if f := d.FlagAt(usageRepeated, h.secondAt, "usage comes "+strconv.Itoa(h.reports)+" times"); !h.running {
			f.Severity = stream.SeverityWarning
		}
	}
	if h.erasedAt.Line > 0 {
		d.FlagAt(usageErased, h.erasedAt, `"usage": null follows the usage on line `+strconv.Itoa(d.Usage.Line))
	}
	if h.earlyAt.Line > 0 && d.Finished() && d.Choices[0].Finish != "" {
		d.FlagAt(usageEarly, h.earlyAt, "a usage chunk comes before every choice has finished")
	}
}
