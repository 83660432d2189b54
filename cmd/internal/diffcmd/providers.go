package diffcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// providers sets some servers side by side, by their habits and by the clients that fail on them.
// Its verdicts are for someone who moves from the first server to another.
type providers struct {
	profiles []*diff.Profile
	habits   []diff.Habit
	clients  []clientRow // none with --shape
	options  Options

	habitsAnchor, clientsAnchor view.Anchor
}

// compareProviders takes the number of a comparison, to keep the anchors of a page apart.
func compareProviders(number int, profiles []*diff.Profile, o Options) providers {
	p := providers{
		profiles:      profiles,
		habits:        slices.DeleteFunc(diff.Habits(profiles...), o.IgnoresHabit),
		options:       o,
		habitsAnchor:  view.Anchor(fmt.Sprint("habits-", number)),
		clientsAnchor: view.Anchor(fmt.Sprint("clients-", number)),
	}
	if !o.Shape {
		p.clients = clientRows(profiles)
	}
	return p
}

func (p providers) blocks() []view.Block {
	blocks := append([]view.Block{p.habitsAnchor}, habitBlocks(p.profiles, p.habits, p.options)...)
	if len(p.clients) > 0 {
		blocks = append(blocks, view.Gap{}, p.clientsAnchor, clientTable(p.profiles, p.clients))
	}
	return blocks
}

// verdict says what breaks in a move from the first server to another. It is good only if nothing does, and bad only
// if the inputs count as different too, so that its mark agrees with the exit status.
func (p providers) verdict(column int, differs bool) view.Verdict {
	from := p.profiles[0]
	to := p.profiles[column]
	move := "Moving from " + from.Name + " to " + to.Name
	errors := p.newErrors(column)
	clients := p.brokenClients(column)
	habits := breakingHabits(p.habits, column)
	needsOtherClient := slices.Contains(habits, "dialect")
	showHabits := from.ShowsHabits() && to.ShowsHabits()

	var sentences []view.Text
	add := func(start string, link view.Text, end string) {
		sentences = append(sentences, view.Concat(view.Words(start), link, view.Words(end)))
	}
	if len(errors) > 0 {
		add(to.Name+" has errors that "+from.Name+" does not: ", view.Words(strings.Join(errors, ", ")), ".")
	}
	switch {
	case len(clients) > 0:
		add(move+" breaks ", view.Words(words.List(clients...)).To(p.clientsAnchor), ".")
		if p.librariesSurvive(column) {
			add("The client libraries still work", nil, ".")
		}
	case !showHabits:
		add("Habits were not compared: only a streamed response in a known dialect shows them", nil, ".")
	case needsOtherClient:
		add(move+" needs another client, as ", view.Words("the dialects differ").To(p.habitsAnchor), ".")
	case len(habits) > 0:
		list := view.Words(strings.Join(habits, "; ")).To(p.habitsAnchor)
		add(move+" may break code of your own that relies on: ", list, ".")
	case len(errors) == 0:
		add(move+" breaks nothing that these streams show", nil, ".")
	}

	verdict := view.Verdict{Tone: view.Good, Text: view.Join(" ", sentences...)}
	breaks := len(errors) > 0 || len(clients) > 0 || needsOtherClient
	switch {
	case differs && (breaks || p.options.Shape):
		verdict.Tone = view.Bad
	case differs || breaks || len(habits) > 0 || !showHabits:
		verdict.Tone = view.Warning
	}
	return verdict
}

// newErrors lists the rules that an input breaks with an error, and the first does not break.
func (p providers) newErrors(column int) []string {
	var ids []string
	for _, f := range findingsOf(p.profiles) {
		isNew := f.counts[column].Severity == stream.SeverityError && f.counts[0].Streams == 0
		if isNew && !p.options.Shape {
			ids = append(ids, f.rule.ID)
		}
	}
	return ids
}

// brokenClients names the clients that work on the first input and fail on another.
func (p providers) brokenClients(column int) []string {
	var names []string
	working := 0
	for _, row := range p.clients {
		if row.worksOn(0) {
			working++
		}
		if row.breaksInMove(0, column) {
			names = append(names, row.name())
		}
	}
	if len(names) == working && working > 1 {
		return []string{"every client"}
	}
	return names
}

// librariesSurvive reports whether there are libraries in the table, and all of them work on an input.
func (p providers) librariesSurvive(column int) bool {
	isAtRisk := func(row clientRow) bool {
		return row.isLibrary() && (!row.worksOn(column) || row.results[column].Failed > 0)
	}
	return slices.ContainsFunc(p.clients, clientRow.isLibrary) && !slices.ContainsFunc(p.clients, isAtRisk)
}

// providerBlocks shows all sides of a comparison in one table. Two models always differ in what they say,
// so it ends with what matters to someone who moves from one to another: what breaks.
func (c Comparison) providerBlocks(o Options) []view.Block {
	servers := compareProviders(c.number, c.profiles(), o)
	messages := c.messageTable(c.sides, o)
	blocks := servers.blocks()
	if !o.Shape {
		blocks = slices.Concat([]view.Block{view.Gap{}, messages.Table}, timingBlocks(c.sides, o), blocks)
		for _, s := range c.compared() {
			blocks = append(blocks, c.providerDifferences(s, messages, o)...)
		}
	}
	blocks = append(blocks, view.Gap{})
	for i, s := range c.compared() {
		verdict := servers.verdict(i+1, s.result.Verdict == diff.Different)
		if verdict.Tone == view.Good {
			verdict.Tone = toneOf(s.result)
		}
		if !o.Shape || s.result.Verdict == diff.Different {
			verdict.Text = view.Join(" ", verdict.Text, describeAnswers(s.result, messages, o))
		}
		blocks = append(blocks, verdict)
	}
	return blocks
}

// providerDifferences shows the differences that the table of messages cannot, and folds the rest.
func (c Comparison) providerDifferences(s side, messages *sideTable, o Options) []view.Block {
	findings, others := splitFindings(s.result.Differences)
	w := differenceWriter{first: c.sides[0], other: s, messages: messages, options: o}
	against := s.name + " against " + c.sides[0].name
	var blocks []view.Block
	if len(findings) > 0 {
		blocks = append(blocks, view.Gap{}, view.Heading{Text: view.Words(against)}, w.list(findings))
	}
	if len(others) > 0 {
		summary := view.Words(against + ": how the answers differ")
		blocks = append(blocks, view.Fold{Summary: summary, Blocks: []view.Block{w.list(others)}})
	}
	return blocks
}

func splitFindings(differences []diff.Difference) (findings, others []diff.Difference) {
	for _, d := range differences {
		if isFinding(d) {
			findings = append(findings, d)
		} else {
			others = append(others, d)
		}
	}
	return findings, others
}

// describeAnswers is the last sentence of a verdict on two providers. On a page each field leads to its row.
func describeAnswers(r *diff.Result, messages *sideTable, o Options) view.Text {
	if o.Shape {
		return view.Words("They differ in " + term.Count(len(r.Differences), "habit") + ".")
	}
	_, differences := splitFindings(r.Differences)
	if len(differences) == 0 {
		return view.Words(words.Join(", but ", "The answers are the same", strings.Join(r.Caveats, "; ")) + ".")
	}
	var links []view.Text
	for _, field := range topFields(differences) {
		i := slices.IndexFunc(differences, func(d diff.Difference) bool { return topField(d) == field })
		links = append(links, view.Words(field).To(messages.anchorOf(differences[i].Field)))
	}
	return view.Concat(view.Words("The answers differ in: "), view.Join(", ", links...), view.Words("."))
}
