package stats

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

type groupJSON struct {
	By         *By               `json:"by"`
	Key        string            `json:"key"`
	Streams    int               `json:"streams"`
	Failed     int               `json:"failed"`
	WithErrors int               `json:"with_errors"`
	Outcomes   Tally             `json:"outcomes"`
	Finishes   Tally             `json:"finish_reasons"`
	Tokens     Tokens            `json:"tokens"`
	Calls      Tally             `json:"tool_calls"`
	FirstToken *distributionJSON `json:"ttft_ms"`
	Speed      *distributionJSON `json:"tokens_per_second"`
	Findings   []*Finding        `json:"findings"`
	Example    Example           `json:"example"`
}

type distributionJSON struct {
	Count     int     `json:"count"`
	Min       float64 `json:"min"`
	P50       float64 `json:"p50"`
	P95       float64 `json:"p95"`
	P99       float64 `json:"p99"`
	Max       float64 `json:"max"`
	Histogram []int   `json:"histogram"`
}

// WriteJSON writes an object for each group. Its errors stay with the screen.
func WriteJSON(screen *term.Screen, totals *Totals) {
	for _, g := range totals.Groups() {
		view.JSON(screen, &groupJSON{
			By:         view.OrNull(totals.By),
			Key:        g.Key,
			Streams:    g.Streams,
			Failed:     g.Failed(),
			WithErrors: g.WithErrors,
			Outcomes:   g.Outcomes,
			Finishes:   g.Finishes,
			Tokens:     g.Tokens,
			Calls:      g.Calls,
			FirstToken: distributionOf(&g.FirstToken),
			Speed:      distributionOf(&g.Speed),
			Findings:   g.Findings(),
			Example:    g.Example(),
		})
	}
}

func distributionOf(d *Distribution) *distributionJSON {
	if d.Count == 0 {
		return nil
	}
	return &distributionJSON{
		Count:     d.Count,
		Min:       view.Tenths(d.Min),
		P50:       view.Tenths(d.Percentile(50)),
		P95:       view.Tenths(d.Percentile(95)),
		P99:       view.Tenths(d.Percentile(99)),
		Max:       view.Tenths(d.Max),
		Histogram: d.Histogram(histogramBins),
	}
}
