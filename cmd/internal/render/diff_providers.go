package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

const habitLabelWidth = 37

func (v *DiffView) providers(c Comparison) {
	if !v.Shape {
		v.Println()
		v.messages(newTable(v.Screen, labelWidth, len(c.Tracks)), c.Tracks)
		v.timings(c.Tracks)
	}
	v.habits(c)
	v.Println()
	for i, r := range c.Results {
		var fields []string
		for _, d := range r.Differences {
			name := FieldName(r, d.Field)
			if end := strings.IndexAny(name, ".["); end > 0 && !strings.HasPrefix(name, "choices[") {
				name = name[:end]
			}
			if !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
		}
		if len(fields) > 0 && !v.Shape {
			v.verdict(c, i, ", in "+strings.Join(fields, ", "))
		} else {
			v.verdict(c, i, "")
		}
	}
}

func cells(tracks []*diff.Track, of func(int, *diff.Track) cell) []cell {
	row := make([]cell, len(tracks))
	for i, t := range tracks {
		row[i] = of(i, t)
	}
	return row
}

func heading(i int, t *diff.Track) cell {
	return cell{term.Line(joinFilled(" ", InputName(i), t.Provider)), term.Bold}
}

// messages shows what each stream says, side by side.
func (v *DiffView) messages(t table, tracks []*diff.Track) {
	add := func(label string, of func(*diff.Track) string) {
		row := cells(tracks, func(_ int, track *diff.Track) cell { return cell{of(track), term.Plain} })
		if slices.ContainsFunc(row, func(c cell) bool { return c.text != "" }) {
			for i := range row {
				row[i].text = cmp.Or(row[i].text, diff.NotSeen)
			}
			t.row(cell{label, term.Bold}, row...)
		}
	}
	t.row(cell{}, cells(tracks, heading)...)
	add("phases", func(track *diff.Track) string { return v.phases(t, track) })

	choices := 0
	for _, track := range tracks {
		choices = max(choices, len(track.Choices))
	}
	for n := range choices {
		choice := func(track *diff.Track) *stream.Choice {
			if n < len(track.Choices) {
				return track.Choices[n]
			}
			return new(stream.Choice)
		}
		text := func(of *stream.Text) string { return t.clip(term.Line(excerpt.Shorten(of.Bytes(), 2000)), 3) }
		if choices > 1 {
			v.Println(v.Paint(term.Bold, fmt.Sprintf("choice %d", n)))
		}
		add("reasoning", func(track *diff.Track) string { return text(&choice(track).Reasoning) })
		add("text", func(track *diff.Track) string { return text(&choice(track).Content) })
		add("refusal", func(track *diff.Track) string { return text(&choice(track).Refusal) })
		v.calls(t, tracks, choice)
		add("finish", func(track *diff.Track) string { return term.Line(Finish(choice(track))) })
	}
	add("usage", func(track *diff.Track) string { return term.Line(Usage(track.Usage)) })
	add("status", func(track *diff.Track) string {
		if track.Sound() {
			return ""
		}
		return t.clip(term.Line(Status(track.Stream)), 6)
	})
}

func (v *DiffView) phases(t table, track *diff.Track) string {
	if track.Whole {
		return "not streamed"
	}
	const mostPhases = 12
	var lines []string
	for i, phase := range track.Phases() {
		if i == mostPhases && !v.Chunks {
			lines = append(lines, fmt.Sprintf("and %d more", len(track.Phases())-i))
			break
		}
		lines = append(lines, PhaseName(phase))
		for _, c := range phase.Chunks {
			if v.Chunks {
				lines = append(lines, term.Fit(fmt.Sprintf("%4d %s", c.Line, Describe(c)), max(t.column, narrowestTable)))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// PhaseName says what a run of chunks is: "text ×87, 412 B".
func PhaseName(phase diff.Phase) string {
	name := strings.Replace(cmp.Or(phase.Kind.String(), "opening"), "content", "text", 1)
	if len(phase.Chunks) > 1 {
		name += " ×" + term.Number(len(phase.Chunks))
	}
	if phase.Bytes > 0 {
		name += ", " + term.Number(phase.Bytes) + " B"
	}
	return name
}

// calls pairs each stream's calls with the first's, and shows only the keys that differ.
func (v *DiffView) calls(t table, tracks []*diff.Track, choice func(*diff.Track) *stream.Choice) {
	first := choice(tracks[0]).Calls
	rows := make([][]*stream.Call, len(first))
	for i, call := range first {
		rows[i] = append(make([]*stream.Call, 0, len(tracks)), call)[:len(tracks)]
	}
	for column, track := range tracks[1:] {
		for i, pair := range diff.PairCalls(first, choice(track).Calls) {
			if i == len(rows) {
				rows = append(rows, make([]*stream.Call, len(tracks)))
			}
			rows[i][column+1] = pair[1]
		}
	}
	for i, row := range rows {
		t.row(cell{fmt.Sprintf("call %d", i+1), term.Bold}, cells(tracks, func(column int, _ *diff.Track) cell {
			call := row[column]
			if call == nil {
				return cell{diff.NotSeen, term.Plain}
			}
			name, arguments := term.Line(call.Name)+"\n", t.clip(term.Line(excerpt.Shorten(call.Arguments.Bytes(), 2000)), 4)
			if column == 0 || row[0] == nil {
				return cell{name + arguments, term.Cyan}
			}
			var keys []string
			for _, change := range diff.ArgumentChanges(row[0], call) {
				keys = append(keys, term.Line(joinFilled(": ", change.Where, excerpt.Shorten(change.B, 400))))
			}
			if len(keys) == 0 {
				return cell{name + "same arguments", term.Cyan}
			}
			return cell{name + t.clip("but "+strings.Join(keys, ", "), 4), term.Yellow}
		})...)
	}
}

func (v *DiffView) timings(tracks []*diff.Track) {
	if !slices.ContainsFunc(tracks, func(t *diff.Track) bool { return t.Timing != nil }) {
		return
	}
	t := newTable(v.Screen, labelWidth+2, len(tracks))
	v.Println()
	t.row(cell{"timing", term.Bold}, cells(tracks, heading)...)
	measures := make([][]Measure, len(tracks))
	for column, track := range tracks {
		measures[column] = Measures(track.Stream)
	}
	for i, m := range measures[0] {
		t.row(cell{m.Name, term.Plain}, cells(tracks, func(column int, _ *diff.Track) cell { return cell{measures[column][i].Value, term.Plain} })...)
	}
}

func (v *DiffView) habits(c Comparison) {
	habits := c.Habits()
	if len(habits) == 0 {
		return
	}
	v.Println()
	t := newTable(v.Screen, habitLabelWidth-4*max(0, len(c.Tracks)-3), len(c.Tracks))
	if t.column < narrowestTable && v.Width >= 78 {
		t = newTable(v.Screen, v.Width-len(c.Tracks)*(narrowestTable+gutter)+gutter, len(c.Tracks))
	}
	t.column = min(t.column, 26)
	t.row(cell{"habits that differ", term.Bold}, cells(c.Tracks, heading)...)
	folded := 0
	for _, h := range habits {
		if h.Member && !v.Chunks && !v.Shape {
			folded++
			continue
		}
		name := strings.Join(term.Wrap(term.Line(h.Habit), max(narrowestTable, t.label-gutter-2)), "\n  ")
		label := cell{"  " + name, term.Plain}
		if h.Breaks != "" {
			label = cell{"! " + name, term.Yellow}
		}
		t.row(label, cells(c.Tracks, func(i int, _ *diff.Track) cell { return cell{term.Line(h.Values[i]), label.style} })...)
		if h.Breaks != "" {
			v.Hang("    ", 4, term.Dim, h.Breaks)
		}
	}
	if folded > 0 {
		v.Println(v.Paint(term.Dim, "  and "+term.Count(folded, "member")+" that only some send; --shape lists them"))
	}
}
