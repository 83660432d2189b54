package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// NotSeen is the value of a habit that a stream had no occasion to show.
const NotSeen = "-"

// A Habit is a way of writing the wire format in which some streams differ.
type Habit struct {
	Habit  string
	Values []string // one for each stream
	// Breaks says what goes wrong in a client that was written against the first stream, if anything does.
	Breaks string
	// Member says that the habit is only whether a JSON member is there, which few clients notice.
	Member bool
}

const (
	laterID = iota
	laterName
	laterArguments
	laterType
	firstType
	callIndex
	callsPerChunk
	usagePlace
	reasoningField
	terminator
	roleCount
	finishCount
	idChanges
	comments
	finishPlace
	contentBesideCalls
	habitCount
)

// namedHabits has each habit in plain words. A client that has seen only one
// stream breaks on a value that is new to it, unless the value is harmless.
var namedHabits = [habitCount]struct{ name, harmless, breaks string }{
	laterID:            {"id on later tool fragments", "absent", "a client that assigns or appends it gets a wrong id"},
	laterName:          {"name on later tool fragments", "absent", "a client that assigns or appends it gets a wrong name"},
	laterArguments:     {"arguments on later tool fragments", "text", "a client that appends them unchecked throws"},
	laterType:          {name: "type on later tool fragments"},
	firstType:          {"type on a call's first fragment", "sent", "openai-node throws without it"},
	callIndex:          {"index on tool fragments", "sent", "clients file fragments by it"},
	callsPerChunk:      {"tool calls to a chunk", "one", "a client that reads tool_calls[0] loses the rest"},
	usagePlace:         {"where usage sits", "", "a client may miss it, add it up, or throw on choices: []"},
	reasoningField:     {"field that holds reasoning", "", "a client that knows one name loses the reasoning"},
	terminator:         {"terminator", "sent", "a client that waits for it reports a broken stream"},
	roleCount:          {"role", "once", "openai-node needs one, and openai-python appends repeats"},
	finishCount:        {"finish reason", "once", "a client that acts on it does so twice, or never"},
	idChanges:          {"chunk id", "constant", "openai-go refuses chunks with another id"},
	comments:           {"comment lines", "none", "a client that parses every line throws"},
	finishPlace:        {"where the finish reason sits", "own chunk", "a client that stops there loses that chunk's output"},
	contentBesideCalls: {name: "content beside tool calls"},
}

// Habits returns the habits in which the tracks differ. Those that break a
// client written against the first come first, and mere members last.
func Habits(tracks ...*Track) []Habit {
	var breaking, harmless []Habit
	for id, named := range namedHabits {
		h := Habit{Habit: named.name}
		for _, t := range tracks {
			values := t.valuesOf(id)
			h.Values = append(h.Values, cmp.Or(strings.Join(values, ", "), NotSeen))
			if known := tracks[0].valuesOf(id); len(known) > 0 && slices.ContainsFunc(values, func(value string) bool {
				return value != named.harmless && !slices.Contains(known, value) && (value != "null" || id == laterArguments)
			}) {
				h.Breaks = named.breaks
			}
		}
		if differs(h.Values) && h.Breaks != "" {
			breaking = append(breaking, h)
		} else if differs(h.Values) {
			harmless = append(harmless, h)
		}
	}
	return slices.Concat(breaking, harmless, memberHabits(tracks))
}

func differs(values []string) bool {
	seen := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == NotSeen })
	return len(slices.Compact(seen)) > 1
}

func (t *Track) valuesOf(id int) []string {
	if t.Whole || t.Refused() {
		return nil
	}
	times := func(n int) []string {
		return []string{[]string{"never", "once", "repeated"}[min(2, (n+len(t.Choices)-1)/max(1, len(t.Choices)))]}
	}
	values := slices.Sorted(slices.Values(t.habits.seen[id]))
	switch isChat := t.Dialect == stream.OpenAIChat && len(t.Choices) > 0; {
	case id == callsPerChunk && len(values) > 1:
		return values[1:]
	case id == usagePlace && len(values) == 0 && t.Complete:
		return []string{"none"}
	case id == terminator && isChat && t.Framed && t.Choices[0].Finish != "":
		return []string{either(t.habits.phases[stream.End], "sent", "none")}
	case id == roleCount && isChat:
		return times(t.habits.roles)
	case id == finishCount && isChat && t.Complete:
		return times(t.habits.finishes)
	case id == idChanges:
		return []string{either(slices.ContainsFunc(t.Findings, func(f stream.Finding) bool { return f.Rule.ID == "id-changed" }), "changes", "constant")}
	case id == comments && t.Evidence.Has(stream.HasFraming):
		return []string{either(t.habits.comments, "sent", "none")}
	}
	return values
}

// memberHabits compares which members come, in the phases that every stream has.
func memberHabits(tracks []*Track) []Habit {
	states := map[string][]string{}
	for i, t := range tracks {
		if t.Dialect != tracks[0].Dialect || t.Whole != tracks[0].Whole {
			return nil
		}
		for m := range t.habits.members {
			if slices.ContainsFunc(tracks, func(other *Track) bool { return !other.habits.phases[m.phase] }) {
				continue
			}
			if states[m.path] == nil {
				states[m.path] = slices.Repeat([]string{"absent"}, len(tracks))
			}
			if !m.null {
				states[m.path][i] = "sent"
			} else if states[m.path][i] == "absent" {
				states[m.path][i] = "null"
			}
		}
	}
	var habits []Habit
	for _, path := range slices.Sorted(maps.Keys(states)) {
		parent := strings.TrimSuffix(path[:max(0, strings.LastIndexByte(path, '.'))], "[]")
		if differs(states[path]) && !differs(states[parent]) {
			habits = append(habits, Habit{Habit: "member " + path, Values: states[path], Member: true})
		}
	}
	return habits
}
