package repeat

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxMessageBytes keeps the message of a target's first finding to a few lines.
const maxMessageBytes = 200

// Blocks describes a finished run: one target in full, or several in tables, each with its faults and examples below.
func (r *Run) Blocks() []view.Block {
	if !slices.ContainsFunc(r.Results, hasStreams) {
		return nil
	}
	var blocks []view.Block
	if len(r.Results) == 1 {
		blocks = []view.Block{r.Results[0].describe()}
	} else {
		blocks = r.describeSeveral()
	}
	blocks = slices.Concat(blocks, stats.Hints(r.capturesHint()), r.warnings())
	for _, result := range r.Results {
		if err := result.Shortfall(); err != nil {
			blocks = append(blocks, view.Verdict{Tone: view.Bad, Text: view.Wordsf("%s %v", result.label, err)})
		}
	}
	return blocks
}

func (r *Run) warnings() []view.Block {
	if r.lagWarning() == "" {
		return nil
	}
	return []view.Block{view.Verdict{Tone: view.Warning, Text: view.Words(r.lagWarning())}}
}

func hasStreams(r *Result) bool { return r.Streams > 0 }

func (r *Run) describeSeveral() []view.Block {
	blocks := []view.Block{r.ratesTable(), view.Gap{}}
	if measured := r.measuresTable(); len(measured.Columns) > 1 {
		blocks = append(blocks, measured, view.Gap{})
	}
	blocks = append(blocks, describeDifferences(r.Results, measures...))
	blocks = append(blocks, stats.Hints(r.legend())...)
	for _, result := range r.Results {
		if hasStreams(result) {
			heading := view.Heading{Text: view.Data(result.label)}
			blocks = append(blocks, view.Gap{}, heading, view.Indented{result.describeEvidence()})
		}
	}
	return blocks
}

// Summary gives the error rates and the place of the captures, to follow the findings of validate.
func (r *Run) Summary() []view.Block {
	if !slices.ContainsFunc(r.Results, hasStreams) {
		return nil
	}
	blocks := []view.Block{view.Gap{}, r.ratesTable()}
	if len(r.Results) > 1 {
		blocks = append(blocks, view.Gap{}, describeDifferences(r.Results, errorRate))
	}
	numbers := "The capture of stream N is N.jsonl, under " + r.folder
	return slices.Concat(blocks, stats.Hints(numbers, r.capturesHint()), r.warnings())
}

// Progress describes the run so far. It may be called while requests are in flight.
func (r *Run) Progress() (blocks []view.Block, activity string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	done := 0
	waiting := ""
	for _, result := range r.Results {
		done += result.Streams
		if wait := time.Until(result.resumesAt); wait > 0 {
			waiting = "waiting " + wait.Round(time.Second).String() + " after a 429 from " + result.label
		}
	}
	count := term.Number(done) + " of " + term.Count(r.Planned()*len(r.Results), "request") + " done"
	if waiting == "" {
		return []view.Block{r.ratesTable()}, count + "; Ctrl-C stops and shows the results"
	}
	return []view.Block{r.ratesTable()}, count + "; " + waiting
}

type column = stats.Column[*Result]

var targetColumn = column{Head: "target", IsText: true, Cell: func(r *Result) view.Text { return view.Data(r.label) }}

func (r *Run) ratesTable() view.Table {
	rate := func(head string, of func(*Result) stats.Rate, format func(stats.Rate) string) column {
		return column{Head: head, Cell: func(r *Result) view.Text {
			if of(r).Of == 0 {
				return nil
			}
			return view.Words(format(of(r)))
		}}
	}
	answers := rate("varied", (*Result).varying, stats.Rate.Percent)
	if r.requests() == 1 {
		answers = column{Head: "answers", Cell: func(r *Result) view.Text {
			if len(r.answers) == 0 {
				return nil
			}
			return view.Words(term.Number(len(r.answers)))
		}}
	}
	return stats.Tabulate(r.Results,
		targetColumn,
		column{Head: "streams", Cell: func(r *Result) view.Text { return view.Words(term.Number(r.Streams)) }},
		column{Head: errorRate.head, Cell: func(r *Result) view.Text { return stats.RateCell(r.Errors) }},
		rate("95% interval", errorRate.of, stats.Rate.Range),
		rate(callRate.head, callRate.of, stats.Rate.Percent),
		rate(validRate.head, validRate.of, stats.Rate.Percent),
		answers)
}

func (r *Run) measuresTable() view.Table {
	firstToken := func(percent int) func(*Result) view.Text {
		return func(r *Result) view.Text { return stats.PercentileCell(&r.FirstToken, percent, stats.Milliseconds) }
	}
	speed := func(r *Result) view.Text { return stats.PercentileCell(&r.Speed, 50, stats.TokenRate) }
	columns := []column{
		targetColumn,
		{Head: "TTFT p50", Cell: firstToken(50)},
		{Head: "p95", Cell: firstToken(95)},
		{Head: "tokens/s", Cell: speed},
	}
	for _, c := range stats.UsageColumns() {
		columns = append(columns, column{Head: c.Head, Cell: func(r *Result) view.Text { return c.Cell(r.Group) }})
	}
	return stats.Tabulate(r.Results, columns...)
}

func (r *Run) legend() string {
	sentences := []string{"Errors are streams that failed or have an error."}
	add := func(isShown func(*Result) bool, sentence string) {
		if slices.ContainsFunc(r.Results, isShown) {
			sentences = append(sentences, sentence)
		}
	}
	add(func(r *Result) bool { return r.called.Of > 0 }, "Called is how often a tool was called.")
	add(func(r *Result) bool { return r.valid.Of > 0 }, "Valid is how often the arguments then fit its schema.")
	add(func(r *Result) bool { return len(r.requests) > 1 && r.varying().Of > 0 },
		"Varied is the share of requests that got different answers.")
	add(func(r *Result) bool { return r.FirstToken.Count > 0 }, "TTFT is the time to first token.")

	var groups []*stats.Group
	for _, result := range r.Results {
		groups = append(groups, result.Group)
	}
	return words.Join(" ", append(sentences, stats.UsageLegend(groups))...)
}

func (r *Run) capturesHint() string {
	if r.Dir == "" {
		return "Only the faulty streams and the examples were kept. --dir FOLDER keeps all."
	}
	return "Every command reads these captures, one by one or as a folder."
}

// describe gives all the figures of a run's only target.
func (r *Result) describe() view.Rows {
	rows := r.DescribeOutcomes()
	rows.Add("finish", view.Words(r.Finishes.Describe(stats.MaxListed)))
	rows.Add("called a tool", view.Words(r.called.String()))
	rows.Add("valid calls", view.Words(r.valid.String()))
	rows.Add("tool calls", view.Words(r.Calls.Describe(stats.MaxListed)))
	rows.Add("answers", view.Words(r.describeAnswers()))
	rows.Rows = slices.Concat(rows.Rows, r.DescribeMeasures().Rows, r.describeEvidence().Rows)
	return rows
}

func (r *Result) describeAnswers() string {
	varying := r.varying()
	switch {
	case varying.Of == 0:
		return ""
	case len(r.requests) > 1:
		return varying.Fraction() + " requests got different answers"
	case len(r.answers) == 1:
		return "all the same"
	default:
		return term.Number(len(r.answers)) + " different"
	}
}

// describeEvidence gives a target's faults, and the captures that show its figures.
func (r *Result) describeEvidence() view.Rows {
	var rows view.Rows
	findings := r.DescribeFindings(func(f *stats.Finding) view.Text { return view.Words("as in " + fileOf(f.Capture)) })
	rows.Add("findings", findings)
	if all := r.Findings(); len(all) > 0 {
		message := excerpt.Shorten(all[0].Message, maxMessageBytes)
		rows.Add("", view.Words(fileOf(all[0].Capture)+": "+message).In(view.Faint))
	}
	if unjudged := r.Streams - r.Errors.Of; unjudged > 0 {
		rows.Add("not in the rates", view.Words(term.Count(unjudged, "stream")+" of unknown status"))
	}
	if r.retries > 0 {
		rows.Add("rate limit", view.Words("a 429 was waited out "+term.Count(r.retries, "time")).In(view.Warning))
	}
	rows.Add("examples", r.examples.describe())
	rows.Add("captures", view.Data(r.folder))
	return rows
}

func (e examples) describe() view.Text {
	var lines []view.Text
	add := func(what string, captures ...string) {
		if len(captures) == 0 || captures[0] == "" {
			return
		}
		var files []string
		for _, path := range captures {
			files = append(files, fileOf(path))
		}
		lines = append(lines, view.Concat(view.Data(words.List(files...)), view.Words(": "+what).In(view.Faint)))
	}
	add("a valid call", e.Call)
	add("an invalid call", e.InvalidCall)
	add("no call", e.NoCall)
	add("different answers to one request", e.Answers...)
	add("the slowest first token", e.SlowestStart)
	add("the fewest tokens a second", e.SlowestOutput)
	add("the most output tokens", e.LongestOutput)
	return view.Join("\n", lines...)
}

func fileOf(capture string) string { return filepath.Base(capture) }
