package openai

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// SetInputDetails reads the breakdown of the input tokens into u.
func SetInputDetails(u *stream.Usage, details payload.Value) {
	for field := range details.Children() {
		switch string(field.Key()) {
		case "cached_tokens":
			u.Cached = assemble.Count(field)
		case "cache_write_tokens":
			u.CacheWrite = assemble.Count(field)
		default:
			u.InputDetails = appendDetail(u.InputDetails, field)
		}
	}
}

// SetOutputDetails reads the breakdown of the output tokens into u.
func SetOutputDetails(u *stream.Usage, details payload.Value) {
	for field := range details.Children() {
		if string(field.Key()) == "reasoning_tokens" {
			u.Reasoning = assemble.Count(field)
		} else {
			u.OutputDetails = appendDetail(u.OutputDetails, field)
		}
	}
}

func appendDetail(details []stream.Detail, field payload.Value) []stream.Detail {
	count := assemble.Count(field)
	if count.Value == 0 {
		return details
	}
	return append(details, stream.Detail{Name: field.Name(), Count: count})
}

// ticksPerDollar is the unit of xAI's cost_in_usd_ticks.
const ticksPerDollar = 1e10

// Cost returns the price in US dollars that some providers add to their usage: OpenRouter as cost,
// Perplexity as cost.total_cost, DeepInfra as estimated_cost and xAI in ticks.
func Cost(usage payload.Value) stream.Count {
	for field := range usage.Children() {
		if !field.NonEmpty() {
			continue
		}
		switch string(field.Key()) {
		case "cost", "estimated_cost":
			return assemble.Count(field.Get("total_cost").Or(field))
		case "cost_in_usd_ticks":
			cost := assemble.Count(field)
			cost.Value /= ticksPerDollar
			return cost
		}
	}
	return stream.Count{}
}
