package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

const (
	histogramBins = 16
	// MaxListed is how many names or findings one row lists.
	MaxListed = 8
)

// Blocks describes the totals: one group in full, or several as a table for so many columns. A width of 0 is no limit.
func (t *Totals) Blocks(width int) []view.Block {
	groups := t.Groups()
	switch {
	case len(groups) == 0:
		return nil
	case len(t.By) == 0:
		return slices.Concat([]view.Block{groups[0].describe()}, Hints(t.leftOut(groups)...))
	}
	shown := groups
	if !t.By.hasTime() {
		shown = groups[:min(len(groups), maxRows)]
	}
	table := newTable(t.By, shown, width)
	described, rest := table.describe()
	if hidden := len(groups) - len(shown); hidden > 0 {
		note := view.Words("and " + term.Number(hidden) + " more, none worse, in --format json")
		described.Rows = append(described.Rows, view.TableRow{Note: note})
	}
	hints := slices.Concat([]string{table.legend()}, t.leftOut(groups), t.nextSteps(groups))
	return slices.Concat([]view.Block{described}, rest, Hints(hints...))
}

// Progress describes the totals so far for a terminal of a size. It keeps the latest or the worst groups.
func (t *Totals) Progress(width, height int) (blocks []view.Block, activity string) {
	groups := t.Groups()
	activity = term.Count(t.streams, "stream") + " so far, without those that are open or silent; Ctrl-C stops"
	if len(t.By) == 0 && len(groups) > 0 {
		return []view.Block{groups[0].describe()}, activity
	}
	if t.By.hasTime() {
		slices.SortStableFunc(groups, t.latestFirst)
	}
	room := height - 3 // for the table's head, the line of activity and the cursor's
	var shown []*Group
	for _, g := range groups {
		room -= 1 + min(1, len(g.findings)) // A finding may take a line of its own.
		if room >= 0 {
			shown = append(shown, g)
		}
	}
	if t.By.hasTime() {
		slices.SortFunc(shown, byValues)
	}
	table, _ := newTable(t.By, shown, width).describe()
	return []view.Block{table}, activity
}

func (t *Totals) latestFirst(a, b *Group) int {
	i := slices.IndexFunc(t.By, Key.isTime)
	return strings.Compare(b.Values[i], a.Values[i])
}

// Hints sets remarks apart below a result.
func Hints(lines ...string) []view.Block {
	if len(lines) == 0 {
		return nil
	}
	blocks := []view.Block{view.Gap{}}
	for _, line := range lines {
		blocks = append(blocks, view.Paragraph{Text: view.Words(line).In(view.Faint)})
	}
	return blocks
}

func (g *Group) describe() view.Rows {
	rows := g.DescribeOutcomes()
	rows.Add("finish", view.Words(g.Finishes.Describe(MaxListed)))
	rows.Add("tool calls", view.Words(g.Calls.Describe(MaxListed)))
	rows.Rows = append(rows.Rows, g.DescribeMeasures().Rows...)
	rows.Add("findings", g.DescribeFindings(func(f *Finding) view.Text {
		return view.Wordsf("first at %s:%d (--stream %d)", f.Source, f.Line, f.Stream)
	}))
	return rows
}

// DescribeOutcomes says how the streams ended, and how often they went wrong.
func (g *Group) DescribeOutcomes() view.Rows {
	outcomes := maps.Clone(g.Outcomes)
	outcomes[string(stream.StatusIncomplete)] -= g.Partial
	outcomes["partial"] = g.Partial
	maps.DeleteFunc(outcomes, func(_ string, count int) bool { return count == 0 })

	var rows view.Rows
	rows.Add("streams", view.Words(term.Number(g.Streams)+": "+outcomes.Describe(MaxListed)))
	rate := view.Words(g.Errors.String()).In(toneOf(g.Errors))
	if complete := g.Errors.Count - g.Failed; complete > 0 {
		causes := term.Number(g.Failed) + " failed, and " + term.Number(complete) + " more with an error finding"
		rate = view.Join("\n", rate, view.Words(causes))
	}
	rows.Add("error rate", rate)
	return rows
}

// toneOf returns the tone of a rate of failures.
func toneOf(failures Rate) view.Tone {
	if failures.Count > 0 {
		return view.Bad
	}
	return view.Plain
}

// DescribeMeasures gives the tokens, the cost and the times.
func (g *Group) DescribeMeasures() view.Rows {
	var rows view.Rows
	rows.Add("tokens", view.Words(g.describeTokens()))
	if g.Usage.Cost().Sent || g.Usage.Unpriced != "" {
		amount, basis := g.Usage.DescribeCost()
		rows.Add("cost", view.Words(amount+" "+basis))
	}
	rows.Add("first token", describeDistribution(&g.FirstToken, Milliseconds))
	rows.Add("tokens/s", describeDistribution(&g.Speed, TokenRate))
	return rows
}

func (g *Group) describeTokens() string {
	if g.WithUsage == 0 {
		return ""
	}
	u := g.Usage
	input := countTokens(u.Input) + " in" + inBrackets(detail(u.Cached, "cached"), detail(u.CacheWritten, "written"))
	output := countTokens(u.Output) + " out" + inBrackets(detail(u.Reasoning, "reasoning"))
	return input + ", " + output + ", from " + term.Count(g.WithUsage, "stream") + " with usage"
}

func countTokens(count stream.Count) string {
	if !count.Sent {
		return words.Unknown
	}
	return term.Number(int(count.Value))
}

func detail(count stream.Count, name string) string {
	if count.Value == 0 {
		return ""
	}
	return countTokens(count) + " " + name
}

func inBrackets(details ...string) string {
	text := words.Join(", ", details...)
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// Milliseconds writes a value of [Group.FirstToken].
func Milliseconds(ms float64) string {
	return words.Duration(time.Duration(ms * float64(time.Millisecond)))
}

// TokenRate writes a value of [Group.Speed].
func TokenRate(rate float64) string { return fmt.Sprintf("%.1f", rate) }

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

// DescribeFindings gives the first findings a line each, which ends in what example says of it.
func (g *Group) DescribeFindings(example func(*Finding) view.Text) view.Text {
	findings := g.Findings()
	var lines []view.Text
	for _, f := range findings[:min(len(findings), MaxListed)] {
		lines = append(lines, view.Join(" ",
			view.Words(term.Number(f.Streams)),
			view.Data(f.Rule),
			view.Words("("+f.Severity.String()+"),").In(view.SeverityTone(f.Severity)),
			example(f).In(view.Faint)))
	}
	if more := len(findings) - MaxListed; more > 0 {
		lines = append(lines, view.Wordsf("and %d more in --format json", more).In(view.Faint))
	}
	return view.Join("\n", lines...)
}
