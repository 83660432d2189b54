package stats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
)

// maxRows is how many of the worst groups a table shows. It shows every hour.
const maxRows = 40

// describeGroups gives each group one row, and then says how to go on from the worst.
func describeGroups(totals *Totals, groups []*Group) []view.Block {
	shown := groups
	if totals.By != ByHour {
		shown = groups[:min(len(groups), maxRows)]
	}
	hasTimes := slices.ContainsFunc(shown, func(g *Group) bool { return g.FirstToken.Count > 0 })
	table := view.Table{Columns: columnsOf(totals.By, hasTimes)}
	for _, g := range shown {
		table.Rows = append(table.Rows, rowOf(g, hasTimes))
	}
	if hidden := len(groups) - len(shown); hidden > 0 {
		note := view.Words("and " + term.Number(hidden) + " more, none worse, in --format json")
		table.Rows = append(table.Rows, view.TableRow{Note: note})
	}

	blocks := []view.Block{table, view.Gap{}}
	for _, hint := range hints(totals, groups, hasTimes) {
		blocks = append(blocks, view.Paragraph{Text: view.Words(hint).In(view.Faint)})
	}
	return blocks
}

func columnsOf(by By, hasTimes bool) []view.Column {
	name, _ := by.Field()
	numeric := func(head string) view.Column { return view.Column{Head: view.Words(head), Numeric: true} }
	columns := []view.Column{
		{Head: view.Data(name)},
		numeric("streams"),
		numeric("failed"),
		{Head: view.Words("commonest finding")},
	}
	if hasTimes {
		columns = append(columns, numeric("p50"), numeric("p95"))
	}
	return append(columns, numeric("example"))
}

func rowOf(g *Group, hasTimes bool) view.TableRow {
	failed := view.Words(percent(g.Share(g.Failed())))
	if g.Failed() > 0 {
		failed = failed.In(view.Bad)
	}
	texts := []view.Text{view.Data(g.Key), view.Words(term.Number(g.Streams)), failed, commonestFinding(g)}
	if hasTimes {
		texts = append(texts, firstToken(g, 50), firstToken(g, 95))
	}
	return view.Cells(append(texts, view.Words(strconv.Itoa(g.Example().Stream)))...)
}

func none() view.Text { return view.Words("-").In(view.Faint) }

// commonestFinding prefers errors, so that a warning on every stream does not hide why some fail.
func commonestFinding(g *Group) view.Text {
	findings := g.Findings()
	if len(findings) == 0 {
		return none()
	}
	f := findings[0]
	return view.Concat(view.Data(f.Rule).In(view.SeverityTone(f.Severity)), view.Words(" ×"+term.Number(f.Streams)))
}

func firstToken(g *Group, percentile int) view.Text {
	if g.FirstToken.Count == 0 {
		return none()
	}
	return view.Words(formatMilliseconds(g.FirstToken.Percentile(percentile)))
}

// hints explain the table, and say what to do next.
func hints(totals *Totals, groups []*Group, hasTimes bool) []string {
	lines := []string{"Failed means incomplete, failed or refused."}
	if hasTimes {
		lines[0] += " p50 and p95 are waits for the first token."
	}
	unjudged := 0
	for _, g := range groups {
		unjudged += g.Outcomes[string(stream.StatusUnknown)]
	}
	if unjudged > 0 {
		lines = append(lines, "Of unknown status, and not counted as failed: "+term.Count(unjudged, "stream")+".")
	}
	if len(groups) > MaxGroups {
		lines = append(lines, Other+" holds all groups after the first "+term.Number(MaxGroups)+".")
	}
	if len(groups) == 1 && groups[0].Key == Unknown {
		return append(lines, whyUnknown(totals))
	}
	worst := slices.MinFunc(groups, WorstFirst).Example()
	return append(lines,
		"An example is the number of one of the group's streams.",
		"To see the worst group's, run inspect on the same inputs with:",
		"--stream "+streamValue(worst))
}

// streamValue returns what to give --stream: the request's id, if it is safe to type, or else the stream's number.
func streamValue(example Example) string {
	isUnsafe := func(r rune) bool {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		isDigit := '0' <= r && r <= '9'
		return !isLetter && !isDigit && !strings.ContainsRune("-_.", r)
	}
	_, err := strconv.Atoi(example.RequestID)
	looksLikeNumber := err == nil
	if example.RequestID == "" || looksLikeNumber || strings.ContainsFunc(example.RequestID, isUnsafe) {
		return strconv.Itoa(example.Stream)
	}
	return example.RequestID
}

func whyUnknown(totals *Totals) string {
	const maxFields = 20
	name, isField := totals.By.Field()
	switch {
	case totals.By == ByHour:
		return "No stream has a date, in its log or from its server."
	case !isField:
		return "No stream shows its " + name + "."
	}
	fields := totals.FieldNames.Ranked()
	known := strings.Join(fields[:min(len(fields), maxFields)], ", ")
	return "No stream has the field " + name + ". The fields that they have: " + cmp.Or(known, "none") + "."
}
