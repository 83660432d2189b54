package diffcmd

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Survey compares inputs of many streams by their habits and findings, and not stream by stream.
type Survey struct {
	// Unrelated says that the survey was not asked for: it stands in for a comparison of streams that do not pair.
	Unrelated bool

	inputs   []Input
	servers  []string // the provider of each input, or else its file's name
	profiles []*diff.Profile
	models   []stats.Tally
	// unseen lists the inputs none of whose streams shows any habit.
	unseen []string
}

// Add totals the streams of the next input. Its column is named by their provider, if they have one, or by the input.
func (s *Survey) Add(input Input, tracks iter.Seq[*diff.Track]) {
	profile := new(diff.Profile)
	providers := stats.Tally{}
	models := stats.Tally{}
	isSeen := false
	for track := range tracks {
		isSeen = isSeen || showsHabits(track)
		profile.Add(track)
		providers.Add(track.Provider, 1)
		models.Add(cmp.Or(track.Model, "an unnamed model"), 1)
	}
	name := excerpt.Shorten(filepath.Base(input.Name), 24)
	if len(providers) == 1 {
		name = cmp.Or(providers.Ranked()[0], name)
	}
	profile.Name = input.Letter + " " + name
	if !isSeen {
		s.unseen = append(s.unseen, input.Letter)
	}
	s.inputs = append(s.inputs, input)
	s.servers = append(s.servers, name)
	s.profiles = append(s.profiles, profile)
	s.models = append(s.models, models)
}

// Differs reports whether the inputs count as different. Unrelated inputs do, as their messages are not the same.
func (s *Survey) Differs(o Options) bool {
	if s.Unrelated || len(habitsOf(s.profiles, o)) > 0 {
		return true
	}
	if o.Shape {
		return false
	}
	return slices.ContainsFunc(s.findings(), findingShares.isErrorOfSome) ||
		slices.ContainsFunc(clientRows(s.profiles), clientRow.differs)
}

// blocks describes the survey.
func (s *Survey) blocks(o Options) []view.Block {
	blocks := []view.Block{s.legend()}
	if s.Unrelated {
		reason := "Few of these streams pair by id or text, so this compares the inputs' habits, and not their " +
			"messages. --view chunks pairs the streams in order."
		blocks = append(blocks, view.Gap{}, view.Paragraph{Text: view.Words(reason).In(view.Faint)})
	}
	habits := habitsOf(s.profiles, o)
	blocks = append(blocks, habitsAnchor(0))
	blocks = append(blocks, habitBlocks(s.profiles, habits, o)...)
	if findings := s.findings(); len(findings) > 0 && !o.Shape {
		blocks = append(blocks, view.Gap{}, s.findingTable(findings))
	}
	var clients []clientRow
	if !o.Shape {
		clients = clientRows(s.profiles)
		blocks = append(blocks, clientsAnchor(0))
		blocks = append(blocks, clientBlocks(s.profiles, clients)...)
	}

	blocks = append(blocks, view.Gap{})
	if len(s.unseen) == 0 && !s.Differs(o) {
		text := view.Words("the inputs have the same habits; their messages were not compared")
		return append(blocks, view.Verdict{Tone: view.Good, Text: text})
	}
	for column := 1; column < len(s.profiles); column++ {
		blocks = append(blocks, s.verdict(column, breakageOf(column, clients, habits), o))
	}
	return blocks
}

// verdict judges one input against the first.
func (s *Survey) verdict(column int, broken breakage, o Options) view.Verdict {
	first := s.name(0)
	text := broken.describe(first, 0)
	if slices.Contains(s.unseen, s.inputs[0].Letter) || slices.Contains(s.unseen, s.inputs[column].Letter) {
		text = view.Words(habitsNotCompared)
	}
	var newErrors []string
	for _, f := range s.findings() {
		isNew := f.counts[column].Severity == stream.SeverityError && f.counts[0].Streams == 0
		if isNew && !o.Shape {
			newErrors = append(newErrors, f.rule.ID)
		}
	}
	if len(newErrors) > 0 {
		rules := strings.Join(newErrors, ", ")
		text = view.Concat(text, view.Wordsf(" It has errors that %s has not: %s.", first, rules))
	}

	verdict := view.Verdict{Tone: view.Warning, Text: view.Join(": ", view.Words(s.name(column)), text)}
	if !broken.isEmpty() || len(newErrors) > 0 {
		verdict.Tone = view.Bad
	}
	return verdict
}

// name names an input in a sentence. It has the letter only where another input's server has the same name.
func (s *Survey) name(column int) string {
	server := s.servers[column]
	if slices.Contains(s.servers[:column], server) || slices.Contains(s.servers[column+1:], server) {
		return s.profiles[column].Name
	}
	return server
}

func (s *Survey) legend() view.Block {
	var lines []legendLine
	for i, input := range s.inputs {
		models := term.Count(len(s.models[i]), "model")
		if len(s.models[i]) == 1 {
			models = s.models[i].Ranked()[0]
		}
		about := term.Count(s.profiles[i].Streams, "stream") + " of " + models
		lines = append(lines, legendLine{letter: input.Letter, name: input.Name, about: about})
	}
	return legendOf(lines)
}

// findingShares says how many streams of each input break one rule.
type findingShares struct {
	rule     *stream.Rule
	severity stream.Severity
	counts   []diff.FindingCount // zero for an input that never breaks it
	highest  float64             // the highest share in any input
}

func (f findingShares) isErrorOfSome() bool {
	isAbsent := func(count diff.FindingCount) bool { return count.Streams == 0 }
	return f.severity == stream.SeverityError && slices.ContainsFunc(f.counts, isAbsent)
}

// findings lists the errors and warnings of all inputs, by their highest share.
func (s *Survey) findings() []findingShares {
	var all []findingShares
	for column, profile := range s.profiles {
		for _, count := range profile.Findings() {
			i := slices.IndexFunc(all, func(f findingShares) bool { return f.rule == count.Rule })
			if i < 0 {
				i = len(all)
				all = append(all, findingShares{rule: count.Rule, counts: make([]diff.FindingCount, len(s.profiles))})
			}
			all[i].counts[column] = count
			all[i].severity = max(all[i].severity, count.Severity)
			all[i].highest = max(all[i].highest, float64(count.Streams)/float64(profile.Streams))
		}
	}
	slices.SortStableFunc(all, func(a, b findingShares) int { return cmp.Compare(b.highest, a.highest) })
	return all
}

func (s *Survey) findingTable(findings []findingShares) view.Table {
	table := view.Table{Columns: profileColumns("streams with a finding", s.profiles)}
	for _, f := range findings {
		severity := view.Words("(" + f.severity.String() + ")").In(view.SeverityTone(f.severity))
		texts := []view.Text{view.Join(" ", view.Data(f.rule.ID), severity)}
		for column, count := range f.counts {
			text := view.Words(share(count.Streams, s.profiles[column].Streams))
			if count.Streams == 0 {
				text = view.Words("none").In(view.Faint)
			}
			texts = append(texts, text.From(exampleChunk(count.Example, f.rule.Summary)))
		}
		table.Rows = append(table.Rows, view.Cells(texts...))
	}
	return table
}
