package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
)

const (
	statsLabelWidth = 13
	histogramBins   = 16
	mostRanked      = 8
)

// ranked writes the commonest names of a tally with their counts.
func ranked(t stats.Tally, most int) string {
	var words []string
	for i, name := range t.Ranked() {
		if i == most {
			words = append(words, fmt.Sprintf("and %d more", len(t)-most))
			break
		}
		words = append(words, term.Number(t[name])+" "+name)
	}
	return strings.Join(words, ", ")
}

// Outcomes writes how many streams there are, and how they ended.
func Outcomes(outcomes stats.Tally) string {
	total := 0
	for _, n := range outcomes {
		total += n
	}
	return term.Count(total, "stream") + ": " + ranked(outcomes, len(outcomes))
}

// Stats writes the totals of one group.
func Stats(screen *term.Screen, by string, g *stats.Group) {
	row := func(label, text string) {
		if text != "" {
			screen.Hang(screen.Paint(term.Bold, term.Pad(label, statsLabelWidth)), statsLabelWidth, term.Plain, term.Line(text))
		}
	}
	if by != "" {
		row(by, g.Key)
	}
	row("streams", term.Number(g.Streams)+": "+ranked(g.Outcomes, mostRanked))
	row("finish", ranked(g.Finishes, mostRanked))
	if t := g.Tokens; t.Streams > 0 {
		number := func(n float64) string { return term.Number(int(n)) }
		row("tokens", fmt.Sprintf("%s in (%s cached), %s out (%s reasoning), from %s with usage",
			number(t.Input), number(t.Cached), number(t.Output), number(t.Reasoning), term.Count(t.Streams, "stream")))
	}
	row("tool calls", ranked(g.Calls, mostRanked))

	distribution := func(label string, d *stats.Distribution, format func(float64) string) {
		if d.Count == 0 {
			return
		}
		row(label, fmt.Sprintf("p50 %s, p95 %s, p99 %s, of %s", format(d.Percentile(50)), format(d.Percentile(95)), format(d.Percentile(99)), term.Count(d.Count, "stream")))
		bins, bars := d.Histogram(histogramBins), ""
		for _, n := range bins {
			bars += bar(n, slices.Max(bins))
		}
		if d.Min < d.Max {
			screen.Println(strings.Repeat(" ", statsLabelWidth), format(d.Min), " ", screen.Paint(term.Cyan, bars), " ", format(d.Max))
		}
	}
	distribution("first token", &g.FirstToken, func(ms float64) string { return Duration(time.Duration(ms * float64(time.Millisecond))) })
	distribution("tokens/s", &g.Speed, func(rate float64) string { return fmt.Sprintf("%.1f", rate) })

	label, findings := "findings", g.Findings()
	for _, f := range findings[:min(len(findings), mostRanked)] {
		row(label, fmt.Sprintf("%s %s (%s), first at %s:%d", term.Number(f.Streams), f.Rule, f.Severity, f.Source, f.Line))
		label = ""
	}
	if more := len(findings) - mostRanked; more > 0 {
		row("", fmt.Sprintf("and %d more in --format json", more))
	}
}

type statsJSON struct {
	By         *string           `json:"by"`
	Key        string            `json:"key"`
	Streams    int               `json:"streams"`
	Outcomes   stats.Tally       `json:"outcomes"`
	Finishes   stats.Tally       `json:"finish_reasons"`
	Tokens     stats.Tokens      `json:"tokens"`
	Calls      stats.Tally       `json:"tool_calls"`
	FirstToken *distributionJSON `json:"ttft_ms"`
	Speed      *distributionJSON `json:"tokens_per_second"`
	Findings   []*stats.Finding  `json:"findings"`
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

// StatsJSON writes the totals of one group as an object.
func StatsJSON(screen *term.Screen, by string, g *stats.Group) {
	of := func(d *stats.Distribution) *distributionJSON {
		if d.Count == 0 {
			return nil
		}
		return &distributionJSON{d.Count, tenths(d.Min), tenths(d.Percentile(50)), tenths(d.Percentile(95)), tenths(d.Percentile(99)),
			tenths(d.Max), d.Histogram(histogramBins)}
	}
	JSON(screen, &statsJSON{OrNull(by), g.Key, g.Streams, g.Outcomes, g.Finishes, g.Tokens, g.Calls, of(&g.FirstToken), of(&g.Speed), g.Findings()})
}
