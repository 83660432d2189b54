package diffcmd

import (
	"cmp"

	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// A summary counts many comparisons. The zero value is ready to use.
type summary struct {
	streams, different int
	shown              int // of those that differ
	withCaveats        int
	fields             stats.Tally // how many comparisons differ in each
	methods            stats.Tally
	examples           map[string]string // the title of the first section that differs in each field
}

func (s *summary) add(c Comparison) {
	if s.streams == 0 {
		s.fields = stats.Tally{}
		s.methods = stats.Tally{}
		s.examples = map[string]string{}
	}
	s.streams++
	switch c.tone() {
	case view.Bad:
		s.different++
	case view.Warning:
		s.withCaveats++
	}
	for _, field := range c.differingFields() {
		s.fields.Add(field, 1)
	}
	if c.method != "" {
		s.methods.Add(string(c.method), 1)
	}
}

// addShown counts a comparison that has a section.
func (s *summary) addShown(c Comparison) {
	s.shown++
	for _, field := range c.differingFields() {
		s.examples[field] = cmp.Or(s.examples[field], c.title())
	}
}

func (s *summary) blocks() []view.Block {
	verdict := view.Verdict{Tone: view.Good}
	if s.different > 0 {
		verdict.Tone = view.Bad
	} else if s.withCaveats > 0 {
		verdict.Tone = view.Warning
	}
	verdict.Text = view.Wordsf("%s: %s the same, %s different; %s", term.Count(s.streams, "stream"),
		term.Number(s.streams-s.different), term.Number(s.different), s.describePairing())

	var details view.Rows
	details.Add("differ in", s.describeFields())
	if s.withCaveats > 0 {
		text := term.Number(s.withCaveats) + " of the same are broken on both sides, or were not fully understood; " +
			"validate says what is wrong"
		details.Add("note", view.Words(text))
	}
	if s.shown < s.different {
		text := term.Number(s.different-s.shown) + " that differ; --stream ID shows one, and --format json all"
		details.Add("not shown", view.Words(text))
	}
	if len(details.Rows) == 0 {
		return []view.Block{verdict}
	}
	return []view.Block{verdict, view.Indented{details}}
}

func (s *summary) describePairing() string {
	if len(s.methods) == 1 {
		return "paired " + s.methods.Ranked()[0]
	}
	return "paired: " + s.methods.Describe(len(s.methods))
}

func (s *summary) describeFields() view.Text {
	const maxFields = 12
	var items []view.Text
	for i, field := range s.fields.Ranked() {
		if i == maxFields {
			items = append(items, view.Wordsf("and %d more", len(s.fields)-maxFields))
			break
		}
		name := field
		if field == "stream" {
			name = "having no partner"
		}
		name += " (" + term.Number(s.fields[field]) + ")"
		items = append(items, view.Text{{Text: name, Section: s.examples[field]}})
	}
	return view.Join(", ", items...)
}
