package stats

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

const (
	histogramBins = 16
	maxListed     = 8 // in one row
)

// Blocks describes totals: one group in full, or several as a table.
func Blocks(totals *Totals) []view.Block {
	groups := totals.Groups()
	switch {
	case len(groups) == 0:
		return nil
	case totals.By == "":
		return []view.Block{describeGroup(groups[0])}
	}
	return describeGroups(totals, groups)
}

func describeGroup(g *Group) view.Rows {
	var rows view.Rows
	rows.Add("streams", view.Words(term.Number(g.Streams)+": "+g.Outcomes.Describe(maxListed)))
	if g.WithErrors > 0 {
		rows.Add("with errors", view.Words(countWithShare(g, g.WithErrors)))
	}
	rows.Add("finish", view.Words(g.Finishes.Describe(maxListed)))
	rows.Add("tokens", view.Words(describeTokens(g.Tokens)))
	rows.Add("tool calls", view.Words(g.Calls.Describe(maxListed)))
	rows.Add("first token", describeDistribution(&g.FirstToken, formatMilliseconds))
	rows.Add("tokens/s", describeDistribution(&g.Speed, func(rate float64) string { return fmt.Sprintf("%.1f", rate) }))
	rows.Add("findings", describeFindings(g.Findings()))
	return rows
}

// countWithShare writes "12 (0.4%)".
func countWithShare(g *Group, streams int) string {
	return term.Number(streams) + " (" + percent(g.Share(streams)) + ")"
}

// percent never rounds a few down to none, or most up to all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.99 && share < 1:
		return ">99%"
	case share > 0 && share < 0.1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func describeTokens(t Tokens) string {
	if t.Streams == 0 {
		return ""
	}
	return fmt.Sprintf("%s in%s, %s out%s, from %s with usage",
		term.Number(int(t.Input)), tokenDetail(t.Cached, "cached"),
		term.Number(int(t.Output)), tokenDetail(t.Reasoning, "reasoning"), term.Count(t.Streams, "stream"))
}

// tokenDetail says nothing of a zero, which may only mean that the servers do not report it.
func tokenDetail(count float64, name string) string {
	if count == 0 {
		return ""
	}
	return " (" + term.Number(int(count)) + " " + name + ")"
}

func formatMilliseconds(ms float64) string {
	return words.Duration(time.Duration(ms * float64(time.Millisecond)))
}

func describeDistribution(d *Distribution, format func(float64) string) view.Text {
	if d.Count == 0 {
		return nil
	}
	percentiles := view.Wordsf("p50 %s, p95 %s, p99 %s, from %s",
		format(d.Percentile(50)), format(d.Percentile(95)), format(d.Percentile(99)), term.Count(d.Count, "stream"))
	if d.Min == d.Max {
		return percentiles
	}
	bins := d.Histogram(histogramBins)
	var bars strings.Builder
	for _, count := range bins {
		bars.WriteString(words.Bar(count, slices.Max(bins)))
	}
	histogram := view.Data(bars.String()).In(view.Note)
	return view.Join("\n", percentiles, view.Join(" ", view.Words(format(d.Min)), histogram, view.Words(format(d.Max))))
}

func describeFindings(findings []*Finding) view.Text {
	var lines []view.Text
	for _, f := range findings[:min(len(findings), maxListed)] {
		lines = append(lines, view.Join(" ",
			view.Words(term.Number(f.Streams)),
			view.Data(f.Rule),
			view.Words("("+f.Severity.String()+"),").In(view.SeverityTone(f.Severity)),
			view.Wordsf("first at %s:%d (--stream %d)", f.Source, f.Line, f.Stream).In(view.Faint)))
	}
	if more := len(findings) - maxListed; more > 0 {
		lines = append(lines, view.Wordsf("and %d more in --format json", more).In(view.Faint))
	}
	return view.Join("\n", lines...)
}
