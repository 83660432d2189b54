package diffcmd

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// providerBlocks shows all sides in one table. Two models always differ in what they say,
// so it ends with what matters to someone who moves from one to another: the clients that break.
func (c Comparison) providerBlocks(o Options) []view.Block {
	var blocks []view.Block
	messages := c.messageTable(c.sides, o)
	if !o.Shape {
		blocks = append(blocks, view.Gap{}, messages.Table)
		blocks = append(blocks, timingBlocks(c.sides, o)...)
	}
	profiles := c.profiles()
	habits := habitsOf(profiles, o)
	blocks = append(blocks, habitsAnchor(c.number))
	blocks = append(blocks, habitBlocks(profiles, habits, o)...)
	var clients []clientRow
	if !o.Shape {
		clients = clientRows(profiles)
		blocks = append(blocks, clientsAnchor(c.number))
		blocks = append(blocks, clientBlocks(profiles, clients)...)
		for _, s := range c.compared() {
			blocks = append(blocks, c.providerDifferences(s, messages, o)...)
		}
	}
	blocks = append(blocks, view.Gap{})
	for column := 1; column < len(c.sides); column++ {
		blocks = append(blocks, c.providerVerdict(c.sides[column], messages, breakageOf(column, clients, habits), o))
	}
	return blocks
}

// providerDifferences shows the differences that the table of messages cannot, and folds the rest.
func (c Comparison) providerDifferences(s side, messages *sideTable, o Options) []view.Block {
	var faults, others []diff.Difference
	for _, d := range s.result.Differences {
		if isFinding(d) || strings.HasPrefix(d.Field, "request") {
			faults = append(faults, d)
		} else {
			others = append(others, d)
		}
	}
	w := differenceWriter{first: c.sides[0], other: s, messages: messages, options: o}
	against := s.name(c.sides) + " against " + c.sides[0].name(c.sides)
	var blocks []view.Block
	if len(faults) > 0 {
		heading := view.Heading{Text: view.Words(against)}
		blocks = append(blocks, view.Gap{}, heading, w.list(faults))
	}
	if len(others) > 0 {
		blocks = append(blocks, view.Fold{
			Summary: view.Words(against + ": " + term.Count(len(others), "difference") + " in the answer"),
			Blocks:  []view.Block{w.list(others)},
		})
	}
	return blocks
}

func (c Comparison) providerVerdict(s side, messages *sideTable, broken breakage, o Options) view.Verdict {
	first := c.sides[0]
	name := s.name(c.sides)
	firstName := first.name(c.sides)
	var outcome view.Text
	switch {
	case o.Shape && s.result.Verdict == diff.Different:
		habits := term.Count(len(s.result.Differences), "habit")
		outcome = view.Wordsf("%s differs from %s in %s", name, firstName, habits)
	case o.Shape:
		outcome = view.Wordsf("%s has the same habits as %s", name, firstName)
	case s.result.Verdict == diff.Different:
		outcome = view.Concat(view.Wordsf("%s differs from %s in ", name, firstName), fieldLinks(s.result, messages))
	default:
		outcome = view.Wordsf("%s against %s, %s", name, firstName, describeVerdict(s.result))
	}

	if !showsHabits(first.track) || !showsHabits(s.track) {
		if o.Shape && s.result.Verdict != diff.Different {
			return view.Verdict{Tone: view.Warning, Text: view.Words(habitsNotCompared)}
		}
		return view.Verdict{Tone: toneOf(s.result), Text: view.Join(". ", outcome, view.Words(habitsNotCompared))}
	}
	tone := toneOf(s.result)
	hasFault := slices.ContainsFunc(s.result.Differences, isFinding)
	switch {
	case tone == view.Good && !broken.isEmpty():
		tone = view.Warning
	case tone == view.Bad && broken.isEmpty() && !hasFault && !o.Shape:
		tone = view.Warning // only the answers differ, as those of two models do
	}
	return view.Verdict{Tone: tone, Text: view.Join(". ", outcome, broken.describe(firstName, c.number))}
}

// fieldLinks lists the fields in which two sides differ. On a page each leads to its row.
func fieldLinks(r *diff.Result, messages *sideTable) view.Text {
	var links []view.Text
	for _, field := range topFields(r.Differences) {
		i := slices.IndexFunc(r.Differences, func(d diff.Difference) bool { return topField(d) == field })
		links = append(links, view.Words(field).To(messages.anchorOf(r.Differences[i].Field)))
	}
	return view.Join(", ", links...)
}

const habitsNotCompared = "Habits were not compared: only a streamed reply in a known dialect shows them."

func showsHabits(t *diff.Track) bool {
	return !t.NonStreaming && !t.Refused() && t.Dialect != stream.SSE
}
