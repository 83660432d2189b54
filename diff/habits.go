package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Habit is a way of writing the wire format in which some profiles differ.
type Habit struct {
	Name    string
	Columns []HabitColumn // one for each profile
	// Breaks says what goes wrong in a client that was written against the first profile, if anything does.
	Breaks string
	// Member says that the habit is only whether a JSON field is there, which few clients notice.
	Member bool
}

// A HabitColumn is what one profile shows of a habit.
type HabitColumn struct {
	Streams int          // that could show the habit
	Values  []HabitValue // commonest first; one stream may show several
}

// A HabitValue is one form of a habit.
type HabitValue struct {
	Text    string
	Streams int
	// Odd says that the first profile never shows the value, though it shows the habit.
	Odd bool
	// Breaks says that the value is odd, and breaks a client as [Habit.Breaks] says.
	Breaks  bool
	Example Example
}

// String gives the habit's name and each column.
func (h Habit) String() string {
	columns := make([]string, len(h.Columns))
	for i, column := range h.Columns {
		columns[i] = column.String()
	}
	return h.Name + ": " + strings.Join(columns, " | ")
}

// String lists the values in alphabetical order. It gives "-" where no stream could show the habit.
func (c HabitColumn) String() string {
	if len(c.Values) == 0 {
		return "-"
	}
	texts := make([]string, len(c.Values))
	for i, value := range c.Values {
		texts[i] = value.Text
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

// share returns the part of the streams that show a value.
func (c HabitColumn) share(text string) float64 {
	for _, value := range c.Values {
		if value.Text == text {
			return float64(value.Streams) / float64(c.Streams)
		}
	}
	return 0
}

func (c HabitColumn) has(text string) bool { return c.share(text) > 0 }

// Habits returns the habits in which profiles differ.
// Those that break a client written against the first profile come first, and mere fields last.
func Habits(profiles ...*Profile) []Habit {
	if len(profiles) < 2 {
		return nil
	}
	profiles = slices.Clone(profiles)
	for i, p := range profiles {
		profiles[i] = cmp.Or(p, new(Profile))
	}
	var breaking, harmless []Habit
	for _, kind := range habitKinds {
		habit := habitOf(kind, profiles)
		switch {
		case !habit.differs():
		case habit.Breaks != "":
			breaking = append(breaking, habit)
		default:
			harmless = append(harmless, habit)
		}
	}
	return slices.Concat(breaking, harmless, fieldHabits(profiles))
}

func habitOf(kind *habitKind, profiles []*Profile) Habit {
	habit := Habit{Name: kind.name}
	for _, p := range profiles {
		habit.Columns = append(habit.Columns, p.habits[kind].column())
	}
	habit.markOddValues()
	for i, column := range habit.Columns {
		// A client of another dialect never gets as far as any other habit.
		if kind != dialectUsed && !shareDialect(profiles[0], profiles[i]) {
			continue
		}
		for j, value := range column.Values {
			if value.Odd && kind.canBreak(value.Text) {
				column.Values[j].Breaks = true
				habit.Breaks = kind.breaks
			}
		}
	}
	return habit
}

func shareDialect(a, b *Profile) bool {
	dialectsOfB := b.habits[dialectUsed].column()
	isInB := func(value HabitValue) bool { return dialectsOfB.has(value.Text) }
	return slices.ContainsFunc(a.habits[dialectUsed].column().Values, isInB)
}

func (h Habit) markOddValues() {
	first := h.Columns[0]
	for _, column := range h.Columns[1:] {
		for i, value := range column.Values {
			column.Values[i].Odd = len(first.Values) > 0 && !first.has(value.Text)
		}
	}
}

// differs reports whether the profiles that show the habit show different values, or in very different shares.
func (h Habit) differs() bool {
	for _, column := range h.Columns {
		for _, other := range h.Columns {
			if len(other.Values) > 0 && column.standsOutFrom(other) {
				return true
			}
		}
	}
	return false
}

// notableShare is by how much the shares of one value must differ to be a difference of habit, and not of chance.
const notableShare = 0.5

func (c HabitColumn) standsOutFrom(other HabitColumn) bool {
	return slices.ContainsFunc(c.Values, func(value HabitValue) bool {
		return !other.has(value.Text) || c.share(value.Text)-other.share(value.Text) > notableShare
	})
}

// fieldHabits compares which fields the profiles of one dialect send. Of a field that differs, it leaves out those
// inside it.
func fieldHabits(profiles []*Profile) []Habit {
	if slices.ContainsFunc(profiles, func(p *Profile) bool { return !shareDialect(profiles[0], p) }) {
		return nil
	}
	differing := map[string]Habit{}
	for _, p := range profiles {
		for path, counts := range p.fields {
			if !isInSharedPhase(profiles, counts) {
				continue
			}
			if habit := fieldHabit(path, profiles); habit.differs() {
				differing[path] = habit
			}
		}
	}
	var habits []Habit
	for _, path := range slices.Sorted(maps.Keys(differing)) {
		if _, parentDiffers := differing[parentOf(path)]; !parentDiffers {
			habits = append(habits, differing[path])
		}
	}
	return habits
}

// isInSharedPhase reports whether a field came in a phase that every profile has. A stream with no tool call says
// nothing of the fields that come with one.
func isInSharedPhase(profiles []*Profile, counts *fieldTally) bool {
	shared := counts.phases
	for _, p := range profiles {
		shared &= p.phases
	}
	return shared != 0
}

func fieldHabit(path string, profiles []*Profile) Habit {
	habit := Habit{Name: "member " + path, Member: true}
	for _, p := range profiles {
		streamed := p.habits[dialectUsed].streams
		column := HabitColumn{Values: []HabitValue{{Text: "absent", Streams: streamed}}}
		if counts := p.fields[path]; counts != nil {
			column = counts.column()
		}
		column.Streams = streamed
		habit.Columns = append(habit.Columns, column)
	}
	habit.markOddValues()
	return habit
}

func parentOf(path string) string {
	end := max(0, strings.LastIndexByte(path, '.'))
	return strings.TrimSuffix(path[:end], "[]")
}
