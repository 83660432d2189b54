package probe

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
)

// laterTargets returns the targets after the first of which anything was tested.
func (r *Report) laterTargets() []*Target {
	return slices.DeleteFunc(slices.Clone(r.Targets[1:]), func(t *Target) bool { return !r.wasTested(t) })
}

// introducedBy returns the problems of a later target that the first does not show, and the baseline does not accept.
func (r *Report) introducedBy(later *Target) []problem {
	return groupBy(r.findings(func(f *Finding) bool {
		return f.column.Target == later && f.isIntroduced && !f.isAccepted
	}), byRule)
}

func (r *Report) wasTestedInFirst(f *Finding) bool {
	return r.resultAt(r.Targets[0], f.column.Dialect, f.scenario).Outcome.wasTested()
}

// untestedIn returns an empty finding for each place where the first target was tested and a later one was not,
// though it speaks the dialect. Nothing is known of what it brings in there.
func (r *Report) untestedIn(later *Target) []*Finding {
	var places []*Finding
	for _, column := range r.columnsOf(later) {
		for _, result := range column.Results {
			place := &Finding{column: column, scenario: result.Scenario}
			if r.wasTestedInFirst(place) && !result.Outcome.wasTested() && !column.isNotServed() {
				places = append(places, place)
			}
		}
	}
	return places
}

// introduced lists what each later target brings in.
func (d describer) introduced() []view.Block {
	var lists [][]view.Block
	for _, later := range d.laterTargets() {
		problems := d.introducedBy(later)
		rows := d.problemRows(problems)
		for i, p := range problems {
			if !slices.ContainsFunc(p, d.wasTestedInFirst) {
				caveat := view.Words(", where a was not tested").In(view.Faint)
				rows.Rows[i].Text = view.Concat(rows.Rows[i].Text, caveat)
			}
		}
		untested := d.places(d.untestedIn(later))
		if !untested.IsEmpty() {
			rows.Add("unknown", view.Concat(view.Words("only a could be tested in "), untested).In(view.Faint))
		}
		lists = append(lists, titled("What "+d.letterOf(later)+" brings in, and a does not show", rows))
	}
	return spaced(lists...)
}

// laterVerdicts says of each later target what it brings in.
func (d describer) laterVerdicts() []view.Block {
	const maxNamed = 3
	var verdicts []view.Block
	for _, later := range d.laterTargets() {
		letter := d.letterOf(later)
		problems := d.introducedBy(later)
		var names []view.Text
		tone := view.Warning
		for i, p := range problems {
			f := p.example()
			if i < maxNamed {
				names = append(names, link(f.Rule.ID, d.titleOf(f)))
			}
			if f.Outcome == Fault {
				tone = view.Bad
			}
		}
		if len(problems) > maxNamed {
			names = append(names, view.Wordsf("and %d more", len(problems)-maxNamed))
		}
		hasAccepted := len(d.findings(func(f *Finding) bool { return f.column.Target == later && f.isIntroduced })) > 0
		untested := len(d.untestedIn(later))

		text := view.Words(letter + " brings in no problem")
		switch {
		case len(problems) > 0:
			start := view.Wordsf("%s brings in %s: ", letter, term.Count(len(problems), "problem"))
			text = view.Concat(start, view.Join(", ", names...))
		case hasAccepted:
			text = view.Concat(text, view.Words(" that the baseline does not accept"))
		case untested > 0:
			tone = view.Plain
			text = view.Concat(text, view.Wordsf(", but %s could be made only of a", term.Count(untested, "test")))
		case d.Interrupted || len(d.Shortfalls()) > 0:
			tone = view.Plain
			text = view.Concat(text, view.Words(" in what was tested"))
		default:
			tone = view.Good
		}
		verdicts = append(verdicts, view.Verdict{Tone: tone, Text: text})
	}
	return verdicts
}

// onlyInFirst lists the problems of the first target that a later one does not show. Only a pass says that one is
// gone, as another problem may hide it.
func (d describer) onlyInFirst() []view.Block {
	var lists [][]view.Block
	for _, later := range d.laterTargets() {
		var gone, hidden []*Finding
		for _, f := range d.findings(isProblem) {
			result := d.resultAt(later, f.column.Dialect, f.scenario)
			hasRule := slices.ContainsFunc(result.Findings, func(own *Finding) bool { return own.Rule == f.Rule })
			switch {
			case f.column.Target != d.Targets[0] || hasRule:
			case result.Outcome == Pass:
				gone = append(gone, f)
			case result.Outcome.isProblem():
				hidden = append(hidden, f)
			}
		}
		letter := d.letterOf(later)
		lists = append(lists,
			section("Only a shows these, and "+letter+" passes there", d.problemRows(groupBy(gone, byRule))),
			section("Only a shows these, but another problem of "+letter+" may hide them",
				d.problemRows(groupBy(hidden, byRule))))
	}
	return spaced(lists...)
}

func (d describer) problemRows(problems []problem) view.Rows {
	var rows view.Rows
	for _, p := range problems {
		f := p.example()
		rows.Add(f.Outcome.word(), view.Join("  ", link(f.Rule.ID, d.titleOf(f)), d.places(p).In(view.Faint)))
	}
	return rows
}

// habits gives the table of how the streams of several providers differ on the wire.
func (d describer) habits() []view.Block {
	var profiles []*diff.Profile
	providers := 0
	for _, column := range d.Columns {
		if column.habits.Streams == 0 {
			continue
		}
		profile := column.habits
		profile.Name = d.letterOf(column.Target) + " " + cmp.Or(column.Target.Provider, shortName(column.Dialect))
		profiles = append(profiles, &profile)
		if column.Target.Provider != "" {
			providers++
		}
	}
	if providers < 2 {
		return nil
	}
	table := diffcmd.Habits(profiles)
	if len(table) == 0 {
		table = []view.Block{view.Paragraph{Text: view.Words("They have the same habits.")}}
	}
	return []view.Block{view.Section{Title: view.Words("How the providers' streams differ"), Blocks: table}}
}
