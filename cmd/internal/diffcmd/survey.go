package diffcmd

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd/pairing"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A Survey compares inputs of many streams by their habits and findings, and not stream by stream.
type Survey struct {
	providers
	inputs []Input
	legend []legendLine
	// isUnrelated says that the survey was not asked for: it stands in for a comparison of streams that do not pair.
	isUnrelated bool
}

// newSurvey totals the streams of each input. A column is named by their provider, if they have one, or by the input.
func newSurvey(inputs []Input, streams []*pairing.Input, o Options) *Survey {
	s := &Survey{inputs: inputs}
	var profiles []*diff.Profile
	var servers []string
	for i, input := range inputs {
		profile := new(diff.Profile)
		providers := stats.Tally{}
		models := stats.Tally{}
		for track := range streams[i].All() {
			profile.Add(track)
			providers.Add(track.Provider, 1)
			models.Add(cmp.Or(track.Model, "an unnamed model"), 1)
		}
		profiles = append(profiles, profile)
		servers = append(servers, cmp.Or(onlyName(providers), excerpt.Shorten(filepath.Base(input.Name), maxNameBytes)))
		model := cmp.Or(onlyName(models), term.Count(len(models), "model"))
		about := term.Count(profile.Streams, "stream") + " of " + model
		s.legend = append(s.legend, legendLine{letter: input.Letter, name: input.Name, about: about})
	}
	for i, name := range distinctNames(inputs, servers) {
		profiles[i].Name = name
	}
	s.providers = compareProviders(0, profiles, o)
	return s
}

// onlyName returns the name in a tally, or "" if it has several.
func onlyName(names stats.Tally) string {
	if len(names) != 1 {
		return ""
	}
	return names.Ranked()[0]
}

// differs reports whether the inputs count as different. Unrelated inputs do, as their messages are not the same.
func (s *Survey) differs() bool {
	if s.isUnrelated || len(s.habits) > 0 {
		return true
	}
	if s.options.Shape {
		return false
	}
	for _, row := range s.clients {
		for column := range s.profiles {
			if row.breaksInMove(0, column) || row.breaksInMove(column, 0) {
				return true
			}
		}
	}
	return slices.ContainsFunc(findingsOf(s.profiles), findingShares.isErrorOfSome)
}

func (s *Survey) blocks() []view.Block {
	blocks := []view.Block{legendOf(s.legend)}
	if s.isUnrelated {
		reason := "Few of these streams pair by id or text, so this compares the inputs' habits, and not their " +
			"messages. --view chunks pairs the streams in order."
		blocks = append(blocks, view.Gap{}, view.Paragraph{Text: view.Words(reason).In(view.Faint)})
	}
	blocks = append(blocks, s.providers.blocks()...)
	if findings := findingsOf(s.profiles); len(findings) > 0 && !s.options.Shape {
		blocks = append(blocks, view.Gap{}, s.findingTable(findings))
	}
	blocks = append(blocks, view.Gap{})
	for column := 1; column < len(s.profiles); column++ {
		verdict := s.verdict(column, s.differs())
		if verdict.Tone == view.Good {
			verdict.Text = view.Wordsf("%s has the same habits as %s. Their messages were not compared.",
				s.profiles[column].Name, s.profiles[0].Name)
		}
		blocks = append(blocks, verdict)
	}
	return blocks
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

// findingsOf lists the errors and warnings of all inputs, by their highest share.
func findingsOf(profiles []*diff.Profile) []findingShares {
	var all []findingShares
	for column, profile := range profiles {
		for _, count := range profile.Findings() {
			i := slices.IndexFunc(all, func(f findingShares) bool { return f.rule == count.Rule })
			if i < 0 {
				i = len(all)
				all = append(all, findingShares{rule: count.Rule, counts: make([]diff.FindingCount, len(profiles))})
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
