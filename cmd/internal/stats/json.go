package stats

import (
	"cmp"
	"math"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

// GroupJSON is a group as --format json writes it.
type GroupJSON struct {
	By         *string           `json:"by"`
	Key        string            `json:"key"`
	Keys       map[Key]string    `json:"keys"`
	Streams    int               `json:"streams"`
	Failed     int               `json:"failed"`
	WithErrors int               `json:"with_errors"`
	Partial    int               `json:"partial"`
	ErrorRate  *RateJSON         `json:"error_rate"`
	Outcomes   Tally             `json:"outcomes"`
	Finishes   Tally             `json:"finish_reasons"`
	Tokens     tokensJSON        `json:"tokens"`
	Cost       stream.Count      `json:"cost"`
	Calls      Tally             `json:"tool_calls"`
	FirstToken *distributionJSON `json:"ttft_ms"`
	Speed      *distributionJSON `json:"tokens_per_second"`
	Findings   []*Finding        `json:"findings"`
	Example    *Example          `json:"example"`
}

// RateJSON is a rate with its 95% interval.
type RateJSON struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Count int     `json:"count"`
	Of    int     `json:"of"`
}

type tokensJSON struct {
	WithUsage    int `json:"streams_with_usage"`
	WithoutUsage int `json:"streams_without_usage"`
	usage.Tokens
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
func (t *Totals) WriteJSON(screen *term.Screen) {
	for _, g := range t.Groups() {
		view.JSON(screen, g.JSON(t.By))
	}
}

// JSON returns the group's object, given the keys of its values.
func (g *Group) JSON(by By) GroupJSON {
	object := GroupJSON{
		By:         view.OrNull(by.String()),
		Key:        cmp.Or(strings.Join(g.Values, ","), "all"),
		Keys:       map[Key]string{},
		Streams:    g.Streams,
		Failed:     g.Failed,
		WithErrors: g.WithErrors,
		Partial:    g.Partial,
		ErrorRate:  g.Errors.JSON(),
		Outcomes:   g.Outcomes,
		Finishes:   g.Finishes,
		Tokens:     tokensJSON{WithUsage: g.WithUsage, WithoutUsage: g.Usage.WithoutUsage, Tokens: g.Usage.Tokens},
		Cost:       g.Usage.Cost(),
		Calls:      g.Calls,
		FirstToken: distributionOf(&g.FirstToken),
		Speed:      distributionOf(&g.Speed),
		Findings:   g.Findings(),
	}
	for _, f := range g.edges.ranked() {
		marked := *f
		marked.Partial = true
		object.Findings = append(object.Findings, &marked)
	}
	for i, key := range by {
		object.Keys[key] = g.Values[i]
	}
	if g.Streams > 0 {
		object.Example = new(g.Example())
	}
	return object
}

// JSON returns the rate's object, which is nil with no trials.
func (r Rate) JSON() *RateJSON {
	if r.Of == 0 {
		return nil
	}
	round := func(share float64) float64 { return math.Round(share*1e9) / 1e9 }
	low, high := r.Interval()
	return &RateJSON{Value: round(r.Share()), Low: round(low), High: round(high), Count: r.Count, Of: r.Of}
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
